"""What a heading or a lifecycle word usually stands for. The words themselves are in usual_names.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Collection
from functools import cache
from itertools import chain, product
from pathlib import Path
from typing import Any

import polars as pl


@cache
def ranks(role: str, *, vague: bool) -> list[frozenset[str]]:
    """Return a role's usual headings as `normalised` writes them, in ranks from the most telling to the least."""
    templates = _data()["roles"][role].get("vague" if vague else "names", ())
    return [frozenset(chain.from_iterable(map(_expanded, rank))) for rank in templates]


def is_named(heading: str, role: str) -> bool:
    """Tell whether a heading says by itself that its column has a role.

    >>> is_named("Fecha de inicio", "start"), is_named("Status", "activity")
    (True, False)
    """
    return any(normalised(heading) in rank for rank in ranks(role, vague=False))


def may_be_named(heading: str, role: str) -> bool:
    """Tell whether a heading is any of a role's, the vague ones included."""
    return is_named(heading, role) or any(normalised(heading) in rank for rank in ranks(role, vague=True))


def names_another_date(heading: str) -> bool:
    """Tell whether a heading is that of a date on which nothing happened in the process, such as a due date."""
    return any(word in bare(heading) for word in _data()["other_dates"])


def clock_headings(date_heading: str) -> set[str]:
    """Return the plain headings under which the time of day for a column of dates may stand."""
    heading = normalised(date_heading)
    return {
        heading.replace(bare(date), bare(clock))
        for date, clocks in _data()["clocks"].items()
        if bare(date) in heading
        for clock in clocks
    }


@cache
def _lifecycle_words() -> dict[str, str]:
    """Return the transition that each lower-case word stands for."""
    return {word: transition for transition, words in _data()["lifecycle"].items() for word in words}


def meanings_of(transitions: pl.Series) -> dict[str, str | None]:
    """Return the standard transition that each word of a column stands for."""
    words = transitions.drop_nulls().unique().cast(pl.String)
    return {word: _lifecycle_words().get(word.strip().lower()) for word in words}


def is_lifecycle(meanings: Collection[str | None]) -> bool:
    """Tell whether a log with these transitions can have several rows for one piece of work."""
    known = set(meanings) - {None, "other"}
    return len(known) > 1 and bool(known & {"start", "complete"})


@cache
def normalised(heading: str) -> str:
    """Return a heading's bare words, without fillers and without a unit or a format in brackets at its end.

    >>> normalised("N° de commande"), normalised("Zeitstempel (UTC)"), normalised("Ticket #")
    ('ncommande', 'zeitstempel', 'ticketno')
    """
    heading = re.sub(r"(?<=\S)\s*(\((?!attribute)[^()]*\)|\[[^\[\]]*\])$", "", heading.replace("#", " no"))
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", heading).casefold())
    inner = [word for word in words[1:-1] if word not in _data()["fillers"]]
    return bare("".join([words[0], *inner, words[-1]] if len(words) > 2 else words))


def bare(heading: str) -> str:
    """Return a heading's letters and digits, in lower case and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", heading).casefold()))


def _expanded(template: str) -> list[str]:
    pieces = template.replace("}", "{").split("{")  # Every second one names a list of words.
    choices = [_words(piece) if position % 2 else [bare(piece)] for position, piece in enumerate(pieces)]
    return list(map("".join, product(*choices)))


@cache
def _words(name: str) -> list[str]:
    return list(map(bare, _data()["words"][name]))


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
