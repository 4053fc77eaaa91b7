"""Half-planes and convex polygons, in exact fractions."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from math import atan2
from typing import NamedTuple

Point = tuple[Fraction, Fraction]


class HalfPlane(NamedTuple):
    """The points with a·x + b·y ≤ c. One without a name is an axis."""

    name: str
    a: Fraction
    b: Fraction
    c: Fraction

    def excess(self, point: Point) -> Fraction:
        return self.a * point[0] + self.b * point[1] - self.c


def crossings(sides: Sequence[HalfPlane]) -> list[Point]:
    """Return the points where two edges meet, sorted."""
    points = set()
    for one, other in combinations(sides, 2):
        if determinant := one.a * other.b - other.a * one.b:
            x, y = one.c * other.b - other.c * one.b, one.a * other.c - other.a * one.c
            points.add((x / determinant, y / determinant))
    return sorted(points)


def corners(sides: Sequence[HalfPlane]) -> list[Point]:
    """Return the corners of the half-planes' intersection, clockwise from the leftmost."""
    inside = [point for point in crossings(sides) if all(side.excess(point) <= 0 for side in sides)]
    return inside[:1] + sorted(inside[1:], key=lambda to: -atan2(to[1] - inside[0][1], to[0] - inside[0][0]))


def frame_around(points: Sequence[Point]) -> list[Point]:
    """Return a rectangle that holds the origin and the points with a margin, clockwise from its lower left."""
    left, right = _span([x for x, _ in points])
    bottom, top = _span([y for _, y in points])
    return [(left, bottom), (left, top), (right, top), (right, bottom)]


def _span(coordinates: Sequence[Fraction]) -> tuple[Fraction, Fraction]:
    low, high = min(Fraction(0), *coordinates), max(Fraction(0), *coordinates)
    margin = (high - low) * Fraction(3, 10) or Fraction(5)
    return low - margin if low < 0 else low, high + margin


def clipped(polygon: list[Point], sides: Sequence[HalfPlane]) -> list[Point]:
    """Return the part of a convex polygon that lies in all the half-planes (Sutherland and Hodgman)."""
    for side in sides:
        kept = []
        for start, end in pairwise(polygon + polygon[:1]):
            before, after = side.excess(start), side.excess(end)
            if before <= 0:
                kept.append(start)
            if before * after < 0:
                share = before / (before - after)
                kept.append((start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])))
        polygon = kept
    return polygon


def edge_within(frame: list[Point], side: HalfPlane) -> list[Point]:
    """Return the ends of the part of a half-plane's edge that lies in the frame, or nothing."""
    ends = {point for point in clipped(frame, [side]) if side.excess(point) == 0}
    return sorted(ends) if len(ends) == 2 else []
