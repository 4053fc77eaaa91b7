"""CSV and its relatives. Every cell is read as text; what a column means is decided later, for all of it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Annotated

import polars as pl
from annotated_types import Len

from workbench import File, InputError, reader
from workbench_formats.export import FORMULA
from workbench_formats.headings import with_declared_types
from workbench_formats.layout import (
    FOOTER_ROWS,
    SAMPLE_ROWS,
    count_footer,
    find_header,
    notes_on_layout,
    width,
)
from workbench_formats.sheet import Sheet, distinct_names

SEPARATORS = ",;\t|"
MAX_COLUMNS = 20_000
SAVED_LOG = "case,activity".encode("utf-8-sig")
"""How the logs that we save begin. In those, an apostrophe guards what would be a formula."""

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Dialect:
    """How a file is laid out, as far as its beginning tells."""

    separator: str
    padded: bool
    """Whether a space follows each separator."""
    header: tuple[str, ...]
    header_line: int
    """The last line before the rows."""
    notes: tuple[str, ...]
    end: int
    """Where the rows end and the footer begins."""


@reader(".csv", ".tsv", ".tab", ".txt", ".dat")
def read_csv(
    file: File, *, separator: Annotated[str, Len(1, 1)] | None = None, encoding: str | None = None
) -> Sheet:
    """Read a table from text.

    Args:
        separator: The character between the fields of a CSV file. Recognised by default.
        encoding: The encoding of a CSV file, such as cp1252. Recognised by default.
    """
    text, notes = file.text(encoding)
    content = text.encode()
    del text
    dialect = find_dialect(file.name, content, separator)
    content = content[: dialect.end]
    cells = _parse_regular(content, dialect)
    if cells is None:
        cells = _parse_by_row(file.name, content, dialect)
    unnamed = [
        name for name, heading in zip(cells.columns, dialect.header, strict=True) if not heading.strip()
    ]
    cells = cells.drop(name for name in unnamed if cells[name].null_count() == cells.height)
    if file.head().startswith(SAVED_LOG):
        cells = cells.select(pl.all().str.replace(f"^'({FORMULA})", "$1"))

    def place(row: int) -> str:
        line, _ = next(islice(_rows(file.text(encoding)[0].encode(), dialect), row, None))
        return f"line {line}"

    sheet = Sheet(
        name=file.name,
        cells=cells,
        place=place,
        untyped=frozenset(cells.columns),
        decimal="." if dialect.separator == "," else None,
        notes=(*notes, *dialect.notes),
    )
    return with_declared_types(sheet)


def find_dialect(name: str, content: bytes, separator: str | None) -> Dialect:
    """Work out the separator and the header from the first rows."""
    if re.match(rb"\s*<(!doctype html|html)", content, re.IGNORECASE):
        raise InputError(f"{name} is an HTML page, not a table. Download the raw file.")
    announced = re.match(rb'"?sep=([^\n])[^\n]*\n', content, re.IGNORECASE)
    if announced and not separator:
        separator = announced[1].decode(errors="replace")
    if separator and (not separator.isascii() or separator in '"\r\n'):
        raise InputError(f"{name} cannot be split at {separator!r}.", options=["separator"])

    def sample(separator: str) -> list[tuple[int, list[str]]]:
        rows = csv.reader(_lines(content[: 4 * 2**20]), delimiter=separator)
        filled = ((rows.line_num, row) for row in rows if "".join(row).strip())
        return list(islice(filled, 1 if announced else 0, SAMPLE_ROWS))

    def regularity(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for _, row in sample(separator) if len(row) > 1)
        return max(((rows, width) for width, rows in widths.items()), default=(0, 0))

    separator = separator or max(SEPARATORS, key=regularity)
    rows = sample(separator)
    if not rows:
        raise InputError(f"{name} is empty.")
    titles, header, subheading = find_header([row for _, row in rows], regularity(separator)[1])
    line = rows[titles][0]
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{name} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}.")
    padded = len(header) > 1 and all(heading.startswith(" ") for heading in header[1:])
    if padded:
        header = [heading.strip().strip('"') for heading in header]
    last_line = line if subheading is None else rows[titles + 1][0]
    footer = _footer(content, last_line + 1, separator, width(header))
    notes = notes_on_layout(
        "line", line, titles, subheading, list(csv.reader(map(bytes.decode, footer), delimiter=separator))
    )
    return Dialect(
        separator,
        padded,
        tuple(header),
        last_line,
        tuple(notes),
        len(content) - sum(map(len, footer)),
    )


def _footer(content: bytes, kept_lines: int, separator: str, columns: int) -> list[bytes]:
    """Return the last lines that are no rows of the table."""
    start = max(
        sum(map(len, islice(io.BytesIO(content), kept_lines))),
        content.find(b"\n", max(len(content) - 2**16, 0)) + 1,
    )
    lines = content[start:].splitlines(keepends=True)[-FOOTER_ROWS:]
    # A line with an odd quote belongs to a cell of several lines, and so may those above it.
    whole = list(takewhile(lambda line: line.count(b'"') % 2 == 0, reversed(lines)))[::-1]
    rows = [next(csv.reader([line.decode()], delimiter=separator)) for line in whole]
    return whole[len(whole) - count_footer(rows, columns) :]


def _parse_regular(content: bytes, dialect: Dialect) -> pl.DataFrame | None:
    """Parse with polars, which is quick but only for a file where every row has every field."""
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
        found = content.count(mark) - sum(
            line.count(mark) for line in islice(io.BytesIO(content), dialect.header_line)
        )
        if b'"' in content:
            found -= sum(
                int(column.str.count_matches(dialect.separator, literal=True).sum()) for column in cells
            )
        if found != cells.height * (cells.width - 1):
            return None
    return cells


def _parse_by_row(name: str, content: bytes, dialect: Dialect) -> pl.DataFrame:
    """Parse a file with stray quotes or uneven rows, and name the first row that does not fit the header."""
    least, most = width(dialect.header), len(dialect.header)
    schema = dict.fromkeys(distinct_names(dialect.header), pl.String)

    def fitted(line: int, row: list[str]) -> list[str | None]:
        if len(row) < least or width(row) > most:
            cause = (
                "is the file cut off, or a separator missing"
                if len(row) < least
                else "does a value lack quotes"
            )
            raise InputError(
                f"{name}, line {line}: there are {len(row)} fields, but the header has {most}; {cause}?"
            )
        return [cell or None for cell in row[:most]] + [None] * (most - len(row))

    rows = (fitted(line, row) for line, row in _rows(content, dialect))
    parts = [pl.DataFrame(schema=schema)]
    try:
        while batch := list(islice(rows, 50_000)):
            parts.append(pl.DataFrame(batch, schema=schema, orient="row"))
    except csv.Error as error:
        raise InputError(f"{name}, {error}") from None
    return pl.concat(parts, rechunk=True)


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
        raise csv.Error(
            f"line {line}: a quote opens here and is not closed at the end of its field."
        ) from None


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", errors="ignore", newline="\n")
