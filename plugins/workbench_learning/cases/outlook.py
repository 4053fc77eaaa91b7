"""What is predicted of a case, and for which of its prefixes that is still open."""

from dataclasses import dataclass

import polars as pl

from workbench import EventLog, InputError, conditions, stored
from workbench_learning.cases.prefixes import DAY, NOW, Prefixes, is_of_case, outlasts, with_now


@stored("workbench_learning.Question")
@dataclass(frozen=True)
class Question:
    """Whether a case reaches an activity, meets a condition or lasts long. With none of these, how long it has left."""

    reaches: str | None = None
    where: str | None = None
    longer_than: str | None = None

    @property
    def title(self) -> str:
        lasts = self.longer_than and f"lasts over {self.longer_than}"
        return (self.reaches and f"reaches {self.reaches}") or self.where or lasts or "remaining days"

    @property
    def is_of_time(self) -> bool:
        return self == Question()

    def given_away_by(self, log: EventLog) -> list[str]:
        """Return the attribute that holds the answer from a case's first event on, if there is one."""
        conditions.require_named("activity", filter(None, [self.reaches]), log.activities)
        name = conditions.read_condition(log, self.where)[0] if self.where else None
        return (
            [name]
            if name and name not in ("activity", "timestamp", "start") and is_of_case(log, name)
            else []
        )

    def answers(self, log: EventLog, of_case: bool) -> pl.DataFrame:
        """Return for each event its case's `answer`, and whether that is still `open` after the event."""
        if (self.is_of_time or self.longer_than) and "timestamp" not in log.events.columns:
            raise InputError("The log has no times, so no duration can be predicted.")
        events, denied = with_now(log), False
        if self.is_of_time:
            return events.select(
                answer=(NOW.max().over("case") - NOW).dt.total_microseconds() / DAY, open=NOW.is_not_null()
            )
        if self.where:
            name, met, denied = conditions.read_condition(log, self.where)
            happens = pl.lit(met if name in log.events.columns else met.gather(log.events["case"]))
        elif self.longer_than:
            happens = outlasts(log, self.longer_than)
        else:
            happens = pl.col("activity").cast(pl.String) == self.reaches
        happened = events.select("case", happens=happens.fill_null(False))
        return happened.select(
            answer=pl.col("happens").any().over("case") ^ denied,
            open=(pl.col("happens").cum_sum().over("case") == 0) | of_case,
        )


@stored("workbench_learning.Outlook")
@dataclass(frozen=True)
class Outlook:
    """What a model of cases needs besides the model of rows."""

    question: Question
    prefixes: Prefixes
    of_case: bool
    """Whether the answer is an attribute of the whole case, which a running one does not have yet."""
