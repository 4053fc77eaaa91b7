"""What a breakdown shows, in sentences."""

from collections.abc import Iterator, Mapping, Sequence
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import polars as pl

import workbench as wb
from workbench.toolkit import counted, duration_unit, format_figure
from workbench_diagnose.breakdowns.keys import MISSING
from workbench_diagnose.shared.periods import DURATIONS
from workbench_diagnose.shared.recency import too_recent
from workbench_diagnose.shared.shares import MAX_UNDECIDED, unconcerned

if TYPE_CHECKING:
    from workbench_diagnose.breakdowns.result import Breakdown

Row = Mapping[str, Any]

MAX_NAMED = 3
"""How many of the higher groups are named, and how many of the lower."""
MIN_GAP = 0.05
"""A group that is nearly the whole log differs from the rest, but little from the overall figure: others come first."""


def findings_of(result: "Breakdown") -> Iterator[str]:
    """Yield the overall figure, the group with the largest part of a total, and the groups that differ."""
    groups = result.groups
    yield _overall(result)
    adds_up = result.statistic in ("total", "count")
    if (adds_up or result.unit == "event") and groups["share"].count() > 1:
        row = groups.row(groups["total"].arg_max() or 0, named=True)
        amount = (
            counted(row["cases"], "case")
            if result.statistic == "count"
            else format_figure(row["total"], result.role)
        )
        share = format_figure(row["share"], "share")
        yield f"The most falls to {_label(result, row)}: {amount} in total, or {share} of all."
    if result.by and result.value is not None and not adds_up:
        yield from _differences(result, result.value)
    if result.by and (early := groups.filter(pl.col("value").is_null(), pl.col("pending") > 0).height):
        yield f"For {counted(early, 'group')} it is too early to tell, since too many cases are still open."
    if result.over_time and (recent := groups.filter("too_recent")[result.over_time]).len():
        yield too_recent(str(recent.min()))


def _overall(result: "Breakdown") -> str:
    row = result.overall.row(0, named=True)
    value, pending = row["value"], row["pending"]
    if result.statistic == "count":
        groups = f" in {counted(result.groups.height, 'group')}" if result.by else ""
        return f"The log has {counted(row['cases'], 'case')}{groups}."
    if value is None and pending:
        return f"It is too early to tell the {result.title}: {pending:,} of {row['cases']:,} cases are still open."
    if value is None:
        return f"Nothing in the log has a value for '{result.measure}'."
    figure, size = format_figure(value, result.role), _size(result, row)
    text = f"The {result.title} is {figure}, over {size}."
    if result.statistic == "rate":
        text = f"'{result.measure}' holds for {row['total']:,.0f} of {size} ({figure})."
        if result.unit == "case":
            text += unconcerned(row["cases"] - row["measured"] - pending, row["cases"])
    if not pending:
        return text
    if result.statistic == "total":
        return f"{text} That is so far: {pending:,} of them are still open."
    if result.role in DURATIONS and result.measure == "duration":
        return f"{text} It also allows for the {pending:,} that are still open."
    if result.role in DURATIONS:
        return f"{text} Another {pending:,} are still open, and count only if that time is running for them."
    text += f" For another {pending:,} it is not yet known"
    if result.statistic == "rate" and pending > MAX_UNDECIDED * (pending + row["measured"]):
        low, high = ((row["met"] + more) / (row["measured"] + pending) for more in (0, pending))
        return f"{text}, so it may end anywhere from {' to '.join(_figures([low, high], 'share'))}."
    return f"{text}."


def _differences(result: "Breakdown", overall: float) -> Iterator[str]:
    groups = result.groups
    unnamed = differing = groups["differs"].count()
    scale = min(overall, 1 - overall) if result.statistic == "rate" else abs(overall)
    is_notable = ((pl.col("value") - overall).abs() > MIN_GAP * scale).fill_null(True)
    is_slight = groups.drop_nulls("differs").filter(is_notable).is_empty()
    for direction, bound in (("higher", "low"), ("lower", "high")):
        # By the near end of the interval, so that a sure difference comes before a small group's larger one.
        rows = groups.filter(is_notable | is_slight, differs=direction).sort(
            pl.coalesce(bound, "value"), descending=direction == "higher", maintain_order=True
        )
        for row in rows.head(MAX_NAMED).iter_rows(named=True):
            unnamed -= 1
            word = (
                {"higher": "longer", "lower": "shorter"}[direction] if result.role in DURATIONS else direction
            )
            word += " than for the others" if is_slight else ""
            yield f"For {_label(result, row)} it is {word}: {_against(result, row, overall)}."
    if unnamed:
        yield f"In all, {differing:,} of the {groups.height:,} groups differ by more than chance explains."
    if not differing and (compared := groups.filter(~pl.col("too_recent"))["value"].count()) > 1:
        yield f"None of the {compared:,} groups differs from the others by more than chance explains."


def _against(result: "Breakdown", row: Row, overall: float) -> str:
    if row["value"] is None:
        usual = format_figure(overall, result.role)
        return f"{row['pending']:,} of its cases are still open, many for longer than the usual {usual}"
    bounds = [] if None in (row["low"], row["high"]) else [row["low"], row["high"]]
    own, usual, *likely = _figures([row["value"], overall, *bounds], result.role)
    sureness = f"; likely {' to '.join(likely)}" if len(set(likely)) == 2 else ""
    still_open = f", and {row['pending']:,} still open" if row["pending"] else ""
    return f"{own} against {usual} overall ({_size(result, row)}{still_open}{sureness})"


def _figures(values: Sequence[float], role: wb.Role) -> list[str]:
    """Return figures that are to be compared: durations in one unit, unless the first two are far apart."""
    small, large = sorted(map(abs, values[:2]))
    if role not in DURATIONS or large > 20 * small:
        return [format_figure(value, role) for value in values]
    unit, seconds = duration_unit(small, role == "working_time")
    return [f"{format_figure(value / seconds, 'estimate')} {unit}" for value in values]


def _size(result: "Breakdown", row: Row) -> str:
    """Return on how many cases or events a row's figure rests."""
    if result.unit == "event":
        return counted(row["events"], "event")
    return counted(row["measured"] + (row["pending"] if result.statistic == "total" else 0), "case")


def _label(result: "Breakdown", row: Row) -> str:
    parts = []
    for title, column in zip(result.by, ("group", "subgroup"), strict=False):
        name = row[column]
        if "activities" in row and name.startswith("#"):
            name = shorten(" → ".join(row["activities"] or ()), 150, placeholder=" …")
        parts.append(f"{title} {name}" if name == MISSING else f"{title} '{name}'")
    return " with ".join(parts)
