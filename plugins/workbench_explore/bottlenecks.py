"""Where a log's time goes."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial

import polars as pl

import workbench as wb
from workbench import charts, theme
from workbench.toolkit import duration_role, format_duration, format_figure

MAX_FINDINGS = 3
"""On steps, and as many on rework."""
MAX_BARS = 12


@wb.stored("workbench_explore.Bottlenecks")
@dataclass(frozen=True, eq=False)
class Bottlenecks(wb.Result):
    """Times are in seconds, and both tables have the largest total first."""

    findings: tuple[str, ...]
    waiting: float
    working: float | None
    steps: pl.DataFrame
    """Each wait from a `source` to an `activity`, and each activity's work, with its `share` of all of them."""
    rework: pl.DataFrame
    """Each activity that comes again in a case: `after` which one most often, and the time from end to end."""
    in_working_hours: bool

    def view(self) -> list[wb.Block]:
        time = duration_role(self.in_working_hours)
        roles: dict[str, wb.Role] = {"step": "trace", "kind": "text", "share": "share"}
        roles |= dict.fromkeys(["source", "activity", "after"], "activity")
        roles |= dict.fromkeys(["count", "cases", "repeats"], "count")
        roles |= dict.fromkeys(["median", "mean", "total"], time)
        step = pl.concat_list("source", "activity").list.drop_nulls()
        steps = self.steps.select(step.alias("step"), "kind", pl.exclude("kind"))
        x, y = charts.Axis("share", "Share of all time", "share"), charts.Axis("step")
        colours = charts.Colours("kind", {"wait": theme.AMBER, "work": theme.BLUE})
        drawn = steps.head(MAX_BARS).with_columns(pl.col("step").list.join(" → "))
        bars = charts.marks("bar", drawn, x, y, colour=colours)
        return [
            wb.Facts({"Waiting": wb.Figure(self.waiting, time), "Working": wb.Figure(self.working, time)}),
            *map(wb.Note, self.findings),
            wb.Chart("Where the time goes", charts.panel(bars), id="shares"),
            wb.Table("Steps", steps, id="steps", roles=roles, hidden=("source", "activity", "mean")),
            wb.Table("Rework", self.rework, id="rework", roles=roles),
        ]


@wb.analyser
def bottlenecks(
    log: wb.EventLog, *, hours: str | None = None, holidays: tuple[date, ...] = ()
) -> Bottlenecks:
    """Rank the waits and the work by their total time, and the rework loops by the time that they add.

    A case waits only while none of its activities runs.

    Args:
        log: An event log with times.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.
    """
    timing = wb.Timing.of(log, hours, holidays)
    waits, work = timing.waiting(idle=True).rename({"target": "activity"}), timing.working()
    steps, notes = waits.with_columns(kind=pl.lit("wait")), timing.notes
    if work is None:
        notes += ("The log has no starts, so each wait includes the work on the activity that it leads to.",)
    else:
        steps = pl.concat([steps, work.with_columns(kind=pl.lit("work"))], how="diagonal")
    share = (pl.col("total") / pl.sum("total")).fill_nan(0)
    steps = steps.with_columns(share=share).sort("total", descending=True, maintain_order=True)
    rework = _rework(timing)
    findings = tuple(_findings(steps, rework, log.cases.height, timing.in_working_hours))
    waiting = float(waits["total"].sum())
    working = None if work is None else float(work["total"].sum())
    return Bottlenecks(findings, waiting, working, steps, rework, timing.in_working_hours, notes=notes)


def _rework(timing: wb.Timing) -> pl.DataFrame:
    again = (pl.col("case") == pl.col("case").shift()) & (pl.col("activity") == pl.col("activity").shift())
    loop = pl.col("loop")
    return (
        timing.events.lazy()
        .select("case", "activity", "ended", after=pl.col("activity").shift())
        .sort(pl.col("case").cast(pl.Int64) * 2**32 + pl.col("activity").to_physical(), maintain_order=True)
        .with_columns(loop=(pl.col("ended") - pl.col("ended").shift()).clip(0) / 1e6)
        .filter(again)
        .group_by("activity")
        .agg(
            pl.col("after").mode().min(),
            cases=pl.col("case").n_unique(),
            repeats=pl.len(),
            median=loop.median().fill_null(0),
            total=loop.sum(),
        )
        .cast({"activity": pl.String, "after": pl.String})
        .sort("total", "repeats", "activity", descending=[True, True, False])
        .collect()
    )


def _findings(steps: pl.DataFrame, rework: pl.DataFrame, cases: int, working_hours: bool) -> Iterator[str]:
    in_words = partial(format_duration, working_hours=working_hours)
    for step in steps.filter(pl.col("total") > 0).head(MAX_FINDINGS).iter_rows(named=True):
        what = f"Work on '{step['activity']}' takes"
        if step["kind"] == "wait":
            what = f"Between '{step['source']}' and '{step['activity']}', cases wait"
        times = "once" if step["count"] == 1 else f"{step['count']:,} times"
        mean, median, share = (
            in_words(step["mean"]),
            in_words(step["median"]),
            format_figure(step["share"], "share"),
        )
        yield f"{what} {mean} on average (median {median}, {times}): {share} of all time."
    for loop in rework.head(MAX_FINDINGS).iter_rows(named=True):
        way = "at once" if loop["after"] == loop["activity"] else f"after '{loop['after']}'"
        yield (
            f"'{loop['activity']}' is repeated in {loop['cases']:,} of {cases:,} cases, most often {way}. "
            f"A loop usually takes {in_words(loop['median'])}, and all of them {in_words(loop['total'])}."
        )
