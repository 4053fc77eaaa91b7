"""Tables whose columns already have types: Parquet files, polars frames and pandas frames."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol, runtime_checkable

import polars as pl

from workbench import File, InputError, conversion, reader
from workbench_formats.sheet import Sheet, distinct_names
from workbench_formats.tables.saved_files import PARQUET_KEY

_MIXED_TYPES = ("mixed", "mixed-integer", "datetime", "unknown-array")


@runtime_checkable
class PandasFrame(Protocol):
    """Knows a pandas frame by its methods, so that pandas is only imported by those who use it."""

    def reset_index(self) -> Any: ...
    def itertuples(self) -> Any: ...


@reader(".parquet", ".pq", recognises=lambda head: head.startswith(b"PAR1"))
def read_parquet(file: File) -> Sheet:
    return parquet_sheet(File(file.name, file.read()))


@contextmanager
def _parquet_errors(file: File) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        raise InputError(f"{file.name} is cut off or is no Parquet file ({error}).") from None


def _scan(file: File) -> pl.LazyFrame:
    return pl.scan_parquet(file.content, glob=False, hive_partitioning=False)


def parquet_shape(file: File) -> tuple[int, pl.Schema]:
    """Return a Parquet file's number of rows and its columns, without reading those."""
    with _parquet_errors(file):
        table = _scan(file)
        return table.select(pl.len()).collect().item(), table.collect_schema()


def parquet_sheet(file: File, first: int = 0, rows: int | None = None) -> Sheet:
    """Return some rows of a Parquet file, with what Workbench declared if it saved them as a log."""
    source = io.BytesIO(file.content) if isinstance(file.content, bytes) else file.content
    with _parquet_errors(file):
        cells = _scan(file).slice(first, rows).collect()
        declared = json.loads(pl.read_parquet_metadata(source).get(PARQUET_KEY, "{}"))
    return Sheet(
        name=file.name,
        cells=cells,
        place=lambda row: f"row {first + row + 1:,}",
        declared=tuple(declared.get("plain", ())),
        trace_column=declared.get("trace") if declared.get("trace") in cells.columns else None,
        attributes=declared.get("attributes", {}),
        timezone=declared.get("timezone"),
        is_saved_log=bool(declared),
    )


@conversion
def sheet_of_polars(frame: pl.DataFrame) -> Sheet:
    return Sheet(name="The frame", cells=frame)


@conversion
def collect(frame: pl.LazyFrame) -> pl.DataFrame:
    return frame.collect()


@conversion
def sheet_of_pandas(frame: PandasFrame) -> Sheet:
    """Named index levels become columns, and a column of mixed Python objects becomes text."""
    import pandas

    table: pandas.DataFrame = frame
    if levels := [name for name in table.index.names if name is not None and name not in table.columns]:
        table = table.reset_index(levels)
    columns = []
    for _, column in table.items():
        is_mixed = pandas.api.types.infer_dtype(column) in _MIXED_TYPES
        try:
            columns.append(pl.from_pandas(column.astype("string") if is_mixed else column))
        except OverflowError:  # Whole numbers past 64 bits are ids.
            columns.append(pl.from_pandas(column.astype("string")))
    names = distinct_names([str(name) for name in table.columns])
    return sheet_of_polars(pl.DataFrame(dict(zip(names, columns, strict=True))))
