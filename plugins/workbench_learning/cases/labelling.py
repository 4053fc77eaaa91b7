"""What is predicted of a case, and for which of its prefixes that is still open."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from workbench import EventLog, InputError, conditions, renamed, stored
from workbench_learning.cases.encoding import PrefixEncoder, is_case_attribute
from workbench_learning.cases.prefixes import Prefixes


@stored("workbench_learning.Question", upgrades=[renamed(where="outcome")])
@dataclass(frozen=True)
class CaseTarget:
    """Whether a case reaches an activity, meets a condition or lasts long. With none of these, how long it has left."""

    reaches: str | None = None
    outcome: str | None = None
    longer_than: str | None = None

    @property
    def name(self) -> str:
        if self.reaches:
            return f"reaches {self.reaches}"
        if self.longer_than:
            return f"lasts over {self.longer_than}"
        return self.outcome or "remaining days"

    @property
    def is_remaining_time(self) -> bool:
        return self == CaseTarget()

    def leaking_attributes(self, log: EventLog) -> list[str]:
        """Return the attribute that holds the label from a case's first event on, if there is one."""
        if self.outcome:
            name, _, _ = conditions.read_condition(log, self.outcome)
            if name not in ("activity", "timestamp", "start") and is_case_attribute(log, name):
                return [name]
        return []

    def labels(self, prefixes: Prefixes) -> pl.DataFrame:
        """Return each prefix's `label`, and whether that is still `open`: the prefix does not show it."""
        log, negated = prefixes.log, False
        if (self.is_remaining_time or self.longer_than) and not prefixes.is_timed:
            raise InputError("The log has no times, so no duration can be predicted.")
        if self.is_remaining_time:
            return prefixes.times.select(label="remaining", open=pl.col("remaining").is_not_null())
        if self.outcome:
            name, met, negated = conditions.read_condition(log, self.outcome)
            happens = met if name in log.events.columns else met.gather(log.events["case"])
        elif self.longer_than:
            happens = prefixes.outlast(self.longer_than)
        else:
            happens = log.events["activity"].cast(pl.String) == self.reaches
        return log.events.select("case", happens=happens.fill_null(False)).select(
            label=pl.col("happens").any().over("case") ^ negated,
            open=pl.col("happens").cum_sum().over("case") == 0,
        )


@stored("workbench_learning.Outlook", upgrades=[renamed(question="target", prefixes="encoder")])
@dataclass(frozen=True)
class CaseTask:
    """What a model of cases needs besides the model of rows."""

    target: CaseTarget
    encoder: PrefixEncoder
    of_case: bool
    """Whether the label is an attribute of the whole case, which a running one does not have yet."""
    hours: str | None = None
    holidays: tuple[date, ...] = ()
