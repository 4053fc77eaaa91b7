"""A model with its scores on held-out data, as every way of training returns it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar

import numpy as np
import polars as pl

from workbench import Block, Chart, Facts, Note, Result, Role, Table, charts, conversion, stored
from workbench.toolkit import format_figure
from workbench_learning.evaluation import plots
from workbench_learning.evaluation.cross_validation import Fold, has_signal, mean_scores
from workbench_learning.evaluation.inspection import coefficients, permutation_importance, suspects
from workbench_learning.evaluation.metrics import METRIC_TITLES, confusion_matrix, threshold_curves
from workbench_learning.models.model import Model

MAX_POINTS = 1_000
NO_SIGNAL = "No signal: on held-out data this model is no better than the baseline. Do not act on it."
ROLES: dict[str, Role] = {
    **dict.fromkeys(("metric", "title", "column", "feature", "reason", "actual", "predicted"), "text"),
    **dict.fromkeys(("model", "selected", "all_columns", "baseline"), "estimate"),
    **dict.fromkeys(("coefficient", "odds_ratio"), "estimate"),
    "importance": "share",
    "count": "count",
}


@stored("workbench_learning.Evaluation")
@dataclass(frozen=True, eq=False)
class Evaluation(Result):
    """A model, and how it did on rows that it had not seen."""

    noun: ClassVar[str] = "a model"

    model: Model
    metrics: Mapping[str, float]
    baseline: Mapping[str, float]
    """The scores of always predicting what is usual in the training rows."""
    signal: bool
    """Whether the model beats the baseline by more than chance."""
    rows: Mapping[str, int]
    confusion: pl.DataFrame | None
    curves: pl.DataFrame | None
    """For two classes the precision, recall and false positive rate at each threshold; for numbers some test rows."""
    importance: pl.DataFrame
    coefficients: pl.DataFrame | None
    learning_curve: pl.DataFrame
    suspects: pl.DataFrame

    def content(self) -> Mapping[str, Any]:
        fields = {name: value for name, value in super().content().items() if name != "model"}
        return {**self.model.content(), **fields}

    def view(self) -> list[Block]:
        scores = scores_table(model=self.metrics, baseline=self.baseline)
        return [*self._verdict(), scores, *self._confusion(), *self._curves(), *self._importance()]

    def _verdict(self) -> list[Block]:
        counts = {name.capitalize(): count for name, count in self.rows.items()}
        blocks: list[Block] = [Facts(self.model.facts() | counts)]
        if not self.signal:
            blocks.append(Note(NO_SIGNAL, id="no_signal"))
        for name, _, reason in self.suspects.filter(kind="leak").head(8).iter_rows():
            blocks.append(Note(f"'{name}' {reason}. If it is known only afterwards, `ignore` it."))
        return blocks

    def _target_unit(self) -> tuple[Role, float]:
        """Return the role in which the target's values are shown, and the factor that takes them to its unit."""
        return "number", 1

    def _confusion(self) -> list[Block]:
        """Return the matrix for screens, and the same as a count for each two classes for files."""
        if (matrix := self.confusion) is None:
            return []
        pairs = product(matrix["Actual"], repeat=2)
        counts = pl.DataFrame(pairs, {"actual": str, "predicted": str}, orient="row")
        counts = counts.with_columns(pl.Series("count", matrix.drop("Actual").to_numpy().ravel(), pl.Int64))
        return [
            Table("Confusion matrix", matrix, excerpt=True, id="confusion"),
            Table("Confusion counts", counts, folded=True, id="confusion_counts", roles=ROLES),
        ]

    def _curves(self) -> list[Block]:
        if self.curves is None:
            return []
        if self.model.target.classes:
            return [plots.curves_chart(self.curves, self.baseline["average_precision"])]
        role, scale = self._target_unit()
        return [plots.prediction_error_chart(self.curves * scale, role)]

    def _importance(self) -> list[Block]:
        """Return what the columns and the setting do."""
        role, scale = self._target_unit()
        effects = pl.DataFrame(schema=["feature"]) if self.coefficients is None else self.coefficients
        blocks: list[Block] = [
            plots.importance_chart(self.importance),
            Table("Importance", self.importance, id="importance", roles=ROLES),
            Table("Coefficients", effects, id="coefficients", roles=ROLES),
        ]
        if self.learning_curve.height > 1:
            # As names, the settings stand evenly from the simplest model to the most flexible.
            names = pl.Series(
                "setting", [format_figure(setting, "number") for setting in self.learning_curve["setting"]]
            )
            curve = (self.learning_curve * scale).with_columns(names)
            settings = charts.Axis("setting", next(iter(self.model.settings)).capitalize())
            loss = "Log loss" if self.model.target.classes else "Error"
            spec = plots.two_lines(curve, settings, loss, role)
            blocks.append(Chart("Training against validation", spec, id="learning_curve"))
        dependent = self.suspects.filter(kind="dependent").drop("kind")
        return [*blocks, Table("Columns that add nothing", dependent, id="dependent_columns", roles=ROLES)]


def scores_table(**sides: Mapping[str, float]) -> Table:
    """Return a row for each metric, with a column for each side that is compared."""
    metrics = list(sides["baseline"])
    values = {side: [scores[metric] for metric in metrics] for side, scores in sides.items()}
    rows = pl.DataFrame({"metric": metrics, "title": [METRIC_TITLES[metric] for metric in metrics], **values})
    headings = {"title": "Score"}
    return Table("On held-out data", rows, id="scores", roles=ROLES, headings=headings, hidden=("metric",))


@conversion
def model_of_evaluation(evaluation: Evaluation) -> Model:
    return evaluation.model


def evaluation_fields(folds: Sequence[Fold], model: Model, absolute: bool = False) -> dict[str, Any]:
    """Return the fields of an `Evaluation`. Whatever could steer a user's next choice comes from training rows only."""
    y = np.concatenate([fold.test.y for fold in folds])
    predicted = np.concatenate([fold.predicted for fold in folds])
    last, target, confusion, curves = folds[-1], model.target, None, None
    if target.classes:
        predicted_classes = np.concatenate([fold.model.classify(fold.predicted) for fold in folds])
        confusion = confusion_matrix(y, predicted_classes, target.class_names)
        if target.classes == 2:
            curves = threshold_curves(y, predicted[:, 1])
    else:
        curves = pl.DataFrame({"actual": y, "predicted": predicted[:, 0]})[:: 1 + len(y) // MAX_POINTS]
    return {
        "model": model,
        "metrics": mean_scores([fold.scores() for fold in folds]),
        "baseline": mean_scores([fold.baseline_scores() for fold in folds]),
        "signal": has_signal(folds, absolute),
        "rows": {"training rows": len(last.train.y), "test rows": len(y)},
        "confusion": confusion,
        "curves": curves,
        "importance": permutation_importance(last, absolute),
        "coefficients": coefficients(model),
        "learning_curve": last.validation.curve,
        "suspects": suspects(last.train),
    }
