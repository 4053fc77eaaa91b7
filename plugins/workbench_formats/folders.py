"""A folder or a glob of Parquet and CSV files, as one table."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib.util import find_spec
from os import environ
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, ClassVar
from urllib.parse import unquote

import polars as pl
from annotated_types import Len

from workbench import Address, File, InputError, reader
from workbench.toolkit import listing
from workbench_formats.delimited import read_csv
from workbench_formats.frames import parquet_errors, parquet_sheet
from workbench_formats.sheet import BadRows, Sheet

TEXT, PARQUET = (".csv", ".tsv"), (".parquet", ".pq")
MAX_CELLS_IN_MEMORY = 50_000_000
CHUNK_CELLS = 6_000_000
BYTES_A_CELL = 8


@dataclass(frozen=True)
class Chunk:
    """What one task reads: a CSV file, or some rows of a Parquet file."""

    file: File
    origin: int
    """Its first row's place in the whole table, as in `Sheet.origins`."""
    cells: int
    """Exact for Parquet, else a guess."""
    schema: str
    """The same for files whose columns have the same types."""
    parse: Callable[[File], Sheet] = field(compare=False)

    def read(self) -> Sheet:
        sheet = _with_folder_columns(self.parse(self.file))
        origins = pl.int_range(self.origin, self.origin + sheet.cells.height, eager=True)
        return replace(sheet, trace_column=None, origins=origins)

    @staticmethod
    def places(chunks: Sequence["Chunk"]) -> Callable[[int], str]:
        """Return a function that tells where the user finds the row of an origin."""

        @cache
        def places_in(chunk: Chunk) -> Callable[[int], str]:
            return chunk.read().place

        def place(origin: int) -> str:
            chunk = next(chunk for chunk in reversed(chunks) if chunk.origin <= origin)
            return f"{chunk.file.name}, {places_in(chunk)(origin - chunk.origin)}"

        return place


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
    header: bool | None = None,
    bad_rows: BadRows = "refuse",
    scheduler: Address = None,
) -> Sheet:
    """Read the files one after another, in the natural order of their names.

    Args:
        separator: The character between the fields of a CSV file. Recognised by default.
        encoding: The encoding of a CSV file, such as cp1252. Recognised by default.
        header: Whether the table has a row of headings. Recognised by default.
        bad_rows: 'skip' leaves out the rows that cannot be read, and lists them in the notes.
        scheduler: For a folder or a glob, the address of the Dask scheduler that is to read it.
    """
    files, notes = _data_files(folder)
    parse_text = partial(read_csv, separator=separator, encoding=encoding, header=header, bad_rows=bad_rows)
    chunks = [
        chunk
        for number, file in enumerate(files)
        for chunk in _chunks(file, number * Sheet.ROWS_A_FILE, parse_text)
    ]
    if not chunks:
        raise InputError(f"The files of {folder.name} have no rows.")
    scheduler = scheduler or environ.get("WORKBENCH_SCHEDULER") or _open_client()
    if scheduler or (sum(chunk.cells for chunk in chunks) > MAX_CELLS_IN_MEMORY and find_spec("distributed")):
        first = (
            next((sheet for chunk in chunks if (sheet := chunk.read()).cells.height), None)
            or chunks[0].read()
        )
        return Scattered(
            **{**vars(first), "name": folder.name, "notes": tuple(notes)}, chunks=chunks, scheduler=scheduler
        )
    places = Chunk.places(chunks)
    whole = stacked(folder.name, [chunk.read() for chunk in chunks], lambda row: places(origins[row]))
    assert whole.origins is not None
    origins = whole.origins
    return whole.noting(*notes)


def stacked(name: str, sheets: Sequence[Sheet], place: Callable[[int], str]) -> Sheet:
    """Columns are matched by name. Where files disagree on a column's type, it is text and is typed again."""
    filled = [sheet for sheet in sheets if sheet.cells.height] or sheets[:1]
    kinds: dict[str, set[pl.DataType]] = {}
    for column in (column for sheet in filled for column in sheet.cells if column.count()):
        kinds.setdefault(column.name, set()).add(column.dtype)
    mixed = {column for column, own in kinds.items() if len(own) > 1}

    def alike(sheet: Sheet) -> pl.DataFrame:
        empty = [column.name for column in sheet.cells if column.name in kinds and not column.count()]
        texts = [sheet.text(column) for column in sheet.cells.columns if column in mixed]
        return sheet.cells.with_columns(texts).with_columns(pl.lit(None).alias(column) for column in empty)

    return replace(
        filled[0],
        name=name,
        cells=pl.concat(map(alike, filled), how="diagonal_relaxed", rechunk=True),
        place=place,
        untyped=frozenset(mixed).union(*(sheet.untyped for sheet in filled)),
        is_saved_log=all(sheet.is_saved_log for sheet in filled),
        origins=pl.concat((sheet.origins for sheet in filled if sheet.origins is not None), rechunk=True),
        notes=tuple(dict.fromkeys(note for sheet in sheets for note in sheet.notes)),
    )


def _data_files(folder: File) -> tuple[list[File], list[str]]:
    """Return the files that hold the table, and notes. To Spark and Hive, a folder named `_…` holds no data."""
    members = folder.members()
    folders = {file.name: PurePosixPath(file.name).parts[:-1] for file in members}
    if any("_delta_log" in parts for parts in folders.values()):
        raise InputError(
            f"{folder.name} is a Delta table, whose files also hold rows that were replaced or deleted. "
            "Export it as Parquet."
        )
    hidden = [
        name for name, parts in folders.items() if any(part[0] == "_" and "=" not in part for part in parts)
    ]
    shown = [file for file in members if file.name not in hidden]
    files = [file for file in shown if file.suffix in TEXT + PARQUET]
    notes = [f"{len(files):,} files were read as one table."]
    if hidden:
        notes.append(f"Set aside as lying in a folder whose name begins with '_': {listing(hidden, most=4)}.")
    others = [file.name for file in shown if file.suffix not in TEXT + PARQUET]
    if others := [name for name in others if not PurePosixPath(name).name.startswith("_")]:
        notes.append(f"Set aside as neither CSV nor Parquet: {listing(others, most=4)}.")
    return files, notes


def _with_folder_columns(sheet: Sheet) -> Sheet:
    """A file in the folder `plant=A` has the column `plant`, as Hive and Spark partition their tables."""
    pairs = (unquote(part).partition("=") for part in PurePosixPath(sheet.name).parts[:-1])
    values = {key: value for key, sign, value in pairs if key and sign and key not in sheet.cells.columns}
    columns = (
        pl.lit(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pl.String).alias(key)
        for key, value in values.items()
    )
    return replace(sheet, cells=sheet.cells.with_columns(columns), untyped=sheet.untyped.union(values))


def _chunks(file: File, origin: int, parse_text: Callable[[File], Sheet]) -> list[Chunk]:
    assert isinstance(file.content, Path)
    path = file.content.resolve()  # Workers have directories of their own.
    file = File(file.name, path)
    if file.suffix in TEXT:
        size = path.stat().st_size * (8 if path.suffix == ".gz" else 1)
        return [Chunk(file, origin, size // BYTES_A_CELL, "text", parse_text)]
    with parquet_errors(file):
        table = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        rows, schema = table.select(pl.len()).collect().item(), table.collect_schema()
    width = max(1, len(schema))
    step = max(1, CHUNK_CELLS // width)
    return [
        Chunk(
            file,
            origin + first,
            min(step, rows - first) * width,
            str(sorted(schema.items())),
            partial(parquet_sheet, first=first, rows=step),
        )
        for first in range(0, rows, step)
    ]


def _open_client() -> Any:
    """Return the Dask client that the user has opened, if any."""
    try:
        return sys.modules["distributed"].default_client()
    except (KeyError, ValueError):
        return None
