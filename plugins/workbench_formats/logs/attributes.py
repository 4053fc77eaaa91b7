"""The columns without a role, as attributes of the events or of their cases."""

from dataclasses import replace

import polars as pl

from workbench import InputError, Notes
from workbench.toolkit import Counted
from workbench_formats.inference.column_types import typed_columns
from workbench_formats.inference.numbers import Decimal
from workbench_formats.inference.roles import ROLE_COLUMNS
from workbench_formats.inference.times import TimeRules
from workbench_formats.inference.usual_names import may_be_named
from workbench_formats.sheet import Sheet, Traces


def attributes_of(
    sheet: Sheet, roles: dict[str, str], time_columns: set[str], rules: TimeRules, decimal: Decimal | None
) -> tuple[pl.DataFrame, Notes]:
    """Return the columns that no role has used up, each typed as a whole."""
    used = time_columns | {roles[role] for role in ROLE_COLUMNS if role in roles}
    unused = replace(sheet, cells=sheet.cells.drop(used))
    typed, doubts = typed_columns(unused, replace(rules, unit=None), decimal)
    notes = [f"The {doubt.cause} It stays text." for doubt in doubts]
    attributes, renaming_notes = avoiding_names(typed, ROLE_COLUMNS)
    return attributes, (*notes, *renaming_notes, *_notes_on_unreadable(sheet, roles))


def _notes_on_unreadable(sheet: Sheet, roles: dict[str, str]) -> Notes:
    """Return a note on each column whose cells were left empty. Refuse formulas that the log might have needed."""
    for column, cells in sheet.unreadable.items():
        is_needed = column in roles.values() or any(may_be_named(column, role) for role in ROLE_COLUMNS)
        if cells.has_formulas and (is_needed or not {"timestamp", "start"} & roles.keys()):
            raise InputError(f"{sheet.name}: {cells.description}")
    return tuple(f"Left empty: {cells.description}" for cells in sheet.unreadable.values())


def with_case_attributes(
    sheet: Sheet, cases: pl.DataFrame, events: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, Notes]:
    """Return the cases with their attributes, and the sorted events without those."""
    notes: Notes = ()
    if not isinstance(sheet, Traces):
        events, attributes = split_off_case_attributes(events)
        attributes, notes = avoiding_names(attributes, ("case",))
        cases = cases.with_columns(attributes)
    events, renaming_notes = avoiding_names(events, tuple(f"case:{name}" for name in cases.columns[1:]))
    return cases, events, notes + renaming_notes


def split_off_case_attributes(events: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return sorted events without the columns `case:NAME` that never change within a case, and those by case."""
    is_first = events["case"].ne_missing(events["case"].shift())
    constant = [
        column.name
        for column in events
        if column.name.startswith("case:") and (is_first | column.eq_missing(column.shift())).all()
    ]
    of_cases = {name.removeprefix("case:"): events[name].filter(is_first) for name in constant}
    return events.drop(constant), pl.DataFrame(of_cases)


def avoiding_names(attributes: pl.DataFrame, reserved: tuple[str, ...]) -> tuple[pl.DataFrame, Notes]:
    """Return attributes renamed where they have a name with a fixed meaning."""
    notes = []
    for name in reserved:
        if name in attributes.columns:
            new_name = name
            while new_name in attributes.columns:
                new_name += " (attribute)"
            notes.append(f"The attribute '{name}' is kept as '{new_name}'.")
            attributes = attributes.rename({name: new_name})
    return attributes, tuple(notes)


def with_roles_first(events: pl.DataFrame) -> tuple[pl.DataFrame, Notes]:
    """Return events as a log holds them: the roles before the attributes, and only activities that still occur."""
    first = [name for name in ROLE_COLUMNS if name in events.columns]
    events = events[first + [name for name in events.columns if name not in first]]
    activities = pl.Enum(events["activity"].unique().cast(pl.String).sort())
    if events["activity"].dtype != activities:
        events = events.with_columns(events["activity"].cast(pl.String).cast(activities))
    if "start" in events.columns and (backwards := (events["start"] > events["timestamp"]).sum()):
        return events, (Counted(int(backwards), " event(s) end before they start."),)
    return events, ()
