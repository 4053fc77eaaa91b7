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
from workbench_formats.inference.cleaning import trimmed
from workbench_formats.inference.column_types import typed_columns
from workbench_formats.inference.roles import names_a_log
from workbench_formats.inference.times import TimeRules
from workbench_formats.sheet import Sheet, Unreadable, as_clock, distinct_names
from workbench_formats.tables import layout, saved_files
from workbench_formats.tables.workbook_xml import Cell, survey_workbook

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
    is_saved_log: bool


def _is_workbook(head: bytes) -> object:
    is_zip = head.startswith(b"PK\3\4")
    return head.startswith(_OLD_EXCEL) or (is_zip and re.search(rb"xl/|\[Content_Types|spreadsheet", head))


@reader(*SUFFIXES, recognises=_is_workbook)
def read_workbook(file: File, *, sheet: str | None = None, header: bool | None = None) -> Sheet:
    """Read a table from a workbook.

    Args:
        sheet: The sheet of a workbook. By default the only one with a table, or the only one with a log.
        header: Whether the table has a row of headings. Recognised by default.
    """
    grids, _ = _grids(file, sheet)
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
    names = list(tables)  # Narrowed down to the likelier ones, as long as any are left.
    names = [name for name in names if tables[name].cells.width > 1 and tables[name].cells.height] or names
    names = [name for name in names if not _COVER.match(name)] or names
    names = [name for name in names if names_a_log(tables[name].cells.columns)] or names
    names = [name for name in names if tables[name].cells.width > 2] or names
    if len(names) > 1:
        raise InputError(f"{file.name} has tables on the sheets {listing(names)}.", options=["sheet"])
    chosen = names[0]
    if chosen in questions:
        raise questions[chosen]
    others = [name for name in grids if name != chosen]
    notes = (f"The sheet '{chosen}' was read, and not {listing(others)}.",) if others else ()
    return replace(tables[chosen], notes=notes + tables[chosen].notes)


@reader(*SUFFIXES, recognises=_is_workbook)
def read_workbook_whole(file: File) -> Tables:
    tables, notes = {}, []
    grids, by_workbench = _grids(file, None, whole=True)
    for name, grid in grids.items():
        if sheet := _table(file.name, grid, header=True):
            sheet = trimmed(sheet)
            typed, _ = typed_columns(sheet, TimeRules())
            unreadable = {column: cells.description for column, cells in sheet.unreadable.items()}
            tables[name] = NamedTable(sheet.cells, typed, sheet.place, unreadable)
            notes += [f"Sheet '{name}': {note}" for note in sheet.notes]
    return Tables(file.name, tables, tuple(notes), by_workbench)


def _grids(file: File, wanted: str | None, *, whole: bool = False) -> tuple[dict[str, Grid], bool]:
    """Return the cells of the wanted sheet, or of all that are shown, and whether Workbench wrote them.

    The `whole` workbook includes the hidden sheets, and its percentages are pointed out. They keep their values.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    content = file.read()
    try:
        survey = survey_workbook(file.name, content, with_percentages=whole)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if wanted is None:
            names = [sheet.name for sheet in sheets if whole or sheet.visible == SheetVisibleEnum.Visible]
        else:
            folded = wanted.strip().casefold()
            names = [sheet.name for sheet in sheets if sheet.name.strip().casefold() == folded]
            if not names:
                known = suggestion(wanted, book.sheet_names)
                raise InputError(f"{file.name} has no sheet '{wanted}'. {known}", options=["sheet"])
        is_ods = b"opendocument" in content[:200]
        by_workbench = saved_files.is_by_workbench(book, is_ods)
        is_saved_log = by_workbench and book.sheet_names == [saved_files.LOG_SHEET]
        timezone = book.workbook_properties.custom_properties.get(saved_files.ZONE_PROPERTY)
        grids = {}
        for name in names:
            merged = survey.merged_in_ods.get(name, []) if is_ods else None  # The library misses these.
            rows, unreadable = _cells(book, name, merged, survey.formulas_without_values.get(name, []))
            percentages = dict.fromkeys(survey.percentages.get(name, []), _PERCENTAGE)
            grids[name] = Grid(name, rows, percentages | unreadable, timezone, is_saved_log)
        return grids, by_workbench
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
            errors = [column for column, cell in enumerate(row) if isinstance(cell, CellError)]
            unreadable |= {(number, column): row[column].value for column in errors}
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
    """Return the table among a sheet's cells, without the titles above and the totals below, if it has any."""
    filled = [number for number, row in enumerate(grid.rows) if any(map(_is_filled, row))]
    if not filled:
        return None
    first = [_texts(grid.rows[number]) for number in filled[: layout.SAMPLE_ROWS]]
    margin = min(next(column for column, cell in enumerate(row) if cell.strip()) for row in first)
    titles, headings, subheading = layout.find_header(name, first, len(first[0]), header, margin)
    header_rows = [row for row in (headings, subheading) if row is not None]
    rows = filled[titles + len(header_rows) :]
    last = grid.rows[max(rows[0] + 1, rows[-1] + 1 - layout.FOOTER_ROWS) : rows[-1] + 1] if rows else []
    ending = list(map(_texts, last))
    footer_rows = layout.count_footer(ending, layout.width(headings or first[titles]) - margin)
    footer = ending[len(ending) - footer_rows :]
    rows = [number for number in rows if number <= rows[-1] - footer_rows]

    numbered = [f"Column {position + 1 - margin}" for position in range(len(first[0]))]
    names = distinct_names(headings) if headings else numbered
    cells = list(zip(*(grid.rows[number] for number in rows), strict=True)) or [() for _ in names]
    kept = {
        position: column
        for position, column in enumerate(map(_column, names, cells))
        if column.count() or (headings and headings[position].strip())
    }
    body = range(filled[titles], filled[-1] + 1 - footer_rows if footer else 2**31)
    sheet = Sheet(
        name=name,
        cells=pl.DataFrame(list(kept.values())),
        place=lambda row: f"row {rows[row] + 1:,}",
        untyped=frozenset(names[position] for position in kept),
        timezone=grid.timezone,
        is_workbook=True,
        has_header=bool(headings),
        unreadable=_unreadable(grid, body, {position: names[position] for position in kept}),
        notes=layout.notes_on_layout("row", filled[titles] + 1, titles, bool(headings), subheading, footer),
    )
    return saved_files.restored_from_workbook(sheet, grid.is_saved_log and not margin)


def _is_filled(cell: Any) -> bool:
    return cell != "" and str(cell).strip() != ""


def _unreadable(grid: Grid, rows: range, columns: dict[int, str]) -> dict[str, Unreadable]:
    """Return a description of the unreadable cells in each column of a table."""
    of_column: dict[str, list[tuple[str, str]]] = {}
    for (row, column), content in sorted(grid.unreadable.items()):
        if row in rows and column in columns:
            import xlsxwriter  # Only here, since most workbooks have no such cell.

            place = f"{grid.name}!{xlsxwriter.utility.xl_rowcol_to_cell(row, column)}"
            of_column.setdefault(columns[column], []).append((place, content))
    described = {}
    for name, cells in of_column.items():
        has_formulas = any(content == _NO_VALUE for _, content in cells)
        named = ", ".join(f"{place} holds {content}" for place, content in cells[:3])
        more = f", and {len(cells) - 3:,} more cells are like that" if len(cells) > 3 else ""
        remedy = " Open and save the workbook in a spreadsheet, to calculate them." if has_formulas else ""
        described[name] = Unreadable(f"in column '{name}', {named}{more}.{remedy}", has_formulas)
    return described


def _column(name: str, cells: Sequence[Any]) -> pl.Series:
    """Return numbers, durations and truth values in their type. All else is text, and is typed as a CSV file's is."""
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
