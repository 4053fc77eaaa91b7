"""A table as a matrix."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench import columns, stored
from workbench.toolkit import Floats as Floats
from workbench.toolkit import Integers as Integers

Mask = NDArray[np.bool_]

MAX_LEVELS = 100
BLOCK_ROWS = 2_000
"""So many rows stay in the processor's cache."""


@stored("workbench_learning.Features")
@dataclass(frozen=True, eq=False)
class Features:
    """A one-hot encoding: the numeric columns, then an indicator for each of a category's most frequent values."""

    numeric: list[str]
    levels: Mapping[str, list[str]]
    """The most frequent first. A missing value is ''."""
    in_seconds: bool = False
    """Whether durations count in seconds. A stored model without this field has their column's unit."""

    @classmethod
    def of(cls, table: pl.DataFrame) -> "Features":
        numeric = [column.name for column in table if columns.is_number(column) or column.dtype == pl.Boolean]
        levels = {}
        for column in table.drop(numeric):
            counts = commonest_first(columns.texts(column).fill_null(""))
            levels[column.name] = counts["label"].head(MAX_LEVELS).to_list()
        return cls(numeric, levels, in_seconds=True)

    @property
    def columns(self) -> list[str]:
        return [*self.numeric, *self.levels]

    @property
    def sources(self) -> list[str]:
        """The column that each feature comes from."""
        return self.numeric + [name for name, levels in self.levels.items() for _ in levels]

    @property
    def names(self) -> list[str]:
        pairs = [(name, level) for name, levels in self.levels.items() for level in levels]
        return self.numeric + [f"{name} = {level or '(empty)'}" for name, level in pairs]

    def categories(self, column: pl.Series) -> pl.Series:
        """Return a category's cells as its levels spell them."""
        return columns.texts(column, self.levels[column.name]).fill_null("")

    def matrix(self, table: pl.DataFrame) -> Floats:
        """Return a column for each feature, with NaN for a missing number."""
        columns.require_fitted(table.columns, self.columns)
        parts = [columns.numbers(table, self.numeric, self.in_seconds).to_numpy()] if self.numeric else []
        for name, levels in self.levels.items():
            codes = self.categories(table[name]).replace_strict(levels, range(len(levels)), default=-1)
            parts.append(codes.to_numpy()[:, None] == np.arange(len(levels)))
        return np.hstack(parts, dtype=np.float64) if parts else np.zeros((table.height, 0))


@stored("workbench_learning.Scaling")
@dataclass(frozen=True, eq=False)
class Scaler:
    """Standardises numbers, with the mean for a missing one. Indicators stay 0 or 1."""

    centres: Floats
    scales: Floats

    @classmethod
    def of(cls, matrix: Floats, numeric: int) -> "Scaler":
        numbers, centres, scales = matrix[:, :numeric], np.zeros(matrix.shape[1]), np.ones(matrix.shape[1])
        origin = np.nan_to_num(np.fmax.reduce(numbers[:100]))  # Sums about a column's value lose no digits.
        counts, sums, squares = np.zeros((3, numeric))
        for start in range(0, len(matrix), BLOCK_ROWS):
            block = numbers[start : start + BLOCK_ROWS] - origin
            counts += len(block)
            if (missing := np.isnan(block)).any():
                block[missing] = 0
                counts -= missing.sum(0)
            sums += np.einsum("ij->j", block)
            squares += np.einsum("ij,ij->j", block, block)
        means = sums / counts.clip(1)
        centres[:numeric] = origin + means
        scales[:numeric] = np.sqrt((squares / counts.clip(1) - means**2).clip(0))
        varies = scales > np.maximum(1e-12 * np.abs(centres), 1 / columns.LARGEST)
        return cls(centres, np.where(varies, scales, 1))

    def __call__(self, matrix: Floats) -> Floats:
        scaled: Floats = matrix - self.centres
        scaled /= self.scales
        scaled[np.isnan(scaled)] = 0
        return scaled


def commonest_first(column: pl.Series) -> pl.DataFrame:
    """Return each `label` of a column with its `count`."""
    return column.alias("label").value_counts().sort("count", "label", descending=[True, False])


def with_results(table: pl.DataFrame, results: Mapping[str, pl.Series]) -> pl.DataFrame:
    """Return the table followed by the results. A column that has the name of one is marked as given."""
    names = table.columns
    for position, name in enumerate(table.columns):
        if name in results:
            while name in names or name in results:
                name += " (given)"
            names[position] = name
    renamed = pl.DataFrame(dict(zip(names, table, strict=True)))
    return renamed.hstack([column.alias(name) for name, column in results.items()])
