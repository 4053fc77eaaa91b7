"""How Workbench marks the tables that it saves, and how a reader knows them again.

Every name and time in a saved log is meant exactly as it stands. Parquet and XES declare that they are one; for CSV
and Excel it is guessed here.
"""

import re
from dataclasses import replace
from typing import Any

import polars as pl

from workbench import InputError
from workbench_formats.inference.roles import ROLE_COLUMNS
from workbench_formats.inference.time_columns import could_be_times
from workbench_formats.inference.times import iso_times
from workbench_formats.inference.usual_names import normalised
from workbench_formats.sheet import Sheet
from workbench_formats.tables.layout import SAMPLE_ROWS

PARQUET_KEY = "workbench.log"
"""The key under which a Parquet file says how its table is a log."""
LOG_SHEET, ZONE_PROPERTY = "Events", "workbench.timezone"
"""The sheet on which a log is saved, and the workbook's property that names the zone of its times."""
TYPES = {
    "text": pl.String(),
    "integer": pl.Int64(),
    "decimal": pl.Float64(),
    "truth": pl.Boolean(),
    "time": pl.Datetime("us", "UTC"),
}
_DECLARED = re.compile(rf"(?s)'?(?P<name>.*) \[as (?P<type>{'|'.join(TYPES)})\]")
_FORMULA = r"'*\s*[-=+@]"
"""How text begins that a spreadsheet would run, or that looks like the guard against that."""
_CSV_BEGINNING = "case,activity".encode("utf-8-sig")
_ALWAYS_DECLARED = re.compile(
    "lifecycle(transition)?|transition|sorting|start(time|date|timestamp)|orgresource|user(id|name)?|operator|machine"
)
"""Headings under which no version saves an attribute that could take a role, without declaring its type."""


def guarded(text: pl.Series) -> pl.Series:
    """Return text with an apostrophe before whatever a spreadsheet would run."""
    return text.str.replace(f"^({_FORMULA})", "'$1")


def restored_from_csv(sheet: Sheet, head: bytes) -> Sheet:
    """Return a CSV file's sheet as it was before Workbench saved it, if it did. `head` is the file's first bytes."""
    if head.startswith(_CSV_BEGINNING):
        is_saved_log = b"\r" not in head.partition(b"\n")[0] and _has_columns_as_saved(sheet.cells)
        unguarded = sheet.cells.select(pl.all().str.replace(f"^'({_FORMULA})", "$1"))
        sheet = replace(sheet, cells=unguarded, is_saved_log=is_saved_log)
    return _with_declared_types(sheet)


def restored_from_workbook(sheet: Sheet, is_saved_log: bool) -> Sheet:
    """Return a workbook's sheet as it was before Workbench saved it, if it did."""
    begins_as_log = sheet.cells.columns[:2] == ["case", "activity"]
    return _with_declared_types(replace(sheet, is_saved_log=is_saved_log and begins_as_log))


def is_by_workbench(book: Any, is_ods: bool) -> bool:
    """Tell whether a workbook names no author and no editor, as one that Workbench wrote and nobody saved since."""
    return not (is_ods or book.workbook_properties.creator or book.workbook_properties.last_modified_by)


def _has_columns_as_saved(cells: pl.DataFrame) -> bool:
    """Tell whether a table's times have offsets, and no column without a declared type rivals a role."""
    others = [name for name in cells.columns if name not in ROLE_COLUMNS and "[as " not in name]
    if any(_ALWAYS_DECLARED.fullmatch(normalised(name)) for name in others):
        return False
    if "timestamp" in cells.columns:
        return cells["timestamp"].head(SAMPLE_ROWS).str.contains(r"T.*[-+]\d\d:\d\d$").all()
    return not any(could_be_times(cells[name]) for name in others)


def heading_with_type(column: pl.Series) -> str:
    """Return a heading such as 'zip [as text]', under which a column is an attribute of its own name and type."""
    kind = next(kind for kind, dtype in TYPES.items() if dtype.base_type() == column.dtype)
    guard = "" if column.name[:1].isalnum() else "'"
    return f"{guard}{column.name} [as {kind}]"


def _with_declared_types(sheet: Sheet) -> Sheet:
    matches = filter(None, map(_DECLARED.fullmatch, sheet.cells.columns))
    declared = [match for match in matches if match["name"] not in sheet.cells.columns]
    if not declared:
        return sheet
    names = {match.string: match["name"] for match in declared}
    try:
        typed = [_as_type(sheet.cells[match.string], match["type"], sheet.timezone) for match in declared]
        cells = sheet.cells.with_columns(typed).rename(names)
        return replace(sheet, cells=cells, declared=tuple(names.values()))
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{sheet.name}: a column does not hold what its heading says ({cause}).") from None


def _as_type(column: pl.Series, kind: str, timezone: str | None) -> pl.Series:
    if column.dtype == pl.String and kind == "truth":
        truths = {"true": True, "false": False}
        return column.str.to_lowercase().replace_strict(truths, return_dtype=pl.Boolean)
    if column.dtype == pl.String and kind == "time" and (times := iso_times(column)) is not None:
        column = times
    if column.dtype == pl.Datetime("us") and kind == "time":
        column = column.dt.replace_time_zone(timezone, ambiguous="earliest")
    return column.cast(TYPES[kind])
