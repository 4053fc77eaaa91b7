"""A fitted model: from a table to calibrated probabilities or numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import polars as pl

from workbench import Block, Facts, Figure, File, Result, decode_file, encode, reader, renamed, stored, writer
from workbench_learning.data.features import Features, Floats, Integers
from workbench_learning.data.target import Target
from workbench_learning.models.predictors import Pipeline, Predictor


@stored("workbench_learning.Model", upgrades=[renamed(outlook="case_task")])
@dataclass(frozen=True, eq=False)
class Model(Result):
    """All that is needed to predict for new rows. It is saved as a `.model` file."""

    noun: ClassVar[str] = "a model"

    name: str
    settings: Mapping[str, float]
    """The family's hyperparameter, then a sampler's `strength` if there was one."""
    target: Target
    features: Features
    predictor: Predictor
    calibration: Pipeline
    threshold: float | None
    """The probability from which the positive one of two classes is predicted."""
    case_task: Any = None
    """For a model of cases, its `CaseTask`."""

    def __call__(self, table: pl.DataFrame) -> Floats:
        """Return a column of probabilities for each class, or one of numbers."""
        return self.calibration(self.predictor(self.features.matrix(table)))

    def classify(self, probabilities: Floats) -> Integers:
        """Return each row's class, counted from 0."""
        if self.threshold is None:
            return cast(Integers, probabilities.argmax(1))
        return (probabilities[:, 1] >= self.threshold).astype(int)

    def content(self) -> Mapping[str, Any]:
        about = {"model": self.name, "target": self.target.name, **self.settings}
        return about if self.threshold is None else {**about, "threshold": self.threshold}

    def facts(self) -> dict[str, object]:
        facts: dict[str, object] = {"Model": self.name, "Target": self.target.name}
        for name, value in self.settings.items():
            facts[name.capitalize()] = Figure(value, "share" if name == "strength" else "estimate")
        return facts | {"Threshold": Figure(self.threshold, "estimate")}

    def view(self) -> list[Block]:
        return [Facts(self.facts())]


@writer(".model", "application/zip")
def write_model(model: Model) -> bytes:
    return encode(model)


@reader(".model")
def read_model(file: File) -> Model:
    return decode_file(file, Model)
