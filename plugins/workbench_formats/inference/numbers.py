"""Numbers as people write them, read by one rule for a whole column."""

import re
from typing import Literal

import polars as pl

Decimal = Literal[".", ","]

_MISSING = r"(?i)(|[-–—?.]|n/?a|n\.a\.|nan|nat|<na>|\\n|\(?null\)?|none|k\.a\.|#[a-z/0]+[!?]?)"
_CURRENCY = "[€$£¥₩원]"


def _pattern(decimal: str, *thousands: str) -> str:
    """Return the pattern of numbers with these marks. A leading zero or a sixteenth digit makes a code instead."""
    grouped = [rf"[1-9][0-9]{{0,2}}({mark}[0-9]{{3}}){{1,4}}" for mark in thousands]
    whole = "|".join(["0", "[1-9][0-9]{0,14}", *grouped])
    return rf"^[-+]?((({whole})({decimal}[0-9]*)?|{decimal}[0-9]+)([eE][-+]?[0-9]+)?|(?i:inf|infinity))$"


_NUMBERS: dict[Decimal, str] = {".": _pattern(r"\.", ",", "[ '’]"), ",": _pattern(",", r"\.", "[ '’]")}
_THOUSANDS = {".": "[, '’]", ",": "[. '’]"}
_PLAIN = _pattern(r"\.")
_WHOLE = r"^[-+]?(0|[1-9][0-9]{0,17})$"


def is_missing(cell: str) -> bool:
    """Tell whether a cell among numbers says that there is none."""
    return re.fullmatch(_MISSING, cell.strip()) is not None


def without_missing(text: pl.Series) -> pl.Series:
    """Return cells among numbers or times, with null for those that say that there is none."""
    return text.set(text.str.contains(rf"^\s*{_MISSING}\s*$").fill_null(False), None)


def plain_numbers(column: pl.Series) -> pl.Series | None:
    """Return a column of whole numbers or of numbers with a point, as programs write them."""
    if column.str.contains(_WHOLE).all():
        return column.cast(pl.Int64)
    return column.cast(pl.Float64) if column.str.contains(_PLAIN).all() else None


def tidy(text: pl.Series) -> pl.Series:
    """Return cells with plain digits and signs, without their one currency, and null where they say 'none'."""
    text = text.str.normalize("NFKC").str.strip_chars()
    if text.str.extract(f"({_CURRENCY})").drop_nulls().n_unique() == 1:
        text = text.str.replace(rf" ?{_CURRENCY} ?", "")
    text = text.str.replace("^[−–]([0-9])", "-$1")
    text = text.str.replace("^([0-9][0-9.,]*)-$", "-$1")  # SAP puts the sign last.
    return without_missing(text)


def readings(text: pl.Series) -> dict[Decimal, pl.Series]:
    """Return tidy cells as numbers, by each decimal mark with which all of them are one.

    >>> {mark: numbers.to_list() for mark, numbers in readings(pl.Series(["1.250", "7"])).items()}
    {'.': [1.25, 7.0], ',': [1250, 7]}
    """
    if text.null_count() == len(text):
        return {}
    if text.str.contains(_WHOLE).all():
        return dict.fromkeys(_NUMBERS, text.cast(pl.Int64))
    by_mark = {}
    for mark, pattern in _NUMBERS.items():
        if text.str.contains(pattern).all():
            bare = text.str.replace_all(_THOUSANDS[mark], "").str.replace(",", ".", literal=True)
            by_mark[mark] = bare.cast(pl.Int64 if bare.str.contains(_WHOLE).all() else pl.Float64)
    return by_mark
