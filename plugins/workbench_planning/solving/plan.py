"""The best plan, in the planner's words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from time import monotonic

import numpy as np
import polars as pl

import workbench as wb
from workbench import charts, theme
from workbench.toolkit import content_without, format_figure, in_words, listing, without_blank_tables
from workbench_optimise import Solution, SolverName, Status
from workbench_planning.model.production_plan import Floats, Owner, ProductionPlan
from workbench_planning.solving.formulation import Formulation, program_of_plan
from workbench_planning.solving.hour_values import BOTTLENECKS, solve_and_value
from workbench_planning.solving.infeasibility import CHANGES, Advice, advice_for, why_unbounded

TIME_LIMIT = 300
MAX_FINDINGS = 3
MAX_DRAWN_RESOURCES = 40
MAX_QUOTED_CHANGES = 20
LARGE_PLAN = 20_000
"""Products times periods. Such a plan is solved in a child process."""

PRODUCTS = pl.Schema(
    {"product": str, "period": str}
    | {"make": float, "sell": float, "stock": float, "backlog": float, "setup": bool, "lost": float}
)
RESOURCES = pl.Schema(
    {"resource": str, "period": str}
    | {"hours": float, "capacity": float, "overtime": float, "utilisation": float}
)
ROLES: dict[str, wb.Role] = {
    **dict.fromkeys(["product", "resource", "period", "setup", "figure", "name", "change"], "text"),
    **dict.fromkeys(["part", "title"], "text"),
    **dict.fromkeys(["make", "sell", "stock", "backlog", "lost", "amount"], "amount"),
    **dict.fromkeys(["hours", "capacity", "overtime", "up_to"], "amount"),
    "utilisation": "share",
    "value": "number",
}
HEADINGS = {"title": "Part", "value": "Worth of an hour", "up_to": "For up to, hours"}
INTRODUCTIONS = {
    "advice": "These changes together make the plan possible",
    "alternative": "Or make these changes instead, which need more hours and less stock",
}
UTILISATION_COLOURS = {0: theme.PALE_BLUE, 0.7: theme.MID_BLUE, 0.995: theme.BLUE, 1: theme.RED}


@wb.stored("workbench_planning.Schedule", upgrades=[without_blank_tables])
@dataclass(frozen=True, eq=False)
class SolvedPlan(wb.Result):
    """What to make. Unless the `status` is optimal or feasible, only the `findings` and the `advice` say anything."""

    plan: ProductionPlan
    status: Status
    findings: tuple[str, ...] = ()
    revenue: float | None = None
    cost: float | None = None
    profit: float | None = None
    costs: Mapping[str, float] = field(default_factory=dict)
    units: float | None = None
    """Those sold."""
    lost: float | None = None
    """The units that would have sold too."""
    gap: float | None = None
    products: pl.DataFrame = field(default_factory=PRODUCTS.to_frame)
    resources: pl.DataFrame = field(default_factory=RESOURCES.to_frame)
    bottlenecks: pl.DataFrame = field(default_factory=BOTTLENECKS.to_frame)
    """The `value` of one more hour of a `resource` in a `period`, which holds for `up_to` more hours."""
    advice: pl.DataFrame = field(default_factory=CHANGES.to_frame)
    """What makes an impossible plan possible, all together: the `amount` to add to a `figure` of a `name` in a
    `period`, and the same as a `change` for what_if."""
    alternative: pl.DataFrame = field(default_factory=CHANGES.to_frame)
    """Where the advice raises a max stock: other changes that do too, with more hours and less stock."""

    content = content_without("plan")

    def view(self) -> list[wb.Block]:
        return [
            self._facts(),
            *map(wb.Note, self.findings),
            *self._chart(),
            self._table("products", self.products),
            self._table("resources", self.resources),
            self._table("bottlenecks", self.bottlenecks),
            self._table("profit", self._profit_parts()),
            *self._changes("advice", self.advice),
            *self._changes("alternative", self.alternative),
        ]

    def _facts(self) -> wb.Facts:
        amounts = {"Cost": self.cost or None}
        if self.revenue:
            amounts = {"Revenue": self.revenue, "Cost": self.cost, "Profit": self.profit}
        amounts |= {"Units sold": self.units, "Lost sales": self.lost}
        figures = {label: wb.Figure(amount, "amount") for label, amount in amounts.items()}
        return wb.Facts({"Status": self.status, **figures, "Gap": wb.Figure(self.gap or None, "share")})

    def _profit_parts(self) -> pl.DataFrame:
        parts = {
            "revenue": self.revenue,
            **{name: -cost for name, cost in self.costs.items()},
            "profit": self.profit,
        }
        rows = [(name, in_words(name), amount) for name, amount in parts.items() if self.revenue or self.cost]
        return pl.DataFrame(rows, {"part": str, "title": str, "amount": float}, orient="row")

    def _table(self, name: str, rows: pl.DataFrame) -> wb.Table:
        """Return a table whose screens leave out the columns that the plan has no use for."""
        optional = ("stock", "backlog", "setup", "lost", "overtime")
        hidden = ["part", *(column.name for column in rows if column.name in optional and not column.sum())]
        if len(self.plan.periods) == 1:
            hidden.append("period")
        return wb.Table(in_words(name), rows, id=name, roles=ROLES, headings=HEADINGS, hidden=tuple(hidden))

    def _changes(self, name: str, rows: pl.DataFrame) -> Iterator[wb.Block]:
        yield wb.Table(in_words(name), rows, id=name, roles=ROLES | {"amount": "exact"}, hidden=("figure",))
        if rows.height > MAX_QUOTED_CHANGES:
            yield wb.Note(f"{INTRODUCTIONS[name]}: the {rows.height:,} in the table '{in_words(name)}'.")
        elif rows.height:
            yield wb.Note(f"{INTRODUCTIONS[name]}: {'; '.join(rows['change'])}")

    def _chart(self) -> Iterator[wb.Chart]:
        if self.resources.is_empty():
            return
        means = self.resources.group_by("resource", maintain_order=True).agg(pl.mean("utilisation"))
        busiest = means.top_k(MAX_DRAWN_RESOURCES, by="utilisation")
        rows = self.resources.join(busiest, "resource", "semi", maintain_order="left")
        resource, period = charts.Axis("resource"), charts.Axis("period")
        if len(self.plan.periods) == 1:
            bars = charts.marks("bar", rows, charts.Axis("utilisation", "Utilisation", "share"), resource)
            yield wb.Chart("Utilisation", charts.panel(bars, width=480), id="utilisation")
        else:
            colours = charts.Colours("utilisation", UTILISATION_COLOURS, "Utilisation", "share")
            cells = charts.marks("area", rows, period, resource, colour=colours, stroke=theme.GRID)
            heat_map = charts.panel(cells, width=min(700, 50 * len(self.plan.periods)))
            yield wb.Chart("Utilisation; red is full", heat_map, id="utilisation")


@wb.conversion
def program_of_solved_plan(solved: SolvedPlan) -> wb.LinearProgram:
    return program_of_plan(solved.plan)


@wb.analyser
def plan(
    plan: ProductionPlan, *, solver: SolverName = "auto", time_limit: wb.Seconds = TIME_LIMIT
) -> SolvedPlan:
    """Find what to make, stock and sell in each period, and what one more hour of each bottleneck is worth.

    Args:
        plan: A workbook, a TOML or JSON file, or the result of plan_from_log. plan_template writes one to edit.
        solver: auto, simplex, glop, highs, scip, cbc, or one that a plugin adds.
        time_limit: The seconds after which the best plan so far is returned.
    """
    deadline = monotonic() + time_limit
    if len(plan.products) * len(plan.periods) >= LARGE_PLAN:
        wb.child_process.start_ahead()
    formulation = Formulation(plan)
    return solved_plan_of(formulation, *solve_and_value(formulation, solver, deadline), deadline)


def solved_plan_of(
    formulation: Formulation, solution: Solution, bottlenecks: pl.DataFrame, deadline: float
) -> SolvedPlan:
    """Return a solution in the planner's words. Advice for an impossible plan is sought until the deadline."""
    plan, status = formulation.plan, solution.status
    notes = tuple(dict.fromkeys([*formulation.program.notes, *solution.notes]))
    if status == "unbounded":
        return SolvedPlan(plan, status, (why_unbounded(formulation, solution),), notes=notes)
    if solution.objective is None:
        advice = advice_for(plan, deadline) if status == "infeasible" else Advice()
        return SolvedPlan(
            plan, status, advice.findings, advice=advice.changes, alternative=advice.alternative, notes=notes
        )

    values = solution.variables["value"].to_numpy()
    make, sell, stock, backlog, setup, overtime = (
        formulation.amounts(kind, values).round(9) + 0.0  # Adding 0 turns -0 into 0.
        for kind in ("make", "sell", "stock", "backlog", "setup", "overtime")
    )
    setup[make <= 0] = 0
    paid_on = dict.fromkeys(plan.cost_parts, make)
    paid_on.update(holding_cost=stock, backlog_cost=backlog, setup_cost=setup, overtime_cost=overtime)
    costs = {name: float(np.nansum(plan[name] * paid_on[name])) for name in paid_on if name in plan.figures}
    revenue, cost = float((plan["price"] * sell).sum()), sum(costs.values(), 0.0)
    lost = np.maximum(plan["max_demand"] - sell, 0).round(9)
    lost[np.isinf(lost)] = np.nan
    if unsettled := bottlenecks["value"].null_count():
        notes += (
            f"For {unsettled:,} bottleneck(s) an hour's worth needs more solving than the limit allows. Try what_if.",
        )
    return SolvedPlan(
        plan,
        status,
        tuple(_findings(formulation, bottlenecks)),
        revenue,
        cost,
        profit=revenue - cost,
        costs=costs,
        units=float(sell.sum()),
        lost=None if np.isnan(lost).all() else float(np.nansum(lost)),
        gap=solution.gap,
        products=_rows(
            plan, "product", make=make, sell=sell, stock=stock, backlog=backlog, setup=setup > 0, lost=lost
        ),
        resources=_loads(formulation, make, setup),
        bottlenecks=bottlenecks,
        notes=notes,
    )


def _loads(formulation: Formulation, make: Floats, setup: Floats) -> pl.DataFrame:
    """Return the hours that each resource works in each period, beside its capacity."""
    plan, products = formulation.plan, formulation.usage_products
    capacity, hours = plan["capacity"], np.zeros(plan["capacity"].shape)
    by_usage = formulation.usage_hours * make[products] + (plan["setup_time"] * setup)[products]
    np.add.at(hours, formulation.usage_resources, by_usage)
    utilisation = np.divide(hours, capacity, out=np.full_like(hours, np.nan), where=capacity > 0)
    utilisation[abs(utilisation - 1) < 1e-7] = 1  # The solver's noise must not make a full one read 99.99%.
    overtime = np.maximum(hours - capacity, 0).round(7)
    return _rows(
        plan, "resource", hours=hours.round(9), capacity=capacity, overtime=overtime, utilisation=utilisation
    )


def _findings(formulation: Formulation, bottlenecks: pl.DataFrame) -> Iterator[str]:
    plan = formulation.plan
    if unserved := [plan.products[row] for row in np.flatnonzero(plan.lacks_demand().any(axis=1))]:
        yield (
            f"Nothing of {listing(unserved, 6)} is delivered where its demand is missing or unlimited: without "
            "prices, only a stated demand is met. Give one, or 0."
        )
    # An hour may be worth much for a few minutes only, so the whole gain decides what is worth telling.
    gain = pl.col("value") * pl.col("up_to")
    ranked = bottlenecks.drop_nulls().sort(gain, descending=True, maintain_order=True)
    unit = " units" if plan.goal == "units" else ""
    has_duals = not formulation.program.integer.any()
    for resource, period, value, up_to in ranked.head(MAX_FINDINGS).iter_rows():
        when = f" in '{period}'" if len(plan.periods) > 1 else ""
        reach = f", for up to {format_figure(up_to, 'amount')} hours" if has_duals and up_to < np.inf else ""
        yield f"One more hour of '{resource}'{when} is worth {format_figure(value, 'amount')}{unit}{reach}."


def _rows(plan: ProductionPlan, owner: Owner, **columns: np.ndarray) -> pl.DataFrame:
    """Return matrices as the columns of a table with a row for each product or resource and each period."""
    names = pl.DataFrame({owner: plan.names(owner)}, {owner: pl.String})
    rows = names.join(pl.DataFrame({"period": plan.periods}), how="cross", maintain_order="left_right")
    flat = {name: matrix.ravel() for name, matrix in columns.items()}
    return rows.hstack(pl.DataFrame(flat)).fill_nan(None)
