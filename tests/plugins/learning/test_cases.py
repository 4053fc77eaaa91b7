from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from pytest import approx

import workbench as wb
from sample_tables import claims
from workbench.storage.stored_types import by_tag
from workbench_learning.cases.encoding import PrefixEncoder
from workbench_learning.cases.prefixes import Prefixes

PLACE = pl.int_range(pl.len()).over("case")
LOG = claims()
RUNNING = claims(30, seed=1).filter(PLACE < 2)
LARGE = set(RUNNING.filter(pl.col("amount") > 750)["case"])


@pytest.mark.parametrize("kept", [1, 2, 3])
def test_changing_a_cases_later_events_never_changes_an_earlier_prefix(kept):
    (encoder, _), later = PrefixEncoder.of(wb.read_log(LOG), ()), kept <= PLACE
    changed = LOG.with_columns(
        timestamp=pl.col("timestamp") + pl.duration(days=50 * later),
        amount=pl.when(later).then(5).otherwise("amount"),
        **{
            name: pl.when(later).then(pl.lit("Audit")).otherwise(name)
            for name in ("activity", "resource", "verdict")
        },
    )
    before, *after = (
        encoder.encode(Prefixes(wb.read_log(log))).filter(pl.col("events so far") <= kept)
        for log in (LOG, changed, LOG.filter(~later))
    )
    assert all(before.equals(rows) for rows in after)


@pytest.mark.parametrize(
    "target", [{"reaches": "Audit"}, {"longer_than": "8d"}, {"outcome": "activity = Audit"}]
)
def test_an_outcome_is_learned_from_its_driver_and_ranks_the_running_cases(target):
    result = wb.predict_outcome(LOG, RUNNING, **target)
    assert result.metrics["roc_auc"] > 0.97
    assert result.importance["column"][0] == "latest amount"
    assert (
        LARGE
        <= set(result.running.filter("alarm")["case"])
        <= set(RUNNING.filter(pl.col("amount") > 650)["case"])
    )
    assert result.rows["test cases"] == 80


@pytest.mark.parametrize("spread", [pl.col("verdict"), pl.col("verdict").max().over("case")])
def test_the_outcome_itself_is_never_seen_so_a_coin_has_no_signal(spread):
    result = wb.predict_outcome(LOG.with_columns(spread), outcome="verdict = refused", longest=2)
    assert result.metrics["roc_auc"] == approx(0.5, abs=0.13)
    assert "No signal" in str(result)


def test_what_is_known_only_in_hindsight_is_set_aside():
    exported = LOG.drop("amount").with_columns(Variant=pl.format("Variant {}", pl.len().over("case")))
    assert wb.predict_outcome(exported, reaches="Audit", longest=2).metrics["roc_auc"] < 0.65


def test_the_remaining_time_is_learned_and_a_saved_model_gives_the_same(tmp_path):
    result = wb.predict_remaining_time(LOG, RUNNING)
    assert result.metrics["mae"] < 0.5 < 2 < result.baseline["mae"]
    assert result.by_length["length"].to_list() == [1, 2, 3, 4]
    slow = result.running.filter(pl.col("case").is_in(LARGE))
    assert slow["remaining_days"].to_list() == approx([12] * len(LARGE), abs=1.5)
    assert wb.predict_cases(result.save(tmp_path / "a.model"), RUNNING).running.equals(result.running)


def test_the_models_that_version_0_3_saved_give_what_they_gave():
    saved = Path(__file__).with_name("saved")
    risks, days = (
        wb.predict_cases(saved / name, RUNNING).running for name in ("outcome.model", "days.model")
    )
    assert risks.select("case", "risk").row(2) == ("c23", approx(0.99786337))
    assert days.select("case", "remaining_days").row(2) == ("c3", approx(9.02144322))
    assert f"{days['expected_end'][2]:%F %R}" == "2025-01-12 20:56"


def test_a_stored_ranking_in_days_gains_its_seconds():
    running = pl.DataFrame({"remaining_days": [1.5], "expected_end": [None]})
    ranking = by_tag["workbench_learning.Ranking"].build(1, {"running": running})
    assert ranking.running.row(0) == (1.5, 129_600, None)


@pytest.mark.parametrize("ends", [(), "Close"])
def test_the_cases_that_an_export_cut_off_are_ranked_and_not_learned_from(ends):
    export = LOG.filter(pl.col("timestamp") < pl.col("timestamp").min() + timedelta(days=90))
    unfinished = set(export["case"]) - set(export.filter(activity="Close")["case"])
    result = wb.predict_remaining_time(export, ends=ends, model="ridge")
    assert set(result.running["case"]) == unfinished
    assert any(note.startswith(f"{len(unfinished)} case(s) are open") for note in result.notes)


def test_a_case_whose_outcome_has_happened_has_the_risk_one():
    running = claims(30, seed=1).filter(PLACE < 3)
    result = wb.predict_outcome(LOG, running, reaches="Audit", model="logistic").running
    assert set(result.filter(risk=1)["case"]) == set(running.filter(activity="Audit")["case"])


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (LOG, {}, "one of `reaches`, `outcome` and `longer_than`"),
        (LOG, {"reaches": "Audti"}, "Did you mean 'Audit'"),
        (LOG, {"reaches": "Close"}, "holds for 400 of 400"),
        (claims(10), {"reaches": "Audit"}, "Only 10 finished cases"),
        (LOG.drop("timestamp"), {"longer_than": "3d"}, "has no times"),
        (LOG.drop("timestamp"), {"reaches": "Audit", "hours": "9-17"}, "needs the times"),
        (LOG, {"longer_than": "3d", "hours": "9-17"}, "Give it in working hours"),
        (
            LOG,
            {"reaches": "Audit", "running": RUNNING.drop("amount"), "model": "ridge"},
            "fitted with 'amount'",
        ),
    ],
)
def test_bad_input_is_refused_with_a_remedy(log, options, message):
    with pytest.raises(wb.InputError, match=message):
        wb.predict_outcome(log, **options)
