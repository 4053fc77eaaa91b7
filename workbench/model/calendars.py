"""Days, weeks and months as a zone's calendar has them."""

import re
from datetime import datetime, time
from zoneinfo import ZoneInfo

import polars as pl

from workbench.errors import InputError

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
    if len(seconds) < len(parts) or not re.fullmatch(r"(\d+(\.\d+)?[a-z]+)+", "".join(text.lower().split())):
        raise InputError(f"'{text}' is no length of time such as 30min, 12h, 2.5d or 3w.")
    return sum(seconds)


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


def excess(start: pl.Expr, end: pl.Expr, limit: str, zone: str) -> pl.Expr:
    """Return the seconds by which a span outlasts a limit. Days are the calendar's, whatever the clocks did."""
    if re.search(r"(?i)\d\s*[dw]", limit) and zone != "UTC":
        start, end = (side.dt.convert_time_zone(zone).dt.replace_time_zone(None) for side in (start, end))
    return (end - start).dt.total_seconds(fractional=True).clip(0) - read_length(limit)
