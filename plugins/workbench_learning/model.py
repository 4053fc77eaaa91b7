"""A fitted model: from a table to calibrated probabilities or numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from workbench import Block, Facts, File, Result, decode_file, encode, reader, stored, writer
from workbench_learning.features import Features, Floats, Integers
from workbench_learning.models.steps import Chain, Linear, Predictor
from workbench_learning.problem import Target


@stored("workbench_learning.Softmax")
@dataclass(frozen=True, eq=False)
class Softmax:
    """Turns a predictor's columns into a probability for each class."""

    def __call__(self, scores: Floats) -> Floats:
        scores = np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores
        odds: Floats = np.exp(scores - scores.max(1, keepdims=True))
        odds /= odds.sum(1, keepdims=True)
        return odds


@stored("workbench_learning.Model")
@dataclass(frozen=True, eq=False)
class Model(Result):
    """All that is needed to predict for new rows. It is saved as a `.model` file."""

    noun: ClassVar[str] = "a model"

    name: str
    settings: Mapping[str, float]
    target: Target
    features: Features
    predictor: Predictor
    calibration: Chain
    threshold: float | None
    """The probability from which the positive one of two classes is predicted."""
    outlook: Any = None
    """For a model of cases, what it predicts of them."""

    def __call__(self, table: pl.DataFrame) -> Floats:
        """Return a column of probabilities for each class, or one of numbers."""
        return self.calibration(self.predictor(self.features.matrix(table)))

    def decide(self, probabilities: Floats) -> Integers:
        chosen: Integers = (
            probabilities.argmax(1) if self.threshold is None else 1 * (probabilities[:, 1] >= self.threshold)
        )
        return chosen

    def content(self) -> Mapping[str, Any]:
        about = {"model": self.name, "target": self.target.name, **self.settings}
        return about if self.threshold is None else {**about, "threshold": self.threshold}

    def view(self) -> list[Block]:
        shown = {
            name: float(f"{each:.3g}") if isinstance(each, float) else each
            for name, each in self.content().items()
        }
        return [Facts({name.capitalize(): each for name, each in shown.items()})]


@writer(".model", "application/zip")
def write_model(model: Model) -> bytes:
    return encode(model)


@reader(".model")
def read_model(file: File) -> Model:
    return decode_file(file, Model)


def calibration(scores: Floats, answers: Floats, classes: int) -> Chain:
    """Platt's scaling: a logistic regression of the true classes on the scores of rows that were never resampled."""
    from sklearn.linear_model import LogisticRegression

    if not classes:
        return Chain([])
    spread = scores.std() or 1
    fitted = Linear.of(LogisticRegression(C=10, solver="newton-cholesky").fit(scores / spread, answers))
    return Chain([Linear(fitted.weights / spread, fitted.bias), Softmax()])


def best_threshold(probabilities: Floats, answers: Floats) -> float:
    """Return the threshold with the best F1, halfway to the next lower probability.

    >>> best_threshold(np.array([0.1, 0.2, 0.4, 0.9]), np.array([0, 0, 1, 1]))
    0.30000000000000004
    """
    from sklearn.metrics import precision_recall_curve

    precision, recall, levels = precision_recall_curve(answers, probabilities)
    best = int(np.argmax(precision * recall / (precision + recall + 1e-12)))
    return float(levels[best] + (levels[best - 1] if best else 0)) / 2


def errors(predicted: Floats, answers: Floats, absolute: bool = False) -> Floats:
    """Return each row's log loss, or its squared or absolute error."""
    if predicted.shape[1] > 1:
        surprises: Floats = -np.log(predicted[np.arange(len(answers)), answers.astype(int)].clip(1e-12))
        return surprises
    return np.abs(predicted[:, 0] - answers) ** (1 if absolute else 2)


def loss(predicted: Floats, answers: Floats, absolute: bool = False) -> float:
    """Return the log loss, the RMSE or the MAE."""
    mean = float(errors(predicted, answers, absolute).mean())
    return mean if absolute or predicted.shape[1] > 1 else mean**0.5
