"""The time from one event of a case to another, also where an open case has not got there yet."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import polars as pl

from workbench.model.log import EventLog
from workbench.model.partitions import PartitionedLog
from workbench.toolkit.conditions.formulas import Measure, Selection, Values
from workbench.toolkit.conditions.scope import Scope, only


@dataclass(frozen=True)
class Moment:
    """Where a span of time begins or ends: at the first or the last of some events, or at a point of the case."""

    which: Literal["first", "last", "start", "end", "now"]
    selection: Selection | None = None


def span_times(since: Moment, until: Moment, scope: Scope) -> tuple[pl.Series, pl.Series]:
    """Return when each case's span begins and ends. It ends at another event than it began at, and no earlier."""
    times, log = scope.times, scope.log
    has_happened = times.is_not_null() & ~log.is_running

    def candidates(selection: Selection) -> pl.DataFrame:
        rows = pl.Series(np.flatnonzero((selection(scope) & has_happened).to_numpy()), dtype=pl.UInt32)
        return pl.DataFrame(
            {"row": rows, "case": log.events["case"].gather(rows), "time": times.gather(rows)}
        )

    def rows_by_case(events: pl.DataFrame, which: str) -> pl.Series:
        chosen = events.filter(events["case"].ne_missing(events["case"].shift(1 if which == "first" else -1)))
        return scope.spread(chosen["case"], chosen["row"])

    def of_case(moment: Moment) -> pl.Series:
        if moment.which == "end":
            return only(~log.is_open, scope.case_times("end"))
        return scope.now if moment.which == "now" else scope.case_times("start")

    begun = rows_by_case(candidates(since.selection), since.which) if since.selection else None
    start = of_case(since) if begun is None else times.gather(begun)
    if not until.selection:
        return start, of_case(until)
    events = candidates(until.selection)
    follows = events["time"] >= start.gather(events["case"])
    if begun is not None:
        follows &= events["row"] != begun.gather(events["case"])
    return start, times.gather(rows_by_case(events.filter(follows), until.which))


def span(since: Moment, until: Moment, whole: EventLog | PartitionedLog) -> Measure:
    """Return the seconds between two moments. An open case that is on its way has taken at least as long as so far."""
    is_on_its_way = _on_its_way(since, until, whole)

    def evaluate(scope: Scope) -> Values:
        (start, end), is_open = span_times(since, until, scope), scope.log.is_open
        seconds, final = scope.seconds(start, end).clip(0), ~is_open
        if "last" not in (since.which, until.which):
            final |= seconds.is_not_null()
        if not is_open.any():
            return Values(seconds, final)
        so_far = scope.seconds(only(is_on_its_way(scope.log) & end.is_null(), start), scope.now)
        return Values(seconds, final, so_far.clip(0))

    return Measure("duration", evaluate)


def first_time(selection: Selection, whole: EventLog | PartitionedLog) -> Measure:
    """Return when the first of some events ended. For an open case that is on its way, it is no earlier than now."""
    moments = Moment("start"), Moment("first", selection)
    is_on_its_way = _on_its_way(*moments, whole)

    def evaluate(scope: Scope) -> Values:
        time, is_open = span_times(*moments, scope)[1], scope.log.is_open
        earliest = only(is_on_its_way(scope.log) & time.is_null(), scope.now) if is_open.any() else None
        return Values(time, ~is_open | time.is_not_null(), earliest)

    return Measure("time", evaluate)


def _on_its_way(
    since: Moment, until: Moment, whole: EventLog | PartitionedLog
) -> Callable[[EventLog], pl.Series]:
    """Return what tells the open cases that can be expected to reach a moment.

    An order that is packed is not waiting to be cancelled: most cases that got as far ended without that.
    """

    def tally(log: EventLog) -> pl.DataFrame:
        scope = Scope(log)
        start, end = map(scope.of_events, span_times(since, until, scope))
        steps = pl.DataFrame({"activity": log.events["activity"], "arrives": end.is_not_null()})
        is_before = (scope.times < end) | (scope.times == start)
        is_known = is_before.zip_with(end.is_not_null(), ~scope.of_events(log.is_open))
        counts = steps.filter(is_known & (scope.times >= start)).group_by("activity")
        return counts.agg(pl.sum("arrives"), visits=pl.len()).cast({"activity": pl.String})

    @cache
    def leading_elsewhere() -> frozenset[str]:
        counts = pl.concat(whole.map(tally)).group_by("activity").sum()
        return frozenset(counts.filter(2 * pl.col("arrives") < pl.col("visits"))["activity"])

    def is_on_its_way(log: EventLog, elsewhere: frozenset[str]) -> pl.Series:
        case = log.events["case"]
        return log.is_open & ~log.cases_with(log.is_among(elsewhere) & case.ne_missing(case.shift(-1)))

    if not until.selection:
        return lambda log: log.is_open
    if isinstance(whole, PartitionedLog):  # A partition cannot ask the others later.
        elsewhere = leading_elsewhere()
        return lambda log: is_on_its_way(log, elsewhere)
    return lambda log: is_on_its_way(log, leading_elsewhere())
