"""The one error for a user's mistake."""

import os
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from importlib.util import find_spec
from itertools import islice


class InputError(ValueError):
    """The input cannot be used. The message names the place, the cause and what to do.

    `options` are the reader's options that would settle the matter. Each interface spells them in its own
    way, under the name of the data `parameter` that was being read.
    """

    def __init__(self, message: str, *, options: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.options = tuple(options)
        self.parameter = ""

    def advice(self, spell: Callable[[str], str]) -> str:
        """Return the message, followed by its options as `spell` writes them."""
        if not self.options:
            return self.message
        return f"{self.message} Choose with {' or '.join(map(spell, self.options))}."

    def __str__(self) -> str:
        return self.advice(lambda option: f"the reader's option {option}=")


def lacking(extra: str, *modules: str) -> str:
    """Return how to add an extra whose libraries are not installed, or ''."""
    missing = " and ".join(module for module in modules if find_spec(module) is None)
    quote = '"' if os.name == "nt" else "'"  # Windows' command prompt knows no single quotes.
    remedy = f"In Workbench's folder, run: pip install {quote}.[{extra}]{quote}"
    return f"This needs {missing}, which the extra '{extra}' brings. {remedy}" if missing else ""


def require(extra: str, *modules: str) -> None:
    """Refuse to go on without the libraries of an extra."""
    if remedy := lacking(extra, *modules):
        raise InputError(remedy)


def listing(names: Iterable[object], most: int = 12) -> str:
    """Return some names in quotes, for a message.

    >>> listing("abc", most=2)
    "'a', 'b' and 1 more"
    """
    names = iter(names)
    quoted = ", ".join(f"'{str(name)[:80]}'" for name in islice(names, most))
    rest = sum(1 for _ in names)
    return f"{quoted} and {rest:,} more" if rest else quoted


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or all of them.

    >>> suggestion("pahts", ["activities", "paths"])
    "Did you mean 'paths'?"
    """
    known = list(known)
    if nearest := get_close_matches(wrong, known, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"There are: {listing(known, most=30)}." if known else "There are none."
