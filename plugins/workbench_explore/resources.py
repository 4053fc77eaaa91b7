"""Who does the work, and who hands it to whom."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from workbench import (
    Block,
    Edge,
    EventLog,
    Facts,
    Graph,
    InputError,
    Node,
    Result,
    Table,
    Timing,
    analyser,
    in_unit,
    stored,
)
from workbench_explore.charts import chart, name_axis, number_axis

DRAWN_RESOURCES = 20
DRAWN_HANDOVERS = 30


@stored("workbench_explore.Load")
@dataclass(frozen=True, eq=False)
class Load(Result):
    resources: pl.DataFrame
    """The busiest first. Where starts are known: the summed seconds of `work`, those in which it was `busy` with
    anything, and its `utilisation`, the share of the log's span in which it was busy.
    """
    in_working_hours: bool

    def view(self) -> list[Block]:
        rows, axis = self.resources, number_axis("events", "Events")
        if "utilisation" in rows.columns:
            rows = rows.with_columns((pl.col("utilisation") * 100).round(1)).rename({"utilisation": "%"})
            axis = number_axis("%", f"Busy, % of {'working' if self.in_working_hours else 'all'} time")
        bars = chart("Load", rows.head(DRAWN_RESOURCES), {"type": "bar"}, x=axis, y=name_axis("resource"))
        return [
            Facts({"Resources": rows.height}),
            bars,
            Table("Resources", in_unit(rows, ["work", "busy"], working_hours=True)),
        ]


@stored("workbench_explore.Handovers")
@dataclass(frozen=True, eq=False)
class Handovers(Result):
    handovers: pl.DataFrame
    """How often an event of the `source` is directly followed in its case by one of another resource, the `target`."""

    def view(self) -> list[Block]:
        drawn = self.handovers.head(DRAWN_HANDOVERS).rows()
        position = {
            name: at for at, name in enumerate(dict.fromkeys(name for row in drawn for name in row[:2]))
        }
        edges = [
            Edge(position[source], position[target], f"{count:,}", count / drawn[0][2])
            for source, target, count in drawn
        ]
        caption = f"The {len(drawn)} commonest of {self.handovers.height:,} handovers." * (
            len(drawn) < self.handovers.height
        )
        graph = Graph("Handovers", list(map(Node, position)), edges, caption=caption)
        return [graph, Table("All handovers", self.handovers.rename(str.capitalize))]


@analyser
def resources(log: EventLog, *, hours: str | None = None, holidays: tuple[date, ...] = ()) -> Load:
    """Show each resource's load: its events and cases and, where starts are known, how busy it was.

    Args:
        log: An event log with resources.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.
    """
    events, notes = _work_with_resources(log)
    figures = {
        "events": pl.col(EventLog.EVENT).n_unique() if log.has_suspensions else pl.len(),
        "cases": pl.col("case").n_unique(),
        "activities": pl.col("activity").n_unique(),
    }
    rank = "events"
    if "start" in log.events.columns and (timing := Timing.of(log, hours, holidays)).has_starts:
        begun, ended = pl.col("begun"), pl.col("ended")
        events, rank, notes = timing.stretches.drop("start", "end"), "busy", notes + timing.notes
        span = events.select(ended.max() - begun.min()).item() / 1e6
        beyond_earlier = ended - pl.max_horizontal(begun, ended.cum_max().shift())
        busy = (beyond_earlier.clip(0) / 1e6).sum()
        figures |= {
            "work": ((ended - begun).clip(0) / 1e6).sum(),
            "busy": busy,
            "utilisation": busy / (span or 1),
        }
    events = events.drop_nulls("resource")
    load = (events.sort("begun") if rank == "busy" else events).group_by("resource").agg(**figures)
    return Load(load.sort(rank, "resource", descending=[True, False]), bool(hours or holidays), notes=notes)


@analyser
def handovers(log: EventLog) -> Handovers:
    """Count how often work passes from one resource to another within a case.

    Args:
        log: An event log with resources.
    """
    work, notes = _work_with_resources(log)
    steps = pl.DataFrame({"source": work["resource"].shift(), "target": work["resource"]})
    counts = (
        steps.filter(work["case"] == work["case"].shift(), pl.col("source") != pl.col("target"))
        .group_by("source", "target")
        .len("count")
    )
    return Handovers(counts.sort("count", "source", "target", descending=[True, False, False]), notes=notes)


def _work_with_resources(log: EventLog) -> tuple[pl.DataFrame, tuple[str, ...]]:
    if "resource" not in log.events.columns:
        raise InputError(
            "This needs to know who did each event. Name that column with the reader's option 'resource'."
        )
    unknown = log.events["resource"].null_count()
    notes = (f"{unknown:,} event(s) have no resource and are left out.",) if unknown else ()
    return log.stretches()["case", "activity", "resource", EventLog.EVENT], notes
