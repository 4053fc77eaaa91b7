"""One check of a log's health: what it counts, in which cases, and how to say that."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

import workbench as wb
from workbench import conditions
from workbench.toolkit import format_figure

Log = wb.EventLog | wb.PartitionedLog


@dataclass(frozen=True)
class Check:
    count: int = 0
    of: int = 0
    finding: str | None = None
    cases: int = 0
    condition: str = "none"


def check_events(
    log: Log,
    test: pl.Expr | Callable[[wb.EventLog], pl.Series],
    of: int,
    finding: str,
    guess: str = "",
    notable: float = 0,
) -> Check:
    """Return the check that counts the events which pass a test.

    Its `finding` may name `{count}`, `{of}` and `{share}`, and is given if that share is `notable`.
    """

    def cases(part: wb.EventLog) -> pl.Series:
        passes = part.events.select(test).to_series() if isinstance(test, pl.Expr) else test(part)
        return part.events["case"].filter(passes)

    return check_rows(log, cases, of, finding, guess, notable)


def check_rows(
    log: Log, cases: Callable[[wb.EventLog], pl.Series], of: int, finding: str, guess: str, notable: float = 0
) -> Check:
    """Return the check that counts some rows, given by their cases. Those are listed unless the `guess` fits."""

    def tally(part: wb.EventLog) -> tuple[int, int]:
        rows = cases(part)
        return len(rows), rows.set_sorted().n_unique()

    count, concerned = map(sum, zip(*log.map(tally), strict=True))
    if not count:
        return Check(of=of)
    if concerned == log.size[0]:
        condition = conditions.word(log, "all")
    elif guess and _selects(log, guess, cases):
        condition = guess
    else:
        condition = wb.conditions.list_cases(log, cases)
    words = finding.format(count=f"{count:,}", of=f"{of:,}", share=format_figure(count / of, "share"))
    return Check(count, of, words if count >= notable * of else None, concerned, condition)


def _selects(log: Log, text: str, cases: Callable[[wb.EventLog], pl.Series]) -> bool:
    """Tell whether a condition selects just the cases of some rows. A partition may lack the times that it needs."""

    def fits(part: wb.EventLog) -> bool:
        if part.cases.is_empty():
            return True
        return condition.verdict(part).holds.arg_true().equals(cases(part).set_sorted().unique())

    try:
        condition = conditions.read_condition(log, text)
        return all(log.map(fits))
    except wb.InputError:
        return False
