"""Tables as Parquet, and as CSV and Excel files that are safe to open in a spreadsheet."""

import io
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from math import inf
from typing import Any

import polars as pl

from workbench import InputError, Result, Role, Table, writer
from workbench.toolkit import in_words, saved_tables
from workbench_formats.sheet import TEXT_TYPES, distinct_names
from workbench_formats.tables.saved_files import ZONE_PROPERTY, guarded

CSV, PARQUET = "text/csv; charset=utf-8", "application/vnd.apache.parquet"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
"""Excel's limits."""
MAX_SHEET_NAME = 26  # Excel allows 31 characters, and a repeated name gets a number.
MAX_CELLS_IN_MEMORY = 1_000_000
NUMBER_FORMATS: dict[Role, str] = {
    "share": "0.0%",
    "duration": '#,##0.0 "s"',
    "working_time": '#,##0.0 "s"',
    "amount": "#,##0.00",
    "count": "#,##0",
}


def _tables(result: Result) -> list[Table]:
    return saved_tables(result.cached_view)


def _nested_as_json(rows: pl.DataFrame) -> pl.DataFrame:
    nested = (column for column in rows if column.dtype.is_nested())
    return rows.with_columns(
        pl.Series(column.name, [json.dumps(cell, default=str) for cell in column.to_list()], pl.String)
        for column in nested
    )


@writer(".csv", CSV, when=_tables)
def write_csv(result: Result) -> bytes:
    return csv_of(_nested_as_json(_tables(result)[0].rows))


@writer(".parquet", PARQUET, when=_tables)
def write_parquet(result: Result) -> bytes:
    buffer = io.BytesIO()
    _tables(result)[0].rows.write_parquet(buffer)
    return buffer.getvalue()


@writer(".xlsx", XLSX, when=_tables)
def write_xlsx(result: Result) -> bytes:
    tables = _tables(result)
    titles = [in_words(table.id or table.title) for table in tables]
    names = distinct_names([re.sub(r"[][:*?/\\']", " ", title)[:MAX_SHEET_NAME] for title in titles])
    named = zip(names, tables, strict=True)
    return workbook_of([Table(name, _nested_as_json(table.rows), roles=table.roles) for name, table in named])


def csv_of(rows: pl.DataFrame) -> bytes:
    """Return rows as CSV, with an apostrophe before any text that a spreadsheet would run."""
    texts = (column for column in rows if column.dtype in TEXT_TYPES)
    rows = rows.with_columns(guarded(column.cast(pl.String)) for column in texts)
    headings = pl.Series(rows.columns, dtype=pl.String)
    rows.columns = distinct_names(list(headings.zip_with(headings.str.starts_with("'"), guarded(headings))))
    rows = rows.with_columns(
        pl.selectors.datetime(time_zone=None).dt.to_string("%FT%T%.f"),
        pl.selectors.duration().dt.total_microseconds() / 1e6,
    )
    buffer = io.BytesIO()
    rows.write_csv(buffer, include_bom=True, datetime_format="%+")  # Excel needs the mark to read UTF-8.
    return buffer.getvalue()


def workbook_of(tables: Sequence[Table], timezone: str | None = None) -> bytes:
    """Return a workbook with a sheet for each table, named by its title. Times are as their zone's clocks showed."""
    from xlsxwriter import Workbook

    tables = [_without_long_conditions(table) for table in tables]
    for table in tables:
        _refuse_large(table.rows)
    is_small = sum(table.rows.height * table.rows.width for table in tables) <= MAX_CELLS_IN_MEMORY
    storage = "in_memory" if is_small else "constant_memory"  # The latter needs room for temporary files.
    options = {storage: True, "default_date_format": "yyyy-mm-dd hh:mm:ss", "use_zip64": True}
    buffer = io.BytesIO()
    with Workbook(buffer, options) as book:
        if timezone:
            book.set_custom_property(ZONE_PROPERTY, timezone)
        for table in tables:
            _add_sheet(book, table)
    return buffer.getvalue()


def _add_sheet(book: Any, table: Table) -> None:
    """Write a table below its headings. Text is written as text, whatever it looks like."""
    sheet = book.add_worksheet(table.title)
    sheet.freeze_panes(1, 0)
    bold = book.add_format({"bold": True})
    columns, formats = [], []
    for position, column in enumerate(table.rows):
        sheet.set_column(position, position, 2 + _width_of(column))
        sheet.write_string(0, position, column.name, bold)
        number_format = NUMBER_FORMATS.get(table.roles.get(column.name, "text"))
        formats.append(book.add_format({"num_format": number_format}) if number_format else None)
        columns.append(_cells(column, has_role=column.name in table.roles))
    writers = {str: sheet.write_string, bool: sheet.write_boolean, datetime: sheet.write_datetime}
    for number, row in enumerate(zip(*columns, strict=True), 1):
        for position, cell in enumerate(row):
            if cell is not None:
                writers.get(type(cell), sheet.write_number)(number, position, cell, formats[position])


def _width_of(column: pl.Series) -> int:
    """Return the characters that a column needs, so that Excel does not show its numbers as ####."""
    if column.dtype.is_temporal():
        return 19
    longest = max(map(len, [column.name, *column.head(200).drop_nulls().cast(pl.String)]))
    return min(longest + 5 if column.dtype.is_numeric() else longest, 60)


class _Exact(float):
    """xlsxwriter formats a number to 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return repr(self)


def _cells(column: pl.Series, has_role: bool) -> list[Any]:
    """Return a column's cells, as text where Excel cannot hold them: microseconds, a sixteenth digit, infinity.

    A user's column is then text throughout, so that it is read back exactly.
    """
    if column.dtype == pl.Datetime:
        clocks, zone = column.dt.replace_time_zone(None), getattr(column.dtype, "time_zone", None)
        comes_once = clocks.dt.replace_time_zone(zone, ambiguous="null").count() == clocks.count()
        fits = comes_once and ((clocks.dt.microsecond() % 1000 == 0) & (clocks.dt.year() > 1900)).all()
        text_format = "%+" if zone else "%FT%T%.f"
        return (clocks if fits else column.dt.to_string(text_format)).to_list()
    if column.dtype == pl.Duration:
        column = column.dt.total_seconds(fractional=True)
    if column.dtype.is_float():
        column = column.fill_nan(None)
        if has_role or column.is_finite().all():
            return [str(cell) if cell in (inf, -inf) else cell and _Exact(cell) for cell in column]
    is_short_integer = column.dtype.is_integer() and (column.cast(pl.Float64).abs() < 1e15).all()
    return (column if is_short_integer or column.dtype == pl.Boolean else column.cast(pl.String)).to_list()


def _without_long_conditions(table: Table) -> Table:
    """A condition that is cut short might still select some cases, so one that no cell holds is left out whole."""
    names = [name for name in table.rows.columns if table.roles.get(name) == "condition"]
    texts = (table.rows[name].cast(pl.String) for name in names)
    remark = "(too long for Excel: see .csv or .json)"
    fitting = [text.set((text.str.len_chars() > MAX_CHARACTERS).fill_null(False), remark) for text in texts]
    return replace(table, rows=table.rows.with_columns(fitting))


def _refuse_large(rows: pl.DataFrame) -> None:
    if rows.height > MAX_ROWS or rows.width > MAX_COLUMNS:
        raise InputError(
            f"Excel holds {MAX_ROWS:,} rows by {MAX_COLUMNS:,} columns, not {rows.height:,} by {rows.width:,}. "
            "Save it as .csv."
        )
    for column in rows.select(pl.col(pl.String)):
        if (column.str.len_chars() > MAX_CHARACTERS).any():
            raise InputError(
                f"Excel holds {MAX_CHARACTERS:,} characters in a cell; '{column.name}' has more. Save as .csv."
            )
