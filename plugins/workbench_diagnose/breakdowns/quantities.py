"""What a breakdown measures: a value for each case or for each event."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

import polars as pl

import workbench as wb
from workbench import conditions
from workbench.toolkit import Counted, duration_role, merged_notes
from workbench_diagnose.breakdowns.costs import Rates
from workbench_diagnose.breakdowns.keys import subject_of
from workbench_diagnose.shared.case_values import event_values, first_values
from workbench_diagnose.shared.logs import Log
from workbench_diagnose.shared.periods import DURATIONS


@dataclass(frozen=True, eq=False)
class Quantity:
    title: str
    role: wb.Role
    """A share for yes or no, and a count where the cases are only counted."""
    values: Callable[[wb.EventLog], conditions.Values]
    per_event: bool = False
    selections: Mapping[str, str] = field(default_factory=dict)
    """The conditions for the cases that are `measured` and `pending`, and for a rate those that `met` it."""
    notes: wb.Notes = ()

    def rows(self, log: wb.EventLog) -> pl.DataFrame:
        """Return each `value` that counts, whether it `is_open` or `left_out`, and what it adds to a `total`.

        For cases also whether each is `measured`, is `pending`, and has `met` a condition.
        """
        values = self.values(log)
        rows = values.series.cast(pl.Float64).to_frame("so_far")
        if self.per_event:
            return rows.select(value="so_far", is_open=False, total="so_far", left_out=False)
        is_final = pl.lit(True if values.final is None else values.final)
        # Only a length of time is sure to grow until its case ends, as Kaplan-Meier assumes. A count may stay.
        grows = self.role in DURATIONS and values.at_least is not None
        reached = pl.when(~is_final).then(pl.lit(values.at_least if grows else None).cast(pl.Float64))
        return rows.select(
            value=pl.when(is_final).then("so_far").otherwise(reached),
            is_open=reached.is_not_null(),
            total=pl.coalesce("so_far", reached),
            measured=is_final & pl.col("so_far").is_not_null(),
            pending=~is_final,
            # Where the time has not begun to run, nothing is being withheld.
            left_out=~is_final & reached.is_null() & (pl.col("so_far").is_not_null() | (not grows)),
            met=(is_final & (pl.col("so_far") == 1)).fill_null(False),
        )


def each_case() -> Quantity:
    """Return what only counts the cases."""
    return Quantity("cases", "count", lambda part: conditions.Values(pl.ones(part.cases.height, eager=True)))


def quantity_of(title: str, formula: wb.Formula, measure: conditions.Measure, per_event: bool) -> Quantity:
    """Return a measure as a quantity of events, or of cases. For those, one of events gives its first value."""
    if measure.kind in ("text", "time"):
        raise wb.InputError(
            f"'{title}' holds {'text' if measure.kind == 'text' else 'times'}, which cannot be averaged. "
            "Give it as `by` to count its values, or compare it with one to get a rate."
        )
    roles: dict[str, wb.Role] = {"truth": "share", "duration": duration_role(measure.in_working_hours)}
    role = roles.get(measure.kind, "amount")
    if per_event:
        return Quantity(
            title, role, lambda part: conditions.Values(event_values(part, measure)), per_event=True
        )
    if condition := measure.condition:
        patterns = {"measured": "met({0}) or broken({0})", "pending": "pending({0})", "met": "met({0})"}
        selections = {name: pattern.format(formula) for name, pattern in patterns.items()}
        return Quantity(title, role, lambda part: _truths(condition.verdict(part)), selections=selections)

    def values(part: wb.EventLog) -> conditions.Values:
        if not measure.per_event:
            return measure.values(part)
        series = first_values(part, measure.values(part).series)
        return conditions.Values(series, series.is_not_null() | ~part.is_open)

    subject = subject_of(formula, measure)
    selections = {"measured": f"met({subject} is not missing)", "pending": f"pending({subject} is missing)"}
    if measure.kind == "truth":
        selections["met"] = f"met({subject} = yes)"
    return Quantity(title, role, values, selections=selections if subject else dict.fromkeys(selections, ""))


def cost_of(
    log: Log, texts: Sequence[str], hours: str | None, holidays: tuple[date, ...], per_event: bool
) -> Quantity:
    """Return the cost of each event's work, or of each case's."""
    rates = Rates.read(log, texts)

    def values(part: wb.EventLog) -> conditions.Values:
        costs = rates.of_events(part, hours, holidays)
        if per_event:
            return conditions.Values(costs)
        sums = costs.to_frame("cost").group_by(part.events["case"]).sum()
        of_cases = pl.zeros(part.cases.height, eager=True).scatter(sums["case"], sums["cost"])
        return conditions.Values(of_cases, ~part.is_open)

    def unpriced(part: wb.EventLog) -> wb.Notes:
        lacking = rates.of_events(part, hours, holidays).null_count()
        note = Counted(lacking, " event(s) cost nothing, since they lack a rate, a start or an end.")
        return (note,) if lacking else ()

    selections = {} if per_event else {"measured": "finished()", "pending": "open()"}
    return Quantity("cost", "amount", values, per_event, selections, merged_notes(log.map(unpriced)))


def _truths(verdict: conditions.Verdict) -> conditions.Values:
    decided = pl.select(pl.when(verdict.applies & verdict.known).then(verdict.holds)).to_series()
    return conditions.Values(decided, ~verdict.pending)
