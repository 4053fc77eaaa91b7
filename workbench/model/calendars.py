"""Days, weeks and months as a zone's calendar has them."""

import re
from datetime import UTC, datetime, time, timedelta
from typing import cast
from zoneinfo import ZoneInfo

import polars as pl

from workbench.errors import InputError

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_DAY = 86_400_000_000
_SECONDS = {
    "s(ec(ond)?s?)?": 1,
    "min(ute)?s?": 60,
    "h((ou)?rs?)?": 3_600,
    "d(ays?)?": 86_400,
    "w(eeks?)?": 604_800,
}


def read_length(text: str) -> float:
    """Return the seconds in a length of time.

    >>> read_length("1.5 h"), read_length("2d 30min")
    (5400.0, 174600.0)
    """
    parts = re.findall(r"(\d+(?:\.\d+)?)\s*([a-z]+)\s*", text.lower())
    seconds = [
        float(number) * size
        for number, unit in parts
        for name, size in _SECONDS.items()
        if re.fullmatch(name, unit)
    ]
    if len(seconds) < len(parts) or not re.fullmatch(r"(\s*\d+(\.\d+)?\s*[a-z]+)+\s*", text.lower()):
        raise InputError(f"'{text}' is no length of time such as 30min, 12h, 2.5d or 3w.")
    return round(sum(seconds), 6)


def length_text(length: str | timedelta) -> str:
    """Return a length of time as `read_length` takes it. Whole days are the calendar's, as they are in text.

    >>> length_text(timedelta(days=2)), length_text(timedelta(minutes=90))
    ('2d', '90min')
    """
    if isinstance(length, str):
        return length
    return (
        f"{length.days}d" if length and not length % timedelta(days=1) else clock_text(length.total_seconds())
    )


def clock_text(seconds: float) -> str:
    """Return a length on the clock exactly. It is never in days, since those are the calendar's.

    >>> clock_text(7200), clock_text(90), clock_text(172_800)
    ('2h', '90s', '48h')
    """
    for unit, size in (("h", 3600), ("min", 60)):
        if seconds and not seconds % size:
            return f"{seconds / size:.0f}{unit}"
    return f"{seconds:f}".rstrip("0").rstrip(".") + "s"


def read_moment(text: str, zone: str) -> tuple[datetime, datetime]:
    """Return the first and the last microsecond of a year, a month or a date, or a time twice. Both are in UTC."""
    text = text.strip()
    try:
        moment = datetime.fromisoformat({4: f"{text}-01-01", 7: f"{text}-01"}.get(len(text), text))
        after = moment + timedelta(microseconds=1)
        if len(text) in (4, 7):
            after = (moment + timedelta(days=366 if len(text) == 4 else 31)).replace(day=1)
        elif len(text) <= len("2024-03-31"):
            after = moment + timedelta(days=1)
        first, after = (
            time if time.tzinfo else time.replace(tzinfo=ZoneInfo(zone)) for time in (moment, after)
        )
        return first.astimezone(UTC), after.astimezone(UTC) - timedelta(microseconds=1)
    except (ValueError, OverflowError):
        raise InputError(f"'{text}' is no date or time such as 2024-03-31 or 2024-03-31 14:05.") from None


def wall_times(times: pl.Series) -> pl.Series:
    """Return what the clocks of their zone showed at some times."""
    moments, zoned = times.dt.epoch("us"), pl.Datetime("us", getattr(times.dtype, "time_zone", None))
    first, last = (cast(int, extreme or 0) // _DAY for extreme in (moments.min(), moments.max()))
    if 4 * (last - first) >= times.count():
        return times.cast(zoned).dt.replace_time_zone(None)
    # Looking up an offset is slow, so it is done once a day, and for each time only where the clocks changed.
    days = pl.int_range(first * _DAY, (last + 2) * _DAY, _DAY, eager=True)
    offsets = days.cast(zoned).dt.replace_time_zone(None).to_physical() - days
    steady = offsets.set(offsets.ne_missing(offsets.shift(-1)), None)
    shown = moments + steady.gather(moments // _DAY - first)
    unsteady = (shown.is_null() & moments.is_not_null()).arg_true()
    exact = moments.gather(unsteady).cast(zoned).dt.replace_time_zone(None)
    return shown.scatter(unsteady, exact.to_physical()).cast(pl.Datetime("us"))


def period_bounds(first: datetime, last: datetime, every: str, zone: str) -> pl.Series:
    """Return where each period from `first` to `last` begins, and then where the last one ends.

    `every` is a length as polars writes it: '1h', '1d', '1w', '1mo'.
    """
    begin, end = pl.Series([first, last]).dt.convert_time_zone(zone).dt.truncate(every)
    if every.endswith(("m", "h")):
        return pl.datetime_range(begin, pl.lit(end).dt.offset_by(every), every, eager=True)
    days = pl.date_range(begin.date(), pl.lit(end.date()).dt.offset_by(every), every, eager=True)
    # Where the clocks skip a midnight, Python finds the day's first moment and polars does not.
    midnights = [int(datetime.combine(day, time(), ZoneInfo(zone)).timestamp()) for day in days]
    return (pl.Series(midnights) * 1_000_000).cast(pl.Datetime("us", zone))
