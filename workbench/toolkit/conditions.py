"""What options say in text: conditions on attributes, and moments."""

import operator
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from workbench.errors import InputError, suggestion
from workbench.model.calendars import read_length
from workbench.model.log import EventLog
from workbench.toolkit.columns import is_opaque

_OPERATORS: dict[str, Callable[[pl.Series, Any], pl.Series]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}


def read_moment(text: str, timezone: str) -> tuple[datetime, datetime]:
    """Return the first and the last microsecond of a date, or a time twice."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"'{text}' is no date or time such as 2024-03-31 or 2024-03-31 14:05.") from None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(timezone))
    last = moment + timedelta(days=1, microseconds=-1) if len(text.strip()) <= len("2024-03-31") else moment
    return moment.astimezone(ZoneInfo("UTC")), last.astimezone(ZoneInfo("UTC"))


def cases_where(log: EventLog, condition: str) -> pl.Series:
    """Tell for each case whether it or one of its events meets 'column = a | b' or 'column > 5'. != denies =."""
    name, met, denied = read_condition(log, condition)
    if name == "resource" and log.has_suspensions:  # Whoever worked a stretch of an event took part in it.
        log = replace(log, events=log.stretches())
        name, met, denied = read_condition(log, condition)
    met = met if name.startswith("case:") else having_event(log, met)
    return ~met if denied else met


def read_condition(log: EventLog, condition: str) -> tuple[str, pl.Series, bool]:
    """Return the column as `to_polars` names it, which of its events or cases match, and whether that is denied."""
    parts = re.fullmatch(r"(?s)\s*(.+?)\s*(<=|>=|!=|==?|<|>)\s*(.*?)\s*", condition)
    if not parts:
        raise InputError(f"'{condition}' is no condition such as 'resource = Ann | Bob' or 'amount > 500'.")
    name, sign, value = parts.groups()
    of_events = {column.name: column for column in log.events}
    of_cases = {f"case:{column.name}": column for column in log.cases[:, 1:]} | {"case": log.cases["case"]}
    of_cases |= {column.name: column for column in log.cases if column.name not in of_events}
    known = of_events | of_cases
    found = [name] if name in known else [other for other in known if other.casefold() == name.casefold()]
    if len(found) != 1:
        raise InputError(f"The log has no attribute '{name}'. {suggestion(name, known)}")
    met = _meets(known[found[0]], sign, value, log.timezone).fill_null(False)
    prefix = "case:" if found[0] in of_cases else ""
    return prefix + known[found[0]].name, met, sign == "!="


def require_named(what: str, names: Iterable[str], known: Collection[str]) -> None:
    """Refuse an activity or an attribute that a log lacks. A case's attribute may go without its 'case:'."""
    for name in names:
        if name not in known and (what != "attribute" or f"case:{name}" not in known):
            raise InputError(f"The log has no {what} '{name}'. {suggestion(name, known)}")


def having_event(log: EventLog, chosen: pl.Series) -> pl.Series:
    """Tell for each case whether one of the chosen events is its own."""
    none = pl.repeat(False, log.cases.height, eager=True)
    return none.scatter(log.events["case"].filter(chosen).unique(), True) if chosen.any() else none


def _meets(column: pl.Series, sign: str, text: str, timezone: str) -> pl.Series:
    if column.dtype == pl.Date:
        column, timezone = column.cast(pl.Datetime), "UTC"
    if column.dtype == pl.Datetime:
        first, last = read_moment(text, timezone)
        times = column.dt.convert_time_zone("UTC")
        if sign not in _OPERATORS:
            return times.is_between(first, last)
        return _OPERATORS[sign](times, last if sign in ("<=", ">") else first)
    values = [value.strip() for value in text.split("|")]
    if column.dtype == pl.Duration:
        column = column.dt.total_seconds(fractional=True)
        values = [str(read_length(value)) for value in values]
    if is_opaque(column):
        raise InputError(f"'{column.name}' holds {column.dtype}, which cannot be compared.")
    if sign not in _OPERATORS and not column.dtype.is_numeric():
        texts = column.cast(pl.String).str.strip_chars()
        return texts.is_in(
            [value.lower() for value in values] if column.dtype == pl.Boolean else [text, *values]
        )
    # Files often hold their numbers as text.
    numbers = column if column.dtype.is_numeric() else column.cast(pl.String).cast(pl.Float64, strict=False)
    wanted = pl.Series(values).cast(pl.Float64, strict=False)
    if numbers.null_count() > column.null_count():
        raise InputError(f"'{column.name}' holds text, which can only be compared with = or !=.")
    if wanted.has_nulls() or (sign in _OPERATORS and len(values) > 1):
        raise InputError(f"'{column.name}' holds numbers, and '{text}' is none. Write it as 1500.5.")
    numbers = numbers.cast(pl.Float64).fill_nan(None)
    return _OPERATORS[sign](numbers, wanted[0]) if sign in _OPERATORS else numbers.is_in(wanted.implode())
