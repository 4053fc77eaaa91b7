"""How long cases take."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial

import numpy as np
import polars as pl

import workbench as wb
from workbench import charts, conditions, theme
from workbench.toolkit import counted, duration_role, format_duration
from workbench_explore.upgrades import NO_NUMBER, with_columns

BARS = 40
LABELS = {"median": "Median", "mean": "Mean", "p90": "9 in 10 within"}


@wb.stored(
    "workbench_explore.Durations", upgrades=[with_columns(cases={"open": pl.lit(False), "age": NO_NUMBER})]
)
@dataclass(frozen=True, eq=False)
class Durations(wb.Result):
    """In seconds, from a case's first start to its last end. `p90` is what nine in ten stay within.

    `median`, `mean` and `p90` allow for the open cases (Kaplan and Meier, 1958); the extremes are of finished ones.
    """

    shortest: float | None
    median: float | None
    mean: float | None
    p90: float | None
    longest: float | None
    cases: pl.DataFrame
    """The slowest first. One that is `open` has an `age` in place of its `end` and its `duration`."""
    in_working_hours: bool
    open: int = 0
    open_condition: str | None = None
    more_than: Mapping[str, float] = field(default_factory=dict)
    """For each figure that is None since too many cases are open, what it is known to exceed."""
    findings: tuple[str, ...] = ()

    def view(self) -> list[wb.Block]:
        time, finished = duration_role(self.in_working_hours), " finished" if self.open else ""
        facts = {"Cases": self.cases.height, "Open": self.open or None}
        figures = {f"Shortest{finished}": self.shortest}
        for name, label in LABELS.items():
            figures[label] = getattr(self, name)
            if name in self.more_than:
                figures[f"{label}: more than"] = self.more_than[name]
        figures[f"Longest{finished}"] = self.longest
        roles: dict[str, wb.Role] = {"case": "case", "start": "time", "end": "time", "events": "count"}
        roles |= {"duration": time, "open": "text", "age": time}
        hidden = () if self.open else ("open", "age")
        return [
            wb.Facts({**facts, **{label: wb.Figure(value, time) for label, value in figures.items()}}),
            *map(wb.Note, self.findings),
            *([self._histogram(time)] if self.cases.height else []),
            wb.Table("Slowest cases", self.cases, id="cases", roles=roles, hidden=hidden),
        ]

    def _histogram(self, time: wb.Role) -> wb.Chart:
        """A few very slow cases would squeeze all others into one bar, so the last bar holds them.

        An open case is spread over the durations beyond its age. What lies beyond all of them is a bar of its own.
        """
        seconds, survival = _lengths(self.cases), _survival(self.cases)
        reach = min(seconds.max(), 1.25 * np.quantile(seconds, 0.99)) or seconds.max() or 1
        cases = -np.diff(survival.remaining, prepend=1) * len(seconds)
        counts, edges = np.histogram(np.minimum(survival.times, reach), BARS, (0, reach), weights=cases)
        bins = pl.DataFrame({"from": edges[:-1], "to": edges[1:], "cases": counts.round(6)})
        title = "Duration (the last bar holds all longer cases)" if seconds.max() > reach else "Duration"
        x, y = charts.Axis("from", title, time, until="to"), charts.Axis("cases", "Cases", "count")
        if not self.open:
            return wb.Chart(
                "Case durations", charts.panel(charts.marks("bins", bins, x, y), height=160), id="histogram"
            )
        palette = {"expected": theme.BLUE}
        bins = bins.with_columns(kind=pl.lit("expected"))
        if unknown := survival.remaining[-1] * len(seconds):
            palette["longer than is known yet"] = theme.AMBER
            beyond = [(reach, reach + edges[1], unknown, "longer than is known yet")]
            bins = bins.vstack(pl.DataFrame(beyond, bins.schema, orient="row"))
        bars = charts.panel(
            charts.marks("bins", bins, x, y, colour=charts.Colours("kind", palette)), height=160
        )
        return wb.Chart("Case durations, once the open cases have ended", bars, id="histogram")


@wb.analyser
def durations(log: wb.EventLog, *, hours: str | None = None, holidays: tuple[date, ...] = ()) -> Durations:
    """Show how long cases take, allowing for those that are still open, and list the slowest first.

    Args:
        log: An event log with times.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.
    """
    timing = wb.Timing.of(log, hours, holidays)
    cases = timing.cases().with_columns(pl.when(~pl.col("open")).then(pl.col("end", "duration")))
    cases = cases.sort(pl.coalesce("age", "duration"), descending=True, maintain_order=True)
    cases, notes = cases.with_columns(log.cases["case"][cases["case"]]), timing.notes + log.open_notes
    if untimed := log.cases.height - cases.height:
        notes += (f"{untimed:,} case(s) have no times and are left out.",)

    span, open_cases, more_than = pl.col("duration"), int(cases["open"].sum()), dict[str, float]()
    middle = {"median": span.median(), "mean": span.mean(), "p90": span.quantile(0.9, "higher")}
    figures = cases.select(shortest=span.min(), **middle, longest=span.max()).row(0, named=True)
    if open_cases:
        estimates, more_than = _estimates(_survival(cases))
        figures |= estimates
    condition = conditions.word(log, "open")
    if open_cases < log.is_open.sum():
        condition += f" and {conditions.word(log, 'started')} is not missing"
    result = Durations(
        **figures,
        cases=cases,
        in_working_hours=timing.in_working_hours,
        open=open_cases,
        open_condition=condition,
        more_than=more_than,
        notes=notes,
    )
    return replace(result, findings=tuple(_findings(result)))


def _lengths(cases: pl.DataFrame) -> np.ndarray:
    return cases["age"].fill_null(cases["duration"]).to_numpy()


def _survival(cases: pl.DataFrame) -> wb.Survival:
    return wb.Survival.of(_lengths(cases), cases["open"].to_numpy())


def _estimates(survival: wb.Survival) -> tuple[dict[str, float | None], dict[str, float]]:
    """Return the figures, and for each that cannot be told what it exceeds."""
    figures = {"median": survival.median, "mean": survival.mean, "p90": survival.within(0.9)}
    oldest = float(survival.times[-1])
    bounds = {"median": oldest, "mean": survival.restricted_mean, "p90": oldest}
    return figures, {name: bounds[name] for name, value in figures.items() if value is None}


def _findings(result: Durations) -> Iterator[str]:
    in_words = partial(format_duration, working_hours=result.in_working_hours)
    if result.open == result.cases.height > 0:
        age = in_words(result.cases.select(pl.median("age")).item())
        yield f"No case has ended, so how long they take is unknown. Half of them are {age} old or more."
        return
    if "median" in result.more_than:
        yield f"Most cases take more than {in_words(result.more_than['median'])}; too many are open to tell how long."
    elif result.median is not None:
        half = f"Half of the cases end within {in_words(result.median)}"
        if result.p90 is None:
            yield f"{half}. At least one in ten takes more than {in_words(result.more_than['p90'])}."
        else:
            yield f"{half}, and nine in ten within {in_words(result.p90)}."
    if result.open:
        oldest = in_words(result.cases.select(pl.max("age")).item())
        yield (
            f"This allows for {counted(result.open, 'open case')} among {result.cases.height:,}, "
            f"the oldest of which began {oldest} ago."
        )
