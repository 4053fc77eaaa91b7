"""Pages: the tabs that plugins add to each type of data."""

from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Panel:
    """An analyser's form and result."""


@dataclass(frozen=True)
class Tab:
    """Panels under one title."""


@dataclass(frozen=True)
class Page:
    """The tabs of one type of data."""


def pages(function: T) -> T:
    """Offer the pages that a function returns."""
    return function
