"""Who does the work, and how busy they are."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import polars as pl

import workbench as wb
from workbench import charts
from workbench.toolkit import counted, format_duration, format_figure
from workbench_explore.selecting import phrased
from workbench_explore.upgrades import NO_NUMBER, NO_TEXT, with_columns
from workbench_explore.workload.availability import DAY, WeeklyCalendars, wall_time
from workbench_explore.workload.left_open import Work, left_open_findings

MAX_BARS = 20
REGULAR = 0.1
"""A resource with less than this share of the busiest one's hours is not named for its utilisation."""
TIMES: dict[str, wb.Role] = {"work": "working_time", "busy": "working_time", "utilisation": "share"}
TIMES |= {"available": "working_time", "left_open": "working_time", "calendar": "text"}
ROLES: dict[str, wb.Role] = {"resource": "resource", "source": "resource", "target": "resource", **TIMES}
ROLES |= dict.fromkeys(["events", "cases", "activities", "count"], "count")
ROLES |= {"condition": "condition"}
COLUMNS = ("resource", "events", "cases", "activities", *TIMES, "condition")


@wb.stored("workbench_explore.Load", upgrades=[with_columns(resources={"condition": NO_TEXT})])
@dataclass(frozen=True, eq=False)
class ResourceLoad(wb.Result):
    resources: pl.DataFrame
    """The busiest first. Where starts are known: the summed seconds of `work`, without those `left_open`; those in
    which it was `busy` with anything, and `available` by its `calendar`; and their ratio, its `utilisation`.
    """
    in_working_hours: bool
    findings: tuple[str, ...] = ()

    def view(self) -> list[wb.Block]:
        x = charts.Axis("events", "Events", "count")
        hidden = [name for name in TIMES if name not in self.resources.columns]
        blanks = {name: NO_TEXT if name == "calendar" else NO_NUMBER for name in hidden}
        rows = self.resources.with_columns(**blanks).select(COLUMNS)
        if "utilisation" not in hidden:
            whole = "all time" if "available" in hidden else "the time available"
            x = charts.Axis(
                "utilisation", f"Busy, share of {'working time' if self.in_working_hours else whole}", "share"
            )
        if not rows["left_open"].sum():
            hidden.append("left_open")
        calendars = rows["resource", "calendar"].drop_nulls()
        bars = charts.marks("bar", rows.head(MAX_BARS), x, charts.Axis("resource"))
        return [
            wb.Facts({"Resources": rows.height}),
            *map(wb.Note, self.findings),
            wb.Chart("Load", charts.panel(bars), id="load"),
            wb.Table(
                "Resources", rows, id="resources", roles=ROLES, hidden=(*hidden, "calendar", "condition")
            ),
            wb.Table("Available hours", calendars, excerpt=True, id="calendars", roles=ROLES),
        ]


@wb.analyser
def resources(log: wb.EventLog, *, hours: str | None = None, holidays: tuple[date, ...] = ()) -> ResourceLoad:
    """Show each resource's load: its events and cases and, where starts are known, how busy it was while available.

    Args:
        log: An event log with resources.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13". By default each resource's own
            are mined from the log.
        holidays: Dates that do not count.
    """
    events, notes = work_with_resources(log)
    by_resource = events.drop_nulls("resource").group_by("resource")
    load = by_resource.agg(
        events=pl.col(wb.EventLog.EVENT).n_unique() if log.has_suspensions else pl.len(),
        cases=pl.col("case").n_unique(),
        activities=pl.col("activity").n_unique(),
    )
    rank, in_working_hours = "events", False
    needs_times = "start" in log.events.columns or hours or holidays
    if needs_times and (timing := wb.Timing.if_timed(log, hours, holidays)) and timing.has_starts:
        load = load.join(_utilisation(timing, hours, holidays), "resource", "left")
        load = load.with_columns(pl.col("work", "busy", "left_open").fill_null(0))
        rank, in_working_hours, notes = "busy", timing.in_working_hours, notes + timing.notes
        if not hours:
            notes += (
                "A resource is available in the hours of the week in which it usually works, from its first day to "
                f"its last, and whenever else it worked. These calendars are mined from the log, in {log.timezone}.",
            )
    load = load.sort(rank, "resource", descending=[True, False])
    load = load.with_columns(phrased("resource = {}", load["resource"]))
    return ResourceLoad(load, in_working_hours, tuple(_findings(load)), notes=notes)


def work_with_resources(log: wb.EventLog) -> tuple[pl.DataFrame, wb.Notes]:
    """Return who worked each stretch of a log, which is refused if it does not say."""
    if "resource" not in log.events.columns:
        remedy = "Name that column with the reader's option 'resource'."
        raise wb.InputError(f"This needs to know who did each event. {remedy}")
    unknown = log.events["resource"].null_count()
    notes = (f"{unknown:,} event(s) have no resource and are left out.",) if unknown else ()
    return log.stretches()["case", "activity", "resource", wb.EventLog.EVENT], notes


def _utilisation(timing: wb.Timing, hours: str | None, holidays: Collection[date]) -> pl.DataFrame:
    """Return the `TIMES` of each resource."""
    work = Work.of(timing, bool(hours))
    worked = work.worked.sort("from")
    earliest, latest = worked.select(pl.min("start"), pl.max("end")).row(0)
    load = (
        worked.sort("begun")
        .drop_nulls("resource")
        .group_by("resource")
        .agg(
            pl.first("calendar"),
            work=timing.WORK.sum(),
            busy=timing.BUSY,
            first=pl.min("start").dt.truncate("1d").clip(lower_bound=earliest),
            last=(pl.max("end") - timedelta(microseconds=1)).dt.offset_by("1d").dt.truncate("1d"),
        )
    )
    load = load.with_columns(pl.col("last").clip(pl.col("first"), latest))
    if hours:
        available = (timing.clock(load["last"]) - timing.clock(load["first"])) / 1e6
        load = load.with_columns(available=available, calendar=pl.lit(hours))
    else:
        load = _with_mined_hours(load, worked, holidays)
    left_open = work.left_open.group_by("resource").agg(left_open=pl.sum("span"))
    load = load.join(left_open, "resource", "left").with_columns(
        available=pl.max_horizontal("available", "busy")
    )
    return load.with_columns(utilisation=(pl.col("busy") / pl.col("available")).fill_nan(0)).select(
        "resource", *TIMES
    )


def _with_mined_hours(load: pl.DataFrame, worked: pl.DataFrame, holidays: Collection[date]) -> pl.DataFrame:
    """Add each resource's `calendar` in words, and the time `available`: that within it, and the overtime."""
    calendars = WeeklyCalendars.mined(worked, by_weekday=True)
    numbers, first, last = load.select("calendar", wall_time(pl.col("first", "last")))

    def within(since: pl.Series, until: pl.Series) -> pl.Series:
        return calendars.clock(numbers, until) - calendars.clock(numbers, since)

    regular = within(first, last)
    for holiday in set(holidays):
        midnight = pl.select(wall_time(pl.lit(datetime(holiday.year, holiday.month, holiday.day)))).item()
        regular -= within(first.clip(midnight, midnight + DAY), last.clip(midnight, midnight + DAY))

    begun, ended = (calendars.clock(worked["calendar"], worked[side]) for side in ("from", "to"))
    in_hours = worked.with_columns(begun=begun, ended=ended).filter(worked["ended"] > worked["begun"])
    load = load.with_columns(regular=regular / 1e6)
    load = load.join(in_hours.group_by("resource").agg(in_hours=wb.Timing.BUSY), "resource", "left")
    overtime = (pl.col("busy") - pl.col("in_hours").fill_null(0)).clip(0)
    texts = {number: calendars.hours(number) for number in numbers.unique()}
    in_words = pl.col("calendar").replace_strict(texts, return_dtype=pl.String)
    return load.with_columns(in_words, available=pl.col("regular") + overtime)


def _findings(load: pl.DataFrame) -> Iterator[str]:
    if load.is_empty():
        return
    top, resources = load.row(0, named=True), counted(load.height, "resource")
    if not top.get("busy"):
        top = load.sort("events", descending=True, maintain_order=True).row(0, named=True)
        share = format_figure(top["events"] / load["events"].sum(), "share")
        yield f"Of {resources}, '{top['resource']}' has the most events: {top['events']:,}, or {share} of all."
        return
    overall = load.filter(pl.col("busy") > 0).select(pl.sum("busy") / pl.sum("available")).item()
    yield (
        f"Of {resources}, '{top['resource']}' works the most: {format_duration(top['busy'], True)}, or "
        f"{format_figure(top['utilisation'], 'share')} of the time that it is available ({top['calendar']}). "
        f"Together they are busy for {format_figure(overall, 'share')} of theirs."
    )
    regulars = load.filter(pl.col("busy") >= REGULAR * top["busy"])
    name, highest = regulars.sort("utilisation", descending=True, maintain_order=True)[
        "resource", "utilisation"
    ].row(0)
    if name != top["resource"]:
        yield f"'{name}' has the least time to spare: it is busy for {format_figure(highest, 'share')} of its time."
    yield from left_open_findings(float(load["left_open"].sum()), float(load["work"].sum()), True)
