"""The conditions of the language: each function makes one from its parts."""

import operator
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import reduce
from typing import TypeVar

import polars as pl

from workbench.errors import InputError
from workbench.model.log import EventLog
from workbench.toolkit.conditions.formulas import Condition, Measure, Selection, Values, Verdict
from workbench.toolkit.conditions.measures import Moment, both_final, paired, span_times
from workbench.toolkit.conditions.scope import Scope, only

T = TypeVar("T")

SIGNS: dict[str, Callable[[pl.Series, pl.Series], pl.Series]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_MIRRORED = {"<=": ">=", ">=": "<=", "<": ">", ">": "<", "=": "="}


def of_cases(judge: Callable[[Scope], Verdict]) -> Condition:
    return Condition(judge, lambda scope: scope.of_events(judge(scope).holds))


def of_events(selection: Selection, measured: Selection | None = None) -> Condition:
    """Return the condition on single events that holds for a case with any of them."""

    def judge(scope: Scope) -> Verdict:
        return _once_true(scope, scope.log.cases_with(selection(scope)))

    return Condition(judge, selection, per_event=True, measured=measured)


def settled(holds: Callable[[Scope], pl.Series]) -> Condition:
    """Return a condition that is known for every case, open or not."""
    return of_cases(lambda scope: Verdict(holds(scope), everywhere(scope), everywhere(scope)))


def everywhere(scope: Scope) -> pl.Series:
    return pl.repeat(True, scope.log.cases.height, eager=True)


def _once_true(scope: Scope, holds: pl.Series) -> Verdict:
    return Verdict(holds, holds | ~scope.log.is_open, everywhere(scope))


def _at_the_end(scope: Scope, holds: pl.Series) -> Verdict:
    return Verdict(holds, ~scope.log.is_open, everywhere(scope))


def has(selection: Selection) -> Condition:
    return of_cases(of_events(selection).judge)


def negation(condition: Condition) -> Condition:
    def judge(scope: Scope) -> Verdict:
        verdict = condition.judge(scope)
        return Verdict(~verdict.holds, verdict.known, verdict.applies)

    return replace(condition, judge=judge, select=lambda scope: ~condition.select(scope), parts=())


def conjunction(parts: Sequence[Condition]) -> Condition:
    """One broken part breaks it, whatever the others say."""

    def judge(scope: Scope) -> Verdict:
        verdicts = [part.judge(scope) for part in parts]
        is_broken = reduce(operator.or_, (verdict.broken for verdict in verdicts))
        holds, known, applies = (
            reduce(operator.and_, (getattr(verdict, name) for verdict in verdicts))
            for name in ("holds", "known", "applies")
        )
        return Verdict(holds, known | is_broken, applies | is_broken)

    def select(scope: Scope) -> pl.Series:
        return reduce(operator.and_, (part.select(scope) for part in parts))

    def measured(scope: Scope) -> pl.Series:
        return reduce(operator.or_, (part.measured(scope) for part in parts if part.measured))

    if len(parts) == 1:
        return parts[0]
    whole = Condition(judge, select, per_event=all(part.per_event for part in parts), parts=tuple(parts))
    return replace(whole, measured=measured) if all(part.measured for part in parts) else whole


def disjunction(parts: Sequence[Condition]) -> Condition:
    if len(parts) == 1:
        return parts[0]
    return replace(negation(conjunction([negation(part) for part in parts])), parts=tuple(parts))


def implication(premise: Condition, conclusion: Condition) -> Condition:
    def judge(scope: Scope) -> Verdict:
        given, then = premise.judge(scope), conclusion.judge(scope)
        return replace(then, holds=given.holds & then.holds, applies=given.holds & then.applies)

    return replace(of_cases(judge), parts=(conclusion,))


def in_scope(condition: Condition, change: Callable[[Scope], Scope]) -> Condition:
    def changed(work: Callable[[Scope], T]) -> Callable[[Scope], T]:
        return lambda scope: work(change(scope))

    return replace(
        condition,
        judge=changed(condition.judge),
        select=changed(condition.select),
        measured=condition.measured and changed(condition.measured),
        parts=tuple(in_scope(part, change) for part in condition.parts),
    )


def is_present(measure: Measure) -> Condition:
    return replace(passes(measure, pl.Series.is_not_null), measured=None)


def passes(measure: Measure, test: Callable[[pl.Series], pl.Series]) -> Condition:
    """Return the condition that a measure's value passes a test, which a missing value fails."""

    def judge(scope: Scope) -> Verdict:
        values = measure.evaluate(scope)
        known = everywhere(scope) if values.final is None else values.final
        return Verdict(test(values.series).fill_null(False), known, everywhere(scope))

    if measure.per_event:
        return of_events(
            lambda scope: test(measure.evaluate(scope).series).fill_null(False),
            lambda scope: measure.evaluate(scope).series.is_not_null(),
        )
    return of_cases(judge)


def by_resources(names: Collection[str]) -> Condition:
    """Return the condition that one of some resources worked on an event, if only for a stretch of it."""

    def select(scope: Scope) -> pl.Series:
        log = scope.log
        is_named = _resources(log).cast(pl.String).is_in(list(names)).fill_null(False)
        if not log.has_suspensions:
            return is_named
        work = _work(log, was_suspended := log.events[EventLog.STRETCHES].is_not_null())
        return (is_named & ~was_suspended).scatter(work.filter(pl.col("resource").is_in(list(names)))["event"], True)

    return of_events(select, lambda scope: _resources(scope.log).is_not_null())


def _resources(log: EventLog) -> pl.Series:
    if "resource" not in log.events.columns:
        raise InputError("This needs the resources of the events, and the log has none.")
    return log.events["resource"]


def _work(log: EventLog, events: pl.Series) -> pl.DataFrame:
    """Return the `case`, the `resource` and the `event` of each stretch of work on some events."""
    work = log.stretches().select("case", pl.col("resource").cast(pl.String), event=EventLog.EVENT)
    return work.filter(events.gather(work["event"]) if log.has_suspensions else events).drop_nulls()


def comparison(left: Measure, sign: str, right: Measure) -> Condition:
    def evaluate(scope: Scope) -> tuple[Values, Values]:
        return paired(left, right, scope.on(right.clock or left.clock))

    def select(scope: Scope) -> pl.Series:
        first, second = evaluate(scope)
        return SIGNS[sign](first.series, second.series).fill_null(False)

    def judge(scope: Scope) -> Verdict:
        first, second = evaluate(scope)
        if first.at_least is None and second.at_least is not None:
            return _compared(scope, second, _MIRRORED[sign], first, right.kind == "duration")
        return _compared(scope, first, sign, second, left.kind == "duration")

    def measured(scope: Scope) -> pl.Series:
        first, second = evaluate(scope)
        return first.series.is_not_null() & second.series.is_not_null()

    return of_events(select, measured) if left.per_event or right.per_event else of_cases(judge)


def _compared(scope: Scope, first: Values, sign: str, second: Values, are_durations: bool) -> Verdict:
    """Once what can only grow has passed a fixed limit, the matter is decided for an open case too."""
    holds, final = SIGNS[sign](first.series, second.series).fill_null(False), both_final(first, second)
    known, is_measured = everywhere(scope) if final is None else final, first.series.is_not_null()
    if first.at_least is not None:
        has_passed = SIGNS[">=" if sign in ("<", ">=") else ">"](first.at_least, second.series).fill_null(
            False
        )
        if sign in (">", ">="):
            holds |= has_passed
        known |= has_passed if second.final is None else has_passed & second.final
        is_measured |= first.at_least.is_not_null()
    return Verdict(
        holds, known, is_measured & second.series.is_not_null() if are_durations else everywhere(scope)
    )


def starts_with(selection: Selection) -> Condition:
    def holds(scope: Scope) -> pl.Series:
        case = scope.log.events["case"]
        return scope.log.cases_with(selection(scope) & case.ne_missing(case.shift(1)))

    return settled(holds)


def ends_with(selection: Selection) -> Condition:
    def judge(scope: Scope) -> Verdict:
        case = scope.log.events["case"]
        return _at_the_end(scope, scope.log.cases_with(selection(scope) & case.ne_missing(case.shift(-1))))

    return of_cases(judge)


def sequence(first: Selection, steps: Sequence[tuple[bool, Selection]]) -> Condition:
    """Each of the `steps` follows the one before it: directly, or at some time."""

    def judge(scope: Scope) -> Verdict:
        case, reached = scope.log.events["case"], first(scope)
        applies = scope.log.cases_with(reached)
        for directly, selection in steps:
            latest = only(reached, case).shift()
            reached = selection(scope) & (latest if directly else latest.forward_fill()).eq_missing(case)
        return replace(_once_true(scope, scope.log.cases_with(reached)), applies=applies)

    return of_cases(judge)


def variants(codes: Collection[str]) -> Condition:
    def judge(scope: Scope) -> Verdict:
        is_listed = scope.log.variants.codes.is_in(list(codes))
        return _at_the_end(scope, is_listed.gather(scope.log.variant_of_cases))

    return of_cases(judge)


def deadline(since: Moment, selection: Selection, limit: Measure) -> Condition:
    """It is pending until it is due, unless the case has surely ended."""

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
    """It concerns the cases that have the later one, whose first must come after one of the earlier."""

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
    """It concerns the cases in which both have a resource, and asks whether any resource took part in both."""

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


def truth(condition: Condition) -> Measure:
    """Return a condition as a measure, which is missing where it does not apply or is not yet known."""

    def evaluate(scope: Scope) -> Values:
        verdict = condition.judge(scope)
        return Values(only(verdict.applies & verdict.known, verdict.holds), verdict.known)

    return Measure("truth", evaluate, condition=condition)


OPEN = settled(lambda scope: scope.log.is_open)
WORDS = {
    "open": OPEN,
    "finished": negation(OPEN),
    "all": settled(everywhere),
    "none": negation(settled(everywhere)),
}
