"""Counts and times what directly follows what, and chooses what the process map shows of that."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Literal

import polars as pl

import workbench as wb
from workbench.toolkit import merged_notes, merged_tallies
from workbench_discovery.follows import count_follows
from workbench_discovery.map.graph import DirectlyFollowsGraph
from workbench_discovery.map.paths import Bridges, MapPath, direct_condition, direct_paths
from workbench_discovery.map.simplify import choose_activities, choose_paths


@wb.analyser
def dfg(
    log: wb.EventLog | wb.PartitionedLog | wb.Variants,
    *,
    by: Literal["count", "median", "mean", "total"] = "count",
    activities: wb.Share | None = None,
    paths: wb.Share | None = None,
    hours: str | None = None,
    holidays: tuple[date, ...] = (),
) -> DirectlyFollowsGraph:
    """Map the process: how often each activity directly follows another, and how long that takes.

    The result holds the whole graph. The options simplify only its picture, in which every activity stays
    on a way from the start to the end. Open cases do not lead to the end, but wait at their latest activity.

    Args:
        log: An event log.
        by: What the map shows: the count, or the median, mean or total time of waiting and of work.
        activities: The share of activities to draw, from 0 to 1, the most frequent first. By default up to 25.
        paths: The share of the paths among those to draw, from 0 to 1. By default about 40 paths.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.

    >>> dfg("[<a,b,c>^3, <a,c>]").edges
    {('a', 'b'): 3, ('b', 'c'): 3, ('a', 'c'): 1}
    """
    if by == "count" and (hours or holidays):
        raise wb.InputError(
            "Working hours and holidays are for a map by time. Set 'by' to median, mean or total."
        )
    variants = log if isinstance(log, wb.Variants) else log.variants
    whole, has_open = count_follows(variants, with_cases=True), bool(variants.open.any())
    names = choose_activities(whole.activities, activities)
    shown, times = set(names), _Times()
    candidates, waiting_at = direct_paths(whole, shown), [name for name in whole.open if name in shown]
    if bridges := Bridges(variants, shown) if len(shown) < len(whole.activities) else None:
        candidates, waiting_at = candidates + bridges.paths(), waiting_at + bridges.before_open()
    if by != "count":
        times = _measure(
            log, partial(wb.Timing.of, hours=hours, holidays=holidays), names if bridges else None
        )
        candidates = times.added_to(candidates, by, names)

    def with_condition(path: MapPath) -> MapPath:
        if bridges and path.indirect:
            return replace(path, condition=bridges.condition(path))
        return replace(path, condition=direct_condition(path.source, path.target, has_open))

    drawn = tuple(map(with_condition, choose_paths(candidates, waiting_at, paths)))
    open_notes = log.open_notes if has_open and not isinstance(log, wb.Variants) else ()
    return DirectlyFollowsGraph(
        activities=whole.activities,
        starts=whole.starts,
        ends=whole.ends,
        edges=whole.edges,
        shown_activities=names,
        shown_paths=drawn,
        by=by,
        waiting=times.solid,
        working=times.work,
        in_working_hours=bool(hours or holidays),
        path_share=len(drawn) / max(len(candidates), 1),
        open=whole.open,
        activity_cases=whole.activity_cases,
        edge_cases=whole.edge_cases,
        notes=(*times.notes, *open_notes),
    )


@dataclass(frozen=True)
class _Times:
    """What `Timing` gives for the solid arrows, the dashed ones and the work."""

    solid: pl.DataFrame | None = None
    dashed: pl.DataFrame | None = None
    work: pl.DataFrame | None = None
    notes: wb.Notes = ()

    def added_to(self, paths: list[MapPath], by: str, shown: Collection[str]) -> list[MapPath]:
        """Return the paths among the shown activities with their times."""
        is_shown = pl.all_horizontal(pl.col("source", "target").is_in(list(shown)))
        times = {
            (indirect, source, target): {"seconds": seconds, "total": total}
            for indirect, waits in ((False, self.solid), (True, self.dashed))
            if waits is not None
            for source, target, seconds, total in waits.filter(is_shown)
            .select("source", "target", pl.col(by).alias("seconds"), "total")
            .rows()
        }
        return [replace(path, **times.get((path.indirect, path.source, path.target), {})) for path in paths]


def _measure(
    log: wb.EventLog | wb.PartitionedLog | wb.Variants,
    timing_of: Callable[..., wb.Timing],
    bridged: Collection[str] | None,
) -> _Times:
    def of_part(part: wb.EventLog | wb.Variants, as_tally: bool) -> _Times:
        timing = timing_of(part)
        dashed = timing.waiting(bridging=bridged, as_tally=as_tally) if bridged else None
        return _Times(
            timing.waiting(as_tally=as_tally), dashed, timing.working(as_tally=as_tally), timing.notes
        )

    if not isinstance(log, wb.PartitionedLog):
        return of_part(log, as_tally=False)
    parts = log.map(lambda part: of_part(part, as_tally=True))
    approximate = "On a cluster the medians are approximate: each is within 1%."
    return _Times(
        _merged([part.solid for part in parts]),
        _merged([part.dashed for part in parts]),
        _merged([part.work for part in parts]),
        (*merged_notes(part.notes for part in parts), approximate),
    )


def _merged(tallies: list[pl.DataFrame | None]) -> pl.DataFrame | None:
    present = [tally for tally in tallies if tally is not None]
    return merged_tallies(present) if present else None
