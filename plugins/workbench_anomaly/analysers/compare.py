"""Every detector on the same labelled data."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from time import perf_counter
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

import workbench as wb
from workbench.toolkit import listing, suggestion
from workbench_anomaly.analysers.cases import anomalous_cases
from workbench_anomaly.analysers.images import anomalous_images
from workbench_anomaly.analysers.rows import anomalous_rows
from workbench_anomaly.analysers.signals import anomalous_signals
from workbench_anomaly.anomalies import Anomalies
from workbench_anomaly.detector import DetectorName, detectors
from workbench_anomaly.image_files import Images

Data = Images | pl.DataFrame | wb.EventLog
Kind = Literal["cases", "signals", "rows", "images"]

_NORMAL = "0", "0.0", "false", "no", "n", "normal", "good", "ok"
_ANOMALOUS = "1", "1.0", "true", "yes", "y", "anomaly", "anomalous", "bad", "outlier"
ROLES: dict[str, wb.Role] = {"detector": "text", "false_alarms": "share", "seconds": "duration"}
ROLES |= dict.fromkeys(("auroc", "average_precision", "f1"), "estimate")
HEADINGS = {"auroc": "AUROC", "seconds": "Time"}


@wb.stored("workbench_anomaly.DetectorComparison")
@dataclass(frozen=True, eq=False)
class DetectorComparison(wb.Result):
    """A row for each detector, the best average precision first."""

    kind: str
    total: int
    anomalies: int
    detectors: pl.DataFrame

    def view(self) -> list[wb.Block]:
        share = self.anomalies / self.total
        facts = {
            "Kind": self.kind,
            "Scored": self.total,
            "Anomalies": self.anomalies,
            "Average precision of chance": wb.Figure(share, "estimate"),
            "F1 of always alarming": wb.Figure(2 * share / (1 + share), "estimate"),
        }
        table = wb.Table("Detectors", self.detectors, id="detectors", roles=ROLES, headings=HEADINGS)
        return [wb.Facts(facts), table]


@wb.analyser
def compare_detectors(
    data: Data,
    labels: pl.DataFrame | None = None,
    normal: Data | None = None,
    *,
    label: wb.Column = "anomaly",
    kind: Kind | None = None,
    only: tuple[DetectorName, ...] = (),
    ignore: tuple[wb.Column, ...] = (),
    seed: wb.Seed = 0,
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
    kind = kind or _kind_of(data)
    if kind == "cases":
        data, normal = wb.read_log(data), None if normal is None else wb.read_log(normal)
    truth = _truth(data, labels, label)
    if truth.all() or not truth.any():
        raise wb.InputError("The labels must mark some of the data as anomalous and some as normal.")
    if _has_column(data if normal is None else normal, label):
        ignore = (*ignore, label)
    options = {"seed": seed} if kind == "images" else {"seed": seed, "ignore": ignore}
    names = only or tuple(detectors.installed)
    rows, notes, refusals = [], [], []
    for done, name in enumerate(names):
        wb.progress("Comparing detectors", done, len(names))
        began = perf_counter()
        try:
            anomalies = _analyser_of(kind)(data, normal, detector=name, **options)
        except wb.InputError as error:
            refusals.append(error)
            notes.append(f"{name} did not run. {error}")
        else:
            metrics = _metrics(anomalies.scores, truth)
            rows.append({"detector": name, **metrics, "seconds": perf_counter() - began})
            notes += anomalies.notes
    if not rows:
        raise refusals[-1]
    table = pl.DataFrame(rows).sort("average_precision", descending=True, maintain_order=True)
    return DetectorComparison(kind, len(truth), int(truth.sum()), table, notes=tuple(notes))


def _metrics(rows: pl.DataFrame, truth: NDArray[np.bool_]) -> dict[str, float]:
    """Return the metrics row by row. Crediting a whole stretch for one alarm would flatter even random alarms."""
    from sklearn.metrics import average_precision_score, roc_auc_score

    scores, alarms = rows["score"].to_numpy(), rows["alarm"].to_numpy()
    return {
        "auroc": float(roc_auc_score(truth, scores)),
        "average_precision": float(average_precision_score(truth, scores)),
        "f1": float(2 * (alarms & truth).sum() / (alarms.sum() + truth.sum())),
        "false_alarms": float(alarms[~truth].mean()),
    }


def _kind_of(data: Data) -> Kind:
    if not isinstance(data, pl.DataFrame):
        return "images" if isinstance(data, Images) else "cases"
    if {"case", "activity"} <= {name.lower() for name in data.columns}:
        return "cases"
    return "signals" if any(dtype in (pl.Date, pl.Datetime) for dtype in data.dtypes) else "rows"


def _has_column(data: Data, name: str) -> bool:
    if isinstance(data, wb.EventLog):
        return name in data.events.columns or name in data.cases.columns
    return isinstance(data, pl.DataFrame) and name in data.columns


def _truth(data: Data, labels: pl.DataFrame | None, label: str) -> NDArray[np.bool_]:
    """Return whether each row, image or case is labelled as an anomaly. A case is if any of its rows is."""
    if isinstance(data, pl.DataFrame):
        marks = _marks(data if labels is None else labels, label)
        if len(marks) != data.height:
            raise wb.InputError(f"There are {len(marks):,} labels for {len(data):,} rows. Give one for each.")
        return marks.to_numpy()
    if isinstance(data, Images):
        if labels is None:
            return np.array([PurePosixPath(name).parent.name.lower() not in _NORMAL for name in data.names])
        return _truth_by_name(pl.Series("image", data.names), labels, label)
    if labels is None:
        labels = data.cases if label in data.cases.columns else data.to_polars()
    return _truth_by_name(data.cases["case"], labels, label)


def _truth_by_name(names: pl.Series, labels: pl.DataFrame, label: str) -> NDArray[np.bool_]:
    if (key := names.name) not in labels.columns:
        raise wb.InputError(f"The labels need a column '{key}'.")
    marked = labels.select(wb.columns.texts(labels[key], names.to_list()), mark=_marks(labels, label))
    marked = marked.group_by(key).agg(pl.any("mark"))
    truth = names.replace_strict(marked[key], marked["mark"], default=None)
    if truth.has_nulls():
        raise wb.InputError(f"There is no label for {listing(names.filter(truth.is_null()), most=3)}.")
    return truth.to_numpy()


def _marks(labels: pl.DataFrame, label: str) -> pl.Series:
    wb.columns.require_plain_names([label])
    if label not in labels.columns:
        raise wb.InputError(
            f"There is no column '{label}'; name the labels' with `label`. {suggestion(label, labels.columns)}"
        )
    words = wb.columns.texts(labels[label]).str.strip_chars().str.to_lowercase().fill_null("0")
    if unknown := words.filter(~words.is_in(_NORMAL + _ANOMALOUS)).unique().sort().to_list():
        raise wb.InputError(
            f"Column '{label}' should hold 1 for an anomaly and else 0, but has {listing(unknown, most=3)}."
        )
    return words.is_in(_ANOMALOUS)


def _analyser_of(kind: Kind) -> Callable[..., Anomalies]:
    analysers: dict[Kind, Callable[..., Anomalies]] = {
        "cases": anomalous_cases,
        "signals": anomalous_signals,
        "rows": anomalous_rows,
        "images": anomalous_images,
    }
    return analysers[kind]
