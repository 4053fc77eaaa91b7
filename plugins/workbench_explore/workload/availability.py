"""The hours of the week in which each resource is evidently there, mined from when it works."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
import polars as pl
from numpy.typing import NDArray

HOUR = 3_600_000_000
"""In microseconds, as all times here."""
SLOT, DAY = HOUR // 2, 24 * HOUR
DAY_SLOTS, WEEK_SLOTS = 48, 7 * 48
MIN_EVENTS = 10
"""How many events show a rhythm."""
MIN_WEEKS = 4
"""In how many weeks a resource must be seen at the same hour for its weekdays to have different hours."""
RARE, RARE_DAY = 0.1, 0.25
"""Hours and weekdays in which a resource is seen less than this, relative to its busiest, are overtime."""
SHIFT_SLOTS = 6
"""Less than three hours a day are no shift, and do not show when a resource is there."""
BREAK_SLOTS = 8
"""A break of less than four hours does not end a shift."""

_DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
_FIRST_MONDAY = 4 * DAY

Integers = NDArray[np.int64]
Slots = NDArray[np.bool_]


def wall_time(times: pl.Expr) -> pl.Expr:
    """Return the microseconds since a Monday's midnight, as the clocks of the times' zone show them."""
    return times.dt.replace_time_zone(None).dt.epoch("us") - _FIRST_MONDAY


def calendar_numbers(owner: pl.Expr) -> pl.Expr:
    """Return a calendar's number for each event. Owners with too few events share 0, which is the whole log's."""
    return pl.when(pl.len().over(owner) >= MIN_EVENTS).then(owner.rank("dense")).rank("dense").fill_null(0)


@dataclass(frozen=True, eq=False)
class WeeklyCalendars:
    """Many calendars at once, which `hours` spells as the option of that name takes them."""

    slots: Slots
    """For each calendar and each half hour of the week, whether it is a working one."""

    @classmethod
    def mined(cls, seen: pl.DataFrame, *, by_weekday: bool) -> "WeeklyCalendars":
        """Return the calendars that some spans show. Each has its `calendar`, and `from` and `to` in wall time.

        All working days have the same hours, unless it is to go `by_weekday` and enough weeks show each day's own.
        """
        weeks = _weeks_seen(seen)
        shows_weekdays = weeks.max(axis=1) >= MIN_WEEKS
        shows_weekdays[0] = shows_weekdays.any()
        weeks[0] = weeks.sum(axis=0)
        days = weeks.reshape(-1, 7, DAY_SLOTS)
        weekdays = days.sum(axis=2) >= RARE * days.sum(axis=2).max(axis=1, keepdims=True)
        daily = _usual(days.sum(axis=1))
        slots = (weekdays[:, :, None] & daily[:, None, :]).reshape(-1, WEEK_SLOTS)
        if by_weekday:
            peaks = days.max(axis=2, keepdims=True)
            is_regular = (days > 1) & (peaks > RARE_DAY * peaks.max(axis=1, keepdims=True))
            slots[shows_weekdays] = _usual((days * is_regular).reshape(-1, WEEK_SLOTS)[shows_weekdays])
        is_short = daily.sum(axis=1) < SHIFT_SLOTS
        slots[is_short] = weekdays[0].repeat(DAY_SLOTS) if is_short[0] else slots[0]
        return cls(slots)

    def is_working(self, calendars: pl.Series, times: pl.Series) -> pl.Series:
        """Tell for each wall time whether it is a working one in its calendar."""
        return pl.Series(self.slots[calendars.to_numpy(), times.to_numpy() // SLOT % WEEK_SLOTS])

    def clock(self, calendars: pl.Series, times: pl.Series) -> pl.Series:
        """Return the working time that has passed until each wall time, in its calendar."""
        rows, (slots, rest) = calendars.to_numpy(), np.divmod(times.to_numpy(), SLOT)
        weeks, slots = np.divmod(slots, WEEK_SLOTS)
        passed = self.slots.cumsum(axis=1, dtype=np.int16)
        is_working = self.slots[rows, slots]
        return pl.Series(
            (weeks * passed[rows, -1] + passed[rows, slots] - is_working) * SLOT + is_working * rest
        )

    def hours(self, calendar: int) -> str:
        """Return a calendar in words, such as 'Mon-Fri 9-17; Sat 9:30-13'."""
        days = zip(_DAYS, map(_shifts, self.slots[calendar].reshape(7, DAY_SLOTS)), strict=True)
        parts = []
        for shifts, alike in groupby(days, lambda day: day[1]):
            first, *others = (name for name, _ in alike)
            if shifts:
                parts.append(f"{first}-{others[-1]} {shifts}" if others else f"{first} {shifts}")
        return "; ".join(parts)


def _shifts(day: Slots) -> str:
    edges = np.flatnonzero(np.diff(day, prepend=False, append=False)).tolist()
    times = [f"{slot // 2}:30" if slot % 2 else f"{slot // 2}" for slot in edges]
    return " ".join(f"{begin}-{end}" for begin, end in zip(times[::2], times[1::2], strict=True))


def _weeks_seen(seen: pl.DataFrame) -> Integers:
    """Return for each calendar and each half hour of the week in how many weeks a span touches it."""
    last = pl.max_horizontal("from", pl.col("to") - 1) // SLOT
    spans = seen.select("calendar", first=pl.col("from") // SLOT, after=last + 1).sort("first")
    counted = pl.col("after").cum_max().shift().over("calendar")
    spans = spans.with_columns(first=pl.max_horizontal("first", counted)).filter(
        pl.col("first") < pl.col("after")
    )
    rows, first, after = (column.to_numpy().astype(np.int64) for column in spans)
    # A span adds one from its first slot on, takes it away after its last, and adds one to all for each new week.
    changes = np.zeros((rows.max() + 1, WEEK_SLOTS), np.int64)
    np.add.at(changes, (rows, first % WEEK_SLOTS), 1)
    np.add.at(changes, (rows, after % WEEK_SLOTS), -1)
    np.add.at(changes[:, 0], rows, after // WEEK_SLOTS - first // WEEK_SLOTS)
    return changes.cumsum(axis=1)


def _usual(counts: Integers) -> Slots:
    """Return the slots of a day or a week that are not rare, with the short breaks between them."""
    usual = (counts > 0) & (counts >= RARE * counts.max(axis=1, keepdims=True))
    widened = np.any([np.roll(usual, shift, axis=1) for shift in range(BREAK_SLOTS)], axis=0)
    return np.asarray(np.all([np.roll(widened, -shift, axis=1) for shift in range(BREAK_SLOTS)], axis=0))
