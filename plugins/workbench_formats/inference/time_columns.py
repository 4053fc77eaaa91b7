"""Whether a column holds times, from its first values."""

import re
from itertools import filterfalse, islice

import polars as pl

from workbench import columns
from workbench_formats.inference.dates import read_date
from workbench_formats.inference.numbers import is_missing
from workbench_formats.inference.time_spellings import MANY, SAMPLE, fields_of
from workbench_formats.inference.times import from_epoch, iso_times
from workbench_formats.inference.usual_names import clock_headings, is_named, normalised
from workbench_formats.sheet import TEXT_TYPES, Sheet, as_text

_CLOCK = r"^(오전|오후|上午|下午|午前|午後)? ?[0-9]{1,2}(:[0-9]|h[0-9]{2}$|[시时時]| ?[aApP]\.?[mM])[^/]*$"
_CLOCK_AS_NUMBER = "^[0-9]{1,6}$|^[0-9]{1,2}[.,][0-9]+$"


def holds_times(column: pl.Series, least: float = 1) -> bool:
    """Tell from its first values whether a column holds dates or times, at `least` in this share of its cells."""
    if column.dtype != pl.String:
        return column.dtype in (pl.Datetime, pl.Date)
    first = _first_values(column)
    if first.is_empty() or first.str.contains(r"[0-9]\D+[0-9]{2}").sum() < least * len(first):
        return False
    return iso_times(first) is not None or sum(_are_dates(first)) >= least * len(first)


def could_be_times(column: pl.Series) -> bool:
    """Tell whether a column that is named like a time may be one: counts from an epoch, or some dates."""
    if column.dtype in (pl.Datetime, pl.Date):
        return True
    if not (column.dtype.is_numeric() or column.dtype in TEXT_TYPES):
        return False
    if begins_with_a_date(column):
        return True
    first = _first_values(column.drop_nulls().head(MANY).cast(pl.String))
    return iso_times(first) is not None or from_epoch(first)[0] is not None or any(_are_dates(first))


def holds_clocks(column: pl.Series, *, numbers: bool = True) -> bool:
    """Tell whether a column holds times of day, which may be `numbers` such as 134500."""
    if columns.is_opaque(column) or begins_with_a_date(column):
        return False
    first = as_text(column.drop_nulls().head(SAMPLE), "").str.strip_chars()
    pattern = f"{_CLOCK}|{_CLOCK_AS_NUMBER}" if numbers and not _are_amounts(column) else _CLOCK
    return len(first) > 0 and first.str.contains(pattern).any() and not any(_are_dates(first))


def clock_beside(sheet: Sheet, date: str) -> str | None:
    """Return the column that holds the time of day for a column of dates: 'Start time' for 'Start date'."""
    headings = clock_headings(date)
    for column in sheet.cells:
        if normalised(column.name) in headings and column.name not in sheet.declared and holds_clocks(column):
            return column.name
    return None


def date_beside(sheet: Sheet, clock: str) -> str | None:
    """Return the one column of dates for a column that holds only the time of day."""
    if not holds_clocks(sheet.cells[clock], numbers=False):
        return None
    dates = [
        column.name for column in sheet.cells if column.name not in sheet.declared and holds_times(column)
    ]
    dates = [name for name in dates if is_named(name, "timestamp")] or dates
    return dates[0] if len(dates) == 1 else None


def begins_with_a_date(column: pl.Series) -> bool:
    """Tell at a glance that the first cell has a date in ISO form, as most columns of times do."""
    first = column.first() if column.dtype == pl.String else None
    return isinstance(first, str) and re.match(r"(19|20)\d\d-\d\d-\d\d", first) is not None


def _are_amounts(column: pl.Series) -> bool:
    """Tell 45 and 130 from times of day: they are no whole hours, and as hhmm they would never reach ten o'clock."""
    text = as_text(column.drop_nulls().head(MANY), "")
    are_short = text.str.contains("^(0|[1-9][0-9]{0,2})$").all()
    return are_short and (text.cast(pl.Int64) > 24).any() and (text.str.len_bytes() < 3).any()


def _first_values(text: pl.Series) -> pl.Series:
    cells = text.drop_nulls().head(10 * SAMPLE).to_list()
    return pl.Series(list(islice(filterfalse(is_missing, cells), SAMPLE)), dtype=pl.String)


def _are_dates(text: pl.Series) -> list[bool]:
    return [
        bool(written and (read_date(written, "day-first") or read_date(written, "month-first")))
        for written in fields_of(text)["date"]
    ]
