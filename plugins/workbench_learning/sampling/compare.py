"""Every sampler on the same folds."""

import time as clock
from dataclasses import dataclass

import numpy as np
import polars as pl

from workbench import Block, Column, InputError, Note, Result, Seed, Share, Table, analyser, progress, stored
from workbench_learning.judging import TITLES, mean_scores, scores, trials
from workbench_learning.learner import Learner
from workbench_learning.models.families import ModelName
from workbench_learning.models.training import Objective
from workbench_learning.problem import Design
from workbench_learning.sampling.sampler import SamplerName, samplers
from workbench_learning.splitting import Folds
from workbench_learning.train import checked


@stored("workbench_learning.SamplerComparison")
@dataclass(frozen=True, eq=False)
class SamplerComparison(Result):
    """Each way's mean scores over the folds. The first is no resampling."""

    samplers: pl.DataFrame
    baseline: dict[str, float]
    better: list[str]
    """Those whose average precision beats no resampling's by more than two standard errors."""

    def view(self) -> list[Block]:
        trivial = pl.DataFrame([{"sampler": "(baseline)", **self.baseline}])
        rows = pl.concat([self.samplers, trivial], how="diagonal").drop("accuracy")
        shown = rows.with_columns(pl.col(pl.Float64).round_sig_figs(3)).rename(
            lambda name: TITLES.get(name, name.capitalize())
        )
        winners = f"Only these beat no resampling by more than chance: {', '.join(self.better)}."
        return [
            Table("Samplers", shown),
            Note(winners if self.better else "Nothing beats no resampling by more than chance."),
        ]


@analyser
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
    notes: list[str] = []
    problem = Design(target, ignore, None, group, time, seed, "classification", positive).problem(
        table, notes
    )
    others = {
        "none": Learner(model, seed=seed),
        "class-weights": Learner(model, Objective("balanced"), seed=seed),
        "focal-loss": Learner("mlp", Objective("focal"), seed=seed),
    }
    names = dict.fromkeys(("none", *(only or (*others, *samplers.installed))))
    learners = {
        name: others.get(name) or Learner(model, Objective(), samplers[name], strength, seed)
        for name in names
    }
    parts, rows, precisions = problem.split(problem.splitter.folds(folds)), [], {}
    for done, (name, learner) in enumerate(learners.items()):
        progress("Comparing samplers", done, len(learners))
        began = clock.perf_counter()
        try:
            found = trials(checked(learner, problem), parts)
        except InputError as error:
            if only or name == "none":
                raise
            notes.append(f"{name} did not run. {error}")
            continue
        metrics, baseline = mean_scores(found)
        used = (
            float(np.mean([each.model.settings["strength"] for each in found])) if learner.sampler else None
        )
        rows.append({"sampler": name, **metrics, "strength": used, "seconds": clock.perf_counter() - began})
        precisions[name] = np.array(
            [scores(each.tested.answers, each.predicted, each.decided)["average_precision"] for each in found]
        )
    gains = {name: each - precisions["none"] for name, each in precisions.items()}
    better = [name for name, each in gains.items() if each.mean() > 2 * each.std(ddof=1) / np.sqrt(folds)]
    return SamplerComparison(
        pl.DataFrame(rows, schema_overrides={"strength": pl.Float64}), baseline, better, notes=tuple(notes)
    )
