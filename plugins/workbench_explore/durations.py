"""How long cases take."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

import workbench as wb
from workbench import charts
from workbench.toolkit import duration_role

BARS = 40


@wb.stored("workbench_explore.Durations")
@dataclass(frozen=True, eq=False)
class Durations(wb.Result):
    """In seconds, from a case's first start to its last end. `p90` is what nine in ten stay within."""

    shortest: float | None
    median: float | None
    mean: float | None
    p90: float | None
    longest: float | None
    cases: pl.DataFrame
    """The slowest first."""
    in_working_hours: bool

    def view(self) -> list[wb.Block]:
        time = duration_role(self.in_working_hours)
        facts = {
            "Cases": self.cases.height,
            "Shortest": wb.Figure(self.shortest, time),
            "Median": wb.Figure(self.median, time),
            "Mean": wb.Figure(self.mean, time),
            "9 in 10 within": wb.Figure(self.p90, time),
            "Longest": wb.Figure(self.longest, time),
        }
        roles: dict[str, wb.Role] = {"case": "case", "start": "time", "end": "time", "events": "count"}
        table = wb.Table("Slowest cases", self.cases, id="cases", roles=roles | {"duration": time})
        histogram = [self._histogram(time)] if self.cases.height else []
        return [wb.Facts(facts), *histogram, table]

    def _histogram(self, time: wb.Role) -> wb.Chart:
        """A few very slow cases would squeeze all others into one bar, so the last bar holds them."""
        seconds = self.cases["duration"].to_numpy()
        reach = min(seconds.max(), 1.25 * np.quantile(seconds, 0.99)) or seconds.max() or 1
        counts, edges = np.histogram(np.minimum(seconds, reach), BARS, (0, reach))
        bins = pl.DataFrame({"from": edges[:-1], "to": edges[1:], "cases": counts})
        title = "Duration (the last bar holds all longer cases)" if seconds.max() > reach else "Duration"
        x, y = charts.Axis("from", title, time, until="to"), charts.Axis("cases", "Cases", "count")
        bars = charts.panel(charts.marks("bins", bins, x, y), height=160)
        return wb.Chart("Case durations", bars, id="histogram")


@wb.analyser
def durations(log: wb.EventLog, *, hours: str | None = None, holidays: tuple[date, ...] = ()) -> Durations:
    """Show how the durations of the cases are distributed, and list the slowest first.

    Args:
        log: An event log with times.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.
    """
    timing = wb.Timing.of(log, hours, holidays)
    cases = timing.cases().sort("duration", descending=True, maintain_order=True)
    cases, notes = cases.with_columns(log.cases["case"][cases["case"]]), timing.notes
    if untimed := log.cases.height - cases.height:
        notes += (f"{untimed:,} case(s) have no times and are left out.",)
    span = pl.col("duration")
    middle = {"median": span.median(), "mean": span.mean(), "p90": span.quantile(0.9, "higher")}
    figures = cases.select(shortest=span.min(), **middle, longest=span.max()).row(0, named=True)
    return Durations(**figures, cases=cases, in_working_hours=timing.in_working_hours, notes=notes)
