"""Periods of the calendar that suit a span of time, in a log's zone."""

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from workbench import calendars

_LENGTHS = [
    ("minute", "1m", 1 / 1440),
    ("hour", "1h", 1 / 24),
    ("day", "1d", 1),
    ("week", "1w", 7),
    ("month", "1mo", 31),
]
"""Each kind of period with its length: as polars writes it, and in days."""


@dataclass(frozen=True, eq=False)
class Periods:
    name: str
    bounds: pl.Series
    """Where each begins, and then where the last ends."""

    @classmethod
    def covering(cls, first: datetime, last: datetime, zone: str, most: int) -> "Periods":
        """Return the shortest periods of which a span has no more than about `most`."""
        for name, every, days in _LENGTHS:
            if last - first <= timedelta(days * most):
                return cls(name, calendars.period_bounds(first, last, every, zone))
        return cls("year", calendars.period_bounds(first, last, "1y", zone))

    def number_of(self, times: pl.Series) -> pl.Series:
        """Return the number of the period that each time lies in."""
        bounds, moments = self.bounds.to_physical().to_numpy(), times.to_physical().to_numpy()
        return pl.Series("period", np.searchsorted(bounds, moments, "right") - 1, pl.UInt32)

    def table(self) -> pl.DataFrame:
        """Return each `period`'s number, with its `from` and `to`."""
        return pl.DataFrame({"from": self.bounds[:-1], "to": self.bounds[1:]}).with_row_index("period")


def as_shown(moment: datetime, zone: str) -> datetime:
    """Return a moment with the offset that it has in a zone, which is how a stored result keeps it."""
    local = moment.astimezone(ZoneInfo(zone))
    return local.replace(tzinfo=timezone(local.utcoffset() or timedelta()))
