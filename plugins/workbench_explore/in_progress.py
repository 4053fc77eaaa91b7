"""How many cases are open at each time."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from workbench import Block, EventLog, Facts, InputError, Result, Table, Timing, analyser, stored
from workbench_explore.charts import chart, number_axis, time_axis
from workbench_explore.periods import Periods, as_shown

MAX_PERIODS = 400


@stored("workbench_explore.InProgress")
@dataclass(frozen=True, eq=False)
class InProgress(Result):
    """A case is in progress from its first start until its last end, and no longer at that moment."""

    peak: int
    peak_at: datetime
    mean: float
    period: str
    periods: pl.DataFrame
    """For each: the cases `started` and `finished`, the `most` at once, and those `in_progress` at its end."""

    def view(self) -> list[Block]:
        area = {"type": "area", "interpolate": "step-after", "opacity": 0.85}
        title = f"Most cases in progress, by {self.period}"
        return [
            Facts({"Most at once": self.peak, "On": self.peak_at, "Mean": round(self.mean, 1)}),
            chart(
                title,
                self.periods["from", "most"],
                area,
                160,
                x=time_axis("from"),
                y=number_axis("most", "Cases"),
            ),
            Table("Periods", self.periods.rename(lambda name: name.replace("_", " ").capitalize())),
        ]


@analyser
def in_progress(log: EventLog) -> InProgress:
    """Count the cases in progress over time, with those started and finished in each period.

    Args:
        log: An event log with times.
    """
    timing = Timing.of(log)
    cases = timing.cases()
    if cases.is_empty():
        raise InputError("The log has no cases.")
    changes = (
        pl.concat(
            [cases.select(at="start", started=1, finished=0), cases.select(at="end", started=0, finished=1)]
        )
        .group_by("at")
        .sum()
        .sort("at")
        .with_columns(level=(pl.col("started") - pl.col("finished")).cum_sum())
    )
    first, last = (as_shown(changes["at"][row], log.timezone) for row in (0, -1))
    calendar = Periods.covering(first, last, log.timezone, MAX_PERIODS)
    counts = changes.group_by(calendar.number_of(changes["at"])).agg(
        pl.sum("started", "finished"), most=pl.max("level"), in_progress=pl.last("level"), at=pl.first("at")
    )
    periods = (
        calendar.table()
        .join(counts, "period", how="left", maintain_order="left")
        .drop("period", "to")
        .with_columns(pl.col("started", "finished").fill_null(0), pl.col("in_progress").forward_fill())
    )
    inherited = pl.when(pl.col("at").ne_missing(pl.col("from"))).then(pl.col("in_progress").shift())
    periods = periods.with_columns(most=pl.max_horizontal("most", inherited)).drop("at")
    peak_at, peak = changes.sort("level", descending=True, maintain_order=True)["at", "level"].row(0)
    mean = float(cases["duration"].sum()) / ((last - first).total_seconds() or 1)
    return InProgress(peak, as_shown(peak_at, log.timezone), mean, calendar.name, periods, notes=timing.notes)
