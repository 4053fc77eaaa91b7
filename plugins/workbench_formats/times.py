"""Columns of times, each read by one rule for all its rows, and returned in UTC."""

from collections.abc import Mapping
from datetime import datetime

import polars as pl

from workbench import InputError
from workbench_formats.dates import Order, needs_order, possible_orders, read_date
from workbench_formats.sheet import Sheet, as_text

UTC = pl.Datetime("us", "UTC")
SAMPLE = 20
MANY = 5_000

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
_ZONES = {
    "z|utc|gmt|wet": 0, "bst|cet|mez|west": 1, "cest|mesz|eet": 2, "eest": 3, "kst|jst": 9,
    "edt": -4, "est|cdt": -5, "mdt": -6, "mst|pdt": -7, "pst": -8,
}  # fmt: skip
"""Hours from UTC. CST and IST are left out, since each stands for several zones."""
_HOURS = {name: hours for names, hours in _ZONES.items() for name in names.split("|")}
_CLOCK = rf"""
    (?<half>오전|오후)?\s*
    (?<hour>[0-9]{{1,2}}) [:.h](?<minute>[0-9]{{1,2}}) (?:[:.](?<second>[0-9]{{1,2}}(?:[.,][0-9]+)?))?
    \s*(?<half_after>[ap])?(?:\.?m\.?|uhr)?
    \s*(?<zone>{"|".join(_ZONES)})?\s*(?:(?<sign>[-+])(?<hours>[0-9]{{1,2}}):?(?<minutes>[0-5][0-9])?)?
    (?:\s*\(.*\)|\[.*\]|\s+utc)?"""
_TIME = rf"""(?x)^
    (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+|(?:mo|di|mi|do|fr|sa|so)[a-z]*\.?,\s*)?
    (?<date>[0-9]{{8}} | [0-9]{{1,2}}[a-z]{{3}}[0-9]{{2,4}} | \w+?[-/.,\s년]+\w+?[-/.,\s월]+[0-9]+[.일]?)
    (?:(?:[t:_-]|,?\s+(?:(?:at|um|-)\s+)?) {_CLOCK})?$"""
_RESPELLINGS = {
    r"^([0-9]{8})[t ]?([0-9]{2})([0-9]{2})([0-9]{2})([^0-9]|$)": "$1 $2:$3:$4$5",
    r"^(?:\w{3} )?(\w{3} +[0-9]{1,2}) ([0-9]{1,2}:.*) ([0-9]{4})$": "$1 $3 $2",  # C and Java put the year last.
    r"^([0-9]{1,2}:[0-9:]+(?: ?[ap]m)?),? (.*[0-9]{4}.*)$": "$2 $1",
    r" ([0-9]{1,2}) ?([ap]\.?m\.?|uhr)$": " $1:00 $2",
    r"([0-9]{1,2})시 ?([0-9]{1,2})분 ?([0-9]{1,2})초": "$1:$2:$3",
    r"([0-9]{1,2})시 ?([0-9]{1,2})분": "$1:$2",
    r"([0-9]{1,2})시$": "$1:00",
    r" ?\([월화수목금토일]\)| [월화수목금토일]요일": "",
}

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
            if len(text) > 20 * MANY and (quick := _by_arrow(text, zoned=format == "%+")) is not None:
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
        for each in _fields(text)["date"]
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
    for name, (least, most, _, _) in _COUNTS.items():
        if numbers.is_between(least, most).all():
            notes.append(f"Column '{column.name}' was read as {name}.")
            return _from_count(numbers, name)
    return None


def _from_count(numbers: pl.Series, name: str) -> pl.Series:
    _, _, microseconds, zero = _COUNTS[name]
    times = ((numbers - zero) * microseconds).round().cast(pl.Int64)
    if not zero:
        return times.cast(UTC)
    # A day number that was saved with few decimals stands for a whole second.
    return times.cast(pl.Datetime("us")).dt.round("1s" if (numbers.round(6) == numbers).all() else "1ms")


def _fields(text: pl.Series) -> pl.DataFrame:
    """Return the parts of each time. Long columns repeat their days and times of day, so each is parsed once."""
    halves = text.str.splitn(" ", 2).struct.unnest()
    if len(text) > MANY and not text.has_nulls() and halves[:, 1].head(SAMPLE).str.contains("^[0-9]+:").all():
        days, clocks = (half.unique(maintain_order=True) for half in halves)
        of_days, of_clocks = _parse(days), _parse("2000-01-01 " + clocks)
        if of_days["hour"].is_null().all() and of_clocks["hour"].is_not_null().all():
            day, clock = (
                half.cast(pl.Enum(each)).to_physical()
                for half, each in zip(halves, (days, clocks), strict=True)
            )
            return of_clocks[clock].with_columns(of_days["date"][day])
    return _parse(text)


def _parse(text: pl.Series) -> pl.DataFrame:
    fields = text.str.to_lowercase().str.extract_groups(_TIME).struct.unnest()
    odd = fields["date"].is_null() & text.is_not_null()
    if odd.any():
        tidy = text.filter(odd).str.normalize("NFKC").str.strip_chars().str.to_lowercase()
        for spelling, usual in _RESPELLINGS.items():
            tidy = tidy.str.replace(spelling, usual)
        days = tidy.str.replace(",", ".").cast(pl.Float64, strict=False)  # Excel's day numbers among dates.
        counted = _from_count(
            days.set(~days.is_between(3e4, 7e4).fill_null(False), None), "Excel day numbers"
        )
        again = counted.cast(pl.String).fill_null(tidy).str.extract_groups(_TIME).struct.unnest()
        fields = pl.DataFrame([column.scatter(odd.arg_true(), again[column.name]) for column in fields])

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)

    half, hour = pl.coalesce("half", "half_after"), number("hour")
    of_day = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * half.is_in(["p", "오후"]))
    seconds = 3600 * of_day + 60 * number("minute") + number("second")
    possible = (half.is_null() | (hour <= 12)) & (number("minute") < 60) & (number("second") < 61)
    minutes = (60 * number("hours") + number("minutes")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(
        1
    )
    zone = (
        pl.when(pl.col("sign").is_not_null())
        .then(minutes)
        .otherwise(60 * pl.col("zone").replace_strict(_HOURS, default=None))
    )
    return fields.select(
        "date",
        "hour",
        of_day=pl.when(possible, seconds <= 86_400, number("hours") <= 14).then(
            pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64))
        ),
        offset=pl.duration(minutes=zone.cast(pl.Int64)),
    )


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
