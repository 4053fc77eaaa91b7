"""Strange cases of an event log."""

from datetime import date

import numpy as np
import polars as pl

from workbench import Column, EventLog, InputError, Notes, Seed, Share, analyser, conditions
from workbench_anomaly.analysers.case_reasons import reasons
from workbench_anomaly.anomalies import Anomalies, to_explain
from workbench_anomaly.detector import DetectorName, Scores, scores_of
from workbench_anomaly.encoders.log import AMOUNT, OUTLIER_SURPRISE, EncodedLog, LogEncoder
from workbench_anomaly.fitting import FittedDetector, Fitter, require_enough
from workbench_anomaly.patches import Floats, Patches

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
    hours: str | None = None,
    holidays: tuple[date, ...] = (),
    seed: Seed = 0,
) -> Anomalies:
    """Rank the cases by how strange their order, attributes and times are, and say why.

    Args:
        log: The log, which may itself hold many anomalies.
        normal: A log that is known to be normal, or a fitted detector.
        detector: The method; auto is padim.
        budget: The share of the normal cases, or else of all, that may raise an alarm.
        ignore: Attributes to leave out. 'timestamp' leaves out the waits, and 'start' the durations.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.
        seed: The same seed gives the same result.
    """
    if log.cases.is_empty():
        raise InputError("The log has no cases.")
    notes: Notes = ()
    if isinstance(normal, FittedDetector):
        encoder = normal.encoder_of(LogEncoder).reused(hours, holidays)
    else:
        require_enough((normal or log).cases.height, "cases")
        encoder, notes = LogEncoder.of(normal or log, ignore, hours, holidays)
    fitter, encoded = _CaseFitter(encoder, detector, budget, seed), encoder.encode(log, normal is None)
    fitted = fitter.on_known(normal, lambda known: encoder.encode(known, leave_one_out=True).patches)
    fitted, scores = fitter.score(encoded.patches, fitted)
    if timing := encoded.steps.timing:
        notes += timing.notes
    table = _table(encoder, encoded, scores, fitted.threshold)
    alarmed = conditions.list_cases(log, lambda _: table["alarm"].arg_true())
    return Anomalies(table, fitted, condition=alarmed, notes=notes + log.open_notes)


class _CaseFitter(Fitter):
    def on_mixed(self, patches: Patches) -> tuple[FittedDetector, Scores]:
        """Fit and score. The surprises say which cases to learn from, and how many to raise alarms for."""
        surprise = patches.highest(np.linalg.norm(patches.features, axis=1))
        of_categories = patches.highest(np.linalg.norm(patches.features[:, :AMOUNT], axis=1))
        of_amounts = patches.highest(patches.features[:, AMOUNT])
        outliers = (of_categories > _outlier_level(of_categories)) | (of_amounts > OUTLIER_SURPRISE)
        trusted = patches.of(surprise <= np.quantile(surprise, TRUSTED))
        model = self.model(trusted)
        scores = scores_of(model, patches)
        return self.fitted(model, trusted, scores.owners, float(outliers.mean())), scores


def _outlier_level(surprise: Floats) -> float:
    """Return the surprise that makes a case an outlier in its order or its categories.

    What is merely rare, as the orders of parallel work are, thins out exponentially: of the cases above 2, some 5%
    are above 6. Then only those are outliers. Where the tail is much heavier, rules are being broken.
    """
    if np.count_nonzero(surprise > OUTLIER_SURPRISE) <= 0.1 * np.count_nonzero(surprise > 2):
        return OUTLIER_SURPRISE
    return min(OUTLIER_SURPRISE, 2 + 1.5 * float(np.median(surprise)))


def _table(encoder: LogEncoder, encoded: EncodedLog, scores: Scores, threshold: float) -> pl.DataFrame:
    """Return a row for each case, with its worst event counted from 1. An odd ending points at the last event."""
    steps, worst = encoded.steps, encoded.patches.worst(scores.patches)
    event = np.minimum(steps.place[worst] + 1, steps.lengths - 1)
    chosen = to_explain(scores.owners, threshold)
    why = pl.repeat(None, len(worst), dtype=pl.String, eager=True)
    return steps.log.cases.select(
        "case",
        score=scores.owners,
        alarm=scores.owners > threshold,
        event=pl.Series(event).replace(0, None),
        activity=steps.column("activity").cast(pl.String)[encoded.patches.starts + np.maximum(event - 1, 0)],
        why=why.scatter(chosen, reasons(encoder, encoded, worst[chosen])),
    )
