"""The column that is predicted: classes or a number."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from workbench import InputError, Notes, columns, stored
from workbench.toolkit import listing
from workbench_learning.data.features import Floats, commonest_first

Task = Literal["classification", "regression"]

MAX_CLASSES = 50
MAX_NUMBERED_CLASSES = 10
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
        name, counts = column.name, commonest_first(column)
        if counts.height < 2:
            state = f"is always '{column[0]}'" if len(column) else "is empty"
            raise InputError(f"The target '{name}' {state}, so there is nothing to learn.")
        columns.refuse_stray_words(column)
        is_whole = column.dtype.is_numeric() and (column.cast(pl.Float64) % 1 == 0).all()
        has_few_values = counts.height <= (MAX_NUMBERED_CLASSES if is_whole else 2)
        if task == "regression" or (task is None and columns.is_number(column) and not has_few_values):
            return cls(name, counts.select("label").clear())
        if counts.height > MAX_CLASSES:
            raise InputError(
                f"The target '{name}' has {counts.height:,} classes; the limit is {MAX_CLASSES}."
            )
        labels = counts.select("label")
        return cls(name, labels.reverse() if _commonest_is_positive(counts, positive) else labels)

    @property
    def classes(self) -> int:
        """How many classes there are: 0 for a number."""
        return self.labels.height

    @property
    def class_names(self) -> list[str]:
        labels = self.labels["label"]
        return (labels.cast(pl.String) if labels.dtype.is_float() else columns.texts(labels)).to_list()

    def encode(self, column: pl.Series) -> Floats:
        """Return `y`: each row's number, or its class counted from 0."""
        if self.classes:
            names = columns.texts(self.labels["label"])
            labels = columns.texts(column).replace_strict(names, range(self.classes))
            return labels.cast(pl.Float64).to_numpy()
        numbers = columns.floats(column)
        if (too_large := column.filter((numbers.abs() > LARGEST_TARGET).fill_null(True))).len():
            raise InputError(
                f"The target '{column.name}' has the value {too_large[0]}; the limit is ±{LARGEST_TARGET:g}. "
                "Empty such cells, or choose a larger unit."
            )
        y = numbers.to_numpy()
        return np.where(np.abs(y) < SMALLEST_TARGET, 0.0, y)


def _commonest_is_positive(counts: pl.DataFrame, positive: str | None) -> bool:
    """By default it is only if it is 1, true or yes, and under two thirds of the rows."""
    spellings = [] if positive is None else [positive]
    names = columns.texts(counts["label"], spellings).str.to_lowercase().to_list()
    if positive is None:
        says_yes = len(names) == 2 and names[0] in ("1", "1.0", "true", "yes")
        return says_yes and bool(counts["count"][0] < 2 * counts["count"][1])
    if positive.lower() not in names or len(names) > 2:
        raise InputError(f"`positive` must be one of two classes, and there are {listing(counts['label'])}.")
    return names.index(positive.lower()) == 0


def labelled_rows(table: pl.DataFrame, target: str) -> tuple[pl.DataFrame, Notes]:
    """Return the rows that have a target, and a note that counts the others."""
    columns.require_known(table, [target])
    column = table[target]
    if columns.is_opaque(column):
        raise InputError(
            f"The target '{target}' holds neither numbers nor categories. Choose another column."
        )
    known = column.is_finite() if column.dtype.is_float() else columns.texts(column).str.strip_chars() != ""
    kept = table.filter(known.fill_null(False))
    if lacking := table.height - kept.height:
        return kept, (f"{lacking:,} of {table.height:,} rows have no '{target}' and were left out.",)
    return kept, ()
