"""The reader that leaves a large folder to a cluster, and the writer that brings its log back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from os import environ

import workbench_formats as formats
from workbench import Address, File, Notes, PartitionedLog, writer
from workbench_cluster.chunks import chunks_of
from workbench_cluster.dask_client import open_client
from workbench_cluster.partitioning import read_partitions

MAX_CELLS_IN_MEMORY = 50_000_000


def read_large_folder(
    name: str, files: list[File], notes: Notes, read_text: Callable[[File], formats.Sheet], scheduler: Address
) -> formats.RemoteSheet | None:
    """Return a folder's first rows with the way to read it on a cluster, if it is large or a scheduler is given."""
    chunks = list(chunks_of(files, read_text))
    scheduler = scheduler or environ.get("WORKBENCH_SCHEDULER") or open_client()
    is_large = sum(chunk.cells for chunk in chunks) > MAX_CELLS_IN_MEMORY and find_spec("distributed")
    if not chunks or not (scheduler or is_large):
        return None
    filled = (sheet for chunk in chunks if (sheet := chunk.read()).cells.height)
    first = next(filled, None) or chunks[0].read()
    read_log = partial(read_partitions, name, notes, chunks, scheduler)
    return formats.RemoteSheet(**vars(replace(first, name=name)), read_log=read_log)


formats.remote_readers.register(read_large_folder, "dask", read_large_folder)


@writer(".parquet", "application/vnd.apache.parquet")
def write_collected(log: PartitionedLog) -> bytes:
    return formats.write_log_parquet(log.collect())
