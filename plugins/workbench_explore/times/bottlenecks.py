"""Where a log's time goes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from typing import Any

import polars as pl

import workbench as wb
from workbench import charts, conditions, theme
from workbench.toolkit import counted, duration_role, format_duration, format_figure
from workbench_explore.selecting import corrected, listed, phrased
from workbench_explore.times.rework import REPEATS, find_repetition
from workbench_explore.upgrades import NO_COUNT, NO_NUMBER, NO_TEXT, with_columns
from workbench_explore.workload.left_open import Work, left_open_findings

MAX_FINDINGS = 3
"""On steps, and as many on rework."""
MAX_BARS = 12
NOTABLE = 0.01
"""The share of all time, or of all cases, from which a loop beside the largest is a finding."""
COLOURS = {"wait": theme.AMBER, "work": theme.BLUE, "left open": theme.GREY}
COLOURS |= {"still waiting": theme.RED, "still running": theme.MID_BLUE}
STEPS = ("source", "activity", "count", "median", "mean", "total", "kind", "share", "cases", "condition")

_WITH_CONDITIONS = with_columns(
    steps={"cases": NO_COUNT, "condition": NO_TEXT}, rework={"share": NO_NUMBER, "condition": NO_TEXT}
)


@wb.stored("workbench_explore.Bottlenecks", upgrades=[_WITH_CONDITIONS])
@dataclass(frozen=True, eq=False)
class Bottlenecks(wb.Result):
    """Times are in seconds. `waiting`, `working` and `left_open` make up all time, of which each `share` is one."""

    findings: tuple[str, ...]
    waiting: float
    working: float | None
    steps: pl.DataFrame
    """The largest total first. A `kind` is a 'wait' from a `source` to an `activity`, an activity's 'work' or its
    time 'left open', or the time so far of open cases that are 'still waiting' after a source or 'still running'.
    """
    rework: pl.DataFrame
    """Each activity that cases go back to: `after` which one most often, and the time from end to end."""
    in_working_hours: bool
    left_open: float = 0.0
    repeats: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=REPEATS))
    """Each activity that comes again without being rework. Its `kind` is 'continued', 'alternating' or 'routine'."""

    def view(self) -> list[wb.Block]:
        time = duration_role(self.in_working_hours)
        roles: dict[str, wb.Role] = {
            "step": "trace",
            "kind": "text",
            "share": "share",
            "condition": "condition",
        }
        roles |= dict.fromkeys(["source", "activity", "after"], "activity")
        roles |= dict.fromkeys(["count", "cases", "repeats"], "count")
        roles |= dict.fromkeys(["median", "mean", "total"], time)
        step = pl.concat_list("source", "activity").list.drop_nulls()
        steps = self.steps.select(step.alias("step"), "kind", pl.exclude("kind"))
        kinds = {"wait", "work", *steps["kind"].head(MAX_BARS)}
        colours = charts.Colours("kind", {kind: colour for kind, colour in COLOURS.items() if kind in kinds})
        suffix = (
            pl.when(~pl.col("kind").is_in(["wait", "work"])).then(pl.format(" ({})", "kind")).fill_null("")
        )
        drawn = steps.head(MAX_BARS).with_columns(pl.col("step").list.join(" → ") + suffix)
        x, y = charts.Axis("share", "Share of all time", "share"), charts.Axis("step")
        totals = {"Waiting": self.waiting, "Working": self.working, "Left open": self.left_open or None}
        table = partial(wb.Table, roles=roles, hidden=("condition",))
        return [
            wb.Facts({label: wb.Figure(total, time) for label, total in totals.items()}),
            *map(wb.Note, self.findings),
            wb.Chart(
                "Where the time goes",
                charts.panel(charts.marks("bar", drawn, x, y, colour=colours)),
                id="shares",
            ),
            table("Steps", steps, id="steps", hidden=("source", "activity", "mean", "condition")),
            table("Rework", self.rework, id="rework"),
            table("Repeats that are no rework", self.repeats, id="repeats"),
        ]


@wb.analyser
def bottlenecks(
    log: wb.EventLog, *, hours: str | None = None, holidays: tuple[date, ...] = ()
) -> Bottlenecks:
    """Rank the waits and the work by their total time, and the rework loops by the time that they add.

    A case waits only while none of its activities runs, and an open one until now. Rework is going back to an activity
    after the case had moved on to a later stage.

    Args:
        log: An event log with times.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.
    """
    timing = wb.Timing.of(log, hours, holidays)
    parts, notes = [_waits(timing), *_so_far(timing)], timing.notes + log.open_notes
    if timing.has_starts:
        parts += _work(timing, Work.of(timing, bool(hours)).left_open)
    else:
        notes += ("The log has no starts, so each wait includes the work on the activity that it leads to.",)
    steps = pl.concat(parts, how="diagonal")
    share = (pl.col("total") / steps["total"].sum()).fill_nan(0)
    steps = steps.with_columns(share=share).select(STEPS)
    steps = steps.sort("total", "kind", "source", "activity", descending=[True, False, False, False])

    def total(*kinds: str) -> float:
        return float(steps.filter(pl.col("kind").is_in(kinds))["total"].sum())

    repetition = find_repetition(timing)
    result = Bottlenecks(
        (),
        total("wait", "still waiting"),
        total("work", "still running") if timing.has_starts else None,
        steps,
        repetition.rework.with_columns(share=share).select(pl.exclude("condition"), "condition"),
        timing.in_working_hours,
        total("left open"),
        repetition.repeats,
        notes=notes,
    )
    return replace(result, findings=tuple(_findings(result, log.cases.height)))


def _measured(spans: pl.DataFrame, kind: str, *by: str) -> pl.DataFrame:
    span = pl.col("span")
    figures = {"count": pl.len(), "median": span.median(), "mean": span.mean(), "total": span.sum()}
    table = spans.group_by(by).agg(**figures, cases=pl.col("case").n_unique())
    return table.with_columns(pl.col(by).cast(pl.String), kind=pl.lit(kind))


def _waits(timing: wb.Timing) -> pl.DataFrame:
    waits = timing.waits(idle=True).rename({"target": "activity"}).collect()
    known = waits.drop_nulls("span")
    table = _measured(known, "wait", "source", "activity")
    table = table.with_columns(phrased("{} directly followed by {}", table["source"], table["activity"]))
    if known.height == waits.height and not timing.log.has_suspensions:
        return table
    neighbours = timing.waits().select("case", "source", activity="target").collect()
    return corrected(timing.log, table, known.drop("span"), neighbours)


def _work(timing: wb.Timing, left_open: pl.DataFrame) -> list[pl.DataFrame]:
    """Return the steps of work, and those of the time that events were left open."""
    log, event = timing.log, wb.EventLog.EVENT
    idle = left_open.group_by(event).agg(pl.first("case", "activity"), pl.sum("span"))
    no_work = pl.zeros(log.events.height, eager=True).scatter(idle[event], idle["span"])
    events = timing.events.select("case", "activity", span=timing.event_work() - no_work)
    work = _measured(events.drop_nulls("span"), "work", "activity")
    is_partial = work["activity"].is_in(
        events.filter(pl.col("span").is_null())["activity"].unique().to_list()
    )
    timed = phrased(f"has {{}} with ({conditions.word(log, 'work')} >= 0s)", work["activity"])
    work = work.with_columns(timed.zip_with(is_partial, phrased("has {}", work["activity"])))

    cases = idle.group_by(pl.col("activity").cast(pl.String)).agg("case")
    lists = cases.select("activity", listed(log, cases["case"]))
    return [work, _measured(idle, "left open", "activity").join(lists, "activity")]


def _so_far(timing: wb.Timing) -> Iterator[pl.DataFrame]:
    """Yield the steps that open cases are in: the time from the last that happened in each until now."""
    log = timing.log
    if not log.is_open.any():
        return
    now = timing.clock(pl.Series([log.now], dtype=pl.Datetime("us", log.timezone))).item()
    events = timing.events.with_columns(is_running=log.is_running).filter(
        log.is_open.gather(log.events["case"])
    )
    span = (pl.lit(now, pl.Int64) - pl.max("ended")).clip(0) / 1e6
    stops = events.group_by("case").agg(pl.last("activity", "is_running"), span=span)
    for kind, column, is_running in (("still waiting", "source", False), ("still running", "activity", True)):
        named = stops.rename({"activity": column})
        own = named.filter(is_running=is_running).drop_nulls("span")
        table = _measured(own, kind, column)
        table = table.with_columns(
            phrased(f"{conditions.word(log, 'open')} and ends with {{}}", table[column])
        )
        yield corrected(log, table, own["case", column], named["case", column])


def _findings(result: Bottlenecks, cases: int) -> Iterator[str]:
    in_words = partial(format_duration, working_hours=result.in_working_hours)
    steps = result.steps.filter(pl.col("total") > 0, pl.col("kind") != "left open")
    for step in steps.head(MAX_FINDINGS).iter_rows(named=True):
        yield f"{_step_sentence(step, result.in_working_hours)}: {format_figure(step['share'], 'share')} of all time."
    yield from left_open_findings(result.left_open, result.working or 0, result.in_working_hours)
    is_notable = (
        (pl.col("share") >= NOTABLE) | (pl.col("cases") >= NOTABLE * cases) | (pl.int_range(pl.len()) == 0)
    )
    for loop in result.rework.filter(is_notable).head(MAX_FINDINGS).iter_rows(named=True):
        yield (
            f"Rework: {loop['cases']:,} of {cases:,} cases {'goes' if loop['cases'] == 1 else 'go'} back to "
            f"'{loop['activity']}', most often after '{loop['after']}'. A loop usually takes "
            f"{in_words(loop['median'])}, and all of them {in_words(loop['total'])}: "
            f"{format_figure(loop['share'], 'share')} of all time."
        )


def _step_sentence(step: dict[str, Any], in_working_hours: bool) -> str:
    mean, median = (format_duration(step[name], in_working_hours) for name in ("mean", "median"))
    if step["kind"] in ("still waiting", "still running"):
        where = (
            f"waiting after '{step['source']}'" if step["source"] is not None else f"in '{step['activity']}'"
        )
        have = "has" if step["cases"] == 1 else "have"
        return f"{counted(step['cases'], 'open case')} {have} been {where} for {mean} on average (median {median})"
    what = f"Work on '{step['activity']}' takes"
    if step["kind"] == "wait":
        what = f"Between '{step['source']}' and '{step['activity']}', cases wait"
    times = "once" if step["count"] == 1 else f"{step['count']:,} times"
    return f"{what} {mean} on average (median {median}, {times})"
