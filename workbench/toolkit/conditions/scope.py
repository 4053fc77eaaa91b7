"""A log as conditions and measures are evaluated on it: with its times, and the clock by which they count."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Literal, cast

import polars as pl

from workbench.errors import InputError
from workbench.model.calendars import WEEKDAYS, wall_times
from workbench.model.log import EventLog
from workbench.model.timing import NO_TIMES, Timing
from workbench.model.working_hours import DAY, read_shifts, split_zone, working_clock

Clock = Literal["clock", "calendar", "working", "working days"]
"""Time as it passes, as the wall clock shows it, within the working hours, or on the whole days that have some."""
MAX_SECONDS = 3e10
"""About a thousand years, which can be added to any time."""


@dataclass(frozen=True, eq=False)
class Scope:
    log: EventLog
    hours: str | None = None
    holidays: tuple[date, ...] = ()
    clock: Clock = "clock"
    moments: pl.Series | None = None
    """When each case is judged, if not at the log's `now`."""

    def on(self, clock: Clock | Literal["days"] | None) -> "Scope":
        """Return the scope with the clock that a length of time asks for. Plain days are the calendar's."""
        if clock == "working" and not (self.hours or self.holidays):
            raise InputError('Working time needs its hours. End the text with: during "Mon-Fri 9-17"')
        if clock == "days":
            if self.hours and self.clock == "working":
                raise InputError("In working hours a day is unclear. Write it as 16h, or as 2 working days.")
            return self if self.clock == "working" else replace(self, clock="calendar")
        return replace(self, clock=clock) if clock else self

    def during(self, hours: str | None, holidays: tuple[date, ...]) -> "Scope":
        return replace(self, hours=hours, holidays=holidays, clock="working")

    @property
    def timing(self) -> Timing:
        if self.clock == "working days":
            return Timing.of(self.log, self._whole_days(), self.holidays)
        return (
            Timing.of(self.log, self.hours, self.holidays) if self.clock == "working" else Timing.of(self.log)
        )

    @property
    def times(self) -> pl.Series:
        """When each event ended, or else began."""
        return Timing.of(self.log).events["end"]

    @property
    def now(self) -> pl.Series:
        """The log's `now`, for each case."""
        if self.moments is not None:
            return self.moments.dt.convert_time_zone(self.log.timezone)
        now = pl.Series([self.log.now], dtype=pl.Datetime("us", self.log.timezone))
        return now.new_from_index(0, self.log.cases.height)

    def case_times(self, side: Literal["start", "end"]) -> pl.Series:
        """Return each case's first start, or its last end so far."""
        if self.log.last_moment is None and self.log.events.height:
            raise InputError(NO_TIMES)
        return self.log.spans[side]

    def seconds(self, start: pl.Series, end: pl.Series) -> pl.Series:
        """Return the seconds on the clock from some times to others."""
        if self.clock == "calendar":
            start, end = wall_times(start), wall_times(end)
        elif self.clock != "clock" and (times := pl.concat([start, end])).count():
            hours = self._whole_days() if self.clock == "working days" else self.hours
            week, zone = split_zone(hours or "", self.log.timezone)
            first, last = cast(datetime, times.min()), cast(datetime, times.max())
            worked = working_clock(read_shifts(week), self.holidays, zone, first, last)
            return ((worked(end) - worked(start)) / 1e6).round(6)
        return ((end.dt.epoch("us") - start.dt.epoch("us")) / 1e6).round(6)  # The division is not exact.

    def after(self, times: pl.Series, seconds: pl.Series) -> pl.Series:
        """Return when so many seconds will have passed on the clock since some times."""
        if not times.count():
            return times
        if self.clock not in ("clock", "calendar"):
            if (seconds < 0).any():
                raise InputError(
                    "Working time cannot be taken from a time. Compare a difference of times with it."
                )
            return self.timing.after(times, seconds)
        step = (seconds.clip(-MAX_SECONDS, MAX_SECONDS) * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
        if self.clock == "clock":
            return times + step
        return in_zone(wall_times(times) + step, self.log.timezone)

    def by_case(self, values: pl.Series, figure: pl.Expr) -> pl.Series:
        """Return for each case a figure of the column `value`, from those of its events that have one."""
        rows = pl.DataFrame({"case": self.log.events["case"], "value": values}).drop_nulls("value")
        figures = rows.set_sorted("case").group_by("case").agg(value=figure)
        return self.spread(figures["case"], figures["value"])

    def of_events(self, values: pl.Series) -> pl.Series:
        """Return for each event the value of its case."""
        return values.gather(self.log.events["case"])

    def spread(self, cases: pl.Series, values: pl.Series) -> pl.Series:
        """Return a value for every case, given those of some."""
        rows = pl.repeat(None, self.log.cases.height, dtype=pl.UInt32, eager=True)
        return values.gather(rows.scatter(cases, pl.int_range(len(cases), dtype=pl.UInt32, eager=True)))

    def _whole_days(self) -> str:
        week, zone = split_zone(self.hours or "Mon-Fri", self.log.timezone)
        days = {day for day, begin, _ in read_shifts(week) if begin < DAY}
        return " ".join([*(WEEKDAYS[day - 1] for day in sorted(days)), zone])


def only(chosen: pl.Series, values: pl.Series) -> pl.Series:
    """Return the chosen ones of some values, and null in place of the others."""
    return pl.select(pl.when(chosen).then(values)).to_series()


def in_zone(shown: pl.Series, zone: str) -> pl.Series:
    """Return the times at which a zone's clocks showed these. One that they skipped is taken an hour later."""
    times, hour_later = (
        pl.lit(shown).dt.offset_by(by).dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        for by in ("0h", "1h")
    )
    return pl.select(pl.coalesce(times, hour_later)).to_series()
