"""A plan beside itself with other capacities, prices or demand."""

from dataclasses import dataclass
from time import monotonic

import polars as pl

from workbench import Block, Chart, Note, Result, Seconds, Table, analyser, progress, stored
from workbench.toolkit import listing
from workbench_optimise import SolverName, end_of_turn, seconds_until, solve
from workbench_planning.model.changes import changed
from workbench_planning.model.production_plan import ProductionPlan, heading
from workbench_planning.solving.formulation import Formulation
from workbench_planning.solving.plan import TIME_LIMIT, Schedule, schedule_of

BASE = "As it is"

_COLUMNS = {"scenario": pl.String, "status": pl.String} | dict.fromkeys(
    ["revenue", "cost", "profit", "units", "lost"], pl.Float64
)


@stored("workbench_planning.Scenarios")
@dataclass(frozen=True, eq=False)
class Scenarios(Result):
    scenarios: pl.DataFrame
    """With the `gain` over the plan as it is: in profit or, where a plan counts those, in units.
    It is null unless both answers are optimal."""
    made: pl.DataFrame
    """The units of each `product` in each scenario."""
    findings: tuple[str, ...]

    def view(self) -> list[Block]:
        bars = {
            "data": {"values": self.scenarios["scenario", "gain"][1:].to_dicts()},
            "mark": "bar",
            "width": 480,
            "encoding": {
                "x": {"field": "gain", "type": "quantitative", "title": "Gain"},
                "y": {
                    "field": "scenario",
                    "type": "nominal",
                    "sort": None,
                    "title": None,
                    "axis": {"labelLimit": 320},
                },
                "color": {"condition": {"test": "datum.gain < 0", "value": "#b5403a"}},
            },
        }
        tables = (
            Table("Scenarios", self.scenarios.rename(heading)),
            Table("Made", self.made.rename({"product": "Product"})),
        )
        return [*tables, *map(Note, self.findings), Chart("Gain", bars)]


@analyser
def what_if(
    plan: ProductionPlan,
    *,
    change: tuple[str, ...],
    solver: SolverName = "auto",
    time_limit: Seconds = TIME_LIMIT,
) -> Scenarios:
    """Solve a plan as it is and with each change, and show them side by side.

    Args:
        plan: A workbook, a TOML or JSON file, or the result of plan_from_log.
        change: Scenarios such as "capacity of Lathe in May +40", "demand +10%" or "price of Gear = 55; cost * 1.1".
        solver: auto, simplex, glop, highs, scip, cbc, or one that a plugin adds.
        time_limit: The seconds for all scenarios together.
    """
    deadline = monotonic() + time_limit
    plans = {BASE: plan} | {text: changed(plan, text) for text in change}
    schedules = {}
    for done, (name, scenario) in enumerate(plans.items()):
        progress("Solving the scenarios", done, len(plans))
        schedules[name] = _solved(scenario, solver, end_of_turn(deadline, len(plans) - done))

    rows = [
        (name, found.status, found.revenue, found.cost, found.profit, found.units, found.lost)
        for name, found in schedules.items()
    ]
    objective = pl.when(status="optimal").then("units" if plan.goal == "units" else "profit")
    table = pl.DataFrame(rows, _COLUMNS, orient="row").with_columns(
        gain=(objective - objective.first()).round(6)
    )
    made = {
        name: found.products.group_by("product", maintain_order=True).agg(pl.sum("make"))["make"]
        for name, found in schedules.items()
        if found.products.height
    }
    findings = [f"{name}: {finding}" for name, found in schedules.items() for finding in found.findings]
    if unproved := [name for name, found in schedules.items() if found.status in ("feasible", "limit")]:
        findings.append(
            f"No gain is given against or for {listing(unproved, 6)}: the time ran out before the best plan was "
            "proved, so a difference could be the solver's luck. Raise the time limit."
        )
    notes = dict.fromkeys(note for found in schedules.values() for note in found.notes)
    return Scenarios(
        table, pl.DataFrame({"product": plan.products, **made}), tuple(findings), notes=tuple(notes)
    )


def _solved(plan: ProductionPlan, solver: str, deadline: float) -> Schedule:
    if monotonic() >= deadline:
        return Schedule(plan, "limit")
    formulation = Formulation(plan)
    solution = solve(formulation.program, solver=solver, time_limit=seconds_until(deadline))
    return schedule_of(formulation, solution, pl.DataFrame(), deadline)
