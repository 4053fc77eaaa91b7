"""Where one signal changes: cuts are proposed freely, and then dropped until each of the rest stands on its own."""

from dataclasses import dataclass
from itertools import groupby, islice
from math import asin, log, sqrt

import numpy as np

from workbench.toolkit import Floats
from workbench_diagnose.changes.bins import MIN_SIDE, Bins, Span
from workbench_diagnose.changes.case_order import CaseOrder
from workbench_diagnose.changes.rhythm import rhythm_of
from workbench_diagnose.changes.signals import MIN_SIGNAL_CASES, Signal
from workbench_diagnose.shared.periods import DURATIONS
from workbench_diagnose.shared.significance import FALSE_ALARMS

TRIALS = 50
"""About how many independent chances the search of one signal gives to chance."""
MIN_SHARE_CHANGE, MIN_ANGLE = 0.03, 0.15
"""The least change of a share: in itself, and as Cohen's h, by which 50% to 58% is as much as 5% to 9%."""
MIN_RANK, MIN_RATIO = 0.04, 0.1
"""The least change of any other figure: of its mean rank from 0 to 1, and relative to its size."""
SHAPE_GAIN = 12
"""By how much a gradual change must fit better than a sudden one."""
MIN_RAMP = 6
"""The bins over which a change must stretch to be gradual."""
QUEUE_GAIN_FACTOR = 2.5
"""How many times the usual gain it takes to tell a change from a queue, whose rare long spells are underrated."""
MAX_SHIFTS = 24
"""A figure that changes more often than this only varies."""
MAX_DEPENDENCE = 300
"""The most cases that count as one, unless batches or a queue explain more. A level that outlasts that is a fact."""


@dataclass(frozen=True, eq=False)
class Shift:
    """A change of one signal. Its places are positions in the `CaseOrder`."""

    signal: Signal
    position: int
    earliest: int
    latest: int
    """Where it may lie as well or, for a gradual one, where it begins and ends."""
    is_gradual: bool
    before: float
    after: float
    evidence: float
    """Its gain, allowing for dependence."""
    weight: float
    """How much it matters: the share of the cases that it affects, and less if it or what went before did not last."""

    @property
    def rises(self) -> bool:
        return self.after > self.before


def least_gain(signals: int) -> float:
    """Return the gain that chance reaches in none of so many signals, but for `FALSE_ALARMS` (Bonferroni's bound)."""
    return 2 * log(TRIALS * max(signals, 1) / FALSE_ALARMS)


def shifts_of(signal: Signal, order: CaseOrder, threshold: float) -> list[Shift]:
    """Return the changes of a signal, in order."""
    if len(signal.scores) < MIN_SIGNAL_CASES or signal.scores.min() == signal.scores.max():
        return []
    times = order.times[signal.positions]
    bins = Bins.of(times, signal.scores)
    if not (cuts := bins.cuts(threshold)):
        return []
    rhythm = None if order.starts is None else rhythm_of(times, signal.scores)
    if rhythm is not None:
        rest = signal.scores - rhythm
        if np.ptp(rest) < 1e-6:
            return []
        bins = Bins.of(times, (rest - rest.min()) / np.ptp(rest))
    search = _ShiftSearch(signal, order, times, bins, threshold, bins.overdispersion())
    if rhythm is not None or search.overdispersion > 1:
        cuts = bins.cuts(threshold * search.overdispersion)
    spans = [(cut, cut) for cut in cuts]
    steps = search.pruned(spans, allow_for_dependence=False)
    spans = search.pruned(search.smoothed(steps))
    # What is left of a staircase may be a ramp.
    if len(spans) < len(steps) and all(begin == end for begin, end in spans):
        spans = search.pruned(search.smoothed(spans))
    if not spans or len(spans) > MAX_SHIFTS:
        return []
    noise = search.noise(spans)
    return [search.shift(span, sides, noise) for span, sides in zip(spans, search.sides(spans), strict=True)]


def is_large(signal: Signal, first: int, cut: int, stop: int) -> bool:
    """Tell whether a signal's cases before and after a cut differ by enough to matter."""
    if first >= cut or cut >= stop:
        return False
    before, after = signal.scores[first:cut].mean(), signal.scores[cut:stop].mean()
    if signal.role == "share":
        return (
            abs(after - before) >= MIN_SHARE_CHANGE
            and 2 * abs(asin(sqrt(after)) - asin(sqrt(before))) >= MIN_ANGLE
        )
    if abs(after - before) < MIN_RANK:
        return False
    old, new = signal.figure(first, cut), signal.figure(cut, stop)
    return bool((new - old) * np.sign(after - before) > MIN_RATIO * min(abs(old), abs(new)))


Sides = tuple[int, int, int]
"""Among a signal's cases: the first since the change before, the first after this one, and that after the next."""


@dataclass(frozen=True, eq=False)
class _ShiftSearch:
    signal: Signal
    order: CaseOrder
    times: Floats
    bins: Bins
    threshold: float
    overdispersion: float

    def sides(self, spans: list[Span]) -> list[Sides]:
        edges = self.bins.edges
        cuts = [0, *(int(edges[(begin + end) // 2]) for begin, end in spans), int(edges[-1])]
        return list(zip(cuts, cuts[1:], cuts[2:], strict=False))

    def noise(self, spans: list[Span]) -> float:
        """Return how many cases tell as much as one independent case."""
        most = max(MAX_DEPENDENCE, 2 * self.overdispersion)
        return max(self.overdispersion, min(self.bins.dependence(spans), most))

    def pruned(self, spans: list[Span], allow_for_dependence: bool = True) -> list[Span]:
        """Return the spans that are left when the weakest is dropped, again and again, until all stand."""
        while spans:
            spans = self._recentred(spans)
            sides = self.sides(spans)
            gains = self.bins.gains(*np.array(sides).T)
            noise = self.noise(spans) if allow_for_dependence else self.overdispersion
            failing = [int(gains.argmin())] if gains.min() < self.threshold * noise else []
            if not failing and allow_for_dependence:
                dependence = self.bins.dependence(spans)
                is_firm = gains > QUEUE_GAIN_FACTOR * self.threshold * dependence
                # A sum of waits hides their dependence.
                is_firm |= noise == 1 and self.signal.kind != "duration"
                unsound = (at for at in gains.argsort() if not self._is_sound(sides[at], is_firm[at]))
                failing = list(islice(unsound, 1))
            if not failing:
                break
            del spans[failing[0]]
        return spans

    def _recentred(self, spans: list[Span]) -> list[Span]:
        """Return the spans with each sudden one at the best edge between its neighbours."""
        edges, placed = self.bins.edges, list(spans)
        for at, (begin, end) in enumerate(spans):
            first = placed[at - 1][1] if at else 0
            stop = placed[at + 1][0] if at + 1 < len(spans) else len(self.bins)
            cuts = np.arange(first + 2, stop - 1)
            cuts = cuts[np.minimum(edges[cuts] - edges[first], edges[stop] - edges[cuts]) >= MIN_SIDE]
            if begin == end and len(cuts):
                best = int(cuts[self.bins.gains(edges[first], edges[cuts], edges[stop]).argmax()])
                placed[at] = best, best
        return placed

    def smoothed(self, spans: list[Span]) -> list[Span]:
        """Return the spans with a ramp in place of steps in one direction that it fits as well."""
        if not spans:
            return []
        bins, cuts = self.bins, [0, *(begin for begin, _ in spans), len(self.bins)]
        rises = [bins.mean(cut, stop) > bins.mean(first, cut) for first, cut, stop in self.sides(spans)]
        noise, steps = self.noise(spans), bins.fitted(spans)

        def merged(low: int, high: int) -> list[Span]:
            """Return the spans for the steps from one up to another: all as one ramp, or else two parts."""
            own = slice(cuts[low], cuts[high + 1])
            ramp, misfit = self._best_ramp(own.start, own.stop)
            saved = bins.counts[own] @ (bins.means[own] - steps[own]) ** 2 - misfit
            saved /= bins.variances(steps[own]).mean()
            # Where a ramp is right, what steps leave over looks like dependence.
            if saved > SHAPE_GAIN and noise > 1:
                saved /= min(noise, self.noise([*spans[:low], ramp, *spans[high:]]))
            else:
                saved /= noise
            if saved > SHAPE_GAIN * (1 if high - low == 1 else 1.5 - (high - low)):
                middle = sum(ramp) // 2
                return [ramp if ramp[1] - ramp[0] >= MIN_RAMP else (middle, middle)]
            if high - low == 1:
                return [spans[low]]
            longest = low + 1 + int(np.diff(cuts[low + 1 : high + 1]).argmax())
            return merged(low, longest) + merged(longest, high)

        runs = [list(run) for _, run in groupby(range(len(spans)), rises.__getitem__)]
        found = [span for run in runs for span in merged(run[0], run[-1] + 1)]
        for at in range(1, len(found)):  # Neighbouring ramps may have claimed the same bins.
            if found[at][0] < found[at - 1][1]:
                meeting = min(max((found[at][0] + found[at - 1][1]) // 2, found[at - 1][0]), found[at][1])
                found[at - 1], found[at] = (found[at - 1][0], meeting), (meeting, found[at][1])
        return found

    def _best_ramp(self, first: int, stop: int) -> tuple[Span, float]:
        """Return the ramp that fits some bins best, and the sum of its squared errors."""
        grid = np.unique(np.linspace(first, stop, 25).round().astype(int))
        begins, ends = (grid[side] for side in np.triu_indices(len(grid), 1))
        counts, means = self.bins.counts[first:stop], self.bins.means[first:stop]
        ramps = self.bins.ramps(begins, ends)[:, first:stop]
        ramps, means = ramps - (ramps @ counts / counts.sum())[:, None], means - means @ counts / counts.sum()
        explained = (ramps @ (counts * means)) ** 2 / np.maximum(ramps**2 @ counts, 1e-12)
        best = explained.argmax()
        return (int(begins[best]), int(ends[best])), float(counts @ means**2 - explained[best])

    def _is_sound(self, sides: Sides, is_firm: bool) -> bool:
        """Tell whether a change is large, and not what a queue does unprompted: fill up at first, and then wander.

        With each case, a queue's wait moves up or down by about the time between two cases, as in a random walk. A
        change within that reach must be firm: beyond chance however long the dependence lasts.
        """
        if not is_large(self.signal, *sides):
            return False
        if self.order.starts is None or self.signal.role not in DURATIONS:
            return True
        first, cut, stop = sides
        rise = self.signal.figure(cut, stop) - self.signal.figure(first, cut)
        is_early = self.times[cut] - self.order.times[0] < 3 * self.order.usual_duration
        if rise > 0 and is_early and not first and cut < len(self.times) / 5:
            return False
        reach = 3 * (self.times[stop - 1] - self.times[first]) / sqrt(stop - first)
        return is_firm or (abs(rise) > reach and self.signal.kind != "duration")

    def shift(self, span: Span, sides: Sides, noise: float) -> Shift:
        """Return a span as a shift. A sudden one is placed to the very case."""
        first, cut, stop = sides
        earliest, latest = (int(self.bins.edges[edge]) for edge in span)
        if earliest == latest:
            earliest, cut, latest = self._dated(sides, noise)
        positions = self.signal.positions
        before, after = self.signal.figure(first, cut), self.signal.figure(cut, stop)
        difference = self.bins.mean(cut, stop) - self.bins.mean(first, cut)
        shorter_side = min(positions[cut] - positions[first], positions[stop - 1] - positions[cut])
        lasting = shorter_side / len(self.order)
        affected = abs(difference) * (stop - first) / (positions[stop - 1] - positions[first] + 1)
        return Shift(
            self.signal,
            self._position(cut),
            int(positions[max(earliest - 1, 0)]),
            int(positions[min(latest, len(positions) - 1)]),
            is_gradual=span[0] < span[1],
            before=before,
            after=after,
            evidence=float(self.bins.gains(first, cut, stop)) / noise,
            weight=float(affected * self._importance(abs(after - before)) * sqrt(max(lasting, 0))),
        )

    def _dated(self, sides: Sides, noise: float) -> list[int]:
        """Return the cases before which a sudden change lies with a likelihood of 2.5%, 50% and 97.5%."""
        first, _, stop = sides
        cuts = first + 1 + np.flatnonzero(np.diff(self.times[first:stop]))
        gains = self.bins.gains(first, cuts, stop)
        likelihood = np.cumsum(np.exp((gains - gains.max()) / noise / 2))
        return [int(cut) for cut in cuts[np.searchsorted(likelihood / likelihood[-1], [0.025, 0.5, 0.975])]]

    def _position(self, cut: int) -> int:
        """Return the first position in the `CaseOrder` with the start of one of the signal's cases."""
        return int(np.searchsorted(self.order.times, self.times[cut]))

    def _importance(self, moved: float) -> float:
        """Return a factor for a shift's weight: a rank moves half as far as a share, and minutes fade beside weeks."""
        if self.signal.role == "share":
            return 1.0
        if self.signal.kind == "measure":
            return 2.0
        felt = min(1.0, sqrt(moved / max(0.1 * self.order.usual_duration, 1e-9)))
        # The duration only follows from the rest.
        return felt * (0.5 if self.signal.kind == "duration" else 2)
