"""What drives a model, and which columns deserve a second look."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from workbench import columns
from workbench.toolkit import listing
from workbench_learning.data.dataset import Dataset
from workbench_learning.data.features import Features, Scaler
from workbench_learning.evaluation.cross_validation import Fold
from workbench_learning.models.model import Model
from workbench_learning.models.predictors import Linear, Pipeline
from workbench_learning.models.training_set import mean_loss, one_hot

MAX_ROWS = 2_000
BINS = 20


def permutation_importance(fold: Fold, absolute: bool) -> pl.DataFrame:
    """Return how much the validation loss rises when each column is shuffled, as a share of all rises."""
    model, random = fold.model, np.random.default_rng(fold.train.splitter.seed)
    sources, rises = np.array(model.features.sources), np.zeros(len(model.features.columns))
    fitted = list(zip(fold.validation.predictors, fold.validation.splits, strict=True))
    for predictor, split in fitted[:1] if len(sources) > 100 else fitted:
        rows = random.permutation(np.flatnonzero(split.test))[:MAX_ROWS]
        matrix, y = model.features.matrix(fold.train.table[rows]), fold.train.y[rows]
        intact = mean_loss(model.calibration(predictor(matrix)), y, absolute)
        for position, name in enumerate(model.features.columns):
            shuffled = np.where(sources == name, np.roll(matrix, 1, 0), matrix)
            rises[position] += mean_loss(model.calibration(predictor(shuffled)), y, absolute) - intact
    shares = rises.clip(0) / (rises.clip(0).sum() or 1)
    table = pl.DataFrame({"column": model.features.columns, "importance": shares})
    return table.sort("importance", descending=True, maintain_order=True)


def coefficients(model: Model) -> pl.DataFrame | None:
    """Return a linear model's effect of one more unit, or of a value beside its category's most frequent."""
    match model.predictor:
        case Pipeline(steps=[Scaler() as scaler, Linear() as linear]) if model.target.classes <= 2:
            effects = linear.weights[:, 0] / scaler.scales
        case _:
            return None
    sources = model.features.sources
    usual = [effects[sources.index(name)] if name in model.features.levels else 0 for name in sources]
    table = pl.DataFrame({"feature": model.features.names, "coefficient": effects - usual})
    match model.calibration.steps:
        case [Linear() as platt, _]:
            table = table.with_columns(pl.col("coefficient") * platt.weights.item())
            return table.with_columns(odds_ratio=pl.col("coefficient").exp())
    return table


def suspects(dataset: Dataset) -> pl.DataFrame:
    """Return the columns that give the target away, and those that follow from others."""
    leaks = [(column.name, "leak", why) for column in dataset.table if (why := _leakage(column, dataset))]
    collinear = [(name, "dependent", why) for name, why in _collinear_columns(dataset.table)]
    schema = dict.fromkeys(("column", "kind", "reason"), pl.String)
    return pl.DataFrame(leaks + collinear, schema, orient="row")


def _leakage(column: pl.Series, dataset: Dataset) -> str | None:
    """Return how a column leaks: it alone tells nearly all, or one of its values always means a rare class."""
    column, target, y = columns.nan_as_null(column), dataset.target, dataset.y
    truth = one_hot(y, target.classes) if target.classes else y[:, None]
    is_continuous = column.n_unique() > BINS and columns.is_number(column)
    values = (column.rank() * BINS // (len(column) + 1)) if is_continuous else column
    codes = values.rank("dense").fill_null(0).to_numpy()
    _, first_rows, bins, counts = np.unique(codes, return_index=True, return_inverse=True, return_counts=True)
    means = np.stack([np.bincount(bins, outputs) for outputs in truth.T], 1) / counts[:, None]
    unexplained = np.square(truth - means[bins]).sum() / max(1, len(y) - len(counts))
    explains_all = unexplained < 0.02 * truth.var(0).sum()
    if len(counts) < len(y) / 2 and (explains_all or (is_continuous and _ranks_like_target(column, dataset))):
        return f"alone tells nearly all of '{target.name}'"
    if is_continuous or not target.classes:
        return None
    _, one_row_a_group = np.unique(dataset.splitter.groups * len(counts) + bins, return_index=True)
    groups = np.bincount(bins[one_row_a_group])
    telling = np.argwhere((means >= 0.99) & (groups[:, None] >= 10) & (truth.mean(0) < 0.2))
    if not len(telling):
        return None
    value, label = telling[0]
    cell = columns.texts(column.slice(int(first_rows[value]), 1)).item()
    quoted = "empty" if cell is None else f"'{cell}'"
    return f"means '{target.class_names[label]}' in all {counts[value]:,} rows where it is {quoted}"


def _ranks_like_target(column: pl.Series, dataset: Dataset) -> bool:
    from sklearn.metrics import roc_auc_score

    ranks = column.rank().fill_null(0).to_numpy()
    if dataset.target.classes:
        return dataset.target.classes == 2 and bool(abs(roc_auc_score(dataset.y, ranks) - 0.5) > 0.498)
    return bool(abs(np.corrcoef(ranks, pl.Series(dataset.y).rank())[0, 1]) > 0.995)


def _collinear_columns(table: pl.DataFrame) -> Iterator[tuple[str, str]]:
    """Yield each column that earlier ones explain, and how. It leaves no remainder in a QR decomposition."""
    names = Features.of(table).numeric
    matrix = Features(names, {}).matrix(table.gather_every(1 + table.height // 20_000))
    scaled = Scaler.of(matrix, len(names))(matrix)
    varying = np.flatnonzero(scaled.any(0))
    if not 1 < len(varying) < len(matrix) / 2:
        return
    triangle = np.linalg.qr(scaled[:, varying] / np.sqrt(len(matrix))).R
    independent = np.abs(np.diag(triangle)) > 1e-4
    for position in np.flatnonzero(~independent):
        earlier = np.flatnonzero(independent[:position])
        weights = np.linalg.lstsq(triangle[:, earlier], triangle[:, position])[0]
        others = [names[other] for other in varying[earlier[np.abs(weights) > 1e-3]]]
        yield names[varying[position]], f"is a linear function of {listing(others, most=4)}"
