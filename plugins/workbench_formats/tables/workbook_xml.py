"""What the workbook library does not tell, from the XML inside the file."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from xml.etree.ElementTree import ParseError, fromstring, iterparse
from zipfile import ZipFile

from workbench import InputError

MAX_CELLS = 100_000_000
MAX_UNPACKED_BYTES = 4 * 2**30

Cell = tuple[int, int]
"""A row and a column, counted from 0."""

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_SHEET = re.compile(r"xl/worksheets/[^/]*\.xml")
_STYLED_NUMBER = re.compile(
    rb'<c r="([A-Z]+)([0-9]+)" s="([0-9]{1,9})"(?: t="n")?>(?:<f\b[^<]*(?:</f>)?)?<v>(?!0?<)'
)
_FORMULA = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+)([0-9]+)"([^>]*)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^<]*</[\w:]+>)\s*(?:<(?:\w+:)?v>([^<]*))?'
)


@dataclass(frozen=True)
class Survey:
    """Some cells of a workbook, by the name of their sheet."""

    formulas_without_values: dict[str, list[Cell]] = field(default_factory=dict)
    percentages: dict[str, list[Cell]] = field(default_factory=dict)
    merged_in_ods: dict[str, list[tuple[Cell, Cell]]] = field(default_factory=dict)


def _column_number(letters: bytes) -> int:
    return int(sum(26**power * (letter - 64) for power, letter in enumerate(reversed(letters)))) - 1


def survey_workbook(name: str, content: bytes, with_percentages: bool) -> Survey:
    """Return the cells that need care. Refuse a huge workbook, before the library would take all memory for it."""
    if not content.startswith(b"PK"):
        return Survey()
    with ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES >> 30} GiB"
            raise InputError(f"{name} unpacks to more than the limit of {limit}. Save it as CSV.")
        try:
            if "content.xml" in archive.namelist():
                return Survey(merged_in_ods=_merged_in_ods(archive.read("content.xml")))
            formulas = dict(_formulas_without_values(name, archive))
            return Survey(formulas, _percentages(archive) if with_percentages else {})
        except (ParseError, KeyError) as error:
            raise InputError(f"{name} is a damaged workbook ({error}).") from None


def _formulas_without_values(name: str, archive: ZipFile) -> Iterator[tuple[str, list[Cell]]]:
    """Programs that cannot calculate leave a formula's value out, or write 0 for all and ask for a calculation."""
    for member in filter(_SHEET.fullmatch, archive.namelist()):
        xml = archive.read(member)
        _refuse_huge(name, xml)
        if b"f>" not in xml:
            continue
        formulas = _FORMULA.findall(xml)
        book = archive.read("xl/workbook.xml")
        are_stubs = b'fullCalcOnLoad="1"' in book and all(value == b"0" for *_, value in formulas)
        cells = [
            (int(row) - 1, _column_number(letters))
            for letters, row, attributes, value in formulas
            if are_stubs or not (value or b't="str"' in attributes)
        ]
        if cells:
            yield _sheet_names(archive)[PurePosixPath(member).name], cells


def _percentages(archive: ZipFile) -> dict[str, list[Cell]]:
    """Return, by sheet, the numbers other than 0 that an .xlsx file shows as percentages."""
    if "xl/styles.xml" not in archive.namelist() or not (styles := _percent_styles(archive)):
        return {}
    sheets = _sheet_names(archive)
    return {
        sheets.get(PurePosixPath(member).name, ""): [
            (int(row) - 1, _column_number(letters))
            for letters, row, style in _STYLED_NUMBER.findall(archive.read(member))
            if int(style) in styles
        ]
        for member in filter(_SHEET.fullmatch, archive.namelist())
    }


def _percent_styles(archive: ZipFile) -> set[int]:
    styles = fromstring(archive.read("xl/styles.xml"))
    custom = [number_format.attrib for number_format in styles.iterfind("{*}numFmts/{*}numFmt")]
    built_in = {"9", "10"}
    formats = built_in | {format["numFmtId"] for format in custom if "%" in format["formatCode"]}
    cell_styles = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {number for number, style in cell_styles if style.get("numFmtId") in formats}


def _sheet_names(archive: ZipFile) -> dict[str, str]:
    """Return the name of the sheet in each of a workbook's files."""
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {link.attrib["Id"]: PurePosixPath(link.attrib["Target"]).name for link in links}
    return {
        files[value]: sheet.attrib["name"]
        for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def _refuse_huge(name: str, xml: bytes) -> None:
    """Refuse a sheet with a stray cell far away: it is held as a full rectangle, which would take all memory."""
    wide = set(re.findall(rb'c r="([D-Z][A-Z]|[A-Z]{3})[0-9]+"[^>/]*>', xml))
    if not wide:
        return
    column = max(wide, key=_column_number)
    rows = max(map(int, re.findall(rb'c r="[A-Z]+([0-9]+)"[^>/]*>', xml[-(2**20) :]) or [xml.count(b"<row")]))
    if rows * (_column_number(column) + 1) > MAX_CELLS:
        raise InputError(
            f"{name} has a sheet that reaches to column {column.decode()} and row {rows:,}; the limit is "
            f"{MAX_CELLS:,} cells. Delete what lies outside the table."
        )


def _merged_in_ods(xml: bytes) -> dict[str, list[tuple[Cell, Cell]]]:
    """Return the first and the last cell of each range that is merged downwards."""
    merged: dict[str, list[tuple[Cell, Cell]]] = {}
    if not re.search(rb'number-rows-spanned="(?!1")', xml):
        return merged
    ranges, row = [], 0
    for _, element in iterparse(io.BytesIO(xml)):
        if element.tag == f"{_TABLE}table-row":
            column = 0
            for cell in element:
                repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                if (rows := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    ranges.append(((row, column), (row + rows - 1, column)))
                column += repeats
            row += int(element.get(f"{_TABLE}number-rows-repeated", 1))
            element.clear()
        elif element.tag == f"{_TABLE}table":
            merged[element.get(f"{_TABLE}name", "")], ranges, row = ranges, [], 0
    return merged
