"""When a process changed, and what changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import polars as pl

import workbench as wb
from workbench import charts, theme
from workbench.toolkit import content_without
from workbench_diagnose.changes.case_order import CaseOrder
from workbench_diagnose.changes.details import Detail, course, details_of, moment_of, sentence
from workbench_diagnose.changes.grouping import Change, find_changes, worth_listing
from workbench_diagnose.changes.signals import MIN_SIGNAL_CASES, Signal, measure_signals, process_signals

MAX_PANELS = 6

ROLES: dict[str, wb.Role] = {"time": "time", "earliest": "time", "latest": "time"}
ROLES |= dict.fromkeys(["change", "rank", "position", "cases_before", "cases_after"], "count")
ROLES |= dict.fromkeys(["what", "gradual", "kind", "figure", "unit"], "text")
ROLES |= dict.fromkeys(["before_condition", "after_condition"], "condition")
ROLES |= dict.fromkeys(["before", "after", "value"], "number")


@wb.stored("workbench_diagnose.Drift")
@dataclass(frozen=True, eq=False)
class Drift(wb.Result):
    """The changes of a process. A `position` counts the cases before it, and durations are in seconds."""

    findings: tuple[str, ...]
    cases: int
    changes: pl.DataFrame
    """In order, each with `what` changed and the cases between it and its neighbours. `rank` 1 matters most."""
    details: pl.DataFrame
    """For each `change`, the figures that moved most, with their values `before` and `after` in their `unit`."""
    courses: pl.DataFrame
    """The `value` of each charted `figure` along the log."""

    content = content_without("courses")

    def view(self) -> list[wb.Block]:
        is_timed = self.changes["time"].count() > 0
        hidden: tuple[str, ...] = ("what", "earliest", "latest", "before_condition", "after_condition")
        hidden = hidden if is_timed else (*hidden, "time")
        blocks: list[wb.Block] = [
            wb.Facts({"Changes": self.changes.height, "Cases": self.cases}),
            *map(wb.Note, self.findings),
        ]
        if self.courses.height:
            panels = [self._panel(rows, is_timed) for rows in self.courses.partition_by("figure")]
            blocks.append(wb.Chart("The figures that changed", charts.stacked(*panels), id="courses"))
        return [
            *blocks,
            wb.Table("Changes", self.changes, id="changes", roles=ROLES, hidden=hidden),
            self._details(),
        ]

    def _details(self) -> wb.Table:
        """Shares and times need columns of their own, since a column has one unit."""
        rows, roles = self.details.select("change", "figure"), dict(ROLES)
        unused: list[str] = []
        for unit, name in (
            ("share", "share"),
            ("duration", "time"),
            ("working_time", "work"),
            ("estimate", "value"),
        ):
            sides = {
                f"{name}_{side}": pl.when(pl.col("unit") == unit).then(side) for side in ("before", "after")
            }
            rows = rows.hstack(self.details.select(**sides))
            roles |= dict.fromkeys(sides, unit)  # type: ignore[arg-type]
            if unit not in self.details["unit"]:
                unused += sides
        return wb.Table("What changed", rows, id="details", roles=roles, hidden=tuple(unused))

    def _panel(self, rows: pl.DataFrame, is_timed: bool) -> charts.Spec:
        """Return a figure's course, with the changes that it has a part in marked more strongly than the others."""
        figure, unit = rows["figure"][0], rows["unit"][0]
        x = charts.Axis("time") if is_timed else charts.Axis("position", "Cases", "count", scale="tight")
        y = charts.Axis("value", {"share": "Share", "estimate": "Value"}.get(unit, "Time"), unit)
        is_own = pl.col("change").is_in(self.details.filter(figure=figure)["change"].implode())
        own = self.changes.filter(is_own)
        extent = self.courses.filter(
            pl.col("position").is_in(self.courses["position"].sort()[[0, -1]].implode())
        )
        return charts.panel(
            charts.marks("rule", extent, x, opacity=0),  # Gives all panels one axis.
            charts.marks("rule", self.changes.filter(~is_own), x, colour=theme.GREY, strokeDash=[2, 3]),
            charts.marks("line", rows, x, y),
            charts.marks("rule", own, x, colour=theme.RED),
            charts.marks("text", own, x, text="change", colour=theme.RED, dy=-48),
            height=110,
            title=figure,
        )


@wb.analyser
def drift(
    log: wb.EventLog,
    *,
    measure: wb.Formula | None = None,
    hours: str | None = None,
    holidays: tuple[date, ...] = (),
) -> Drift:
    """Find when the process changed and what changed, in the order of work and in its times.

    Cases are taken by their starts, or else in the order of the file. A change must be beyond chance, large enough to
    matter, and more than a daily or weekly rhythm, a queue's ups and downs, or an effect of the log's two ends.

    Args:
        log: An event log.
        measure: Watch this measure or rule instead, such as "time from A to B" or "B within 2d of A".
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.
    """
    order = CaseOrder.of(log, wb.Timing.if_timed(log, hours, holidays))
    watched = None if measure is None else wb.conditions.read_measure(log, measure, hours, holidays)
    if watched and watched.kind == "time":
        raise wb.InputError("A point in time cannot be watched. Give a length, such as 'time from A to B'.")
    found: list[Change] = []
    usable = int(order.is_usable.sum()) if log.events.height and len(order) > 1 else 0
    if usable >= MIN_SIGNAL_CASES:
        found = find_changes(order, measure_signals(order, watched) if watched else process_signals(order))

    ranked = worth_listing(found)
    listed = sorted(ranked, key=lambda change: change.position)
    bounds = [0, *(change.position for change in listed), len(order)]
    sides = list(zip(bounds, bounds[1:], bounds[2:], strict=False))
    details = [details_of(change, own) for change, own in zip(listed, sides, strict=True)]
    ranks = [ranked.index(change) + 1 for change in listed]
    changes = _changes(order, listed, ranks, sides, details)
    leading = [own[0].signal for _, own in sorted(zip(ranks, details, strict=True), key=lambda pair: pair[0])]
    timed = [detail.signal for own in details for detail in own[1:2] if detail.adds_to(own[0])]
    return Drift(
        tuple(_findings(changes, len(order), usable, watched is not None)),
        log.cases.height,
        changes,
        _details(details),
        _courses(order, list(dict.fromkeys(leading + timed))[:MAX_PANELS]),
        notes=tuple(_notes(order, len(found) - len(listed), bool(listed))),
    )


def _changes(
    order: CaseOrder,
    changes: list[Change],
    ranks: list[int],
    sides: list[tuple[int, int, int]],
    details: list[list[Detail]],
) -> pl.DataFrame:
    time = pl.Datetime("us", order.log.timezone)
    schema: dict[str, Any] = {"change": pl.Int64, "time": time, "position": pl.Int64, "what": pl.String}
    schema |= {"rank": pl.Int64, "gradual": pl.Boolean, "earliest": time, "latest": time}
    schema |= {"cases_before": pl.Int64, "cases_after": pl.Int64}
    schema |= {"before_condition": pl.String, "after_condition": pl.String}
    rows = []
    for at, (change, (first, cut, stop)) in enumerate(zip(changes, sides, strict=True)):
        clearest = change.shifts[0]
        row: dict[str, Any] = {"change": at + 1, "time": order.time_at(cut), "position": cut}
        row |= {"what": sentence(moment_of(order, clearest), details[at]), "gradual": clearest.is_gradual}
        row |= {"earliest": order.time_at(clearest.earliest), "latest": order.time_at(clearest.latest)}
        for side, (low, high) in (("before", (first, cut)), ("after", (cut, stop))):
            row |= {f"cases_{side}": high - low, f"{side}_condition": order.condition(low, high)}
        rows.append(row | {"rank": ranks[at]})
    return pl.DataFrame(rows, schema)


def _details(details: list[list[Detail]]) -> pl.DataFrame:
    schema: dict[str, Any] = {"change": pl.Int64, "kind": pl.String, "figure": pl.String, "unit": pl.String}
    schema |= {"before": pl.Float64, "after": pl.Float64}
    rows = [
        (number, detail.signal.kind, detail.signal.title, detail.signal.role, detail.before, detail.after)
        for number, own in enumerate(details, 1)
        for detail in own
    ]
    return pl.DataFrame(rows, schema, orient="row")


def _courses(order: CaseOrder, signals: list[Signal]) -> pl.DataFrame:
    schema: dict[str, Any] = {"figure": pl.String, "unit": pl.String, "position": pl.Int64}
    schema |= {"time": pl.Datetime("us", order.log.timezone), "value": pl.Float64}
    rows = [
        (signal.title, signal.role, position, order.time_at(position), value)
        for signal in signals
        for position, value in course(signal)
    ]
    return pl.DataFrame(rows, schema, orient="row")


def _findings(changes: pl.DataFrame, cases: int, usable: int, has_measure: bool) -> Iterator[str]:
    subject = "The measure" if has_measure else "The process"
    if usable < MIN_SIGNAL_CASES:
        yield f"There are too few cases to tell a change from chance. It takes {MIN_SIGNAL_CASES} whole ones."
    elif changes.is_empty():
        yield f"{subject} shows no lasting change beyond its usual ups and downs in {cases:,} cases."
    elif changes.height > 1:
        largest = int(np.argmin(changes["rank"].to_numpy())) + 1
        yield f"{subject} changed {changes.height} times in {cases:,} cases. Change {largest} matters most."
        yield from (f"{number}. {what}" for number, what in changes.select("change", "what").iter_rows())
    else:
        yield changes["what"][0]


def _notes(order: CaseOrder, unlisted: int, has_changes: bool) -> Iterator[str]:
    log = order.log
    yield from order.timing.notes if order.timing else ()
    yield from log.open_notes
    if order.starts is None:
        yield "No starts tell the order of the cases, so they are taken in the order of the file."
    elif has_changes:
        yield (
            "Dates are those on which the cases started. "
            "Each figure leaves out the cases that the log's beginning or end would distort."
        )
    if untimed := log.cases.height - len(order):
        yield f"{untimed:,} case(s) have no time, and are left out."
    if unlisted:
        yield f"{unlisted:,} smaller change(s) are not listed. Filter the log to a period to see more of it."
