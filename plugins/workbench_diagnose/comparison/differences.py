"""Puts each difference into figures, conditions and a sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal, cast

import numpy as np
import polars as pl

from workbench import conditions
from workbench.toolkit import format_duration, format_figure
from workbench_diagnose.comparison.aspect_tests import AspectTest
from workbench_diagnose.comparison.aspects import AspectKind, Aspects
from workbench_diagnose.shared.arrays import Mask, Numbers
from workbench_diagnose.shared.attributes import Attribute
from workbench_diagnose.shared.features import Feature

_CONDITIONS = {"activity": "has {}", "path": "{} directly followed by {}", "start": "starts with {}"}
_CONDITIONS |= {"end": "ends with {}", "resource": "resource = {}"}
_PHRASES = {"activity": "have '{}'", "path": "go straight from '{}' to '{}'", "start": "start with '{}'"}
_PHRASES |= {"end": "end with '{}'", "resource": "are worked on by '{}'"}
_SUBJECTS = {"wait": "The wait from '{}' to '{}'", "work": "The work on '{}'", "duration": "A case"}
MIN_GAP = 0.05
"""By what part two times must differ to show. A change of the clocks shifts many by less."""


@dataclass(frozen=True)
class Difference:
    kind: str
    names: tuple[str, ...]
    """Its resource, attribute, activity, or the two activities of its path."""
    effect: float
    measure: Literal["share", "median", "mean"]
    values: tuple[float | None, float | None]
    cases: tuple[int, int]
    """Those of each cohort that meet the `condition`."""
    condition: str
    sentence: str


@dataclass(frozen=True, eq=False)
class Reporter:
    """Counts come from the `whole` cohorts, and shares and times from the cases that are `shown`."""

    whole: Aspects
    shown: Aspects

    def differences(self, tests: Sequence[AspectTest]) -> Iterator[tuple[AspectTest, Difference]]:
        """Yield each test with its difference, but none that its own figures would not bear out."""
        timed: tuple[AspectKind, ...] = ("wait", "work")
        times = {
            kind: self.shown.times(kind, [test.key for test in tests if test.kind == kind]) for kind in timed
        }
        first_values = cache(self.whole.first_values)
        for test in tests:
            if test.attribute:
                difference = self._of_attribute(test, *first_values(test.attribute))
            elif test.kind == "duration":
                difference = self._of_duration(test)
            elif (kind := cast(AspectKind, test.kind)) in timed:
                difference = self._of_time(test, kind, *times[kind][test.key])
            else:
                difference = self._of_share(test, kind)
            first, second = difference.values
            if first is not None and second is not None:
                least = MIN_GAP * max(first, second) if test.kind in _SUBJECTS else 0
                if (first - second) * np.sign(test.effect) <= least:
                    continue
            if self.scope and test.kind not in ("attribute", "duration"):
                text = f"Taken {self.scope}, {difference.sentence[0].lower()}{difference.sentence[1:]}"
                difference = replace(difference, sentence=text)
            yield test, difference

    @cached_property
    def scope(self) -> str:
        """How the cases are shown, if not as they are."""
        sample = self.shown.sample
        if self.shown is self.whole:
            return ""
        if sample.watched is None:
            return "over the finished cases"
        age = format_duration(float(np.nanmedian(sample.watched - sample.arrays.case_start)))
        return f"at the same age (typically {age} after the start)"

    def shares(self, kind: AspectKind, key: int) -> tuple[float, float]:
        cases, sizes = self.shown.counts(kind).get(key, (0, 0)), self.shown.sample.sizes
        return cases[0] / max(sizes[0], 1), cases[1] / max(sizes[1], 1)

    def duration_text(self, seconds: float | None) -> str:
        if seconds is None:
            return "too long to tell yet"
        return format_duration(seconds, bool(self.whole.hours or self.whole.holidays))

    def _of_share(self, test: AspectTest, kind: AspectKind) -> Difference:
        names, shares = self.whole.names(kind, test.key), self.shares(kind, test.key)
        condition = _CONDITIONS[kind].format(*map(conditions.quote, names))
        if kind == "end" and self.whole.sample.is_open.any():
            condition += f" and {conditions.word(self.whole.sample.arrays.log, 'finished')}"
        cases = self.whole.counts(kind).get(test.key, (0, 0))
        sentence = _on_shares(_PHRASES[kind].format(*names), shares)
        return Difference(kind, names, test.effect, "share", shares, cases, condition, sentence)

    def _of_time(self, test: AspectTest, kind: AspectKind, seconds: Numbers, is_first: Mask) -> Difference:
        of_share = self._of_share(test, "path" if kind == "wait" else "activity")
        measure, values = _typical(seconds, is_first, test.effect)
        sentence = self._on_times(_SUBJECTS[kind].format(*of_share.names), test.effect, measure, values)
        return replace(of_share, kind=kind, measure=measure, values=values, sentence=sentence)

    def _of_duration(self, test: AspectTest) -> Difference:
        first, second = self.whole.lengths
        measure, values = _agreeing((first.median, second.median), (first.mean, second.mean), test.effect)
        sentence = self._on_times(_SUBJECTS["duration"], test.effect, measure, values)
        return Difference("duration", (), test.effect, measure, values, self.whole.sample.sizes, "", sentence)

    def _on_times(
        self, subject: str, effect: float, measure: str, values: tuple[float | None, float | None]
    ) -> str:
        first, second = map(self.duration_text, values)
        longer = "longer" if effect > 0 else "less time"
        return f"{subject} takes {longer} in A: the {measure} is {first}, against {second} in B."

    def _of_attribute(self, test: AspectTest, values: pl.Series, is_first: Mask) -> Difference:
        attribute, feature = cast(Attribute, test.attribute), cast(Feature, test.feature)
        names, effect = (attribute.name,), test.effect
        measure = attribute.written if attribute.first_rows is None else f"first({attribute.written})"
        shown = f"first {attribute.name}" if attribute.varies else attribute.name
        present = int(is_first.sum()), int((~is_first).sum())
        if feature.numbers is not None:
            kind, figures = _typical(values.cast(pl.Float64, strict=False).to_numpy(), is_first, effect)
            first, second = (format_figure(figure or 0, "estimate") for figure in figures)
            higher, condition = "higher" if effect > 0 else "lower", f"{measure} is not missing"
            sentence = f"The {shown} is {higher} in A: the {kind} is {first}, against {second} in B."
            return Difference("attribute", names, effect, kind, figures, present, condition, sentence)
        value = feature.labels[test.key - 1]
        has_it = (values.cast(attribute.values.dtype) == value).to_numpy()
        cases = int((has_it & is_first).sum()), int((has_it & ~is_first).sum())
        shares = (cases[0] / present[0], cases[1] / present[1])
        condition = conditions.equals(measure, [value])
        sentence = _on_shares(f"have {shown} = {conditions.literal(value)}", shares)
        if present != self.whole.sample.sizes:
            sentence = f"Of the cases with any {attribute.name}, {sentence.replace(' of the cases', '', 1)}"
        return Difference("attribute", names, effect, "share", shares, cases, condition, sentence)


def _on_shares(phrase: str, shares: tuple[float, float]) -> str:
    first, second = (format_figure(share, "share") for share in shares)
    return f"{first} of the cases in A {phrase}, against {second} in B."


Pair = tuple[float | None, float | None]


def _typical(values: Numbers, is_first: Mask, effect: float) -> tuple[Literal["median", "mean"], Pair]:
    first, second = values[is_first], values[~is_first]
    medians = float(np.median(first)), float(np.median(second))
    return _agreeing(medians, (float(first.mean()), float(second.mean())), effect)


def _agreeing(medians: Pair, means: Pair, effect: float) -> tuple[Literal["median", "mean"], Pair]:
    """Return the medians, unless they hide a difference that the means show, as where most waits are 0."""
    first, second = medians
    if (
        first is None
        or second is None
        or (first - second) * np.sign(effect) > MIN_GAP * max(abs(first), abs(second))
    ):
        return "median", medians
    return "mean", means
