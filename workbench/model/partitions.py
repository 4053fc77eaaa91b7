"""A log that is too large for one process: parts with whole cases each, which live on a cluster."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
import polars as pl

from workbench.errors import InputError
from workbench.model.log import EventLog
from workbench.model.variants import Variants
from workbench.plugin.result import Result
from workbench.view.blocks import Block, Facts

T = TypeVar("T")

MAX_COLLECTED_EVENTS = 20_000_000


class Partitions(Protocol):
    def map(self, work: Callable[[EventLog], T]) -> list[T]:
        """Return what some work gives on each part."""

    def then(self, change: Callable[[EventLog], EventLog]) -> "Partitions":
        """Return the parts after a change to each."""


@dataclass(frozen=True, eq=False)
class PartitionedLog(Result):
    """An `EventLog` has `map`, `then`, `size`, `activities`, `timezone` and `variants` too, so one code serves both."""

    noun: ClassVar[str] = "a log on a cluster"
    remedy: ClassVar[str] = "Filter it to a part that fits in memory, and save or `collect()` that."
    FIRST_ROW: ClassVar[str] = "(first row)"
    """The column of a part's cases by which they stand in the order of the whole log."""

    partitions: Partitions = field(compare=False)

    def map(self, work: Callable[[EventLog], T]) -> list[T]:
        return self.partitions.map(work)

    def then(self, change: Callable[[EventLog], EventLog]) -> "PartitionedLog":
        return replace(self, partitions=self.partitions.then(change))

    @cached_property
    def _outline(self) -> list[tuple[tuple[int, int], tuple[str, ...], str]]:
        return self.map(lambda part: (part.size, part.activities, part.timezone))

    @property
    def size(self) -> tuple[int, int]:
        return sum(size[0] for size, *_ in self._outline), sum(size[1] for size, *_ in self._outline)

    @property
    def activities(self) -> tuple[str, ...]:
        return tuple(sorted({name for _, names, _ in self._outline for name in names}))

    @property
    def timezone(self) -> str:
        return self._outline[0][2]

    @cached_property
    def variants(self) -> Variants:
        parts, firsts = zip(*self.map(_variants), strict=True)
        return Variants.merged(parts, np.argsort(np.concatenate(firsts)))

    def collect(self) -> EventLog:
        """Return the whole log, in this process."""
        if (events := self.size[1]) > MAX_COLLECTED_EVENTS:
            raise InputError(
                f"The log has {events:,} events; {MAX_COLLECTED_EVENTS:,} can be collected. Filter it further."
            )
        parts, first_row = self.map(lambda part: part), self.FIRST_ROW
        cases = pl.concat((part.cases for part in parts), how="diagonal_relaxed").sort(first_row)

        def with_shared_keys(part: EventLog) -> pl.DataFrame:
            activity = pl.col("activity").cast(pl.String)
            return part.events.with_columns(activity, case=part.cases[first_row][part.events["case"]])

        rows = pl.concat(map(with_shared_keys, parts), how="diagonal_relaxed").sort(
            "case", maintain_order=True
        )
        activity = pl.col("activity").cast(pl.Enum(self.activities))
        numbered = rows.with_columns(activity, case=cases[first_row].search_sorted(rows["case"]))
        return replace(parts[0], cases=cases.drop(first_row), events=numbered, notes=self.notes)

    def __repr__(self) -> str:
        cases, events = self.size
        return f"<PartitionedLog: {events:,} events in {cases:,} cases>"

    content: ClassVar[Callable[[Any], Mapping[str, Any]]] = EventLog.content

    def view(self) -> list[Block]:
        return [Facts({name.capitalize(): count for name, count in self.content().items()})]


def _variants(part: EventLog) -> tuple[Variants, np.ndarray]:
    firsts = part.cases.group_by(part.variant_of_cases).agg(pl.min(PartitionedLog.FIRST_ROW)).sort("variant")
    return part.variants, firsts[PartitionedLog.FIRST_ROW].to_numpy()
