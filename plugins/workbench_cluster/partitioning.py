"""A table in many files as a partitioned log: rows go to a partition by their case, and are read there as ever."""

import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any

import polars as pl

import workbench_formats as formats
from workbench import EventLog, InputError, Notes, PartitionedLog, encode
from workbench.toolkit import merged_notes
from workbench_cluster.chunks import ROWS_PER_FILE, Chunk, places_of
from workbench_cluster.dask_client import DaskPartitions, client_for, gathered
from workbench_cluster.sampling import Partition, read_partition, sample_rows
from workbench_formats import LogOptions, Offsets, Sheet

PARTITION_CELLS = 8_000_000
_ORIGIN, _PARTITION = "\0origin", "\0partition"


@dataclass(frozen=True)
class Piece:
    """A sheet whose rows, with their origins, are compressed so that Dask knows their size."""

    empty: Sheet
    rows: bytes

    @classmethod
    def of(cls, sheet: Sheet, rows: pl.DataFrame) -> "Piece":
        buffer = io.BytesIO()
        rows.write_ipc(buffer, compression="zstd", compat_level=pl.CompatLevel.oldest())
        return cls(replace(sheet, cells=pl.DataFrame(), place=str), buffer.getvalue())

    def sheet(self) -> Sheet:
        return replace(self.empty, cells=pl.read_ipc(io.BytesIO(self.rows)))

    def __sizeof__(self) -> int:
        return len(self.rows)


Sample = tuple[Piece, Offsets]
"""The sample rows of a chunk or of the whole table, and the offsets of all its times."""


@dataclass(frozen=True)
class Outcome:
    """What reading one partition found."""

    notes: Notes = ()
    case_columns: frozenset[str] = frozenset()
    cases: int = 0


def read_partitions(
    name: str,
    notes: Notes,
    chunks: Sequence[Chunk],
    scheduler: Any,
    roles: dict[str, str],
    options: LogOptions,
) -> PartitionedLog:
    """Return the log that one process would make of the whole table. Its first chunk gave the `roles`."""
    client = client_for(scheduler)
    from dask import delayed

    cells = sum(chunk.cells for chunk in chunks)
    count = max(ceil(cells / PARTITION_CELLS), min(2 * len(client.nthreads()), ceil(cells / 1_000)))
    mixed = len({chunk.schema for chunk in chunks}) > 1
    options = replace(options, columns=options.columns | roles)
    split = delayed(partial(_split, roles, options, mixed, count), nout=count + 1)
    of_chunks = [split(delayed(chunk, traverse=False)) for chunk in chunks]
    sample = delayed(_merge_samples)([pieces[count] for pieces in of_chunks], name, roles, mixed)
    build, all_chunks = delayed(partial(_build, options), nout=2), delayed(chunks, traverse=False)
    built = [build([pieces[number] for pieces in of_chunks], sample, all_chunks) for number in range(count)]
    futures = client.compute([part for pair in built for part in pair])
    outcomes: list[Outcome] = gathered(client, futures[1::2], f"Reading {name}")
    parts = [part for part, outcome in zip(futures[::2], outcomes, strict=True) if outcome.cases]
    if not parts:
        raise InputError(f"{name} has no row that can be read.")
    notes += merged_notes(outcome.notes for outcome in outcomes)
    partitions = DaskPartitions(client, parts)
    case_columns = {outcome.case_columns for outcome in outcomes if outcome.cases}
    if len(case_columns) > 1:
        partitions = partitions.then(partial(_with_case_columns, frozenset.intersection(*case_columns)))
    return PartitionedLog(partitions, notes=notes)


def _split(roles: dict[str, str], options: LogOptions, mixed: bool, count: int, chunk: Chunk) -> list[Any]:
    """Return a piece for each partition, and then the chunk's sample."""
    sheet = formats.trimmed(chunk.read())
    if sheet.cells.is_empty():
        return [None] * (count + 1)
    for column in (roles["case"], roles["activity"]):
        if column not in sheet.cells.columns:
            remedy = "Give all the same columns."
            raise InputError(f"{sheet.name} lacks '{column}', which the first file has. {remedy}")
    rows = sheet.cells.with_columns((chunk.origin + pl.int_range(pl.len())).alias(_ORIGIN))
    partition = sheet.text(roles["case"]).str.strip_suffix(".0").hash(0) % count
    numbered = rows.with_columns(partition.alias(_PARTITION))
    parts = numbered.partition_by(_PARTITION, as_dict=True, include_key=False)
    pieces = [Piece.of(sheet, parts[number,]) if (number,) in parts else None for number in range(count)]
    sample = Piece.of(sheet, rows[sample_rows(sheet, roles, mixed)])
    return [*pieces, (sample, formats.count_offsets(sheet, roles, options))]


def _merge_samples(samples: Sequence[Sample | None], name: str, roles: dict[str, str], mixed: bool) -> Sample:
    pieces, offsets = zip(*filter(None, samples), strict=True)
    sheet = formats.stacked(name, [piece.sheet() for piece in pieces])
    rows = sample_rows(replace(sheet, cells=sheet.cells.drop(_ORIGIN)), roles, mixed)
    return Piece.of(sheet, sheet.cells[rows]), sum(offsets, Offsets())


def _build(
    options: LogOptions, pieces: Sequence[Piece | None], sample: Sample, chunks: Sequence[Chunk]
) -> tuple[bytes | None, Outcome]:
    """Return a partition's log as bytes, and what reading it found."""
    sheets = [piece.sheet() for piece in pieces if piece]
    if not sheets:
        return None, Outcome()
    sample_piece, offsets = sample
    sampled = sample_piece.sheet()
    whole = formats.stacked(sampled.name, [*sheets, sampled])
    origins, place_of = whole.cells[_ORIGIN], places_of(chunks)
    sheet = replace(
        sampled,
        cells=whole.cells[sampled.cells.columns].drop(_ORIGIN),
        untyped=whole.untyped,
        files=origins // ROWS_PER_FILE,
        place=lambda row: place_of(origins[row]),
    )
    partition = Partition(**vars(sheet), origins=origins, own_rows=len(origins) - sampled.cells.height)
    log = read_partition(partition, offsets, options)
    return encode(replace(log, notes=())), Outcome(log.notes, frozenset(log.cases.columns), log.cases.height)


def _with_case_columns(constant: Collection[str], part: EventLog) -> EventLog:
    """Return a partition whose events have the attributes that change within a case of any partition."""
    varying = [name for name in part.cases.columns if name not in constant]
    of_events = [part.cases[name][part.events["case"]].alias(f"case:{name}") for name in varying]
    return replace(part, cases=part.cases.drop(varying), events=part.events.with_columns(of_events))
