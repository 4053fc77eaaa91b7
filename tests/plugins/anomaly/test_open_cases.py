"""An open case is judged by what it has done so far."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import seen
import workbench as wb
from sample_anomalies import START, orders

PLANTED = ["0003", "0005", "0007", "0009"]


def cut(rows):
    """Orders come hourly and take 11 days, so those of the last days are open. So are two odd ones."""
    now = START + timedelta(hours=1_150)
    odd = rows.filter(pl.col("case").is_in(["0003", "0005"]), pl.col("activity") != "Bill")
    late = pl.col("timestamp") + (now - pl.col("timestamp").max().over("case"))
    recent = odd.with_columns(timestamp=late).with_columns(case="open " + pl.col("case"))
    return pl.concat([rows.filter(pl.col("timestamp") <= now), recent])


def alarms(result):
    return result.scores.filter("alarm")["case"].to_list()


@pytest.mark.parametrize("ends", [(), "Bill"])
def test_what_is_odd_is_found_in_open_and_finished_cases_alike(ends):
    log = wb.read_log(cut(orders(1_200)), ends=ends)
    result = wb.anomalous_cases(log)
    assert alarms(result) == [*PLANTED, "open 0003", "open 0005"]
    assert result.scores["why"][-1].startswith("Approve with resource 'Dee': 2 of ")
    assert log.open_notes[0] in result.notes


@pytest.mark.parametrize("normal", [None, orders(seed=9, planted=False)], ids=["itself", "finished cases"])
def test_with_a_third_open_they_raise_their_share_of_the_alarms(normal):
    rows = orders(900, planted=False).filter(pl.col("timestamp") < START + timedelta(hours=720))
    log = wb.read_log(rows, ends="Bill")
    assert 0.28 < log.is_open.mean() < 0.38
    for budget in (None, 0.05):
        raised = wb.anomalous_cases(log, normal, budget=budget).scores["alarm"]
        assert raised.filter(log.is_open).mean() <= raised.filter(~log.is_open).mean() + 0.01


def test_open_cases_do_not_teach_that_a_case_may_end_early():
    traces = [list("abcd")] * 200 + [list("ab")] * 101
    rows = pl.DataFrame({"case": map(str, range(301)), "activity": traces}).explode("activity")
    log = wb.read_log(
        rows.with_columns(pl.col("case").cast(int).is_between(200, 299).alias("case:lifecycle:open"))
    )
    result = wb.anomalous_cases(log)
    assert alarms(result) == ["300"]
    assert result.scores["why"][300] == "Ends with b: 1 of 301 cases"


@pytest.mark.parametrize("name", ["case:Result", "Result"])
def test_an_attribute_that_is_filled_in_at_the_end_is_not_missed_in_an_open_case(name):
    rows = orders(400, planted=False).filter((pl.col("case") < "0397") | (pl.col("activity") == "Order"))
    result = pl.when(pl.col("case").is_between(pl.lit("0001"), pl.lit("0396"))).then(pl.lit("paid"))
    assert alarms(wb.anomalous_cases(wb.read_log(rows.with_columns(result.alias(name)), ends="Bill"))) == [
        "0000"
    ]


@pytest.mark.parametrize("seed", range(4))
def test_the_alarms_carry_the_condition_of_exactly_their_cases(seed):
    random = np.random.default_rng(seed)
    log = wb.read_log(cut(orders(150, seed)).with_columns(variant=pl.lit("x")), ends="Bill")
    names = ['a "b"', "x and y", "1 | 2", "주문", "007", "open", *map(str, range(200))]
    ids = pl.Series("case", random.choice(names, log.cases.height, replace=seed % 2 == 0))
    log = wb.EventLog(log.cases.with_columns(ids), log.events, status=log.status)
    result = wb.anomalous_cases(log, budget=0.3)
    chosen = wb.filter(log, where=result.to_dict()["condition"])
    assert chosen.cases["case"].to_list() == alarms(result)
    assert seen.table(result, "alarms") == {"Alarms": [str(chosen.cases.height)]}
