"""What every reader of rows returns: cells as the file had them, before any column has a meaning."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import ClassVar, Literal, Self

import polars as pl

from workbench import InputError, Notes, PartitionedLog, columns

BadRows = Literal["refuse", "skip"]
Offsets = Counter[tuple[date, timedelta]]
"""How many times were written on each day with each offset."""
LISTED_ROWS = 20
TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)


class BadRowsError(InputError):
    """Some rows cannot be used. The message names the first."""

    rows: pl.Series
    notes_if_skipped: Notes


class AmbiguousError(InputError):
    """A column could be read in two ways."""

    def __init__(self, source: str, cause: str, options: Sequence[str]) -> None:
        super().__init__(f"{source}: {cause}", options=options)
        self.source, self.cause = source, cause

    def __reduce__(self) -> tuple[object, ...]:
        """It crosses between processes."""
        return AmbiguousError, (self.source, self.cause, self.options), vars(self)


@dataclass(frozen=True)
class Unreadable:
    """The cells of a workbook's column that were left empty."""

    description: str
    has_formulas: bool
    """Whether formulas without a value are among them. The others are errors such as #N/A."""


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
    declared: tuple[str, ...] = ()
    """The columns that the file declares to be attributes, whatever their names and contents suggest."""
    trace_column: str | None = None
    """The column that numbers the cases, where the file declares one."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    decimal: Literal[".", ","] | None = None
    """The decimal mark that the kind of file suggests."""
    timezone: str | None = None
    """The zone that the file names."""
    is_workbook: bool = False
    is_saved_log: bool = False
    """Whether Workbench wrote it, so that every name and time in it is meant exactly as it stands."""
    has_header: bool = True
    unreadable: Mapping[str, Unreadable] = field(default_factory=dict)
    files: pl.Series | None = None
    """In a table of several files, the number of each row's file."""
    notes: Notes = ()

    def __post_init__(self) -> None:
        columns.require_plain_names(self.cells.columns)

    def taking(self, rows: pl.Series) -> Self:
        """Return the sheet with these rows only, which stand in their order."""
        files = None if self.files is None else self.files[rows]
        return replace(self, cells=self.cells[rows], place=lambda row: self.place(rows[row]), files=files)

    def refuse(self, is_bad: pl.Series, problem: Callable[[int], str], options: Sequence[str] = ()) -> None:
        """Raise an error about the first bad row, if there is any."""
        rows = is_bad.arg_true()
        if rows.is_empty():
            return
        message = f"{self.name}, {self.place(rows[0])}: {problem(rows[0])}"
        if len(rows) > 1:
            message += f" ({len(rows):,} rows are like this.)"
        error = BadRowsError(message, options=options)
        error.rows, error.notes_if_skipped = rows, self.notes_on_skipping(rows, problem)
        raise error

    def notes_on_skipping(self, rows: pl.Series, problem: Callable[[int], str]) -> Notes:
        """Return what to say if these bad rows are left out."""
        places = [self.place(row) for row in rows.head(LISTED_ROWS)]
        return (skipped_note(len(rows), places, problem(rows[0])),) if places else ()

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
    offsets: Offsets | None = None
    """The offsets from UTC that its times were written with, where the cells do not show them all."""

    def taking(self, rows: pl.Series) -> Self:
        return replace(super().taking(rows), trace=self.trace[rows])


@dataclass(frozen=True, kw_only=True)
class RemoteSheet(Sheet):
    """A table that another plugin reads outside this process. Its cells are only its first rows."""

    noun: ClassVar[str] = "an event log"

    read_log: Callable[..., PartitionedLog]
    """Returns the log of the whole table, given the roles of its columns and the `LogOptions`."""


def skipped_note(count: int, places: Sequence[str], first_problem: str) -> str:
    """Return the note that lists bad rows which were left out."""
    more = f" and {count - len(places):,} more" if count > len(places) else ""
    return f"{count:,} bad row(s) were skipped: {'; '.join(places)}{more}. In the first, {first_problem}"


def as_text(values: pl.Series, owner: str) -> pl.Series:
    """Return a column's values as text; a duration as hours, minutes and seconds."""
    if columns.is_opaque(values):
        raise InputError(f"{owner}: column '{values.name}' holds {values.dtype}, where text is needed.")
    if values.dtype == pl.Duration:
        seconds = values.dt.total_seconds(fractional=True)
        clocks = [None if span is None else as_clock(span) for span in seconds]
        return pl.Series(values.name, clocks, pl.String)
    return columns.texts(values)


def as_clock(seconds: float) -> str:
    """Return a length of time as a spreadsheet writes it.

    >>> as_clock(108_000), as_clock(-5_400), as_clock(1.4)
    ('30:00:00', '-1:30:00', '0:00:01.4')
    """
    minutes, rest = divmod(round(abs(seconds), 3), 60)
    sign = "-" if seconds < 0 else ""
    return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:06.3f}".rstrip("0").removesuffix(".")


def distinct_names(names: Sequence[str]) -> list[str]:
    """Return a name of its own for every column.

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
