"""Which of a log's cases are still open, recognised by how long other cases rested where they rest."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench.model.survival import Survival
from workbench.storage.stored_types import stored

if TYPE_CHECKING:
    from workbench.model.log import EventLog

Visits = dict[str, NDArray[Any]]
"""Columns with a row for each event, in numpy since that is quickest on the few rows of a small log."""

SAMPLE_EVENTS = 50_000
"""About how many events of a large log show how long its cases wait."""
MIN_VISITS, MIN_STOPS = 20, 3
"""How often cases must have been in a state for it to say more than its last activity; fewer if none went on."""
STATE_BITS = 64
"""How many of the commonest activities a state tells apart."""
MIN_OPEN = 2
"""The case of a log's very last event has not waited at all, so one case is no sign that the log was cut."""
FEW = 0.2
"""A share that is next to none."""
CHANCE = 1e-5
"""How unlikely it must be that the visits which stop are the latest just by chance."""
FINAL = 0.9
"""An activity that is a case's last more often than this ends it."""

_RECOGNISED = "cases that got as far usually go on. The reader's option `ends` sets what ends a case"


@stored("workbench.CaseStatus")
@dataclass(frozen=True, eq=False)
class CaseStatus:
    """Which cases are open at a log's `now`, and why."""

    now: datetime | None
    cases: pl.DataFrame
    """Whether each is `open`. Null stands for a case that counts as finished, though others went on from there."""
    reason: str


def sample_visits(log: "EventLog", all_events: int) -> pl.DataFrame:
    """Return the events of a sample of the cases, each with the `wait` for the next. Times are in microseconds.

    The sample goes by the cases' ids, so partitions give that of the whole log.
    """
    is_sampled = log.cases["case"].hash(0).to_numpy() / 2**64 * all_events < SAMPLE_EVENTS
    rows = np.flatnonzero(np.repeat(is_sampled, log.lengths))
    cases, activities = log.events["case"].to_numpy()[rows], _activities(log)[rows]
    is_new = np.zeros(len(rows), bool)
    is_new[np.unique(cases.astype(np.int64) * len(log.activities) + activities, return_index=True)[1]] = True
    (work, time), is_last = _times(log, rows), np.diff(cases, append=-1) != 0
    wait = np.where(is_last, np.nan, np.diff(time, append=np.nan).clip(0))
    columns = {"activity": _codes(log)[activities], "is_new": is_new, "is_last": is_last}
    return pl.DataFrame(columns | {"time": time, "work": work, "wait": wait})


@dataclass(frozen=True, eq=False)
class OpenCaseEstimator:
    """Tells open cases by how long other cases rested in the same state before they went on.

    A state is a case's last activity together with which of the 64 commonest it has had. Where that is rare, it is the
    last activity alone.
    """

    last_moment: datetime | None
    visits: pl.DataFrame
    """What `sample_visits` gives for the whole log."""

    @cached_property
    def _common(self) -> NDArray[np.uint64]:
        """The codes of the activities that states tell apart, each by one bit."""
        counts = self.visits["activity"].value_counts().sort("count", "activity", descending=True)
        return counts["activity"].head(STATE_BITS).to_numpy()

    def _bits(self, codes: NDArray[np.uint64]) -> NDArray[np.uint64]:
        order = np.argsort(self._common)
        place = order[np.searchsorted(self._common[order], codes).clip(max=len(order) - 1)]
        bits: NDArray[np.uint64] = np.uint64(1) << place.astype(np.uint64)
        bits[self._common[place] != codes] = 0
        return bits

    @cached_property
    def _usable(self) -> Visits:
        """The visits that have their times, with the activities `seen` until each."""
        visits = {column.name: column.to_numpy() for column in self.visits}
        total = np.cumsum(self._bits(visits["activity"]) * visits["is_new"])
        before_case = np.append(np.zeros(1, np.uint64), total[visits["is_last"]])
        visits["seen"] = total - before_case[np.cumsum(visits["is_last"]) - visits["is_last"]]
        is_usable = np.isfinite(visits["time"]) & (visits["is_last"] | np.isfinite(visits["wait"]))
        return visits if is_usable.all() else {name: column[is_usable] for name, column in visits.items()}

    def flags(self, log: "EventLog") -> pl.Series:
        """Return for each case of a log or a partition what `CaseStatus.cases` holds."""
        flags, cases = np.full(log.cases.height, np.nan), np.flatnonzero(log.lengths)
        if self.last_moment is not None and self.visits.height and len(cases):
            now, visits = round(self.last_moment.timestamp() * 1e6), self._usable
            rows, codes, activities = np.cumsum(log.lengths)[cases] - 1, _codes(log), _activities(log)
            last, ages = activities[rows], now - _times(log, rows)[1]
            seen = np.bitwise_or.reduceat(self._bits(codes)[activities], rows + 1 - log.lengths[cases])
            for activity in np.flatnonzero(np.bincount(last)):
                here, alike = (
                    np.flatnonzero(last == activity),
                    np.flatnonzero(visits["activity"] == codes[activity]),
                )
                if visits["is_last"][alike].sum() > FINAL * len(alike):
                    flags[cases[here]] = False
                else:
                    others = now - visits["time"][alike], visits["wait"][alike], visits["seen"][alike]
                    flags[cases[here[_likely_to_go_on(ages[here], seen[here], *others)]]] = True
            if log.is_running.any():
                flags[
                    cases[log.is_running[rows].to_numpy() & (ages < _longest_plausible(visits["work"]))]
                ] = True
        return pl.Series(flags, nan_to_null=True).cast(pl.Boolean)

    def status(self, flags: pl.Series, all_open: int) -> CaseStatus:
        """Return the status of some `flags`. `all_open` counts the open cases of all partitions."""
        if all_open < MIN_OPEN:
            flags = flags.set(flags.fill_null(False), None)
        return CaseStatus(self.last_moment, flags.to_frame("open"), _RECOGNISED)


def _likely_to_go_on(
    rests: NDArray[Any], states: NDArray[Any], ages: NDArray[Any], waits: NDArray[Any], seen: NDArray[Any]
) -> NDArray[np.bool_]:
    """Tell which cases that rest after one activity are likely to go on. The last three describe the visits to it."""
    goes_on = np.zeros(len(rests), bool)
    recent = np.flatnonzero(rests < _longest_plausible(waits))
    in_any_state = cache(lambda: _rest_limit(ages, waits))

    def in_state(state: int) -> float:
        alike = seen == state
        needed = MIN_STOPS if np.isnan(waits[alike]).all() else MIN_VISITS
        return _rest_limit(ages[alike], waits[alike]) if alike.sum() >= needed else in_any_state()

    distinct, _ = np.unique(states[recent], return_counts=True)  # With counts it sorts, which is quicker.
    limits = np.array([in_state(state) for state in distinct])
    goes_on[recent] = rests[recent] < limits[np.searchsorted(distinct, states[recent])]
    return goes_on


def _rest_limit(ages: NDArray[Any], waits: NDArray[Any]) -> float:
    """Return the rest after which a case has more likely ended than not. A visit that none followed has no wait.

    Kaplan-Meier gives the share that still rests after each time, and where that levels off is the share that stays for
    good. So a case is likely to go on while more than twice that share still rests.
    """
    stops = np.isnan(waits)
    if stops.all():
        return 0
    if not stops.any() or _is_queue(ages, stops):
        return np.inf
    rests = Survival.of(np.where(stops, ages, waits), stops)
    horizon = np.sort(ages)[-(len(ages) // 20 + 2) :][0]  # The few oldest alone would not bear an estimate.
    staying = rests.remaining[rests.times <= horizon].min(initial=1)
    long_rest = np.sort(ages[stops])[stops.sum() // 2]
    still_falls = (waits > long_rest).sum() >= FEW * (ages[stops] >= long_rest).sum()
    if staying < FEW and still_falls:
        return np.inf
    return 0 if staying >= 0.5 else float(rests.times[np.argmax(rests.remaining <= 2 * staying)])


def _is_queue(ages: NDArray[Any], stops: NDArray[np.bool_]) -> bool:
    """Tell whether it is the latest visits that stop, beyond chance, and nearly none was overtaken by a later one."""
    latest, stopped = int((ages <= ages[stops].max()).sum()), int(stops.sum())
    if stopped <= (1 - FEW) * latest:
        return False
    drawn = np.arange(stopped)
    return bool(np.prod((latest - drawn) / (len(ages) - drawn)) < CHANCE)


def _longest_plausible(times: NDArray[Any]) -> float:
    """Return how long the next of some times may be: the more they scatter, the further beyond the longest."""
    known = np.sort(times[np.isfinite(times)])
    return float(known[-1] + 2 * (known[-1] - known[len(known) // 2])) if len(known) else 0


def _codes(log: "EventLog") -> NDArray[np.uint64]:
    """Return a number for each activity that is the same in every partition."""
    return pl.Series(log.activities, dtype=pl.String).hash(0).to_numpy()


def _activities(log: "EventLog") -> NDArray[Any]:
    return log.events["activity"].to_physical().to_numpy()


def _times(log: "EventLog", rows: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the microseconds that some events took, and when each ended or else began."""
    start, end = (
        log.events[name][rows].dt.epoch("us").to_numpy().astype(float)
        if name in log.events
        else np.full(len(rows), np.nan)
        for name in ("start", "timestamp")
    )
    return end - start, np.where(np.isnan(end), start, end)
