"""Every marking that a net can reach, breadth first, so that the way to each is a shortest one."""

from dataclasses import dataclass

import numpy as np

from workbench import PetriNet, progress
from workbench_conformance.kernels.markings import (
    FULL,
    Integers,
    Markings,
    Tokens,
    Wiring,
    as_tokens,
    compiled,
    empty_markings,
    fire,
    keep,
    lacking,
    signed,
)

COMPLETE = -4
EDGES_A_MARKING = 12


@dataclass(frozen=True, eq=False)
class StateSpace:
    """Marking 0 is the initial one. The edges of marking m are `start[m]` to `start[m + 1]`, if it was expanded."""

    tokens: Tokens
    parent: Integers
    arrival: Integers
    """The transition from the parent."""
    start: Integers
    transition: Integers
    target: Integers
    complete: bool
    covered: int | None
    """If the net is unbounded: a marking on the way to the last one, which has all its tokens and more."""

    def way_to(self, marking: int) -> list[int]:
        way = []
        while marking:
            way.append(int(self.arrival[marking]))
            marking = self.parent[marking]
        return way[::-1]

    @property
    def source(self) -> Integers:
        return np.repeat(np.arange(len(self.start) - 1, dtype=np.int32), np.diff(self.start))


def explore(net: PetriNet, wiring: Wiring, most: int) -> StateSpace:
    """Stop at about `most` markings, or at the first sign that there is no end to them."""
    room = min(most, 4096)
    while True:
        progress("Exploring the net", room, most)
        markings = empty_markings(len(net.places), room)
        markings.tokens[0] = as_tokens(net, net.initial)
        keep(markings)
        parent, arrival, start = np.zeros((3, room + 1), np.int32)
        transition, target = np.empty((2, EDGES_A_MARKING * room + len(wiring.label)), np.int32)
        expanded, ending = _explore(wiring, markings, parent, arrival, start, transition, target)
        if ending != FULL or room == most:
            break
        room = min(most, 16 * room)
    tokens, covered = markings.tokens[: markings.size[0]], ending if ending >= 0 else None
    edges = start[: expanded + 1], transition[: start[expanded]], target[: start[expanded]]
    return StateSpace(tokens, parent, arrival, *edges, ending == COMPLETE, covered)


@compiled
def _explore(
    wiring: Wiring,
    markings: Markings,
    parent: Integers,
    arrival: Integers,
    start: Integers,
    transition: Integers,
    target: Integers,
) -> tuple[int, int]:
    """Return how many markings were expanded, and why no more."""
    inputs, outputs, tokens = wiring.inputs, wiring.outputs, markings.tokens
    marking = edges = signed(0)
    while marking < markings.size[0]:
        if edges + len(wiring.label) > len(target):
            return int(marking), FULL
        for fired in range(len(wiring.label) - 1):
            if lacking(inputs, tokens, marking, fired) < 0:
                known = markings.size[0]
                after = fire(inputs, outputs, markings, marking, fired)
                if after < 0:
                    return int(marking), after
                transition[edges], target[edges], edges = fired, after, edges + 1
                if after == known:
                    parent[after], arrival[after] = marking, fired
                    covered = _covered(tokens, parent, after)
                    if covered >= 0:
                        return int(marking), covered
        marking += 1
        start[marking] = edges
    return int(marking), COMPLETE


@compiled
def _covered(tokens: Tokens, parent: Integers, marking: int) -> int:
    """Return a marking on the way to a new one that has no more tokens anywhere (Karp and Miller, 1969), or -1."""
    earlier = marking
    while earlier:
        earlier, beyond = signed(parent[earlier]), False
        for place in range(tokens.shape[1]):
            beyond |= tokens[earlier, place] > tokens[marking, place]
        if not beyond:
            return earlier
    return -1


@compiled
def spread_back(start: Integers, target: Integers, passes: np.ndarray, marks: np.ndarray) -> None:
    """Give each marking the bits of all that it can reach along the edges that `passes` allows."""
    changed = True
    while changed:
        changed = False
        for marking in range(len(start) - 2, -1, -1):
            for edge in range(start[marking], start[marking + 1]):
                if passes[edge] and marks[target[edge]] & ~marks[marking]:
                    marks[marking] |= marks[target[edge]]
                    changed = True
