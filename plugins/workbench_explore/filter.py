"""A part of a log, which is a log again."""

import dataclasses
from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice
from typing import Literal

import polars as pl

import workbench as wb
from workbench import calendars, conditions

Names = tuple[wb.Activity, ...]
Frame = Literal["started", "ended", "contained", "intersecting", "trim"]

_START, _END = pl.col("start").dt.convert_time_zone("UTC"), pl.col("end").dt.convert_time_zone("UTC")


@wb.analyser
def filter(
    log: wb.EventLog | wb.PartitionedLog,
    *,
    since: str | datetime | date | None = None,
    until: str | datetime | date | None = None,
    frame: Frame = "started",
    where: tuple[wb.Formula, ...] = (),
    having: Names = (),
    without: Names = (),
    starts_with: Names = (),
    ends_with: Names = (),
    sequence: Names = (),
    directly: bool = False,
    min_duration: wb.Length | None = None,
    max_duration: wb.Length | None = None,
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
        frame: Keep the cases that started or ended in the frame, are contained in it or intersect it; or trim them.
        where: A condition: "Product = Shaft | Gear and Amount > 500", "time from Order to Ship > 5d", "open".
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
    conditions.require_activities(log, (*having, *without, *starts_with, *ends_with, *sequence, *keep, *hide))
    span = _read_frame(since, until, log.timezone) if since or until else None
    texts = [
        *_on_activities(having, without, starts_with, ends_with, sequence, directly),
        *_on_duration(conditions.word(log, "duration"), min_duration, max_duration),
    ]
    tests = [conditions.read_condition(log, formula) for formula in (*where, *texts)]

    def selection(part: wb.EventLog) -> tuple[pl.Series, pl.Series]:
        """Return for each case whether it meets the conditions, and for each event whether it is to stay."""
        cases = pl.repeat(True, part.cases.height, eager=True)
        for test in tests:
            cases &= test.verdict(part).holds
        events = part.is_among(set(keep or part.activities) - set(hide))
        if span:
            timing = wb.Timing.of(part)
            cases &= _cases_in_frame(timing, frame, *span)
            if frame == "trim":
                events &= timing.events.select(_intersects(*span).fill_null(False)).to_series()
        return cases, events

    def filtered(part: wb.EventLog) -> wb.EventLog:
        cases, events = selection(part)
        if span and frame == "trim" and part.now and span[1] < part.now:
            part = dataclasses.replace(part, status=part.status_at(span[1]))
        return _filtered(part, cases, events, common, invert)

    common = None
    if coverage is not None:
        common = _covering(log.then(lambda part: part.subset(selection(part)[0])).variants, coverage)
    kept = log.then(filtered)
    (cases, events), (all_cases, all_events) = kept.size, log.size
    note = f"A filter kept {cases:,} of {all_cases:,} cases and {events:,} of {all_events:,} events."
    return dataclasses.replace(kept, notes=(*log.notes, note))


def _on_activities(
    having: Names, without: Names, starts_with: Names, ends_with: Names, sequence: Names, directly: bool
) -> Iterator[str]:
    """Yield the conditions that these options stand for."""
    for name in having:
        yield f"has {conditions.quote(name)}"
    for words, names in {"has no": without, "starts with": starts_with, "ends with": ends_with}.items():
        if names:
            yield f"{words} {' | '.join(map(conditions.quote, names))}"
    if len(sequence) == 1:
        yield f"has {conditions.quote(sequence[0])}"
    elif sequence:
        yield (" directly followed by " if directly else " followed by ").join(
            map(conditions.quote, sequence)
        )


def _on_duration(duration: str, least: wb.Length | None, most: wb.Length | None) -> list[str]:
    limits = {
        sign: calendars.length_text(limit)
        for sign, limit in ((">=", least), ("<=", most))
        if limit not in (None, "")
    }
    seconds = [calendars.read_length(limit) for limit in limits.values()]
    if seconds != sorted(seconds):
        raise wb.InputError("The range of durations ends before it begins.")
    return [f"{duration} {sign} {limit}" for sign, limit in limits.items()]


def _read_frame(since: object, until: object, zone: str) -> tuple[datetime, datetime]:
    first = calendars.read_moment(str(since or "1000-01-01"), zone)[0]
    last = calendars.read_moment(str(until or "9998-12-31"), zone)[1]
    if first > last:
        raise wb.InputError("The time frame ends before it begins.")
    return first, last


def _intersects(first: datetime, last: datetime) -> pl.Expr:
    return (last >= _START) & (first <= _END)


def _cases_in_frame(timing: wb.Timing, frame: Frame, first: datetime, last: datetime) -> pl.Series:
    """Tell for each case whether it suits a time frame. An open one lasts until now, and has not ended."""
    cases, log = timing.cases(), timing.log
    started, ended = _START.is_between(first, last), _END.is_between(first, last) & ~pl.col("open")
    suits = {"started": started, "ended": ended, "contained": started & ended}.get(
        frame, _intersects(first, last)
    )
    if frame == "intersecting" and log.now and log.now >= first:
        suits |= pl.col("open") & (last >= _START)
    return pl.repeat(False, log.cases.height, eager=True).scatter(cases.filter(suits)["case"], True)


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
        cases &= log.cases_with(events)
    return log.subset(cases, events)
