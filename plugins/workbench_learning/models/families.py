"""The models by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from workbench_learning.models import formulas, trees
from workbench_learning.models.mlp import mlp
from workbench_learning.models.predictors import Predictor
from workbench_learning.models.training_set import TrainingSet

ModelName = Literal[
    "gradient-boosting",
    "linear",
    "polynomial",
    "ridge",
    "lasso",
    "elastic-net",
    "logistic",
    "svm",
    "knn",
    "naive-bayes",
    "tree",
    "bagging",
    "random-forest",
    "adaboost",
    "mlp",
]


@dataclass(frozen=True)
class Family:
    """Models that differ in one setting, or hyperparameter, which is chosen on validation rows."""

    setting: str
    grid: Sequence[float]
    """From the simplest model to the most flexible."""
    fit: Callable[[TrainingSet, Sequence[float]], list[Predictor]]
    """Returns a predictor for each of some settings."""


def one_by_one(setting: str, grid: Sequence[float], fit: Callable[[TrainingSet, Any], Predictor]) -> Family:
    """Return a family that needs a fit of its own for each setting."""
    return Family(setting, grid, lambda training, values: [fit(training, value) for value in values])


_PENALTIES = 1, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6
_ROUNDS = 5, 10, 20, 35, 50, 75, 100, 150, 200, 300, 450, 700

FAMILIES: dict[ModelName, Family] = {
    "gradient-boosting": Family("rounds", _ROUNDS, trees.boosting),
    "linear": one_by_one("penalty", (0,), formulas.penalised),
    "polynomial": one_by_one("penalty", _PENALTIES, formulas.polynomial),
    "ridge": one_by_one("penalty", _PENALTIES, formulas.penalised),
    "lasso": one_by_one("penalty", _PENALTIES[:-1], partial(formulas.penalised, l1_share=1.0)),
    "elastic-net": one_by_one("penalty", _PENALTIES[:-1], partial(formulas.penalised, l1_share=0.5)),
    "logistic": one_by_one("penalty", _PENALTIES, formulas.penalised),
    "svm": one_by_one("cost", (0.1, 1, 10, 50), formulas.svm),
    "knn": one_by_one("neighbours", (50, 25, 12, 6, 3, 1), formulas.knn),
    "naive-bayes": one_by_one("smoothing", (1, 0.1, 0.01, 1e-4), formulas.naive_bayes),
    "tree": one_by_one("depth", (1, 2, 3, 4, 6, 8, 12, 20), trees.tree),
    "bagging": one_by_one("rows in a leaf", (20, 5, 1), trees.bagging),
    "random-forest": one_by_one("rows in a leaf", (20, 5, 1), trees.random_forest),
    "adaboost": one_by_one("depth", (1, 3, 6), trees.adaboost),
    "mlp": Family("steps", (25, 50, 100, 200, 400, 800, 1600), mlp),
}
CLASSIFIERS = "logistic", "naive-bayes"
LINEAR_MODELS = "linear", "polynomial", "ridge", "lasso", "elastic-net"
"""Given classes, these fit a logistic regression with their penalty."""
