"""The one language of conditions and measures. A text is read once for a log, and then works on each partition.

>>> from workbench import read_log
>>> cases_where(read_log("[<a,b>, <a,c>, <a,c,b>]"), "has b and not a directly followed by c").to_list()
[True, False, False]
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from datetime import date
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from workbench.errors import InputError, suggestion
from workbench.model.calendars import clock_text as length
from workbench.model.log import EventLog
from workbench.model.partitions import PartitionedLog
from workbench.toolkit.conditions import expressions, predicates
from workbench.toolkit.conditions.condition_parser import ConditionParser
from workbench.toolkit.conditions.formulas import Condition, Kind, Measure, Values, Verdict
from workbench.toolkit.conditions.spelling import all_of, equals, in_hours, literal, quote
from workbench.toolkit.conditions.vocabulary import Vocabulary

__all__ = [
    "Condition",
    "Kind",
    "Measure",
    "Values",
    "Verdict",
    "all_of",
    "cases_where",
    "equals",
    "in_hours",
    "length",
    "list_cases",
    "literal",
    "quote",
    "read_condition",
    "read_measure",
    "require_activities",
    "require_named",
    "word",
]

Log = EventLog | PartitionedLog
F = TypeVar("F", Condition, Measure)


def read_condition(
    log: Log, formula: str | pl.Expr, hours: str | None = None, holidays: Collection[date] = ()
) -> Condition:
    """Return the condition that a text or a polars expression states, or say what is wrong with it."""
    if isinstance(formula, pl.Expr):
        measure = expressions.measure_of(formula, Vocabulary(log))
        if measure.kind != "truth":
            raise InputError("A condition must be true or false, as pl.col('amount') > 500 is.")
        return replace(predicates.passes(measure, lambda values: values), attributes=measure.attributes)
    parser = ConditionParser(in_hours(formula.strip(), hours, holidays), Vocabulary(log))
    return _whole(parser, "condition such as 'resource = Ann | Bob' or 'amount > 500'", parser.condition)


def read_measure(
    log: Log, formula: str | pl.Expr, hours: str | None = None, holidays: Collection[date] = ()
) -> Measure:
    """Return the measure that a text or a polars expression states. A condition is one too, of the kind 'truth'."""
    if isinstance(formula, pl.Expr):
        return expressions.measure_of(formula, Vocabulary(log))
    parser = ConditionParser(in_hours(formula.strip(), hours, holidays), Vocabulary(log))

    def attribute() -> Measure:
        measure = parser.attribute(exactly=True)
        parser.during()
        return measure

    def truth() -> Measure:
        condition = parser.condition()
        return predicates.truth(_described(condition, parser))

    return _whole(
        parser, "measure such as 'duration' or 'sum(amount)'", attribute, truth, parser.measure_in_hours
    )


def cases_where(log: EventLog, formula: str | pl.Expr) -> pl.Series:
    """Tell for each case whether it meets a condition."""
    return read_condition(log, formula).verdict(log).holds


def word(log: Log, name: str) -> str:
    """Return a word of the language, such as 'duration' or 'open', so that no attribute of this log takes its place."""
    return name if Vocabulary(log).attributes.find(name) is None else f"{name}()"


def list_cases(log: Log, chosen: Callable[[EventLog], ArrayLike]) -> str:
    """Return the condition that lists some cases, for which `chosen` gives the row numbers in each partition.

    It lists their ids, or their positions where other cases have the same ids.
    """
    if isinstance(log, PartitionedLog):
        parts = log.map(lambda part: part.cases["case"].gather(np.asarray(chosen(part), np.int64)))
        return equals("case", pl.concat(parts).unique().sort())
    rows, ids = pl.Series(np.asarray(chosen(log), np.int64)).unique().sort(), log.cases["case"]
    if log.has_shared_ids and ids.is_in(ids.gather(rows).implode()).sum() > len(rows):
        return equals(word(log, "position"), rows + 1)
    return equals("case", ids.gather(rows).unique().sort())


def require_activities(log: Log, names: Iterable[str]) -> None:
    """Refuse an activity that a log lacks, unless a filter took it away."""
    if names := list(names):
        require_named("activity", names, sorted(Vocabulary(log).activities.all))


def require_named(what: str, names: Iterable[str], known: Collection[str]) -> None:
    """Refuse an activity or an attribute that is not known. A case's attribute may go without its 'case:'."""
    for name in names:
        if name not in known and (what != "attribute" or f"case:{name}" not in known):
            raise InputError(f"The log has no {what} '{name}'. {suggestion(name, known)}")


def _whole(parser: ConditionParser, what: str, *readings: Callable[[], F]) -> F:
    """Return what the first of some readings gives that reaches to the end of the text."""

    def to_the_end(read: Callable[[], F]) -> F:
        formula = read()
        if not parser.peek(r"\Z"):
            parser.unexpected()
        return formula

    for read in readings if parser.text else ():
        if formula := parser.attempt(lambda: to_the_end(read)):  # noqa: B023 (called at once)
            return _described(formula, parser)
    raise parser.refusal(f"'{parser.text[:80]}' is no {what}.")


def _described(formula: F, parser: ConditionParser) -> F:
    attributes, activities = (
        frozenset(name for kind, name in parser.mentions if kind == wanted)
        for wanted in ("attributes", "activities")
    )
    return replace(formula, text=parser.text, attributes=attributes, activities=activities)
