"""What a planner knows: products, resources, what each uses of each, and demand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf, nan
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench import Block, Facts, Result, Table

VERSION = 1
"""Of a saved plan's layout."""

Floats = NDArray[np.float64]
Owner = Literal["product", "resource"]


class Figure(NamedTuple):
    owner: Owner
    default: float
    """What holds where a plan says nothing. NaN is 'no such rule'."""
    varies: bool = True
    """Whether it may differ by period."""


FIGURES = {
    "price": Figure("product", 0),
    "cost": Figure("product", 0),
    "holding_cost": Figure("product", 0),
    "setup_cost": Figure("product", 0),
    "setup_time": Figure("product", 0),
    "backlog_cost": Figure("product", nan),
    "opening_stock": Figure("product", 0, varies=False),
    "closing_stock": Figure("product", nan, varies=False),
    "max_stock": Figure("product", inf),
    "whole_units": Figure("product", 0, varies=False),
    "max_demand": Figure("product", inf),
    "min_demand": Figure("product", 0),
    "capacity": Figure("resource", inf),
    "overtime": Figure("resource", 0),
    "overtime_cost": Figure("resource", 0),
}


def figure_of(name: str) -> Figure:
    """A part of the unit cost, such as material_cost, is a figure like `cost`."""
    return FIGURES.get(name, FIGURES["cost"])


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

    def __getitem__(self, name: str) -> Floats:
        figure = figure_of(name)
        default = np.broadcast_to(float(figure.default), (len(self.names(figure.owner)), len(self.periods)))
        return self.figures.get(name, default)

    def names(self, owner: Owner) -> tuple[str, ...]:
        return self.products if owner == "product" else self.resources

    @property
    def cost_parts(self) -> list[str]:
        return [name for name in self.figures if name == "cost" or name not in FIGURES]

    def varies(self, name: str) -> bool:
        return not np.array_equal(
            self[name], np.broadcast_to(self[name][:, :1], self[name].shape), equal_nan=True
        )

    def __repr__(self) -> str:
        sizes = len(self.products), len(self.resources), len(self.periods)
        return "<ProductionPlan: {:,} products, {:,} resources, {:,} periods>".format(*sizes)

    def content(self) -> Mapping[str, Any]:
        """A plan's JSON can be read again. A figure is one number or one for each period."""

        def written(values: Floats) -> Any:
            cells = [
                None if each != each else "unlimited" if each == inf else each for each in values.tolist()
            ]
            return cells[0] if len(set(cells)) == 1 else cells

        def records(owner: Owner) -> list[dict[str, Any]]:
            own = {name: values for name, values in self.figures.items() if figure_of(name).owner == owner}
            extra = self.evidence[f"{owner}s"].to_dicts() if self.evidence else [{}] * len(self.names(owner))
            return [
                {owner: name, **{key: written(values[at]) for key, values in own.items()}, **extra[at]}
                for at, name in enumerate(self.names(owner))
            ]

        mined = {"evidence": self.evidence["demand"]} if self.evidence else {}
        return {
            "version": VERSION,
            "periods": self.periods,
            "products": records("product"),
            "resources": records("resource"),
            "usage": self.usage,
            **mined,
        }

    def view(self) -> list[Block]:
        """A figure that varies by period has a table of its own. Saved as a workbook, these can be read again."""
        facts = Facts(
            {"Products": len(self.products), "Resources": len(self.resources), "Periods": len(self.periods)}
        )
        by_period = [name for name in self.figures if self.varies(name)]
        by_period = by_period or [*self.figures][-1:] * (len(self.periods) > 1 or self.periods != ("1",))
        tables = {}
        for owner in ("product", "resource"):
            own = {
                name: _cells(self[name][:, 0])
                for name in self.figures
                if figure_of(name).owner == owner and name not in by_period
            }
            rows = pl.DataFrame({owner: pl.Series(self.names(owner), dtype=pl.String), **own})
            tables[f"{owner}s"] = rows.hstack(self.evidence[f"{owner}s"]) if self.evidence else rows
        tables = {name: rows.rename(heading) for name, rows in (tables | {"usage": self.usage}).items()}
        for name in by_period:
            owner = figure_of(name).owner
            columns = {period: _cells(self[name][:, at]) for at, period in enumerate(self.periods)}
            tables[name] = pl.DataFrame({heading(owner): self.names(owner), **columns})
        tables |= {"evidence": self.evidence["demand"].rename(heading)} if self.evidence else {}
        return [facts, *(Table(heading(name), rows) for name, rows in tables.items() if rows.height)]


def heading(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _cells(values: Floats) -> pl.Series:
    cells = pl.Series(np.ascontiguousarray(values)).fill_nan(None)
    return cells.cast(pl.String).replace("inf", "unlimited") if np.isinf(values).any() else cells
