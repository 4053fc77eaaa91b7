"""Choosing the columns that a model needs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from math import comb
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Ge

from workbench import Block, Column, Facts, InputError, Result, Seed, Table, analyser, progress, stored
from workbench_learning.features import Features, Floats, Scaling
from workbench_learning.judging import TITLES, mean_scores, trials
from workbench_learning.learner import Learner, quietly
from workbench_learning.model import calibration, errors
from workbench_learning.models.families import FAMILIES, ModelName
from workbench_learning.models.formulas import linear
from workbench_learning.models.training import Objective, Training
from workbench_learning.problem import Design, Problem
from workbench_learning.splitting import HeldOut
from workbench_learning.train import checked

Subset = frozenset[int]
Cost = Callable[[Subset], float]

MAX_SUBSETS = 5_000
MAX_CHOSEN = 20


@stored("workbench_learning.Selection")
@dataclass(frozen=True, eq=False)
class Selection(Result):
    selected: list[str]
    path: pl.DataFrame
    """The best subset of each size that the search met, with its validation loss."""
    metrics: dict[str, float]
    all_columns: dict[str, float]
    """The scores of the same model with every column."""
    baseline: dict[str, float]

    def view(self) -> list[Block]:
        rows = [
            (TITLES[name], value, self.all_columns[name], self.baseline[name])
            for name, value in self.metrics.items()
        ]
        scores = pl.DataFrame(rows, ["Score", "Selected", "All columns", "Baseline"], orient="row")
        path = self.path.select(
            Size="size", Loss=pl.col("loss").round_sig_figs(4), Columns=pl.col("columns").list.join(", ")
        )
        return [
            Facts({"Selected": ", ".join(self.selected)}),
            Table("The best subset of each size", path),
            Table("On held-out data", scores.with_columns(pl.col(pl.Float64).round_sig_figs(3))),
        ]


@analyser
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
) -> Selection:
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
    notes: list[str] = []
    problem = Design(target, ignore, None, group, time, seed).problem(table, notes)
    learner, part = checked(Learner(model, seed=seed), problem), problem.splitter.hold_out(test)
    problem.check(*part)
    search = Search(learner, problem.of(part[0]))
    count = len(search.names)
    most = min(most, count)
    tries = {
        "exhaustive": sum(comb(count, size) for size in range(1, most + 1)),
        "backward": comb(count + 1, 2),
    }
    if tries.get(method, 3 * count if method in ("forward", "stepwise") else 0) > MAX_SUBSETS:
        raise InputError(
            f"With {count:,} columns, {method} would try more than the limit of {MAX_SUBSETS:,} subsets. "
            f"Use filter or lasso{', or lower `most`' * (method == 'exhaustive')}."
        )
    with quietly(search.matrix.size):
        cost = cache(lambda subset: float(search.losses(subset).mean()))
        met = [each for each in search.subsets(method, most, cost) if len(each) <= most]
        path = [
            min((each for each in met if len(each) == size), key=cost) for size in sorted(set(map(len, met)))
        ]
        best = search.losses(min(path, key=cost))
        chosen = next(each for each in path if _within_chance(search.losses(each) - best))
    selected = search.named(chosen)
    metrics, baseline = mean_scores(
        trials(learner, replace(problem, table=problem.table.select(selected)).split([part]))
    )
    steps = pl.DataFrame(
        {"size": map(len, path), "loss": map(cost, path), "columns": map(search.named, path)}
    )
    return Selection(
        selected,
        steps,
        metrics,
        mean_scores(trials(learner, problem.split([part])))[0],
        baseline,
        notes=tuple(notes),
    )


def _within_chance(excess: Floats) -> bool:
    """The best of many subsets is partly the luckiest, so a smaller one may lag by two standard errors."""
    return bool(excess.mean() <= 2 * excess.std() / np.sqrt(len(excess)) + 1e-12)


class Search:
    """The training rows, and the subsets of their columns that each method goes through."""

    def __init__(self, learner: Learner, problem: Problem) -> None:
        self.problem, self.family = problem, FAMILIES[learner.name]
        features = Features.of(problem.table)
        self.names, self.matrix = features.columns, features.matrix(problem.table)
        self.sources = np.array([self.names.index(each) for each in features.sources])
        self.whole = Training(
            self.matrix,
            len(features.numeric),
            problem.answers,
            problem.target.classes,
            Objective(),
            learner.seed,
        )
        self.parts = problem.for_validation()

    def named(self, subset: Subset) -> list[str]:
        return [name for name in self.problem.table.columns if self.names.index(name) in subset]

    def losses(self, subset: Subset) -> Floats:
        """Return the loss of each validation row, for the family's middle setting."""
        kept, answers = np.isin(self.sources, list(subset)), self.problem.answers
        matrix, numeric = self.matrix[:, kept], int(kept[: self.whole.numeric].sum())
        scores = []
        for learned, judged in self.parts:
            training = replace(self.whole, matrix=matrix[learned], numeric=numeric, answers=answers[learned])
            (predictor,) = self.family.fit(training, [self.family.grid[len(self.family.grid) // 2]])
            scores.append(predictor(matrix[judged]))
        given, truth = np.concatenate(scores), np.concatenate([answers[judged] for _, judged in self.parts])
        return errors(calibration(given, truth, self.whole.classes)(given), truth)

    def subsets(self, method: str, most: int, cost: Cost) -> Iterator[Subset]:
        everything = frozenset(range(len(self.names)))
        if method == "exhaustive":
            return (frozenset(each) for size in range(1, most + 1) for each in combinations(everything, size))
        if method == "backward":
            return backward(everything, cost)
        if method in ("forward", "stepwise"):
            return forward(
                everything, min(most, MAX_SUBSETS // len(everything)), cost, retracting=method == "stepwise"
            )
        ranked = np.argsort(-(self._information() if method == "filter" else self._entry()), kind="stable")
        order = list(dict.fromkeys(self.sources[ranked].tolist()))
        return (frozenset(order[:size]) for size in range(1, most + 1))

    def _information(self) -> Floats:
        from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

        part, measure = (
            self.whole.at_most(10_000),
            mutual_info_classif if self.whole.classes else mutual_info_regression,
        )
        information: Floats = measure(part.standard, part.answers, random_state=part.seed)
        return information

    def _entry(self) -> Floats:
        """Return how early each feature enters the lasso's path, with its size there for a tie."""
        part = self.whole.at_most(10_000)
        standard = Scaling.of(part.matrix, part.matrix.shape[1])(part.matrix)
        sizes = np.array(
            [
                np.abs(linear(part, standard, each, 1.0).weights).max(1)
                for each in np.geomspace(0.5, 0.002, 12)
            ]
        )
        entry: Floats = np.maximum.accumulate(sizes > 0).sum(0) + sizes.sum(0) / (1 + sizes.sum())
        return entry


def forward(everything: Subset, most: int, cost: Cost, retracting: bool) -> Iterator[Subset]:
    """Add the best column each time, until three in a row have not helped.

    `retracting` also drops a column whenever that gives the best subset of its size so far.
    """
    subset, best = frozenset[int](), dict[int, float]()
    while len(subset) < most and len(subset) - min(best, key=best.__getitem__, default=0) < 3:
        progress("Adding columns", len(subset), most)
        subset = min((subset | {each} for each in sorted(everything - subset)), key=cost)
        while True:
            best[len(subset)] = min(cost(subset), best.get(len(subset), np.inf))
            yield subset
            smaller = _without_one(subset, cost) if retracting and len(subset) > 2 else None
            if smaller is None or cost(smaller) >= best[len(smaller)]:
                break
            subset = smaller


def backward(subset: Subset, cost: Cost) -> Iterator[Subset]:
    yield subset
    for done in range(count := len(subset) - 1):
        progress("Dropping columns", done, count)
        yield (subset := _without_one(subset, cost))


def _without_one(subset: Subset, cost: Cost) -> Subset:
    return min((subset - {each} for each in sorted(subset)), key=cost)
