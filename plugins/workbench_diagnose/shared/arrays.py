"""A log's events as numpy arrays, and ways to pick from them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

import workbench as wb
from workbench_diagnose.shared.logs import has_times

Mask = NDArray[np.bool_]
Numbers = NDArray[Any]


@dataclass(frozen=True, eq=False)
class EventArrays:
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
        return self.log.offsets[:-1]

    @cached_property
    def stop(self) -> Numbers:
        """The row after each case's last."""
        return self.log.offsets[1:]

    @cached_property
    def is_open(self) -> Mask:
        return self.log.is_open.to_numpy()

    @cached_property
    def begun(self) -> Numbers:
        return self._seconds("start", "timestamp")

    @cached_property
    def ended(self) -> Numbers:
        return self._seconds("timestamp", "start") if "start" in self.log.events.columns else self.begun

    @cached_property
    def case_start(self) -> Numbers:
        return epoch_seconds(self.log.spans["start"])

    @cached_property
    def case_end(self) -> Numbers:
        """Each case's latest moment so far."""
        return epoch_seconds(self.log.spans["end"])

    def local(self, seconds: Numbers) -> pl.Series:
        """Return some of its times in the log's zone."""
        microseconds = pl.Series(np.round(seconds * 1e6), nan_to_null=True).cast(pl.Int64)
        return microseconds.cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(self.log.timezone)

    def _seconds(self, *columns: str) -> Numbers:
        if not has_times(self.log):
            return np.full(self.log.events.height, np.nan)
        times = pl.coalesce(name for name in columns if name in self.log.events.columns)
        return epoch_seconds(self.log.events.select(times).to_series())


def epoch_seconds(times: pl.Series) -> Numbers:
    """Return times as seconds since 1970, and NaN for null."""
    return np.asarray(times.dt.epoch("us").to_numpy() / 1e6)


def run_starts(ordered: Numbers) -> Numbers:
    """Return the positions at which a new value begins."""
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)])


def sample_of(among: Mask, most: int) -> Mask:
    """Return at most so many of some cases, at random but always the same."""
    rows = np.flatnonzero(among)
    if len(rows) <= most:
        return among
    chosen = np.zeros(len(among), bool)
    chosen[np.random.default_rng(0).choice(rows, most, replace=False, shuffle=False)] = True
    return chosen


def part_of(log: wb.EventLog, cases: Mask) -> wb.EventLog:
    """Return some cases for inner use. Unlike `subset`, it keeps the list of activities and gathers no values."""
    if cases.all():
        return log
    case_of = log.events["case"].to_numpy()
    is_kept = cases[case_of]
    numbers = pl.Series("case", (np.cumsum(cases) - 1)[case_of[is_kept]], pl.UInt32)
    status = replace(log.case_status, cases=log.case_status.cases.filter(cases))
    return replace(
        log,
        cases=log.cases.filter(cases),
        events=log.events.filter(is_kept).with_columns(numbers),
        status=status,
    )
