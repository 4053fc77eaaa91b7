"""From a sheet to an event log: the steps that every format goes through, in their order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Literal, TypeVar

import polars as pl

from workbench import Activity, Column, EventLog, InputError, Notes, PartitionedLog, conversion
from workbench_formats.inference.cleaning import trimmed
from workbench_formats.inference.numbers import Decimal
from workbench_formats.inference.roles import find_roles
from workbench_formats.inference.time_patterns import as_strftime
from workbench_formats.inference.time_spellings import Unit
from workbench_formats.inference.times import TimeRules
from workbench_formats.inference.zones import check_timezone
from workbench_formats.logs.attributes import attributes_of, with_case_attributes, with_roles_first
from workbench_formats.logs.cases import cases_of, traces_of
from workbench_formats.logs.event_times import (
    ParsedTimes,
    count_offsets,
    find_zone,
    parse_times,
    settle_times,
)
from workbench_formats.logs.lifecycle import pair_lifecycles
from workbench_formats.logs.names import activities_of, resources_of
from workbench_formats.logs.options import LogOptions
from workbench_formats.logs.ordering import order_of_rows, tie_breakers_of, without_repeats
from workbench_formats.logs.status import with_chosen_status, with_saved_status
from workbench_formats.logs.time_of_day import written_times
from workbench_formats.sheet import BadRows, BadRowsError, Offsets, RemoteSheet, Sheet, Traces

S = TypeVar("S", bound=Sheet)


@conversion
def log_of_sheet(
    sheet: Sheet,
    *,
    case: Column | None = None,
    activity: Column | None = None,
    timestamp: Column | None = None,
    start: Column | None = None,
    resource: Column | None = None,
    transition: Column | None = None,
    order: Column | None = None,
    classifier: str | None = None,
    lifecycle: Literal["pair", "keep"] = "pair",
    timezone: str | None = None,
    ends: tuple[Activity, ...] = (),
    now: str | datetime | date | None = None,
    day_first: bool | None = None,
    time_format: str | None = None,
    time_unit: Unit | None = None,
    decimal: Decimal | None = None,
    bad_rows: BadRows = "refuse",
    repeated_rows: Literal["merge", "keep"] = "merge",
) -> EventLog | PartitionedLog:
    """Give the columns their roles, group the rows into cases and put each case's events in order.

    Args:
        case: The column of case ids. Like all columns, it is recognised by its name if not given.
        activity: The column of activity names.
        timestamp: The column that says when an event ended or happened; '' for none.
        start: The column that says when an event began; '' for none.
        resource: The column that says who or what did the work; '' for none.
        transition: The column of lifecycle transitions such as start and complete; '' for none.
        order: The column that orders a table's events where their times are equal or absent.
        classifier: The name of the XES classifier that gives the activity.
        lifecycle: 'pair' makes one event of a start and its completion; 'keep' makes every row an event.
        timezone: The zone of dates, working hours and times without an offset, such as Europe/Berlin. By default
            that of the times' own offsets, or UTC.
        ends: A case is open until it has one of these activities. By default open cases are recognised.
        now: The date or time as of which open cases have their age; later events are left out. By default the last.
        day_first: Whether 06/07/2023 is in July. Needed only if no date in the file tells.
        time_format: The pattern of the times, such as %y.%m.%d %H:%M or yy.MM.dd HH:mm. Usual ones are recognised.
        time_unit: What times count in that are plain numbers, as a simulation's are.
        decimal: The decimal mark, '.' or ','. Needed only if no number in the file tells.
        bad_rows: 'skip' leaves out the rows that cannot be read, and lists them in the notes.
        repeated_rows: In a folder, 'merge' counts a timed row once that several files have; 'keep' counts each.
    """
    if classifier and activity:
        raise InputError("Give either an activity column or a classifier, not both.")
    columns = {"case": case, "order": order, "activity": "" if classifier else activity}
    columns |= {"timestamp": timestamp, "start": start, "resource": resource, "transition": transition}
    times = TimeRules(day_first=day_first, pattern=as_strftime(time_format), unit=time_unit)
    options = LogOptions(columns, classifier, lifecycle, timezone, times, decimal, bad_rows, repeated_rows)
    return with_chosen_status(_read_log(sheet, options), ends, now)


def _read_log(sheet: Sheet, options: LogOptions) -> EventLog | PartitionedLog:
    sheet = _prepared(sheet, options)
    roles, role_notes = find_roles(sheet, options.columns, options.times)
    if isinstance(sheet, RemoteSheet):
        return sheet.read_log(roles, options)
    log = log_of_rows(sheet, roles, count_offsets(sheet, roles, options), options)
    notes = (*sheet.notes, *role_notes, *log.notes)
    return replace(log, notes=tuple(dict.fromkeys(map(str, notes))))


@dataclass(frozen=True)
class ParsedRows:
    """The values of a sheet's rows, still in the sheet's order."""

    roles: dict[str, str]
    timezone: str
    cases: pl.DataFrame
    events: pl.DataFrame
    """All of each row but its times."""
    times: ParsedTimes
    tie_breakers: pl.DataFrame
    notes: Notes


def parse_rows(sheet: Sheet, roles: dict[str, str], timezone: str, options: LogOptions) -> ParsedRows:
    """Return each row's values. Everything that is decided for a whole column is decided here."""
    rules = replace(options.times, timezone=timezone)
    cases, case, case_notes = cases_of(sheet, roles, options.columns["case"], timezone)
    activity, activity_notes = activities_of(sheet, roles, options.classifier)
    written, written_notes = written_times(sheet, roles)
    times, time_notes = parse_times(sheet, written, rules)
    events = pl.DataFrame({"case": case, "activity": activity})
    if "resource" in roles:
        events = events.with_columns(resource=resources_of(sheet, roles["resource"]))
    attributes, attribute_notes = attributes_of(sheet, roles, written.columns, rules, options.decimal)
    events = events.with_columns(attributes)
    tie_breakers = tie_breakers_of(sheet, roles, written)
    notes = (*case_notes, *activity_notes, *written_notes, *time_notes, *attribute_notes)
    return ParsedRows(roles, timezone, cases, events, times, tie_breakers, notes)


def assemble_log(sheet: Sheet, parsed: ParsedRows, options: LogOptions) -> EventLog:
    """Return the log of some parsed rows. Everything that compares the rows of a case happens here."""
    times, time_notes = settle_times(parsed.times, parsed.events["case"])
    events = parsed.events.with_columns(times)
    rows, order_notes = order_of_rows(sheet, events, parsed.times.placeholders, parsed.tie_breakers)
    notes = (*parsed.notes, *time_notes, *order_notes)
    if sheet.files is not None and options.repeated_rows == "merge":
        rows, repeat_notes = without_repeats(events, rows, sheet.files)
        notes += repeat_notes
    if len(rows) < events.height or not rows.is_sorted():
        events = events[rows]
    cases, events, case_notes = with_case_attributes(sheet, parsed.cases, events)
    notes += case_notes
    if options.lifecycle == "pair" and "transition" in parsed.roles:
        events, lifecycle_notes = pair_lifecycles(sheet, parsed.roles, events, rows)
        notes += lifecycle_notes
    events, last_notes = with_roles_first(events)
    log = EventLog(
        cases,
        events,
        sheet.attributes,
        parsed.timezone,
        timezone_is_own=not options.timezone,
        roles=parsed.roles,
        notes=notes + last_notes,
    )
    return with_saved_status(log)


def log_of_rows(
    sheet: S,
    roles: dict[str, str],
    offsets: Offsets,
    options: LogOptions,
    select: Callable[[ParsedRows, S], ParsedRows] = lambda parsed, sheet: parsed,
) -> EventLog:
    """Return the log of the parsed rows that `select` keeps. To skip bad rows, it parses again without them."""
    timezone, notes = find_zone(sheet, roles, options, offsets)
    while True:
        try:
            log = assemble_log(sheet, select(parse_rows(sheet, roles, timezone, options), sheet), options)
            return replace(log, notes=notes + log.notes)
        except BadRowsError as error:
            if len(error.rows) == sheet.cells.height:
                raise
            if options.bad_rows == "refuse":
                error.options += ("bad_rows",)
                raise
            is_good = pl.repeat(True, sheet.cells.height, eager=True).scatter(error.rows, False)
            sheet = sheet.taking(is_good.arg_true())
            notes += error.notes_if_skipped


def _prepared(sheet: Sheet, options: LogOptions) -> Sheet:
    """Return a sheet as traces if it has those, or else trimmed, and refuse one that the options do not suit."""
    if sheet.trace_column and not options.columns["case"]:
        sheet = traces_of(sheet, sheet.trace_column)
    check_timezone(options.timezone or sheet.timezone)
    if isinstance(sheet, Traces):
        if options.columns["order"]:
            raise InputError(f"{sheet.name} fixes the order of its events itself; 'order' is for tables.")
        return sheet
    if sheet.cells.is_empty():
        raise InputError(f"{sheet.name} has no rows below its header.")
    return trimmed(sheet)
