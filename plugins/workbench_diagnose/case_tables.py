"""A row for each case, with its times, its attributes and any measures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

import workbench as wb
from workbench import conditions
from workbench.toolkit import duration_role, duration_unit, format_duration
from workbench_diagnose.shared.case_values import (
    CORE_COLUMNS,
    KNOWN_AT_START,
    NONE,
    amounts_as_numbers,
    first_rows,
    first_values,
    is_constant,
    spread,
    values_at,
)
from workbench_diagnose.shared.naming import distinct_name, read_named_measure, text_of
from workbench_diagnose.shared.periods import DURATIONS


@wb.stored("workbench_diagnose.CaseTable")
@dataclass(frozen=True, eq=False)
class CaseTable(wb.Result):
    findings: tuple[str, ...]
    table: pl.DataFrame
    roles: Mapping[str, wb.Role]
    """What the columns mean that are no attributes."""
    hindsight: tuple[str, ...]
    """The columns that are known only once a case is under way or over. A model may predict them, but not use them."""

    def content(self) -> Mapping[str, Any]:
        return {"findings": self.findings, "table": self.table, "hindsight": self.hindsight}

    def view(self) -> list[wb.Block]:
        rows, roles, hidden = self.table, dict(self.roles), []
        for column in self._in_larger_units():
            rows, roles[column.name] = rows.hstack([column]), "amount"
            hidden.append(column.name)
        if not self.table["open"].any():
            hidden += ["open", "age"]
        headings = {name: name for name in self.table.columns}
        table = wb.Table("Cases", rows, id="cases", roles=roles, headings=headings, hidden=tuple(hidden))
        return [*map(wb.Note, self.findings), table]

    def _in_larger_units(self) -> Iterator[pl.Series]:
        """Yield each duration again in the unit that suits it, since nobody reads seconds in a spreadsheet."""
        for name, role in self.roles.items():
            if role in DURATIONS:
                typical: Any = self.table[name].abs().mean()
                unit, seconds = duration_unit(typical or 0, role == "working_time")
                if seconds > 1 and f"{name}_{unit}" not in self.table.columns:
                    yield (self.table[name] / seconds).alias(f"{name}_{unit}")


@wb.conversion
def table_of_cases(cases: CaseTable) -> pl.DataFrame:
    """Return the table for a model, which would take amounts that are text for hundreds of categories."""
    table = wb.columns.WithHindsight(
        [cases.table["case"], *map(amounts_as_numbers, cases.table.drop("case"))]
    )
    table.hindsight = cases.hindsight
    return table


@dataclass(frozen=True, eq=False)
class _Column:
    names: tuple[str, ...]
    """Its name, and others for when that is taken."""
    values: pl.Series
    role: wb.Role | None = None
    is_hindsight: bool = False


@wb.analyser
def case_table(
    log: wb.EventLog,
    *,
    measures: tuple[wb.Formula, ...] = (),
    event_attributes: bool = True,
    hours: str | None = None,
    holidays: tuple[date, ...] = (),
) -> CaseTable:
    """List the cases with their times, their attributes and any measures, for Excel or to train a model on.

    Args:
        log: An event log.
        measures: A column each, perhaps named: "sum(amount)", "time from A to B", "on time: B within 1h of A".
        event_attributes: Also give each attribute of the events; its first value, where a case has several.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.

    >>> case_table("[<a,b,b>, <a>]", measures="repeats: count(b)").table["repeats"].to_list()
    [2, 0]
    """
    timing = wb.Timing.if_timed(log, hours, holidays)
    fixed = list(_times(log, timing))
    asked = [_measured(log, formula, hours, holidays) for formula in measures]
    attributes = [*_of_cases(log), *(_of_events(log) if event_attributes else ())]
    # A name goes first to the fixed columns, and then to what was asked for.
    named = _named([*fixed, *asked, *attributes])
    names = sorted(named, key=lambda name: named[name] in asked)
    table = pl.DataFrame([_in_zone(named[name].values, log.timezone).alias(name) for name in names])
    roles = {name: role for name in names if (role := named[name].role)}
    hindsight = tuple(name for name in names if named[name].is_hindsight)
    notes = (*log.open_notes, *(timing.notes if timing else ()))
    return CaseTable(tuple(_findings(table, bool(hours or holidays))), table, roles, hindsight, notes=notes)


def _times(log: wb.EventLog, timing: wb.Timing | None) -> Iterator[_Column]:
    instant, role = pl.Datetime("us", log.timezone), duration_role(bool(timing and timing.in_working_hours))
    schema: Any = {"case": pl.UInt32, "start": instant, "end": instant, "duration": float, "age": float}
    timed = timing.cases() if timing else pl.DataFrame(schema=schema)
    rows = timed[spread(log, timed["case"], pl.int_range(timed.height, dtype=pl.UInt32, eager=True))]
    rows = rows.with_columns(pl.when(~log.is_open).then(pl.col("end", "duration")).name.keep())
    yield _Column(("case",), log.cases["case"], "case")
    yield _Column(("start",), rows["start"], "time")
    yield _Column(("end",), rows["end"], "time", is_hindsight=True)
    yield _Column(("duration",), rows["duration"], role, is_hindsight=True)
    yield _Column(("open",), log.is_open, is_hindsight=True)
    yield _Column(("age",), rows["age"], role, is_hindsight=True)


def _of_cases(log: wb.EventLog) -> Iterator[_Column]:
    for column in log.cases:
        if column.name != "case":
            yield _Column((column.name, f"case:{column.name}"), column)


def _of_events(log: wb.EventLog) -> Iterator[_Column]:
    for column in log.events:
        name = column.name
        if name in CORE_COLUMNS or name.startswith("lifecycle:") or wb.columns.is_opaque(column):
            continue
        values = wb.columns.nan_as_null(column)
        rows, first = first_rows(log, values), f"first({conditions.quote(name)})"
        is_late = bool((rows == log.offsets[:-1]).sum() < KNOWN_AT_START * (rows != NONE).sum())
        names = (name, first) if is_constant(log, values) else (first,)
        yield _Column(names, values_at(values, rows), is_hindsight=is_late)


def _measured(
    log: wb.EventLog, formula: wb.Formula, hours: str | None, holidays: tuple[date, ...]
) -> _Column:
    title, formula, measure = read_named_measure(log, formula, hours, holidays)
    text, values = text_of(formula), measure.values(log).series
    if measure.per_event:
        if not is_constant(log, values):
            raise wb.InputError(f"'{text}' has a value for each event. {_aggregations(formula, measure)}")
        values = first_values(log, values)
    role = duration_role(measure.in_working_hours) if measure.kind == "duration" else None
    return _Column((title,), values, role)


def _aggregations(formula: wb.Formula, measure: conditions.Measure) -> str:
    """Return a sentence with the ways to make one value of a case from those of its events."""
    if not isinstance(formula, str):
        return "End the expression with .sum(), .first() or the like."
    names = {"text": "first last distinct", "time": "first last min max", "truth": "first last sum mean"}
    *others, last = (
        f"{name}({formula})" for name in names.get(measure.kind, "sum mean min max first last").split()
    )
    return f"Choose one for the case: {', '.join(others)} or {last}."


def _named(columns: list[_Column]) -> dict[str, _Column]:
    """Return the columns by distinct names. One that repeats another in name and values is left out."""
    named: dict[str, _Column] = {}
    for column in columns:
        same = named.get(column.names[0])
        if same and same.values.equals(column.values, check_dtypes=True):
            continue
        free = next((name for name in column.names if name not in named), column.names[0])
        named[distinct_name(free, named)] = column
    return named


def _in_zone(column: pl.Series, zone: str) -> pl.Series:
    return column.dt.convert_time_zone(zone) if getattr(column.dtype, "time_zone", None) else column


def _findings(table: pl.DataFrame, in_working_hours: bool) -> Iterator[str]:
    rows = "a row for the only case" if table.height == 1 else f"a row for each of {table.height:,} cases"
    yield f"The table has {rows}, and {table.width:,} columns."
    if still_open := table["open"].sum():
        oldest: Any = table["age"].max()
        age = f", the oldest for {format_duration(oldest, in_working_hours)}" if oldest else ""
        yield f"{still_open:,} of them are still open{age}. They have an age, but no end and no duration."
