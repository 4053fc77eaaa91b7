"""CSV and its relatives. Every cell is read as text; what a column means is decided later, for all of it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice, takewhile
from typing import Annotated

import polars as pl
from annotated_types import Len

from workbench import File, InputError, Notes, reader
from workbench_formats.inference.numbers import readings, tidy
from workbench_formats.inference.roles import names_a_log
from workbench_formats.sheet import LISTED_ROWS, BadRows, Sheet, distinct_names, skipped_note
from workbench_formats.tables import layout
from workbench_formats.tables.layout import FOOTER_ROWS, SAMPLE_ROWS, is_figure, width
from workbench_formats.tables.saved_files import restored_from_csv

SEPARATORS = ",;\t|"
MAX_COLUMNS = 20_000

Separator = Annotated[str, Len(1, 1)]
Sample = list[tuple[int, list[str]]]
"""A file's first rows that are not blank, each after the number of its last line."""

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Dialect:
    """How a file is laid out, as far as its beginning tells."""

    separator: str
    padded: bool
    """Whether a space follows each separator."""
    header: tuple[str, ...]
    has_header: bool
    min_fields: int
    header_line: int
    """The last line before the rows."""
    notes: Notes
    end: int
    """Where the rows end and the footer begins."""


@reader(".csv", ".tsv", ".tab", ".txt", ".dat")
def read_csv(
    file: File,
    *,
    separator: Separator | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    bad_rows: BadRows = "refuse",
) -> Sheet:
    """Read a table from text.

    Args:
        separator: The character between the fields of a CSV file. Recognised by default.
        encoding: The encoding of a CSV file, such as cp1252. Recognised by default.
        header: Whether the table has a row of headings. Recognised by default.
        bad_rows: 'skip' leaves out the rows that cannot be read, and lists them in the notes.
    """
    content, notes = file.utf8(encoding)
    dialect = _find_dialect(file.name, content, separator, header)
    content = content[: dialect.end]
    cells = _parse_regular(content, dialect)
    if cells is None:
        cells, skipped_notes = _parse_by_row(file.name, content, dialect, bad_rows)
        notes += skipped_notes
    columns = zip(cells, dialect.header, strict=True)
    cells = cells.drop(column.name for column, heading in columns if not (heading.strip() or column.count()))

    @cache
    def lines() -> list[int]:
        rows = _rows(file.utf8(encoding)[0][: dialect.end], dialect)
        return [line for line, row in rows if not _misfit(row, dialect)]

    sheet = Sheet(
        name=file.name,
        cells=cells,
        place=lambda row: f"line {lines()[row]}",
        untyped=frozenset(cells.columns),
        decimal="." if dialect.separator == "," else None,
        has_header=dialect.has_header,
        notes=notes + dialect.notes,
    )
    return restored_from_csv(sheet, file.head())


def _find_dialect(name: str, content: bytes, separator: str | None, header: bool | None) -> Dialect:
    """Return a file's separator and header, as its first rows tell them."""
    if re.match(rb"\s*<(!doctype html|html)", content, re.IGNORECASE):
        raise InputError(f"{name} is an HTML page, not a table. Download the raw file.")
    announced = re.match(rb'"?sep=([^\n])[^\n]*\n', content, re.IGNORECASE)
    if announced and not separator:
        separator = announced[1].decode(errors="replace")
    if separator and (not separator.isascii() or separator in '"\r\n'):
        raise InputError(f"{name} cannot be split at {separator!r}.", options=["separator"])
    beginning, sep_lines = content[: 4 * 2**20], 1 if announced else 0

    @cache
    def sample(separator: str) -> Sample:
        rows = csv.reader(_lines(beginning), delimiter=separator, skipinitialspace=separator == " ")
        filled = ((rows.line_num, row) for row in rows if "".join(row).strip())
        return list(islice(filled, sep_lines, SAMPLE_ROWS))

    separator = separator or _find_separator(name, beginning, sample)
    rows = sample(separator)
    if not rows:
        raise InputError(f"{name} is empty.")
    _, usual_width = _commonest_width(rows, separator)
    titles, headings, subheading = layout.find_header(name, [row for _, row in rows], usual_width, header)
    top, first = rows[titles]
    has_header = headings is not None
    if headings is None:
        headings = [""] * max(usual_width, len(first))
        header_line = rows[titles - 1][0] if titles else sep_lines
    else:
        header_line = top if subheading is None else rows[titles + 1][0]
    if len(headings) > MAX_COLUMNS:
        raise InputError(f"{name} has {len(headings):,} columns; the limit is {MAX_COLUMNS:,}.")
    padded = len(first) > 1 and all(cell.startswith(" ") for cell in first[1:])
    if padded:
        headings = [heading.strip().strip('"') for heading in headings]
    footer = _footer(content, header_line + 1, separator, width(first))
    remarks = list(csv.reader(map(bytes.decode, footer), delimiter=separator))
    notes = layout.notes_on_layout("line", top, titles, has_header, subheading, remarks)
    min_fields, end = width(headings if has_header else first), len(content) - sum(map(len, footer))
    padded = padded or separator == " "
    return Dialect(separator, padded, tuple(headings), has_header, min_fields, header_line, notes, end)


def _find_separator(name: str, beginning: bytes, sample: Callable[[str], Sample]) -> str:
    """Return the separator that gives the most rows of one width."""

    def regularity(separator: str) -> tuple[int, int]:
        return _commonest_width(sample(separator), separator)

    separator = max([mark for mark in SEPARATORS if mark.encode() in beginning] or ",", key=regularity)
    if regularity(separator)[0] == len(sample(separator)):
        return separator
    # Some rows lack it, so it may be none.
    if regularity(" ")[0] > regularity(separator)[0] and _is_spaced([row for _, row in sample(" ")]):
        separator = " "
    if _is_one_column([row for _, row in sample(";")], separator):
        return ";"
    if separator == "," and _may_be_phrases(sample(",")):
        raise InputError(
            f"{name} could have one column with commas in its text, or two below a title. "
            "The separator ';' reads one, and ',' two.",
            options=["separator"],
        )
    return separator


def _commonest_width(rows: Sample, separator: str) -> tuple[int, int]:
    """Return how many rows have the commonest number of fields above one, and that number."""
    lengths = (width(row) if separator == " " else len(row) for _, row in rows)
    counts = Counter(length for length in lengths if length > 1)
    return max(((count, length) for length, count in counts.items()), default=(0, 0))


def _is_one_column(rows: list[list[str]], separator: str) -> bool:
    """Tell whether one heading stands over numbers such as 1,5 or 1 250, which only seem to have a separator."""
    if len(rows) < 2 or max(map(len, rows)) > 1 or separator in rows[0][0] or is_figure(rows[0][0]):
        return False
    return bool(readings(tidy(pl.Series([row[0] for row in rows[1:]]))))


def _may_be_phrases(rows: Sample) -> bool:
    """Tell whether one heading stands right above cells such as 'Smith, John'."""
    if len(rows) < 3 or len(rows[0][1]) > 1 or rows[1][0] > rows[0][0] + 1 or names_a_log(rows[1][1]):
        return False
    body = [row for _, row in rows[1:]]
    return all(len(row) == 2 and row[1].startswith(" ") and not any(map(is_figure, row)) for row in body)


def _is_spaced(rows: list[list[str]]) -> bool:
    """Tell columns with spaces between them from one column of phrases or times: one holds plain numbers."""
    body = [row[: width(row)] for row in rows[len(rows) // 2 :]]
    if len(set(map(len, body))) > 1 or not any(len(row) == len(body[0]) for row in rows[: len(rows) // 2]):
        return False
    columns = zip(*body, strict=True)
    numeric = [all(is_figure(cell) and ":" not in cell for cell in column) for column in columns]
    return sum(numeric) > 1 or (any(numeric) and len(numeric) > 2)


def _footer(content: bytes, kept_lines: int, separator: str, columns: int) -> list[bytes]:
    """Return the last lines that are no rows of the table."""
    kept_bytes = sum(map(len, islice(io.BytesIO(content), kept_lines)))
    start = max(kept_bytes, content.find(b"\n", max(len(content) - 2**16, 0)) + 1)
    lines = content[start:].splitlines(keepends=True)[-FOOTER_ROWS:]
    # A line with an odd quote belongs to a cell of several lines, and so may those above it.
    whole = list(takewhile(lambda line: line.count(b'"') % 2 == 0, reversed(lines)))[::-1]
    rows = [next(csv.reader([line.decode()], delimiter=separator)) for line in whole]
    return whole[len(whole) - layout.count_footer(rows, columns) :]


def _parse_regular(content: bytes, dialect: Dialect) -> pl.DataFrame | None:
    """Return the cells by polars, which is quick, or None unless every row has every field."""
    if dialect.padded:
        return None
    try:
        cells = pl.read_csv(
            content,
            has_header=False,
            skip_lines=dialect.header_line,
            separator=dialect.separator,
            schema=dict.fromkeys(distinct_names(dialect.header), pl.String),
            null_values="",
        )
    except pl.exceptions.PolarsError:
        return None
    blank = pl.all_horizontal(pl.all().is_null() | (pl.all().str.strip_chars() == ""))
    first = cells[:, 0]
    if (first.is_null() | first.str.starts_with(" ")).any():
        cells = cells.filter(~blank)
    if cells[:, -1].has_nulls():
        # polars fills up a short row silently. There is none if all the separators are accounted for.
        mark = dialect.separator.encode()
        above = b"".join(islice(io.BytesIO(content), dialect.header_line))
        separators = content.count(mark) - above.count(mark)
        if b'"' in content:
            quoted = (column.str.count_matches(dialect.separator, literal=True) for column in cells)
            separators -= sum(int(counts.sum()) for counts in quoted)
        if separators != cells.height * (cells.width - 1):
            return None
    return cells


def _parse_by_row(
    name: str, content: bytes, dialect: Dialect, bad_rows: BadRows
) -> tuple[pl.DataFrame, Notes]:
    """Return the cells of a file with stray quotes or uneven rows. A misfit is refused or skipped."""
    most = len(dialect.header)
    schema = dict.fromkeys(distinct_names(dialect.header), pl.String)
    skipped: dict[int, str] = {}

    def fitting() -> Iterator[list[str | None]]:
        for line, row in _rows(content, dialect):
            if not (problem := _misfit(row, dialect)):
                yield [cell or None for cell in row[:most]] + [None] * (most - len(row))
            elif bad_rows == "skip":
                skipped[line] = problem
            else:
                raise InputError(f"{name}, line {line}: {problem}", options=["bad_rows"])

    rows, parts = fitting(), [pl.DataFrame(schema=schema)]
    try:
        while batch := list(islice(rows, 50_000)):
            parts.append(pl.DataFrame(batch, schema=schema, orient="row"))
    except csv.Error as error:
        raise InputError(f"{name}, {error}") from None
    places = [f"{name}, line {line}" for line in islice(skipped, LISTED_ROWS)]
    notes = (skipped_note(len(skipped), places, skipped[min(skipped)]),) if skipped else ()
    return pl.concat(parts, rechunk=True), notes


def _misfit(row: list[str], dialect: Dialect) -> str:
    """Say why a row does not fit the table, or return ''."""
    most = len(dialect.header)
    if len(row) < dialect.min_fields:
        cause = "is the file cut off, or a separator missing"
    elif len(row) > most and width(row) > most:
        cause = "does a value lack quotes"
    else:
        return ""
    return f"there are {len(row)} fields, but the {'header' if dialect.has_header else 'table'} has {most}; {cause}?"


def _rows(content: bytes, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows below the header that are not blank, each with the line that it starts on."""
    lines = islice(_lines(content), dialect.header_line, None)
    rows = csv.reader(lines, delimiter=dialect.separator, skipinitialspace=dialect.padded, strict=True)
    line = dialect.header_line + 1
    try:
        for row in rows:
            if "".join(row).strip():
                yield line, row
            line = dialect.header_line + rows.line_num + 1
    except csv.Error:
        problem = "a quote opens here and is not closed at the end of its field."
        raise csv.Error(f"line {line}: {problem}") from None


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", errors="ignore", newline="\n")
