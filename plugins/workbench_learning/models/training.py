"""What a family of models learns from, and what a family is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from workbench_learning.features import Floats, Scaling
from workbench_learning.models.steps import Chain, Predictor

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
class Training:
    matrix: Floats
    numeric: int
    """How many of the first columns are numbers; the others are indicators."""
    answers: Floats
    """Numbers, or classes counted from 0."""
    classes: int
    """0 for numbers."""
    objective: Objective
    seed: int
    weights: Floats | None = None
    groups: int = 0
    """How many independent observations the rows are, if fewer than rows."""
    validation: tuple[Floats, Floats] | None = None
    """Rows and answers by which a long fit may stop early."""

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.of(self.matrix, self.numeric)

    @cached_property
    def standard(self) -> Floats:
        return self.scaling(self.matrix)

    def fitted(self, estimator: Any, matrix: Floats | None = None) -> Any:
        matrix = self.standard if matrix is None else matrix
        return estimator.fit(matrix, self.answers, sample_weight=self.weights)

    def weights_for(self, answers: Floats) -> Floats | None:
        """Weigh other rows so that their classes have the shares that resampling or weights gave them here."""
        if not self.classes:
            return None
        own, theirs = np.bincount(self.answers.astype(int), self.weights), answers.astype(int)
        weights: Floats = (own / np.bincount(theirs, minlength=self.classes).clip(1))[theirs]
        return weights

    def scaled(self, *steps: Predictor) -> Chain:
        return Chain([self.scaling, *steps])

    def at_most(self, rows: int) -> "Training":
        """Return a random part, in which the rare classes are kept whole as far as can be."""
        if len(self.answers) <= rows:
            return self
        order = np.random.default_rng(self.seed).random(len(self.answers))
        if self.classes:
            order *= np.bincount(self.answers.astype(int))[self.answers.astype(int)]
        kept = np.argsort(order)[:rows]
        weights = None if self.weights is None else self.weights[kept]
        return replace(self, matrix=self.matrix[kept], answers=self.answers[kept], weights=weights)


@dataclass(frozen=True)
class Family:
    """Models that differ in one setting, which is chosen on validation data."""

    setting: str
    grid: Sequence[float]
    """From the simplest model to the most flexible."""
    fit: Callable[[Training, Sequence[float]], list[Predictor]]
    """Returns a predictor for each of some settings."""


def one_by_one(setting: str, grid: Sequence[float], fit: Callable[[Training, Any], Predictor]) -> Family:
    return Family(setting, grid, lambda training, settings: [fit(training, each) for each in settings])
