"""Where a log's time goes."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import polars as pl

from workbench import Block, EventLog, Facts, Note, Result, Table, Timing, analyser, in_unit, stored
from workbench.toolkit import format_duration
from workbench_explore.charts import AMBER, BLUE, chart, name_axis, number_axis

TOLD = 3
DRAWN = 12


@stored("workbench_explore.Bottlenecks")
@dataclass(frozen=True, eq=False)
class Bottlenecks(Result):
    """Times are in seconds, and both tables have the largest total first."""

    findings: tuple[str, ...]
    waiting: float
    working: float | None
    steps: pl.DataFrame
    """Each wait from a `source` to an `activity`, and each activity's work, with its `share` of all of them."""
    rework: pl.DataFrame
    """Each activity that comes again in a case: `after` which one most often, and the time from end to end."""
    in_working_hours: bool

    def view(self) -> list[Block]:
        totals = {"Waiting": self.waiting, "Working": self.working}
        facts = {
            name: format_duration(total, self.in_working_hours)
            for name, total in totals.items()
            if total is not None
        }
        step = pl.when(kind="work").then("activity").otherwise(pl.format("{} → {}", "source", "activity"))
        steps = self.steps.select(
            step.alias("step"),
            "kind",
            "count",
            "median",
            "total",
            (100 * pl.col("share")).round(1).alias("%"),
        )
        colour = {
            "field": "kind",
            "title": None,
            "scale": {"domain": ["wait", "work"], "range": [AMBER, BLUE]},
        }
        bars = chart(
            "Where the time goes",
            steps.head(DRAWN),
            {"type": "bar"},
            x=number_axis("%", "% of all time"),
            y=name_axis("step"),
            color=colour,
        )
        tables = {"Steps": steps, "Rework": self.rework}
        return [
            Facts(facts),
            *map(Note, self.findings),
            bars,
            *(
                Table(title, in_unit(rows, ["median", "total"], self.in_working_hours))
                for title, rows in tables.items()
                if rows.height
            ),
        ]


@analyser
def bottlenecks(log: EventLog, *, hours: str | None = None, holidays: tuple[date, ...] = ()) -> Bottlenecks:
    """Rank the waits and the work by their total time, and the rework loops by the time that they add.

    A case waits only while none of its activities runs.

    Args:
        log: An event log with times.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.
    """
    timing = Timing.of(log, hours, holidays)
    waits, work = timing.waiting(idle=True).rename({"target": "activity"}), timing.working()
    kinds = [waits.with_columns(kind=pl.lit("wait"))] + (
        [] if work is None else [work.with_columns(kind=pl.lit("work"))]
    )
    steps = pl.concat(kinds, how="diagonal").with_columns(
        share=(pl.col("total") / pl.sum("total")).fill_nan(0)
    )
    steps = steps.sort("total", descending=True, maintain_order=True)
    rework, notes = _rework(timing), timing.notes
    if work is None:
        notes += ("The log has no starts, so each wait includes the work on the activity that it leads to.",)
    findings = tuple(_findings(steps, rework, log.cases.height, timing.in_working_hours))
    totals = float(waits["total"].sum()), None if work is None else float(work["total"].sum())
    return Bottlenecks(findings, *totals, steps, rework, timing.in_working_hours, notes=notes)


def _rework(timing: Timing) -> pl.DataFrame:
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
    for step in steps.filter(pl.col("total") > 0).head(TOLD).iter_rows(named=True):
        waiting = f"Waiting between '{step['source']}' and '{step['activity']}'"
        what = waiting if step["kind"] == "wait" else f"Work on '{step['activity']}'"
        times = "once" if step["count"] == 1 else f"{step['count']:,} times"
        usual = format_duration(step["median"], working_hours)
        yield f"{what} takes {step['share']:.0%} of all time: {times}, usually {usual}."
    for loop in rework.head(TOLD).iter_rows(named=True):
        way = "at once" if loop["after"] == loop["activity"] else f"after '{loop['after']}'"
        usual, total = (format_duration(loop[name], working_hours) for name in ("median", "total"))
        yield (
            f"'{loop['activity']}' is repeated in {loop['cases']:,} of {cases:,} cases, most often {way}. "
            f"A loop usually takes {usual}, and all of them {total}."
        )
