"""From values of events to values of cases. Many files repeat a case's attribute on its events, or give it on one."""

import numpy as np
import polars as pl

import workbench as wb
from workbench_diagnose.shared.arrays import Numbers, run_starts
from workbench_diagnose.shared.logs import Log

NONE = -1
"""The row of an event that a case lacks."""
CORE_COLUMNS = ("case", "activity", "timestamp", "start")
KNOWN_AT_START = 0.9
"""An attribute is known from the start if so many of the cases that have it do at their first event."""
MAX_CODES = 100
"""Up to so many different numbers may be codes. More are amounts."""


def first_of_cases(log: wb.EventLog, rows: Numbers) -> Numbers:
    """Return for each case the first of some ascending rows of events that is its own, or NONE."""
    first, owners = np.full(log.cases.height, NONE), log.events["case"].to_numpy()[rows]
    starts = run_starts(owners)
    first[owners[starts]] = rows[starts]
    return first


def first_rows(log: wb.EventLog, values: pl.Series) -> Numbers:
    """Return for each case the row of its first event that has a value, or NONE."""
    if not values.has_nulls():
        return np.where(log.lengths, log.offsets[:-1], NONE)
    return first_of_cases(log, values.is_not_null().arg_true().to_numpy())


def values_at(values: pl.Series, rows: Numbers) -> pl.Series:
    """Return the values in some rows, and null for NONE."""
    return values.gather(pl.Series(rows).cast(pl.UInt32, strict=False))


def first_values(log: wb.EventLog, values: pl.Series) -> pl.Series:
    """Return for each case the first value that its events have."""
    return values_at(values, first_rows(log, values))


def is_constant(log: wb.EventLog, values: pl.Series) -> bool:
    """Tell whether no case has events with different values."""
    cases, present = log.events["case"].filter(values.is_not_null()), values.drop_nulls()
    return not ((cases == cases.shift()) & (present != present.shift())).any()


def spread(log: wb.EventLog, cases: pl.Series, values: pl.Series) -> pl.Series:
    """Return a value for every case, given those of some."""
    rows = np.full(log.cases.height, NONE)
    rows[cases.to_numpy()] = np.arange(len(cases))
    return values_at(values, rows)


def amounts_as_numbers(column: pl.Series) -> pl.Series:
    """Return text as numbers if it holds nothing else, and more of them than codes would be; else the column."""
    head = column.head(100)  # Mostly the first few settle it.
    if column.dtype != pl.String or head.cast(pl.Float64, strict=False).count() < head.count():
        return column
    numbers = column.cast(pl.Float64, strict=False)
    are_amounts = numbers.count() == column.count() and numbers.drop_nulls().n_unique() > MAX_CODES
    return numbers if are_amounts else column


def event_values(log: wb.EventLog, measure: wb.conditions.Measure) -> pl.Series:
    """Return a measure's value for each event. A condition is missing at the events that lack what it compares."""
    if condition := measure.condition:
        return pl.select(pl.when(condition.concerns(log)).then(condition.events(log))).to_series()
    return measure.values(log).series


def is_of_events(measure: wb.conditions.Measure) -> bool:
    """Tell whether a measure, or the condition whose truth it is, speaks of single events."""
    return (measure.condition or measure).per_event


def is_of_cases_in_effect(log: Log, measure: wb.conditions.Measure) -> bool:
    """Tell whether a measure of events gives just one value in each case."""
    return all(log.map(lambda part: is_constant(part, event_values(part, measure))))
