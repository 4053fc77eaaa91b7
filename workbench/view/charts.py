"""Charts in the theme, as Vega-Lite specifications: `marks` make a `panel`, which is the `spec` of a `Chart`.

>>> rows = pl.DataFrame({"machine": ["Saw", "Lathe"], "busy": [0.9, 0.4]})
>>> panel(marks("bar", rows, Axis("busy", "Busy", "share"), Axis("machine")))["data"]
{'values': [{'x': 0.9, 'y': 'Saw'}, {'x': 0.4, 'y': 'Lathe'}]}
"""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import polars as pl

from workbench.view import theme
from workbench.view.blocks import Role
from workbench.view.formatting import DURATIONS, duration_unit

Spec = dict[str, Any]
Kind = Literal["bar", "bins", "line", "dashed", "polygon", "steps", "band", "dots", "rule", "area", "text"]

WIDTH, SQUARE = 640, 280
CONFIG = {
    "font": theme.FONT,
    "mark": {"color": theme.BLUE},
    "rule": {"color": theme.BLUE},
    "text": {"color": theme.INK},
    "view": {"stroke": None},
    "range": {"category": theme.CATEGORIES, "symbol": ["circle", "cross", "square", "triangle-up"]},
    "axisQuantitative": {"tickCount": 6},
    "title": {"anchor": "start", "fontSize": 12, "frame": "group"},
    "legend": {"labelLimit": 240, "symbolSize": 70},
    "axis": {
        "labelColor": theme.MUTED,
        "titleColor": theme.MUTED,
        "titleFontWeight": "normal",
        "gridColor": theme.GRID,
    },
}
"""The theme, which is applied to every chart as it is drawn."""

_MARKS: dict[Kind, Spec] = {
    "bar": {"type": "bar"},
    "bins": {"type": "bar", "x2Offset": -1, "orient": "vertical"},
    "line": {"type": "line", "order": False},
    "dashed": {"type": "line", "order": False, "color": theme.GREY, "strokeDash": [4, 3]},
    "polygon": {"type": "line", "order": False, "interpolate": "linear-closed", "fill": theme.LIGHT_BLUE},
    "steps": {"type": "area", "interpolate": "step-after", "opacity": 0.85},
    "band": {"type": "area", "stroke": theme.BLUE, "strokeWidth": 0.8, "strokeJoin": "round"},
    "dots": {"type": "point", "filled": True, "size": 20, "opacity": 0.6, "aria": False},
    "rule": {"type": "rule"},
    "area": {"type": "rect"},
    "text": {"type": "text", "align": "left", "dx": 5},
}
_SCALES: dict[str, Spec] = {
    "sqrt": {"type": "sqrt"},
    "reversed": {"reverse": True, "nice": False},
    "tight": {"zero": False, "nice": False},
}


@dataclass(frozen=True)
class Axis:
    """A column along an axis. Names keep the order of the rows, and times are drawn as their zone shows them."""

    column: str
    title: str = ""
    role: Role = "number"
    """A share is labelled in percent, and a duration in a unit that is added to the title."""
    _: KW_ONLY
    until: str = ""
    """The column in which each mark ends."""
    limits: tuple[float, float] | None = None
    scale: Literal["linear", "sqrt", "reversed", "tight"] = "linear"
    """A tight one need not reach to zero."""


@dataclass(frozen=True)
class Colours:
    """A colour for each value of a column; for numbers, the stops of a gradient. By default the theme's categories."""

    column: str
    palette: Mapping[Any, str] | None = None
    title: str = ""
    role: Role = "number"


def marks(
    kind: Kind,
    rows: pl.DataFrame,
    x: Axis | None = None,
    y: Axis | None = None,
    *,
    colour: Colours | str = "",
    shape: str = "",
    text: str = "",
    **style: object,
) -> Spec:
    """Return a layer with a mark for each row. A mark without `x` or `y` spans the panel in that direction.

    `shape` and `text` name columns. `style` takes Vega-Lite's properties of a mark, such as `opacity` or `size`.
    """
    mark = _MARKS[kind] | style
    encoding: Spec = {}
    values: dict[str, pl.Series] = {}
    for channel, axis in (("x", x), ("y", y)):
        if axis:
            encoding[channel], (values[channel], *ends) = _along(axis, rows)
            if ends:
                encoding[f"{channel}2"], values[f"{channel}2"] = {}, ends[0]
    if isinstance(colour, Colours):
        encoding["color"], values["color"] = _coloured(colour, rows[colour.column]), rows[colour.column]
    elif colour:
        mark["color"] = colour
    for channel, column in (("shape", shape), ("text", text)):
        if column:
            encoding[channel], values[channel] = (
                {"type": "nominal", "title": None, "sort": None},
                rows[column],
            )
    # The data goes by the channels' names, since Vega would read a user's name of a column as an expression.
    encoding = {channel: {"field": channel, **definition} for channel, definition in encoding.items()}
    if kind == "bins":
        encoding["y2"] = {"datum": 0}
        encoding["x"]["scale"] |= {"padding": 0, "nice": False}
    data = pl.DataFrame(values).with_columns(pl.selectors.float().fill_nan(None))
    return {"data": {"values": data.to_dicts()}, "mark": mark, "encoding": encoding}


def panel(*layers: Spec, width: int = WIDTH, height: int | None = None, title: str = "") -> Spec:
    """Return layers on shared axes. Without a height, each name on the vertical axis gets a line."""
    frame = {"width": width, "height": height or {"step": 20}} | ({"title": title} if title else {})
    return frame | (layers[0] if len(layers) == 1 else {"layer": list(layers)})


def beside(*panels: Spec) -> Spec:
    """Return panels side by side."""
    return {"hconcat": list(panels)}


def stacked(*panels: Spec) -> Spec:
    """Return panels one above the other."""
    return {"vconcat": list(panels)}


def _along(axis: Axis, rows: pl.DataFrame) -> tuple[Spec, list[pl.Series]]:
    """Return an axis' encoding, and its columns as they are drawn."""
    columns = [rows[name] for name in (axis.column, axis.until) if name]
    encoding: Spec = {"title": axis.title}
    if columns[0].dtype in (pl.Date, pl.Datetime):
        clocks = [
            column.dt.replace_time_zone(None) if column.dtype == pl.Datetime else column for column in columns
        ]
        return encoding | {"type": "temporal", "scale": {"type": "utc"}}, [
            clock.dt.epoch("ms") for clock in clocks
        ]
    if not columns[0].dtype.is_numeric():
        labels = {"labelLimit": 380, "labelOverlap": True, "labelAngle": 0}
        return encoding | {"type": "nominal", "sort": None, "axis": labels}, columns

    size = 1
    if axis.role in DURATIONS:
        longest: Any = columns[-1].max() or 0
        unit, size = duration_unit(longest / 2, axis.role == "working_time")
        encoding["title"] = f"{axis.title}, {unit}"
        columns = [column / size for column in columns]
    elif axis.role in ("share", "count"):
        encoding["axis"] = {"format": "%"} if axis.role == "share" else {"tickMinStep": 1}
    scale: Spec = dict(_SCALES.get(axis.scale, {}))
    if axis.limits:
        scale |= {"domain": [limit / size for limit in axis.limits], "nice": False, "zero": False}
    return encoding | {"type": "quantitative", "scale": scale}, columns


def _coloured(colours: Colours, column: pl.Series) -> Spec:
    encoding: Spec = {
        "title": colours.title or None,
        "type": "nominal",
        "sort": None,
    }
    if colours.palette:
        encoding["scale"] = {"domain": list(colours.palette), "range": list(colours.palette.values())}
    if column.dtype.is_float():
        gradient = encoding.get("scale", {}) | {"clamp": True, "interpolate": "rgb"}
        encoding |= {"type": "quantitative", "scale": gradient}
    if colours.role == "share":
        encoding["legend"] = {"format": "%"}
    return encoding
