"""A signal in consecutive bins of cases: how well a cut splits it, and how much it varies by chance."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.toolkit import Floats, Integers

MAX_BINS, MIN_BIN = 128, 4
MIN_SIDE = 15
"""The fewest cases on either side of a cut."""
MEDIAN_GAIN = 0.455
"""Of a cut among independent cases: the median of the chi-squared distribution."""

Span = tuple[int, int]
"""The edges at which a change begins and ends. For a sudden one they are the same."""


def gain(left: Any, left_sum: Any, right: Any, right_sum: Any) -> Floats:
    """Return twice the log of the likelihood ratio for two shares rather than one, given their counts and sums.

    Unlike `evidence`, it has no sign, and the sums may be of fractions, as ranks are.
    """

    def fit(count: Any, total: Any) -> Floats:
        share = np.clip(total / np.maximum(count, 1), 1e-12, 1 - 1e-12)
        return np.asarray(total * np.log(share) + (count - total) * np.log1p(-share))

    return 2 * (fit(left, left_sum) + fit(right, right_sum) - fit(left + right, left_sum + right_sum))


@dataclass(frozen=True, eq=False)
class Bins:
    """Edge `i` lies before bin `i`. Cases that started at the same moment are in one bin."""

    edges: Integers
    """How many cases lie before each edge."""
    running: Floats
    """The sum of the scores before each case, and of all."""
    dispersion: float
    """The scores' variance, as a multiple of that of a yes or no with their mean."""

    @classmethod
    def of(cls, times: Floats, scores: Floats) -> "Bins":
        count, mean = len(scores), scores.mean()
        bins = min(MAX_BINS, count // MIN_BIN)
        edges = np.append(np.unique(np.searchsorted(times, times[np.arange(bins) * count // bins])), count)
        return cls(edges, np.concatenate([[0], np.cumsum(scores)]), float(scores.var() / (mean * (1 - mean))))

    def __len__(self) -> int:
        return len(self.edges) - 1

    @cached_property
    def counts(self) -> Integers:
        return np.diff(self.edges)

    @cached_property
    def means(self) -> Floats:
        return np.diff(self.running[self.edges]) / self.counts

    def mean(self, first: int, stop: int) -> float:
        """Return the mean score from one case up to another."""
        return float(self.running[stop] - self.running[first]) / max(stop - first, 1)

    def gains(self, first: Any, cut: Any, stop: Any) -> Floats:
        """Return the gain of cutting the cases from `first` up to `stop` before the case `cut`."""
        left, right = self.running[cut] - self.running[first], self.running[stop] - self.running[cut]
        return gain(cut - first, left, stop - cut, right) / self.dispersion

    def cuts(self, threshold: float) -> list[int]:
        """Return the edges that split some stretch with more than this gain, by seeded binary segmentation."""
        first, cut, stop = _seeded_cuts(len(self))
        cases = self.edges[first], self.edges[cut], self.edges[stop]
        gains = self.gains(*cases) * (np.minimum(cases[1] - cases[0], cases[2] - cases[1]) >= MIN_SIDE)
        left, found = np.flatnonzero(gains > threshold), []
        while len(left):
            found.append(int(cut[left[gains[left].argmax()]]))
            left = left[(stop[left] <= found[-1]) | (first[left] >= found[-1])]
        return sorted(found)

    def overdispersion(self) -> float:
        """Return how many times more neighbouring stretches differ than those of independent cases would.

        It goes by the median, which a few changes do not move, and is 1 unless that is clearly more.
        """
        edges = self.edges[:: 2 if len(self) > 64 else 1]
        if len(edges) < 16:
            return 1.0
        ratio = float(np.median(self.gains(edges[:-2], edges[1:-1], edges[2:]))) / MEDIAN_GAIN
        return ratio if ratio > 4 else 1.0

    def fitted(self, spans: list[Span]) -> Floats:
        """Return each bin's mean under the least-squares fit of these steps and ramps."""
        shapes = np.vstack([np.ones(len(self)), self.ramps(*np.array(spans, np.int64).reshape(-1, 2).T)]).T
        weights = np.sqrt(self.counts)
        return np.asarray(shapes @ np.linalg.lstsq(shapes * weights[:, None], self.means * weights)[0])

    def ramps(self, begins: NDArray[Any], ends: NDArray[Any]) -> Floats:
        """Return for each span a row that rises from 0 to 1 across it."""
        middles = self.edges[:-1] + self.counts / 2
        begin, end = self.edges[begins, None], self.edges[ends, None]
        return np.asarray(np.clip((middles - begin) / np.maximum(end - begin, 1e-9), 0, 1))

    def variances(self, fitted: Floats) -> Floats:
        """Return the variance of one independent case about each of some means.

        It is at least a tenth of that of all cases. Otherwise the one bin that a step from none to all falls in would
        look like dependence.
        """
        overall = self.mean(0, int(self.edges[-1]))
        return self.dispersion * np.maximum(fitted * (1 - fitted), overall * (1 - overall) / 10)

    def dependence(self, spans: list[Span]) -> float:
        """Return how many times more long stretches vary about these changes than those of independent cases would.

        That is the long-run variance of an autoregression on the residuals, in blocks of several sizes. Each fitted
        change hides some of their correlation, which is added back. It is 1 unless dependence shows.
        """
        fitted = self.fitted(spans)
        residuals, expected = self.counts * (self.means - fitted), self.counts @ self.variances(fitted)
        fitted_terms = 1 + sum(2 if begin == end else 3 for begin, end in spans)
        largest, shows = 1.0, False
        for size in (1, 2, 4, 8):
            blocks = np.add.reduceat(residuals, np.arange(0, len(self), size))
            if len(blocks) < 12 or not (squares := blocks @ blocks) > 1e-12:
                break
            ratio = squares / expected * len(blocks) / max(len(blocks) - fitted_terms, len(blocks) / 2)
            correlation = blocks[1:] @ blocks[:-1] / squares
            shows |= ratio ** (1 / 3) > 1 + 3 * np.sqrt(2 / 9 / len(blocks))  # Wilson and Hilferty's bound.
            shows |= correlation > 3 / np.sqrt(len(blocks))
            if len(blocks) >= 30 or size == 1:
                correlation += fitted_terms * max(0.0, 1 + 3 * correlation) / 4 / len(blocks)
                correlation = min(max(correlation, 0.0), 0.98)
                ratio *= (1 + correlation) / (1 - correlation)
            largest = max(largest, float(ratio))
        return largest if shows else 1.0


@cache
def _seeded_cuts(bins: int) -> tuple[Integers, Integers, Integers]:
    """Return every cut of overlapping stretches of all lengths, so that each change is alone in one of them.

    Kovács, Li, Bühlmann and Munk, "Seeded binary segmentation" (2023).
    """
    triples, length = [np.zeros((3, 0), np.int64)], bins
    while length >= 4:
        for first in {*range(0, bins - length, length // 2), bins - length}:
            cuts = np.arange(first + 2, first + length - 1)
            triples.append(np.array([np.full_like(cuts, first), cuts, np.full_like(cuts, first + length)]))
        length = int(length / 1.4)
    first, cut, stop = np.hstack(triples)
    return first, cut, stop
