"""Any measure or rate, by anything."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from typing import Annotated, Literal

import polars as pl
from annotated_types import Interval

import workbench as wb
from workbench import conditions
from workbench_diagnose.breakdowns.groups import Question, Statistic, tables_of
from workbench_diagnose.breakdowns.keys import Key, as_numbers, is_about_attributes, read_key
from workbench_diagnose.breakdowns.quantities import Quantity, cost_of, each_case, quantity_of
from workbench_diagnose.breakdowns.result import Breakdown
from workbench_diagnose.breakdowns.tallies import tally
from workbench_diagnose.shared.case_values import is_of_cases_in_effect, is_of_events
from workbench_diagnose.shared.logs import Log, has_times, working_hours_notes
from workbench_diagnose.shared.naming import read_named_measure


@wb.analyser
def breakdown(
    log: wb.EventLog | wb.PartitionedLog,
    *,
    measure: wb.Formula | None = "duration",
    by: tuple[wb.Formula, ...] = (),
    statistic: Literal["median", "mean", "p90", "total"] | None = None,
    bands: Annotated[int, Interval(ge=0, le=100)] | None = None,
    rates: tuple[str, ...] = (),
    hours: str | None = None,
    holidays: tuple[date, ...] = (),
) -> Breakdown:
    """Give a measure or a rate for each group of cases or events, and name the groups that differ beyond chance.

    Args:
        log: An event log.
        measure: Such as "duration", "wait" or "sum(amount)"; a condition for its rate; or "cases" to count them.
        by: One or two things to group by: an attribute, "resource", "activity", "variant", "month" or a condition.
        statistic: By default the median of a time, the mean of a number and the total of a cost.
        bands: Into how many bands to divide a number. With 0 each value is a group; by default only if they are few.
        rates: Measure cost, at these rates for an hour of work: "Ann = 80", "Inspect = 65", and "50" for the rest.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.

    >>> breakdown("[<a,b,c>^3, <a,c>]", measure="has b").value
    0.75
    """
    if len(by) > 2:
        raise wb.InputError("A breakdown goes by one thing or two. For more, use case_table.")
    quantity, keys = _read(log, measure, by, bands, rates, hours, holidays)
    in_hours = partial(conditions.in_hours, hours=hours, holidays=holidays)
    question = Question(log, quantity, keys, _statistic(quantity, statistic, bool(rates)), in_hours)
    of_groups, of_all = tally(log, quantity, keys, question.needs_ids)
    groups, overall = tables_of(question, of_groups, of_all)
    columns = dict(zip(("group", "subgroup"), keys, strict=False))
    if variant := next((name for name, key in columns.items() if key.is_variant), None):
        traces = pl.DataFrame({variant: log.variants.codes, "activities": log.variants.traces()})
        groups = groups.join(traces, variant, "left", maintain_order="left")

    notes = [*quantity.notes, *_notes(question, groups, overall, of_groups.is_rounded or of_all.is_rounded)]
    if overall["pending"].sum() or any(key.is_variant for key in keys):
        notes += log.open_notes
    notes += working_hours_notes(log, hours, holidays)
    return Breakdown(
        quantity.title,
        tuple(key.title for key in keys),
        question.statistic,
        "count" if quantity.role == "share" and statistic == "total" else quantity.role,
        groups,
        overall,
        over_time=next((name for name, key in columns.items() if key.period), ""),
        is_ordered=any(key.rank for key in keys),
        notes=tuple(notes),
    )


def _read(
    log: Log,
    formula: wb.Formula | None,
    by: Sequence[wb.Formula],
    bands: int | None,
    rates: Sequence[str],
    hours: str | None,
    holidays: tuple[date, ...],
) -> tuple[Quantity, list[Key]]:
    """Return what to measure and what to group by. Each has a say in whether the other is of events or of cases."""

    def keys_for(of_events: bool) -> list[Key]:
        keys = [read_key(log, text, hours, holidays, bands=bands, of_events=of_events) for text in by]
        for key in keys:
            if key.per_event and re.search(r"(?i)\b(with|where)\b", re.sub(r'"[^"]*"', "", key.subject)):
                raise wb.InputError(
                    f"'{key.title}' has several values in a case. Choose one: first({key.title})."
                )
        return keys

    word = "cases" if formula is None else formula.strip().lower() if isinstance(formula, str) else None
    if rates:
        if word not in ("duration", "cost", "cases", ""):
            raise wb.InputError("With `rates` the measure is the cost. Leave out one of the two.")
        keys = keys_for(of_events=True)
        return cost_of(log, rates, hours, holidays, any(key.per_event for key in keys)), keys
    if word == "cost" and conditions.word(log, word) == word:
        raise wb.InputError(
            "The cost needs `rates` for an hour of work, such as 'Ann = 80', or '50' for all."
        )
    if formula is None or word in ("", "cases") or (word == "duration" and not has_times(log)):
        return each_case(), keys_for(of_events=False)
    if word == "duration":  # The default must not depend on what a file calls its columns.
        formula = f"duration: {conditions.word(log, word)}"

    title, formula, measure = read_named_measure(log, formula, hours, holidays)
    measure = as_numbers(log, formula, measure)
    per_event = is_of_events(measure)
    keys = keys_for(per_event)
    if per_event and is_about_attributes(measure) and not any(key.per_event for key in keys):
        # An order's quantity may stand on each of its events, and must not count that often.
        per_event = not is_of_cases_in_effect(log, measure)
    return quantity_of(title, formula, measure, per_event), keys


def _statistic(quantity: Quantity, asked: Statistic | None, is_cost: bool) -> Statistic:
    if quantity.role == "count":
        return "count"
    if quantity.role == "share":
        if asked in ("median", "p90"):
            raise wb.InputError(
                f"'{quantity.title}' is yes or no, so it has a rate or a total, and no {asked}."
            )
        return "total" if asked == "total" else "rate"
    return asked or ("total" if is_cost else "mean" if quantity.role == "amount" else "median")


def _notes(
    question: Question, groups: pl.DataFrame, overall: pl.DataFrame, is_rounded: bool
) -> Iterator[str]:
    if groups["cases"].sum() > overall["cases"].sum():
        yield "A case can be in several groups, so their cases add up to more than all."
    if is_rounded:
        yield "On a cluster, medians and intervals are approximate, and so are means with open cases: within 1%."
    if question.needs_ids and groups["condition"].has_nulls():
        yield "A polars expression has no text, so the groups with too many cases to list have no condition."
