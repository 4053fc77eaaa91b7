"""The names and values that a text may use for a log."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import polars as pl

from workbench.model.log import EventLog
from workbench.model.partitions import PartitionedLog
from workbench.toolkit.conditions.measures import case_column, column_of, plain

T = TypeVar("T")


def loosely(name: str) -> str:
    """Return a name without what people type differently: capitals and the number of spaces."""
    return " ".join(name.casefold().split())


@dataclass(frozen=True, eq=False)
class Names:
    """Some names, which are found by their very spelling or else loosely."""

    all: frozenset[str]

    @cached_property
    def longest(self) -> int:
        return max(map(len, self.all), default=0)

    @cached_property
    def _by_loose(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.all:
            names.setdefault(loosely(name), []).append(name)
        return names

    def find(self, typed: str) -> str | None:
        if typed in self.all:
            return typed
        alike = self._by_loose.get(loosely(typed), [])
        return alike[0] if len(alike) == 1 else None


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A filtered log still knows the values of the log that it came from."""

    log: EventLog | PartitionedLog
    _values: dict[str, Names] = field(default_factory=dict)
    _of_cases: dict[str, bool] = field(default_factory=dict)
    _provisional: dict[str, list[object]] = field(default_factory=dict)

    @cached_property
    def blank(self) -> EventLog:
        """A log in this process that has the columns, and knows what filters took away."""
        return self.log.blank if isinstance(self.log, PartitionedLog) else self.log

    def _scan(self, work: Callable[[EventLog], T]) -> list[T]:
        return self.log.scan(work) if isinstance(self.log, PartitionedLog) else [work(self.log)]

    @cached_property
    def _schemas(self) -> tuple[dict[str, pl.DataType], dict[str, pl.DataType]]:
        events, cases = dict(self.blank.events.schema), dict(self.blank.cases.schema)
        del events["case"]
        cases.pop(PartitionedLog.FIRST_ROW, None)
        return events, {name if name == "case" else f"case:{name}": dtype for name, dtype in cases.items()}

    @cached_property
    def columns(self) -> dict[str, str]:
        """By each name of an attribute, its column as `to_polars` spells it. That of a case may lack its 'case:'.

        A role also goes by the heading that it had in its file.
        """
        events, cases = self._schemas
        headings = {heading: role for role, heading in self.blank.roles.items() if role in (*events, "case")}
        return (
            headings
            | {name.removeprefix("case:"): name for name in cases}
            | {name: name for name in (*cases, *events)}
        )

    @cached_property
    def attributes(self) -> Names:
        return Names(frozenset(self.columns))

    def dtype(self, column: str) -> pl.DataType:
        events, cases = self._schemas
        return (cases | events)[column]

    def is_of_cases(self, column: str) -> bool:
        """Tell whether a column is the cases' own or, as in most tables, is just repeated on each of their events."""
        if column not in self._of_cases:
            self._of_cases[column] = column not in self._schemas[0] or self._is_repeated(column)
        return self._of_cases[column]

    def _is_repeated(self, column: str) -> bool:
        if column in ("activity", "resource", "timestamp", "start"):
            return False
        steady, repeats, values = zip(*self._scan(lambda part: _repetition(part, column)), strict=True)
        return all(steady) and any(repeats) and len(set().union(*values)) > 1

    def provisional(self, column: str) -> list[object]:
        """Return the values of the cases that, like 'in progress' or none yet, mark many open cases and few others."""
        if column == "case":
            return []
        if column not in self._provisional:
            counts = pl.concat(self.log.map(lambda part: _holders(part, column))).group_by("value").sum()
            open = pl.col("open")
            marks = counts.filter(open >= 2, open >= 0.1 * open.sum(), open >= 0.9 * pl.col("cases"))
            self._provisional[column] = marks["value"].to_list()
        return self._provisional[column]

    @cached_property
    def _unfiltered(self) -> dict[str, tuple[str, ...] | None]:
        return dict(self.blank.unfiltered or {})

    @cached_property
    def activities(self) -> Names:
        return Names(frozenset((*self.log.activities, *(self._unfiltered.get("activity") or ()))))

    def values(self, column: str) -> Names:
        """Return the values of a column of text."""
        if column == "activity":
            return self.activities
        if column not in self._values:
            present = (value for part in self._scan(lambda part: _distinct(part, column)) for value in part)
            self._values[column] = Names(frozenset((*present, *(self._removed(column) or ()))))
        return self._values[column]

    def knows_all(self, column: str) -> bool:
        """Tell whether `values` has all of a column's. Of very many, a filtered log forgets those that it lost."""
        return self._removed(column) is not None

    def _removed(self, column: str) -> Iterable[str] | None:
        return self._unfiltered.get("case:case" if column == "case" else column, ())

    def holds_dates(self, column: str) -> bool:
        """Tell whether all times of a column are midnights."""
        return all(self._scan(lambda part: _are_midnights(plain(column_of(part, column), part.timezone))))


def _distinct(log: EventLog, column: str) -> list[str]:
    values = (
        log.stretches()[column] if column == "resource" and log.has_suspensions else column_of(log, column)
    )
    return values.unique().drop_nulls().cast(pl.String).to_list()


def _repetition(log: EventLog, name: str) -> tuple[bool, bool, list[object]]:
    """Return whether each case's events agree in a column, whether any case has two, and two of its values."""
    column, goes_on = log.events[name], log.events["case"] == log.events["case"].shift()
    for rows in (slice(1_000), slice(None)):  # The first few settle it for most columns.
        if (column[rows].ne_missing(column[rows].shift()) & goes_on[rows]).any():
            return False, False, []
    return True, goes_on.any(), [*column.head(1), *column.filter(column.ne_missing(column.head(1))).head(1)]


def _holders(log: EventLog, name: str) -> pl.DataFrame:
    """Return how many `cases` have each `value`, and how many of them are `open`."""
    rows = pl.DataFrame({"value": plain(case_column(log, name), log.timezone), "open": log.is_open})
    return rows.group_by("value").agg(pl.sum("open"), cases=pl.len())


def _are_midnights(times: pl.Series) -> bool:
    return (times.dt.time().cast(pl.Int64) == 0).all()
