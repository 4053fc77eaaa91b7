"""How long things take when some have not finished: the Kaplan-Meier estimate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Survival:
    """The share that is still open after each length of time. Where none is open, all figures are the plain ones.

    >>> waits = Survival.of([10, 10, 10, 2, 4], is_open=[False, False, False, True, True])
    >>> waits.median, waits.mean
    (10.0, 10.0)
    """

    times: NDArray[np.float64]
    """The distinct lengths, sorted."""
    finished: NDArray[np.float64]
    """How many finished at each."""
    at_risk: NDArray[np.float64]
    """How many lasted at least as long."""
    remaining: NDArray[np.float64]
    """The estimated share that lasts longer."""

    @classmethod
    def of(cls, lengths: ArrayLike, is_open: ArrayLike, counts: ArrayLike = 1) -> "Survival":
        """Return the estimate. An open one's length is its age. `counts` says how many each length stands for."""
        times, position = np.unique(np.asarray(lengths, np.float64), return_inverse=True)
        weights = np.broadcast_to(np.asarray(counts, np.float64), len(position))
        finished = np.bincount(position, weights * ~np.asarray(is_open, bool), len(times)).astype(np.float64)
        at_risk = np.cumsum(np.bincount(position, weights, len(times))[::-1], dtype=np.float64)[::-1]
        return cls(times, finished, at_risk, np.cumprod(1 - finished / at_risk, dtype=np.float64))

    def within(self, share: float) -> float | None:
        """Return the least time within which more than this share finishes, or None if too many are open to tell."""
        return self._first(self.remaining < 1 - share - _ROUNDING)

    @property
    def median(self) -> float | None:
        """None if too many are open to tell."""
        lower, upper = self._first(self.remaining <= 0.5 + _ROUNDING), self.within(0.5)
        return lower if lower is None or upper is None else (lower + upper) / 2

    @property
    def mean(self) -> float | None:
        """None while more than a tenth would still be open after the longest known length."""
        return self.restricted_mean if len(self.times) and self.remaining[-1] <= 0.1 + _ROUNDING else None

    @property
    def restricted_mean(self) -> float:
        """The area under the curve: what outlasts the longest known length counts as ending there."""
        return float(self.times[0] + self.remaining[:-1] @ np.diff(self.times))

    def _first(self, reached: NDArray[np.bool_]) -> float | None:
        return float(self.times[reached.argmax()]) if reached.any() else None
