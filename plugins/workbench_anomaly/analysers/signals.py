"""Alarms in multichannel series, from the past only."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Interval
from numpy.typing import NDArray

from workbench import Column, InputError, Notes, Seed, Share, analyser, columns
from workbench_anomaly.analysers.signal_alarms import SignalAnomalies, chart_curves
from workbench_anomaly.detector import DetectorName, scores_of
from workbench_anomaly.encoders.signals import SignalEncoder
from workbench_anomaly.fitting import FOLDS, FittedDetector, Fitter, require_enough, threshold_for
from workbench_anomaly.patches import Floats, Patches

MARGIN = 2.0
"""Sensors stray further in use than while they were learned from, so the threshold lies beyond the usual scores."""
RELEASE = 0.2
"""An alarm lasts until the score is back at a level that this share of the usual ones exceed."""

Parts = Mapping[str, pl.DataFrame]


@analyser
def anomalous_signals(
    table: pl.DataFrame,
    normal: pl.DataFrame | FittedDetector | None = None,
    *,
    detector: DetectorName = "auto",
    budget: Share | None = None,
    time: Column | None = None,
    series: Column | None = None,
    ignore: tuple[Column, ...] = (),
    window: Annotated[int, Interval(ge=1, le=1_000)] = 10,
    warm_up: Annotated[int, Interval(ge=1)] | None = None,
    seed: Seed = 0,
) -> SignalAnomalies:
    """Find the stretches in which sensors behave unlike before, and the channels to blame.

    Args:
        table: A row for each moment and a column for each channel.
        normal: A stretch that is known to be normal, or a fitted detector. By default it is the table's beginning.
        detector: The method; auto is padim.
        budget: The share of the normal rows that may exceed the threshold.
        time: The column of times. By default it is recognised; without one, the rows are in order.
        series: The column that tells several machines or runs apart.
        ignore: Columns to leave out.
        window: How many rows make up a moment. More find weaker shifts, and later.
        warm_up: How many first rows are normal, if no others are given. By default 15%, and 400 if that leaves half.
        seed: The same seed gives the same result.
    """
    if table.is_empty():
        raise InputError("The table has no rows.")
    if isinstance(normal, FittedDetector):
        return _scored(table, normal.reused(detector, budget), held_out={})
    reference = table if normal is None else normal
    least_rows = max(20, 3 * window)
    require_enough(reference.height, "rows", least_rows)
    columns.require_known(table, (name for name in ignore if name not in reference.columns))
    encoder, notes = SignalEncoder.of(reference, time, series, ignore, window)
    parts = encoder.split(reference)
    if normal is None:
        parts, warm_up_notes = _first_rows(parts, warm_up)
        notes += warm_up_notes
    for name, part in parts.items():
        require_enough(part.height, f"rows of '{name}'" if name else "rows", least_rows)
    encoder = replace(encoder, baselines={name: encoder.baseline(part) for name, part in parts.items()})
    fitted = _fit(Fitter(encoder, detector, budget, seed), encoder.encode(parts), parts)
    held_out = _by_series(fitted.usual, parts) if normal is None else {}
    return replace(_scored(table, fitted, held_out), notes=notes)


def _first_rows(parts: Parts, warm_up: int | None) -> tuple[dict[str, pl.DataFrame], Notes]:
    """Return the beginning of each series, which is taken to be normal."""
    first = {}
    for name, part in parts.items():
        first[name] = part.head(warm_up or max(min(400, part.height // 2), round(0.15 * part.height)))
    counts = " or ".join(sorted({f"{part.height:,}" for part in first.values()})[:3])
    rows = "rows of each series" if len(parts) > 1 else "rows"
    return first, (f"The first {counts} {rows} were taken to be normal.",)


def _fit(fitter: Fitter, normal: Patches, parts: Parts) -> FittedDetector:
    """Fit on the patches of normal series. Windows overlap, so each fold that is held out is one stretch of time."""
    folds = np.concatenate([np.arange(part.height) * FOLDS // part.height for part in parts.values()])
    usual = fitter.held_out(normal, folds).owners
    fitted = fitter.fitted(fitter.model(normal), normal, usual)
    if fitter.budget is not None:
        return fitted
    median = float(np.median(usual))
    return replace(fitted, threshold=median + MARGIN * (fitted.threshold - median))


def _scored(table: pl.DataFrame, fitted: FittedDetector, held_out: Mapping[str, Floats]) -> SignalAnomalies:
    """Return the scores and alarms. First rows that were learned from keep their `held_out` scores, and raise none."""
    encoder = fitted.encoder_of(SignalEncoder)
    parts = encoder.split(table)
    patches = encoder.encode(parts)
    release = min(fitted.threshold, threshold_for(RELEASE, fitted.usual))
    scored = []
    for name, scores in _by_series(scores_of(fitted.model, patches).owners, parts).items():
        first, alarms = held_out.get(name, np.empty(0)), np.zeros(len(scores), bool)
        scores[: len(first)] = first
        alarms[len(first) :] = with_deadband(scores[len(first) :], fitted.threshold, release)
        scored.append(parts[name].with_columns(score=scores, alarm=alarms))
    rows = pl.concat(scored)
    departures = fitted.departures(patches.features[rows["alarm"].to_numpy()])
    intervals = _intervals(rows, departures, encoder.channels)
    curves = chart_curves(rows, intervals, encoder.channels)
    rows = rows.sort("row").select(pl.col("row") + 1, "series", "time", "score", "alarm")
    if not encoder.series:
        rows, intervals = rows.drop("series"), intervals.drop("series")
    if not encoder.time:
        rows, intervals = rows.drop("time"), intervals.with_columns(pl.col("start", "end") + 1)
    return SignalAnomalies(rows, fitted, intervals, curves)


def _by_series(values: Floats, parts: Parts) -> dict[str, Floats]:
    ends = np.cumsum([part.height for part in parts.values()])
    return dict(zip(parts, np.split(values, ends[:-1]), strict=True))


def with_deadband(scores: Floats, raising: float, releasing: float) -> NDArray[np.bool_]:
    """Return the alarms, which begin above one level and end at a lower one, so that they do not flicker.

    >>> with_deadband(np.array([2, 4, 2, 1, 2]), raising=3, releasing=1).tolist()
    [False, True, True, False, False]
    """
    decisive = (scores > raising) | (scores <= releasing)
    return scores[np.maximum.accumulate(np.arange(len(scores)) * decisive)] > raising


def _intervals(rows: pl.DataFrame, departures: Floats, channels: list[str]) -> pl.DataFrame:
    """Return each run of alarms, with up to three channels that are at least half as far off as the furthest."""
    alarmed = rows.with_columns(run=pl.struct("series", "alarm").rle_id()).filter("alarm")
    intervals = alarmed.group_by("run", maintain_order=True).agg(
        pl.first("series"), start=pl.first("time"), end=pl.last("time"), rows=pl.len(), peak=pl.max("score")
    )
    starts = np.flatnonzero(alarmed["run"].is_first_distinct().to_numpy())
    of_levels, of_roughnesses = np.hsplit(np.add.reduceat(np.square(departures), starts), 2)
    blamed = [
        [channels[index] for index in np.argsort(-blame)[:3] if 2 * blame[index] >= blame.max()]
        for blame in np.sqrt(of_levels + of_roughnesses)
    ]
    return intervals.drop("run").with_columns(channels=pl.Series(blamed, dtype=pl.List(pl.String)))
