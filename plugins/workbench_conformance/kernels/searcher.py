"""Searches in one net, with tables that grow as needed and a clock that stops them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import TIMEOUT_MAX, Timer
from time import monotonic

import numpy as np

from workbench import PetriNet, Variants, progress
from workbench_conformance.kernels.markings import (
    FULL,
    MAX_TOKENS,
    OVERFLOW,
    Integers,
    Tokens,
    as_tokens,
    keep,
    wire,
)
from workbench_conformance.kernels.moves import empty_moves
from workbench_conformance.kernels.search import (
    ANY,
    NO_WAY,
    OUT_OF_TIME,
    empty_nodes,
    search,
    search_all,
    search_steps,
)

FIRST_ROOM, MAX_ROOM = 2**12, 2**22
"""In markings. There is room for four times as many nodes."""
WATCHED_FROM = 2**16
"""With less room than this, a search ends before the clock matters."""
EMPTY_TRACE = Variants((), np.zeros(0, np.int64), np.zeros(2, np.int64), np.ones(1, int), np.zeros(1, int))
PROBLEMS = {
    FULL: "the search passed its limit of markings",
    OVERFLOW: "tokens pile up",
    OUT_OF_TIME: "the time ran out",
}


class LimitError(Exception):
    """A search passed the limit of room, tokens or time."""


class Searcher:
    """Its `labels` are the log's activities followed by the net's others; `end` is the number after those."""

    def __init__(self, net: PetriNet, activities: Sequence[str], seconds: float) -> None:
        named = sorted({label for label in net.labels.values() if label is not None})
        self.net, self.labels = net, list(dict.fromkeys([*activities, *named]))
        self.wiring, self.end = wire(net, self.labels), len(self.labels)
        self.deadline = monotonic() + seconds
        self._begin(FIRST_ROOM)

    def ways(
        self, log: Variants, most: int = 2**30, *, towards_end: bool = True
    ) -> tuple[Integers, Integers]:
        """Return the length of each trace's cheapest way to the end, or why there is none, and all their moves.

        That of an open trace stops with its last event: anywhere, or `towards_end` only where it can still finish.
        """
        steps, is_open = log.steps.astype(np.int32), log.open > 0
        lengths, ways, done = np.full(len(log), OUT_OF_TIME, np.int32), [np.zeros(0, np.int32)], 0
        while done < len(lengths) and monotonic() < self.deadline:
            progress("Aligning", done, len(lengths))
            is_fresh, buffer = self.moves.used[0] == 0, np.empty(len(self.nodes.stack), np.int32)
            traces = steps, log.offsets[done:], is_open[done:]
            goals = self.final, self.final if towards_end else ANY
            with self._watched():
                count = search_all(*self.tables, *traces, *goals, most, lengths[done:], buffer)
            ways.append(buffer[: np.maximum(lengths[done : done + count], 0).sum()].copy())
            done += count
            if lengths[done - 1] == FULL and self._make_room(is_fresh and count == 1):
                done -= 1
                lengths[done] = OUT_OF_TIME
        return lengths, np.concatenate(ways)

    def perfect_runs(self, log: Variants) -> list[np.ndarray | None]:
        """Return for each variant the transitions of a run that has exactly its activities, or None.

        For an open one it is the beginning of a run.
        """
        lengths, ways = self.ways(log, most=0, towards_end=False)
        if (lengths == OUT_OF_TIME).any():
            raise LimitError
        runs = np.split(ways % len(self.wiring.label), np.cumsum(np.maximum(lengths, 0))[:-1])
        return [run if length >= 0 else None for run, length in zip(runs, lengths, strict=True)]

    def silent_way(self, marking: Sequence[int], activity: int) -> list[int] | None:
        """Return the silent transitions that enable one of an activity's, and then that one; or None."""
        tokens, trace = np.minimum(marking, MAX_TOKENS // 2).astype(np.uint8), np.array([activity], np.int32)
        node = self._with_room(tokens, lambda start: search(*self.tables, trace, start, ANY, 0, False))
        way = []
        while node > 0:
            way.append(int(self.nodes.move[node]) % len(self.wiring.label))
            node = self.nodes.parent[node]
        return way[::-1] or None

    def steps(self, marking: bytes) -> dict[int, list[bytes]]:
        """Return the markings after each label that can come next, with no more silent steps than it needs."""
        tokens, after = np.frombuffer(marking, np.uint8), dict[int, list[bytes]]()
        count = self._with_room(tokens, lambda start: search_steps(*self.tables, start, self.pairs))
        for label, target in self.pairs[:count].tolist():
            after.setdefault(label, []).append(self.moves.markings.tokens[target].tobytes())
        return after

    def _with_room(self, tokens: Tokens, search_from: Callable[[int], int]) -> int:
        while monotonic() < self.deadline:
            is_fresh, start = self.moves.used[0] == 0, self._number(tokens)
            with self._watched():
                outcome = FULL if start == FULL else search_from(start)
            if outcome >= 0 or outcome == NO_WAY:
                return outcome
            if outcome != FULL or not self._make_room(is_fresh):
                break
        raise LimitError

    @contextmanager
    def _watched(self) -> Iterator[None]:
        if self.room < WATCHED_FROM:
            yield
            return
        alarm = Timer(min(self.deadline - monotonic(), TIMEOUT_MAX), self.nodes.is_late.fill, [1])
        alarm.start()
        try:
            yield
        finally:
            alarm.cancel()

    def _make_room(self, is_fresh: bool) -> bool:
        """Grow the tables or, at their limit, empty them. Tell whether that gives a search more room than it had."""
        helps = self.room < MAX_ROOM or not is_fresh
        self._begin(min(4 * self.room, MAX_ROOM))
        return helps

    def _begin(self, room: int) -> None:
        self.room, self.moves, self.nodes = room, empty_moves(self.wiring, room), empty_nodes(4 * room)
        self.tables = self.wiring, self.moves, self.nodes
        self.pairs = np.empty((room, 2), np.int32)
        self._number(as_tokens(self.net, self.net.initial))
        self.final = self._number(self.wiring.final)

    def _number(self, tokens: Tokens) -> int:
        markings = self.moves.markings
        markings.tokens[markings.size[0]] = tokens
        return keep(markings)
