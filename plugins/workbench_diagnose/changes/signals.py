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


@dataclass(frozen=True, eq=False)
class _Seen:
    """Some cases, each once and in order, with how long after its start each showed something."""

    positions: Integers
    reach: Floats

    @classmethod
    def at(cls, timeline: Timeline, events: Integers) -> "_Seen":
        return cls(timeline.event_positions[events], timeline.event_ages[events])


def process_signals(timeline: Timeline) -> list[Recipe]:
    """Return what shows the order of work and, with times, its pace."""
    names, positions = [f"'{name}'" for name in timeline.log.activities], timeline.event_positions
    codes = timeline.log.events["activity"].to_physical().to_numpy().astype(np.int64)
    events = timeline.usable_events
    steps = events[1:][positions[events[1:]] == positions[events[:-1]]]
    activities = _commonest(events, codes[events])
    paths = _commonest(steps, codes[steps - 1] * len(names) + codes[steps])
    firsts = {code: _first_in_case(timeline, own) for code, own in activities.items()}

    recipes: list[Recipe] = []

    def watch_share(kind: Kind, words: str, among: Integers, events: Integers) -> None:
        if len(events) >= MIN_OCCURRENCES:
            name = f"the share of cases with {words}"
            recipes.append(lambda: _share(timeline, kind, name, among, _Seen.at(timeline, events)))

    def watch_time(kind: Kind, name: str, seconds: Floats | None, events: Integers) -> None:
        if seconds is not None and len(events) >= MIN_CASES:
            recipes.append(
                lambda: _amount(timeline, kind, name, role, _Seen.at(timeline, events), seconds[events])
            )

    timing, everyone = timeline.timing, np.flatnonzero(timeline.is_usable)
    role = duration_role(bool(timing and timing.in_working_hours))
    waits = timing.event_waits().to_numpy() if timing else None
    work = timing.event_work().to_numpy() if timing and timing.has_starts else None
    having = {code: positions[own] for code, own in firsts.items()}
    for code, own in activities.items():
        again = _first_in_case(timeline, own[1:][np.diff(positions[own]) == 0])
        watch_share("activity", names[code], everyone, firsts[code])
        watch_share("repeat", f"{names[code]} that repeat it", having[code], again)
        watch_time("work", f"work on {names[code]}", work, firsts[code])
    for code, own in paths.items():
        (source, target), taken = divmod(code, len(names)), _first_in_case(timeline, own)
        if source in having:
            watch_share(
                "path", f"{names[source]} that go straight on to {names[target]}", having[source], taken
            )
        watch_time("wait", f"wait from {names[source]} to {names[target]}", waits, taken)
    if timing:
        recipes.append(partial(_duration, timeline, timing, role))
    return recipes


def measure_signals(timeline: Timeline, measure: wb.conditions.Measure) -> list[Recipe]:
    """Return the signal of a user's measure or rule, or for a text one for each of its common values."""
    name = f"'{measure.text}'" if measure.text else "the measure"
    rows = _values_of(timeline, measure)
    seen = _Seen(rows["position"].to_numpy(), rows["reach"].to_numpy())
    if measure.kind == "text":
        texts = rows["value"].cast(pl.String)
        groups = _commonest(np.arange(len(texts)), texts.rank("dense").to_numpy().astype(np.int64))
        return [
            partial(
                _share,
                timeline,
                "measure",
                f"the share of cases whose {name} is '{texts[int(own[0])]}'",
                seen.positions,
                _Seen(seen.positions[own], seen.reach[own]),
            )
            for own in list(groups.values())[:MAX_VALUES]
        ]
    role: wb.Role = duration_role(measure.in_working_hours) if measure.kind == "duration" else "estimate"
    if measure.kind == "truth":
        role, name = "share", f"the share of {'events' if measure.per_event else 'cases'} that meet {name}"
    else:
        name = f"of {name}"
    return [
        partial(_amount, timeline, "measure", name, role, seen, rows["value"].cast(pl.Float64).to_numpy())
    ]


def _values_of(timeline: Timeline, measure: wb.conditions.Measure) -> pl.DataFrame:
    """Return the `position`, `reach` and `value` of the usable cases whose value is final."""
    found = measure.values(timeline.log)
    if measure.per_event:
        rows = pl.DataFrame({"position": timeline.event_positions, "reach": timeline.event_ages})
        rows = rows.with_columns(value=found.series)[timeline.usable_events].drop_nulls("value")
        value = pl.first("value") if measure.kind == "text" else pl.mean("value")
        return rows.group_by("position").agg(pl.max("reach"), value).sort("position")
    is_known = timeline.is_usable
    reach: Floats = np.zeros(len(timeline))
    if found.final is not None:
        is_known = is_known & found.final.to_numpy()[timeline.cases]
        # It shows at the last activity that it names, or else at the end.
        named = timeline.log.is_among(measure.activities or timeline.log.activities)
        reach = timeline.latest(named.to_numpy())
    rows = pl.DataFrame({"position": np.arange(len(timeline)), "reach": reach})
    return rows.with_columns(value=found.series.gather(timeline.cases)).filter(is_known).drop_nulls("value")


def _first_in_case(timeline: Timeline, events: Integers) -> Integers:
    return events[np.diff(timeline.event_positions[events], prepend=-1) > 0]


def _commonest(items: Integers, codes: Integers) -> dict[int, Integers]:
    """Return the items with each of the most frequent codes, in their order. The most frequent comes first."""
    order = np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")  # A radix sort.
    items, codes = items[order], codes[order]
    firsts = np.flatnonzero(np.diff(codes, prepend=-1))
    counts = np.diff(firsts, append=len(codes))
    common = [
        at for at in np.argsort(-counts, kind="stable")[:MAX_OF_A_KIND] if counts[at] >= MIN_OCCURRENCES
    ]
    return {int(codes[firsts[at]]): items[firsts[at] : firsts[at] + counts[at]] for at in common}


def _share(timeline: Timeline, kind: Kind, name: str, among: Integers, seen: _Seen) -> Signal:
    """Return whether each of some cases is one of those seen."""
    reach = np.full(len(among), np.nan)
    reach[np.searchsorted(among, seen.positions)] = seen.reach
    values = (~np.isnan(reach)).astype(float)
    return _settled(timeline, Signal(kind, name, "share", among, values, values), reach)


def _amount(timeline: Timeline, kind: Kind, name: str, role: wb.Role, seen: _Seen, values: Floats) -> Signal:
    """Return the signal of those of some values that are known."""
    is_known, is_mean = np.isfinite(values), False
    values = scores = values[is_known]
    if role != "share" and len(values):
        _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
        ranks = np.cumsum(counts) - counts / 2
        scores = ((ranks - ranks[0]) / max(ranks[-1] - ranks[0], 1))[which]
        is_mean = bool(counts.max() > len(values) / 4)
        name = f"the {'average' if is_mean else 'median'} {name}"
    signal = Signal(kind, name, role, seen.positions[is_known], values, scores, is_mean)
    return _settled(timeline, signal, seen.reach[is_known])


def _duration(timeline: Timeline, timing: wb.Timing, role: wb.Role) -> Signal:
    """Return the signal of the finished cases' durations."""
    finished = np.flatnonzero(timeline.is_usable & ~timeline.is_open)
    seconds = timeline.durations
    if timing.in_working_hours or timeline.starts is None:
        cases, by_row = timing.cases(), np.full(timeline.log.cases.height, np.nan)
        by_row[cases["case"].to_numpy()] = cases["duration"].to_numpy()
        seconds = by_row[timeline.cases]
    seen = _Seen(finished, timeline.durations[finished])
    return _amount(timeline, "duration", "duration of a case", role, seen, seconds[finished])


def _settled(timeline: Timeline, signal: Signal, reach: Floats) -> Signal:
    """Return a signal without the cases that started too late to be compared with the others."""
    kept = timeline.settled(signal.positions, signal.scores, reach, signal.role == "share")
    return replace(
        signal, positions=signal.positions[kept], values=signal.values[kept], scores=signal.scores[kept]
    )
