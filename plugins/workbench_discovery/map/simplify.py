"""Which activities and paths a legible process map shows."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from math import ceil

from workbench_discovery.map.paths import MapPath

DEFAULT_ACTIVITIES = 25
DEFAULT_PATHS = 40
LEADING_PATHS = 15
"""So many of the busiest paths are drawn, however many it takes to connect the activities."""


def choose_activities(by_frequency: Collection[str], share: float | None) -> tuple[str, ...]:
    """Return the most frequent activities."""
    wanted = DEFAULT_ACTIVITIES if share is None else max(_part(share, len(by_frequency)), 1)
    return tuple(islice(by_frequency, wanted))


def choose_paths(paths: list[MapPath], waiting_at: Iterable[str], share: float | None) -> list[MapPath]:
    """Return the paths that connect the activities and the leading ones, and the next heaviest while there is room.

    Each activity stays on a way from the start to the end or, failing that, to one that open cases are `waiting_at`.
    """
    paths = sorted(paths, key=lambda path: -path.count)
    by_count = range(len(paths))
    by_time = sorted(by_count, key=lambda rank: -(paths[rank].total or 0))
    wanted = DEFAULT_PATHS if share is None else _part(share, len(paths))

    last_resorts = [MapPath(name, None, 0) for name in waiting_at]
    kept = {*_widest_ways(paths, forwards=True), *_widest_ways(paths + last_resorts, forwards=False)}
    kept.intersection_update(by_count)
    for ranking in (by_count, by_time):
        solid = (rank for rank in ranking if paths[rank].is_inner and not paths[rank].indirect)
        for leading in (ranking, solid):
            kept.update(islice(leading, min(wanted, LEADING_PATHS)))
    others = (rank for rank in _by_weight(paths) if rank not in kept)
    kept.update(islice(others, max(wanted - len(kept), 0)))
    return [paths[rank] for rank in sorted(kept)]


def _by_weight(paths: list[MapPath]) -> list[int]:
    """Return the ranks of the paths by their share of the steps or of the time, whichever is larger."""
    steps, seconds = sum(path.count for path in paths), sum(path.total or 0 for path in paths) or 1
    shares = [max(path.count / steps, (path.total or 0) / seconds) for path in paths]
    return sorted(range(len(paths)), key=lambda rank: -shares[rank])


def _part(share: float, whole: int) -> int:
    return ceil(round(share * whole, 9))


def _widest_ways(paths: list[MapPath], *, forwards: bool) -> Iterator[int]:
    """Yield the ranks of a tree that reaches the activities from the start (or the end) along the busiest paths.

    This is Prim's algorithm on paths that are sorted by falling count.
    """
    leaving: defaultdict[str | None, list[int]] = defaultdict(list)
    for rank, path in enumerate(paths):
        leaving[path.source if forwards else path.target].append(rank)
    reached: set[str | None] = {None}
    frontier = leaving[None]
    while frontier:
        rank = heapq.heappop(frontier)
        if (node := paths[rank].target if forwards else paths[rank].source) not in reached:
            reached.add(node)
            yield rank
            for following in leaving[node]:
                heapq.heappush(frontier, following)
