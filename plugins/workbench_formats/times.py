"""Columns of times, each read by one rule for all its rows, and returned in UTC."""

from collections.abc import Mapping
from datetime import datetime

import polars as pl

from workbench import InputError
from workbench_formats.dates import Order, needs_order, possible_orders, read_date
from workbench_formats.sheet import Sheet, as_text
from workbench_formats.time_spellings import COUNTS, MANY, SAMPLE, UTC, fields_of, from_count

# Databases write the years 1 and 9999 where they have no time.
_EARLIEST, _LATEST = (datetime.fromisoformat(f"{year}-01-01T00:00Z") for year in (1000, 9999))
_ISO_FORMATS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S",
    "%+",
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y/%m/%d %H:%M:%S%.f",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%d",
]


def read_times(
    sheet: Sheet, columns: Mapping[str, pl.Series], timezone: str, day_first: bool | None, notes: list[str]
) -> dict[str, pl.Series]:
    """Return the times of each role's column. The columns share one order of day and month."""
    times = {role: _without_spelling(column, notes) for role, column in columns.items()}
    spelled = {role: fields_of(as_text(columns[role], sheet.name)) for role in times if times[role] is None}
    order = _choose_order(
        sheet, {columns[role].name: spelled[role]["date"] for role in spelled}, day_first, notes
    )

    def in_utc(role: str) -> pl.Series:
        column, known = columns[role], times[role]
        if known is not None:
            return _localise(sheet, known, timezone, notes)
        if sheet.is_workbook:
            _refuse_swapped(sheet, column.name, spelled[role]["date"], order)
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
            is_slow = "%+" in format or "%.f" in format  # polars has a quick way for fixed widths only.
            if (
                is_slow
                and len(text) > 20 * MANY
                and (quick := _by_arrow(text, zoned=format == "%+")) is not None
            ):
                return quick
            times = text.str.to_datetime(format, time_unit="us", strict=False, cache=False)
            # The parser would take the 24 of 24-03-05 for a year.
            if times.null_count() == text.null_count() and text.str.contains("^[1-9][0-9]{3}").all():
                return times
    return None


def _by_arrow(text: pl.Series, *, zoned: bool) -> pl.Series | None:
    """Arrow parses ISO times several times as fast as polars, which repays its import on a long column."""
    import pyarrow

    spelled = text.to_arrow(compat_level=pl.CompatLevel.oldest())
    try:
        times = spelled.cast(pyarrow.timestamp("us", "UTC" if zoned else None))
    except pyarrow.ArrowException:
        return None
    return pl.Series(text.name, times)


def holds_times(column: pl.Series) -> bool:
    """Tell from its first values whether a column holds dates or times."""
    if column.dtype != pl.String:
        return column.dtype in (pl.Datetime, pl.Date)
    first = column.drop_nulls().head(SAMPLE)
    if first.is_empty() or not first.str.contains(r"[0-9]\D+[0-9]{2}").all():
        return False
    return iso_times(first) is not None or all(_are_dates(first))


def could_be_times(column: pl.Series) -> bool:
    """Tell whether a column that is named like a time may be one: counts from an epoch, or some dates."""
    first = column.drop_nulls().head(SAMPLE)
    return _without_spelling(first, []) is not None or any(_are_dates(first.cast(pl.String)))


def holds_clocks(column: pl.Series, *, numbers: bool = True) -> bool:
    """Tell whether a column holds times of day, which may be `numbers` such as 134500."""
    if column.dtype.is_nested() or column.dtype in (pl.Duration, pl.Object):
        return False
    first = column.drop_nulls().head(SAMPLE).cast(pl.String).str.strip_chars()
    pattern = (
        r"^(오전|오후)? ?[0-9]{1,2}(:[0-9]|시| ?[aApP]\.?[mM])[^/]*$"
        + "|^[0-9]{1,6}$|^[0-9]{1,2}[.,][0-9]+$" * numbers
    )
    return len(first) > 0 and first.str.contains(pattern).any() and not any(_are_dates(first))


def check_timezone(timezone: str) -> None:
    try:
        pl.Series(dtype=pl.Datetime).dt.replace_time_zone(timezone or "?")
    except pl.exceptions.PolarsError:
        raise InputError(
            f"'{timezone}' is no time zone; Europe/Berlin is one.", options=["timezone"]
        ) from None


def _are_dates(text: pl.Series) -> list[bool]:
    return [
        bool(each and (read_date(each, "day-first") or read_date(each, "month-first")))
        for each in fields_of(text)["date"]
    ]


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
    for name, (least, most, _, _) in COUNTS.items():
        if numbers.is_between(least, most).all():
            notes.append(f"Column '{column.name}' was read as {name}.")
            return from_count(numbers, name)
    return None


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
    days = {text: read_date(text, order) for text in fields["date"].drop_nulls().unique()}
    day = pl.col("date").replace_strict(days, default=None, return_dtype=pl.Date).cast(pl.Datetime("us"))
    return fields.select("offset", clock=day + pl.col("of_day"))


def _refuse_swapped(sheet: Sheet, name: str, dates: pl.Series, order: Order) -> None:
    """Excel in one country makes dates of another's where it can, with day and month swapped, and leaves the rest."""
    texts = dates.drop_nulls().unique()
    left = [day for text in texts if needs_order(text) and (day := read_date(text, order))]
    made = [day for text in texts if not needs_order(text) and (day := read_date(text, order))]
    if left and made and all(day.day > 12 for day in left) and all(day.day <= 12 for day in made):
        back = [day.replace(month=day.day, day=day.month) for day in made]
        if 3 * (max(back + left) - min(back + left)) < max(made + left) - min(made + left):
            raise InputError(
                f"{sheet.name}: column '{name}' has text for the days after the 12th and dates for the others, so "
                "Excel has swapped their day and month. Use the file from before Excel opened it."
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
