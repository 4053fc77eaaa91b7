"""The extension point for samplers, and how their draws are applied to tables and matrices."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, update_wrapper
from typing import Annotated, Any

import numpy as np
import polars as pl

from workbench import Among, Point, nearest, read_table
from workbench_learning.features import Features, Floats, Integers, Scaling


@dataclass(frozen=True, eq=False)
class Points:
    """Rows as points, with each one's class counted from 0."""

    locate: Callable[[], Floats]
    classes: Integers

    @cached_property
    def coordinates(self) -> Floats:
        """Numbers are standardised and categories are indicators, so that Euclidean distances make sense."""
        return self.locate()

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.classes)

    @property
    def minority(self) -> int:
        return int(self.counts.argmin())

    def rows_of(self, label: int) -> Integers:
        return np.flatnonzero(self.classes == label)

    def neighbours(self, rows: Integers, k: int, among: Integers | None = None) -> Integers:
        """Return the k nearest other rows of each of these, among all rows or among some that include them."""
        bank = self.coordinates if among is None else self.coordinates[among]
        _, found = nearest(bank, self.coordinates[rows], k + 1)
        found = found if among is None else among[found]
        itself_last = np.argsort(found == rows[:, None], 1, kind="stable")
        return np.take_along_axis(found, itself_last, 1)[:, :-1]


def _none() -> Integers:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Draw:
    """The rows to drop, and those to add: each lies a share of the way from an origin to a row of the same class."""

    dropped: Integers = field(default_factory=_none)
    origins: Integers = field(default_factory=_none)
    towards: Integers = field(default_factory=_none)
    shares: Floats = field(default_factory=lambda: np.zeros(0))

    def weakened(self, strength: float, random: np.random.Generator) -> "Draw":
        """Return a random part of the changes."""
        dropped, added = (
            random.permutation(len(each)) < strength * len(each) for each in (self.dropped, self.origins)
        )
        return Draw(self.dropped[dropped], self.origins[added], self.towards[added], self.shares[added])

    def sources(self, rows: int) -> Integers:
        """Return the row that each row of the result is, or lies nearest to."""
        return np.append(
            np.delete(np.arange(rows), self.dropped), np.where(self.shares < 0.5, self.origins, self.towards)
        )

    def between(self, numbers: Floats) -> Floats:
        """Return the added rows' numbers. Where one end has none, the nearer end's stands."""
        start, end, shares = numbers[self.origins], numbers[self.towards], self.shares[:, None]
        mixed = start + shares * (end - start)
        return (
            np.where(np.isnan(mixed), np.where(shares < 0.5, start, end), mixed)
            if np.isnan(mixed).any()
            else mixed
        )

    def of_matrix(self, matrix: Floats, numeric: int) -> Floats:
        drawn = matrix[self.sources(len(matrix))]
        drawn[len(drawn) - len(self.origins) :, :numeric] = self.between(matrix[:, :numeric])
        return drawn

    def of_table(self, table: pl.DataFrame, numeric: list[str]) -> pl.DataFrame:
        """Whole numbers stay whole, and all but the numeric columns are the nearer end's."""
        drawn, kept = table[self.sources(table.height)], table.height - len(self.dropped)
        mixable = table.select(numeric).select(pl.selectors.numeric())
        if not self.shares.any() or not mixable.width:
            return drawn
        added = pl.DataFrame(
            self.between(mixable.cast(pl.Float64).to_numpy()), mixable.columns, orient="row", nan_to_null=True
        )
        added = added.with_columns(pl.col(each.name).round() for each in mixable if each.dtype.is_integer())
        return pl.concat([drawn[:kept], drawn[kept:].with_columns(added.cast(mixable.schema))])


Method = Callable[[Points, np.random.Generator], Draw]


@dataclass(eq=False)
class Sampler:
    """A sampler. It is a step for imbalanced-learn's pipelines as it is."""

    method: Method
    seed: int = 0

    def __call__(self, points: Points, random: np.random.Generator) -> Draw:
        return self.method(points, random) if len(points.counts) > 1 else Draw()

    def seeded(self, seed: int) -> "Sampler":
        return replace(self, seed=seed)

    def draw(self, matrix: Floats, numeric: int, labels: Any) -> Draw:
        """Draw from a matrix whose first columns are numbers and whose others are indicators."""
        points = Points(
            lambda: Scaling.of(matrix, numeric)(matrix), np.unique(labels, return_inverse=True)[1]
        )
        return self(points, np.random.default_rng(self.seed))

    def fit_resample(self, rows: Any, labels: Any) -> tuple[Any, Any]:
        """Return the resampled rows and labels: arrays for an array, and frames for a polars or pandas frame."""
        classes = np.asarray(labels)
        if not hasattr(rows, "columns"):
            matrix = np.asarray(rows, np.float64)
            draw = self.draw(matrix, matrix.shape[1], classes)
            return draw.of_matrix(matrix, matrix.shape[1]), classes[draw.sources(len(classes))]
        table = read_table(rows)
        features = Features.of(table)
        draw = self.draw(features.matrix(table), len(features.numeric), classes)
        drawn, sources = draw.of_table(table, features.numeric), draw.sources(len(classes))
        if isinstance(rows, pl.DataFrame):
            return drawn, pl.Series(labels)[sources]
        frame = drawn[:, -len(rows.columns) :].to_pandas().set_axis(rows.columns, axis=1)
        return frame, labels.iloc[sources].reset_index(drop=True) if hasattr(labels, "iloc") else classes[
            sources
        ]

    def __sklearn_clone__(self) -> "Sampler":
        return self


samplers: Point[Sampler] = Point("sampler", reserved=frozenset({"none", "class-weights", "focal-loss"}))
SamplerName = Annotated[str, Among(samplers)]


def sampler(method: Method) -> Sampler:
    """Offer a function from points and a source of randomness to a `Draw`, under its name with - for _."""
    made = Sampler(method)
    update_wrapper(made, method)
    return samplers.register(made, method.__name__.replace("_", "-"), made)
