"""What conditions say of an export in which cases are still open, and which repeats their attributes on each row."""

from datetime import timedelta

import polars as pl
import pytest

import workbench as wb
from sample_logs import MONDAY

ORDERS = {
    # Its plant, status, value, discount, the day on which it is due, and the day of each activity.
    "early": ("Lyon", "Paid", 100, 2, 10, "Order 0, Pack 2, Ship 5, Pay 9"),
    "late": ("Graz", "Paid", 900, 9, 10, "Order 0, Pack 8, Ship 12, Pay 19"),
    "on the day": ("Graz", "Paid", 100, None, 10, "Order 0, Pack 8, Ship 10, Pay 19"),
    "cancelled": ("Lyon", "Cancelled", 100, None, 10, "Order 0, Cancel 1"),
    "late unpaid": ("Graz", "Open", 900, 2, 10, "Order 0, Pack 8, Ship 14"),
    "overdue": ("Lyon", "Open", 100, 2, 10, "Order 0, Pack 8"),
    "young": ("Graz", "Open", 100, 9, 30, "Order 20"),
}


@pytest.fixture(scope="module")
def log():
    rows = [
        (
            case,
            activity,
            MONDAY + timedelta(int(day), hours=9),
            *values,
            (MONDAY + timedelta(due)).date(),
            "Y",
        )
        for case, (*values, due, steps) in ORDERS.items()
        for activity, day in map(str.split, steps.split(","))
    ]
    names = ["Order No", "Activity", "Time", "Plant", "Status", "Value", "Discount", "Due", "Express"]
    return wb.read_log(pl.DataFrame(rows, names, orient="row"))


def chosen(log, text):
    return ", ".join(wb.filter(log, where=text).cases["case"])


def test_a_status_column_tells_the_open_cases(log):
    assert chosen(log, "open") == "late unpaid, overdue, young"
    assert "their 'Status' says so" in log.open_notes[0]
    assert chosen(wb.read_log(log.to_polars(), ends=["Ship", "Cancel"]), "open") == "overdue, young"


def test_a_status_that_changes_with_each_event_does_not(log):
    rows = log.to_polars().with_columns(
        Status=pl.when(activity="Order").then(pl.lit("Done")).otherwise(pl.lit("Open"))
    )
    assert "early" not in chosen(wb.read_log(rows), "open")


@pytest.mark.parametrize(
    ("rule", "met", "broken", "pending"),
    [
        ("Plant = Lyon", "early, cancelled, overdue", "late, on the day, late unpaid, young", ""),
        ("Value <= 500", "early, on the day, cancelled, overdue, young", "late, late unpaid", ""),
        ("Status = Cancelled", "cancelled", "early, late, on the day", "late unpaid, overdue, young"),
        ("Discount <= 5", "early, late unpaid, overdue", "late, young", ""),
        ("Ship <= Due", "early, on the day", "late, late unpaid, overdue", "young"),
        ("Ship by Due", "early, on the day", "late, late unpaid, overdue", "young"),
        ("first(Ship) after Due", "late, late unpaid, overdue", "early, on the day", "young"),
        ("time from Order to Ship > 11d", "late, late unpaid, overdue", "early, on the day", "young"),
        ("time from Order to Cancel > 2d", "", "cancelled", ""),
    ],
)
def test_open_cases_and_blanks_are_judged_as_a_person_would(log, rule, met, broken, pending):
    assert [chosen(log, f"{standing}({rule})") for standing in ("met", "broken", "pending")] == [
        met,
        broken,
        pending,
    ]


def test_a_column_goes_by_its_heading_and_one_of_yes_and_no_stands_alone(log):
    assert chosen(log, "Order No = late and Express") == "late"
    assert chosen(log, "Value of Ship > 500") == "late, late unpaid"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("sum(Value) > 1000", "A case has 'Value' only once"),
        ("Value > mean(Value)", "A case has 'Value' only once"),
        ("has no Pack or Cancel", r"Write 'has no A \| B'"),
        ("Activity = Ship and Time > 2024-01-12", "one event or for any two"),
    ],
)
def test_what_could_mean_two_things_is_refused(log, text, said):
    with pytest.raises(wb.InputError, match=said):
        wb.filter(log, where=text)


@pytest.mark.parametrize("text", ["Value of Order <= 500", "Plant = Graz", "Value <= 500"])
def test_a_value_that_cases_get_once_decides_an_open_case_either_way(log, text):
    once = log.to_polars().with_columns(pl.when(activity="Order").then(pl.col("Value", "Plant")))
    assert chosen(wb.read_log(once), f"pending({text})") == ""
    assert chosen(log, "pending(wait > 9d)") == "late unpaid, overdue"
