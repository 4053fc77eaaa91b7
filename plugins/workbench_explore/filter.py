"""A part of a log, which is a log again."""

import dataclasses
from collections.abc import Collection, Iterator
from datetime import date, datetime
from itertools import islice
from typing import Literal

import polars as pl

import workbench as wb
from workbench import calendars, conditions

Names = tuple[wb.Activity, ...]
Frame = Literal["contained", "intersecting", "started", "ended", "trim"]


@wb.analyser
def filter(
    log: wb.EventLog | wb.PartitionedLog,
    *,
    since: str | datetime | date | None = None,
    until: str | datetime | date | None = None,
    frame: Frame = "contained",
    where: tuple[str, ...] = (),
    having: Names = (),
    without: Names = (),
    starts_with: Names = (),
    ends_with: Names = (),
    sequence: Names = (),
    directly: bool = False,
    min_duration: str | None = None,
    max_duration: str | None = None,
    coverage: wb.Share | None = None,
    invert: bool = False,
    keep: Names = (),
    hide: Names = (),
) -> wb.EventLog | wb.PartitionedLog:
    """Keep the cases that meet every condition given. The result is a log, to analyse, filter again or save.

    Args:
        log: An event log.
        since: The first date or time of a time frame, such as 2024-03-01.
        until: Its last date, which counts in full, or its last time.
        frame: Keep the cases contained in the frame, intersecting it, or started or ended in it; or trim them to it.
        where: A condition on the case or on any of its events: "Product = Shaft | Gear", "Amount > 500".
        having: Activities that must all occur.
        without: Activities that must not occur.
        starts_with: Activities of which one must be the first.
        ends_with: Activities of which one must be the last.
        sequence: Activities that must occur in this order: A followed by B.
        directly: Allow nothing between the activities of the sequence.
        min_duration: The least duration, such as 30min, 12h or 2.5d.
        max_duration: The greatest duration.
        coverage: Of what is left, keep the commonest variants until they cover this share of the cases.
        invert: Keep the other cases instead.
        keep: Then keep the events of these activities only.
        hide: Then drop the events of these activities.

    >>> filter("[<a,b,c>^3, <a,c>]", sequence=["a", "c"], directly=True)
    <EventLog: 2 events in 1 cases>
    """
    named = *having, *without, *starts_with, *ends_with, *sequence, *keep, *hide
    conditions.require_named("activity", named, log.activities)

    def selection(part: wb.EventLog) -> tuple[pl.Series, pl.Series]:
        """Return for each case whether it meets the conditions, and for each event whether it is to stay."""
        tests = [conditions.cases_where(part, condition) for condition in where]
        tests += _tests_of_activities(part, having, without, starts_with, ends_with)
        if sequence:
            tests.append(conditions.having_event(part, _completes(part, sequence, directly)))
        events = _is_among(part, set(keep or part.activities) - set(hide))
        if since or until or min_duration or max_duration:
            timing, in_frame = wb.Timing.of(part), _in_frame(frame, since, until, part.timezone)
            timely = timing.cases().filter(in_frame, _lasts(min_duration, max_duration, part.timezone))
            tests.append(conditions.having_event(part, part.events["case"].is_in(timely["case"].implode())))
            if frame == "trim":
                events &= timing.events.select(in_frame.fill_null(False)).to_series()
        return pl.select(pl.all_horizontal(pl.repeat(True, part.cases.height), *tests)).to_series(), events

    common = None
    if coverage is not None:
        common = _covering(log.then(lambda part: _subset(part, selection(part)[0])).variants, coverage)
    kept = log.then(lambda part: _filtered(part, *selection(part), common, invert))
    (cases, events), (all_cases, all_events) = kept.size, log.size
    note = f"A filter kept {cases:,} of {all_cases:,} cases and {events:,} of {all_events:,} events."
    return dataclasses.replace(kept, notes=(*log.notes, note))


def _is_among(log: wb.EventLog, names: Collection[str]) -> pl.Series:
    """Return for each event whether its activity is one of these, of which a partition may lack some."""
    return log.events["activity"].is_in([name for name in log.activities if name in names])


def _tests_of_activities(
    log: wb.EventLog, having: Names, without: Names, starts_with: Names, ends_with: Names
) -> Iterator[pl.Series]:
    """Yield for each condition which cases meet it."""
    case = log.events["case"]
    for name in having:
        yield conditions.having_event(log, _is_among(log, [name]))
    if without:
        yield ~conditions.having_event(log, _is_among(log, without))
    if starts_with:
        yield conditions.having_event(log, _is_among(log, starts_with) & case.ne_missing(case.shift(1)))
    if ends_with:
        yield conditions.having_event(log, _is_among(log, ends_with) & case.ne_missing(case.shift(-1)))


def _in_frame(frame: Frame, since: object, until: object, zone: str) -> pl.Expr:
    """Return whether the span from `start` to `end` suits a time frame."""
    first = conditions.read_moment(str(since or "1000-01-01"), zone)[0]
    last = conditions.read_moment(str(until or "9998-12-31"), zone)[1]
    if first > last:
        raise wb.InputError("The time frame ends before it begins.")
    start, end = pl.col("start").dt.convert_time_zone("UTC"), pl.col("end").dt.convert_time_zone("UTC")
    if frame in ("intersecting", "trim"):
        return (start <= last) & (end >= first)
    started, ended = start.is_between(first, last), end.is_between(first, last)
    return {"contained": started & ended, "started": started, "ended": ended}[frame]


def _lasts(least: str | None, most: str | None, zone: str) -> pl.Expr:
    """Return whether the span from `start` to `end` lies in a range of durations."""
    if least and most and calendars.read_length(least) > calendars.read_length(most):
        raise wb.InputError("The range of durations ends before it begins.")
    start, end = pl.col("start"), pl.col("end")
    long_enough = calendars.excess(start, end, least, zone) >= 0 if least else pl.lit(True)
    return long_enough & (calendars.excess(start, end, most, zone) <= 0) if most else long_enough


def _completes(log: wb.EventLog, sequence: Names, directly: bool) -> pl.Series:
    """Return for each event whether it is the end of the sequence."""
    case, reached = log.events["case"], _is_among(log, sequence[:1])
    for name in sequence[1:]:
        latest = case.set(~reached, None).shift()
        reached = _is_among(log, [name]) & (latest if directly else latest.forward_fill()).eq_missing(case)
    return reached


def _covering(variants: wb.Variants, share: float) -> set[tuple[str, ...]]:
    """Return the commonest traces that cover a share of the cases. Of equally common ones the earlier counts first."""
    needed = (variants.cases.cumsum() - variants.cases < round(share * variants.cases.sum(), 6)).sum()
    return {trace for trace, _ in islice(variants.items(), needed)}


def _filtered(
    log: wb.EventLog, cases: pl.Series, events: pl.Series, traces: set[tuple[str, ...]] | None, invert: bool
) -> wb.EventLog:
    """Return the selected cases that have one of the `traces`, or all others, less those left without events."""
    if traces is not None:
        is_listed = pl.Series([trace in traces for trace, _ in log.variants.items()], dtype=pl.Boolean)
        cases &= is_listed[log.variant_of_cases]
    if invert:
        cases = ~cases
    if not events.all():
        cases &= conditions.having_event(log, events)
    return _subset(log, cases, events)


def _subset(log: wb.EventLog, cases: pl.Series, events: pl.Series | bool = True) -> wb.EventLog:
    rows = log.events.filter(cases[log.events["case"]] & events)
    names = rows["activity"].unique().cast(pl.String).sort()
    numbers = cases.cum_sum()[rows["case"]] - 1
    rows = rows.with_columns(pl.col("activity").cast(pl.Enum(names)), case=numbers.cast(pl.UInt32))
    return dataclasses.replace(log, cases=log.cases.filter(cases), events=rows)
