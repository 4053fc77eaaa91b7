"""How long cases take."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from workbench import Block, Chart, EventLog, Facts, Result, Table, Timing, analyser, in_unit, stored
from workbench.toolkit import duration_unit, format_duration
from workbench_explore.charts import chart, number_axis

BARS = 40


@stored("workbench_explore.Durations")
@dataclass(frozen=True, eq=False)
class Durations(Result):
    """In seconds, from a case's first start to its last end. `p90` is what nine in ten stay within."""

    shortest: float | None
    median: float | None
    mean: float | None
    p90: float | None
    longest: float | None
    cases: pl.DataFrame
    """The slowest first."""
    in_working_hours: bool

    def view(self) -> list[Block]:
        figures = {
            "Shortest": self.shortest,
            "Median": self.median,
            "Mean": self.mean,
            "9 in 10 within": self.p90,
            "Longest": self.longest,
        }
        facts = {
            name: format_duration(each, self.in_working_hours)
            for name, each in figures.items()
            if each is not None
        }
        table = Table("Slowest cases", in_unit(self.cases, ["duration"], self.in_working_hours))
        return [Facts({"Cases": self.cases.height, **facts}), *([self._histogram()] if facts else []), table]

    def _histogram(self) -> Chart:
        """A few very slow cases would squeeze all others into one bar, so the last bar holds them."""
        seconds = self.cases["duration"].to_numpy()
        reach = min(seconds.max(), 1.25 * np.quantile(seconds, 0.99)) or seconds.max() or 1
        unit, size = duration_unit(reach / 2, self.in_working_hours)
        counts, edges = np.histogram(np.minimum(seconds, reach) / size, BARS, (0, reach / size))
        title = unit.capitalize() + " (the last bar holds all longer cases)" * bool(seconds.max() > reach)
        return chart(
            "Case durations",
            pl.DataFrame({"from": edges[:-1], "to": edges[1:], "cases": counts}),
            {"type": "bar", "x2Offset": -1, "orient": "vertical"},
            160,
            x=number_axis("from", title) | {"scale": {"padding": 0, "nice": False}},
            x2={"field": "to"},
            y=number_axis("cases", "Cases"),
            y2={"datum": 0},
        )


@analyser
def durations(log: EventLog, *, hours: str | None = None, holidays: tuple[date, ...] = ()) -> Durations:
    """Show how the durations of the cases are distributed, and list the slowest first.

    Args:
        log: An event log with times.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.
    """
    timing = Timing.of(log, hours, holidays)
    cases = timing.cases().sort("duration", descending=True, maintain_order=True)
    cases, span = cases.with_columns(log.cases["case"][cases["case"]]), pl.col("duration")
    figures = cases.select(
        a=span.min(), b=span.median(), c=span.mean(), d=span.quantile(0.9, "higher"), e=span.max()
    )
    shortest, median, mean, p90, longest = figures.row(0)
    untimed = log.cases.height - cases.height
    notes = timing.notes + (f"{untimed:,} case(s) have no times and are left out.",) * bool(untimed)
    return Durations(shortest, median, mean, p90, longest, cases, timing.in_working_hours, notes=notes)
