"""A measure or a rule with a name before it, as in 'late: B within 1h of A'."""

import re
from collections.abc import Callable
from typing import TypeVar

import workbench as wb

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
