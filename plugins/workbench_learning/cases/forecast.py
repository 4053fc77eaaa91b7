"""Learning from the prefixes of finished cases, and ranking the running ones."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from workbench import Block, EventLog, InputError, Table, stored
from workbench_learning.cases.outlook import Outlook, Question
from workbench_learning.cases.prefixes import DAY, NOW, Prefixes, beginning, with_now
from workbench_learning.cases.running import still_running
from workbench_learning.charts import lines_chart
from workbench_learning.evaluation import Evaluation, evaluated
from workbench_learning.features import Floats
from workbench_learning.judging import Trial, trials
from workbench_learning.learner import Learner
from workbench_learning.model import Model
from workbench_learning.problem import MIN_CLASS_ROWS, MIN_ROWS, Problem, Target
from workbench_learning.splitting import Splitter

MAX_PREFIXES = 400_000
MAX_DAYS = 365_000
"""A formula can make anything of a wild attribute, but the expected end must be a date."""
MAX_LENGTH = 30
"""Longer prefixes are reported together."""


@stored("workbench_learning.Forecast")
@dataclass(frozen=True, eq=False)
class Forecast(Evaluation):
    by_length: pl.DataFrame
    """The model's and the baseline's AUC or MAE, for the test prefixes of each length."""
    running: pl.DataFrame
    """The running cases, the riskiest or slowest first."""

    def view(self) -> list[Block]:
        measure = "ROC AUC" if self.model.target.classes else "MAE, days"
        lengths = {"type": "quantitative", "title": "Events so far", "axis": {"tickMinStep": 1}}
        chart = lines_chart(
            "Quality by the length of the prefix", self.by_length.drop("prefixes"), lengths, measure
        )
        rounded = self.by_length.with_columns(pl.col(pl.Float64).round_sig_figs(3)).rename(str.capitalize)
        ranked = [ranking_table(self.running)] * bool(self.running.height)
        return [
            *self._verdict(),
            *ranked,
            *self._quality(),
            chart,
            Table(f"{measure} by length", rounded, folded=True),
            *self._drivers(),
        ]


def ranking_table(ranking: pl.DataFrame) -> Table:
    shown = ranking.with_columns(pl.col(pl.Float64).round_sig_figs(3))
    return Table("Running cases", shown.rename(lambda name: name.replace("_", " ").capitalize()))


@dataclass(frozen=True)
class Study:
    """What a user says of a log."""

    question: Question
    learner: Learner
    ends: tuple[str, ...]
    ignore: tuple[str, ...]
    shortest: int
    longest: int | None
    test: float

    def forecast(self, log: EventLog, running: EventLog | None) -> Forecast:
        notes: list[str] = []
        telling = self.question.given_away_by(log)
        outlook = Outlook(self.question, Prefixes.of(log, [*self.ignore, *telling], notes), bool(telling))
        unfinished = still_running(log, self.ends, notes)
        problem = self._problem(log, outlook, ~unfinished, notes)
        (trial,) = trials(self.learner, problem.split([problem.splitter.hold_out(self.test)]))
        model = replace(trial.model, outlook=outlook)
        fields = evaluated([trial], model, self.learner.objective.absolute)
        cases = (len(np.unique(each.splitter.groups)) for each in (trial.learned, trial.tested))
        fields["rows"] = dict(zip(("training cases", "test cases"), cases, strict=True)) | {
            "test prefixes": len(trial.predicted)
        }
        ranked = ranking(model, running) if running else ranking(model, log, unfinished)
        return Forecast(**fields, by_length=_by_length(trial), running=ranked, notes=tuple(notes))

    def _problem(self, log: EventLog, outlook: Outlook, finished: pl.Series, notes: list[str]) -> Problem:
        """A whole case is no prefix: there is nothing left to predict of it."""
        answers, length = (
            self.question.answers(log, outlook.of_case),
            pl.int_range(1, pl.len() + 1).over("case"),
        )
        wanted = length.is_between(self.shortest, self._longest(log, answers, notes)) & (
            length < pl.len().over("case")
        )
        began = (
            beginning(log).last().over("case").dt.epoch("us") if outlook.prefixes.timed else pl.col("case")
        )
        events = log.events.select("case", wanted=wanted, began=began.cast(pl.Float64))
        kept = (events["wanted"] & finished & answers["open"] & events["began"].is_not_null()).to_numpy()
        if (count := kept.sum()) > MAX_PREFIXES:
            kept = kept & (np.random.default_rng(self.learner.seed).random(len(kept)) < MAX_PREFIXES / count)
            notes.append(f"A random {kept.sum():,} of the {count:,} prefixes were used.")
        events, truth = events.filter(kept), answers["answer"].filter(kept).alias(self.question.title)
        self._require_enough(events["case"], truth)
        target = (
            Target.of(truth, "regression")
            if self.question.is_of_time
            else Target.of(truth, "classification", "true")
        )
        splitter = Splitter(
            events["case"].to_numpy(),
            np.zeros(events.height, int),
            events["began"].to_numpy(),
            self.learner.seed,
        )
        return Problem(outlook.prefixes.rows(log).filter(kept), target.answers(truth), target, splitter)

    def _longest(self, log: EventLog, answers: pl.DataFrame, notes: list[str]) -> int:
        """A few very long cases would otherwise be most of an outcome's prefixes (Teinemaa et al., 2019)."""
        if self.longest or self.question.is_of_time:
            return self.longest or log.events.height
        lengths = log.events["case"].filter(answers["answer"] & answers["open"]).value_counts()["count"]
        longest = max(10, self.shortest, int(lengths.quantile(0.9) or 0))
        notes.append(f"Prefixes of up to {longest} events were used: nine in ten outcomes come by then.")
        return longest

    def _require_enough(self, cases: pl.Series, truth: pl.Series) -> None:
        if cases.n_unique() < MIN_ROWS:
            raise InputError(
                f"Only {cases.n_unique()} finished cases have a prefix to learn from; {MIN_ROWS} are needed."
            )
        if (
            not self.question.is_of_time
            and min(yes := cases.filter(truth).n_unique(), cases.n_unique() - yes) < MIN_CLASS_ROWS
        ):
            raise InputError(
                f"'{truth.name}' holds for {yes:,} of {cases.n_unique():,} finished cases. "
                f"At least {MIN_CLASS_ROWS} of each sort are needed."
            )


def ranking(model: Model, log: EventLog, among: pl.Series | bool = True) -> pl.DataFrame:
    """Predict from the last event of each of some cases. Where the outcome has happened, that is the answer."""
    outlook: Outlook = model.outlook
    last = log.events["case"].is_last_distinct() & among
    rows, events = outlook.prefixes.rows(log).filter(last), with_now(log).filter(last)
    predicted = model(rows)[:, -1] if rows.height else np.zeros(0)
    cases = rows.select(
        case=log.cases["case"].gather(events["case"]), events="events so far", last_activity="last activity"
    )
    if outlook.question.is_of_time:
        days = pl.Series(predicted).clip(0, MAX_DAYS)
        end = events.select(NOW + pl.duration(microseconds=pl.lit(days * DAY))).to_series().dt.round("1m")
        cases = cases.with_columns(remaining_days=days, expected_end=end.dt.convert_time_zone(log.timezone))
        return cases.sort("remaining_days", descending=True, maintain_order=True)
    risk = pl.Series(predicted)
    if not outlook.of_case:
        answers = outlook.question.answers(log, of_case=False).filter(last)
        risk = risk.zip_with(answers["open"], answers["answer"].cast(pl.Float64))
    return cases.with_columns(risk=risk, alarm=risk >= model.threshold).sort(
        "risk", descending=True, maintain_order=True
    )


def _by_length(trial: Trial) -> pl.DataFrame:
    from sklearn.metrics import roc_auc_score

    def quality(predicted: Floats, answers: Floats) -> float | None:
        if predicted.shape[1] == 1:
            return float(np.abs(predicted[:, 0] - answers).mean())
        return float(roc_auc_score(answers, predicted[:, 1])) if 0 < answers.mean() < 1 else None

    lengths, answers = (
        trial.tested.table["events so far"].clip(1, MAX_LENGTH).to_numpy(),
        trial.tested.answers,
    )
    rows: list[tuple[Any, ...]] = []
    for length in np.unique(lengths).tolist():
        own = lengths == length
        rows.append(
            (
                length,
                int(own.sum()),
                *(quality(each[own], answers[own]) for each in (trial.predicted, trial.trivial)),
            )
        )
    return pl.DataFrame(
        rows,
        {"length": pl.Int64, "prefixes": pl.Int64, "model": pl.Float64, "baseline": pl.Float64},
        orient="row",
    )
