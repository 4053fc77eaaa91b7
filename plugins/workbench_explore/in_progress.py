"""How many cases are open at each time."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

import workbench as wb
from workbench import charts
from workbench_explore.periods import Periods, as_shown

MAX_PERIODS = 400
ROLES: dict[str, wb.Role] = {"from": "time"}
ROLES |= dict.fromkeys(["started", "finished", "most", "in_progress"], "count")


@wb.stored("workbench_explore.InProgress")
@dataclass(frozen=True, eq=False)
class InProgress(wb.Result):
    """A case is in progress from its first start until its last end, and no longer at that moment."""

    peak: int
    peak_at: datetime
    mean: float
    period: str
    periods: pl.DataFrame
    """For each: the cases `started` and `finished`, the `most` at once, and those `in_progress` at its end."""

    def view(self) -> list[wb.Block]:
        x, y = charts.Axis("from"), charts.Axis("most", "Cases", "count")
        area = charts.panel(charts.marks("steps", self.periods, x, y), height=160)
        mean = wb.Figure(self.mean, "estimate")
        return [
            wb.Facts({"Most at once": self.peak, "On": self.peak_at, "Mean": mean}),
            wb.Chart(f"Most cases in progress, by {self.period}", area, id="most"),
            wb.Table("Periods", self.periods, id="periods", roles=ROLES),
        ]


@wb.analyser
def in_progress(log: wb.EventLog) -> InProgress:
    """Count the cases in progress over time, with those started and finished in each period.

    Args:
        log: An event log with times.
    """
    timing = wb.Timing.of(log)
    cases = timing.cases()
    if cases.is_empty():
        raise wb.InputError("The log has no cases.")
    starts = cases.select(time="start", started=1, finished=0)
    ends = cases.select(time="end", started=0, finished=1)
    changes = pl.concat([starts, ends]).group_by("time").sum().sort("time")
    changes = changes.with_columns(level=(pl.col("started") - pl.col("finished")).cum_sum())
    first, last = as_shown(changes["time"][0], log.timezone), as_shown(changes["time"][-1], log.timezone)
    periods = Periods.covering(first, last, log.timezone, MAX_PERIODS)
    peak_at, peak = changes.sort("level", descending=True, maintain_order=True)["time", "level"].row(0)
    mean = float(cases["duration"].sum()) / ((last - first).total_seconds() or 1)
    table = _by_period(changes, periods)
    return InProgress(peak, as_shown(peak_at, log.timezone), mean, periods.name, table, notes=timing.notes)


def _by_period(changes: pl.DataFrame, periods: Periods) -> pl.DataFrame:
    counts = changes.group_by(periods.number_of(changes["time"])).agg(
        pl.sum("started", "finished"), pl.first("time"), most=pl.max("level"), in_progress=pl.last("level")
    )
    table = periods.table().join(counts, "period", how="left", maintain_order="left")
    table = table.with_columns(pl.col("started", "finished").fill_null(0))
    table = table.with_columns(pl.col("in_progress").forward_fill())
    # Until its first change, a period has the cases that the one before it left.
    inherited = pl.when(pl.col("time").ne_missing(pl.col("from"))).then(pl.col("in_progress").shift())
    return table.with_columns(most=pl.max_horizontal("most", inherited)).drop("period", "to", "time")
