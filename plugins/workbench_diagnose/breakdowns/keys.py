"""What a breakdown goes by: which group a case or an event is in, and each group's name and condition."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

import workbench as wb
from workbench import conditions
from workbench.toolkit import duration_unit
from workbench_diagnose.shared.case_values import (
    MAX_CODES,
    event_values,
    first_values,
    is_of_cases_in_effect,
    is_of_events,
)
from workbench_diagnose.shared.logs import Log
from workbench_diagnose.shared.naming import read_named_measure, text_of
from workbench_diagnose.shared.periods import DAYS, suitable_period

MISSING = "(missing)"
FEW_NUMBERS, BANDS = 20, 6
_TRUTH_GROUPS = {
    "yes": "met({0})",
    "no": "broken({0})",
    "(undecided)": "pending({0})",
    "(not concerned)": "not (met({0}) or broken({0}) or pending({0}))",
}


@dataclass(frozen=True, eq=False)
class Key:
    title: str
    subject: str
    """How it stands before a sign. A polars expression cannot."""
    values: Callable[[wb.EventLog], pl.Series]
    per_event: bool
    describe: Callable[[Any], tuple[str, str]]
    """Returns the name and the condition of a value's group."""
    rank: Callable[[Any], Any] | None = None
    """The order of its values, if they have one."""
    period: str = ""
    """The kind of period, if its values follow each other in time."""
    is_variant: bool = False

    @property
    def is_period_of_start(self) -> bool:
        return bool(self.period) and re.sub(r"\W|started", "", self.subject.lower()) == self.period

    def group(self, value: object) -> tuple[str, str]:
        return (MISSING, f"{self.subject} is missing") if value is None else self.describe(value)


def read_key(
    log: Log,
    formula: wb.Formula,
    hours: str | None,
    holidays: tuple[date, ...],
    *,
    bands: int | None,
    of_events: bool,
) -> Key:
    """Return what a text says to group by. `of_events` tells whether the things to be grouped are events."""
    title, formula, measure = read_named_measure(log, formula, hours, holidays)
    subject = subject_of(formula, measure)
    if measure.kind == "time" and isinstance(formula, str):
        period = suitable_period(log, lambda part: measure.values(part).series)
        key = read_key(log, f"{period}({subject})", None, (), bands=bands, of_events=of_events)
        return replace(key, title=f"{period} of {title}")
    if (
        measure.kind == "text"
        and measure.column != "case"
        and (bands or (bands is None and _are_many(log, measure)))
    ):
        measure = as_numbers(log, formula, measure)
    if subject == "resource" and any(log.map(lambda part: part.has_suspensions)):
        subject = "(resource)"  # Without the brackets, all who worked a stretch of an event would count.
    # An attribute that has one value in each case describes the case. What was done and by whom stays with its event.
    may_be_of_cases = not of_events or (is_about_attributes(measure) and not measure.activities)
    per_event = is_of_events(measure) and not (may_be_of_cases and is_of_cases_in_effect(log, measure))
    if measure.condition:
        return _by_truth(title, text_of(formula), measure, per_event and of_events)

    def values(part: wb.EventLog) -> pl.Series:
        series = measure.values(part).series
        return first_values(part, series) if measure.per_event and not per_event else series

    key = Key(
        title, subject, values, per_event, lambda value: (_name(value), conditions.equals(subject, [value]))
    )
    if measure.period:
        rank = wb.calendars.WEEKDAYS.index if measure.period == "weekday" else _itself
        return replace(key, rank=rank, period=measure.period if measure.period in DAYS else "")
    if measure.kind in ("number", "duration"):
        return _by_number(log, replace(key, rank=_itself), measure, bands)
    if measure.kind == "text" and not measure.column and subject:
        return replace(key, describe=lambda code: (code, f"variant = {code}"), is_variant=True)
    return key


def subject_of(formula: wb.Formula, measure: conditions.Measure) -> str:
    """Return a measure as it can stand before a sign: an attribute in quotes, and what has clauses in brackets."""
    if not isinstance(formula, str):
        return ""
    if formula in (measure.column, measure.column.removeprefix("case:")):
        return conditions.quote(formula)
    return f"({formula})" if re.search(r"(?i)\b(with|where|during|except)\b", formula) else formula


def as_numbers(log: Log, formula: wb.Formula, measure: conditions.Measure) -> conditions.Measure:
    """Return a measure of text as one of numbers if it holds nothing else, as the amounts in many files do."""
    if measure.kind == "text" and isinstance(formula, str) and is_about_attributes(measure):
        with suppress(wb.InputError):
            return conditions.read_measure(log, f"{subject_of(formula, measure)} * 1")
    return measure


def is_about_attributes(measure: conditions.Measure) -> bool:
    """Tell whether a measure goes by attributes, rather than by what was done, when or by whom."""
    return bool(measure.attributes) and measure.attributes.isdisjoint(
        ("activity", "resource", "timestamp", "start")
    )


def condition_of(keys: Sequence[Key], values: Sequence[object], of_events: bool) -> str:
    """Return the condition that selects the cases of a group. What it asks of events, one and the same must have."""
    texts = {key: key.group(value)[1] for key, value in zip(keys, values, strict=True)}
    on_events = [key for key in keys if key.per_event]
    has_values = [value is not None for key, value in zip(keys, values, strict=True) if key.per_event]
    is_one_value = has_values == [True] and not on_events[0].rank
    if on_events and not is_one_value and (of_events or any(has_values)):
        event = f"has event with ({conditions.all_of(*(texts.pop(key) for key in on_events))})"
        return conditions.all_of(event, *texts.values())
    return conditions.all_of(*texts.values())


def _by_truth(title: str, text: str, measure: conditions.Measure, per_event: bool) -> Key:
    def of_events(part: wb.EventLog) -> pl.Series:
        return (~event_values(part, measure).fill_null(False)).cast(pl.UInt8)

    def of_cases(part: wb.EventLog) -> pl.Series:
        assert measure.condition
        verdict = measure.condition.verdict(part)
        standing = pl.when(verdict.met).then(0).when(verdict.broken).then(1).when(verdict.pending).then(2)
        return pl.select(standing.otherwise(3)).to_series()

    standings = [("yes", "{0}"), ("no", "not ({0})")] if per_event else list(_TRUTH_GROUPS.items())
    groups = [(name, pattern.format(text)) for name, pattern in standings]
    return Key(title, text, of_events if per_event else of_cases, per_event, groups.__getitem__, _itself)


def _by_number(log: Log, key: Key, measure: conditions.Measure, bands: int | None) -> Key:
    """Return the key as it is if its numbers are few, and else in bands with round limits and about as many each."""
    is_duration, numbers = measure.kind == "duration", key.values
    if is_duration and bands == 0:
        return replace(
            key, describe=lambda seconds: (name := conditions.length(seconds), f"{key.subject} = {name}")
        )
    if bands == 0 or (bands is None and not is_duration and _are_few(log, numbers)):
        return key
    limits = _limits(log, numbers, bands or BANDS)
    unit, size = "", 1
    if is_duration and limits:
        unit, size = duration_unit(limits[len(limits) // 2], measure.in_working_hours)
        limits = sorted({round(_in_digits(limit / size, 2) * size, 6) for limit in limits})

    def shown(limit: float) -> str:
        return f"{limit / size:,.12g}"

    def describe(band: int) -> tuple[str, str]:
        written = conditions.length if is_duration else conditions.literal
        low, high = limits[max(band - 1, 0) : band], limits[band : band + 1]
        tests = [f"{key.subject} >= {written(limit)}" for limit in low]
        tests += [f"{key.subject} < {written(limit)}" for limit in high]
        if not tests or (is_duration and not high):  # An open case exceeds a length before it has one.
            tests.append(f"{key.subject} is not missing")
        words = [*map(shown, low), *(f"under {shown(limit)}" for limit in high)]
        name = f"{' to '.join(words)} {unit}".strip() + ("" if high else " or more")
        return name if words else "any", " and ".join(tests)

    def values(part: wb.EventLog) -> pl.Series:
        series = numbers(part).cast(pl.Float64)
        return pl.Series(np.searchsorted(limits, series.to_numpy(), "right")).set(series.is_null(), None)

    return replace(key, values=values, describe=describe)


def _tallied(log: Log, values: Callable[[wb.EventLog], pl.Series]) -> pl.DataFrame:
    parts = log.map(lambda part: values(part).drop_nulls().alias("value").value_counts())
    return pl.concat(parts, how="vertical_relaxed").group_by("value").sum().sort("value")


def _are_many(log: Log, measure: conditions.Measure) -> bool:
    """Tell whether an attribute has more values than a code would."""
    if not is_about_attributes(measure):
        return False
    some = log.map(lambda part: measure.values(part).series.unique().head(MAX_CODES + 1))
    return pl.concat(some).n_unique() > MAX_CODES


def _are_few(log: Log, numbers: Callable[[wb.EventLog], pl.Series]) -> bool:
    """Tell whether numbers are few, or whole with a few making up nearly all: codes or counts, which bands blur."""
    if max(log.map(lambda part: numbers(part).drop_nulls().n_unique())) > MAX_CODES:
        return False
    tally = _tallied(log, numbers)
    is_concentrated = tally["count"].top_k(10).sum() >= 0.95 * int(tally["count"].sum())
    return tally.height <= FEW_NUMBERS or (is_concentrated and wb.columns.is_whole(tally["value"]))


def _limits(log: Log, numbers: Callable[[wb.EventLog], pl.Series], bands: int) -> list[float]:
    """Return quantiles in as few digits as keep most of them apart."""
    tally = _tallied(log, lambda part: numbers(part).cast(pl.Float64).round_sig_figs(4))
    tally = tally.filter(pl.col("value").is_finite())
    if tally.height < 2:
        return []
    values, shares = tally["value"].to_numpy(), (tally["count"].cum_sum() / tally["count"].sum()).to_numpy()
    quantiles = values[np.searchsorted(shares, np.arange(1, bands) / bands, "right").clip(1, len(values) - 1)]
    for digits in (2, 3, 4):
        limits = sorted({_in_digits(quantile, digits) for quantile in quantiles})
        if len(limits) >= 0.8 * len(set(quantiles)):
            break
    return limits


def _in_digits(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")


def _name(value: object) -> str:
    return conditions.literal(value) if isinstance(value, int | float) else str(value)


def _itself(value: Any) -> Any:
    return value
