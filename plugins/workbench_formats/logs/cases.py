"""Which case each row belongs to."""

from dataclasses import replace

import polars as pl

from workbench import Notes
from workbench_formats.inference.cleaning import as_ids
from workbench_formats.inference.column_types import typed_columns
from workbench_formats.inference.roles import ROLE_COLUMNS, column_named
from workbench_formats.inference.times import TimeRules
from workbench_formats.logs.attributes import avoiding_names, split_off_case_attributes
from workbench_formats.sheet import Sheet, Traces


def traces_of(sheet: Sheet, column: str) -> Traces:
    """Return a table whose column numbers its cases. A row without an activity stands for an empty case."""
    rows = sheet.cells.sort(column, maintain_order=True)
    trace, is_event = rows[column].rle_id(), rows["activity"].is_not_null()
    rest, of_cases = split_off_case_attributes(rows.drop(column).with_columns(case=trace))
    ids = rows["case"].filter(trace.is_first_distinct()).alias("concept:name")
    return Traces(
        name=sheet.name,
        cells=rest.drop("case").filter(is_event),
        declared=sheet.declared,
        attributes=sheet.attributes,
        timezone=sheet.timezone,
        is_saved_log=sheet.is_saved_log,
        keys={role: role for role in ROLE_COLUMNS},
        trace=trace.filter(is_event),
        cases=Sheet(name=sheet.name, cells=ids.to_frame().with_columns(of_cases)),
    )


def cases_of(
    sheet: Sheet, roles: dict[str, str], key: str | None, timezone: str
) -> tuple[pl.DataFrame, pl.Series, Notes]:
    """Return the cases in the order in which they first appear, and each row's position among them."""
    if isinstance(sheet, Traces):
        cases, notes = _cases_of_traces(sheet.cases, key, timezone)
        return cases, sheet.trace, notes
    ids, case = _cases_of_rows(sheet, roles)
    return ids.to_frame("case"), case, ()


def _cases_of_traces(traces: Sheet, key: str | None, timezone: str) -> tuple[pl.DataFrame, Notes]:
    """Return each trace's id, from the attribute `key` or its name, and its other attributes."""
    owner = f"{traces.name}, in its traces,"
    key = column_named(owner, traces.cells.columns, key, "case") if key else "concept:name"
    numbers = pl.int_range(1, traces.cells.height + 1, eager=True).cast(pl.String)
    ids = traces.text(key) if key in traces.cells.columns else numbers.clear(len(numbers))
    notes = []
    if ids.has_nulls():
        notes.append(f"{ids.null_count():,} trace(s) have no name and go by their position.")
    ids = ids.fill_null(numbers)
    if repeats := len(ids) - ids.n_unique():
        notes.append(f"{repeats:,} trace(s) repeat an earlier one's name; each is a case of its own.")
    others = replace(traces, cells=traces.cells.drop(key, strict=False))
    attributes, _ = typed_columns(others, TimeRules(timezone))
    attributes, renaming_notes = avoiding_names(attributes, ("case",))
    return ids.to_frame("case").with_columns(attributes), (*notes, *renaming_notes)


def _cases_of_rows(sheet: Sheet, roles: dict[str, str]) -> tuple[pl.Series, pl.Series]:
    column = roles["case"]
    row_ids = sheet.text(column)
    # Files that were joined end to end keep their headers, which would pass for events.
    is_header = (row_ids == column) & (sheet.text(roles["activity"]) == roles["activity"])
    sheet.refuse(is_header, lambda _: "the header is repeated here. Delete that row.")
    is_empty = row_ids.is_null() | (row_ids == "")
    sheet.refuse(is_empty, lambda _: f"the case id in '{column}' is empty.", ["case"])
    if not sheet.is_saved_log:
        row_ids = as_ids(row_ids)
    # Rows come in runs of one case, and only a run's first needs looking up.
    opens_run = row_ids.ne_missing(row_ids.shift())
    run_ids = row_ids.filter(opens_run)
    ids = run_ids.unique(maintain_order=True)
    rounded = ids.filter(ids.str.contains(r"^[0-9]([.,][0-9]+[Ee]|E)\+[0-9]+$"))
    if sheet.is_workbook and sheet.cells[column].dtype.is_float():
        rounded = row_ids.filter(sheet.cells[column].abs() >= 1e15)
    if len(rounded):
        sheet.refuse(
            row_ids.is_in(rounded.implode()),
            lambda row: f"a spreadsheet rounded the id to {row_ids[row]}. Export again with the ids as text.",
        )
    run = opens_run.cum_sum() - 1
    if len(ids) == len(run_ids):
        return ids, run
    return ids, run_ids.cast(pl.Enum(ids)).to_physical().cast(pl.UInt32)[run]
