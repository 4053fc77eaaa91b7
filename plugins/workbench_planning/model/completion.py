"""From the figures that were stated to a plan. A file and a what-if both take this way."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np
from numpy.typing import ArrayLike

from workbench import InputError
from workbench.toolkit import listing
from workbench_planning.model.production_plan import (
    Floats,
    Owner,
    ProductionPlan,
    figure_of,
    is_plain_cost,
    named_cost_parts,
    spoken,
)


def complete(stated: ProductionPlan, source: str) -> ProductionPlan:
    """Return a plan whose figures are NaN where it says nothing, filled in where only one thing can be meant."""
    completion = _Completion(stated, source, dict(stated.figures), list(stated.notes))
    completion.check_gaps()
    completion.fill_overtime()
    completion.fill_demand()
    completion.check_cost_parts()
    figures = {
        name: np.where(np.isnan(values), figure_of(name).default, values)
        for name, values in completion.figures.items()
    }
    unstated = {name: np.isnan(completion.given(name)) for name in figures}
    plan = replace(
        stated, figures=figures, unstated={name: gaps for name, gaps in unstated.items() if gaps.any()}
    )
    completion.check_limits(plan)
    return replace(plan, notes=tuple(completion.notes))


def as_stated(plan: ProductionPlan) -> dict[str, Floats]:
    """Return copies of a plan's figures as they were before `complete`."""
    figures = {name: values.copy() for name, values in plan.figures.items()}
    for name, gaps in plan.unstated.items():
        figures[name][gaps] = np.nan
    return figures


@dataclass
class _Completion:
    stated: ProductionPlan
    source: str
    figures: dict[str, Floats]
    notes: list[str]

    def given(self, name: str) -> Floats:
        return self.stated.figures.get(name, np.full(self.stated[name].shape, np.nan))

    def refuse(self, cells: ArrayLike, owner: Owner, cause: str, remedy: str) -> None:
        wrong = np.asarray(cells)
        if not wrong.any():
            return
        row, column = np.argwhere(wrong)[0]
        when = "" if wrong[row].all() else f" in '{self.stated.periods[column]}'"
        raise InputError(
            f"{self.source}: the {owner} '{self.stated.names(owner)[row]}' {cause}{when}. {remedy}"
        )

    def note(self, chosen: ArrayLike, owner: Owner, sentence: str) -> None:
        if np.any(chosen):
            names = self.stated.names(owner)
            self.notes.append(f"{sentence}: {listing((names[row] for row in np.flatnonzero(chosen)), 6)}.")

    def check_gaps(self) -> None:
        no_capacity = np.isnan(self.given("capacity"))
        self.refuse(no_capacity, "resource", "has no capacity", "Write its hours, or 'unlimited'.")
        for name, values in self.figures.items():
            owner, gaps = figure_of(name).owner, np.isnan(values)
            if name == "price":
                self.refuse(gaps, owner, "has no price", "Write one, or 0.")
            elif not figure_of(name).may_skip_periods:
                self.refuse(_partly(gaps), owner, f"has no {spoken(name)}", "Write one for every period.")
        if parts := self.stated.cost_parts:
            is_free = np.all([np.isnan(self.figures[name][:, 0]) for name in parts], axis=0)
            self.note(is_free, "product", "These have no cost, so they are made for nothing")

    def fill_overtime(self) -> None:
        no_limit, has_cost = np.isnan(self.given("overtime")), ~np.isnan(self.given("overtime_cost"))
        unpaid = (self.given("overtime") > 0) & ~has_cost
        self.refuse(
            unpaid, "resource", "has overtime but no overtime cost", "Give the cost of an hour too, or 0."
        )
        self.refuse(
            _partly(no_limit) & has_cost, "resource", "has no overtime", "Write its hours, 0 or 'unlimited'."
        )
        if "overtime_cost" in self.figures:
            self.figures["overtime"] = np.where(no_limit & has_cost, inf, self.given("overtime"))
            endless = (no_limit & has_cost).any(axis=1)
            self.note(endless, "resource", "These have an overtime cost and no limit to their overtime")
            unused = (self.given("overtime_cost") > 0).any(axis=1) & (self.given("overtime") == 0).all(axis=1)
            self.note(
                unused, "resource", "These have an overtime cost, but their overtime is limited to 0 hours"
            )

    def fill_demand(self) -> None:
        if "max_demand" not in self.figures:
            return
        most = self.figures["max_demand"]
        skipped = _partly(np.isnan(most))
        self.figures["max_demand"] = np.where(skipped, np.nan_to_num(self.given("min_demand")), most)
        self.note(skipped.any(axis=1), "product", "No demand in the periods that have no row")
        if self.stated.goal != "cost":
            self.note(
                np.isnan(most).all(axis=1), "product", "These have no max demand, so they sell without limit"
            )
        elif "min_demand" in self.figures:
            self.refuse(
                np.isnan(self.figures["min_demand"]).all(axis=1, keepdims=True)
                & (most > 0).any(axis=1, keepdims=True),
                "product",
                "has no min demand, as others have",
                "Without prices only the min demand is delivered: write one, or 0.",
            )

    def check_cost_parts(self) -> None:
        parts = named_cost_parts(self.figures)
        if parts and "cost" in self.figures:
            total = sum(np.nan_to_num(self.figures[name]) for name in parts)
            wrong = ~np.isclose(np.nan_to_num(self.figures.pop("cost")), total)
            remedy = f"Give either the cost or its parts, here {listing(map(spoken, parts))}."
            self.refuse(wrong, "product", "has a cost that is not the sum of its parts", remedy)
        if len(parts) > 1 or not all(map(is_plain_cost, parts)):
            self.notes.append(f"The cost of a unit is the sum of {listing(map(spoken, parts))}.")

    def check_limits(self, plan: ProductionPlan) -> None:
        oversold = plan["min_demand"] > plan["max_demand"]
        self.refuse(oversold, "product", "has a min demand above its max demand", "Change one of them.")
        overfull = plan["closing_stock"][:, -1:] > plan["max_stock"][:, -1:]
        self.refuse(overfull, "product", "has a closing stock above its max stock", "Change one of them.")
        if plan.resources:
            self.note(
                ~np.isin(plan.products, plan.usage["product"]), "product", "These products use no resource"
            )


def _partly(gaps: np.ndarray) -> np.ndarray:
    """Return the gaps of the rows that also have numbers."""
    return np.asarray(gaps & ~gaps.all(axis=1, keepdims=True))
