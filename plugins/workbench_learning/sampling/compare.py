"""Every sampler on the same folds."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np
import polars as pl

import workbench as wb
from workbench import Column, InputError, Seed, Share, progress
from workbench_learning.data.dataset import make_dataset
from workbench_learning.data.splitting import Folds
from workbench_learning.evaluation.cross_validation import cross_validate, mean_scores
from workbench_learning.evaluation.metrics import METRIC_TITLES
from workbench_learning.models.estimator import Estimator
from workbench_learning.models.families import ModelName
from workbench_learning.models.training_set import Objective
from workbench_learning.sampling.sampler import SamplerName, samplers

ROLES: dict[str, wb.Role] = {"sampler": "text", "strength": "share", "seconds": "duration"}
ROLES |= dict.fromkeys(METRIC_TITLES, "estimate")
HEADINGS = METRIC_TITLES | {"seconds": "Time"}


@wb.stored("workbench_learning.SamplerComparison")
@dataclass(frozen=True, eq=False)
class SamplerComparison(wb.Result):
    """Each way's mean scores over the folds. The first is no resampling."""

    samplers: pl.DataFrame
    baseline: dict[str, float]
    better: list[str]
    """Those whose average precision beats no resampling's by more than two standard errors."""

    def view(self) -> list[wb.Block]:
        baseline = pl.DataFrame([{"sampler": "(baseline)", **self.baseline}])
        rows = pl.concat([self.samplers, baseline], how="diagonal")
        winners = f"Only these beat no resampling by more than chance: {', '.join(self.better)}."
        return [
            wb.Table("Samplers", rows, id="samplers", roles=ROLES, headings=HEADINGS, hidden=("accuracy",)),
            wb.Note(winners if self.better else "Nothing beats no resampling by more than chance."),
        ]


@wb.analyser
def compare_samplers(
    table: pl.DataFrame,
    *,
    target: Column,
    model: ModelName = "gradient-boosting",
    only: tuple[SamplerName, ...] = (),
    strength: Share | None = None,
    ignore: tuple[Column, ...] = (),
    group: tuple[Column, ...] = (),
    time: Column | None = None,
    folds: Folds = 5,
    positive: str | None = None,
    seed: Seed = 0,
) -> SamplerComparison:
    """Cross-validate each sampler beside no resampling, class weights and an MLP with the focal loss.

    Only the rows that a model learns from are resampled.

    Args:
        table: Numbers and categories; cells may be empty.
        target: The column of classes.
        model: The family to train.
        only: The ways to try besides none: samplers, class-weights or focal-loss. By default all.
        strength: The share of a sampler's changes to make. By default as many as leave the Brier score intact.
        ignore: Columns that are not known when the prediction is needed.
        group: Columns whose rows must stay on one side.
        time: The column by which later rows are held out.
        folds: How many folds.
        positive: The one of two classes that is looked for. By default it is the rarer.
        seed: The same seed gives the same result.
    """
    dataset, notes = make_dataset(
        table, target, ignore, group=group, time=time, seed=seed, task="classification", positive=positive
    )
    others = {
        "none": Estimator(model, seed=seed),
        "class-weights": Estimator(model, Objective("balanced"), seed=seed),
        "focal-loss": Estimator("mlp", Objective("focal"), seed=seed),
    }
    estimators = {
        name: others.get(name) or Estimator(model, Objective(), samplers[name], strength, seed)
        for name in ("none", *(only or (*others, *samplers.installed)))
    }
    splits, rows, precisions = dataset.split(dataset.splitter.folds(folds)), [], {}
    for done, (name, estimator) in enumerate(estimators.items()):
        progress("Comparing samplers", done, len(estimators))
        began = perf_counter()
        try:
            estimator.check(dataset.target)
            tested = cross_validate(estimator, splits)
        except InputError as error:
            if only or name == "none":
                raise
            notes += (f"{name} did not run. {error}",)
            continue
        scores = [fold.scores() for fold in tested]
        precisions[name] = np.array([fold["average_precision"] for fold in scores])
        used = np.mean([fold.model.settings["strength"] for fold in tested]) if estimator.sampler else None
        seconds = perf_counter() - began
        rows.append({"sampler": name, **mean_scores(scores), "strength": used, "seconds": seconds})
    gains = {name: by_fold - precisions["none"] for name, by_fold in precisions.items()}
    better = [name for name, gain in gains.items() if gain.mean() > 2 * gain.std(ddof=1) / np.sqrt(folds)]
    compared = pl.DataFrame(rows, schema_overrides={"strength": pl.Float64})
    baseline = mean_scores([fold.baseline_scores() for fold in tested])
    return SamplerComparison(compared, baseline, better, notes=notes)
