"""Tables as Parquet, and as CSV and Excel files that are safe to open in a spreadsheet."""

import io
import json
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import polars as pl

from workbench import InputError, Result, Table, writer
from workbench.toolkit import saved_tables
from workbench_formats.sheet import distinct_names

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
"""Excel's limits."""
MAX_CELLS_IN_MEMORY = 1_000_000
SAVED_SHEET, ZONE_PROPERTY = "Events", "workbench.timezone"
"""The sheet on which a log is saved, and the workbook's property that names the zone of its times."""
FORMULA = r"'*\s*[-=+@]"
"""How text begins that a spreadsheet would run, or that looks like the guard against that."""


def _tables(result: Result) -> list[Table]:
    return saved_tables(result.view())


def _flat(rows: pl.DataFrame) -> pl.DataFrame:
    """A list or a record in a cell is written as JSON."""
    nested = (column for column in rows if column.dtype.is_nested())
    return rows.with_columns(
        pl.Series(each.name, [json.dumps(cell, default=str) for cell in each.to_list()], pl.String)
        for each in nested
    )


@writer(".csv", "text/csv; charset=utf-8", when=_tables)
def write_csv(result: Result) -> bytes:
    return csv_of(_flat(_tables(result)[0].rows))


@writer(".parquet", "application/vnd.apache.parquet", when=_tables)
def write_parquet(result: Result) -> bytes:
    buffer = io.BytesIO()
    _tables(result)[0].rows.write_parquet(buffer)
    return buffer.getvalue()


@writer(".xlsx", XLSX, when=_tables)
def write_xlsx(result: Result) -> bytes:
    tables = _tables(result)
    names = distinct_names([re.sub(r"[][:*?/\\']", " ", each.title)[:25].capitalize() for each in tables])
    return workbook_of({name: _flat(each.rows) for name, each in zip(names, tables, strict=True)})


def csv_of(rows: pl.DataFrame) -> bytes:
    """Text that a spreadsheet would run gets an apostrophe before it."""

    def inert(text: pl.Series, unless: str = "^$") -> pl.Series:
        return text.zip_with(
            text.str.contains(unless).fill_null(True), text.str.replace(f"^({FORMULA})", "'$1")
        )

    texts = (column for column in rows if column.dtype in (pl.String, pl.Enum, pl.Categorical))
    rows = rows.with_columns(inert(column.cast(pl.String)) for column in texts)
    rows.columns = distinct_names(inert(pl.Series(rows.columns), unless="^'").to_list())
    buffer = io.BytesIO()
    rows = rows.with_columns(
        pl.selectors.datetime(time_zone=None).dt.to_string("%FT%T%.f"),
        pl.selectors.duration().dt.total_microseconds() / 1e6,
    )
    rows.write_csv(buffer, include_bom=True, datetime_format="%+")  # Excel needs the mark to read UTF-8.
    return buffer.getvalue()


def workbook_of(sheets: Mapping[str, pl.DataFrame], timezone: str | None = None) -> bytes:
    """Text is written as text, whatever it looks like. Times are as the clocks of their zone showed them."""
    from xlsxwriter import Workbook

    for rows in sheets.values():
        _refuse_large(rows)
    buffer = io.BytesIO()
    is_small = sum(rows.height * rows.width for rows in sheets.values()) <= MAX_CELLS_IN_MEMORY
    storage = "in_memory" if is_small else "constant_memory"  # The latter needs room for temporary files.
    with Workbook(
        buffer, {storage: True, "default_date_format": "yyyy-mm-dd hh:mm:ss", "use_zip64": True}
    ) as book:
        if timezone:
            book.set_custom_property(ZONE_PROPERTY, timezone)
        bold = book.add_format({"bold": True})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            columns = [_cells(column) for column in rows]
            for at, column in enumerate(rows):
                longest: Any = column.head(200).cast(pl.String).str.len_chars().max() or 0
                sheet.set_column(
                    at, at, 2 + min(max(longest, len(column.name)), 19 if column.dtype.is_temporal() else 60)
                )
                sheet.write_string(0, at, column.name, bold)
            writers = {str: sheet.write_string, bool: sheet.write_boolean, datetime: sheet.write_datetime}
            for number, row in enumerate(zip(*columns, strict=True), 1):
                for at, cell in enumerate(row):
                    if cell is not None:
                        writers.get(type(cell), sheet.write_number)(number, at, cell)
    return buffer.getvalue()


class _Exact(float):
    """xlsxwriter formats a number to 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return repr(self)


def _cells(column: pl.Series) -> list[Any]:
    """What a cell of Excel's cannot hold exactly goes in as text: microseconds, a sixteenth digit, infinity."""
    if column.dtype == pl.Datetime:
        clocks, zone = column.dt.replace_time_zone(None), getattr(column.dtype, "time_zone", None)
        comes_once = clocks.dt.replace_time_zone(zone, ambiguous="null").count() == clocks.count()
        fits = comes_once and ((clocks.dt.microsecond() % 1000 == 0) & (clocks.dt.year() > 1900)).all()
        return (clocks if fits else column.dt.to_string("%+" if zone else "%FT%T%.f")).to_list()
    if column.dtype == pl.Duration:
        column = column.dt.total_seconds(fractional=True)
    if column.dtype.is_float():
        cells = column.fill_nan(None)
        return (
            [each and _Exact(each) for each in cells]
            if cells.is_finite().all()
            else cells.cast(pl.String).to_list()
        )
    fits = column.dtype == pl.Boolean or (
        column.dtype.is_integer() and (column.cast(pl.Float64).abs() < 1e15).all()
    )
    return (column if fits else column.cast(pl.String)).to_list()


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
