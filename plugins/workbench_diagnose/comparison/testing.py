"""Tests each aspect of two cohorts, and keeps those that differ by more than chance and by enough to matter."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from workbench_diagnose.causes.chance import (
    FALSE_ALARMS,
    Mask,
    Numbers,
    chance_of_hits,
    odds_ratio,
    rank_test,
)
from workbench_diagnose.causes.features import MIN_CASES, NONE, Attribute, Feature, attributes
from workbench_diagnose.comparison.aspects import Aspects, Kind

MIN_SHARE, MIN_ODDS_RATIO, MIN_DELTA = 0.01, 1.25, 0.1
"""In a large log even a trifle is beyond chance, so shares and values must differ by this much."""
MAX_VALUES = 3
"""How many resources, and how many values of each attribute, are reported."""


@dataclass(frozen=True)
class Test:
    kind: str
    key: int
    """That of an aspect, or the class of an attribute's value."""
    effect: float
    """The share of pairs of cases, one of each cohort, in which the first has more, less that in which it has less."""
    chance: float
    is_large: bool
    attribute: Attribute | None = None
    feature: Feature | None = None


def differing(aspects: Aspects, without: Collection[str]) -> list[Test]:
    """Return the tests that show a difference, the largest first, on all aspects but some attributes."""
    if not min(aspects.sample.sizes):
        return []
    tests = [*_on_shares(aspects, without), *_on_times(aspects), *_on_attributes(aspects, without)]
    passed = [test for test in tests if test.is_large and test.chance < FALSE_ALARMS / len(tests)]
    kept: dict[object, list[Test]] = {}
    for test in sorted(passed, key=lambda test: -abs(test.effect)):
        is_value = test.kind in ("resource", "attribute")
        alike = kept.setdefault((test.kind, test.attribute) if is_value else test, [])
        # Of two values, one says it all.
        if len(alike) < (1 if test.feature and len(test.feature.labels) <= 2 else MAX_VALUES):
            alike.append(test)
    return sorted((test for alike in kept.values() for test in alike), key=lambda test: -abs(test.effect))


def _of_share(kind: str, key: int, cases: tuple[int, int], sizes: tuple[int, int]) -> Test:
    effect = cases[0] / sizes[0] - cases[1] / sizes[1]
    more = int(effect < 0)
    table = cases[more], sizes[more], sum(cases), sum(sizes)
    is_large = abs(effect) >= MIN_SHARE and odds_ratio(*table) >= MIN_ODDS_RATIO
    return Test(kind, key, effect, 2 * chance_of_hits(*table) if is_large else 1, is_large)


def _of_values(
    kind: str, key: int, values: Numbers, is_first: Mask, sizes: tuple[int, int], is_open: Mask | None = None
) -> Test:
    """A pair in which a case has no value is a tie, so what concerns few cases has a small effect."""
    delta, chance = rank_test(values, is_first, is_open)
    concerned = int(is_first.sum()) * int((~is_first).sum()) / (sizes[0] * sizes[1])
    return Test(kind, key, delta * concerned, chance, abs(delta) >= MIN_DELTA)


def _on_shares(aspects: Aspects, without: Collection[str]) -> Iterator[Test]:
    kinds: list[Kind] = ["activity", "path", "start", "end"]
    if "resource" not in without:
        kinds.append("resource")
    for kind in kinds:
        for key, cases in aspects.counts(kind).items():
            if MIN_CASES <= sum(cases) <= sum(aspects.sample.sizes) - MIN_CASES:
                yield _of_share(kind, key, cases, aspects.sample.sizes)


def _on_times(aspects: Aspects) -> Iterator[Test]:
    sizes = aspects.sample.sizes
    if aspects.timing is None:
        return
    seconds, is_open, is_first = aspects.durations()
    yield _of_values("duration", 0, seconds, is_first, sizes, is_open)
    kinds: dict[Kind, Kind] = {"wait": "path", "work": "activity"}
    for kind, counted in kinds.items():
        common = [key for key, cases in aspects.counts(counted).items() if min(cases) >= MIN_CASES]
        for key, (values, is_first) in aspects.times(kind, common).items():
            if len(values):
                yield _of_values(kind, key, values, is_first, sizes)


def _on_attributes(aspects: Aspects, without: Collection[str]) -> Iterator[Test]:
    """An attribute is compared among the cases that have it, since having it mostly repeats an activity."""
    sample = aspects.sample
    for attribute in attributes(sample.line.log):
        if attribute.column in (*without, "resource") or (feature := attribute.first()) is None:
            continue
        among, rows = feature.is_present, attribute.first_rows
        if rows is not None:
            among = among & (rows != NONE) & sample.is_seen[rows]
        finished = {
            test.key: test
            for test in _on_feature(feature, among & ~sample.is_open, sample.is_first, sample.sizes)
        }
        for test in (
            _on_feature(feature, among, sample.is_first, sample.sizes)
            if sample.is_open.any()
            else finished.values()
        ):
            # A status or a cost so far differs for open cases just because they are open. The finished ones tell.
            if (check := finished.get(test.key, test)).chance < 0.05 and check.effect * test.effect > 0:
                yield replace(test, attribute=attribute, feature=feature)
            else:
                yield replace(test, is_large=False)


def _on_feature(feature: Feature, among: Mask, is_first: Mask, sizes: tuple[int, int]) -> Iterator[Test]:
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
