"""What all four analysers return."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from workbench import Block, Chart, Facts, Result, Table, conversion, stored
from workbench_anomaly.fitting import FittedDetector
from workbench_anomaly.patches import Floats, Integers

BLUE, RED = "#1b4f8a", "#c0392b"
WIDTH = 640
SHOWN = 25
MAX_EXPLAINED = 100_000


@stored("workbench_anomaly.Anomalies")
@dataclass(frozen=True, eq=False)
class Anomalies(Result):
    """A `score` (higher is stranger) and an `alarm` for each case, row or image, in the order of the input."""

    noun: ClassVar[str] = "a list of anomalies"

    scores: pl.DataFrame
    detector: FittedDetector

    @property
    def ranking(self) -> pl.DataFrame:
        """The scores, the strangest first."""
        return self.scores.sort("score", descending=True, maintain_order=True)

    def content(self) -> Mapping[str, Any]:
        return {**self.detector.content(), "alarms": self.scores["alarm"].sum(), "scores": self.scores}

    def view(self) -> list[Block]:
        return [
            self._facts(),
            self._strangest(),
            self._histogram(),
            Table("Scores", self.scores, folded=True),
        ]

    def _facts(self) -> Facts:
        alarms, total = int(self.scores["alarm"].sum()), self.scores.height
        return Facts(
            {
                self.detector.encoder.kind.capitalize(): total,
                "Alarms": f"{alarms:,} ({alarms / total:.1%})",
                "Detector": self.detector.name,
                "Threshold": float(f"{self.detector.threshold:.3g}"),
            }
        )

    def _strangest(self) -> Table:
        rows = self.ranking.head(SHOWN).with_columns(pl.col("score").round_sig_figs(3))
        return Table(f"The strangest {self.detector.encoder.kind}", rows.rename(str.capitalize), excerpt=True)

    def _histogram(self) -> Chart:
        edges = np.histogram_bin_edges(self.scores["score"].to_numpy(), 50)
        bars = [
            {
                "from": float(start),
                "to": float(end),
                "count": int(count),
                "alarm": "alarm" if alarm else "no alarm",
            }
            for (alarm,), part in self.scores.group_by("alarm", maintain_order=True)
            for start, end, count in zip(
                edges, edges[1:], np.histogram(part["score"], edges)[0], strict=False
            )
            if count
        ]
        colours = {"domain": ["no alarm", "alarm"], "range": [BLUE, RED]}
        counts = {"title": self.detector.encoder.kind.capitalize(), "scale": {"type": "sqrt"}}
        encoding = {
            "x": {"field": "from", "type": "quantitative", "bin": "binned", "title": "Score"},
            "x2": {"field": "to"},
            "y": {"field": "count", "type": "quantitative", **counts},
            "color": {"field": "alarm", "scale": colours, "title": None},
        }
        spec = {"width": WIDTH, "height": 180, "data": {"values": bars}, "mark": "bar", "encoding": encoding}
        return Chart("How the scores are spread", spec)


def explained(scores: Floats, threshold: float) -> Integers:
    """Return the owners that get a reason: those with an alarm, and those that a screen shows."""
    count = np.clip(np.count_nonzero(scores > threshold), SHOWN, MAX_EXPLAINED)
    return np.argsort(-scores, kind="stable")[:count]


@conversion
def detector_of_anomalies(found: Anomalies) -> FittedDetector:
    return found.detector
