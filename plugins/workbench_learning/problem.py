"""A table as a learning problem: its target, the columns that may be used, and how its rows may be split."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from workbench import InputError, columns, stored
from workbench.toolkit import listing
from workbench_learning.features import Floats, Mask
from workbench_learning.splitting import Method, Part, Splitter, joined

Task = Literal["classification", "regression"]

MAX_CLASSES = 50
MAX_NUMBERED_CLASSES = 10
MIN_CLASS_ROWS = 5
MIN_ROWS = 20
LARGEST_TARGET = 1e30
"""Several families compute in single precision."""
SMALLEST_TARGET = 1e-300
"""A smaller number counts as 0: no chart's axis can be divided so finely."""


@stored("workbench_learning.Target")
@dataclass(frozen=True, eq=False)
class Target:
    name: str
    labels: pl.DataFrame
    """One column with the classes, in their own type. Of two, the positive one is last. No rows for numbers."""

    @classmethod
    def of(cls, column: pl.Series, task: Task | None, positive: str | None = None) -> "Target":
        counts = column.alias("label").value_counts().sort("count", "label", descending=[True, False])
        if counts.height < 2:
            found = f"is always '{column[0]}'" if len(column) else "is empty"
            raise InputError(f"The target '{column.name}' {found}, so there is nothing to learn.")
        numeric = columns.is_number(column)
        columns.refuse_stray_words(column)
        numbered = (
            column.dtype.is_numeric()
            and counts.height <= MAX_NUMBERED_CLASSES
            and (column.cast(pl.Float64) % 1 == 0).all()
        )
        if task == "regression" or (task is None and numeric and not numbered and counts.height > 2):
            return cls(column.name, counts.select("label").clear())
        if counts.height > MAX_CLASSES:
            raise InputError(
                f"The target '{column.name}' has {counts.height:,} classes; the limit is {MAX_CLASSES}."
            )
        return cls(column.name, _ordered(counts, positive))

    @property
    def classes(self) -> int:
        return self.labels.height

    @property
    def names(self) -> list[str]:
        labels = self.labels["label"]
        return (labels.cast(pl.String) if labels.dtype.is_float() else columns.texts(labels)).to_list()

    def answers(self, column: pl.Series) -> Floats:
        """Return each row's number, or its class counted from 0."""
        if self.classes:
            names = columns.texts(self.labels["label"])
            return (
                columns.texts(column).replace_strict(names, range(self.classes)).cast(pl.Float64).to_numpy()
            )
        numbers = columns.floats(column)
        if (wild := column.filter((numbers.abs() > LARGEST_TARGET).fill_null(True))).len():
            raise InputError(
                f"The target '{column.name}' has the value {wild[0]}; the limit is ±{LARGEST_TARGET:g}. "
                "Empty such cells, or choose a larger unit."
            )
        values = numbers.to_numpy()
        return np.where(np.abs(values) < SMALLEST_TARGET, 0.0, values)


def _ordered(counts: pl.DataFrame, positive: str | None) -> pl.DataFrame:
    """The rarer class is the positive one, unless the other is 1, true or yes and under two thirds of the rows."""
    chosen = [] if positive is None else [positive]
    names = columns.texts(counts["label"], chosen).str.to_lowercase().to_list()
    if positive is not None and (positive.lower() not in names or len(names) > 2):
        raise InputError(f"`positive` must be one of two classes, and there are {listing(counts['label'])}.")
    says_so = names[0] in ("1", "1.0", "true", "yes") and counts["count"][0] < 2 * counts["count"][1]
    first_is_positive = len(names) == 2 and (says_so if positive is None else names[0] == positive.lower())
    return counts.select("label").reverse() if first_is_positive else counts.select("label")


@dataclass(frozen=True, eq=False)
class Problem:
    table: pl.DataFrame
    """The columns that a model may use."""
    answers: Floats
    target: Target
    splitter: Splitter
    briers: dict[object, float] = field(default_factory=dict, init=False)
    """The validation scores without resampling, which every sampler is held to."""

    def of(self, rows: Mask) -> "Problem":
        return replace(
            self, table=self.table.filter(rows), answers=self.answers[rows], splitter=self.splitter.of(rows)
        )

    def split(self, parts: Sequence[Part]) -> list[tuple["Problem", "Problem"]]:
        self.check(*(rows for part in parts for rows in part))
        return [(self.of(learned), self.of(tested)) for learned, tested in parts]

    def for_validation(self) -> list[Part]:
        """Return the parts in which there is something to learn of every class, and something to judge by."""
        parts = self.splitter.for_validation()
        usable = [
            (learned, judged)
            for learned, judged in parts
            if judged.any() and len(np.unique(self.answers[learned])) >= max(1, self.target.classes)
        ] or parts
        self.check(*(learned for learned, _ in usable), np.any([judged for _, judged in usable], 0))
        return usable

    def check(self, *parts: Mask) -> None:
        """Refuse a split that leaves a part empty, or without one of the classes."""
        for part in parts:
            present = np.unique(self.answers[part])
            if (
                lacking := [name for at, name in enumerate(self.target.names) if at not in present]
                or not part.any()
            ):
                what = "it would be empty" if lacking is True else f"it would have no {listing(lacking)}"
                remedy = "Collect more of them, merge classes, or split in another way."
                raise InputError(
                    f"'{self.target.name}' cannot be split: of the rows or groups in one part, {what}. {remedy}"
                )


def with_target(table: pl.DataFrame, target: str, notes: list[str]) -> pl.DataFrame:
    """Return the rows that have a target, and count the others."""
    columns.require_known(table, [target])
    column = table[target]
    if columns.is_opaque(column):
        raise InputError(
            f"The target '{target}' holds neither numbers nor categories. Choose another column."
        )
    known = column.is_finite() if column.dtype.is_float() else columns.texts(column).str.strip_chars() != ""
    kept = table.filter(known.fill_null(False))
    if lacking := table.height - kept.height:
        notes.append(f"{lacking:,} of {table.height:,} rows have no '{target}' and were left out.")
    return kept


@dataclass(frozen=True)
class Design:
    """What a user says of a table."""

    target: str
    ignore: tuple[str, ...]
    split: Method | None
    group: tuple[str, ...]
    time: str | None
    seed: int
    task: Task | None = None
    positive: str | None = None

    def problem(self, table: pl.DataFrame, notes: list[str]) -> Problem:
        columns.require_known(table, [*self.ignore, *self.group, self.time])
        table = with_target(table, self.target, notes)
        target = Target.of(table[self.target], self.task, self.positive)
        answers = target.answers(table[self.target])
        _require_enough(target, answers)
        # A group that is a name only tells rows apart. Numbers, such as a recipe's amounts, may also be measurements.
        names = [each for each in self.group if not columns.is_number(table[each]) or len(self.group) == 1]
        times = [] if self.time is None else [self.time]
        usable, set_aside = columns.measurements(table, [self.target, *self.ignore, *names, *times])
        notes += set_aside
        if not usable.width:
            raise InputError(f"There is no column of numbers or categories to predict '{self.target}' from.")
        if target.classes == 2:
            notes.append(f"The positive class is '{target.names[1]}'.")
        return Problem(usable, answers, target, self._splitter(table, usable, target, answers, notes))

    def _splitter(
        self, table: pl.DataFrame, usable: pl.DataFrame, target: Target, answers: Floats, notes: list[str]
    ) -> Splitter:
        for method, given in (("group", self.group), ("time", self.time)):
            if (self.split == method) > bool(given):
                raise InputError(f"A split by {method} needs the option `{method}`.")
        keys = [table.select(pl.struct(self.group)).to_series()] if self.group else []
        copies = usable.hash_rows()
        if self.time:
            times = columns.nan_as_null(table[self.time])
            if times.has_nulls() or not (times.dtype.is_temporal() or times.dtype.is_numeric()):
                raise InputError(f"To split by '{self.time}', every row needs a time or a number there.")
            clock = times.to_physical().cast(pl.Float64).to_numpy()
            return Splitter(
                joined(*keys) if keys else np.arange(table.height),
                np.zeros(table.height, int),
                clock,
                self.seed,
            )
        if copies.n_unique() >= min(1_000, max(MIN_ROWS, table.height // 10)):
            keys.append(copies)
            if repeated := table.height - copies.n_unique():
                notes.append(
                    f"{repeated:,} rows repeat another's features, and stay on its side of every split."
                )
        else:
            notes.append(
                "The features have few combinations, so rows that agree in them were not taken for copies."
            )
        strata = (
            answers.astype(int) if target.classes and self.split != "random" else np.zeros(table.height, int)
        )
        return Splitter(joined(*keys) if keys else np.arange(table.height), strata, None, self.seed)


def _require_enough(target: Target, answers: Floats) -> None:
    if len(answers) < MIN_ROWS:
        raise InputError(
            f"{len(answers)} rows are too few to learn from and test on. At least {MIN_ROWS} are needed."
        )
    for at, name in enumerate(target.names):
        if (count := np.count_nonzero(answers == at)) < MIN_CLASS_ROWS:
            raise InputError(
                f"Class '{name}' of '{target.name}' has {count} rows, which is too small to split. Each needs "
                f"{MIN_CLASS_ROWS}: collect more, merge it with another, or for numbers set `task` to regression."
            )
