"""A folder's files cut into the work of single tasks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import workbench_formats as formats
from workbench import File
from workbench_formats import Sheet

CHUNK_CELLS = 6_000_000
BYTES_PER_CELL = 8
ROWS_PER_FILE = 2**40
"""A row's origin is the number of its file times this, plus its number in that file."""


@dataclass(frozen=True)
class Chunk:
    """What one task reads: a CSV file, or some rows of a Parquet file."""

    file: File
    origin: int
    """That of its first row."""
    cells: int
    """Exact for Parquet, else a guess."""
    schema: str
    """The same for files whose columns have the same types."""
    parse: Callable[[File], Sheet] = field(compare=False)

    def read(self) -> Sheet:
        return formats.as_part_of_folder(self.parse(self.file))


def chunks_of(files: Sequence[File], read_text: Callable[[File], Sheet]) -> Iterator[Chunk]:
    for number, given in enumerate(files):
        assert isinstance(given.content, Path)
        path = given.content.resolve()  # Workers have directories of their own.
        file, origin = File(given.name, path), number * ROWS_PER_FILE
        if file.suffix in formats.TEXT_SUFFIXES:
            size = path.stat().st_size * (8 if path.suffix == ".gz" else 1)
            yield Chunk(file, origin, size // BYTES_PER_CELL, "text", read_text)
            continue
        rows, schema = formats.parquet_shape(file)
        width = max(1, len(schema))
        step = max(1, CHUNK_CELLS // width)
        for first in range(0, rows, step):
            parse = partial(formats.parquet_sheet, first=first, rows=step)
            cells = min(step, rows - first) * width
            yield Chunk(file, origin + first, cells, str(sorted(schema.items())), parse)


def places_of(chunks: Sequence[Chunk]) -> Callable[[int], str]:
    """Return a function that tells where the user finds the row of an origin."""

    @cache
    def places_in(chunk: Chunk) -> Callable[[int], str]:
        return chunk.read().place

    def place(origin: int) -> str:
        chunk = next(chunk for chunk in reversed(chunks) if chunk.origin <= origin)
        return f"{chunk.file.name}, {places_in(chunk)(origin - chunk.origin)}"

    return place
