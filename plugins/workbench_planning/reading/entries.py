"""A plan's tables in any layout, unpivoted into entries: one number each, with what it is and where it stood."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import polars as pl

from workbench import InputError, NamedTable, columns
from workbench.toolkit import listing
from workbench_planning.model.headings import (
    check_usage_heading,
    cost_named,
    figure_named,
    is_margin,
    is_remark,
    slug,
    unit_in_brackets,
    unknown_figure,
)
from workbench_planning.model.production_plan import VERSION, Owner, spec_of
from workbench_planning.reading.units import FigureHeading

SCHEMA = pl.Schema({"figure": str, "product": str, "resource": str, "period": str, "value": float})
"""An entry without a `figure` declares a name. Each also has a `position`, by which its place is found."""

_KEYS = {
    "product": "products?|item|article",
    "resource": "resources?|machine",
    "period": "periods?|day|week|month|quarter|year",
}
_TABLES = {"products": None, "resources": "capacity", "usage": "hours"}
_UNLIMITED = dict.fromkeys(["unlimited", "no limit", "∞"], "inf")
_TRUTHS = dict.fromkeys(["yes", "true", "x"], "1") | dict.fromkeys(["no", "false"], "0")


class RowTable(NamedTuple):
    """A table of rows, a figure that it gives, and the products or resources that it names."""

    where: str
    figure: str
    names: set[str]


def declarations_first(table: str) -> bool:
    """Return the key that sorts the products and resources before the tables that refer to them."""
    return slug(table) not in ("products", "resources")


def number_words(figure: str) -> dict[str, str]:
    """Return the words that stand for a number in a figure."""
    return _TRUTHS if figure == "whole_units" else _UNLIMITED


@dataclass
class PlanEntries:
    """Collects the entries of a plan's tables, and can say where each stood."""

    source: str
    version: int = VERSION
    is_saved: bool = False
    """Whether Workbench wrote the workbook, so that its periods are meant as they stand."""
    row_tables: list[RowTable] = field(default_factory=list)
    lone_columns: list[tuple[range, str]] = field(default_factory=list)
    """The entries and the heading of each table's only column, which may turn out to be a period."""
    nested_parts: set[str] = field(default_factory=set)
    """The keys that were taken for parts of a cost."""
    margin: str | None = None
    """Where a margin was read as the price."""
    headings: dict[tuple[str, str], FigureHeading] = field(default_factory=dict)
    """The distinct headings of the figures, for their units to be checked."""
    parts: list[pl.DataFrame] = field(
        default_factory=lambda: [pl.DataFrame(schema={"position": int, **SCHEMA})]
    )
    _places: list[tuple[int, Callable[[int], str]]] = field(default_factory=list)
    _count: int = 0

    def set_version(self, version: object) -> None:
        """Take the version that a saved plan names, unless it is newer than this Workbench."""
        text = str(version).removesuffix(".0")
        if text not in map(str, range(1, VERSION + 1)):
            remedy = f"this Workbench reads up to {VERSION}. Upgrade to open it."
            raise InputError(f"{self.source} has the version {version!r:.20}; {remedy}")
        self.version = int(text)

    def figure(self, text: str, where: str) -> str | None:
        """Return the figure that a heading names in this plan's version, if any."""
        figure = figure_named(text, where)
        if is_margin(text):
            self.margin = f"{where}: '{text}'"
        if figure is None and self.version == 1:
            figure = cost_named(text)
        if figure:
            self._record_heading(figure, text, where)
        return figure

    def _record_heading(self, figure: str, text: str, where: str) -> None:
        self.headings.setdefault((figure, text), FigureHeading(figure, text, where))

    def main_figure(self, table: str, where: str) -> str | None:
        """Return what a table's numbers are, where their headings do not say."""
        if slug(table) == "usage":
            check_usage_heading(table, where)
        if slug(table) not in _TABLES:
            return self.figure(table, where)
        if figure := _TABLES[slug(table)]:
            self._record_heading(figure, table, where)
        return figure

    def is_plan_table(self, name: str) -> bool:
        return slug(name) in _TABLES or self.figure(name, self.source) is not None

    def record_rows(self, first_part: int, table: str, where: str) -> None:
        """Record the names that the table from `first_part` on lists, to refuse it if it lacks one."""
        main = self.main_figure(table, where)
        if main is None or slug(table) == "resources":
            return
        entries = pl.concat([self.parts[0], *self.parts[first_part:]])
        names = set(entries[spec_of(main).owner].unique())
        figures = [] if main == "hours" else entries["figure"].unique(maintain_order=True).to_list()
        self.row_tables += [RowTable(where, figure, names) for figure in figures or [main]]

    def place(self, position: int) -> str:
        """Return where an entry stood, as a message names it."""
        first, place = next((first, place) for first, place in reversed(self._places) if first <= position)
        return place(position - first)

    def add(self, height: int, place: Callable[[int], str], columns: Mapping[str, pl.Series | str]) -> None:
        """Add entries. A column is a series, or one text for all of them."""
        self._places.append((self._count, place))
        rows = pl.select(position=pl.int_range(self._count, self._count + height))
        given = {name: pl.lit(columns.get(name), dtype) for name, dtype in SCHEMA.items()}
        self.parts.append(rows.with_columns(**given))
        self._count += height

    def declared(self, *owners: str) -> list[str]:
        """Return the names of the products, or of the resources, that their tables have listed so far."""
        entries = pl.concat(self.parts).filter(pl.col("figure").is_null())
        return [name for owner in owners for name in entries[owner].drop_nulls().unique(maintain_order=True)]

    def add_table(self, name: str, table: NamedTable) -> None:
        """Add a table that is named products, resources, usage or after a figure."""
        kind, where = slug(name), f"{self.source}, sheet '{name}'"
        default, first_part = self.main_figure(name, where), len(self.parts)
        if not table.cells.width:
            raise InputError(f"{where} has no columns.")
        owners: list[Owner] = [spec_of(default or "price").owner]
        if kind == "usage":
            owners = ["product", "resource"]

        def place(row: int, column: str = "") -> str:
            row_place = f"{where}, {table.place(row)}"
            return f"{row_place}, column '{column}'" if column else row_place

        for column, cells in table.unreadable.items():
            if not is_remark(column) or _label(column) in self.declared("product", "resource"):
                raise InputError(f"{where}: {cells} Put a value in each of them.")
        keys = self._keys(table, owners)
        labels = {key: labels_of(table.cells[column]) for key, column in keys.items()}
        for owner in owners:
            if owner in labels and labels[owner].has_nulls():
                raise InputError(f"{place(labels[owner].is_null().arg_true()[0])}: the {owner} is empty.")
        height = table.cells.height
        if kind in ("products", "resources") and owners[0] in labels:
            self.add(height, place, labels)
        columns = list(self._columns(table, keys, owners, default, where))
        for column, figure, label in columns:
            if not label or ("period" in label and unit_in_brackets(column)):  # A mere name holds no unit.
                self._record_heading(figure, column, where)
            values = _numbers(table, column, figure, place)
            entries: dict[str, pl.Series | str] = {"figure": figure, "value": values, **labels, **label}
            if kind == "usage" and label:  # A matrix, most of whose cells are left empty.
                entries["figure"] = values.is_null().replace_strict({True: "blank", False: figure})
            if len(columns) == 1 and "period" not in labels:
                self.lone_columns.append((range(self._count, self._count + height), _label(column)))
            self.add(height, partial(place, column=column), entries)
        if default in ("max_demand", "min_demand") and "period" in labels:
            _check_undated(labels, place)
        self.record_rows(first_part, name, where)

    def _keys(self, table: NamedTable, owners: list[Owner]) -> dict[str, str]:
        """Return the columns that name the rows. A first column with another heading goes by what it holds."""
        columns = table.cells.columns
        keys = {
            key: name
            for name in reversed(columns)
            for key in (*owners, "period")
            if re.fullmatch(_KEYS[key], slug(name))
        }
        if columns[0] not in keys.values() and not set(owners) & set(keys):
            first = set(labels_of(table.cells[:, 0]))
            holds = (key for key in owners if first & set(self.declared(key)) or not self.declared(key))
            keys.setdefault(next(holds, "period" if len(owners) == 1 else owners[0]), columns[0])
        return keys

    def _columns(
        self, table: NamedTable, keys: dict[str, str], owners: list[Owner], default: str | None, where: str
    ) -> Iterator[tuple[str, str, dict[str, str]]]:
        """Yield each column of numbers with its figure and, if its heading is a period or a name, with that."""
        missing = next((key for key in (*owners, "period") if key not in keys), None)
        names = self.declared(missing) if missing in owners else []
        columns = [name for name in table.cells.columns if name not in keys.values()]
        columns = [name for name in columns if not is_remark(name) or _label(name) in names]
        if missing in owners and default:
            yield from ((name, default, {str(missing): _label(name)}) for name in columns)
            return
        if len(owners) > 1:
            if len(columns) != 1:
                raise InputError(
                    f"{where}: one column must hold the hours per unit, but there are {listing(columns) or 'none'}."
                )
            check_usage_heading(columns[0], where)
            yield columns[0], "hours", {}
            return
        figures = {name: self.figure(name, where) for name in columns}
        others = [name for name, figure in figures.items() if not figure]
        for name, figure in figures.items():
            if figure and spec_of(figure).owner == owners[0]:
                # On the sheet of the least demand, a column headed 'demand' is that.
                yield name, default if default == "min_demand" and slug(name) == "demand" else figure, {}
            elif figure or not default or default in figures.values() or cost_named(name):
                raise unknown_figure(name, owners[0], where)
            elif len(columns) == 1:
                yield name, default, {}
            elif missing and len(others) > 1:
                yield name, default, {"period": _label(name)}
            else:
                raise unknown_figure(name, owners[0], where)


def _check_undated(labels: Mapping[str, pl.Series], place: Callable[[int], str]) -> None:
    """Refuse a demand without a period beside others of the same product, as it would fill all remaining ones."""
    undated = labels["period"].is_null()
    if "product" in labels and undated.any():
        undated &= labels["product"].is_in(labels["product"].filter(~undated).implode())
    if undated.any() and not labels["period"].is_null().all():
        raise InputError(f"{place(undated.arg_true()[0])}: the period is empty. Fill it in.")


def _label(text: str) -> str:
    return text.strip().removesuffix(" 00:00:00")


def labels_of(column: pl.Series) -> pl.Series:
    """Return a column as names, without outer spaces, a time of midnight or a '.0'. An empty one is null."""
    return _text(column).str.replace(r" 00:00:00[.0]*([+-]\d\d:\d\d)?$", "")


def _text(column: pl.Series) -> pl.Series:
    if columns.is_opaque(column) or column.dtype == pl.Duration:
        raise InputError(
            f"The column '{column.name}' holds {column.dtype}, which is no text or number. Convert it."
        )
    return columns.texts(column).str.strip_chars().replace("", None)


def _numbers(table: NamedTable, name: str, figure: str, place: Callable[[int], str]) -> pl.Series:
    typed = table.typed[name]
    if typed.dtype.is_numeric() or typed.dtype == pl.Null:
        return typed.cast(pl.Float64).fill_nan(None)
    text = _text(table.cells[name])
    digits = text.str.to_lowercase().replace(number_words(figure))
    numbers = digits.cast(pl.Float64, strict=False).fill_nan(None)
    wrong = numbers.is_null() & text.is_not_null()
    if wrong.any():
        worded = wrong & text.str.contains("[^0-9., ]")
        row = (worded if worded.any() else wrong).arg_true()[0]
        raise InputError(f"{place(row)}, column '{name}': '{text[row]}' is not a number.")
    return numbers
