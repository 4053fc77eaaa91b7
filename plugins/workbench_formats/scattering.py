"""A table in many files as a partitioned log: rows go to a partition by their case, and are read there as ever."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import polars as pl

from workbench import InputError, PartitionedLog, encode, listing, merged_notes
from workbench_formats.cluster import DaskPartitions, client_for, gathered
from workbench_formats.folders import Chunk, Scattered, stacked
from workbench_formats.lifecycle import has_pairs
from workbench_formats.sheet import Sheet
from workbench_formats.times import iso_times, read_times

PARTITION_CELLS = 8_000_000
MAX_WITNESSES = 20_000
ROW = PartitionedLog.FIRST_ROW

Piece = tuple[Sheet, bytes]
"""What a chunk says of itself, and one partition's rows of it."""


def partitioned(
    table: Scattered, roles: Mapping[str, str], options: dict[str, Any], read: Callable[..., Any]
) -> PartitionedLog:
    """What holds for the whole table is settled first: its roles, whether it has pairs, and how it writes dates."""
    client = client_for(table.scheduler)
    from dask import delayed

    cells = sum(each.cells for each in table.chunks)
    count = max(ceil(cells / PARTITION_CELLS), min(2 * len(client.nthreads()), ceil(cells / 1_000)))
    split = [
        delayed(_split, nout=count + 1)(delayed(chunk, traverse=False), at, dict(roles), count)
        for at, chunk in enumerate(table.chunks)
    ]
    witnesses = delayed(_settled)([each[count] for each in split], table.name, dict(roles), options)
    chunks = delayed(table.chunks, traverse=False)
    built = [
        delayed(_build, nout=2)([each[at] for each in split], chunks, table.name, witnesses, read)
        for at in range(count)
    ]
    futures = client.compute([part for each in built for part in each])
    notes = gathered(client, futures[1::2], f"Reading {table.name}")
    parts = [part for part, own in zip(futures[::2], notes, strict=True) if own is not None]
    return PartitionedLog(
        DaskPartitions(client, parts), notes=(*table.notes, *merged_notes(filter(None, notes)))
    )


def _split(chunk: Chunk, number: int, roles: Mapping[str, str], count: int) -> list[Any]:
    """Return a piece for each partition, and then a few rows that bear witness to the transitions and dates."""
    sheet = chunk.read()
    if sheet.cells.is_empty():
        return [None] * (count + 1)
    if lacking := [name for name in roles.values() if name not in sheet.cells.columns]:
        raise InputError(
            f"{sheet.name} lacks {listing(lacking)}, which the first file has. Give all the same columns."
        )
    rows = sheet.cells.with_columns(
        sheet.text(roles["case"]), (pl.int_range(pl.len()) + (number << 32)).alias(ROW)
    )
    parts = rows.with_columns((pl.col(roles["case"]).hash(0) % count).alias("\0")).partition_by(
        "\0", as_dict=True, include_key=False
    )
    about = replace(sheet, cells=pl.DataFrame(), place=str)
    witnesses = {
        role: _witnesses(sheet.cells[roles[role]], role)
        for role in ("transition", "timestamp", "start")
        if role in roles
    }
    return [*((about, _packed(parts[at,])) if (at,) in parts else None for at in range(count)), witnesses]


def _packed(rows: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    rows.write_ipc(buffer, compression="zstd", compat_level=pl.CompatLevel.oldest())
    return buffer.getvalue()


def _witnesses(column: pl.Series, role: str) -> list[str]:
    if role != "transition":
        if column.dtype != pl.String or iso_times(column.drop_nulls().head(1_000)) is not None:
            return []
        column = column.filter(column.str.head(10).is_first_distinct())
    return column.drop_nulls().unique(maintain_order=True).head(MAX_WITNESSES).cast(pl.String).to_list()


def _settled(
    witnesses: Sequence[Mapping[str, list[str]] | None],
    name: str,
    roles: Mapping[str, str],
    options: dict[str, Any],
) -> dict[str, Any]:
    def seen(*of: str) -> pl.Series:
        values = {
            value: None for each in filter(None, witnesses) for role in of for value in each.get(role, ())
        }
        return pl.Series(roles.get(of[0], of[-1]), list(values), pl.String)

    def as_read(day_first: bool | None) -> pl.Series | None:
        try:
            return read_times(
                Sheet(name=name, cells=dates.to_frame()), {"timestamp": dates}, "UTC", day_first, []
            )["timestamp"]
        except ValueError:
            return None  # The partitions will say what is wrong, and where.

    settled: dict[str, Any] = dict.fromkeys(("timestamp", "start", "resource", "transition"), "") | dict(
        roles
    )
    dates = seen("timestamp", "start")
    if options["day_first"] is None and len(dates) and (recognised := as_read(None)) is not None:
        settled["day_first"] = (given := as_read(True)) is not None and given.equals(recognised)
    return options | settled | {"paired": has_pairs(seen("transition"))}


def _build(
    pieces: Sequence[Piece | None],
    chunks: Sequence[Chunk],
    name: str,
    options: dict[str, Any],
    read: Callable[..., Any],
) -> tuple[bytes | None, tuple[str, ...] | None]:
    sheets = [replace(about, cells=pl.read_ipc(io.BytesIO(rows))) for about, rows in filter(None, pieces)]
    if not sheets:
        return None, None

    def place(row: int) -> str:
        number, within = divmod(rows[row], 1 << 32)
        return f"{chunks[number].file.name}, {chunks[number].read().place(within)}"

    whole, options = stacked(name, sheets, place), dict(options)
    rows = whole.cells[ROW]
    log = read(replace(whole, cells=whole.cells.drop(ROW), paired=options.pop("paired")), **options)
    firsts = rows.filter(whole.cells[options["case"]].is_first_distinct())
    return encode(replace(log, cases=log.cases.with_columns(firsts), notes=())), log.notes
