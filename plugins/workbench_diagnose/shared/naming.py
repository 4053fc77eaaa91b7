"""The names of measures and rules, which may stand before them as in 'late: B within 1h of A', and other wording."""

import re
from collections.abc import Callable, Container
from datetime import date
from itertools import chain, count
from typing import TypeVar

import workbench as wb
from workbench import conditions
from workbench.toolkit import format_figure
from workbench_diagnose.shared.logs import Log

T = TypeVar("T")

_NAMED = re.compile(r'([^:"=]+):\s+(\S.*)', re.DOTALL)


def read_named(formula: wb.Formula, read: Callable[[wb.Formula], T]) -> tuple[str, wb.Formula, T]:
    """Return a formula's name, which may be empty, the formula without it, and what `read` makes of that.

    The whole text comes first, since the name of an activity may hold a colon too.
    """
    if not isinstance(formula, str):
        return "", formula, read(formula)
    text = formula.strip()
    try:
        return "", text, read(text)
    except wb.InputError:
        if not (named := _NAMED.fullmatch(text)):
            raise
    return named[1].strip(), named[2], read(named[2])


def text_of(formula: wb.Formula) -> str:
    """Return what a formula is called where it has no name: its text, or a polars expression's alias."""
    if isinstance(formula, str):
        return formula.strip()
    name = formula.meta.output_name(raise_if_undetermined=False)
    return name if name and name not in formula.meta.root_names() else str(formula)


def read_named_measure(
    log: Log, formula: wb.Formula, hours: str | None, holidays: tuple[date, ...]
) -> tuple[str, wb.Formula, conditions.Measure]:
    """Return a measure's name or else its text, its formula without the name, and the measure."""
    name, formula, measure = read_named(
        formula, lambda text: conditions.read_measure(log, text, hours, holidays)
    )
    return name or text_of(formula), formula, measure


def distinct_name(name: str, taken: Container[str]) -> str:
    """Return a name, with the first free number after it if it is taken."""
    numbered = (f"{name} ({number})" for number in count(2))
    return next(free for free in chain([name], numbered) if free not in taken)


def percent(share: float) -> str:
    return format_figure(share, "share")
