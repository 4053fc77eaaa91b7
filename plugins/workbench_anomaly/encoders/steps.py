"""A log as arrays: its events, with one more step for the end of each case, or for the rest of an open one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import cast

import numpy as np
import polars as pl

from workbench import EventLog, InputError, Timing, columns
from workbench_anomaly.patches import Integers

EDGE, UNKNOWN, EMPTY, NOT_YET = -1, -2, -3, -4
"""The codes of what lies outside a case, of a value that the normal log lacks, of a missing one, and of what an open
case may still bring: its next step, or a value that is filled in when the case or the event ends.
"""
WAIT, WORK = "\0wait", "\0work"
"""Two amounts under names that no attribute has."""
NEIGHBOURS = 3
"""So many steps before and after an activity are its context."""


@dataclass(frozen=True, eq=False)
class Steps:
    log: EventLog
    activities: Sequence[str]
    """The names that the codes stand for."""
    hours: str | None
    holidays: tuple[date, ...]

    @cached_property
    def timing(self) -> Timing | None:
        return Timing.if_timed(self.log, self.hours, self.holidays)

    @cached_property
    def lengths(self) -> Integers:
        return np.bincount(self.log.events["case"].to_numpy(), minlength=self.log.cases.height) + 1

    @cached_property
    def case(self) -> Integers:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def place(self) -> Integers:
        """How many steps of its case come before each."""
        return np.arange(len(self.case)) - (np.cumsum(self.lengths) - self.lengths)[self.case]

    @cached_property
    def _remaining(self) -> Integers:
        return self.lengths[self.case] - 1 - self.place

    @cached_property
    def _events(self) -> pl.Series:
        """Each step's row in the log's events, or null."""
        return pl.Series(np.arange(len(self.case)) - self.case).set(pl.Series(self._remaining == 0), None)

    @cached_property
    def activity(self) -> Integers:
        return self.codes("activity", self.activities)

    def column(self, name: str) -> pl.Series:
        """Return an attribute or a span in seconds. That of a case stands at its first step."""
        if name in (WAIT, WORK):
            return self._seconds(name).gather(self._events)
        if name in self.log.events.columns:
            return self.log.events[name].gather(self._events)
        firsts = pl.Series(self.case).set(pl.Series(self.place > 0), None)
        return self.log.cases[name.removeprefix("case:")].gather(firsts)

    def _seconds(self, span: str) -> pl.Series:
        """Return each event's wait or work. One that rests on a missing time is null, so that it is no surprise."""
        if self.timing is None:
            return pl.repeat(None, self.log.events.height, dtype=pl.Float64, eager=True)
        return self.timing.event_waits() if span == WAIT else self.timing.event_work()

    def codes(self, name: str, known: Sequence[str]) -> Integers:
        """Return each step's value of an attribute as its position among the known ones, or as a negative code."""
        text = columns.texts(self.column(name), known)
        positions = text.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Int32).fill_null(UNKNOWN)
        codes = np.where(text.is_null().to_numpy(), EMPTY, positions.to_numpy())
        codes[self._remaining == 0] = EDGE
        if self.log.is_open.any():
            is_to_come = (codes == EDGE) | ((codes == EMPTY) & self._may_be_filled_in(name))
            codes[self.log.is_open.to_numpy()[self.case] & is_to_come] = NOT_YET
        return codes.astype(np.int32)

    def _may_be_filled_in(self, name: str) -> np.ndarray:
        """Tell for each step whether an attribute may yet get its value: that of a whole case, or of running work."""
        if name not in self.log.events.columns:
            return np.equal(self.place, 0)
        case, values = self.log.events["case"], self.log.events[name]
        if not ((case == case.shift()) & values.ne_missing(values.shift())).any():
            return np.ones(len(self.case), bool)  # Tables repeat a case's attribute in each of its rows.
        return self.log.is_running.gather(self._events).fill_null(False).to_numpy()

    def shifted(self, codes: Integers, back: int) -> Integers:
        """Return the code of the step so many before each in its case, or after it if that is negative."""
        within = self.place >= back if back > 0 else self._remaining >= -back
        return np.where(within, np.roll(codes, back), np.int32(EDGE))

    def order_rows(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return each activity with the three before it and the set of all before it; and with the three after it."""
        before = after = pl.DataFrame({"value": self.activity})
        for k in range(1, NEIGHBOURS + 1):
            before = before.with_columns(pl.Series(str(k), self.shifted(self.activity, k)))
            after = after.with_columns(pl.Series(str(k), self.shifted(self.activity, -k)))
        return before.with_columns(done=self._activities_done()), after

    def category_rows(self, name: str, values: list[str]) -> list[pl.DataFrame]:
        """Return an attribute with its activity and its value one step before; and the same for one step after."""
        codes = self.codes(name, values)
        rows = pl.DataFrame({"value": codes, "activity": self.activity})
        return [rows.with_columns(near=self.shifted(codes, back)) for back in (1, -1)]

    def amount_rows(self, name: str) -> pl.DataFrame:
        """Return an amount with its activity and, for a wait, with the activity before."""
        column = self.column(name)
        if not column.dtype.is_numeric() and column.count():
            raise InputError(
                f"The attribute '{name}' held numbers in the normal log, but not here. Correct or `ignore` it."
            )
        size = columns.numbers(column.to_frame("amount"), ["amount"]).to_series().abs()
        rows = pl.DataFrame({"value": size, "activity": self.activity})
        return rows.with_columns(previous=self.shifted(self.activity, 1)) if name == WAIT else rows

    def _activities_done(self) -> Integers:
        """Return a hash of the set of activities before each step: the sum of a random number for each."""
        case_and_activity = self.case * (len(self.activities) - NOT_YET) + self.activity - NOT_YET
        first = pl.Series(case_and_activity).is_first_distinct().to_numpy()
        keys = (self.activity + 4).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        keys = (keys ^ keys >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9) * first
        sums = np.cumsum(keys) - keys
        return cast(Integers, sums - sums[np.arange(len(sums)) - self.place])
