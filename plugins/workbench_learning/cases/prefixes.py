"""A log's prefixes, one ending with each event: their times, and which of their cases are still running."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from workbench import EventLog, InputError, Notes, Timing, calendars, conditions
from workbench.toolkit import listing

DAY_SECONDS = 86_400
DAY_MICROSECONDS = 86_400e6
LENGTH = pl.int_range(1, pl.len() + 1).over("case")
RARELY_LAST = 0.25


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

    def outlast(self, limit: str) -> pl.Series:
        """Tell for each prefix whether it is longer than a limit, such as 12h."""
        if self.hours and re.search(r"(?i)\d\s*[dw]", limit):
            raise InputError(f"With `hours`, '{limit}' is unclear. Give it in working hours, such as 40h.")
        if self.in_working_hours:
            return self.times["elapsed"] > calendars.read_length(limit) * 1e6 / DAY_MICROSECONDS
        excess = calendars.excess(pl.col("start"), pl.col("now"), limit, self.log.timezone)
        return self.times.select(excess).to_series() > 0

    def time_after(self, rows: pl.Series, days: pl.Series) -> pl.Series:
        """Return when so many days of the clock that counts will have passed since the prefixes in `rows`."""
        return self.timing.after(self.times["now"].filter(rows), days * DAY_SECONDS)

    def still_running(self, ends: Collection[str]) -> tuple[pl.Series, Notes]:
        """Tell for each prefix whether its case is running: it has none of the activities `ends`.

        Without those, it is if its last activity is mostly followed by another, and the log stops before that was due.
        """
        conditions.require_named("activity", ends, self.log.activities)
        if ends:
            has_ended = pl.col("activity").is_in(list(ends)).any().over("case")
            return ~self.log.events.select(has_ended).to_series(), ()
        if not self.is_timed:
            return pl.repeat(False, self.log.events.height, eager=True), ()
        ended, is_last = pl.col("ended"), pl.col("case").ne_missing(pl.col("case").shift(-1))
        steps = self._events.with_columns(is_last=is_last, wait=pl.when(~is_last).then(-ended.diff(-1)))
        rarely_last = pl.col("is_last").mean().over("activity") < RARELY_LAST
        not_due = ended.max() - ended <= pl.col("wait").quantile(0.99, "higher").over("activity")
        stops = steps.filter(pl.col("is_last") & rarely_last & not_due)
        running = steps["case"].is_in(stops["case"].implode())
        if stops.is_empty():
            return running, ()
        names = listing(stops["activity"].unique().sort(), most=5)
        note = f"{stops.height:,} recent cases that stop at {names} were taken to be running."
        return running, (f"{note} `ends` says which have ended.",)
