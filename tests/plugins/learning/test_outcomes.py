"""An outcome is any condition. In the claims, one over 700 is audited after its check, which takes ten days more."""

from datetime import timedelta

import polars as pl
import pytest
from pytest import approx

import workbench as wb
from sample_tables import claims

PLACE = pl.int_range(pl.len()).over("case")
LOG = claims(200)
NEW = claims(20, seed=1)
LARGE = set(NEW.filter(pl.col("amount") > 700)["case"])
TESTED = LOG.filter(pl.col("case").is_in(LOG.filter(PLACE == 0).sort("timestamp")["case"].tail(40).implode()))
AUDITS = TESTED.filter(activity="Audit").height


def forecast(log=LOG, running=None, **options):
    return wb.predict_outcome(log, running, model="logistic", **options)


def with_risk(result, risk):
    return set(result.running.filter(risk=risk)["case"])


@pytest.mark.parametrize(
    ("outcome", "if_audited", "otherwise"),
    [
        ("has Audit", 2, 3),
        ("not has Audit", 2, 3),
        ("has Audit and has Decide", 3, 3),
        ("has Audit or count(Check) > 1", 2, 3),
        ("duration > 8d", 2, 3),
        ("events > 4", 4, 3),
        ("broken(Decide within 5d of Check)", 2, 2),
        (pl.col("activity") == "Audit", 2, 3),
    ],
    ids=str,
)
def test_only_the_prefixes_before_the_outcome_is_decided_are_learnt_from(outcome, if_audited, otherwise):
    result = forecast(outcome=outcome)
    assert result.rows["test prefixes"] == if_audited * AUDITS + otherwise * (40 - AUDITS)
    assert result.metrics["roc_auc"] > 0.95


def test_a_timedelta_is_the_same_limit_as_its_text():
    results = [forecast(longer_than=limit) for limit in ("8d", timedelta(days=8))]
    assert results[0].metrics == results[1].metrics == forecast(outcome="duration > 8d").metrics


def test_a_deadline_is_certain_once_it_is_met_or_missed_and_ranked_once_it_is_set_off(tmp_path):
    result = forecast(running=NEW.filter(PLACE < 3), outcome="broken(Decide within 5d of Check)")
    assert (with_risk(result, 1), with_risk(result, 0)) == (LARGE, set(NEW["case"]) - LARGE)
    saved = result.save(tmp_path / "late.model")
    assert wb.predict_cases(saved, NEW.filter(PLACE < 3)).running.equals(result.running)
    assert wb.predict_cases(saved, NEW.filter(PLACE < 1)).running.is_empty()
    checked = wb.predict_cases(saved, NEW.filter(PLACE < 2)).running
    assert checked["risk"].is_between(0, 1, "none").sum() == 20


def test_an_open_case_that_is_past_the_limit_will_surely_last_longer():
    now = LOG["timestamp"].min() + timedelta(days=45)
    log = wb.read_log(LOG, now=now, ends="Close")
    result = forecast(log, longer_than="8d")
    assert result.running.height == log.is_open.sum()
    assert with_risk(result, 1) == set(wb.filter(log, where="open and age > 8d").cases["case"]) != set()


def test_cases_that_a_rule_does_not_concern_are_left_out():
    result = forecast(outcome="Decide within 24h of Audit")
    audited = LOG.filter(activity="Audit").height
    assert result.rows["training cases"] + result.rows["test cases"] == audited
    assert any(note.startswith(f"{200 - audited} finished case(s) are left out") for note in result.notes)


@pytest.mark.parametrize("name", ["verdict", "case:verdict"])
@pytest.mark.parametrize(
    "outcome",
    ["verdict = refused and has Decide", "last(verdict) = refused", "if has Check then verdict != paid"],
)
def test_an_attribute_of_the_whole_case_never_gives_its_outcome_away(name, outcome):
    def exported(rows):
        return rows.with_columns(pl.col("verdict").max().over("case")).rename({"verdict": name})

    result = forecast(exported(LOG), NEW.filter(PLACE < 2).drop("verdict"), outcome=outcome)
    assert result.rows["test prefixes"] == TESTED.height - 40
    assert result.metrics["roc_auc"] == approx(0.5, abs=0.2)
    assert result.running["risk"].is_between(0.1, 0.9).sum() == 20


def test_the_part_of_an_outcome_that_events_show_counts_beside_one_that_is_filled_in_afterwards():
    log = LOG.with_columns(pl.col("verdict").max().over("case"))
    result = forecast(log, NEW.filter(PLACE < 3).drop("verdict"), outcome="verdict = refused or has Audit")
    assert (with_risk(result, 1), with_risk(result, 0)) == (LARGE, set())


def test_a_saved_model_reads_its_outcome_in_a_log_that_lacks_what_it_names(tmp_path):
    log = LOG.with_columns(pl.col("verdict").replace("refused", "Refused and closed"))
    saved = forecast(log, outcome="verdict = refused and closed or has Aud*").save(tmp_path / "a.model")
    paid = NEW.filter(pl.col("activity") != "Audit", PLACE < 3).with_columns(
        pl.col("verdict").replace("refused", "paid")
    )
    for running in (paid, NEW.filter(PLACE < 2)):
        assert wb.predict_cases(saved, running).running["risk"].is_between(0, 1, "none").sum() == 20


def test_a_model_of_a_polars_expression_is_saved_without_it_and_says_so(tmp_path):
    running = NEW.filter(PLACE < 3)
    result = forecast(running=running, outcome=pl.col("activity") == "Audit")
    assert with_risk(result, 1) == LARGE
    again = wb.predict_cases(result.save(tmp_path / "a.model"), running)
    assert (again.running.height, with_risk(again, 1)) == (20, set())
    assert "cannot keep a polars expression" in " ".join(again.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome": "verdict = refuse"}, "Did you mean 'refused'"),
        ({"outcome": "sum(amount) > 700"}, "shows in the first event"),
        ({"outcome": pl.col("amount") + 1}, "must be true or false"),
        ({"longer_than": "soon"}, "no length of time"),
        ({"reaches": "Audit", "ends": "Clos"}, "Did you mean 'Close'"),
    ],
)
def test_an_outcome_that_cannot_be_read_is_refused(options, message):
    with pytest.raises(wb.InputError, match=message):
        forecast(**options)


def test_an_attribute_that_only_says_which_cases_are_meant_chooses_the_running_ones_too():
    def with_size(rows):
        return rows.with_columns(size=pl.when(pl.max("amount").over("case") > 400).then(2).otherwise(1))

    running = with_size(NEW).filter(PLACE < 2)
    result = forecast(with_size(LOG), running, outcome="if size = 2 then has Audit")
    assert set(result.running["case"]) == set(running.filter(size=2)["case"])
