"""The cases that count as finished, though they stopped where most others went on."""

from dataclasses import dataclass

import numpy as np
import polars as pl

import workbench as wb
from workbench import conditions


@dataclass(frozen=True)
class Stopped:
    cases: int = 0
    activities: tuple[str, ...] = ()
    """Their last ones, the commonest first."""
    condition: str = "none"


def stopped_cases(log: wb.EventLog | wb.PartitionedLog) -> Stopped:
    """Return the finished cases whose last activity, and whose set of activities, most cases went on from.

    The set tells them from cases that merely did their last steps in another order. With `ends` there are none.
    """
    if not any(log.map(lambda part: part.case_status.cases["open"].has_nulls())):
        return Stopped()
    variants = log.variants
    variant = np.repeat(np.arange(len(variants)), variants.lengths)
    is_new = pl.Series(variant * len(variants.activities) + variants.steps).is_first_distinct().to_numpy()
    variant, activity = variant[is_new], variants.steps[is_new]
    codes = pl.Series(activity).hash(0).to_numpy()
    # A running sum of the activities' hashes stands for the set of those that a variant has had.
    sums, first = np.cumsum(codes), np.searchsorted(variant, variant)
    firsts = pl.DataFrame({"variant": variant, "activity": activity, "set": sums - (sums - codes)[first]})
    firsts = firsts.with_columns(
        cases=variants.cases[variant], finished=(variants.cases - variants.open)[variant]
    )

    ends = firsts.unique("variant", keep="last")
    ends = ends.with_columns(activity=variants.steps[variants.offsets[ends["variant"].to_numpy() + 1] - 1])
    stopped = ends = ends.filter(pl.col("finished") > 0)
    for state in ("activity", "set"):
        counts = (
            ends.group_by(state)
            .agg(pl.sum("finished"))
            .join(firsts.group_by(state).agg(pl.sum("cases")), state)
        )
        stopped = stopped.join(counts.filter(2 * pl.col("finished") < pl.col("cases")), state, "semi")
    if stopped.is_empty():
        return Stopped()

    counts = (
        stopped.group_by("activity")
        .agg(pl.sum("finished"))
        .sort("finished", "activity", descending=[True, False])
    )
    names = tuple(variants.activities[code] for code in counts["activity"])
    which = f"ends with {' | '.join(map(conditions.quote, names))}"
    if ends.join(counts, "activity", "semi").height > stopped.height:
        which = variants.condition(np.sort(stopped["variant"].to_numpy()))
    return Stopped(int(stopped["finished"].sum()), names, f"{conditions.word(log, 'finished')} and {which}")
