"""Scoring an estimator on rows that it has not seen, beside the baseline of always predicting what is usual."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench import progress
from workbench_learning.data.dataset import Dataset
from workbench_learning.data.features import Floats
from workbench_learning.evaluation.metrics import scores
from workbench_learning.models.estimator import Estimator, Validation
from workbench_learning.models.model import Model
from workbench_learning.models.training_set import one_hot, row_losses


@dataclass(frozen=True, eq=False)
class Fold:
    """A model of one training set, and what it and the baseline predict for the test set."""

    model: Model
    validation: Validation
    train: Dataset
    test: Dataset
    predicted: Floats
    baseline: Floats
    """The training rows' shares of the classes, or their mean; for absolute errors, their median."""

    def scores(self) -> dict[str, float]:
        return scores(self.test.y, self.predicted, self.model.classify(self.predicted))

    def baseline_scores(self) -> dict[str, float]:
        return scores(self.test.y, self.baseline, self.baseline.argmax(1))


def cross_validate(estimator: Estimator, splits: Sequence[tuple[Dataset, Dataset]]) -> list[Fold]:
    """Return a fold for each training set and its test set. A hold-out is a single one."""
    folds = []
    for train, test in splits:
        model, validation = estimator.fit(train)
        if train.target.classes:
            usual = np.bincount(train.y.astype(int)) / len(train.y)
        else:
            usual = np.array([np.median(train.y) if estimator.objective.absolute else np.mean(train.y)])
        baseline = np.tile(usual, (len(test.y), 1))
        folds.append(Fold(model, validation, train, test, model(test.table), baseline))
        progress("Testing", len(folds), len(splits))
    return folds


def mean_scores(by_fold: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: float(np.mean([fold[name] for fold in by_fold])) for name in by_fold[0]}


def has_signal(folds: Sequence[Fold], absolute: bool) -> bool:
    """Tell whether the model beats the baseline by more than chance would in one run of forty.

    For classes that is the AUC, which a drift in their shares does not touch. Groups count as single observations.
    """
    from scipy.stats import rankdata

    gains = []
    for fold in folds:
        y = fold.test.y
        if classes := fold.test.target.classes:
            ranks, truth = rankdata(fold.predicted, axis=0) / (len(y) + 1) - 0.5, one_hot(y, classes)
            gains.append((ranks * (truth - truth.mean(0))).sum(1))
        else:
            gains.append(row_losses(fold.baseline, y, absolute) - row_losses(fold.predicted, y, absolute))
    _, groups = np.unique(np.concatenate([fold.test.splitter.groups for fold in folds]), return_inverse=True)
    totals = np.bincount(groups, np.concatenate(gains))
    return bool(totals.sum() > 1.96 * totals.std() * np.sqrt(len(totals)))
