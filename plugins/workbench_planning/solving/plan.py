"""The best plan, in the planner's words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

import numpy as np
import polars as pl

from workbench import (
    Block,
    Chart,
    Facts,
    LinearProgram,
    Note,
    Result,
    Seconds,
    Table,
    analyser,
    child_process,
    conversion,
    stored,
)
from workbench.toolkit import listing
from workbench_optimise import Solution, SolverName
from workbench_planning.model.production_plan import Floats, Owner, ProductionPlan, heading
from workbench_planning.solving.formulation import Formulation, program_of_plan
from workbench_planning.solving.hour_values import solve_and_value
from workbench_planning.solving.infeasibility import Advice, advice_for, runaways

TIME_LIMIT = 300
TOLD = 3
DRAWN = 40
SPELLED_OUT = 20
LARGE_PLAN = 20_000
"""Products times periods. Such a plan is solved in a child process."""


@stored("workbench_planning.Schedule")
@dataclass(frozen=True, eq=False)
class Schedule(Result):
    """Unless the `status` is optimal or feasible, only the `findings` and the `advice` say anything."""

    plan: ProductionPlan
    status: str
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
    products: pl.DataFrame = field(default_factory=pl.DataFrame)
    resources: pl.DataFrame = field(default_factory=pl.DataFrame)
    bottlenecks: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The `value` of one more hour of a `resource` in a `period`, which holds for `up_to` more hours."""
    advice: pl.DataFrame = field(default_factory=pl.DataFrame)
    """What makes an impossible plan possible, all together: the `amount` to add to a `figure` of a `name` in a
    `period`, and the same as a `change` for what_if."""
    alternative: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Where the advice raises a max stock: other changes that do too, with more hours and less stock."""

    def content(self) -> Mapping[str, Any]:
        return {name: value for name, value in super().content().items() if name != "plan"}

    def view(self) -> list[Block]:
        facts: dict[str, object] = {"Status": self.status}
        if self.revenue is None or self.cost is None:
            return [Facts(facts), *map(Note, self.findings), *self._advice()]
        money = (
            {"Revenue": self.revenue, "Cost": self.cost, "Profit": self.profit}
            if self.revenue
            else {"Cost": self.cost or None}
        )
        facts |= {
            name: each
            for name, each in (money | {"Units sold": self.units, "Lost sales": self.lost}).items()
            if each is not None
        }
        facts |= {"Gap": f"{self.gap:.2%}"} if self.gap else {}
        parts = [
            ("Revenue", self.revenue),
            *((heading(name), -each) for name, each in self.costs.items()),
            ("Profit", self.profit),
        ]
        tables = {
            "Products": _without_idle(self.products),
            "Resources": _without_idle(
                self.resources.with_columns((pl.col("utilisation") * 100).round(1)).rename(
                    {"utilisation": "%"}
                )
            ),
            "Bottlenecks": self.bottlenecks.rename(
                {"value": "worth of an hour", "up_to": "for up to, hours"}
            ),
            "Profit": pl.DataFrame(
                parts if self.revenue or self.cost else [],
                {"part": pl.String, "amount": pl.Float64},
                orient="row",
            ),
        }
        one_period = ["period"] * (len(self.plan.periods) == 1)
        shown = (
            Table(title, rows.drop(one_period, strict=False).rename(heading))
            for title, rows in tables.items()
            if rows.height
        )
        return [
            Facts(facts),
            *map(Note, self.findings),
            *([self._chart()] if self.resources.height else []),
            *shown,
        ]

    def _advice(self) -> Iterator[Block]:
        remedies = {
            "Advice": (self.advice, "These changes together make the plan possible"),
            "Alternative": (
                self.alternative,
                "Or make these changes instead, which need more hours and less stock",
            ),
        }
        for title, (rows, sentence) in remedies.items():
            if not rows.height:
                continue
            yield Table(title, rows.with_columns(pl.col("figure").str.replace("_", " ")).rename(heading))
            if rows.height <= SPELLED_OUT:
                yield Note(f"{sentence}: {'; '.join(rows['change'])}")
            else:
                yield Note(f"{sentence}: the {rows.height:,} in the table '{title}'.")

    def _chart(self) -> Chart:
        busiest = (
            self.resources.group_by("resource", maintain_order=True)
            .agg(pl.mean("utilisation"))
            .top_k(DRAWN, by="utilisation")
        )
        rows = self.resources.join(busiest, "resource", "semi", maintain_order="left").select(
            "resource", "period", "utilisation"
        )
        share = {"field": "utilisation", "type": "quantitative", "title": "Utilisation"}
        names = {
            "type": "nominal",
            "sort": None,
            "title": None,
            "axis": {"labelLimit": 260, "labelOverlap": True},
        }
        if len(self.plan.periods) == 1:
            look = {
                "mark": "bar",
                "width": 480,
                "encoding": {"x": share | {"axis": {"format": "%"}}, "y": {"field": "resource", **names}},
            }
        else:
            scale = {
                "domain": [0, 0.7, 0.995, 1],
                "range": ["#f5f8fc", "#5b8fc9", "#1b4f8a", "#b5403a"],
                "clamp": True,
                "interpolate": "rgb",
            }
            encoding = {
                "x": {"field": "period", **names},
                "y": {"field": "resource", **names},
                "color": share | {"scale": scale, "legend": {"format": "%"}},
            }
            look = {
                "mark": {"type": "rect", "stroke": "white"},
                "width": min(700, 50 * len(self.plan.periods)),
                "encoding": encoding,
            }
        return Chart(
            "Utilisation" + "; red is full" * (len(self.plan.periods) > 1),
            {"data": {"values": rows.to_dicts()}, "height": {"step": 22}, **look},
        )


@conversion
def program_of_schedule(schedule: Schedule) -> LinearProgram:
    return program_of_plan(schedule.plan)


@analyser
def plan(plan: ProductionPlan, *, solver: SolverName = "auto", time_limit: Seconds = TIME_LIMIT) -> Schedule:
    """Find what to make, stock and sell in each period, and what one more hour of each bottleneck is worth.

    Args:
        plan: A workbook, a TOML or JSON file, or the result of plan_from_log. plan_template writes one to edit.
        solver: auto, simplex, glop, highs, scip, cbc, or one that a plugin adds.
        time_limit: The seconds after which the best plan so far is returned.
    """
    deadline = monotonic() + time_limit
    if len(plan.products) * len(plan.periods) >= LARGE_PLAN:
        child_process.start_ahead()
    formulation = Formulation(plan)
    return schedule_of(formulation, *solve_and_value(formulation, solver, deadline), deadline)


def schedule_of(
    formulation: Formulation, solution: Solution, bottlenecks: pl.DataFrame, deadline: float
) -> Schedule:
    """Return a solution in the planner's words. Advice for an impossible plan is sought until the deadline."""
    plan, notes = formulation.plan, tuple(dict.fromkeys([*formulation.notes, *solution.notes]))
    if solution.status == "unbounded":
        return Schedule(plan, solution.status, tuple(runaways(formulation, solution)), notes=notes)
    if solution.objective is None:
        advice = advice_for(plan, deadline) if solution.status == "infeasible" else Advice()
        return Schedule(
            plan,
            solution.status,
            advice.findings,
            advice=advice.changes,
            alternative=advice.alternative,
            notes=notes,
        )

    values = solution.variables["value"].to_numpy()
    kinds = "make", "sell", "stock", "backlog", "setup", "overtime"
    make, sell, stock, backlog, setup, overtime = (
        formulation.amounts(kind, values).round(9) + 0.0 for kind in kinds
    )
    setup *= make > 0
    paid = {"holding_cost": stock, "backlog_cost": backlog, "setup_cost": setup, "overtime_cost": overtime}
    paid = dict.fromkeys(plan.cost_parts, make) | {
        name: each for name, each in paid.items() if name in plan.figures
    }
    costs = {name: float(np.nansum(plan[name] * amounts)) for name, amounts in paid.items()}
    revenue, lost = float((plan["price"] * sell).sum()), np.maximum(plan["max_demand"] - sell, 0).round(9)
    lost[np.isinf(lost)] = np.nan

    hours = np.zeros(plan["capacity"].shape)
    np.add.at(
        hours,
        formulation.used,
        formulation.hours * make[formulation.user] + (plan["setup_time"] * setup)[formulation.user],
    )
    utilisation = np.divide(
        hours, plan["capacity"], out=np.full_like(hours, np.nan), where=plan["capacity"] > 0
    )
    overtime = np.maximum(hours - plan["capacity"], 0).round(7)
    if unsettled := bottlenecks["value"].null_count() if bottlenecks.height else 0:
        notes += (
            f"For {unsettled:,} bottleneck(s) an hour's worth needs more solving than the limit allows. Try what_if.",
        )
    return Schedule(
        plan,
        solution.status,
        tuple(_findings(formulation, bottlenecks)),
        revenue,
        sum(costs.values(), 0.0),
        revenue - sum(costs.values()),
        costs,
        float(sell.sum()),
        None if np.isnan(lost).all() else float(np.nansum(lost)),
        solution.gap,
        _table(
            plan, "product", make=make, sell=sell, stock=stock, backlog=backlog, setup=setup > 0, lost=lost
        ),
        _table(
            plan,
            "resource",
            hours=hours.round(9),
            capacity=plan["capacity"],
            overtime=overtime,
            utilisation=utilisation,
        ),
        bottlenecks,
        notes=notes,
    )


def _findings(formulation: Formulation, bottlenecks: pl.DataFrame) -> Iterator[str]:
    plan = formulation.plan
    if unserved := [plan.products[row] for row in np.flatnonzero(plan.lacks_demand().any(axis=1))]:
        yield (
            f"Nothing of {listing(unserved, 6)} is delivered where its demand is missing or unlimited: without "
            "prices, only a stated demand is met. Give one, or 0."
        )
    counts_units = plan.goal == "units"
    if bottlenecks.is_empty():
        return
    # An hour may be worth much for a few minutes only, so the whole gain decides what is worth telling.
    ranked = bottlenecks.drop_nulls().sort(
        pl.col("value") * pl.col("up_to"), descending=True, maintain_order=True
    )
    for resource, period, value, hours in ranked.head(TOLD).iter_rows():
        when = f" in '{period}'" * (len(formulation.plan.periods) > 1)
        reach = (
            "" if formulation.program.integer.any() or hours == np.inf else f", for up to {hours:,.4g} hours"
        )
        yield f"One more hour of '{resource}'{when} is worth {value:,.6g}{' units' * bool(counts_units)}{reach}."


def _table(plan: ProductionPlan, owner: Owner, **columns: Floats | np.ndarray) -> pl.DataFrame:
    names, periods = (pl.Series(each, dtype=pl.String) for each in (plan.names(owner), plan.periods))
    row, column = np.divmod(np.arange(len(names) * len(periods)), len(periods))
    table = pl.DataFrame(
        {
            owner: names[row],
            "period": periods[column],
            **{name: each.ravel() for name, each in columns.items()},
        }
    )
    return table.fill_nan(None)


def _without_idle(rows: pl.DataFrame) -> pl.DataFrame:
    """Leave out the columns that a plan has no use for."""
    optional = [name for name in ("stock", "backlog", "setup", "lost", "overtime") if name in rows.columns]
    return rows.drop(name for name in optional if not rows[name].sum())
