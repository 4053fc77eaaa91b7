"""Finds the few conditions under which an outcome is more common, and confirms them on other cases.

This is subgroup discovery by sequential covering: each cause is sought among the cases that earlier ones left.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

import numpy as np

from workbench_diagnose.causes.parts import Cause, Part, best_part, cases_of, coarse_parts, comparable
from workbench_diagnose.shared.arrays import Mask, Numbers, sample_of
from workbench_diagnose.shared.features import Feature
from workbench_diagnose.shared.significance import counts, evidence, fisher_p_value, odds_ratio

MAX_CAUSES, MAX_PARTS = 5, 3
MIN_ODDS_RATIO = 1.5
"""In a large log even a trifle is beyond chance, so a cause and each of its parts must raise the odds by this."""
MIN_GAIN = 0.12
"""The share of a cause's evidence that each part must bring, to be worth reading."""
MIN_GROWTH, CLEAR_SCORE = 1.5, 20
"""The score that a further part must add, and the score of a cause that leaves no doubt."""
FOLDS, CONFIRMATION = 5, 0.05
"""In how many parts the cases are held back from the search, and the chance that noise would pass on them."""
PAIR_CASES, PAIR_SEEDS = 3_000, 5
"""On how many cases all pairs of coarse parts are tried, and how many of the best are then fitted."""


def find_causes(features: Sequence[Feature], hits: Mask, risk: float, most: int = MAX_CAUSES) -> list[Cause]:
    """Return the causes that raise the rate of hits, strongest first. `risk` is the chance of any where none does."""
    causes: list[Cause] = []
    search = CauseSearch(features, coarse_parts(features), hits, np.ones(len(hits), bool))
    for _ in range(most if search.coarse else 0):
        cause = search.best()
        # On noise, the best cause scores more than w in less than exp(-w) / 4 of all logs.
        if not cause or search.score(cause) < -log(4 * risk) or not _is_confirmed(search):
            break
        if not _restates(cause, causes, search.among):
            causes.append(cause)
        search = replace(search, among=search.among & ~cases_of(cause, search.among))
    return causes


def _is_confirmed(search: "CauseSearch") -> bool:
    """Tell whether what a search finds without some cases holds on those: cross-validation, until that is clear."""
    order = np.random.default_rng(0).permutation(len(search.hits))
    folds = np.empty(len(order), int)
    folds[order[np.argsort(search.hits[order], kind="stable")]] = np.arange(len(order)) % FOLDS
    picked, judged = np.zeros_like(search.among), np.zeros_like(search.among)
    for fold in range(FOLDS):
        if cause := replace(search, among=search.among & (folds != fold)).best(strictly=False):
            unseen = comparable(cause, search.among & (folds == fold))
            picked, judged = picked | cases_of(cause, unseen), judged | unseen
            if fisher_p_value(*counts(picked, search.hits, judged)) < CONFIRMATION / FOLDS:
                return True
    return False


def _restates(cause: Cause, earlier: Sequence[Cause], left: Mask) -> bool:
    """Tell whether a cause has mostly the cases of earlier ones, or only moves the limits of one."""

    def borders(part: Part, other: Part) -> bool:
        reach = int(part.feature.kind in ("level", "range"))
        near = {code + shift for code in other.classes for shift in (-reach, 0, reach)}
        return part.feature is other.feature and not near.isdisjoint(part.classes)

    if left[cases_of(cause, np.ones_like(left))].mean() < 1 / 3:
        return True
    return any(
        len(old) == len(cause) and all(any(borders(part, other) for other in old) for part in cause)
        for old in earlier
    )


@dataclass(frozen=True, eq=False)
class CauseSearch:
    """Causes as some of the cases judge them.

    A cause is compared only with the cases that have a value for all of its features. So it never gains from a value
    being there at all, which mostly tells how far a case got.
    """

    features: Sequence[Feature]
    coarse: Sequence[Part]
    """A few broad parts of each feature, of which all pairs are tried."""
    hits: Mask
    among: Mask

    def best(self, *, strictly: bool = True) -> Cause:
        """Return the cause with the best score. `strictly`, each of its parts must beat chance as well."""
        singles = [(part,) for feature in self.features if (part := self._best_part((), feature))]
        if not singles:
            return ()
        single = max(singles, key=self.score)
        causes = [single, *map(self._refitted, self._best_pairs())]
        if not strictly:
            best = max(causes, key=self.score)
            return best if self.score(best) > CLEAR_SCORE else self.grown(best)
        fitted = max(filter(None, map(self.fitted, causes)), key=self.score, default=())
        return fitted and self.grown(fitted)

    def score(self, cause: Cause) -> float:
        """Return a cause's evidence less what its parts cost."""
        return float(evidence(*self._counts(cause))) - sum(map(self._penalty, cause))

    def fitted(self, cause: Cause) -> Cause:
        """Return a cause with the best limits and values, and without the parts that do not earn their place."""
        while cause:
            cause = self._refitted(cause)
            margins = [self._margin(cause, part) for part in cause]
            if min(margins) > 0:
                break
            cause = _without(cause, cause[int(np.argmin(margins))])
        return cause

    def grown(self, cause: Cause) -> Cause:
        """Return a cause with the further parts that are better than the best of so many would be by chance."""
        while len(cause) < MAX_PARTS:
            used = [part.feature for part in cause]
            parts = (self._best_part(cause, feature) for feature in self.features if feature not in used)
            longer = max(((*cause, part) for part in parts if part), key=self.score, default=cause)
            if longer is cause or self.score(longer := self.fitted(longer)) <= self.score(cause) + MIN_GROWTH:
                break
            cause = longer
        return cause

    def _penalty(self, part: Part) -> float:
        return part.cost + log(len(self.features) + 10) + 0.5

    def _counts(self, cause: Cause) -> tuple[int, int, int, int]:
        among = comparable(cause, self.among)
        return counts(cases_of(cause, among), self.hits, among)

    def _margin(self, cause: Cause, part: Part) -> float:
        """Return by how much a cause beats the one without a part, beyond what is asked of that."""
        among = comparable(cause, self.among)
        parent = cases_of(_without(cause, part), among)
        within = counts(part.cases, self.hits, parent)
        if odds_ratio(*within) < MIN_ODDS_RATIO:
            return -np.inf
        whole = float(evidence(*self._counts(cause)))
        gain = whole - max(float(evidence(*counts(parent, self.hits, among))), 0)
        return min(min(gain, float(evidence(*within))) - self._penalty(part), gain - MIN_GAIN * whole)

    def _refitted(self, cause: Cause) -> Cause:
        for part in cause * min(len(cause), 2):
            others = tuple(other for other in cause if other.feature is not part.feature)
            if better := self._best_part(others, part.feature):
                cause = (*others, better)
        return tuple(sorted(cause, key=lambda part: self.features.index(part.feature)))

    def _best_part(self, others: Cause, feature: Feature) -> Part | None:
        """Return the classes of a feature that best complete a cause."""
        among = comparable(others, self.among) & feature.is_present
        hits, cases = feature.tally(self.hits, np.flatnonzero(cases_of(others, among)))
        totals = int(np.count_nonzero(among & self.hits)), int(np.count_nonzero(among))
        return best_part(feature, hits, cases, totals)

    def _best_pairs(self) -> list[Cause]:
        """Return the best pairs of coarse parts. All are tried, since neither part need show anything alone."""
        coarse = self.coarse
        sides = (
            sample_of(self.among & self.hits, PAIR_CASES // 2),
            sample_of(self.among & ~self.hits, PAIR_CASES // 2),
        )
        features = list(dict.fromkeys(part.feature for part in coarse))
        owner = np.array([features.index(part.feature) for part in coarse])

        def together(masks: Sequence[Mask]) -> tuple[Numbers, Numbers]:
            tables = (
                np.array([mask[rows] for mask in masks], np.float32) for rows in map(np.flatnonzero, sides)
            )
            hits, misses = (table @ table.T for table in tables)
            return hits, hits + misses

        hits, cases = together([part.cases for part in coarse])
        all_hits, all_cases = (
            table[owner][:, owner] for table in together([feature.is_present for feature in features])
        )
        # The square root of chi-squared ranks them nearly as the evidence would, and needs no logarithms.
        rate = all_hits / np.maximum(all_cases, 1)
        variance = cases * (1 - cases / np.maximum(all_cases, 1)) * rate * (1 - rate)
        scores = (hits - cases * rate) / np.sqrt(variance + 1) * (owner[:, None] < owner)
        starts = np.flatnonzero(np.diff(owner, prepend=-1))
        peaks = np.maximum.reduceat(np.maximum.reduceat(scores, starts, axis=0), starts, axis=1)
        pairs: list[Cause] = []
        for peak in np.argsort(-peaks, axis=None, kind="stable")[:PAIR_SEEDS]:
            first, second = (np.flatnonzero(owner == side) for side in divmod(peak, len(features)))
            if peaks.flat[peak] > 0:
                row, column = divmod(int(scores[np.ix_(first, second)].argmax()), len(second))
                pairs.append((coarse[first[row]], coarse[second[column]]))
        return pairs


def _without(cause: Cause, part: Part) -> Cause:
    return tuple(other for other in cause if other is not part)
