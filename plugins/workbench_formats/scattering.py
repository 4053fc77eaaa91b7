"""A table in many files as a partitioned log: rows go to a partition by their case, and are read there as ever."""

import io
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any

import polars as pl

from workbench import EventLog, InputError, PartitionedLog, encode, merged_notes
from workbench.toolkit import listing
from workbench_formats.cluster import DaskPartitions, client_for, gathered
from workbench_formats.event_times import time_column
from workbench_formats.folders import Chunk, Scattered, stacked
from workbench_formats.names import trimmed
from workbench_formats.sheet import Offsets, Sheet
from workbench_formats.witnesses import witnesses_of
from workbench_formats.zones import offsets_of

PARTITION_CELLS = 8_000_000
_ORIGIN = "\0origin"


@dataclass(frozen=True)
class Piece:
    """Some rows of a chunk, compressed so that Dask knows their size, and what the chunk says of itself."""

    about: Sheet
    rows: bytes

    @classmethod
    def of(cls, about: Sheet, rows: pl.DataFrame) -> "Piece":
        """The `rows` are some of `_with_origins(about)`."""
        buffer = io.BytesIO()
        rows.write_ipc(buffer, compression="zstd", compat_level=pl.CompatLevel.oldest())
        return cls(replace(about, cells=pl.DataFrame(), origins=None, place=str), buffer.getvalue())

    def sheet(self) -> Sheet:
        rows = pl.read_ipc(io.BytesIO(self.rows))
        return replace(self.about, cells=rows.drop(_ORIGIN), origins=rows[_ORIGIN])

    def __sizeof__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class Outcome:
    """What reading one partition found."""

    notes: tuple[str, ...]
    case_columns: list[str]
    cases: int


def partitioned(
    table: Scattered,
    roles: Mapping[str, str],
    pattern: str | None,
    read: Callable[[Sheet], EventLog],
) -> PartitionedLog:
    """Return the log that `read` would make of the whole table. Its first chunk gave the `roles`."""
    client = client_for(table.scheduler)
    from dask import delayed

    cells = sum(chunk.cells for chunk in table.chunks)
    count = max(ceil(cells / PARTITION_CELLS), min(2 * len(client.nthreads()), ceil(cells / 1_000)))
    mixed = len({chunk.schema for chunk in table.chunks}) > 1
    split = [
        delayed(_split, nout=count + 1)(delayed(chunk, traverse=False), dict(roles), pattern, mixed, count)
        for chunk in table.chunks
    ]
    witnesses = delayed(_witnesses)([pieces[count] for pieces in split], table.name, dict(roles), mixed)
    chunks = delayed(table.chunks, traverse=False)
    built = [
        delayed(_build, nout=2)([pieces[number] for pieces in split], witnesses, chunks, read)
        for number in range(count)
    ]
    futures = client.compute([part for pair in built for part in pair])
    outcomes = gathered(client, futures[1::2], f"Reading {table.name}")
    filled = [
        (part, found) for part, found in zip(futures[::2], outcomes, strict=True) if found and found.cases
    ]
    if not filled:
        raise InputError(f"{table.name} has no row that can be read.")
    notes = (*table.notes, *merged_notes(found.notes for found in outcomes if found))
    log = PartitionedLog(DaskPartitions(client, [part for part, _ in filled]), notes=notes)
    constant = set.intersection(*(set(found.case_columns) for _, found in filled))
    if all(set(found.case_columns) == constant for _, found in filled):
        return log
    return log.then(partial(_with_case_columns, constant))


def _with_origins(sheet: Sheet) -> pl.DataFrame:
    return sheet.cells.with_columns(pl.lit(sheet.origins).alias(_ORIGIN))


def _split(chunk: Chunk, roles: Mapping[str, str], pattern: str | None, mixed: bool, count: int) -> list[Any]:
    """Return a piece for each partition, and then the chunk's witnesses with the offsets of its times."""
    sheet = trimmed(chunk.read())
    if sheet.cells.is_empty():
        return [None] * (count + 1)
    for role in ("case", "activity"):
        if roles[role] not in sheet.cells.columns:
            raise InputError(
                f"{sheet.name} lacks {listing([roles[role]])}, which the first file has. Give all the same columns."
            )
    rows = _with_origins(sheet)
    partition = sheet.text(roles["case"]).str.strip_suffix(".0").hash(0) % count
    parts = rows.with_columns(partition.alias("\0")).partition_by("\0", as_dict=True, include_key=False)
    pieces = [Piece.of(sheet, parts[number,]) if (number,) in parts else None for number in range(count)]
    times = time_column(roles)
    offsets = offsets_of(sheet.cells[times], pattern) if times in sheet.cells.columns else Offsets()
    return [*pieces, (Piece.of(sheet, rows[witnesses_of(sheet, roles, mixed=mixed)]), offsets)]


def _witnesses(
    of_chunks: Sequence[tuple[Piece, Offsets] | None], name: str, roles: Mapping[str, str], mixed: bool
) -> Piece:
    """Return the witnesses of the whole table, with the offsets of all its times."""
    pieces, offsets = zip(*filter(None, of_chunks), strict=True)
    sheet = stacked(name, [piece.sheet() for piece in pieces], str)
    sheet = sheet.taking(witnesses_of(sheet, roles, mixed=mixed))
    return Piece.of(replace(sheet, offsets=sum(offsets, Offsets())), _with_origins(sheet))


def _build(
    pieces: Sequence[Piece | None], of_all: Piece, chunks: Sequence[Chunk], read: Callable[[Sheet], EventLog]
) -> tuple[bytes | None, Outcome | None]:
    sheets = [piece.sheet() for piece in pieces if piece]
    if not sheets:
        return None, None
    witnesses = of_all.sheet()
    whole = stacked(witnesses.name, [*sheets, witnesses], str)
    origins, places = whole.origins, Chunk.places(chunks)
    assert origins is not None
    log = read(
        replace(
            witnesses,
            cells=whole.cells[witnesses.cells.columns],
            untyped=whole.untyped,
            origins=origins,
            witnesses=witnesses.cells.height,
            place=lambda row: places(origins[row]),
        )
    )
    return encode(replace(log, notes=())), Outcome(log.notes, log.cases.columns, log.cases.height)


def _with_case_columns(constant: Collection[str], part: EventLog) -> EventLog:
    """An attribute that changes within a case of any partition is the events' in all of them."""
    varying = [name for name in part.cases.columns if name not in constant]
    of_events = [part.cases[name][part.events["case"]].alias(f"case:{name}") for name in varying]
    return replace(part, cases=part.cases.drop(varying), events=part.events.with_columns(of_events))
