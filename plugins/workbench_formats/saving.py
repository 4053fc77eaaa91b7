"""A log as one flat table, for CSV, Excel and Parquet."""

import io
import json

import polars as pl

from workbench import EventLog, InputError, PartitionedLog, Table, columns, writer
from workbench_formats.export import SAVED_SHEET, XLSX, csv_of, workbook_of
from workbench_formats.frames import METADATA
from workbench_formats.headings import TYPES, declaring
from workbench_formats.roles import ROLE_COLUMNS, could_have_role
from workbench_formats.sheet import Sheet, distinct_names
from workbench_formats.table import Typing


@writer(".parquet", "application/vnd.apache.parquet")
def write_log_parquet(log: EventLog) -> bytes:
    """Where the case ids and times would not tell the cases and their order, a further column does."""
    rows, trace = log.to_polars(), None
    plain = [name for name in rows.columns if name not in ROLE_COLUMNS]
    if _misfit(log):
        trace = distinct_names([*rows.columns, "trace"])[-1]
        every = log.cases.rename(lambda name: name if name == "case" else f"case:{name}").with_row_index(
            trace
        )
        empty = every.filter(~pl.col(trace).is_in(log.events["case"].implode()))
        rows = pl.concat([rows.with_columns(log.events["case"].alias(trace)), empty], how="diagonal")
        rows = rows.sort(trace, maintain_order=True)
    described = {
        "version": 1,
        "plain": plain,
        "trace": trace,
        "attributes": dict(log.attributes),
        "timezone": log.timezone,
    }
    buffer = io.BytesIO()
    rows.write_parquet(buffer, metadata={METADATA: json.dumps(described)})
    return buffer.getvalue()


@writer(".parquet", "application/vnd.apache.parquet")
def write_collected(log: PartitionedLog) -> bytes:
    return write_log_parquet(log.collect())


@writer(".csv", "text/csv; charset=utf-8")
def write_log_csv(log: EventLog) -> bytes:
    return csv_of(_flat(log, "CSV"))


@writer(".xlsx", XLSX)
def write_log_xlsx(log: EventLog) -> bytes:
    return workbook_of([Table(SAVED_SHEET, _flat(log, "Excel"))], log.timezone)


def standard_types(rows: pl.DataFrame, format: str) -> pl.DataFrame:
    """Return columns in the five types that XES and text know. A duration becomes its seconds."""

    def standard(column: pl.Series) -> pl.Series:
        dtype = column.dtype
        if dtype == pl.Duration:
            return column.dt.total_seconds(fractional=True)
        if columns.is_opaque(column):
            raise InputError(f"{format} cannot hold the column '{column.name}' of {dtype}. Save as .parquet.")
        if dtype.is_numeric():
            return column.cast(pl.Int64 if dtype.is_integer() else pl.Float64)
        kind = "time" if dtype in (pl.Date, pl.Datetime) else "truth" if dtype == pl.Boolean else "text"
        return column.cast(TYPES[kind])

    return pl.DataFrame([standard(column) for column in rows])


def _flat(log: EventLog, format: str) -> pl.DataFrame:
    """Return the rows, with its type in the heading of each attribute that a reader would take for something else."""
    if cause := _misfit(log):
        raise InputError(f"{format} cannot hold this log: {cause}. Save it as .xes or .parquet.")
    rows = log.local(standard_types(log.to_polars(), format))
    roles = [name for name in rows.columns if name in ROLE_COLUMNS]

    def is_misread(column: pl.Series) -> bool:
        if column.name != column.name.strip() or not column.name[:1].isalnum() or column.name.endswith("]"):
            return True
        if could_have_role(column, roles) or (not column.count() and column.dtype != pl.String):
            return True
        if column.dtype == pl.String:
            typing = Typing(Sheet(name="", cells=column.to_frame(), untyped=frozenset([column.name])))
            return typing.typed(column.to_frame()).dtypes != [pl.String] or bool(typing.doubts)
        if (
            column.dtype == pl.Float64
        ):  # Excel knows no whole numbers apart, and a sixteenth digit marks a code.
            return (format == "Excel" and (column % 1 == 0).all()) or not (column.abs() < 1e15).all()
        return column.dtype == pl.Int64 and not column.is_between(-(10**15) + 1, 10**15 - 1).all()

    return rows.rename(
        {each.name: declaring(each) for each in rows if each.name not in roles and is_misread(each)}
    )


def _misfit(log: EventLog) -> str | None:
    """Say why a table's rules would not give this log back, if they would not."""
    ids, events = log.cases["case"], log.events
    if not events.height:
        return "it has no events"
    filled = pl.int_range(len(ids), dtype=pl.UInt32, eager=True).is_in(events["case"].implode())
    faults = {
        "has no events": ids.filter(~filled),
        "shares its id with another": ids.filter(ids.is_duplicated()),
    }
    faults["has an id that looks empty or rounded"] = ids.filter(
        ids.str.contains(r"(?i)^(\d[.,]\d+e\+\d+)?$")
    )
    if times := [role for role in ("start", "timestamp") if role in events.columns]:
        time, same_case = pl.coalesce(times), pl.col("case") == pl.col("case").shift()
        faults["has an event without a time"] = ids[events.filter(time.is_null())["case"]]
        faults["is not in the order of its times"] = ids[
            events.filter(same_case, time < time.shift())["case"]
        ]
    return next((f"the case '{found[0]}' {fault}" for fault, found in faults.items() if len(found)), None)
