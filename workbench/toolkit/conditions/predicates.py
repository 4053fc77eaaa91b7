"""The conditions of the language: each function makes one from its parts."""

import operator
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import reduce
from typing import TypeVar

import polars as pl

from workbench.toolkit.conditions.formulas import Condition, Measure, Selection, Values, Verdict
from workbench.toolkit.conditions.measures import both_final, paired
from workbench.toolkit.conditions.scope import Scope, only

T = TypeVar("T")

SIGNS: dict[str, Callable[[pl.Series, pl.Series], pl.Series]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
RARELY = 0.02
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
    """Return the condition that all parts hold. One broken part breaks it, whatever the others say."""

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

    def judge_by_events(scope: Scope) -> Verdict:
        values = measure.evaluate(scope).series
        return _by_any_event(scope, test(values).fill_null(False), [values], needs_values=False)

    if measure.per_event:
        return Condition(
            judge_by_events,
            lambda scope: test(measure.evaluate(scope).series).fill_null(False),
            per_event=True,
            measured=lambda scope: measure.evaluate(scope).series.is_not_null(),
        )
    return of_cases(judge)


def comparison(left: Measure, sign: str, right: Measure) -> Condition:
    """Return a comparison. It does not concern a case that lacks a time, or a number that has an upper limit."""
    needs_values = left.kind in ("duration", "time") or sign in ("<", "<=")

    def evaluate(scope: Scope) -> tuple[Values, Values]:
        return paired(left, right, scope.on(right.clock or left.clock))

    def select(scope: Scope) -> pl.Series:
        first, second = evaluate(scope)
        return SIGNS[sign](first.series, second.series).fill_null(False)

    def judge(scope: Scope) -> Verdict:
        first, second = evaluate(scope)
        if first.at_least is None and second.at_least is not None:
            return _compared(scope, second, _MIRRORED[sign], first, needs_values)
        return _compared(scope, first, sign, second, needs_values)

    def measured(scope: Scope) -> pl.Series:
        first, second = evaluate(scope)
        return first.series.is_not_null() & second.series.is_not_null()

    def judge_by_events(scope: Scope) -> Verdict:
        first, second = (values.series for values in evaluate(scope))
        return _by_any_event(
            scope, SIGNS[sign](first, second).fill_null(False), [first, second], needs_values
        )

    if left.per_event or right.per_event:
        return Condition(judge_by_events, select, per_event=True, measured=measured)
    return of_cases(judge)


def _by_any_event(
    scope: Scope, passed: pl.Series, compared: Sequence[pl.Series], needs_values: bool
) -> Verdict:
    """Return the verdict that any event passed a test of some values.

    An open case that has failed it is decided too, if next to no finished case got a second value.
    """
    log, is_measured = scope.log, reduce(operator.and_, (values.is_not_null() for values in compared))
    verdict, has_values = _once_true(scope, log.cases_with(passed)), log.cases_with(is_measured)
    if not verdict.known.all() and (finished := int((has_values & ~log.is_open).sum())):
        case, *measured = (column.filter(is_measured) for column in (log.events["case"], *compared))
        changes = reduce(operator.or_, (values != values.shift() for values in measured)) & (
            case == case.shift()
        )
        if (~log.is_open.gather(case.filter(changes).unique())).sum() <= RARELY * finished:
            verdict = replace(verdict, known=verdict.known | has_values)
    return replace(verdict, applies=has_values) if needs_values else verdict


def _compared(scope: Scope, first: Values, sign: str, second: Values, needs_values: bool) -> Verdict:
    """Return a comparison's verdict. Once what can only grow has passed a fixed limit, an open case is decided too."""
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
        holds, known, is_measured & second.series.is_not_null() if needs_values else everywhere(scope)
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
    """Return the condition that each of the `steps` follows the one before it: directly, or at some time."""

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
