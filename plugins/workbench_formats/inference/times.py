"""Columns of times, each read by one rule for all its rows, and returned in UTC."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from workbench import InputError, Notes
from workbench_formats.inference import time_spellings
from workbench_formats.inference.dates import Order, needs_order, possible_orders, read_date
from workbench_formats.inference.numbers import without_missing
from workbench_formats.inference.time_patterns import by_pattern
from workbench_formats.inference.time_spellings import EPOCHS, MANY, MICROSECONDS, UTC, Unit, since_epoch
from workbench_formats.inference.zones import localise
from workbench_formats.sheet import AmbiguousError, Sheet, as_text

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


@dataclass(frozen=True)
class TimeRules:
    """What a reader's options say about times."""

    timezone: str = "UTC"
    day_first: bool | None = None
    pattern: str | None = None
    unit: Unit | None = None


@dataclass(frozen=True)
class Instants:
    """A column of times. One that came twice as the clocks went back has two instants, and any other the same."""

    first: pl.Series
    last: pl.Series


def read_times(
    sheet: Sheet, columns: Mapping[str, pl.Series], rules: TimeRules
) -> tuple[dict[str, Instants], Notes]:
    """Return the times of each role's column. The columns share one order of day and month."""
    notes: Notes = ()
    uniform, texts = {}, {}
    for role, column in columns.items():
        times, uniform_notes = _read_uniform(sheet, column, rules)
        notes += uniform_notes
        if times is None:
            texts[role] = without_missing(as_text(column, sheet.name))
        else:
            uniform[role] = times
    fields = {role: time_spellings.fields_of(text) for role, text in texts.items()}
    dates = {columns[role].name: fields[role]["date"] for role in fields}
    order, order_notes = _choose_order(sheet, dates, rules.day_first)
    notes += order_notes
    instants = {}
    for role, column in columns.items():
        if role in uniform:
            instants[role], zone_notes = _in_utc(sheet, uniform[role], rules.timezone)
        else:
            instants[role], zone_notes = _assemble(sheet, role, texts[role], fields[role], order, rules)
        notes += zone_notes
        _refuse_impossible(sheet, role, column, instants[role].first)
    return instants, notes


def below_microseconds(column: pl.Series) -> pl.Series | None:
    """Return a key that orders the times of one microsecond, if a column is finer than that."""
    if column.dtype == pl.Datetime and getattr(column.dtype, "time_unit", "") == "ns":
        return column.dt.nanosecond()
    if column.dtype.is_integer():
        return column
    if column.dtype == pl.String and re.search("[0-9]{7}", " ".join(time_spellings.spread(column))):
        fraction = column.str.extract(r"[.,]([0-9]+)[^.,]*$|^([0-9]{19})$", 0).str.extract("([0-9]+)")
        return fraction.str.pad_end(19, "0")
    return None


def iso_times(text: pl.Series) -> pl.Series | None:
    """Return a column that is in one year-first format throughout; it has a time zone if it had offsets."""
    first = text.drop_nulls().head(1)
    for format in _ISO_FORMATS:
        if not first.str.to_datetime(format, strict=False).has_nulls():
            is_slow = "%+" in format or "%.f" in format  # polars has a quick way for fixed widths only.
            quick = _by_arrow(text, zoned=format == "%+") if is_slow and len(text) > 20 * MANY else None
            if quick is not None:
                return quick
            times = text.str.to_datetime(format, time_unit="us", strict=False, cache=False)
            # The parser would take the 24 of 24-03-05 for a year.
            if times.null_count() == text.null_count() and text.str.contains("^[1-9][0-9]{3}").all():
                return times
    return None


def _by_arrow(text: pl.Series, *, zoned: bool) -> pl.Series | None:
    """Return ISO times by Arrow, which is several times as fast as polars and so repays its import on long columns."""
    import pyarrow

    spelled = text.to_arrow(compat_level=pl.CompatLevel.oldest())
    try:
        times = spelled.cast(pyarrow.timestamp("us", "UTC" if zoned else None))
    except pyarrow.ArrowException:
        return None
    return pl.Series(text.name, times)


def _read_uniform(sheet: Sheet, column: pl.Series, rules: TimeRules) -> tuple[pl.Series | None, Notes]:
    """Return the times of a column that is typed, follows an option, is in ISO form or counts from an epoch."""
    if column.dtype in (pl.Datetime, pl.Date):
        return column.cast(pl.Datetime("us", getattr(column.dtype, "time_zone", None))), ()
    if column.null_count() == len(column):
        return pl.Series(column.name, [None] * len(column), UTC), ()
    if rules.unit:
        return _in_units(sheet, without_missing(as_text(column, sheet.name)), rules.unit)
    if rules.pattern:
        return by_pattern(sheet, without_missing(as_text(column, sheet.name)), rules.pattern), ()
    if column.dtype == pl.String:
        if (times := iso_times(column)) is not None:
            return times, ()
        filled = without_missing(column)
        if filled.null_count() > column.null_count():
            return _read_uniform(sheet, filled, rules)
    elif not column.dtype.is_numeric():
        return None, ()
    return from_epoch(column)


def _numbers(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        column = column.str.strip_chars().str.replace(",", ".", literal=True)
    return column.cast(pl.Float64, strict=False)


def from_epoch(column: pl.Series) -> tuple[pl.Series | None, Notes]:
    """Return numbers as times, if their size tells from which epoch they count. A zero is that epoch."""
    numbers = _numbers(column)
    if numbers.null_count() > column.null_count():
        return None, ()
    numbers = numbers.fill_nan(None)
    telling = numbers.filter(numbers != 0)
    if len(telling) and not _are_packed_dates(telling):
        for epoch, (least, most, _, _) in EPOCHS.items():
            if telling.is_between(least, most).all():
                return since_epoch(numbers, epoch), (f"Column '{column.name}' was read as {epoch}.",)
    return None, ()


def _are_packed_dates(numbers: pl.Series) -> bool:
    """Tell 202503140905 and 2503140905 from Unix times, as which they would lie before 2002 or after 2033."""
    if not (numbers.is_between(1e11, 1e12).all() or numbers.is_between(2e9, 5e9).all()):
        return False
    packed = r"^(19|20)?[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9][0-2][0-9]([0-5][0-9]){0,2}$"
    return numbers.cast(pl.Int64).cast(pl.String).str.contains(packed).all()


def _in_units(sheet: Sheet, text: pl.Series, unit: Unit) -> tuple[pl.Series, Notes]:
    microseconds = _numbers(text) * MICROSECONDS[unit]
    sheet.refuse(
        text.is_not_null() & ~(microseconds.abs() < 2e17).fill_null(False),
        lambda row: f"'{text[row]}' in column '{text.name}' is no number of {unit} from 1970 on.",
        ["time_unit"],
    )
    note = f"Column '{text.name}' was read as {unit} from 1970-01-01 on."
    return microseconds.round().cast(pl.Int64).cast(UTC), (note,)


def _choose_order(sheet: Sheet, dates: dict[str, pl.Series], day_first: bool | None) -> tuple[Order, Notes]:
    """Return the order of day and month in some columns of dates, or ask for it if they do not tell."""
    distinct = {text for column in dates.values() for text in column.drop_nulls().unique()}
    open_dates = sorted(filter(needs_order, distinct))
    if day_first or not open_dates:
        return "day-first", ()
    orders = possible_orders(open_dates)
    if day_first is False:
        return "year-first" if "year-first" in orders and "month-first" not in orders else "month-first", ()
    differing = [text for text in open_dates if len({read_date(text, order) for order in orders}) > 1]
    for name, column in dates.items():
        if len(rows := column.is_in(differing).arg_true()):
            cause = (
                f"column '{name}' could be {' or '.join(orders)} ({column[rows[0]]}, {sheet.place(rows[0])})."
            )
            options = ["day_first", "time_format"] if "year-first" in orders else ["day_first"]
            raise AmbiguousError(sheet.name, cause, options)
    return orders[0], (f"Dates such as {open_dates[-1]} were read {orders[0]}.",)


def _assemble(
    sheet: Sheet, role: str, text: pl.Series, fields: pl.DataFrame, order: Order, rules: TimeRules
) -> tuple[Instants, Notes]:
    """Return the instants that the parts of each time give."""
    if sheet.is_workbook:
        _refuse_swapped(sheet, text.name, fields["date"], order)
    days = {written: read_date(written, order) for written in fields["date"].drop_nulls().unique()}
    day = pl.col("date").replace_strict(days, default=None, return_dtype=pl.Date).cast(pl.Datetime("us"))
    clocks = fields.select((day + pl.col("of_day")).alias(text.name)).to_series()
    if (unread := clocks.is_null() & text.is_not_null()).any():
        if _numbers(text).null_count() == text.null_count():
            remedy, options = "Give its unit, or its pattern.", ["time_unit", "time_format", "order", role]
        else:
            remedy, options = "Write it as 2024-03-31 14:05, or give its pattern.", ["time_format", role]
        problem = f"in column '{text.name}' is not a time. {remedy}"
        sheet.refuse(unread, lambda row: f"'{text[row]}' {problem}", options)
    absolute = (clocks - fields["offset"]).dt.replace_time_zone("UTC")
    local, notes = _in_utc(sheet, clocks.set(absolute.is_not_null(), None), rules.timezone)
    return Instants(absolute.fill_null(local.first), absolute.fill_null(local.last)), notes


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


def _refuse_impossible(sheet: Sheet, role: str, column: pl.Series, times: pl.Series) -> None:
    def problem(row: int) -> str:
        return (
            f"'{column.slice(row, 1).cast(pl.String)[0]}' in column '{column.name}' stands for no real time."
        )

    sheet.refuse((times < _EARLIEST) | (times >= _LATEST), problem, [role])


def _in_utc(sheet: Sheet, times: pl.Series, timezone: str) -> tuple[Instants, Notes]:
    if times.dtype != pl.Datetime("us") or times.null_count() == len(times):
        return Instants(instants := times.cast(UTC), instants), ()
    notes = () if sheet.is_saved_log else (f"Times without an offset were taken as {timezone}.",)
    return Instants(*localise(sheet, times, timezone)), notes
