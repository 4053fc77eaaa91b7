"""The dates that databases and spreadsheets write where they have none."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta

import polars as pl

_DAYS = "1601-01-01 1753-01-01 1899-12-31 1904-01-01 1970-01-01 2099-12-31 2999-12-31 4712-12-31"
_NEAR = timedelta(days=2)
"""A zone shifts a placeholder, and spreadsheets disagree on their first day."""
_YEAR = timedelta(days=365)


def without_open_ends(ends: pl.Series) -> pl.Series:
    """Return a column of ends with null for the years 0, 1 and 9999, which stand for 'not yet'."""
    if ends.dtype in (pl.Date, pl.Datetime):
        is_open = ~ends.dt.year().is_between(2, 9998)
    elif ends.dtype == pl.String:
        is_open = ends.str.contains(r"^([0-9]{1,2}[-/.]){0,2}(9999|0001|0000)\b|^(99991231|0{8})\b")
    else:
        return ends
    return ends.set(is_open.fill_null(False), None) if is_open.any() else ends


def are_placeholders(times: pl.Series, all_times: Collection[pl.Series]) -> pl.Series:
    """Tell which of a column's times stand for none.

    Such a date is real where the log has other times within a year of it, or none that are farther away: a
    simulation's clock may well begin in 1970.
    """
    is_placeholder = pl.repeat(False, len(times), eager=True)
    first, last = times.min(), times.max()
    if not (isinstance(first, datetime) and isinstance(last, datetime)):
        return is_placeholder
    for written in _DAYS.split():
        day = datetime.fromisoformat(written).replace(tzinfo=UTC)
        if first <= day + _NEAR and last >= day - _NEAR:
            distances = (pl.concat(all_times) - day).abs()
            others = distances.filter(distances > _NEAR)
            if len(others) and (others > _YEAR).all():
                is_placeholder |= ((times - day).abs() <= _NEAR).fill_null(False)
    return is_placeholder
