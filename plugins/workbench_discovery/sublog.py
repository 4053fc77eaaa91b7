"""A log as the inductive miner takes it apart.

A trace is a string with a character for each event, so that projecting and splitting are string methods.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby

import numpy as np

from workbench_discovery.cuts import Activities, FollowsGraph, members

FIRST = 0x100
"""The character of the first activity. None from here on means anything in a regular expression."""
BREAK = "\n"


class Sublog:
    def __init__(self, traces: Mapping[str, int]) -> None:
        self.traces = traces
        self.cases = sum(traces.values())

    @cached_property
    def _events(self) -> tuple[str, np.ndarray]:
        """The activities, and all events as positions among those, with the next position between two traces."""
        codes = np.frombuffer(f"{BREAK}{BREAK.join(self.traces)}{BREAK}".encode("utf-16-le"), np.uint16)
        present = np.flatnonzero(np.bincount(codes))[1:]
        positions = np.full(codes.max() + 1, len(present))
        positions[present] = np.arange(len(present))
        return "".join(map(chr, present)), positions[codes]

    @property
    def activities(self) -> str:
        return self._events[0]

    @cached_property
    def follows(self) -> np.ndarray:
        """How often each activity is directly followed by each. The last row and column are starts and ends."""
        size, events = len(self.activities) + 1, self._events[1]
        cases = np.repeat(list(self.traces.values()), [len(trace) + 1 for trace in self.traces])
        return np.bincount(events[:-1] * size + events[1:], cases, size * size).reshape(size, size)

    def graph(self, noise: float = 0) -> FollowsGraph:
        """Leave out each edge and start that is rarer than `noise` times the commonest from the same place."""
        kept = (self.follows > 0) & (self.follows >= noise * self.follows.max(axis=1, keepdims=True))
        kept[:, -1] = self.follows[:, -1] > 0
        return _graph(_bits(kept), _bits(kept.T), 0)

    def graphs_without_one(self) -> Iterator[tuple[str, FollowsGraph]]:
        """Yield each activity with the graph of the log without it, in which its neighbours follow each other."""
        size, events = len(self.activities) + 1, self._events[1]
        events = events[np.diff(events, prepend=-1) != 0]
        triples = np.unique((events[1:-1] * size + events[:-2]) * size + events[2:])
        after, before = _bits(self.follows > 0), _bits(self.follows.T > 0)
        for gone, around in groupby(triples.tolist(), lambda triple: triple // size**2):
            if gone < size - 1:
                forwards, backwards = after.copy(), before.copy()
                for triple in around:
                    source, target = divmod(triple % size**2, size)
                    forwards[source] |= 1 << target
                    backwards[target] |= 1 << source
                yield self.activities[gone], _graph(forwards, backwards, 1 << gone)

    def letters(self, part: Activities) -> str:
        return "".join(self.activities[position] for position in members(part))

    def mapped(self, pieces: Callable[[str], Iterable[str]]) -> "Sublog":
        """Return the log of what each trace is turned into."""
        traces: Counter[str] = Counter()
        for trace, cases in self.traces.items():
            for piece in pieces(trace):
                traces[piece] += cases
        return Sublog(traces)

    def projected(self, part: str) -> "Sublog":
        """Return the log with the events of these activities only."""
        others = set(self.activities) - set(part)
        joined = BREAK.join(self.traces)
        is_one = len(others) == 1  # Replacing is quicker than a regular expression.
        joined = joined.replace(others.pop(), "") if is_one else re.sub(f"[^{part}{BREAK}]+", "", joined)
        traces: dict[str, int] = {}
        for trace, cases in zip(joined.split(BREAK), self.traces.values(), strict=True):
            traces[trace] = traces.get(trace, 0) + cases
        return Sublog(traces)

    def split_by_choice(self, parts: list[str]) -> list["Sublog"]:
        """A trace goes to the part that has most of its events, and loses the others."""
        owners, logs = _owners(parts), [dict[str, int]() for _ in parts]
        for trace, cases in self.traces.items():
            marks = trace.translate(owners)
            logs[ord(max(sorted(set(marks)), key=marks.count))][trace] = cases
        return [Sublog(traces).projected(part) for traces, part in zip(logs, parts, strict=True) if traces]

    def in_order_of(self, parts: list[str]) -> "Sublog":
        """Each trace loses the fewest events that let it pass through the parts in their order."""
        ranks, ordered = _owners(parts), re.compile("".join(f"[{part}]*+" for part in parts))
        return self.mapped(lambda trace: [trace if ordered.fullmatch(trace) else _longest_rise(trace, ranks)])

    def split_by_loop(self, parts: list[str]) -> list["Sublog"]:
        """A trace falls into its rounds. Where it goes back without a round between, that round is empty."""
        ways_back = [re.compile(f"[{part}]+") for part in parts[1:]]
        between = re.compile("|".join(way.pattern for way in ways_back))
        return [self.mapped(between.split), *(self.mapped(way.findall) for way in ways_back)]

    def cut_before(self, starts: str, *, only_after: str) -> "Sublog":
        return self.mapped(re.compile(f"(?<=[{only_after}])(?=[{starts}])").split)


def _owners(parts: list[str]) -> dict[int, int]:
    return {ord(letter): number for number, part in enumerate(parts) for letter in part}


def _longest_rise(trace: str, ranks: dict[int, int]) -> str:
    """Return a longest subsequence whose ranks never fall, by patience sorting."""
    tops: list[str] = []
    lengths = []
    for rank in trace.translate(ranks):
        lengths.append(pile := bisect_right(tops, rank))
        tops[pile : pile + 1] = [rank]
    kept: list[str] = []
    for letter, length in zip(reversed(trace), reversed(lengths), strict=True):
        if length == len(tops) - 1 - len(kept):
            kept.append(letter)
    return "".join(reversed(kept))


def _bits(matrix: np.ndarray) -> list[Activities]:
    return [int.from_bytes(row.tobytes(), "little") for row in np.packbits(matrix, axis=1, bitorder="little")]


def _graph(after: list[Activities], before: list[Activities], gone: Activities) -> FollowsGraph:
    activities = (1 << len(after) - 1) - 1 - gone
    return FollowsGraph(activities, after[-1] & activities, before[-1] & activities, after, before)
