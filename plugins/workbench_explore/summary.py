"""A log in figures."""

from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
import polars as pl

import workbench as wb
from workbench import charts, conditions
from workbench_explore.health.health import HEALTH, check_health
from workbench_explore.periods import Periods, as_shown
from workbench_explore.selecting import phrased
from workbench_explore.upgrades import NO_TEXT, with_columns

MAX_BARS = 80
ROLES: dict[str, wb.Role] = {"activity": "activity", "events": "count", "cases": "count"}
ROLES |= {"check": "text", "count": "count", "of": "count", "finding": "text", "condition": "condition"}


@wb.stored("workbench_explore.Summary", upgrades=[with_columns(frequencies={"condition": NO_TEXT})])
@dataclass(frozen=True, eq=False)
class Summary(wb.Result):
    """Counts, the time span, each activity's frequency, the events in each `period`, and the data's health."""

    events: int
    cases: int
    activities: int
    variants: int
    first: datetime | None
    last: datetime | None
    frequencies: pl.DataFrame
    period: str | None
    timeline: pl.DataFrame | None
    open: int = 0
    open_condition: str | None = None
    now: datetime | None = None
    health: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=HEALTH))
    """Each `check` with its `count` out `of` all that it looked at, and a `finding` where something is amiss."""
    findings: tuple[str, ...] = ()

    def view(self) -> list[wb.Block]:
        facts = {
            "Events": self.events,
            "Cases": self.cases,
            "Open": self.open or None,
            "Activities": self.activities,
            "Variants": self.variants,
            "First": self.first,
            "Last": self.last,
            "Now": None if self.now == self.last else self.now,
        }
        blocks: list[wb.Block] = [wb.Facts(facts), *map(wb.Note, self.findings)]
        if self.timeline is not None:
            x, y = charts.Axis("from", until="to"), charts.Axis("events", "Events", "count")
            bars = charts.panel(charts.marks("bins", self.timeline, x, y), height=140)
            blocks.append(wb.Chart(f"Events by {self.period}", bars, id="timeline"))
        return [
            *blocks,
            wb.Table("Activities", self.frequencies, id="activities", roles=ROLES, hidden=("condition",)),
            wb.Table(
                "Health", self.health, folded=True, id="health", roles=ROLES, hidden=("finding", "condition")
            ),
        ]


@wb.analyser
def summary(log: wb.EventLog | wb.PartitionedLog) -> Summary:
    """Count a log's events, cases, activities and variants, find its time span, and check the data's health.

    Args:
        log: An event log.

    >>> summary("[<a,b,c>^3, <a,c>]").events
    11
    """
    counted, spans = zip(*log.map(lambda part: (_frequencies(part), _span(part))), strict=True)
    totals = pl.concat(counted).group_by("activity").sum()
    frequencies = totals.sort("events", "activity", descending=[True, False])
    frequencies = frequencies.with_columns(phrased("has {}", frequencies["activity"]))
    cases, events = log.size
    first = last = period = timeline = None
    if times := [time for span in spans for time in span]:
        first, last = as_shown(min(times), log.timezone), as_shown(max(times), log.timezone)
        periods = Periods.covering(first, last, log.timezone, MAX_BARS)
        by_period = np.sum(log.map(lambda part: _events_by_period(part, periods)), axis=0)
        timeline = periods.table().drop("period").with_columns(events=by_period).filter(pl.col("events") > 0)
        period = periods.name
    health = check_health(log)
    return Summary(
        events,
        cases,
        len(log.activities),
        len(log.variants),
        first,
        last,
        frequencies,
        period,
        timeline,
        open=int(log.variants.open.sum()),
        open_condition=conditions.word(log, "open"),
        now=log.now and as_shown(log.now, log.timezone),
        health=health,
        findings=tuple(health["finding"].drop_nulls()),
        notes=log.open_notes,
    )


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
