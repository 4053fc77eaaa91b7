"""The figures of one group's values, with their 95% intervals. Open cases count by Kaplan-Meier."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np
from numpy.typing import NDArray

import workbench as wb
from workbench_diagnose.shared.shares import Share, Z

Bounds = tuple[float | None, float | None]

MIN_FOR_INTERVAL = 5


@dataclass(frozen=True, eq=False)
class Distribution:
    values: NDArray[np.float64]
    is_open: NDArray[np.bool_]
    """Whether a value is only what an open case has reached."""
    counts: NDArray[np.int64]
    independence: float = 1.0
    """What a value is worth as an observation. The events of one case resemble each other, so they are worth less."""
    undecided: float = 0.0
    """The share of the cases that is left out, since their values are not yet known."""

    @cached_property
    def curve(self) -> wb.Survival:
        return wb.Survival.of(self.values, self.is_open, self.counts)

    @cached_property
    def median(self) -> float | None:
        return self.curve.median

    @cached_property
    def mean(self) -> float | None:
        if not self.is_open.any():
            return float(self.values @ self.counts / self.counts.sum())
        return self.curve.mean

    def mean_bounds(self) -> Bounds:
        """Return Student's interval, within the values that occur."""
        curve, mean = self.curve, self.mean
        size = float(curve.finished.sum()) * self.independence
        if mean is None or size < MIN_FOR_INTERVAL:
            return None, None
        weights = -np.diff(curve.remaining[:-1], prepend=1, append=0)
        freedom = size - 1
        student = Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)
        margin = student * sqrt(weights @ (curve.times - mean) ** 2 / freedom)
        return max(mean - margin, float(curve.times[0])), min(mean + margin, float(curve.times[-1]))

    def quantile_bounds(self, share: float, quantile: float) -> Bounds:
        """Return the values between which a quantile lies, by their ranks alone. Few cases leave a side unbounded."""
        size = self.above(float(np.nextafter(quantile, -np.inf))).size
        margin = Z * sqrt(share * (1 - share) / size) + 0.5 / size
        low = self.curve.within(share - margin) if margin < share else None
        return low, self.curve.within(share + margin)

    def above(self, limit: float) -> Share:
        """Return the share of the values that exceed a limit. With open cases it is worth Peto's effective size."""
        curve = self.curve
        position = int(curve.times.searchsorted(limit, "right"))
        share = float(curve.remaining[position - 1]) if position else 1.0
        beyond = float(curve.at_risk[position]) if position < len(curve.times) else 0.0
        size = beyond / share if share else float(curve.finished.sum())
        return Share(share, size * self.independence, float(curve.at_risk[0]), self.undecided)

    def dividing_limit(self, figure: float) -> float:
        """Return a figure or what lies just below it, whichever divides the values more evenly: many may equal it."""
        limits = figure, float(np.nextafter(figure, -np.inf))
        return min(limits, key=lambda limit: abs(self.above(limit).value - 0.5))
