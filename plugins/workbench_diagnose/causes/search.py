"""Finds the few conditions under which an outcome is more common, and confirms them on other cases.

This is subgroup discovery by sequential covering: each rule is sought among the cases that earlier ones left.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

import numpy as np

from workbench_diagnose.causes.chance import (
    Mask,
    Numbers,
    chance_of_hits,
    counts,
    drawn,
    evidence,
    odds_ratio,
)
from workbench_diagnose.causes.features import Feature
from workbench_diagnose.causes.parts import Part, Rule, best_part, cases_of, comparable, rough_parts

MAX_RULES, MAX_PARTS = 5, 3
MIN_ODDS_RATIO = 1.5
"""In a large log even a trifle is beyond chance, so a rule and each of its parts must raise the odds by this."""
MIN_GAIN = 0.12
"""The share of a rule's evidence that each part must bring, to be worth reading."""
GROWTH, CLEAR = 1.5, 20
"""The worth that a further part must add, and the worth of a rule that leaves no doubt."""
FOLDS, CONFIRMATION = 5, 0.05
"""In how many parts the cases are held back from the search, and the chance that noise would pass on them."""
PAIR_CASES, PAIR_SEEDS = 3_000, 5
"""On how many cases all pairs of rough parts are tried, and how many of the best are then fitted."""


def find_rules(features: Sequence[Feature], hits: Mask, risk: float, most: int = MAX_RULES) -> list[Rule]:
    """Return the rules that raise the rate of hits, strongest first. `risk` is the chance of any where none does."""
    rules: list[Rule] = []
    search = Search(features, rough_parts(features), hits, np.ones(len(hits), bool))
    for _ in range(most if search.rough else 0):
        rule = search.best()
        # On noise, the best rule is worth more than w in less than exp(-w) / 4 of all logs.
        if not rule or search.worth(rule) < -log(4 * risk) or not _is_confirmed(search):
            break
        if not _restates(rule, rules, search.among):
            rules.append(rule)
        search = replace(search, among=search.among & ~cases_of(rule, search.among))
    return rules


def _is_confirmed(search: "Search") -> bool:
    """Tell whether what a search finds without some cases holds on those: cross-validation, until that is clear."""
    order = np.random.default_rng(0).permutation(len(search.hits))
    folds = np.empty(len(order), int)
    folds[order[np.argsort(search.hits[order], kind="stable")]] = np.arange(len(order)) % FOLDS
    picked, judged = np.zeros_like(search.among), np.zeros_like(search.among)
    for fold in range(FOLDS):
        if rule := replace(search, among=search.among & (folds != fold)).best(strictly=False):
            unseen = comparable(rule, search.among & (folds == fold))
            picked, judged = picked | cases_of(rule, unseen), judged | unseen
            if chance_of_hits(*counts(picked, search.hits, judged)) < CONFIRMATION / FOLDS:
                return True
    return False


def _restates(rule: Rule, earlier: Sequence[Rule], left: Mask) -> bool:
    """Tell whether a rule has mostly the cases of earlier ones, or only moves the limits of one."""

    def borders(part: Part, other: Part) -> bool:
        reach = int(part.feature.kind in ("level", "range"))
        near = {code + shift for code in other.classes for shift in (-reach, 0, reach)}
        return part.feature is other.feature and not near.isdisjoint(part.classes)

    if left[cases_of(rule, np.ones_like(left))].mean() < 1 / 3:
        return True
    return any(
        len(old) == len(rule) and all(any(borders(part, other) for other in old) for part in rule)
        for old in earlier
    )


@dataclass(frozen=True, eq=False)
class Search:
    """Rules as some of the cases judge them.

    A rule is compared only with the cases that have a value for all of its features. So it never gains from a value
    being there at all, which mostly tells how far a case got.
    """

    features: Sequence[Feature]
    rough: Sequence[Part]
    """A few broad parts of each feature, of which all pairs are tried."""
    hits: Mask
    among: Mask

    def best(self, *, strictly: bool = True) -> Rule:
        """Return the rule that is worth most. `strictly`, each of its parts must beat chance as well."""
        singles = [(part,) for feature in self.features if (part := self._best_part((), feature))]
        if not singles:
            return ()
        single = max(singles, key=self.worth)
        rules = [single, *map(self._refitted, self._best_pairs())]
        if not strictly:
            best = max(rules, key=self.worth)
            return best if self.worth(best) > CLEAR else self.grown(best)
        fitted = max(filter(None, map(self.fitted, rules)), key=self.worth, default=())
        return fitted and self.grown(fitted)

    def worth(self, rule: Rule) -> float:
        """Return a rule's evidence less what its parts cost."""
        return float(evidence(*self._counts(rule))) - sum(map(self._price, rule))

    def fitted(self, rule: Rule) -> Rule:
        """Return a rule with the best limits and values, and without the parts that do not earn their place."""
        while rule:
            rule = self._refitted(rule)
            margins = [self._margin(rule, part) for part in rule]
            if min(margins) > 0:
                break
            rule = _without(rule, rule[int(np.argmin(margins))])
        return rule

    def grown(self, rule: Rule) -> Rule:
        """Return a rule with the further parts that are better than the best of so many would be by chance."""
        while len(rule) < MAX_PARTS:
            used = [part.feature for part in rule]
            parts = (self._best_part(rule, feature) for feature in self.features if feature not in used)
            longer = max(((*rule, part) for part in parts if part), key=self.worth, default=rule)
            if longer is rule or self.worth(longer := self.fitted(longer)) <= self.worth(rule) + GROWTH:
                break
            rule = longer
        return rule

    def _price(self, part: Part) -> float:
        return part.cost + log(len(self.features) + 10) + 0.5

    def _counts(self, rule: Rule) -> tuple[int, int, int, int]:
        among = comparable(rule, self.among)
        return counts(cases_of(rule, among), self.hits, among)

    def _margin(self, rule: Rule, part: Part) -> float:
        """Return by how much a rule beats the one without a part, beyond what is asked of that."""
        among = comparable(rule, self.among)
        parent = cases_of(_without(rule, part), among)
        within = counts(part.cases, self.hits, parent)
        if odds_ratio(*within) < MIN_ODDS_RATIO:
            return -np.inf
        whole = float(evidence(*self._counts(rule)))
        gain = whole - max(float(evidence(*counts(parent, self.hits, among))), 0)
        return min(min(gain, float(evidence(*within))) - self._price(part), gain - MIN_GAIN * whole)

    def _refitted(self, rule: Rule) -> Rule:
        for part in rule * min(len(rule), 2):
            others = tuple(other for other in rule if other.feature is not part.feature)
            if better := self._best_part(others, part.feature):
                rule = (*others, better)
        return tuple(sorted(rule, key=lambda part: self.features.index(part.feature)))

    def _best_part(self, others: Rule, feature: Feature) -> Part | None:
        """Return the classes of a feature that best complete a rule."""
        among = comparable(others, self.among) & feature.is_present
        hits, cases = feature.tally(self.hits, np.flatnonzero(cases_of(others, among)))
        totals = int(np.count_nonzero(among & self.hits)), int(np.count_nonzero(among))
        return best_part(feature, hits, cases, totals)

    def _best_pairs(self) -> list[Rule]:
        """Return the best pairs of rough parts. All are tried, since neither part need show anything alone."""
        rough = self.rough
        sides = (
            drawn(self.among & self.hits, PAIR_CASES // 2),
            drawn(self.among & ~self.hits, PAIR_CASES // 2),
        )
        features = list(dict.fromkeys(part.feature for part in rough))
        owner = np.array([features.index(part.feature) for part in rough])

        def together(masks: Sequence[Mask]) -> tuple[Numbers, Numbers]:
            tables = (
                np.array([mask[rows] for mask in masks], np.float32) for rows in map(np.flatnonzero, sides)
            )
            hits, misses = (table @ table.T for table in tables)
            return hits, hits + misses

        hits, cases = together([part.cases for part in rough])
        all_hits, all_cases = (
            table[owner][:, owner] for table in together([each.is_present for each in features])
        )
        # The square root of chi-squared ranks them nearly as the evidence would, and needs no logarithms.
        rate = all_hits / np.maximum(all_cases, 1)
        variance = cases * (1 - cases / np.maximum(all_cases, 1)) * rate * (1 - rate)
        scores = (hits - cases * rate) / np.sqrt(variance + 1) * (owner[:, None] < owner)
        starts = np.flatnonzero(np.diff(owner, prepend=-1))
        peaks = np.maximum.reduceat(np.maximum.reduceat(scores, starts, axis=0), starts, axis=1)
        pairs: list[Rule] = []
        for peak in np.argsort(-peaks, axis=None, kind="stable")[:PAIR_SEEDS]:
            first, second = (np.flatnonzero(owner == side) for side in divmod(peak, len(features)))
            if peaks.flat[peak] > 0:
                row, column = divmod(int(scores[np.ix_(first, second)].argmax()), len(second))
                pairs.append((rough[first[row]], rough[second[column]]))
        return pairs


def _without(rule: Rule, part: Part) -> Rule:
    return tuple(other for other in rule if other is not part)
