"""A model with its scores on held-out data, as every way of training returns it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np
import polars as pl

from workbench import Block, Facts, Note, Result, Table, conversion, stored
from workbench_learning.charts import agreement_chart, curves_chart, importance_chart, lines_chart
from workbench_learning.explaining import coefficients, importance, suspects
from workbench_learning.judging import TITLES, Trial, has_signal, mean_scores
from workbench_learning.model import Model

MAX_POINTS = 1_000


@stored("workbench_learning.Evaluation")
@dataclass(frozen=True, eq=False)
class Evaluation(Result):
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
        own = {
            each.name: getattr(self, each.name)
            for each in fields(self)
            if each.name not in ("model", "notes", "provenance")
        }
        return {**self.model.content(), **own}

    def view(self) -> list[Block]:
        return [*self._verdict(), *self._quality(), *self._drivers()]

    def _verdict(self) -> list[Block]:
        (facts,) = self.model.view()
        counts = {name.capitalize(): count for name, count in self.rows.items()}
        blocks: list[Block] = [Facts({**facts.items, **counts} if isinstance(facts, Facts) else counts)]
        if not self.signal:
            blocks.append(
                Note(
                    "No signal: on held-out data this model is no better than the baseline. Do not act on it."
                )
            )
        leaks = self.suspects.filter(kind="leak").head(8).select("column", "reason").rows()
        return blocks + [
            Note(f"'{name}' {why}. If it is known only afterwards, `ignore` it.") for name, why in leaks
        ]

    def _quality(self) -> list[Block]:
        rows = [(TITLES[name], value, self.baseline[name]) for name, value in self.metrics.items()]
        table = pl.DataFrame(rows, ["Score", "Model", "Baseline"], orient="row")
        blocks: list[Block] = [
            Table("On held-out data", table.with_columns(pl.col(pl.Float64).round_sig_figs(3)))
        ]
        if self.confusion is not None:
            blocks.append(Table("Confusion matrix", self.confusion))
        if self.curves is not None and self.confusion is not None:
            blocks.append(curves_chart(self.curves, self.baseline["average_precision"]))
        elif self.curves is not None:
            blocks.append(agreement_chart(self.curves))
        return blocks

    def _drivers(self) -> list[Block]:
        blocks: list[Block] = [importance_chart(self.importance)]
        for title, table in (("Importance", self.importance.head(8)), ("Coefficients", self.coefficients)):
            if table is not None:
                shown = table.with_columns(pl.col(pl.Float64).round_sig_figs(3))
                blocks.append(Table(title, shown.rename(lambda name: name.replace("_", " ").capitalize())))
        if self.learning_curve.height > 1:
            settings = {
                "type": "ordinal",
                "sort": None,
                "title": next(iter(self.model.settings)).capitalize(),
                "axis": {"labelAngle": 0},
            }
            measure = "Log loss" if self.model.target.classes else "Error"
            blocks.append(lines_chart("Training against validation", self.learning_curve, settings, measure))
        if (dependent := self.suspects.filter(kind="dependent")).height:
            blocks.append(Table("Columns that add nothing", dependent.select(Column="column", Why="reason")))
        return blocks


@conversion
def model_of_evaluation(evaluation: Evaluation) -> Model:
    return evaluation.model


def evaluated(found: Sequence[Trial], model: Model, absolute: bool = False) -> dict[str, Any]:
    """Return the fields of an `Evaluation`. Whatever could steer a user's next choice comes from training rows only."""
    answers = np.concatenate([each.tested.answers for each in found])
    predicted = np.concatenate([each.predicted for each in found])
    metrics, baseline = mean_scores(found)
    last, names = found[-1], model.target.names
    confusion = None
    if names:
        pairs = answers.astype(int) * len(names) + np.concatenate([each.decided for each in found])
        counts = np.bincount(pairs, minlength=len(names) ** 2).reshape(len(names), -1)
        confusion = pl.DataFrame(
            {"Actual": names}
            | {f"Predicted {name}": each for name, each in zip(names, counts.T, strict=True)}
        )
    return {
        "model": model,
        "metrics": metrics,
        "baseline": baseline,
        "signal": has_signal(found, absolute),
        "rows": {"training rows": len(last.learned.answers), "test rows": len(answers)},
        "confusion": confusion,
        "curves": _curves(answers, predicted),
        "importance": importance(last, absolute),
        "coefficients": coefficients(model),
        "learning_curve": last.validation.curve,
        "suspects": suspects(last.learned),
    }


def _curves(answers: np.ndarray, predicted: np.ndarray) -> pl.DataFrame | None:
    if predicted.shape[1] > 2:
        return None
    rows = pl.DataFrame({"actual": answers, "predicted": predicted[:, -1]})
    if predicted.shape[1] == 1:
        return rows.gather_every(1 + rows.height // MAX_POINTS)
    levels = (
        rows.group_by(threshold="predicted")
        .agg(hits=pl.sum("actual"), rows=pl.len())
        .sort("threshold", descending=True)
    )
    hits, flagged = pl.col("hits").cum_sum(), pl.col("rows").cum_sum()
    curves = levels.select(
        "threshold",
        precision=hits / flagged,
        recall=hits / hits.last(),
        false_positive_rate=(flagged - hits) / (flagged - hits).last(),
    )
    along = ((pl.col("recall") + pl.col("false_positive_rate")) * 200).floor()
    return curves.filter(along.is_last_distinct())
