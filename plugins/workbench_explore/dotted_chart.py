"""Every event as a dot: time across, and the cases one above the other (Song and van der Aalst, 2007)."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from workbench import Block, EventLog, Facts, Result, Timing, analyser, stored
from workbench.toolkit import duration_unit
from workbench_explore.charts import WIDTH, chart, number_axis, time_axis

HEIGHT = 400
MAX_DOTS = 10_000
COLOURS = ["#1b4f8a", "#e08a1e", "#2f8f5b", "#c9433d", "#7b4fa3", "#2aa5b8", "#8a6d4f", "#d977b0", "#a8b331"]
OTHERS, GREY = "(others)", "#b8c0c9"


@stored("workbench_explore.DottedChart")
@dataclass(frozen=True, eq=False)
class DottedChart(Result):
    dots: pl.DataFrame
    """Each with its `time` (or seconds since its case began), its case's `rank`, its `activity` and its `events`."""
    activities: tuple[str, ...]
    """Those that have a colour of their own."""
    order: str
    pixels: int
    """The width of a dot."""

    def view(self) -> list[Block]:
        named = pl.when(pl.col("activity").is_in(self.activities)).then("activity").otherwise(pl.lit(OTHERS))
        dots, across = self.dots.select("time", "rank", named), time_axis("time")
        if dots["time"].dtype == pl.Float64:
            unit, size = duration_unit(dots.select(pl.max("time")).item() or 0)
            dots, across = (
                dots.with_columns(pl.col("time") / size),
                number_axis("time", f"{unit.capitalize()} since the case began"),
            )
        domain = [*self.activities, *([OTHERS] if OTHERS in dots["activity"] else [])]
        scale = {"domain": domain, "range": [*COLOURS[: len(self.activities)], GREY]}
        picture = chart(
            "Dotted chart",
            dots,
            {"type": "circle", "size": 1.3 * self.pixels**2, "opacity": 0.9, "aria": False},
            HEIGHT,
            x=across,
            y=number_axis("rank", f"Cases by {self.order}") | {"scale": {"reverse": True, "nice": False}},
            color={
                "field": "activity",
                "title": None,
                "scale": scale,
                "legend": {"symbolSize": 70, "labelLimit": 240},
            },
        )
        return [Facts({"Events": int(self.dots["events"].sum()), "Dots": self.dots.height}), picture]


@analyser
def dotted_chart(
    log: EventLog, *, sort_by: Literal["start", "end", "duration"] = "start", relative: bool = False
) -> DottedChart:
    """Draw each event as a dot, with time across and a line for each case.

    In a large log, the events that fall on the same spot share a dot, which has the colour of one of them.

    Args:
        log: An event log with times.
        sort_by: What the cases are sorted by.
        relative: Show the time since each case began instead of the date.
    """
    timing = Timing.of(log)
    cases = timing.cases().sort(sort_by, maintain_order=True).with_row_index("rank", 1)
    events = timing.events.drop_nulls("end").join(
        cases.select("case", "rank", began="start"), "case", maintain_order="left"
    )
    since = (pl.col("end") - pl.col("began")).dt.total_microseconds() / 1e6
    dots = events.select("rank", "activity", time=since if relative else "end", events=pl.lit(1, pl.UInt32))

    def cell(column: str, size: float) -> pl.Expr:
        value = pl.col(column).to_physical()
        return ((value - value.min()) / (value.max() - value.min() + 1e-9) * size).cast(pl.Int32)

    pixels = 5 if dots.height < 1_000 else 3
    dots = (
        dots if dots.height <= MAX_DOTS else dots.sample(fraction=1, shuffle=True, seed=0)
    )  # No colour is favoured.
    while dots.height > MAX_DOTS:
        spot = cell("time", WIDTH / pixels) * HEIGHT + cell("rank", HEIGHT / pixels)
        dots = dots.group_by(spot.alias("spot"), maintain_order=True).agg(
            pl.first("rank", "activity", "time"), pl.sum("events")
        )
        pixels += dots.height > MAX_DOTS
    commonest = (
        events["activity"].value_counts().sort("count", "activity", descending=[True, False])["activity"]
    )
    dots = dots.select("time", "rank", pl.col("activity").cast(pl.String), "events").sort("rank", "time")
    return DottedChart(dots, tuple(commonest.head(len(COLOURS))), sort_by, pixels, notes=timing.notes)
