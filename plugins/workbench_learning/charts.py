"""The charts of a model's quality."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from workbench import Chart

BLUE, AMBER, GREY = "#1b4f8a", "#d9a441", "#9aa5b1"
WIDTH, SQUARE = 640, 280


def axis(field: str, title: str | None, **scale: Any) -> dict[str, Any]:
    return {"field": field, "type": "quantitative", "title": title, "scale": scale}


def layer(rows: pl.DataFrame, mark: Mapping[str, Any], **encoding: Any) -> dict[str, Any]:
    return {"data": {"values": rows.to_dicts()}, "mark": mark, "encoding": encoding}


def colour(field: str, colours: Mapping[str, str]) -> dict[str, Any]:
    return {
        "field": field,
        "title": None,
        "scale": {"domain": list(colours), "range": list(colours.values())},
    }


def _square(line: Mapping[str, Any], *reference: tuple[float, float]) -> dict[str, Any]:
    """A dashed line shows what chance, or perfection, would be."""
    rows = pl.DataFrame(reference, ["x", "y"], orient="row")
    dashed = {"type": "line", "color": GREY, "strokeDash": [4, 3]}
    axes = {each: {**line["encoding"][each], "field": each} for each in "xy"}
    return {"width": SQUARE, "height": SQUARE, "layer": [line, layer(rows, dashed, **axes)]}


def curves_chart(curves: pl.DataFrame, share: float) -> Chart:
    def line(x: tuple[str, str], y: tuple[str, str]) -> dict[str, Any]:
        rows = curves.with_row_index()
        return layer(
            rows,
            {"type": "line"},
            x=axis(*x, domain=[0, 1]),
            y=axis(*y, domain=[0, 1]),
            order={"field": "index"},
        )

    recall = "recall", "Recall"
    precision = _square(line(recall, ("precision", "Precision")), (0.0, share), (1.0, share))
    roc = _square(line(("false_positive_rate", "False positive rate"), recall), (0.0, 0.0), (1.0, 1.0))
    return Chart(
        "Precision against recall, and the ROC curve; chance is dashed", {"hconcat": [precision, roc]}
    )


def agreement_chart(points: pl.DataFrame) -> Chart:
    low, high = points.select(low=pl.min("actual"), high=pl.max("actual")).row(0)
    dots = {"type": "circle", "size": 18, "opacity": 0.5}
    scatter = layer(
        points, dots, x=axis("actual", "Actual", zero=False), y=axis("predicted", "Predicted", zero=False)
    )
    return Chart("Predicted against actual", _square(scatter, (low, low), (high, high)))


def importance_chart(importance: pl.DataFrame) -> Chart:
    names = {"field": "column", "type": "nominal", "sort": None, "title": None, "axis": {"labelLimit": 320}}
    share = {**axis("importance", "Share of the loss that shuffling adds"), "axis": {"format": "%"}}
    bars = layer(importance.head(12), {"type": "bar"}, x=share, y=names)
    return Chart("What drives it", {"width": WIDTH * 2 // 3, "height": {"step": 20}, **bars})


def lines_chart(title: str, rows: pl.DataFrame, x: Mapping[str, Any], measure: str) -> Chart:
    """Draw the second and the third column over the first."""
    first, one, other = rows.columns
    lines = layer(
        rows.unpivot(index=first).drop_nulls(),
        {"type": "line", "point": True},
        x={"field": first, **x},
        y=axis("value", measure),
        color=colour("variable", {one: BLUE, other: AMBER}),
    )
    return Chart(title, {"width": WIDTH * 7 // 8, "height": 200, **lines})
