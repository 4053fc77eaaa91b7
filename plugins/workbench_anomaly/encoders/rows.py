"""A row as one patch: its numbers standardised, its categories as indicators."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from math import isfinite
from typing import ClassVar

import numpy as np
import polars as pl

from workbench import InputError, columns, stored
from workbench.toolkit import format_figure
from workbench_anomaly.patches import Floats, Patches

KNEE = 3.0
"""Past so many deviations a number counts by its logarithm, so that one long tail does not drown the other columns."""
MAX_INDICATORS = 20


@stored("workbench_anomaly.RowEncoder")
@dataclass(frozen=True, eq=False)
class RowEncoder:
    kind: ClassVar[str] = "rows"
    auto: ClassVar[str] = "knn"

    numeric: list[str]
    quantiles: Floats
    """The 5th, 50th and 95th percentile of each numeric column."""
    scales: Floats
    """Zero for a constant column."""
    categories: Mapping[str, Mapping[str, int]]
    """How often each value occurs, the most frequent first. A missing one is ''."""
    rows: int
    in_seconds: bool = False
    """Whether durations count in seconds. A stored detector without this field has their column's unit."""

    @classmethod
    def of(cls, table: pl.DataFrame) -> "RowEncoder":
        if not table.width:
            raise InputError("The table has no column of numbers or categories to look at.")
        numeric = [column.name for column in table if columns.is_number(column)]
        quantiles, scales = np.zeros((3, len(numeric))), np.zeros(len(numeric))
        for index, values in enumerate(_matrix(table, numeric, in_seconds=True).T):
            if len(known := values[~np.isnan(values)]):
                low, *quantiles[:, index], high = np.quantile(known, [0.005, 0.05, 0.5, 0.95, 0.995])
                scales[index] = _winsorised_deviation(known, low, high)
        categories = {}
        for column in table.drop(numeric):
            counts = _labels(column).alias("level").value_counts().sort("count", "level", descending=True)
            categories[column.name] = dict(counts.rows())
        return cls(numeric, quantiles, scales, categories, table.height, in_seconds=True)

    @property
    def columns(self) -> list[str]:
        """The column that each feature comes from."""
        widths = {name: min(len(counts), MAX_INDICATORS) + 1 for name, counts in self.categories.items()}
        return self.numeric + [name for name, width in widths.items() for _ in range(width)]

    def encode(self, table: pl.DataFrame) -> Patches:
        """Return a patch for each row. A missing number is the median; a category's rarity shows up a new one."""
        columns.require_fitted(table.columns, [*self.numeric, *self.categories])
        offsets = np.nan_to_num(_matrix(table, self.numeric, self.in_seconds) - self.quantiles[1])
        constant = self.scales == 0
        standard = np.where(constant, KNEE * np.sign(offsets), offsets / (self.scales + constant))
        parts = [KNEE * np.arcsinh(standard / KNEE)]
        for name, counts in self.categories.items():
            labels = _labels(table[name], counts)
            codes = labels.replace_strict(list(counts), range(len(counts)), default=-1).to_numpy()
            frequencies = np.array([*counts.values(), 0]) + 0.5
            rarity = np.maximum(0, -np.log(frequencies * len(counts) / self.rows))
            parts += [codes[:, None] == np.arange(min(len(counts), MAX_INDICATORS)), rarity[codes, None]]
        rows = np.arange(table.height)
        return Patches(np.hstack(parts, dtype=np.float32), np.zeros_like(rows), rows, resolution=0.2)

    def describe(self, cells: pl.Series) -> list[str]:
        """Return a sentence for each cell on how it compares with its column."""
        name = cells.name
        if name in self.categories:
            counts = self.categories[name]
            return [
                f"{name} is {repr(label) if label else 'empty'}, as in {counts.get(label, 0):,} of {self.rows:,} rows"
                for label in _labels(cells, counts)
            ]
        is_duration = cells.dtype == pl.Duration and self.in_seconds
        write = partial(format_figure, role="duration" if is_duration else "score")
        low, _, high = map(write, self.quantiles[:, self.numeric.index(name)])
        usual = low if low == high else f"{low} to {high}"
        values = columns.floats(cells, self.in_seconds).fill_null(np.nan)
        return [f"{name} is {write(cell) if isfinite(cell) else 'empty'}, usually {usual}" for cell in values]


def _matrix(table: pl.DataFrame, names: list[str], in_seconds: bool) -> Floats:
    return columns.numbers(table, names, in_seconds).to_numpy() if names else np.empty((table.height, 0))


def _winsorised_deviation(values: Floats, low: float, high: float) -> float:
    """Return the deviation without the wildest values, which would otherwise hide all others."""
    if values.min() == values.max():
        return 0.0
    return float((values if low == high else values.clip(low, high)).std())


def _labels(column: pl.Series, known: Collection[str] = ()) -> pl.Series:
    return columns.texts(column, known).fill_null("")
