"""Finds the few conditions under which an outcome is more common, and confirms them on other cases.

This is subgroup discovery by sequential covering: each rule is sought among the cases that earlier ones left.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import log

import numpy as np

from workbench_diagnose.causes.chance import (
    Mask,
    Numbers,
    chance_of_hits,
    counts,
    drawn,
    evidence,
    log_choose,
    odds_ratio,
)
from workbench_diagnose.causes.features import MIN_CASES, Feature

MAX_RULES, MAX_PARTS, MAX_LISTED = 5, 3, 6
MIN_ODDS_RATIO = 1.5
"""In a large log even a trifle is beyond chance, so a rule and each of its parts must raise the odds by this."""
MIN_GAIN = 0.12
"""The share of a rule's evidence that each part must bring, to be worth reading."""
PAIR_CASES, PAIR_PARTS, PAIR_SEEDS = 3_000, 900, 6
"""On how many cases all pairs of how many rough parts are tried, and how many of the best are then fitted."""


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


Rule = tuple[Part, ...]
"""The cases that are in all of some parts."""


def cases_of(rule: Rule, among: Mask) -> Mask:
    for part in rule:
        among = among & part.cases
    return among


def find_rules(features: Sequence[Feature], hits: Mask, risk: float, most: int = MAX_RULES) -> list[Rule]:
    """Return the rules that raise the rate of hits, strongest first. `risk` is the chance of any where none does."""
    rules: list[Rule] = []
    left, half = (
        np.ones(len(hits), bool),
        drawn(hits, int(hits.sum()) // 2) | drawn(~hits, int((~hits).sum()) // 2),
    )
    rough = _rough_parts(features)
    for _ in range(most if rough else 0):
        # Each half searches in turn, and the other one judges.
        trials = [
            (rule, Search(features, hits, left & ~side))
            for side in (half, ~half)
            for rule in Search(features, hits, left & side).proposals(rough)
        ]
        confirmed = [rule for rule, unseen in trials if unseen.chance(rule) < risk / len(trials)]
        whole = Search(features, hits, left)
        fitted = sorted(filter(None, map(whole.fitted, confirmed)), key=whole.worth, reverse=True)
        if not fitted:
            break
        rule = whole.grown(fitted[0])
        if not _restates(rule, rules, left):
            rules.append(rule)
        left = left & ~cases_of(rule, left)
    return rules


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
    hits: Mask
    among: Mask

    def chance(self, rule: Rule) -> float:
        return chance_of_hits(*self._counts(rule))

    def worth(self, rule: Rule) -> float:
        """Return a rule's evidence less what its parts cost."""
        return float(evidence(*self._counts(rule))) - sum(map(self._price, rule))

    def proposals(self, rough: Sequence[Part]) -> list[Rule]:
        """Return the best rule of one part, and the two best of all."""
        singles = [(part,) for feature in self.features if (part := self._best_part((), feature))]
        if not singles:
            return []
        single = max(singles, key=self.worth)
        rules = sorted({*map(self._refitted, self._best_pairs(rough)), single}, key=self._rank)
        best = sorted({self.grown(rules[0]), self.grown(single), *rules[:2]}, key=self._rank)
        return list(dict.fromkeys([single, *best[:2]]))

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
            if longer is rule or self.worth(longer := self.fitted(longer)) <= self.worth(rule) + 1:
                break
            rule = longer
        return rule

    def _rank(self, rule: Rule) -> tuple[float, list[tuple[str, tuple[int, ...]]]]:
        return -self.worth(rule), [(part.feature.measure, part.classes) for part in rule]

    def _price(self, part: Part) -> float:
        return part.cost + log(len(self.features) + 10)

    def _comparable(self, rule: Rule) -> Mask:
        among = self.among
        for part in rule:
            among = among & part.feature.is_present
        return among

    def _counts(self, rule: Rule) -> tuple[int, int, int, int]:
        among = self._comparable(rule)
        return counts(cases_of(rule, among), self.hits, among)

    def _margin(self, rule: Rule, part: Part) -> float:
        """Return by how much a rule beats the one without a part, beyond what is asked of that."""
        among = self._comparable(rule)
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
        among = self._comparable(others) & feature.is_present
        hits, cases = feature.tally(self.hits, np.flatnonzero(cases_of(others, among)))
        totals = int(np.count_nonzero(among & self.hits)), int(np.count_nonzero(among))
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

    def _best_pairs(self, rough: Sequence[Part]) -> list[Rule]:
        """Return the best pairs of rough parts. All are tried, since neither part need show anything alone."""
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
        yield from ((np.array([code]), log(2)) for code in (1, 2) if feature.labels[code - 1])
        return
    rate, named = hits.sum() / cases.sum(), len(feature.labels)
    # A rate that rests on few cases is drawn towards the common one.
    order = 1 + np.argsort(-((hits + MIN_CASES * rate) / (cases + MIN_CASES))[1:-1], kind="stable")
    order = order[cases[order] > 0]
    for size in range(1, min(MAX_LISTED, len(order)) + 1):
        yield order[:size], log_choose(named, size)
    for size in range(1, min(MAX_LISTED, len(order) - 2) + 1):
        is_kept = np.arange(feature.size) > 0
        is_kept[order[-size:]] = False
        yield np.flatnonzero(is_kept), log_choose(named, size) + 0.1


def _rough_parts(features: Sequence[Feature]) -> list[Part]:
    """Return a few broad parts of each feature. Where that makes too many, each feature gives fewer."""
    parts = []
    for feature in features:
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
        parts += [Part(feature, classes) for classes in useful[: max(PAIR_PARTS // len(features), 2)]]
    return parts
