"""The analysers that predict for cases."""

from dataclasses import dataclass
from typing import Annotated

import polars as pl
from annotated_types import Ge

from workbench import Activity, Block, Column, EventLog, InputError, Result, Seed, analyser, stored
from workbench_learning.cases.forecast import Forecast, Study, ranking, ranking_table
from workbench_learning.cases.outlook import Question
from workbench_learning.learner import Learner
from workbench_learning.model import Model
from workbench_learning.models.families import FOR_CLASSES, ModelName
from workbench_learning.models.training import Objective
from workbench_learning.splitting import HeldOut

Length = Annotated[int, Ge(1)]


@analyser
def predict_outcome(
    log: EventLog,
    running: EventLog | None = None,
    *,
    reaches: Activity | None = None,
    where: str | None = None,
    longer_than: str | None = None,
    ends: tuple[Activity, ...] = (),
    model: ModelName = "gradient-boosting",
    ignore: tuple[Column, ...] = (),
    shortest: Length = 1,
    longest: Length | None = None,
    test: HeldOut = 0.2,
    seed: Seed = 0,
) -> Forecast:
    """Learn whether a running case will reach an activity, meet a condition or last long, and rank the running cases.

    Args:
        log: The cases to learn from. The latest are held out.
        running: The cases to rank. By default those of the log that have not ended.
        reaches: The outcome is this activity.
        where: The outcome is a value of an attribute: "Rejected > 0", "Decision = refused | withdrawn".
        longer_than: The outcome is a duration, such as 12h or 30d.
        ends: A case has ended if it has one of these activities. By default that is recognised.
        model: The family to train.
        ignore: Attributes that are not known while a case runs.
        shortest: The fewest events of a prefix.
        longest: The most events of a prefix. By default as many as nine in ten outcomes come within.
        test: The share of the cases that is held out.
        seed: The same seed gives the same result.
    """
    if sum(map(bool, (reaches, where, longer_than))) != 1:
        raise InputError("Say what the outcome is with one of `reaches`, `where` and `longer_than`.")
    study = Study(
        Question(reaches or None, where, longer_than),
        Learner(model, seed=seed),
        ends,
        ignore,
        shortest,
        longest,
        test,
    )
    return study.forecast(log, running)


@analyser
def predict_remaining_time(
    log: EventLog,
    running: EventLog | None = None,
    *,
    ends: tuple[Activity, ...] = (),
    model: ModelName = "gradient-boosting",
    ignore: tuple[Column, ...] = (),
    shortest: Length = 1,
    longest: Length | None = None,
    test: HeldOut = 0.2,
    seed: Seed = 0,
) -> Forecast:
    """Learn how many days a running case has left, and rank the running cases by it.

    Args:
        log: The cases to learn from. The latest are held out.
        running: The cases to rank. By default those of the log that have not ended.
        ends: A case has ended if it has one of these activities. By default that is recognised.
        model: The family to train.
        ignore: Attributes that are not known while a case runs.
        shortest: The fewest events of a prefix.
        longest: The most events of a prefix.
        test: The share of the cases that is held out.
        seed: The same seed gives the same result.
    """
    if model in FOR_CLASSES:
        raise InputError(f"'{model}' is for classes, and a remaining time is a number.")
    learner = Learner(model, Objective(absolute=True), seed=seed)
    return Study(Question(), learner, ends, ignore, shortest, longest, test).forecast(log, running)


@stored("workbench_learning.Ranking")
@dataclass(frozen=True, eq=False)
class Ranking(Result):
    running: pl.DataFrame

    def view(self) -> list[Block]:
        return [ranking_table(self.running)]


@analyser
def predict_cases(model: Model, running: EventLog) -> Ranking:
    """Rank running cases by a saved model.

    Args:
        model: A .model file, or the result of predict_outcome or predict_remaining_time.
        running: The cases, as far as they have got.
    """
    if not model.outlook:
        raise InputError("This is a model of a table's rows. Use it with predict.")
    return Ranking(ranking(model, running))
