"""Orders whose steps take a known number of working hours, whatever nights, weekends and holidays lie between."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from pytest import approx

import seen
import workbench as wb
from workbench_learning.cases.prefixes import Prefixes

BERLIN = ZoneInfo("Europe/Berlin")
HOLIDAYS = date(2025, 1, 15), date(2025, 2, 3), date(2025, 3, 31)
CALENDAR = {"hours": "Mon-Fri 9-17", "holidays": HOLIDAYS}
HOURS_TO_CLOSE = {"small": 2, "large": 18}


def after(time, working_hours):
    """Count the hours off one by one."""
    while working_hours:
        if time.weekday() < 5 and 9 <= time.hour < 17 and time.date() not in HOLIDAYS:
            working_hours -= 1
        time += timedelta(hours=1)
    return time


def log_of(rows):
    table = pl.DataFrame(rows, ["case", "activity", "timestamp", "size"], orient="row")
    return wb.read_log(table, timezone="Europe/Berlin")


def orders():
    for case in range(60):
        size, time = "small" if case % 3 else "large", after(datetime(2025, 1, 6, tzinfo=BERLIN), 5 * case)
        for step, hours in (("Open", 1), ("Check", 3), ("Close", HOURS_TO_CLOSE[size])):
            time = after(time, hours)
            yield f"c{case}", step, time, size


LOG = log_of(list(orders()))
FRIDAY = datetime(2025, 3, 28, 15, 30, tzinfo=BERLIN)
"""The clocks go forward on the Sunday after it, and the Monday is a holiday."""
OPENED = [("a", "Open", FRIDAY, "small"), ("b", "Open", FRIDAY, "large")]
RUNNING = log_of(OPENED)


@pytest.fixture(scope="module")
def forecast():
    return wb.predict_remaining_time(LOG, RUNNING, model="tree", **CALENDAR)


def test_the_remaining_time_is_exact_in_working_hours_and_not_without_them(forecast):
    assert forecast.metrics["mae"] == approx(0, abs=1e-9)
    assert wb.predict_remaining_time(LOG, model="tree").metrics["mae"] > 1 / 24
    assert "Only working time counts: Mon-Fri 9-17 in Europe/Berlin, less 3 holiday(s)." in forecast.notes


def test_the_expected_end_skips_nights_the_weekend_and_the_holiday(forecast):
    assert seen.table(forecast, "running") == {
        "Case": ["b", "a"],
        "Events": ["1", "1"],
        "Last activity": ["Open", "Open"],
        "Remaining, hours": ["21", "5"],
        "Expected end": ["2025-04-03 12:30:00 CEST", "2025-04-01 12:30:00 CEST"],
    }
    assert seen.csv(forecast)["remaining_seconds"].to_list() == approx([21 * 3600, 5 * 3600])
    assert forecast.running["remaining_days"].to_list() == approx([21 / 24, 5 / 24])


def test_every_time_of_a_forecast_is_working_time(forecast):
    assert seen.block(forecast, "scores").roles["mae_seconds"] == "working_time"
    assert seen.block(forecast, "by_length").roles["baseline_seconds"] == "working_time"
    dots, _ = seen.layers(forecast, "prediction_error")
    assert (dots["titles"]["x"], sorted(set(np.round(dots["x"], 6)))) == ("Actual, hours", [2, 5, 18, 21])


def test_a_saved_model_remembers_its_hours(forecast, tmp_path):
    ranked = wb.predict_cases(forecast.save(tmp_path / "a.model"), RUNNING)
    assert ranked.running.equals(forecast.running)
    assert ranked.in_working_hours
    assert any("Mon-Fri 9-17" in note for note in ranked.notes)
    for result in (ranked, forecast):
        assert seen.block(result, "running").roles["remaining_seconds"] == "working_time"


def test_an_end_at_closing_time_is_not_put_off_and_one_beyond_the_horizon_is_unknown():
    prefixes, rows = Prefixes(RUNNING, **CALENDAR), pl.Series([True, True])
    closing, never = prefixes.time_after(rows, pl.Series([1.5 / 24, 300_000])).dt.round("1m")
    assert (closing, never) == (FRIDAY.replace(hour=17, minute=0), None)


def test_a_log_without_running_cases_ranks_none():
    assert wb.predict_remaining_time(LOG, model="ridge", **CALENDAR).running.is_empty()


def test_holidays_count_without_hours():
    noon = datetime(2025, 6, 2, 12, tzinfo=BERLIN)
    cases = [
        (f"c{case}", step, noon + timedelta(days=case + days, hours=case % 2 * days), "small")
        for case in range(40)
        for step, days in (("Open", 0), ("Close", 4))
    ]
    today = log_of([("a", "Open", datetime(2025, 9, 1, 12, tzinfo=BERLIN), "small")])
    result = wb.predict_remaining_time(log_of(cases), today, model="ridge", holidays=["2025-09-02"])
    (ranked,) = result.running.rows(named=True)
    calendar_days = (ranked["expected_end"] - datetime(2025, 9, 1, 12, tzinfo=BERLIN)) / timedelta(days=1)
    assert calendar_days == approx(ranked["remaining_days"] + 1, abs=1e-3)
    assert "Remaining, hours" in seen.table(result, "running")


def test_a_limit_counts_working_hours():
    checked = [("a", "Check", after(FRIDAY, 3), "small"), ("b", "Check", after(FRIDAY, 11), "large")]
    running = log_of(OPENED + checked)
    result = wb.predict_outcome(LOG, running, longer_than="10h", model="logistic", **CALENDAR)
    assert result.confusion.rows() == [("false", 16, 0), ("true", 0, 8)]
    assert result.running.select("case", "alarm").rows() == [("b", True), ("a", False)]
    assert result.running["risk"][0] == 1


def test_no_remaining_time_is_scored_below_zero_and_no_column_of_our_own_is_called_a_leak():
    steps = [
        (case, step, datetime(2024, 1, 1) + timedelta(hours=case + step**2))
        for case in range(60)
        for step in range(5)
    ]
    log = pl.DataFrame(steps, ["case", "activity", "timestamp"], orient="row")
    assert wb.predict_remaining_time(log, model="ridge").suspects.filter(kind="leak").is_empty()
    assert wb.predict_remaining_time(wb.sample("machine_shop"), model="ridge").curves["predicted"].min() == 0


def test_the_charts_of_a_forecast_stay_in_hours_however_long_its_times(forecast):
    errors = forecast.by_length.with_columns(model=pl.lit(5.0), baseline=pl.lit(10.0))
    longer = replace(forecast, curves=forecast.curves * 10, by_length=errors)
    dots, _ = seen.layers(longer, "prediction_error")
    assert (dots["titles"]["y"], max(dots["y"])) == ("Predicted, hours", approx(210))
    (lines,) = seen.layers(longer, "by_length_chart")
    assert (lines["titles"]["y"], lines["y"]) == ("MAE, hours", [120, 120, 240, 240])
    assert seen.table(longer, "by_length")["Baseline, hours"] == ["240", "240"]
