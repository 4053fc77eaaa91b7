"""A clock that runs only during working hours."""

import re
from collections.abc import Callable, Collection
from datetime import date, datetime, timedelta
from zoneinfo import available_timezones

import numpy as np
import polars as pl

from workbench.errors import InputError

Shift = tuple[int, int, int]
"""A weekday from 1 for Monday, and the minutes after its midnight at which work begins and ends."""

_DAYS = {
    spelling: number
    for names in (
        "monday tuesday wednesday thursday friday saturday sunday",
        "montag dienstag mittwoch donnerstag freitag samstag sonntag",
        "월 화 수 목 금 토 일",
    )
    for number, name in enumerate(names.split(), 1)
    for spelling in (name, name[:2], name[:3], name[:4], name[:5])
}
_TIME = r"(\d\d?)(?:[:.]([0-5]\d))? ?([ap]m)?"
_PART = re.compile(rf"[\s,;]*(?:{_TIME} ?[-–~] ?{_TIME}|([^\W\d]+)(?: ?[-–~] ?([^\W\d]+))?:?)[\s,;]*")


def read_shifts(hours: str) -> list[Shift]:
    """Read days and the hours that follow them. Hours without days hold daily, and days without hours in full.

    >>> read_shifts("Fri-Sat 22:00-6")
    [(5, 1320, 1800), (6, 1320, 1800)]
    """
    shifts: list[Shift] = []
    days, has_hours, position, text = list(range(1, 8)), True, 0, hours.lower()
    while position < len(text):
        part = _PART.match(text, position)
        if part and part[7] in _DAYS and (part[8] or part[7]) in _DAYS:
            first, last = _DAYS[part[7]], _DAYS[part[8] or part[7]]
            named = [(first + step - 1) % 7 + 1 for step in range((last - first) % 7 + 1)]
            days, has_hours = named if has_hours else days + named, False
        elif (
            part
            and part[1]
            and max(ends := (_minutes(*part.group(1, 2, 3)), _minutes(*part.group(4, 5, 6)))) <= 1440
        ):
            begin, end = ends
            if part[6] == "pm" and not part[3] and begin + 720 < end:  # 1-5pm
                begin += 720
            earlier_end = shifts[-1][2] if shifts and has_hours else 0
            if (
                not part[3] and part[1][0] != "0" and begin < 420 and begin < earlier_end <= begin + 720
            ):  # 8-12 1-5
                raise InputError(
                    f"'{part[0].strip()}' begins before the hours before it end. Write the afternoon as 13-17 or 1-5pm."
                )
            if end <= begin < 720:
                raise InputError(
                    f"'{part[0].strip()}' ends before it begins. Write the afternoon as 17:00 or 5pm."
                )
            shifts += [(day, begin, end if end > begin else end + 1440) for day in days]
            has_hours = True
        else:
            raise InputError(
                f"'{hours[position:][:40]}' is no part of working hours such as 'Mon-Fri 8-12 13-17; Sat 9-13'."
            )
        position = part.end()
    return shifts + [(day, 0, 1440) for day in days if not (has_hours and shifts)]


def _minutes(hour: str, minute: str | None, half: str | None) -> int:
    return 60 * (int(hour) % 12 + 12 * (half == "pm") if half else int(hour)) + int(minute or 0)


def split_zone(hours: str, default: str) -> tuple[str, str]:
    """Take the time zone off the end of working hours, if they name one."""
    rest, _, last = hours.strip().rpartition(" ")
    return (
        (rest, last) if ("/" in last or last == "UTC") and last in available_timezones() else (hours, default)
    )


def working_clock(
    shifts: list[Shift], holidays: Collection[date], timezone: str, first: datetime, last: datetime
) -> Callable[[pl.Series], pl.Series]:
    """Return a function from times between `first` and `last` to the microseconds worked until each.

    A holiday takes away the shifts that begin on it.
    """

    def moment(minutes: str) -> pl.Expr:
        local = pl.col("day").cast(pl.Datetime("us")) + pl.duration(minutes=minutes)
        now, later = (
            each.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null")
            for each in (local, local + timedelta(hours=1))
        )
        return pl.coalesce(now, later).dt.epoch("us")

    days = pl.date_range(first.date() - timedelta(2), last.date() + timedelta(1), eager=True).alias("day")
    periods = (
        days.filter(~days.is_in(list(holidays)))
        .to_frame()
        .join(
            pl.DataFrame(shifts, ["weekday", "begin", "end"], orient="row"),
            left_on=pl.col("day").dt.weekday().cast(pl.Int64),
            right_on="weekday",
        )
        .select(moment("begin"), end=moment("end"))
        .drop_nulls()
        .sort("day")
    )
    never = np.iinfo(np.int64).min // 2
    begins, ends = (np.concatenate([[never], column.to_numpy()]) for column in periods)
    ends = np.maximum.accumulate(ends)
    begins[1:] = np.maximum(begins[1:], ends[:-1])  # Shifts may overlap.
    lengths = ends - begins
    before = np.cumsum(lengths) - lengths

    def worked(times: pl.Series) -> pl.Series:
        moments = times.dt.epoch("us").fill_null(never).to_numpy()
        period = np.searchsorted(begins, moments, "right") - 1
        return pl.Series(before[period] + np.minimum(moments - begins[period], lengths[period])).set(
            times.is_null(), None
        )

    return worked
