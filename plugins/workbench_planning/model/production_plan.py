"""What a planner knows: products, resources, what each uses of each, and demand."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, isnan, nan
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench import Block, Facts, Result, Table, stored
from workbench.toolkit import Floats as Floats
from workbench.toolkit import in_words

VERSION = 2
"""The format in which plans are saved.

In version 1 any cost is a part of the unit cost, a null says nothing, and usage may lack rows.
"""
COST_PART = "cost_part_"
"""The prefix that makes any name a part of the unit cost: cost_part_glue."""
_PLAIN_COSTS = (
    "((unit|direct|raw|variable|other)_)*(materials?|labou?r|wages?|energy|electricity|power|fuel|water|packaging"
    "|packing|variable|direct|components?|parts?|ingredients?|consumables?|processing|machining|assembly"
    "|finishing|manufacturing|making|production|wood|timber|steel|metal|plastic|fabric|paint"
    "|shipping|freight|transport(ation)?|overheads?)_cost"
)

Owner = Literal["product", "resource"]


class FigureSpec(NamedTuple):
    """Whose a figure is, and which values it may take."""

    owner: Owner
    default: float
    """What holds where a plan says nothing. NaN is 'no such rule'."""
    varies: bool = True
    """Whether it may differ by period."""
    may_be_unlimited: bool = False
    may_be_empty: bool = False
    """Whether it is a rule that only some products or resources have."""
    may_have_gaps: bool = False
    """Whether it may be given for some periods only."""
    counts_from_zero: bool = True
    """Whether a what-if can add to it where the plan has none."""


FIGURES = {
    "price": FigureSpec("product", 0, counts_from_zero=False),
    "cost": FigureSpec("product", 0),
    "holding_cost": FigureSpec("product", 0),
    "setup_cost": FigureSpec("product", 0, may_be_empty=True),
    "setup_time": FigureSpec("product", 0, may_be_empty=True),
    "backlog_cost": FigureSpec("product", nan, may_be_empty=True, counts_from_zero=False),
    "opening_stock": FigureSpec("product", 0, varies=False, may_be_empty=True),
    "closing_stock": FigureSpec("product", nan, varies=False, may_be_empty=True),
    "max_stock": FigureSpec(
        "product", inf, may_be_unlimited=True, may_be_empty=True, may_have_gaps=True, counts_from_zero=False
    ),
    "whole_units": FigureSpec("product", 0, varies=False, may_be_empty=True),
    "max_demand": FigureSpec(
        "product", inf, may_be_unlimited=True, may_have_gaps=True, counts_from_zero=False
    ),
    "min_demand": FigureSpec("product", 0, may_be_empty=True, may_have_gaps=True),
    "capacity": FigureSpec("resource", inf, may_be_unlimited=True),
    "overtime": FigureSpec("resource", 0, may_be_unlimited=True, may_be_empty=True, may_have_gaps=True),
    "overtime_cost": FigureSpec("resource", 0, may_be_empty=True, may_have_gaps=True, counts_from_zero=False),
}


def is_plain_cost(name: str) -> bool:
    """Return whether a name such as material_cost leaves no doubt that it is paid on every unit made."""
    return re.fullmatch(_PLAIN_COSTS, name) is not None


def spec_of(name: str) -> FigureSpec:
    """Return a figure's specification. A part of the unit cost, such as material_cost, has that of `cost`."""
    return FIGURES.get(name, FIGURES["cost"])


@stored("workbench_planning.ProductionPlan")
@dataclass(frozen=True, eq=False)
class ProductionPlan(Result):
    """`plan[name]` is a figure with a row for each product or resource and a column for each period."""

    noun: ClassVar[str] = "a production plan"

    products: tuple[str, ...]
    resources: tuple[str, ...]
    periods: tuple[str, ...]
    figures: Mapping[str, Floats]
    """Those that were given."""
    usage: pl.DataFrame
    """The `hours` that a unit of each `product` takes of each `resource`."""
    evidence: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """In a mined plan: what stands behind its `products`, `resources` and `demand`."""
    unstated: Mapping[str, NDArray[np.bool_]] = field(default_factory=dict)
    """Where the `figures` were filled in because the plan said nothing."""
    format_version: int = 1
    """The version that `to_dict` states. A stored result keeps the one that it was made with."""

    def __getitem__(self, name: str) -> Floats:
        figure = spec_of(name)
        default = np.broadcast_to(float(figure.default), (len(self.names(figure.owner)), len(self.periods)))
        return self.figures.get(name, default)

    def names(self, owner: Owner) -> tuple[str, ...]:
        return self.products if owner == "product" else self.resources

    @property
    def cost_parts(self) -> list[str]:
        return [name for name in self.figures if name == "cost" or name not in FIGURES]

    @property
    def named_cost_parts(self) -> list[str]:
        """The parts of the unit cost that have a name of their own, such as material_cost."""
        return [name for name in self.figures if name not in FIGURES]

    @property
    def goal(self) -> Literal["profit", "cost", "units"]:
        """What the plan seeks. Without prices, demand is met at the least cost, or else units are counted."""
        if "price" in self.figures:
            return "profit"
        has_costs = any(name.endswith("cost") and (values > 0).any() for name, values in self.figures.items())
        return "cost" if has_costs else "units"

    def deliveries(self) -> tuple[Floats, Floats]:
        """Return the least and the most units of each product that are delivered in each period."""
        least, most = self["min_demand"], self["max_demand"]
        if self.goal == "cost":
            least = most = least if "min_demand" in self.figures else np.where(np.isinf(most), 0, most)
        whole = self["whole_units"] > 0
        # In floating point, 10% more than 100 is a little above 110.
        least = np.where(whole, np.ceil(least - 1e-9) + 0.0, least)
        return least, np.maximum(least, np.where(whole, np.floor(most + 1e-9), most))

    def lacks_demand(self) -> NDArray[np.bool_]:
        """Return for each product and period whether the least cost is sought with no demand that could be met."""
        is_endless = np.isinf(self["max_demand"]) & (self.goal == "cost")
        if "min_demand" in self.figures:
            unstated = self.unstated.get("min_demand", np.zeros_like(is_endless))
            is_endless &= unstated.all(axis=1, keepdims=True)
        return is_endless

    def is_silent_on(self, name: str) -> NDArray[np.bool_]:
        """Return for each product or resource whether a figure is absent or NaN in every period."""
        return np.asarray(np.isnan(self[name]).all(axis=1) | (name not in self.figures))

    def varies(self, name: str) -> bool:
        return not np.array_equal(self[name][:, 1:], self[name][:, :-1], equal_nan=True)

    def __repr__(self) -> str:
        sizes = len(self.products), len(self.resources), len(self.periods)
        return "<ProductionPlan: {:,} products, {:,} resources, {:,} periods>".format(*sizes)

    def content(self) -> Mapping[str, Any]:
        """Return the plan as its JSON file holds it. A figure is one number or one for each period."""
        usage = self.usage
        if self.format_version > 1:
            usage = with_idle_products(usage, self.products, self.resources)
        content = {
            "version": self.format_version,
            "periods": self.periods,
            "products": self._records("product"),
            "resources": self._records("resource"),
            "usage": usage,
        }
        return content | {"evidence": self.evidence["demand"]} if self.evidence else content

    def _records(self, owner: Owner) -> list[dict[str, Any]]:
        records = [{str(owner): name} for name in self.names(owner)]
        for figure in self._figures_of(owner):
            key = _saved_name(figure) if self.format_version > 1 else figure
            for record, values in zip(records, self[figure], strict=True):
                record[key] = _json_value(values)
        if self.evidence:
            for record, evidence in zip(records, self.evidence[f"{owner}s"].to_dicts(), strict=True):
                record.update(evidence)
        return records

    def _figures_of(self, owner: Owner) -> list[str]:
        return [name for name in self.figures if spec_of(name).owner == owner]

    def view(self) -> list[Block]:
        """Return the sheets of the plan's workbook. A figure that varies by period has one of its own.

        Which sheets there are and how their columns are headed is a file format, so the columns have no roles.
        """
        by_period = [name for name in self.figures if self.varies(name)]
        if not by_period and self.periods != ("1",):
            by_period = list(self.figures)[-1:]  # Some sheet must name the periods.
        tables = {}
        for owner in ("product", "resource"):
            constant = [name for name in self._figures_of(owner) if name not in by_period]
            columns = {_saved_name(name): _cells(self[name][:, 0]) for name in constant}
            rows = pl.DataFrame({owner: pl.Series(self.names(owner), dtype=pl.String), **columns})
            tables[f"{owner}s"] = rows.hstack(self.evidence[f"{owner}s"]) if self.evidence else rows
        tables["usage"] = with_idle_products(self.usage, self.products, self.resources)
        tables = {name: rows.rename(in_words) for name, rows in tables.items()}
        for name in by_period:
            owner = spec_of(name).owner
            columns = dict(zip(self.periods, map(_cells, self[name].T), strict=True))
            tables[_saved_name(name)] = pl.DataFrame({in_words(owner): self.names(owner), **columns})
        if self.evidence:
            tables["evidence"] = self.evidence["demand"].rename(in_words)
        tables["file_format"] = pl.DataFrame({"Version": [VERSION]})
        sizes = {
            "Products": len(self.products),
            "Resources": len(self.resources),
            "Periods": len(self.periods),
        }
        sheets = (Table(in_words(name), rows, id=name) for name, rows in tables.items() if rows.height)
        return [Facts(sizes), *sheets]


def with_idle_products(
    usage: pl.DataFrame, products: Sequence[str], resources: Sequence[str]
) -> pl.DataFrame:
    """Return the usage with a row of 0 hours for each product that has none, as a table of it must have."""
    users = set(usage["product"])
    idle = [name for name in products if name not in users]
    if not idle or not resources:
        return usage
    rows = pl.DataFrame({"product": idle, "resource": resources[0], "hours": 0.0})
    return pl.concat([usage, rows], how="diagonal")


def spoken(name: str) -> str:
    """Return a figure's name as it stands in a sentence."""
    return name.replace("_", " ")


def _saved_name(figure: str) -> str:
    """Return the name under which a figure is saved."""
    if figure in FIGURES or is_plain_cost(figure):
        return figure
    return COST_PART + figure.removesuffix("_cost")


def _json_value(values: Floats) -> Any:
    cells = [None if isnan(value) else value for value in values.tolist()]
    cells = ["unlimited" if cell == inf else cell for cell in cells]
    return cells[0] if len(set(cells)) == 1 else cells


def _cells(values: Floats) -> pl.Series:
    cells = pl.Series(np.ascontiguousarray(values)).fill_nan(None)
    return cells.cast(pl.String).replace("inf", "unlimited") if np.isinf(values).any() else cells
