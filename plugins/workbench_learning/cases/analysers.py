"""The analysers that predict for cases."""

from datetime import date
from typing import Annotated

import polars as pl
from annotated_types import Ge

from workbench import (
    Activity,
    Column,
    EventLog,
    Formula,
    InputError,
    Length,
    Seed,
    analyser,
    calendars,
    conditions,
)
from workbench_learning.cases.case_estimator import CaseEstimator
from workbench_learning.cases.labelling import CaseTarget
from workbench_learning.cases.prefixes import Prefixes
from workbench_learning.cases.results import CaseForecast, CasePredictions, rank_cases
from workbench_learning.data.splitting import HeldOut
from workbench_learning.models.estimator import Estimator
from workbench_learning.models.families import CLASSIFIERS, ModelName
from workbench_learning.models.model import Model
from workbench_learning.models.training_set import Objective

Events = Annotated[int, Ge(1)]


@analyser
def predict_outcome(
    log: EventLog,
    running: EventLog | None = None,
    *,
    reaches: Activity | None = None,
    outcome: Formula | None = None,
    longer_than: Length | None = None,
    ends: tuple[Activity, ...] = (),
    hours: str | None = None,
    holidays: tuple[date, ...] = (),
    model: ModelName = "gradient-boosting",
    ignore: tuple[Column, ...] = (),
    shortest: Events = 1,
    longest: Events | None = None,
    test: HeldOut = 0.2,
    seed: Seed = 0,
) -> CaseForecast:
    """Learn whether a running case will reach an activity, meet a condition or last long, and rank the running cases.

    Args:
        log: The cases to learn from. The latest are held out.
        running: The cases to rank. By default those of the log that are open.
        reaches: The outcome is this activity.
        outcome: The outcome is a condition: "Rejected > 0 or has Rework", "broken(Ship within 8h of Inspect)".
        longer_than: The outcome is a duration, such as 12h or 30d.
        ends: A case has ended if it has one of these activities. By default that is recognised.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.
        model: The family to train.
        ignore: Attributes that are not known while a case runs.
        shortest: The fewest events of a prefix.
        longest: The most events of a prefix. By default as many as nine in ten outcomes come within.
        test: The share of the cases that is held out.
        seed: The same seed gives the same result.
    """
    expression = outcome if isinstance(outcome, pl.Expr) else None
    text = None if outcome is None else str(outcome)
    limit = None if longer_than is None else calendars.length_text(longer_than)
    if sum(map(bool, (reaches, text, limit))) != 1:
        raise InputError("Say what is to be predicted with one of `reaches`, `outcome` and `longer_than`.")
    if limit:
        calendars.read_length(limit)
    target = CaseTarget(reaches or None, text, limit, is_expression=expression is not None)
    recipe = CaseEstimator(target, Estimator(model, seed=seed), ignore, shortest, longest, test, expression)
    return recipe.forecast(Prefixes(_ended_by(log, ends), hours, holidays), running)


@analyser
def predict_remaining_time(
    log: EventLog,
    running: EventLog | None = None,
    *,
    ends: tuple[Activity, ...] = (),
    hours: str | None = None,
    holidays: tuple[date, ...] = (),
    model: ModelName = "gradient-boosting",
    ignore: tuple[Column, ...] = (),
    shortest: Events = 1,
    longest: Events | None = None,
    test: HeldOut = 0.2,
    seed: Seed = 0,
) -> CaseForecast:
    """Learn how much time a running case has left, and rank the running cases by it.

    Args:
        log: The cases to learn from. The latest are held out.
        running: The cases to rank. By default those of the log that are open.
        ends: A case has ended if it has one of these activities. By default that is recognised.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.
        model: The family to train.
        ignore: Attributes that are not known while a case runs.
        shortest: The fewest events of a prefix.
        longest: The most events of a prefix.
        test: The share of the cases that is held out.
        seed: The same seed gives the same result.
    """
    if model in CLASSIFIERS:
        raise InputError(f"'{model}' is for classes, and a remaining time is a number.")
    estimator = Estimator(model, Objective(absolute=True), seed=seed)
    recipe = CaseEstimator(CaseTarget(), estimator, ignore, shortest, longest, test)
    return recipe.forecast(Prefixes(_ended_by(log, ends), hours, holidays), running)


@analyser
def predict_cases(model: Model, running: EventLog) -> CasePredictions:
    """Rank running cases by a saved model.

    Args:
        model: A .model file, or the result of predict_outcome or predict_remaining_time.
        running: The cases, as far as they have got.
    """
    if not model.case_task:
        raise InputError("This is a model of a table's rows. Use it with predict.")
    prefixes = Prefixes(running, model.case_task.hours, model.case_task.holidays)
    ranked = rank_cases(model, prefixes)
    notes = prefixes.timing.notes if model.case_task.encoder.timed else ()
    if model.case_task.target.is_expression:
        notes += (
            "A model cannot keep a polars expression, so cases that already show the outcome have an estimate too. "
            "Write the outcome as text to give them their certain risk.",
        )
    return CasePredictions(ranked, prefixes.in_working_hours, notes=notes)


def _ended_by(log: EventLog, ends: tuple[str, ...]) -> EventLog:
    conditions.require_activities(log, ends)
    return log.ended_by(ends) if ends else log
