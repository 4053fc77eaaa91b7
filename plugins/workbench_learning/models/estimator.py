"""Fitting one model to a training set. Its setting, calibration and threshold all come from validation rows."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from workbench import InputError, progress
from workbench_learning.data.dataset import Dataset
from workbench_learning.data.features import Features, Floats, Mask
from workbench_learning.data.splitting import Split
from workbench_learning.data.target import Target
from workbench_learning.models.families import CLASSIFIERS, FAMILIES, ModelName
from workbench_learning.models.model import Model
from workbench_learning.models.predictors import Linear, Pipeline, Predictor, Softmax
from workbench_learning.models.training_set import Objective, TrainingSet, mean_loss, one_hot
from workbench_learning.sampling.sampler import Sampler

STRENGTHS = 1.0, 0.8, 0.5, 0.2
BRIER_ALLOWANCE = 1.04
"""A sampler's strength is the greatest that worsens the validation Brier score by no more than this factor."""
MAX_CURVE_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Validation:
    """The outcome of a grid search: the best setting of a family, and how it did on the validation rows."""

    setting: float
    curve: pl.DataFrame
    """The `training` and `validation` loss of each `setting`."""
    splits: list[Split]
    predictors: list[Predictor]
    """The model of each split."""
    calibration: Pipeline
    predicted: Floats
    """What they predict for their validation rows, calibrated."""
    y: Floats

    @property
    def brier(self) -> float:
        return float(np.square(self.predicted - one_hot(self.y, self.predicted.shape[1])).mean())


@dataclass(frozen=True)
class Estimator:
    """A recipe for a model, which `fit` follows."""

    family: ModelName
    objective: Objective = field(default_factory=Objective)
    sampler: Sampler | None = None
    strength: float | None = None
    seed: int = 0

    def check(self, target: Target) -> None:
        """Refuse what does not go together."""
        loss = self.objective.loss
        if not target.classes:
            mismatch = f"is for classes, and '{target.name}' is a number. See the option `task`."
            if self.sampler:
                raise InputError(f"Resampling {mismatch}")
            if self.family in CLASSIFIERS:
                raise InputError(f"'{self.family}' {mismatch}")
            if loss != "cross-entropy":
                raise InputError(f"'{loss}' {mismatch}")
        if loss == "focal" and self.family != "mlp":
            raise InputError("The focal loss needs the model mlp.")
        if loss == "balanced" and self.family == "knn":
            raise InputError("knn cannot weigh classes. Use a sampler instead.")

    def fit(self, dataset: Dataset) -> tuple[Model, Validation]:
        features, family, target = Features.of(dataset.table), FAMILIES[self.family], dataset.target
        matrix, numeric = features.matrix(dataset.table), len(features.numeric)
        with quiet_fitting(matrix.size):
            tuned, validation = self._tune(dataset, matrix, numeric)
            training = tuned._training_set(dataset, matrix, numeric, np.ones(len(matrix), bool))
            (predictor,) = family.fit(training, [validation.setting])
        settings = {family.setting: validation.setting}
        if tuned.strength:
            settings["strength"] = tuned.strength
        threshold = best_threshold(validation.predicted[:, 1], validation.y) if target.classes == 2 else None
        model = Model(self.family, settings, target, features, predictor, validation.calibration, threshold)
        return model, validation

    def _tune(self, dataset: Dataset, matrix: Floats, numeric: int) -> tuple["Estimator", Validation]:
        """Return the estimator with its sampler's strength chosen, and its grid search.

        Calibration undoes a sampler's change of the classes' shares, but cannot bring back rows that it dropped.
        """
        if self.sampler is None or self.strength is not None:
            return self, self._grid_search(dataset, matrix, numeric)
        plain = replace(self, sampler=None)
        if plain not in dataset.brier_cache:
            dataset.brier_cache[plain] = plain._grid_search(dataset, matrix, numeric).brier
        for strength in STRENGTHS:
            tuned = replace(self, strength=strength)
            validation = tuned._grid_search(dataset, matrix, numeric)
            if validation.brier <= BRIER_ALLOWANCE * dataset.brier_cache[plain] + 1e-5:
                break
        return tuned, validation

    def _grid_search(self, dataset: Dataset, matrix: Floats, numeric: int) -> Validation:
        family, splits, absolute = FAMILIES[self.family], dataset.validation_splits(), self.objective.absolute
        by_split = []
        for done, (train, test) in enumerate(splits):
            progress("Choosing the settings", done, len(splits))
            training = self._training_set(dataset, matrix, numeric, train)
            training = replace(training, validation=(matrix[test], dataset.y[test]))
            by_split.append(family.fit(training, family.grid))

        y = np.concatenate([dataset.y[split.test] for split in splits])
        seen = np.random.default_rng(self.seed).permutation(np.flatnonzero(splits[0].train))[:MAX_CURVE_ROWS]
        candidates, losses = [], []
        for setting, *predictors in zip(family.grid, *by_split, strict=True):
            pairs = zip(predictors, splits, strict=True)
            scores = np.concatenate([predictor(matrix[split.test]) for predictor, split in pairs])
            calibrate = platt_scaling(scores, y, dataset.target.classes)
            predicted = calibrate(scores)
            training_loss = mean_loss(calibrate(predictors[0](matrix[seen])), dataset.y[seen], absolute)
            losses.append((float(setting), training_loss, mean_loss(predicted, y, absolute)))
            candidates.append((predictors, calibrate, predicted))
        curve = pl.DataFrame(losses, ["setting", "training", "validation"], orient="row")
        best = curve["validation"].arg_min() or 0
        # A fit that stopped early repeats itself.
        curve = curve.filter(pl.col("validation").is_first_distinct())
        return Validation(family.grid[best], curve, splits, *candidates[best], y)

    def _training_set(self, dataset: Dataset, matrix: Floats, numeric: int, rows: Mask) -> TrainingSet:
        """Return some rows, resampled and weighted. Validation and test rows never are."""
        matrix, y, weights = matrix[rows], dataset.y[rows], None
        if self.sampler:
            draw = self.sampler.seeded(self.seed).draw(matrix, numeric, y)
            assert self.strength is not None  # `_tune` has chosen it.
            draw = draw.weakened(self.strength, np.random.default_rng(self.seed))
            matrix, y = draw.of_matrix(matrix, numeric), y[draw.sources(len(y))]
        if self.objective.loss == "balanced":
            counts = np.bincount(y.astype(int))
            weights = (len(y) / len(counts) / counts)[y.astype(int)]
        classes, groups = dataset.target.classes, len(np.unique(dataset.splitter.groups[rows]))
        return TrainingSet(matrix, numeric, y, classes, self.objective, self.seed, weights, groups)


def platt_scaling(scores: Floats, y: Floats, classes: int) -> Pipeline:
    """Return the step from a predictor's scores to probabilities: a logistic regression. Numbers pass unchanged."""
    from sklearn.linear_model import LogisticRegression

    if not classes:
        return Pipeline([])
    spread = scores.std() or 1
    fitted = Linear.of(LogisticRegression(C=10, solver="newton-cholesky").fit(scores / spread, y))
    return Pipeline([Linear(fitted.weights / spread, fitted.bias), Softmax()])


def best_threshold(probabilities: Floats, y: Floats) -> float:
    """Return the threshold with the best F1, halfway to the next lower probability.

    >>> best_threshold(np.array([0.1, 0.25, 0.5, 0.9]), np.array([0, 0, 1, 1]))
    0.375
    """
    from sklearn.metrics import precision_recall_curve

    precision, recall, thresholds = precision_recall_curve(y, probabilities)
    best = int(np.argmax(precision * recall / (precision + recall + 1e-12)))
    return float(thresholds[best] + (thresholds[best - 1] if best else 0)) / 2


@contextmanager
def quiet_fitting(cells: int) -> Iterator[None]:
    """Hide the warnings of poor settings, which are tried on purpose, and use one thread for a small matrix."""
    from scipy.linalg import LinAlgWarning
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    with warnings.catch_warnings(), threadpool_limits(1 if cells < 500_000 else None):
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", LinAlgWarning)
        yield
