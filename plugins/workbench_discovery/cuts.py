"""The four cuts of a directly-follows graph (Leemans, Fahland and van der Aalst, 2013).

A set of activities is an integer with a bit for each, so that whole sets are joined in one step.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

Activities = int
Cut = tuple[Literal["choice", "sequence", "parallel", "loop"], list[Activities]]


@dataclass(frozen=True)
class FollowsGraph:
    activities: Activities
    starts: Activities
    ends: Activities
    after: list[Activities]
    before: list[Activities]


def find_cut(graph: FollowsGraph) -> Cut | None:
    """Return the first cut that there is, with as many parts as it can have."""
    if len(parts := _choice(graph)) > 1:
        return "choice", parts
    if len(parts := _sequence(graph)) > 1:
        return "sequence", parts
    if len(parts := _parallel(graph)) > 1:
        return "parallel", parts
    return ("loop", parts) if len(parts := _loop(graph)) > 1 else None


def _choice(graph: FollowsGraph) -> list[Activities]:
    """No edge joins two parts."""
    return _components(graph.activities, lambda node: graph.after[node] | graph.before[node])


def _sequence(graph: FollowsGraph) -> list[Activities]:
    """All of a part reaches all of the later parts, and nothing of the earlier ones."""
    unvisited = graph.activities
    later, earlier = dict[int, Activities](), dict[int, Activities]()
    while unvisited:  # Those that reach each other reach the same.
        some = unvisited & -unvisited
        forwards = _spread(some, graph.activities, graph.after.__getitem__)
        backwards = _spread(some, graph.activities, graph.before.__getitem__)
        if forwards & backwards == graph.activities:
            return [graph.activities]
        for node in members(forwards & backwards):
            later[node], earlier[node] = forwards, backwards
        unvisited &= ~(forwards & backwards)
    parts = _components(graph.activities, lambda node: ~(later[node] ^ earlier[node]))
    return sorted(parts, key=lambda part: (earlier[next(members(part))] & ~part).bit_count())


def _parallel(graph: FollowsGraph) -> list[Activities]:
    """Edges go both ways between all of two parts, and each part has a start and an end."""
    parts = _components(graph.activities, lambda node: ~(graph.after[node] & graph.before[node]))
    whole = [part for part in parts if part & graph.starts and part & graph.ends]
    only_start = [part for part in parts if part & graph.starts and not part & graph.ends]
    only_end = [part for part in parts if part & graph.ends and not part & graph.starts]
    whole += [one | other for one, other in zip(only_start, only_end, strict=False)]
    return [graph.activities & ~sum(whole[1:]), *whole[1:]]


def _loop(graph: FollowsGraph) -> list[Activities]:
    """The body has the starts and ends. A way back leaves it from all of its ends and enters at all of its starts."""
    body = graph.starts | graph.ends

    def is_way_back(part: Activities) -> bool:
        entries = {graph.before[node] & body for node in members(part)} - {0}
        exits = {graph.after[node] & body for node in members(part)} - {0}
        return entries == {graph.ends} and exits == {graph.starts}

    rest = _components(graph.activities & ~body, lambda node: graph.after[node] | graph.before[node])
    ways_back = list(filter(is_way_back, rest))
    return [graph.activities & ~sum(ways_back), *ways_back]


def members(activities: Activities) -> Iterator[int]:
    """Yield the positions of a set's bits, the lowest first."""
    while activities:
        lowest = activities & -activities
        yield lowest.bit_length() - 1
        activities ^= lowest


def _components(activities: Activities, neighbours: Callable[[int], Activities]) -> list[Activities]:
    parts = []
    while activities:
        parts.append(_spread(activities & -activities, activities, neighbours))
        activities &= ~parts[-1]
    return parts


def _spread(frontier: Activities, within: Activities, neighbours: Callable[[int], Activities]) -> Activities:
    """Return what can be reached from some activities, and those themselves."""
    unreached = within & ~frontier
    while frontier and unreached:
        last = frontier.bit_length() - 1
        new = neighbours(last) & unreached
        frontier ^= new | 1 << last
        unreached ^= new
    return within & ~unreached
