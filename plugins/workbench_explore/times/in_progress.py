"""How many cases are open at each time."""

from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

import workbench as wb
from workbench import charts, conditions
from workbench.toolkit import counted
from workbench_explore.periods import Periods, as_shown
from workbench_explore.times import backlog
from workbench_explore.upgrades import NO_TEXT, with_columns

MAX_PERIODS = 400
COUNTS = ("started", "finished", "most", "in_progress")
CONDITIONS = tuple(f"{name}_condition" for name in COUNTS)
ROLES: dict[str, wb.Role] = {"from": "time"}
ROLES |= dict.fromkeys(COUNTS, "count")
ROLES |= dict.fromkeys(CONDITIONS, "condition")


@wb.stored(
    "workbench_explore.InProgress", upgrades=[with_columns(periods=dict.fromkeys(CONDITIONS, NO_TEXT))]
)
@dataclass(frozen=True, eq=False)
class InProgress(wb.Result):
    """A case is in progress from its first start until its last end, which is not included. An open one stays so."""

    peak: int
    peak_at: datetime
    mean: float
    period: str
    periods: pl.DataFrame
    """For each: the cases `started` and `finished`, the `most` at once, and those `in_progress` at its end."""
    findings: tuple[str, ...] = ()
    open: int = 0
    now: datetime | None = None
    """The moment as of which its open cases have their age, if it has any."""
    ages: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=backlog.AGES))
    """The open `cases` in each band of age, `from` so many seconds `to` less than so many."""
    waiting: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=backlog.WAITING))
    """The open `cases` by their last `activity`, with their `median` age and the `oldest`, which comes first."""
    cases: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=backlog.CASES))
    """Each open `case`, the oldest first, with its last `activity` and the seconds that it has `waited` since."""
    open_condition: str | None = None
    peak_condition: str | None = None

    def view(self) -> list[wb.Block]:
        x, y = charts.Axis("from"), charts.Axis("most", "Cases", "count")
        area = charts.panel(charts.marks("steps", self.periods, x, y), height=160)
        facts = {"Open": self.open, "As of": self.now} if self.open else {}
        facts |= {"Most at once": self.peak, "On": self.peak_at}
        return [
            wb.Facts({**facts, "Mean": wb.Figure(self.mean, "estimate")}),
            *map(wb.Note, self.findings),
            wb.Chart(f"Most cases in progress, by {self.period}", area, id="most"),
            *backlog.view(self.ages, self.waiting, self.cases),
            wb.Table("Periods", self.periods, id="periods", roles=ROLES, hidden=CONDITIONS, main=True),
        ]


@wb.analyser
def in_progress(log: wb.EventLog) -> InProgress:
    """Count the cases in progress over time, and show those that are still open by their age and where they wait.

    Args:
        log: An event log with times.
    """
    timing = wb.Timing.of(log)
    cases = timing.cases()
    if cases.is_empty():
        raise wb.InputError("The log has no cases.")
    starts = cases.select(time="start", started=1, finished=0)
    ends = cases.filter(~pl.col("open")).select(time="end", started=0, finished=1)
    changes = pl.concat([starts, ends]).group_by("time").sum().sort("time")
    changes = changes.with_columns(level=(pl.col("started") - pl.col("finished")).cum_sum())
    peak_at, peak = changes.sort("level", descending=True, maintain_order=True)["time", "level"].row(0)
    first, last, peak_at = (as_shown(time, log.timezone) for time in (*changes["time"][[0, -1]], peak_at))
    now = as_shown(log.now or last, log.timezone)
    if cases["open"].any():
        last = max(last, now)
    periods = Periods.covering(first, last, log.timezone, MAX_PERIODS)
    mean = cases.select(pl.coalesce("age", "duration").sum()).item() / ((last - first).total_seconds() or 1)

    words = _Words(*(conditions.word(log, name) for name in ("started", "ended", "open")))
    open_cases = backlog.open_cases(timing, cases)
    waiting = backlog.by_activity(log, open_cases)
    findings = (
        *backlog.findings(open_cases, waiting, log.cases.height),
        f"The number in progress peaked on {peak_at:%Y-%m-%d}, at {counted(peak, 'case')}.",
    )
    return InProgress(
        peak,
        peak_at,
        mean,
        periods.name,
        _with_conditions(_by_period(changes, periods), words),
        findings=findings,
        open=open_cases.height,
        now=now if log.is_open.any() else None,
        ages=backlog.by_age(log, open_cases),
        waiting=waiting,
        cases=open_cases,
        open_condition=words.open,
        peak_condition=words.in_progress_at(peak_at),
        notes=timing.notes + log.open_notes,
    )


@dataclass(frozen=True)
class _Words:
    """The words of the language of conditions, as they are spelled for a log."""

    started: str
    ended: str
    open: str

    def in_progress_at(self, moment: datetime) -> str:
        time = conditions.literal(moment)
        return f"{self.started} <= {time} and ({self.open} or {self.ended} > {time})"


def _by_period(changes: pl.DataFrame, periods: Periods) -> pl.DataFrame:
    counts = changes.group_by(periods.number_of(changes["time"])).agg(
        pl.sum("started", "finished"),
        pl.first("time"),
        most=pl.max("level"),
        most_at=pl.col("time").get(pl.col("level").arg_max()),
        in_progress=pl.last("level"),
    )
    table = periods.table().join(counts, "period", how="left", maintain_order="left")
    table = table.with_columns(pl.col("started", "finished").fill_null(0))
    table = table.with_columns(pl.col("in_progress").forward_fill())
    # Until its first change, a period has the cases that the one before it left.
    inherited = pl.when(pl.col("time").ne_missing(pl.col("from"))).then(pl.col("in_progress").shift())
    most = pl.max_horizontal("most", inherited)
    return table.with_columns(
        most=most, most_at=pl.when(most == pl.col("most")).then("most_at").otherwise("from")
    )


def _with_conditions(periods: pl.DataFrame, words: _Words) -> pl.DataFrame:
    rows = []
    for begin, end, most_at in periods["from", "to", "most_at"].iter_rows():
        since, before = conditions.literal(begin), conditions.literal(end)
        started, finished = (
            f"{word} >= {since} and {word} < {before}" for word in (words.started, words.ended)
        )
        at_the_end = f"{words.started} < {before} and ({words.open} or {words.ended} >= {before})"
        rows.append((started, finished, words.in_progress_at(most_at), at_the_end))
    return periods.select("from", *COUNTS).hstack(pl.DataFrame(rows, CONDITIONS, orient="row"))
