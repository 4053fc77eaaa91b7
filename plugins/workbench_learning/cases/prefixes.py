"""A log's prefixes, one ending with each event, and their times."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from workbench import EventLog, Timing

DAY_SECONDS = 86_400
DAY_MICROSECONDS = 86_400e6
LENGTH = pl.int_range(1, pl.len() + 1).over("case")


@dataclass(frozen=True, eq=False)
class Prefixes:
    log: EventLog
    hours: str | None = None
    holidays: tuple[date, ...] = ()

    @property
    def is_timed(self) -> bool:
        return "timestamp" in self.log.events.columns

    @property
    def in_working_hours(self) -> bool:
        return bool(self.hours or self.holidays)

    @cached_property
    def timing(self) -> Timing:
        return Timing.of(self.log, self.hours, self.holidays)

    @cached_property
    def times(self) -> pl.DataFrame:
        """Each prefix's `case`, its `start`, and its latest end as `now`. Then, in days of the clock that counts:
        the time `elapsed`, that `since_previous` prefix, and that `remaining`.
        """
        events = self._events.with_columns(
            pl.col("start", "begun").cum_min().forward_fill().over("case"),
            pl.col("end", "ended").cum_max().forward_fill().over("case"),
        )
        ended = pl.col("ended")
        return events.select(
            "case",
            "start",
            now="end",
            elapsed=(ended - pl.col("begun")) / DAY_MICROSECONDS,
            since_previous=ended.diff().over("case") / DAY_MICROSECONDS,
            remaining=(ended.max().over("case") - ended) / DAY_MICROSECONDS,
        )

    @property
    def _events(self) -> pl.DataFrame:
        """The timing's events, in which one that has only begun has no end."""
        has_ended = self.log.events["timestamp"].is_not_null()
        return self.timing.events.with_columns(pl.when(has_ended).then(pl.col("end", "ended")))

    @property
    def moments(self) -> pl.Series:
        """The latest time that each prefix has: an end or else a start."""
        if not self.is_timed or not self.log.events["timestamp"].count():
            return pl.repeat(None, self.log.events.height, dtype=pl.Datetime("us", "UTC"), eager=True)
        return self.timing.events.select(pl.col("end").cum_max().forward_fill().over("case")).to_series()

    def time_after(self, rows: pl.Series, days: pl.Series) -> pl.Series:
        """Return when so many days of the clock that counts will have passed since the prefixes in `rows`."""
        return self.timing.after(self.times["now"].filter(rows), days * DAY_SECONDS)
