"""What directly follows what, and how often: the count that all discovery starts from."""

from collections.abc import Set
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workbench import Variants


@dataclass(frozen=True)
class Follows:
    """Counts over all cases, each most frequent first."""

    activities: dict[str, int]
    starts: dict[str, int]
    ends: dict[str, int]
    edges: dict[tuple[str, str], int]
    empty_cases: int


def count_follows(log: Variants, among: Set[str] | None = None) -> Follows:
    """Return how often each activity occurs and directly follows another; `among` some, as if the rest were gone."""
    steps, variant = log.steps, np.repeat(np.arange(len(log)), log.lengths)
    if among is not None:
        kept = np.array([name in among for name in log.activities], bool)[steps]
        steps, variant = steps[kept], variant[kept]
    cases = log.cases[variant]
    first = np.diff(variant, prepend=-1) != 0
    last = np.diff(variant, append=-1) != 0
    names, size = log.activities, len(log.activities)

    def by_name(chosen: NDArray[np.bool_] | slice) -> dict[str, int]:
        return {names[code]: count for code, count in _totals(steps[chosen], cases[chosen])}

    pairs = _totals(steps[~last] * size + steps[~first], cases[~last])
    edges = {(names[code // size], names[code % size]): count for code, count in pairs}
    empty_cases = int(log.cases.sum() - cases[first].sum())
    return Follows(by_name(slice(None)), by_name(first), by_name(last), edges, empty_cases)


def _totals(codes: NDArray[np.int64], cases: NDArray[np.int64]) -> list[tuple[int, int]]:
    """Return each code with the sum of its cases, the largest first."""
    if codes.max(initial=0) < 2**20:
        totals = np.bincount(codes, cases)
        distinct = np.flatnonzero(totals)
        totals = totals[distinct]
    else:  # Too many possible codes to keep a counter for each.
        distinct, positions = np.unique(codes, return_inverse=True)
        totals = np.bincount(positions, cases)
    order = np.argsort(-totals, kind="stable")
    return list(zip(distinct[order].tolist(), totals[order].astype(np.int64).tolist(), strict=True))
