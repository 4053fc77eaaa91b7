"""The measures of the language: each function makes one from its parts."""

import operator
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, cast

import polars as pl

from workbench.errors import InputError
from workbench.model.calendars import wall_times
from workbench.model.log import EventLog
from workbench.model.partitions import PartitionedLog
from workbench.toolkit.conditions.formulas import Kind, Measure, Selection, Values
from workbench.toolkit.conditions.scope import Scope, in_zone, only

_VALUE = pl.col("value")
AGGREGATES = {"first": _VALUE.first(), "last": _VALUE.last(), "min": _VALUE.min(), "max": _VALUE.max()}
AGGREGATES |= {"sum": _VALUE.sum(), "mean": _VALUE.mean(), "count": pl.len(), "distinct": _VALUE.n_unique()}
_TIME = _VALUE.dt
PERIODS: dict[str, tuple[Kind, pl.Expr]] = {
    "year": ("number", _TIME.year().cast(pl.Int64)),
    "quarter": ("text", pl.format("{}-Q{}", _TIME.year(), _TIME.quarter())),
    "month": ("text", _TIME.strftime("%Y-%m")),
    "week": ("text", _TIME.strftime("%G-W%V")),
    "day": ("text", _TIME.strftime("%Y-%m-%d")),
    "weekday": ("text", _TIME.strftime("%A")),
    "hour": ("number", _TIME.hour().cast(pl.Int64)),
}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
ARITHMETIC_KINDS: dict[tuple[Kind, str, Kind], Kind] = {
    **{("number", sign, "number"): "number" for sign in "+-*/"},
    **{(kind, sign, "duration"): kind for sign in "+-" for kind in ("duration", "time")},
    **{("duration", sign, "number"): "duration" for sign in "*/"},
    ("number", "*", "duration"): "duration",
    ("duration", "/", "duration"): "number",
    ("time", "-", "time"): "duration",
}


def kind_of(dtype: pl.DataType) -> Kind:
    if dtype == pl.Boolean:
        return "truth"
    if dtype in (pl.Date, pl.Datetime):
        return "time"
    if dtype == pl.Duration:
        return "duration"
    return "number" if dtype.is_numeric() else "text"


def plain(column: pl.Series, zone: str) -> pl.Series:
    """Return a column in the one type that its kind has. Whole numbers stay whole."""
    match kind_of(column.dtype):
        case "time" if getattr(column.dtype, "time_zone", None):
            return column.dt.convert_time_zone(zone).dt.cast_time_unit("us")
        case "time":
            return in_zone(column.cast(pl.Datetime("us")), zone)
        case "duration":
            return column.dt.total_seconds(fractional=True).round(6)
        case "number" if column.dtype == pl.Float32:
            return column.cast(pl.String).cast(pl.Float64).fill_nan(None)  # So that its 0.1 stays 0.1.
        case "number" if column.dtype.is_integer():
            return column if column.dtype == pl.UInt64 else column.cast(pl.Int64)
        case "number":
            return column.cast(pl.Float64).fill_nan(None)
        case "text":
            return column.cast(pl.String)
    return column


def column_of(log: EventLog, name: str) -> pl.Series:
    """Return the column of the events or of the cases that `to_polars` calls so."""
    if name != "case" and name in log.events.columns:
        return log.events[name]
    return log.cases[name.removeprefix("case:")]


def case_column(log: EventLog, name: str) -> pl.Series:
    """Return for each case its own attribute, or that of its first event."""
    column = column_of(log, name)
    if name == "case" or name not in log.events.columns:
        return column
    return column.gather(only(pl.Series(log.lengths > 0), pl.Series(log.offsets[:-1])))


def event_attribute(name: str, kind: Kind) -> Measure:
    def evaluate(scope: Scope) -> Values:
        return Values(plain(column_of(scope.log, name), scope.log.timezone))

    return Measure(kind, evaluate, per_event=True, column=name)


def case_attribute(name: str, kind: Kind, provisional: Collection[object]) -> Measure:
    """Return an attribute of a case, or one that all its events repeat. An open case's may be a `provisional` value."""

    def evaluate(scope: Scope) -> Values:
        series = plain(case_column(scope.log, name), scope.log.timezone)
        if not provisional:
            return Values(series)
        is_provisional = series.is_in(list(provisional), nulls_equal=True)
        return Values(series, ~(scope.log.is_open & is_provisional))

    return Measure(kind, evaluate, column=name)


def constant(kind: Kind, value: float) -> Measure:
    return Measure(kind, lambda scope: Values(pl.Series([value]).new_from_index(0, scope.log.cases.height)))


def as_numbers(text: Measure) -> Measure:
    def evaluate(scope: Scope) -> Values:
        values = text.evaluate(scope)
        return Values(
            values.series.str.strip_chars().cast(pl.Float64, strict=False).fill_nan(None), values.final
        )

    return Measure("number", evaluate, per_event=text.per_event)


def midnight(time: Measure) -> Measure:
    def evaluate(scope: Scope) -> Values:
        def of(times: pl.Series) -> pl.Series:
            return plain(wall_times(times).dt.date(), scope.log.timezone)

        values = time.evaluate(scope)
        return Values(
            of(values.series), values.final, None if values.at_least is None else of(values.at_least)
        )

    return replace(time, evaluate=evaluate)


def period(name: str, time: Measure) -> Measure:
    kind, label = PERIODS[name]

    def evaluate(scope: Scope) -> Values:
        values = time.evaluate(scope)
        shown = wall_times(values.series)
        if name == "hour":
            return Values(shown.to_frame("value").select(label).to_series(), values.final)
        days = shown.dt.date().to_physical()
        first, last = (cast(int, extreme or 0) for extreme in (days.min(), days.max()))
        if last - first >= len(days):
            return Values(days.cast(pl.Date).to_frame("value").select(label).to_series(), values.final)
        calendar = pl.select(value=pl.int_range(first, last + 1).cast(pl.Date))  # Spelling a date is slow.
        return Values(calendar.select(label).to_series().gather(days - first), values.final)

    return Measure(kind, evaluate, per_event=time.per_event, period=name)


def in_scope(measure: Measure, change: Callable[[Scope], Scope]) -> Measure:
    return replace(measure, evaluate=lambda scope: measure.evaluate(change(scope)))


def on_events(measure: Measure, scope: Scope) -> pl.Series:
    """Return a measure's value for each event, be it the event's or its case's."""
    series = measure.evaluate(scope).series
    return series if measure.per_event else scope.of_events(series)


def restricted(measure: Measure, selection: Selection) -> Measure:
    def evaluate(scope: Scope) -> Values:
        return Values(only(selection(scope), on_events(measure, scope)))

    return replace(measure, evaluate=evaluate, per_event=True, selection=None)


def aggregate(name: str, measure: Measure) -> Measure:
    is_count = name in ("count", "distinct")

    def evaluate(scope: Scope) -> Values:
        values, is_open = measure.evaluate(scope).series, scope.log.is_open
        series = scope.by_case(values if measure.per_event else scope.of_events(values), AGGREGATES[name])
        if is_count or name == "sum":
            series = series.cast(pl.Int64 if is_count else series.dtype).fill_null(0)
        if series.dtype.is_float() and name in ("sum", "mean"):
            series = _without_noise(series)
        final = ~is_open | series.is_not_null() if name == "first" else ~is_open
        never_shrinks = (
            is_count or name == "max" or (name == "sum" and not (values.cast(pl.Float64) < 0).any())
        )
        return Values(series, final, only(is_open, series) if never_shrinks else None)

    if is_count:
        return Measure("number", evaluate)
    if name in ("sum", "mean"):
        return Measure("number" if measure.kind == "truth" else measure.kind, evaluate)
    return Measure(measure.kind, evaluate, column=measure.column, period=measure.period)


def count(selection: Selection) -> Measure:
    marks = Measure("truth", lambda scope: Values(only(chosen := selection(scope), chosen)), per_event=True)
    return aggregate("count", marks)


def paired(left: Measure, right: Measure, scope: Scope) -> tuple[Values, Values]:
    """Return two measures' values side by side. At an event that has only one of them, the other is its latest."""
    if not (left.per_event or right.per_event):
        return left.evaluate(scope), right.evaluate(scope)
    rows = pl.DataFrame({"left": on_events(left, scope), "right": on_events(right, scope)})
    if left.per_event and right.per_event:
        has_one = pl.any_horizontal(pl.all().is_not_null())
        rows = rows.select(pl.when(has_one).then(pl.all().forward_fill().over(scope.log.events["case"])))
    return Values(rows["left"]), Values(rows["right"])


def both_final(first: Values, second: Values) -> pl.Series | None:
    if first.final is None or second.final is None:
        return second.final if first.final is None else first.final
    return first.final & second.final


def arithmetic(left: Measure, sign: str, right: Measure) -> Measure:
    kind = ARITHMETIC_KINDS[left.kind, sign, right.kind]

    def evaluate(scope: Scope) -> Values:
        first, second = paired(left, right, scope.on(right.clock) if kind == "duration" else scope)
        if right.kind == "time":
            series = scope.seconds(second.series, first.series)
        elif kind == "time":
            series = scope.on(right.clock).after(first.series, second.series * (1 if sign == "+" else -1))
        else:
            series = _ARITHMETIC[sign](first.series.cast(pl.Float64), second.series.cast(pl.Float64))
            series = _without_noise(only(series.is_finite(), series))
        return Values(series, both_final(first, second))

    clock = (left.clock or right.clock) if kind == "duration" else None
    column = left.column if kind == "time" and right.clock == "days" else ""  # Days after a date are a date.
    return Measure(kind, evaluate, per_event=left.per_event or right.per_event, clock=clock, column=column)


def _without_noise(numbers: pl.Series) -> pl.Series:
    """Return sums as people work them out, for whom 0.1 + 0.2 is 0.3."""
    return numbers.round(9)


def _so_far(scope: Scope) -> pl.Series:
    """Return the seconds from each case's start to its end or, if it is open, until now."""
    end = scope.now.zip_with(scope.log.is_open, scope.case_times("end"))
    return scope.seconds(scope.case_times("start"), end).clip(0)


def _duration(scope: Scope) -> Values:
    seconds, is_open = _so_far(scope), scope.log.is_open
    return Values(only(~is_open, seconds), ~is_open, only(is_open, seconds))


def _work(scope: Scope) -> pl.Series:
    if "start" not in scope.log.events.columns:
        raise InputError("The work on an event needs its start, and the log has none.")
    return scope.timing.event_work().round(6)


def _queue(scope: Scope) -> pl.Series:
    events, zone = scope.log.events, scope.log.timezone
    if EventLog.QUEUED not in events.columns:
        raise InputError("The time in a queue needs schedule or assign events, and the log has none.")
    starts = scope.timing.events["start"]
    if "start" in events.columns:  # One that only has its end may have begun at any time.
        starts = only(events["start"].is_not_null() | scope.log.is_running, starts)
    return scope.seconds(plain(events[EventLog.QUEUED], zone), starts).clip(0)


def _position(scope: Scope) -> Values:
    if PartitionedLog.FIRST_ROW in scope.log.cases.columns:
        raise InputError("On a cluster, cases have no position.")
    return Values(pl.int_range(1, scope.log.cases.height + 1, eager=True))


def _neighbour(scope: Scope, step: int) -> pl.Series:
    case, activity = scope.log.events["case"], scope.log.events["activity"].cast(pl.String)
    return only(case == case.shift(step), activity.shift(step))


def _of_events(kind: Kind, series: Callable[[Scope], pl.Series], **details: Any) -> Measure:
    return Measure(kind, lambda scope: Values(series(scope)), per_event=True, **details)


def _final_when_finished(kind: Kind, series: Callable[[Scope], pl.Series]) -> Measure:
    return Measure(kind, lambda scope: Values(series(scope), ~scope.log.is_open))


EVENT_TIME = _of_events("time", lambda scope: scope.times)
STARTED = Measure("time", lambda scope: Values(scope.case_times("start")))
_ENDED = _final_when_finished("time", lambda scope: only(~scope.log.is_open, scope.case_times("end")))
WORDS = {
    "duration": Measure("duration", _duration),
    "age": Measure("duration", lambda scope: Values(only(scope.log.is_open, _so_far(scope)))),
    "started": STARTED,
    "start": STARTED,
    "ended": _ENDED,
    "end": _ENDED,
    "now": Measure("time", lambda scope: Values(scope.now)),
    "events": count(lambda scope: pl.repeat(True, scope.log.events.height, eager=True)),
    "variant": _final_when_finished(
        "text", lambda scope: scope.log.variants.codes.gather(scope.log.variant_of_cases)
    ),
    "position": Measure("number", _position),
    "wait": _of_events("duration", lambda scope: scope.timing.event_waits().round(6)),
    "work": _of_events("duration", _work),
    "queue": _of_events("duration", _queue),
    "previous activity": _of_events("text", lambda scope: _neighbour(scope, 1), column="activity"),
    "next activity": _of_events("text", lambda scope: _neighbour(scope, -1), column="activity"),
    **{name: period(name, STARTED) for name in PERIODS},
}
"""The measures that every log has."""
