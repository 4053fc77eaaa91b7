"""What is predicted of a case, and for which of its prefixes that is still undecided."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import polars as pl

from workbench import CaseStatus, EventLog, InputError, conditions, renamed, stored
from workbench_learning.cases.encoding import PrefixEncoder, is_case_attribute
from workbench_learning.cases.prefixes import LENGTH, Prefixes

_NEVER_IN_HINDSIGHT = {"case", "activity", "timestamp", "start"}


@stored("workbench_learning.Question", upgrades=[renamed(where="outcome")])
@dataclass(frozen=True)
class CaseTarget:
    """Whether a case reaches an activity, meets a condition or lasts long. With none of these, how long it has left."""

    reaches: str | None = None
    outcome: str | None = None
    longer_than: str | None = None
    is_expression: bool = False
    """Whether the `outcome` only describes a polars expression. A file holds none, since that could run code."""

    @property
    def name(self) -> str:
        if self.reaches:
            return f"reaches {self.reaches}"
        if self.longer_than:
            return f"lasts over {self.longer_than}"
        return self.outcome or "remaining days"

    @property
    def is_remaining_time(self) -> bool:
        return self == CaseTarget()

    @property
    def text(self) -> str:
        """The outcome as a condition."""
        if self.reaches:
            return f"has {conditions.quote(self.reaches)}"
        return f"duration() > {self.longer_than}" if self.longer_than else self.outcome or ""


@stored("workbench_learning.Terms")
@dataclass(frozen=True, eq=False)
class Terms:
    """What an outcome names in the log that was learnt from, so that it can be read for a log that lacks some."""

    columns: pl.DataFrame
    """Its attributes, without rows."""
    values: dict[str, tuple[str, ...] | None]
    """Its activities and values, by column. None stands for any."""
    of_case: tuple[str, ...]
    """Its attributes that belong to a whole case. They may hold the label, so no model sees them."""

    @classmethod
    def of(cls, log: EventLog, condition: conditions.Condition) -> "Terms":
        names = sorted(condition.attributes - _NEVER_IN_HINDSIGHT)
        text = _squeezed(condition.text)
        values: dict[str, tuple[str, ...] | None] = {
            name: None if known is None else tuple(value for value in known if _squeezed(value) in text)
            for name, known in log.texts.items()
            if name in condition.attributes
        }
        values |= {"activity": tuple(sorted(condition.activities)), "case:case": None}
        columns = pl.DataFrame([_column(log, name).clear().alias(name) for name in names])
        return cls(columns, values, tuple(name for name in names if is_case_attribute(log, name)))

    def added_to(self, log: EventLog, in_hindsight: bool) -> EventLog:
        """Return a log that knows these terms. An attribute that has no value yet may get one with a later event."""
        cases, events, values = log.cases, log.events, dict(self.values)
        for name, dtype in self.columns.schema.items():
            if (in_hindsight and name in self.of_case) or not _column(log, name).count():
                bare = name.removeprefix("case:")
                spellings = {name} if bare in events.columns else {name, bare}
                events = events.with_columns(pl.lit(None, dtype).alias(spelling) for spelling in spellings)
                cases = cases.drop(bare, strict=False)
                values |= dict.fromkeys(spellings, values.get(name))
        return replace(log, cases=cases, events=events, status=log.case_status, unfiltered=values)


@stored("workbench_learning.Outlook", upgrades=[renamed(question="target", prefixes="encoder")])
@dataclass(frozen=True)
class CaseTask:
    """What a model of cases needs besides the model of rows."""

    target: CaseTarget
    encoder: PrefixEncoder
    of_case: bool
    """Whether the label rests on an attribute of the whole case, which a running one does not have yet."""
    hours: str | None = None
    holidays: tuple[date, ...] = ()
    terms: Terms | None = field(default=None, compare=False)
    concerned_only: bool = False
    """Whether a running case is ranked only once the outcome concerns it, as a deadline does once it is set off."""

    def outcome_in(self, log: EventLog, expression: pl.Expr | None = None) -> "Outcome | None":
        """Return the outcome as far as running cases can show it, or None if they cannot."""
        if self.target.is_expression:
            if expression is None or self.of_case or not self.terms:
                return None
            return Outcome(self.terms.added_to(log, False), expression)
        if self.terms:
            log = self.terms.added_to(log, self.of_case)
        elif self.of_case:
            return None
        else:  # In a model that was stored without terms, the outcome is one activity or one comparison.
            named = [self.target.reaches] if self.target.reaches else re.split("[=|]", self.target.text)[1:]
            log = replace(log, unfiltered=dict.fromkeys(log.texts, tuple(map(str.strip, named))))
        return Outcome(log, self.target.text, self.hours, self.holidays)


class Outcome:
    """A condition on the cases of a log, of which more becomes known with each event."""

    def __init__(
        self, log: EventLog, formula: str | pl.Expr, hours: str | None = None, holidays: tuple[date, ...] = ()
    ) -> None:
        self.log = log
        self.condition = conditions.read_condition(log, formula, hours, holidays)
        self._place = log.events.select(LENGTH).to_series()
        self._moments = Prefixes(log).moments

    def after(self, lengths: np.ndarray, until_now: bool = False) -> conditions.Verdict:
        """Return what is known of each case that still runs after so many events.

        Each is judged as of the last of those or, with `until_now` and if it is open, as of the log's now.
        """
        log, everyone = self.log, pl.Series(np.ones(len(lengths), bool))
        beginnings = log.subset(everyone, self._place <= pl.Series(lengths).gather(log.events["case"]))
        last = pl.Series(np.cumsum(log.lengths) - log.lengths + lengths - 1)
        now = self._moments.gather(last.set(pl.Series(lengths == 0), None))
        if until_now:
            now = pl.select(pl.when(log.is_open).then(pl.lit(log.now, now.dtype)).otherwise(now)).to_series()
        running = replace(beginnings, status=CaseStatus(log.now, everyone.to_frame("open"), ""))
        return self.condition.verdict(running, now=now)

    def rests_on(self, attributes: Collection[str]) -> bool:
        """Tell whether some attributes of whole cases settle it from the first event on, as only hindsight can."""
        if not attributes or not self.condition.text:
            return bool(attributes)
        log, firsts = self.log, self._place == 1
        repeated = [name for name in attributes if name in log.events.columns]
        of_cases = log.subset(log.cases_with(firsts))
        cases = of_cases.cases.with_columns(log.events.filter(firsts).select(repeated))
        moved = replace(of_cases, cases=cases, events=of_cases.events.drop(repeated), unfiltered=None)
        try:
            return Outcome(moved, self.condition.text).after(moved.lengths.clip(0, 1)).known.any()
        except InputError:  # The text speaks of an attribute's single events.
            return True

    def undecided_lengths(self) -> np.ndarray:
        """Return after how many events each case is still undecided. Once decided it stays so, hence bisection."""
        low, high = np.zeros_like(self.log.lengths), self.log.lengths
        while (is_sought := low < high).any():
            middle = (low + high + 1) // 2
            verdict = self.after(middle * is_sought)
            is_decided = (verdict.applies & verdict.known).to_numpy()
            low = np.where(is_sought & ~is_decided, middle, low)
            high = np.where(is_sought & is_decided, middle - 1, high)
        return low


def read_outcome(target: CaseTarget, prefixes: Prefixes, expression: pl.Expr | None) -> Outcome:
    """Return the outcome in the log that is learnt from, or say what is wrong with it."""
    if target.reaches:
        conditions.require_activities(prefixes.log, [target.reaches])
    if prefixes.hours and re.search(r"(?i)\d\s*[dw]", target.longer_than or ""):
        raise InputError(
            f"With `hours`, '{target.longer_than}' is unclear. Give it in working hours, such as 40h."
        )
    formula = target.text if expression is None else expression
    return Outcome(prefixes.log, formula, prefixes.hours, prefixes.holidays)


def _column(log: EventLog, name: str) -> pl.Series:
    """Return the column that `to_polars` calls so, or an empty one."""
    if name in log.events.columns:
        return log.events[name]
    return log.cases.get_column(name.removeprefix("case:"), default=pl.Series())


def _squeezed(text: str) -> str:
    """Return a text without what its spelling in a condition may change: capitals, spaces and quotes."""
    return re.sub(r"[\s\"'`]", "", text.casefold())
