"""The graphical method: a program in two variables as a region of the plane."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from math import atan2, inf, pi
from typing import Any, NamedTuple

import polars as pl

from workbench import Block, Chart, Facts, InputError, LinearProgram, Note, Result, Table, analyser, stored
from workbench.toolkit import listing
from workbench_optimise.solve import continuous
from workbench_optimise.teaching.pivoting import Outcome, Pivoting
from workbench_optimise.teaching.plane import Plane, Point
from workbench_optimise.teaching.standard_form import comparisons, exact, standard_form

MAX_CONSTRAINTS = 50


class Side(NamedTuple):
    """The half-plane a·x + b·y ≤ c."""

    name: str
    a: Fraction
    b: Fraction
    c: Fraction

    def excess(self, point: Point) -> Fraction:
        return self.a * point[0] + self.b * point[1] - self.c


@stored("workbench_optimise.Vertex")
@dataclass(frozen=True)
class Vertex:
    x: float
    y: float
    value: float
    optimal: bool


@stored("workbench_optimise.Region")
@dataclass(frozen=True, eq=False)
class Region(Result):
    status: Outcome
    objective: float | None
    variables: tuple[str, ...]
    """The names of x and y."""
    vertices: tuple[Vertex, ...]
    """Clockwise."""
    path: tuple[tuple[float, float], ...]
    """The points that the tableaux stand for."""
    picture: Mapping[str, Any]

    def content(self) -> Mapping[str, Any]:
        return {name: value for name, value in super().content().items() if name != "picture"}

    def view(self) -> list[Block]:
        facts = {"Status": self.status} | ({} if self.objective is None else {"Objective": self.objective})
        rows = [
            (f"({each.x:,.6g}; {each.y:,.6g})".replace(";", ","), each.value, each.optimal)
            for each in self.vertices
        ]
        table = pl.DataFrame(rows, [f"({', '.join(self.variables)})", "Objective", "Optimal"], orient="row")
        blocks: list[Block] = [Facts(facts), Chart("Feasible region", self.picture)]
        blocks += [Table("Vertices", table)] if rows else []
        if sum(each.optimal for each in self.vertices) > 1:
            blocks.append(Note("Every point between the optimal vertices is optimal too."))
        return blocks


@analyser
def graphical(program: LinearProgram, *, relax: bool = False) -> Region:
    """Draw a program in two variables: its region, its vertices, the objective's line and the simplex's path.

    Args:
        program: An LP or MPS file, or typed text such as "max 3x + 2y; x + y <= 80".
        relax: Let the whole-number variables take fractions.

    >>> [vertex.value for vertex in graphical("max 3x + 2y; x + y <= 80; 2x + y <= 100").vertices]
    [0.0, 160.0, 180.0, 150.0]
    """
    if len(program.variables) != 2:
        raise InputError(
            f"The plane holds two variables, not {listing(program.variables)}. Use solve or tableau."
        )
    if len(program.constraints) > MAX_CONSTRAINTS:
        raise InputError(
            f"{len(program.constraints):,} constraints pass a picture's limit of {MAX_CONSTRAINTS}. Use solve."
        )
    program = continuous(program, relax, "The graphical method is")
    pivoting = Pivoting(standard_form(program), program.maximise)
    status = pivoting.run()
    stops = [(Fraction(x), Fraction(y)) for x, y in (step.values.values() for step in pivoting.steps)]
    path = [stop for stop, before in zip(stops, [None, *stops], strict=False) if stop != before]

    lines, bounds = _sides(program)
    corners = _clockwise(
        [
            point
            for point in _crossings(lines + bounds)
            if all(each.excess(point) <= 0 for each in lines + bounds)
        ]
    )
    costs = exact(program.costs[0]), exact(program.costs[1])

    def value(point: Point) -> Fraction:
        return costs[0] * point[0] + costs[1] * point[1] + exact(program.constant)

    best = value(path[-1]) if status == "optimal" else None
    vertices = tuple(
        Vertex(float(x), float(y), float(value((x, y))), value((x, y)) == best) for x, y in corners
    )

    plane = Plane(program.variables, [*(corners or _crossings(lines + bounds)), *path])
    plane.fill(_clipped(plane.frame, lines + bounds))
    plane.lines([(each.name, _segment(plane.frame, each)) for each in lines])
    if status != "infeasible" and any(costs):
        level = Side("", *costs, value(path[-1]) - exact(program.constant))
        plane.level(f"objective = {float(value(path[-1])):,.6g}", _segment(plane.frame, level))
    plane.path(path)
    plane.mark(
        [(point, f"{each.value:,.6g}", each.optimal) for point, each in zip(corners, vertices, strict=True)]
    )
    walked = tuple((float(x), float(y)) for x, y in path)
    return Region(
        status, None if best is None else float(best), program.variables, vertices, walked, plane.spec()
    )


def _sides(program: LinearProgram) -> tuple[list[Side], list[Side]]:
    """Return the half-planes that are drawn as lines, and those that the axes stand for."""
    rows, (x, y) = [*comparisons(program)], program.variables
    for name, low, high in zip(program.variables, program.lower, program.upper, strict=True):
        limits = (("≥", low), ("≤", high))
        rows += [
            (f"{name} {sign} {at:g}" if at else "", {name: 1}, sign, at)
            for sign, at in limits
            if abs(at) < inf
        ]
    sides = [
        Side(name, factor * exact(terms.get(x, 0)), factor * exact(terms.get(y, 0)), factor * exact(number))
        for name, terms, sign, number in rows
        for factor in {"≤": [1], "≥": [-1], "=": [1, -1]}[sign]
    ]
    return [each for each in sides if each.name], [each for each in sides if not each.name]


def _crossings(sides: Sequence[Side]) -> list[Point]:
    points = (
        ((one.c * other.b - other.c * one.b) / determinant, (one.a * other.c - other.a * one.c) / determinant)
        for one, other in combinations(sides, 2)
        if (determinant := one.a * other.b - other.a * one.b)
    )
    return sorted(set(points))


def _clockwise(corners: list[Point]) -> list[Point]:
    """Order a convex region's sorted corners, seen from the first."""
    return corners[:1] + sorted(
        corners[1:], key=lambda to: pi - atan2(to[1] - corners[0][1], to[0] - corners[0][0])
    )


def _clipped(polygon: Sequence[Point], sides: Sequence[Side]) -> Sequence[Point]:
    """Cut a convex polygon down to some half-planes (Sutherland and Hodgman)."""
    for side in sides:
        kept = []
        for start, end in zip(polygon, [*polygon[1:], *polygon[:1]], strict=True):
            before, after = side.excess(start), side.excess(end)
            kept += [start] if before <= 0 else []
            if before * after < 0:
                share = before / (before - after)
                kept.append((start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])))
        polygon = kept
    return polygon


def _segment(frame: Sequence[Point], side: Side) -> list[Point]:
    """Return the part of a half-plane's edge that lies in the picture."""
    on_edge = {point for point in _clipped(frame, [side]) if side.excess(point) == 0}
    return sorted(on_edge) if side.a or side.b else []
