"""Which activities and paths a legible process map shows."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from math import ceil

from workbench import Variants, stored
from workbench_discovery.follows import Follows, count_follows

DEFAULT_ACTIVITIES = 25
DEFAULT_PATHS = 40


@stored("workbench_discovery.Path")
@dataclass(frozen=True)
class MapPath:
    """An arrow of the map. None is the start as a source, and the end as a target."""

    source: str | None
    target: str | None
    count: int
    indirect: bool = False
    """Whether it stands for cases that went through hidden activities."""
    seconds: float | None = None
    """The waiting time that a map by time shows on it."""


def simplify(
    log: Variants, whole: Follows, activities: float | None, paths: float | None
) -> tuple[list[str], list[MapPath], float]:
    """Return the most frequent activities and paths, and the paths that keep each on a way from start to end.

    The last value is the share of the paths among those activities that this comes to.
    """
    wanted = DEFAULT_ACTIVITIES if activities is None else max(_part(activities, len(whole.activities)), 1)
    shown = list(islice(whole.activities, wanted))
    candidates = _direct(whole) if len(shown) == len(whole.activities) else _among(shown, log, whole)
    candidates.sort(key=lambda path: -path.count)

    kept = {*_widest_ways(candidates, forwards=True), *_widest_ways(candidates, forwards=False)}
    wanted = DEFAULT_PATHS if paths is None else _part(paths, len(candidates))
    kept.update(islice((path for path in candidates if path not in kept), max(wanted - len(kept), 0)))
    return shown, [path for path in candidates if path in kept], len(kept) / max(len(candidates), 1)


def _part(share: float, whole: int) -> int:
    return ceil(round(share * whole, 9))


def _direct(follows: Follows) -> list[MapPath]:
    return [
        *(MapPath(None, name, count) for name, count in follows.starts.items()),
        *(MapPath(source, target, count) for (source, target), count in follows.edges.items()),
        *(MapPath(name, None, count) for name, count in follows.ends.items()),
        *([MapPath(None, None, follows.empty_cases)] if follows.empty_cases else []),
    ]


def _among(shown: list[str], log: Variants, whole: Follows) -> list[MapPath]:
    """Join the shown activities: directly, or through hidden ones where that is the commoner way."""
    direct = {(path.source, path.target): path.count for path in _direct(whole)}
    paths = []
    for path in _direct(count_follows(log, among=set(shown))):
        count = direct.get((path.source, path.target), 0)
        indirect = path.count - count
        paths.append(MapPath(path.source, path.target, max(count, indirect), indirect > count))
    return paths


def _widest_ways(paths: list[MapPath], *, forwards: bool) -> Iterator[MapPath]:
    """Yield a tree that reaches every activity from the start (or the end) along the busiest paths.

    This is Prim's algorithm on paths that are sorted by falling count.
    """
    leaving: defaultdict[str | None, list[int]] = defaultdict(list)
    for rank, path in enumerate(paths):
        leaving[path.source if forwards else path.target].append(rank)
    reached: set[str | None] = {None}
    frontier = leaving[None]
    while frontier:
        path = paths[heapq.heappop(frontier)]
        if (node := path.target if forwards else path.source) not in reached:
            reached.add(node)
            yield path
            for rank in leaving[node]:
                heapq.heappush(frontier, rank)
