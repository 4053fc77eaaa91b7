"""A log of finished cases has only the quick ones of its recent cases, which is no difference."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import seen
import workbench as wb

START, CASES = datetime(2025, 1, 1, tzinfo=UTC), 4000


def invoices(seed=0, recent_pace=1.0):
    """Return half a year of cases as they stand at its end. They take about 25 days, and get a reminder after 30."""
    chance = np.random.default_rng(seed)
    starts = chance.uniform(0, 180, CASES)
    days = chance.gamma(5, 5, CASES) * np.where(starts > 151, recent_pace, 1)
    cases = pl.DataFrame({"case": np.arange(CASES), "case:Site": chance.choice(["X", "Y"], CASES)})
    steps = {"Bill": starts, "Remind": np.where(days > 30, starts + 30, np.nan), "Pay": starts + days}
    rows = pl.concat(cases.with_columns(activity=pl.lit(name), day=at) for name, at in steps.items())
    time = START + pl.duration(seconds=(pl.col("day") * 86_400).cast(int))
    rows = rows.filter(pl.col("day") < 180).with_columns(timestamp=time).drop("day")
    return wb.read_log(rows, ends="Pay", now=START + timedelta(180))


@pytest.fixture(scope="module")
def finished():
    return wb.filter(invoices(), where="finished")


@pytest.mark.parametrize("measure", ["duration", "has Remind", "wait of Pay"])
def test_recent_periods_keep_their_figures_but_do_not_differ(finished, measure):
    result = wb.breakdown(finished, measure=measure, by="month")
    assert result.groups["differs"].count() == 0
    assert result.groups["value"].count() == 6
    recent = result.groups.filter("too_recent")["group"].to_list()
    assert recent in (["2025-05", "2025-06"], ["2025-06"])
    assert result.findings[-1].startswith(f"From {recent[0]} on it is too recent to tell")
    assert seen.table(result, "groups")["Too recent"][-1] == "yes"
    _, line, dots, _ = seen.layers(result, "breakdown")
    assert (len(line["y"]), len(dots["y"])) == (6 - len(recent), len(recent))


@pytest.mark.parametrize(("measure", "by"), [("Site = X", "month"), ("duration", "month(ended)")])
def test_what_the_lack_of_open_cases_does_not_distort_is_not_too_recent(finished, measure, by):
    assert not wb.breakdown(finished, measure=measure, by=by).groups["too_recent"].any()


def test_a_recent_speed_up_shows_among_open_cases():
    result = wb.breakdown(invoices(recent_pace=0.2), by="month")
    assert result.groups["differs", "too_recent"].row(-1) == ("lower", False)


def test_a_rule_is_not_said_to_be_broken_more_or_less_of_late(finished):
    result = wb.check_rules(finished, rules=["never Remind", "duration > 20d"], period="month")
    assert result.trend["differs"].count() == 0
    assert result.trend.filter(period="2025-06")["too_recent"].to_list() == [True, True]
    assert len(seen.layers(result, "broken")[1]["y"]) == result.trend["too_recent"].sum()


@pytest.mark.parametrize("outcome", ["duration > 30d", "duration < 15d"])
def test_a_recent_start_is_no_cause(finished, outcome):
    assert wb.explain(finished, outcome=outcome).causes.is_empty()


@pytest.mark.slow
def test_the_latest_fines_are_too_recent(data):
    fines = wb.read_log(data / "logs/roadtraffic.xes.gz")
    years = wb.breakdown(fines, by="year").groups
    assert {"2012", "2013"} <= set(years.filter("too_recent")["group"]) <= {"2010", "2011", "2012", "2013"}
    assert "those of 2012" not in wb.check_rules(fines, rules="never Send for Credit Collection").findings[0]
