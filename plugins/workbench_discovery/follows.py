"""What directly follows what, and how often: the count that all discovery starts from."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench import Variants

Integers = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Follows:
    """Counts over all cases, each most frequent first."""

    activities: dict[str, int]
    starts: dict[str, int]
    ends: dict[str, int]
    """Of the finished cases."""
    open: dict[str, int]
    """The open cases by their latest activity."""
    edges: dict[tuple[str, str], int]
    empty_cases: int
    """Those that finished without an event."""
    activity_cases: tuple[int, ...]
    """In how many cases each of the `activities` occurs, if that was asked for."""
    edge_cases: tuple[int, ...]


class Tally(NamedTuple):
    """Codes, the most frequent first, with how often each occurs and in how many cases."""

    codes: list[int]
    counts: list[int]
    cases: list[int]


def count_follows(log: Variants, *, with_cases: bool = False) -> Follows:
    """Return how often each activity occurs and directly follows another."""
    steps, lengths, names, size = log.steps, log.lengths, log.activities, len(log.activities)
    variant, filled = np.repeat(np.arange(len(log)), lengths), np.flatnonzero(lengths)
    first, last = steps[log.offsets[filled]], steps[log.offsets[filled + 1] - 1]
    finished, goes_on = log.cases - log.open, variant[:-1] == variant[1:]

    def by_name(found: Tally) -> dict[str, int]:
        return {names[code]: count for code, count in zip(found.codes, found.counts, strict=True)}

    events = tally(steps, variant, log.cases, with_cases)
    pairs = tally((steps[:-1] * size + steps[1:])[goes_on], variant[1:][goes_on], log.cases, with_cases)
    edges = [(names[code // size], names[code % size]) for code in pairs.codes]
    return Follows(
        activities=by_name(events),
        starts=by_name(tally(first, filled, log.cases)),
        ends=by_name(tally(last, filled, finished)),
        open=by_name(tally(last, filled, log.open)),
        edges=dict(zip(edges, pairs.counts, strict=True)),
        empty_cases=int(finished[lengths == 0].sum()),
        activity_cases=tuple(events.cases),
        edge_cases=tuple(pairs.cases),
    )


def tally(codes: Integers, variant: Integers, cases: Integers, with_cases: bool = False) -> Tally:
    """Count codes, each of which stands for all the `cases` of its `variant`."""
    distinct, weights = None, cases.astype(float)
    if codes.max(initial=0) >= 2**20:  # Too many possible codes to keep a counter for each.
        distinct, codes = np.unique(codes, return_inverse=True)
    counts = np.bincount(codes, weights[variant]).astype(np.int64)
    order = np.flatnonzero(counts)
    order = order[np.argsort(-counts[order], kind="stable")]
    in_cases: list[int] = []
    if with_cases:
        # A code and its variant become one number of as few bits as will do, since those sort fastest.
        bits = len(cases).bit_length()
        both: Integers = (codes << bits | variant).astype(
            np.uint32 if len(counts) << bits < 2**32 else np.int64
        )
        both.sort()
        both = np.concatenate([both[:1], both[1:][both[1:] != both[:-1]]])
        in_cases = np.bincount(both >> bits, weights[both & (2**bits - 1)])[order].astype(np.int64).tolist()
    return Tally((order if distinct is None else distinct[order]).tolist(), counts[order].tolist(), in_cases)
