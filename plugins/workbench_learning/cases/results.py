"""Running cases in the order of what is predicted for them. A model counts time in days, and tables in seconds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from workbench import Block, Chart, Result, Role, Table, charts, stored
from workbench.toolkit import duration_role
from workbench_learning.cases.labelling import CaseTask
from workbench_learning.cases.prefixes import DAY_SECONDS, Prefixes
from workbench_learning.evaluation.plots import two_lines
from workbench_learning.evaluation.report import Evaluation, scores_table
from workbench_learning.models.model import Model

MAX_DAYS = 365_000
"""A formula can make anything of a wild attribute, but the expected end must be a date."""
SIDES = "model", "baseline"
SECONDS_HEADINGS = {
    "remaining_seconds": "Remaining",
    "rmse_seconds": "RMSE",
    "mae_seconds": "MAE",
    "model_seconds": "Model",
    "baseline_seconds": "Baseline",
}
ROLES: dict[str, Role] = {
    **dict.fromkeys(("events", "length", "prefixes"), "count"),
    **dict.fromkeys(("model", "baseline", "r2", "remaining_days"), "estimate"),
    **dict.fromkeys(("alarm", "predictor"), "text"),
    "case": "case",
    "last_activity": "activity",
    "expected_end": "time",
    "risk": "share",
}


def _add_remaining_seconds(fields: dict[str, Any]) -> dict[str, Any]:
    if "remaining_days" not in fields["running"].columns:
        return fields
    seconds = (fields["running"]["remaining_days"] * DAY_SECONDS).alias("remaining_seconds")
    return fields | {"running": fields["running"].insert_column(-1, seconds)}


@stored("workbench_learning.Ranking", upgrades=[_add_remaining_seconds])
@dataclass(frozen=True, eq=False)
class CasePredictions(Result):
    """The running cases, the riskiest or slowest first."""

    running: pl.DataFrame
    in_working_hours: bool = False

    def view(self) -> list[Block]:
        return [_table("Running cases", self.running, "running", self.in_working_hours)]


@stored("workbench_learning.Forecast", upgrades=[_add_remaining_seconds])
@dataclass(frozen=True, eq=False)
class CaseForecast(Evaluation):
    """A model of cases, how it did on the latest finished ones, and what it predicts for the running ones."""

    by_length: pl.DataFrame
    """The model's and the baseline's AUC or MAE, for the test prefixes of each length."""
    running: pl.DataFrame
    """The running cases, the riskiest or slowest first."""
    in_working_hours: bool = False

    def _target_unit(self) -> tuple[Role, float]:
        return (
            ("number", 1)
            if self.model.target.classes
            else (duration_role(self.in_working_hours), DAY_SECONDS)
        )

    def view(self) -> list[Block]:
        role, scale = self._target_unit()
        metric = "ROC AUC" if self.model.target.classes else "MAE"
        if self.model.target.classes:
            scores, by_length = scores_table(model=self.metrics, baseline=self.baseline), self.by_length
        else:
            sides = pl.DataFrame([self.metrics, self.baseline]).with_columns(pl.Series("predictor", SIDES))
            errors = sides.select("predictor", _in_seconds("rmse", "mae"), "r2")
            scores = _table("On held-out data", errors, "scores", self.in_working_hours)
            by_length = self.by_length.select("length", "prefixes", _in_seconds(*SIDES))
        lines = self.by_length.select("length", pl.col(SIDES) * scale)
        spec = two_lines(lines, charts.Axis("length", "Events so far", "count"), metric, role)
        return [
            *self._verdict(),
            _table("Running cases", self.running, "running", self.in_working_hours),
            scores,
            *self._confusion(),
            *self._curves(),
            Chart("Quality by the length of the prefix", spec, id="by_length_chart"),
            _table(f"{metric} by length", by_length, "by_length", self.in_working_hours, folded=True),
            *self._importance(),
        ]


def _in_seconds(*days: str) -> pl.Expr:
    return (pl.col(*days) * DAY_SECONDS).name.suffix("_seconds")


def _table(title: str, rows: pl.DataFrame, id: str, in_working_hours: bool, folded: bool = False) -> Table:
    roles = ROLES | dict.fromkeys(SECONDS_HEADINGS, duration_role(in_working_hours))
    headings, hidden = SECONDS_HEADINGS | {"r2": "R²"}, ("remaining_days",)
    return Table(title, rows, folded=folded, id=id, roles=roles, headings=headings, hidden=hidden)


def rank_cases(
    model: Model, prefixes: Prefixes, among: pl.Series | bool = True, expression: pl.Expr | None = None
) -> pl.DataFrame:
    """Return what is predicted from the last event of some cases. Where the outcome has happened, that stands."""
    task: CaseTask = model.case_task
    log = prefixes.log
    last = log.events["case"].is_last_distinct() & among
    rows = task.encoder.encode(prefixes).filter(last)
    predicted = pl.Series(model(rows)[:, -1] if rows.height else np.zeros(0))
    ids = log.cases["case"].gather(log.events["case"].filter(last))
    cases = rows.select(case=ids, events="events so far", last_activity="last activity")
    if task.target.is_remaining_time:
        days = predicted.clip(0, MAX_DAYS)
        end = prefixes.time_after(last, days).dt.convert_time_zone("UTC").dt.round("1m")
        seconds = days * DAY_SECONDS
        cases = cases.with_columns(remaining_days=days, remaining_seconds=seconds, expected_end=end)
        return log.local(cases).sort("remaining_days", descending=True, maintain_order=True)
    is_ranked: pl.Series | bool = True
    if outcome := task.outcome_in(log, expression):
        verdict = outcome.after(log.lengths, until_now=task.terms is not None)
        numbers = log.events["case"].filter(last)
        is_decided = (verdict.applies & verdict.known).gather(numbers)
        predicted = predicted.zip_with(~is_decided, verdict.holds.gather(numbers).cast(pl.Float64))
        if task.concerned_only:
            is_ranked = verdict.applies.gather(numbers)
    cases = cases.with_columns(risk=predicted, alarm=predicted >= model.threshold).filter(is_ranked)
    return cases.sort("risk", descending=True, maintain_order=True)
