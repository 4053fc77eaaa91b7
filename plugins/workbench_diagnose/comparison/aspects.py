"""What each case did and how long it took, in the form in which two cohorts are compared."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

import workbench as wb
from workbench_diagnose.comparison.cohorts import WatchedCases
from workbench_diagnose.shared.arrays import Mask, Numbers, run_starts
from workbench_diagnose.shared.attributes import Attribute
from workbench_diagnose.shared.case_values import first_values

AspectKind = Literal["activity", "path", "start", "end", "resource", "wait", "work"]


@dataclass(frozen=True, eq=False)
class Aspects:
    """Each aspect has a number as its key: an activity's position, a path's `key`, or a resource's position."""

    sample: WatchedCases
    resources: pl.Series
    """The names of all resources."""
    hours: str | None
    holidays: Collection[date]
    _counts: dict[AspectKind, dict[int, tuple[int, int]]] = field(default_factory=dict, init=False)

    @property
    def _width(self) -> int:
        return max(len(self.sample.arrays.activities), 1)

    def key(self, source: str, target: str) -> int:
        names = self.sample.arrays.activities
        return names.index(source) * self._width + names.index(target)

    def names(self, kind: AspectKind, key: int) -> tuple[str, ...]:
        """Return the resource, the activity or the two activities of a key."""
        if kind == "resource":
            return (self.resources[key],)
        codes = divmod(key, self._width) if kind in ("path", "wait") else (key,)
        return tuple(self.sample.arrays.activities[code] for code in codes)

    @cached_property
    def timing(self) -> wb.Timing | None:
        return wb.Timing.if_timed(self.sample.arrays.log, self.hours, self.holidays)

    def counts(self, kind: AspectKind) -> dict[int, tuple[int, int]]:
        """Return how many cases of each cohort have each key."""
        if kind not in self._counts:
            self._counts[kind] = _cases_by_key(*self._occurrences(kind), self.sample.is_first)
        return self._counts[kind]

    def times(self, kind: AspectKind, wanted: Collection[int]) -> dict[int, tuple[Numbers, Mask]]:
        """Return for some keys each case's mean wait or work in seconds, and whether it is of the first cohort."""
        timing = self.timing
        if not wanted or timing is None or (kind == "work" and not timing.has_starts):
            return {}
        rows, keys = (
            self._paths if kind == "wait" else (self._seen, self.sample.arrays.activity_of[self._seen])
        )
        seconds = (timing.event_waits() if kind == "wait" else timing.event_work()).to_numpy()[rows]
        is_measured = ~np.isnan(seconds) & np.isin(keys, list(wanted), kind="table")
        if kind == "wait" and self.sample.watched is not None:
            is_measured &= self.sample.is_seen[rows - 1]
        order = np.flatnonzero(is_measured)
        order = order[np.argsort(keys[order].astype(np.min_scalar_type(max(wanted))), kind="stable")]
        keys, cases = keys[order], self.sample.arrays.case_of[rows[order]]
        starts = run_starts(keys * len(self.sample.is_first) + cases)
        means = np.add.reduceat(seconds[order], starts) / np.diff(starts, append=len(order))
        keys, is_first = keys[starts], self.sample.is_first[cases[starts]]
        bounds = {key: slice(*np.searchsorted(keys, [key, key + 1])) for key in wanted}
        return {key: (means[part], is_first[part]) for key, part in bounds.items()}

    def first_values(self, attribute: Attribute) -> tuple[pl.Series, Mask]:
        """Return the first value of each case that has one, and whether the case is of the first cohort."""
        log, of_events = self.sample.arrays.log, attribute.first_rows is not None
        values = wb.columns.nan_as_null((log.events if of_events else log.cases)[attribute.name])
        if of_events:
            values = first_values(log, values)
        return values.drop_nulls(), self.sample.is_first[values.is_not_null().to_numpy()]

    def durations(self) -> tuple[Numbers, Mask, Mask]:
        """Return each timed case's duration or age in seconds, whether it is open, and whether of the first cohort."""
        sample, arrays = self.sample, self.sample.arrays
        until = arrays.case_end
        if now := arrays.log.now:
            watched = np.minimum(np.inf if sample.watched is None else sample.watched, now.timestamp())
            until = np.where(sample.is_open, watched, until)
        seconds = (until - arrays.case_start).round(6)
        if (self.hours or self.holidays) and self.timing:
            start, end = (self.timing.clock(arrays.local(times)) for times in (arrays.case_start, until))
            seconds = (end - start).to_numpy() / 1e6
        is_timed = ~np.isnan(seconds)
        return seconds[is_timed], sample.is_open[is_timed], sample.is_first[is_timed]

    @cached_property
    def lengths(self) -> tuple[wb.Survival, wb.Survival]:
        """The durations of each cohort's cases."""
        seconds, is_open, is_first = self.durations()
        first, second = (wb.Survival.of(seconds[side], is_open[side]) for side in (is_first, ~is_first))
        return first, second

    @cached_property
    def _seen(self) -> Numbers:
        return np.flatnonzero(self.sample.is_seen)

    @cached_property
    def _paths(self) -> tuple[Numbers, Numbers]:
        """The rows of the events that follow another, and the keys of their paths."""
        arrays, seen = self.sample.arrays, self._seen
        cases, activities = arrays.case_of[seen], arrays.activity_of[seen]
        follows = np.flatnonzero(cases[1:] == cases[:-1])
        return seen[1:][follows], (activities[:-1] * self._width + activities[1:])[follows]

    def _occurrences(self, kind: AspectKind) -> tuple[Numbers, Numbers]:
        """Return the case and the key of each time that something of a kind happened."""
        arrays, rows = self.sample.arrays, self._seen
        if kind == "path":
            return arrays.case_of[self._paths[0]], self._paths[1]
        if kind == "resource":
            if self.resources.is_empty():
                return rows[:0], rows[:0]
            work = arrays.log.stretches().select("case", "resource", wb.EventLog.EVENT).drop_nulls()
            work = work.filter(self.sample.is_seen[work[wb.EventLog.EVENT].to_numpy()])
            keys = work["resource"].cast(pl.String).cast(pl.Enum(self.resources)).to_physical()
            return work["case"].to_numpy(), keys.to_numpy().astype(np.int64)
        if kind in ("start", "end"):
            has_events = arrays.stop > arrays.first
            has_ended = has_events & ~self.sample.is_open
            rows = arrays.first[has_events] if kind == "start" else arrays.stop[has_ended] - 1
            rows = rows[self.sample.is_seen[rows]]
        return arrays.case_of[rows], arrays.activity_of[rows]


def _cases_by_key(cases: Numbers, keys: Numbers, is_first: Mask) -> dict[int, tuple[int, int]]:
    """Return how many different cases of each cohort have each key, given the case and the key of each occurrence."""
    # Key, cohort and case are packed into one number, so that one sort brings a case's repeats together.
    bits = len(is_first).bit_length()
    fits_32_bits = (2 * keys.max(initial=0) + 2) << bits < 2**31  # Those sort faster.
    dtype: type[np.signedinteger] = np.int32 if fits_32_bits else np.int64
    cohort_and_case = ((~is_first).astype(dtype) << bits) + np.arange(len(is_first), dtype=dtype)
    packed = keys.astype(dtype) << (bits + 1) | cohort_and_case[cases]
    packed.sort()
    groups = packed[run_starts(packed)] >> bits
    starts = run_starts(groups)
    sizes = dict(zip(groups[starts].tolist(), np.diff(starts, append=len(groups)).tolist(), strict=True))
    return {group // 2: (sizes.get(group & ~1, 0), sizes.get(group | 1, 0)) for group in sizes}
