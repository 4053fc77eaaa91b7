"""From tallies to the table of a breakdown: each group's name, figures and conditions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import polars as pl

from workbench import conditions
from workbench_diagnose.breakdowns.estimates import Bounds, Distribution
from workbench_diagnose.breakdowns.keys import Key, condition_of
from workbench_diagnose.breakdowns.quantities import Quantity
from workbench_diagnose.breakdowns.tallies import Tally
from workbench_diagnose.shared.counting import listing_condition
from workbench_diagnose.shared.logs import Log
from workbench_diagnose.shared.shares import MAX_UNDECIDED, Direction, differs, wilson_interval

Statistic = Literal["median", "mean", "p90", "total", "rate", "count"]
Row = dict[str, Any]

CASE_COUNTS: tuple[str, ...] = ("measured", "pending", "met")
SCHEMA: dict[str, Any] = {"group": pl.String, "subgroup": pl.String, "cases": pl.Int64}
SCHEMA |= dict.fromkeys(("events", *CASE_COUNTS), pl.Int64) | dict.fromkeys(
    ("value", "low", "high"), pl.Float64
)
SCHEMA |= {"differs": pl.String, "too_recent": pl.Boolean}
SCHEMA |= dict.fromkeys(("median", "mean", "total", "share"), pl.Float64)
SCHEMA |= dict.fromkeys(("condition", *(f"{name}_condition" for name in CASE_COUNTS)), pl.String)


@dataclass(frozen=True, eq=False)
class Question:
    """What a breakdown asks."""

    log: Log
    quantity: Quantity
    keys: Sequence[Key]
    statistic: Statistic
    in_hours: Callable[[str], str]
    """Adds the working hours to a condition."""

    @property
    def needs_ids(self) -> bool:
        """Whether a polars expression leaves no way to select a group's cases but to list them."""
        return not all((*self.quantity.selections.values(), *(key.subject for key in self.keys)))


def tables_of(question: Question, groups: Tally, whole: Tally) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return a row for each group, and the one for the whole log."""
    counts, everything = next(whole.groups(), ({"cases": 0, "total": 0, "cases_ids": []}, None))
    overall = _row(question, (), counts, everything)
    distributions = [
        (row, distribution, _is_too_recent(question, row, groups.too_recent_from))
        for row, distribution in groups.groups()
        if distribution or not question.quantity.per_event
    ]
    compared = [
        distribution for _, distribution, is_recent in distributions if distribution and not is_recent
    ]
    if everything and compared and groups.too_recent_from:
        # Beside the quick cases of the recent periods, all others would look slow.
        columns = zip(*((one.values, one.is_open, one.counts) for one in compared), strict=True)
        values, is_open, weights = map(np.concatenate, columns)
        everything = replace(everything, values=values, is_open=is_open, counts=weights)
    compare = _comparison(question, everything, overall, len(compared))
    rows: list[Row] = []
    for counts, distribution, is_recent in distributions:
        row = _row(question, question.keys, counts, distribution)
        direction = compare(distribution, row["value"]) if distribution and not is_recent else None
        rows.append(row | {"differs": direction, "too_recent": is_recent, "order": _order(question, counts)})
    if question.statistic != "rate" and overall["total"] and all((row["total"] or 0) >= 0 for row in rows):
        for row in (*rows, overall):
            row["share"] = (row["total"] or 0) / overall["total"]
    rows.sort(key=lambda row: (row["order"], row["group"], row["subgroup"] or ""))
    schema = {name: dtype for name, dtype in SCHEMA.items() if name != "subgroup" or len(question.keys) > 1}
    return pl.DataFrame(rows, schema), pl.DataFrame([overall], schema)


def _is_too_recent(question: Question, counts: Row, first: str | None) -> bool:
    keys = zip(question.keys, (counts["group"], counts["subgroup"]), strict=False)
    if first is None or question.statistic in ("total", "count"):
        return False
    return any(key.is_period_of_start and str(value or "") >= first for key, value in keys)


def _row(question: Question, keys: Sequence[Key], counts: Row, distribution: Distribution | None) -> Row:
    quantity, values = question.quantity, [counts[name] for name in ("group", "subgroup")[: len(keys)]]
    names = [key.group(value)[0] for key, value in zip(keys, values, strict=True)] or ["All"]
    row = dict.fromkeys(SCHEMA) | {name: counts.get(name) for name in ("cases", "events", *CASE_COUNTS)}
    row |= dict(zip(("group", "subgroup"), names, strict=False))
    if question.needs_ids:
        row["condition"] = listing_condition(question.log, counts["cases_ids"]) if keys else "all"
        row |= {
            f"{name}_condition": listing_condition(question.log, counts.get(f"{name}_ids", []))
            for name in quantity.selections
        }
    else:
        group = condition_of(keys, values, quantity.per_event) if keys else ""
        for name, text in {"": "", **quantity.selections}.items():
            row[f"{name}_condition".lstrip("_")] = question.in_hours(conditions.all_of(group, text))
    row["total"] = counts["total"] if distribution or counts["total"] else None
    if question.statistic in ("total", "count"):
        row["value"] = row["total"]
    if distribution and question.statistic != "count":
        if quantity.role != "share":
            row |= {"median": distribution.median, "mean": distribution.mean}
        if question.statistic != "total":
            row["value"], (row["low"], row["high"]) = _estimate(question.statistic, distribution)
        if any(key.period for key in keys) and distribution.undecided > MAX_UNDECIDED:
            row |= dict.fromkeys(
                ("median", "mean") if question.statistic == "total" else ("median", "mean", "value")
            )
            if question.statistic != "rate":
                row |= {"low": None, "high": None}
    return row


def _estimate(statistic: Statistic, distribution: Distribution) -> tuple[float | None, Bounds]:
    if statistic == "rate":
        return distribution.mean, wilson_interval(distribution.above(0.5))
    if statistic == "mean":
        return distribution.mean, distribution.mean_bounds()
    share, value = (
        (0.5, distribution.median) if statistic == "median" else (0.9, distribution.curve.within(0.9))
    )
    return value, (None, None) if value is None else distribution.quantile_bounds(share, value)


def _comparison(
    question: Question, whole: Distribution | None, overall: Row, groups: int
) -> Callable[[Distribution, float | None], Direction | None]:
    """Return what tells whether a group differs: by its share of values above the overall figure.

    That is Mood's test. It holds for any shape of the values, so one freak case cannot make a small group stand out.
    """
    usual = overall["value"]
    if whole is None or usual is None or question.statistic in ("total", "count"):
        return lambda distribution, value: None
    limit = whole.dividing_limit(usual) if question.statistic != "p90" else usual
    share = whole.above(limit)

    def compare(distribution: Distribution, value: float | None) -> Direction | None:
        direction = differs(distribution.above(limit), share, groups)
        if value is None:  # Its open cases may have lasted long enough to tell all the same.
            return direction if direction == "higher" and distribution.is_open.any() else None
        return direction if (value > usual if direction == "higher" else value < usual) else None

    return compare


def _order(question: Question, counts: Row) -> tuple[Any, ...]:
    """Return a group's sort key. Numbers and periods keep their order, and other groups come largest first."""
    size = counts["total"] if question.statistic == "total" else _size(counts)
    places = [
        (1, 0) if value is None else (0, key.rank(value))
        for key, value in zip(question.keys, (counts["group"], counts["subgroup"]), strict=False)
        if key.rank
    ]
    if len(places) == 1 and len(question.keys) == 2 and question.keys[1].rank:
        return str(counts["group"]), *places
    return *places, -round(size or 0, 6)


def _size(counts: Row) -> int:
    return int(next(counts[name] for name in ("events", "measured", "cases") if name in counts))
