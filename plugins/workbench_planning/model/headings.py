"""What the headings, keys and sheet names of a plan mean."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache

from workbench import InputError
from workbench.toolkit import listing
from workbench_planning.model.production_plan import COST_PART, FIGURES, Owner, is_plain_cost, spoken

_SYNONYMS = {
    "price": "(selling_|unit_)?price|revenue|(unit_)?(profit|margin)",
    "cost": "(unit_|total_|make_)?costs?|production_cost",
    "holding_cost": "(holding|carrying)(_costs?)?|(storage|inventory|stock)_costs?",
    "setup_cost": "(set_?up|changeover|ordering)_costs?",
    "setup_time": "set_?up_(time|hours)",
    "backlog_cost": "(backlog|backorder)_costs?",
    "opening_stock": "(opening|initial)(_stock|_inventory)?",
    "closing_stock": "(closing|final)(_stock|_inventory)?",
    "max_stock": "max(imum)?_(stock|inventory)|stock_limit",
    "whole_units": "whole(_units)?|integer",
    "max_demand": "demand|max(imum)?(_demand|_sales)?|most",
    "min_demand": "min(imum)?(_demand|_sales)?|least|committed|commitments?",
    "capacity": "capacity|capacities|(available_)?hours(_available)?",
    "overtime": "(max_)?overtime(_limit|_hours)?",
    "overtime_cost": "overtime_(costs?|rate)",
}
_REMARKS = "notes?|comments?|description|remarks?|unit|total|sum|cases|overlap|evidence"
_OCCASIONAL = (
    r"(sub_?contract|outsourc|purchas|tard|delay|expedit|back_?log|back_?order|penalt|invest|shortage)\w*"
    "|external|buy(ing)?|bought|late(ness)?|rush|shortfall|lost|stock_?out|idle|fixed|overtime|hir(e|ing)|firing"
    "|lay_?off|holding|storage|inventory|set_?up|changeover|order(ing)?|batch|hourly|opportunity"
)
"""Words for the costs that are paid on some units only, or not by the unit."""
_TYPO_SIMILARITY = 0.82
"""How alike two names are if one is a slip for the other. 'Min stock' and 'max stock' are less so."""
_OTHER_TIME = r"^(in )?(mins?|minutes?|s|secs?|seconds?|days?|shifts?)\b"
_NOT_PER_UNIT = r"(\bper |/ ?)(h|hr|hour|batch|lot|order|day|week|month|year)\b"


@lru_cache
def slug(text: str) -> str:
    """Return a heading without its unit, in the spelling of `FIGURES`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"\s*[(\[].*[)\]]$", "", text.strip().casefold())).strip("_")


@lru_cache
def is_remark(text: str) -> bool:
    return re.fullmatch(_REMARKS, slug(text)) is not None


@lru_cache
def is_margin(text: str) -> bool:
    """Return whether a heading names a price from which the unit cost is already taken."""
    return re.fullmatch("(unit_)?(profit|margin)(_per_unit)?", slug(text)) is not None


def is_occasional(cost: str) -> bool:
    """Return whether a cost is known not to be paid on every unit made."""
    return re.search(f"(^|_)({_OCCASIONAL})(_|$)", cost) is not None


def cost_named(text: str) -> str | None:
    """Return the figure that a heading would be as a part of the unit cost, if it names any cost."""
    part = re.fullmatch(r"(\w+?)_costs?(_per_unit)?", slug(text))
    return f"{part[1]}_cost" if part else None


@lru_cache
def exact_figure(text: str) -> str | None:
    """Return the figure for which a text is one of the known names, if any."""
    name = slug(text).removesuffix("_per_unit")
    figures = (figure for figure, pattern in _SYNONYMS.items() if re.fullmatch(pattern, name))
    return next(figures, None) or _cost_part(name)


def figure_named(text: str, where: str) -> str | None:
    """Return the figure that a heading names, if any. One that looks mistyped or has a wrong unit is refused.

    >>> [figure_named(text, "") for text in ("Labour (€)", "Cost part: glue", "Late cost", "Demand (min)")]
    ['labour_cost', 'glue_cost', None, 'min_demand']
    """
    name, figure = slug(text).removesuffix("_per_unit"), exact_figure(text)
    if figure is None:
        known = [*FIGURES, "demand", "usage", "products", "resources"]
        if near := get_close_matches(name, known, 1, _TYPO_SIMILARITY):
            advice = f" {_cost_advice(text)}" if cost_named(text) else ""
            raise InputError(f"{where}: '{text}' is not known. Did you mean '{spoken(near[0])}'?{advice}")
        return None
    if name == "demand" and unit_in_brackets(text) in ("min", "min.", "minimum"):
        return "min_demand"
    _check_unit(figure, text, where)
    return figure


def check_usage_heading(text: str, where: str) -> None:
    """Refuse a heading which says that its numbers are something else than hours per unit."""
    others = r"(^|_)(mins?|minutes?|secs?|seconds?|days?|per_h(our|r)?|rate|speed|costs?)(_|$)"
    other_units = rf"{_OTHER_TIME}|(\bper |/ ?)(h|hr|hour)\b|%"
    if re.search(others, slug(text)) or re.search(other_units, unit_in_brackets(text)):
        raise InputError(f"{where}: '{text}' must be in hours per unit. Convert it, and head it 'Hours'.")


def unknown_figure(text: str, owner: Owner, where: str) -> InputError:
    """Return the refusal of a heading that is no figure of a product, or of a resource."""
    if owner == "product" and cost_named(text):
        advice = _cost_advice(text)
    else:
        advice = figure_hint(text, [name for name, spec in FIGURES.items() if spec.owner == owner])
    return InputError(f"{where}: a {owner} has no '{text}'. {advice} Head a remark 'Note'.")


def figure_hint(text: str, figures: Sequence[str]) -> str:
    """Return a sentence that offers the figure of which a text is a misspelling, or else all of them."""
    if near := get_close_matches(slug(text), figures, 1, _TYPO_SIMILARITY):
        return f"Did you mean '{spoken(near[0])}'?"
    return f"There are: {listing(map(spoken, figures), 30)}."


def _cost_advice(text: str) -> str:
    part = (cost_named(text) or "").removesuffix("_cost")
    return (
        f"If it is paid on every unit made, name it '{COST_PART}{part}'. The other costs that a plan knows are "
        "holding cost, setup cost, backlog cost (for late delivery) and a resource's overtime cost."
    )


def _cost_part(name: str) -> str | None:
    if name.startswith(COST_PART):
        part = f"{name.removeprefix(COST_PART)}_cost"
        return None if part in FIGURES else part
    if re.fullmatch("materials?|labou?r|energy|packaging", name):
        return f"{name}_cost"
    cost = cost_named(name)
    return cost if cost and is_plain_cost(cost) else None


@lru_cache
def unit_in_brackets(text: str) -> str:
    brackets = re.search(r"[(\[](.*)[)\]]$", text.strip().casefold())
    return brackets[1].strip() if brackets else ""


def _check_unit(figure: str, text: str, where: str) -> None:
    if figure in ("capacity", "overtime", "setup_time"):
        wrong, right = _OTHER_TIME, "in hours"
    elif figure in ("holding_cost", "backlog_cost"):
        wrong, right = r"(\bper |/ ?)(year|annum|yr)\b|annual", "an amount per unit and period"
    elif figure in ("price", "cost") or figure not in FIGURES:
        wrong, right = _NOT_PER_UNIT, "an amount per unit"
    else:
        wrong, right = "%", "a plain number"
    if re.search(f"{wrong}|%", unit_in_brackets(text)) or text.rstrip().endswith("%"):
        raise InputError(f"{where}: '{text}' must be {right}. Convert it, and name it '{spoken(figure)}'.")
