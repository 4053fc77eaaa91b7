"""At which of its events a condition was decided for each case."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import polars as pl

import workbench as wb
from workbench_diagnose.shared.arrays import EventArrays, Mask, Numbers
from workbench_diagnose.shared.logs import has_times

_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


def decided_by_events(arrays: EventArrays, condition: wb.conditions.Condition) -> Numbers:
    """Return the row of each case's event after which the condition could no longer change, or else its `stop`.

    What is settled from the first event on was filled in beforehand or afterwards, which tells nothing of when.
    """
    log, rows = arrays.log, np.arange(arrays.log.events.height)
    all_open = _with_status(log, _LONG_AGO, is_open=True)

    def is_known(last: Numbers) -> Mask:
        so_far = replace(all_open, events=log.events.filter(rows <= last[arrays.case_of]))
        return condition.verdict(so_far).known.to_numpy()

    ever = is_known(arrays.stop)
    return _earliest(arrays, ever & ~is_known(arrays.first) if ever.any() else ever, is_known)


def turns_on_time(arrays: EventArrays, condition: wb.conditions.Condition) -> Mask:
    """Tell for each case whether the condition would say otherwise of it if it had taken no time."""
    if not has_times(arrays.log):
        return np.zeros(len(arrays.first), bool)
    return np.asarray(
        _holds_if_ended_at(arrays, condition, arrays.first)
        != _holds_if_ended_at(arrays, condition, arrays.stop)
    )


def decided_by_time(arrays: EventArrays, condition: wb.conditions.Condition, cases: Mask) -> Numbers:
    """Return the row of the first event that came too late to change the condition for some cases, else `stop`.

    That is the first event at which it would be of no use to do all that remains at once.
    """
    if not cases.any():
        return arrays.stop
    as_it_went = _holds_if_ended_at(arrays, condition, arrays.stop)
    return _earliest(arrays, cases, lambda last: _holds_if_ended_at(arrays, condition, last) == as_it_went)


def _holds_if_ended_at(arrays: EventArrays, condition: wb.conditions.Condition, last: Numbers) -> Mask:
    """Tell whether the condition holds if every case ends as its event in some row begins."""
    log = arrays.log
    source = np.minimum(np.arange(log.events.height), last[arrays.case_of])
    is_moved = pl.Series(np.arange(log.events.height) >= last[arrays.case_of])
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


def _earliest(arrays: EventArrays, cases: Mask, passes: Callable[[Numbers], Mask]) -> Numbers:
    """Return the first row that passes a test for some cases, and `stop` for the others. All bisect at once."""
    low, high = np.where(cases, arrays.first + 1, arrays.stop), arrays.stop
    while (is_searching := low < high).any():
        middle = (low + high) // 2
        passed = passes(middle)
        high = np.where(is_searching & passed, middle, high)
        low = np.where(is_searching & ~passed, middle + 1, low)
    return high
