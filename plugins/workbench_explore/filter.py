"""A part of a log, which is a log again."""

import dataclasses
from datetime import date, datetime
from typing import Literal

import polars as pl

from workbench import Activity, EventLog, InputError, Share, analyser, conditions, suggestion
from workbench_discovery import Timing

Names = tuple[Activity, ...]


@analyser
def filter(
    log: EventLog,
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
    only: Names = (),
    hide: Names = (),
) -> EventLog:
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
        only: Then keep the events of these activities only.
        hide: Then drop the events of these activities.

    >>> filter("[<a,b,c>^3, <a,c>]", sequence=["a", "c"], directly=True)
    <EventLog: 2 events in 1 cases>
    """
    for name in (*having, *without, *starts_with, *ends_with, *sequence, *only, *hide):
        if name not in log.activities:
            raise InputError(f"The log has no activity '{name}'. {suggestion(name, log.activities)}")
    activity, case = log.events["activity"], log.events["case"]
    tests = [conditions.cases_where(log, condition) for condition in where]
    tests += [conditions.having_event(log, activity == name) for name in having]
    tests += [~conditions.having_event(log, activity == name) for name in without]
    for names, step in ((starts_with, 1), (ends_with, -1)):
        tests += (
            [conditions.having_event(log, activity.is_in(names) & case.ne_missing(case.shift(step)))]
            if names
            else []
        )
    tests += [conditions.having_event(log, _completes(log, sequence, directly))] if sequence else []
    events = (activity.is_in(only) if only else activity.is_not_null()) & ~activity.is_in(hide)

    if since or until or min_duration or max_duration:
        timing = Timing.of(log)
        first = conditions.read_moment(str(since or "1000-01-01"), log.timezone)[0]
        last = conditions.read_moment(str(until or "9998-12-31"), log.timezone)[1]
        shortest, longest = (
            conditions.read_length(min_duration or "0s"),
            conditions.read_length(max_duration or "999999w"),
        )
        if first > last or shortest > longest:
            raise InputError("The time frame or the range of durations ends before it begins.")
        met = timing.cases().filter(
            _in_frame(frame, first, last), pl.col("duration").is_between(shortest, longest)
        )
        tests.append(conditions.having_event(log, case.is_in(met["case"].implode())))
        if frame == "trim":
            events &= timing.events.select(_in_frame(frame, first, last).fill_null(False)).to_series()

    cases = pl.select(pl.all_horizontal(pl.repeat(True, log.cases.height), *tests)).to_series()
    cases = cases if coverage is None else _covering(log, cases, coverage)
    cases = ~cases if invert else cases
    kept = _part(log, cases if events.all() else cases & conditions.having_event(log, events), events)
    sizes = f"{kept.cases.height:,} of {log.cases.height:,} cases"
    sizes += f" and {kept.events.height:,} of {log.events.height:,} events"
    return dataclasses.replace(kept, notes=(*log.notes, f"A filter kept {sizes}."))


def _in_frame(frame: str, first: datetime, last: datetime) -> pl.Expr:
    start, end = pl.col("start"), pl.col("end")
    started, ended = start.is_between(first, last), end.is_between(first, last)
    return {"contained": started & ended, "started": started, "ended": ended}.get(
        frame, (start <= last) & (end >= first)
    )


def _completes(log: EventLog, sequence: Names, directly: bool) -> pl.Series:
    """Tell for each event whether it is the end of the sequence."""
    case, activity = log.events["case"], log.events["activity"]
    reached = activity == sequence[0]
    for name in sequence[1:]:
        latest = case.set(~reached, None).shift()
        reached = (activity == name) & (latest if directly else latest.forward_fill()).eq_missing(case)
    return reached


def _covering(log: EventLog, cases: pl.Series, share: float) -> pl.Series:
    """Of equally common variants the earlier counts first, as in `variants`."""
    ranked = log.variant_of_cases.filter(cases).to_frame().group_by("variant", maintain_order=True).len()
    ranked = ranked.sort("len", descending=True, maintain_order=True)
    needed = ranked.filter(pl.col("len").cum_sum() - pl.col("len") < round(share * int(cases.sum()), 6))
    return cases & log.variant_of_cases.is_in(needed["variant"].implode())


def _part(log: EventLog, cases: pl.Series, events: pl.Series) -> EventLog:
    rows = log.events.filter(events & cases[log.events["case"]])
    names = rows["activity"].unique().cast(pl.String).sort()
    numbers = cases.cum_sum()[rows["case"]] - 1
    rows = rows.with_columns(pl.col("activity").cast(pl.Enum(names)), case=numbers.cast(pl.UInt32))
    return dataclasses.replace(log, cases=log.cases.filter(cases), events=rows)
