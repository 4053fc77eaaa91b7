"""The figures that are watched: each has a value for some of the cases."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

import workbench as wb
from workbench.toolkit import Floats, Integers, duration_role
from workbench_diagnose.changes.case_order import CaseOrder
from workbench_diagnose.shared.arrays import run_starts
from workbench_diagnose.shared.recency import ranks_of

SignalKind = Literal["activity", "path", "repeat", "wait", "work", "duration", "measure"]

MIN_SIGNAL_CASES = 30
"""The fewest cases in which a figure can be seen to change."""
MIN_OCCURRENCES = 8
MAX_OF_A_KIND = 500
"""How many activities, paths, waits and so on are watched: the most frequent."""
MAX_WATCHED_VALUES = 30
"""How many of the values of a measure that is text are watched: the most frequent."""


@dataclass(frozen=True, eq=False)
class Signal:
    """A figure with its value for each case that has one."""

    kind: SignalKind
    name: str
    """As it stands in a sentence."""
    role: wb.Role
    positions: Integers
    """Of its cases in the `CaseOrder`, rising."""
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


SignalFactory = Callable[[], Signal]
"""Makes a signal when its turn comes, since all of them together would take much memory."""


@dataclass(frozen=True, eq=False)
class _Seen:
    """Some cases, each once and in order, with how long after its start each showed something."""

    positions: Integers
    observed_after: Floats

    @classmethod
    def at(cls, order: CaseOrder, events: Integers) -> "_Seen":
        return cls(order.event_positions[events], order.event_ages[events])


def process_signals(order: CaseOrder) -> list[SignalFactory]:
    """Return what shows the order of work and, with times, its pace."""
    names, positions = [f"'{name}'" for name in order.log.activities], order.event_positions
    codes = order.log.events["activity"].to_physical().to_numpy().astype(np.int64)
    events = order.usable_events
    steps = events[1:][positions[events[1:]] == positions[events[:-1]]]
    activities = _commonest(events, codes[events])
    paths = _commonest(steps, codes[steps - 1] * len(names) + codes[steps])
    firsts = {code: _first_in_case(order, own) for code, own in activities.items()}

    factories: list[SignalFactory] = []

    def watch_share(kind: SignalKind, words: str, among: Integers, events: Integers) -> None:
        if len(events) >= MIN_OCCURRENCES:
            name = f"the share of cases with {words}"
            factories.append(lambda: _share(order, kind, name, among, _Seen.at(order, events)))

    def watch_time(kind: SignalKind, name: str, seconds: Floats | None, events: Integers) -> None:
        if seconds is not None and len(events) >= MIN_SIGNAL_CASES:
            factories.append(
                lambda: _amount(order, kind, name, role, _Seen.at(order, events), seconds[events])
            )

    timing, everyone = order.timing, np.flatnonzero(order.is_usable)
    role = duration_role(bool(timing and timing.in_working_hours))
    waits = timing.event_waits().to_numpy() if timing else None
    work = timing.event_work().to_numpy() if timing and timing.has_starts else None
    having = {code: positions[own] for code, own in firsts.items()}
    for code, own in activities.items():
        again = _first_in_case(order, own[1:][np.diff(positions[own]) == 0])
        watch_share("activity", names[code], everyone, firsts[code])
        watch_share("repeat", f"{names[code]} that repeat it", having[code], again)
        watch_time("work", f"work on {names[code]}", work, firsts[code])
    for code, own in paths.items():
        (source, target), taken = divmod(code, len(names)), _first_in_case(order, own)
        if source in having:
            watch_share(
                "path", f"{names[source]} that go straight on to {names[target]}", having[source], taken
            )
        watch_time("wait", f"wait from {names[source]} to {names[target]}", waits, taken)
    if timing:
        factories.append(partial(_duration, order, timing, role))
    return factories


def measure_signals(order: CaseOrder, measure: wb.conditions.Measure) -> list[SignalFactory]:
    """Return the signal of a user's measure or rule, or for a text one for each of its common values."""
    name = f"'{measure.text}'" if measure.text else "the measure"
    rows = _values_of(order, measure)
    seen = _Seen(rows["position"].to_numpy(), rows["observed_after"].to_numpy())
    if measure.kind == "text":
        texts = rows["value"].cast(pl.String)
        groups = _commonest(np.arange(len(texts)), texts.rank("dense").to_numpy().astype(np.int64))
        return [
            partial(
                _share,
                order,
                "measure",
                f"the share of cases whose {name} is '{texts[int(own[0])]}'",
                seen.positions,
                _Seen(seen.positions[own], seen.observed_after[own]),
            )
            for own in list(groups.values())[:MAX_WATCHED_VALUES]
        ]
    role: wb.Role = duration_role(measure.in_working_hours) if measure.kind == "duration" else "estimate"
    if measure.kind == "truth":
        role, name = "share", f"the share of {'events' if measure.per_event else 'cases'} that meet {name}"
    else:
        name = f"of {name}"
    return [partial(_amount, order, "measure", name, role, seen, rows["value"].cast(pl.Float64).to_numpy())]


def _values_of(order: CaseOrder, measure: wb.conditions.Measure) -> pl.DataFrame:
    """Return the `position`, `observed_after` and `value` of the usable cases whose value is final."""
    found = measure.values(order.log)
    if measure.per_event:
        rows = pl.DataFrame({"position": order.event_positions, "observed_after": order.event_ages})
        rows = rows.with_columns(value=found.series)[order.usable_events].drop_nulls("value")
        value = pl.first("value") if measure.kind == "text" else pl.mean("value")
        return rows.group_by("position").agg(pl.max("observed_after"), value).sort("position")
    is_known = order.is_usable
    observed_after: Floats = np.zeros(len(order))
    if found.final is not None:
        is_final = found.final.to_numpy()[order.cases]
        is_known = is_known & is_final & order.before_undecided(~is_final)
        # It shows at the last activity that it names, or else at the end.
        named = order.log.is_among(measure.activities or order.log.activities)
        observed_after = order.latest(named.to_numpy())
    rows = pl.DataFrame({"position": np.arange(len(order)), "observed_after": observed_after})
    return rows.with_columns(value=found.series.gather(order.cases)).filter(is_known).drop_nulls("value")


def _first_in_case(order: CaseOrder, events: Integers) -> Integers:
    return events[run_starts(order.event_positions[events])]


def _commonest(items: Integers, codes: Integers) -> dict[int, Integers]:
    """Return the items with each of the most frequent codes, in their order. The most frequent comes first."""
    order = np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")  # A radix sort.
    items, codes = items[order], codes[order]
    firsts = run_starts(codes)
    counts = np.diff(firsts, append=len(codes))
    common = [
        at for at in np.argsort(-counts, kind="stable")[:MAX_OF_A_KIND] if counts[at] >= MIN_OCCURRENCES
    ]
    return {int(codes[firsts[at]]): items[firsts[at] : firsts[at] + counts[at]] for at in common}


def _share(order: CaseOrder, kind: SignalKind, name: str, among: Integers, seen: _Seen) -> Signal:
    """Return whether each of some cases is one of those seen."""
    observed_after = np.full(len(among), np.nan)
    observed_after[np.searchsorted(among, seen.positions)] = seen.observed_after
    values = (~np.isnan(observed_after)).astype(float)
    return _settled(order, Signal(kind, name, "share", among, values, values), observed_after)


def _amount(
    order: CaseOrder, kind: SignalKind, name: str, role: wb.Role, seen: _Seen, values: Floats
) -> Signal:
    """Return the signal of those of some values that are known."""
    is_known, is_mean = np.isfinite(values), False
    values = scores = values[is_known]
    if role != "share" and len(values):
        scores = ranks_of(values)
        is_mean = bool(np.unique(values, return_counts=True)[1].max() > len(values) / 4)
        name = f"the {'average' if is_mean else 'median'} {name}"
    signal = Signal(kind, name, role, seen.positions[is_known], values, scores, is_mean)
    return _settled(order, signal, seen.observed_after[is_known])


def _duration(order: CaseOrder, timing: wb.Timing, role: wb.Role) -> Signal:
    """Return the signal of the finished cases' durations."""
    finished = np.flatnonzero(order.is_usable & ~order.is_open)
    seconds = order.durations
    if timing.in_working_hours or order.starts is None:
        cases, by_row = timing.cases(), np.full(order.log.cases.height, np.nan)
        by_row[cases["case"].to_numpy()] = cases["duration"].to_numpy()
        seconds = by_row[order.cases]
    seen = _Seen(finished, order.durations[finished])
    return _amount(order, "duration", "duration of a case", role, seen, seconds[finished])


def _settled(order: CaseOrder, signal: Signal, observed_after: Floats) -> Signal:
    """Return a signal without the cases that started too late to be compared with the others."""
    kept = order.settled(signal.positions, signal.scores, observed_after, signal.role == "share")
    return replace(
        signal, positions=signal.positions[kept], values=signal.values[kept], scores=signal.scores[kept]
    )
