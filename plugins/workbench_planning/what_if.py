"""A plan beside itself with other capacities, prices or demand."""

import dataclasses
import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from workbench import Block, Chart, InputError, Note, Result, Seconds, Table, analyser, progress, suggestion
from workbench_optimise import SolverName, solve
from workbench_planning.entries import figure_named
from workbench_planning.formulation import Formulation
from workbench_planning.plan import TIME_LIMIT, schedule_of
from workbench_planning.production_plan import FIGURES, ProductionPlan, figure_of, heading

BASE = "As it is"

_CHANGE = re.compile(r"(?s)\s*(.+?)\s*(=|[-+*×]|\sx)\s*(\d+\.?\d*|\.\d+)\s*(%?)\s*")
_COLUMNS = {"scenario": pl.String, "status": pl.String} | dict.fromkeys(
    ["revenue", "cost", "profit", "units", "lost"], pl.Float64
)


@dataclass(frozen=True, eq=False)
class Scenarios(Result):
    scenarios: pl.DataFrame
    """With the `gain` over the plan as it is: in profit or, where a plan counts those, in units."""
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
        time_limit: The seconds for each scenario.
    """
    plans = {BASE: plan} | {text: changed(plan, text) for text in change}
    rows, made, findings, notes, objectives = (
        [],
        {"product": pl.Series(plan.products)},
        list[str](),
        list[str](),
        [],
    )
    for done, (name, each) in enumerate(plans.items()):
        progress("Solving the scenarios", done, len(plans))
        formulation = Formulation(each)
        solution = solve(formulation.program, solver=solver, time_limit=time_limit)
        found = schedule_of(formulation, solution, pl.DataFrame(), time_limit)
        rows.append((name, *(getattr(found, column) for column in list(_COLUMNS)[1:])))
        objectives.append(solution.objective)
        if found.products.height:
            made[name] = found.products.group_by("product", maintain_order=True).agg(pl.sum("make"))["make"]
        findings += (f"{name}: {finding}" for finding in found.findings)
        notes += found.notes
    gains = pl.Series(objectives, dtype=pl.Float64)
    table = pl.DataFrame(rows, _COLUMNS, orient="row").with_columns(gain=(gains - gains[:1]).round(6))
    return Scenarios(table, pl.DataFrame(made), tuple(findings), notes=tuple(notes))


def changed(plan: ProductionPlan, changes: str) -> ProductionPlan:
    """Return a plan after changes of the form FIGURE [of NAME] [in PERIOD] +N, -N, +N%, *N or =N."""
    figures = dict(plan.figures)
    for text in changes.split(";"):
        if not (parts := _CHANGE.fullmatch(text)) or (parts[4] and parts[2] not in "+-"):
            raise InputError(
                f"'{text.strip()}' is no change such as 'capacity of Lathe in May +40' or 'demand +10%'."
            )
        figure, cells = _cells(plan, parts[1])
        sign, number = parts[2], float(parts[3])
        if parts[4]:
            sign, number = "*", 1 + float(sign + parts[3]) / 100
        # A share of the cost is a share of each of its parts.
        names = plan.cost_parts if figure == "cost" and sign not in "+-=" else [figure]
        if (figure not in figures and sign not in "+=" and names != plan.cost_parts) or (
            figure == "price" and figure not in figures
        ):
            raise InputError(
                f"'{text.strip()}' changes the {figure.replace('_', ' ')}, which the plan does not have."
            )
        if figure == "cost" and sign == "=" and plan.cost_parts not in ([], ["cost"]):
            raise InputError(f"The cost has parts, so change one of them. {suggestion('', plan.cost_parts)}")
        for name in names:
            figures[name] = values = figures.get(name, plan[name]).copy()
            old = values[cells]
            outcomes = {"=": np.full_like(old, number), "+": old + number, "-": old - number}
            values[cells] = outcomes.get(sign, old * number if number else outcomes["="])
            if (values < 0).any():
                raise InputError(f"'{text.strip()}' would make the {name.replace('_', ' ')} negative.")
    result = dataclasses.replace(plan, figures=figures)
    if (result["min_demand"] > result["max_demand"]).any():
        raise InputError(f"'{changes}' would put a min demand above its max demand. Change both.")
    return result


def _cells(plan: ProductionPlan, subject: str) -> tuple[str, tuple[slice, slice]]:
    """Return the figure that some words begin with, and the rows and columns that the rest of them name."""
    words = subject.split(" ")
    for length in (2, 1):
        phrase = " ".join(words[:length])
        if (length == 1 or re.search(r"(?i) (cost|time|stock|demand|limit)$", phrase)) and (
            figure := figure_named(phrase, "The change")
        ):
            break
    else:
        raise InputError(f"'{subject}' must begin with a figure. {suggestion(words[0], FIGURES)}")
    names, rest = plan.names(figure_of(figure).owner), " ".join(words[length:]).strip().removeprefix("of ")
    name, found, period = (rest, "", "") if rest in names else f" {rest}".rpartition(" in ")
    name, period = (name.strip(), period.strip()) if found else (rest, "")

    def one(label: str, known: tuple[str, ...], kind: str) -> slice:
        at = np.flatnonzero(
            [each == label for each in known]
            if label in known
            else [each.casefold() == label.casefold() for each in known]
        )
        if label and not len(at):
            raise InputError(f"There is no {kind} '{label}'. {suggestion(label, known)}")
        return slice(at[0], at[0] + 1) if label else slice(None)

    return figure, (one(name, names, figure_of(figure).owner), one(period, plan.periods, "period"))
