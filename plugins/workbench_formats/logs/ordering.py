"""The order of a table's rows within each case, and the rows that several files repeat."""

import polars as pl

from workbench import Notes
from workbench.toolkit import Counted
from workbench_formats.inference.times import below_microseconds
from workbench_formats.logs.time_of_day import WrittenTimes
from workbench_formats.sheet import Sheet, Traces

_IN_SEVERAL_FILES = pl.col("file").n_unique().over("step") > 1


def tie_breakers_of(sheet: Sheet, roles: dict[str, str], times: WrittenTimes) -> pl.DataFrame:
    """Return what orders the rows of one microsecond: finer digits, and then the column of the role `order`."""
    keys = {}
    time = times.by_role.get("start", times.by_role.get("timestamp"))
    if time is not None and (finer := below_microseconds(time)) is not None:
        keys["finer"] = finer
    if "order" in roles:
        column = sheet.cells[roles["order"]]
        numbers = column.cast(pl.Float64, strict=False) if column.dtype == pl.String else column
        keys["order"] = numbers if numbers.null_count() == column.null_count() else column
    return pl.DataFrame(keys)


def order_of_rows(
    sheet: Sheet, events: pl.DataFrame, placeholders: pl.DataFrame, tie_breakers: pl.DataFrame
) -> tuple[pl.Series, Notes]:
    """Return a table's rows by case, then by start or timestamp, then by the tie breakers, then as they were."""
    as_written = pl.int_range(events.height, eager=True)
    if isinstance(sheet, Traces):
        return as_written, ()
    keys = events.select("case")
    notes: Notes = ()
    if "timestamp" in events.columns:
        keys = keys.with_columns(time=_places_in_time(sheet, events, placeholders))
    elif not tie_breakers.width:
        notes = ("The log has no times, so each case's events are in the order of their rows.",)
    if not tie_breakers.width and _is_in_order(keys):
        return as_written, notes
    keys = keys.with_columns(tie_breakers)
    return keys.select(pl.arg_sort_by(keys.columns, maintain_order=True)).to_series(), notes


def _is_in_order(keys: pl.DataFrame) -> bool:
    case, time = keys["case"], keys.get_column("time", default=None)
    return case.is_sorted() and (time is None or not ((time < time.shift()) & (case == case.shift())).any())


def _places_in_time(sheet: Sheet, events: pl.DataFrame, placeholders: pl.DataFrame) -> pl.Series:
    """Return each event's time. One that had a placeholder stays by its neighbours, if its case is written in order."""
    time = _time_of(events)
    if not time.has_nulls():
        return time
    remedy = "so its place in its case is unknown. Fill it in or delete the row."
    is_untimed = time.is_null()
    for placeholder in placeholders:
        is_untimed &= placeholder.is_null()
    sheet.refuse(is_untimed, lambda _: f"the event has no time, {remedy}", ["timestamp"])
    rows = pl.DataFrame({"case": events["case"], "time": time})
    filled = rows.with_columns(pl.col("time").forward_fill().backward_fill().over("case"))
    is_shuffled = filled.select((pl.col("time") < pl.col("time").shift()).any().over("case")).to_series()
    problem = f"the event's time is a placeholder, as 1970-01-01, 1900-01-01 and 1899-12-30 are, {remedy}"
    sheet.refuse(time.is_null() & is_shuffled, lambda _: problem)
    return filled["time"]


def _time_of(events: pl.DataFrame) -> pl.Series:
    roles = [role for role in ("start", "timestamp") if role in events.columns]
    return events.select(pl.coalesce(roles)).to_series()


def without_repeats(events: pl.DataFrame, rows: pl.Series, files: pl.Series) -> tuple[pl.Series, Notes]:
    """Return ordered rows without the timed ones that an earlier file has too. Repeats within a file all count."""
    if "timestamp" not in events.columns or (suspects := _shared_steps(events, rows, files)).is_empty():
        return rows, ()
    content = events[suspects["row"]].select(pl.struct(pl.exclude(pl.Object))).to_series()
    copy = pl.int_range(pl.len()).over("content", "file")
    copies = suspects.with_columns(content=content, end=events["timestamp"][suspects["row"]])
    copies = copies.with_columns(copy=copy)
    is_repeat = ~pl.struct("content", "copy").is_first_distinct()
    repeats, rest = copies.filter(is_repeat), copies.filter(~is_repeat).filter(_IN_SEVERAL_FILES)
    # Work that still ran during one export has its end in another.
    is_outdated = pl.col("end").is_null() & (pl.col("end").count().over("step") > 0)
    outdated, alike = rest.filter(is_outdated), rest.filter(~is_outdated).filter(_IN_SEVERAL_FILES)
    counts = {
        " row(s) repeat one of another file exactly, and count once. "
        "Set repeated_rows to 'keep' to count each.": repeats.height,
        " row(s) without an end have one in another file, and count once.": outdated.height,
        " row(s) share their case, activity and time with one of another file, but differ in an "
        "attribute. Each counts.": alike.height,
    }
    dropped = pl.concat([repeats["row"], outdated["row"]])
    notes = tuple(Counted(count, words) for words, count in counts.items() if count)
    return rows.filter(~rows.is_in(dropped.implode())), notes


def _shared_steps(events: pl.DataFrame, rows: pl.Series, files: pl.Series) -> pl.DataFrame:
    """Return the `row`, `step` and `file` of the steps that several files have: one activity at one time of a case."""
    # Equal rows are neighbours in time, so only the rows that tie with a neighbour need a closer look.
    case, time = events["case"][rows], _time_of(events)[rows]
    follows = ((case == case.shift()) & time.eq_missing(time.shift())).fill_null(False)
    is_tied = follows | follows.shift(-1, fill_value=False)
    tied = rows.filter(is_tied)
    moments = (~follows.filter(is_tied)).cum_sum().cast(pl.Int64)
    steps = moments * 2**32 + events["activity"][tied].to_physical()
    suspects = pl.DataFrame({"row": tied, "step": steps, "file": files[tied]})
    return suspects.filter(steps.is_duplicated()).filter(_IN_SEVERAL_FILES)
