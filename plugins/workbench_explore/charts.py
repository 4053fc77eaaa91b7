"""What the charts of a log share: their size, their axes, and periods of time that suit them."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from workbench import Chart

WIDTH = 640
MAX_BARS = 80
BLUE, AMBER = "#1b4f8a", "#d9a441"

_PERIODS = {
    "minute": ("1m", 1 / 1440),
    "hour": ("1h", 1 / 24),
    "day": ("1d", 1),
    "week": ("1w", 7),
    "month": ("1mo", 31),
}


def period_for(first: datetime, last: datetime, most: int = MAX_BARS) -> tuple[str, str]:
    """Return the shortest period of which a span has not too many: its name, and its length for polars."""
    fitting = (
        (name, every) for name, (every, days) in _PERIODS.items() if last - first <= timedelta(days * most)
    )
    return next(fitting, ("year", "1y"))


def chart(
    title: str, rows: pl.DataFrame, mark: Mapping[str, Any], height: int | None = None, **encoding: Any
) -> Chart:
    """Without a height, each name on the vertical axis gets a line."""
    values = rows.with_columns(pl.col(pl.Datetime).dt.epoch("ms")).to_dicts()
    size = {"width": WIDTH, "height": height or {"step": 20}}
    return Chart(title, {**size, "data": {"values": values}, "mark": mark, "encoding": encoding})


def time_axis(field: str) -> dict[str, Any]:
    return {"field": field, "type": "temporal", "scale": {"type": "utc"}, "title": None}


def number_axis(field: str, title: str | None) -> dict[str, Any]:
    return {"field": field, "type": "quantitative", "title": title}


def name_axis(field: str) -> dict[str, Any]:
    """The names keep the order of the rows."""
    return {"field": field, "type": "nominal", "sort": None, "title": None, "axis": {"labelLimit": 380}}
