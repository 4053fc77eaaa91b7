"""Each day's order is checked an hour after it comes, give or take, and the check takes half an hour."""

from dataclasses import replace
from datetime import date, datetime, timedelta

import polars as pl
import pytest

import workbench as wb

HOURS = "Mon-Fri 8-17"
HOLIDAY = date(2025, 5, 1)
PLANTED = {
    "weekend": ("2025-03-07 16:30", "2025-03-10 08:30", "2025-03-10 09:00"),
    "night": ("2025-03-11 15:45", "2025-03-11 16:45", "2025-03-12 08:15"),
    "holiday": ("2025-04-30 16:30", "2025-05-02 08:30", "2025-05-02 09:00"),
    "forgotten": ("2025-03-17 09:00", "2025-03-21 13:00", "2025-03-21 13:30"),
}
"""When the order came, and when its check began and ended. Only the last waits long in working time: 40 hours."""


def office(planted=PLANTED):
    days = pl.date_range(date(2024, 1, 1), date(2024, 12, 31), eager=True)
    cases = {}
    for number, day in enumerate(days.filter(days.dt.weekday() <= 5)):
        came = datetime(day.year, day.month, day.day, 9)
        began = came + timedelta(minutes=50 + 10 * (number % 3))
        cases[f"usual {number}"] = came, began, began + timedelta(minutes=30)
    cases |= {case: map(datetime.fromisoformat, times) for case, times in planted.items()}
    rows = []
    for case, (came, began, ended) in cases.items():
        rows += [(case, "Order", came, came), (case, "Check", began, ended)]
    return wb.read_log(pl.DataFrame(rows, ["case", "activity", "start", "timestamp"], orient="row"))


def alarms(result):
    return dict(result.scores.filter("alarm").select("case", "why").rows())


def test_by_the_clock_a_weekend_a_night_and_a_holiday_are_anomalies():
    assert alarms(wb.anomalous_cases(office())) == {
        "weekend": "Check waited 2.7 days after Order, usually 60 min",
        "night": "Check took 16 h, usually 30 min",
        "holiday": "Check waited 1.7 days after Order, usually 60 min",
        "forgotten": "Check waited 4.2 days after Order, usually 60 min",
    }


def test_in_working_hours_a_wait_over_a_weekend_is_no_anomaly():
    assert alarms(wb.anomalous_cases(office(), hours=HOURS)) == {
        "holiday": "Check waited 10 h after Order, usually 60 min",
        "forgotten": "Check waited 40 h after Order, usually 60 min",
    }
    result = wb.anomalous_cases(office(), hours=HOURS, holidays=[HOLIDAY])
    assert list(alarms(result)) == ["forgotten"]
    assert "Only working time counts: Mon-Fri 8-17 in UTC, less 1 holiday(s)." in result.notes


def test_a_saved_detector_remembers_its_hours_and_holidays(tmp_path):
    result = wb.anomalous_cases(office(), office({}), hours=HOURS, holidays=[HOLIDAY])
    again = wb.anomalous_cases(office(), result.save(tmp_path / "office.detector"))
    assert list(alarms(again)) == ["forgotten"]
    assert again.scores.equals(result.scores)


def test_a_fitted_detector_takes_further_holidays_but_no_other_hours():
    fitted = wb.anomalous_cases(office({}), office({}), hours=HOURS, holidays=["2024-12-28"])
    assert list(alarms(wb.anomalous_cases(office(), fitted))) == ["holiday", "forgotten"]
    later = wb.anomalous_cases(office(), fitted, hours=HOURS, holidays=[HOLIDAY])
    assert list(alarms(later)) == ["forgotten"]
    assert later.detector.encoder.holidays == (date(2024, 12, 28), HOLIDAY)
    with pytest.raises(wb.InputError, match=r"counts Mon-Fri 8-17\. For 'Mon-Sat 8-17', give the normal log"):
        wb.anomalous_cases(office(), fitted, hours="Mon-Sat 8-17")


def test_hours_need_a_log_with_times():
    with pytest.raises(wb.InputError, match="needs the times"):
        wb.anomalous_cases("[<a,b>^20]", hours=HOURS)


@pytest.mark.parametrize("lacking", [pl.col("activity") == "Order", pl.lit(True)])
def test_a_wait_after_an_event_without_an_end_is_unknown(lacking):
    log = office({"forgotten": PLANTED["forgotten"]})
    log = replace(log, events=log.events.with_columns(timestamp=pl.when(~lacking).then("timestamp")))
    assert alarms(wb.anomalous_cases(log)) == {}


def test_a_suspension_is_no_work():
    hours = {str(case): {"start": 0, "complete": 1 + case % 7 / 50} for case in range(200)}
    hours["paused"] = {"start": 0, "suspend": 0.5, "resume": 120.5, "complete": 121}
    hours["slow"] = {"start": 0, "complete": 121}
    rows = [
        (case, "Work", transition, datetime(2025, 3, 3) + timedelta(hours=hour))
        for case, transitions in hours.items()
        for transition, hour in transitions.items()
    ]
    log = pl.DataFrame(rows, ["case", "activity", "lifecycle:transition", "timestamp"], orient="row")
    alarms = wb.anomalous_cases(log, ignore=wb.EventLog.STRETCHES).scores.filter("alarm")
    assert alarms["case"].to_list() == ["slow"]
    assert alarms["why"][0].startswith("Work took 5 days")
