"""What drives a model, and which columns deserve a second look."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from workbench import columns
from workbench.toolkit import listing
from workbench_learning.features import Features, Scaling
from workbench_learning.judging import Trial
from workbench_learning.model import Model, loss
from workbench_learning.models.steps import Chain, Linear
from workbench_learning.problem import Problem

MAX_ROWS = 2_000
BINS = 20


def importance(trial: Trial, absolute: bool) -> pl.DataFrame:
    """Return how much the validation loss rises when each column is shuffled, as a share of all rises."""
    model, random = trial.model, np.random.default_rng(trial.learned.splitter.seed)
    sources, rises = np.array(model.features.sources), np.zeros(len(model.features.columns))
    parts = list(zip(trial.validation.predictors, trial.validation.parts, strict=True))
    for predictor, (_, judged) in parts[: 1 if len(sources) > 100 else None]:
        rows = random.permutation(np.flatnonzero(judged))[:MAX_ROWS]
        matrix, answers = model.features.matrix(trial.learned.table[rows]), trial.learned.answers[rows]
        intact = loss(model.calibration(predictor(matrix)), answers, absolute)
        for at, name in enumerate(model.features.columns):
            shuffled = np.where(sources == name, np.roll(matrix, 1, 0), matrix)
            rises[at] += loss(model.calibration(predictor(shuffled)), answers, absolute) - intact
    shares = rises.clip(0) / (rises.clip(0).sum() or 1)
    table = pl.DataFrame({"column": model.features.columns, "importance": shares})
    return table.sort("importance", descending=True, maintain_order=True)


def coefficients(model: Model) -> pl.DataFrame | None:
    """Return a linear model's effect of one more unit, or of a value beside its category's most frequent."""
    match model.predictor:
        case Chain(steps=[Scaling() as scaling, Linear() as linear]) if model.target.classes <= 2:
            effects = linear.weights[:, 0] / scaling.scales
        case _:
            return None
    sources = model.features.sources
    usual = [effects[sources.index(each)] if each in model.features.levels else 0 for each in sources]
    table = pl.DataFrame({"feature": model.features.names, "coefficient": effects - usual})
    match model.calibration.steps:
        case [Linear() as platt, _]:
            table = table.with_columns(pl.col("coefficient") * platt.weights.item())
            return table.with_columns(odds_ratio=pl.col("coefficient").exp())
    return table


def suspects(problem: Problem) -> pl.DataFrame:
    """Return the columns that give the target away, and those that follow from others."""
    found = [*_leaks(problem), *_dependent(problem.table)]
    return pl.DataFrame(found, {"column": pl.String, "kind": pl.String, "reason": pl.String}, orient="row")


def _leaks(problem: Problem) -> Iterator[tuple[str, str, str]]:
    """A column leaks if it alone tells nearly all, or if one of its values always means a rare class."""
    target, answers = problem.target, problem.answers
    truth = np.eye(target.classes)[answers.astype(int)] if target.classes else answers[:, None]
    for column in map(columns.nan_as_null, problem.table):
        many = column.n_unique() > BINS and columns.is_number(column)
        values = (column.rank() * BINS // (len(column) + 1)) if many else column
        _, firsts, bins = np.unique(
            values.rank("dense").fill_null(0).to_numpy(), return_index=True, return_inverse=True
        )
        counts = np.bincount(bins)
        means = np.stack([np.bincount(bins, each) for each in truth.T], 1) / counts[:, None]
        unexplained = np.square(truth - means[bins]).sum() / max(1, len(answers) - len(counts))
        if len(counts) < len(answers) / 2 and (
            unexplained < 0.02 * truth.var(0).sum() or (many and _orders(column, problem))
        ):
            yield column.name, "leak", f"alone tells nearly all of '{target.name}'"
        elif target.classes and not many:
            groups = np.bincount(
                bins[np.unique(problem.splitter.groups * len(counts) + bins, return_index=True)[1]]
            )
            for value, label in np.argwhere(
                (means >= 0.99) & (groups[:, None] >= 10) & (truth.mean(0) < 0.2)
            )[:1]:
                cell = columns.texts(column.slice(int(firsts[value]), 1)).item()
                shown = "empty" if cell is None else f"'{cell}'"
                yield (
                    column.name,
                    "leak",
                    f"means '{target.names[label]}' in all {counts[value]:,} rows where it is {shown}",
                )


def _orders(column: pl.Series, problem: Problem) -> bool:
    """Tell whether a number ranks the rows almost as the target does."""
    from sklearn.metrics import roc_auc_score

    ranks = column.rank().fill_null(0).to_numpy()
    if problem.target.classes:
        return problem.target.classes == 2 and bool(abs(roc_auc_score(problem.answers, ranks) - 0.5) > 0.498)
    return bool(abs(np.corrcoef(ranks, pl.Series(problem.answers).rank())[0, 1]) > 0.995)


def _dependent(table: pl.DataFrame) -> Iterator[tuple[str, str, str]]:
    """A column that the earlier ones explain leaves no remainder in a QR decomposition."""
    names = Features.of(table).numeric
    matrix = Features(names, {}).matrix(table.gather_every(1 + table.height // 20_000))
    standard = Scaling.of(matrix, len(names))(matrix)
    moving = np.flatnonzero(standard.any(0))
    if not 1 < len(moving) < len(matrix) / 2:
        return
    triangle = np.linalg.qr(standard[:, moving] / np.sqrt(len(matrix))).R
    free = np.abs(np.diag(triangle)) > 1e-4
    for at in np.flatnonzero(~free):
        earlier = np.flatnonzero(free[:at])
        weights = np.linalg.lstsq(triangle[:, earlier], triangle[:, at])[0]
        others = [names[each] for each in moving[earlier[np.abs(weights) > 1e-3]]]
        yield names[moving[at]], "dependent", f"is a linear function of {listing(others, most=4)}"
