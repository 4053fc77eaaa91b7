"""When each event begins and ends, and the waiting and working times that follow from that."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from workbench.errors import InputError
from workbench.model.log import EventLog
from workbench.model.variants import Variants
from workbench.model.working_hours import read_shifts, split_zone, working_clock
from workbench.notes import Counted


@dataclass(frozen=True, eq=False)
class Timing:
    """A log's events in their order, with `case`, `activity`, `start` and `end` in the log's zone; and `begun` and
    `ended`, which are the same in microseconds of the clock that counts. An event that lacks its start or its end
    takes no time.
    """

    events: pl.DataFrame
    log: EventLog
    clock: Callable[[pl.Series], pl.Series]
    has_starts: bool
    in_working_hours: bool
    notes: tuple[str, ...]
    mergeable: bool = False
    """Whether `waiting` and `working` give tallies for `merged_tallies` to finish."""

    @classmethod
    def of(
        cls, log: EventLog | Variants, hours: str | None = None, holidays: Collection[date] = ()
    ) -> "Timing":
        if isinstance(log, Variants) or "timestamp" not in log.events.columns:
            raise InputError("This needs the times of the events, and the log has none.")
        has_starts = "start" in log.events.columns and log.events["start"].count() > 0
        spans = _spans(log.events, has_starts)
        notes: list[str] = []
        if untimed := spans["end"].null_count():
            if untimed == spans.height:
                raise InputError("This needs the times of the events, and the log has none.")
            notes.append(Counted(untimed, " event(s) have no time, and count in no waiting or working time."))

        clock: Callable[[pl.Series], pl.Series] = _microseconds
        if (hours or holidays) and spans.height:
            week, timezone = split_zone(hours or "", log.timezone)
            times = pl.lit(pl.concat([spans["start"], spans["end"]]))
            first, last = pl.select(first=times.min(), last=times.max()).row(0)
            clock = working_clock(read_shifts(week), holidays, timezone, first, last)
            notes.append(
                f"Only working time counts: {week or 'every day'} in {timezone}, less {len(holidays)} holiday(s)."
            )

        return cls(
            _clocked(spans, log, clock, has_starts),
            log,
            clock,
            has_starts,
            bool(hours or holidays),
            tuple(notes),
        )

    @cached_property
    def stretches(self) -> pl.DataFrame:
        """Like `events`, for each unbroken stretch of work; with its `resource`, and `EventLog.EVENT`."""
        work = self.log.stretches()
        own = [work[name] for name in (EventLog.EVENT, "resource") if name in work.columns]
        if not self.log.has_suspensions:
            return self.events.with_columns(own)
        spans = _clocked(_spans(work, self.has_starts), self.log, self.clock, self.has_starts)
        return spans.with_columns(own).sort("case", "start", maintain_order=True)

    def waiting(self, *, through_all_but: Collection[str] | None = None, idle: bool = False) -> pl.DataFrame:
        """Measure the wait from each activity's end to the next one's start, which is 0 where they overlap.

        With `through_all_but`, measure the ways from one of those to the next that lead through others. With `idle`,
        a wait begins only when everything before it has ended or is suspended.
        """
        events = (self.stretches if idle else self.events).lazy()
        follows = pl.col("case") == pl.col("case").shift()
        if through_all_but is not None:
            events = events.with_row_index().filter(
                pl.col("activity").cast(pl.String).is_in(list(through_all_but))
            )
            follows &= pl.col("index") > pl.col("index").shift() + 1
        free = pl.col("ended").cum_max().over("case") if idle else pl.col("ended")
        steps = events.select(
            follows=follows,
            source=pl.col("activity").shift(),
            target="activity",
            span=pl.col("begun") - free.shift(),
        )
        return (tally if self.mergeable else measure)(steps.filter("follows"), "source", "target")

    def working(self) -> pl.DataFrame | None:
        """Measure each activity's time from start to end without its suspensions, in the events that have both."""
        if not self.has_starts:
            return None
        events, span = self.log.events, pl.col("ended") - pl.col("begun")
        work = self.events.lazy().with_columns(span=span)
        if self.log.has_suspensions:
            by_event = self.stretches.lazy().group_by(EventLog.EVENT)
            work = by_event.agg(pl.first("activity"), span=span.sum()).sort(EventLog.EVENT)
        if events["start"].has_nulls() or events["timestamp"].has_nulls():
            work = work.filter(events["start"].is_not_null() & events["timestamp"].is_not_null())
        return (tally if self.mergeable else measure)(work, "activity")

    def cases(self) -> pl.DataFrame:
        """Return each timed `case` with its first `start`, last `end`, `duration` in seconds and `events`."""
        first, last = pl.min_horizontal("start", "end").min(), pl.max_horizontal("start", "end").max()
        length = pl.max_horizontal("begun", "ended").max() - pl.min_horizontal("begun", "ended").min()
        cases = self.events.group_by("case").agg(
            start=first, end=last, duration=length / 1e6, events=pl.len()
        )
        return cases.drop_nulls("start").sort("case")


def _spans(rows: pl.DataFrame, has_starts: bool) -> pl.DataFrame:
    end = rows["timestamp"]
    start, end = (rows["start"].fill_null(end), end.fill_null(rows["start"])) if has_starts else (end, end)
    return pl.DataFrame([rows["case"], rows["activity"], start.alias("start"), end.alias("end")])


def _clocked(
    spans: pl.DataFrame, log: EventLog, clock: Callable[[pl.Series], pl.Series], has_starts: bool
) -> pl.DataFrame:
    ended = clock(spans["end"])
    return log.local(spans).with_columns(begun=clock(spans["start"]) if has_starts else ended, ended=ended)


def _microseconds(times: pl.Series) -> pl.Series:
    return times.dt.epoch("us")


def measure(spans: pl.LazyFrame, *by: str) -> pl.DataFrame:
    """Return the count, median, mean and total of the column `span`, in seconds and the largest total first."""
    span = pl.col("span")
    measures = (
        _seconds(spans, by)
        .group_by(by)
        .agg(count=pl.len(), median=span.median(), mean=span.mean(), total=span.sum())
    )
    return _ranked(measures, by)


def tally(spans: pl.LazyFrame, *by: str) -> pl.DataFrame:
    """Count and add up the spans that agree in three digits."""
    alike = _seconds(spans, by).group_by(*by, about=pl.col("span").round_sig_figs(3))
    return (
        alike.agg(count=pl.len().cast(pl.Int64), total=pl.sum("span"))
        .with_columns(pl.col(by).cast(pl.String))
        .collect()
    )


def merged_tallies(tallies: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Return what `measure` would of all the spans, with each median off by at most 1%."""
    by, count = tallies[0].columns[:-3], pl.col("count")
    groups = pl.concat(tallies).lazy().group_by(*by, "about").sum().sort("about").group_by(by)
    lower, upper = (
        (pl.col("total") / count).filter(2 * count.cum_sum() >= count.sum() + side).first() for side in (0, 1)
    )
    measures = groups.agg(
        count.sum(), median=(lower + upper) / 2, mean=pl.sum("total") / count.sum(), total=pl.sum("total")
    )
    return _ranked(measures, by)


def _seconds(spans: pl.LazyFrame, by: Sequence[str]) -> pl.LazyFrame:
    return spans.drop_nulls("span").select(*by, pl.col("span").clip(0) / 1e6)


def _ranked(measures: pl.LazyFrame, by: Sequence[str]) -> pl.DataFrame:
    named = measures.with_columns(pl.col(by).cast(pl.String))
    return named.sort("total", *by, descending=[True, *[False] * len(by)]).collect()
