"""Who does the work, and who hands it to whom."""

from dataclasses import dataclass
from datetime import date

import polars as pl

import workbench as wb
from workbench import charts

MAX_BARS = 20
MAX_ARROWS = 30
TIMES: dict[str, wb.Role] = {"work": "working_time", "busy": "working_time", "utilisation": "share"}
ROLES: dict[str, wb.Role] = {"resource": "resource", "source": "resource", "target": "resource", **TIMES}
ROLES |= dict.fromkeys(["events", "cases", "activities", "count"], "count")


@wb.stored("workbench_explore.Load")
@dataclass(frozen=True, eq=False)
class ResourceLoad(wb.Result):
    resources: pl.DataFrame
    """The busiest first. Where starts are known: the summed seconds of `work`, those in which it was `busy` with
    anything, and its `utilisation`, the share of the log's span in which it was busy.
    """
    in_working_hours: bool

    def view(self) -> list[wb.Block]:
        x = charts.Axis("events", "Events", "count")
        unknown = tuple(name for name in TIMES if name not in self.resources.columns)
        if not unknown:
            whole = "working time" if self.in_working_hours else "all time"
            x = charts.Axis("utilisation", f"Busy, share of {whole}", "share")
        rows = self.resources.with_columns(pl.lit(None, pl.Float64).alias(name) for name in unknown)
        bars = charts.marks("bar", rows.head(MAX_BARS), x, charts.Axis("resource"))
        return [
            wb.Facts({"Resources": rows.height}),
            wb.Chart("Load", charts.panel(bars), id="load"),
            wb.Table("Resources", rows, id="resources", roles=ROLES, hidden=unknown),
        ]


@wb.stored("workbench_explore.Handovers")
@dataclass(frozen=True, eq=False)
class Handovers(wb.Result):
    handovers: pl.DataFrame
    """How often an event of the `source` is directly followed in its case by one of another resource, the `target`."""

    def view(self) -> list[wb.Block]:
        drawn, total = self.handovers.head(MAX_ARROWS).rows(), self.handovers.height
        names = list(dict.fromkeys(name for source, target, _ in drawn for name in (source, target)))
        most = max((count for *_, count in drawn), default=1)
        edges = [
            wb.Edge(names.index(source), names.index(target), f"{count:,}", count / most)
            for source, target, count in drawn
        ]
        caption = f"The {len(drawn)} commonest of {total:,} handovers." if len(drawn) < total else ""
        graph = wb.Graph("Handovers", list(map(wb.Node, names)), edges, caption=caption, id="network")
        return [graph, wb.Table("All handovers", self.handovers, id="handovers", roles=ROLES)]


@wb.analyser
def resources(log: wb.EventLog, *, hours: str | None = None, holidays: tuple[date, ...] = ()) -> ResourceLoad:
    """Show each resource's load: its events and cases and, where starts are known, how busy it was.

    Args:
        log: An event log with resources.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.
    """
    events, notes = _work_with_resources(log)
    figures = {
        "events": pl.col(wb.EventLog.EVENT).n_unique() if log.has_suspensions else pl.len(),
        "cases": pl.col("case").n_unique(),
        "activities": pl.col("activity").n_unique(),
    }
    rank, in_working_hours = "events", False
    needs_times = "start" in log.events.columns or hours or holidays
    if needs_times and (timing := wb.Timing.if_timed(log, hours, holidays)) and timing.has_starts:
        events = timing.stretches.drop("start", "end").sort("begun")
        span = events.select(pl.max("ended") - pl.min("begun")).item() / 1e6
        figures |= {"work": timing.WORK.sum(), "busy": timing.BUSY, "utilisation": timing.BUSY / (span or 1)}
        rank, in_working_hours, notes = "busy", timing.in_working_hours, notes + timing.notes
    load = events.drop_nulls("resource").group_by("resource").agg(**figures)
    ranked = load.sort(rank, "resource", descending=[True, False])
    return ResourceLoad(ranked, in_working_hours, notes=notes)


@wb.analyser
def handovers(log: wb.EventLog) -> Handovers:
    """Count how often work passes from one resource to another within a case.

    Args:
        log: An event log with resources.
    """
    work, notes = _work_with_resources(log)
    steps = pl.DataFrame({"source": work["resource"].shift(), "target": work["resource"]})
    passed = steps.filter(work["case"] == work["case"].shift(), pl.col("source") != pl.col("target"))
    counts = passed.group_by("source", "target").len("count")
    return Handovers(counts.sort("count", "source", "target", descending=[True, False, False]), notes=notes)


def _work_with_resources(log: wb.EventLog) -> tuple[pl.DataFrame, wb.Notes]:
    if "resource" not in log.events.columns:
        remedy = "Name that column with the reader's option 'resource'."
        raise wb.InputError(f"This needs to know who did each event. {remedy}")
    unknown = log.events["resource"].null_count()
    notes = (f"{unknown:,} event(s) have no resource and are left out.",) if unknown else ()
    return log.stretches()["case", "activity", "resource", wb.EventLog.EVENT], notes
