"""A log in figures."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from workbench import Block, EventLog, Facts, Result, Table, analyser
from workbench_explore.charts import chart, number_axis, period_for, time_axis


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
def summary(log: EventLog) -> Summary:
    """Count a log's events, cases, activities and variants, and find its time span.

    Args:
        log: An event log.

    >>> summary("[<a,b,c>^3, <a,c>]").events
    11
    """
    frequencies = (
        log.events.group_by("activity")
        .agg(events=pl.len(), cases=pl.col("case").n_unique())
        .sort("events", "activity", descending=[True, False])
        .cast({"activity": pl.String})
    )
    counts = log.events.height, log.cases.height, len(log.activities), len(log.variants)
    times = [log.events[name] for name in ("timestamp", "start") if name in log.events.columns]
    if all(column.null_count() == len(column) for column in times):
        return Summary(*counts, None, None, frequencies, None, None)

    first, last = pl.concat(times).to_frame("time").select(first=pl.min("time"), last=pl.max("time")).row(0)
    period, every = period_for(first, last)
    timeline = (
        pl.select(pl.coalesce(times).drop_nulls().dt.truncate(every).alias("from"))
        .group_by("from")
        .agg(events=pl.len())
        .select("from", pl.col("from").dt.offset_by(every).alias("to"), "events")
        .sort("from")
    )
    return Summary(*counts, first, last, frequencies, period, timeline)
