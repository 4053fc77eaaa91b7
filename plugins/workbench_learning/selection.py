"""Choosing the columns that a model needs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, groupby
from math import comb
from typing import Annotated, Literal, cast

import numpy as np
import polars as pl
from annotated_types import Ge

import workbench as wb
from workbench import Column, InputError, Seed, progress
from workbench_learning.data.dataset import Dataset, make_dataset
from workbench_learning.data.features import Features, Floats, Scaler
from workbench_learning.data.splitting import HeldOut
from workbench_learning.evaluation.cross_validation import cross_validate
from workbench_learning.evaluation.report import scores_table
from workbench_learning.models.estimator import Estimator, platt_scaling, quiet_fitting
from workbench_learning.models.families import FAMILIES, ModelName
from workbench_learning.models.formulas import linear
from workbench_learning.models.training_set import Objective, TrainingSet, row_losses

Subset = frozenset[int]
Cost = Callable[[Subset], float]

MAX_SUBSETS = 5_000
MAX_CHOSEN = 20
ROLES: dict[str, wb.Role] = {"size": "count", "loss": "score", "columns": "text"}


@wb.stored("workbench_learning.Selection")
@dataclass(frozen=True, eq=False)
class FeatureSelection(wb.Result):
    """The columns that were chosen, and how a model of them did on held-out rows."""

    selected: list[str]
    path: pl.DataFrame
    """The best subset of each size that the search met, with its validation loss."""
    metrics: dict[str, float]
    all_columns: dict[str, float]
    """The scores of the same model with every column."""
    baseline: dict[str, float]

    def view(self) -> list[wb.Block]:
        return [
            wb.Facts({"Selected": self.selected}),
            wb.Table("The best subset of each size", self.path, id="path", roles=ROLES),
            scores_table(selected=self.metrics, all_columns=self.all_columns, baseline=self.baseline),
        ]


@wb.analyser
def select_features(
    table: pl.DataFrame,
    *,
    target: Column,
    method: Literal["forward", "backward", "stepwise", "exhaustive", "filter", "lasso"] = "forward",
    model: ModelName = "ridge",
    most: Annotated[int, Ge(1)] = MAX_CHOSEN,
    ignore: tuple[Column, ...] = (),
    group: tuple[Column, ...] = (),
    time: Column | None = None,
    test: HeldOut = 0.2,
    seed: Seed = 0,
) -> FeatureSelection:
    """Find the fewest columns that predict as well as any, within chance. The test rows have no part in the search.

    Args:
        table: Numbers and categories; cells may be empty.
        target: The column to predict.
        method: The search. filter ranks by mutual information, and lasso by when a column enters the lasso's path.
        model: The family that judges each subset.
        most: The most columns to choose.
        ignore: Columns that are not known when the prediction is needed.
        group: Columns whose rows must stay on one side.
        time: The column by which the latest rows are held out.
        test: The share of the rows that is held out.
        seed: The same seed gives the same result.
    """
    dataset, notes = make_dataset(table, target, ignore, group=group, time=time, seed=seed)
    estimator, split = Estimator(model, seed=seed), dataset.splitter.hold_out(test)
    estimator.check(dataset.target)
    ((train, held_out),) = dataset.split([split])
    search = SubsetSearch(estimator, train)
    most = min(most, len(search.names))
    _require_feasible(method, len(search.names), most)
    with quiet_fitting(search.whole.matrix.size):
        cost = cache(lambda subset: float(search.losses(subset).mean()))
        met = [subset for subset in search.subsets(method, most, cost) if len(subset) <= most]
        path = [min(alike, key=cost) for _, alike in groupby(sorted(met, key=len), key=len)]
        best = search.losses(min(path, key=cost))
        chosen = next(subset for subset in path if _within_chance(search.losses(subset) - best))
    selected = search.named(chosen)
    rows = [(len(subset), cost(subset), search.named(subset)) for subset in path]
    steps = pl.DataFrame(rows, ["size", "loss", "columns"], orient="row")
    (few,) = cross_validate(estimator, replace(dataset, table=dataset.table.select(selected)).split([split]))
    (every,) = cross_validate(estimator, [(train, held_out)])
    return FeatureSelection(selected, steps, few.scores(), every.scores(), few.baseline_scores(), notes=notes)


def _require_feasible(method: str, columns: int, most: int) -> None:
    subsets = {"forward": 3 * columns, "stepwise": 3 * columns, "backward": comb(columns + 1, 2)}
    subsets["exhaustive"] = sum(comb(columns, size) for size in range(1, most + 1))
    if subsets.get(method, 0) > MAX_SUBSETS:
        remedy = "Use filter or lasso, or lower `most`." if method == "exhaustive" else "Use filter or lasso."
        raise InputError(
            f"With {columns:,} columns, {method} would try more than the limit of {MAX_SUBSETS:,} subsets. {remedy}"
        )


def _within_chance(excess: Floats) -> bool:
    """Tell whether a subset lags by at most two standard errors: the best of many is partly the luckiest."""
    return bool(excess.mean() <= 2 * excess.std() / np.sqrt(len(excess)) + 1e-12)


class SubsetSearch:
    """The training rows, and the subsets of their columns that each method goes through."""

    def __init__(self, estimator: Estimator, dataset: Dataset) -> None:
        features, classes = Features.of(dataset.table), dataset.target.classes
        matrix, numeric = features.matrix(dataset.table), len(features.numeric)
        self.whole = TrainingSet(matrix, numeric, dataset.y, classes, Objective(), estimator.seed)
        self.family, self.splits = FAMILIES[estimator.family], dataset.validation_splits()
        self.names, self.table_order = features.columns, dataset.table.columns
        self.sources = np.array([self.names.index(name) for name in features.sources])

    def named(self, subset: Subset) -> list[str]:
        return [name for name in self.table_order if self.names.index(name) in subset]

    def losses(self, subset: Subset) -> Floats:
        """Return the loss of each validation row, for the family's middle setting."""
        kept, y = np.isin(self.sources, list(subset)), self.whole.y
        matrix, numeric = self.whole.matrix[:, kept], int(kept[: self.whole.numeric].sum())
        by_split = []
        for train, test in self.splits:
            training = replace(self.whole, matrix=matrix[train], numeric=numeric, y=y[train])
            (predictor,) = self.family.fit(training, [self.family.grid[len(self.family.grid) // 2]])
            by_split.append(predictor(matrix[test]))
        scores, truth = np.concatenate(by_split), np.concatenate([y[split.test] for split in self.splits])
        return row_losses(platt_scaling(scores, truth, self.whole.classes)(scores), truth)

    def subsets(self, method: str, most: int, cost: Cost) -> Iterator[Subset]:
        everything, sizes = frozenset(range(len(self.names))), range(1, most + 1)
        if method == "exhaustive":
            return (frozenset(subset) for size in sizes for subset in combinations(everything, size))
        if method == "backward":
            return backward(everything, cost)
        if method in ("forward", "stepwise"):
            return forward(everything, min(most, MAX_SUBSETS // len(everything)), cost, method == "stepwise")
        sample = self.whole.at_most(10_000)
        merits = _mutual_information(sample) if method == "filter" else _lasso_entry(sample)
        order = list(dict.fromkeys(self.sources[np.argsort(-merits, kind="stable")].tolist()))
        return (frozenset(order[:size]) for size in sizes)


def _mutual_information(training: TrainingSet) -> Floats:
    from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

    measure = mutual_info_classif if training.classes else mutual_info_regression
    return cast(Floats, measure(training.scaled, training.y, random_state=training.seed))


def _lasso_entry(training: TrainingSet) -> Floats:
    """Return how early each feature enters the lasso's path, with its size there for a tie."""
    scaled = Scaler.of(training.matrix, training.matrix.shape[1])(training.matrix)
    path = [linear(training, scaled, penalty, 1.0) for penalty in np.geomspace(0.5, 0.002, 12)]
    sizes = np.array([np.abs(fitted.weights).max(1) for fitted in path])
    return cast(Floats, np.maximum.accumulate(sizes > 0).sum(0) + sizes.sum(0) / (1 + sizes.sum()))


def forward(everything: Subset, most: int, cost: Cost, stepwise: bool) -> Iterator[Subset]:
    """Add the best column each time, until three in a row have not helped.

    `stepwise` also drops a column whenever that gives the best subset of its size so far.
    """
    subset, best = frozenset[int](), dict[int, float]()
    while len(subset) < most and len(subset) - min(best, key=best.__getitem__, default=0) < 3:
        progress("Adding columns", len(subset), most)
        subset = min((subset | {column} for column in sorted(everything - subset)), key=cost)
        while True:
            best[len(subset)] = min(cost(subset), best.get(len(subset), np.inf))
            yield subset
            smaller = _without_one(subset, cost) if stepwise and len(subset) > 2 else None
            if smaller is None or cost(smaller) >= best[len(smaller)]:
                break
            subset = smaller


def backward(subset: Subset, cost: Cost) -> Iterator[Subset]:
    """Drop the least useful column each time."""
    yield subset
    count = len(subset) - 1
    for done in range(count):
        progress("Dropping columns", done, count)
        subset = _without_one(subset, cost)
        yield subset


def _without_one(subset: Subset, cost: Cost) -> Subset:
    return min((subset - {column} for column in sorted(subset)), key=cost)
