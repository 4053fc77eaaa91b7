"""A log's cases in the order in which they started, and how far the log's two ends distort them."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

import workbench as wb
from workbench.toolkit import Floats, Integers
from workbench_diagnose.shared.arrays import epoch_seconds
from workbench_diagnose.shared.recency import STRAY, TOLERANCE, age_without_bias, fair_count

MIN_OPEN = 20
MIN_STARTS = 4
"""With fewer different starts, no stretch of time can be compared with another."""


@dataclass(frozen=True, eq=False)
class CaseOrder:
    """Arrays are by a case's position in this order. Times are seconds since 1970."""

    log: wb.EventLog
    timing: wb.Timing | None
    cases: Integers
    """Each position's row of `log.cases`."""
    starts: pl.Series | None
    """None where the order is that of the file."""

    @classmethod
    def of(cls, log: wb.EventLog, timing: wb.Timing | None) -> "CaseOrder":
        """Return the cases by their starts, without those that have none. If starts tell no order, the file does."""
        if timing is not None:
            never = np.iinfo(np.int64).max
            firsts = log.spans["start"].dt.epoch("us").fill_null(never).to_numpy()
            cases = np.argsort(firsts, kind="stable")[: np.count_nonzero(firsts < never)]
            if np.count_nonzero(np.diff(firsts[cases])) + 1 >= MIN_STARTS:
                return cls(log, timing, cases, log.spans["start"].gather(cases))
        return cls(log, timing, np.arange(log.cases.height), None)

    def __len__(self) -> int:
        return len(self.cases)

    @cached_property
    def times(self) -> Floats:
        """When each case started. In the order of the file, its position stands for that."""
        return np.arange(len(self), dtype=float) if self.starts is None else epoch_seconds(self.starts)

    @cached_property
    def event_positions(self) -> Integers:
        """The position of each event's case, or -1."""
        positions = np.full(self.log.cases.height, -1)
        positions[self.cases] = np.arange(len(self))
        return np.asarray(positions[self.log.events["case"].to_numpy()])

    @cached_property
    def event_ages(self) -> Floats:
        """How long after its case's start each event ended; 0 where that is unknown."""
        if self.timing is None or self.starts is None:
            return np.zeros(self.log.events.height)
        ages: Floats = epoch_seconds(self.timing.events["end"]) - self.times[self.event_positions]
        return np.where(np.isnan(ages), 0, ages)

    @cached_property
    def durations(self) -> Floats:
        """How long each case has lasted up to its last event."""
        return self.latest(np.ones(self.log.events.height, bool))

    def latest(self, events: NDArray[np.bool_]) -> Floats:
        """Return how long after its start each case had the last of the chosen events; 0 if it has none."""
        longest = np.zeros(len(self) + 1)
        np.maximum.at(longest, self.event_positions[events], self.event_ages[events])
        return longest[:-1]

    @cached_property
    def usable_events(self) -> Integers:
        """The rows of the events of the usable cases, by position."""
        cases = self.cases[self.is_usable]
        lengths = self.log.lengths[cases]
        shifts = self.log.offsets[cases + 1] - np.cumsum(lengths)
        return np.asarray(np.arange(lengths.sum()) + np.repeat(shifts, lengths))

    @cached_property
    def usual_duration(self) -> float:
        return float(np.median(self.durations))

    @cached_property
    def is_open(self) -> NDArray[np.bool_]:
        return self.log.is_open.to_numpy()[self.cases]

    @cached_property
    def was_cut(self) -> bool:
        """Whether many of its latest cases are open, so that it does not hold finished cases only."""
        latest = self.is_open[self.times >= self.end - self.usual_duration]
        return bool(latest.sum() >= max(MIN_OPEN, len(latest) / 5))

    @cached_property
    def end(self) -> float:
        """Until when the log tells of its cases."""
        latest = np.quantile(self.times[self.event_positions] + self.event_ages, 1 - STRAY)
        return float(max(latest, self.times[-1]))

    @cached_property
    def is_usable(self) -> NDArray[np.bool_]:
        """Whether each case is one that the log would hold, and hold whole, had it started at any other time."""
        if self.starts is None:
            usable = ~self.is_open & (self.log.lengths > 0)
            return usable & ~self._is_cut_off()
        return ~self._is_fragment() & ~self._is_early_and_sparse()

    def _activities_at(self, rows: Integers) -> Integers:
        codes = self.log.events["activity"].to_physical().to_numpy()
        return np.asarray(codes[rows[self.cases].clip(0, len(codes) - 1)], np.int64)

    def _is_fragment(self) -> NDArray[np.bool_]:
        """Tell the early cases that begin as later ones do not: they were under way when the log began."""
        first = self._activities_at(self.log.offsets[:-1])
        is_early = self.times < self.times[0] + np.quantile(self.durations, 1 - TOLERANCE)
        is_early[len(self) // 2 :] = False
        usual = np.bincount(first[~is_early], minlength=len(self.log.activities)) / (~is_early).sum()
        return np.asarray(is_early & (usual[first] < TOLERANCE))

    def _is_early_and_sparse(self) -> NDArray[np.bool_]:
        """Tell the cases from before any ended, if they are sparse: an export by closing date has only the slow."""
        opening = np.quantile(self.times + self.durations, TOLERANCE)
        is_early = self.times < opening
        span = min(opening - self.times[0], self.times[-1] - opening)
        before, after = np.diff(np.searchsorted(self.times, [opening - span, opening, opening + span]))
        is_sparse = before * (opening - self.times[0]) > 1.5 * is_early.sum() * span or after > 1.5 * before
        return is_early & bool(span > 0 and is_sparse)

    def _is_cut_off(self) -> NDArray[np.bool_]:
        """Tell the last cases of a log without times, if many stop at various activities at which others go on."""
        last = self._activities_at(self.log.offsets[1:] - 1)
        half = len(self) // 2
        usual = np.bincount(last[:half], minlength=len(self.log.activities)) / max(half, 1)
        stops_early = usual[last] < TOLERANCE
        excess = np.cumsum(stops_early[::-1] - (stops_early[:half].sum() / max(half, 1) + 0.1))
        tail = 2 * (int(excess.argmax()) + 1)  # The slowest are unfinished long before many are.
        is_last = np.arange(len(self)) >= max(half, len(self) - tail)
        stops = np.bincount(last[is_last & stops_early])
        return is_last & bool(excess.max() > 5 and stops.max(initial=0) < 0.75 * stops.sum())

    def settled(
        self, positions: Integers, scores: Floats, observed_after: Floats, is_share: bool
    ) -> NDArray[np.bool_]:
        """Tell which of a figure's cases started early enough for the log's end not to distort it.

        A log that was cut at some moment lacks what a late case would show after it. One that holds only finished cases
        lacks the slow among the late ones. Earlier cases tell how much time either takes to stop mattering.

        Args:
            positions: The cases that have the figure, in order.
            scores: Their values, from 0 to 1.
            observed_after: How long after its start each case showed its value; NaN if by showing nothing.
            is_share: Whether it takes a case to have something for its value to count.
        """
        if self.starts is None:
            return np.ones(len(positions), bool)
        needed = 0.0
        for part in np.array_split(np.arange(0, len(positions), 1 + len(positions) // 6000), 3):
            shown = observed_after[part][~np.isnan(observed_after[part])]
            if len(shown):
                unseen = min(TOLERANCE * len(part) / len(shown), 0.1) if is_share else 2 * TOLERANCE
                needed = max(needed, np.sort(shown)[int((1 - unseen) * (len(shown) - 1))])
            if not self.was_cut:
                needed = max(needed, age_without_bias(self.durations[positions[part]], scores[part]))
        ages = self.end - self.times[positions]
        is_open, lacks = self.is_open[positions], np.isnan(observed_after)
        is_old = ages >= 3 * needed
        # Some cases end without it, or are stuck without it for good.
        if any((lacks & cases).sum() > TOLERANCE * cases.sum() for cases in (~is_open, is_old)):
            return ages >= needed
        # What nearly every case gets, a recent open one has yet to get. Even a few would look like a change.
        return np.asarray((ages >= needed) & ~(is_open & lacks & ~is_old))

    def before_undecided(self, is_pending: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Tell all cases but the recent ones of which many are undecided. The first decided are not like the rest."""
        if self.starts is None or self.is_open.all():
            return np.ones(len(self), bool)
        is_old = self.end - self.times > np.quantile(self.durations[~self.is_open], 1 - TOLERANCE)
        return np.asarray(is_old | (np.arange(len(self)) < fair_count(is_pending, 2 * TOLERANCE)))

    def time_at(self, position: int) -> datetime | None:
        return None if self.starts is None else self.starts[position]

    def condition(self, first: int, stop: int) -> str:
        """Return the condition that selects the cases from one position up to another. Neither may split a tie."""
        if self.starts is None:
            return f"{wb.conditions.word(self.log, 'position')} between {first + 1} and {stop}"
        started = wb.conditions.word(self.log, "started")
        since = f"{started} >= {self._boundary(first)}" if first else ""
        until = f"{started} < {self._boundary(stop)}" if stop < len(self) else ""
        return wb.conditions.all_of(since, until)

    def _boundary(self, position: int) -> str:
        """Return a case's start as a condition writes it. A date is enough where it is the first of its day."""
        assert self.starts is not None
        previous: datetime = self.starts[position - 1]
        start: datetime = self.starts[position]
        if previous.date() < start.date():
            return wb.conditions.literal(start.date())
        return start.isoformat(
            " ", "microseconds" if previous.microsecond or start.microsecond else "seconds"
        )
