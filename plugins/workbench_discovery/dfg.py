"""The directly-follows graph, and its picture: the process map."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from workbench import Block, Edge, Graph, Node, Result, Share, Table, Variants, analyser
from workbench_discovery.follows import count_follows
from workbench_discovery.simplify import Path, simplify


@dataclass(frozen=True)
class DirectlyFollowsGraph(Result):
    """The whole graph, with each count most frequent first, and the part of it that the map shows."""

    activities: Mapping[str, int]
    starts: Mapping[str, int]
    ends: Mapping[str, int]
    edges: Mapping[tuple[str, str], int]
    shown_activities: tuple[str, ...]
    shown_paths: tuple[Path, ...]

    def content(self) -> Mapping[str, Any]:
        return {
            "activities": self.activities,
            "starts": self.starts,
            "ends": self.ends,
            "edges": self._edge_table(),
            "map": {
                "activities": self.shown_activities,
                "paths": self.shown_paths,
                "caption": self._caption(),
            },
        }

    def view(self) -> list[Block]:
        return [self._map(), Table("All paths", self._edge_table().rename(str.capitalize))]

    def _edge_table(self) -> pl.DataFrame:
        rows = [(*pair, count) for pair, count in self.edges.items()]
        return pl.DataFrame(rows, {"source": pl.String, "target": pl.String, "count": pl.Int64}, orient="row")

    def _map(self) -> Graph:
        start, end = 0, 1
        nodes = [Node("Start", "start"), Node("End", "end")]
        most = max(self.activities.values(), default=1)
        position: dict[str | None, int] = {}
        for name in self.shown_activities:
            position[name] = len(nodes)
            nodes.append(Node(name, detail=f"{self.activities[name]:,}", weight=self.activities[name] / most))
        busiest = max((path.count for path in self.shown_paths), default=1)
        edges = [
            Edge(
                position.get(path.source, start),
                position.get(path.target, end),
                f"{path.count:,}",
                path.count / busiest,
                path.indirect,
            )
            for path in self.shown_paths
        ]
        remedy = "Show less of it with the options 'activities' and 'paths'."
        return Graph("Process map", nodes, edges, caption=self._caption(), remedy=remedy)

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
    log: Variants, *, activities: Share | None = None, paths: Share | None = None
) -> DirectlyFollowsGraph:
    """Map the process: count how often each activity directly follows another.

    The result holds the whole graph. The options simplify only its picture, in which every activity stays
    on a way from the start to the end.

    Args:
        log: An event log.
        activities: The share of activities to draw, from 0 to 1, the most frequent first. By default up to 25.
        paths: The share of the paths among those to draw, from 0 to 1. By default about 40 paths.

    >>> dfg("[<a,b,c>^3, <a,c>]").edges
    {('a', 'b'): 3, ('b', 'c'): 3, ('a', 'c'): 1}
    """
    whole = count_follows(log)
    shown_activities, shown_paths = simplify(log, whole, activities, paths)
    return DirectlyFollowsGraph(
        whole.activities, whole.starts, whole.ends, whole.edges, tuple(shown_activities), tuple(shown_paths)
    )
