"""A log as one flat table, for CSV, Excel and Parquet."""

import io
import json

import polars as pl

from workbench import EventLog, InputError, Table, columns, writer
from workbench_formats.inference.column_types import typed_columns
from workbench_formats.inference.roles import ROLE_COLUMNS, could_have_role
from workbench_formats.inference.times import TimeRules
from workbench_formats.logs.status import with_status_columns
from workbench_formats.sheet import Sheet, distinct_names
from workbench_formats.tables.export import CSV, PARQUET, XLSX, csv_of, workbook_of
from workbench_formats.tables.saved_files import LOG_SHEET, PARQUET_KEY, TYPES, heading_with_type


@writer(".parquet", PARQUET)
def write_log_parquet(log: EventLog) -> bytes:
    """Where the case ids and times would not tell the cases and their order, a further column does."""
    log = with_status_columns(log)
    rows, trace = log.to_polars(), None
    plain = [name for name in rows.columns if name not in ROLE_COLUMNS]
    if _why_no_table(log):
        trace = distinct_names([*rows.columns, "trace"])[-1]
        cases = log.cases.rename(lambda name: name if name == "case" else f"case:{name}")
        empty = cases.with_row_index(trace).filter(~pl.col(trace).is_in(log.events["case"].implode()))
        rows = pl.concat([rows.with_columns(log.events["case"].alias(trace)), empty], how="diagonal")
        rows = rows.sort(trace, maintain_order=True)
    metadata: dict[str, object] = {"version": 1, "plain": plain, "trace": trace}
    metadata |= {"attributes": dict(log.attributes), "timezone": log.timezone}
    buffer = io.BytesIO()
    rows.write_parquet(buffer, metadata={PARQUET_KEY: json.dumps(metadata)})
    return buffer.getvalue()


@writer(".csv", CSV)
def write_log_csv(log: EventLog) -> bytes:
    return csv_of(_flat(log, "CSV"))


@writer(".xlsx", XLSX)
def write_log_xlsx(log: EventLog) -> bytes:
    return workbook_of([Table(LOG_SHEET, _flat(log, "Excel"))], log.timezone)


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
        if dtype in (pl.Date, pl.Datetime):
            return column.cast(TYPES["time"])
        return column if dtype == pl.Boolean else column.cast(pl.String)

    return pl.DataFrame([standard(column) for column in rows])


def _flat(log: EventLog, format: str) -> pl.DataFrame:
    """Return the rows, with its type in the heading of each attribute that a reader would take for something else."""
    if cause := _why_no_table(log):
        raise InputError(f"{format} cannot hold this log: {cause}. Save it as .xes or .parquet.")
    rows = log.local(standard_types(with_status_columns(log).to_polars(), format))
    roles = [name for name in rows.columns if name in ROLE_COLUMNS]
    misread = [column for column in rows.drop(roles) if _would_be_misread(column, roles, format)]
    return rows.rename({column.name: heading_with_type(column) for column in misread})


def _would_be_misread(column: pl.Series, roles: list[str], format: str) -> bool:
    if column.name != column.name.strip() or not column.name[:1].isalnum() or column.name.endswith("]"):
        return True
    if could_have_role(column, roles) or (not column.count() and column.dtype != pl.String):
        return True
    if column.dtype == pl.String:
        sheet = Sheet(name="", cells=column.to_frame(), untyped=frozenset([column.name]))
        typed, doubts = typed_columns(sheet, TimeRules())
        return typed.dtypes != [pl.String] or bool(doubts)
    # Excel knows no whole numbers apart, and a sixteenth digit marks a code.
    if column.dtype == pl.Float64:
        return (format == "Excel" and (column % 1 == 0).all()) or not (column.abs() < 1e15).all()
    return column.dtype == pl.Int64 and not column.is_between(-(10**15) + 1, 10**15 - 1).all()


def _why_no_table(log: EventLog) -> str | None:
    """Say why a table's rules would not give this log back, if they would not."""
    ids, events = log.cases["case"], log.events
    if not events.height:
        return "it has no events"
    filled = pl.int_range(len(ids), dtype=pl.UInt32, eager=True).is_in(events["case"].implode())
    faults = {
        "has no events": ids.filter(~filled),
        "shares its id with another": ids.filter(ids.is_duplicated()),
        "has an id that looks empty or rounded": ids.filter(ids.str.contains(r"(?i)^(\d[.,]\d+e\+\d+)?$")),
    }
    if times := [role for role in ("start", "timestamp") if role in events.columns]:
        time = pl.coalesce(times)
        goes_back = (pl.col("case") == pl.col("case").shift()) & (time < time.shift())
        faults["has an event without a time"] = ids[events.filter(time.is_null())["case"]]
        faults["is not in the order of its times"] = ids[events.filter(goes_back)["case"]]
    return next((f"the case '{cases[0]}' {fault}" for fault, cases in faults.items() if len(cases)), None)
