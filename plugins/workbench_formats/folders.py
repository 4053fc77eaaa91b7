"""A folder or a glob of Parquet and CSV files, as one table."""

import sys
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import accumulate
from os import environ
from pathlib import Path
from typing import Annotated, Any, ClassVar

import polars as pl
from annotated_types import Len

from workbench import Address, File, InputError, listing, reader
from workbench_formats.delimited import read_csv
from workbench_formats.frames import parquet_errors, parquet_sheet
from workbench_formats.sheet import Sheet

TEXT, PARQUET = (".csv", ".tsv"), (".parquet", ".pq")
MAX_CELLS_IN_MEMORY = 50_000_000
CHUNK_CELLS = 6_000_000
BYTES_A_CELL = 8


@dataclass(frozen=True)
class Chunk:
    """What one task reads: a CSV file, or some rows of a Parquet file."""

    file: File
    cells: int
    """Exact for Parquet, else a guess."""
    rows: tuple[int, int] | None = None
    separator: str | None = None
    encoding: str | None = None

    def read(self) -> Sheet:
        if self.rows is None:
            return read_csv(self.file, separator=self.separator, encoding=self.encoding)
        first, count = self.rows
        sheet = parquet_sheet(self.file, first, count)
        return replace(sheet, trace_column=None, place=lambda row: f"row {first + row + 1:,}")


@dataclass(frozen=True, kw_only=True)
class Scattered(Sheet):
    """A table that is left to a cluster to read. Its cells are only its first chunk's."""

    noun: ClassVar[str] = "an event log"

    chunks: Sequence[Chunk]
    scheduler: Any


@reader(*TEXT, *PARQUET, many="folder")
def read_folder(
    folder: File,
    *,
    separator: Annotated[str, Len(1, 1)] | None = None,
    encoding: str | None = None,
    scheduler: Address = None,
) -> Sheet:
    """Read the files one after another, in the order of their names.

    Args:
        separator: The character between the fields of a CSV file. Recognised by default.
        encoding: The encoding of a CSV file, such as cp1252. Recognised by default.
        scheduler: For a folder or a glob, the address of the Dask scheduler that is to read it.
    """
    members = folder.members()
    files = [each for each in members if each.suffix in TEXT + PARQUET]
    chunks = [chunk for each in files for chunk in _chunks(each, separator, encoding)]
    if not chunks:
        raise InputError(f"The files of {folder.name} have no rows.")
    notes = [f"{len(files):,} files were read as one table."]
    if others := [
        each.name for each in members if each.suffix not in TEXT + PARQUET and not each.name.startswith("_")
    ]:
        notes.append(f"Set aside as neither CSV nor Parquet: {listing(others, most=4)}.")
    scheduler = scheduler or environ.get("WORKBENCH_SCHEDULER") or _open_client()
    if scheduler or (sum(each.cells for each in chunks) > MAX_CELLS_IN_MEMORY and find_spec("distributed")):
        first = (
            next((sheet for each in chunks if (sheet := each.read()).cells.height), None) or chunks[0].read()
        )
        return Scattered(
            **{**vars(first), "name": folder.name, "notes": tuple(notes)}, chunks=chunks, scheduler=scheduler
        )
    sheets = [each.read() for each in chunks]
    starts = list(accumulate((each.cells.height for each in sheets), initial=0))

    def place(row: int) -> str:
        at = bisect_right(starts, row) - 1
        return f"{sheets[at].name}, {sheets[at].place(row - starts[at])}"

    return stacked(folder.name, sheets, place).noting(*notes)


def stacked(name: str, sheets: Sequence[Sheet], place: Callable[[int], str]) -> Sheet:
    """Columns are matched by name. Where files disagree on a column's type, it is text and is typed again."""
    filled = [each for each in sheets if each.cells.height] or sheets[:1]
    kinds: dict[str, set[pl.DataType]] = {}
    for column in (column for each in filled for column in each.cells if column.count()):
        kinds.setdefault(column.name, set()).add(column.dtype)
    mixed = {column for column, own in kinds.items() if len(own) > 1}

    def alike(sheet: Sheet) -> pl.DataFrame:
        empty = (
            pl.lit(None).alias(each.name) for each in sheet.cells if each.name in kinds and not each.count()
        )
        return sheet.cells.with_columns(empty).with_columns(
            sheet.text(each) for each in mixed & set(sheet.cells.columns)
        )

    return replace(
        filled[0],
        name=name,
        cells=pl.concat(map(alike, filled), how="diagonal_relaxed", rechunk=True),
        place=place,
        untyped=frozenset(mixed).union(*(each.untyped for each in filled)),
        notes=tuple(dict.fromkeys(note for each in sheets for note in each.notes)),
    )


def _chunks(file: File, separator: str | None, encoding: str | None) -> list[Chunk]:
    assert isinstance(file.content, Path)
    path = file.content.resolve()  # Workers have directories of their own.
    file = File(file.name, path)
    if file.suffix in TEXT:
        return [
            Chunk(
                file,
                path.stat().st_size * (8 if path.suffix == ".gz" else 1) // BYTES_A_CELL,
                None,
                separator,
                encoding,
            )
        ]
    with parquet_errors(file):
        table = pl.scan_parquet(path, glob=False)
        rows, width = table.select(pl.len()).collect().item(), max(1, len(table.collect_schema()))
    step = max(1, CHUNK_CELLS // width)
    return [Chunk(file, min(step, rows - first) * width, (first, step)) for first in range(0, rows, step)]


def _open_client() -> Any:
    """Return the Dask client that the user has opened, if any."""
    try:
        return sys.modules["distributed"].default_client()
    except (KeyError, ValueError):
        return None
