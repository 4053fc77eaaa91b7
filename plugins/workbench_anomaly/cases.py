"""Strange cases of an event log."""

import numpy as np
import polars as pl

from workbench import Column, EventLog, InputError, Seed, Share, analyser
from workbench_anomaly.detector import DetectorName, Scores, scores_of
from workbench_anomaly.encoders.log import AMOUNT, FREAK, Encoded, LogEncoder
from workbench_anomaly.findings import Anomalies, explained
from workbench_anomaly.fitting import FittedDetector, Recipe, require_enough
from workbench_anomaly.patches import Floats, Patches
from workbench_anomaly.reasons import reasons

TRUSTED = 0.8
"""The share of a log's cases, the least surprising, that a detector learns from."""


@analyser
def anomalous_cases(
    log: EventLog,
    normal: EventLog | FittedDetector | None = None,
    *,
    detector: DetectorName = "auto",
    budget: Share | None = None,
    ignore: tuple[Column, ...] = (),
    seed: Seed = 0,
) -> Anomalies:
    """Rank the cases by how strange their order, attributes and times are, and say why.

    Args:
        log: The log, which may itself hold many anomalies.
        normal: A log that is known to be normal, or a fitted detector.
        detector: The method; auto is padim.
        budget: The share of the normal cases, or else of all, that may raise an alarm.
        ignore: Attributes to leave out. 'timestamp' leaves out the waits, and 'start' the durations.
        seed: The same seed gives the same result.
    """
    if log.cases.is_empty():
        raise InputError("The log has no cases.")
    recipe, notes = Recipe(detector, budget, seed), list[str]()
    if isinstance(normal, FittedDetector):
        fitted, encoder = normal.reused(detector, budget), normal.encoder_of(LogEncoder)
    else:
        require_enough((normal or log).cases.height, "cases")
        encoder = LogEncoder.of(normal or log, ignore, notes)
    encoded = encoder.encode(log, counted=normal is None)
    if normal is None:
        fitted, scores = _on_itself(recipe, encoder, encoded.patches)
    else:
        if isinstance(normal, EventLog):
            fitted = recipe.on_normal(encoder, encoder.encode(normal, counted=True).patches)
        scores = scores_of(fitted.model, encoded.patches)
    table = _table(encoder, encoded, scores, fitted.threshold, counted=normal is None)
    return Anomalies(table, fitted, notes=tuple(notes))


def _on_itself(recipe: Recipe, encoder: LogEncoder, patches: Patches) -> tuple[FittedDetector, Scores]:
    """The surprises say which cases to learn from and how many to raise alarms for; the detector says which."""

    def highest(features: Floats) -> Floats:
        return np.maximum.reduceat(np.linalg.norm(features, axis=1), patches.starts)

    surprise = highest(patches.features)
    oddness = highest(patches.features[:, :AMOUNT])
    odd = (oddness > _odd_above(oddness)) | (highest(patches.features[:, AMOUNT:]) > FREAK)
    trusted = patches.of(surprise <= np.quantile(surprise, TRUSTED))
    model = recipe.model(encoder, trusted)
    scores = scores_of(model, patches)
    return recipe.fitted(encoder, trusted, scores.owners, float(odd.mean()), model), scores


def _odd_above(surprise: Floats) -> float:
    """Return the surprise that makes a case odd.

    What is merely rare, as the orders of parallel work are, thins out exponentially: of the cases above 2, some 5%
    are above 6. Then only those are odd. Where the tail is much heavier, rules are being broken.
    """
    if np.count_nonzero(surprise > FREAK) <= 0.1 * np.count_nonzero(surprise > 2):
        return FREAK
    return min(FREAK, 2 + 1.5 * float(np.median(surprise)))


def _table(
    encoder: LogEncoder, encoded: Encoded, scores: Scores, threshold: float, counted: bool
) -> pl.DataFrame:
    """A row for each case, with its worst event counted from 1. An odd ending points at the last event."""
    steps, worst = encoded.steps, encoded.patches.worst(scores.patches)
    event = np.minimum(steps.place[worst] + 1, steps.lengths - 1)
    chosen = explained(scores.owners, threshold)
    why = pl.repeat(None, len(worst), dtype=pl.String, eager=True)
    return steps.log.cases.select(
        "case",
        score=scores.owners,
        alarm=scores.owners > threshold,
        event=pl.Series(event).replace(0, None),
        activity=steps.column("activity").cast(pl.String)[encoded.patches.starts + np.maximum(event - 1, 0)],
        why=why.scatter(chosen, reasons(encoder, encoded, worst[chosen], counted)),
    )
