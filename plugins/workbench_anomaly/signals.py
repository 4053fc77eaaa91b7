"""Alarms in multichannel series, from the past only."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
import polars as pl
from annotated_types import Interval
from numpy.typing import NDArray

from workbench import (
    Block,
    Column,
    EventLog,
    Facts,
    InputError,
    Seed,
    Share,
    Table,
    analyser,
    columns,
    conversion,
    read_log,
    stored,
)
from workbench.toolkit import listing
from workbench_anomaly.detector import DetectorName, scores_of
from workbench_anomaly.encoders.signals import SignalEncoder
from workbench_anomaly.findings import Anomalies
from workbench_anomaly.fitting import FOLDS, FittedDetector, Recipe, allowing, require_enough
from workbench_anomaly.patches import Floats
from workbench_anomaly.signal_chart import signal_chart, thinned
from workbench_anomaly.signal_roles import series_column, time_column

MARGIN = 2.0
"""Sensors stray further in use than while they were learned from, so the threshold lies beyond the usual scores."""
RELEASE = 0.2
"""An alarm lasts until the score is back at a level that this share of the usual ones exceed."""

Parts = Mapping[str, pl.DataFrame]


@stored("workbench_anomaly.SignalAnomalies")
@dataclass(frozen=True, eq=False)
class SignalAnomalies(Anomalies):
    """The scores of the rows, and the alarms as intervals with the channels to blame."""

    intervals: pl.DataFrame
    curves: pl.DataFrame
    """The score and the most blamed channels, thinned for the chart."""

    def content(self) -> Mapping[str, Any]:
        return {**super().content(), "intervals": self.intervals}

    def view(self) -> list[Block]:
        facts = dict(self._facts().items)
        counts = {
            "Rows": facts.pop("Signals"),
            "Alarms": self.intervals.height,
            "Rows in alarm": facts.pop("Alarms"),
        }
        shown = self.intervals.with_columns(
            pl.col("channels").list.join(", "), pl.col("peak").round_sig_figs(3)
        )
        return [
            Facts(counts | facts),
            signal_chart(self.curves, self.detector.threshold),
            Table("Scores", self.scores, folded=True),
            Table("Alarms", shown.rename(str.capitalize)),
        ]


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
    notes: list[str] = []
    learned: dict[str, Floats] = {}
    if isinstance(normal, FittedDetector):
        fitted, encoder = normal.reused(detector, budget), normal.encoder_of(SignalEncoder)
    else:
        reference = table if normal is None else normal
        require_enough(reference.height, "rows", least=_least_rows(window))
        encoder = _encoder(reference, table, time, series, ignore, window, notes)
        parts = encoder.split(reference)
        if normal is None:
            parts = {name: part.head(warm_up or _warm_up(part.height)) for name, part in parts.items()}
            counts = " or ".join(sorted({f"{part.height:,}" for part in parts.values()})[:3])
            notes.append(
                f"The first {counts} rows{' of each series' * (len(parts) > 1)} were taken to be normal."
            )
        fitted, encoder = _fit(Recipe(detector, budget, seed), encoder, parts)
        if normal is None:
            learned = _by_series(fitted.usual, parts)
    return replace(_found(fitted, encoder, table, learned), notes=tuple(notes))


def _encoder(
    reference: pl.DataFrame,
    table: pl.DataFrame,
    time: str | None,
    series: str | None,
    ignore: tuple[str, ...],
    window: int,
    notes: list[str],
) -> SignalEncoder:
    columns.require_known(reference, [time, series])
    columns.require_known(table, (name for name in ignore if name not in reference.columns))
    time = time or time_column(reference.drop(ignore, strict=False), notes)
    series = series or series_column(reference.drop(ignore, strict=False), time, notes)
    measured, set_aside = columns.measurements(reference, [*ignore, *filter(None, [time, series])])
    notes += set_aside
    channels = [each.name for each in measured if columns.is_number(each) or each.dtype == pl.Boolean]
    if texts := measured.drop(channels).columns:
        notes.append(f"Set aside as text: {listing(texts)}.")
    if not channels:
        raise InputError(f"The table has no channel of numbers among {listing(reference.columns)}.")
    return SignalEncoder(channels, time, series, window, {}, in_seconds=True)


def _least_rows(window: int) -> int:
    return max(20, 3 * window)


def _warm_up(rows: int) -> int:
    return max(min(400, rows // 2), round(0.15 * rows))


def _fit(recipe: Recipe, encoder: SignalEncoder, normal: Parts) -> tuple[FittedDetector, SignalEncoder]:
    """Neighbouring windows overlap, so each fold that is held out is one stretch of time."""
    for name, part in normal.items():
        require_enough(
            part.height, f"rows of '{name}'" if name else "rows", least=_least_rows(encoder.window)
        )
    encoder = replace(encoder, baselines={name: encoder.baseline(part) for name, part in normal.items()})
    patches = encoder.encode(normal)
    folds = np.concatenate([np.arange(part.height) * FOLDS // part.height for part in normal.values()])
    fitted = recipe.fitted(encoder, patches, recipe.held_out(encoder, patches, folds).owners)
    if recipe.budget is None:
        middle = float(np.median(fitted.usual))
        fitted = replace(fitted, threshold=middle + MARGIN * (fitted.threshold - middle))
    return fitted, encoder


def _found(
    fitted: FittedDetector, encoder: SignalEncoder, table: pl.DataFrame, learned: Mapping[str, Floats]
) -> SignalAnomalies:
    """Rows that were `learned` from keep their held-out scores, and raise no alarm."""
    parts = encoder.split(table)
    patches = encoder.encode(parts)
    release = min(fitted.threshold, allowing(RELEASE, fitted.usual))
    scored = []
    for name, scores in _by_series(scores_of(fitted.model, patches).owners, parts).items():
        first = learned.get(name, scores[:0])
        scores[: len(first)] = first
        alarms = np.append(
            np.zeros(len(first), bool), with_deadband(scores[len(first) :], fitted.threshold, release)
        )
        scored.append(parts[name].with_columns(score=scores, alarm=alarms))
    rows = pl.concat(scored)
    intervals = _intervals(rows, fitted, encoder, patches.features)
    names = ["series"] * bool(encoder.series) + ["time"] * bool(encoder.time)
    return SignalAnomalies(
        rows.sort("row").select(pl.col("row") + 1, *names, "score", "alarm"),
        fitted,
        intervals if encoder.series else intervals.drop("series"),
        thinned(rows, intervals, encoder.channels),
    )


def _by_series(values: Floats, parts: Parts) -> dict[str, Floats]:
    ends = np.cumsum([part.height for part in parts.values()])
    return dict(zip(parts, np.split(values, ends[:-1]), strict=True))


def with_deadband(scores: Floats, raising: float, releasing: float) -> NDArray[np.bool_]:
    """Raise an alarm above one level and end it at a lower one, so that it does not flicker.

    >>> with_deadband(np.array([2, 4, 2, 1, 2]), raising=3, releasing=1).tolist()
    [False, True, True, False, False]
    """
    decisive = (scores > raising) | (scores <= releasing)
    return scores[np.maximum.accumulate(np.arange(len(scores)) * decisive)] > raising


def _intervals(
    rows: pl.DataFrame, fitted: FittedDetector, encoder: SignalEncoder, features: Floats
) -> pl.DataFrame:
    """Blame the channels that, over an interval, are at least half as far from normal as the furthest."""
    alarmed = rows.with_columns(run=pl.struct("series", "alarm").rle_id()).filter("alarm")
    intervals = alarmed.group_by("run", maintain_order=True).agg(
        pl.first("series"), start=pl.first("time"), end=pl.last("time"), rows=pl.len(), peak=pl.max("score")
    )
    squares = np.square(fitted.departures(features[rows["alarm"].to_numpy()]))
    starts = np.flatnonzero(alarmed["run"].is_first_distinct().to_numpy())
    blame = np.sqrt(sum(np.hsplit(np.add.reduceat(squares, starts), 2)))
    channels = [
        [encoder.channels[each] for each in np.argsort(-own)[:3] if 2 * own[each] >= own.max()]
        for own in blame
    ]
    if not encoder.time:
        intervals = intervals.with_columns(pl.col("start", "end") + 1)
    return intervals.drop("run").with_columns(channels=pl.Series(channels, dtype=pl.List(pl.String)))


@conversion
def log_of_alarms(found: SignalAnomalies) -> EventLog:
    """Each alarm is an event named after its most blamed channel, in a case for its series."""
    alarms = found.intervals
    if alarms.is_empty():
        raise InputError("There are no alarms, so there are no events.")
    dated = alarms["start"].dtype in (pl.Date, pl.Datetime)
    events = alarms.select(
        "peak",
        pl.col("channels").list.join(", "),
        pl.col("start").alias("start" if dated else "first"),
        pl.col("end").alias("timestamp" if dated else "last"),
        case=pl.col("series") if "series" in alarms.columns else pl.lit("signals"),
        activity="Alarm: " + pl.col("channels").list.first(),
    )
    return replace(read_log(events, case="case", activity="activity"), notes=found.notes)
