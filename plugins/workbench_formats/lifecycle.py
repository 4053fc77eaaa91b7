"""Rows for the start and the completion of one piece of work become one event with a duration."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Rows = NDArray[np.int64]


def has_pairs(transition: pl.Series) -> bool:
    return {"start", "complete"} <= set(_meanings(transition).values())


def _meanings(transition: pl.Series) -> dict[str, str]:
    return {spelling: spelling.strip().lower() for spelling in transition.drop_nulls().unique()}


def pair_lifecycles(events: pl.DataFrame, transition: pl.Series, notes: list[str]) -> pl.DataFrame:
    """Pair each completion with the oldest open start of its activity in its case, and put it at that start.

    The events are in order. A pair has the completion's attributes, and the start's where those are empty.
    """
    meanings = _meanings(transition)
    is_start, is_complete = (
        transition.is_in([spelling for spelling in meanings if meanings[spelling] == meaning]).fill_null(
            False
        )
        for meaning in ("start", "complete")
    )

    starts, completions = _first_in_first_out(events, is_start, is_complete)
    last_row = np.arange(events.height)
    last_row[starts] = completions
    stays = (is_start | is_complete | transition.is_null()).to_numpy().copy()
    aside = transition.filter(~stays).str.to_lowercase().value_counts(sort=True).head(10)
    stays[completions] = False
    first, last = events.filter(stays), events[last_row[stays]]

    merged: pl.DataFrame = last.with_columns(
        column.fill_null(first[column.name]) for column in last if column.has_nulls()
    )
    if "timestamp" in events.columns:
        paired = pl.Series(last_row != np.arange(events.height)).filter(stays)
        began = pl.when(paired).then(first["timestamp"])
        merged = merged.with_columns(
            start=pl.coalesce(first["start"], began) if "start" in first.columns else began
        )

    note = f"{len(starts):,} pairs of start and complete each became one event"
    if aside.height:
        kinds = ", ".join(f"{count:,} {name}" for name, count in aside.iter_rows())
        note += f"; {events.height - stays.sum() - len(starts):,} other rows were set aside ({kinds})"
    notes.append(f"{note}. Set lifecycle to 'keep' to make every row an event.")
    return merged


def _first_in_first_out(
    events: pl.DataFrame, is_start: pl.Series, is_complete: pl.Series
) -> tuple[Rows, Rows]:
    """Return the rows of the paired starts, and those of their completions."""
    marks = (
        events.select("case", pl.col("activity").to_physical(), opens=is_start)
        .with_row_index("row")
        .filter(is_start | is_complete)
        .sort("case", "activity", "row")
        .with_columns(work=pl.struct("case", "activity").rle_id())
    )
    row, work, opens = (marks[name].to_numpy() for name in ("row", "work", "opens"))
    work = work.astype(np.int64)

    first_of_work = np.flatnonzero(np.diff(work, prepend=-1))[work]

    def running(values: Rows) -> Rows:
        """Sum cumulatively within each piece of work."""
        total: Rows = np.cumsum(values)
        before: Rows = (total - values).take(first_of_work)
        return total - before

    # A completion has no open start exactly when it takes the count of open starts to a new low below zero.
    # Lowering each piece of work beneath all before it lets one running minimum serve them all.
    floor = -work * (len(row) + 1)
    lowest = np.minimum.accumulate(np.minimum(running(np.where(opens, 1, -1)), 0) + floor)
    closes = ~opens & (lowest == np.minimum(np.concatenate([[0], lowest[:-1]]), floor))
    # The nth completion that closes anything closes the nth start.
    closed = opens & (running(opens.astype(np.int64)) <= np.bincount(work, closes)[work])
    return row[closed], row[closes]
