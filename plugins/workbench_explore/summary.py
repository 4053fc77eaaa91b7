"""A log in figures."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from workbench import Block, Chart, EventLog, Facts, Result, Table, analyser

MAX_BARS = 80

_PERIODS = {
    "minute": ("1m", 1 / 1440),
    "hour": ("1h", 1 / 24),
    "day": ("1d", 1),
    "week": ("1w", 7),
    "month": ("1mo", 31),
}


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
        bars = self.timeline.with_columns(pl.col("from", "to").dt.epoch("ms"))
        spec = {
            "width": 640,
            "height": 140,
            "data": {"values": bars.to_dicts()},
            "mark": {"type": "bar", "x2Offset": -1, "orient": "vertical"},
            "encoding": {
                "x": {"field": "from", "type": "temporal", "scale": {"type": "utc"}, "title": None},
                "x2": {"field": "to"},
                "y": {"field": "events", "type": "quantitative", "title": "Events"},
                "y2": {"datum": 0},
            },
        }
        return [
            Facts(facts | {"First": self.first, "Last": self.last}),
            Chart(f"Events by {self.period}", spec),
            table,
        ]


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
    fitting = (name for name, (_, days) in _PERIODS.items() if last - first <= timedelta(days * MAX_BARS))
    period = next(fitting, "year")
    every = _PERIODS[period][0] if period in _PERIODS else "1y"
    timeline = (
        pl.select(pl.coalesce(times).drop_nulls().dt.truncate(every).alias("from"))
        .group_by("from")
        .agg(events=pl.len())
        .select("from", pl.col("from").dt.offset_by(every).alias("to"), "events")
        .sort("from")
    )
    return Summary(*counts, first, last, frequencies, period, timeline)
