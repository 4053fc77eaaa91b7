"""What a model learns from, and the loss that it is to minimise."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, cast

import numpy as np

from workbench_learning.data.features import Floats, Scaler
from workbench_learning.models.predictors import Pipeline, Predictor

Loss = Literal["cross-entropy", "balanced", "focal"]


@dataclass(frozen=True)
class Objective:
    """What a model is to minimise."""

    loss: Loss = "cross-entropy"
    alpha: float | None = None
    gamma: float = 2.0
    absolute: bool = False
    """Whether a number's error counts by its size rather than by its square."""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    matrix: Floats
    numeric: int
    """How many of the first columns are numbers; the others are indicators."""
    y: Floats
    """Numbers, or classes counted from 0."""
    classes: int
    """0 for numbers."""
    objective: Objective
    seed: int
    weights: Floats | None = None
    groups: int = 0
    """How many independent observations the rows are, if fewer than rows."""
    validation: tuple[Floats, Floats] | None = None
    """A matrix and its `y`, by which a long fit may stop early."""

    @cached_property
    def scaler(self) -> Scaler:
        return Scaler.of(self.matrix, self.numeric)

    @cached_property
    def scaled(self) -> Floats:
        return self.scaler(self.matrix)

    def fit(self, estimator: Any, matrix: Floats | None = None) -> Any:
        """Return one of scikit-learn's estimators, fitted to the scaled matrix or to another of the same rows."""
        return estimator.fit(self.scaled if matrix is None else matrix, self.y, sample_weight=self.weights)

    def pipeline(self, *steps: Predictor) -> Pipeline:
        """Return the scaler followed by these steps."""
        return Pipeline([self.scaler, *steps])

    def weights_for(self, y: Floats) -> Floats | None:
        """Weigh other rows so that their classes have the shares that resampling or weights gave them here."""
        if not self.classes:
            return None
        totals, labels = np.bincount(self.y.astype(int), self.weights), y.astype(int)
        return cast(Floats | None, (totals / np.bincount(labels, minlength=self.classes).clip(1))[labels])

    def at_most(self, rows: int) -> "TrainingSet":
        """Return a random part, in which the rare classes are kept whole as far as can be."""
        if len(self.y) <= rows:
            return self
        order = np.random.default_rng(self.seed).random(len(self.y))
        if self.classes:
            order *= np.bincount(self.y.astype(int))[self.y.astype(int)]
        kept = np.argsort(order)[:rows]
        weights = None if self.weights is None else self.weights[kept]
        return replace(self, matrix=self.matrix[kept], y=self.y[kept], weights=weights)


def one_hot(y: Floats, classes: int) -> Floats:
    return np.eye(classes).take(y.astype(int), 0)


def row_losses(predicted: Floats, y: Floats, absolute: bool = False) -> Floats:
    """Return each row's log loss, or its squared or absolute error."""
    if predicted.shape[1] > 1:
        return cast(Floats, -np.log(predicted[np.arange(len(y)), y.astype(int)].clip(1e-12)))
    return np.abs(predicted[:, 0] - y) ** (1 if absolute else 2)


def mean_loss(predicted: Floats, y: Floats, absolute: bool) -> float:
    """Return the log loss, the RMSE or the MAE."""
    mean = float(row_losses(predicted, y, absolute).mean())
    return mean if absolute or predicted.shape[1] > 1 else mean**0.5
