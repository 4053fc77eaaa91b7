"""The charts of a model's quality."""

from typing import Any

import polars as pl

from workbench import Chart, Role, charts, theme


def curves_chart(curves: pl.DataFrame, positive_share: float) -> Chart:
    recall = charts.Axis("recall", "Recall", limits=(0, 1))
    precision = charts.Axis("precision", "Precision", limits=(0, 1))
    false_positives = charts.Axis("false_positive_rate", "False positive rate", limits=(0, 1))
    spec = charts.beside(
        _square("line", curves, recall, precision, [(0.0, positive_share), (1.0, positive_share)]),
        _square("line", curves, false_positives, recall, [(0.0, 0.0), (1.0, 1.0)]),
    )
    return Chart("Precision against recall, and the ROC curve; chance is dashed", spec, id="curves")


def prediction_error_chart(points: pl.DataFrame, role: Role) -> Chart:
    actual = charts.Axis("actual", "Actual", role, scale="tight")
    predicted = charts.Axis("predicted", "Predicted", role, scale="tight")
    low, high = points["actual"].min(), points["actual"].max()
    spec = _square("dots", points, actual, predicted, [(low, low), (high, high)])
    return Chart("Predicted against actual", spec, id="prediction_error")


def importance_chart(importance: pl.DataFrame) -> Chart:
    share = charts.Axis("importance", "Share of the loss that shuffling adds", "share")
    bars = charts.marks("bar", importance.head(12), share, charts.Axis("column"))
    return Chart("What drives it", charts.panel(bars, width=charts.WIDTH * 2 // 3), id="importance_chart")


def two_lines(rows: pl.DataFrame, x: charts.Axis, y_title: str, y_role: Role) -> charts.Spec:
    """Return a line for each of the two columns besides that of `x`."""
    first, second = rows.drop(x.column).columns
    colours = charts.Colours("line", {first: theme.BLUE, second: theme.AMBER})
    points = rows.unpivot(index=x.column, variable_name="line").drop_nulls()
    lines = charts.marks("line", points, x, charts.Axis("value", y_title, y_role), colour=colours, point=True)
    return charts.panel(lines, width=charts.WIDTH * 7 // 8, height=200)


def _square(kind: charts.Kind, rows: pl.DataFrame, x: charts.Axis, y: charts.Axis, ends: Any) -> charts.Spec:
    """Return a panel with a dashed line between two `ends`, which shows what chance or perfection would be."""
    dashed = charts.marks("dashed", pl.DataFrame(ends, [x.column, y.column], orient="row"), x, y)
    return charts.panel(charts.marks(kind, rows, x, y), dashed, width=charts.SQUARE, height=charts.SQUARE)
