"""Which column of a sensor table is the time, and which tells its series apart."""

import re

import polars as pl

from workbench import InputError

_TIME = re.compile(
    r"(?i)(t|ts|(date[ _]?)?time([ _]?stamp)?|date|epoch|seconds?|step|cycle|tick|sample)([ _(\[].*)?"
)


def time_column(table: pl.DataFrame, chosen: str | None, notes: list[str]) -> str | None:
    """Return the column of dates with the most distinct ones, or else a rising one with a time's name."""
    if chosen:
        if not (table[chosen].dtype.is_temporal() or table[chosen].dtype.is_numeric()):
            raise InputError(
                f"Column '{chosen}' holds neither times nor numbers, so it cannot order the rows."
            )
        return chosen
    dates = sorted(table.select(pl.col(pl.Date, pl.Datetime)), key=lambda each: -each.n_unique())
    rising = [
        each
        for each in table
        if each.dtype.is_numeric()
        and _TIME.fullmatch(each.name)
        and (each.diff() >= 0).sum() > 0.9 * len(each)
    ]
    found = next((each.name for each in (*dates, *rising)), None)
    notes.append(
        f"The time is '{found}'." if found else "No column holds the time, so the rows are taken in order."
    )
    return found


def series_column(table: pl.DataFrame, time: str | None, notes: list[str]) -> str | None:
    """Where many times occur twice, find the column that explains it. Two machines read as one would be nonsense."""
    if time is None or table[time].n_unique() > 0.9 * table.height:
        return None
    names = table.drop(time).select(pl.col(pl.String, pl.Categorical, pl.Enum), pl.selectors.integer())
    for column in sorted(names, key=pl.Series.n_unique):
        if (
            20 * column.n_unique() <= table.height
            and table.n_unique([time, column.name]) > 0.99 * table.height
        ):
            notes.append(f"Each '{column.name}' is a series of its own.")
            return column.name
    return None
