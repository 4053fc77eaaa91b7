"""Strange rows of a table."""

import numpy as np
import polars as pl

from workbench import Column, InputError, Seed, Share, analyser, columns
from workbench_anomaly.detector import DetectorName, scores_of
from workbench_anomaly.encoders.rows import RowEncoder
from workbench_anomaly.findings import Anomalies, explained
from workbench_anomaly.fitting import FittedDetector, Recipe, require_enough
from workbench_anomaly.patches import Floats


@analyser
def anomalous_rows(
    table: pl.DataFrame,
    normal: pl.DataFrame | FittedDetector | None = None,
    *,
    detector: DetectorName = "auto",
    budget: Share | None = None,
    ignore: tuple[Column, ...] = (),
    seed: Seed = 0,
) -> Anomalies:
    """Find the rows of a table that are unlike the others, or unlike the normal ones.

    Args:
        table: Numbers and categories; cells may be empty.
        normal: Rows that are known to be normal, or a fitted detector.
        detector: The method; auto is knn.
        budget: The share of the normal rows, or else of all, that may raise an alarm.
        ignore: Columns to leave out.
        seed: The same seed gives the same result.
    """
    if table.is_empty():
        raise InputError("The table has no rows.")
    recipe, notes = Recipe(detector, budget, seed), list[str]()
    if isinstance(normal, FittedDetector):
        fitted, encoder = normal.reused(detector, budget), normal.encoder_of(RowEncoder)
    else:
        reference = table if normal is None else normal
        require_enough(reference.height, "rows")
        columns.require_known(table, (name for name in ignore if name not in reference.columns))
        measured, set_aside = columns.measurements(reference, ignore)
        notes += set_aside
        encoder = RowEncoder.of(measured)
    patches = encoder.encode(table)
    if normal is None:
        fitted, scores = recipe.on_mixed(encoder, patches)
    else:
        if isinstance(normal, pl.DataFrame):
            fitted = recipe.on_normal(encoder, encoder.encode(normal))
        scores = scores_of(fitted.model, patches)
    strangest = explained(scores.owners, fitted.threshold)
    reasons = _reasons(encoder, table[strangest], fitted.departures(patches.features[strangest]))
    found = pl.DataFrame({"score": scores.owners}).select(
        row=pl.int_range(1, pl.len() + 1),
        score="score",
        alarm=pl.col("score") > fitted.threshold,
        why=pl.repeat(None, table.height, dtype=pl.String, eager=True).scatter(strangest, reasons),
    )
    return Anomalies(found, fitted, notes=tuple(notes))


def _reasons(encoder: RowEncoder, rows: pl.DataFrame, departures: Floats) -> pl.Series:
    """Name the column in which each row differs most from the normal row that is most like it."""
    blamed = np.array(encoder.columns)[departures.argmax(1)]
    reasons = pl.repeat("", rows.height, eager=True)
    for name in np.unique(blamed):
        own = np.flatnonzero(blamed == name)
        reasons.scatter(own, encoder.describe(rows[name].gather(own)))
    return reasons
