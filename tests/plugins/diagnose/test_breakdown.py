from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import seen
import workbench as wb
from sample_logs import MONDAY, ORDERS, timed_log

HOUR, DAY = 3600, 86_400


def orders(days, starts=None, now=None, ends=None, **attributes):
    """Return a log of cases that take so many days from 'a' to their end, as it stood after `now` days."""
    starts = np.zeros(len(days)) if starts is None else np.asarray(starts)
    cases = pl.DataFrame({"case": np.arange(len(days)), **attributes})
    sides = [("a", starts), (pl.Series(["z"] * len(days) if ends is None else ends), starts + days)]
    rows = pl.concat(
        cases.with_columns(
            activity=pl.lit(name),
            timestamp=MONDAY + pl.duration(seconds=pl.lit(pl.Series(at * DAY).cast(int))),
        )
        for name, at in sides
    )
    log = wb.read_log(rows)
    log = log.ended_by(set(log.activities) - {"a"})
    return log if now is None else log.as_of(MONDAY + timedelta(days=now))


def column(result, name):
    return dict(result.groups["group", name].rows())


def test_durations_by_an_attribute_have_a_median_a_mean_and_a_total():
    result = wb.breakdown(orders([2, 4, 12, 5, 7], kind=["x", "x", "x", "y", None]), by="kind")
    shown = seen.table(result, "groups")
    assert shown["kind"] == ["x", "(missing)", "y"]
    assert shown["Cases"] == ["3", "1", "1"]
    assert shown["Median, days"] == ["4", "7", "5"]
    assert (shown["Mean, days"][0], shown["Total, days"][0], shown["Of all, %"][0]) == ("6", "18", "60")
    assert seen.facts(result)["Median duration"] == "5 days"
    assert seen.layers(result, "breakdown")[0]["x"] == [7, 5, 4]
    assert seen.csv(result)["condition"].to_list() == ["kind = x", "kind is missing", "kind = y"]


def test_intervals_are_those_of_the_textbook():
    log = orders(np.arange(1.0, 21.0))
    median, mean = (wb.breakdown(log, statistic=name).to_dict()["overall"] for name in ("median", "mean"))
    assert (median["low"], median["high"]) == (6 * DAY, 15 * DAY)
    assert (mean["low"] / DAY, mean["high"] / DAY) == pytest.approx((7.7312, 13.2688), abs=0.001)
    rate = wb.breakdown("[<a,b>^81, <a>^182]", measure="has b").to_dict()["overall"]
    assert (rate["low"], rate["high"]) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe (1998).
    assert wb.breakdown(orders(np.arange(1.0, 12.0)), statistic="p90").value == 10 * DAY


def test_recent_months_do_not_look_fast():
    chance = np.random.default_rng(1)
    log = orders(chance.exponential(20 / np.log(2), 6000), chance.uniform(0, 125, 6000), now=125)
    result = wb.breakdown(log, by="month")
    *known, latest = result.groups["value"]
    assert known == pytest.approx([20 * DAY] * 4, rel=0.15)
    assert latest is None
    assert result.groups["differs"].count() == 0
    assert "too early to tell" in result.findings[-1]
    assert seen.layers(result, "breakdown")[1]["y"][:4] == pytest.approx([days / DAY for days in known])


def test_a_recent_month_has_no_rate_while_only_its_quick_cases_are_decided():
    chance = np.random.default_rng(2)
    rejected = chance.random(3000) < 0.3
    ends = np.where(rejected, "reject", "accept")
    log = orders(np.where(rejected, 1, 25), chance.uniform(0, 120, 3000), now=120, ends=ends)
    result = wb.breakdown(log, measure="has reject", by="month")
    *known, latest = result.to_dict()["groups"]
    assert [month["value"] for month in known] == pytest.approx([0.3] * 3, abs=0.05)
    assert latest["value"] is None
    assert latest["low"] < 0.3 < latest["high"]
    assert result.groups["differs"].count() == 0


def test_a_group_whose_cases_are_stuck_is_named_although_it_has_no_median():
    log = orders(np.r_[np.linspace(1, 5, 200), [99] * 30], now=20, site=["quick"] * 200 + ["stuck"] * 30)
    assert any(
        "'stuck' it is longer: 30 of its cases are still open" in text
        for text in wb.breakdown(log, by="site").findings
    )


@pytest.mark.parametrize("options", [{}, {"statistic": "mean"}, {"measure": "duration > 20d"}])
def test_a_planted_group_is_named_and_chance_rarely_is(options):
    alarms = 0
    for seed in range(20):
        chance = np.random.default_rng(seed)
        days, team = chance.lognormal(1, 1.5, 1000), chance.geometric(0.08, 1000).astype(str)
        log = orders(days, team=np.char.add("t", team))
        alarms += wb.breakdown(log, by="team", **options).groups["differs"].count() > 0
    assert alarms <= 1
    planted = orders(days * np.where(team == "2", 10, 1), team=np.char.add("t", team))
    assert wb.breakdown(planted, by="team", **options).findings[1].startswith("For team 't2' it is")


def test_many_events_of_one_case_are_no_proof():
    rows = [
        (case, "a", MONDAY + timedelta(hours=step), "Ann")
        for case in range(1, 200)
        for step in (0, 1 + case % 5)
    ]
    rows += [(0, "a", MONDAY + timedelta(hours=9 * step), "Bob") for step in range(30)]
    log = wb.read_log(pl.DataFrame(rows, ["case", "activity", "timestamp", "resource"], orient="row"))
    assert column(wb.breakdown(log, measure="wait", by="resource"), "differs")["Bob"] is None


def test_waiting_goes_by_the_resource_of_the_same_event():
    result = wb.breakdown(timed_log(ORDERS), measure="wait", by="resource", statistic="total")
    shown = seen.table(result, "groups")
    assert (shown["resource"], shown["Total, hours"]) == (["Ann", "Bob", "Cy"], ["12", "12", "12"])
    assert shown["Events"] == ["2", "4", "2"]
    assert "several groups" in " ".join(result.notes)


def test_a_condition_on_events_gives_a_share_of_the_events_that_it_concerns():
    log = timed_log(ORDERS)
    assert column(wb.breakdown(log, measure="resource = Ann", by="activity"), "value") == {
        "a": 0.75,
        "b": 0,
        "c": 0.5,
    }
    assert wb.breakdown(log, measure="wait > 4h").findings == ("'wait > 4h' holds for 3 of 8 events (38%).",)


def test_a_case_attribute_that_stands_on_every_event_counts_once():
    log = orders([1, 1, 1], size=[10, 20, 60], kind=["x", "x", "y"], text=["1", "2", "6"])
    assert column(wb.breakdown(log, measure="size", by="kind", statistic="total"), "value") == {
        "y": 60,
        "x": 30,
    }
    assert wb.breakdown(log, measure="text").value == 3
    assert wb.breakdown(log, measure="kind = x").findings == ("'kind = x' holds for 2 of 3 cases (67%).",)


def test_work_costs_the_rate_of_its_resource_else_of_its_activity_else_the_default():
    log, rates = timed_log(ORDERS), ["Ann = 100", "b = 10", "1"]
    assert column(wb.breakdown(log, rates=rates, by="activity"), "value") == {"a": 901, "c": 504, "b": 160}
    assert column(wb.breakdown(log, rates=rates, by="case"), "value") == {
        "c3": 1110,
        "c2": 231,
        "c1": 220,
        "c4": 4,
    }
    assert "7 event(s) cost nothing" in wb.breakdown(log, rates="Ann = 100").notes[0]


def test_few_numbers_stay_as_they_are_and_many_form_bands():
    log = orders(np.ones(600), few=np.arange(600) % 3, many=np.arange(600) * 10)
    assert column(wb.breakdown(log, measure="cases", by="few"), "value") == {"0": 200, "1": 200, "2": 200}
    assert column(wb.breakdown(log, measure=None, by="many", bands=3), "cases") == {
        "under 2,000": 200,
        "2,000 to under 4,000": 200,
        "4,000 or more": 200,
    }
    assert [wb.breakdown(log, by="many", bands=bands).groups.height for bands in (None, 0)] == [6, 600]


def test_variants_show_their_traces_and_a_log_without_times_is_counted():
    shown = seen.table(wb.breakdown("[<a,b>^3, <a>]", by="variant"), "groups")
    assert shown == {"Cases": ["3", "1"], "Of all, %": ["75", "25"], "Trace": ["a → b", "a"]}


def test_two_things_at_once_give_a_line_for_each_over_time():
    result = wb.breakdown(orders([2, 3, 4, 5], [0, 0, 40, 40], kind=list("xyxy")), by=["kind", "month"])
    lines = seen.layers(result, "breakdown")[0]
    assert (lines["color"], lines["y"]) == (list("xxyy"), [2, 4, 3, 5])
    assert result.to_dict()["groups"][1]["subgroup"] == "2024-02"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "resource"}, "holds text"),
        ({"by": "resorce"}, "Did you mean 'resource'"),
        ({"by": ["activity", "resource", "month"]}, "one thing or two"),
        ({"measure": "has b", "statistic": "median"}, "no median"),
        ({"measure": "cost"}, "needs `rates`"),
        ({"rates": "Anne = 80"}, "Did you mean 'Ann'"),
        ({"rates": "Ann"}, "no rate such as"),
        ({"rates": "80", "measure": "wait"}, "the measure is the cost"),
    ],
)
def test_a_mistake_is_explained(options, message):
    with pytest.raises(wb.InputError, match=message):
        wb.breakdown(timed_log(ORDERS), **options)


@pytest.mark.parametrize("measure", ["duration", "wait", "has b", "cases", "count(b)"])
def test_a_log_without_cases_has_no_groups(measure):
    log = wb.filter(timed_log(ORDERS), where="none")
    for by in ("resource", "month", "variant", "events", "has b"):
        result = wb.breakdown(log, measure="cases" if measure in ("duration", "wait") else measure, by=by)
        assert (result.to_dict()["groups"], seen.facts(result)["Cases"]) == ([], "0")


def test_the_default_is_the_cases_duration_even_where_a_column_is_called_so():
    log = orders([2, 4], duration=[7, 9])
    assert (wb.breakdown(log).value, wb.breakdown(log, measure='"duration"').value) == (3 * DAY, 8)


def test_open_cases_whose_time_has_not_begun_do_not_hold_a_period_back():
    log = timed_log("done: a 0 0 Ann, b 1 1 Ann, z 3 3 Ann \n early: a 2 2 Ann").ended_by(["z"])
    assert column(wb.breakdown(log, measure="time from b to z", by="month"), "value") == {"2024-01": 2 * HOUR}


def test_suspended_work_costs_the_rate_of_whoever_did_each_stretch():
    steps = [("start", 0, "Ann"), ("suspend", 1, "Ann"), ("resume", 5, "Bob"), ("complete", 7, "Bob")]
    rows = [("1", "a", step, MONDAY + timedelta(hours=hour), who) for step, hour, who in steps]
    log = wb.read_log(
        pl.DataFrame(rows, ["case", "activity", "lifecycle", "timestamp", "resource"], orient="row")
    )
    (group,) = wb.breakdown(log, rates=["Ann = 100", "Bob = 10"], by="resource").to_dict()["groups"]
    assert (group["value"], wb.filter(log, where=group["condition"]).cases.height) == (120, 1)


@pytest.mark.parametrize(("unit", "names"), [(3600, ["1h", "2h", "50h"]), (0.1, ["0.1s", "0.2s", "5s"])])
def test_without_bands_each_duration_is_a_group(unit, names):
    log = timed_log("1: a 0 50 Ann\n2: a 0 2 Ann\n3: a 1 2 Ann\n4: a 5 7 Ann", timedelta(seconds=unit))
    groups = wb.breakdown(log, measure="cases", by="duration", bands=0).groups
    assert groups["group", "cases"].rows() == list(zip(names, [1, 2, 1], strict=True))
    assert [wb.conditions.cases_where(log, text).sum() for text in groups["condition"]] == [1, 2, 1]
