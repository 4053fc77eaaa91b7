"""The figures that are watched: each has a value for some of the cases."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

import workbench as wb
from workbench.toolkit import Floats, Integers, duration_role
from workbench_diagnose.changes.timeline import Timeline

Kind = Literal["activity", "path", "repeat", "wait", "work", "duration", "measure"]

MIN_CASES = 30
"""The fewest cases in which a figure can be seen to change."""
MIN_OCCURRENCES = 8
MAX_OF_A_KIND = 500
"""How many activities, paths, waits and so on are watched: the most frequent."""
MAX_VALUES = 30
"""How many of the values of a measure that is text are watched: the most frequent."""


@dataclass(frozen=True, eq=False)
class Signal:
    """A figure with its value for each case that has one."""

    kind: Kind
    name: str
    """As it stands in a sentence."""
    role: wb.Role
    positions: Integers
    """Of its cases in the timeline, rising."""
    values: Floats
    scores: Floats
    """The values from 0 to 1: yes or no, or else their ranks, which a few extreme ones cannot sway."""
    is_mean: bool = False
    """Whether a few values are so common that the median would hide a change, so that `figure` is the mean."""

    @property
    def title(self) -> str:
        name = self.name.removeprefix("the ")
        return name[0].upper() + name[1:]

    def figure(self, first: int, stop: int) -> float:
        """Return the share, the median or the mean of its values from one up to another."""
        values = self.values[first:stop]
        if not len(values):
            return np.nan
        return float(values.mean() if self.role == "share" or self.is_mean else np.median(values))


Recipe = Callable[[], Signal]
"""Makes a signal when its turn comes, since all of them together would take much memory."""


def process_signals(timeline: Timeline) -> list[Recipe]:
    """Return what shows the order of work and, with times, its pace."""
    log, names = timeline.log, timeline.log.activities
    columns = {"position": timeline.event_positions, "reach": timeline.event_ages}
    events = pl.DataFrame(columns).with_columns(activity=log.events["activity"].to_physical().cast(pl.Int64))
    if timeline.timing:
        events = events.with_columns(wait=timeline.timing.event_waits())
        if timeline.timing.has_starts:
            events = events.with_columns(work=timeline.timing.event_work())
    position, activity = pl.col("position"), pl.col("activity")
    path = pl.when(position == position.shift()).then(activity.shift() * len(names) + activity)
    events = events.with_columns(path=path).filter(np.append(timeline.is_usable, False)[columns["position"]])
    events = events.sort("position", maintain_order=True)

    is_first = (position * len(names) + activity).is_first_distinct()
    events = events.with_columns(is_first=is_first)
    firsts = _commonest(events.filter("is_first"), "activity")
    repeats = _commonest(_first_in_case(events.filter(~pl.col("is_first")), "activity"), "activity")
    paths = _commonest(_first_in_case(events.drop_nulls("path"), "path"), "path")
    everyone = np.flatnonzero(timeline.is_usable)

    recipes: list[Recipe] = []
    time = duration_role(bool(timeline.timing and timeline.timing.in_working_hours))
    for code, rows in firsts.items():
        name, having = f"'{names[code]}'", rows["position"].to_numpy()
        recipes.append(
            partial(_share, timeline, "activity", f"the share of cases with {name}", everyone, rows)
        )
        if code in repeats:
            words = f"the share of cases with {name} that repeat it"
            recipes.append(partial(_share, timeline, "repeat", words, having, repeats[code]))
        if "work" in rows and len(rows) >= MIN_CASES:
            recipes.append(partial(_amount, timeline, "work", f"work on {name}", time, rows, "work"))
    for code, rows in paths.items():
        source, target = divmod(code, len(names))
        if source in firsts:
            words = f"the share of cases with '{names[source]}' that go straight on to '{names[target]}'"
            recipes.append(
                partial(_share, timeline, "path", words, firsts[source]["position"].to_numpy(), rows)
            )
        if "wait" in rows and len(rows) >= MIN_CASES:
            words = f"wait from '{names[source]}' to '{names[target]}'"
            recipes.append(partial(_amount, timeline, "wait", words, time, rows, "wait"))
    if timeline.timing:
        recipes.append(partial(_duration, timeline, timeline.timing, time))
    return recipes


def measure_signals(timeline: Timeline, measure: wb.conditions.Measure) -> list[Recipe]:
    """Return the signal of a user's measure or rule, or for a text one for each of its common values."""
    log, name = timeline.log, f"'{measure.text}'" if measure.text else "the measure"
    found = measure.values(log)
    if measure.per_event:
        rows = pl.DataFrame({"position": timeline.event_positions, "reach": timeline.event_ages})
        rows = rows.with_columns(value=found.series).drop_nulls("value")
        value = pl.first("value") if measure.kind == "text" else pl.mean("value")
        rows = rows.group_by("position").agg(pl.max("reach"), value).sort("position")
    else:
        reach = _reach(timeline, measure.activities) * (found.final is not None)
        rows = pl.DataFrame({"position": np.arange(len(timeline)), "reach": reach})
        rows = rows.with_columns(value=found.series.gather(timeline.cases)).drop_nulls("value")
        if found.final is not None:
            rows = rows.filter(found.final.gather(timeline.cases[rows["position"].to_numpy()]))
    rows = rows.filter(np.append(timeline.is_usable, False)[rows["position"].to_numpy()])

    if measure.kind == "text":
        having = rows["position"].to_numpy()
        return [
            partial(
                _share, timeline, "measure", f"the share of cases whose {name} is '{value}'", having, chosen
            )
            for value, chosen in list(_commonest(rows, "value").items())[:MAX_VALUES]
        ]
    role: wb.Role = duration_role(measure.in_working_hours) if measure.kind == "duration" else "estimate"
    if measure.kind == "truth":
        role, name = "share", f"the share of cases that meet {name}"
    else:
        name = f"of {name}"
    return [partial(_amount, timeline, "measure", name, role, rows, "value")]


def _reach(timeline: Timeline, activities: frozenset[str]) -> Floats:
    """Return how long each case took to show a measure: until the last activity that it names, or else its end."""
    if not activities:
        return timeline.durations
    is_named = timeline.log.is_among(activities).to_numpy()
    reach = np.zeros(len(timeline) + 1)
    np.maximum.at(reach, timeline.event_positions[is_named], timeline.event_ages[is_named])
    return reach[:-1]


def _first_in_case(events: pl.DataFrame, column: str) -> pl.DataFrame:
    return events.filter((pl.col("position") * (pl.max(column) + 1) + pl.col(column)).is_first_distinct())


def _commonest(rows: pl.DataFrame, column: str) -> dict[int, pl.DataFrame]:
    """Return the rows of each of the most frequent values of a column, the most frequent first."""
    counts = rows.group_by(column).len().filter(pl.col("len") >= MIN_OCCURRENCES)
    common = counts.sort("len", column, descending=[True, False])[column].head(MAX_OF_A_KIND)
    groups = rows.filter(pl.col(column).is_in(common.implode())).partition_by(column, as_dict=True)
    return {value: groups[(value,)] for value in common}


def _share(timeline: Timeline, kind: Kind, name: str, among: Integers, rows: pl.DataFrame) -> Signal:
    """Return whether each of some cases is one of those in the rows."""
    reach = np.full(len(among), np.nan)
    reach[np.searchsorted(among, rows["position"].to_numpy())] = rows["reach"].to_numpy()
    values = (~np.isnan(reach)).astype(float)
    return _settled(timeline, Signal(kind, name, "share", among, values, values), reach)


def _amount(
    timeline: Timeline, kind: Kind, name: str, role: wb.Role, rows: pl.DataFrame, column: str
) -> Signal:
    rows = rows.select("position", "reach", value=pl.col(column).cast(pl.Float64))
    rows = rows.filter(pl.col("value").is_finite())
    values = scores = rows["value"].to_numpy()
    is_mean = False
    if role != "share" and len(values):
        _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
        ranks = np.cumsum(counts) - counts / 2
        scores = ((ranks - ranks[0]) / max(ranks[-1] - ranks[0], 1))[which]
        is_mean = bool(counts.max() > len(values) / 4)
        name = f"the {'average' if is_mean else 'median'} {name}"
    signal = Signal(kind, name, role, rows["position"].to_numpy(), values, scores, is_mean)
    return _settled(timeline, signal, rows["reach"].to_numpy())


def _duration(timeline: Timeline, timing: wb.Timing, role: wb.Role) -> Signal:
    """An open case is counted at its age: among the settled ones, it is one of the slowest anyway."""
    lengths = np.full(timeline.log.cases.height, np.nan)
    cases = timing.cases()
    lengths[cases["case"].to_numpy()] = cases["age"].fill_null(cases["duration"]).to_numpy()
    columns = {
        "position": np.arange(len(timeline)),
        "reach": timeline.durations,
        "value": lengths[timeline.cases],
    }
    rows = pl.DataFrame(columns).filter(timeline.is_usable)
    return _amount(timeline, "duration", "duration of a case", role, rows, "value")


def _settled(timeline: Timeline, signal: Signal, reach: Floats) -> Signal:
    """Return a signal without the cases that started too late to be compared with the others."""
    count = timeline.settled(signal.positions, signal.scores, reach, signal.role == "share")
    return replace(
        signal, positions=signal.positions[:count], values=signal.values[:count], scores=signal.scores[:count]
    )
