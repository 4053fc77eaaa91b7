"""A log's open cases and its `now`: from the reader's options, and in the files that Workbench saves."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import date, datetime

import polars as pl

from workbench import CaseStatus, EventLog, InputError, PartitionedLog, calendars, conditions

Log = EventLog | PartitionedLog

OPEN, NOW = "lifecycle:open", "lifecycle:now"
"""The attributes of the cases in which a file keeps the status."""
_STATUS = re.compile(r"(?i)((case|ticket|order|incident|request|current)[ _-]?)?(status|state)")
_OPEN = "open|new|pending|running|ongoing|in[ _-]?(progress|process|work)|on[ _-]?hold|waiting.*|offen|in bearbeitung"
_CLOSED = "closed|done|completed?|finished|cancell?ed|rejected|geschlossen|erledigt|abgeschlossen|storniert"


def with_status_columns(log: EventLog) -> EventLog:
    """Return a log for saving: with its status as attributes, if a reader would recognise another."""
    if log.status is None:
        return log
    recognised = replace(log, status=None)
    if (recognised.is_open == log.is_open).all() and (recognised.now == log.now or not log.is_open.any()):
        return log
    columns = {OPEN: log.status.cases["open"]}
    if log.now:
        columns[NOW] = pl.Series([log.now]).dt.convert_time_zone("UTC").new_from_index(0, log.cases.height)
    return replace(log, cases=log.cases.with_columns(**columns))


def with_saved_status(log: EventLog) -> EventLog:
    """Return a log with the status that `with_status_columns` saved, unless later events have been added."""
    if log.cases.schema.get(OPEN) != pl.Boolean:
        return log
    now = log.cases[NOW].max() if NOW in log.cases.columns else None
    plain = replace(log, cases=log.cases.drop(OPEN, NOW, strict=False))
    if not isinstance(now, datetime):
        now = log.last_moment
    elif "timestamp" in log.events.columns and (_beginnings(log) > now).any():
        return plain
    return replace(plain, status=CaseStatus(now, log.cases.select(open=OPEN), "they were when it was saved"))


def _beginnings(log: EventLog) -> pl.Series:
    ends = log.events["timestamp"]
    return log.events.get_column("start", default=ends).fill_null(ends)


def with_chosen_status(log: Log, ends: Collection[str], now: str | datetime | date | None) -> Log:
    """Return a log as of `now`, in which a case is open until it has one of the activities `ends`."""
    conditions.require_activities(log, ends)
    if not ends:
        log = _by_status_column(log)
    if now is not None:
        log = _as_of(log, str(now))
    return log.ended_by(ends) if ends else log


def _by_status_column(log: Log) -> Log:
    """Return a log whose open cases are those that an attribute of theirs, such as Status, calls so."""
    blank = log.blank if isinstance(log, PartitionedLog) else log
    names = [name for name in (*blank.events.columns, *blank.cases.columns) if _STATUS.fullmatch(name)]
    if blank.status or len(names) != 1:
        return log
    status = conditions.read_measure(log, conditions.quote(names[0]))
    if status.per_event or status.kind != "text":
        return log

    def says(part: EventLog, words: str) -> pl.Series:
        return status.values(part).series.str.contains(rf"(?i)^\s*({words})\s*$").fill_null(False)

    def settled(part: EventLog) -> EventLog:
        flags = part.case_status.cases["open"].set(says(part, _OPEN), True).set(says(part, _CLOSED), False)
        reason = f"their '{names[0]}' says so or, where it does not tell, {part.case_status.reason}"
        return replace(part, status=CaseStatus(part.now, flags.to_frame(), reason))

    return log.then(settled) if any(log.map(lambda part: says(part, _OPEN).any())) else log


def _as_of(log: Log, now: str) -> Log:
    if log.last_moment is None:
        raise InputError("The option 'now' needs the times of the events, and the log has none.")
    first, last = calendars.read_moment(now, log.timezone)
    # A date takes in that day's events, but no later hour of it is known to have passed.
    moment = min(max(first, log.last_moment), last)
    earlier = log.then(lambda part: part.as_of(moment))
    if not earlier.size[1]:
        raise InputError(f"The log has no event until {now}, which the option 'now' names.")
    if later := log.size[1] - earlier.size[1]:
        return replace(earlier, notes=(*log.notes, f"{later:,} event(s) after {now} are left out."))
    return earlier
