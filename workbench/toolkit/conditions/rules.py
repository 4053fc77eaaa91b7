"""The rules of the language: deadlines, order and four eyes, and how a case stands towards a rule."""

from collections.abc import Callable, Collection

import polars as pl

from workbench.errors import InputError
from workbench.model.log import EventLog
from workbench.toolkit.conditions.formulas import Condition, Measure, Selection, Verdict
from workbench.toolkit.conditions.predicates import everywhere, of_cases, of_events
from workbench.toolkit.conditions.scope import Scope, only
from workbench.toolkit.conditions.spans import Moment, span_times


def by_resources(names: Collection[str]) -> Condition:
    """Return the condition that one of some resources worked on an event, if only for a stretch of it."""

    def select(scope: Scope) -> pl.Series:
        log = scope.log
        is_named = _resources(log).cast(pl.String).is_in(list(names)).fill_null(False)
        if not log.has_suspensions:
            return is_named
        work = _work(log, was_suspended := log.events[EventLog.STRETCHES].is_not_null())
        return (is_named & ~was_suspended).scatter(
            work.filter(pl.col("resource").is_in(list(names)))["event"], True
        )

    return of_events(select, lambda scope: _resources(scope.log).is_not_null())


def _resources(log: EventLog) -> pl.Series:
    if "resource" not in log.events.columns:
        raise InputError("This needs the resources of the events, and the log has none.")
    return log.events["resource"]


def _work(log: EventLog, events: pl.Series) -> pl.DataFrame:
    """Return the `case`, the `resource` and the `event` of each stretch of work on some events."""
    work = log.stretches().select("case", pl.col("resource").cast(pl.String), event=EventLog.EVENT)
    return work.filter(events.gather(work["event"]) if log.has_suspensions else events).drop_nulls()


def deadline(since: Moment, selection: Selection, limit: Measure) -> Condition:
    """Return the rule that an event comes in time. It is pending until it is due, unless the case has surely ended."""

    def judge(outer: Scope) -> Verdict:
        scope = outer.on(limit.clock)
        start, end = span_times(since, Moment("first", selection), scope)
        allowed, has_come = limit.evaluate(scope).series, end.is_not_null()
        overdue = scope.seconds(start, end.fill_null(scope.now)) - allowed
        is_missed, applies = (overdue > 0).fill_null(False), overdue.is_not_null()
        known = has_come | is_missed | scope.log.case_status.cases["open"].eq_missing(False)
        due = scope.after(only(~known, start), allowed)
        return Verdict(applies & has_come & ~is_missed, known, applies, has_come & is_missed, overdue, due)

    return of_cases(judge)


def precedence(earlier: Selection, later: Selection) -> Condition:
    """Return the rule that a case's first of the later events, if it has any, comes after one of the earlier."""

    def judge(scope: Scope) -> Verdict:
        rows = pl.int_range(scope.log.events.height, eager=True)
        first, second = (
            scope.by_case(only(side(scope), rows), pl.first("value")) for side in (earlier, later)
        )
        return Verdict(
            (first < second).fill_null(False), second.is_not_null() | ~scope.log.is_open, second.is_not_null()
        )

    return of_cases(judge)


def four_eyes(first: Selection, second: Selection, *, same: bool) -> Condition:
    """Return the rule that no resource, or the `same`, took part in both. It concerns the cases that have both."""

    def judge(scope: Scope) -> Verdict:
        log, is_named = scope.log, _resources(scope.log).is_not_null()
        sides = first(scope), second(scope)
        applies = log.cases_with(sides[0] & is_named) & log.cases_with(sides[1] & is_named)
        one, other = (_work(log, side & scope.of_events(applies)) for side in sides)
        # Someone who did both did two events, even where one event is of both sides.
        spans = [
            work.group_by("case", "resource").agg(low=pl.min("event"), high=pl.max("event"))
            for work in (one, other)
        ]
        both = spans[0].join(spans[1], ["case", "resource"])
        shared = both.filter(pl.min_horizontal("low", "low_right") < pl.max_horizontal("high", "high_right"))
        is_shared = (~everywhere(scope)).scatter(shared["case"], True)
        return Verdict(applies & (is_shared if same else ~is_shared), applies | ~scope.log.is_open, applies)

    return of_cases(judge)


def _late(verdict: Verdict) -> pl.Series:
    if verdict.late is None:
        raise InputError("Only a deadline, such as 'B within 1h of A', can be late or never met.")
    return verdict.broken & verdict.late


STANDINGS: dict[str, Callable[[Verdict], pl.Series]] = {
    "met": lambda verdict: verdict.met,
    "broken": lambda verdict: verdict.broken,
    "pending": lambda verdict: verdict.pending,
    "late": _late,
    "never": lambda verdict: verdict.broken & ~_late(verdict),
}


def standing(name: str, rule: Condition) -> Condition:
    """Return the condition that a rule is met, broken or pending, or that a deadline is late or never met."""

    def judge(scope: Scope) -> Verdict:
        verdict = rule.judge(scope)
        known = everywhere(scope) if name == "pending" else verdict.known
        return Verdict(STANDINGS[name](verdict), known, verdict.applies)

    return of_cases(judge)
