"""Training a model on a table."""

from typing import Annotated

import polars as pl
from annotated_types import Ge, Interval

from workbench import Column, Seed, Share, analyser, columns
from workbench.toolkit import format_figure
from workbench_learning.data.dataset import make_dataset
from workbench_learning.data.splitting import Folds, HeldOut, SplitMethod
from workbench_learning.data.target import Task
from workbench_learning.evaluation.cross_validation import cross_validate
from workbench_learning.evaluation.report import Evaluation, evaluation_fields
from workbench_learning.models.estimator import Estimator
from workbench_learning.models.families import LINEAR_MODELS, ModelName
from workbench_learning.models.training_set import Loss, Objective
from workbench_learning.sampling.sampler import SamplerName, samplers


@analyser
def train(
    table: pl.DataFrame,
    *,
    target: Column,
    model: ModelName = "gradient-boosting",
    ignore: tuple[Column, ...] = (),
    split: SplitMethod | None = None,
    group: tuple[Column, ...] = (),
    time: Column | None = None,
    test: HeldOut = 0.2,
    folds: Folds | None = None,
    task: Task | None = None,
    positive: str | None = None,
    sampler: SamplerName | None = None,
    strength: Share | None = None,
    loss: Loss = "cross-entropy",
    alpha: Annotated[float, Interval(gt=0, lt=1)] | None = None,
    gamma: Annotated[float, Ge(0)] = 2.0,
    seed: Seed = 0,
) -> Evaluation:
    """Train a model to predict a column, and score it once on rows that it has not seen.

    Args:
        table: Numbers and categories; cells may be empty.
        target: The column to predict.
        model: The family. Its setting is chosen on validation rows.
        ignore: Columns that are not known when the prediction is needed.
        split: How rows are held out. By default by `time` or `group` if given, else stratified by class.
        group: Columns whose rows must stay on one side, such as a machine or a batch.
        time: The column by which the latest rows are held out.
        test: The share of the rows that is held out.
        folds: Cross-validate in so many folds instead, and fit the model that is returned on all rows.
        task: By default text, or at most ten whole numbers, are classes.
        positive: The one of two classes that is looked for. By default it is the rarer.
        sampler: Resamples the training rows.
        strength: The share of the sampler's changes to make. By default as many as leave the Brier score intact.
        loss: balanced weighs each class alike; focal, for mlp, weighs the hard rows.
        alpha: The focal loss's weight of the positive class.
        gamma: How much the focal loss discounts easy rows.
        seed: The same seed gives the same result.
    """
    columns.require_known(table, [target])
    if task is None and model in LINEAR_MODELS and table[target].dtype.is_numeric():
        task = "regression" if columns.nan_as_null(table[target]).drop_nulls().n_unique() > 2 else None
    dataset, notes = make_dataset(
        table, target, ignore, group=group, time=time, seed=seed, split=split, task=task, positive=positive
    )
    objective = Objective(loss, alpha, gamma)
    estimator = Estimator(model, objective, samplers[sampler] if sampler else None, strength, seed)
    estimator.check(dataset.target)
    splits = dataset.splitter.folds(folds) if folds else [dataset.splitter.hold_out(test)]
    tested = cross_validate(estimator, dataset.split(splits))
    final = estimator.fit(dataset)[0] if folds else tested[0].model
    if strength is None and (used := final.settings.get("strength", 1)) < 1:
        reason = "more spoiled the validation rows' probabilities"
        notes += (f"Only {format_figure(used, 'share')} of {sampler}'s changes were made: {reason}.",)
    return Evaluation(**evaluation_fields(tested, final), notes=notes)
