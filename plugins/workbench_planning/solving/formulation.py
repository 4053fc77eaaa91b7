"""A plan as a linear program.

For each product and period:   stock before - backlog before + make - sell = stock - backlog
                               make <= what it could ever need x set-up
For each resource and period:  hours of what is made + hours of set-ups - overtime <= capacity
"""

import dataclasses
from collections.abc import Sequence
from math import inf

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from workbench import Entries, InputError, LinearProgram, conversion
from workbench_planning.model.production_plan import Floats, Owner, ProductionPlan

Numbers = NDArray[np.intp]
Batch = tuple[list[str], list[np.ndarray]]
"""Some variables or constraints: their names, and an array for each of their properties."""
NONE = -1
"""In place of the number of a variable or a constraint that a plan does not need."""
_WITHOUT_PRICES = {
    "units": "The plan has no prices, so it delivers as many units as it can.",
    "cost": "The plan has costs but no prices, so it meets its demand at the least cost.",
}


@conversion
def program_of_plan(plan: ProductionPlan) -> LinearProgram:
    return Formulation(plan).program


class Formulation:
    """`variables` and `capacities` say where in the program each product's or resource's periods are.

    An `elastic` one has variables for `extra` hours and for `room` above the max stock. It can be solved if its
    closing stocks can be reached at all, and its objective is left to whoever solves it.
    """

    def __init__(self, plan: ProductionPlan, *, elastic: bool = False) -> None:
        self.plan, self.notes = plan, [*plan.notes]
        self.variables: dict[str, Numbers] = {}
        self._columns: list[Batch] = []
        self._rows: list[Batch] = []
        self._entries: list[tuple[np.ndarray, ...]] = []
        self.user, self.used = (
            plan.usage[key].cast(pl.Enum(plan.names(key))).to_physical().to_numpy().astype(np.intp)
            for key in ("product", "resource")
        )
        self.hours = plan.usage["hours"].to_numpy()[:, None]
        self.least, self.most = plan.deliveries()
        self.reward = np.ones_like(self.least) if plan.goal == "units" else plan["price"]
        if plan.goal != "profit":
            self.notes.append(_WITHOUT_PRICES[plan.goal])
        self._formulate(elastic)

        names, (costs, lower, upper, integer) = _joined(self._columns)
        constraints, (at_least, at_most) = _joined(self._rows)
        rows, columns, coefficients = map(np.concatenate, zip(*self._entries, strict=True))
        program = LinearProgram.from_arrays(
            costs,
            Entries(rows, columns, coefficients, (len(constraints), len(names))),
            at_least=at_least,
            at_most=at_most,
            lower=lower,
            upper=upper,
            integer=integer,
            maximise=True,
            variables=names,
            constraints=constraints,
        )
        self.program = dataclasses.replace(program, notes=tuple(self.notes))

    def amounts(self, kind: str, values: Floats) -> Floats:
        """Return the values of one kind of variable, with 0 where the program has none."""
        return np.append(values, 0.0)[self.variables[kind]]

    def _formulate(self, elastic: bool) -> None:
        plan = self.plan
        unit_cost, whole = (
            sum((plan[part] for part in plan.cost_parts), 0 * self.least),
            plan["whole_units"] > 0,
        )
        opening, closing = plan["opening_stock"][:, 0], plan["closing_stock"][:, 0]
        is_last = np.arange(len(plan.periods)) == len(plan.periods) - 1
        least, most = self.least, self.most

        if (
            len(plan.periods) == 1 and not opening.any() and not (closing > 0).any()
        ):  # A product mix sells what it makes.
            make = self._add("make", "product", self.reward - unit_cost, least, most, whole)
            self.variables |= {"sell": make} | dict.fromkeys(
                ["stock", "backlog", "room"], np.full_like(make, NONE)
            )
        else:
            make = self._add("make", "product", -unit_cost, 0, inf, whole)
            sell = self._add("sell", "product", self.reward, least, most, whole)
            # Unless a closing stock is asked for, nothing is made to be left over.
            floor, ceiling = (
                np.nan_to_num(closing)[:, None] * is_last,
                np.where(np.isnan(closing), opening, closing)[:, None],
            )
            ceiling = np.where(is_last, ceiling, inf)
            if not elastic:
                ceiling = np.minimum(plan["max_stock"], ceiling)
            stock = self._add("stock", "product", -plan["holding_cost"], floor, ceiling)
            may_grow = elastic & (plan["max_stock"] < inf)
            store = self._require("store", "product", -inf, plan["max_stock"], where=may_grow)
            self._put(store, stock, 1)
            self._put(store, self._add("room", "product", 0, 0, inf, where=may_grow), -1)
            backlog = self._add(
                "backlog",
                "product",
                -plan["backlog_cost"],
                0,
                inf,
                where=~np.isnan(plan["backlog_cost"]) & ~is_last,
            )
            side = -opening[:, None] * (np.arange(len(is_last)) == 0)
            balance = self._require("balance", "product", side, side)
            for variables, sign in ((make, 1), (sell, -1), (stock, -1), (backlog, 1)):
                self._put(balance, variables, sign)
            self._put(balance[:, 1:], stock[:, :-1], 1)
            self._put(balance[:, 1:], backlog[:, :-1], -1)

        self.capacities = self._require(
            "capacity", "resource", -inf, plan["capacity"], where=plan["capacity"] < inf
        )
        self._put(self.capacities[self.used], make[self.user], self.hours)
        self._put(
            self.capacities,
            self._add(
                "overtime",
                "resource",
                -plan["overtime_cost"],
                0,
                plan["overtime"],
                where=plan["overtime"] > 0,
            ),
            -1,
        )
        self._put(self.capacities, self._add("extra", "resource", 0, 0, inf, where=elastic), -1)

        is_set_up = plan["setup_time"] > 0
        if not elastic:  # A cost alone makes no plan impossible.
            is_set_up |= plan["setup_cost"] > 0
        setup = self._add("setup", "product", -plan["setup_cost"], 0, 1, True, where=is_set_up)
        self._put(self.capacities[self.used], setup[self.user], plan["setup_time"][self.user])
        lots = self._require("lot", "product", -inf, 0, where=is_set_up)
        self._put(lots, make, 1)
        self._put(lots, setup, -self._largest_lots(least if elastic else most, is_set_up, elastic))

    def _largest_lots(self, demand: Floats, is_set_up: np.ndarray, elastic: bool) -> Floats:
        """A lot is no larger than the demand that it can still serve, or than its resources allow."""
        plan = self.plan
        may_be_late = ~np.isnan(plan["backlog_cost"]).all(axis=1, keepdims=True)
        ahead = np.where(
            may_be_late, demand.sum(axis=1, keepdims=True), np.cumsum(demand[:, ::-1], axis=1)[:, ::-1]
        )
        largest: Floats = ahead + np.nan_to_num(plan["closing_stock"])
        if not elastic:
            np.minimum.at(largest, self.user, (plan["capacity"] + plan["overtime"])[self.used] / self.hours)
        for product, _ in np.argwhere(is_set_up & np.isinf(largest))[:1]:
            raise InputError(
                f"'{plan.products[product]}' has set-ups, so it needs a max demand or a resource that limits it."
            )
        return largest

    def _add(self, kind: str, owner: Owner, *columns: ArrayLike, where: ArrayLike = True) -> Numbers:
        """Add variables with their profit, their bounds and, if given, whether they are whole."""
        self.variables[kind] = self._append(self._columns, kind, owner, [*columns, False][:4], where)
        return self.variables[kind]

    def _require(
        self, kind: str, owner: Owner, at_least: ArrayLike, at_most: ArrayLike, where: ArrayLike = True
    ) -> Numbers:
        return self._append(self._rows, kind, owner, [at_least, at_most], where)

    def _append(
        self,
        blocks: list[Batch],
        kind: str,
        owner: Owner,
        columns: Sequence[ArrayLike],
        where: ArrayLike,
    ) -> Numbers:
        names, periods = self.plan.names(owner), self.plan.periods
        needed = np.broadcast_to(where, (len(names), len(periods)))
        suffixes = [f",{period}]" for period in periods] if len(periods) > 1 else ["]"]
        labels = [f"{kind}[{names[row]}{suffixes[column]}" for row, column in np.argwhere(needed).tolist()]
        first = sum(len(block[0]) for block in blocks)
        blocks.append((labels, [np.broadcast_to(each, needed.shape)[needed] for each in columns]))
        return np.where(needed, first - 1 + np.cumsum(needed).reshape(needed.shape), NONE)

    def _put(self, rows: Numbers, columns: Numbers, coefficients: ArrayLike) -> None:
        exists = (rows != NONE) & (columns != NONE)
        self._entries.append(
            (rows[exists], columns[exists], np.broadcast_to(coefficients, exists.shape)[exists])
        )


def _joined(
    blocks: list[Batch],
) -> Batch:
    columns = zip(*(arrays for _, arrays in blocks), strict=True)
    return [name for names, _ in blocks for name in names], list(map(np.concatenate, columns))
