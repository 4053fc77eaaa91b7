"""A clock that runs only during working hours."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import available_timezones

import numpy as np
import polars as pl

from workbench.errors import InputError

Shift = tuple[int, int, int]
"""A weekday from 1 for Monday, and the minutes after its midnight at which work begins and ends."""

DAY, NOON = 24 * 60, 12 * 60
_NEVER = -(2**62)

_WEEKS = (
    "monday tuesday wednesday thursday friday saturday sunday",
    "montag dienstag mittwoch donnerstag freitag samstag sonntag",
    "월 화 수 목 금 토 일",
)
_DAYS = {
    spelling: number
    for week in _WEEKS
    for number, name in enumerate(week.split(), 1)
    for spelling in (name, name[:2], name[:3], name[:4], name[:5])
}
_TIME = r"(\d\d?)(?:[:.]([0-5]\d))? ?([ap]m)?"
_HOURS = re.compile(rf"[\s,;]*{_TIME} ?[-–~] ?{_TIME}[\s,;]*")
_WEEKDAYS = re.compile(r"[\s,;]*([^\W\d]+)(?: ?[-–~] ?([^\W\d]+))?:?[\s,;]*")


def read_shifts(hours: str) -> list[Shift]:
    """Return the shifts of a week. Hours without days hold daily, and days without hours in full.

    >>> read_shifts("Fri-Sat 22:00-6")
    [(5, 1320, 1800), (6, 1320, 1800)]
    """
    shifts: list[Shift] = []
    days, has_hours, position, text = list(range(1, 8)), True, 0, hours.lower()
    while position < len(text):
        if (part := _WEEKDAYS.match(text, position)) and (named := _weekdays(*part.groups())):
            days = named if has_hours else days + named
            has_hours = False
        elif (part := _HOURS.match(text, position)) and max(_ends(part)) <= DAY:
            begin, end = _checked_ends(part, earlier_end=shifts[-1][2] if shifts and has_hours else 0)
            shifts += [(day, begin, end) for day in days]
            has_hours = True
        else:
            example = "Mon-Fri 8-12 13-17; Sat 9-13"
            raise InputError(f"'{hours[position:][:40]}' is no part of working hours such as '{example}'.")
        position = part.end()
    return shifts if has_hours and shifts else shifts + [(day, 0, DAY) for day in days]


def _weekdays(first_name: str, last_name: str | None) -> list[int]:
    first, last = _DAYS.get(first_name), _DAYS.get(last_name or first_name)
    if first is None or last is None:
        return []
    return [(first + step - 1) % 7 + 1 for step in range((last - first) % 7 + 1)]


def _ends(hours: re.Match[str]) -> tuple[int, int]:
    return _minutes(*hours.group(1, 2, 3)), _minutes(*hours.group(4, 5, 6))


def _minutes(hour: str, minute: str | None, half: str | None) -> int:
    hour_of_day = int(hour) % 12 if half else int(hour)
    return 60 * hour_of_day + int(minute or 0) + (NOON if half == "pm" else 0)


def _checked_ends(hours: re.Match[str], earlier_end: int) -> tuple[int, int]:
    """Return a shift's begin and end, or refuse an afternoon that is written like a morning: 8-12 1-5, or 9-5."""
    (begin, end), written = _ends(hours), hours[0].strip()
    begin_hour, begin_half, end_half = hours.group(1, 3, 6)
    if end_half == "pm" and not begin_half and begin + NOON < end:  # 1-5pm
        begin += NOON
    may_be_afternoon = not begin_half and not begin_hour.startswith("0") and begin < 7 * 60
    if may_be_afternoon and begin < earlier_end <= begin + NOON:
        remedy = "Write the afternoon as 13-17 or 1-5pm."
        raise InputError(f"'{written}' begins before the hours before it end. {remedy}")
    if end <= begin < NOON:
        raise InputError(f"'{written}' ends before it begins. Write the afternoon as 17:00 or 5pm.")
    return begin, end if end > begin else end + DAY


def split_zone(hours: str, default: str) -> tuple[str, str]:
    """Return working hours without the time zone that they may end with, and that zone."""
    rest, _, last = hours.strip().rpartition(" ")
    is_zone = ("/" in last or last == "UTC") and last in available_timezones()
    return (rest, last) if is_zone else (hours, default)


def same_hours(first: str, second: str) -> bool:
    """Tell whether two spellings mean the same working hours.

    >>> same_hours("Mon-Fri 8-16", "mon-fri 08:00-16:00"), same_hours("Mon-Fri 8-16", "8-16")
    (True, False)
    """
    (week, zone), (other_week, other_zone) = split_zone(first, ""), split_zone(second, "")
    return zone == other_zone and set(read_shifts(week)) == set(read_shifts(other_week))


@dataclass(frozen=True, eq=False)
class WorkingClock:
    """Turns times into the microseconds worked until each, and back. Its arrays hold the periods of work."""

    begins: np.ndarray
    lengths: np.ndarray

    def __call__(self, times: pl.Series) -> pl.Series:
        moments, before = (
            times.dt.epoch("us").fill_null(_NEVER).to_numpy(),
            np.cumsum(self.lengths) - self.lengths,
        )
        period = np.searchsorted(self.begins, moments, "right") - 1
        worked = before[period] + np.minimum(moments - self.begins[period], self.lengths[period])
        return pl.Series(worked).set(times.is_null(), None)

    def when(self, worked: pl.Series) -> pl.Series:
        """Return the first moment at which the clock shows each value, or null if that is past its last period."""
        totals, values = np.cumsum(self.lengths), worked.fill_null(0).to_numpy()
        period = np.searchsorted(totals, values).clip(max=len(totals) - 1)
        moments = self.begins[period] + self.lengths[period] - (totals[period] - values)
        return pl.Series(moments).set((worked > totals[-1]).fill_null(True), None)


def working_clock(
    shifts: list[Shift], holidays: Collection[date], timezone: str, first: datetime, last: datetime
) -> WorkingClock:
    """Return the clock for the times between `first` and `last`. A holiday takes away the shifts that begin on it."""

    def moment(minutes: str) -> pl.Expr:
        local = pl.col("day").cast(pl.Datetime("us")) + pl.duration(minutes=minutes)
        times = [local, local + timedelta(hours=1)]  # The second serves where the clocks skip the first.
        return pl.coalesce(
            time.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null") for time in times
        ).dt.epoch("us")

    dates = pl.date_range(first.date() - timedelta(2), last.date() + timedelta(1), eager=True).alias("day")
    days = dates.filter(~dates.is_in(list(holidays))).to_frame()
    week = pl.DataFrame(shifts, ["weekday", "begin", "end"], orient="row")
    dated = days.with_columns(weekday=pl.col("day").dt.weekday().cast(pl.Int64)).join(week, "weekday")
    periods = dated.select(begin=moment("begin"), end=moment("end")).drop_nulls().sort("begin")
    begins, ends = (np.concatenate([[_NEVER], column.to_numpy()]) for column in periods)
    ends = np.maximum.accumulate(ends)
    begins[1:] = np.maximum(begins[1:], ends[:-1])  # Shifts may overlap.
    return WorkingClock(begins, ends - begins)
