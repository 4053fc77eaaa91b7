"""One process map for two cohorts."""

from collections.abc import Sequence

import numpy as np

import workbench as wb
from workbench import theme
from workbench.toolkit import format_figure
from workbench_diagnose.comparison.aspects import AspectKind
from workbench_diagnose.comparison.cohorts import WatchedCases
from workbench_diagnose.comparison.differences import Difference, Reporter
from workbench_discovery import DirectlyFollowsGraph, dfg

FIRST, SECOND = theme.BLUE, theme.CATEGORIES[1]
RARE = 0.01
MAX_ADDED = 6
"""How many paths are drawn for their difference though they are too rare for a map of both cohorts."""
LEGEND = (
    "Figures are A | B: the share of cases and, where it differs, the time. "
    "Blue is more or longer in A, orange in B, and grey is no clear difference."
)
Path = tuple[str | None, str | None]


def joint_map(
    reporter: Reporter, sample: WatchedCases, differences: Sequence[Difference], cohorts: str
) -> wb.Graph:
    """Return a map with the figures of both cohorts, on which the differences are in colour."""
    graph = dfg(variants := _balanced(sample))
    names = list(graph.shown_activities)
    dashed = _main_paths(graph, dfg(variants, paths=0))
    on_boxes: dict[str, list[Difference]] = {}
    on_arrows: dict[Path, list[Difference]] = {}
    for difference in differences:
        if difference.kind in ("activity", "work"):
            on_boxes.setdefault(difference.names[0], []).append(difference)
        elif difference.kind in ("path", "wait", "start", "end") and set(difference.names) <= set(names):
            source = None if difference.kind == "start" else difference.names[0]
            on_arrows.setdefault(
                (source, None if difference.kind == "end" else difference.names[-1]), []
            ).append(difference)
    dashed |= dict.fromkeys([path for path in on_arrows if dashed.get(path, True)][:MAX_ADDED], False)

    activities = sample.arrays.activities
    nodes = [wb.Node("Start", "start"), wb.Node("End", "end")]
    for name in names:
        label, colour = _label_and_colour(
            reporter, reporter.shares("activity", activities.index(name)), on_boxes.get(name, ())
        )
        nodes.append(wb.Node(name, detail=label, colour=colour))
    position = {name: number for number, name in enumerate(names, 2)}
    edges = []
    for (source, target), is_dashed in dashed.items():
        ends = 0 if source is None else position[source], 1 if target is None else position[target]
        if is_dashed or (source is None and target is None):
            edges.append(wb.Edge(*ends, weight=0, dashed=is_dashed, colour=theme.GREY))
            continue
        kind: AspectKind = "start" if source is None else "end" if target is None else "path"
        own = [name for name in (source, target) if name is not None]
        shares = reporter.shares(
            kind, reporter.whole.key(*own) if kind == "path" else activities.index(own[0])
        )
        label, colour = _label_and_colour(reporter, shares, on_arrows.get((source, target), ()))
        edges.append(wb.Edge(*ends, label, 0.7 * max(shares), colour=colour))
    caption = f"{cohorts} {LEGEND}"
    if reporter.scope:
        caption += f" They are taken {reporter.scope}."
    if len(names) < len(graph.activities):
        caption += (
            f" It has {len(names):,} of {len(graph.activities):,} activities; dashed arrows skip others."
        )
    return wb.Graph(
        "Both cohorts", nodes, edges, caption=caption, remedy="Hide some activities with a filter.", id="map"
    )


def _main_paths(graph: DirectlyFollowsGraph, skeleton: DirectlyFollowsGraph) -> dict[Path, bool]:
    """Return whether each arrow is dashed. Twice the figures need room, so a rare one stays only to keep a way open."""
    common = [path for path in graph.shown_paths if path.count >= RARE * sum(graph.starts.values())]
    dashed_first = sorted([*common, *skeleton.shown_paths], key=lambda path: not path.indirect)
    return {(path.source, path.target): path.indirect for path in dashed_first}


def _balanced(sample: WatchedCases) -> wb.Variants:
    """Return the variants of both cohorts, weighted so that a small one has as much say in the map as a large one."""
    arrays, (first, second) = sample.arrays, sample.sizes
    weights = np.where(sample.is_first, round(max(second / first, 1)), round(max(first / second, 1)))
    used = np.flatnonzero(np.bincount(arrays.activity_of))
    names = [arrays.activities[code] for code in used]
    steps = np.searchsorted(used, arrays.activity_of).astype(np.int32)
    return wb.Variants.from_traces(names, steps, arrays.log.lengths, weights, weights * arrays.is_open)


def _label_and_colour(
    reporter: Reporter, shares: tuple[float, float], differences: Sequence[Difference]
) -> tuple[str, str]:
    """Return the figures of a box or an arrow, and the colour of its largest difference."""
    lines = [" | ".join(format_figure(round(share, 3) or share, "share") for share in shares)]
    lines += [
        " | ".join(map(reporter.duration_text, difference.values))
        for difference in differences
        if difference.measure != "share"
    ]
    colour = theme.GREY if not differences else FIRST if differences[0].effect > 0 else SECOND
    return "\n".join(lines), colour
