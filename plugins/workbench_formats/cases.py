"""Which case each row belongs to, and where in that case."""

import polars as pl

from workbench_formats.roles import XES_NAMES, named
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
        plain=sheet.plain,
        attributes=sheet.attributes,
        keys={role: role for role in XES_NAMES if role != "transition"},
        trace=trace.filter(is_event),
        cases=Sheet(name=sheet.name, cells=ids.to_frame().with_columns(of_cases)),
    )


def cases_of_traces(traces: Sheet, key: str | None, notes: list[str]) -> tuple[pl.Series, pl.DataFrame]:
    """Return each trace's id, from the attribute `key` or its name, and its other attributes."""
    key = (
        named(f"{traces.name}, in its traces,", traces.cells.columns, key, "case") if key else "concept:name"
    )
    numbers = pl.int_range(1, traces.cells.height + 1, eager=True).cast(pl.String)
    ids = traces.text(key) if key in traces.cells.columns else numbers.clear(len(numbers))
    if ids.has_nulls():
        notes.append(f"{ids.null_count():,} trace(s) have no name and go by their position.")
    ids = ids.fill_null(numbers)
    if repeats := len(ids) - ids.n_unique():
        notes.append(f"{repeats:,} trace(s) repeat an earlier one's name; each is a case of its own.")
    return ids, traces.cells.drop(key, strict=False)


def cases_of_rows(sheet: Sheet, column: str) -> tuple[pl.Series, pl.Series]:
    """Return a table's case ids in the order in which they first appear, and each row's position among them."""
    of_row = sheet.text(column)
    sheet.refuse(
        of_row.is_null() | (of_row == ""), lambda _: f"the case id in '{column}' is empty.", ["case"]
    )
    opens = of_row.ne_missing(of_row.shift())  # Rows come in runs, and only a run's first needs looking up.
    runs = of_row.filter(opens)
    ids = runs.unique(maintain_order=True)
    rounded = ids.filter(ids.str.contains(r"^[0-9]([.,][0-9]+[Ee]|E)\+[0-9]+$"))
    if sheet.is_workbook and sheet.cells[column].dtype.is_float():
        rounded = of_row.filter(sheet.cells[column].abs() >= 1e15)
    if len(rounded):
        sheet.refuse(
            of_row.is_in(rounded.implode()),
            lambda row: f"a spreadsheet rounded the id to {of_row[row]}. Export again with the ids as text.",
        )
    run = opens.cum_sum() - 1
    return ids, run if len(ids) == len(runs) else runs.cast(pl.Enum(ids)).to_physical().cast(pl.UInt32)[run]


def order_of_rows(sheet: Sheet, events: pl.DataFrame, order: str | None, notes: list[str]) -> pl.Series:
    """Return a table's rows by case, then by start or timestamp, then by the column `order`, then as they were."""
    keys = {"case": events["case"]}
    if times := [role for role in ("start", "timestamp") if role in events.columns]:
        keys["time"] = events[times].select(pl.coalesce(times)).to_series()
        unplaced = "the event has no time, so its place in its case is unknown. Fill it in or delete the row."
        sheet.refuse(keys["time"].is_null(), lambda _: unplaced, ["timestamp"])
    elif order is None:
        notes.append("The log has no times, so each case's events are in the order of their rows.")
    if order is not None:
        column = sheet.cells[order]
        numbers = (
            column.str.strip_chars().cast(pl.Float64, strict=False) if column.dtype == pl.String else column
        )
        keys["order"] = numbers if numbers.null_count() == column.null_count() else column
    if order is None and _is_in_order(keys["case"], keys.get("time")):
        return pl.int_range(events.height, eager=True)
    return pl.DataFrame(keys).select(pl.arg_sort_by(list(keys), maintain_order=True)).to_series()


def _is_in_order(case: pl.Series, time: pl.Series | None) -> bool:
    return case.is_sorted() and (time is None or not ((time < time.shift()) & (case == case.shift())).any())


def split_off_case_attributes(events: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Take the columns named `case:NAME` that never change within a case out of sorted events."""
    opens = events["case"].ne_missing(events["case"].shift())
    names = [
        column.name
        for column in events
        if column.name.startswith("case:") and (opens | column.eq_missing(column.shift())).all()
    ]
    return events.drop(names), pl.DataFrame(
        {name.removeprefix("case:"): events[name].filter(opens) for name in names}
    )
