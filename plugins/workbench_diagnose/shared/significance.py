"""Tests of chance, in each of which a case counts once."""

from math import erfc, exp, lgamma, log1p, sqrt

import numpy as np
from numpy.typing import ArrayLike

from workbench_diagnose.shared.arrays import Mask, Numbers

FALSE_ALARMS = 0.005
"""The chance that a result reports anything where there is nothing. All of its tests share it."""
FALSE_ALARMS_IN_GROUPS = 0.05
"""The chance that any one of a table's groups or periods is said to differ where none does."""


def evidence(hits: ArrayLike, cases: ArrayLike, all_hits: ArrayLike, all_cases: ArrayLike) -> Numbers:
    """Return the log-likelihood ratio for a group having its own rate. It is negative where that is the lower one.

    >>> float(evidence(5, 10, 50, 100)), round(float(evidence(1, 1, 1, 2)), 3)
    (0.0, 1.386)
    """
    hits, cases, all_hits, all_cases = (np.asarray(n, float) for n in (hits, cases, all_hits, all_cases))
    ratio = _fit(hits, cases) + _fit(all_hits - hits, all_cases - cases) - _fit(all_hits, all_cases)
    return np.asarray(ratio * np.sign(hits * all_cases - all_hits * cases))


def _fit(hits: Numbers, cases: Numbers) -> Numbers:
    """Return the log-likelihood of some cases under their own rate."""
    misses = cases - hits
    terms = [count * np.log(np.maximum(count, 1)) for count in (hits, misses, cases)]
    return np.asarray(terms[0] + terms[1] - terms[2])


def counts(group: Mask, hits: Mask, among: Mask | None = None) -> tuple[int, int, int, int]:
    """Return the hits and the cases of a group, and then those of all."""
    if among is not None:
        group, hits = group & among, hits & among
    count = np.count_nonzero
    all_cases = len(hits) if among is None else count(among)
    return int(count(group & hits)), int(count(group)), int(count(hits)), int(all_cases)


def odds_ratio(hits: float, cases: float, all_hits: float, all_cases: float) -> float:
    """Return the odds in a group over those in the rest. Half a case in each cell keeps it finite."""
    other_hits, others = all_hits - hits, all_cases - cases
    return (hits + 0.5) * (others - other_hits + 0.5) / ((cases - hits + 0.5) * (other_hits + 0.5))


def phi(hits: ArrayLike, cases: ArrayLike, all_hits: float, all_cases: float) -> Numbers:
    """Return the phi coefficient, which is 1 for a group that holds the hits and nothing else."""
    hits, cases = np.asarray(hits, float), np.asarray(cases, float)
    spread = cases * (all_cases - cases) * all_hits * (all_cases - all_hits)
    return np.asarray((hits * all_cases - cases * all_hits) / np.sqrt(np.maximum(spread, 1)))


def fisher_p_value(hits: int, cases: int, all_hits: int, all_cases: int) -> float:
    """Return the chance that a random group of this size has at least so many hits: Fisher's exact test.

    >>> round(fisher_p_value(4, 4, 4, 8) * 70, 9)  # The lady tasting tea.
    1.0
    """
    if hits * all_cases <= all_hits * cases:
        return 1.0  # No more than expected, which is never a finding.
    misses = all_cases - all_hits
    term = exp(log_choose(all_hits, hits) + log_choose(misses, cases - hits) - log_choose(all_cases, cases))
    total = 0.0
    while term > total * 1e-9:
        total += term
        term *= (all_hits - hits) * (cases - hits) / ((hits + 1) * (misses - cases + hits + 1))
        hits += 1
    return total


def log_choose(whole: int, part: int) -> float:
    return lgamma(whole + 1) - lgamma(part + 1) - lgamma(whole - part + 1)


def rank_test(values: Numbers, group: Mask, is_open: Mask | None = None) -> tuple[float, float]:
    """Return Cliff's delta of a group against the rest, and the chance of one as far from 0 in either direction.

    The delta is the share of pairs in which the group's value is the greater, less that in which it is the smaller.
    An open value is known only to be at least so great, and is compared where that settles it (Gehan, 1965).

    >>> rank_test(np.array([1, 2, 3, 4]), np.array([False, True, False, True]))[0]
    0.5
    """
    _, level = np.unique(values, return_inverse=True)
    is_final = np.ones(len(values), bool) if is_open is None else ~is_open
    final, every = np.bincount(level, is_final), np.bincount(level)
    beats = np.cumsum(final)[level] - final[level] * is_final
    is_beaten = (len(values) - np.cumsum(every) + every - final)[level] * is_final
    scores = beats - is_beaten
    size, others = int(group.sum()), int((~group).sum())
    if not size or not others or not scores.any():
        return 0.0, 1.0
    total, share = float(scores[group].sum()), size / len(values)
    variance = float(scores @ scores) * share * others / (len(values) - 1)
    skew = float((scores * scores) @ scores) * share * (1 - share) * (1 - 2 * share) / variance**1.5
    distance = abs(total) / sqrt(variance)
    # Many ties in a small group give a long tail, which Bennett's function allows for and the normal curve does not.
    if (stretch := skew * total / sqrt(variance)) > 1e-3:
        distance *= sqrt(2 * ((1 + stretch) * log1p(stretch) - stretch)) / stretch
    return total / (size * others), erfc(distance / sqrt(2))
