"""The units in a plan's headings. No number is converted, so they must fit each other and the periods."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from workbench import InputError
from workbench_planning.model.headings import cost_named, exact_figure, unit_in_brackets
from workbench_planning.model.production_plan import ProductionPlan, spoken
from workbench_planning.reading.periods import length_of

_PER = r"(?:\bper |/ ?)"
_MULTIPLE = rf"{_PER}1[,.' ]?00|\bper (?!1\b)\d|(\bx|×) ?10|\b(dozens?|hundreds?)\b"
_CURRENCY = "(?:[€$£¥]|eur|usd|gbp|chf)"
_SCALES = {
    "thousands": rf"\b(thousands?|tsd|k|1?[,.']?000'?s?)\b|\b[kt]{_CURRENCY}",
    "millions": rf"\b(millions?|mio|mn)\b|\bm ?{_CURRENCY}|{_CURRENCY} ?m\b",
    "cents": r"\b(cents?|ct|pence)\b|¢",
}
_RATES = {
    "shift": rf"{_PER}shift\b",
    "day": rf"{_PER}(d|day)\b|\bdaily\b",
    "week": rf"{_PER}(w|wk|week)\b|\bweekly\b",
    "month": rf"{_PER}(mo|mth|month)\b|\bmonthly\b",
    "quarter": rf"{_PER}(qtr|quarter)\b|\bquarterly\b",
    "year": rf"{_PER}(a|y|yr|year|annum)\b|\b(yearly|annual|p\.a)\b",
}
_PACKS = {
    name: rf"\b{name}(e?s)?\b"
    for name in ("pallet", "box", "case", "carton", "crate", "pack", "batch", "lot", "container", "truck")
}
_MEASURES = _PACKS | {
    "piece": r"\b(pcs?|pieces?)\b",
    "kg": r"\b(kgs?|kilo(gram)?s?)\b",
    "gram": r"\b(g|grams?)\b",
    "tonne": r"\b(t|tons?|tonnes?)\b(?![€$£])",
    "lb": r"\blbs?\b",
    "litre": r"\b(l|lit(re|er)s?)\b",
    "metre": rf"{_PER}m[23²³]?\b|\bmet(re|er)s?\b",
}
_PER_PERIOD = ("capacity", "overtime", "max_demand", "min_demand", "holding_cost", "backlog_cost")
_NOT_BY_QUANTITY = ("capacity", "overtime", "overtime_cost", "setup_cost", "setup_time")


class FigureHeading(NamedTuple):
    """A heading, key or sheet name, and the figure that stands under it."""

    figure: str
    text: str
    where: str

    def says(self, pattern: str) -> bool:
        """Return whether the unit matches: what stands in brackets after a figure's name, or else the whole text."""
        is_named = exact_figure(self.text) or cost_named(self.text)
        unit = unit_in_brackets(self.text) if is_named else self.text.casefold()
        return re.search(pattern, unit.replace("_", " ")) is not None

    def refusal(self, cause: str) -> InputError:
        remedy = f"Convert its numbers, and name it '{spoken(self.figure)}'."
        return InputError(f"{self.where}: '{self.text}' {cause}. {remedy}")


def check_units(headings: Sequence[FigureHeading], plan: ProductionPlan) -> None:
    """Refuse a heading whose scale, measure or rate does not fit the rest of the plan."""
    money = [name for name in plan.figures if name == "price" or name.endswith("cost")]
    per_unit = [name for name in money if name == "price" or name in plan.cost_parts]
    for heading in headings:
        is_scaled = heading.says("|".join(_SCALES.values()))
        if heading.says(_MULTIPLE) or (is_scaled and heading.figure not in money):
            raise heading.refusal("counts in multiples, but a plan counts single units and hours")

    for scale, heading in _named(headings, _SCALES).items():
        if other := _lacking(headings, money, _SCALES[scale]):
            raise heading.refusal(f"is in {scale}, but the {other} is not")

    by_quantity = [heading for heading in headings if heading.figure not in _NOT_BY_QUANTITY]
    _check_alike(_named(by_quantity, _MEASURES))
    for heading in by_quantity:
        for measure in _named([heading], _MEASURES).keys() - {"piece"}:
            # A product may well be counted in kg. A cost per kg or a stock in pallets is rarely in the product's unit.
            must_be_shared = heading.figure in money or measure in _PACKS
            if must_be_shared and (other := _lacking(headings, per_unit, _MEASURES[measure])):
                raise heading.refusal(f"goes by the {measure}, but the {other} does not")

    rates = _named([heading for heading in headings if heading.figure in _PER_PERIOD], _RATES)
    for rate, heading in rates.items():
        if (length := length_of(plan.periods)) not in (None, rate):
            raise heading.refusal(f"is per {rate}, but each period is a {length}")
    _check_alike(rates)


def _named(headings: Sequence[FigureHeading], units: dict[str, str]) -> dict[str, FigureHeading]:
    """Return the units that some heading names, each with such a heading."""
    return {unit: heading for heading in headings for unit, pattern in units.items() if heading.says(pattern)}


def _lacking(headings: Sequence[FigureHeading], figures: Sequence[str], pattern: str) -> str | None:
    """Return the first of the figures for which no heading names a unit."""
    having = {heading.figure for heading in headings if heading.says(pattern)}
    return next((spoken(name) for name in figures if name not in having), None)


def _check_alike(named: dict[str, FigureHeading]) -> None:
    if len(named) > 1:
        (unit, first), (other_unit, second) = list(named.items())[:2]
        raise second.refusal(f"goes by the {other_unit}, but '{first.text}' by the {unit}")
