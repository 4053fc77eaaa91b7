"""A log that is too large for one process: parts with whole cases each, which live on a cluster."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
import polars as pl

from workbench.errors import InputError
from workbench.model.log import EventLog, Texts
from workbench.model.open_cases import Patience, sample_visits
from workbench.model.variants import Variants
from workbench.notes import Notes, merged_notes
from workbench.plugin.result import Result
from workbench.view.blocks import Block, Facts

T = TypeVar("T")

MAX_COLLECTED_EVENTS = 20_000_000


class Partitions(Protocol):
    def map(self, work: Callable[[EventLog], T]) -> list[T]:
        """Return what some work gives on each part."""

    def then(self, change: Callable[[EventLog], EventLog]) -> "Partitions":
        """Return the parts after a change to each."""


@dataclass(frozen=True)
class _Outline:
    cases: int
    events: int
    activities: tuple[str, ...]
    timezone: str
    last_moment: datetime | None
    has_status: bool

    @classmethod
    def of(cls, part: EventLog) -> "_Outline":
        return cls(*part.size, part.activities, part.timezone, part.last_moment, part.status is not None)


@dataclass(frozen=True, eq=False)
class PartitionedLog(Result):
    """An `EventLog` has `map`, `then`, `size`, `activities`, `variants`, `now` and more too: one code serves both."""

    noun: ClassVar[str] = "a log on a cluster"
    remedy: ClassVar[str] = "Filter it to a part that fits in memory, and save or `collect()` that."
    FIRST_ROW: ClassVar[str] = "(first row)"
    """The column of a part's cases by which they stand in the order of the whole log."""

    partitions: Partitions = field(compare=False)

    def map(self, work: Callable[[EventLog], T]) -> list[T]:
        settle = self._settle
        return self.partitions.map(lambda part: work(settle(part)))

    def then(self, change: Callable[[EventLog], EventLog]) -> "PartitionedLog":
        settle = self._settle
        return replace(self, partitions=self.partitions.then(lambda part: change(settle(part))))

    @cached_property
    def _outline(self) -> list[_Outline]:
        return self.partitions.map(_Outline.of)

    @cached_property
    def _settle(self) -> Callable[[EventLog], EventLog]:
        """What gives a part its open cases, which only the whole log shows."""
        if all(part.has_status for part in self._outline):
            return lambda part: part
        events = self.size[1]
        visits = pl.concat(self.partitions.map(lambda part: sample_visits(part, events)))
        patience = Patience(self.last_moment, visits)
        all_open = sum(self.partitions.map(lambda part: int(patience.judge(part).sum())))
        return partial(_with_status, patience, all_open)

    @property
    def size(self) -> tuple[int, int]:
        return sum(part.cases for part in self._outline), sum(part.events for part in self._outline)

    @property
    def activities(self) -> tuple[str, ...]:
        return tuple(sorted({name for part in self._outline for name in part.activities}))

    @property
    def timezone(self) -> str:
        return self._outline[0].timezone

    @property
    def last_moment(self) -> datetime | None:
        return max((part.last_moment for part in self._outline if part.last_moment), default=None)

    @cached_property
    def now(self) -> datetime | None:
        return self.map(lambda part: part.now)[0]

    @cached_property
    def open_notes(self) -> Notes:
        return merged_notes(self.map(lambda part: part.open_notes))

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
        cases = pl.concat((part.cases for part in parts), how="diagonal_relaxed")
        flags = pl.concat(part.case_status.cases for part in parts).sort(pl.lit(cases[first_row]))
        cases, status = cases.sort(first_row), replace(parts[0].case_status, cases=flags)

        def with_shared_keys(part: EventLog) -> pl.DataFrame:
            activity = pl.col("activity").cast(pl.String)
            return part.events.with_columns(activity, case=part.cases[first_row][part.events["case"]])

        rows = pl.concat(map(with_shared_keys, parts), how="diagonal_relaxed").sort(
            "case", maintain_order=True
        )
        activity = pl.col("activity").cast(pl.Enum(self.activities))
        numbered = rows.with_columns(activity, case=cases[first_row].search_sorted(rows["case"]))
        whole = replace(
            parts[0], cases=cases.drop(first_row), events=numbered, status=status, notes=self.notes
        )
        return (
            replace(whole, unfiltered=merged_texts(part.texts for part in parts))
            if whole.unfiltered
            else whole
        )

    def __repr__(self) -> str:
        cases, events = self.size
        return f"<PartitionedLog: {events:,} events in {cases:,} cases>"

    content: ClassVar[Callable[[Any], Mapping[str, Any]]] = EventLog.content

    def view(self) -> list[Block]:
        return [Facts({name.capitalize(): count for name, count in self.content().items()})]


def merged_texts(parts: Iterable[Texts]) -> Texts:
    """Return the `texts` of a whole log from those of its partitions."""
    merged: dict[str, tuple[str, ...] | None] = {}
    for texts in parts:
        for name, values in texts.items():
            earlier = merged.get(name, ())
            merged[name] = None if values is None or earlier is None else tuple(sorted({*earlier, *values}))
    return merged


def _with_status(patience: Patience, all_open: int, part: EventLog) -> EventLog:
    return replace(part, status=patience.status(patience.judge(part), all_open))


def _variants(part: EventLog) -> tuple[Variants, np.ndarray]:
    firsts = part.cases.group_by(part.variant_of_cases).agg(pl.min(PartitionedLog.FIRST_ROW)).sort("variant")
    return part.variants, firsts[PartitionedLog.FIRST_ROW].to_numpy()
