from datetime import timedelta

import polars as pl
import pytest

import seen
import workbench as wb
from sample_logs import MONDAY, ORDERS, timed_log

HOUR = 3600
DEADLINES = """
    quick: a 0 0 Ann, b 2 2 Bob, z 3 3 Bob
    slow: a 0 0 Ann, b 9 9 Ann, z 10 10 Ann
    dropped: a 0 0 Ann, z 1 1 Ann
    stuck: a 4 4 Ann
    fresh: a 18 18 Ann
    other: c 0 0 Ann, z 20 20 Ann
"""


@pytest.fixture
def log():
    return timed_log(DEADLINES).ended_by(["z"])


def test_a_deadline_is_met_late_never_met_or_not_yet_due(log):
    result = wb.check_rules(log, rules="b within 5h of a")
    shown = seen.table(result, "rules")
    assert [shown[name][0] for name in ("Met", "Broken", "Pending", "Late", "Never", "Broken, %")] == [
        *"13112",
        "75",
    ]
    assert result.findings == (
        "'b within 5h of a' is broken in 3 of 4 cases (75%): 1 late and 2 never. Another 1 are not yet due.",
    )


def test_the_cases_are_listed_with_how_late_they_are_or_when_they_are_due(log):
    result = wb.check_rules(log, rules="b within 5h of a")
    shown = seen.table(result, "cases")
    assert shown["Case"] == ["fresh", "stuck", "slow", "dropped"]
    assert shown["Status"] == ["pending", "never", "late", "never"]
    assert shown["Overdue, hours"] == ["", "11", "4", ""]
    assert shown["Due"] == ["2024-01-01 23:00:00 UTC", "", "", ""]
    assert [row["case"] for row in result.to_dict()["first_cases"]] == shown["Case"]
    assert len(seen.sheets(result)["Cases"]) == 5


def test_a_deadline_in_working_hours_falls_due_on_the_next_morning(log):
    result = wb.check_rules(log, rules="b within 2h of a", hours="Mon-Fri 9-17")
    assert result.cases.filter(status="pending")["case", "due"].rows() == [
        ("fresh", MONDAY + timedelta(hours=35))
    ]
    assert result.rules["met"][0] == 2


def test_order_presence_counts_and_four_eyes():
    rules = ["b before c", "always b", "b at most once", "four eyes: a and c by different resources"]
    found = wb.check_rules(timed_log(ORDERS), rules=rules).to_dict()["rules"]
    assert [(rule["met"], rule["broken"], rule["late"]) for rule in found] == [(3, 1, None)] * 3 + [
        (2, 2, None)
    ]
    assert (found[3]["name"], found[3]["rule"]) == ("four eyes", "a and c by different resources")


def test_the_trend_names_the_worst_period_and_leaves_an_undecided_one_open():
    lines = [
        f"c{day}: a {day} {day} Ann, b {day + (5 if 31 <= day < 60 else 1)} {day + (5 if 31 <= day < 60 else 1)} Ann"
        for day in range(93)
    ]
    log = timed_log("\n".join(lines), timedelta(days=1)).ended_by(["b"]).as_of(MONDAY + timedelta(days=92))
    result = wb.check_rules(log, rules="b within 2d of a", period="month")
    assert result.trend["period", "broken", "share"].rows() == [
        ("2024-01", 0, 0),
        ("2024-02", 29, 1),
        ("2024-03", 0, 0),
        ("2024-04", 0, None),
    ]
    assert seen.layers(result, "broken")[0]["y"] == [0, 1, 0, None]
    assert (
        "worst for the cases of 2024-02, at 100%. For those of 2024-03 it is 0% (0 of 31)."
        in result.findings[0]
    )


@pytest.mark.parametrize("rule", ["work <= 5h", "if has b then work <= 5h", "has b and resource = Ann"])
def test_a_rule_on_events_never_means_some_event_in_silence(rule):
    with pytest.raises(wb.InputError, match=r"every event.*'never event with.*'has event with"):
        wb.check_rules(timed_log(ORDERS), rules=rule)


def test_a_rule_on_events_is_taken_where_it_can_mean_one_thing_only():
    rules = ["never event with (work > 5h)", "resource != Cy", "work <= 7h"]
    assert wb.check_rules(timed_log(ORDERS), rules=rules).rules["met"].to_list() == [3, 1, 4]


def test_a_text_file_has_a_rule_on_each_line(log, write):
    code = log.variants.codes[0]
    path = write(
        "rules.txt", f"# Ours\r\n\r\nprompt: b within 5h of a  # By law\r\nvariant = {code}\r\n", "utf-16"
    )
    found = wb.check_rules(log, path, rules="always a").rules
    assert found["name"].to_list() == ["always a", "prompt", f"variant = {code}"]
    assert found["broken"][1] == 3


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_table_has_a_column_of_rules_and_perhaps_one_of_names(log, tmp_path, suffix):
    table = pl.DataFrame(
        {"Name": ["prompt", None], "Rule": ["b within 5h of a", "has b | c"], "Owner": "Ann"}
    )
    getattr(table, "write_csv" if suffix == "csv" else "write_excel")(path := tmp_path / f"rules.{suffix}")
    for given in (table, path):
        assert wb.check_rules(log, given).rules["name", "met"].rows() == [("prompt", 1), ("has b | c", 3)]


def test_an_error_names_the_rule_and_where_it_stands(log, write):
    with pytest.raises(wb.InputError, match=r"Line 3 of .*r\.txt, 'never bb': .*Did you mean 'b'"):
        wb.check_rules(log, write("r.txt", "always a\n\nnever bb"))
    with pytest.raises(wb.InputError, match=r"Row 3 of .*r\.csv, 'never bb'"):
        wb.check_rules(log, write("r.csv", "Rule\nalways a\nnever bb"))
    with pytest.raises(wb.InputError, match=r"Rule 2, 'b within 2d of a': In working hours a day is unclear"):
        wb.check_rules(log, rules=["always a", "b within 2d of a"], hours="Mon-Fri 9-17")
    with pytest.raises(wb.InputError, match="holds no rule"):
        wb.check_rules(log, write("r.txt", "# Soon"))
    with pytest.raises(wb.InputError, match="Give `rules`"):
        wb.check_rules(log)


def test_a_log_without_cases_breaks_no_rule(log):
    result = wb.check_rules(wb.filter(log, where="none"), rules="a before b")
    assert result.findings == ("'a before b' concerns no case.",)
    assert list(seen.sheets(result)) == ["Rules", "Trend", "Cases"]


@pytest.mark.slow
def test_rules_can_be_uploaded(serving, tmp_path):
    with serving(tmp_path) as client:
        files = {
            "log": ("log.txt", "[<a,b>^3, <b,a>]"),
            "rule_file": ("r.txt", "# Ours, all\norder: a before b\nhas a | b"),
        }
        ids = {
            name: client.post("/api/files", files={"file": file}).json()["id"] for name, file in files.items()
        }
        answer = client.post("/api/analysers/check_rules", json=ids).json()
    assert [(rule["name"], rule["broken"]) for rule in answer["result"]["rules"]] == [
        ("order", 1),
        ("has a | b", 0),
    ]


def test_a_bar_in_a_single_column_of_rules_is_no_separator(log, write):
    path = write("rules.csv", "Rule\nhas b | c\nhas a | c\nnever b | c\n")
    assert wb.check_rules(log, path).rules["met"].to_list() == [3, 6, 1]


def test_no_two_rules_have_one_name():
    result = wb.check_rules("[<a,b>]", rules=["x: has a", "x: has b", "x (2): a before b"])
    assert result.rules["name"].to_list() == ["x", "x (2)", "x (2) (2)"]
    assert "'x' is met in the only case." in result.findings
