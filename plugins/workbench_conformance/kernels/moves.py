"""The moves that are worth trying in a marking when a certain activity comes next.

Concurrent transitions can fire in countless orders that all lead to the same. So only those of a stubborn set
(Valmari, 1989) are tried: the activity's own transitions, whatever could give one of them a token that it lacks, and
whatever could take a token from one that is enabled. Any run can be reordered, at the same cost, to begin with one
of those. The moves are remembered, since all traces meet the same markings.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench_conformance.kernels.markings import (
    FULL,
    Integers,
    Markings,
    Wiring,
    compiled,
    empty_markings,
    fire,
    lacking,
    signed,
)

Keys = NDArray[np.int64]

END = -1
"""The activity after a trace's last, when only the final marking is left to reach; also what closes a list of moves."""


class Moves(NamedTuple):
    """A move is a transition's number if the log moves with it, and that plus the number of transitions if not."""

    markings: Markings
    used: Integers
    """How many keys and how many moves there are."""
    keys: Keys
    first: Integers
    move: Integers
    target: Integers
    chosen: Integers
    is_chosen: NDArray[np.bool_]


def empty_moves(wiring: Wiring, room: int) -> Moves:
    transitions, keys = len(wiring.label), np.zeros(4 * room, np.int64)
    used, first, chosen = (np.zeros(size, np.int32) for size in (2, len(keys), transitions))
    move, target = np.zeros((2, 8 * room + 2 * transitions), np.int32)
    markings = empty_markings(len(wiring.final), room)
    return Moves(markings, used, keys, first, move, target, chosen, np.zeros(transitions, bool))


@compiled
def slot_of(keys: Keys, key: int, oldest: int) -> int:
    """Return where a key is in a hash table, or where it belongs. Keys below `oldest` count as free slots."""
    slot = ((key * 0x61C8864680B583EB) >> 32) & (len(keys) - 1)
    while keys[slot] >= oldest and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    return int(slot)


@compiled
def key_of(marking: int, activity: int) -> int:
    return (marking << 24) + activity + 2


@compiled
def add_moves(wiring: Wiring, moves: Moves, marking: int, activity: int, slot: int) -> int:
    """Work out the moves for a marking and an activity, and return where they begin, or why there is no room."""
    markings, used, keys, first, move, target, chosen, _ = moves
    transitions = len(wiring.label)
    count = _stubborn_set(wiring, moves, marking, activity)
    begin = end = signed(used[1])
    if 2 * used[0] >= len(keys) or end + 2 * count >= len(move):
        return FULL
    for index in range(count):
        transition = signed(chosen[index])
        if lacking(wiring.inputs, markings.tokens, marking, transition) < 0:
            after = fire(wiring.inputs, wiring.outputs, markings, marking, transition)
            if after < 0:
                return after
            if activity != END and wiring.label[transition] == activity:
                move[end], target[end], end = transition, after, end + 1
            if transition < transitions - 1:
                move[end], target[end], end = transition + transitions, after, end + 1
    move[end] = END
    keys[slot], first[slot], used[0], used[1] = key_of(marking, activity), begin, used[0] + 1, end + 1
    return int(begin)


@compiled
def _stubborn_set(wiring: Wiring, moves: Moves, marking: int, activity: int) -> int:
    """Fill `chosen`, and return how many it holds."""
    tokens, chosen, is_chosen, inputs = moves.markings.tokens, moves.chosen, moves.is_chosen, wiring.inputs

    def choose(start: Integers, items: Integers, which: int, count: int) -> int:
        for index in range(start[which], start[which + 1]):
            if not is_chosen[items[index]]:
                is_chosen[items[index]], chosen[count] = True, items[index]
                count += 1
        return count

    count = 0
    if activity != END:
        count = choose(wiring.labelled.start, wiring.labelled.item, activity, count)
    else:  # A token that is too many must go. Failing that, one that is missing must come.
        for lists, sign in ((wiring.consumers, 1), (wiring.producers, -1)):
            for place in range(tokens.shape[1]):
                if count == 0 and sign * (signed(tokens[marking, place]) - wiring.final[place]) > 0:
                    count = choose(lists.start, lists.item, place, count)
                    if count == 0:
                        return 0
    done = 0
    while done < count:
        transition = signed(chosen[done])
        done += 1
        place = lacking(inputs, tokens, marking, transition)
        if place >= 0:
            count = choose(wiring.producers.start, wiring.producers.item, place, count)
            continue
        for index in range(inputs.start[transition], inputs.start[transition + 1]):
            count = choose(wiring.consumers.start, wiring.consumers.item, inputs.item[index], count)
    for index in range(count):
        is_chosen[chosen[index]] = False
    return count
