"""The directly-follows graph, and its picture: the process map."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any, Literal

import polars as pl

import workbench as wb
from workbench.toolkit import duration_role, format_duration, merged_notes, merged_tallies
from workbench_discovery.follows import count_follows
from workbench_discovery.simplify import MapPath, simplify

START, END = 0, 1
"""Their positions among the nodes of the map."""
MEASURES = ("median", "mean", "total")
NO_WORK = {"activity": pl.String(), "count": pl.UInt32(), **dict.fromkeys(MEASURES, pl.Float64())}
"""The columns of the table of work, which is empty without starts or in a map by count."""


@wb.stored("workbench_discovery.DirectlyFollowsGraph")
@dataclass(frozen=True)
class DirectlyFollowsGraph(wb.Result):
    """The whole graph, with each count most frequent first, and the part of it that the map shows."""

    activities: Mapping[str, int]
    starts: Mapping[str, int]
    ends: Mapping[str, int]
    edges: Mapping[tuple[str, str], int]
    shown_activities: tuple[str, ...]
    shown_paths: tuple[MapPath, ...]
    by: str = "count"
    waiting: pl.DataFrame | None = None
    """In a graph by time: each edge's `source` and `target` with its `median`, `mean` and `total` in seconds."""
    working: pl.DataFrame | None = None
    """The same for each `activity`, if the log has starts."""
    in_working_hours: bool = False
    path_share: float | None = None

    def content(self) -> Mapping[str, Any]:
        drawn: dict[str, Any] = {
            "by": self.by,
            "activities": self.shown_activities,
            "paths": self.shown_paths,
        }
        if self.path_share is not None:
            activity_share = len(self.shown_activities) / max(len(self.activities), 1)
            drawn["shares"] = {"activities": activity_share, "paths": self.path_share}
        counts = {"activities": self.activities, "starts": self.starts, "ends": self.ends}
        tables = {"edges": self._edge_table(), "working": self.working}
        return {**counts, **tables, "map": {**drawn, "caption": self._caption()}}

    def view(self) -> list[wb.Block]:
        roles: dict[str, wb.Role] = dict.fromkeys(["source", "target", "activity"], "activity")
        roles["count"] = "count"
        roles |= dict.fromkeys(MEASURES, duration_role(self.in_working_hours))
        title = "All paths" if self.waiting is None else "Waiting time"
        paths = wb.Table(title, self._edge_table(), id="paths", roles=roles)
        working = pl.DataFrame(schema=NO_WORK) if self.working is None else self.working
        return [self._map(), paths, wb.Table("Working time", working, id="working", roles=roles)]

    def _edge_table(self) -> pl.DataFrame:
        rows = [(*pair, count) for pair, count in self.edges.items()]
        schema = {"source": pl.String, "target": pl.String, "count": pl.Int64}
        table = pl.DataFrame(rows, schema, orient="row")
        if self.waiting is None:
            return table
        return table.join(self.waiting.drop("count"), ["source", "target"], "left", maintain_order="left")

    def _map(self) -> wb.Graph:
        title, caption = "Process map", self._caption()
        if self.by != "count":
            boxes = "" if self.working is None else ", and boxes the work"
            title += f" by {self.by} time"
            caption += f" Arrows show the {self.by} wait{boxes}."
        remedy = "Show less of it with the options 'activities' and 'paths'."
        return wb.Graph(title, self._nodes(), self._arrows(), caption=caption, remedy=remedy, id="map")

    def _nodes(self) -> list[wb.Node]:
        """Return the start, the end and then the shown activities."""
        figures: Mapping[str, float] = self.activities if self.by == "count" else {}
        if self.working is not None:
            figures = dict(self.working["activity", self.by].iter_rows())
        most = max((figures.get(name, 0) for name in self.shown_activities), default=0) or 1
        boxes = (
            wb.Node(name, detail=self._label(figures.get(name)), weight=figures.get(name, 0) / most)
            for name in self.shown_activities
        )
        return [wb.Node("Start", "start"), wb.Node("End", "end"), *boxes]

    def _arrows(self) -> list[wb.Edge]:
        nodes = {name: position for position, name in enumerate(self.shown_activities, 2)}
        sources, targets = {None: START} | nodes, {None: END} | nodes
        sizes = {path: path.count if self.by == "count" else path.seconds for path in self.shown_paths}
        most = max(filter(None, sizes.values()), default=1)
        arrows = []
        for path, size in sizes.items():
            ends = sources[path.source], targets[path.target]
            arrows.append(wb.Edge(*ends, self._label(size), (size or 0) / most, dashed=path.indirect))
        return arrows

    def _label(self, figure: float | None) -> str:
        if figure is None:
            return ""
        return f"{figure:,}" if self.by == "count" else format_duration(figure, self.in_working_hours)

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


@wb.analyser
def dfg(
    log: wb.EventLog | wb.PartitionedLog | wb.Variants,
    *,
    by: Literal["count", "median", "mean", "total"] = "count",
    activities: wb.Share | None = None,
    paths: wb.Share | None = None,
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
    variants = log if isinstance(log, wb.Variants) else log.variants
    whole = count_follows(variants)
    names, shown, share = simplify(variants, whole, activities, paths)
    counts = whole.activities, whole.starts, whole.ends, whole.edges
    graph = DirectlyFollowsGraph(*counts, tuple(names), tuple(shown), path_share=share)
    graph = replace(graph, by=by, in_working_hours=bool(hours or holidays))
    if by != "count":
        return _with_times(graph, log, partial(wb.Timing.of, hours=hours, holidays=holidays))
    if graph.in_working_hours:
        raise wb.InputError(
            "Working hours and holidays are for a map by time. Set 'by' to median, mean or total."
        )
    return graph


def _with_times(
    graph: DirectlyFollowsGraph,
    log: wb.EventLog | wb.PartitionedLog | wb.Variants,
    timing_of: Callable[..., wb.Timing],
) -> DirectlyFollowsGraph:
    bridged = graph.shown_activities if any(path.indirect for path in graph.shown_paths) else None

    def measure(
        part: wb.EventLog | wb.Variants, as_tally: bool
    ) -> tuple[list[pl.DataFrame | None], wb.Notes]:
        """Return the times of the solid arrows, of the dashed ones and of the work."""
        timing = timing_of(part)
        dashed = timing.waiting(bridging=bridged, as_tally=as_tally) if bridged else None
        return [timing.waiting(as_tally=as_tally), dashed, timing.working(as_tally=as_tally)], timing.notes

    if isinstance(log, wb.PartitionedLog):
        tallies, part_notes = zip(*log.map(lambda part: measure(part, as_tally=True)), strict=True)
        solid, dashed, working = map(_merged, zip(*tallies, strict=True))
        notes = (*merged_notes(part_notes), "On a cluster the medians are approximate: each is within 1%.")
    else:
        (solid, dashed, working), notes = measure(log, as_tally=False)
    seconds = {
        (indirect, source, target): time
        for indirect, waits in ((False, solid), (True, dashed))
        if waits is not None
        for source, target, time in waits["source", "target", graph.by].iter_rows()
    }
    paths = (
        replace(path, seconds=seconds.get((path.indirect, path.source, path.target)))
        for path in graph.shown_paths
    )
    return replace(graph, shown_paths=tuple(paths), waiting=solid, working=working, notes=notes)


def _merged(tallies: tuple[pl.DataFrame | None, ...]) -> pl.DataFrame | None:
    present = [tally for tally in tallies if tally is not None]
    return merged_tallies(present) if present else None
