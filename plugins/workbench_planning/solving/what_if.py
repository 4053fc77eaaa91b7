"""A plan beside itself with other capacities, prices or demand."""

from dataclasses import dataclass
from time import monotonic

import polars as pl

import workbench as wb
from workbench import charts, theme
from workbench.toolkit import listing
from workbench_optimise import SolverName, end_of_turn, seconds_until, solve
from workbench_planning.model.changes import changed
from workbench_planning.model.production_plan import ProductionPlan
from workbench_planning.solving.formulation import Formulation
from workbench_planning.solving.hour_values import BOTTLENECKS
from workbench_planning.solving.plan import TIME_LIMIT, SolvedPlan, solved_plan_of

BASE = "As it is"
AMOUNTS = ["revenue", "cost", "profit", "units", "lost"]
ROLES: dict[str, wb.Role] = {
    **dict.fromkeys(["scenario", "status", "product"], "text"),
    **dict.fromkeys([*AMOUNTS, "gain"], "amount"),
}


@wb.stored("workbench_planning.Scenarios")
@dataclass(frozen=True, eq=False)
class Scenarios(wb.Result):
    """A plan as it is, and with each change."""

    scenarios: pl.DataFrame
    """With the `gain` over the plan as it is: in profit or, where a plan counts those, in units.
    It is null unless both answers are optimal."""
    made: pl.DataFrame
    """The units of each `product` in each scenario."""
    findings: tuple[str, ...]

    def view(self) -> list[wb.Block]:
        effect = pl.when(pl.col("gain") < 0).then(pl.lit("Worse")).otherwise(pl.lit("Better"))
        changes = self.scenarios[1:].drop_nulls("gain").with_columns(effect=effect)
        colours = charts.Colours("effect", {"Better": theme.BLUE, "Worse": theme.RED})
        gain, scenario = charts.Axis("gain", "Gain"), charts.Axis("scenario")
        bars = charts.marks("bar", changes, gain, scenario, colour=colours)
        chart = [wb.Chart("Gain", charts.panel(bars, width=480), id="gain")] if changes.height else []
        return [
            wb.Table("Scenarios", self.scenarios, id="scenarios", roles=ROLES),
            wb.Table("Made", self.made, id="made", roles=ROLES),
            *map(wb.Note, self.findings),
            *chart,
        ]


@wb.analyser
def what_if(
    plan: ProductionPlan,
    *,
    change: tuple[str, ...],
    solver: SolverName = "auto",
    time_limit: wb.Seconds = TIME_LIMIT,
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
    answers = {}
    for done, (name, scenario) in enumerate(plans.items()):
        wb.progress("Solving the scenarios", done, len(plans))
        answers[name] = _solved(scenario, solver, end_of_turn(deadline, len(plans) - done))

    rows, made, findings = [], pl.DataFrame({"product": plan.products}), []
    for name, answer in answers.items():
        rows.append((name, answer.status, *(getattr(answer, amount) for amount in AMOUNTS)))
        findings += [f"{name}: {finding}" for finding in answer.findings]
        if answer.products.height:
            totals = answer.products.group_by("product", maintain_order=True).agg(pl.sum("make"))
            made = made.with_columns(totals["make"].alias(name))
    if unproved := [name for name, answer in answers.items() if answer.status in ("feasible", "limit")]:
        findings.append(
            f"No gain is given against or for {listing(unproved, 6)}: the time ran out before the best plan was "
            "proved, so a difference could be the solver's luck. Raise the time limit."
        )
    schema = {"scenario": str, "status": str, **dict.fromkeys(AMOUNTS, float)}
    table = pl.DataFrame(rows, schema, orient="row")
    objective = pl.when(status="optimal").then("units" if plan.goal == "units" else "profit")
    table = table.with_columns(gain=(objective - objective.first()).round(6))
    notes = dict.fromkeys(note for answer in answers.values() for note in answer.notes)
    return Scenarios(table, made, tuple(findings), notes=tuple(notes))


def _solved(plan: ProductionPlan, solver: str, deadline: float) -> SolvedPlan:
    if monotonic() >= deadline:
        return SolvedPlan(plan, "limit")
    formulation = Formulation(plan)
    solution = solve(formulation.program, solver=solver, time_limit=seconds_until(deadline))
    return solved_plan_of(formulation, solution, BOTTLENECKS.to_frame(), deadline)
