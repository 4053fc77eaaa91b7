"""Analysts' questions to public logs. The answers were worked out with pandas from the same files."""

from functools import cache

import polars as pl
import pytest

import seen
import workbench as wb

DAY = 86_400
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def read(data):
    return cache(lambda name: wb.read_log(data / "logs" / name))


@pytest.fixture
def sepsis(read):
    return read("sepsis.xes.gz")


@pytest.fixture
def fines(read):
    return read("roadtraffic.xes.gz")


@pytest.fixture
def loans(read):
    return read("bpic2012.xes.gz")


@pytest.fixture
def purchases(read):
    return read("purchasing.csv.gz")


def checked(log, *rules):
    return wb.check_rules(log, rules=rules).to_dict()["rules"]


def groups(log, **options):
    return {row["group"]: row for row in wb.breakdown(log, **options).to_dict()["groups"]}


def cases(log, where):
    return wb.filter(log, where=where).to_dict()["cases"]


def test_antibiotics_within_an_hour_of_the_triage(sepsis):
    result = wb.check_rules(sepsis, rules="IV Antibiotics within 1h of ER Sepsis Triage")
    shown = seen.table(result, "rules")
    assert [shown[name] for name in ("Met", "Late", "Never", "Pending")] == [["342"], ["481"], ["226"], ["0"]]
    assert "707 of 1,049 cases" in result.findings[0]


def test_late_antibiotics_by_the_group_that_gave_them(sepsis):
    late = groups(
        sepsis, measure="time from ER Sepsis Triage to IV Antibiotics > 1h", by="org:group of IV Antibiotics"
    )
    assert [(late[name]["met"], late[name]["cases"]) for name in "AL"] == [(458, 778), (23, 45)]


def test_lactic_acid_within_three_hours(sepsis):
    (rule,) = checked(sepsis, "LacticAcid within 3h of ER Sepsis Triage")
    assert (rule["met"], rule["late"]) == (711, 28)


def test_releases_and_returns(sepsis):
    rules = checked(sepsis, "has Release*", "has Return ER", "Return ER within 28d of last Release*")
    assert [rule["met"] for rule in rules] == [782, 294, 111]


def test_the_length_of_stay(sepsis):
    stay = groups(sepsis, measure="time from ER Registration to last Release*")["All"]
    assert (stay["median"], stay["mean"]) == pytest.approx((5.604 * DAY, 7.717 * DAY), abs=0.0005 * DAY)


def test_group_a_admits_nobody_to_intensive_care(sepsis):
    assert (
        wb.breakdown(sepsis, measure="count(Admission IC with org:group = A)", statistic="total").value == 0
    )


def test_suspected_infections_and_liquid_before_antibiotics(sepsis):
    assert groups(sepsis, by="InfectionSuspected")["yes"]["cases"] == 848
    assert checked(sepsis, "IV Liquid followed by IV Antibiotics")[0]["met"] == 662


def test_neighbouring_events_with_equal_times(sepsis):
    (ties,) = (check for check in wb.summary(sepsis).to_dict()["health"] if check["check"] == "ties")
    assert (ties["count"], ties["of"]) == (4_447, 14_164)


def test_fines_sent_late_by_the_calendar_and_by_the_clock(fines):
    rules = "has Send Fine", "Send Fine within 90d of Create Fine", "Send Fine within 2160h of Create Fine"
    sent, calendar, clock = checked(fines, *rules)
    assert (sent["met"], calendar["late"], clock["late"]) == (103_987, 49_772, 50_036)


def test_the_late_share_by_year(fines):
    late = groups(fines, measure="if has Send Fine then time from Create Fine to Send Fine > 90d", by="year")
    expected = [
        0.083,
        0.199,
        0.144,
        0.557,
        0.924,
        0.966,
        0.95,
        0.653,
        0.422,
        0.712,
        0.198,
        0.101,
        0.136,
        0.041,
    ]
    assert list(late) == [str(year) for year in range(2000, 2014)]
    assert [year["value"] for year in late.values()] == pytest.approx(expected, abs=0.0005)


def test_fines_are_dated_by_the_midnights_of_rome(fines):
    days = groups(fines, measure="cases", by="day")
    assert (days["2007-07-14"]["cases"], days["2007-07-15"]["cases"]) == (95, 171)


def test_the_fines_of_2007(fines):
    collected = groups(fines, measure="has Send for Credit Collection", by="year")["2007"]
    assert (collected["cases"], round(collected["value"], 3)) == (11_290, 0.346)
    # Pandas takes every case as finished.
    durations = groups(fines.ended_by(["Create Fine"]), by="year", statistic="mean")["2007"]
    assert round(durations["value"] / DAY, 1) == 290.9
    assert groups(fines, by="year")["2007"]["mean"] / DAY == pytest.approx(290.9, rel=0.001)


def test_unpaid_fines_in_exact_decimals_and_with_the_noise_of_floats(fines):
    assert cases(fines, "sum(paymentAmount) < last(amount) + sum(expense) - 0.01") == 89_785
    paid = pl.col("paymentAmount").sum()
    unpaid = paid < pl.col("amount").drop_nulls().last() + pl.col("expense").sum() - 0.01
    assert (cases(fines, unpaid), cases(fines, unpaid & (paid > 0))) == (89_837, 9_184)


def test_first_amounts_above_50(fines):
    assert checked(fines, "first(amount) > 50")[0]["met"] == 21_243


def test_loans_and_their_amounts_by_outcome(loans):
    outcome = "activity of A_APPROVED | A_DECLINED | A_CANCELLED"
    found = groups(loans, measure="AMOUNT_REQ", by=outcome, statistic="median")
    assert {name: (group["cases"], group["value"]) for name, group in found.items()} == {
        "A_APPROVED": (2_246, 13_000),
        "A_DECLINED": (7_635, 8_000),
        "A_CANCELLED": (2_807, 10_000),
        "(missing)": (399, 12_000),
    }


def test_approvals_by_who_decided(loans):
    decided = wb.filter(loans, where="has W_Valideren aanvraag and has A_APPROVED | A_DECLINED")
    found = groups(decided, measure="has A_APPROVED", by="resource of A_APPROVED | A_DECLINED")
    expected = {
        "10138": (0.8146, 836),
        "10972": (0.8301, 624),
        "10609": (0.6227, 538),
        "11289": (0.5574, 122),
    }
    assert {name: (round(found[name]["value"], 4), found[name]["cases"]) for name in expected} == expected


def test_cases_that_the_system_handled_alone(loans):
    assert checked(loans, "not has event with resource != 112")[0]["met"] == 3_429


def test_work_items_left_open_for_more_than_eight_hours(loans):
    long = groups(loans, measure="work", by="work > 8h")["yes"]
    assert (long["events"], round(long["share"], 2)) == (295, 0.49)


def test_the_queue_before_validation(loans):
    queue = groups(loans, measure="queue", by="activity")["W_Valideren aanvraag"]
    assert (queue["events"], round(queue["value"] / DAY, 3)) == (4_972, 1.075)


def test_the_same_person_released_an_invoice_and_authorised_its_payment(purchases):
    rule = "Release Supplier's Invoice and Authorize Supplier's Invoice payment by different resources"
    assert "broken in 242 of 403 cases" in wb.check_rules(purchases, rules=rule).findings[0]


def test_waiting_by_the_resource_waited_for(purchases):
    result = wb.breakdown(purchases, measure="wait", by="resource", statistic="total")
    first = [(row["group"].split()[-1], round(row["total"] / DAY)) for row in result.to_dict()["groups"][:3]]
    assert first == [("Perrier", 3_332), ("Predutta", 2_921), ("Groot", 2_472)]
    assert seen.facts(result)["Total wait"] == "12,323 days"
