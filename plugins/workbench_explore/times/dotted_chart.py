"""Every event as a dot: time across, and the cases one above the other (Song and van der Aalst, 2007)."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from workbench import Block, Chart, EventLog, Facts, Result, Timing, analyser, charts, stored, theme

HEIGHT = 400
MAX_DOTS = 10_000
OTHERS = "(others)"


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
        dots = self.dots.select("time", "rank", named)
        palette = dict(zip(self.activities, theme.CATEGORIES, strict=False))
        if OTHERS in dots["activity"]:
            palette[OTHERS] = theme.GREY
        is_relative = dots["time"].dtype.is_float()
        x = charts.Axis("time", "Time since the case began" if is_relative else "", "duration")
        y = charts.Axis("rank", f"Cases by {self.order}", "count", scale="reversed")
        colours = charts.Colours("activity", palette)
        layer = charts.marks("dots", dots, x, y, colour=colours, size=1.3 * self.pixels**2, opacity=0.9)
        chart = Chart("Dotted chart", charts.panel(layer, height=HEIGHT), id="dots")
        return [Facts({"Events": int(self.dots["events"].sum()), "Dots": self.dots.height}), chart]


@analyser
def dotted_chart(
    log: EventLog, *, sort_by: Literal["start", "end", "duration"] = "start", relative: bool = False
) -> DottedChart:
    """Draw each event as a dot, with time across and a line for each case.

    In a large log, the events that fall on the same spot share a dot, which has the colour of one of them.

    Args:
        log: An event log with times.
        sort_by: What the cases are sorted by. An open one lasts until now.
        relative: Show the time since each case began instead of the date.
    """
    timing = Timing.of(log)
    order: dict[str, list[str | pl.Expr]] = {
        "start": ["start"],
        "end": ["open", "end"],
        "duration": [pl.coalesce("age", "duration")],
    }
    cases = timing.cases().sort(order[sort_by], maintain_order=True).with_row_index("rank", 1)
    ranks = cases.select("case", "rank", began="start")
    events = timing.events.drop_nulls("end").join(ranks, "case", maintain_order="left")
    since = (pl.col("end") - pl.col("began")).dt.total_microseconds() / 1e6
    dots = events.select("rank", "activity", time=since if relative else "end", events=pl.lit(1, pl.UInt32))
    dots, pixels = _thinned(dots)
    dots = dots.select("time", "rank", pl.col("activity").cast(pl.String), "events").sort("rank", "time")
    counts = events["activity"].value_counts().sort("count", "activity", descending=[True, False])
    coloured = tuple(counts["activity"].head(len(theme.CATEGORIES)))
    notes = timing.notes if sort_by == "start" else timing.notes + log.open_notes
    return DottedChart(dots, coloured, sort_by, pixels, notes=notes)


def _thinned(dots: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Return few enough dots, with those on one spot merged, and the width of a dot in pixels."""

    def cell(column: str, cells: float) -> pl.Expr:
        value = pl.col(column).to_physical()
        return ((value - value.min()) / (value.max() - value.min() + 1e-9) * cells).cast(pl.Int32)

    if dots.height <= MAX_DOTS:
        return dots, 5 if dots.height < 1_000 else 3
    dots, pixels = dots.sample(fraction=1, shuffle=True, seed=0), 2  # Shuffled, so no colour is favoured.
    while dots.height > MAX_DOTS:
        pixels += 1
        spot = cell("time", charts.WIDTH / pixels) * HEIGHT + cell("rank", HEIGHT / pixels)
        spots = dots.group_by(spot.alias("spot"), maintain_order=True)
        dots = spots.agg(pl.first("rank", "activity", "time"), pl.sum("events"))
    return dots, pixels
