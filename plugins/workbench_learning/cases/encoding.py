"""Prefixes as a table: what is known of a case after each of its events, and nothing that comes later."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from workbench import EventLog, Notes, columns, conditions, stored
from workbench.toolkit import note_on
from workbench_learning.cases.prefixes import LENGTH, Prefixes

MAX_COUNTED = 50
_HINDSIGHT = re.compile(r"(?i)(case[: _])?(variant.*|.*(duration|throughput|lead[ _]?time).*)")


@stored("workbench_learning.Prefixes")
@dataclass(frozen=True)
class PrefixEncoder:
    """How a prefix becomes a row: its length and times, its activities, and the latest value of each attribute."""

    counted: list[str]
    """The activities whose occurrences are counted."""
    attributes: list[str]
    timed: bool
    local: bool = False
    """Whether the hour and the weekday go by the log's zone. In a stored model without this field, only by one that
    the reader was given, and else by UTC.
    """

    @classmethod
    def of(cls, log: EventLog, ignore: Collection[str]) -> tuple["PrefixEncoder", Notes]:
        columns.require_plain_names(log.events.columns)
        known = _attributes(log)
        conditions.require_named("attribute", ignore, known)
        kept = [name for name in known if name not in ignore and name.removeprefix("case:") not in ignore]
        hindsight = [name for name in kept if _HINDSIGHT.fullmatch(name) and is_case_attribute(log, name)]
        notes = note_on(hindsight, "Set aside as known only when a case has ended")
        kept = [name for name in kept if name not in hindsight]
        of_events = log.events.select(name for name in kept if name in log.events.columns)
        of_cases = log.cases.rename(lambda name: f"case:{name}")
        usable = []
        for table in (of_events, of_cases.select(name for name in kept if name not in log.events.columns)):
            measured, set_aside = columns.measurements(table, ())
            usable += measured.columns
            notes += set_aside
        frequencies = Counter(dict(sorted(log.events["activity"].value_counts().rows())))
        counted = [name for name, _ in frequencies.most_common(MAX_COUNTED)]
        return cls(counted, usable, "timestamp" in log.events.columns, local=True), notes

    def encode(self, prefixes: Prefixes) -> pl.DataFrame:
        """Return a row for each prefix."""
        log, activity = prefixes.log, pl.col("activity").cast(pl.String)
        needed = [*self.attributes, "timestamp"] if self.timed else self.attributes
        columns.require_fitted([*log.events.columns, *_attributes(log)], needed)
        features: dict[str, pl.Expr | pl.Series] = {
            "events so far": LENGTH,
            "last activity": activity,
            "activity before": activity.shift().over("case"),
            **{f"times {name}": (activity == name).cum_sum().over("case") for name in self.counted},
        }
        if self.timed:
            zone = log.timezone if self.local or not log.timezone_is_own else "UTC"
            now = pl.lit(prefixes.times["now"]).dt.convert_time_zone(zone)
            features |= {
                "days so far": prefixes.times["elapsed"],
                "days since the event before": prefixes.times["since_previous"],
                "hour": now.dt.hour() + now.dt.minute() / 60,
                "weekday": now.dt.weekday(),
            }
        for name in self.attributes:
            if name in log.events.columns:
                features[f"latest {name}"] = pl.col(name).forward_fill().over("case")
            else:
                features[name] = log.cases[name.removeprefix("case:")].gather(log.events["case"])
        return log.events.select(**features)


def is_case_attribute(log: EventLog, name: str) -> bool:
    """Tell whether an attribute is a case's, or is repeated on each of its events as tables have it."""
    if name not in log.events.columns:
        return True
    return bool(log.events.select((pl.col(name).n_unique().over("case") == 1).all()).item())


def _attributes(log: EventLog) -> list[str]:
    of_events = log.events.drop("case", "activity", "timestamp", "start", strict=False).columns
    return of_events + [f"case:{name}" for name in log.cases.columns[1:]]
