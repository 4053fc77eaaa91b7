"""What the days on which a log has events show: gaps, and times far from all others."""

from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

STRAY_SHARE, MIN_EVENTS = 0.02, 20
"""Times are stray only if they are no more than this share (or a single one) of at least so many events."""
MIN_DISTANCE = 180
"""And only if so many days lie between them and the others, and more than the others span."""
MIN_WORKDAYS = 3
"""A gap lacks at least so many days that usually have events, which is more than a public holiday does."""
CONTEXT = 56
"""So many days on either side of a gap show what is usual."""
CHANCE = 0.01
"""At most this share of logs with the same rhythm would have such a gap by chance."""


def usual_span(days: pl.DataFrame) -> tuple[date, date]:
    """Return the first and the last day but for stray times. `days` has each `day` in order, with its `events`."""
    numbers, counts = days["day"].to_physical().to_numpy(), days["events"].to_numpy().cumsum()
    few = max(STRAY_SHARE * counts[-1], 1) if counts[-1] >= MIN_EVENTS else 0
    first, last = np.searchsorted(counts, few, "right"), np.searchsorted(counts, counts[-1] - few)
    far = np.flatnonzero(np.diff(numbers) > max(MIN_DISTANCE, numbers[last] - numbers[first]))
    return days["day"][int(far[far < first].max(initial=-1)) + 1], days["day"][
        int(far[far >= last].min(initial=len(days) - 1))
    ]


def gaps(days: pl.Series) -> list[tuple[date, date]]:
    """Return the first and the last day of each run of days without events that the days around it do not explain."""
    numbers = (days - days[0]).dt.total_days().to_numpy()
    has_events = np.zeros(numbers[-1] + 1, bool)
    has_events[numbers] = True
    runs = [
        (before + 1, after) for before, after in pairwise(numbers.tolist()) if after - before > MIN_WORKDAYS
    ]
    unexplained = [run for run in runs if _is_unlikely(has_events, *run) and not _recurs(has_events, *run)]
    return [(days[0] + timedelta(begin), days[0] + timedelta(end - 1)) for begin, end in unexplained]


def _is_unlikely(has_events: NDArray[np.bool_], begin: int, end: int) -> bool:
    """Each weekday is as likely to have events as it was on the quieter side of the gap."""
    sides = np.arange(max(begin - CONTEXT, 0), begin), np.arange(end, min(end + CONTEXT, len(has_events)))
    seen, days = (
        np.array([np.bincount(side % 7, weights[side], 7) for side in sides])
        for weights in (has_events, np.ones(len(has_events)))
    )
    is_known = days.all(axis=1)
    if not is_known.any():
        return False
    chances = (seen / (days + 0.5))[is_known].min(axis=0)[np.arange(begin, end) % 7]
    return bool(chances.sum() > MIN_WORKDAYS - 1 and np.prod(1 - chances) * len(has_events) / 7 < CHANCE)


def _recurs(has_events: NDArray[np.bool_], begin: int, end: int) -> bool:
    """Tell whether the same days are empty in every other month or year, as with a monthly run or a yearly closure."""
    for period, fewest in ((30.44, 2), (365.25, 1)):
        shifts = [round(period * step) for step in (-2, -1, 1, 2)]
        others = [
            has_events[begin + shift : end + shift]
            for shift in shifts
            if 0 <= begin + shift <= len(has_events) - (end - begin)
        ]
        if end - begin < period and len(others) >= fewest and np.mean(others) < 0.25:
            return True
    return False
