"""From values of events to values of cases. Many files repeat a case's attribute on its events, or give it on one."""

import polars as pl

import workbench as wb

Log = wb.EventLog | wb.PartitionedLog


def first_rows(log: wb.EventLog, values: pl.Series) -> pl.Series:
    """Return for each case the row of its first event that has a value, or null."""
    rows = values.is_not_null().arg_true()
    cases = log.events["case"].gather(rows)
    is_first = cases.ne_missing(cases.shift())
    return spread(log, cases.filter(is_first), rows.filter(is_first))


def first_values(log: wb.EventLog, values: pl.Series) -> pl.Series:
    """Return for each case the first value that its events have."""
    return values.gather(first_rows(log, values))


def is_constant(log: wb.EventLog, values: pl.Series) -> bool:
    """Tell whether no case has events with different values."""
    cases, present = log.events["case"].filter(values.is_not_null()), values.drop_nulls()
    return not ((cases == cases.shift()) & (present != present.shift())).any()


def spread(log: wb.EventLog, cases: pl.Series, values: pl.Series) -> pl.Series:
    """Return a value for every case, given those of some."""
    positions = pl.repeat(None, log.cases.height, dtype=pl.UInt32, eager=True)
    return values.gather(positions.scatter(cases, pl.int_range(len(cases), dtype=pl.UInt32, eager=True)))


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


def has_times(log: Log) -> bool:
    return log.last_moment is not None
