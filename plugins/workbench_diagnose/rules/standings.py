"""How the cases of a log stand towards one rule: counted, by period, and listed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

import polars as pl

import workbench as wb
from workbench import conditions
from workbench_diagnose.rules.rule_files import WrittenRule
from workbench_diagnose.shared.counting import added_up, count_cases, identifiers
from workbench_diagnose.shared.logs import Log
from workbench_diagnose.shared.naming import read_named, text_of
from workbench_diagnose.shared.recency import sampled

STANDINGS: tuple[str, ...] = ("met", "broken", "pending", "late", "never")
MAX_LISTED_CASES = 200_000
"""How many of the broken and pending cases are listed, for all rules together."""


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    text: str
    condition: conditions.Condition

    @classmethod
    def read(cls, log: Log, written: WrittenRule, hours: str | None, holidays: tuple[date, ...]) -> "Rule":
        name, formula, condition = read_named(
            written.formula, lambda text: conditions.read_condition(log, text, hours, holidays)
        )
        for part in _on_events(condition):
            if any(log.map(partial(_is_unclear, condition=part))):
                raise wb.InputError(_two_spellings(formula, part is condition))
        return cls(written.name or name or text_of(formula), text_of(formula), condition)


@dataclass(frozen=True, eq=False)
class Standings:
    counts: pl.DataFrame
    """By `period`, the cases of each standing."""
    cases: pl.DataFrame
    """The broken and pending ones, the most pressing first."""
    is_deadline: bool
    sample: pl.DataFrame
    """Some cases, with whether they broke it as their `value`."""

    @classmethod
    def of(cls, log: wb.EventLog, rule: Rule, cases: pl.DataFrame, most: int) -> "Standings":
        """Return the standings of a log or a partition. `cases` has each one's `id`, `start` and `period`."""
        verdict = rule.condition.verdict(log)
        is_deadline = verdict.late is not None
        late = verdict.broken & verdict.late if verdict.late is not None else False
        rows = cases.with_columns(met=verdict.met, broken=verdict.broken, pending=verdict.pending, late=late)
        rows = rows.with_columns(never=pl.col("broken") & ~pl.col("late") & is_deadline)
        counts = count_cases(rows, ["period"], STANDINGS, None if rule.condition.text else identifiers(log))

        overdue = pl.lit(verdict.overdue).cast(pl.Float64)
        status = pl.when("pending").then(pl.lit("pending")).when("late").then(pl.lit("late"))
        listed = rows.select(
            "position",
            "start",
            case="id",
            status=status.otherwise(pl.lit("never" if is_deadline else "broken")),
            open=log.is_open,
            # A case that ended without it is not getting any later.
            overdue=pl.when(pl.col("late") | (pl.col("never") & log.is_open)).then(overdue),
            due=pl.when("pending").then(pl.lit(verdict.due).cast(rows["start"].dtype)),
        ).filter(rows["broken"] | rows["pending"])
        broken = verdict.broken.set(~(verdict.met | verdict.broken), None)
        return cls(counts, _most_pressing(listed, most), is_deadline, sampled(log, broken, rows["period"]))

    @classmethod
    def merged(cls, parts: Sequence["Standings"], most: int) -> "Standings":
        cases = pl.concat(part.cases for part in parts)
        if len(parts) > 1:
            cases = _most_pressing(cases, most)
        counts = added_up([part.counts for part in parts], ["period"]).sort("period", nulls_last=True)
        return cls(counts, cases, parts[0].is_deadline, pl.concat(part.sample for part in parts))


def _most_pressing(cases: pl.DataFrame, most: int) -> pl.DataFrame:
    """Return so many cases: first those that can still be saved, by when they are due; then the most overdue."""
    is_pending = pl.col("status") == "pending"
    urgency = pl.when(is_pending).then(pl.col("due").dt.epoch("us") / 1e6).otherwise(-pl.col("overdue"))
    # Many have nothing but their position to go by, and sorting by one number is far quicker than by three.
    ranked, others = cases.filter(urgency.is_not_null()), cases.filter(urgency.is_null()).sort("position")
    ranked = ranked.sort("position").sort(urgency, maintain_order=True)
    return pl.concat(
        [rows.filter(is_pending == first) for first in (True, False) for rows in (ranked, others)]
    ).head(most)


def _on_events(condition: conditions.Condition) -> Iterator[conditions.Condition]:
    """Yield the parts of a condition that speak of single events, and yet are judged for a whole case."""
    if condition.per_event:
        yield condition
    else:
        for part in condition.parts:
            yield from _on_events(part)


def _is_unclear(log: wb.EventLog, condition: conditions.Condition) -> bool:
    """Tell whether a case meets a condition by one of its events, while another that has the value fails it."""
    has_failure = log.cases_with(condition.concerns(log) & ~condition.events(log))
    return (condition.verdict(log).holds & has_failure).any()


def _two_spellings(formula: wb.Formula, is_whole: bool) -> str:
    question = "could be meant for every event of a case or for any one, and in this log that matters"
    if not isinstance(formula, str):
        return f"It {question}. End the expression with .all() or .any()."
    some = formula if is_whole else "amount <= 500"
    return (
        f"{'It' if is_whole else 'A part of it'} {question}. For every event, forbid the opposite, as in "
        f"'never event with (amount > 500)'. For any one, write 'has event with ({some})'."
    )
