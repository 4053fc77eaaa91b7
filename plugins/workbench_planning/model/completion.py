"""From the figures that were stated to a plan. A file and a what-if both take this way."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import inf
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from workbench import InputError
from workbench.toolkit import listing, note_on
from workbench_planning.model.production_plan import (
    Floats,
    Owner,
    ProductionPlan,
    is_plain_cost,
    spec_of,
    spoken,
)


def complete(stated: ProductionPlan, source: str) -> ProductionPlan:
    """Return a plan whose figures are NaN where it says nothing, filled in where only one thing can be meant."""
    try:
        _check_gaps(stated)
        _check_min_demand(stated)
        _check_cost_parts(stated)
        plan = _filled(stated)
        _check_limits(plan)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return replace(plan, notes=(*stated.notes, *_assumptions(stated)))


def as_stated(plan: ProductionPlan) -> dict[str, Floats]:
    """Return copies of a plan's figures as they were before `complete`."""
    figures = {name: values.copy() for name, values in plan.figures.items()}
    for name, gaps in plan.unstated.items():
        figures[name][gaps] = np.nan
    return figures


def _given(stated: ProductionPlan, name: str) -> Floats:
    return stated.figures.get(name, np.full(stated[name].shape, np.nan))


def _refuse(plan: ProductionPlan, cells: ArrayLike, owner: Owner, cause: str, remedy: str) -> None:
    wrong = np.asarray(cells)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        when = "" if wrong[row].all() else f" in '{plan.periods[column]}'"
        raise InputError(f"the {owner} '{plan.names(owner)[row]}' {cause}{when}. {remedy}")


def _check_gaps(stated: ProductionPlan) -> None:
    no_capacity = np.isnan(_given(stated, "capacity"))
    _refuse(stated, no_capacity, "resource", "has no capacity", "Write its hours, or 'unlimited'.")
    for name, values in stated.figures.items():
        owner, gaps = spec_of(name).owner, np.isnan(values)
        if name == "price":
            _refuse(stated, gaps, owner, "has no price", "Write one, or 0.")
        elif not spec_of(name).may_have_gaps:
            _refuse(stated, _partly(gaps), owner, f"has no {spoken(name)}", "Write one for every period.")
    overtime, has_cost = _given(stated, "overtime"), ~np.isnan(_given(stated, "overtime_cost"))
    unpaid, skipped = (overtime > 0) & ~has_cost, _partly(np.isnan(overtime)) & has_cost
    remedy = "Give the cost of an hour too, or 0."
    _refuse(stated, unpaid, "resource", "has overtime but no overtime cost", remedy)
    _refuse(stated, skipped, "resource", "has no overtime", "Write its hours, 0 or 'unlimited'.")


def _check_min_demand(stated: ProductionPlan) -> None:
    if stated.goal == "cost" and "min_demand" in stated.figures:
        has_none = np.isnan(stated["min_demand"]).all(axis=1, keepdims=True)
        sells = (_given(stated, "max_demand") > 0).any(axis=1, keepdims=True)
        remedy = "Without prices only the min demand is delivered: write one, or 0."
        _refuse(stated, has_none & sells, "product", "has no min demand, as others have", remedy)


def _check_cost_parts(stated: ProductionPlan) -> None:
    parts = stated.named_cost_parts
    if parts and "cost" in stated.figures:
        total = sum(np.nan_to_num(stated[name]) for name in parts)
        wrong = ~np.isclose(np.nan_to_num(stated["cost"]), total)
        remedy = f"Give either the cost or its parts, here {listing(map(spoken, parts))}."
        _refuse(stated, wrong, "product", "has a cost that is not the sum of its parts", remedy)


def _check_limits(plan: ProductionPlan) -> None:
    oversold = plan["min_demand"] > plan["max_demand"]
    _refuse(plan, oversold, "product", "has a min demand above its max demand", "Change one of them.")
    overfull = plan["closing_stock"][:, -1:] > plan["max_stock"][:, -1:]
    _refuse(plan, overfull, "product", "has a closing stock above its max stock", "Change one of them.")


def _filled(stated: ProductionPlan) -> ProductionPlan:
    figures = dict(stated.figures)
    if "overtime_cost" in figures:
        figures["overtime"] = np.where(_has_unlimited_overtime(stated), inf, _given(stated, "overtime"))
    if "max_demand" in figures:
        skipped = _partly(np.isnan(stated["max_demand"]))
        figures["max_demand"] = np.where(skipped, np.nan_to_num(stated["min_demand"]), stated["max_demand"])
    if stated.named_cost_parts:
        figures.pop("cost", None)
    for name, values in figures.items():
        figures[name] = np.where(np.isnan(values), spec_of(name).default, values)
    unstated = {name: gaps for name in figures if (gaps := np.isnan(_given(stated, name))).any()}
    return replace(stated, figures=figures, unstated=unstated)


def _has_unlimited_overtime(stated: ProductionPlan) -> np.ndarray:
    return np.isnan(_given(stated, "overtime")) & ~np.isnan(_given(stated, "overtime_cost"))


def _assumptions(stated: ProductionPlan) -> Iterator[str]:
    """Yield a note on each thing that is taken for granted, with those that it concerns."""
    products, resources = np.array(stated.products), np.array(stated.resources)
    parts, note = stated.named_cost_parts, partial(note_on, most=6)
    if stated.cost_parts:
        is_free = np.all([np.isnan(stated[name][:, 0]) for name in stated.cost_parts], axis=0)
        yield from note(products[is_free], "These have no cost, so they are made for nothing")
    unlimited = _has_unlimited_overtime(stated).any(axis=1)
    yield from note(resources[unlimited], "These have an overtime cost and no limit to their overtime")
    idle = (stated["overtime_cost"] > 0).any(axis=1) & (_given(stated, "overtime") == 0).all(axis=1)
    yield from note(resources[idle], "These have an overtime cost, but their overtime is limited to 0 hours")
    no_max = np.isnan(stated["max_demand"])
    yield from note(products[_partly(no_max).any(axis=1)], "No demand in the periods that have no row")
    if stated.goal != "cost":
        yield from note(products[no_max.all(axis=1)], "These have no max demand, so they sell without limit")
    if len(parts) > 1 or not all(map(is_plain_cost, parts)):
        yield f"The cost of a unit is the sum of {listing(map(spoken, parts))}."
    if stated.resources:
        uses_none = ~np.isin(products, stated.usage["product"])
        yield from note(products[uses_none], "These products use no resource")


def _partly(gaps: np.ndarray) -> np.ndarray:
    """Return the gaps of the rows that also have numbers."""
    return cast(np.ndarray, gaps & ~gaps.all(axis=1, keepdims=True))
