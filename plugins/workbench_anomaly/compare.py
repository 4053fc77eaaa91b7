"""Every detector on the same labelled data."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench import (
    Block,
    Column,
    EventLog,
    Facts,
    InputError,
    Result,
    Seed,
    Table,
    analyser,
    columns,
    progress,
    read_log,
    stored,
)
from workbench.toolkit import listing, suggestion
from workbench_anomaly.cases import anomalous_cases
from workbench_anomaly.detector import DetectorName, detectors
from workbench_anomaly.findings import Anomalies
from workbench_anomaly.image_files import Images
from workbench_anomaly.images import anomalous_images
from workbench_anomaly.rows import anomalous_rows
from workbench_anomaly.signals import anomalous_signals

Data = Images | pl.DataFrame | EventLog
Kind = Literal["cases", "signals", "rows", "images"]

_ANALYSERS: dict[Kind, Callable[..., Anomalies]] = {
    "cases": anomalous_cases,
    "signals": anomalous_signals,
    "rows": anomalous_rows,
    "images": anomalous_images,
}
_NORMAL = "0", "0.0", "false", "no", "n", "normal", "good", "ok"
_ANOMALOUS = "1", "1.0", "true", "yes", "y", "anomaly", "anomalous", "bad", "outlier"
_HEADINGS = "Detector", "AUROC", "Average precision", "F1", "False alarms", "Seconds"


@stored("workbench_anomaly.DetectorComparison")
@dataclass(frozen=True, eq=False)
class DetectorComparison(Result):
    """A row for each detector, the best average precision first."""

    kind: str
    total: int
    anomalies: int
    detectors: pl.DataFrame

    def view(self) -> list[Block]:
        share = self.anomalies / self.total
        facts = {"Kind": self.kind, "Scored": self.total, "Anomalies": self.anomalies}
        chance = {
            "Average precision of chance": round(share, 3),
            "F1 of always alarming": round(2 * share / (1 + share), 3),
        }
        rows = self.detectors.with_columns(pl.col(pl.Float64).round(3))
        return [
            Facts(facts | chance),
            Table("Detectors", rows.rename(dict(zip(rows.columns, _HEADINGS, strict=True)))),
        ]


@analyser
def compare_detectors(
    data: Data,
    labels: pl.DataFrame | None = None,
    normal: Data | None = None,
    *,
    label: Column = "anomaly",
    kind: Kind | None = None,
    only: tuple[DetectorName, ...] = (),
    ignore: tuple[Column, ...] = (),
    seed: Seed = 0,
) -> DetectorComparison:
    """Run the detectors on labelled data, and report how well each finds the anomalies. None sees the labels.

    Args:
        data: A log, a table, or images. Without labels, images in a folder named good, ok or normal are normal.
        labels: A table of labels, by 'case' or 'image' or else row for row. By default they are in the data.
        normal: Data of the same kind that is known to be normal.
        label: The column that is 1, true or yes for an anomaly.
        kind: What a table holds. By default cases if it has a 'case' and an 'activity', else signals if it has times.
        only: The detectors to run; by default all.
        ignore: Columns to leave out.
        seed: The same seed gives the same result.
    """
    kind = _kind(data, kind)
    if kind == "cases":
        data, normal = read_log(data), None if normal is None else read_log(normal)
    truth = _truth(data, labels, label)
    if truth.all() or not truth.any():
        raise InputError("The labels must mark some of the data as anomalous and some as normal.")
    hidden = (
        {}
        if kind == "images"
        else {"ignore": (*ignore, *[label] * _holds(data if normal is None else normal, label))}
    )
    names, notes = only or tuple(detectors.installed), list[str]()
    rows: list[dict[str, object]] = []
    refusals = []
    for done, name in enumerate(names):
        progress("Comparing detectors", done, len(names))
        began = time.perf_counter()
        try:
            found = _ANALYSERS[kind](data, normal, detector=name, seed=seed, **hidden)
        except InputError as error:
            refusals.append(error)
            notes.append(f"{name} did not run. {error}")
        else:
            rows.append({"detector": name, **quality(found, truth), "seconds": time.perf_counter() - began})
            notes += found.notes
    if not rows:
        raise refusals[-1]
    table = pl.DataFrame(rows).sort("average_precision", descending=True, maintain_order=True)
    return DetectorComparison(kind, len(truth), int(truth.sum()), table, notes=tuple(notes))


def quality(found: Anomalies, truth: NDArray[np.bool_]) -> dict[str, float]:
    """Every row counts by itself. Crediting a whole stretch for one alarm in it would flatter even random alarms."""
    from sklearn.metrics import average_precision_score, roc_auc_score

    scores, alarms = found.scores["score"].to_numpy(), found.scores["alarm"].to_numpy()
    return {
        "auroc": float(roc_auc_score(truth, scores)),
        "average_precision": float(average_precision_score(truth, scores)),
        "f1": float(2 * (alarms & truth).sum() / (alarms.sum() + truth.sum())),
        "false_alarms": float(alarms[~truth].mean()),
    }


def _kind(data: Data, chosen: Kind | None) -> Kind:
    if chosen:
        return chosen
    if not isinstance(data, pl.DataFrame):
        return "images" if isinstance(data, Images) else "cases"
    if {"case", "activity"} <= {name.lower() for name in data.columns}:
        return "cases"
    return "signals" if any(each in (pl.Date, pl.Datetime) for each in data.dtypes) else "rows"


def _holds(data: Data, name: str) -> bool:
    tables = (data.events, data.cases) if isinstance(data, EventLog) else (data,)
    return any(name in each.columns for each in tables if isinstance(each, pl.DataFrame))


def _truth(data: Data, labels: pl.DataFrame | None, label: str) -> NDArray[np.bool_]:
    """A case is anomalous if any of its rows is."""
    if isinstance(data, pl.DataFrame):
        marks = _marks(data if labels is None else labels, label)
        if len(marks) != data.height:
            raise InputError(f"There are {len(marks):,} labels for {data.height:,} rows. Give one for each.")
        return marks.to_numpy()
    if isinstance(data, Images) and labels is None:
        return np.array([PurePosixPath(name).parent.name.lower() not in _NORMAL for name in data.names])
    key, names = (
        ("image", pl.Series(data.names)) if isinstance(data, Images) else ("case", data.cases["case"])
    )
    if labels is None and isinstance(data, EventLog):
        labels = data.cases if label in data.cases.columns else data.to_polars()
    if labels is None or key not in labels.columns:
        raise InputError(f"The labels need a column '{key}'.")
    marked = (
        labels.select(columns.texts(labels[key], names.to_list()), mark=_marks(labels, label))
        .group_by(key)
        .agg(pl.any("mark"))
    )
    truth = names.replace_strict(marked[key], marked["mark"], default=None)
    if truth.has_nulls():
        raise InputError(f"There is no label for {listing(names.filter(truth.is_null()), most=3)}.")
    return truth.to_numpy()


def _marks(labels: pl.DataFrame, label: str) -> pl.Series:
    columns.require_plain_names([label])
    if label not in labels.columns:
        raise InputError(
            f"There is no column '{label}'; name the labels' with `label`. {suggestion(label, labels.columns)}"
        )
    words = columns.texts(labels[label]).str.strip_chars().str.to_lowercase().fill_null("0")
    if unknown := words.filter(~words.is_in(_NORMAL + _ANOMALOUS)).unique().sort().to_list():
        raise InputError(
            f"Column '{label}' should hold 1 for an anomaly and else 0, but has {listing(unknown, most=3)}."
        )
    return words.is_in(_ANOMALOUS)
