import numpy as np
import polars as pl
import pytest
from pytest import approx

import workbench as wb
from sample_anomalies import orders
from workbench_anomaly.encoders.surprise import ContextCounts


def test_order_attributes_and_waits_are_found_and_put_into_words():
    alarms = wb.anomalous_cases(orders()).scores.filter("alarm")
    assert alarms["case"].to_list() == ["0003", "0005", "0007", "0009"]
    order, staff, wait, amount = alarms.rows(named=True)
    assert order["why"] in {
        f"{pair}: 1 of 400 cases"
        for pair in (
            "Ship directly before Approve",
            "Check directly before Pack",
            "Approve directly before Bill",
        )
    }
    assert (staff["event"], staff["why"]) == (3, "Approve with resource 'Dee': 1 of 400 times")
    assert (wait["activity"], wait["why"]) == ("Ship", "Ship waited 31 days after Pack, usually 1.9 days")
    assert amount["why"].startswith("Order with amount of 50,000, usually ")


def test_the_sample_shops_planted_oddities_raise_alarms():
    alarms = set(wb.anomalous_cases(wb.sample("machine_shop")).scores.filter("alarm")["case"])
    assert alarms >= {"WO-0041", "WO-0187", "WO-0113", "WO-0242", "WO-0077"}


@pytest.mark.parametrize("seed", range(3))
def test_a_clean_log_raises_alarms_on_under_two_percent(seed):
    tree = wb.inductive(
        "[<a,b,c,d,e,z>, <a,e,d,c,b,z>, <a,c,b,e,d,z>, <a,d,b,e,c,z>, <a,x,z>, <a,x,y,x,z>]", noise=0
    )
    for log in (orders(1000, seed, planted=False), wb.playout(tree, cases=1000, seed=seed)):
        assert wb.anomalous_cases(log).scores["alarm"].mean() < 0.02


def test_a_fifth_of_the_cases_may_be_anomalous():
    random, traces = np.random.default_rng(0), [list("abcdefgh") for _ in range(1000)]
    for trace in traces[:200]:
        trace.insert(random.integers(9), random.choice(list("abcdefgh")))
    log = pl.DataFrame({"case": list(map(str, range(1000))), "activity": traces}).explode("activity")
    assert wb.anomalous_cases(log).scores["alarm"].to_list() == [True] * 200 + [False] * 800


def test_leaving_a_row_out_equals_counting_without_it():
    rows = pl.DataFrame(np.random.default_rng(0).integers(3, size=(40, 3)), ["value", "1", "2"])
    others = (
        ContextCounts.of(rows.filter(pl.int_range(40) != row)).surprise(rows[row], False)[0]
        for row in range(40)
    )
    assert ContextCounts.of(rows).surprise(rows, leave_one_out=True) == approx(list(others))


def test_the_probabilities_of_all_values_and_of_a_new_one_sum_to_one():
    counts = ContextCounts.of(
        pl.DataFrame(np.random.default_rng(0).integers(3, size=(40, 2)), ["value", "1"])
    )
    assert np.exp(-counts.surprise(pl.DataFrame({"value": [0, 1, 2, 9], "1": 1}), False)).sum() == approx(1)


def test_a_saved_detector_judges_new_cases_by_the_normal_ones(tmp_path):
    normal = orders(seed=1, planted=False)
    new = orders(12).with_columns(pl.col("activity").replace("Check", "Guess"))
    result = wb.anomalous_cases(new, normal)
    assert result.scores["alarm"].to_list() == [False, True] * 6
    assert result.scores["why"][1].endswith(": 0 of 400 normal cases")
    assert wb.anomalous_cases(new, result.save(tmp_path / "orders.detector")).scores.equals(result.scores)


def test_a_budget_sets_the_share_of_alarms():
    assert wb.anomalous_cases(orders(), budget=0.005).scores["alarm"].sum() == 2


def test_what_is_ignored_raises_no_alarm():
    alarms = wb.anomalous_cases(orders(), ignore=("timestamp", "resource", "amount")).scores.filter("alarm")
    assert alarms["case"].to_list() == ["0003"]


def test_a_case_without_events_is_scored():
    result = wb.anomalous_cases("[<a,b,c>^50, <>]").ranking.row(0, named=True)
    assert (result["alarm"], result["event"], result["why"]) == (True, None, "No events: 1 of 51 cases")


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        ("[<a,b>^3]", {}, "from 3 cases. Give at least 10"),
        (orders(20), {"ignore": "resourse"}, "Did you mean 'resource'"),
        (
            orders(20).drop("resource"),
            {"normal": orders(20)},
            "fitted with 'resource', which this data lacks",
        ),
        (orders(20), {"detector": "padin"}, "Did you mean 'padim'"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(log, options, message):
    with pytest.raises(wb.InputError, match=message):
        wb.anomalous_cases(log, **options)
