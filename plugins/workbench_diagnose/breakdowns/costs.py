"""What work costs, given rates for an hour of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

import workbench as wb
from workbench.toolkit import suggestion
from workbench_diagnose.shared.logs import Log

_RATE = re.compile(r"(?:(.*\S)\s*[=:]\s*)?(\d+(?:\.\d+)?)(?:\s*/\s*h(?:our)?)?", re.DOTALL)
_ALL_OTHERS = ("*", "default")


@dataclass(frozen=True)
class Rates:
    """The cost of an hour's work: that of its resource, else that of its activity, else the default."""

    resources: Mapping[str, float]
    activities: Mapping[str, float]
    default: float | None

    @classmethod
    def read(cls, log: Log, texts: Sequence[str]) -> "Rates":
        known = {"resource": {name for part in log.map(_resources) for name in part}}
        known["activity"] = {name for part in log.map(_activities) for name in part}
        rates: dict[str, dict[str, float]] = {"resource": {}, "activity": {}}
        default = None
        for text in texts:
            if not (match := _RATE.fullmatch(text.strip())):
                raise wb.InputError(f"'{text}' is no rate such as 'Ann = 80', or '60' for all other work.")
            typed, rate = match[1] or "*", float(match[2])
            spellings = (typed, typed.strip("\"'"))
            found = [(kind, name) for name in spellings for kind, names in known.items() if name in names]
            if found:
                rates[found[0][0]][found[0][1]] = rate
            elif typed.lower() in _ALL_OTHERS:
                default = rate
            else:
                nearest = suggestion(spellings[1], sorted(known["resource"] | known["activity"]))
                raise wb.InputError(f"The log has no resource or activity '{spellings[1]}'. {nearest}")
        return cls(rates["resource"], rates["activity"], default)

    def of_events(self, log: wb.EventLog, hours: str | None, holidays: tuple[date, ...]) -> pl.Series:
        """Return what each event's work costs; null where it has no rate, no start or no end."""
        timing = wb.Timing.of(log, hours, holidays)
        if not timing.has_starts:
            raise wb.InputError("The cost of work needs the starts of the events, and the log has none.")
        stretches = timing.stretches
        listed = [
            pl.col(name).cast(pl.String).replace_strict(rates, default=None, return_dtype=pl.Float64)
            for name, rates in (("resource", self.resources), ("activity", self.activities))
            if rates
        ]
        rate = pl.coalesce(*listed, pl.lit(self.default, pl.Float64))
        costs = stretches.select(wb.EventLog.EVENT, cost=wb.Timing.WORK / 3600 * rate)
        if log.has_suspensions:
            whole = pl.when(pl.count("cost") > 0).then(pl.sum("cost"))
            costs = costs.group_by(wb.EventLog.EVENT).agg(cost=whole).sort(wb.EventLog.EVENT)
        return costs.select(pl.when(timing.event_work().is_not_null()).then("cost")).to_series()


def _resources(log: wb.EventLog) -> list[str]:
    if "resource" not in log.events.columns:
        return []
    present = log.stretches()["resource"].drop_nulls().unique().cast(pl.String)
    return [*present, *((log.unfiltered or {}).get("resource") or ())]


def _activities(log: wb.EventLog) -> list[str]:
    """Return its activities, with those that a filter took away, so that one list of rates serves any part of a log."""
    return [*log.activities, *((log.unfiltered or {}).get("activity") or ())]
