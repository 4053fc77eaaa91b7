"""Types for columns that a file gave as text. A column changes type only if all of it can."""

import re
from dataclasses import replace
from itertools import filterfalse

import polars as pl

from workbench import InputError, conversion
from workbench_formats.inference.cleaning import trimmed
from workbench_formats.inference.numbers import Decimal, is_missing, plain_numbers, readings, tidy
from workbench_formats.inference.time_columns import holds_times
from workbench_formats.inference.time_patterns import as_strftime
from workbench_formats.inference.times import TimeRules, read_times
from workbench_formats.inference.zones import check_timezone
from workbench_formats.sheet import AmbiguousError, RemoteSheet, Sheet

SAMPLE = 50
_POINT_IS_DECIMAL = r"\.([0-9]{0,2}|[0-9]{4,})$|^-?(0|[0-9]{4,})\."

Typed = dict[str, pl.Series]
Readings = dict[Decimal, pl.Series]
Doubts = list[AmbiguousError]


@conversion
def table_of_sheet(
    sheet: Sheet,
    *,
    timezone: str | None = None,
    day_first: bool | None = None,
    time_format: str | None = None,
    decimal: Decimal | None = None,
) -> pl.DataFrame:
    """Type a table's columns, and refuse one that could be read in two ways.

    Args:
        timezone: The zone of times that have no offset, such as Europe/Berlin. By default UTC.
        day_first: Whether 06/07/2023 is in July. Needed only if no date in the file tells.
        time_format: The pattern of the times, such as %y.%m.%d %H:%M or yy.MM.dd HH:mm. Usual ones are recognised.
        decimal: The decimal mark, '.' or ','. Needed only if no number in the file tells.
    """
    check_timezone(timezone or sheet.timezone)
    if isinstance(sheet, RemoteSheet):
        remedy = "Give one of its files."
        raise InputError(f"{sheet.name} is read on a cluster, where it can only be an event log. {remedy}")
    for cells in sheet.unreadable.values():
        if cells.has_formulas:
            raise InputError(f"{sheet.name}: {cells.description}")
    rules = TimeRules(timezone or sheet.timezone or "UTC", day_first, as_strftime(time_format))
    table, doubts = typed_columns(trimmed(sheet), rules, decimal)
    if doubts:
        raise doubts[0]
    return table


def typed_columns(
    sheet: Sheet, rules: TimeRules, decimal: Decimal | None = None
) -> tuple[pl.DataFrame, Doubts]:
    """Return a sheet's cells with each column typed. One that could be read in two ways stays text, and is a doubt."""
    texts = [column for column in sheet.cells if column.name in sheet.untyped and column.dtype == pl.String]
    patterned, doubts = _times_one_by_one(sheet, texts if rules.pattern else [], rules)
    texts = [column for column in texts if column.name not in patterned]
    numeric = {column.name: by_mark for column in texts if (by_mark := _number_readings(column))}
    numbers, number_doubts = _numbers(sheet, numeric, decimal)
    texts = [column for column in texts if column.name not in numeric]
    truths = {column.name: truth for column in texts if (truth := _truths(column)) is not None}
    times, time_doubts = _times(sheet, list(filter(_are_dated, texts)), replace(rules, pattern=None))
    typed = patterned | numbers | truths | times
    cells = sheet.cells.with_columns(column.alias(name) for name, column in typed.items())
    return cells, doubts + number_doubts + time_doubts


def _number_readings(column: pl.Series) -> Readings:
    """Return a column as numbers, by each decimal mark with which all its cells are one."""
    first = column.drop_nulls().head(SAMPLE)
    if first.is_empty() or _is_no_number(first[0]):
        return {}
    if plain_numbers(first) is not None and (plain := plain_numbers(column)) is not None:
        if plain.dtype == pl.Int64:
            return {".": plain, ",": plain}
        if first.str.contains(_POINT_IS_DECIMAL).any():
            return {".": plain}
    tidied = tidy(first) if first.str.contains(r"^\W*\d|^[^0-9]{0,8}$|^#").all() else first
    if tidied.count() and not readings(tidied):
        return {}
    distinct = column.drop_nulls().unique()
    by_mark = readings(tidy(distinct))
    return {mark: column.replace_strict(distinct, numbers) for mark, numbers in by_mark.items()}


def _numbers(sheet: Sheet, columns: dict[str, Readings], decimal: Decimal | None) -> tuple[Typed, Doubts]:
    """Return one reading of each column. One that fits a single decimal mark speaks for those that fit both."""
    marks = {mark for by_mark in columns.values() if len(by_mark) == 1 for mark in by_mark}
    decimal = decimal or (marks.pop() if len(marks) == 1 else sheet.decimal)
    numbers, doubts = {}, []
    for name, by_mark in columns.items():
        first, *others = by_mark.values()
        if all(other is first or (other == first).all() for other in others):
            numbers[name] = first
        elif decimal:
            numbers[name] = by_mark[decimal]
        else:
            row = (first != others[0]).arg_true()[0]
            cause = f"column '{name}' could have a decimal point or a decimal comma"
            place = f"({sheet.cells[row, name]}, {sheet.place(row)})"
            doubts.append(AmbiguousError(sheet.name, f"{cause} {place}.", ["decimal"]))
    return numbers, doubts


def _times(sheet: Sheet, columns: list[pl.Series], rules: TimeRules) -> tuple[Typed, Doubts]:
    """Return columns as times. Their dates tell each other their order, but a misfit spoils only its own column."""
    try:
        times, _ = read_times(sheet, {column.name: column for column in columns}, rules)
    except InputError as error:
        if len(columns) > 1:
            return _times_one_by_one(sheet, columns, rules)
        return {}, [error] if isinstance(error, AmbiguousError) else []
    return {name: instants.first for name, instants in times.items()}, []


def _times_one_by_one(sheet: Sheet, columns: list[pl.Series], rules: TimeRules) -> tuple[Typed, Doubts]:
    results = [_times(sheet, [column], rules) for column in columns]
    times = {name: column for typed, _ in results for name, column in typed.items()}
    return times, [doubt for _, doubts in results for doubt in doubts]


def _is_no_number(cell: str) -> bool:
    """Tell at a glance that a cell is a word or a time, which spares most text columns every test."""
    return re.search(r"(?i)^(?![-+]?inf)[a-z]{2}|:", cell) is not None and not is_missing(cell)


def _are_dated(column: pl.Series) -> bool:
    """Tell whether a column holds times. Without a clock or a recent year, 10-12-30 is more likely a part's number."""
    first = filterfalse(is_missing, column.drop_nulls().head(SAMPLE).to_list())
    return all(re.search(r"(19|20)[0-9]{2}|:", cell) for cell in first) and holds_times(column)


def _truths(column: pl.Series) -> pl.Series | None:
    def are_truths(text: pl.Series) -> bool:
        return text.str.contains(r"^\s*(?i:true|false|wahr|falsch)\s*$").all()

    first = column.drop_nulls().head(SAMPLE)
    return column.str.contains("[tTwW]") if len(first) and are_truths(first) and are_truths(column) else None
