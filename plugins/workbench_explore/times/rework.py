"""Rework: going back to an activity after the case had moved on to a later stage. Other repeats are told from it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

import workbench as wb
from workbench_explore.selecting import phrased

ORDERLY = 0.9
"""An activity is a later stage than another if it follows it, without overlap, in this share of their cases."""
ROUTINE, MIN_CASES = 0.8, 10
"""An activity is routine if more than this share of its finished cases, and at least so many, come back to it."""
ALTERNATING = 0.25
"""An activity alternates if in this share of its returns nothing lies between but work that goes on beside it."""
MAX_PAIRS = 5_000_000
"""The order of activities is taken from the commonest variants, until they hold this many pairs."""

REPEATS: dict[str, Any] = {
    "activity": pl.String,
    "kind": pl.String,
    "cases": pl.Int64,
    "repeats": pl.Int64,
    "condition": pl.String,
}

Sets = Mapping[int, int]
"""For each activity a set of activities, as the bits of a number."""


@dataclass(frozen=True, eq=False)
class Repetition:
    rework: pl.DataFrame
    """Each `activity` that cases go back to, `after` which one most often, and the time of those loops."""
    repeats: pl.DataFrame
    """Each `activity` that comes again for another reason, with that reason as its `kind`."""


def find_repetition(timing: wb.Timing) -> Repetition:
    """Return a log's rework and its other repeats. Given the order of its stages, a case's variant decides."""
    variants = timing.log.variants
    visits = _visits(variants)
    pairs = _pairs(visits, timing)
    routine = _routine(visits, is_filtered=timing.log.unfiltered is not None)
    kinds = dict.fromkeys(_alternating(visits, pairs), "alternating") | dict.fromkeys(routine, "routine")
    # What comes again by its nature marks no stage. But going through a correction is rework whatever it follows.
    are_stages = ~pl.col("activity").is_in(kinds) & ~pl.col("other").is_in(kinds)
    stages = pairs.filter("is_later", are_stages | (pl.col("is_detour") & ~pl.col("activity").is_in(routine)))
    earlier = _sets(stages["other", "activity"])

    loop_of_visits = np.full(visits.height, -1)
    may_go_back = pl.col("is_return") & pl.col("activity").is_in(stages["activity"].unique().implode())
    for activities, numbers in _traces(visits, may_go_back)["activity", "visit"].iter_rows():
        for members in _loops(activities, earlier):
            loop_of_visits[[numbers[position] for position in members]] = numbers[members[-1]]
    visits = visits.with_columns(loop=pl.Series(loop_of_visits).replace(-1, None))
    return Repetition(_rework(visits, timing), _repeats(visits, kinds, variants))


def _loops(trace: list[int], earlier: Sets) -> Iterator[list[int]]:
    """Yield the positions in each loop of a trace: from after an activity until the case is back at it.

    Going back undoes what was done since, so doing that again is no further loop. A loop leaves out those within it.
    """
    done: dict[int, int] = {}  # The position of each activity that stands, the latest last.
    free: list[int] = []
    passed = 0  # The activities that a later stage has followed since they were done.
    for position, activity in enumerate(trace):
        free.append(position)
        previous = done.get(activity)
        if previous is not None and passed >> activity & 1:
            while done.popitem()[0] != activity:
                pass
            members = []
            while free and free[-1] > previous:
                members.append(free.pop())
            yield members[::-1]
        done.pop(activity, None)
        done[activity] = position
        passed = passed & ~(1 << activity) | earlier.get(activity, 0)


def _visits(variants: wb.Variants) -> pl.DataFrame:
    """Return each variant's visits. Directly consecutive steps of an activity are the `parts` of one."""
    variant = np.repeat(np.arange(len(variants)), variants.lengths)
    key = variant * len(variants.activities) + variants.steps
    first = np.flatnonzero(np.diff(key, prepend=-1))
    columns = {
        "variant": variant[first],
        "activity": variants.steps[first],
        "parts": np.diff(first, append=len(key)),
    }
    columns |= {
        "cases": variants.cases[variant[first]],
        "finished": (variants.cases - variants.open)[variant[first]],
    }
    return (
        pl.DataFrame(columns)
        .with_columns(is_return=~pl.Series(key[first]).is_first_distinct())
        .with_row_index("visit")
    )


def _traces(visits: pl.DataFrame, test: pl.Expr) -> pl.DataFrame:
    """Return the variants in which a visit passes a test, with a list of each one's visits and their activities."""
    by_variant = visits.filter(test.any().over("variant")).group_by("variant", maintain_order=True)
    return by_variant.agg("activity", "visit", pl.first("cases"))


def _pairs(visits: pl.DataFrame, timing: wb.Timing) -> pl.DataFrame:
    """Return for each `activity` that cases return to whether an `other` one `is_later`, or goes on beside it."""
    firsts = visits.filter(~pl.col("is_return"))
    own = firsts.filter(pl.col("activity").is_in(visits.filter("is_return")["activity"].unique().implode()))
    sizes = np.bincount(firsts["variant"].to_numpy())[own["variant"].to_numpy()]
    own = own.head(int(np.searchsorted(sizes.cumsum(), MAX_PAIRS)) + 1)
    others = firsts.lazy().select("variant", other="activity", other_visit="visit")
    pairs = own.lazy().join(others, "variant").filter(pl.col("activity") != pl.col("other"))
    follows = pl.col("cases") * (pl.col("other_visit") > pl.col("visit"))
    counts = (
        pairs.group_by("activity", "other")
        .agg(pl.sum("cases"), order=follows.sum() / pl.sum("cases"))
        .collect()
    )
    counts = counts.join(_overlaps(timing), ["activity", "other"], "left")
    are_apart = pl.col("overlaps").fill_null(0) <= (1 - ORDERLY) * pl.col("cases")
    is_detour = pl.col("other").is_in(_detours(visits))
    is_later = are_apart & ((pl.col("order") >= ORDERLY) | is_detour)
    is_earlier = are_apart & (pl.col("order") <= 1 - ORDERLY)
    return counts.select(
        "activity", "other", is_later=is_later, is_detour=is_detour, is_beside=~is_later & ~is_earlier
    )


def _overlaps(timing: wb.Timing) -> pl.DataFrame:
    """Return in how many cases an `activity` and an `other` one run at the same time."""
    events = timing.events.select(
        "case", "start", "end", activity=pl.col("activity").to_physical().cast(pl.Int64)
    )
    events = events.drop_nulls("end") if timing.has_starts else events.clear()
    events = events.with_columns(until=pl.col("end").cum_max().over("case"))
    running = pl.when(pl.col("end") == pl.col("until")).then("activity").forward_fill().shift()
    overlaps = (pl.col("case") == pl.col("case").shift()) & (pl.col("start") < pl.col("until").shift())
    pairs = events.with_columns(other=running).filter(overlaps)["case", "activity", "other"]
    both_ways = pl.concat([pairs, pairs.select("case", activity="other", other="activity")])
    return both_ways.unique().group_by("activity", "other").len("overlaps")


def _detours(visits: pl.DataFrame) -> list[int]:
    """Return the activities that lead back to where the case came from, as a correction after any check does."""
    leads_back = pl.all_horizontal(
        pl.col(name).shift() == pl.col(name).shift(-1) for name in ("variant", "activity")
    )
    counts = (
        visits.with_columns(back=leads_back * pl.col("cases"))
        .group_by("activity")
        .agg(pl.sum("back", "cases"))
    )
    return counts.filter(pl.col("back") >= (ORDERLY * pl.col("cases")).clip(MIN_CASES))["activity"].to_list()


def _routine(visits: pl.DataFrame, is_filtered: bool) -> list[int]:
    """A filter may have chosen its cases for their loop, so after one a routine must also come back more than once."""
    finished, returns = pl.col("finished"), pl.col("returns")
    by_variant = visits.group_by("variant", "activity").agg(pl.first("finished"), returns=pl.sum("is_return"))
    counts = by_variant.group_by("activity").agg(
        finished.sum(), back=finished.filter(returns > 0).sum(), returns=(finished * returns).sum()
    )
    routine = counts.filter(pl.col("back") > ROUTINE * finished, pl.col("back") >= MIN_CASES)
    if is_filtered:
        routine = routine.filter(returns >= 2 * finished)
    return routine["activity"].to_list()


def _alternating(visits: pl.DataFrame, pairs: pl.DataFrame) -> list[int]:
    beside = _sets(pairs.filter("is_beside")["other", "activity"])
    returns, alternations = Counter[int](), Counter[int]()
    for trace, cases in _traces(visits, pl.col("is_return"))["activity", "cases"].iter_rows():
        seen = undisturbed = 0
        for activity in trace:
            bit = 1 << activity
            if seen & bit:
                returns[activity] += cases
                if undisturbed & bit:
                    alternations[activity] += cases
            seen, undisturbed = seen | bit, undisturbed & beside.get(activity, 0) | bit
    return [activity for activity, count in alternations.items() if count >= ALTERNATING * returns[activity]]


def _sets(pairs: pl.DataFrame) -> Sets:
    sets: dict[int, int] = defaultdict(int)
    for owner, member in pairs.iter_rows():
        sets[owner] |= 1 << member
    return sets


def _rework(visits: pl.DataFrame, timing: wb.Timing) -> pl.DataFrame:
    log, variants = timing.log, timing.log.variants
    variant = log.variant_of_cases.to_numpy().astype(np.int64)
    shift = variants.offsets[variant] - (np.cumsum(log.lengths) - log.lengths)
    step = np.arange(log.events.height) + np.repeat(shift, log.lengths)
    loop_of_steps = visits["loop"].gather(np.repeat(np.arange(visits.height), visits["parts"].to_numpy()))
    events = timing.events.select("case", "ended", loop=loop_of_steps.gather(step))
    events = events.filter(log.cases_with(events["loop"].is_not_null()).gather(events["case"]))
    # Each event adds the time by which it ends after all before it, so no moment counts twice.
    added = pl.col("ended").cum_max().forward_fill().diff().over("case") / 1e6
    loops = events.with_columns(span=added).drop_nulls("loop").group_by("case", "loop").agg(pl.sum("span"))
    returns = visits.select(
        "variant", "activity", loop=pl.col("visit").cast(pl.Int64), after=pl.col("activity").shift()
    )
    table = (
        loops.join(returns, "loop")
        .sort("case", "loop")
        .group_by("activity")
        .agg(
            pl.col("after").mode().min(),
            cases=pl.col("case").n_unique(),
            repeats=pl.len(),
            median=pl.median("span"),
            total=pl.sum("span"),
            variants=pl.col("variant").unique().sort(),
        )
    )
    table = _with_conditions(table, visits, variants)
    after = pl.Series(variants.activities, dtype=pl.String).gather(table["after"])
    return table.with_columns(after=after).sort(
        "total", "repeats", "activity", descending=[True, True, False]
    )


def _repeats(visits: pl.DataFrame, kinds: Mapping[int, str], variants: wb.Variants) -> pl.DataFrame:
    is_redone = pl.col("loop").is_not_null().cum_max().over("variant") & ~pl.col("activity").is_in(kinds)
    again = visits.with_columns(returns=pl.col("is_return") & ~is_redone, continued=pl.col("parts") - 1)
    again = again.filter(pl.col("returns") | (pl.col("continued") > 0))
    counts = again.group_by("activity").agg(
        (pl.col("returns", "continued") * pl.col("cases")).sum(),
        cases=pl.col("cases").filter(pl.col("variant").is_first_distinct()).sum(),
        variants=pl.col("variant").unique().sort(),
    )
    kind = pl.col("activity").replace_strict(kinds, default="alternating", return_dtype=pl.String)
    counts = counts.with_columns(
        kind=pl.when(pl.col("continued") > pl.col("returns")).then(pl.lit("continued")).otherwise(kind),
        repeats=pl.col("returns") + pl.col("continued"),
    )
    table = _with_conditions(counts, visits, variants).select(*REPEATS)
    return table.sort("repeats", "activity", descending=[True, False])


def _with_conditions(table: pl.DataFrame, visits: pl.DataFrame, variants: wb.Variants) -> pl.DataFrame:
    """Return a table with its activities' names, and a `condition` in place of its `variants`."""
    repeated = visits.filter(pl.col("is_return") | (pl.col("parts") > 1))
    all_variants = dict(repeated.group_by("activity").agg(pl.col("variant").n_unique()).iter_rows())
    names = pl.Series("activity", variants.activities, pl.String).gather(table["activity"])
    rows = zip(phrased("count({}) > 1", names), table["activity"], table["variants"], strict=True)
    texts = [
        plain if len(own) == all_variants[activity] else variants.condition(own.to_numpy())
        for plain, activity, own in rows
    ]
    return table.drop("variants").with_columns(names, condition=pl.Series(texts, dtype=pl.String))
