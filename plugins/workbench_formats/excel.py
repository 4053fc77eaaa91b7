"""Workbooks: Excel's and OpenDocument's."""

import io
import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any
from zipfile import BadZipFile, ZipFile

import polars as pl

from workbench import File, InputError, NamedTable, Tables, listing, reader, suggestion
from workbench_formats.headings import with_declared_types
from workbench_formats.layout import (
    FOOTER_ROWS,
    SAMPLE_ROWS,
    count_footer,
    find_header,
    notes_on_layout,
    width,
)
from workbench_formats.roles import names_a_log
from workbench_formats.sheet import Sheet, distinct_names
from workbench_formats.table import Typing

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_CELLS = 100_000_000
MAX_UNPACKED_BYTES = 4 * 2**30
WHOLE_DIGITS = 15

Grid = list[list[Any]]

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_COVER = re.compile(
    r"(?i)\W*(cover|title|about|info|read ?me|notes?|legend|help|contents|deckblatt|hinweis|표지|안내|설명)"
)


def _is_workbook(head: bytes) -> object:
    return head.startswith(_OLD_EXCEL) or (
        head.startswith(b"PK\3\4") and re.search(rb"xl/|\[Content_Types|spreadsheet", head)
    )


@reader(*SUFFIXES, recognises=_is_workbook)
def read_workbook(file: File, *, sheet: str | None = None) -> Sheet:
    """Read a table from a workbook.

    Args:
        sheet: The sheet of a workbook. By default the only one with a table, or the only one with a log.
    """
    grids = _grids(file, sheet)
    tables = {
        name: table for name, grid in grids.items() if (table := _table(f"{file.name}, sheet '{name}'", grid))
    }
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
    others = [name for name in grids if name != names[0]]
    notes = [f"The sheet '{names[0]}' was read, and not {listing(others)}."] if others else []
    return tables[names[0]].noting(*notes)


@reader(*SUFFIXES, recognises=_is_workbook)
def read_workbook_whole(file: File) -> Tables:
    sheets = {
        name: sheet
        for name, grid in _grids(file, None, hidden=True).items()
        if (sheet := _table(file.name, grid))
    }
    tables = {
        name: NamedTable(each.cells, Typing(each).typed(each.cells), each.place)
        for name, each in sheets.items()
    }
    return Tables(
        file.name,
        tables,
        tuple(f"Sheet '{name}': {note}" for name, each in sheets.items() for note in each.notes),
    )


def _grids(file: File, wanted: str | None, *, hidden: bool = False) -> dict[str, Grid]:
    """Return the cells of the wanted sheet, or of all that are shown and, if asked, hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    content = file.read()
    try:
        if content.startswith(b"PK"):
            _refuse_huge(file.name, content)
        merges = b"opendocument" not in content[:200]  # The library knows no merged cells in those.
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if wanted is None:
            names = [each.name for each in sheets if hidden or each.visible == SheetVisibleEnum.Visible]
        elif not (
            names := [
                each.name for each in sheets if each.name.strip().casefold() == wanted.strip().casefold()
            ]
        ):
            known = suggestion(wanted, book.sheet_names)
            raise InputError(f"{file.name} has no sheet '{wanted}'. {known}", options=["sheet"])
        return {name: _cells(book, name, merges) for name in names}
    except (CalamineError, BadZipFile) as error:
        raise InputError(f"{file.name} is damaged, locked by a password or no workbook ({error}).") from None


def _cells(book: Any, name: str, merges: bool) -> Grid:
    """A cell that is merged down several rows, as a case's id often is, belongs to each of them."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    grid: Grid = sheet.to_python(skip_empty_area=False)
    first_row = next((number for number, row in enumerate(grid) if sum(cell != "" for cell in row) > 1), 0)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in grid[top + 1 : bottom + 1] if top > first_row and left < len(grid[0]) else ():
            row[left] = grid[top][left]
    return grid


def _refuse_huge(name: str, content: bytes) -> None:
    """A sheet is held as a full rectangle, so one stray cell far away would take all memory."""
    with ZipFile(io.BytesIO(content)) as archive:
        if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB. Save it as CSV."
            )
        for member in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
            xml = archive.read(member)
            wide = set(re.findall(rb'c r="([D-Z][A-Z]|[A-Z]{3})[0-9]+"[^>/]*>', xml))
            if not wide:
                continue
            column = max(wide, key=lambda letters: (len(letters), letters))
            columns = sum(26**power * (letter - 64) for power, letter in enumerate(reversed(column)))
            rows = max(
                map(int, re.findall(rb'c r="[A-Z]+([0-9]+)"[^>/]*>', xml[-(2**20) :]) or [xml.count(b"<row")])
            )
            if rows * columns > MAX_CELLS:
                raise InputError(
                    f"{name} has a sheet that reaches to column {column.decode()} and row {rows:,}; the limit is "
                    f"{MAX_CELLS:,} cells. Delete what lies outside the table."
                )


def _table(name: str, grid: Grid) -> Sheet | None:
    numbers = [
        number for number, row in enumerate(grid) if any(cell != "" and str(cell).strip() for cell in row)
    ]
    if not numbers:
        return None
    first = [_texts(grid[number]) for number in numbers[:SAMPLE_ROWS]]
    margin = min(next(at for at, cell in enumerate(row) if cell.strip()) for row in first)
    titles, header, subheading = find_header(first, len(first[0]), margin)
    rows = numbers[titles + 1 + (subheading is not None) :]
    last = (
        [_texts(row) for row in grid[max(rows[0] + 1, rows[-1] + 1 - FOOTER_ROWS) : rows[-1] + 1]]
        if rows
        else []
    )
    footer = last[len(last) - count_footer(last, width(header) - margin) :]
    rows = [number for number in rows if number <= rows[-1] - len(footer)]

    cells = list(zip(*(grid[number] for number in rows), strict=True)) or [() for _ in header]
    columns = map(_column, distinct_names(header), cells)
    kept = [each for heading, each in zip(header, columns, strict=True) if heading.strip() or each.count()]
    sheet = Sheet(
        name=name,
        cells=pl.DataFrame(kept),
        place=lambda row: f"row {rows[row] + 1:,}",
        untyped=frozenset(each.name for each in kept),
        is_workbook=True,
        notes=tuple(notes_on_layout("row", numbers[titles] + 1, titles, subheading, footer)),
    )
    return with_declared_types(sheet)


def _column(name: str, cells: Sequence[Any]) -> pl.Series:
    """Numbers and truth values keep their type. All else is text, as in a CSV file, and is typed as that is."""
    values = [None if cell == "" else cell for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(name, values, pl.String)
    if kinds == {bool}:
        return pl.Series(name, values, pl.Boolean)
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
            minutes, seconds = divmod(round(cell.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
