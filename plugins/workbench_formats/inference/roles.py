"""Which column is the case, the activity, the time and so on: by its name, if its contents bear that out."""

import re
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from workbench import InputError, Notes
from workbench import columns as table_columns
from workbench.toolkit import listing, suggestion
from workbench_formats.inference import usual_names
from workbench_formats.inference.time_columns import clock_beside, could_be_times, date_beside, holds_times
from workbench_formats.inference.time_spellings import SAMPLE
from workbench_formats.inference.times import TimeRules
from workbench_formats.inference.usual_names import (
    bare,
    is_named,
    may_be_named,
    meanings_of,
    normalised,
    ranks,
)
from workbench_formats.sheet import TEXT_TYPES, Sheet, Traces

ROLE_COLUMNS = ("case", "activity", "timestamp", "start", "resource")
"""The roles that are columns of a log."""
ROLES = ("activity", "case", "start", "timestamp", "transition", "resource", "order", "instance")
"""In the order in which they choose their columns."""
XES_NAMES = {
    "activity": "concept:name",
    "start": "start_timestamp",
    "timestamp": "time:timestamp",
    "resource": "org:resource",
    "transition": "lifecycle:transition",
    "instance": "concept:instance",
}


def find_roles(
    sheet: Sheet, chosen: Mapping[str, str | None], rules: TimeRules
) -> tuple[dict[str, str], Notes]:
    """Return the column of each role that has one. A role that is chosen as '' has none, and None is recognised."""
    chosen = {**chosen, "instance": chosen.get("instance")}
    if isinstance(sheet, Traces):
        del chosen["case"], chosen["order"]
    headings = sheet.cells.columns
    roles = {role: column_named(sheet.name, headings, name, role) for role, name in chosen.items() if name}
    columns = [name for name in headings if name not in sheet.declared]
    undecided = [role for role in ROLES if role in chosen and chosen[role] is None]
    if isinstance(sheet, Traces):
        keys = sheet.keys or XES_NAMES
        return roles | {role: keys[role] for role in undecided if keys.get(role) in columns}, ()

    if sheet.is_saved_log:
        columns = [name for name in columns if name in ROLE_COLUMNS]
    for role in undecided:
        free = [name for name in columns if name not in roles.values()]
        if column := _recognise(sheet, role, free, roles, rules):
            roles[role] = column
    for role in ("case", "activity"):
        if role not in roles:
            numbered = "" if sheet.has_header else " It has no header, so its columns are numbered."
            message = f"{sheet.name} has no {role} column among {listing(columns, 30)}.{numbered}"
            raise InputError(message, options=[role])
    if "timestamp" in undecided and "timestamp" not in roles and "start" not in roles:
        unused = [name for name in columns if name not in roles.values() and not name.startswith("case:")]
        if column := _unnamed_time(sheet, unused, roles["case"]):
            roles["timestamp"] = column
    roles = {role: roles[role] for role in chosen if role in roles}
    noted = [role for role in roles if role != "instance" or "transition" in roles]
    return roles, ("Columns: " + ", ".join(f"{role} is '{roles[role]}'" for role in noted) + ".",)


def _unnamed_time(sheet: Sheet, columns: list[str], case: str) -> str | None:
    """Return a column that holds times, mostly does, or is named so. The order of the rows would be wrong then."""
    columns = [name for name in columns if not usual_names.names_another_date(name)]
    dated = [name for name in columns if _seems_dated(sheet.cells[name])]
    dated = dated or [name for name in columns if holds_times(sheet.cells[name], least=0.5)]
    moving = [name for name in dated if _dates_events(sheet, name, case)]
    alleged = [name for name in columns if is_named(name, "timestamp") and sheet.cells[name].count()]
    return _only(sheet, "timestamp", moving or alleged[:1])


def column_named(owner: str, columns: list[str], name: str, role: str) -> str:
    """Return the column that the user named, whatever its letter case and spacing."""
    alike = [name] if name in columns else [column for column in columns if bare(column) == bare(name)]
    if len(alike) != 1:
        raise InputError(f"{owner} has no column '{name}'. {suggestion(name, columns)}", options=[role])
    return alike[0]


def names_a_log(columns: Sequence[str]) -> bool:
    """Tell whether some headings may be those of a case and an activity."""
    return all(any(may_be_named(name, role) for name in columns) for role in ("case", "activity"))


def could_have_role(attribute: pl.Series, roles: Collection[str]) -> bool:
    """Tell whether an attribute could take or cloud a role, in a table whose columns `roles` are named as theirs."""
    best = {"case": 2, "activity": 2, "timestamp": 2, "start": 1, "resource": 2}
    for role in ROLES:
        telling, vague = ranks(role, vague=False), ranks(role, vague=True)
        rivals = telling[: best[role]] if role in roles else telling + vague
        if any(normalised(attribute.name) in rank for rank in rivals):
            return True
    return _holds_lifecycle(attribute) or ("timestamp" not in roles and _seems_dated(attribute))


def _recognise(
    sheet: Sheet, role: str, columns: list[str], roles: Mapping[str, str], rules: TimeRules
) -> str | None:
    """Return the column with the most telling of a role's usual names whose contents fit the role."""
    doubtful: list[str] = []
    for is_vague in (False, True):
        for rank in ranks(role, vague=is_vague):
            matches = [name for name in columns if normalised(name) in rank]
            fitting = [name for name in matches if _fits(sheet, role, sheet.cells[name], is_vague)]
            if role in ("start", "timestamp"):
                if (rules.pattern or rules.unit) and not fitting:  # Then they need not look like times.
                    fitting = [name for name in matches if _has_digits(sheet.cells[name])]
                clocks = {clock_beside(sheet, name) for name in matches}
                fitting = [name for name in fitting if name not in clocks]
                if "case" in roles:
                    fitting = [name for name in fitting if _dates_events(sheet, name, roles["case"])]
            if fitting:
                return fitting[0] if role in ("resource", "instance") else _only(sheet, role, fitting)
            if role in ("case", "activity") and not is_vague:
                doubtful = doubtful or matches
    if role == "transition":
        is_whole_event = {"start", "timestamp"} <= roles.keys()
        return next((name for name in columns if _holds_lifecycle(sheet.cells[name], is_whole_event)), None)
    return _only(sheet, role, doubtful)


def _has_digits(column: pl.Series) -> bool:
    first = table_columns.texts(column.drop_nulls().head(SAMPLE))
    return first.str.contains("[0-9]").any()


def _fits(sheet: Sheet, role: str, column: pl.Series, is_vague: bool) -> bool:
    """Tell whether a column could have a role. Exports are full of empty ones, row numbers and misleading names."""
    if not column.count() or column.dtype.is_nested() or column.dtype == pl.Object:
        return False
    match role:
        case "activity" if is_vague and normalised(column.name) in ranks(role, vague=True)[-1]:
            return column.dtype == pl.String and column.drop_nulls().head(SAMPLE).str.contains(r"^\D").all()
        case "activity" if _holds_lifecycle(column) and _has_other_activity(sheet, column.name):
            return False
        case "case" | "activity":
            is_key = column.head(1000).is_unique().all() and column.is_unique().all()
            return not (is_key and (len(column) >= 50 or (is_vague and role == "case")))
        case "start" | "timestamp":
            return could_be_times(column) or date_beside(sheet, column.name) is not None
    return True


def _has_other_activity(sheet: Sheet, column: str) -> bool:
    return any(may_be_named(name, "activity") for name in sheet.cells.columns if name != column)


def _seems_dated(column: pl.Series) -> bool:
    """Tell whether a column holds times. Bare numbers do only under a name that hints at it."""
    if holds_times(column):
        return True
    is_hinted = re.search(r"(?i)time|date|epoch|created|zeit|datum|일시|(^|[\W_])(at|on|ts|am)$", column.name)
    return bool(is_hinted and column.count()) and could_be_times(column)


def _holds_lifecycle(column: pl.Series, rows_are_whole_events: bool = False) -> bool:
    """Tell whether a column holds lifecycle words and nothing else, with a completion among them."""
    if column.dtype not in TEXT_TYPES or None in meanings_of(column.head(SAMPLE)).values():
        return False
    meanings = meanings_of(column)
    kinds = set(meanings.values())
    # 'Scheduled' and 'Completed' could each be a row's own status, unless work starts in other rows.
    has_participles = any(word.strip().lower().endswith(("ed", "drawn")) for word in meanings)
    if has_participles and (rows_are_whole_events or "start" not in kinds):
        return False
    return None not in kinds and "complete" in kinds and usual_names.is_lifecycle(kinds)


def _dates_events(sheet: Sheet, column: str, case: str) -> bool:
    """Tell a time of events from one of whole cases, such as an order's start date, where a rival varies more."""

    def varies(name: str, rows: pl.DataFrame) -> bool:
        return bool(rows.n_unique([case, name]) > rows[case].n_unique())

    if varies(column, sheet.cells.head(1000)) or varies(column, sheet.cells) or clock_beside(sheet, column):
        return True
    if column in ("timestamp", "start"):
        return True
    rivals = (rival for rival in sheet.cells if rival.name != case and rival.name not in sheet.declared)
    return not any(holds_times(rival) and varies(rival.name, sheet.cells) for rival in rivals)


def _only(sheet: Sheet, role: str, candidates: list[str]) -> str | None:
    """Return the one candidate, or the best of several that say the same, and refuse a real choice."""
    if len(candidates) > 1:
        together = sheet.cells.select(pl.struct(candidates).n_unique()).item()
        first, *others = (sheet.cells[name] for name in candidates)
        same_groups = all(column.n_unique() == together for column in (first, *others))
        worded = [name for name in candidates if not sheet.text(name).str.contains(r"^[0-9]+$").all()]
        if role == "activity" and same_groups and len(worded) == 1:  # A code and its name.
            return worded[0]
        if not ((role == "case" and same_groups) or all(map(first.equals, others))):
            message = f"{sheet.name}: the {role} could be any of {listing(candidates)}."
            raise InputError(message, options=[role])
    return next(iter(candidates), None)
