"""A log that is too large for one process: parts with whole cases each, which live on a cluster."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from typing import Any, ClassVar, Protocol, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from workbench.errors import InputError
from workbench.model.log import EventLog, Texts
from workbench.model.open_cases import MIN_OPEN, OpenCaseEstimator, sample_visits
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
class Outline:
    """What one look at a partition shows, so that no further one is needed for it."""

    cases: int
    events: int
    activities: tuple[str, ...]
    last_moment: datetime | None
    blank: EventLog
    """The partition without its rows."""
    open_notes: Notes

    @classmethod
    def of(cls, part: EventLog) -> "Outline":
        status = part.status and replace(part.status, cases=part.status.cases.clear())
        blank = replace(part, cases=part.cases.clear(), events=part.events.clear(), status=status)
        return cls(*part.size, part.activities, part.last_moment, blank, part.open_notes if status else ())


class Survey:
    """What is known of some partitions as a whole. Each fact costs a pass over them, so it is found once and late."""

    def __init__(self, partitions: Partitions) -> None:
        self.partitions = partitions
        self._recognised: tuple[int, Notes] | None = None
        """The number of cases that were recognised as open, and the note on them."""

    @cached_property
    def outlines(self) -> list[Outline]:
        return self.partitions.map(Outline.of)

    @property
    def last_moment(self) -> datetime | None:
        return max((part.last_moment for part in self.outlines if part.last_moment), default=None)

    @property
    def has_status(self) -> bool:
        return all(part.blank.status for part in self.outlines)

    @property
    def now(self) -> datetime | None:
        if not self.has_status:
            return self.last_moment
        return max((now for part in self.outlines if (now := part.blank.case_status.now)), default=None)

    @cached_property
    def _estimator(self) -> OpenCaseEstimator:
        if self.last_moment is None:
            return OpenCaseEstimator(None, pl.DataFrame())
        events = sum(part.events for part in self.outlines)
        visits = self.partitions.map(lambda part: sample_visits(part, events))
        return OpenCaseEstimator(self.last_moment, pl.concat(visits))

    def settling(self) -> Callable[[EventLog], EventLog]:
        """Return what gives a partition the `now` and the open cases that only the whole log shows."""
        if self.has_status:
            return partial(_with_now, self.now)
        return partial(_with_status, self._estimator, self._count()[0])

    def map(self, work: Callable[[EventLog], T]) -> list[T]:
        """Return what some work gives on each settled partition."""
        if not self.has_status and self._recognised is None:
            # The first work counts the open cases on its way. It is done again only if they prove too few to count.
            hopeful = partial(_with_status, self._estimator, MIN_OPEN)
            results, counts, notes = zip(*self.partitions.map(partial(_counting, hopeful, work)), strict=True)
            self._recognised = sum(counts), merged_notes(notes) if sum(counts) >= MIN_OPEN else ()
            if not 0 < sum(counts) < MIN_OPEN:
                return list(results)
        settle = self.settling()
        return self.partitions.map(lambda part: work(settle(part)))

    @property
    def open_notes(self) -> Notes:
        if not self.has_status:
            return self._count()[1]
        if all(part.blank.case_status.now == self.now for part in self.outlines):
            return merged_notes(part.open_notes for part in self.outlines)
        return merged_notes(self.map(lambda part: part.open_notes))

    def _count(self) -> tuple[int, Notes]:
        if self._recognised is None and self.last_moment:
            self.map(lambda part: None)
        return self._recognised or (0, ())


@dataclass(frozen=True, eq=False)
class PartitionedLog(Result):
    """An `EventLog` has `map`, `then`, `size`, `activities`, `variants`, `now` and more too: one code serves both."""

    noun: ClassVar[str] = "a log on a cluster"
    remedy: ClassVar[str] = "Filter it to a part that fits in memory, and save or `collect()` that."
    FIRST_ROW: ClassVar[str] = "(first row)"
    """The column of a part's cases by which they stand in the order of the whole log."""

    partitions: Partitions = field(compare=False)
    _surveys: dict[int, Survey] = field(default_factory=dict, kw_only=True, compare=False, repr=False)

    @property
    def survey(self) -> Survey:
        """Its copies with other notes or provenance share this, as long as they have the same partitions."""
        return self._surveys.setdefault(id(self.partitions), Survey(self.partitions))

    def map(self, work: Callable[[EventLog], T]) -> list[T]:
        return self.survey.map(work)

    def scan(self, work: Callable[[EventLog], T]) -> list[T]:
        """Like `map` for work that asks neither for `now` nor for the open cases, which need not be found then."""
        return self.partitions.map(work)

    def then(self, change: Callable[[EventLog], EventLog]) -> "PartitionedLog":
        settle = self.survey.settling()
        return self._changed(lambda part: change(settle(part)))

    def ended_by(self, activities: Collection[str]) -> "PartitionedLog":
        """Return the log in which a case is open until it has one of these activities."""
        now = self.survey.now
        return self._changed(lambda part: _with_now(now, part.ended_by(activities)))

    def _changed(self, change: Callable[[EventLog], EventLog]) -> "PartitionedLog":
        return replace(self, partitions=self.partitions.then(change), _surveys={})

    @property
    def size(self) -> tuple[int, int]:
        outlines = self.survey.outlines
        return sum(part.cases for part in outlines), sum(part.events for part in outlines)

    @property
    def activities(self) -> tuple[str, ...]:
        return tuple(sorted({name for part in self.survey.outlines for name in part.activities}))

    @cached_property
    def blank(self) -> EventLog:
        """A log without rows that has its columns, and knows what filters took away."""
        blanks = [part.blank for part in self.survey.outlines]
        return replace(blanks[0], unfiltered=merged_texts(blank.unfiltered or {} for blank in blanks))

    @property
    def timezone(self) -> str:
        return self.survey.outlines[0].blank.timezone

    @property
    def last_moment(self) -> datetime | None:
        return self.survey.last_moment

    @property
    def now(self) -> datetime | None:
        now = self.survey.now
        return now and now.astimezone(ZoneInfo(self.timezone))

    @property
    def open_notes(self) -> Notes:
        return self.survey.open_notes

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

    @cached_property
    def cached_view(self) -> list[Block]:
        """In Python 3.11 all results share the lock of `Result.cached_view`, which workers in this process need too."""
        return self.view()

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


def _with_status(estimator: OpenCaseEstimator, all_open: int, part: EventLog) -> EventLog:
    return replace(part, status=estimator.status(estimator.flags(part), all_open))


def _with_now(now: datetime | None, part: EventLog) -> EventLog:
    return replace(part, status=replace(part.case_status, now=now))


def _counting(
    settle: Callable[[EventLog], EventLog], work: Callable[[EventLog], T], part: EventLog
) -> tuple[T, int, Notes]:
    """Return what some work gives on a partition, its number of open cases, and the note on them."""
    part = settle(part)
    return work(part), int(part.is_open.sum()), part.open_notes


def _variants(part: EventLog) -> tuple[Variants, np.ndarray]:
    firsts = part.cases.group_by(part.variant_of_cases).agg(pl.min(PartitionedLog.FIRST_ROW)).sort("variant")
    return part.variants, firsts[PartitionedLog.FIRST_ROW].to_numpy()
