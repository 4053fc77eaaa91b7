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
            size = max(len(self.sample.is_first), 1)
            # In the lowest bit is the cohort, so that one sort leaves each key's cases of each cohort side by side.
            marks = np.sort((2 * keys + ~self.sample.is_first[cases]) * size + cases)
            groups = marks[np.diff(marks, prepend=-1) > 0] // size
            starts = np.flatnonzero(np.diff(groups, prepend=-1))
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
        if kind == "wait":
            is_measured &= self.sample.is_seen[rows - 1]
        size = len(self.sample.is_first)
        marks = keys[is_measured] * size + self.sample.line.case_of[rows[is_measured]]
        order = np.argsort(marks, kind="stable")
        starts = np.flatnonzero(np.diff(marks[order], prepend=-1))
        means = np.add.reduceat(seconds[is_measured][order], starts) / np.diff(starts, append=len(order))
        keys, cases = np.divmod(marks[order][starts], size)
        bounds = {key: slice(*np.searchsorted(keys, [key, key + 1])) for key in wanted}
        return {key: (means[part], self.sample.is_first[cases[part]]) for key, part in bounds.items()}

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
        follows = cases[1:] == cases[:-1]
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
