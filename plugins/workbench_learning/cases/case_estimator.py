"""Learning from the prefixes of finished cases."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from workbench import EventLog, InputError, Notes
from workbench.toolkit import note_on
from workbench_learning.cases.encoding import PrefixEncoder
from workbench_learning.cases.labelling import CaseTarget, CaseTask, Terms, read_outcome
from workbench_learning.cases.prefixes import LENGTH, Prefixes
from workbench_learning.cases.results import CaseForecast, rank_cases
from workbench_learning.data.dataset import MIN_CLASS_ROWS, MIN_ROWS, Dataset
from workbench_learning.data.features import Floats
from workbench_learning.data.splitting import Splitter
from workbench_learning.data.target import Target
from workbench_learning.evaluation.cross_validation import Fold, cross_validate
from workbench_learning.evaluation.report import evaluation_fields
from workbench_learning.models.estimator import Estimator

MAX_PREFIXES = 400_000
MAX_LENGTH = 30
"""Longer prefixes are reported together."""


@dataclass(frozen=True)
class CaseEstimator:
    """A recipe for a model of cases. The options are those of `predict_outcome`."""

    target: CaseTarget
    estimator: Estimator
    ignore: Collection[str]
    shortest: int
    longest: int | None
    test: float
    expression: pl.Expr | None = None
    """The outcome, if it is a polars expression."""

    def forecast(self, prefixes: Prefixes, running: EventLog | None) -> CaseForecast:
        """Learn from the finished cases, test on the latest of them, and rank the running ones."""
        log = prefixes.log
        if (self.target.is_remaining_time or self.target.longer_than) and not prefixes.is_timed:
            raise InputError("The log has no times, so no duration can be predicted.")
        on_times = prefixes.timing.notes if prefixes.is_timed or prefixes.in_working_hours else ()
        labelled = self._remaining_times if self.target.is_remaining_time else self._outcomes
        task, labels, notes = labelled(prefixes)
        dataset, on_dataset = self._dataset(prefixes, task, labels)

        (fold,) = cross_validate(self.estimator, dataset.split([dataset.splitter.hold_out(self.test)]))
        if self.target.is_remaining_time:  # As for a running case, none is predicted to have ended already.
            fold = replace(fold, predicted=fold.predicted.clip(0))
        model = replace(fold.model, case_task=task)
        fields = evaluation_fields([fold], model, self.estimator.objective.absolute)
        # The encoder's own columns are known while a case runs, so only an attribute can leak.
        is_attribute = pl.col("column").str.strip_prefix("latest ").is_in(task.encoder.attributes)
        fields["suspects"] = fields["suspects"].filter(is_attribute | (pl.col("kind") != "leak"))
        fields["rows"] = {
            "training cases": len(np.unique(fold.train.splitter.groups)),
            "test cases": len(np.unique(fold.test.splitter.groups)),
            "test prefixes": len(fold.predicted),
        }
        if running is None:
            ranked = rank_cases(model, prefixes, log.is_open.gather(log.events["case"]), self.expression)
        else:
            ranked = rank_cases(model, replace(prefixes, log=running), expression=self.expression)
        fields |= {"by_length": _scores_by_length(fold), "running": ranked}
        notes += on_times + log.open_notes + on_dataset
        return CaseForecast(**fields, in_working_hours=prefixes.in_working_hours, notes=notes)

    def _remaining_times(self, prefixes: Prefixes) -> tuple[CaseTask, pl.DataFrame, Notes]:
        """Return the task, and for each prefix its `label` and whether that is `undecided`."""
        encoder, notes = PrefixEncoder.of(prefixes.log, self.ignore)
        labels = prefixes.times.select(label="remaining", undecided=pl.col("remaining").is_not_null())
        return CaseTask(self.target, encoder, False, prefixes.hours, prefixes.holidays), labels, notes

    def _outcomes(self, prefixes: Prefixes) -> tuple[CaseTask, pl.DataFrame, Notes]:
        """Like `_remaining_times`. No prefix is undecided in a case that the outcome does not concern."""
        log, outcome = prefixes.log, read_outcome(self.target, prefixes, self.expression)
        terms, final = Terms.of(log, outcome.condition), outcome.condition.verdict(log)
        encoder, notes = PrefixEncoder.of(log, [*self.ignore, *terms.of_case])
        notes += note_on(terms.of_case, "Set aside as part of the outcome")
        of_case = outcome.rests_on(terms.of_case)
        task = CaseTask(self.target, encoder, of_case, prefixes.hours, prefixes.holidays, terms)
        lengths = log.lengths
        if so_far := task.outcome_in(log, self.expression):
            lengths = so_far.undecided_lengths()
            concerned = so_far.after(lengths).applies & pl.Series(lengths > 0)
            task = replace(task, concerned_only=concerned.any())
        if final.met.any() and not lengths[final.met.to_numpy()].any():
            raise InputError(
                f"Where '{self.target.name}' holds, that shows in the first event, so there is nothing to predict."
            )
        has_label = final.applies & final.known
        if left_out := (~has_label & ~log.is_open).sum():
            notes += (
                f"{left_out:,} finished case(s) are left out: the outcome does not concern them, or is not yet due.",
            )
        cases = pl.DataFrame({"label": final.holds, "length": lengths * has_label.to_numpy()})
        rows = cases[log.events["case"]].with_columns(log.events["case"])
        return task, rows.select("label", undecided=pl.col("length") >= LENGTH), notes

    def _dataset(self, prefixes: Prefixes, task: CaseTask, labels: pl.DataFrame) -> tuple[Dataset, Notes]:
        """Return the prefixes to learn from. A whole case is none: there is nothing left to predict of it."""
        events, undecided, seed = prefixes.log.events, labels["undecided"], self.estimator.seed
        finished = ~prefixes.log.is_open.gather(events["case"])
        longest = self.longest or events.height
        notes: Notes = ()
        if not self.longest and not self.target.is_remaining_time:
            # A few very long cases would otherwise be most of an outcome's prefixes (Teinemaa et al., 2019).
            lengths = events["case"].filter(labels["label"] & undecided).value_counts()["count"]
            longest = max(10, self.shortest, int(lengths.quantile(0.9) or 0))
            notes += (f"Prefixes of up to {longest} events were used: nine in ten outcomes come by then.",)
        wanted = events.select(LENGTH.is_between(self.shortest, longest) & (pl.len().over("case") > LENGTH))
        began = events["case"]
        if prefixes.is_timed:
            began = prefixes.times.select(pl.last("start").over("case").dt.epoch("us")).to_series()
        kept = (wanted.to_series() & finished & undecided & began.is_not_null()).to_numpy()
        if (count := kept.sum()) > MAX_PREFIXES:
            kept = kept & (np.random.default_rng(seed).random(len(kept)) < MAX_PREFIXES / count)
            notes += (f"A random {kept.sum():,} of the {count:,} prefixes were used.",)

        cases, truth = events["case"].filter(kept), labels["label"].filter(kept).alias(self.target.name)
        target = self._checked_target(cases, truth)
        times = began.filter(kept).cast(pl.Float64).to_numpy()
        splitter = Splitter(cases.to_numpy(), np.zeros(len(cases), int), times, seed)
        table = task.encoder.encode(prefixes).filter(kept)
        return Dataset(table, target.encode(truth), target, splitter), notes

    def _checked_target(self, cases: pl.Series, truth: pl.Series) -> Target:
        count = cases.n_unique()
        if count < MIN_ROWS:
            raise InputError(
                f"Only {count} finished cases have a prefix to learn from; {MIN_ROWS} are needed."
            )
        if self.target.is_remaining_time:
            return Target.of(truth, "regression")
        positives = cases.filter(truth).n_unique()
        if min(positives, count - positives) < MIN_CLASS_ROWS:
            raise InputError(
                f"'{truth.name}' holds for {positives:,} of {count:,} finished cases. "
                f"At least {MIN_CLASS_ROWS} of each sort are needed."
            )
        return Target.of(truth, "classification", "true")


def _scores_by_length(fold: Fold) -> pl.DataFrame:
    lengths, rows = fold.test.table["events so far"].clip(1, MAX_LENGTH).to_numpy(), []
    for length in np.unique(lengths).tolist():
        chosen = lengths == length
        y, predicted, baseline = fold.test.y[chosen], fold.predicted[chosen], fold.baseline[chosen]
        rows.append((length, len(y), _mae_or_auc(y, predicted), _mae_or_auc(y, baseline)))
    schema = {"length": pl.Int64, "prefixes": pl.Int64, "model": pl.Float64, "baseline": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")


def _mae_or_auc(y: Floats, predicted: Floats) -> float | None:
    from sklearn.metrics import roc_auc_score

    if predicted.shape[1] == 1:
        return float(np.abs(predicted[:, 0] - y).mean())
    return float(roc_auc_score(y, predicted[:, 1])) if 0 < y.mean() < 1 else None
