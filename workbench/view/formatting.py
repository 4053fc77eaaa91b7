"""Values as people read them. Results and files keep them exact; all rounding and every choice of a unit is here."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import cast

import polars as pl

from workbench.view.blocks import Block, Facts, Figure, Role, Table

DURATIONS = ("duration", "working_time")
_SECONDS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
_SHORT = {"days": "days", "hours": "h", "minutes": "min", "seconds": "s"}
_DIGITS = {"score": 4, "estimate": 3, "exact": 10}


def duration_unit(seconds: float, working_hours: bool = False) -> tuple[str, int]:
    """Return the unit that suits a duration, and its seconds. Working time stays in hours: its day has no 24."""
    for name, size in _SECONDS.items():
        if abs(seconds) >= 1.5 * size and not (working_hours and name == "days"):
            return name, size
    return "seconds", 1


def format_duration(seconds: float, working_hours: bool = False) -> str:
    """Return a duration in words.

    >>> format_duration(0), format_duration(5400), format_duration(300_000), format_duration(300_000, True)
    ('0 s', '1.5 h', '3.5 days', '83 h')
    """
    name, size = duration_unit(seconds, working_hours)
    number = f"{seconds / size:,.0f}" if abs(seconds) >= 10 * size else f"{seconds / size:.2g}"
    return f"{number} {_SHORT[name]}"


def as_text(value: object) -> str:
    """Return a fact or a cell as text.

    >>> as_text(15214), as_text(2 / 3), as_text(None), as_text(Figure(0.9998, "share"))
    ('15,214', '0.666667', '', '99.98%')
    """
    match value:
        case None | Figure(value=None):
            return ""
        case Figure(value=int() | float() as seconds, role="duration" | "working_time"):
            return format_duration(seconds, value.role == "working_time")
        case Figure():
            return _cell(value.value, value.role) + ("%" if value.role == "share" else "")
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float() if 1e4 <= abs(value) < 1e15:
            return f"{value:,.2f}".removesuffix(".00")
        case float():
            return f"{value + 0:,.6g}".replace("inf", "∞")  # Adding 0 turns -0 into 0.
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S %Z}".strip()
        case list():
            return ", ".join(map(as_text, value))
        case _:
            return str(value)


def shown_facts(facts: Facts) -> dict[str, str]:
    """Return the facts that have a value, as text."""
    return {label: text for label, value in facts.items.items() if (text := as_text(value))}


def on_screen(blocks: Sequence[Block]) -> list[Block]:
    """Return the blocks without the empty tables, which are there so that files always have the same ones."""
    filled = [block for block in blocks if not (isinstance(block, Table) and block.rows.is_empty())]
    return filled or list(blocks)


def in_words(name: str) -> str:
    """Return the name of a field, a column or an option as a heading."""
    return name.replace("_", " ").capitalize()


@dataclass(frozen=True)
class ShownTable:
    """The beginning of a table as text."""

    headings: list[str]
    kinds: list[str]
    """Of each column: 'case', or else 'number' or ''."""
    rows: list[tuple[str, ...]]
    caption: str
    """What was left out, if anything."""


def shown(table: Table, max_rows: int | None = None, max_columns: int | None = None) -> ShownTable:
    """Return a table as a screen shows it, with the units in its headings."""
    whole = table.rows.select(column for column in table.rows if column.name not in table.hidden)
    part = whole[:max_rows, :max_columns]
    units = _units_of(table)
    headings, kinds, columns = [], [], []
    for column in part:
        role = table.roles.get(column.name)
        unit, seconds = units.get(column.name, ("%" if role == "share" else "", 1))
        headings.append(heading_of(table, column.name) + (f", {unit}" if unit else ""))
        kind = "number" if column.dtype.is_numeric() else ""
        kinds.append("case" if role == "case" else kind)
        columns.append([_cell(value, role, seconds) for value in column.to_list()])
    rows = list(zip(*columns, strict=True))

    sizes = zip(part.shape, whole.shape, ("rows", "columns"), strict=True)
    cuts = [f"{kept} of {count:,} {what}" for kept, count, what in sizes if kept < count]
    caption = f"The first {' and '.join(cuts)}." if cuts else ""
    if cuts and not table.excerpt:
        caption += " A saved file has all."
    return ShownTable(headings, kinds, rows, caption)


def heading_of(table: Table, column: str) -> str:
    """Return a column's heading, without its unit. A column without a role is the user's, and keeps its name."""
    return table.headings.get(column) or (in_words(column) if column in table.roles else column)


def _units_of(table: Table) -> dict[str, tuple[str, int]]:
    """Return the unit of each column of durations: that of the first, unless it would be thousands of those."""
    units: dict[str, tuple[str, int]] = {}
    shared = None
    for column in table.rows:
        if (role := table.roles.get(column.name)) in DURATIONS:
            seconds = column.cast(pl.Float64)
            typical = cast(float, seconds.filter(seconds > 0).median() or 0)
            suited = duration_unit(typical, role == "working_time")
            shared = shared or (suited if typical else None)
            units[column.name] = shared if shared and typical < 1000 * shared[1] else suited
    return units


def _cell(value: object, role: Role | None, unit_seconds: int = 1) -> str:
    if role == "trace" and isinstance(value, list | tuple):
        return " → ".join(value) or "(no events)"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return as_text(value)
    match role:
        case "duration" | "working_time":
            return _rounded(value / unit_seconds, 2)
        case "share":  # One that is not quite all must not read as 100%.
            return _rounded(min(100 * value, 99.99), 2) if 0.999 < value < 1 else _rounded(100 * value, 1)
        case "amount":
            return _rounded(value, 2)
        case "score" if 0.9999 < value < 1:  # Nor must one that is not quite perfect read as 1.
            return as_text(min(value, 0.999999))
        case "score" | "estimate" | "exact":
            return _significant(value, _DIGITS[role])
        case "case" | "text" | "condition":
            return str(value)
        case _:
            return as_text(value)


def _significant(number: float, digits: int) -> str:
    """A large number keeps all its whole digits."""
    text = f"{number + 0:,.{digits}g}".replace("inf", "∞")
    return f"{number:,.0f}" if "e+" in text and abs(number) < 1e15 else text


def _rounded(number: float, decimals: int) -> str:
    """A small number keeps two digits, so that it does not read as 0."""
    return as_text(float(f"{number:.2g}" if abs(number) < 1 else f"{number:.{decimals}f}"))
