"""Hours, weekdays and limits in days go by the log's zone."""

from dataclasses import replace
from datetime import datetime

import polars as pl

import workbench as wb
from workbench_learning.cases.encoding import PrefixEncoder
from workbench_learning.cases.labelling import CaseTarget, Outcome
from workbench_learning.cases.prefixes import Prefixes

SHOP = wb.read_log(wb.sample("machine_shop"))


def one_case(*times):
    return wb.read_log(pl.DataFrame({"case": "1", "activity": "a", "timestamp": times}))


def test_the_hour_and_the_weekday_are_those_on_the_files_own_clock():
    log = one_case("2024-07-24T00:30:00+09:00")
    assert PrefixEncoder.of(log, ())[0].encode(Prefixes(log)).select("hour", "weekday").row(0) == (0.5, 3)


def test_a_model_that_was_stored_with_hours_in_utc_keeps_them():
    log = one_case("2024-07-24T00:30:00+09:00")
    stored = PrefixEncoder(counted=[], attributes=[], timed=True)
    assert stored.encode(Prefixes(log)).select("hour", "weekday").row(0) == (15.5, 2)
    chosen = wb.read_log(log.to_polars(), timezone="Asia/Tokyo")
    assert stored.encode(Prefixes(chosen)).select("hour", "weekday").row(0) == (0.5, 3)


def test_the_expected_end_is_shown_in_the_logs_zone():
    model = wb.predict_remaining_time(SHOP, model="ridge")
    ranked = wb.predict_cases(model, replace(SHOP, timezone="Asia/Tokyo"))
    assert datetime.fromisoformat(ranked.to_dict()["running"][0]["expected_end"]).tzname() == "UTC+09:00"


def test_a_day_in_which_the_clocks_go_back_is_one_day():
    log = one_case("2024-10-26T12:00:00+02:00", "2024-10-27T11:30:00+01:00")
    late = {
        limit: Outcome(log, CaseTarget(longer_than=limit).text).after(log.lengths).holds[0]
        for limit in ("1d", "24h")
    }
    assert late == {"1d": False, "24h": True}
