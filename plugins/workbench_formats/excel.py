"""Workbooks: Excel's and OpenDocument's."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Any
from zipfile import BadZipFile

import polars as pl

from workbench import File, InputError, NamedTable, Tables, reader
from workbench.toolkit import listing, suggestion
from workbench_formats.export import SAVED_SHEET, ZONE_PROPERTY
from workbench_formats.headings import with_declared_types
from workbench_formats.layout import (
    FOOTER_ROWS,
    SAMPLE_ROWS,
    count_footer,
    find_header,
    notes_on_layout,
    width,
)
from workbench_formats.names import trimmed
from workbench_formats.roles import names_a_log
from workbench_formats.sheet import Sheet, Unreadable, as_clock, distinct_names
from workbench_formats.table import Typing
from workbench_formats.workbook_xml import Cell, address, percentages, survey

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
WHOLE_DIGITS = 15

_NO_VALUE = "a formula without a value"
_PERCENTAGE = "a percentage instead of an amount (format the cell as a number)"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_COVER = re.compile(
    r"(?i)\W*(cover|title|about|info|read ?me|notes?|legend|help|contents|deckblatt|hinweis|표지|안내|설명)"
)


@dataclass(frozen=True)
class Grid:
    """A sheet's cells as Python values, with '' for the empty ones."""

    name: str
    rows: list[list[Any]]
    unreadable: dict[Cell, str]
    """What the doubtful cells hold: a percentage or, left empty, an error or a formula without a value."""
    timezone: str | None
    is_ours: bool
    is_anonymous: bool
    """Whether the workbook names no author and no editor."""


def _is_workbook(head: bytes) -> object:
    return head.startswith(_OLD_EXCEL) or (
        head.startswith(b"PK\3\4") and re.search(rb"xl/|\[Content_Types|spreadsheet", head)
    )


@reader(*SUFFIXES, recognises=_is_workbook)
def read_workbook(file: File, *, sheet: str | None = None, header: bool | None = None) -> Sheet:
    """Read a table from a workbook.

    Args:
        sheet: The sheet of a workbook. By default the only one with a table, or the only one with a log.
        header: Whether the table has a row of headings. Recognised by default.
    """
    grids = _grids(file, sheet)
    tables, questions = {}, {}
    for name, grid in grids.items():
        try:
            table = _table(f"{file.name}, sheet '{name}'", grid, header)
        except InputError as question:  # It matters only if this is the sheet to read.
            table, questions[name] = _table(f"{file.name}, sheet '{name}'", grid, True), question
        if table:
            tables[name] = table
    if not tables:
        raise InputError(f"{file.name} has no table on {listing(grids)}.")
    tests = (
        lambda name: tables[name].cells.width > 1 and tables[name].cells.height > 0,
        lambda name: not _COVER.match(name),
        lambda name: names_a_log(tables[name].cells.columns),
        lambda name: tables[name].cells.width > 2,
    )
    names = list(tables)
    for is_likelier in tests:
        names = [name for name in names if is_likelier(name)] or names  # type: ignore[no-untyped-call]
    if len(names) > 1:
        raise InputError(f"{file.name} has tables on the sheets {listing(names)}.", options=["sheet"])
    if names[0] in questions:
        raise questions[names[0]]
    others = [name for name in grids if name != names[0]]
    notes = [f"The sheet '{names[0]}' was read, and not {listing(others)}."] if others else []
    return tables[names[0]].noting(*notes)


@reader(*SUFFIXES, recognises=_is_workbook)
def read_workbook_whole(file: File) -> Tables:
    tables, notes = {}, []
    grids = _grids(file, None, whole=True)
    for name, grid in grids.items():
        if found := _table(file.name, grid, header=True):
            sheet = trimmed(found)
            unreadable = {column: cells.description for column, cells in sheet.unreadable.items()}
            tables[name] = NamedTable(sheet.cells, Typing(sheet).typed(sheet.cells), sheet.place, unreadable)
            notes += [f"Sheet '{name}': {note}" for note in sheet.notes]
    return Tables(file.name, tables, tuple(notes), all(grid.is_anonymous for grid in grids.values()))


def _grids(file: File, wanted: str | None, *, whole: bool = False) -> dict[str, Grid]:
    """Return the cells of the wanted sheet, or of all that are shown.

    The `whole` workbook includes the hidden sheets, and its percentages are pointed out. They keep their values.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    content = file.read()
    try:
        formulas, merged = survey(file.name, content)
        shares = percentages(file.name, content) if whole else {}
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if wanted is None:
            names = [each.name for each in sheets if whole or each.visible == SheetVisibleEnum.Visible]
        elif not (
            names := [
                each.name for each in sheets if each.name.strip().casefold() == wanted.strip().casefold()
            ]
        ):
            known = suggestion(wanted, book.sheet_names)
            raise InputError(f"{file.name} has no sheet '{wanted}'. {known}", options=["sheet"])
        is_ods = b"opendocument" in content[:200]  # The library knows no merged cells in those.
        properties = book.workbook_properties
        is_anonymous = not (is_ods or properties.creator or properties.last_modified_by)
        is_ours = book.sheet_names == [SAVED_SHEET] and is_anonymous
        grids = {}
        for name in names:
            rows, unreadable = _cells(
                book, name, merged.get(name, []) if is_ods else None, formulas.get(name, [])
            )
            unreadable = dict.fromkeys(shares.get(name, []), _PERCENTAGE) | unreadable
            grids[name] = Grid(
                name, rows, unreadable, properties.custom_properties.get(ZONE_PROPERTY), is_ours, is_anonymous
            )
        return grids
    except (CalamineError, BadZipFile) as error:
        raise InputError(f"{file.name} is damaged, locked by a password or no workbook ({error}).") from None


def _cells(
    book: Any, name: str, merged: list[tuple[Cell, Cell]] | None, formulas: list[Cell]
) -> tuple[list[list[Any]], dict[Cell, str]]:
    """Return a sheet's rows and its unreadable cells. A cell that is merged downwards belongs to each of its rows."""
    from python_calamine import CellError

    sheet = book.get_sheet_by_name(name, load_merged_cells=merged is None)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    unreadable = dict.fromkeys(formulas, _NO_VALUE)
    for number, row in enumerate(rows):
        if CellError in map(type, row):
            unreadable |= {
                (number, at): cell.value for at, cell in enumerate(row) if isinstance(cell, CellError)
            }
    for number, column in unreadable:
        if number < len(rows) and column < len(rows[0]):
            rows[number][column] = ""
    first_row = next((number for number, row in enumerate(rows) if sum(cell != "" for cell in row) > 1), 0)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merged is None else merged:
        if top > first_row and left < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows, unreadable


def _table(name: str, grid: Grid, header: bool | None) -> Sheet | None:
    numbers = [
        number
        for number, row in enumerate(grid.rows)
        if any(cell != "" and str(cell).strip() for cell in row)
    ]
    if not numbers:
        return None
    first = [_texts(grid.rows[number]) for number in numbers[:SAMPLE_ROWS]]
    margin = min(next(at for at, cell in enumerate(row) if cell.strip()) for row in first)
    titles, found, subheading = find_header(name, first, len(first[0]), header, margin)
    headings = found or [""] * len(first[0])
    rows = numbers[titles + (found is not None) + (subheading is not None) :]
    last = grid.rows[max(rows[0] + 1, rows[-1] + 1 - FOOTER_ROWS) : rows[-1] + 1] if rows else []
    ending = list(map(_texts, last))
    footer = ending[len(ending) - count_footer(ending, width(found or first[titles]) - margin) :]
    rows = [number for number in rows if number <= rows[-1] - len(footer)]

    cells = list(zip(*(grid.rows[number] for number in rows), strict=True)) or [() for _ in headings]
    names = (
        distinct_names(headings) if found else [f"Column {at + 1 - margin}" for at in range(len(headings))]
    )
    columns = list(map(_column, names, cells))
    kept = [
        column for heading, column in zip(headings, columns, strict=True) if heading.strip() or column.count()
    ]
    body = range(numbers[titles], numbers[-1] + 1 - len(footer) if footer else 2**31)
    notes = notes_on_layout("row", numbers[titles] + 1, titles, found is not None, subheading, footer)
    sheet = Sheet(
        name=name,
        cells=pl.DataFrame(kept),
        place=lambda row: f"row {rows[row] + 1:,}",
        untyped=frozenset(column.name for column in kept),
        timezone=grid.timezone,
        is_workbook=True,
        is_saved_log=grid.is_ours and names[:2] == ["case", "activity"],
        has_header=found is not None,
        notes=tuple(notes),
    )
    unreadable = _unreadable(
        grid, body, {at: name for at, name in enumerate(names) if name in sheet.cells.columns}
    )
    return with_declared_types(replace(sheet, unreadable=unreadable))


def _unreadable(grid: Grid, rows: range, columns: dict[int, str]) -> dict[str, Unreadable]:
    """Describe the unreadable cells in each column of a table."""
    of_column: dict[str, list[tuple[str, str]]] = {}
    for (row, column), content in sorted(grid.unreadable.items()):
        if row in rows and column in columns:
            of_column.setdefault(columns[column], []).append((f"{grid.name}!{address(row, column)}", content))
    described = {}
    for name, cells in of_column.items():
        has_formulas = any(content == _NO_VALUE for _, content in cells)
        named = ", ".join(f"{place} holds {content}" for place, content in cells[:3])
        more = f", and {len(cells) - 3:,} more cells are like that" if len(cells) > 3 else ""
        remedy = " Open and save the workbook in a spreadsheet, to calculate them." if has_formulas else ""
        described[name] = Unreadable(f"in column '{name}', {named}{more}.{remedy}", has_formulas)
    return described


def _column(name: str, cells: Sequence[Any]) -> pl.Series:
    """Numbers, durations and truth values keep their type. All else is text, and is typed as a CSV file's is."""
    values = [None if cell == "" else cell for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(name, values, pl.String)
    if kinds == {bool}:
        return pl.Series(name, values, pl.Boolean)
    if kinds == {timedelta}:
        return pl.Series(name, values, pl.Duration("us"))
    if kinds <= {int, float}:
        numbers = pl.Series(name, values, pl.Float64)
        is_whole = ((numbers % 1 == 0) & (numbers.abs() < 10**WHOLE_DIGITS)).all()
        return numbers.cast(pl.Int64) if is_whole else numbers
    return pl.Series(name, [None if cell is None else _text(cell) for cell in values], pl.String)


def _texts(row: Sequence[Any]) -> list[str]:
    return list(map(_text, row))


def _text(cell: Any) -> str:
    match cell:
        case float():
            return f"{cell:.0f}" if cell.is_integer() and abs(cell) < 10**WHOLE_DIGITS else f"{cell:.15G}"
        case datetime() | time():
            return str(cell)
        case date():
            return f"{cell} 00:00:00"
        case timedelta():
            return as_clock(cell.total_seconds())
    return str(cell)
