"""The extension point for samplers, and how their draws are applied to tables and matrices."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, update_wrapper
from typing import Annotated, Any

import numpy as np
import polars as pl

from workbench import Among, Point, nearest, read_table
from workbench_learning.data.features import BLOCK_ROWS, Features, Floats, Integers, Scaler


@dataclass(frozen=True, eq=False)
class Points:
    """Rows as points, with each one's class counted from 0."""

    matrix: Floats
    numeric: int
    classes: Integers

    @cached_property
    def coordinates(self) -> Floats:
        """Numbers are standardised and categories are indicators, so that Euclidean distances make sense."""
        return self._scaler(self.matrix)

    @cached_property
    def _scaler(self) -> Scaler:
        return Scaler.of(self.matrix, self.numeric)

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
        whole = among is None or len(among) == len(self.classes)
        bank = self.coordinates if whole else self._scaler(self.matrix[among])
        _, near = nearest(bank, self._scaler(self.matrix[rows]), k + 1)
        near = near if among is None else among[near]
        itself_last = np.argsort(near == rows[:, None], 1, kind="stable")
        return np.take_along_axis(near, itself_last, 1)[:, :-1]


def _no_rows() -> Integers:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Draw:
    """The rows to drop, and those to add: each lies a share of the way from an origin to a row of the same class."""

    dropped: Integers = field(default_factory=_no_rows)
    origins: Integers = field(default_factory=_no_rows)
    towards: Integers = field(default_factory=_no_rows)
    shares: Floats = field(default_factory=lambda: np.zeros(0))

    def weakened(self, strength: float, random: "np.random.Generator") -> "Draw":
        """Return a random part of the changes."""
        dropped = random.permutation(len(self.dropped)) < strength * len(self.dropped)
        added = random.permutation(len(self.origins)) < strength * len(self.origins)
        return Draw(self.dropped[dropped], self.origins[added], self.towards[added], self.shares[added])

    def sources(self, rows: int) -> Integers:
        """Return the row that each row of the result is, or lies nearest to."""
        nearer = np.where(self.shares < 0.5, self.origins, self.towards)
        return np.append(np.delete(np.arange(rows), self.dropped), nearer)

    def between(self, numbers: Floats, out: Floats | None = None) -> Floats:
        """Return the added rows' numbers. Where one end has none, the nearer end's stands."""
        out = np.empty((len(self.origins), numbers.shape[1])) if out is None else out
        for first in range(0, len(out), BLOCK_ROWS):
            block = slice(first, first + BLOCK_ROWS)
            start, mixed = numbers.take(self.origins[block], 0), numbers.take(self.towards[block], 0)
            mixed -= start
            mixed *= self.shares[block, None]
            np.add(mixed, start, out[block])
            if (missing := np.isnan(mixed)).any():
                nearer = np.where(self.shares[block, None] < 0.5, start, numbers[self.towards[block]])
                out[block][missing] = nearer[missing]
        return out

    def of_matrix(self, matrix: Floats, numeric: int) -> Floats:
        """Return the kept rows, then the added ones."""
        sources = self.sources(len(matrix))
        if not self.shares.any():
            return matrix.take(sources, 0)
        kept, drawn = len(sources) - len(self.origins), np.empty((len(sources), matrix.shape[1]))
        drawn[:kept] = matrix[sources[:kept]] if len(self.dropped) else matrix
        drawn[kept:, numeric:] = matrix[sources[kept:], numeric:]
        self.between(np.ascontiguousarray(matrix[:, :numeric]), drawn[kept:, :numeric])
        return drawn

    def of_table(self, table: pl.DataFrame, numeric: list[str]) -> pl.DataFrame:
        """Like `of_matrix`. Whole numbers stay whole, and text or infinity is taken from the nearer end."""
        drawn, kept = table[self.sources(table.height)], table.height - len(self.dropped)
        mixable = table.select(numeric).select(pl.selectors.numeric())
        if not self.shares.any() or not mixable.width:
            return drawn
        numbers = mixable.cast(pl.Float64).to_numpy(order="c")
        with np.errstate(invalid="ignore", over="ignore"):
            mixed = self.between(numbers)
        mixed[np.isinf(mixed)] = np.nan
        added, nearer = pl.DataFrame(mixed, orient="row", nan_to_null=True), drawn[kept:]
        added.columns = mixable.columns  # The constructor would rename a column without a name.
        whole = [column.name for column in mixable if column.dtype.is_integer()]
        added = added.with_columns(pl.col(whole).round()).cast(mixable.schema, strict=False)
        filled = [
            column.zip_with(column.is_not_null(), nearer[column.name]) if column.has_nulls() else column
            for column in added
        ]
        return pl.concat([drawn[:kept], nearer.with_columns(filled)])


Method = Callable[[Points, "np.random.Generator"], Draw]


@dataclass(eq=False)
class Sampler:
    """A sampler. It is a step for imbalanced-learn's pipelines as it is."""

    method: Method
    seed: int = 0

    def __call__(self, points: Points, random: "np.random.Generator") -> Draw:
        return self.method(points, random) if len(points.counts) > 1 else Draw()

    def seeded(self, seed: int) -> "Sampler":
        return replace(self, seed=seed)

    def draw(self, matrix: Floats, numeric: int, labels: Any) -> Draw:
        """Draw from a matrix whose first columns are numbers and whose others are indicators."""
        points = Points(matrix, numeric, np.searchsorted(np.unique(labels), labels))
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
        if hasattr(labels, "iloc"):
            return frame, labels.iloc[sources].reset_index(drop=True)
        return frame, classes[sources]

    def __sklearn_clone__(self) -> "Sampler":
        return self


def _broken_rules(tried: Sampler) -> Iterator[str]:
    """Try a sampler on three classes that overlap, on two that are far apart, and on a class of one row."""
    for counts, gap in (((80, 30, 10), 1), ((60, 6), 100), ((30, 1), 1)):
        classes = np.repeat(np.arange(len(counts)), counts)
        matrix = np.random.default_rng(0).normal(size=(len(classes), 3)) + gap * classes[:, None]
        draw, (rows, labels) = tried.draw(matrix, 3, classes), tried.fit_resample(matrix, classes)
        left = np.bincount(labels, minlength=len(counts))
        beyond_the_ends = (draw.shares < 0) | (draw.shares > 1)
        if (classes[draw.origins] != classes[draw.towards]).any() or beyond_the_ends.any():
            yield "An added row must lie between two rows of one class."
            return
        if not left.all() or left[-1] < counts[-1]:
            yield "It must drop no row of the smallest class, and leave some of every class."
            return
        if not np.array_equal(rows, tried.fit_resample(matrix, classes)[0]):
            yield "With the same source of randomness it must draw the same."
            return


_RESERVED = frozenset({"none", "class-weights", "focal-loss"})
samplers: Point[Sampler] = Point("sampler", reserved=_RESERVED, rules=_broken_rules)
SamplerName = Annotated[str, Among(samplers)]


def sampler(method: Method) -> Sampler:
    """Offer a function from points and a source of randomness to a `Draw`, under its name with - for _."""
    made = Sampler(method)
    update_wrapper(made, method)
    return samplers.register(made, method.__name__.replace("_", "-"), made)
