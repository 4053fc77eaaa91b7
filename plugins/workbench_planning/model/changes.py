"""Changes such as "capacity of Lathe in May +40": edits of what a plan states, completed like any file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, nan
from typing import cast

import numpy as np
import polars as pl

from workbench import InputError
from workbench.toolkit import suggestion
from workbench_planning.model.completion import as_stated, complete
from workbench_planning.model.headings import cost_named, exact_figure, figure_hint, is_margin, slug
from workbench_planning.model.production_plan import FIGURES, Floats, ProductionPlan, spec_of, spoken

_CHANGE = re.compile(
    r"(?is)(?P<subject>.*?[^\s=+*×])\s*(?P<sign>=|[-+−*×]|\sx)\s*"
    r"(?P<number>\d+\.?\d*|\.\d+|unlimited|none|yes|no)\s*(?P<percent>%?)"
)
_WORDS = {"unlimited": inf, "none": nan, "yes": 1.0, "no": 0.0}
_MAX_FIGURE_WORDS = 6
_GOALS = {"profit": "the most profit", "cost": "the least cost", "units": "the most units"}

Cells = tuple[slice, slice]


@dataclass(frozen=True)
class Change:
    text: str
    subject: str
    sign: str
    """One of =, + and *."""
    number: float

    def applied(self, old: Floats) -> Floats:
        """Return the values after the change. NaN stays NaN unless it is set."""
        if self.sign == "=":
            return np.full_like(old, self.number)
        if self.sign == "+":
            new = old + self.number
        elif self.number == 0:
            new = np.where(np.isnan(old), nan, 0.0)
        else:
            new = old * self.number
        if (new < -1e-9).any():
            raise self.refusal("would make a figure negative.")
        return cast(Floats, np.maximum(new, 0))

    def refusal(self, cause: str) -> InputError:
        return InputError(f"'{self.text}' {cause}")


def changed(plan: ProductionPlan, changes: str) -> ProductionPlan:
    """Return a plan after changes of the form FIGURE [of NAME] [in PERIOD] +N, -N, +N%, *N or =N."""
    figures, usage = as_stated(plan), plan.usage
    for text in changes.strip().removesuffix(";").split(";"):
        change = _parsed(text.strip())
        if scope := re.fullmatch(r"(?is)(?:usage|hours per unit|hours a unit)(\s.*)?", change.subject):
            usage = _changed_usage(plan, usage, change, scope[1] or "")
        else:
            _change_figure(plan, figures, change)
    figures = {name: values for name, values in figures.items() if not np.isnan(values).all()}
    result = complete(replace(plan, figures=figures, usage=usage, notes=()), f"After '{changes}'")
    if result.goal != plan.goal:
        raise InputError(
            f"'{changes}' would make the plan seek {_GOALS[result.goal]} instead of {_GOALS[plan.goal]}, so the two "
            "cannot be compared. Write the prices or costs into the plan itself, and change them from there."
        )
    if plan.goal == "cost" and "min_demand" in figures and "min_demand" not in plan.figures:
        raise InputError(
            f"'{changes}' would replace the demand that the plan meets, since without prices only a min demand is "
            "delivered. Change the demand instead."
        )
    if (result.lacks_demand() & ~plan.lacks_demand()).any():
        raise InputError(
            f"'{changes}' leaves no demand to meet: without prices the plan delivers its demand at the least "
            "cost, so that cannot be unlimited. Give a number."
        )
    return result


def _parsed(text: str) -> Change:
    if parts := _CHANGE.fullmatch(text):
        subject, number, percent = parts.group("subject", "number", "percent")
        sign = parts["sign"].replace("−", "-")
        if sign == "=" and not percent:
            return Change(text, subject, "=", float(_WORDS.get(number.lower(), number)))
        if not number.isalpha():
            if sign in "+-" and percent:
                return Change(text, subject, "*", (100 + float(sign + number)) / 100)
            if sign in "+-":
                return Change(text, subject, "+", float(sign + number))
            if not percent:
                return Change(text, subject, "*", float(number))
    raise InputError(f"'{text}' is no change such as 'capacity of Lathe in May +40' or 'demand +10%'.")


def _change_figure(plan: ProductionPlan, figures: dict[str, Floats], change: Change) -> None:
    name, scope = _figure(plan, change)
    spec = spec_of(name)
    names = plan.names(spec.owner)
    label, period = _split(scope, "in", names, plan.periods)
    cells = _chosen(label, names, spec.owner), _chosen(period, plan.periods, "period")
    if period and not spec.varies:
        raise change.refusal(f"names a period, but the {spoken(name)} is the same for the whole plan.")
    if change.number == inf and not spec.may_be_unlimited:
        raise change.refusal(f"needs a number: the {spoken(name)} cannot be unlimited.")
    if np.isnan(change.number) and not np.isnan(spec.default):
        raise change.refusal("needs a number. Only a closing stock and a backlog cost can be none.")
    if name == "whole_units" and change.sign != "=":
        raise change.refusal("must be '= yes' or '= no'.")

    parts = replace(plan, figures=figures).named_cost_parts  # An earlier change may have added one.
    if name == "cost" and parts:
        _change_cost_parts([figures[part] for part in parts], cells, change)
        return
    values = figures.setdefault(name, np.full(plan[name].shape, nan))
    old = _current(plan, name, values, change)[cells]
    if change.sign != "=" and np.isnan(old).all():
        raise change.refusal(f"changes the {spoken(name)}, which the plan does not have. Set one with '='.")
    if period and name != "overtime_cost":
        # The other periods keep what held in them, which a gap beside a number would not mean.
        unsaid = np.isnan(values[cells[0]]).all(axis=1, keepdims=True)
        values[cells[0]] = np.where(unsaid, plan[name][cells[0]], values[cells[0]])
    new = change.applied(old)
    values[cells] = new if change.sign == "=" else np.where(np.isnan(new), values[cells], new)


def _current(plan: ProductionPlan, name: str, stated: Floats, change: Change) -> Floats:
    """Return the numbers that a change starts from, with NaN where there is none that it could change."""
    if change.sign != "+":
        return stated.copy()
    held = np.where(np.isnan(stated), plan[name], stated)
    if name == "max_demand":  # A period without a row has a demand all the same.
        return np.where(np.isnan(stated).all(axis=1, keepdims=True), nan, held)
    if not spec_of(name).counts_from_zero:
        return stated.copy()
    return np.where(np.isnan(stated) & np.isinf(held), nan, np.nan_to_num(held, posinf=inf))


def _change_cost_parts(parts: list[Floats], cells: Cells, change: Change) -> None:
    """Change the unit cost by changing its parts in proportion."""
    for values in parts:
        values[cells[0]] = np.nan_to_num(values[cells[0]])
    old = np.sum([values[cells] for values in parts], axis=0)
    new = change.applied(old)
    for values in parts:
        share = np.divide(values[cells], old, out=np.full_like(old, 1 / len(parts)), where=old > 0)
        values[cells] = new * share


def _changed_usage(plan: ProductionPlan, usage: pl.DataFrame, change: Change, scope: str) -> pl.DataFrame:
    """Return the usage after a change. Only one that names a product and a resource can add a pair."""
    product, resource = _split(scope, "on", plan.products, plan.resources)
    products = plan.products[_chosen(product, plan.products, "product")]
    resources = plan.resources[_chosen(resource, plan.resources, "resource")]
    if not np.isfinite(change.number):
        raise change.refusal("needs a number of hours.")
    is_named = pl.col("product").is_in(products) & pl.col("resource").is_in(resources)
    usage = usage.select("product", "resource", "hours")
    if usage.filter(is_named).is_empty():
        if not (product and resource) or change.sign == "*":
            raise change.refusal(
                "changes a usage that the plan does not have. Set 'usage of NAME on NAME = 2'."
            )
        usage = usage.vstack(pl.DataFrame({"product": products, "resource": resources, "hours": [0.0]}))
    named, hours = usage.select(is_named).to_series().to_numpy(), usage["hours"].to_numpy().copy()
    hours[named] = change.applied(hours[named])
    return usage.with_columns(hours=hours).filter(hours > 0)


def _figure(plan: ProductionPlan, change: Change) -> tuple[str, str]:
    """Return the figure that a change begins with, and the words after it."""
    opening = re.split(r"(?i)\s(?:of|in)\s", change.subject, maxsplit=1)[0]
    for last_word in reversed(list(re.finditer(r"\S+", opening))[:_MAX_FIGURE_WORDS]):
        phrase = opening[: last_word.end()]
        if re.search(r"[^\w\s:-]|-$", phrase):  # A stray sign, as in "capacity+=5".
            continue
        if is_margin(phrase) and any(plan[part].any() for part in plan.cost_parts):
            raise change.refusal("could change the price or the cost. Name one of them, not the margin.")
        if name := _cost_part_of_plan(plan, phrase) or exact_figure(phrase):
            return name, change.subject[len(phrase) :]
    known = list(dict.fromkeys([*plan.figures, *FIGURES, "usage"]))
    raise change.refusal(f"must begin with a figure. {figure_hint(opening, known)}")


def _cost_part_of_plan(plan: ProductionPlan, phrase: str) -> str | None:
    """Return the plan's part of the unit cost that a phrase names, in whichever spelling."""

    def stem(name: str) -> str:
        bare = re.sub(r"^(cost_part|raw|direct|unit)_|(_costs?)?(_per_unit)?$", "", name)
        return bare.replace("labor", "labour").removesuffix("s")

    parts = plan.named_cost_parts
    alike = [name for name in parts if stem(name) == stem(slug(phrase))]
    if cost_named(phrase) in parts:
        return cost_named(phrase)
    return alike[0] if len(alike) == 1 else None


def _split(scope: str, joint: str, firsts: Sequence[str], seconds: Sequence[str]) -> tuple[str, str]:
    """Return the two names in "of FIRST in SECOND". Either may be missing, or hold the joining word itself."""
    scope = re.sub(r"(?i)^of\s+", "", scope.strip())
    joints = re.finditer(rf"(?i)(^|\s+){joint}\s+", scope)
    readings = [(scope, ""), *((scope[: match.start()], scope[match.end() :]) for match in joints)]
    for first, second in readings:
        if (not first or _matches(first, firsts)) and (not second or _matches(second, seconds)):
            return first, second
    return readings[-1]


def _matches(label: str, known: Sequence[str]) -> list[int]:
    for spelling in (label, label.strip("'\"")):
        if spelling in known:
            return [known.index(spelling)]
    return [index for index, name in enumerate(known) if name.casefold() == label.strip("'\"").casefold()]


def _chosen(label: str, known: Sequence[str], kind: str) -> slice:
    """Return the position of the name that a label means or, without a label, of all names."""
    if not label:
        return slice(None)
    matches = _matches(label, known)
    if len(matches) != 1:
        raise InputError(f"There is no {kind} '{label}'. {suggestion(label, known)}")
    return slice(matches[0], matches[0] + 1)
