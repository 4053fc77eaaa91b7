"""What can be said of a case, as a few classes with the conditions that select them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import floor, log10
from typing import Any, Literal

import numpy as np
import polars as pl

import workbench as wb
from workbench import conditions
from workbench_diagnose.causes.chance import Mask, Numbers

MIN_CASES = 5
"""A value or an activity that fewer cases have shows nothing."""
MAX_VALUES, MAX_LEVELS = 250, 48
"""Of how many values of a text each is a class, and into about how many classes numbers are cut."""
NO_ATTRIBUTES = ("case", "activity", "timestamp", "start", wb.EventLog.QUEUED, wb.EventLog.STRETCHES)
NONE = -1
"""The row of an event that a case lacks."""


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
        labels = common["value"].head(MAX_VALUES)
        if labels.is_empty():
            return None
        classes = values.cast(pl.String).cast(pl.Enum(labels.cast(pl.String)), strict=False).to_physical()
        codes = (classes.cast(pl.Int16).fill_null(len(labels)) + 1) * values.is_not_null().cast(pl.Int16)
        return Feature(name, measure, "category", tuple(labels), codes.to_numpy())
    numbers = values.cast(pl.Float64).to_numpy()
    known = np.sort(numbers[np.isfinite(numbers)])
    if len(known) < MIN_CASES or max(-known[0], known[-1]) > wb.columns.MAX_EXACT:
        return None
    levels = known[np.append(True, known[1:] > known[:-1])]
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


@dataclass(frozen=True, eq=False)
class Attribute:
    """A column of the cases or of the events that holds text, numbers, or yes and no."""

    name: str
    column: str
    """As `to_polars` spells it."""
    written: str
    """As a condition spells it."""
    values: pl.Series
    first_rows: Numbers | None
    """For one of the events, the row in which each case first has it."""
    varies: bool
    """Whether some case has several values."""

    def first(self) -> Feature | None:
        """Return each case's first value."""
        measure = f"first({self.written})" if self.varies else self.written
        return feature_of(
            self.name, measure, self.values if self.first_rows is None else at(self.values, self.first_rows)
        )


def attributes(log: wb.EventLog) -> Iterator[Attribute]:
    """Yield the attributes of a log, with its resources."""
    case_of = log.events["case"].to_numpy()
    own = [(column, False) for column in log.cases if column.name != "case"]
    own += [(column, True) for column in log.events if column.name not in NO_ATTRIBUTES]
    for values, of_events in own:
        name = values.name
        if values.dtype.is_temporal() or wb.columns.is_opaque(values) or not values.count():
            continue
        column = name if of_events else f"case:{name}"
        written = conditions.quote(column if name in log.events.columns else name)
        values = _typed(values.rechunk())
        if not of_events:
            yield Attribute(name, column, written, values, None, False)
            continue
        rows = values.is_not_null().arg_true().to_numpy()
        filled, owners = values.drop_nulls(), case_of[rows]
        varies = (
            (filled != filled.shift()).fill_null(False).to_numpy()[1:] & (owners[1:] == owners[:-1])
        ).any()
        yield Attribute(name, column, written, values, first_of_cases(log, rows), bool(varies))


def _typed(values: pl.Series) -> pl.Series:
    """Return a column as conditions compare it. Files often hold their numbers as text."""
    if values.dtype == pl.Boolean or values.dtype.is_integer():
        return values
    if values.dtype.is_numeric():
        exact = values.cast(pl.String) if values.dtype == pl.Float32 else values
        return exact.cast(pl.Float64).fill_nan(None)
    texts = values.cast(pl.String)
    if (
        values.name == "resource"
        or texts.head(100).cast(pl.Float64, strict=False).count() < texts.head(100).count()
    ):
        return texts
    numbers = texts.cast(pl.Float64, strict=False)
    are_numbers = numbers.count() == texts.count() and numbers.n_unique() > MAX_LEVELS + 1
    return numbers.fill_nan(None) if are_numbers else texts


def first_of_cases(log: wb.EventLog, rows: Numbers) -> Numbers:
    """Return for each case the first of some ascending rows of events that is its own, or NONE."""
    first = np.full(log.cases.height, NONE)
    owners = log.events["case"].to_numpy()[rows]
    is_first = np.append(True, owners[1:] != owners[:-1])[: len(rows)]
    first[owners[is_first]] = rows[is_first]
    return first


def at(values: pl.Series, rows: Numbers) -> pl.Series:
    """Return the values in some rows, and null for NONE."""
    return values.gather(pl.Series(rows).cast(pl.UInt32, strict=False))


def start_features(log: wb.EventLog, starts: pl.Series) -> Iterator[Feature]:
    """Yield the weekday, the hour and the periods in which the cases started."""
    days, started = starts.dt.date(), conditions.word(log, "started")
    dates = days.drop_nulls().unique().sort()

    def spelled(pattern: str) -> pl.Series:
        return days.replace_strict(dates, dates.dt.strftime(pattern), default=None)

    if len(dates):
        for word, values in (("weekday", spelled("%A")), ("hour", starts.dt.hour())):
            if feature := feature_of(word, f"{word}({started})", values):
                yield feature
    for measure, pattern, most in (
        (started, "%Y-%m", 180),
        (f"week({started})", "%G-W%V", 110),
        (started, "%F", 60),
    ):
        if 1 < len(periods := dates.dt.strftime(pattern).unique().sort()) <= most:
            codes = spelled(pattern).cast(pl.Enum(periods)).to_physical().cast(pl.Int16) + 1
            yield Feature("started", measure, "level", tuple(periods), codes.fill_null(0).to_numpy())


def part_of(log: wb.EventLog, cases: Mask) -> wb.EventLog:
    """Return some cases for inner use. Unlike `subset`, it keeps the list of activities and gathers no values."""
    if cases.all():
        return log
    case_of = log.events["case"].to_numpy()
    is_kept = cases[case_of]
    numbers = pl.Series("case", (np.cumsum(cases) - 1)[case_of[is_kept]], pl.UInt32)
    status = replace(log.case_status, cases=log.case_status.cases.filter(cases))
    return replace(
        log,
        cases=log.cases.filter(cases),
        events=log.events.filter(is_kept).with_columns(numbers),
        status=status,
    )
