"""Each role's times as they are written, with a date joined to its time of day where that has its own column."""

from dataclasses import dataclass

import polars as pl

from workbench import Notes
from workbench_formats.inference.numbers import without_missing
from workbench_formats.inference.time_columns import clock_beside, date_beside
from workbench_formats.inference.time_spellings import EXCEL_DAY_OF_1970
from workbench_formats.sheet import Sheet


@dataclass(frozen=True)
class WrittenTimes:
    by_role: dict[str, pl.Series]
    columns: set[str]
    """The columns that they were taken from."""
    share_a_date: bool
    """Whether one date serves a start and its end."""


def written_times(sheet: Sheet, roles: dict[str, str]) -> tuple[WrittenTimes, Notes]:
    """Return the cells of the timestamp and the start, as far as a sheet has those."""
    names: dict[str, str] = {role: roles[role] for role in ("timestamp", "start") if role in roles}
    by_role = {role: sheet.cells[name] for role, name in names.items()}
    columns, notes = set(names.values()), []
    for role, name in names.items():
        clock = clock_beside(sheet, name)
        date = name if clock else date_beside(sheet, name)
        if date and (joined := _joined(sheet, date, clock or name, needs_clock=not clock)) is not None:
            by_role[role] = joined.alias(name)
            columns |= {date, clock or name}
            notes.append(f"The time of day for '{date}' is in '{clock or name}'.")
    share_a_date = len(names) == 2 and date_beside(sheet, names["timestamp"]) is not None
    return WrittenTimes(by_role, columns, share_a_date), tuple(notes)


def _joined(sheet: Sheet, date: str, clock: str, needs_clock: bool) -> pl.Series | None:
    """Return a column of dates with their times of day, or None if they have those already."""
    dates = without_missing(sheet.text(date)).str.strip_chars()
    dates = dates.str.replace(r"[ T]0?0:00(:00(\.0+)?)?(Z|\+00:00)?$", "")
    if dates.str.contains(r"[0-9]:[0-9]").any():
        return None
    if dates.str.contains("^[0-9]{5}$").all():  # Excel's day numbers.
        dates = (dates.cast(pl.Int32) - EXCEL_DAY_OF_1970).cast(pl.Date).cast(pl.String)
    clocks = _with_colons(without_missing(sheet.text(clock)))
    return dates + (" " + clocks if needs_clock else (" " + clocks).fill_null(""))


def _with_colons(clocks: pl.Series) -> pl.Series:
    """Return times of day that are written as numbers as hours and minutes."""
    if clocks.str.contains(r"^0([.,][0-9]+)?$").all():  # Excel's shares of a day.
        seconds = (clocks.str.replace(",", ".").cast(pl.Float64) * 86_400).round().clip(0, 86_399)
        return (seconds.cast(pl.Int64) * 10**9).cast(pl.Time).cast(pl.String)
    if clocks.str.contains("^([01]?[0-9]|2[0-4])$").all():  # Whole hours.
        return clocks + ":00"
    if clocks.str.contains("^[0-9]+$").all():  # hhmmss or hhmm, perhaps without leading zeros.
        clocks = clocks.str.zfill(6) if (clocks.str.len_chars() > 4).any() else clocks.str.zfill(4) + "00"
        return clocks.str.replace("(..)(..)(..)", "$1:$2:$3")
    return clocks
