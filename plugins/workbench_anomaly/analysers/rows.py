"""Strange rows of a table."""

import numpy as np
import polars as pl

from workbench import Column, InputError, Notes, Seed, Share, analyser, columns
from workbench_anomaly.anomalies import Anomalies, to_explain
from workbench_anomaly.detector import DetectorName
from workbench_anomaly.encoders.rows import RowEncoder
from workbench_anomaly.fitting import FittedDetector, Fitter, require_enough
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
    notes: Notes = ()
    if isinstance(normal, FittedDetector):
        encoder = normal.encoder_of(RowEncoder)
    else:
        reference = table if normal is None else normal
        require_enough(reference.height, "rows")
        columns.require_known(table, (name for name in ignore if name not in reference.columns))
        measured, notes = columns.measurements(reference, ignore)
        encoder = RowEncoder.of(measured)
    fitter, patches = Fitter(encoder, detector, budget, seed), encoder.encode(table)
    fitted, scores = fitter.score(patches, fitter.on_known(normal, encoder.encode))
    strangest = to_explain(scores.owners, fitted.threshold)
    reasons = _reasons(encoder, table[strangest], fitted.departures(patches.features[strangest]))
    why = pl.repeat(None, table.height, dtype=pl.String, eager=True).scatter(strangest, reasons)
    rows = pl.DataFrame({"row": np.arange(table.height) + 1, "score": scores.owners})
    return Anomalies(rows.with_columns(alarm=scores.owners > fitted.threshold, why=why), fitted, notes=notes)


def _reasons(encoder: RowEncoder, rows: pl.DataFrame, departures: Floats) -> pl.Series:
    """Return a sentence on the column in which each row differs most from the normal row that is most like it."""
    blamed = np.array(encoder.columns)[departures.argmax(1)]
    reasons = pl.repeat("", rows.height, eager=True)
    for name in np.unique(blamed):
        positions = np.flatnonzero(blamed == name)
        reasons.scatter(positions, encoder.describe(rows[name].gather(positions)))
    return reasons
