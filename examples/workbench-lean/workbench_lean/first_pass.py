"""An analyser with a result of its own."""

from dataclasses import dataclass

import polars as pl

import workbench as wb

ROLES: dict[str, wb.Role] = {"activity": "activity", "share": "share"}


@dataclass(frozen=True, eq=False)
class FirstPass(wb.Result):
    share: float
    activities: pl.DataFrame

    def view(self) -> list[wb.Block]:
        share = wb.charts.Axis("share", "Cases", "share")
        bars = wb.charts.marks("bar", self.activities, share, wb.charts.Axis("activity"))
        return [
            wb.Facts({"Right first time": wb.Figure(self.share, "share")}),
            wb.Chart("Cases that need an activity only once", wb.charts.panel(bars), id="shares"),
            wb.Table("Activities", self.activities, id="activities", roles=ROLES),
        ]


@wb.analyser
def first_pass(log: wb.EventLog, *, repeatable: tuple[wb.Activity, ...] = ()) -> FirstPass:
    """Find the first-pass yield: the share of the cases that repeat no activity.

    Args:
        log: An event log.
        repeatable: Activities whose repetition is no rework.
    """
    counts = log.events.group_by("case", pl.col("activity").cast(pl.String)).len()
    counts = counts.filter(~pl.col("activity").is_in(repeatable))
    reworked = counts.filter(pl.col("len") > 1)["case"].n_unique()
    activities = counts.group_by("activity").agg(share=(pl.col("len") == 1).mean()).sort("share", "activity")
    return FirstPass(1 - reworked / max(log.cases.height, 1), activities)
