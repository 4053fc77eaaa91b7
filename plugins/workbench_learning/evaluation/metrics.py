"""Scores and curves of predictions. `predicted` has a column of probabilities for each class, or one of numbers."""

import numpy as np
import polars as pl

from workbench_learning.data.features import Floats, Integers
from workbench_learning.models.training_set import one_hot

METRIC_TITLES: dict[str, str] = {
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


def scores(y: Floats, predicted: Floats, predicted_classes: Integers) -> dict[str, float]:
    """Return every metric that applies. Two classes are scored by the positive one, and more by the macro average."""
    from sklearn import metrics

    classes = predicted.shape[1]
    if classes == 1:
        return {
            "rmse": float(metrics.root_mean_squared_error(y, predicted)),
            "mae": float(metrics.mean_absolute_error(y, predicted)),
            "r2": float(metrics.r2_score(y, predicted)),
        }
    scored = slice(1 if classes == 2 else 0, None)
    truth, probabilities = one_hot(y, classes)[:, scored], predicted[:, scored]
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        y, predicted_classes, labels=range(classes), zero_division=0
    )
    return {
        "average_precision": float(metrics.average_precision_score(truth, probabilities)),
        "roc_auc": float(metrics.roc_auc_score(truth, probabilities)),
        "precision": float(precision[scored].mean()),
        "recall": float(recall[scored].mean()),
        "f1": float(f1[scored].mean()),
        "g_mean": float(recall.prod() ** (1 / classes)),
        "brier": float(np.square(probabilities - truth).sum(1).mean()),
        "accuracy": float((predicted_classes == y).mean()),
    }


def confusion_matrix(y: Floats, predicted_classes: Integers, names: list[str]) -> pl.DataFrame:
    """Return a row for each actual class, with a column of counts for each predicted one."""
    pairs = y.astype(int) * len(names) + predicted_classes
    counts = np.bincount(pairs, minlength=len(names) ** 2).reshape(len(names), -1)
    predicted = {f"Predicted {name}": counts[:, label] for label, name in enumerate(names)}
    return pl.DataFrame({"Actual": names, **predicted})


def threshold_curves(y: Floats, probabilities: Floats) -> pl.DataFrame:
    """Return the `precision`, `recall` and `false_positive_rate` at up to 400 values of the `threshold`."""
    rows = pl.DataFrame({"threshold": probabilities, "y": y})
    levels = rows.group_by("threshold").agg(hits=pl.sum("y"), rows=pl.len())
    hits, flagged = pl.col("hits").cum_sum(), pl.col("rows").cum_sum()
    curves = levels.sort("threshold", descending=True).select(
        "threshold",
        precision=hits / flagged,
        recall=hits / hits.last(),
        false_positive_rate=(flagged - hits) / (flagged - hits).last(),
    )
    way_along = pl.col("recall") + pl.col("false_positive_rate")
    return curves.filter((way_along * 200).floor().is_last_distinct())
