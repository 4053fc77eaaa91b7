"""What a result looks like, said once for every interface. All text in a block is plain text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import polars as pl


@dataclass(frozen=True)
class Facts:
    """Headline figures by name."""

    items: Mapping[str, object]


@dataclass(frozen=True)
class Heading:
    """The beginning of a section."""

    text: str


@dataclass(frozen=True)
class Note:
    """A sentence or two that the reader should not miss."""

    text: str


@dataclass(frozen=True, eq=False)
class Table:
    """A table. Screens show its beginning; a file gets all of it, so an `excerpt` is never saved.

    A `folded` one is there for files: a page shows it on request, and a terminal only names it.
    """

    title: str
    rows: pl.DataFrame
    excerpt: bool = False
    folded: bool = False


@dataclass(frozen=True)
class Node:
    """A node of a graph, with a `detail` line under its label and a `weight` from 0 to 1 as its shade."""

    label: str
    shape: Literal["activity", "start", "end", "place", "final", "transition", "silent", "operator"] = (
        "activity"
    )
    detail: str = ""
    weight: float = 0.0
    tokens: int = 0
    alert: float | None = None
    """From 0 to 1: how much is wrong here, as a shade of red."""
    lit: bool = False
    """Whether it stands out as what can happen next."""
    id: str = ""
    """What it stands for, where that is not its label."""


@dataclass(frozen=True)
class Edge:
    """An arrow between two positions in a graph's nodes. A `weight` from 0 to 1 is its width and shade."""

    source: int
    target: int
    label: str = ""
    weight: float | None = None
    dashed: bool = False


@dataclass(frozen=True)
class Graph:
    """A directed graph. `remedy` says what to do when it is too large to draw."""

    title: str
    nodes: Sequence[Node]
    edges: Sequence[Edge]
    direction: Literal["down", "right"] = "down"
    caption: str = ""
    remedy: str = ""


@dataclass(frozen=True)
class Chart:
    """A Vega-Lite specification with its data inline."""

    title: str
    spec: Mapping[str, Any]


@dataclass(frozen=True)
class Image:
    """The bytes of a PNG file."""

    title: str
    png: bytes


Picture = Graph | Chart | Image
Block = Heading | Facts | Note | Table | Picture


def as_text(value: object) -> str:
    """Write a fact or a cell for people.

    >>> as_text(15214), as_text(2 / 3), as_text(None)
    ('15,214', '0.666667', '')
    """
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            if 1e4 <= abs(value) < 1e15:
                return f"{value:,.2f}".removesuffix(".00")
            return f"{value + 0:,.6g}".replace("inf", "∞")
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S %Z}".strip()
        case _:
            return str(value)


def beginning(table: Table, rows: int, columns: int) -> tuple[pl.DataFrame, str]:
    """Return the part of a table that fits a screen, and a sentence on what that leaves out."""
    height, width = table.rows.shape
    cuts = [
        f"{shown} of {whole:,} {what}"
        for shown, whole, what in ((rows, height, "rows"), (columns, width, "columns"))
        if whole > shown
    ]
    whole = "" if table.excerpt else " The JSON form has all."
    return table.rows[:rows, :columns], f"The first {' and '.join(cuts)}.{whole}" if cuts else ""
