"""A folder or a glob of Parquet and CSV files, as one table."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import PurePosixPath
from urllib.parse import unquote

import polars as pl

from workbench import Address, File, InputError, Notes, Point, reader
from workbench.toolkit import listing
from workbench_formats.sheet import BadRows, RemoteSheet, Sheet
from workbench_formats.tables.delimited import Separator, read_csv
from workbench_formats.tables.frames import parquet_sheet

TEXT_SUFFIXES = (".csv", ".tsv")
FOLDER_SUFFIXES = (*TEXT_SUFFIXES, ".parquet", ".pq")

RemoteReader = Callable[[str, list[File], Notes, Callable[[File], Sheet], Address], RemoteSheet | None]
"""From a folder's name, files and notes, the reader of text and a scheduler, to a sheet; None to leave it here."""
remote_readers: Point[RemoteReader] = Point("remote reader")


@reader(*FOLDER_SUFFIXES, many="folder")
def read_folder(
    folder: File,
    *,
    separator: Separator | None = None,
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
    files, notes = data_files(folder)
    read_text = partial(read_csv, separator=separator, encoding=encoding, header=header, bad_rows=bad_rows)
    for read_remotely in remote_readers.installed.values():
        if remote := read_remotely(folder.name, files, notes, read_text, scheduler):
            return remote
    if scheduler:
        raise InputError("A scheduler needs the plugin 'cluster', which is off.")
    sheets = []
    for file in files:
        if file.suffix in TEXT_SUFFIXES:
            sheets.append(read_text(file))
        elif (sheet := parquet_sheet(file)).cells.height:
            sheets.append(sheet)
    if not sheets:
        raise InputError(f"The files of {folder.name} have no rows.")
    whole = stacked(folder.name, [as_part_of_folder(sheet) for sheet in sheets])
    numbers = [pl.repeat(number, sheet.cells.height, eager=True) for number, sheet in enumerate(sheets)]
    return replace(whole, files=pl.concat(numbers, rechunk=True), notes=notes + whole.notes)


def stacked(name: str, sheets: Sequence[Sheet]) -> Sheet:
    """Return sheets end to end, with columns matched by name. One whose types differ is text, and is typed again."""
    filled = [sheet for sheet in sheets if sheet.cells.height] or sheets[:1]
    dtypes: dict[str, set[pl.DataType]] = {}
    for column in (column for sheet in filled for column in sheet.cells if column.count()):
        dtypes.setdefault(column.name, set()).add(column.dtype)
    mixed = {column for column in dtypes if len(dtypes[column]) > 1}

    def alike(sheet: Sheet) -> pl.DataFrame:
        empty = [column.name for column in sheet.cells if column.name in dtypes and not column.count()]
        texts = [sheet.text(column) for column in sheet.cells.columns if column in mixed]
        return sheet.cells.with_columns(texts).with_columns(pl.lit(None).alias(column) for column in empty)

    first_rows = [0, *accumulate(sheet.cells.height for sheet in filled)]
    places = [(sheet.name, sheet.place) for sheet in filled]

    def place(row: int) -> str:
        number = bisect_right(first_rows, row) - 1
        file_name, place_in_file = places[number]
        return f"{file_name}, {place_in_file(row - first_rows[number])}"

    return replace(
        filled[0],
        name=name,
        cells=pl.concat(map(alike, filled), how="diagonal_relaxed", rechunk=True),
        place=place,
        untyped=frozenset(mixed).union(*(sheet.untyped for sheet in filled)),
        is_saved_log=all(sheet.is_saved_log for sheet in filled),
        notes=tuple(dict.fromkeys(note for sheet in sheets for note in sheet.notes)),
    )


def data_files(folder: File) -> tuple[list[File], Notes]:
    """Return the files that hold the table, and notes on the others."""
    members = folder.members()
    folders = {file.name: PurePosixPath(file.name).parts[:-1] for file in members}
    if any("_delta_log" in parts for parts in folders.values()):
        raise InputError(
            f"{folder.name} is a Delta table, whose files also hold rows that were replaced or deleted. "
            "Export it as Parquet."
        )
    hidden = [name for name, parts in folders.items() if any(map(_holds_no_data, parts))]
    shown = [file for file in members if file.name not in hidden]
    files = [file for file in shown if file.suffix in FOLDER_SUFFIXES]
    notes = [f"{len(files):,} files were read as one table."]
    if hidden:
        notes.append(f"Set aside as lying in a folder whose name begins with '_': {listing(hidden, most=4)}.")
    others = [file.name for file in shown if file.suffix not in FOLDER_SUFFIXES]
    if others := [name for name in others if not PurePosixPath(name).name.startswith("_")]:
        notes.append(f"Set aside as neither CSV nor Parquet: {listing(others, most=4)}.")
    return files, tuple(notes)


def _holds_no_data(folder_name: str) -> bool:
    """Tell whether a folder is one that Spark and Hive pass over, such as `_temporary`."""
    return folder_name.startswith("_") and "=" not in folder_name


def as_part_of_folder(sheet: Sheet) -> Sheet:
    """Return a file's sheet with its folders as columns: `plant=A` gives `plant`, as in Hive and Spark."""
    pairs = (unquote(part).partition("=") for part in PurePosixPath(sheet.name).parts[:-1])
    values = {key: value for key, sign, value in pairs if key and sign and key not in sheet.cells.columns}
    cells = sheet.cells.with_columns(
        pl.lit(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pl.String).alias(key)
        for key, value in values.items()
    )
    return replace(sheet, cells=cells, untyped=sheet.untyped.union(values), trace_column=None)
