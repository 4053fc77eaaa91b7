"""The directly-follows graph, and its picture: the process map."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any, Literal

import polars as pl

from workbench import (
    Block,
    Edge,
    EventLog,
    Graph,
    InputError,
    Node,
    PartitionedLog,
    Result,
    Share,
    Table,
    Timing,
    Variants,
    analyser,
    in_unit,
    stored,
)
from workbench.toolkit import format_duration, merged_notes, merged_tallies
from workbench_discovery.follows import count_follows
from workbench_discovery.simplify import Path, simplify

MEASURES = ("median", "mean", "total")


@stored("workbench_discovery.DirectlyFollowsGraph")
@dataclass(frozen=True)
class DirectlyFollowsGraph(Result):
    """The whole graph, with each count most frequent first, and the part of it that the map shows."""

    activities: Mapping[str, int]
    starts: Mapping[str, int]
    ends: Mapping[str, int]
    edges: Mapping[tuple[str, str], int]
    shown_activities: tuple[str, ...]
    shown_paths: tuple[Path, ...]
    by: str = "count"
    waiting: pl.DataFrame | None = None
    """In a graph by time: each edge's `source` and `target` with its `median`, `mean` and `total` in seconds."""
    working: pl.DataFrame | None = None
    """The same for each `activity`, if the log has starts."""
    in_working_hours: bool = False
    path_share: float | None = None

    def content(self) -> Mapping[str, Any]:
        shares = {
            "activities": len(self.shown_activities) / max(len(self.activities), 1),
            "paths": self.path_share,
        }
        return {
            "activities": self.activities,
            "starts": self.starts,
            "ends": self.ends,
            "edges": self._edge_table(),
            "working": self.working,
            "map": {
                "by": self.by,
                "activities": self.shown_activities,
                "paths": self.shown_paths,
                **({} if self.path_share is None else {"shares": shares}),
                "caption": self._caption(),
            },
        }

    def view(self) -> list[Block]:
        tables = (
            {"All paths": self._edge_table()}
            if self.waiting is None
            else {"Waiting time": self._edge_table()}
        )
        tables |= {} if self.working is None else {"Working time": self.working}
        return [
            self._map(),
            *(Table(title, in_unit(rows, MEASURES, self.in_working_hours)) for title, rows in tables.items()),
        ]

    def _edge_table(self) -> pl.DataFrame:
        rows = [(*pair, count) for pair, count in self.edges.items()]
        table = pl.DataFrame(
            rows, {"source": pl.String, "target": pl.String, "count": pl.Int64}, orient="row"
        )
        if self.waiting is None:
            return table
        return table.join(self.waiting.drop("count"), ["source", "target"], "left", maintain_order="left")

    def _map(self) -> Graph:
        write = (
            "{:,}".format
            if self.by == "count"
            else partial(format_duration, working_hours=self.in_working_hours)
        )
        figures = self.activities if self.by == "count" else {}
        if self.working is not None:
            figures = dict(self.working["activity", self.by].iter_rows())
        most = max((figures.get(name, 0) for name in self.shown_activities), default=0) or 1
        start, end = 0, 1
        nodes = [Node("Start", "start"), Node("End", "end")]
        position: dict[str | None, int] = {}
        for name in self.shown_activities:
            position[name] = len(nodes)
            detail = write(figures[name]) if name in figures else ""
            nodes.append(Node(name, detail=detail, weight=figures.get(name, 0) / most))

        sizes = [path.count if self.by == "count" else path.seconds for path in self.shown_paths]
        largest = max(filter(None, sizes), default=1)
        edges = [
            Edge(
                position.get(path.source, start),
                position.get(path.target, end),
                "" if size is None else write(size),
                (size or 0) / largest,
                path.indirect,
            )
            for path, size in zip(self.shown_paths, sizes, strict=True)
        ]
        title, legend = "Process map", ""
        if self.by != "count":
            title = f"Process map by {self.by} time"
            legend = (
                f" Arrows show the {self.by} wait{'' if self.working is None else ', and boxes the work'}."
            )
        remedy = "Show less of it with the options 'activities' and 'paths'."
        return Graph(title, nodes, edges, caption=self._caption() + legend, remedy=remedy)

    def _caption(self) -> str:
        direct = [path for path in self.shown_paths if not path.indirect]
        inner = [path for path in direct if path.source is not None and path.target is not None]
        whole = sum(sum(counts.values()) for counts in (self.edges, self.starts, self.ends))
        shown = sum(path.count for path in direct if (path.source, path.target) != (None, None))
        if shown == whole:
            return f"All {len(self.activities):,} activities and all {len(self.edges):,} paths between them."
        caption = (
            f"Simplified: {len(self.shown_activities):,} of {len(self.activities):,} activities and {len(inner):,} of "
            f"{len(self.edges):,} paths between them, which carry {100 * shown // whole}% of all steps."
        )
        dashed = len(direct) < len(self.shown_paths)
        return f"{caption} A dashed arrow passes through hidden activities." if dashed else caption


@analyser
def dfg(
    log: EventLog | PartitionedLog | Variants,
    *,
    by: Literal["count", "median", "mean", "total"] = "count",
    activities: Share | None = None,
    paths: Share | None = None,
    hours: str | None = None,
    holidays: tuple[date, ...] = (),
) -> DirectlyFollowsGraph:
    """Map the process: how often each activity directly follows another, and how long that takes.

    The result holds the whole graph. The options simplify only its picture, in which every activity stays
    on a way from the start to the end.

    Args:
        log: An event log.
        by: What the map shows: the count, or the median, mean or total time of waiting and of work.
        activities: The share of activities to draw, from 0 to 1, the most frequent first. By default up to 25.
        paths: The share of the paths among those to draw, from 0 to 1. By default about 40 paths.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.

    >>> dfg("[<a,b,c>^3, <a,c>]").edges
    {('a', 'b'): 3, ('b', 'c'): 3, ('a', 'c'): 1}
    """
    variants = log if isinstance(log, Variants) else log.variants
    whole = count_follows(variants)
    names, shown, share = simplify(variants, whole, activities, paths)
    graph = DirectlyFollowsGraph(
        whole.activities, whole.starts, whole.ends, whole.edges, tuple(names), tuple(shown), path_share=share
    )
    if by == "count":
        if hours or holidays:
            raise InputError(
                "Working hours and holidays are for a map by time. Set 'by' to median, mean or total."
            )
        return graph
    bridged = names if any(each.indirect for each in shown) else None
    (waiting, indirect_waiting, working), notes = _times(log, hours, holidays, bridged)
    tables = {False: waiting, True: indirect_waiting}
    seconds = {
        (indirect, source, target): time
        for indirect, table in tables.items()
        if table is not None
        for source, target, time in table["source", "target", by].iter_rows()
    }
    return replace(
        graph,
        shown_paths=tuple(
            replace(each, seconds=seconds.get((each.indirect, each.source, each.target))) for each in shown
        ),
        by=by,
        waiting=waiting,
        working=working,
        in_working_hours=bool(hours or holidays),
        notes=notes,
    )


def _times(
    log: EventLog | PartitionedLog | Variants,
    hours: str | None,
    holidays: tuple[date, ...],
    shown: list[str] | None,
) -> tuple[list[pl.DataFrame | None], tuple[str, ...]]:
    """Measure the direct waits, those between `shown` activities through others, and the work."""

    def measured(timing: Timing) -> tuple[list[pl.DataFrame | None], tuple[str, ...]]:
        return [
            timing.waiting(),
            timing.waiting(through_all_but=shown) if shown else None,
            timing.working(),
        ], timing.notes

    if not isinstance(log, PartitionedLog):
        return measured(Timing.of(log, hours, holidays))
    parts = log.map(
        lambda part: measured(
            replace(
                Timing.of(part, hours, holidays), mergeable=True, has_starts="start" in part.events.columns
            )
        )
    )
    tallies = (
        [each for each in own if each is not None]
        for own in zip(*(tables for tables, _ in parts), strict=True)
    )
    notes = (
        *merged_notes(notes for _, notes in parts),
        "On a cluster the medians are approximate: each is within 1%.",
    )
    return [merged_tallies(each) if each else None for each in tallies], notes
