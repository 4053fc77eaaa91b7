"""What each case did and how long it took, in the form in which two cohorts are compared."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

import workbench as wb
from workbench_diagnose.causes.chance import Mask, Numbers
from workbench_diagnose.causes.features import Attribute
from workbench_diagnose.comparison.cohorts import Sample

Kind = Literal["activity", "path", "start", "end", "resource", "wait", "work"]


@dataclass(frozen=True, eq=False)
class Aspects:
    """Each aspect has a number as its key: an activity's position, a path's `key`, or a resource's position."""

    sample: Sample
    resources: pl.Series
    """The names of all resources."""
    hours: str | None
    holidays: Collection[date]

    @property
    def _width(self) -> int:
        return max(len(self.sample.line.activities), 1)

    def key(self, source: str, target: str) -> int:
        names = self.sample.line.activities
        return names.index(source) * self._width + names.index(target)

    def names(self, kind: Kind, key: int) -> tuple[str, ...]:
        """Return the resource, the activity or the two activities of a key."""
        if kind == "resource":
            return (self.resources[key],)
        codes = divmod(key, self._width) if kind in ("path", "wait") else (key,)
        return tuple(self.sample.line.activities[code] for code in codes)

    @cached_property
    def timing(self) -> wb.Timing | None:
        return wb.Timing.if_timed(self.sample.line.log, self.hours, self.holidays)

    def counts(self, kind: Kind) -> dict[int, tuple[int, int]]:
        """Return how many cases of each cohort have each key."""
        if kind not in self._counts:
            cases, keys = self._occurrences(kind)
            bits = len(self.sample.is_first).bit_length()
            # One sort by key, cohort and case brings a case's repeats together. Short numbers sort faster.
            short: type[np.signedinteger] = (
                np.int32 if (2 * keys.max(initial=0) + 2) << bits < 2**31 else np.int64
            )
            sides = (~self.sample.is_first).astype(short) << bits
            marks = keys.astype(short) << (bits + 1) | (sides + np.arange(len(sides), dtype=short))[cases]
            marks.sort()
            groups = marks[_run_starts(marks)] >> bits
            starts = _run_starts(groups)
            found = dict(
                zip(groups[starts].tolist(), np.diff(starts, append=len(groups)).tolist(), strict=True)
            )
            self._counts[kind] = {
                mark // 2: (found.get(mark & ~1, 0), found.get(mark | 1, 0)) for mark in found
            }
        return self._counts[kind]

    @cached_property
    def _counts(self) -> dict[Kind, dict[int, tuple[int, int]]]:
        return {}

    def times(self, kind: Kind, wanted: Collection[int]) -> dict[int, tuple[Numbers, Mask]]:
        """Return for some keys each case's mean wait or work in seconds, and whether it is of the first cohort."""
        timing = self.timing
        if not wanted or timing is None or (kind == "work" and not timing.has_starts):
            return {}
        rows, keys = self._paths if kind == "wait" else (self._seen, self.sample.line.activity_of[self._seen])
        seconds = (timing.event_waits() if kind == "wait" else timing.event_work()).to_numpy()[rows]
        is_measured = ~np.isnan(seconds) & np.isin(keys, list(wanted), kind="table")
        if kind == "wait" and self.sample.watched is not None:
            is_measured &= self.sample.is_seen[rows - 1]
        order = np.flatnonzero(is_measured)
        order = order[np.argsort(keys[order].astype(np.min_scalar_type(max(wanted))), kind="stable")]
        keys, cases = keys[order], self.sample.line.case_of[rows[order]]
        starts = _run_starts(keys * len(self.sample.is_first) + cases)
        means = np.add.reduceat(seconds[order], starts) / np.diff(starts, append=len(order))
        keys, is_first = keys[starts], self.sample.is_first[cases[starts]]
        bounds = {key: slice(*np.searchsorted(keys, [key, key + 1])) for key in wanted}
        return {key: (means[part], is_first[part]) for key, part in bounds.items()}

    def first_values(self, attribute: Attribute) -> tuple[pl.Series, Mask]:
        """Return the first value of each case that has one, and whether the case is of the first cohort."""
        line = self.sample.line
        column = (line.log.cases if attribute.first_rows is None else line.log.events)[attribute.name]
        is_filled = wb.columns.nan_as_null(column).is_not_null()
        cases = is_filled.arg_true().to_numpy()
        if attribute.first_rows is not None:
            cases = line.case_of[cases]
        starts = _run_starts(cases)
        values = column.filter(is_filled)
        return values if len(starts) == len(cases) else values.rechunk()[starts], self.sample.is_first[
            cases[starts]
        ]

    def durations(self) -> tuple[Numbers, Mask, Mask]:
        """Return each timed case's duration or age in seconds, whether it is open, and whether of the first cohort."""
        sample, line = self.sample, self.sample.line
        until = line.case_end
        if now := line.log.now:
            watched = (
                now.timestamp() if sample.watched is None else np.minimum(sample.watched, now.timestamp())
            )
            until = np.where(sample.is_open, watched, until)
        seconds = (until - line.case_start).round(6)
        if (self.hours or self.holidays) and self.timing:
            seconds = (
                self.timing.clock(line.local(until)) - self.timing.clock(line.local(line.case_start))
            ).to_numpy() / 1e6
        is_timed = ~np.isnan(seconds)
        return seconds[is_timed], sample.is_open[is_timed], sample.is_first[is_timed]

    @cached_property
    def lengths(self) -> tuple[wb.Survival, wb.Survival]:
        """The durations of each cohort's cases."""
        seconds, is_open, is_first = self.durations()
        return wb.Survival.of(seconds[is_first], is_open[is_first]), wb.Survival.of(
            seconds[~is_first], is_open[~is_first]
        )

    @cached_property
    def _seen(self) -> Numbers:
        return np.flatnonzero(self.sample.is_seen)

    @cached_property
    def _paths(self) -> tuple[Numbers, Numbers]:
        """The rows of the events that follow another, and the keys of their paths."""
        line, seen = self.sample.line, self._seen
        cases, activities = line.case_of[seen], line.activity_of[seen]
        follows = np.flatnonzero(cases[1:] == cases[:-1])
        return seen[1:][follows], (activities[:-1] * self._width + activities[1:])[follows]

    def _occurrences(self, kind: Kind) -> tuple[Numbers, Numbers]:
        """Return the case and the key of each time that something of a kind happened."""
        line, rows = self.sample.line, self._seen
        if kind == "path":
            return line.case_of[self._paths[0]], self._paths[1]
        if kind == "resource":
            if self.resources.is_empty():
                return rows[:0], rows[:0]
            work = line.log.stretches().select("case", "resource", wb.EventLog.EVENT).drop_nulls()
            work = work.filter(self.sample.is_seen[work[wb.EventLog.EVENT].to_numpy()])
            keys = work["resource"].cast(pl.String).cast(pl.Enum(self.resources)).to_physical()
            return work["case"].to_numpy(), keys.to_numpy().astype(np.int64)
        if kind in ("start", "end"):
            has_events = line.stop > line.first
            rows = (
                line.first[has_events]
                if kind == "start"
                else line.stop[has_events & ~self.sample.is_open] - 1
            )
            rows = rows[self.sample.is_seen[rows]]
        return line.case_of[rows], line.activity_of[rows]


def _run_starts(ordered: Numbers) -> Numbers:
    """Return the positions at which a new value begins."""
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)])
