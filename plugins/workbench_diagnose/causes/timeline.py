"""When each case's events happened, and at which of them a condition was decided."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

import numpy as np
import polars as pl

import workbench as wb
from workbench_diagnose.causes.chance import Mask, Numbers

_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, eq=False)
class Timeline:
    """A log's events as arrays. Times are seconds on the clock, and NaN where they are unknown."""

    log: wb.EventLog

    @cached_property
    def activities(self) -> tuple[str, ...]:
        return self.log.activities

    @cached_property
    def case_of(self) -> Numbers:
        return self.log.events["case"].to_numpy()

    @cached_property
    def activity_of(self) -> Numbers:
        return self.log.events["activity"].to_physical().to_numpy().astype(np.int64)

    @cached_property
    def first(self) -> Numbers:
        """Each case's first row."""
        return np.asarray(self.stop - self.log.lengths)

    @cached_property
    def stop(self) -> Numbers:
        """The row after each case's last."""
        return np.cumsum(self.log.lengths)

    @cached_property
    def is_open(self) -> Mask:
        return self.log.is_open.to_numpy()

    @cached_property
    def has_times(self) -> bool:
        return "timestamp" in self.log.events.columns and self.log.events["timestamp"].count() > 0

    @cached_property
    def begun(self) -> Numbers:
        return self._seconds("start", "timestamp")

    @cached_property
    def ended(self) -> Numbers:
        return self._seconds("timestamp", "start") if "start" in self.log.events.columns else self.begun

    @cached_property
    def case_start(self) -> Numbers:
        return self._of_cases(np.fmin, np.fmin(self.begun, self.ended))

    @cached_property
    def case_end(self) -> Numbers:
        """Each case's latest moment so far."""
        return self._of_cases(np.fmax, np.fmax(self.begun, self.ended))

    def local(self, seconds: Numbers) -> pl.Series:
        """Return some of its times in the log's zone."""
        microseconds = pl.Series(np.round(seconds * 1e6), nan_to_null=True).cast(pl.Int64)
        return microseconds.cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(self.log.timezone)

    def _seconds(self, *columns: str) -> Numbers:
        if not self.has_times:
            return np.full(self.log.events.height, np.nan)
        times = pl.coalesce(name for name in columns if name in self.log.events.columns)
        return np.asarray(self.log.events.select(times.dt.epoch("us")).to_series().to_numpy() / 1e6)

    def _of_cases(self, pick: np.ufunc, times: Numbers) -> Numbers:
        picked, has_events = np.full(len(self.first), np.nan), self.stop > self.first
        picked[has_events] = pick.reduceat(times, self.first[has_events])
        return picked


def decided_by_events(line: Timeline, condition: wb.conditions.Condition) -> Numbers:
    """Return the row of each case's event after which the condition could no longer change, or else its `stop`.

    What is settled from the first event on was filled in beforehand or afterwards, which tells nothing of when.
    """
    log, rows = line.log, np.arange(line.log.events.height)
    all_open = _with_status(log, _LONG_AGO, is_open=True)

    def is_known(last: Numbers) -> Mask:
        so_far = replace(all_open, events=log.events.filter(rows <= last[line.case_of]))
        return condition.verdict(so_far).known.to_numpy()

    ever = is_known(line.stop)
    return _earliest(line, ever & ~is_known(line.first) if ever.any() else ever, is_known)


def turns_on_time(line: Timeline, condition: wb.conditions.Condition) -> Mask:
    """Tell for each case whether the condition would say otherwise of it if it had taken no time."""
    if not line.has_times:
        return np.zeros(len(line.first), bool)
    return np.asarray(_hurried(line, condition, line.first) != _hurried(line, condition, line.stop))


def decided_by_time(line: Timeline, condition: wb.conditions.Condition, cases: Mask) -> Numbers:
    """Return the row of the first event that came too late to change the condition for some cases, else `stop`.

    That is the first event at which it would be of no use to do all that remains at once.
    """
    if not cases.any():
        return line.stop
    as_it_went = _hurried(line, condition, line.stop)
    return _earliest(line, cases, lambda last: _hurried(line, condition, last) == as_it_went)


def _hurried(line: Timeline, condition: wb.conditions.Condition, last: Numbers) -> Mask:
    """Tell whether the condition holds if every case ends as its event in some row begins."""
    log = line.log
    source = np.minimum(np.arange(log.events.height), last[line.case_of])
    is_moved = pl.Series(np.arange(log.events.height) >= last[line.case_of])
    names = [name for name in ("start", "timestamp") if name in log.events.columns]
    moment = log.events.select(pl.coalesce(names)).to_series().gather(source)
    events = log.events.with_columns(
        moment.zip_with(is_moved, log.events[name]).alias(name) for name in names
    )
    return condition.verdict(
        replace(_with_status(log, log.now, is_open=False), events=events)
    ).holds.to_numpy()


def _with_status(log: wb.EventLog, now: datetime | None, *, is_open: bool) -> wb.EventLog:
    flags = pl.DataFrame({"open": np.full(log.cases.height, is_open)})
    return replace(log, status=wb.CaseStatus(now, flags, ""))


def _earliest(line: Timeline, cases: Mask, passes: Callable[[Numbers], Mask]) -> Numbers:
    """Return the first row that passes a test for some cases, and `stop` for the others. All bisect at once."""
    low, high = np.where(cases, line.first + 1, line.stop), line.stop
    while (is_searching := low < high).any():
        middle = (low + high) // 2
        passed = passes(middle)
        high = np.where(is_searching & passed, middle, high)
        low = np.where(is_searching & ~passed, middle + 1, low)
    return high
