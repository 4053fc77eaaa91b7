"""A log's zone, and when each row's event began and ended."""

from dataclasses import dataclass

import polars as pl

from workbench import Notes
from workbench.toolkit import Counted
from workbench_formats.inference.times import TimeRules, read_times
from workbench_formats.inference.zones import offsets_of, zone_of
from workbench_formats.logs.options import LogOptions
from workbench_formats.logs.placeholders import are_placeholders, without_open_ends
from workbench_formats.logs.time_of_day import WrittenTimes
from workbench_formats.sheet import Offsets, Sheet, Traces, as_text


def count_offsets(sheet: Sheet, roles: dict[str, str], options: LogOptions) -> Offsets:
    """Return the offsets of a sheet's times, unless its zone is known without them."""
    name = roles.get("timestamp") or roles.get("start")
    if options.timezone or sheet.timezone or name not in sheet.cells.columns:
        return Offsets()
    if isinstance(sheet, Traces) and sheet.offsets is not None:
        return sheet.offsets
    return offsets_of(sheet.cells[name], options.times.pattern)


def find_zone(
    sheet: Sheet, roles: dict[str, str], options: LogOptions, offsets: Offsets
) -> tuple[str, Notes]:
    """Return the zone that the user, the file, the times' offsets or their type tell, or else UTC."""
    if timezone := options.timezone or sheet.timezone:
        return timezone, ()
    if offsets:
        return zone_of(offsets)
    dtype = sheet.cells.schema.get(roles.get("timestamp") or roles.get("start", ""))
    return getattr(dtype, "time_zone", None) or "UTC", ()


@dataclass(frozen=True)
class ParsedTimes:
    """Each row's instants by role. `first` and `last` differ where a time came twice as the clocks went back."""

    first: pl.DataFrame
    last: pl.DataFrame
    placeholders: pl.DataFrame
    """For each column that has any, the cells that only stand for an unknown time."""
    share_a_date: bool


def parse_times(sheet: Sheet, written: WrittenTimes, rules: TimeRules) -> tuple[ParsedTimes, Notes]:
    """Return the instants that the cells stand for."""
    cells = dict(written.by_role)
    if len(cells) == 2 and not sheet.is_saved_log:
        cells["timestamp"] = without_open_ends(cells["timestamp"])
    instants, notes = read_times(sheet, cells, rules)
    all_times = [times.first for times in instants.values()]
    first, last, placeholders = {}, {}, {}
    for role, times in instants.items():
        first[role], last[role] = times.first, times.last
        if not sheet.is_saved_log and (is_unknown := are_placeholders(times.first, all_times)).any():
            first[role], last[role] = times.first.set(is_unknown, None), times.last.set(is_unknown, None)
            placeholders[cells[role].name] = pl.select(pl.when(is_unknown).then(cells[role])).to_series()
    frames = pl.DataFrame(first), pl.DataFrame(last), pl.DataFrame(placeholders)
    return ParsedTimes(*frames, written.share_a_date), notes


def settle_times(parsed: ParsedTimes, case: pl.Series) -> tuple[pl.DataFrame, Notes]:
    """Return each row's one `timestamp` and `start`, as far as the log has those."""
    notes: Notes = ()
    for column in parsed.placeholders:
        if column.count():
            example = as_text(column.drop_nulls().head(1), "")[0]
            words = f" time(s) in '{column.name}' are placeholders such as '{example}', and are unknown."
            notes += (Counted(column.count(), words),)
    times, ambiguity_notes = _one_instant_each(parsed.first, parsed.last, case)
    notes += ambiguity_notes
    if parsed.share_a_date and (is_early := (times["timestamp"] < times["start"]).fill_null(False)).any():
        next_day = times["timestamp"].dt.offset_by("1d")
        times = times.with_columns(timestamp=next_day.zip_with(is_early, times["timestamp"]))
        words = " event(s) end at an earlier time of day than they start, so on the next day."
        notes += (Counted(int(is_early.sum()), words),)
    if times.columns == ["start"]:
        times = times.rename({"start": "timestamp"})
        notes += ("The events have starts but no ends, so each start is the event's timestamp.",)
    return times, notes


def _one_instant_each(first: pl.DataFrame, last: pl.DataFrame, case: pl.Series) -> tuple[pl.DataFrame, Notes]:
    """Settle the times that came twice as the clocks went back: by the order of the rows, and an end by its start."""
    twice = sum(int((first[role] != last[role]).sum()) for role in first.columns)
    if not twice:
        return first, ()
    leading = "start" if "start" in first.columns else "timestamp"
    times = first.with_columns(_by_order_of_rows(case, first[leading], last[leading]))
    if first.width == 2:
        is_before_start = (first["timestamp"] < times["start"]).fill_null(False)
        times = times.with_columns(last["timestamp"].zip_with(is_before_start, first["timestamp"]))
    later = sum(int((times[role] != first[role]).sum()) for role in first.columns)
    cause = " time(s) came twice as the clocks went back. The order of the rows puts "
    outcome = " of them in the second hour, and the others were taken for the first."
    return times, (Counted(twice, cause, later, outcome),)


def _by_order_of_rows(case: pl.Series, first: pl.Series, last: pl.Series) -> pl.Series:
    """Return one of the two instants of each time that came twice, as the clocks went back.

    If a table's cases are written in the order of time, or against it, the second hour begins where a case's clock
    jumps back. In any other table the first hour is taken.
    """
    rows = pl.DataFrame({"case": case, "first": first, "last": last, "twice": first != last})
    rows = rows.with_row_index("row").drop_nulls("first").sort("case", maintain_order=True)
    twice, follows = pl.col("twice"), pl.col("case") == pl.col("case").shift()
    step = pl.col("first").dt.epoch().diff().filter(follows & ~(twice & twice.shift()))
    forwards, backwards = rows.select(forwards=(step > 0).sum(), backwards=(step < 0).sum()).row(0)
    if 10 * min(forwards, backwards) > forwards + backwards:
        return first
    if backwards > forwards:
        rows = rows.reverse()
    jumps = twice & follows & pl.col("first").shift().is_between("first", "last", closed="right")
    hour = pl.struct("case", "twice", day=pl.col("first").dt.date()).rle_id()
    rows = rows.with_columns(jumps=jumps.fill_null(False), hour=hour)
    later = rows.filter(pl.col("jumps").cum_max().over("hour"))
    return first.clone().scatter(later["row"], later["last"])
