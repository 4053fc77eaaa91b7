"""Periods of the calendar under the names that conditions give them, such as 2025-Q2 and 2025-W14."""

from collections.abc import Callable
from datetime import date
from typing import Literal

import polars as pl

import workbench as wb
from workbench_diagnose.shared.logs import Log

Period = Literal["day", "week", "month", "quarter", "year"]
DAYS: dict[Period, int] = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}
DURATIONS = ("duration", "working_time")
"""The roles of lengths of time."""
MAX_PERIODS = 30
"""About how many periods a trend has at most, unless they are years."""
SAMPLED_TIMES = 20_000


def suitable_period(log: Log, times: Callable[[wb.EventLog], pl.Series]) -> Period:
    """Return the shortest kind of period of which some times span few. A stray early or late time has no say."""
    step = 1 + log.size[0] // SAMPLED_TIMES
    days = pl.concat(log.map(lambda part: times(part).gather_every(step).dt.epoch("d"))).drop_nulls()
    span = (days.quantile(0.99) or 0) - (days.quantile(0.01) or 0)
    return next((name for name, length in DAYS.items() if span <= MAX_PERIODS * length), "year")


def first_day(label: str) -> date:
    """Return the day on which a period begins.

    >>> [str(first_day(label)) for label in ("2025", "2025-Q2", "2025-04", "2025-W14", "2025-04-30")]
    ['2025-01-01', '2025-04-01', '2025-04-01', '2025-03-31', '2025-04-30']
    """
    year, _, rest = label.partition("-")
    if rest.startswith("W"):
        return date.fromisocalendar(int(year), int(rest[1:]), 1)
    if rest.startswith("Q"):
        return date(int(year), 3 * int(rest[1:]) - 2, 1)
    month, _, day = rest.partition("-")
    return date(int(year), int(month or 1), int(day or 1))
