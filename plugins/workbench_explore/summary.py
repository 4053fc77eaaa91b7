"""A log in figures."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from workbench import Block, EventLog, Facts, PartitionedLog, Result, Table, analyser, stored
from workbench_explore.charts import chart, number_axis, time_axis
from workbench_explore.periods import Periods, as_shown

MAX_BARS = 80


@stored("workbench_explore.Summary")
@dataclass(frozen=True, eq=False)
class Summary(Result):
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

    def view(self) -> list[Block]:
        facts: dict[str, object] = {
            "Events": self.events,
            "Cases": self.cases,
            "Activities": self.activities,
            "Variants": self.variants,
        }
        table = Table("Activities", self.frequencies.rename(str.capitalize))
        if self.timeline is None:
            return [Facts(facts), table]
        bars = chart(
            f"Events by {self.period}",
            self.timeline,
            {"type": "bar", "x2Offset": -1, "orient": "vertical"},
            140,
            x=time_axis("from"),
            x2={"field": "to"},
            y=number_axis("events", "Events"),
            y2={"datum": 0},
        )
        return [Facts(facts | {"First": self.first, "Last": self.last}), bars, table]


@analyser
def summary(log: EventLog | PartitionedLog) -> Summary:
    """Count a log's events, cases, activities and variants, and find its time span.

    Args:
        log: An event log.

    >>> summary("[<a,b,c>^3, <a,c>]").events
    11
    """
    counted, spans = zip(*log.map(lambda part: (_frequencies(part), _span(part))), strict=True)
    frequencies = (
        pl.concat(counted).group_by("activity").sum().sort("events", "activity", descending=[True, False])
    )
    counts = log.size[1], log.size[0], len(log.activities), len(log.variants)
    if not (times := [time for span in spans for time in span]):
        return Summary(*counts, None, None, frequencies, None, None)

    first, last = as_shown(min(times), log.timezone), as_shown(max(times), log.timezone)
    periods = Periods.covering(first, last, log.timezone, MAX_BARS)
    events = pl.Series("events", np.sum(log.map(lambda part: _events_by_period(part, periods)), axis=0))
    timeline = periods.table().drop("period").with_columns(events).filter(events > 0)
    return Summary(*counts, first, last, frequencies, periods.name, timeline)


def _frequencies(log: EventLog) -> pl.DataFrame:
    counts = log.events.group_by("activity").agg(events=pl.len(), cases=pl.col("case").n_unique())
    return counts.cast({"activity": pl.String, "events": pl.Int64, "cases": pl.Int64})


def _times(log: EventLog) -> pl.DataFrame:
    return log.events.select(name for name in ("timestamp", "start") if name in log.events.columns)


def _span(log: EventLog) -> list[datetime]:
    return [
        time for each in (_times(log).min(), _times(log).max()) for row in each.rows() for time in row if time
    ]


def _events_by_period(log: EventLog, periods: Periods) -> np.ndarray:
    starts = _times(log).select(pl.coalesce(pl.all()).drop_nulls()).to_series()
    return np.bincount(periods.number_of(starts).to_numpy(), minlength=len(periods.bounds) - 1)
