"""A plan's tables in any layout, melted into entries: one number each, with what it is and where it stood."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial

import polars as pl

from workbench import InputError, NamedTable, listing, suggestion
from workbench_planning.production_plan import FIGURES, figure_of

SCHEMA = {
    "figure": pl.String,
    "product": pl.String,
    "resource": pl.String,
    "period": pl.String,
    "value": pl.Float64,
    "at": pl.Int64,
}
"""`at` is the entry's position in a list of places. An entry without a `figure` declares a name."""

_SYNONYMS = {
    "price": "(selling_|unit_)?price|revenue|(unit_)?(profit|margin)",
    "cost": "(unit_|total_|make_)?costs?|production_cost",
    "holding_cost": "(holding|storage|inventory|carrying|stock(?=_cost))(_costs?)?",
    "setup_cost": "(set_?up|changeover|ordering)_costs?",
    "setup_time": "set_?up_(time|hours)",
    "backlog_cost": "(backlog|backorder)(_costs?)?",
    "opening_stock": "(opening|initial)(_stock|_inventory)?",
    "closing_stock": "(closing|final)(_stock|_inventory)?",
    "max_stock": "max(imum)?_(stock|inventory)",
    "whole_units": "whole(_units)?|integer",
    "max_demand": "demand|max(imum)?(_demand|_sales)?|most",
    "min_demand": "min(imum)?(_demand|_sales)?|least|committed|commitments?",
    "capacity": "capacity|capacities|(available_)?hours(_available)?",
    "overtime": "(max_)?overtime(_limit|_hours)?",
    "overtime_cost": "overtime_(costs?|rate)",
}
_KEYS = {
    "product": "products?|item|article",
    "resource": "resources?|machine",
    "period": "periods?|day|week|month|quarter|year",
}
_TABLES = {"products": None, "resources": "capacity", "usage": "hours"}
_REMARKS = "notes?|comments?|description|remarks?|unit|total|sum|cases|overlap|evidence"
_WORDS = {
    "unlimited": "inf",
    "no limit": "inf",
    "∞": "inf",
    "yes": "1",
    "true": "1",
    "x": "1",
    "no": "0",
    "false": "0",
}


def word(text: str) -> str:
    """Return a heading without its unit, in the spelling of `FIGURES`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"\s*[(\[].*[)\]]$", "", text.strip().casefold())).strip("_")


def is_remark(text: str) -> bool:
    return re.fullmatch(_REMARKS, word(text)) is not None


def figure_named(text: str, where: str) -> str | None:
    """Return the figure that a heading names. Any other cost is a part of the unit cost, unless it looks mistyped."""
    name = word(text).removesuffix("_per_unit")
    if found := next((figure for figure, pattern in _SYNONYMS.items() if re.fullmatch(pattern, name)), None):
        return found
    if near := get_close_matches(name, [*FIGURES, "demand", "usage", "products", "resources"], 1, 0.82):
        raise InputError(f"{where}: '{text}' is not known. Did you mean '{near[0].replace('_', ' ')}'?")
    # These are not paid for each unit made.
    part = re.fullmatch(
        r"(?!fixed|shortage|penalty|lost|stock_?out|idle)(\w+?)_costs?|(materials?|labou?r|energy)", name
    )
    return part and f"{part[1] or part[2]}_cost"


@dataclass
class Melting:
    """Collects the entries of a plan's tables, and can say where each stood."""

    source: str

    def __post_init__(self) -> None:
        self.parts = [pl.DataFrame(schema=SCHEMA)]
        self._places: list[tuple[int, Callable[[int], str]]] = []
        self._count = 0

    def place(self, at: int) -> str:
        first, place = next(each for each in reversed(self._places) if each[0] <= at)
        return f"{self.source}, {place(at - first)}"

    def add(self, height: int, place: Callable[[int], str], columns: Mapping[str, pl.Series | str]) -> None:
        """Add entries. A column is a series, or one text for all of them."""
        self._places.append((self._count, place))
        rows = pl.select(at=pl.int_range(self._count, self._count + height))
        rows = rows.with_columns(
            pl.lit(columns.get(name), dtype).alias(name) for name, dtype in SCHEMA.items() if name != "at"
        )
        self.parts.append(rows.select(*SCHEMA))
        self._count += height

    def declared(self, owner: str) -> list[str]:
        entries = pl.concat(self.parts).filter(pl.col("figure").is_null())
        return entries[owner].drop_nulls().unique(maintain_order=True).to_list()

    def melt(self, name: str, table: NamedTable) -> None:
        """Add a table that is named products, resources, usage or after a figure."""
        kind, where = word(name), f"{self.source}, sheet '{name}'"
        default = main_figure(name, where)
        owners: list[str] = (
            ["product", "resource"] if kind == "usage" else [figure_of(default or "price").owner]
        )

        def place(row: int, column: str = "") -> str:
            return f"sheet '{name}', {table.place(row)}" + f", column '{column}'" * bool(column)

        keys = self._keys(table, owners)
        labels = {key: _labels(table.cells[column]) for key, column in keys.items()}
        for key in set(labels) & set(owners):
            for row in labels[key].is_null().arg_true().head(1):
                raise InputError(f"{self.source}, {place(row)}: the {key} is empty.")
        height = table.cells.height
        if kind in ("products", "resources") and owners[0] in labels:
            self.add(height, place, labels)
        for column, figure, label in _columns(table, keys, owners, default, where):
            values = _numbers(table, column, lambda row: f"{self.source}, {place(row)}")
            is_matrix = kind == "usage" and label  # Most of its cells are left empty.
            figures = pl.Series([figure, "blank"])[values.is_null().cast(pl.UInt32)] if is_matrix else figure
            self.add(
                height, partial(place, column=column), {"figure": figures, "value": values, **labels, **label}
            )

    def _keys(self, table: NamedTable, owners: list[str]) -> dict[str, str]:
        """Find the columns that name the rows. A first column with another heading goes by what it holds."""
        columns = table.cells.columns
        keys = {
            key: name
            for name in reversed(columns)
            for key in (*owners, "period")
            if re.fullmatch(_KEYS[key], word(name))
        }
        if columns[0] not in keys.values() and not set(owners) & set(keys):
            first = set(_labels(table.cells[:, 0]))
            holds = (
                key for key in owners if not first.isdisjoint(self.declared(key)) or not self.declared(key)
            )
            keys.setdefault(next(holds, "period" if len(owners) == 1 else owners[0]), columns[0])
        return keys


def main_figure(table: str, where: str) -> str | None:
    """Return what a table's numbers are, where their headings do not say."""
    return _TABLES[word(table)] if word(table) in _TABLES else figure_named(table, where)


def is_plan_table(name: str, where: str) -> bool:
    return word(name) in _TABLES or figure_named(name, where) is not None


def _columns(
    table: NamedTable, keys: dict[str, str], owners: list[str], default: str | None, where: str
) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Yield each column of numbers with its figure and, if its heading is a period or a name, with that."""
    columns = [name for name in table.cells.columns if name not in keys.values() and not is_remark(name)]
    missing = next((key for key in (*owners, "period") if key not in keys), None)
    if missing in owners and default:
        yield from ((name, default, {missing: _label(name)}) for name in columns)
        return
    if len(owners) > 1:
        if len(columns) != 1:
            raise InputError(
                f"{where}: one column must hold the hours per unit, but there are {listing(columns) or 'none'}."
            )
        yield columns[0], "hours", {}
        return
    figures = {name: figure_named(name, where) for name in columns}
    for name, figure in figures.items():
        if figure and figure_of(figure).owner == owners[0]:
            # On the sheet of the least demand, a column headed 'demand' is that.
            yield name, default if default == "min_demand" and word(name) == "demand" else figure, {}
        elif default and default not in figures.values() and not figure and (missing or len(columns) == 1):
            yield name, default, {"period": _label(name)} if missing and len(columns) > 1 else {}
        else:
            known = [each.replace("_", " ") for each in FIGURES if FIGURES[each].owner == owners[0]]
            raise InputError(
                f"{where}: a {owners[0]} has no '{name}'. {suggestion(name, known)} Head a remark 'Note'."
            )


def _label(text: str) -> str:
    return text.strip().removesuffix(" 00:00:00")


def _labels(column: pl.Series) -> pl.Series:
    text = (
        column.cast(pl.String)
        .str.strip_chars()
        .str.replace(r" 00:00:00[.0]*(\+00:00)?$", "")
        .replace("", None)
    )
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def _numbers(table: NamedTable, name: str, place: Callable[[int], str]) -> pl.Series:
    typed = table.typed[name]
    if typed.dtype.is_numeric() or typed.dtype in (pl.Boolean, pl.Null):
        return typed.cast(pl.Float64).fill_nan(None)
    text = table.cells[name].cast(pl.String).str.strip_chars().replace("", None)
    numbers = text.str.to_lowercase().replace(_WORDS).cast(pl.Float64, strict=False).fill_nan(None)
    wrong = numbers.is_null() & text.is_not_null()
    worded = wrong & text.str.contains("[^0-9., ]")
    for row in (worded if worded.any() else wrong).arg_true().head(1):
        raise InputError(f"{place(row)}, column '{name}': '{text[row]}' is not a number.")
    return numbers
