"""Tests each aspect of two cohorts, and keeps those that differ by more than chance and by enough to matter."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from workbench_diagnose.comparison.aspects import AspectKind, Aspects
from workbench_diagnose.shared.arrays import Mask, Numbers
from workbench_diagnose.shared.attributes import Attribute, attributes
from workbench_diagnose.shared.case_values import NONE
from workbench_diagnose.shared.features import MIN_CASES, Feature
from workbench_diagnose.shared.significance import FALSE_ALARMS, fisher_p_value, odds_ratio, rank_test

MIN_SHARE, MIN_COHORT_ODDS_RATIO, MIN_DELTA = 0.01, 1.25, 0.1
"""In a large log even a trifle is beyond chance, so shares and values must differ by this much."""
MAX_REPORTED_VALUES = 3
"""How many resources, and how many values of each attribute, are reported."""
CONFIRMING_P_VALUE = 0.05
"""How clearly the finished cases alone must show a difference in an attribute."""


@dataclass(frozen=True)
class AspectTest:
    """One aspect of the two cohorts, tested."""

    kind: str
    key: int
    """That of an aspect, or the class of an attribute's value."""
    effect: float
    """The share of pairs of cases, one of each cohort, in which the first has more, less that in which it has less."""
    p_value: float
    is_large: bool
    attribute: Attribute | None = None
    feature: Feature | None = None


def differing(aspects: Aspects, without: Collection[str]) -> list[AspectTest]:
    """Return the tests that show a difference, the largest first, on all aspects but some attributes."""
    if not min(aspects.sample.sizes):
        return []
    tests = [*_on_shares(aspects, without), *_on_times(aspects), *_on_attributes(aspects, without)]
    passed = [test for test in tests if test.is_large and test.p_value < FALSE_ALARMS / len(tests)]
    kept: dict[object, list[AspectTest]] = {}
    for test in sorted(passed, key=lambda test: -abs(test.effect)):
        is_value = test.kind in ("resource", "attribute")
        alike = kept.setdefault((test.kind, test.attribute) if is_value else test, [])
        # Of two values, one says it all.
        if len(alike) < (1 if test.feature and len(test.feature.labels) <= 2 else MAX_REPORTED_VALUES):
            alike.append(test)
    return sorted((test for alike in kept.values() for test in alike), key=lambda test: -abs(test.effect))


def _of_share(kind: str, key: int, cases: tuple[int, int], sizes: tuple[int, int]) -> AspectTest:
    effect = cases[0] / sizes[0] - cases[1] / sizes[1]
    more = int(effect < 0)
    table = cases[more], sizes[more], sum(cases), sum(sizes)
    is_large = abs(effect) >= MIN_SHARE and odds_ratio(*table) >= MIN_COHORT_ODDS_RATIO
    return AspectTest(kind, key, effect, 2 * fisher_p_value(*table) if is_large else 1, is_large)


def _of_values(
    kind: str, key: int, values: Numbers, is_first: Mask, sizes: tuple[int, int], is_open: Mask | None = None
) -> AspectTest:
    """Return the rank test of some values. A case without one ties, so what concerns few has a small effect."""
    delta, p_value = rank_test(values, is_first, is_open)
    concerned = int(is_first.sum()) * int((~is_first).sum()) / (sizes[0] * sizes[1])
    return AspectTest(kind, key, delta * concerned, p_value, abs(delta) >= MIN_DELTA)


def _on_shares(aspects: Aspects, without: Collection[str]) -> Iterator[AspectTest]:
    kinds: list[AspectKind] = ["activity", "path", "start", "end"]
    if "resource" not in without:
        kinds.append("resource")
    for kind in kinds:
        for key, cases in aspects.counts(kind).items():
            if MIN_CASES <= sum(cases) <= sum(aspects.sample.sizes) - MIN_CASES:
                yield _of_share(kind, key, cases, aspects.sample.sizes)


def _on_times(aspects: Aspects) -> Iterator[AspectTest]:
    sizes = aspects.sample.sizes
    if aspects.timing is None:
        return
    seconds, is_open, is_first = aspects.durations()
    yield _of_values("duration", 0, seconds, is_first, sizes, is_open)
    kinds: dict[AspectKind, AspectKind] = {"wait": "path", "work": "activity"}
    for kind, counted_as in kinds.items():
        common = [key for key, cases in aspects.counts(counted_as).items() if min(cases) >= MIN_CASES]
        for key, (values, is_first) in aspects.times(kind, common).items():
            if len(values):
                yield _of_values(kind, key, values, is_first, sizes)


def _on_attributes(aspects: Aspects, without: Collection[str]) -> Iterator[AspectTest]:
    """Yield each attribute's tests among the cases that have it, since having it mostly repeats an activity."""
    sample = aspects.sample
    for attribute in attributes(sample.arrays.log):
        if attribute.column in (*without, "resource") or (feature := attribute.first()) is None:
            continue
        among, rows = feature.is_present, attribute.first_rows
        if rows is not None:
            among = among & (rows != NONE) & sample.is_seen[rows]
        tests = list(_on_feature(feature, among & ~sample.is_open, sample.is_first, sample.sizes))
        of_finished = {test.key: test for test in tests}
        if sample.is_open.any():
            tests = list(_on_feature(feature, among, sample.is_first, sample.sizes))
        for test in tests:
            # A status or a cost so far differs for open cases just because they are open. The finished ones tell.
            check = of_finished.get(test.key, test)
            if check.p_value < CONFIRMING_P_VALUE and check.effect * test.effect > 0:
                yield replace(test, attribute=attribute, feature=feature)
            else:
                yield replace(test, is_large=False)


def _on_feature(
    feature: Feature, among: Mask, is_first: Mask, sizes: tuple[int, int]
) -> Iterator[AspectTest]:
    first, total = feature.tally(is_first, np.flatnonzero(among))
    present = int(first.sum()), int((total - first).sum())
    if min(present) < MIN_CASES and min(present) < min(sizes):
        return
    if feature.numbers is not None:
        yield _of_values("attribute", 0, feature.numbers[among], is_first[among], sizes)
        return
    for code in range(1, len(feature.labels) + 1):
        test = _of_share("attribute", code, (int(first[code]), int(total[code] - first[code])), present)
        yield replace(test, effect=test.effect * present[0] * present[1] / (sizes[0] * sizes[1]))
