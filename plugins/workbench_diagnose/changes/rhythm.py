"""What comes back every day or every week is no change."""

import numpy as np

from workbench.toolkit import Floats, Integers
from workbench_diagnose.shared.arrays import run_starts

CYCLES = {24: 1, 7 * 24: 3}
"""The hours of a day and of a week, each with the hours of one slot of its pattern."""
MIN_AGREEMENT = 0.8
"""The correlation between the patterns of the odd and of the even periods at which there is a rhythm."""


def rhythm_of(times: Floats, scores: Floats) -> Floats | None:
    """Return what each score owes to its hour and weekday, by classical decomposition; None if there is no rhythm."""
    all_hours = ((times - times[0]) / 3600).astype(np.int64)
    firsts = run_starts(all_hours)
    hours, counts = all_hours[firsts], np.diff(firsts, append=len(times))
    sums = np.add.reduceat(scores, firsts)
    rhythm = np.zeros(len(hours))
    for period, slot in CYCLES.items():
        if hours[-1] >= 1.5 * period:
            rhythm += _pattern(hours, counts, sums - counts * rhythm, period, slot)
    return np.repeat(rhythm, counts) if rhythm.any() else None


def _pattern(hours: Integers, counts: Integers, sums: Floats, period: int, slot: int) -> Floats:
    """Return for each hour by how much its slot usually lies above the period around it, or 0 if that is unsteady."""
    begins = np.clip(hours - period // 2, 0, hours[-1] + 1 - period)
    first, stop = np.searchsorted(hours, begins), np.searchsorted(hours, begins + period)
    running_sums, running_counts = (np.append(0, np.cumsum(values)) for values in (sums, counts))
    around = (running_sums[stop] - running_sums[first]) / (running_counts[stop] - running_counts[first])

    slots = hours % (2 * period) // slot
    cases, excess = (
        np.bincount(slots, values, 2 * period // slot).reshape(2, -1)
        for values in (counts, sums - counts * around)
    )
    odd, even = excess / np.maximum(cases, 1)
    weights = cases.min(axis=0)
    if (
        np.count_nonzero(weights) < 4
        or weights @ (odd * even) <= MIN_AGREEMENT * weights @ (odd**2 + even**2) / 2
    ):
        return np.zeros(len(hours))
    return np.asarray((excess.sum(axis=0) / np.maximum(cases.sum(axis=0), 1))[hours % period // slot])
