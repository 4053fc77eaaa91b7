"""A part of a log, which is a log again."""

import dataclasses
from collections.abc import Collection
from datetime import date, datetime
from functools import partial
from itertools import islice
from typing import Literal

import polars as pl

from workbench import (
    Activity,
    EventLog,
    InputError,
    PartitionedLog,
    Share,
    Timing,
    Variants,
    analyser,
    calendars,
    conditions,
)

Names = tuple[Activity, ...]


@analyser
def filter(
    log: EventLog | PartitionedLog,
    *,
    since: str | datetime | date | None = None,
    until: str | datetime | date | None = None,
    frame: Literal["contained", "intersecting", "started", "ended", "trim"] = "contained",
    where: tuple[str, ...] = (),
    having: Names = (),
    without: Names = (),
    starts_with: Names = (),
    ends_with: Names = (),
    sequence: Names = (),
    directly: bool = False,
    min_duration: str | None = None,
    max_duration: str | None = None,
    coverage: Share | None = None,
    invert: bool = False,
    keep: Names = (),
    hide: Names = (),
) -> EventLog | PartitionedLog:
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

    def chosen(part: EventLog) -> tuple[pl.Series, pl.Series]:
        """Tell for each case whether it meets the conditions, and for each event whether it is to stay."""
        case = part.events["case"]
        tests = [conditions.cases_where(part, condition) for condition in where]
        tests += [conditions.having_event(part, _is(part, [name])) for name in having]
        tests += [~conditions.having_event(part, _is(part, [name])) for name in without]
        for names, step in ((starts_with, 1), (ends_with, -1)):
            if names:
                tests.append(
                    conditions.having_event(part, _is(part, names) & case.ne_missing(case.shift(step)))
                )
        tests += [conditions.having_event(part, _completes(part, sequence, directly))] if sequence else []
        events = _is(part, set(keep or part.activities) - set(hide))
        if since or until or min_duration or max_duration:
            timely, within = _in_time(part, frame, since, until, min_duration, max_duration)
            tests.append(timely)
            events &= within
        return pl.select(pl.all_horizontal(pl.repeat(True, part.cases.height), *tests)).to_series(), events

    def kept_of(part: EventLog) -> EventLog:
        cases, events = chosen(part)
        if common is not None:
            cases &= pl.Series([trace in common for trace, _ in part.variants.items()], dtype=pl.Boolean)[
                part.variant_of_cases
            ]
        cases = ~cases if invert else cases
        return _part(part, cases if events.all() else cases & conditions.having_event(part, events), events)

    common = None
    if coverage is not None:
        common = _covering(log.then(lambda part: _part(part, chosen(part)[0], True)).variants, coverage)
    kept = log.then(kept_of)
    sizes = (f"{left:,} of {whole:,}" for left, whole in zip(kept.size, log.size, strict=True))
    return dataclasses.replace(
        kept, notes=(*log.notes, "A filter kept {} cases and {} events.".format(*sizes))
    )


def _is(log: EventLog, names: Collection[str]) -> pl.Series:
    """A partition need not have every activity."""
    return log.events["activity"].is_in([name for name in log.activities if name in names])


def _in_time(
    log: EventLog, frame: str, since: object, until: object, least: str | None, most: str | None
) -> tuple[pl.Series, pl.Series | bool]:
    """Tell for each case whether it suits the frame and the durations, and for each event whether it is spared."""
    timing = Timing.of(log)
    first = conditions.read_moment(str(since or "1000-01-01"), log.timezone)[0]
    last = conditions.read_moment(str(until or "9998-12-31"), log.timezone)[1]
    if first > last or calendars.read_length(least or "0s") > calendars.read_length(most or "999999w"):
        raise InputError("The time frame or the range of durations ends before it begins.")
    inside = _in_frame(frame, first, last)
    excess = partial(calendars.excess, pl.col("start"), pl.col("end"), zone=log.timezone)
    met = timing.cases().filter(
        inside, excess(least) >= 0 if least else True, excess(most) <= 0 if most else True
    )
    cases = conditions.having_event(log, log.events["case"].is_in(met["case"].implode()))
    return cases, frame != "trim" or timing.events.select(inside.fill_null(False)).to_series()


def _in_frame(frame: str, first: datetime, last: datetime) -> pl.Expr:
    start, end = (pl.col(name).dt.convert_time_zone("UTC") for name in ("start", "end"))
    started, ended = start.is_between(first, last), end.is_between(first, last)
    return {"contained": started & ended, "started": started, "ended": ended}.get(
        frame, (start <= last) & (end >= first)
    )


def _completes(log: EventLog, sequence: Names, directly: bool) -> pl.Series:
    """Tell for each event whether it is the end of the sequence."""
    case, reached = log.events["case"], _is(log, sequence[:1])
    for name in sequence[1:]:
        latest = case.set(~reached, None).shift()
        reached = _is(log, [name]) & (latest if directly else latest.forward_fill()).eq_missing(case)
    return reached


def _covering(variants: Variants, share: float) -> set[tuple[str, ...]]:
    """Of equally common variants the earlier counts first, as in `variants`."""
    needed = (variants.cases.cumsum() - variants.cases < round(share * variants.cases.sum(), 6)).sum()
    return {trace for trace, _ in islice(variants.items(), needed)}


def _part(log: EventLog, cases: pl.Series, events: pl.Series | bool) -> EventLog:
    rows = log.events.filter(cases[log.events["case"]] & events)
    names = rows["activity"].unique().cast(pl.String).sort()
    numbers = cases.cum_sum()[rows["case"]] - 1
    rows = rows.with_columns(pl.col("activity").cast(pl.Enum(names)), case=numbers.cast(pl.UInt32))
    return dataclasses.replace(log, cases=log.cases.filter(cases), events=rows)
