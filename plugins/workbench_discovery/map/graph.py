"""The directly-follows graph as a result: its tables, and its picture, the process map."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

import workbench as wb
from workbench import conditions
from workbench.toolkit import duration_role, format_duration
from workbench_discovery.map.paths import ENDS, FOLLOWS, STARTS, MapPath

MEASURES = ("median", "mean", "total")
NO_WORK = {"activity": pl.String(), "count": pl.UInt32(), **dict.fromkeys(MEASURES, pl.Float64())}
"""The columns of the table of work, which is empty without starts or in a map by count."""
DRAWN = {"source": pl.String(), "target": pl.String(), "count": pl.Int64(), "indirect": pl.Boolean()}
DRAWN |= {"seconds": pl.Float64(), "total": pl.Float64(), "cases": pl.Int64(), "condition": pl.String()}
CONDITIONS = ("condition", "starts_condition", "ends_condition", "open_condition")
ROLES: dict[str, wb.Role] = {"source": "activity", "target": "activity", "activity": "activity"}
ROLES |= dict.fromkeys(["count", "cases", "starts", "ends", "open"], "count")
ROLES |= dict.fromkeys(CONDITIONS, "condition")
ROLES["indirect"] = "text"


@wb.stored("workbench_discovery.DirectlyFollowsGraph")
@dataclass(frozen=True)
class DirectlyFollowsGraph(wb.Result):
    """The whole graph, with each count most frequent first, and the part of it that the map shows."""

    activities: Mapping[str, int]
    starts: Mapping[str, int]
    ends: Mapping[str, int]
    """The finished cases by their last activity."""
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
    open: Mapping[str, int] = field(default_factory=dict)
    """The open cases by their latest activity."""
    activity_cases: tuple[int, ...] = ()
    """In how many cases each of the `activities` occurs."""
    edge_cases: tuple[int, ...] = ()
    """The same for the `edges`."""

    def content(self) -> Mapping[str, Any]:
        drawn: dict[str, Any] = {
            "by": self.by,
            "activities": self.shown_activities,
            "paths": [vars(path) for path in self.shown_paths],
        }
        if self.path_share is not None:
            activity_share = len(self.shown_activities) / max(len(self.activities), 1)
            drawn["shares"] = {"activities": activity_share, "paths": self.path_share}
        counts = {"activities": self.activities, "starts": self.starts, "ends": self.ends, "open": self.open}
        activities, edges = self._tables()
        tables = {"edges": edges, "by_activity": activities, "working": self.working}
        return {**counts, **tables, "map": {**drawn, "caption": self._caption()}}

    def view(self) -> list[wb.Block]:
        roles = ROLES | dict.fromkeys([*MEASURES, "seconds"], duration_role(self.in_working_hours))
        activities, edges = self._tables()
        working = pl.DataFrame(schema=NO_WORK) if self.working is None else self.working
        drawn = pl.DataFrame([vars(path) for path in self.shown_paths], DRAWN)
        title = "All paths" if self.waiting is None else "Waiting time"
        unseen = CONDITIONS if self.open else (*CONDITIONS, "open")
        untimed = ("seconds", "total") if self.waiting is None else ()
        return [
            self._map(),
            wb.Table(title, edges, id="paths", roles=roles, hidden=("condition",)),
            wb.Table("Working time", working, id="working", roles=roles),
            wb.Table("Activities", activities, folded=True, id="by_activity", roles=roles, hidden=unseen),
            wb.Table(
                "Arrows",
                drawn,
                folded=True,
                id="arrows",
                roles=roles,
                headings={"indirect": "Dashed", "seconds": "Time"},
                hidden=("condition", *untimed),
            ),
        ]

    def _tables(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the activities and the edges, with their cases and conditions."""
        quoted = {name: conditions.quote(name) for name in self.activities}
        ending = f"{ENDS} and finished" if self.open else ENDS
        activities = {
            "activity": _texts(quoted),
            "count": _counts(self.activities.values()),
            "cases": _counts(self.activity_cases or [None] * len(quoted)),
            "condition": _texts(f"has {name}" for name in quoted.values()),
        }
        for column, counts, condition in (
            ("starts", self.starts, STARTS),
            ("ends", self.ends, ending),
            ("open", self.open, f"{ENDS} and open"),
        ):
            activities[column] = _counts(counts.get(name, 0) for name in quoted)
            activities[f"{column}_condition"] = _texts(map(condition.format, quoted.values()))
        edges = pl.DataFrame(
            {
                "source": _texts(source for source, _ in self.edges),
                "target": _texts(target for _, target in self.edges),
                "count": _counts(self.edges.values()),
            }
        )
        if self.waiting is not None:
            edges = edges.join(
                self.waiting.drop("count"), ["source", "target"], "left", maintain_order="left"
            )
        return pl.DataFrame(activities), edges.with_columns(
            cases=_counts(self.edge_cases or [None] * len(self.edges)),
            condition=_texts(FOLLOWS.format(quoted[source], quoted[target]) for source, target in self.edges),
        )

    def _map(self) -> wb.Graph:
        title, caption = "Process map", self._caption()
        if self.by != "count":
            boxes = "" if self.working is None else ", and boxes the work"
            title += f" by {self.by} time"
            caption += f" Width and shade go by total time. Arrows show the {self.by} wait{boxes}."
        rims = [wb.Node("Start", "start"), wb.Node("End", "end")]
        if self.open and all(path.target is not None for path in self.shown_paths):
            rims.pop()  # No case has got there.
        remedy = "Show less of it with the options 'activities' and 'paths'."
        nodes, arrows = [*rims, *self._boxes()], self._arrows(len(rims))
        return wb.Graph(title, nodes, arrows, caption=caption, remedy=remedy, id="map")

    def _boxes(self) -> list[wb.Node]:
        sizes: Mapping[str, float] = self.activities if self.by == "count" else {}
        seconds: Mapping[str, float] = {}
        if self.working is not None:
            sizes, seconds = (dict(self.working["activity", column].rows()) for column in ("total", self.by))
        most = max((sizes.get(name, 0) for name in self.shown_activities), default=0) or 1
        boxes = []
        for name in self.shown_activities:
            detail = self._label(self.activities[name], seconds.get(name))
            if name in self.open:
                detail += f"\n{self.open[name]:,} open here"
            boxes.append(wb.Node(name, detail=detail, weight=sizes.get(name, 0) / most))
        return boxes

    def _arrows(self, first_box: int) -> list[wb.Edge]:
        """The start is node 0, and the end node 1."""
        nodes = {name: position for position, name in enumerate(self.shown_activities, first_box)}
        sources, targets = {None: 0} | nodes, {None: 1} | nodes
        sizes = [self._size(path) for path in self.shown_paths]
        most = max(sizes, default=0) or 1
        arrows = []
        for path, size in zip(self.shown_paths, sizes, strict=True):
            ends, label = (sources[path.source], targets[path.target]), self._label(path.count, path.seconds)
            arrows.append(wb.Edge(*ends, label, size / most, dashed=path.indirect))
        return arrows

    def _size(self, path: MapPath) -> float:
        if self.by == "count":
            return path.count
        if path.total is not None or self.by == "total":
            return path.total or path.seconds or 0
        return path.count * (path.seconds or 0)  # A map that was stored without its totals.

    def _label(self, count: int, seconds: float | None) -> str:
        if self.by == "count":
            return f"{count:,}"
        if seconds is None:
            return f"{count:,}×"
        return f"{format_duration(seconds, self.in_working_hours)} ({count:,}×)"

    def _caption(self) -> str:
        direct = [path for path in self.shown_paths if not path.indirect]
        whole = sum(sum(counts.values()) for counts in (self.edges, self.starts, self.ends))
        shown = sum(path.count for path in direct if (path.source, path.target) != (None, None))
        caption = f"All {len(self.activities):,} activities and all {len(self.edges):,} paths between them."
        if shown < whole:
            caption = (
                f"Simplified: {len(self.shown_activities):,} of {len(self.activities):,} activities and "
                f"{sum(path.is_inner for path in direct):,} of {len(self.edges):,} paths between them, "
                f"which carry {100 * shown // whole}% of all steps."
            )
        if len(direct) < len(self.shown_paths):
            caption += " A dashed arrow passes through hidden activities."
        if all_open := sum(self.open.values()):
            caption += f" Open cases do not lead to End: {all_open:,} wait at their latest activity"
            unseen = all_open - sum(self.open.get(name, 0) for name in self.shown_activities)
            caption += f", {unseen:,} of them at a hidden one." if unseen else "."
        return caption


def _texts(values: Iterable[str]) -> pl.Series:
    return pl.Series(list(values), dtype=pl.String)


def _counts(values: Iterable[int | None]) -> pl.Series:
    return pl.Series(list(values), dtype=pl.Int64)
