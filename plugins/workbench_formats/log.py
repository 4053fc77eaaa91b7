"""From rows to an event log: what a log means, for every format."""

from typing import Literal

import polars as pl

from workbench import Column, EventLog, InputError, PartitionedLog, conversion, listing, suggestion
from workbench_formats.cases import (
    cases_of_rows,
    cases_of_traces,
    order_of_rows,
    split_off_case_attributes,
    traces_of,
)
from workbench_formats.clocks import past_midnight, with_clock
from workbench_formats.folders import Scattered
from workbench_formats.lifecycle import has_pairs, pair_lifecycles
from workbench_formats.numbers import Decimal
from workbench_formats.roles import find_roles
from workbench_formats.scattering import partitioned
from workbench_formats.sheet import Sheet, Traces
from workbench_formats.table import Typing
from workbench_formats.times import check_timezone, read_times

ROLE_COLUMNS = ("case", "activity", "timestamp", "start", "resource")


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
    timezone: str = "UTC",
    day_first: bool | None = None,
    decimal: Decimal | None = None,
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
        timezone: The zone of times that have no offset, such as Europe/Berlin.
        day_first: Whether 06/07/2023 is in July. Needed only if no date in the file tells.
        decimal: The decimal mark, '.' or ','. Needed only if no number in the file tells.
    """
    if sheet.trace_column and not case:
        sheet = traces_of(sheet, sheet.trace_column)
    check_timezone(timezone)
    _check(sheet, order, classifier, activity)
    notes = list(sheet.notes)
    chosen = {} if isinstance(sheet, Traces) else {"case": case, "order": order}
    chosen |= {"activity": "" if classifier else activity, "timestamp": timestamp, "start": start}
    chosen |= {"resource": resource, "transition": transition}
    roles = find_roles(sheet, chosen)
    if isinstance(sheet, Scattered):
        options = {"lifecycle": lifecycle, "timezone": timezone, "day_first": day_first, "decimal": decimal}
        return partitioned(sheet, roles, options, log_of_sheet)
    if not isinstance(sheet, Traces):
        _refuse_repeated_header(sheet, roles)
    activities = _activities(sheet, roles, classifier, notes)
    if roles and not isinstance(sheet, Traces):
        notes.append("Columns: " + ", ".join(f"{role} is '{name}'" for role, name in roles.items()) + ".")

    used = {roles[role] for role in ROLE_COLUMNS if role in roles}
    times: dict[str, pl.Series] = {
        role: with_clock(sheet, roles[role], notes, used) for role in ("timestamp", "start") if role in roles
    }
    times = past_midnight(sheet, roles, read_times(sheet, times, timezone, day_first, notes), notes)
    columns = {"activity": activities} | times
    if "resource" in roles:
        columns["resource"] = sheet.text(roles["resource"])
    attributes = sheet.cells.drop(used)
    typing = Typing(sheet, timezone, day_first, decimal)
    events = pl.DataFrame(columns).with_columns(_renamed(typing.typed(attributes), ROLE_COLUMNS, notes))
    notes += [f"The {doubt.message.removeprefix(sheet.name)[2:]} It stays text." for doubt in typing.doubts]
    transitions = sheet.text(roles["transition"]) if "transition" in roles else None

    if isinstance(sheet, Traces):
        ids, of_cases = cases_of_traces(sheet.cases, case, notes)
        events, of_cases = (
            events.with_columns(case=sheet.trace),
            Typing(sheet.cases, timezone).typed(of_cases),
        )
    else:
        ids, positions = cases_of_rows(sheet, roles["case"])
        _note_lookalikes(ids, "case ids", notes)
        events = events.with_columns(case=positions)
        if not (rows := order_of_rows(sheet, events, roles.get("order"), notes)).is_sorted():
            events, transitions = events[rows], None if transitions is None else transitions[rows]
        events, of_cases = split_off_case_attributes(events)
    cases = pl.DataFrame({"case": ids}).with_columns(_renamed(of_cases, ("case",), notes))
    events = _renamed(events, tuple(f"case:{name}" for name in cases.columns[1:]), notes)

    if transitions is not None and lifecycle == "pair" and (sheet.paired or has_pairs(transitions)):
        events = pair_lifecycles(events, transitions, notes)
    events = _finish(events, notes)
    return EventLog(cases, events, sheet.attributes, timezone, roles=roles, notes=tuple(dict.fromkeys(notes)))


def _check(sheet: Sheet, order: str | None, classifier: str | None, activity: str | None) -> None:
    if classifier and activity:
        raise InputError("Give either an activity column or a classifier, not both.")
    if order and isinstance(sheet, Traces):
        raise InputError(f"{sheet.name} fixes the order of its events itself; 'order' is for tables.")
    if sheet.cells.is_empty() and not isinstance(sheet, Traces):
        raise InputError(f"{sheet.name} has no rows below its header.")


def _refuse_repeated_header(sheet: Sheet, roles: dict[str, str]) -> None:
    """Files that were joined end to end keep their headers, which would pass for events."""
    case, activity = (sheet.text(roles[role]) == roles[role] for role in ("case", "activity"))
    sheet.refuse(
        (case & activity).fill_null(False), lambda _: "the header is repeated here. Delete that row."
    )


def _activities(sheet: Sheet, roles: dict[str, str], classifier: str | None, notes: list[str]) -> pl.Series:
    """Return each row's activity: from its column, or from a classifier if asked for or if it has no name."""
    classifiers = sheet.classifiers if isinstance(sheet, Traces) else {}
    if classifier and classifier not in classifiers:
        known = suggestion(classifier, classifiers)
        raise InputError(f"{sheet.name} has no classifier '{classifier}'. {known}", options=["classifier"])
    unnamed = pl.repeat(None, sheet.cells.height, dtype=pl.String, eager=True)
    names = sheet.text(roles["activity"]) if "activity" in roles else unnamed
    usable = [name for name, keys in classifiers.items() if keys and set(keys) <= set(sheet.cells.columns)]
    if classifier is None:
        # Where only some events lack a name, a classifier of resources would give them a false one.
        fitting = (
            name for name in usable if "activity" not in roles or "org:resource" not in classifiers[name]
        )
        classifier = next(fitting, None) if names.has_nulls() else None
    if classifier in usable:
        keys = classifiers[classifier]
        notes.append(f"{names.null_count():,} events took their activity from the classifier '{classifier}'.")
        names = names.fill_null(
            pl.select(pl.concat_str([sheet.text(key) for key in keys], separator="+")).to_series()
        )
    options = ["activity", "classifier"] if classifiers else ["activity"]
    sheet.refuse(names.is_null() | (names == ""), lambda _: "the event has no activity.", options)
    return names


def _finish(events: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    if "start" in events.columns:
        if "timestamp" not in events.columns:
            notes.append("The events have starts but no ends, so each start is the event's timestamp.")
            events = events.rename({"start": "timestamp"})
        elif backwards := (events["start"] > events["timestamp"]).sum():
            notes.append(f"{backwards:,} event(s) end before they start.")
    activities = events["activity"].unique().sort()
    _note_lookalikes(activities, "activities", notes)
    first = [name for name in ROLE_COLUMNS if name in events.columns]
    ordered = events[first + [name for name in events.columns if name not in first]]
    return ordered.with_columns(events["activity"].cast(pl.Enum(activities)))


def _renamed(attributes: pl.DataFrame, reserved: tuple[str, ...], notes: list[str]) -> pl.DataFrame:
    """Keep attributes out of the way of the columns whose names have a fixed meaning."""
    for name in reserved:
        if name in attributes.columns:
            new = name
            while new in attributes.columns:
                new += " (attribute)"
            notes.append(f"The attribute '{name}' is kept as '{new}'.")
            attributes = attributes.rename({name: new})
    return attributes


def _note_lookalikes(names: pl.Series, what: str, notes: list[str]) -> None:
    bare = names.str.strip_chars()
    if (bare != names).any() and (alike := names.filter(bare.is_duplicated())).len():
        notes.append(
            f"These {what} differ only in the spaces around them and are kept apart: {listing(alike, 4)}."
        )
