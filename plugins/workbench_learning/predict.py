"""Applying a model to new rows."""

from dataclasses import dataclass

import polars as pl

from workbench import Block, Facts, InputError, Notes, Result, Table, analyser, stored
from workbench.toolkit import note_on
from workbench_learning.data.features import with_results
from workbench_learning.models.model import Model


@stored("workbench_learning.Predictions")
@dataclass(frozen=True, eq=False)
class Predictions(Result):
    """The rows, each followed by what is predicted for it."""

    table: pl.DataFrame

    def view(self) -> list[Block]:
        return [Facts({"Rows": self.table.height}), Table("Predictions", self.table, id="table")]


@analyser
def predict(model: Model, table: pl.DataFrame) -> Predictions:
    """Predict for new rows.

    Args:
        model: A .model file, or the result of train.
        table: Rows with the columns that the model was trained on.
    """
    if model.case_task:
        raise InputError("This is a model of cases. Use it with predict_cases.")
    if table.is_empty():
        raise InputError("The table has no rows.")
    predicted, target = model(table), model.target
    if target.classes:
        added = {"prediction": target.labels["label"][model.classify(predicted)]}
        if target.classes == 2:
            added["probability"] = pl.Series(predicted[:, 1])
        else:
            for label, name in enumerate(target.class_names):
                added[f"probability of {name}"] = pl.Series(predicted[:, label])
    else:
        added = {"prediction": pl.Series(predicted[:, 0])}
    notes: Notes = ()
    for name, levels in model.features.levels.items():
        new = sorted(set(model.features.categories(table[name]).unique()) - set(levels))
        notes += note_on(new, f"'{name}' has values that the model has not learned", most=5)
    return Predictions(with_results(table, added), notes=notes)
