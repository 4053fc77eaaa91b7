"""The reader that leaves a large folder to a cluster, and the writer that brings its log back."""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from os import environ

import workbench_formats as formats
from workbench import Address, File, PartitionedLog, reader, writer
from workbench_cluster.chunks import chunks_of
from workbench_cluster.dask_client import open_client
from workbench_cluster.partitioning import read_partitions
from workbench_formats import read_csv

MAX_CELLS_IN_MEMORY = 50_000_000


# Plugins are loaded by name, so this reader comes before that of `formats`, to which it hands the small folders.
@reader(*formats.FOLDER_SUFFIXES, many="folder")
def read_large_folder(
    folder: File,
    *,
    separator: formats.Separator | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    bad_rows: formats.BadRows = "refuse",
    scheduler: Address = None,
) -> formats.Sheet:
    """Read the files as one table: on a cluster if they are large or a scheduler is given, and else in memory.

    Args:
        separator: The character between the fields of a CSV file. Recognised by default.
        encoding: The encoding of a CSV file, such as cp1252. Recognised by default.
        header: Whether the table has a row of headings. Recognised by default.
        bad_rows: 'skip' leaves out the rows that cannot be read, and lists them in the notes.
        scheduler: For a folder or a glob, the address of the Dask scheduler that is to read it.
    """
    read_text = partial(read_csv, separator=separator, encoding=encoding, header=header, bad_rows=bad_rows)
    files, notes = formats.data_files(folder)
    chunks = list(chunks_of(files, read_text))
    scheduler = scheduler or environ.get("WORKBENCH_SCHEDULER") or open_client()
    is_large = sum(chunk.cells for chunk in chunks) > MAX_CELLS_IN_MEMORY and find_spec("distributed")
    if not chunks or not (scheduler or is_large):
        return formats.read_folder(folder, **read_text.keywords)
    filled = (sheet for chunk in chunks if (sheet := chunk.read()).cells.height)
    first = next(filled, None) or chunks[0].read()
    read_log = partial(read_partitions, folder.name, notes, chunks, scheduler)
    return formats.RemoteSheet(**vars(replace(first, name=folder.name)), read_log=read_log)


@writer(".parquet", "application/vnd.apache.parquet")
def write_collected(log: PartitionedLog) -> bytes:
    return formats.write_log_parquet(log.collect())
