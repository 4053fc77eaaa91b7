"""Searches in one net, with tables that grow as needed and a clock that stops them."""

from collections.abc import Sequence
from time import monotonic

import numpy as np

from workbench import PetriNet, progress
from workbench_conformance.kernels.markings import FULL, OVERFLOW, Integers, Tokens, as_tokens, keep, wire
from workbench_conformance.kernels.moves import Keys, empty_moves
from workbench_conformance.kernels.search import NO_WAY, empty_nodes, search, search_all

FIRST_ROOM, MAX_ROOM = 2**12, 2**22
"""In markings. There is room for four times as many nodes."""
OUT_OF_TIME = -5


class LimitError(Exception):
    """A search passed the limit of room, tokens or time."""


class Searcher:
    """Its `labels` are the log's activities followed by the net's others; `end` is the number after those."""

    def __init__(self, net: PetriNet, activities: Sequence[str], seconds: float) -> None:
        named = sorted({each.label for each in net.transitions if each.label is not None})
        self.net, self.labels = net, list(dict.fromkeys([*activities, *named]))
        self.wiring, self.end = wire(net, self.labels), len(self.labels)
        self.deadline = monotonic() + seconds
        self._begin(FIRST_ROOM)

    def ways(self, steps: Integers, offsets: Keys, most: int = 2**30) -> tuple[Integers, Integers]:
        """Return for each trace the length of a cheapest way to the final marking or why there is none, and all moves."""
        found, ways, done = np.full(len(offsets) - 1, OUT_OF_TIME, np.int32), [np.zeros(0, np.int32)], 0
        while done < len(found) and monotonic() < self.deadline:
            progress("Aligning", done, len(found))
            is_fresh, buffer = self.moves.used[0] == 0, np.empty(len(self.nodes.stack), np.int32)
            count = search_all(
                self.wiring,
                self.moves,
                self.nodes,
                steps,
                offsets[done:],
                self.final,
                most,
                found[done:],
                buffer,
            )
            ways.append(buffer[: np.maximum(found[done : done + count], 0).sum()].copy())
            done += count
            if found[done - 1] == FULL and self._make_room(is_fresh and count == 1):
                done -= 1
                found[done] = OUT_OF_TIME
        return found, np.concatenate(ways)

    def silent_way(self, tokens: Tokens, activity: int) -> list[int] | None:
        """Return the silent transitions that enable one of an activity's, and then that one; or None."""
        node = self._step(tokens, activity, goal=-1)
        way = []
        while node > 0:
            way.append(int(self.nodes.move[node]) % len(self.wiring.label))
            node = self.nodes.parent[node]
        return way[::-1] or None

    def after(self, tokens: Tokens, activity: int) -> list[bytes]:
        """Return the markings after an activity, with no more silent transitions before it than it needs."""
        self._step(tokens, activity, goal=-2)
        count = self.nodes.count[0]
        return [
            self.moves.markings.tokens[each].tobytes()
            for each in self.nodes.marking[:count][self.nodes.position[:count] == 1]
        ]

    def _step(self, tokens: Tokens, activity: int, goal: int) -> int:
        while monotonic() < self.deadline:
            is_fresh = self.moves.used[0] == 0
            start = self._number(tokens)
            trace = np.array([activity], np.int32)
            node = (
                FULL if start == FULL else search(self.wiring, self.moves, self.nodes, trace, start, goal, 0)
            )
            if node >= 0 or node == NO_WAY:
                return node
            if node == OVERFLOW or not self._make_room(is_fresh):
                break
        raise LimitError

    def _make_room(self, is_fresh: bool) -> bool:
        """Grow the tables or, at their limit, empty them. Tell whether that gives a search more room than it had."""
        helps = self.room < MAX_ROOM or not is_fresh
        self._begin(min(4 * self.room, MAX_ROOM))
        return helps

    def _begin(self, room: int) -> None:
        self.room, self.moves, self.nodes = room, empty_moves(self.wiring, room), empty_nodes(4 * room)
        self._number(as_tokens(self.net, self.net.initial))
        self.final = self._number(self.wiring.final)

    def _number(self, tokens: Tokens) -> int:
        markings = self.moves.markings
        markings.tokens[markings.size[0]] = tokens
        return keep(markings)
