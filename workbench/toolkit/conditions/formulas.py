"""What a text is read into: a condition or a measure, and what each gives on a log or a partition."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import polars as pl

from workbench.model.log import EventLog
from workbench.toolkit.conditions.scope import Clock, Scope

Kind = Literal["number", "duration", "time", "text", "truth"]
Selection = Callable[[Scope], pl.Series]
"""Tells for each event whether it is meant."""


@dataclass(frozen=True, eq=False)
class Verdict:
    """What a condition says of each case. Its yes and no have no nulls."""

    holds: pl.Series
    """As far as the log goes. These are the cases that a filter keeps."""
    known: pl.Series
    """Whether that stays so, however an open case goes on."""
    applies: pl.Series
    """Whether the question arises: a deadline does not concern a case that never set it off."""
    late: pl.Series | None = None
    """For a deadline, whether it was broken by coming late rather than not at all."""
    overdue: pl.Series | None = None
    """For a deadline, the seconds on its clock by which it was missed, or is so far. Negative while time is left."""
    due: pl.Series | None = None
    """For a deadline, when it falls due in the cases that are pending."""

    @property
    def met(self) -> pl.Series:
        return self.applies & self.known & self.holds

    @property
    def broken(self) -> pl.Series:
        return self.applies & self.known & ~self.holds

    @property
    def pending(self) -> pl.Series:
        return self.applies & ~self.known


@dataclass(frozen=True, eq=False)
class Values:
    """What a measure gives for each case or each event. Durations are seconds, and times are in the log's zone."""

    series: pl.Series
    final: pl.Series | None = None
    """Whether a case's value stays so. None if all do."""
    at_least: pl.Series | None = None
    """What an open case has reached of a measure that can only grow, such as its age for `duration`."""


@dataclass(frozen=True, eq=False)
class Formula:
    _: KW_ONLY
    per_event: bool = False
    """Whether it speaks of single events. A condition that does holds for a case if it does for any of its events."""
    text: str = ""
    """How it is written, with its working hours. A polars expression has none."""
    attributes: frozenset[str] = frozenset()
    """The columns that it names, spelled as by `to_polars`."""
    activities: frozenset[str] = frozenset()
    """The activities that it names."""


@dataclass(frozen=True, eq=False)
class Condition(Formula):
    judge: Callable[[Scope], Verdict]
    select: Selection
    _: KW_ONLY
    measured: Selection | None = None
    """The events that have the values which it compares, if not all."""
    parts: tuple["Condition", ...] = ()
    """The conditions that `and` or `or` join in it, or that follows its `then`."""

    def verdict(self, log: EventLog, now: pl.Series | None = None) -> Verdict:
        """Return what it says of each case: as of the log's `now`, or of a time for each case."""
        return self.judge(Scope(log, moments=now))

    def events(self, log: EventLog) -> pl.Series:
        """Tell for each event whether it meets the condition, as after `has event with`."""
        return self.select(Scope(log))

    def concerns(self, log: EventLog) -> pl.Series:
        """Tell for each event whether it has the values that the condition compares."""
        return self.measured(Scope(log)) if self.measured else pl.repeat(True, log.events.height, eager=True)


@dataclass(frozen=True, eq=False)
class Measure(Formula):
    kind: Kind
    evaluate: Callable[[Scope], Values]
    _: KW_ONLY
    column: str = ""
    """The column whose values it gives, if it does."""
    clock: Clock | Literal["days"] | None = None
    """For a length of time, the clock on which to measure what is compared with it."""
    selection: Selection | None = None
    """The events whose times it gives, if it is just the name of their activity."""
    period: str = ""
    """For the year, the month or the like of a time: which of them."""
    condition: Condition | None = None
    """The condition whose truth it is."""
    in_working_hours: bool = False

    def values(self, log: EventLog) -> Values:
        return self.evaluate(Scope(log))
