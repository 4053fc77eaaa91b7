"""What is known of a case after each of its events, and nothing that comes later."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from workbench import EventLog, calendars, columns, conditions, stored
from workbench.toolkit import listing

DAY = 86_400e6
MAX_COUNTED = 50
_HINDSIGHT = re.compile(r"(?i)(case[: _])?(variant.*|.*(duration|throughput|lead[ _]?time).*)")
_ROLES = "case", "activity", "timestamp", "start"


@stored("workbench_learning.Prefixes")
@dataclass(frozen=True)
class Prefixes:
    """How a prefix becomes a row: its length and times, its activities, and the latest value of each attribute."""

    counted: list[str]
    attributes: list[str]
    timed: bool
    local: bool = False
    """Whether the hour and the weekday go by the log's zone. In a stored model without this field, only by one that
    the reader was given, and else by UTC.
    """

    @classmethod
    def of(cls, log: EventLog, ignore: Collection[str], notes: list[str]) -> "Prefixes":
        columns.require_plain_names(log.events.columns)
        known = _attributes(log)
        conditions.require_named("attribute", ignore, known)
        kept = [name for name in known if name not in ignore and name.removeprefix("case:") not in ignore]
        if hindsight := [name for name in kept if _HINDSIGHT.fullmatch(name) and is_of_case(log, name)]:
            notes.append(f"Set aside as known only when a case has ended: {listing(hindsight)}.")
        events = log.events.select(
            name for name in kept if name in log.events.columns and name not in hindsight
        )
        cases = log.cases.rename(lambda name: f"case:{name}").select(
            name for name in kept if name not in log.events.columns and name not in hindsight
        )
        usable = []
        for table in (events, cases):
            measured, set_aside = columns.measurements(table, ())
            usable += measured.columns
            notes += set_aside
        counted = [
            name
            for name, _ in Counter(dict(sorted(log.events["activity"].value_counts().rows()))).most_common(
                MAX_COUNTED
            )
        ]
        return cls(counted, usable, "timestamp" in log.events.columns, local=True)

    def rows(self, log: EventLog) -> pl.DataFrame:
        """Return a row for each event: the prefix that ends with it."""
        columns.require_fitted(
            [*log.events.columns, *_attributes(log)], [*self.attributes, *["timestamp"] * self.timed]
        )
        activity = pl.col("activity").cast(pl.String)
        known = {
            "events so far": pl.int_range(1, pl.len() + 1).over("case"),
            "last activity": activity,
            "activity before": activity.shift().over("case"),
            **{f"times {name}": (activity == name).cum_sum().over("case") for name in self.counted},
        }
        if self.timed:
            local = NOW.dt.convert_time_zone(log.timezone if self.local or not log.timezone_is_own else "UTC")
            step = (NOW - NOW.shift().over("case")).dt.total_microseconds()
            known |= {
                "days so far": elapsed(log),
                "days since the event before": step / DAY,
                "hour": local.dt.hour() + local.dt.minute() / 60,
                "weekday": local.dt.weekday(),
            }
        for name in self.attributes:
            if name in log.events.columns:
                known[f"latest {name}"] = pl.col(name).forward_fill().over("case")
            else:
                known[name] = pl.lit(log.cases[name.removeprefix("case:")].gather(log.events["case"]))
        return with_now(log).select(**known)


NOW = pl.col("\0now")


def with_now(log: EventLog) -> pl.DataFrame:
    """Return the events with the time at which each prefix is complete: the latest of its timestamps."""
    if "timestamp" not in log.events.columns:
        return log.events
    return log.events.with_columns(pl.col("timestamp").cum_max().forward_fill().over("case").alias("\0now"))


def beginning(log: EventLog) -> pl.Expr:
    first = pl.coalesce("start", "timestamp") if "start" in log.events.columns else pl.col("timestamp")
    return first.cum_min().forward_fill().over("case")


def elapsed(log: EventLog) -> pl.Expr:
    return (NOW - beginning(log)).dt.total_microseconds() / DAY


def outlasts(log: EventLog, limit: str) -> pl.Expr:
    """Tell whether a prefix is longer than a limit."""
    return calendars.excess(beginning(log), NOW, limit, log.timezone) > 0


def is_of_case(log: EventLog, name: str) -> bool:
    """Tell whether an attribute is a case's, or is repeated on each of its events as tables have it."""
    if name not in log.events.columns:
        return True
    return bool(log.events.select((pl.col(name).n_unique().over("case") == 1).all()).item())


def _attributes(log: EventLog) -> list[str]:
    return [name for name in log.events.columns if name not in _ROLES] + [
        f"case:{name}" for name in log.cases.columns[1:]
    ]
