"""What comes back every day or every week is no change."""

import numpy as np

from workbench.toolkit import Floats, Integers

DAY = 86_400
SLOTS = {DAY: 24, 7 * DAY: 56}
"""Into how many parts each period is divided."""
MIN_AGREEMENT = 0.8
"""The correlation between the patterns of the odd and of the even periods at which there is a rhythm."""


def without_rhythm(times: Floats, scores: Floats) -> Floats:
    """Return scores from 0 to 1 less what is usual for their hour and weekday, by classical decomposition."""
    for period, slots in SLOTS.items():
        if times[-1] - times[0] < 1.5 * period:
            break
        hours = ((times - times[0]) // (period / slots)).astype(np.int64)
        residuals = scores - _moving_mean(hours, scores, slots)
        slot = hours % slots
        halves = slot + slots * (hours // slots % 2)
        counts = np.bincount(halves, minlength=2 * slots).reshape(2, slots)
        sums = np.bincount(halves, residuals, 2 * slots).reshape(2, slots)
        odd, even = sums / np.maximum(counts, 1)
        weights = counts.min(axis=0)
        agreement = weights @ (odd * even) - MIN_AGREEMENT * (weights @ (odd**2 + even**2)) / 2
        if agreement > 0 and np.count_nonzero(weights) >= 4:
            scores = scores - (sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1))[slot]
            scores = (scores - scores.min()) / max(np.ptp(scores), 1e-9)
    return scores


def _moving_mean(hours: Integers, scores: Floats, length: int) -> Floats:
    """Return for each score the mean of the whole period around it; near an end, of the nearest whole one."""
    firsts = np.flatnonzero(np.diff(hours, prepend=-1))
    begins = np.clip(hours[firsts] - length // 2, 0, hours[-1] + 1 - length)
    first, stop = np.searchsorted(hours, begins), np.searchsorted(hours, begins + length)
    running = np.concatenate([[0], np.cumsum(scores)])
    return np.repeat((running[stop] - running[first]) / (stop - first), np.diff(firsts, append=len(hours)))
