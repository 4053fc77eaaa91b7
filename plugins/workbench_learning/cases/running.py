"""Which cases of a log have not ended."""

from collections.abc import Collection

import polars as pl

from workbench import EventLog, conditions
from workbench.toolkit import listing

RARELY = 0.25


def still_running(log: EventLog, ends: Collection[str], notes: list[str]) -> pl.Series:
    """Tell for each event whether its case is running.

    Without `ends`, it is if its last activity is mostly followed by another, and the log stops before that was due.
    """
    conditions.require_named("activity", ends, log.activities)
    last = pl.col("case").ne_missing(pl.col("case").shift(-1))
    if ends:
        return log.events.select(~pl.col("activity").is_in(list(ends)).any().over("case")).to_series()
    if "timestamp" not in log.events.columns:
        return pl.repeat(False, log.events.height, eager=True)
    time = pl.col("timestamp")
    steps = log.events.with_columns(_last=last, _wait=pl.when(~last).then(time.shift(-1) - time))
    due = pl.col("_wait").quantile(0.99, "higher").over("activity")
    unfinished = (
        pl.col("_last") & (pl.col("_last").mean().over("activity") < RARELY) & (time.max() - time <= due)
    )
    stops = steps.select("case", "activity", stop=unfinished.fill_null(False))
    if count := stops["stop"].sum():
        names = listing(stops.filter("stop")["activity"].unique().sort(), most=5)
        notes.append(
            f"{count:,} recent cases that stop at {names} were taken to be running. `ends` says which have ended."
        )
    return stops.select(pl.col("stop").any().over("case")).to_series()
