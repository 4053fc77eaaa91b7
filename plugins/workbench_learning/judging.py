"""Scoring a learner on rows that it has not seen, beside the trivial baseline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench import progress
from workbench_learning.features import Floats, Integers
from workbench_learning.learner import Learner, Validation
from workbench_learning.model import Model, errors
from workbench_learning.problem import Problem

TITLES = {
    "average_precision": "Average precision",
    "roc_auc": "ROC AUC",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "g_mean": "G-mean",
    "brier": "Brier",
    "accuracy": "Accuracy",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
}


@dataclass(frozen=True, eq=False)
class Trial:
    """One model, and what it and the baseline say of the rows that were held out from it."""

    model: Model
    validation: Validation
    learned: Problem
    tested: Problem
    predicted: Floats
    trivial: Floats
    """The training rows' shares of the classes, or their mean; for absolute errors, their median."""

    @property
    def decided(self) -> Integers:
        return self.model.decide(self.predicted)


def trials(learner: Learner, parts: Sequence[tuple[Problem, Problem]]) -> list[Trial]:
    found = []
    for done, (learned, tested) in enumerate(parts):
        model, validation = learner.learn(learned)
        if learned.target.classes:
            usual = np.bincount(learned.answers.astype(int)) / len(learned.answers)
        else:
            usual = np.array([(np.median if learner.objective.absolute else np.mean)(learned.answers)])
        trivial = np.tile(usual, (len(tested.answers), 1))
        found.append(Trial(model, validation, learned, tested, model(tested.table), trivial))
        progress("Testing", done + 1, len(parts))
    return found


def mean_scores(found: Sequence[Trial]) -> tuple[dict[str, float], dict[str, float]]:
    """Return the model's scores and the baseline's, each the mean over the trials."""
    own = [scores(each.tested.answers, each.predicted, each.decided) for each in found]
    trivial = [scores(each.tested.answers, each.trivial, each.trivial.argmax(1)) for each in found]
    metrics, baseline = (
        {name: float(np.mean([each[name] for each in side])) for name in own[0]} for side in (own, trivial)
    )
    return metrics, baseline


def scores(answers: Floats, predicted: Floats, decided: Integers) -> dict[str, float]:
    """Two classes are scored by the positive one, and more by the mean over all."""
    from sklearn import metrics

    if predicted.shape[1] == 1:
        return {
            "rmse": float(metrics.root_mean_squared_error(answers, predicted)),
            "mae": float(metrics.mean_absolute_error(answers, predicted)),
            "r2": float(metrics.r2_score(answers, predicted)),
        }
    classes = predicted.shape[1]
    scored = slice(1 if classes == 2 else 0, None)
    truth = np.eye(classes)[answers.astype(int)][:, scored]
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        answers, decided, labels=range(classes), zero_division=0
    )
    return {
        "average_precision": float(metrics.average_precision_score(truth, predicted[:, scored])),
        "roc_auc": float(metrics.roc_auc_score(truth, predicted[:, scored])),
        "precision": float(precision[scored].mean()),
        "recall": float(recall[scored].mean()),
        "f1": float(f1[scored].mean()),
        "g_mean": float(recall.prod() ** (1 / classes)),
        "brier": float(np.square(predicted[:, scored] - truth).sum(1).mean()),
        "accuracy": float((decided == answers).mean()),
    }


def has_signal(found: Sequence[Trial], absolute: bool = False) -> bool:
    """Tell whether the model beats the baseline by more than chance would in one run of forty.

    For classes that is the AUC, which a drift in their shares does not touch. Groups count as single observations.
    """
    from scipy.stats import rankdata

    gains = []
    for each in found:
        answers = each.tested.answers
        if classes := each.tested.target.classes:
            ranks = rankdata(each.predicted, axis=0) / (len(answers) + 1) - 0.5
            truth = np.eye(classes)[answers.astype(int)]
            gains.append((ranks * (truth - truth.mean(0))).sum(1))
        else:
            gains.append(errors(each.trivial, answers, absolute) - errors(each.predicted, answers, absolute))
    _, groups = np.unique(
        np.concatenate([each.tested.splitter.groups for each in found]), return_inverse=True
    )
    totals = np.bincount(groups, np.concatenate(gains))
    return bool(totals.sum() > 1.96 * totals.std() * np.sqrt(len(totals)))
