from datetime import timedelta

import polars as pl
import pytest
from pytest import approx

import workbench as wb
from sample_tables import claims
from workbench_learning.cases.prefixes import Prefixes

PLACE = pl.int_range(pl.len()).over("case")
LOG = claims()
RUNNING = claims(30, seed=1).filter(PLACE < 2)
LARGE = set(RUNNING.filter(pl.col("amount") > 750)["case"])


@pytest.mark.parametrize("kept", [1, 2, 3])
def test_changing_a_cases_later_events_never_changes_an_earlier_prefix(kept):
    prefixes, later = Prefixes.of(wb.read_log(LOG), (), []), kept <= PLACE
    changed = LOG.with_columns(
        timestamp=pl.col("timestamp") + pl.duration(days=50 * later),
        amount=pl.when(later).then(5).otherwise("amount"),
        **{
            name: pl.when(later).then(pl.lit("Audit")).otherwise(name)
            for name in ("activity", "resource", "verdict")
        },
    )
    before, *after = (
        prefixes.rows(wb.read_log(each)).filter(pl.col("events so far") <= kept)
        for each in (LOG, changed, LOG.filter(~later))
    )
    assert all(before.equals(each) for each in after)


@pytest.mark.parametrize(
    "outcome", [{"reaches": "Audit"}, {"longer_than": "8d"}, {"where": "activity = Audit"}]
)
def test_an_outcome_is_learned_from_its_driver_and_ranks_the_running_cases(outcome):
    found = wb.predict_outcome(LOG, RUNNING, **outcome)
    assert found.metrics["roc_auc"] > 0.97
    assert found.importance["column"][0] == "latest amount"
    assert (
        LARGE
        <= set(found.running.filter("alarm")["case"])
        <= set(RUNNING.filter(pl.col("amount") > 650)["case"])
    )
    assert found.rows["test cases"] == 80


@pytest.mark.parametrize("spread", [pl.col("verdict"), pl.col("verdict").max().over("case")])
def test_the_outcome_itself_is_never_seen_so_a_coin_has_no_signal(spread):
    found = wb.predict_outcome(LOG.with_columns(spread), where="verdict = refused", longest=2)
    assert found.metrics["roc_auc"] == approx(0.5, abs=0.13)
    assert "No signal" in str(found)


def test_what_is_known_only_in_hindsight_is_set_aside():
    exported = LOG.drop("amount").with_columns(Variant=pl.format("Variant {}", pl.len().over("case")))
    assert wb.predict_outcome(exported, reaches="Audit", longest=2).metrics["roc_auc"] < 0.65


def test_the_remaining_time_is_learned_and_a_saved_model_gives_the_same(tmp_path):
    found = wb.predict_remaining_time(LOG, RUNNING)
    assert found.metrics["mae"] < 0.5 < 2 < found.baseline["mae"]
    assert found.by_length["length"].to_list() == [1, 2, 3, 4]
    slow = found.running.filter(pl.col("case").is_in(LARGE))
    assert slow["remaining_days"].to_list() == approx([12] * len(LARGE), abs=1.5)
    assert wb.predict_cases(found.save(tmp_path / "a.model"), RUNNING).running.equals(found.running)


@pytest.mark.parametrize("ends", [(), "Close"])
def test_the_cases_that_an_export_cut_off_are_ranked_and_not_learned_from(ends):
    export = LOG.filter(pl.col("timestamp") < pl.col("timestamp").min() + timedelta(days=90))
    unfinished = set(export["case"]) - set(export.filter(activity="Close")["case"])
    assert set(wb.predict_remaining_time(export, ends=ends).running["case"]) == unfinished


def test_a_case_whose_outcome_has_happened_has_the_risk_one():
    running = claims(30, seed=1).filter(PLACE < 3)
    found = wb.predict_outcome(LOG, running, reaches="Audit", model="logistic").running
    assert set(found.filter(risk=1)["case"]) == set(running.filter(activity="Audit")["case"])


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (LOG, {}, "one of `reaches`, `where` and `longer_than`"),
        (LOG, {"reaches": "Audti"}, "Did you mean 'Audit'"),
        (LOG, {"reaches": "Close"}, "holds for 400 of 400"),
        (claims(10), {"reaches": "Audit"}, "Only 10 finished cases"),
        (LOG.drop("timestamp"), {"longer_than": "3d"}, "has no times"),
        (LOG, {"reaches": "Audit", "running": RUNNING.drop("amount")}, "fitted with 'amount'"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(log, options, message):
    with pytest.raises(wb.InputError, match=message):
        wb.predict_outcome(log, **options)
