from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import seen
import workbench as wb
from sample_logs import MONDAY, ORDERS, timed_log

HOUR = 3600


def log_with(**columns):
    """Return two cases of two events, an hour apart."""
    times = [MONDAY + timedelta(hours=hours) for hours in range(4)]
    rows = {"case": ["1", "1", "2", "2"], "activity": ["a", "b: check"] * 2, "timestamp": times}
    log = wb.read_log(pl.DataFrame(rows))
    of_cases = [pl.Series(name[5:], values) for name, values in columns.items() if name.startswith("case:")]
    of_events = [pl.Series(name, values) for name, values in columns.items() if not name.startswith("case:")]
    return wb.EventLog(log.cases.hstack(of_cases), log.events.hstack(of_events))


def test_each_case_has_its_times_and_the_measures_asked_for():
    result = wb.case_table(timed_log(ORDERS), measures=["count(b)", "in time: b within 3h of a", "sum(work)"])
    shown = seen.table(result, "cases")
    assert shown["case"] == ["c1", "c2", "c3", "c4"]
    assert shown["duration, hours"] == ["6", "11", "45", "9"]
    assert shown["count(b)"] == ["1", "1", "2", "0"]
    assert shown["in time"] == ["yes", "no", "no", "no"]
    assert shown["sum(work), hours"] == ["4", "6", "21", "4"]
    assert shown["first(resource)"] == ["Ann", "Ann", "Ann", "Cy"]
    assert result.to_dict()["table"][0]["end"] == "2024-01-01T06:00:00+00:00"


def test_an_open_case_has_an_age_but_no_end_and_no_duration():
    log = timed_log("done: a 0 1 Ann, z 4 5 Ann \n going: a 2 3 Ann").ended_by(["z"])
    result = wb.case_table(log)
    assert result.table["duration", "open", "age"].rows() == [(5 * HOUR, False, None), (None, True, 3 * HOUR)]
    assert result.table["end"][1] is None
    assert "1 of them are still open, the oldest for 3 h" in result.findings[1]


def test_only_working_hours_count_if_they_are_given():
    result = wb.case_table(
        timed_log("c: a 8 9 Ann, b 33 34 Ann"), measures="time from a to b", hours="Mon-Fri 9-17"
    )
    assert result.table["duration", "time from a to b"].row(0) == (9 * HOUR, 9 * HOUR)


def test_an_attribute_that_varies_within_a_case_is_named_as_its_first_value():
    log = log_with(colour=["red", "red", None, "blue"], amount=[1.0, 2.0, float("nan"), 4.0])
    assert wb.case_table(log).table["colour", "first(amount)"].rows() == [("red", 1), ("blue", 4)]
    assert wb.case_table(log, event_attributes=False).table.width == 6


def test_a_measure_of_events_needs_an_aggregation_unless_a_case_has_one_value():
    log = log_with(amount=[1, 2, 3, 4])
    with pytest.raises(wb.InputError, match=r"each event.*sum\(amount\), mean\(amount\)"):
        wb.case_table(log, measures="amount")
    assert wb.case_table(log, measures="wait").table["wait"].to_list() == [HOUR, HOUR]


def test_no_column_is_lost_to_a_clash_of_names():
    columns = {
        "open": [1, 1, 2, 2],
        "case:duration": [3, 4],
        "x": [5, 5, 6, 6],
        "case:x": [7, 8],
        "^.*$": [9] * 4,
    }
    result = wb.case_table(log_with(**columns), measures=["age: events", "age: count(a)", "duration()"])
    assert result.to_dict()["table"][0] == {
        "case": "1",
        "start": "2024-01-01T00:00:00+00:00",
        "end": "2024-01-01T01:00:00+00:00",
        "duration": HOUR,
        "open": False,
        "age": None,
        "case:duration": 3,
        "x": 7,
        'first("open")': 1,
        "first(x)": 5,
        "^.*$": 9,
        "age (2)": 2,
        "age (3)": 1,
        "duration()": HOUR,
    }
    assert seen.table(result, "cases")["^.*$"] == ["9", "9"]


def test_a_colon_in_an_activity_does_not_name_a_measure():
    table = wb.case_table(log_with(), measures=["has b: check", "n: count(b: check)"]).table
    assert table["has b: check", "n"].row(0) == (True, 1)


def test_a_polars_expression_is_a_measure():
    table = wb.case_table(log_with(amount=[1, 2, 3, 4]), measures=pl.col("amount").sum().alias("paid")).table
    assert table["paid"].to_list() == [3, 7]


def test_a_workbook_has_each_duration_in_a_readable_unit_too():
    headings, first, *_ = seen.sheets(wb.case_table(timed_log(ORDERS)))["Cases"]
    row = dict(zip(headings, first, strict=True))
    assert (row["duration"], row["duration_hours"]) == (6 * HOUR, 6)


def test_a_log_without_times_or_without_cases_has_the_same_columns():
    untimed = wb.case_table("[<a,b>, <>]")
    assert untimed.table["duration"].to_list() == [None, None]
    empty = wb.case_table(wb.filter(log_with(), where="none"), measures="count(a)")
    assert seen.csv(empty).columns == [*untimed.table.columns, "count(a)"]


@pytest.mark.slow
def test_a_model_may_predict_what_is_known_only_afterwards_but_not_use_it():
    chance, rows = np.random.default_rng(0), []
    for case in range(200):
        size = int(chance.integers(1, 1000))
        start, hours = MONDAY + timedelta(hours=case), size / 50 + 5 * chance.random()
        rows += [(case, "a", start, size, None), (case, "z", start + timedelta(hours=hours), None, hours)]
    log = wb.read_log(pl.DataFrame(rows, ["case", "activity", "timestamp", "size", "billed"], orient="row"))
    table = wb.case_table(log, measures="slow: duration > 12h")
    for target in ("slow", "billed"):
        notes = " ".join(
            wb.train(table, target=target, model="linear" if target == "billed" else "logistic").notes
        )
        afterwards = notes.partition("known only afterwards: ")[2].partition(".")[0]
        assert "'duration'" in afterwards
        assert ("'billed'" in afterwards, "'size'" in afterwards) == (target == "slow", False)
