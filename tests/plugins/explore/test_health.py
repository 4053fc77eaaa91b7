"""Each check of a log's health finds what was planted, and nothing else."""

from dataclasses import dataclass, replace
from datetime import timedelta

import polars as pl
import pytest

import seen
import workbench as wb
from plugins.explore.planted_logs import cases_where, log_of, office

CLEAN = log_of(office(weeks=12))
ROW, START, END = pl.int_range(pl.len()), pl.col("start"), pl.col("timestamp")


def amiss(log):
    rows = wb.summary(log).to_dict()["health"]
    return {
        row["check"]: (row["count"], cases_where(log, row["condition"])) for row in rows if row["finding"]
    }


def changed(rows, **columns):
    """Return the clean log with other values in some rows. Case 10 has the rows from 40 to 43."""
    new = {name: pl.when(ROW.is_in(rows)).then(value).otherwise(name) for name, value in columns.items()}
    return replace(CLEAN, events=CLEAN.events.with_columns(**new))


def test_a_clean_log_has_every_check_and_no_finding():
    result = wb.summary(CLEAN)
    assert (result.findings, result.health["count"].sum()) == ((), 0)
    assert result.health.columns == ["check", "count", "of", "finding", "cases", "condition"]
    assert result.health["check"].equals(wb.summary("[<a,b>]").health["check"])


@pytest.mark.parametrize(
    ("rows", "columns", "check"),
    [
        ([41], {"start": END + timedelta(minutes=5)}, "ends_before_starts"),
        ([43], {"timestamp": END + timedelta(hours=20)}, "left_open"),
        ([41], {"timestamp": None}, "never_ended"),
        ([41], {"timestamp": None, "start": None}, "missing_times"),
        ([41, 42], {"resource": None}, "missing_resources"),
    ],
)
def test_a_planted_fault_is_found_with_its_case(rows, columns, check):
    assert amiss(changed(rows, **columns)) == {check: (len(rows), {"10"})}


@pytest.mark.parametrize(("row", "years"), [(40, "-10y"), (43, "18y"), (40, "-1y")])
def test_a_mistyped_year_is_a_stray_time_in_a_long_case_and_makes_no_gap(row, years):
    log = changed([row], start=START.dt.offset_by(years), timestamp=END.dt.offset_by(years))
    assert amiss(log) == {"stray_times": (1, {"10"}), "long_cases": (1, {"10"})}


def test_copies_are_duplicates_and_tie():
    rows = office(weeks=2)
    log = log_of([*rows, rows[5], rows[5], rows[9], (*rows[13][:4], "Bob")])
    assert amiss(log) == {"duplicates": (3, {"1", "2"}), "ties": (4, {"1", "2", "3"})}
    notes = [block.text for block in wb.report(log).view() if isinstance(block, wb.Note)]
    assert "3 of 84 events are exact copies of another, and count twice." in notes


def test_a_missing_week_is_a_gap_and_a_long_weekend_is_none():
    def without(first, last):
        return log_of(row for row in office(weeks=12) if not first <= row[2] // 24 <= last)

    assert amiss(without(32, 35)) == {}
    result = wb.summary(without(35, 39))
    assert result.findings == (
        "Nothing is recorded from 2024-02-03 to 2024-02-11, though such days usually have events.",
    )
    assert seen.table(result, "health")["Count"][result.health["check"].index_of("gaps")] == "9"


@pytest.mark.parametrize("days", [1, 10, 18])
def test_a_monthly_rhythm_has_no_gaps(days):
    times = [f"2023-{month:02}-{day + 1:02} 10:00" for month in range(1, 13) for day in range(days)]
    assert amiss(wb.read_log(pl.DataFrame({"case": times, "activity": "a", "time": times}))) == {}


def test_dates_without_times_are_told():
    log = wb.read_log(CLEAN.to_polars().filter(activity="a").select("case", "activity", END.dt.date()))
    assert amiss(log) == {"dates_only": (120, set(log.cases["case"]))}


def test_a_timetable_that_includes_midnight_has_times():
    assert amiss(log_of((run, "a", 6 * run, 6 * run + 6, "Oven") for run in range(40))) == {}


def test_cases_that_stopped_long_ago_are_told_until_ends_settles_it():
    rows = [row for row in office() if row[0] not in (3, 8, 20) or row[1] in "ab"]
    assert amiss(log_of(rows)) == {"stopped_cases": (3, {"3", "8", "20"})}
    assert amiss(log_of(rows, ends="d")) == {}


def test_last_steps_in_any_order_are_no_stop():
    orders = ["axyz", "ayzx", "azxy"]
    assert (
        amiss(log_of((case, orders[case % 3]["abcd".index(step)], *rest) for case, step, *rest in office()))
        == {}
    )


@dataclass
class Parts:
    logs: list

    def map(self, work):
        return [work(log) for log in self.logs]


def test_partitions_are_as_healthy_as_the_whole():
    rows = [row for row in office(weeks=12) if not 35 <= row[2] // 24 <= 39 and (row[0] % 9 or row[1] < "c")]
    whole = log_of([*rows, *rows[:200:7], (1, "d", 7, 9_000, None)])
    numbered = replace(whole, cases=whole.cases.with_row_index(wb.PartitionedLog.FIRST_ROW))
    parts = [numbered.subset(numbered.cases[wb.PartitionedLog.FIRST_ROW] % 3 == part) for part in range(4)]
    health = wb.summary(wb.PartitionedLog(Parts(parts))).health
    assert health.equals(wb.summary(whole).health)
    assert health["finding"].count() >= 7


def test_sepsis_has_its_ties(data):
    ties = wb.summary(data / "logs" / "sepsis.xes.gz").health.filter(check="ties")
    assert ties["count", "of"].row(0) == (4_447, 14_164)


def test_activities_that_are_spelled_nearly_alike_are_named():
    log = wb.read_log("[<Order, Ship>^3, <Order, SHIP>, <Order, Ship.>, <Order>^2]")
    (check,) = (row for row in wb.summary(log).to_dict()["health"] if row["check"] == "spellings")
    assert (check["count"], check["of"], check["cases"]) == (3, 4, 5)
    assert "'SHIP', 'Ship', 'Ship.'" in check["finding"]
    assert wb.filter(log, where=check["condition"]).cases.height == 5
