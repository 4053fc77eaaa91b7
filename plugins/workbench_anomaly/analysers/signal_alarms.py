"""The alarms in a signal: as a result, as a chart, and as events."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from workbench import Block, Chart, EventLog, InputError, Table, charts, conversion, read_log, stored, theme
from workbench_anomaly.anomalies import ROLES, Anomalies

MAX_CHANNELS = 4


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
        counts = {"Rows": self.scores.height, "Alarms": self.intervals.height}
        facts = self._facts(counts | {"Rows in alarm": self.scores["alarm"].sum()})
        alarms = Table("Alarms", self.intervals, id="alarms", roles=ROLES)
        return [facts, self._chart(), self._scores_table(), alarms]

    def _chart(self) -> Chart:
        """Return the score with its threshold, and below it the channels. The alarms are shaded in all."""
        curves = self.curves
        if curves["time"].dtype not in (pl.Date, pl.Datetime):
            curves = curves.cast({"time": pl.Float64})
        runs = curves.filter(panel=0).with_columns(until=pl.col("time").shift(-1).fill_null(pl.last("time")))
        runs = runs.group_by(run=pl.col("alarm").rle_id()).agg(pl.first("alarm", "time"), pl.last("until"))
        time, alarms = charts.Axis("time", scale="tight"), runs.filter("alarm").sort("run")
        shade = charts.marks("area", alarms, replace(time, until="until"), colour=theme.RED, opacity=0.15)
        level = pl.DataFrame({"threshold": [self.detector.threshold]})
        rule = charts.marks("rule", level, y=charts.Axis("threshold"), colour=theme.RED, strokeDash=[4, 3])
        score, *channels = curves.partition_by("panel")
        band = charts.marks("band", score, time, charts.Axis("low", until="high"))
        panels = [charts.panel(shade, band, rule, height=80, title=score["name"][0])]
        for rows in channels:
            band = charts.marks("band", rows, time, charts.Axis("low", until="high", scale="tight"))
            panels.append(charts.panel(shade, band, height=80, title=rows["name"][0]))
        return Chart("Score and channels", charts.stacked(*panels), id="curves")


def chart_curves(rows: pl.DataFrame, intervals: pl.DataFrame, channels: list[str]) -> pl.DataFrame:
    """Return the curves of the series with the highest score, as their range in each pixel's bucket of rows."""
    series = rows["series"][rows["score"].arg_max() or 0]
    blamed = intervals.filter(series=series).sort("peak", descending=True)["channels"].to_list()
    shown = list(dict.fromkeys([*(name for names in blamed for name in names), *channels]))[:MAX_CHANNELS]
    curves = [(f"Score of {series}" if series else "Score", pl.col("score"))]
    curves += [(name, pl.col("values").arr.get(channels.index(name)).fill_nan(None)) for name in shown]
    bucket = pl.int_range(pl.len()) * charts.WIDTH // pl.len()
    buckets, panels = rows.filter(series=series).group_by(bucket=bucket, maintain_order=True), []
    for panel, (name, curve) in enumerate(curves):
        ranges = buckets.agg(pl.first("time"), pl.any("alarm"), low=curve.min(), high=curve.max())
        panels.append(ranges.with_columns(name=pl.lit(name), panel=panel))
    return pl.concat(panels)


@conversion
def log_of_alarms(anomalies: SignalAnomalies) -> EventLog:
    """Return each alarm as an event named after its most blamed channel, in a case for its series."""
    alarms = anomalies.intervals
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
    return replace(read_log(events, case="case", activity="activity"), notes=anomalies.notes)
