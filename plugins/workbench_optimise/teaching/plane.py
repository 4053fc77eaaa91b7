"""A picture of the plane, built layer by layer as a Vega-Lite specification."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from math import atan2, degrees
from typing import Any

Point = tuple[Fraction, Fraction]

WIDTH, HEIGHT = 460, 400
INK, PALE, RED = "#1f2933", "#d5e4f5", "#b5403a"
PATH = "simplex path"
LINE_COLOURS = ["#1b4f8a", "#2f8f5b", "#c98a1b", "#7b4fa3", "#1a8fa3", "#8a6d4f", "#c2639a", "#7b8794"]


class Plane:
    """Its `frame` holds the origin and the given points, with a margin."""

    def __init__(self, axes: Sequence[str], points: Sequence[Point]) -> None:
        self.axes = axes
        self.spans = [_span([point[axis] for point in points]) for axis in (0, 1)]
        (left, right), (bottom, top) = self.spans
        self.frame = [(left, bottom), (left, top), (right, top), (right, bottom)]
        self.layers: list[dict[str, Any]] = []
        self.colours: dict[str, str] = {}

    def fill(self, polygon: Sequence[Point]) -> None:
        look = {"interpolate": "linear-closed", "fill": PALE, "fillOpacity": 0.8, "stroke": PALE}
        self._add(
            "line", polygon, look | {"strokeWidth": 9 if len(set(polygon)) < 3 else 0}
        )  # It may be a segment.

    def lines(self, named: Sequence[tuple[str, Sequence[Point]]]) -> None:
        for name, ends in named:
            if len(ends) > 1:
                self._line(name, ends, LINE_COLOURS[len(self.colours) % len(LINE_COLOURS)], strokeWidth=1.5)

    def level(self, name: str, ends: Sequence[Point]) -> None:
        self._line(name, ends, RED, strokeDash=[6, 4])

    def path(self, stops: Sequence[Point]) -> None:
        if len(stops) > 1:
            self._line(PATH, stops, INK, strokeWidth=2.5)
        for (x, y), (to_x, to_y) in pairwise(stops):
            (left, right), (bottom, top) = self.spans
            angle = degrees(atan2(WIDTH * (to_x - x) / (right - left), HEIGHT * (to_y - y) / (top - bottom)))
            arrow = {
                "shape": "triangle",
                "angle": angle % 360,
                "size": 130,
                "filled": True,
                "color": INK,
                "opacity": 1,
            }
            self._add("point", [((x + to_x) / 2, (y + to_y) / 2)], arrow)

    def mark(self, points: Sequence[tuple[Point, str, bool]]) -> None:
        for point, label, is_best in points:
            colour = RED if is_best else INK
            self._add("circle", [point], {"color": colour, "size": 130 if is_best else 50, "opacity": 1})
            look = {"text": label, "align": "left", "dx": 8, "dy": -9, "fontSize": 12, "fontWeight": "bold"}
            self._add("text", [point], look | {"stroke": "white", "strokeWidth": 3})
            self._add("text", [point], look | {"color": colour})

    def spec(self) -> dict[str, Any]:
        encoding = {
            channel: {
                "field": channel,
                "type": "quantitative",
                "title": title,
                "scale": {"domain": list(map(float, span)), "nice": False, "zero": False},
            }
            for channel, title, span in zip("xy", self.axes, self.spans, strict=True)
        }
        colours = {"domain": list(self.colours), "range": list(self.colours.values())}
        for layer in self.layers:
            if "color" in layer["encoding"]:
                layer["encoding"]["color"]["scale"] = colours
        return {"width": WIDTH, "height": HEIGHT, "encoding": encoding, "layer": self.layers}

    def _line(self, name: str, points: Sequence[Point], colour: str, **look: object) -> None:
        self.colours.setdefault(name, colour)
        self._add("line", points, look, name)
        self.layers[-1]["encoding"]["color"] = {"field": "name", "type": "nominal", "title": None}

    def _add(self, mark: str, points: Sequence[Point], look: dict[str, Any], name: str = "") -> None:
        values = [
            {"x": float(x), "y": float(y), "order": at, "name": name} for at, (x, y) in enumerate(points)
        ]
        encoding = {"order": {"field": "order", "type": "quantitative"}}
        self.layers.append({"data": {"values": values}, "mark": {"type": mark, **look}, "encoding": encoding})


def _span(coordinates: Sequence[Fraction]) -> tuple[Fraction, Fraction]:
    low, high = min(Fraction(0), *coordinates), max(Fraction(0), *coordinates)
    margin = (high - low) * Fraction(3, 10) or Fraction(5)
    return low - margin if low < 0 else low, high + margin
