"""What every reader of rows returns: cells as the file had them, before any column has a meaning."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Self

import polars as pl

from workbench import InputError


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """Rows under a header."""

    noun: ClassVar[str] = "a table"

    name: str
    cells: pl.DataFrame
    place: Callable[[int], str] = lambda row: f"row {row + 1:,}"
    """Where the user finds a row: 'line 4'."""
    untyped: frozenset[str] = frozenset()
    """The text columns that may really hold numbers or times, since the file did not say."""
    plain: tuple[str, ...] = ()
    """The columns that the file declares to be attributes, whatever their names and contents suggest."""
    trace_column: str | None = None
    """The column that numbers the cases, where the file declares one."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    decimal: Literal[".", ","] | None = None
    """The decimal mark that the kind of file suggests."""
    is_workbook: bool = False
    paired: bool = False
    """Whether this is a part of a table that has both starts and completions."""
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for column in self.cells.columns:
            if column.startswith("^") and column.endswith("$"):  # polars would take it for a pattern.
                raise InputError(
                    f"{self.name}: no column can be named '{column}', between ^ and $. Rename it."
                )

    def noting(self, *notes: str) -> Self:
        return dataclasses.replace(self, notes=(*notes, *self.notes))

    def refuse(self, wrong: pl.Series, problem: Callable[[int], str], options: Sequence[str] = ()) -> None:
        """Raise an error about the first row that is wrong, if any is."""
        rows = wrong.arg_true()
        if len(rows):
            others = f" ({len(rows):,} rows are like this.)" if len(rows) > 1 else ""
            raise InputError(
                f"{self.name}, {self.place(rows[0])}: {problem(rows[0])}{others}", options=options
            )

    def text(self, column: str) -> pl.Series:
        """Return a column as text. An id that a frame holds as 42.0 is '42'."""
        return as_text(self.cells[column], self.name)


@dataclass(frozen=True, kw_only=True)
class Traces(Sheet):
    """Rows that the file itself has grouped into cases and put in order, with columns named as in XES."""

    noun: ClassVar[str] = "an event log"

    trace: pl.Series
    """For each row, its row of `cases`."""
    cases: Sheet
    keys: Mapping[str, str] | None = None
    """The column of each role, where those are not the keys of XES."""
    classifiers: Mapping[str, Sequence[str]] = field(default_factory=dict)


def as_text(values: pl.Series, owner: str) -> pl.Series:
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Duration):
        raise InputError(f"{owner}: column '{values.name}' holds {values.dtype}, where text is needed.")
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return values.cast(pl.String)


def distinct_names(names: Sequence[str]) -> list[str]:
    """Give every column a name of its own.

    >>> distinct_names(["", "Cost ", "Cost"])
    ['Column 1', 'Cost', 'Cost (2)']
    """
    taken: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = wanted = name.strip() or f"Column {position}"
        copy = 1
        while name in taken:
            copy += 1
            name = f"{wanted} ({copy})"
        taken[name] = None
    return list(taken)
