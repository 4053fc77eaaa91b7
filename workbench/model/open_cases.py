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

SAMPLE_EVENTS = 50_000
"""About how many events of a large log show how long its cases wait."""
MIN_VISITS, MIN_STOPS = 20, 3
"""How often cases must have been in a state for it to say more than its last activity; fewer if none went on."""
MIN_OPEN = 2
"""The case of a log's very last event has not waited at all, so one case is no sign that the log was cut."""
FEW = 0.2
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
    return _visits(log, np.flatnonzero(is_sampled))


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
        flags = pl.repeat(None, log.cases.height, dtype=pl.Boolean, eager=True)
        if self.last_moment is None:
            return flags
        now = pl.Series([self.last_moment]).dt.epoch("us").item()
        visits = self.visits.filter(pl.col("wait").is_not_null() | pl.col("is_last")).drop_nulls("time")
        visits = visits.with_columns(age=now - pl.col("time"))
        usual = visits.group_by("activity").agg(reach=_reach("wait"), is_final=pl.mean("is_last") > FINAL)
        stops = _events(log, _bounds(log)[1:][log.lengths > 0] - 1).join(usual, "activity", "left")
        stops = stops.with_columns(age=now - pl.col("time"))
        flags = flags.scatter(stops.filter("is_final")["case"], False)

        recent = stops.filter(~pl.col("is_final"), pl.col("age") < pl.col("reach"))["case"].sort()
        resting = _visits(log, recent.to_numpy()).filter("is_last")
        limits = _limits(visits, resting)
        flags = flags.scatter(resting.filter(now - pl.col("time") < limits)["case"], True)
        longest_work = visits.select(_reach("work")).item() or 0
        return flags.scatter(stops.filter("is_running", pl.col("age") < longest_work)["case"], True)

    def status(self, flags: pl.Series, all_open: int) -> CaseStatus:
        """Return the status of what `judge` gave. `all_open` counts the open cases of all partitions."""
        if all_open < MIN_OPEN:
            flags = flags.set(flags.fill_null(False), None)
        return CaseStatus(self.last_moment, flags.to_frame("open"), _RECOGNISED)


def _limits(visits: pl.DataFrame, resting: pl.DataFrame) -> pl.Series:
    """Return how long each of the resting cases may rest."""
    columns = {name: visits[name].to_numpy() for name in ("state", "activity", "age", "wait")}

    def limit(state: int, activity: int) -> float:
        alike = columns["state"] == state
        count, went_on = alike.sum(), np.isfinite(columns["wait"][alike]).any()
        if count < (MIN_VISITS if went_on else MIN_STOPS):
            return limit_after(activity)
        return _patience(columns["age"][alike], columns["wait"][alike])

    @cache
    def limit_after(activity: int) -> float:
        alike = columns["activity"] == activity
        return _patience(columns["age"][alike], columns["wait"][alike])

    states = resting.select("state", "activity").unique()
    limits = pl.Series([limit(*row) for row in states.iter_rows()], dtype=pl.Float64)
    return resting["state"].replace_strict(states["state"], limits, return_dtype=pl.Float64)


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


def _reach(column: str) -> pl.Expr:
    """Return how long the next of some times may be: the more they scatter, the further beyond the longest."""
    return pl.max(column) + 2 * (pl.max(column) - pl.median(column))


def _bounds(log: "EventLog") -> NDArray[np.int64]:
    """Return the row at which each case's events begin, and then where the last ones end."""
    return np.concatenate([[0], np.cumsum(log.lengths)])


def _events(log: "EventLog", rows: NDArray[Any]) -> pl.DataFrame:
    """Return some events' `case`, a code for their `activity`, their `time` and `work`, and which one `is_running`."""

    def microseconds(name: str) -> pl.Series:
        times = log.events.get_column(name, default=None)
        return (
            pl.repeat(None, len(rows), dtype=pl.Int64, eager=True)
            if times is None
            else times[rows].dt.epoch("us")
        )

    start, end = microseconds("start"), microseconds("timestamp")
    codes = pl.Series(log.activities, dtype=pl.String).hash(0)
    activity = codes.gather(log.events["activity"].to_physical()[rows])
    columns = {"case": log.events["case"][rows], "activity": activity, "time": end.fill_null(start)}
    return pl.DataFrame(columns | {"work": end - start, "is_running": log.is_running[rows]})


def _visits(log: "EventLog", cases: NDArray[Any]) -> pl.DataFrame:
    """Return the `_events` of some cases, with the `state` after each, the `wait` for the next, and which `is_last`."""
    lengths = log.lengths[cases]
    first = np.repeat(np.cumsum(lengths) - lengths, lengths)
    events = _events(log, np.repeat(_bounds(log)[cases], lengths) + np.arange(len(first)) - first)
    codes = events["activity"].to_numpy()
    added = codes * (events["activity"] ^ events["case"].cast(pl.UInt64)).is_first_distinct().to_numpy()
    seen = np.cumsum(added)
    state = seen - (seen - added)[first] + codes // 2  # A sum of codes stands for a set.
    is_last = pl.col("case").ne_missing(pl.col("case").shift(-1))
    wait = pl.when(~is_last).then(pl.col("time").shift(-1) - pl.col("time")).clip(0).cast(pl.Float64)
    return events.with_columns(state=state, wait=wait, is_last=is_last)
