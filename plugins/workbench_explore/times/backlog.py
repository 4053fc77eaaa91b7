"""The cases that are still open: how old they are, and where they wait."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

import workbench as wb
from workbench import charts, conditions, theme
from workbench.toolkit import format_duration, format_figure
from workbench_explore.selecting import phrased

HOUR, DAY = 3_600, 86_400
LIMITS = [
    60,
    300,
    900,
    HOUR,
    4 * HOUR,
    8 * HOUR,
    *(DAY * days for days in (1, 2, 4, 7, 14, 30, 60, 90, 180, 365, 730)),
]
"""The seconds at which a band of age can begin."""
MAX_BANDS = 7

AGES: dict[str, Any] = {
    "from": pl.Float64,
    "to": pl.Float64,
    "cases": pl.Int64,
    "share": pl.Float64,
    "condition": pl.String,
}
WAITING: dict[str, Any] = {
    "activity": pl.String,
    "cases": pl.UInt32,
    "median": pl.Float64,
    "oldest": pl.Float64,
    "condition": pl.String,
}
CASES: dict[str, Any] = {
    "case": pl.String,
    "activity": pl.String,
    "start": pl.Datetime("us", "UTC"),
    "age": pl.Float64,
    "waited": pl.Float64,
}
ROLES: dict[str, wb.Role] = {"case": "case", "activity": "activity", "start": "time", "cases": "count"}
ROLES |= {"share": "share", "condition": "condition"}
ROLES |= dict.fromkeys(["from", "to", "median", "oldest", "age", "waited"], "duration")
HEADINGS = {"activity": "Last activity", "median": "Median age", "waited": "Waited since", "to": "Under"}


def open_cases(timing: wb.Timing, spans: pl.DataFrame) -> pl.DataFrame:
    """Return each open case, the oldest first. `spans` is what `Timing.cases` gives."""
    log = timing.log
    last = (
        timing.events.filter(log.is_open.gather(log.events["case"])).group_by("case").agg(pl.last("activity"))
    )
    cases = log.is_open.arg_true().to_frame("case").join(last, "case", "left").join(spans, "case", "left")
    cases = cases.sort("age", "case", descending=[True, False], nulls_last=True)
    waited = pl.col("age") - pl.col("duration")
    return cases.select(
        log.cases["case"][cases["case"]], pl.col("activity").cast(pl.String), "start", "age", waited=waited
    )


def by_age(log: wb.EventLog, cases: pl.DataFrame) -> pl.DataFrame:
    """Return the bands of age up to that of the oldest case."""
    ages, word = cases["age"].drop_nulls().to_numpy(), conditions.word(log, "age")
    if not len(ages):
        return pl.DataFrame(schema=AGES)
    limits = [0, *[limit for limit in LIMITS if limit <= ages.max()][1 - MAX_BANDS :], None]
    rows = []
    for least, most in pairwise(limits):
        count = int(((ages >= least) & (ages < (most or np.inf))).sum())
        under = f"{word} < {conditions.length(most)}" if most else ""
        condition = conditions.all_of(f"{word} >= {conditions.length(least or 0)}", under)
        rows.append((least, most, count, count / len(ages), condition))
    return pl.DataFrame(rows, AGES, orient="row")


def by_activity(log: wb.EventLog, cases: pl.DataFrame) -> pl.DataFrame:
    """Return the open cases by their last activity, that with the oldest first."""
    groups = cases.drop_nulls("activity").group_by("activity", maintain_order=True)
    table = groups.agg(cases=pl.len(), median=pl.median("age"), oldest=pl.max("age"))
    return table.with_columns(
        phrased(f"{conditions.word(log, 'open')} and ends with {{}}", table["activity"])
    )


def findings(cases: pl.DataFrame, waiting: pl.DataFrame, all_cases: int) -> Iterator[str]:
    if not cases["age"].count():
        return
    median, oldest = map(format_duration, cases.select(median=pl.median("age"), oldest=pl.max("age")).row(0))
    activity, count = waiting.sort("cases", descending=True, maintain_order=True)["activity", "cases"].row(0)
    if cases.height == 1:
        yield f"1 of {all_cases:,} cases is still open. It is {oldest} old, and has got as far as '{activity}'."
        return
    yield (
        f"{cases.height:,} of {all_cases:,} cases are still open. Half of them are {median} old or more, and the "
        f"oldest {oldest}; {format_figure(count / cases.height, 'share')} have got as far as '{activity}'."
    )


def view(ages: pl.DataFrame, waiting: pl.DataFrame, cases: pl.DataFrame) -> Iterator[wb.Block]:
    if ages.height:
        names = [_band(least, most) for least, most in ages["from", "to"].iter_rows()]
        x, y = charts.Axis("cases", "Open cases", "count"), charts.Axis("band")
        bars = charts.marks("bar", ages.with_columns(band=pl.Series(names)), x, y, colour=theme.AMBER)
        yield wb.Chart("The backlog by age", charts.panel(bars), id="backlog")
    for title, id, rows in (("Open cases by age", "ages", ages), ("Where they wait", "waiting", waiting)):
        yield wb.Table(title, rows, id=id, roles=ROLES, headings=HEADINGS, hidden=("condition",))
    yield wb.Table("Open cases, the oldest first", cases, id="cases", roles=ROLES, headings=HEADINGS)


def _band(least: float, most: float | None) -> str:
    if most is None:
        return f"{format_duration(least)} or more"
    return (
        f"{format_duration(least)} to {format_duration(most)}" if least else f"under {format_duration(most)}"
    )
