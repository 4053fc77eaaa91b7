"""The parts that causes are made of: thresholds, bands and sets of values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import log

import numpy as np

from workbench_diagnose.shared.arrays import Mask, Numbers
from workbench_diagnose.shared.features import MIN_CASES, Feature
from workbench_diagnose.shared.significance import evidence, log_choose

MAX_PART_VALUES, MAX_COARSE = 6, 900
"""How many values a part may list, and how many coarse parts all features give together."""


@dataclass(frozen=True)
class Part:
    """Some classes of one feature."""

    feature: Feature
    classes: tuple[int, ...]
    cost: float = 0.0
    """The evidence that it must bring: about the logarithm of the number of parts like it."""

    @cached_property
    def cases(self) -> Mask:
        is_chosen = np.zeros(self.feature.size, bool)
        is_chosen[list(self.classes)] = True
        return is_chosen.take(self.feature.codes)


Cause = tuple[Part, ...]
"""The cases that are in all of some parts."""


def cases_of(cause: Cause, among: Mask) -> Mask:
    for part in cause:
        among = among & part.cases
    return among


def comparable(cause: Cause, among: Mask) -> Mask:
    """Return those of some cases that have a value for all features of a cause."""
    for part in cause:
        among = among & part.feature.is_present
    return among


def best_part(feature: Feature, hits: Numbers, cases: Numbers, totals: tuple[int, int]) -> Part | None:
    """Return the classes with the most evidence for their cost, from the hits and cases of each class and of all."""
    if np.count_nonzero(cases) < 2:
        return None
    if feature.kind in ("level", "range"):
        low, high, costs = _intervals(feature)
        hits, cases = np.cumsum(hits), np.cumsum(cases)
        best = int(
            np.argmax(evidence(hits[high] - hits[low - 1], cases[high] - cases[low - 1], *totals) - costs)
        )
        return Part(feature, tuple(range(low[best], high[best] + 1)), float(costs[best]))
    sets = list(_sets(feature, hits, cases))
    if not sets:
        return None
    sums = np.array([(hits[classes].sum(), cases[classes].sum(), cost) for classes, cost in sets]).T
    classes, cost = sets[int(np.argmax(evidence(sums[0], sums[1], *totals) - sums[2]))]
    return Part(feature, tuple(sorted(classes.tolist())), cost)


def _intervals(feature: Feature) -> tuple[Numbers, Numbers, Numbers]:
    """Return the first class, the last class and the cost of each threshold and band. Round limits cost less."""
    low, high, costs = _plain_intervals(feature.size - 1)
    if feature.kind == "range":
        digits = [
            len(f"{abs(limit):e}".split("e")[0].replace(".", "").rstrip("0")) for limit in feature.labels
        ]
        odd = 0.5 * np.maximum(np.array([0, *digits, 0]) - 1, 0)
        costs = costs + odd[low - 1] + odd[high]
    return low, high, costs


@cache
def _plain_intervals(classes: int) -> tuple[Numbers, Numbers, Numbers]:
    low, high = np.triu_indices(classes)
    limits = (low > 0).astype(int) + (high < classes - 1)
    low, high, limits = low[limits > 0], high[limits > 0], limits[limits > 0]
    # Neighbouring limits select nearly the same cases, so many of them count as a few.
    return low + 1, high + 1, limits * log(min(classes, 12))


def _sets(feature: Feature, hits: Numbers, cases: Numbers) -> Iterator[tuple[Numbers, float]]:
    """Yield the sets of values worth trying, with their costs: a few of the highest rates, or all but a few."""
    if feature.kind == "step":
        # Of two alternatives, having the one reads better than lacking the other.
        yield from ((np.array([code]), 1 - code / 10) for code in (1, 2) if feature.labels[code - 1])
        return
    rate, named = hits.sum() / cases.sum(), len(feature.labels)
    # A rate that rests on few cases is drawn towards the common one.
    order = 1 + np.argsort(-((hits + MIN_CASES * rate) / (cases + MIN_CASES))[1:-1], kind="stable")
    order = order[cases[order] > 0]
    for size in range(1, min(MAX_PART_VALUES, len(order)) + 1):
        yield order[:size], log_choose(named, size)
    for size in range(1, min(MAX_PART_VALUES, len(order) - 2) + 1):
        is_kept = np.arange(feature.size) > 0
        is_kept[order[-size:]] = False
        yield np.flatnonzero(is_kept), log_choose(named, size) + 0.1


def coarse_parts(features: Sequence[Feature]) -> list[Part]:
    """Return a few broad parts of each feature. Where that makes too many, each feature gives fewer."""
    parts = []
    for feature in features[:MAX_COARSE]:
        every = tuple(range(1, feature.size))
        if feature.kind == "step":
            choices: list[tuple[int, ...]] = [(code,) for code in every if feature.labels[code - 1]]
        elif feature.kind == "category":
            choices = [(code,) for code in every[:-1][:16]]
            choices += [every[: code - 1] + every[code:] for code in every[:2] if len(every) > 3]
        else:
            shares = (
                np.cumsum(np.bincount(feature.codes, minlength=feature.size)[1:]) / feature.is_present.sum()
            )
            cut = [int(np.abs(shares - sixths / 6).argmin()) + 1 for sixths in range(6)]
            choices = [
                side for sixths in (3, 2, 4, 1, 5) for side in (every[cut[sixths] :], every[: cut[sixths]])
            ]
            choices[2:2] = [every[cut[low] : cut[low + 2]] for low in (2, 1, 3)]
        useful = [classes for classes in dict.fromkeys(choices) if 0 < len(classes) < len(every)]
        parts += [Part(feature, classes) for classes in useful[: max(MAX_COARSE // len(features), 2)]]
    return parts
