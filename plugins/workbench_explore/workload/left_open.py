"""Tells work from the time in which an event was merely left open, such as overnight."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

import workbench as wb
from workbench.toolkit import format_duration, format_figure
from workbench_explore.workload.availability import (
    DAY,
    DAY_SLOTS,
    HOUR,
    SLOT,
    WeeklyCalendars,
    calendar_numbers,
    wall_time,
)

NIGHT = 8 * HOUR
"""How much of an event must lie outside its resource's hours for it to be an overnight one."""
MIN_EVENTS, MIN_OWN_EVENTS = 20, 50
"""How many events show that nobody works at some hours, and how many that one resource does not while others do."""
NEARLY_ALL, OFTEN = 0.85, 1 / 3
MIN_NIGHTS = 5
"""How many overnight events show that one resource runs an activity unattended, though others do not."""
MIN_RUNS = 3
"""How many equally long runs show a fixed programme."""
STRETCH = 3
"""Work can take this many times as long as it does in 19 of 20 events that end on their day."""
NOTABLE = 0.01

_LENGTH = pl.col("to") - pl.col("from")


@dataclass(frozen=True, eq=False)
class Work:
    """A log's stretches of work, with the time taken out in which they were left open."""

    worked: pl.DataFrame
    """Like `Timing.stretches`, with its `calendar`, and `from` and `to` in wall time. One may be in several pieces."""
    left_open: pl.DataFrame
    """The `case`, `activity`, `EventLog.EVENT` and any `resource` of each such stretch, and its `span` of no work."""

    @classmethod
    def of(cls, timing: wb.Timing, has_hours: bool) -> "Work":
        """Return the work. With given working hours, the timing's clock already stands still at night."""
        stretches = timing.stretches.drop_nulls("start").with_row_index("stretch")
        owner = pl.col("resource" if "resource" in stretches.columns else "activity")
        length = (pl.col("end") - pl.col("start")).dt.total_microseconds().clip(0)
        stretches = stretches.with_columns(
            wall_time(pl.col("start")).alias("from"),
            calendar=calendar_numbers(owner.cast(pl.String)),
            owner=owner,
        ).with_columns(to=pl.col("from") + length)
        suspects, pieces = stretches.clear(), stretches.clear()
        if stretches.height >= MIN_EVENTS and stretches.select((_LENGTH > NIGHT).any()).item():
            suspects, pieces = _cut(stretches, timing, has_hours)

        kept = pieces.group_by("stretch").agg(kept=wb.Timing.WORK.sum())
        left_open = suspects.join(kept, "stretch", "left", maintain_order="left")
        left_open = left_open.with_columns(span=wb.Timing.WORK - pl.col("kept").fill_null(0))
        whole = stretches.filter(~pl.col("stretch").is_in(suspects["stretch"].implode()))
        return cls(pl.concat([whole, pieces]), left_open.filter(pl.col("span") > 0))


def left_open_findings(left_open: float, worked: float, in_working_hours: bool) -> Iterator[str]:
    """Yield a sentence on the seconds left open, if they matter beside those worked."""
    if left_open > NOTABLE * worked:
        share = format_figure(left_open / (left_open + worked), "share")
        yield (
            "Some events were left open, such as overnight, while nobody was at work on them. That is "
            f"{format_duration(left_open, in_working_hours)}, or {share} of the time from starts to ends, "
            "and it does not count as work."
        )


def _cut(stretches: pl.DataFrame, timing: wb.Timing, has_hours: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the stretches that were left open, and the pieces of them that were work.

    One that was merely paused for the night was work within its resource's hours. Where even that is far too long,
    it was forgotten, and counts for as long as its activity usually takes.
    """
    attended = _attended_hours(stretches)
    timed = stretches.filter(_LENGTH > 0).sort("from")
    calendar, begin, end = timed["calendar", "from", "to"]
    timed = timed.with_columns(
        attended=attended.clock(calendar, end) - attended.clock(calendar, begin),
        is_interrupted=(pl.col("from").shift(-1).over("owner") < pl.col("to")).fill_null(False),
        ends_at_night=~attended.is_working(calendar, end - 1) & ~attended.is_working(calendar, end),
    ).with_columns(is_overnight=_LENGTH - pl.col("attended") >= NIGHT)

    same_day = _LENGTH.filter(~pl.col("is_overnight"))
    usual = timed.group_by("activity").agg(
        usual=same_day.median().cast(pl.Int64), reach=STRETCH * same_day.quantile(0.95, "higher")
    )
    suspects = timed.filter("is_overnight").join(usual, "activity", maintain_order="left")
    suspects = suspects.join(_unattended(timed, ["activity"], 1), "activity", "anti")
    pair = ["activity", "owner"]
    suspects = suspects.join(_unattended(timed, pair, MIN_NIGHTS), pair, "anti")

    is_forgotten = pl.col("attended") > pl.col("reach")
    forgotten, paused = suspects.filter(is_forgotten), suspects.filter(~is_forgotten & (not has_hours))
    first_part = forgotten.with_columns(head=0, tail="usual")
    pieces = pl.concat([first_part, _within(paused, attended)], how="vertical_relaxed")
    head, tail = (pl.col("start") + pl.duration(microseconds=name) for name in ("head", "tail"))
    pieces = pieces.with_columns(
        pl.col("from") + pl.col("head"), to=pl.col("from") + pl.col("tail"), start=head, end=tail
    )
    pieces = pieces.with_columns(begun=timing.clock(pieces["start"]), ended=timing.clock(pieces["end"]))
    return pl.concat([forgotten, paused]).select(stretches.columns), pieces.select(stretches.columns)


def _attended_hours(stretches: pl.DataFrame) -> WeeklyCalendars:
    """Return when each resource is usually there, as short stretches and both ends of long ones show."""
    spans = stretches["calendar", "from", "to"]
    long = spans.filter(_LENGTH > NIGHT)
    ends = long.with_columns((pl.col("to") - 1).alias("from"))
    seen = pl.concat([spans.filter(_LENGTH <= NIGHT), long.with_columns(to="from"), ends])
    slots = WeeklyCalendars.mined(seen, by_weekday=False).slots
    slots[np.bincount(spans["calendar"].to_numpy()) < MIN_OWN_EVENTS] |= slots[0]
    return WeeklyCalendars(slots)


def _unattended(timed: pl.DataFrame, by: list[str], min_nights: int) -> pl.DataFrame:
    """Return the groups whose work truly goes on at night."""
    overnight = pl.col("is_overnight")
    lengths, nights = _LENGTH.filter(overnight), overnight.sum()
    # What ends at the same time each night was closed by a system, so each time of day counts once.
    night_ends = (pl.col("to") // SLOT % DAY_SLOTS).filter(overnight & pl.col("ends_at_night")).n_unique()
    ends_at_night = night_ends >= (OFTEN * nights).clip(1, DAY_SLOTS // 3)
    # A fixed programme of more than a day keeps its resource from other work through hours in which it is there.
    occupies = ~pl.col("is_interrupted") & (pl.col("attended") >= NIGHT // 2) & (_LENGTH > DAY)
    is_programme = (
        (nights >= MIN_RUNS) & occupies.filter(overnight).all() & (lengths.min() > NEARLY_ALL * lengths.max())
    )
    goes_on = (overnight.mean() > NEARLY_ALL) | ends_at_night | is_programme
    return timed.group_by(by).agg(goes_on=goes_on & (nights >= min_nights)).filter("goes_on")


def _within(stretches: pl.DataFrame, calendars: WeeklyCalendars) -> pl.DataFrame:
    """Return the stretches once for each shift in them, with its `head` and `tail` as times since their start."""
    slot, begin, end = pl.col("slot"), pl.col("from"), pl.col("to")
    slots = stretches.select(
        "stretch", "calendar", "from", "to", slot=pl.int_ranges(begin // SLOT, end // SLOT + 1)
    )
    slots = slots.explode("slot").drop_nulls("slot")
    slots = slots.filter(calendars.is_working(slots["calendar"], slots["slot"] * SLOT))
    shifts = slots.group_by("stretch", shift=slot - pl.int_range(pl.len())).agg(
        head=(pl.max_horizontal(slot * SLOT, begin) - begin).min(),
        tail=(pl.min_horizontal((slot + 1) * SLOT, end) - begin).max(),
    )
    return stretches.join(shifts.drop("shift"), "stretch")
