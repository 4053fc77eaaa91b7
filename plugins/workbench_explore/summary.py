"""A log in figures."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

import workbench as wb
from workbench import charts
from workbench_explore.periods import Periods, as_shown

MAX_BARS = 80
ROLES: dict[str, wb.Role] = {"activity": "activity", "events": "count", "cases": "count"}


@wb.stored("workbench_explore.Summary")
@dataclass(frozen=True, eq=False)
class Summary(wb.Result):
    """Counts, the time span, each activity's frequency and the events in each `period`."""

    events: int
    cases: int
    activities: int
    variants: int
    first: datetime | None
    last: datetime | None
    frequencies: pl.DataFrame
    period: str | None
    timeline: pl.DataFrame | None

    def view(self) -> list[wb.Block]:
        counts = {"Events": self.events, "Cases": self.cases, "Activities": self.activities}
        facts = wb.Facts({**counts, "Variants": self.variants, "First": self.first, "Last": self.last})
        table = wb.Table("Activities", self.frequencies, id="activities", roles=ROLES)
        if self.timeline is None:
            return [facts, table]
        x, y = charts.Axis("from", until="to"), charts.Axis("events", "Events", "count")
        bars = charts.panel(charts.marks("bins", self.timeline, x, y), height=140)
        return [facts, wb.Chart(f"Events by {self.period}", bars, id="timeline"), table]


@wb.analyser
def summary(log: wb.EventLog | wb.PartitionedLog) -> Summary:
    """Count a log's events, cases, activities and variants, and find its time span.

    Args:
        log: An event log.

    >>> summary("[<a,b,c>^3, <a,c>]").events
    11
    """
    counted, spans = zip(*log.map(lambda part: (_frequencies(part), _span(part))), strict=True)
    totals = pl.concat(counted).group_by("activity").sum()
    frequencies = totals.sort("events", "activity", descending=[True, False])
    cases, events = log.size
    first = last = period = timeline = None
    if times := [time for span in spans for time in span]:
        first, last = as_shown(min(times), log.timezone), as_shown(max(times), log.timezone)
        periods = Periods.covering(first, last, log.timezone, MAX_BARS)
        by_period = np.sum(log.map(lambda part: _events_by_period(part, periods)), axis=0)
        timeline = periods.table().drop("period").with_columns(events=by_period).filter(pl.col("events") > 0)
        period = periods.name
    activities, variants = len(log.activities), len(log.variants)
    return Summary(events, cases, activities, variants, first, last, frequencies, period, timeline)


def _frequencies(log: wb.EventLog) -> pl.DataFrame:
    counts = log.events.group_by("activity").agg(events=pl.len(), cases=pl.col("case").n_unique())
    return counts.cast({"activity": pl.String, "events": pl.Int64, "cases": pl.Int64})


def _times(log: wb.EventLog) -> pl.DataFrame:
    return log.events.select(name for name in ("timestamp", "start") if name in log.events.columns)


def _span(log: wb.EventLog) -> list[datetime]:
    """Return the earliest and the latest of each kind of time that the log has."""
    extremes = (time for column in _times(log) for time in (column.min(), column.max()))
    return [time for time in extremes if isinstance(time, datetime)]


def _events_by_period(log: wb.EventLog, periods: Periods) -> np.ndarray:
    starts = _times(log).select(pl.coalesce(pl.all()).drop_nulls()).to_series()
    return np.bincount(periods.number_of(starts).to_numpy(), minlength=len(periods.bounds) - 1)
