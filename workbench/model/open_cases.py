"""Which of a log's cases are still open, recognised by how long other cases rested where they rest."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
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
MIN_OPEN = 2
"""The case of a log's very last event has not waited at all, so one case is no sign that the log was cut."""
FEW = 0.2
"""A share that is next to none."""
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
    """Return the visits of a sample of the cases. It goes by their ids, so partitions give that of the whole log."""
    is_sampled = log.cases["case"].hash(0).to_numpy() % max(all_events, 1) < SAMPLE_EVENTS
    visits = _visits(log, np.flatnonzero(is_sampled))
    is_usable = np.isfinite(visits["time"]) & (visits["is_last"] | np.isfinite(visits["wait"]))
    return pl.DataFrame({name: column[is_usable] for name, column in visits.items()})


@dataclass(frozen=True, eq=False)
class Patience:
    """How long a case may rest in a state and still be expected to go on, by what other cases did there.

    A state is a case's last activity together with the set of all that it has had. Where that is rare, it is the last
    activity alone.
    """

    last_moment: datetime | None
    visits: pl.DataFrame
    """What `sample_visits` gives for the whole log."""

    def judge(self, log: "EventLog") -> pl.Series:
        """Return for each case of a log or a partition what `CaseStatus.cases` holds."""
        flags = np.full(log.cases.height, np.nan)
        if self.last_moment is not None:
            now, visits = (
                round(self.last_moment.timestamp() * 1e6),
                {column.name: column.to_numpy() for column in self.visits},
            )
            cases = np.flatnonzero(log.lengths)
            rows = np.cumsum(log.lengths)[cases] - 1
            activities, (_, times) = _activities(log, rows), _times(log, rows)
            reach, is_final = _by_activity(visits, _codes(log), np.flatnonzero(np.bincount(activities)))
            flags[cases[is_final[activities]]] = False
            recent = cases[now - times < reach[activities]]
            flags[recent[_go_on(_visits(log, recent), visits, now)]] = True
            flags[cases[log.is_running[rows].to_numpy() & (now - times < _reach(visits["work"]))]] = True
        return pl.Series(flags, nan_to_null=True).cast(pl.Boolean)

    def status(self, flags: pl.Series, all_open: int) -> CaseStatus:
        """Return the status of what `judge` gave. `all_open` counts the open cases of all partitions."""
        if all_open < MIN_OPEN:
            flags = flags.set(flags.fill_null(False), None)
        return CaseStatus(self.last_moment, flags.to_frame("open"), _RECOGNISED)


def _by_activity(
    visits: Visits, codes: NDArray[Any], wanted: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return how long a case may rest after each activity at most, and whether that activity is final."""
    reach, is_final = np.zeros(len(codes)), np.zeros(len(codes), bool)
    for activity in wanted:
        waits = visits["wait"][visits["activity"] == codes[activity]]
        is_final[activity] = np.isnan(waits).sum() > FINAL * len(waits)
        reach[activity] = 0 if is_final[activity] else _reach(waits)
    return reach, is_final


def _go_on(recent: Visits, visits: Visits, now: float) -> NDArray[np.bool_]:
    """Tell for each of some recent cases whether it has rested so briefly that it is likely to go on."""

    def patience(alike: NDArray[np.bool_]) -> float:
        return _patience(now - visits["time"][alike], visits["wait"][alike])

    after_activity = cache(lambda activity: patience(visits["activity"] == activity))

    def in_state(state: int, activity: int) -> float:
        alike = visits["state"] == state
        needed = MIN_STOPS if visits["is_last"][alike].all() else MIN_VISITS
        return patience(alike) if alike.sum() >= needed else after_activity(activity)

    states, activities, times = (recent[name][recent["is_last"]] for name in ("state", "activity", "time"))
    _, first, position = np.unique(states, return_index=True, return_inverse=True)
    limits = np.array([in_state(states[row], activities[row]) for row in first])
    return np.less(now - times, limits[position])


def _patience(ages: NDArray[Any], waits: NDArray[Any]) -> float:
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
    """Tell whether it is the latest visits that stop, with nearly none of them overtaken by a later one."""
    latest = ages <= ages[stops].max()
    return bool(stops[latest].mean() > 1 - FEW and not latest.all())


def _reach(times: NDArray[Any]) -> float:
    """Return how long the next of some times may be: the more they scatter, the further beyond the longest."""
    known = np.sort(times[np.isfinite(times)])
    return float(known[-1] + 2 * (known[-1] - known[len(known) // 2])) if len(known) else 0


def _codes(log: "EventLog") -> NDArray[np.uint64]:
    """Return a number for each activity that is the same in every partition."""
    return pl.Series(log.activities, dtype=pl.String).hash(0).to_numpy()


def _activities(log: "EventLog", rows: NDArray[Any]) -> NDArray[Any]:
    return log.events["activity"].to_physical()[rows].to_numpy()


def _times(log: "EventLog", rows: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the microseconds that some events took, and when each ended or else began."""
    start, end = (
        log.events[name][rows].dt.epoch("us").to_numpy().astype(float)
        if name in log.events
        else np.full(len(rows), np.nan)
        for name in ("start", "timestamp")
    )
    return end - start, np.where(np.isnan(end), start, end)


def _visits(log: "EventLog", cases: NDArray[Any]) -> Visits:
    """Return the events of some cases, with the `state` after each, the `wait` for the next, and which `is_last`."""
    lengths = log.lengths[cases]
    first = np.repeat(np.cumsum(lengths) - lengths, lengths)
    rows = np.repeat(np.cumsum(log.lengths)[cases] - lengths, lengths) + np.arange(len(first)) - first
    activities, (work, time) = _activities(log, rows), _times(log, rows)
    codes, added = _codes(log)[activities], np.zeros(len(rows), np.uint64)
    _, new = np.unique(first * len(log.activities) + activities, return_index=True)
    added[new] = codes[new]
    seen = np.cumsum(added)
    state = seen - (seen - added)[first] + codes // 2  # A sum of codes stands for a set.
    is_last = np.diff(first, append=-1) != 0
    wait = np.where(is_last, np.nan, np.diff(time, append=np.nan).clip(0))
    return {"activity": codes, "state": state, "time": time, "work": work, "wait": wait, "is_last": is_last}
