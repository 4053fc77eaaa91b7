"""What results of many kinds need: figures and names in their sentences, and fields that they leave out."""

from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

from workbench.errors import listing
from workbench.notes import Notes
from workbench.plugin.result import Result
from workbench.view.blocks import Figure, Role
from workbench.view.formatting import as_text


def format_figure(value: float, role: Role) -> str:
    """Return a number as it stands in a sentence. A share is in whole percent, unless it is near none or all.

    >>> format_figure(0.194, "share"), format_figure(0.999, "share"), format_figure(5e4, "amount")
    ('19%', '99.9%', '50,000')
    """
    return as_text(Figure(round(value, 2) if role == "share" and 0.1 <= value <= 0.99 else value, role))


def counted(count: int, noun: str) -> str:
    """Return a count with its noun.

    >>> counted(1, "open case"), counted(1200, "event")
    ('1 open case', '1,200 events')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def note_on(names: Iterable[object], words: str, most: int = 12) -> Notes:
    """Return a note that ends by listing the names, or none if there are none."""
    listed = listing(names, most)
    return (f"{words}: {listed}.",) if listed else ()


def content_without(*names: str) -> Callable[[Any], dict[str, Any]]:
    """Return a `content` method for a result whose `to_dict` holds all fields but these."""
    return lambda result: {name: value for name, value in Result.content(result).items() if name not in names}


def without_blank_tables(fields: dict[str, Any]) -> dict[str, Any]:
    """Upgrade a stored result whose empty tables had no columns, so that their fields' defaults hold."""
    blank = [name for name, value in fields.items() if isinstance(value, pl.DataFrame) and not value.width]
    return {name: value for name, value in fields.items() if name not in blank}
