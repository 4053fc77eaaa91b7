"""Open cases in durations, the backlog and the bottlenecks."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import seen
import workbench as wb
from plugins.explore.planted_logs import DAY, HOUR, at, log_of


def daily_orders(**options):
    """Twenty daily orders, of which the first ten were delivered after exactly ten days."""
    rows = [(day, "Order", 24 * day, 24 * day, "Ann") for day in range(20)]
    rows += [(day, "Deliver", 24 * (day + 10), 24 * (day + 10), "Bob") for day in range(10)]
    return log_of(rows, **options)


@pytest.mark.parametrize("options", [{}, {"ends": "Deliver"}])
def test_open_orders_are_no_short_ones(options):
    result = wb.durations(daily_orders(**options))
    figures = dict.fromkeys(
        ["Shortest finished", "Median", "Mean", "9 in 10 within", "Longest finished"], "10 days"
    )
    assert seen.facts(result) == {"Cases": "20", "Open": "10", **figures}
    assert (result.to_dict()["open"], result.to_dict()["median"]) == (10, 10 * DAY)
    cells = seen.table(result, "cases")
    assert cells["Duration, days"] == ["10"] * 10 + [""] * 10
    assert cells["Age, days"] == [""] * 10 + list("9876543210")
    assert seen.layers(result, "histogram")[0]["y"] == [0] * 39 + [20]
    assert result.findings == (
        "Half of the cases end within 10 days, and nine in ten within 10 days.",
        "This allows for 10 open cases among 20, the oldest of which began 9 days ago.",
    )


def test_the_backlog_is_shown_by_age_and_by_where_it_waits():
    result = wb.in_progress(daily_orders())
    assert (seen.facts(result)["Open"], result.peak, result.periods["in_progress"][-1]) == ("10", 10, 10)
    assert result.mean == approx((100 + 45) / 19)
    [bars] = seen.layers(result, "backlog")
    assert (bars["y"][-2:], bars["x"]) == (["4 days to 7 days", "7 days or more"], [1, 0, 0, 1, 2, 3, 3])
    waiting = {
        "Last activity": ["Order"],
        "Cases": ["10"],
        "Median age, days": ["4.5"],
        "Oldest, days": ["9"],
    }
    assert seen.table(result, "waiting") == waiting
    assert seen.table(result, "cases")["Case"] == [str(day) for day in range(10, 20)]
    assert result.findings[0].startswith(
        "10 of 20 cases are still open. Half of them are 4.5 days old or more"
    )


def test_open_cases_stay_in_progress_until_a_later_now():
    log = daily_orders(ends="Deliver", now="2024-02-01 00:00")
    result = wb.in_progress(log)
    assert result.periods["from", "in_progress"].row(-1) == (at(24 * 31), 10)
    assert seen.facts(wb.summary(log))["Now"] == "2024-02-01 00:00:00 UTC"
    assert seen.facts(wb.timeline(log)) == {"Case": "10", "Events": "1", "Open for": "21 days"}
    ranked = wb.dotted_chart(log, sort_by="duration").dots
    assert ranked.filter(rank=20)["time"].to_list() == [at(240)]


def test_a_report_and_a_summary_count_the_open_cases():
    log = daily_orders()
    assert seen.facts(wb.summary(log))["Open"] == "10"
    report = wb.report(log)
    assert wb.in_progress(log).findings[0] in report.findings
    assert sum(seen.layers(report, "in_progress_backlog")[0]["x"]) == 10


def test_where_most_are_open_the_figures_are_lower_bounds():
    rows = [(0, "Order", 0, 0, "Ann"), (0, "Deliver", 48, 48, "Ann")]
    rows += [(case, "Order", 0, 0, "Ann") for case in (1, 2, 3)]
    result = wb.durations(log_of(rows, ends="Deliver", now="2024-01-11 00:00"))
    assert (result.median, result.mean, result.p90) == (None, None, None)
    facts = seen.facts(result)
    assert (facts["Median: more than"], facts["Mean: more than"]) == ("10 days", "8 days")
    assert result.findings[0].startswith("Most cases take more than 10 days")
    [bars] = seen.layers(result, "histogram")
    assert (bars["y"][-1], bars["color"][-1], sum(bars["y"])) == (3, "longer than is known yet", 4)


def test_a_jam_shows_in_the_time_that_open_cases_have_waited():
    rows = [(case, "Order", case, case, "Ann") for case in range(30)]
    rows += [(case, "Deliver", case + 1, case + 1, "Bob") for case in range(10)]
    result = wb.bottlenecks(log_of(rows, ends="Deliver"))
    assert result.steps["kind", "source", "cases", "total"].row(0) == (
        "still waiting",
        "Order",
        20,
        190 * HOUR,
    )
    assert result.findings[0] == (
        "20 open cases have been waiting after 'Order' for 9.5 h on average (median 9.5 h): 95% of all time."
    )
    assert seen.layers(result, "shares")[0]["y"][0] == "Order (still waiting)"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("options", [{}, {"ends": "Close"}])
def test_the_median_of_a_cut_log_is_near_the_eventual_one(seed, options):
    chance, cases, steps = np.random.default_rng(seed), 4_000, ["Open", "Check", "Approve", "Close"]
    days = np.cumsum([chance.uniform(0, 60, cases), *chance.lognormal(1.6, 0.8, (3, cases))], axis=0)
    times = (pl.Series(days.ravel()) * DAY * 1e6 + 1.7e15).cast(pl.Int64).cast(pl.Datetime("us"))
    frame = pl.DataFrame(
        {"case": np.tile(np.arange(cases), 4), "activity": np.repeat(steps, cases), "time": times}
    )
    result = wb.durations(wb.read_log(frame.filter(days.ravel() < 60), **options))
    assert result.open == approx(cases / 3, rel=0.1)
    assert result.median == approx(np.median(days[-1] - days[0]) * DAY, rel=0.05)
