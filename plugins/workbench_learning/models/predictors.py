"""What a fitted model is kept as: arrays and the formula that applies them, with nothing of scikit-learn in them.

A predictor returns one column for a number or for the log odds of two classes, and else a column for each class.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from workbench import nearest, stored
from workbench_learning.data.features import Floats, Integers

Predictor = Callable[[Floats], Floats]

BATCH = 5_000


@stored("workbench_learning.Chain")
@dataclass(frozen=True, eq=False)
class Pipeline:
    """Steps in turn. Rows go through in batches, as a step may widen them a lot."""

    steps: list[Predictor]

    def __call__(self, matrix: Floats) -> Floats:
        results = []
        for values in np.array_split(matrix, 1 + len(matrix) // BATCH):
            for step in self.steps:
                values = step(values)
            results.append(values)
        return np.concatenate(results)


@stored("workbench_learning.Linear")
@dataclass(frozen=True, eq=False)
class Linear:
    weights: Floats
    bias: Floats

    @classmethod
    def of(cls, fitted: Any) -> "Linear":
        return cls(np.atleast_2d(fitted.coef_).T, np.atleast_1d(fitted.intercept_))

    def __call__(self, matrix: Floats) -> Floats:
        return matrix @ self.weights + self.bias


@stored("workbench_learning.Products")
@dataclass(frozen=True, eq=False)
class Polynomial:
    """Adds the squares of the first columns, and their products two by two."""

    numeric: int

    def __call__(self, matrix: Floats) -> Floats:
        one, other = np.triu_indices(self.numeric)
        return np.hstack([matrix, matrix[:, one] * matrix[:, other]])


@stored("workbench_learning.Pairs")
@dataclass(frozen=True, eq=False)
class Pairs:
    """Adds the difference, product and ratio of each two of the first columns, which a tree cannot form itself."""

    numeric: int

    def __call__(self, matrix: Floats) -> Floats:
        one, other = (matrix[:, positions] for positions in np.triu_indices(self.numeric, 1))
        return np.hstack([matrix, one - other, one * other, np.arctan2(one, other)])


@stored("workbench_learning.LogOdds")
@dataclass(frozen=True, eq=False)
class LogOdds:
    """Turns the shares of the classes into a predictor's columns."""

    def __call__(self, shares: Floats) -> Floats:
        logs: Floats = np.log(shares + 0.005)
        return np.diff(logs) if logs.shape[1] == 2 else logs


@stored("workbench_learning.Softmax")
@dataclass(frozen=True, eq=False)
class Softmax:
    """Turns a predictor's columns into a probability for each class."""

    def __call__(self, scores: Floats) -> Floats:
        scores = np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores
        odds: Floats = np.exp(scores - scores.max(1, keepdims=True))
        odds /= odds.sum(1, keepdims=True)
        return odds


@stored("workbench_learning.Radial")
@dataclass(frozen=True, eq=False)
class RBF:
    """The Gaussian kernel with each support vector."""

    vectors: Floats
    gamma: float

    def __call__(self, matrix: Floats) -> Floats:
        products = 2 * matrix @ self.vectors.T
        squares = np.square(matrix).sum(1)[:, None] - products + np.square(self.vectors).sum(1)
        return cast(Floats, np.exp(-self.gamma * squares))


@stored("workbench_learning.Neighbours")
@dataclass(frozen=True, eq=False)
class Neighbours:
    """The mean of the `answers` of the k nearest rows in the `bank`."""

    bank: Floats
    answers: Floats
    k: int

    def __call__(self, matrix: Floats) -> Floats:
        return cast(Floats, self.answers[nearest(self.bank, matrix, self.k)[1]].mean(1))


@stored("workbench_learning.Gaussians")
@dataclass(frozen=True, eq=False)
class Gaussians:
    """Gaussian naive Bayes."""

    means: Floats
    variances: Floats
    priors: Floats

    def __call__(self, matrix: Floats) -> Floats:
        deviances = (np.square(matrix[:, None] - self.means) / self.variances + np.log(self.variances)).sum(2)
        logs = np.log(self.priors) - deviances / 2
        log_odds = np.diff(logs) if logs.shape[1] == 2 else logs - logs.max(1, keepdims=True)
        return cast(Floats, np.arcsinh(log_odds))


@stored("workbench_learning.Forest")
@dataclass(frozen=True, eq=False)
class Forest:
    """The sum of trees. A node's `links` are its feature, its two children, and the one for a missing value."""

    roots: Integers
    links: Integers
    """A leaf's feature is -1."""
    thresholds: Floats
    values: Floats
    base: Floats

    def __call__(self, matrix: Floats) -> Floats:
        from workbench_learning.models.traversal import descend

        sums = np.tile(self.base, (len(matrix), 1))
        # Copies are all writable and in one order, for which numba then compiles once.
        trees = self.roots.copy(), self.links.copy(), self.thresholds.copy(), self.values.copy()
        descend(*trees, matrix.copy(), sums)
        return sums


@stored("workbench_learning.WeightedMedian")
@dataclass(frozen=True, eq=False)
class WeightedMedian:
    """AdaBoost for numbers."""

    members: list[Forest]
    weights: Floats

    def __call__(self, matrix: Floats) -> Floats:
        answers = np.hstack([member(matrix) for member in self.members])
        weights = np.broadcast_to(self.weights, answers.shape)
        return np.quantile(answers, 0.5, 1, weights=weights, method="inverted_cdf", keepdims=True)
