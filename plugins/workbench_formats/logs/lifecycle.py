"""The rows of one piece of work become one event, by the transactional model of IEEE 1849.

An instance of an activity may be scheduled and assigned, is started, may be suspended and resumed, and is completed
or aborted. One that is withdrawn before it starts was never an event.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench import EventLog, Notes
from workbench.toolkit import Counted
from workbench_formats.inference.usual_names import is_lifecycle, meanings_of
from workbench_formats.sheet import Sheet

Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class _Transitions:
    """Which rows do what to their piece of work."""

    queues: Mask
    starts: Mask
    suspends: Mask
    resumes: Mask
    completes: Mask
    cancels: Mask
    ends: Mask
    """The rows that complete or cancel work, unless they only take it out of a queue."""


def pair_lifecycles(
    sheet: Sheet, roles: dict[str, str], events: pl.DataFrame, rows: pl.Series
) -> tuple[pl.DataFrame, Notes]:
    """Return one event for each instance, at the place of its start. `events` are the sheet's `rows`, in order.

    Where no instance is named, an end belongs to the oldest open start of its activity in its case, or of its
    resource if that pairs as many. A pair has its end's attributes, and its start's where those are empty.
    """
    words = sheet.text(roles["transition"])
    meanings = meanings_of(words)
    if not is_lifecycle(meanings.values()):
        return events, ()
    words = words[rows]
    work = _pieces_of_work(events, sheet.text(roles["instance"])[rows] if "instance" in roles else None)
    does = _transitions(work, words, meanings)
    starts, completions = _first_in_first_out(work, does.starts, does.ends)
    if "resource" in events.columns and "suspend" not in meanings.values():
        starts, completions = _by_resource(work, events["resource"], does, starts, completions)

    last_row = np.arange(events.height)
    last_row[starts] = completions
    stays = does.starts | does.completes | words.is_null().to_numpy()
    stays[completions] = False
    timed = set(meanings.values()) if "timestamp" in events.columns else set()
    merged = _merged(events, np.flatnonzero(stays), last_row[stays], "start" in timed)
    if "resource" in events.columns and (is_cut_short := ~does.completes[last_row[stays]]).any():
        # The resource is whoever started the work, not whoever aborted it.
        worker = pl.when(pl.Series(is_cut_short)).then(events["resource"].filter(stays))
        merged = merged.with_columns(resource=pl.coalesce(worker, "resource"))
    if timed & {"schedule", "assign"}:
        leaves = stays | does.cancels
        leaves[completions] = False
        queued, begun = _first_in_first_out(work, does.queues, leaves)
        since = events["timestamp"].clear(events.height).scatter(begun, events["timestamp"][queued])
        merged = merged.with_columns(since.filter(stays).alias(EventLog.QUEUED))
    if timed >= {"start", "suspend"}:
        runs = does.starts | does.resumes
        stretches = _stretches(events, _owners(work, does.starts, completions, runs | does.suspends), runs)
        merged = _with_stretches(merged, np.flatnonzero(stays), stretches)

    is_set_aside = ~stays
    is_set_aside[completions] = False
    return merged, (_note(len(starts), words.filter(is_set_aside), timed),)


def _transitions(work: Rows, words: pl.Series, meanings: dict[str, str | None]) -> _Transitions:
    codes = words.cast(pl.Enum(list(meanings))).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()

    def meaning(kind: str) -> Mask:
        return np.array([*(meant == kind for meant in meanings.values()), False]).take(codes)

    starts, resumes, suspends = meaning("start"), meaning("resume"), meaning("suspend")
    completes, withdraws = meaning("complete"), meaning("withdraw")
    cancels = withdraws | meaning("abort")
    ends = completes | cancels
    if suspends.any():  # Some systems write 'start' again where work goes on.
        again = starts & _after(work, suspends, starts | resumes | ends)
        starts, resumes = starts & ~again, resumes | again
    queues = meaning("schedule")
    if (assigns := meaning("assign")).any():
        queues |= assigns & ~np.isin(work, work[queues])
    if withdraws.any():  # A withdrawal takes what still waits, if anything does.
        _, taken = _first_in_first_out(work, queues, starts | withdraws)
        ends[taken[withdraws[taken]]] = False
    return _Transitions(queues, starts, suspends, resumes, completes, cancels, ends)


def _note(pairs: int, set_aside: pl.Series, timed: set[str | None]) -> Counted:
    parts: list[str | int] = [pairs, " pairs of start and complete each became one event"]
    if len(set_aside):
        parts += ["; ", len(set_aside), " other rows were set aside ("]
        counts = set_aside.str.to_lowercase().alias("word").value_counts().sort("word")
        for word, count in counts.head(10).rows():
            parts += [count, f" {word}", ", "]
        parts[-1] = ")"
        if timed & {"schedule", "assign", "suspend"}:
            parts.append(", but for what they tell of queues and suspensions")
    return Counted(*parts, ". Set lifecycle to 'keep' to make every row an event.")


def _pieces_of_work(events: pl.DataFrame, instance: pl.Series | None) -> Rows:
    """Number the rows so that those share a number that share their case, activity and instance."""
    activities = events["activity"].to_physical().to_numpy().astype(np.int64)
    work: Rows = events["case"].to_numpy().astype(np.int64) * (activities.max(initial=0) + 1) + activities
    # Ids that never repeat number the rows, not the instances.
    if instance is not None and (instance.count() < 4 or not instance.drop_nulls().is_unique().all()):
        return _numbered(work, instance)
    return work


def _after(work: Rows, marked: Mask, others: Mask) -> Mask:
    """Tell which of the `others` rows come right after a `marked` one of their piece of work."""
    row = np.flatnonzero(marked | others)
    row = row[np.argsort(work[row], kind="stable")]
    is_after = np.zeros(len(work), np.bool_)
    is_after[row[1:]] = marked[row[:-1]] & (work[row[1:]] == work[row[:-1]])
    return is_after


def _by_resource(
    work: Rows, resource: pl.Series, does: _Transitions, starts: Rows, completions: Rows
) -> tuple[Rows, Rows]:
    """Return the pairs again, with each resource ending its own work wherever that leaves no more rows unpaired."""
    crossed = (resource[starts] != resource[completions]).fill_null(False).to_numpy()
    if not crossed.any():
        return starts, completions
    is_doubtful = pl.Series(work).is_in(pl.Series(work[starts[crossed]]).implode()).to_numpy()
    rows = np.flatnonzero(is_doubtful & (does.starts | does.ends))
    pairs = _first_in_first_out(_numbered(work[rows], resource[rows]), does.starts[rows], does.ends[rows])
    new_starts, new_ends = rows[pairs[0]], rows[pairs[1]]
    pieces, counts = np.unique(work[new_starts], return_counts=True)
    sorted_work = work[starts]
    before = np.searchsorted(sorted_work, pieces, "right") - np.searchsorted(sorted_work, pieces)
    settled = pieces[counts == before]
    old, new = ~np.isin(sorted_work, settled), np.isin(work[new_starts], settled)
    return np.concatenate([starts[old], new_starts[new]]), np.concatenate([completions[old], new_ends[new]])


def _numbered(work: Rows, key: pl.Series) -> Rows:
    """Split the pieces of work by a further key."""
    enum = key.cast(pl.Enum(key.drop_nulls().unique()))
    codes = enum.to_physical().cast(pl.Int64).fill_null(-1).to_numpy() + 1
    numbers: Rows = work * (codes.max(initial=0) + 1) + codes
    return numbers


def _merged(events: pl.DataFrame, firsts: Rows, lasts: Rows, has_starts: bool) -> pl.DataFrame:
    """Return an event for each first row and its last, which is the same row where it has no other."""
    first, last = events[firsts], events[lasts]
    merged = last.with_columns(column.fill_null(first[column.name]) for column in last if column.has_nulls())
    if not has_starts:
        return merged
    began = pl.when(pl.Series(firsts != lasts)).then(first["timestamp"])
    start = pl.coalesce(first["start"], began) if "start" in first.columns else began
    return merged.with_columns(last["timestamp"], start=start)


def _owners(work: Rows, is_start: Mask, completions: Rows, switches: Mask) -> pl.DataFrame:
    """Return each `row` that begins or stops work, with the row of its `owner`: the oldest start that is open."""
    closes = np.zeros(len(work), np.bool_)
    closes[completions] = True
    rows = pl.DataFrame({"work": work, "opens": is_start, "closes": closes}).with_row_index("row")
    opens, closed = pl.col("opens"), pl.col("closes").cum_sum() - pl.col("closes")
    numbered = rows.filter(switches | closes).with_columns(
        number=pl.when(opens).then(opens.cum_sum() - 1).otherwise(closed).over("work")
    )
    starts = numbered.filter(opens).select("work", "number", owner="row")
    owned = numbered.join(starts, ["work", "number"]).filter(pl.col("row") >= pl.col("owner"))
    return owned.sort("owner", "row")


def _stretches(events: pl.DataFrame, switches: pl.DataFrame, runs: Mask) -> pl.DataFrame:
    """Return the `start`, `timestamp` and `resource` of each stretch of work, for each `owner` that was suspended."""
    roles = [name for name in ("timestamp", "resource") if name in events.columns]
    rows = switches.with_columns(*events[roles][switches["row"]], runs=pl.Series(runs)[switches["row"]])
    running = pl.col("runs")
    turns = rows.filter((~running & ~pl.col("closes")).any().over("owner"))
    turns = turns.filter(running.ne_missing(running.shift()).over("owner"))
    end = pl.col("timestamp").shift(-1).over("owner").fill_null(pl.col("timestamp"))
    if "resource" in roles:
        turns = turns.with_columns(pl.coalesce("resource", pl.col("resource").shift(-1).over("owner")))
    stretches = turns.with_columns(start="timestamp", timestamp=end).filter(running)
    return stretches.select("owner", "start", *roles)


def _with_stretches(merged: pl.DataFrame, firsts: Rows, stretches: pl.DataFrame) -> pl.DataFrame:
    """Return events with their stretches listed. One that never ends lasts until its last stretch does."""
    listed = stretches.group_by("owner").agg(
        text=pl.format("[{}]", pl.struct(pl.exclude("owner")).struct.json_encode().str.join(",")),
        start=pl.min("start"),
        end=pl.max("timestamp"),
    )
    owners = pl.DataFrame({"owner": firsts}, {"owner": pl.UInt32})
    of_event = owners.join(listed, "owner", how="left", maintain_order="left")
    return merged.with_columns(
        of_event["text"].alias(EventLog.STRETCHES),
        start=pl.coalesce("start", of_event["start"]),
        timestamp=pl.max_horizontal("timestamp", of_event["end"]),
    )


def _first_in_first_out(work: Rows, opening: Mask, closing: Mask) -> tuple[Rows, Rows]:
    """Pair each closing row with the oldest opening one of its piece of work. Return the rows of both sides."""
    row = np.flatnonzero(opening | closing)
    row = row[np.argsort(work[row], kind="stable")]
    opens, is_first = opening[row], np.diff(work[row], prepend=-1) != 0
    piece = np.cumsum(is_first) - 1
    first_of_piece = np.flatnonzero(is_first)[piece]

    def running(values: Rows) -> Rows:
        """Sum cumulatively within each piece of work."""
        total: Rows = np.cumsum(values)
        before: Rows = (total - values).take(first_of_piece)
        return total - before

    # A closing row finds nothing open exactly when it takes the count of open ones to a new low below zero.
    # Lowering each piece of work beneath all before it lets one running minimum serve them all.
    floor = -piece * (len(row) + 1)
    lowest = np.minimum.accumulate(np.minimum(running(np.where(opens, 1, -1)), 0) + floor)
    closes = ~opens & (lowest == np.minimum(np.concatenate([[0], lowest[:-1]])[: len(row)], floor))
    # The nth row that closes anything closes the nth opening.
    closed = opens & (running(opens.astype(np.int64)) <= np.bincount(piece, closes)[piece])
    return row[closed], row[closes]
