"""Which cases started too lately to be compared with earlier ones."""

from collections.abc import Sequence

import numpy as np
import polars as pl

import workbench as wb
from workbench_diagnose.shared.arrays import Mask, Numbers, epoch_seconds
from workbench_diagnose.shared.shares import MAX_UNDECIDED

TOLERANCE = 0.02
"""How far an end of the log may move a share, or a rank from 0 to 1, before the cases there are left out."""
STRAY = 0.001
"""The share of times that may lie beyond the log's true end, such as mistyped dates."""
SAMPLED_CASES, LATEST_CASES = 10_000, 20
GREY_DOTS = "Grey dots are too recent to tell"


def fair_count(is_pending: Mask, tolerance: float) -> int:
    """Return how many cases, in the order of their starts, come before the undecided grow common."""
    tolerated = tolerance + 1.5 * is_pending[: len(is_pending) // 5 + 1].mean()
    return int(np.argmax(np.cumsum(tolerated - is_pending))) + 1


def ranks_of(values: Numbers) -> Numbers:
    """Return the ranks of some values, from 0 to 1."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - counts / 2
    return np.asarray(((ranks - ranks[0]) / max(ranks[-1] - ranks[0], 1))[which])


def age_without_bias(
    durations: Numbers, scores: Numbers, tolerance: float = TOLERANCE, errors: float = 2
) -> float:
    """Return the least time such that the cases that end within it have about the mean score of all."""
    if not len(scores):
        return 0.0
    order = np.argsort(durations)
    counts = np.arange(1, len(order) + 1)
    bias = np.abs(np.cumsum(scores[order]) / counts - scores.mean())
    chance = errors * scores.std() * np.sqrt(1 / counts - 1 / len(order))
    biased = np.flatnonzero(bias > np.maximum(tolerance, chance))
    return float(durations[order[biased[-1]]]) if len(biased) else 0.0


def sampled(log: wb.EventLog, values: pl.Series, periods: pl.Series | None = None) -> pl.DataFrame:
    """Return the `start`, `end`, `open`, `value` and `period` of enough of the cases of a log or a partition."""
    rows = log.spans.with_columns(open=log.is_open, value=values.cast(pl.Float64), period=periods)
    return rows.gather_every(1 + rows.height // SAMPLED_CASES).drop_nulls("start")


def last_comparable_start(sample: pl.DataFrame) -> float:
    """Return after which start, in seconds since 1970, the lack of the unfinished cases distorts some values.

    A log of finished cases holds only the quick ones of its recent cases. Earlier ones tell up to what age.
    """
    sample = sample.sort("start", "end", "value")
    starts, ends, values = epoch_seconds(sample["start"]), epoch_seconds(sample["end"]), sample["value"]
    if not values.count():
        return np.inf
    end, durations = float(np.quantile(ends, 1 - STRAY, method="higher")), ends - starts
    had_time = starts <= max(np.median(starts), end - np.quantile(durations, 0.95))
    earlier = had_time & values.is_not_null().to_numpy()
    if not earlier.any():
        return np.inf
    scores = ranks_of(values.to_numpy()[earlier])
    # A rare outcome is distorted by less, and chance must not mark a figure that owes nothing to time.
    tolerance = min(TOLERANCE, 0.1 * min(scores.mean(), 1 - scores.mean()))
    needed = age_without_bias(durations[earlier], scores, tolerance, errors=3.5)
    if not needed or _has_its_open_cases(
        end - starts, sample["open"].to_numpy(), durations[had_time], needed
    ):
        return np.inf
    return end - needed


def _has_its_open_cases(ages: Numbers, is_open: Mask, usual_durations: Numbers, recent_age: float) -> bool:
    """Tell whether the recent cases are about as often open as is usual at their age, or else are truly quicker."""
    is_recent = ages < recent_age
    expected_open = 1 - np.searchsorted(np.sort(usual_durations), ages[is_recent]) / len(usual_durations)
    if is_open[is_recent].sum() + 1 >= expected_open.sum() / 2:
        return True
    # After a speed-up the very latest are still open, and no cases are lacking.
    are_few = is_recent.mean() < 0.75 * recent_age / max(ages[0], recent_age)
    return bool(is_open[-LATEST_CASES:].mean() >= 0.25 and not are_few)


def first_too_recent(samples: Sequence[pl.DataFrame]) -> str | None:
    """Return the first period of start whose values that lack distorts, if any. Later ones sort after it."""
    sample = pl.concat(samples, how="vertical_relaxed")
    is_recent = pl.col("start").dt.epoch("us") / 1e6 > last_comparable_start(sample)
    recent = sample.filter(is_recent.mean().over("period") > MAX_UNDECIDED)
    return min(map(str, recent["period"].unique().drop_nulls()), default=None)


def too_recent(period: str) -> str:
    """Return the sentence on the periods from one on."""
    return (
        f"From {period} on it is too recent to tell: the log has only the cases that have finished so soon."
    )
