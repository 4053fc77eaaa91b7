"""Columns of times, each read by one rule for all its rows, and returned in UTC."""

from collections.abc import Mapping
from datetime import datetime

import polars as pl

from workbench import InputError
from workbench_formats.dates import Order, needs_order, possible_orders, read_date
from workbench_formats.sheet import Sheet, as_text

UTC = pl.Datetime("us", "UTC")

# Databases write the years 1 and 9999 where they have no time.
_EARLIEST, _LATEST = (datetime.fromisoformat(f"{year}-01-01T00:00Z") for year in (1000, 9999))
_ISO_FORMATS = [
    "%+",
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y/%m/%d %H:%M:%S%.f",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%d",
]
_TIME = r"""(?x)^
    (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?
    (?<date>[0-9]{8} | \w+?[-/.,\s년]+\w+?[-/.,\s월]+[0-9]+[.일]?)
    (?:
        (?:t|,?\s+(?:at\s+)?)
        (?<half>오전|오후)?\s*
        (?<hour>[0-9]{1,2}) (?:[:.](?<minute>[0-9]{2}) (?:[:.](?<second>[0-9]{2}(?:[.,][0-9]+)?))?)
        \s*(?<half_after>[ap])?(?:\.?m\.?|uhr)?
        \s*(?<zone>z|utc|gmt)?\s*(?:(?<sign>[-+])(?<hours>[0-9]{1,2}):?(?<minutes>[0-5][0-9])?)?
    )?$"""
_COMPACT = r"^([0-9]{8})[t ]?([0-9]{2})([0-9]{2})([0-9]{2})([^0-9]|$)"

# Their ranges do not overlap for any time from 1973 to 2119: (least, most, microseconds in one, zero).
_COUNTS = {
    "Excel day numbers": (1e4, 8e4, 86_400e6, 25_569),
    "Unix seconds": (1e8, 5e9, 1e6, 0),
    "Unix milliseconds": (1e11, 5e12, 1e3, 0),
    "Unix microseconds": (1e14, 5e15, 1, 0),
    "Unix nanoseconds": (1e17, 5e18, 1e-3, 0),
}


def read_times(
    sheet: Sheet, columns: Mapping[str, pl.Series], timezone: str, day_first: bool | None, notes: list[str]
) -> dict[str, pl.Series]:
    """Return the times of each role's column. The columns share one order of day and month."""
    times = {role: _without_spelling(column, notes) for role, column in columns.items()}
    spelled = {role: _fields(as_text(columns[role], sheet.name)) for role in times if times[role] is None}
    order = _choose_order(
        sheet, {columns[role].name: spelled[role]["date"] for role in spelled}, day_first, notes
    )

    def in_utc(role: str) -> pl.Series:
        column, known = columns[role], times[role]
        if known is not None:
            return _localise(sheet, known, timezone, notes)
        read = _assemble(spelled[role], order)
        sheet.refuse(
            read["clock"].is_null() & (as_text(column, sheet.name).str.strip_chars() != ""),
            lambda row: (
                f"'{column[row]}' in column '{column.name}' is not a time. Write it as 2024-03-31 14:05."
            ),
            [role, "order"] if as_text(column, sheet.name).str.contains("^[0-9]+$").all() else [role],
        )
        local = read.select(pl.when(pl.col("offset").is_null()).then("clock").alias(column.name)).to_series()
        absolute = (read["clock"] - read["offset"]).dt.replace_time_zone("UTC")
        return absolute.fill_null(_localise(sheet, local, timezone, notes))

    def plausible(role: str) -> pl.Series:
        times, column = in_utc(role), columns[role]
        sheet.refuse(
            (times < _EARLIEST) | (times >= _LATEST),
            lambda row: f"'{column.cast(pl.String)[row]}' in column '{column.name}' stands for no real time.",
            [role],
        )
        return times

    return {role: plausible(role) for role in columns}


def iso_times(text: pl.Series) -> pl.Series | None:
    """Return a column that is in one year-first format throughout; it has a time zone if it had offsets."""
    first = text.drop_nulls().head(1)
    for format in _ISO_FORMATS:
        if not first.str.to_datetime(format, strict=False).has_nulls():
            times = text.str.to_datetime(format, time_unit="us", strict=False, cache=False)
            # The parser would take the 24 of 24-03-05 for a year.
            if times.null_count() == text.null_count() and text.str.contains("^[1-9][0-9]{3}").all():
                return times
    return None


def holds_times(column: pl.Series) -> bool:
    """Tell from its first values whether a column holds dates or times."""
    if column.dtype != pl.String:
        return column.dtype in (pl.Datetime, pl.Date)
    first = column.drop_nulls().head(20)
    if first.is_empty() or first.str.contains("^[0-9]+$").any():
        return False
    dates = _fields(first)["date"]
    return all(text and (read_date(text, "day-first") or read_date(text, "month-first")) for text in dates)


def _without_spelling(column: pl.Series, notes: list[str]) -> pl.Series | None:
    """Return the times of a column that is typed, in ISO form or a count from an epoch."""
    if column.dtype in (pl.Datetime, pl.Date):
        return column.cast(pl.Datetime("us", getattr(column.dtype, "time_zone", None)))
    if column.null_count() == len(column):
        return pl.Series(column.name, [None] * len(column), UTC)
    if column.dtype == pl.String:
        if (times := iso_times(column)) is not None:
            return times
        column = column.str.strip_chars().str.replace(",", ".", literal=True).replace("", None)
    elif not column.dtype.is_numeric():
        return None
    numbers = column.cast(pl.Float64, strict=False)
    if numbers.null_count() > column.null_count():
        return None
    numbers = numbers.fill_nan(None)
    for name, (least, most, microseconds, zero) in _COUNTS.items():
        if numbers.is_between(least, most).all():
            notes.append(f"Column '{column.name}' was read as {name}.")
            times = ((numbers - zero) * microseconds).round().cast(pl.Int64)
            return times.cast(pl.Datetime("us")).dt.round("1ms") if zero else times.cast(UTC)
    return None


def _fields(text: pl.Series) -> pl.DataFrame:
    tidy = text.str.strip_chars().str.to_lowercase().str.replace(_COMPACT, "$1 $2:$3:$4$5")
    return tidy.str.extract_groups(_TIME).struct.unnest()


def _choose_order(
    sheet: Sheet, dates: Mapping[str, pl.Series], day_first: bool | None, notes: list[str]
) -> Order:
    if day_first is not None:
        return "day-first" if day_first else "month-first"
    open_dates = sorted(
        {text for each in dates.values() for text in each.drop_nulls().unique() if needs_order(text)}
    )
    if not open_dates:
        return "day-first"
    orders = possible_orders(open_dates)
    differing = [text for text in open_dates if len({read_date(text, order) for order in orders}) > 1]
    for name, each in dates.items():
        for row in each.is_in(differing).arg_true().head(1):
            raise InputError(
                f"{sheet.name}: column '{name}' could be {' or '.join(orders)} ({each[row]}, {sheet.place(row)}).",
                options=["day_first"],
            )
    notes.append(f"Dates such as {open_dates[-1]} were read {orders[0]}.")
    return orders[0]


def _assemble(fields: pl.DataFrame, order: Order) -> pl.DataFrame:
    """Return what the `clock` showed, null where that is impossible, and its `offset` from UTC if given."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)

    days = {text: read_date(text, order) for text in fields["date"].drop_nulls().unique()}
    day = pl.col("date").replace_strict(days, default=None, return_dtype=pl.Date).cast(pl.Datetime("us"))
    half = pl.coalesce("half", "half_after")
    hour = (
        pl.when(half.is_null())
        .then(number("hour"))
        .otherwise(number("hour") % 12 + 12 * half.is_in(["p", "오후"]))
    )
    seconds = 3600 * hour + 60 * number("minute") + number("second")
    possible = (
        (half.is_null() | (number("hour") <= 12))
        & (number("minute") < 60)
        & (number("second") < 61)
        & (seconds <= 86_400)
        & (number("hours") <= 14)
    )
    offset = (60 * number("hours") + number("minutes")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    return fields.select(
        clock=pl.when(possible).then(day + pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64))),
        offset=pl.when(pl.coalesce("zone", "sign").is_not_null()).then(
            pl.duration(minutes=offset.cast(pl.Int64))
        ),
    )


def _localise(sheet: Sheet, times: pl.Series, timezone: str, notes: list[str]) -> pl.Series:
    if times.dtype != pl.Datetime("us") or times.null_count() == len(times):
        return times.cast(UTC)
    notes.append(f"Times without an offset were taken as {timezone}.")
    if timezone == "UTC":
        return times.cast(UTC)
    earliest = times.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null")
    sheet.refuse(
        earliest.is_null() & times.is_not_null(),
        lambda row: (
            f"{times[row]} in column '{times.name}' never happened in {timezone}: the clocks went forward."
        ),
        ["timezone"],
    )
    if twice := (earliest != times.dt.replace_time_zone(timezone, ambiguous="latest")).sum():
        notes.append(
            f"{twice:,} time(s) in '{times.name}' came twice as the clocks went back; the first was taken."
        )
    return earliest.dt.convert_time_zone("UTC")
