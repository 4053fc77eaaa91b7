"""When each event begins and ends, and the waiting and working times that follow from that."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property, partial
from typing import ClassVar

import polars as pl

from workbench.errors import InputError
from workbench.model.log import EventLog
from workbench.model.variants import Variants
from workbench.model.working_hours import WorkingClock, read_shifts, split_zone, working_clock
from workbench.notes import Counted, Notes
from workbench.view.blocks import Role

Clock = Callable[[pl.Series], pl.Series]
"""From times to the microseconds that have counted until each."""
HORIZON = timedelta(days=36_500)
"""How far ahead working hours are looked up."""
NO_TIMES = "This needs the times of the events, and the log has none."
_BEGUN, _ENDED = pl.col("begun"), pl.col("ended")


@dataclass(frozen=True, eq=False)
class Timing:
    """The waiting, working and case times of a log. An event that lacks its start or its end takes no time."""

    WORK: ClassVar[pl.Expr] = (_ENDED - _BEGUN).clip(0) / 1e6
    """The seconds that each of the `stretches` takes."""
    BUSY: ClassVar[pl.Expr] = (_ENDED - pl.max_horizontal(_BEGUN, _ENDED.cum_max().shift())).clip(
        0
    ).sum() / 1e6
    """The seconds in which any of some `stretches` runs. They must be sorted by `begun`."""

    events: pl.DataFrame
    """In the log's order: `case`, `activity`, `start` and `end` in its zone, and `begun` and `ended` on the `clock`."""
    log: EventLog
    clock: Clock
    has_starts: bool
    in_working_hours: bool
    notes: Notes
    clock_between: Callable[[datetime, datetime], WorkingClock] | None = None
    """With working hours, makes their clock for another stretch of time than the log's."""

    @classmethod
    def of(
        cls, log: EventLog | Variants, hours: str | None = None, holidays: Collection[date] = ()
    ) -> "Timing":
        """Return a log's times. With `hours` or `holidays`, the clock runs in working time only."""
        if isinstance(log, Variants) or "timestamp" not in log.events.columns:
            raise InputError(NO_TIMES)
        has_starts = "start" in log.events.columns and log.events["start"].count() > 0
        spans = _spans(log.events, has_starts)
        notes: Notes = ()
        if untimed := spans["end"].null_count():
            if untimed == spans.height:
                raise InputError(NO_TIMES)
            notes += (Counted(untimed, " event(s) have no time, and count in no waiting or working time."),)

        clock: Clock = _microseconds
        clock_between = None
        if (hours or holidays) and spans.height:
            week, timezone = split_zone(hours or "", log.timezone)
            times = pl.lit(pl.concat([spans["start"], spans["end"]]))
            first, last = pl.select(first=times.min(), last=times.max()).row(0)
            clock_between = partial(working_clock, read_shifts(week), holidays, timezone)
            clock = clock_between(first, max(last, log.now or last))
            counted = f"{week or 'every day'} in {timezone}, less {len(holidays)} holiday(s)"
            notes += (f"Only working time counts: {counted}.",)
        events = _clocked(spans, log, clock, has_starts)
        return cls(events, log, clock, has_starts, bool(hours or holidays), notes, clock_between)

    @classmethod
    def if_timed(cls, log: EventLog, hours: str | None, holidays: Collection[date]) -> "Timing | None":
        """Like `of`, but None for a log without times, unless working hours ask for them."""
        has_times = "timestamp" in log.events.columns and log.events["timestamp"].count() > 0
        return cls.of(log, hours, holidays) if has_times or hours or holidays else None

    @cached_property
    def stretches(self) -> pl.DataFrame:
        """Like `events`, for each unbroken stretch of work; with its `resource`, and `EventLog.EVENT`."""
        work = self.log.stretches()
        identity = [work[name] for name in (EventLog.EVENT, "resource") if name in work.columns]
        if not self.log.has_suspensions:
            return self.events.with_columns(identity)
        spans = _clocked(_spans(work, self.has_starts), self.log, self.clock, self.has_starts)
        return spans.with_columns(identity).sort("case", "start", maintain_order=True)

    def event_waits(self) -> pl.Series:
        """Return the seconds from the end of the event before it to each event's start; null if one is unknown."""
        previous_end = pl.when(self.log.events["timestamp"].is_not_null()).then(_ENDED).shift()
        wait = pl.when(pl.col("case") == pl.col("case").shift()).then(_BEGUN - previous_end)
        return self.events.select(wait.clip(0) / 1e6).to_series()

    def event_work(self) -> pl.Series:
        """Return the seconds of each event's work, less its suspensions; null without its start or its end."""
        work = self.events.select(work=self.WORK)
        if self.log.has_suspensions:
            work = self.stretches.group_by(EventLog.EVENT).agg(work=self.WORK.sum()).sort(EventLog.EVENT)
        is_known = self.log.events["start"].is_not_null() & self.log.events["timestamp"].is_not_null()
        return work.select(pl.when(is_known).then("work")).to_series()

    def waiting(
        self, *, bridging: Collection[str] | None = None, idle: bool = False, as_tally: bool = False
    ) -> pl.DataFrame:
        """Return the `count`, `median`, `mean` and `total` of the waits from each `source` to each `target`.

        A wait runs from one activity's end to the next one's start, and is 0 where they overlap.

        Args:
            bridging: Measure instead the ways from one of these activities to the next that lead through others.
            idle: Begin a wait only when everything before it has ended or is suspended.
            as_tally: Return a partition's tally, for `merged_tallies` to finish.
        """
        waits = self.waits(bridging=bridging, idle=idle)
        return _tally(waits, "source", "target") if as_tally else _measure(waits, "source", "target")

    def waits(self, *, bridging: Collection[str] | None = None, idle: bool = False) -> pl.LazyFrame:
        """Return each of the waits that `waiting` adds up: its `case`, `source`, `target` and `span` in seconds."""
        events = (self.stretches if idle else self.events).lazy()
        follows = pl.col("case") == pl.col("case").shift()
        if bridging is not None:
            events = events.with_row_index().filter(pl.col("activity").cast(pl.String).is_in(list(bridging)))
            follows &= pl.col("index") > pl.col("index").shift() + 1
        free = _ENDED
        ends_earlier = follows & (_ENDED.shift() > _ENDED).fill_null(True)
        if idle and events.select(ends_earlier.any()).collect().item():  # The running maximum is slow.
            free = _ENDED.cum_max().over("case")
        source, span = pl.col("activity").shift(), (_BEGUN - free.shift()).clip(0) / 1e6
        waits = events.select("case", follows=follows, source=source, target="activity", span=span)
        return waits.filter("follows").drop("follows")

    def working(self, *, as_tally: bool = False) -> pl.DataFrame | None:
        """Return the figures of `waiting` for each `activity`'s work, less its suspensions; None without starts."""
        if not self.has_starts:
            return None
        work = self.events.lazy().with_columns(span=self.event_work())
        return _tally(work, "activity") if as_tally else _measure(work, "activity")

    def after(self, times: pl.Series, seconds: pl.Series) -> pl.Series:
        """Return when so many seconds will have counted since each time; null if that is beyond the `HORIZON`."""
        span = (seconds.clip(0) * 1e6).cast(pl.Int64)
        if not self.clock_between or not times.count():
            return times + span.cast(pl.Duration("us"))
        known = times.drop_nulls().sort()
        clock = self.clock_between(known[0], known[-1] + HORIZON)
        due = clock.when(clock(times) + span).cast(times.dtype)
        return times.zip_with(span <= 0, due)

    def cases(self) -> pl.DataFrame:
        """Return each timed `case` with its first `start`, last `end`, `duration` in seconds and `events`.

        These are the times of its events so far. One that is `open` has an `age` as well: from its start until now.
        """
        first, last = pl.min_horizontal("start", "end").min(), pl.max_horizontal("start", "end").max()
        begun = pl.min_horizontal("begun", "ended").min()
        length = pl.max_horizontal("begun", "ended").max() - begun
        by_case = self.events.set_sorted("case").group_by("case")
        cases = by_case.agg(start=first, end=last, duration=length / 1e6, events=pl.len(), begun=begun)
        cases = cases.drop_nulls("start").sort("case")
        now = self.clock(pl.Series([self.log.now], dtype=pl.Datetime("us", self.log.timezone))).item()
        cases = cases.with_columns(self.log.is_open.gather(cases["case"]))
        return cases.with_columns(age=pl.when("open").then((pl.lit(now, pl.Int64) - _BEGUN) / 1e6)).drop(
            "begun"
        )


def duration_role(in_working_hours: bool) -> Role:
    """Return the role of the seconds that a `Timing` has measured."""
    return "working_time" if in_working_hours else "duration"


def _spans(rows: pl.DataFrame, has_starts: bool) -> pl.DataFrame:
    start = end = rows["timestamp"]
    if has_starts:
        start, end = rows["start"].fill_null(end), end.fill_null(rows["start"])
    return pl.DataFrame([rows["case"], rows["activity"], start.alias("start"), end.alias("end")])


def _clocked(spans: pl.DataFrame, log: EventLog, clock: Clock, has_starts: bool) -> pl.DataFrame:
    ended = clock(spans["end"])
    return log.local(spans).with_columns(begun=clock(spans["start"]) if has_starts else ended, ended=ended)


def _microseconds(times: pl.Series) -> pl.Series:
    return times.dt.epoch("us")


def _measure(spans: pl.LazyFrame, *by: str) -> pl.DataFrame:
    """Return the count, median, mean and total of the column `span`, in seconds and the largest total first."""
    groups, span = spans.drop_nulls("span").group_by(by), pl.col("span")
    return _ranked(groups.agg(count=pl.len(), median=span.median(), mean=span.mean(), total=span.sum()), by)


def _tally(spans: pl.LazyFrame, *by: str) -> pl.DataFrame:
    """Return the count and the total of the spans that agree in three digits."""
    alike = spans.drop_nulls("span").group_by(*by, about=pl.col("span").round_sig_figs(3))
    tally = alike.agg(count=pl.len().cast(pl.Int64), total=pl.sum("span"))
    return tally.with_columns(pl.col(by).cast(pl.String)).collect()


def merged_tallies(tallies: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Return the waiting or working times of a whole log from its partitions'. A median is off by at most 1%."""
    by, count, total = tallies[0].drop("about", "count", "total").columns, pl.col("count"), pl.col("total")
    groups = pl.concat(tallies).lazy().group_by(*by, "about").sum().sort("about").group_by(by)
    lower = (total / count).filter(2 * count.cum_sum() >= count.sum()).first()
    upper = (total / count).filter(2 * count.cum_sum() > count.sum()).first()
    median, mean = (lower + upper) / 2, total.sum() / count.sum()
    return _ranked(groups.agg(count.sum(), median=median, mean=mean, total=total.sum()), by)


def _ranked(measures: pl.LazyFrame, by: Sequence[str]) -> pl.DataFrame:
    named = measures.with_columns(pl.col(by).cast(pl.String))
    return named.sort("total", *by, descending=[True, *[False] * len(by)]).collect()
