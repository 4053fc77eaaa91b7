"""The graphical method: a program in two variables as a region of the plane."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import cycle, groupby, pairwise
from math import inf
from typing import Any

import polars as pl

import workbench as wb
from workbench import InputError, LinearProgram, charts, theme
from workbench.toolkit import content_without, format_figure, listing
from workbench_optimise.solving import continuous
from workbench_optimise.teaching import plane
from workbench_optimise.teaching.pivoting import Outcome, Pivoting
from workbench_optimise.teaching.standard_form import comparisons, exact, standard_form

MAX_CONSTRAINTS = 50
WIDTH, HEIGHT = 460, 400
ARROWHEAD = (6, -5 + 5j, -5 - 5j)
"""Its corners in pixels, where it points to the right."""
COLUMNS = pl.Schema({"x": float, "y": float, "value": float, "optimal": bool})
ROLES: dict[str, wb.Role] = {"x": "number", "y": "number", "value": "exact", "optimal": "text"}

Points = tuple[tuple[float, float], ...]


@wb.stored("workbench_optimise.Vertex")
@dataclass(frozen=True)
class Vertex:
    x: float
    y: float
    value: float
    optimal: bool


@wb.stored("workbench_optimise.Geometry")
@dataclass(frozen=True)
class Geometry:
    """What lies in the part of the plane that is drawn."""

    frame: Points
    """Its lower left and its upper right corner."""
    feasible: Points
    lines: tuple[tuple[str, Points], ...]
    """The ends of each constraint's and bound's line, with its name."""
    level: tuple[float, Points] | None
    """The objective where the path ends, and the ends of the line along which it has that value."""


def _with_geometry(fields: dict[str, Any]) -> dict[str, Any]:
    """Upgrade version 1, which held a Vega-Lite picture: the region, and then a layer for each line."""
    picture, lines, level = fields.pop("picture"), [], None
    frame = tuple(zip(*(picture["encoding"][axis]["scale"]["domain"] for axis in "xy"), strict=True))
    shapes = [tuple((row["x"], row["y"]) for row in layer["data"]["values"]) for layer in picture["layer"]]
    for layer, ends in zip(picture["layer"], shapes, strict=True):
        name = layer["data"]["values"][0]["name"] if ends else ""
        if name and "strokeDash" in layer["mark"]:
            level = float(name.split()[-1].replace(",", "")), ends
        elif layer["mark"].get("strokeWidth") == 1.5:
            lines.append((name, ends))
    return fields | {"geometry": Geometry(frame, shapes[0], tuple(lines), level)}


@wb.stored("workbench_optimise.Region", upgrades=[_with_geometry])
@dataclass(frozen=True, eq=False)
class FeasibleRegion(wb.Result):
    """The points that a program in two variables allows, and the simplex method's path among them."""

    status: Outcome
    objective: float | None
    variables: tuple[str, ...]
    """The names of x and y."""
    vertices: tuple[Vertex, ...]
    """Clockwise."""
    path: Points
    """The points that the tableaux stand for."""
    geometry: Geometry

    content = content_without("geometry")

    def view(self) -> list[wb.Block]:
        rows = pl.DataFrame([vars(vertex) for vertex in self.vertices], COLUMNS)
        headings = {"x": self.variables[0], "y": self.variables[1], "value": "Objective"}
        picture = charts.panel(*self._lines(), *self._arrows(), *self._dots(), width=WIDTH, height=HEIGHT)
        blocks: list[wb.Block] = [
            wb.Facts({"Status": self.status, "Objective": wb.Figure(self.objective, "exact")}),
            wb.Chart("Feasible region", picture, id="region"),
            wb.Table("Vertices", rows, id="vertices", roles=ROLES, headings=headings),
        ]
        if sum(vertex.optimal for vertex in self.vertices) > 1:
            blocks.append(wb.Note("Every point between the optimal vertices is optimal too."))
        return blocks

    def _lines(self) -> Iterator[charts.Spec]:
        """Yield the region, and above it the lines of the constraints, the objective and the path."""
        feasible = self.geometry.feasible
        outline = 9 if len(set(feasible)) < 3 else 0  # A segment has no area to fill.
        yield self._marks("polygon", feasible, colour=theme.LIGHT_BLUE, opacity=0.8, strokeWidth=outline)
        names = dict.fromkeys(name for name, _ in self.geometry.lines)
        palette = dict(zip(names, cycle(theme.CATEGORIES[:-1])))  # Red is for the objective.
        lines: list[tuple[str, Points, dict[str, Any]]] = []
        lines += [(name, ends, {"strokeWidth": 1.5}) for name, ends in self.geometry.lines]
        if self.geometry.level:
            value, ends = self.geometry.level
            palette[name := f"objective = {format_figure(value, 'number')}"] = theme.RED
            lines.append((name, ends, {"strokeDash": [6, 4]}))
        if len(self.path) > 1:
            palette["simplex path"] = theme.INK
            lines.append(("simplex path", self.path, {"strokeWidth": 2.5}))
        for name, points, style in lines:
            yield self._marks("line", points, name, colour=charts.Colours("name", palette), **style)

    def _arrows(self) -> Iterator[charts.Spec]:
        """Yield an arrowhead halfway along each step. In pixels, as complex numbers, a product turns it."""
        (left, bottom), (right, top) = self.geometry.frame
        x_scale, y_scale = WIDTH / (right - left), HEIGHT / (top - bottom)
        for start, end in pairwise(complex(x * x_scale, y * y_scale) for x, y in self.path):
            direction = (end - start) / (abs(end - start) or 1)
            corners = [(start + end) / 2 + corner * direction for corner in ARROWHEAD]
            points = tuple((corner.real / x_scale, corner.imag / y_scale) for corner in corners)
            yield self._marks("polygon", points, colour=theme.INK, fill=theme.INK, strokeWidth=0)

    def _dots(self) -> Iterator[charts.Spec]:
        """Yield each vertex, and its objective on a white halo."""
        for vertex in self.vertices:
            point, label = ((vertex.x, vertex.y),), format_figure(vertex.value, "number")
            colour, size = (theme.RED, 130) if vertex.optimal else (theme.INK, 50)
            yield self._marks("dots", point, colour=colour, size=size, opacity=1)
            style = {"text": "name", "dx": 8, "dy": -9, "fontSize": 12, "fontWeight": "bold"}
            yield self._marks("text", point, label, stroke=theme.WHITE, strokeWidth=3, **style)
            yield self._marks("text", point, label, colour=colour, **style)

    def _marks(self, kind: charts.Kind, points: Points, name: str = "", **style: Any) -> charts.Spec:
        rows = pl.DataFrame(points, {"x": float, "y": float}, orient="row").with_columns(name=pl.lit(name))
        (left, bottom), (right, top) = self.geometry.frame
        x = charts.Axis("x", self.variables[0], limits=(left, right))
        y = charts.Axis("y", self.variables[1], limits=(bottom, top))
        return charts.marks(kind, rows, x, y, **style)


@wb.analyser
def graphical(program: LinearProgram, *, relax: bool = False) -> FeasibleRegion:
    """Draw a program in two variables: its region, its vertices, the objective's line and the simplex's path.

    Args:
        program: An LP or MPS file, or typed text such as "max 3x + 2y; x + y <= 80".
        relax: Let the whole-number variables take fractions.

    >>> [vertex.value for vertex in graphical("max 3x + 2y; x + y <= 80; 2x + y <= 100").vertices]
    [0.0, 160.0, 180.0, 150.0]
    """
    variables, height = program.variables, len(program.constraints)
    if len(variables) != 2:
        raise InputError(f"The plane holds two variables, not {listing(variables)}. Use solve or tableau.")
    if height > MAX_CONSTRAINTS:
        raise InputError(f"{height:,} constraints pass a picture's limit of {MAX_CONSTRAINTS}. Use solve.")
    program = continuous(program, relax, "The graphical method is")
    pivoting = Pivoting(standard_form(program), program.maximise)
    status = pivoting.run()
    stops = [(Fraction(x), Fraction(y)) for x, y in (step.values.values() for step in pivoting.steps)]
    path = [stop for stop, _ in groupby(stops)]

    sides, (cost_x, cost_y) = _half_planes(program), map(exact, program.costs)
    corners = plane.corners(sides)
    values = {(x, y): cost_x * x + cost_y * y + exact(program.constant) for x, y in corners + path}
    last = values[path[-1]]
    best = last if status == "optimal" else None
    vertices = [Vertex(float(x), float(y), float(values[x, y]), values[x, y] == best) for x, y in corners]

    frame = plane.frame_around((corners or plane.crossings(sides)) + path)
    edges = [(side.name, _floats(plane.edge_within(frame, side))) for side in sides]
    lines = tuple((name, ends) for name, ends in edges if name and ends)
    level = plane.edge_within(frame, plane.HalfPlane("", cost_x, cost_y, last - exact(program.constant)))
    geometry = Geometry(
        _floats(frame[::2]),
        _floats(plane.clipped(frame, sides)),
        lines,
        (float(last), _floats(level)) if status != "infeasible" and (cost_x or cost_y) else None,
    )
    objective = None if best is None else float(best)
    return FeasibleRegion(status, objective, variables, tuple(vertices), _floats(path), geometry)


def _half_planes(program: LinearProgram) -> list[plane.HalfPlane]:
    """Return each side of each constraint and bound. An equation has two."""
    rows, (x, y) = comparisons(program), program.variables
    for name, low, high in zip(program.variables, program.lower, program.upper, strict=True):
        for sign, bound in (("≥", low), ("≤", high)):
            if abs(bound) < inf:
                label = f"{name} {sign} {format_figure(bound, 'number')}" if bound else ""
                rows.append((label, {name: 1}, sign, bound))
    return [
        plane.HalfPlane(name, *(factor * exact(part) for part in (terms.get(x, 0), terms.get(y, 0), number)))
        for name, terms, sign, number in rows
        for factor in {"≤": [1], "≥": [-1], "=": [1, -1]}[sign]
    ]


def _floats(points: Iterable[plane.Point]) -> Points:
    return tuple((float(x), float(y)) for x, y in points)
