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

from workbench import Entries, InputError, LinearProgram, Notes, conversion
from workbench_planning.model.production_plan import Floats, Owner, ProductionPlan

Indices = NDArray[np.intp]
Batch = tuple[list[str], list[np.ndarray]]
"""Some variables or constraints: their names, and an array for each of their properties."""
NONE = -1
"""In place of the index of a variable or a constraint that a plan does not need."""
_NOTES_BY_GOAL: dict[str, Notes] = {
    "profit": (),
    "units": ("The plan has no prices, so it delivers as many units as it can.",),
    "cost": ("The plan has costs but no prices, so it meets its demand at the least cost.",),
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
        self.plan, self.elastic = plan, elastic
        self.variables: dict[str, Indices] = {}
        self._columns: list[Batch] = []
        self._rows: list[Batch] = []
        self._entries: list[tuple[np.ndarray, ...]] = []
        self.usage_products, self.usage_resources = (
            plan.usage[key].cast(pl.Enum(plan.names(key))).to_physical().to_numpy().astype(np.intp)
            for key in ("product", "resource")
        )
        self.usage_hours = plan.usage["hours"].to_numpy()[:, None]
        self._add_flows()
        self._add_capacities()
        self._add_setups()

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
        self.program = dataclasses.replace(program, notes=plan.notes + _NOTES_BY_GOAL[plan.goal])

    def amounts(self, kind: str, values: Floats) -> Floats:
        """Return the values of one kind of variable, with 0 where the program has none."""
        return np.append(values, 0.0)[self.variables[kind]]

    def _add_flows(self) -> None:
        """Add what is made and sold, and the stock and the backlog that balance the two."""
        plan, (least, most) = self.plan, self.plan.deliveries()
        reward = np.ones_like(least) if plan.goal == "units" else plan["price"]
        unit_cost = sum((plan[part] for part in plan.cost_parts), np.zeros_like(least))
        whole = plan["whole_units"] > 0
        has_stock = plan["opening_stock"].any() or (plan["closing_stock"] > 0).any()
        if len(plan.periods) == 1 and not has_stock:  # A product mix sells what it makes.
            make = self._add("make", "product", reward - unit_cost, least, most, whole=whole)
            self.variables["sell"] = make
            self.variables |= dict.fromkeys(["stock", "backlog", "room"], np.full(least.shape, NONE))
            return
        period = np.arange(len(plan.periods))
        make = self._add("make", "product", -unit_cost, 0, inf, whole=whole)
        sell = self._add("sell", "product", reward, least, most, whole=whole)
        stock = self._add_stock(is_last=period == period[-1])
        may_be_late = ~np.isnan(plan["backlog_cost"]) & (period < period[-1])
        backlog = self._add("backlog", "product", -plan["backlog_cost"], 0, inf, where=may_be_late)
        right_side = np.where(period == 0, -plan["opening_stock"], 0)
        balance = self._require("balance", "product", right_side, right_side)
        for variables, sign in ((make, 1), (sell, -1), (stock, -1), (backlog, 1)):
            self._put(balance, variables, sign)
        self._put(balance[:, 1:], stock[:, :-1], 1)
        self._put(balance[:, 1:], backlog[:, :-1], -1)

    def _add_stock(self, is_last: np.ndarray) -> Indices:
        plan, closing = self.plan, self.plan["closing_stock"]
        floor = np.where(is_last, np.nan_to_num(closing), 0)
        # Unless a closing stock is asked for, nothing is made to be left over.
        ceiling = np.where(is_last, np.where(np.isnan(closing), plan["opening_stock"], closing), inf)
        if not self.elastic:
            ceiling = np.minimum(plan["max_stock"], ceiling)
        stock = self._add("stock", "product", -plan["holding_cost"], floor, ceiling)
        may_grow = self.elastic & (plan["max_stock"] < inf)
        store = self._require("store", "product", -inf, plan["max_stock"], where=may_grow)
        self._put(store, stock, 1)
        self._put(store, self._add("room", "product", 0, 0, inf, where=may_grow), -1)
        return stock

    def _add_capacities(self) -> None:
        capacity, most_overtime = self.plan["capacity"], self.plan["overtime"]
        self.capacities = self._require("capacity", "resource", -inf, capacity, where=capacity < inf)
        make = self.variables["make"][self.usage_products]
        self._put(self.capacities[self.usage_resources], make, self.usage_hours)
        profit = -self.plan["overtime_cost"]
        overtime = self._add("overtime", "resource", profit, 0, most_overtime, where=most_overtime > 0)
        self._put(self.capacities, overtime, -1)
        self._put(self.capacities, self._add("extra", "resource", 0, 0, inf, where=self.elastic), -1)

    def _add_setups(self) -> None:
        plan, products = self.plan, self.usage_products
        is_set_up = plan["setup_time"] > 0
        if not self.elastic:  # A cost alone makes no plan impossible.
            is_set_up |= plan["setup_cost"] > 0
        setup = self._add("setup", "product", -plan["setup_cost"], 0, 1, whole=True, where=is_set_up)
        self._put(self.capacities[self.usage_resources], setup[products], plan["setup_time"][products])
        largest = self._largest_lots()
        if len(unlimited := np.argwhere(is_set_up & np.isinf(largest))):
            name = plan.products[unlimited[0, 0]]
            raise InputError(f"'{name}' has set-ups, so it needs a max demand or a resource that limits it.")
        lots = self._require("lot", "product", -inf, 0, where=is_set_up)
        self._put(lots, self.variables["make"], 1)
        self._put(lots, setup, -largest)

    def _largest_lots(self) -> Floats:
        """Return the size of each lot that the demand which it can still serve, and its resources, allow."""
        plan, (least, most) = self.plan, self.plan.deliveries()
        demand = least if self.elastic else most
        may_be_late = ~np.isnan(plan["backlog_cost"]).all(axis=1, keepdims=True)
        from_now_on = np.cumsum(demand[:, ::-1], axis=1)[:, ::-1]
        servable = np.where(may_be_late, demand.sum(axis=1, keepdims=True), from_now_on)
        largest: Floats = servable + np.nan_to_num(plan["closing_stock"])
        if not self.elastic:
            available = (plan["capacity"] + plan["overtime"])[self.usage_resources]
            np.minimum.at(largest, self.usage_products, available / self.usage_hours)
        return largest

    def _add(
        self, kind: str, owner: Owner, *columns: ArrayLike, whole: ArrayLike = False, where: ArrayLike = True
    ) -> Indices:
        """Add variables with their profit, their lower bounds and their upper bounds."""
        self.variables[kind] = self._append(self._columns, kind, owner, [*columns, whole], where)
        return self.variables[kind]

    def _require(self, kind: str, owner: Owner, *bounds: ArrayLike, where: ArrayLike = True) -> Indices:
        """Add constraints with their lower and their upper bounds."""
        return self._append(self._rows, kind, owner, bounds, where)

    def _append(
        self, batches: list[Batch], kind: str, owner: Owner, columns: Sequence[ArrayLike], where: ArrayLike
    ) -> Indices:
        names, periods = self.plan.names(owner), self.plan.periods
        needed = np.broadcast_to(where, (len(names), len(periods)))
        suffixes = [f",{period}]" for period in periods] if len(periods) > 1 else ["]"]
        labels = [f"{kind}[{names[row]}{suffixes[column]}" for row, column in np.argwhere(needed).tolist()]
        first = sum(len(earlier) for earlier, _ in batches)
        batches.append((labels, [np.broadcast_to(column, needed.shape)[needed] for column in columns]))
        return np.where(needed, first - 1 + np.cumsum(needed).reshape(needed.shape), NONE)

    def _put(self, rows: Indices, columns: Indices, coefficients: ArrayLike) -> None:
        exists = (rows != NONE) & (columns != NONE)
        values = np.broadcast_to(coefficients, exists.shape)
        self._entries.append((rows[exists], columns[exists], values[exists]))


def _joined(batches: list[Batch]) -> Batch:
    columns = zip(*(arrays for _, arrays in batches), strict=True)
    return [name for names, _ in batches for name in names], list(map(np.concatenate, columns))
