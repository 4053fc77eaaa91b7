"""Several tables that belong together, such as the sheets of a workbook."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import polars as pl

from workbench.notes import Notes


@dataclass(frozen=True, eq=False)
class NamedTable:
    """A table's cells as they were written, the same with each column typed, and where the user finds a row."""

    cells: pl.DataFrame
    typed: pl.DataFrame
    place: Callable[[int], str]
    unreadable: Mapping[str, str] = field(default_factory=dict)
    """By column, a sentence that names its percentages, and its errors or formulas that were left empty."""


@dataclass(frozen=True, eq=False)
class Tables:
    noun: ClassVar[str] = "several tables"

    source: str
    tables: Mapping[str, NamedTable]
    notes: Notes = ()
    by_workbench: bool = False
    """Whether the file names no author and no editor, as one that Workbench wrote and nobody saved since."""
