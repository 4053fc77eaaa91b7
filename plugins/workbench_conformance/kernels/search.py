"""The cheapest way through a trace and a net together (Adriansyah, 2014), by Dijkstra's algorithm.

A node is a position in the trace with a marking. A move costs 0 or 1, so no priority queue is needed: all nodes of one
cost are found, depth first, before any of the next.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench_conformance.kernels.markings import FULL, SILENT, Integers, Wiring, compiled, signed
from workbench_conformance.kernels.moves import END, Keys, Moves, add_moves, key_of, slot_of

NO_WAY, OUT_OF_TIME = -3, -5
ANY, EVERY = -1, -2
"""In place of a goal: the first marking at the end of the trace will do, or the search is to find them all."""
LOG_MOVE = -1
MARKING_BITS = 26


class Nodes(NamedTuple):
    oldest: Keys
    """Each search takes keys above all earlier ones, so that `seen` need never be cleared."""
    seen: Keys
    marking: Integers
    position: Integers
    parent: Integers
    move: Integers
    moves_at: Integers
    stack: Integers
    size: Keys
    is_late: Keys
    """Set from another thread when the time is up."""


def empty_nodes(room: int) -> Nodes:
    marking, position, parent, move, moves_at, stack = np.empty((6, room), np.int32)
    one, seen = np.ones(1, np.int64), np.zeros(2 * room, np.int64)
    return Nodes(one, seen, marking, position, parent, move, moves_at, stack, 0 * one, 0 * one)


@compiled
def search(
    wiring: Wiring,
    moves: Moves,
    nodes: Nodes,
    trace: Integers,
    start: int,
    goal: int,
    most: int,
    is_open: bool,
) -> int:
    """Return the node that ends a cheapest way from a marking through a trace, or why there is none.

    The way ends in the marking `goal`, and costs `most` at most. If the trace `is_open`, every move after it is free.
    """
    seen, marking, position = nodes.seen, nodes.marking, nodes.position
    parent, move = nodes.parent, nodes.move
    moves_at, stack, is_late, label = nodes.moves_at, nodes.stack, nodes.is_late, wiring.label
    keys, first, possible, target = moves.keys, moves.first, moves.move, moves.target
    oldest, transitions = nodes.oldest[0], len(label)
    nodes.oldest[0] += (len(trace) + 1) << MARKING_BITS

    def visit(to: int, done: int, by: int, origin: int, count: int, height: int) -> tuple[int, int]:
        key = oldest + (done << MARKING_BITS) + to
        slot = slot_of(seen, key, oldest)
        if seen[slot] == key:
            return count, height
        seen[slot], marking[count], position[count], parent[count], move[count] = key, to, done, origin, by
        stack[height] = count
        return count + 1, height + 1

    count, height = visit(start, 0, LOG_MOVE, -1, 0, 0)
    cost = layer = 0  # The nodes of this cost begin at `layer`.
    cheaper = cheapest = 0  # Those of the cost before that have yet to try their costly moves.
    while count + 2 * transitions < len(stack):
        nodes.size[0] = count
        if is_late[0]:
            return OUT_OF_TIME
        is_free = height > 0
        if is_free:
            height -= 1
            node = signed(stack[height])
        elif cheaper > cheapest:
            cheaper -= 1
            node = cheaper
        elif count > layer and cost < most:
            cost, cheapest, cheaper, layer = cost + 1, layer, count, count
            continue
        else:
            return NO_WAY
        here, done = signed(marking[node]), signed(position[node])

        if is_free:
            if done == len(trace) and (here == goal or goal == ANY):
                return int(node)
            if done == len(trace) and goal == EVERY:
                continue
            activity = signed(trace[done]) if done < len(trace) else END
            slot = slot_of(keys, key_of(here, activity), signed(1))
            moves_at[node] = first[slot] if keys[slot] else add_moves(wiring, moves, here, activity, slot)
            if moves_at[node] < 0:
                return int(moves_at[node])
        elif done < len(trace):
            count, height = visit(here, done + 1, LOG_MOVE, node, count, height)

        last = signed(moves_at[node])
        while possible[last] != END:
            last += 1
        is_to_come = is_open and done == len(trace)
        # Backwards, so that the first, which is the likeliest, ends on top.
        for index in range(last - 1, moves_at[node] - 1, -1):
            alone, to = possible[index] >= transitions, signed(target[index])
            if is_free == (not alone or is_to_come or label[possible[index] - transitions] == SILENT):
                count, height = visit(to, done + 1 - alone, possible[index], node, count, height)
    return FULL


@compiled
def search_all(
    wiring: Wiring,
    moves: Moves,
    nodes: Nodes,
    steps: Integers,
    offsets: Keys,
    is_open: NDArray[np.bool_],
    goal: int,
    open_goal: int,
    most: int,
    lengths: Integers,
    ways: Integers,
) -> int:
    """Search for trace after trace from the marking 0, until there is a reason to report back. Return how many.

    `lengths` gets the length of each one's way, or why there is none, and `ways` their moves, end to end. The way of
    a trace that `is_open` leads towards `open_goal`, and stops with its last event.
    """
    written = work = 0
    for number in range(len(offsets) - 1):
        trace = steps[offsets[number] : offsets[number + 1]]
        own_goal = open_goal if is_open[number] else goal
        end = search(wiring, moves, nodes, trace, signed(0), own_goal, most, is_open[number])
        while is_open[number] and end > 0 and nodes.position[nodes.parent[end]] == len(trace):
            end = signed(nodes.parent[end])
        length, node = 0, end
        while node > 0:
            length, node = length + 1, nodes.parent[node]
        if written + length > len(ways):
            return number
        lengths[number], node = min(end, 0) or length, end
        for index in range(written + length - 1, written - 1, -1):
            ways[index], node = nodes.move[node], nodes.parent[node]
        written, work = written + length, work + nodes.size[0]
        if work > 1_000_000 or (end < 0 and end != NO_WAY):
            return number + 1
    return len(offsets) - 1


@compiled
def search_steps(wiring: Wiring, moves: Moves, nodes: Nodes, start: int, steps: Integers) -> int:
    """Fill `steps` with each label that can come next and each marking after it. Return how many, or why not."""
    trace, count = np.empty(1, np.int32), 0
    is_open = bool(np.bool_(False))  # For a literal, numba would compile the search once more.
    for label in range(wiring.label[-1]):
        trace[0] = label
        ending = search(wiring, moves, nodes, trace, start, signed(EVERY), signed(0), is_open)
        if ending != NO_WAY:
            return ending
        for node in range(nodes.size[0]):
            if count == len(steps):
                return FULL
            if nodes.position[node]:
                steps[count, 0], steps[count, 1], count = label, nodes.marking[node], count + 1
    return count
