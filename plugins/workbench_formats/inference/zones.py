"""A log's time zone, from the offsets of its times; and times without an offset as instants."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from workbench import InputError, Notes
from workbench_formats.inference.dates import needs_order, possible_orders, read_date
from workbench_formats.inference.time_spellings import UTC, ZONED, fields_of, spread
from workbench_formats.sheet import Offsets, Sheet

# Polars needs a zone's name, so each of the world's usual rules has one that stands for all who share it.
_ZONES = """
    Europe/Berlin Europe/London Europe/Helsinki America/New_York America/Chicago America/Denver America/Los_Angeles
    America/Halifax America/Anchorage America/St_Johns America/Mexico_City America/Sao_Paulo America/Santiago
    America/Asuncion America/Havana Atlantic/Azores Australia/Sydney Australia/Adelaide Australia/Darwin
    Pacific/Auckland Pacific/Chatham Europe/Moscow Europe/Istanbul Asia/Jerusalem Asia/Beirut Africa/Cairo
    Africa/Casablanca Asia/Kolkata Asia/Kathmandu Asia/Tehran Asia/Kabul Asia/Yangon
""".split()  # noqa: SIM905


def check_timezone(timezone: str | None) -> None:
    if not timezone:
        return
    try:
        pl.Series(dtype=pl.Datetime).dt.replace_time_zone(timezone)
        ZoneInfo(timezone)
    except (pl.exceptions.PolarsError, LookupError, ValueError):
        message = f"'{timezone}' is no time zone; Europe/Berlin is one."
        raise InputError(message, options=["timezone"]) from None


def zone_of(offsets: Offsets) -> tuple[str, Notes]:
    """Return the zone that has these offsets on these days or, where none has all, the most of them.

    >>> winter, summer = (date(2024, 1, 9), timedelta(hours=1)), (date(2024, 7, 9), timedelta(hours=2))
    >>> zone_of(Offsets([winter]))[0], zone_of(Offsets([winter, summer]))[0]
    ('Etc/GMT-1', 'Europe/Berlin')
    """
    used = sorted({offset for _, offset in offsets})
    if used == [timedelta(0)]:
        return "UTC", ()
    candidates = [*filter(None, map(_fixed_zone, used)), *_ZONES]
    if zone := next((zone for zone in candidates if all(_has(zone, *key) for key in offsets)), None):
        note = f"Dates and working hours go by the times' own offsets, which are those of {_spelled(zone)}."
        return zone, (note,)
    agreeing = {zone: sum(count for key, count in offsets.items() if _has(zone, *key)) for zone in candidates}
    zone = max(agreeing, key=agreeing.__getitem__)
    return zone, (
        f"The times have the offsets of several zones. Dates and working hours go by {_spelled(zone)}, as "
        f"{agreeing[zone] / offsets.total():.0%} of them do; 'timezone' chooses another.",
    )


def _fixed_zone(offset: timedelta) -> str | None:
    hours = offset / timedelta(hours=1)
    if not hours.is_integer() or not -12 <= hours <= 14:
        return None
    return f"Etc/GMT{-hours:+.0f}" if hours else "UTC"  # The names count westwards.


def _spelled(zone: str) -> str:
    return f"UTC{-int(zone.removeprefix('Etc/GMT')):+}" if zone.startswith("Etc/GMT") else zone


def _has(zone: str, day: date, offset: timedelta) -> bool:
    """Tell whether a zone has an offset as a day begins or as it ends."""
    rules = ZoneInfo(zone)
    return any(rules.utcoffset(datetime.combine(day, clock)) == offset for clock in (time.min, time.max))


def offsets_of(column: pl.Series, pattern: str | None = None) -> Offsets:
    """Count the offsets in a column of times."""
    offsets = Offsets()
    if column.dtype != pl.String or not any(re.search(ZONED, text) for text in spread(column)):
        return offsets
    spelled = {}
    for written, count in _one_a_day(column.drop_nulls()):
        spelled[written] = count
        with suppress(ValueError):
            moment = datetime.strptime(written, pattern) if pattern else datetime.fromisoformat(written)
            del spelled[written]
            if (offset := moment.utcoffset()) is not None:
                offsets[moment.date(), offset] += count
    if spelled:
        fields = fields_of(pl.Series(list(spelled))).with_columns(count=pl.Series(spelled.values()))
        rows = fields.drop_nulls(["date", "offset"]).select("date", "offset", "count").rows()
        open_dates = sorted({written for written, _, _ in rows if needs_order(written)})
        order = possible_orders(open_dates)[0] if open_dates else "day-first"
        for written, offset, count in rows:
            if day := read_date(written, order):
                offsets[day, offset] += count
    return offsets


def _one_a_day(text: pl.Series) -> Iterable[tuple[str, int]]:
    """Return times with how many each stands for. In a long column, one stands for those of its day and offset."""
    if len(text) <= 1_000:
        return Counter(text.to_list()).items()
    time = pl.col("time")
    groups = text.to_frame("time").group_by(day=time.str.head(10), end=time.str.tail(6))
    return groups.agg(time.first(), pl.len())["time", "len"].rows()


def localise(sheet: Sheet, clocks: pl.Series, timezone: str) -> tuple[pl.Series, pl.Series]:
    """Return the first and the last instant at which a zone's clocks showed each time."""
    if timezone == "UTC":
        return (instants := clocks.cast(UTC)), instants
    first, last = _instants(clocks, timezone)
    skipped = first.is_null() & (clocks.dt.time() == time.min)
    if skipped.any():  # A date alone means the day's beginning.
        first, last = _instants(clocks.dt.offset_by("1h").zip_with(skipped, clocks), timezone)
    problem = f"in column '{clocks.name}' never happened in {timezone}: the clocks went forward."
    sheet.refuse(first.is_null() & clocks.is_not_null(), lambda row: f"{clocks[row]} {problem}", ["timezone"])
    return first, last


def _instants(clocks: pl.Series, timezone: str) -> tuple[pl.Series, pl.Series]:
    first = clocks.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null")
    last = clocks.dt.replace_time_zone(timezone, ambiguous="latest", non_existent="null")
    return first.dt.convert_time_zone("UTC"), last.dt.convert_time_zone("UTC")
