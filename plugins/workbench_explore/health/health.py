"""The health of a log's data: what is duplicated, tied, implausible or missing."""

from datetime import date
from typing import Any, cast
from unicodedata import normalize

import numpy as np
import polars as pl

import workbench as wb
from workbench import conditions
from workbench.toolkit import format_duration, listing
from workbench_explore.health import calendar_gaps
from workbench_explore.health.checks import Check, Log, check_events, check_rows
from workbench_explore.health.stopped import stopped_cases

HEALTH: dict[str, Any] = {
    "check": pl.String,
    "count": pl.Int64,
    "of": pl.Int64,
    "finding": pl.String,
    "cases": pl.Int64,
    "condition": pl.String,
}
CHECKS = (
    "duplicates",
    "spellings",
    "ties",
    "ends_before_starts",
    "left_open",
    "never_ended",
    "stray_times",
    "long_cases",
    "gaps",
    "missing_times",
    "missing_resources",
    "dates_only",
    "stopped_cases",
)
NOTABLE_TIES = 0.01
"""The share of neighbouring events from which their ties are a finding."""
MIDNIGHTS = 0.1
"""The share of times at midnight that chance does not explain."""
FAR_LONGER = 8
"""How many times the usual length is implausible: that of 2 in 3 events of an activity, or of 19 in 20 cases."""
LONG_CASE = 180 * 86_400
HOUR = 3_600

_START, _END = pl.col("start"), pl.col("timestamp")
_FOLLOWS = pl.col("case") == pl.col("case").shift()


def check_health(log: Log) -> pl.DataFrame:
    """Return a row for each of the `CHECKS`. One that the log lacks the columns for has looked at nothing."""
    columns, events = log.map(lambda part: part.events.columns)[0], log.size[1]
    checks = {"spellings": _spellings(log)}
    if "resource" in columns:
        finding = "{count} of {of} events have no resource, and count in nobody's load."
        unnamed = "has event with (resource is missing)"
        checks["missing_resources"] = check_events(
            log, pl.col("resource").is_null(), events, finding, unnamed
        )
    if "timestamp" in columns:
        checks |= _on_times(log, has_starts="start" in columns)
    if "timestamp" in columns and "start" in columns:
        checks |= _on_work(log)
    rows = [{"check": name, **vars(checks.get(name, Check()))} for name in CHECKS]
    return pl.DataFrame(rows, HEALTH)


def _spellings(log: Log) -> Check:
    """Return the check on activities whose names differ only in capitals, spaces or a closing full stop."""
    alike: dict[str, list[str]] = {}
    for name in log.activities:
        alike.setdefault("".join(normalize("NFKC", name).casefold().split()).rstrip("."), []).append(name)
    names = [name for group in alike.values() if len(group) > 1 for name in group]
    if not names:
        return Check(of=len(log.activities))
    cases = sum(log.map(lambda part: int(part.cases_with(part.is_among(names)).sum())))
    finding = (
        f"The activities {listing(names, most=6)} are spelled nearly alike, and count as different ones."
    )
    return Check(
        len(names), len(log.activities), finding, cases, f"has {' | '.join(map(conditions.quote, names))}"
    )


def _on_times(log: Log, has_starts: bool) -> dict[str, Check]:
    time, events = pl.coalesce(_END, _START) if has_starts else _END, log.size[1]
    pairs = events - sum(log.map(lambda part: int(np.count_nonzero(part.lengths))))
    missing = "has event with (timestamp is missing" + (" and start is missing)" if has_starts else ")")
    tied = "distinct(timestamp) < count(timestamp)" if has_starts else f"{conditions.word(log, 'wait')} = 0s"
    checks = {
        "duplicates": check_events(
            log, _is_duplicate, events, "{count} of {of} events are exact copies of another, and count twice."
        ),
        "ties": check_events(
            log,
            _FOLLOWS & (_END.shift() == _END),
            pairs,
            "{count} of {of} neighbouring events ({share}) have equal times, so the times do not tell their order.",
            tied,
            notable=NOTABLE_TIES,
        ),
        "missing_times": check_events(
            log,
            time.is_null(),
            events,
            "{count} of {of} events have no time, and count in no duration.",
            missing,
        ),
    }
    moments = pl.concat(log.map(lambda part: _moments(part, time)))
    if moments.height:
        checks |= _on_days(log, moments, time)
        checks["long_cases"] = _long_cases(log)
        checks["stopped_cases"] = _stopped(log)
    return checks


def _on_days(log: Log, moments: pl.DataFrame, time: pl.Expr) -> dict[str, Check]:
    days = moments.group_by("day").agg(pl.sum("events")).sort("day")
    timed, (first, last), zone = int(days["events"].sum()), calendar_gaps.usual_span(days), log.timezone
    usual, local = days["day"].filter(days["day"].is_between(first, last)), time.dt.convert_time_zone(zone)
    checks = {"stray_times": Check(of=timed), "dates_only": Check(of=timed), "gaps": _gaps(usual)}
    if len(usual) < days.height:
        sides = [local] + (
            [_START.dt.convert_time_zone(zone)] if time.meta.root_names() != ["timestamp"] else []
        )
        is_stray = pl.any_horizontal(~side.dt.date().is_between(first, last) for side in sides)
        finding = f"{{count}} of {{of}} events lie far outside the others' span, {first} to {last}. Is a year mistyped?"
        checks["stray_times"] = check_events(
            log, is_stray, timed, finding, f"timestamp < {first} or timestamp > {last}"
        )
    midnights = moments.filter(time_of_day=0)
    if _stands_out(int(midnights["events"].sum()), moments):
        finding = "{count} of {of} events ({share}) have a date but no time of day, so waits are whole days."
        is_midnight = time.is_in(midnights["time"].implode())
        checks["dates_only"] = check_events(log, is_midnight, timed, finding, "hour(timestamp) = 0")
    return checks


def _stands_out(at_midnight: int, moments: pl.DataFrame) -> bool:
    """Tell whether more events are at midnight than chance or a timetable explains."""
    if at_midnight <= max(MIDNIGHTS * int(moments["events"].sum()), 1):
        return False
    # Midnights that were written in another season's offset lie an hour away.
    by_day = moments.filter(pl.col("time_of_day").is_between(HOUR * 1e9, 23 * HOUR * 1e9, closed="none"))
    others = by_day.group_by("time_of_day").agg(pl.sum("events"))
    return not (2 * others["events"] >= at_midnight).any()


def _on_work(log: Log) -> dict[str, Check]:
    hours = (_END - _START).dt.total_seconds(fractional=True) / HOUR
    by_activity = [pl.col("activity").cast(pl.String), _rounded_up(hours).alias("length")]
    tally = pl.concat(log.map(lambda part: part.events.group_by(by_activity).len())).drop_nulls()
    usual = tally.sort("length").group_by("activity").agg(_quantile(2 / 3))
    limits = {activity: FAR_LONGER * length for activity, length in usual.iter_rows()}
    timed, events = int(tally["len"].sum()), log.size[1]

    def is_left_open(part: wb.EventLog) -> pl.Series:
        limit = pl.Series([limits.get(name) for name in part.activities], dtype=pl.Float64)
        return part.events.select(hours > limit.gather(part.events["activity"].to_physical())).to_series()

    return {
        "ends_before_starts": check_events(
            log,
            _END < _START,
            timed,
            "{count} of {of} events end before they start, and count as taking no time.",
            "has event with (timestamp < start)",
        ),
        "left_open": check_events(
            log,
            is_left_open,
            timed,
            "{count} of {of} events last over 8 hours, and many times as long as their activity usually does. "
            "They may have been left open.",
            f"{conditions.word(log, 'work')} > 8h",
        ),
        "never_ended": check_events(
            log,
            lambda part: part.is_running & ~part.is_open.gather(part.events["case"]),
            events,
            "{count} of {of} events were started and never ended, though their case is not open.",
        ),
    }


def _long_cases(log: Log) -> Check:
    tally = pl.concat(log.map(lambda part: _spans(part).group_by(_rounded_up(pl.col("length"))).len()))
    limit = max(LONG_CASE, FAR_LONGER * tally.sort("length").select(_quantile(0.95)).item())
    cases = int(tally["len"].sum())
    if tally.select(pl.max("length")).item() <= limit:
        return Check(of=cases)
    finding = (
        f"{{count}} of {{of}} cases span over {format_duration(limit)}, far longer than nearly all others."
    )
    guess = f"{conditions.word(log, 'duration')} > {conditions.length(limit)}"
    return check_rows(
        log, lambda part: _spans(part).filter(pl.col("length") > limit)["case"], cases, finding, guess
    )


def _gaps(days: pl.Series) -> Check:
    gaps, span = calendar_gaps.gaps(days), (cast(date, days[-1]) - cast(date, days[0])).days + 1
    if not gaps:
        return Check(of=span)
    count = sum((last - first).days + 1 for first, last in gaps)
    first, last = max(gaps, key=lambda gap: gap[1] - gap[0])
    finding = f"Nothing is recorded from {first} to {last}, though such days usually have events."
    if len(gaps) > 1:
        finding += f" This is the longest of {len(gaps)} gaps, with {count:,} days in all."
    return Check(count, span, finding)


def _stopped(log: Log) -> Check:
    stopped, cases = stopped_cases(log), log.size[0]
    if not stopped.cases:
        return Check(of=cases)
    finding = (
        f"{stopped.cases:,} of {cases:,} cases stopped long ago where most others go on, after "
        f"{listing(stopped.activities, 3)}. They count as finished; the reader's option `ends` says what ends a case."
    )
    return Check(stopped.cases, cases, finding, stopped.cases, stopped.condition)


def _is_duplicate(log: wb.EventLog) -> pl.Series:
    """Copies stand among events with equal times, so only those are compared."""
    times = [pl.col(name) for name in ("start", "timestamp") if name in log.events.columns]
    is_tied = _FOLLOWS & pl.any_horizontal(time == time.shift() for time in times)
    rows = log.events.select((is_tied | is_tied.shift(-1)).arg_true()).to_series()
    copies = rows.filter(~log.events[rows].hash_rows().is_first_distinct())
    return pl.repeat(False, log.events.height, eager=True).scatter(copies, True)


def _moments(log: wb.EventLog, time: pl.Expr) -> pl.DataFrame:
    """Return each distinct `time` with its `events`, its `day` and its `time_of_day`.

    A start that is far from its end may be the mistyped one, so it is there too.
    """
    times = log.events.group_by(time=time).len("events")
    if "start" in log.events.columns:
        far = log.events.filter((_END - _START).abs().dt.total_days() > calendar_gaps.MIN_DISTANCE)
        times = times.vstack(far.select(time=_START, events=pl.lit(0, pl.UInt32)))
    local = pl.col("time").dt.convert_time_zone(log.timezone).dt.replace_time_zone(None).alias("local")
    times = times.drop_nulls().with_columns(local, pl.col("events").cast(pl.Int64))
    return times.with_columns(
        day=pl.col("local").dt.date(), time_of_day=pl.col("local").dt.time().cast(pl.Int64)
    )


def _spans(log: wb.EventLog) -> pl.DataFrame:
    """Return each timed `case` with the `length` from its first time to its last, in seconds."""
    length = (pl.col("end") - pl.col("start")).dt.total_seconds(fractional=True)
    return log.spans.select(length=length).with_row_index("case").drop_nulls()


def _rounded_up(length: pl.Expr) -> pl.Expr:
    """Return the next power of two from 1 on, so that partitions can add up their counts of each."""
    return pl.lit(2.0).pow(length.clip(1).log(2).ceil()).alias("length")


def _quantile(share: float) -> pl.Expr:
    """Return the `length` that this share stays within, from the count (`len`) of each in rising order."""
    return pl.col("length").filter(pl.col("len").cum_sum() >= share * pl.sum("len")).first()
