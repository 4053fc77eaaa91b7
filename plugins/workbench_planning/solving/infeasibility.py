"""Why a plan has no answer, and the least change that gives it one."""

import dataclasses
from collections.abc import Iterator
from functools import partial
from time import monotonic
from typing import cast

import numpy as np
import polars as pl

from workbench import LinearProgram
from workbench.toolkit import format_figure, listing
from workbench_optimise import Solution, solve
from workbench_planning.model.production_plan import Floats, ProductionPlan, spec_of, spoken
from workbench_planning.solving.formulation import NONE, Formulation

MAX_FINDINGS = 10
NOISE = 5e-8
"""Less than this is the solver's rounding, and within what it tolerates of a limit."""
DECIMALS = 4
TIE_SECONDS = 5
FIRST_SHARE = 0.7
"""The share of the time that the first of two searches gets."""
_OUT_OF_TIME = "What would make the plan possible was not found in the time left. Raise the time limit."
_exact = partial(format_figure, role="exact")
CHANGES: pl.Schema = pl.Schema({"figure": str, "name": str, "period": str, "amount": float, "change": str})


@dataclasses.dataclass(frozen=True)
class Advice:
    findings: tuple[str, ...] = ()
    changes: pl.DataFrame = dataclasses.field(default_factory=CHANGES.to_frame)
    alternative: pl.DataFrame = dataclasses.field(default_factory=CHANGES.to_frame)


def advice_for(plan: ProductionPlan, deadline: float) -> Advice:
    """Return the changes that make an impossible plan possible.

    A closing stock that no hours could reach is moved first. Then come the fewest extra hours that are needed even
    with room for any stock, and the least room with which those hours do. The alternative puts room before hours.
    """
    closing = _reachable_closing_stock(plan)
    moved = np.nan_to_num(closing - plan["closing_stock"])[:, :1]
    reachable = dataclasses.replace(plan, figures={**plan.figures, "closing_stock": closing})
    if monotonic() >= deadline:
        return Advice((_OUT_OF_TIME,))
    elastic = Formulation(reachable, elastic=True)
    values, is_least = _least(elastic, ("extra", "room"), deadline)
    if values is None:
        return Advice((_OUT_OF_TIME,))

    changes = _changes(elastic, values, moved)
    findings = (
        *_of_closing_stock(plan, moved),
        *_of_stock_limits(elastic, values),
        *_of_hours(elastic, values),
    )
    if not is_least:
        findings += ("Less may do: the time ran out before these changes were shown to be the least.",)
    if room := _needed(elastic, "room", values).sum():
        other, _ = _least(elastic, ("room", "extra"), deadline)
        if other is not None and _needed(elastic, "room", other).sum() < room:
            return Advice(findings, changes, _changes(elastic, other, moved))
    return Advice(findings, changes)


def why_unbounded(formulation: Formulation, solution: Solution) -> str:
    """Return a sentence that names the products which could be sold without end."""
    rates = np.array([(solution.ray or {}).get(name, 0) for name in formulation.program.variables])
    endless = np.flatnonzero(formulation.amounts("sell", rates).sum(axis=1) > 0)
    products = listing(formulation.plan.products[product] for product in endless) or "some product"
    return f"Nothing limits {products}. Give it a max demand, or a resource of limited hours."


def _reachable_closing_stock(plan: ProductionPlan) -> Floats:
    """Return the nearest closing stocks that selling, and making whole units, can lead to."""
    opening = plan["opening_stock"]
    _, most = plan.deliveries()
    closing: Floats = np.maximum(plan["closing_stock"], opening - most.sum(axis=1, keepdims=True))
    # Whole units leave the opening stock's fraction as it is.
    nearest = opening + np.floor(closing - opening + 0.5)
    nearest = np.where(nearest < 0, nearest + 1, nearest)
    return np.where(plan["whole_units"] > 0, nearest, closing)


def _least(elastic: Formulation, kinds: tuple[str, ...], deadline: float) -> tuple[Floats | None, bool]:
    """Return the values with the least of each kind of variable in turn, and whether that was proved.

    Among equals the extra hours come as late as they can, which is when they are missed.
    """
    program, values, is_least = elastic.program, None, True
    for kind in kinds:
        columns = elastic.variables[kind][elastic.variables[kind] != NONE]
        if values is not None and not _needed(elastic, kind, values).any():
            program = _with_at_most(program, columns, 0)
            continue
        seconds = deadline - monotonic()
        if kind != kinds[-1] and (elastic.variables[kinds[-1]] != NONE).any():
            seconds *= FIRST_SHARE
        solution = _minimised(program, columns, 1, seconds)
        is_least = is_least and solution.status == "optimal"
        if solution.objective is None:
            return values, False
        values = solution.variables["value"].to_numpy()
        program = _with_at_most(program, columns, values[columns].sum())

    extra = elastic.variables["extra"]
    if is_least and values is not None and _needed(elastic, "extra", values)[:, :-1].any():
        earliness = np.broadcast_to(np.arange(extra.shape[1], 0, -1), extra.shape)
        seconds = min(TIE_SECONDS, deadline - monotonic())
        latest = _minimised(program, extra[extra != NONE], earliness[extra != NONE], seconds)
        if latest.objective is not None:
            values = latest.variables["value"].to_numpy()
    return values, is_least


def _minimised(
    program: LinearProgram, columns: np.ndarray, weights: np.ndarray | int, seconds: float
) -> Solution:
    if seconds <= 0:
        return Solution("limit", "auto")
    costs = np.zeros(len(program.variables))
    costs[columns] = weights
    return solve(dataclasses.replace(program, costs=costs, maximise=False), time_limit=seconds)


def _with_at_most(program: LinearProgram, columns: np.ndarray, total: float) -> LinearProgram:
    """Return the program with a limit on the sum of some of its variables."""
    height, ends = len(program.constraints), program.starts[1:][columns]
    return dataclasses.replace(
        program,
        constraints=(*program.constraints, f"total[{height}]"),
        at_least=np.append(program.at_least, -np.inf),
        at_most=np.append(program.at_most, total),
        columns=np.insert(program.columns, ends, columns),
        rows=np.insert(program.rows, ends, height),
        coefficients=np.insert(program.coefficients, ends, 1.0),
    )


def _needed(elastic: Formulation, kind: str, values: Floats) -> Floats:
    """Return the extra hours or the room, rounded up so that the figures as they are written suffice."""
    scale = 10**DECIMALS
    return cast(Floats, np.maximum(np.ceil((elastic.amounts(kind, values) - NOISE) * scale), 0) / scale)


def _changes(elastic: Formulation, values: Floats, moved: Floats) -> pl.DataFrame:
    plan, rows = elastic.plan, []
    amounts = {
        "closing_stock": moved.round(9),
        "max_stock": _needed(elastic, "room", values),
        "capacity": _needed(elastic, "extra", values),
    }
    for figure, amount in amounts.items():
        names = plan.names(spec_of(figure).owner)
        for row, column in np.argwhere(amount).tolist():
            period = plan.periods[column] if spec_of(figure).varies else None
            when = f" in {period}" if amount.shape[1] > 1 else ""
            step = np.format_float_positional(amount[row, column], trim="-", sign=True)
            change = f"{spoken(figure)} of {names[row]}{when} {step}"
            rows.append((figure, names[row], period, float(amount[row, column]), change))
    return pl.DataFrame(rows, CHANGES, orient="row")


def _of_closing_stock(plan: ProductionPlan, moved: Floats) -> Iterator[str]:
    for product in np.flatnonzero(moved.round(9))[:MAX_FINDINGS]:
        name, units = plan.products[product], moved[product, 0]
        if plan["whole_units"][product, 0] and abs(units) < 1:
            yield f"Whole units of '{name}' cannot lead from its opening stock to its closing stock."
        else:
            yield f"{_exact(units)} units of the stock of '{name}' can be neither sold nor kept."


def _of_stock_limits(elastic: Formulation, values: Floats) -> Iterator[str]:
    plan, room = elastic.plan, _needed(elastic, "room", values)
    for product, period in np.argwhere(room)[:MAX_FINDINGS]:
        yield (
            f"The max stock of '{plan.products[product]}' is too low: it may keep "
            f"{_exact(plan['max_stock'][product, period])} units{_during(plan, period)}, "
            f"and needs room for {_exact(room[product, period])} more."
        )


def _of_hours(elastic: Formulation, values: Floats) -> Iterator[str]:
    plan, extra, make = elastic.plan, _needed(elastic, "extra", values), elastic.amounts("make", values)
    shortages = np.argwhere(extra)
    for resource, period in shortages[:MAX_FINDINGS]:
        uses_it = elastic.usage_resources == resource
        users = elastic.usage_products[uses_it]
        load = elastic.usage_hours[uses_it, 0] * make[users, period]
        heaviest = users[np.argsort(-load, kind="stable")][: (load > 0).sum()]
        commitments = listing((plan.products[product] for product in heaviest), 6)
        available = plan["capacity"][resource, period] + plan["overtime"][resource, period]
        needed = _exact(extra[resource, period])
        yield (
            f"The commitments for {commitments} exceed the capacity of '{plan.resources[resource]}': "
            f"it has {_exact(available)} hours{_during(plan, period)}, and needs {needed} more."
        )
    if len(shortages) > MAX_FINDINGS:
        yield f"In all, {_exact(extra.sum())} hours are missing in {len(shortages):,} places; the advice lists them."


def _during(plan: ProductionPlan, period: int) -> str:
    return f" in '{plan.periods[period]}'" if len(plan.periods) > 1 else ""
