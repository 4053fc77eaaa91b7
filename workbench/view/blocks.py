"""What a result looks like, said once for every interface. All text in a block is plain text."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import polars as pl

from workbench.storage.stored_types import stored

Role = Literal[
    "case",
    "activity",
    "resource",
    "trace",  # A list of activities.
    "text",
    "condition",  # One that selects the cases that its row counts.
    "time",
    "duration",  # In seconds.
    "working_time",  # In seconds of working hours, so never shown in days.
    "share",  # From 0 to 1, shown in percent.
    "count",
    "amount",  # Money, pieces or hours, shown with two decimals.
    "estimate",  # Shown with three digits,
    "score",  # with four,
    "number",  # with six,
    "exact",  # and with ten.
]
"""What a value means. Renderers choose its unit and its rounding by that."""


@dataclass(frozen=True, eq=False)
class _Identified:
    id: str = field(default="", kw_only=True)
    """The name by which programs find a block. Its title may change; this does not."""


@stored("workbench.Figure")
@dataclass(frozen=True)
class Figure:
    """A number among the facts, with what it means."""

    value: float | None
    role: Role


@stored("workbench.Facts")
@dataclass(frozen=True)
class Facts(_Identified):
    """Headline figures by their labels. Screens leave out those without a value."""

    items: Mapping[str, object]


@stored("workbench.Heading")
@dataclass(frozen=True)
class Heading(_Identified):
    """The beginning of a section."""

    text: str


@stored("workbench.Note")
@dataclass(frozen=True)
class Note(_Identified):
    """A sentence or two that the reader should not miss."""

    text: str


@stored("workbench.Table")
@dataclass(frozen=True, eq=False)
class Table(_Identified):
    """Exact values under stable names. Files get them as they are; screens round them by their roles."""

    title: str
    rows: pl.DataFrame
    excerpt: bool = False
    """Whether it only illustrates, and is never saved."""
    folded: bool = False
    """Whether it is there for files: a page shows it on request, and a terminal only names it."""
    _: KW_ONLY
    roles: Mapping[str, Role] = field(default_factory=dict)
    """By column. One without a role is the user's own, and is shown under its very name."""
    headings: Mapping[str, str] = field(default_factory=dict)
    """By column, where its name in words would not do."""
    hidden: tuple[str, ...] = ()
    """The columns that only files have."""
    main: bool = False
    """Whether it is what a CSV or Parquet file holds. By default the first table is."""


@stored("workbench.Node")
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
    colour: str = ""
    """One of `theme`, such as that of a group, for its outline and a pale fill."""


@stored("workbench.Edge")
@dataclass(frozen=True)
class Edge:
    """An arrow between two positions in a graph's nodes. A `weight` from 0 to 1 is its width and shade."""

    source: int
    target: int
    label: str = ""
    weight: float | None = None
    dashed: bool = False
    colour: str = ""
    """One of `theme`, in place of the shade."""


@stored("workbench.Graph")
@dataclass(frozen=True)
class Graph(_Identified):
    """A directed graph. `remedy` says what to do when it is too large to draw."""

    title: str
    nodes: Sequence[Node]
    edges: Sequence[Edge]
    direction: Literal["down", "right"] = "down"
    caption: str = ""
    remedy: str = ""


@stored("workbench.Chart")
@dataclass(frozen=True)
class Chart(_Identified):
    """A Vega-Lite specification with its data inline, such as `charts.panel` returns."""

    title: str
    spec: Mapping[str, Any]


@stored("workbench.Image")
@dataclass(frozen=True)
class Image(_Identified):
    """The bytes of a PNG file."""

    title: str
    png: bytes


Picture = Graph | Chart | Image
Block = Heading | Facts | Note | Table | Picture


def saved_tables(blocks: Sequence[Block]) -> list[Table]:
    """Return the tables that files hold, the main one first."""
    tables = [block for block in blocks if isinstance(block, Table) and not block.excerpt]
    return sorted(tables, key=lambda table: not table.main)
