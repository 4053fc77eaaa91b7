"""What can be said of a case, as a few classes with the conditions that select them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import floor, log10
from typing import Any, Literal

import numpy as np
import polars as pl

import workbench as wb
from workbench import conditions
from workbench_diagnose.shared.arrays import Mask, Numbers, run_starts
from workbench_diagnose.shared.logs import has_times

MIN_CASES = 5
"""A value or an activity that fewer cases have shows nothing."""
MAX_CATEGORIES, MAX_LEVELS = 250, 48
"""Of how many values of a text each is a class, and into about how many classes numbers are cut."""


@dataclass(frozen=True, eq=False)
class Feature:
    """A class for each case. The classes count from 1, and 0 stands for no value."""

    name: str
    """Its attribute or activity."""
    measure: str
    kind: Literal["category", "level", "range", "step"]
    """Categories end with a class for all rare values. Levels and ranges are in order. A step is absent or present."""
    labels: tuple[Any, ...]
    """The value of each category or level, the upper limit of each range but the last, or a step's two conditions."""
    codes: Numbers
    numbers: Numbers | None = None
    """The values themselves, if they are numbers."""

    @property
    def size(self) -> int:
        """The number of classes, with 0."""
        return len(self.labels) + (2 if self.kind in ("category", "range") else 1)

    @cached_property
    def is_present(self) -> Mask:
        return np.asarray(self.codes > 0)

    def tally(self, hits: Mask, rows: Numbers | slice = slice(None)) -> tuple[Numbers, Numbers]:
        """Return the hits and the cases of each class."""
        both = np.bincount(2 * self.codes[rows] + hits[rows], minlength=2 * self.size)
        return both[1::2], both[::2] + both[1::2]

    def condition(self, classes: tuple[int, ...]) -> str:
        """Return the condition that selects some classes. Ordered ones must be neighbours."""
        if self.kind == "step":
            return str(self.labels[classes[0] - 1])
        if self.kind == "category":
            return self._among(classes)
        low, high = classes[0], classes[-1]
        has_floor, has_ceiling = low > 1, high < self.size - 1
        lower = self._spelled(low - (2 if self.kind == "range" else 1)) if has_floor else ""
        upper = self._spelled(high - 1) if has_ceiling else ""
        if self.kind == "level" and low == high:
            return f"{self.measure} = {self._spelled(low - 1)}"
        if not has_floor:
            return f"{self.measure} <= {upper}"
        if not has_ceiling:
            return f"{self.measure} {'>' if self.kind == 'range' else '>='} {lower}"
        if self.kind == "range" and np.any(self.numbers == self.labels[low - 2]):
            return f"{self.measure} > {lower} and {self.measure} <= {upper}"
        return f"{self.measure} between {lower} and {upper}"

    def _spelled(self, position: int) -> str:
        label = self.labels[position]
        return label if isinstance(label, str) else conditions.literal(label)

    def _among(self, classes: tuple[int, ...]) -> str:
        listed = sorted(label for code, label in enumerate(self.labels, 1) if code in classes)
        others = sorted(label for code, label in enumerate(self.labels, 1) if code not in classes)
        has_rare, with_rare = (self.codes == self.size - 1).any(), classes[-1] == self.size - 1
        is_denied = with_rare if has_rare else len(listed) > len(others) + 2
        if not is_denied:
            return conditions.equals(self.measure, listed)
        denial = f"{self.measure} != {' | '.join(map(conditions.literal, others))}"
        return denial if self.is_present.all() else f"{denial} and {self.measure} is not missing"


def feature_of(name: str, measure: str, values: pl.Series) -> Feature | None:
    """Return the classes of each case's value; None where the values are all alike or all different."""
    if not values.dtype.is_numeric():
        tally = values.drop_nulls().rename("value").value_counts()
        common = tally.filter(pl.col("count") >= MIN_CASES).sort("count", "value", descending=[True, False])
        labels = common["value"].head(MAX_CATEGORIES)
        if labels.is_empty():
            return None
        classes = values.cast(pl.String).cast(pl.Enum(labels.cast(pl.String)), strict=False).to_physical()
        codes = (classes.cast(pl.Int16).fill_null(len(labels)) + 1) * values.is_not_null().cast(pl.Int16)
        return Feature(name, measure, "category", tuple(labels), codes.to_numpy())
    numbers = values.cast(pl.Float64).to_numpy()
    known = np.sort(numbers[np.isfinite(numbers)])
    if len(known) < MIN_CASES or max(-known[0], known[-1]) > wb.columns.MAX_EXACT:
        return None
    levels = known[run_starts(known)]
    limits = levels if len(levels) <= MAX_LEVELS else _round_limits(known)
    ranks = ((np.searchsorted(limits, numbers) + 1) * np.isfinite(numbers)).astype(np.int16)
    return Feature(
        name, measure, "level" if limits is levels else "range", tuple(limits.tolist()), ranks, numbers
    )


def _round_limits(ordered: Numbers) -> Numbers:
    """Return round numbers that cut sorted ones into classes of about one size."""
    quantiles = np.unique(ordered[np.linspace(0, len(ordered) - 1, MAX_LEVELS + 1).astype(int)]).tolist()
    return np.array([roundest(low, high) for low, high in pairwise(quantiles)])


def roundest(low: float, high: float) -> float:
    """Return the number with the fewest digits from `low` up to, but without, `high`.

    >>> roundest(471.3, 512), roundest(0.231, 0.26), roundest(-3, 8)
    (500.0, 0.25, 0.0)
    """
    largest = floor(log10(max(abs(low), abs(high)))) + 1
    for power in range(largest, largest - 15, -1):
        for step in (10.0**power, 10.0**power / 2):
            if low <= (number := round(-(-low // step) * step, 1 - power) + 0.0) < high:
                return number
    return low


def start_features(log: wb.EventLog) -> Iterator[Feature]:
    """Yield the weekday, the hour and the periods in which the cases started."""
    if not has_times(log):
        return
    started = conditions.word(log, "started")

    def labels(period: str) -> pl.Series:
        return conditions.read_measure(log, f"{period}({started})").values(log).series

    for period in ("weekday", "hour"):
        if feature := feature_of(period, f"{period}({started})", labels(period)):
            yield feature
    for period, most in (("month", 180), ("week", 110), ("day", 60)):
        values = labels(period)
        if 1 < len(periods := values.drop_nulls().unique().sort()) <= most:
            codes = values.cast(pl.Enum(periods)).to_physical().cast(pl.Int16) + 1
            measure = f"week({started})" if period == "week" else started
            yield Feature("started", measure, "level", tuple(periods), codes.fill_null(0).to_numpy())
