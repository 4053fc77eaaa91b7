"""What all four analysers return."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import polars as pl

from workbench import Block, Chart, Facts, Figure, Result, Role, Table, charts, conversion, stored, theme
from workbench_anomaly.fitting import FittedDetector
from workbench_anomaly.patches import Floats, Integers

SHOWN, BINS = 25, 50
MAX_EXPLAINED = 100_000
ROLES: dict[str, Role] = {
    "case": "case",
    "activity": "activity",
    **dict.fromkeys(("image", "series", "alarm", "why", "channels"), "text"),
    **dict.fromkeys(("row", "rows", "event", "alarms"), "count"),
    "condition": "condition",
    **dict.fromkeys(("time", "start", "end"), "time"),
    **dict.fromkeys(("score", "peak"), "estimate"),
}


@stored("workbench_anomaly.Anomalies")
@dataclass(frozen=True, eq=False)
class Anomalies(Result):
    """A `score` (higher is stranger) and an `alarm` for each case, row or image, in the order of the input."""

    noun: ClassVar[str] = "a list of anomalies"

    scores: pl.DataFrame
    detector: FittedDetector
    condition: str | None = field(default=None, kw_only=True)
    """In a log, the condition that selects the cases with an alarm."""

    @property
    def ranking(self) -> pl.DataFrame:
        """The scores, the strangest first."""
        return self.scores.sort("score", descending=True, maintain_order=True)

    def content(self) -> Mapping[str, Any]:
        return {**self.detector.content(), **self._alarms(), "scores": self.scores}

    def _alarms(self) -> dict[str, Any]:
        alarms = {"alarms": self.scores["alarm"].sum()}
        return alarms | {"condition": self.condition} if self.condition else alarms

    def view(self) -> list[Block]:
        kind = self.detector.encoder.kind
        strangest = self.ranking.head(SHOWN)
        return [
            self._facts({kind.capitalize(): self.scores.height, "Alarms": self.scores["alarm"].sum()}),
            Table(f"The strangest {kind}", strangest, id="strangest", roles=ROLES, excerpt=True),
            self._histogram(),
            self._scores_table(),
            *self._alarms_table(),
        ]

    def _alarms_table(self) -> list[Block]:
        if not self.condition:
            return []
        rows = pl.DataFrame([self._alarms()])
        return [Table("Alarms", rows, id="alarms", roles=ROLES, hidden=("condition",), folded=True)]

    def _facts(self, counts: Mapping[str, object]) -> Facts:
        share = Figure(int(self.scores["alarm"].sum()) / self.scores.height, "share")
        detector = {"Detector": self.detector.name, "Threshold": Figure(self.detector.threshold, "estimate")}
        return Facts({**counts, "Share in alarm": share, **detector})

    def _scores_table(self) -> Table:
        return Table("Scores", self.scores, id="scores", roles=ROLES, folded=True, main=True)

    def _histogram(self) -> Chart:
        edges = np.histogram_bin_edges(self.scores["score"].to_numpy(), BINS)
        bins, groups = pl.DataFrame({"from": edges[:-1], "to": edges[1:]}), []
        for label, alarm in (("no alarm", False), ("alarm", True)):
            counts, _ = np.histogram(self.scores.filter(alarm=alarm)["score"].to_numpy(), edges)
            groups.append(bins.with_columns(count=counts, alarm=pl.lit(label)))
        # The threshold's bin has a bar of each colour, and the shorter must be in front.
        rows = pl.concat(groups).filter(pl.col("count") > 0).sort("from", "count", descending=[False, True])
        x = charts.Axis("from", "Score", until="to")
        y = charts.Axis("count", self.detector.encoder.kind.capitalize(), "count", scale="sqrt")
        colours = charts.Colours("alarm", {"no alarm": theme.BLUE, "alarm": theme.RED})
        bars = charts.marks("bins", rows, x, y, colour=colours)
        return Chart("How the scores are spread", charts.panel(bars, height=180), id="histogram")


def to_explain(scores: Floats, threshold: float) -> Integers:
    """Return the owners that get a reason: those with an alarm, and those that a screen shows."""
    count = np.clip(np.count_nonzero(scores > threshold), SHOWN, MAX_EXPLAINED)
    return np.argsort(-scores, kind="stable")[:count]


@conversion
def detector_of_anomalies(anomalies: Anomalies) -> FittedDetector:
    return anomalies.detector
