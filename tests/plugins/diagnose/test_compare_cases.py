"""`compare_cases` finds planted differences, and none that come from chance or from being unfinished."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import seen
import workbench as wb
from workbench.plugin.stored_results import decode

START = datetime(2024, 1, 1, tzinfo=UTC)
MONTHS = {"where": "started = 2024-03", "against": "started = 2024-02"}


def orders(seed, size=800, differs=lambda site, day: False, rework=0.2, wait=1, work=1, urgent=0.3):
    """Orders of three months. The options hold for those that differ."""
    chance, rows = np.random.default_rng(seed), []
    for case in range(size):
        site, day = "XY"[chance.integers(2)], chance.uniform(0, 91)
        own = (rework, wait, work, urgent) if differs(site, day) else (0.2, 1, 1, 0.3)
        attributes = site, chance.random() < own[3], round(chance.lognormal(5, 1), 2)
        loops = ["Rework", "Check"] * chance.integers(1, 4) * (chance.random() < own[0])
        for name in ("Order", "Check", *loops, "Pack", "Ship" if chance.random() < 0.8 else "Cancel"):
            day += (name != "Order") * chance.exponential(3) * (own[1] if name == "Pack" else 1)
            start, day = day, day + chance.exponential(0.1) * (own[2] if name == "Check" else 1)
            times = START + timedelta(start), START + timedelta(day)
            rows.append((case, name, *times, f"R{chance.integers(6)}", *attributes))
    columns = ["case", "activity", "start", "end", "resource", "Site", "Urgent", "case:Amount"]
    return wb.read_log(pl.DataFrame(rows, columns, orient="row"))


def cut(log):
    return log.ended_by(["Ship", "Cancel"]).as_of(START + timedelta(91))


def at_x(site, day):
    return site == "X"


def found(result):
    return result.differences["kind", "name"].rows()


@pytest.mark.parametrize(
    ("change", "first"),
    [
        ({"rework": 0.5}, {"Rework", "Check → Rework", "Rework → Check", "duration"}),
        ({"wait": 2.5}, {"Check → Pack"}),
        ({"work": 2}, {"Check"}),
        ({"urgent": 0.55}, {"Urgent"}),
    ],
)
def test_a_planted_difference_comes_first(change, first):
    result = wb.compare_cases(orders(0, differs=at_x, **change), where="Site = X")
    assert result.differences["name"][0] in first
    assert result.differences["a"][0] != result.differences["b"][0]
    assert result.differences["effect"].is_sorted(descending=True)
    assert "Site" not in result.differences["name"]


@pytest.mark.slow
def test_cohorts_of_one_process_differ_in_at_most_1_of_20_logs():
    alarms = np.zeros(3)
    for seed in range(20):
        log = orders(seed, size=500)
        open_log = cut(log)
        asked = (
            (log, {"where": "Site = X"}),
            (open_log, MONTHS),
            (wb.filter(open_log, where="finished"), MONTHS),
        )
        alarms += [wb.compare_cases(log, **options).differences.height > 0 for log, options in asked]
    assert alarms.max() <= 1


def test_this_month_is_no_different_for_being_unfinished():
    log = cut(orders(1, size=2500))
    status = pl.Series("Status", np.where(log.is_open, "running", "done"))
    log = wb.EventLog(log.cases.with_columns(status, Cost=log.lengths * 10), log.events, status=log.status)
    result = wb.compare_cases(log, **MONTHS)
    assert result.cohorts["open"][0] > 0.3 * result.cohorts["cases"][0]
    assert found(result) == []
    assert result.findings[1] == "Nothing else sets them apart by more than chance would."


def test_a_change_in_an_unfinished_month_is_found():
    log = cut(orders(2, size=2000, differs=lambda site, day: day >= 60, rework=0.6))
    differences = wb.compare_cases(log, **MONTHS).differences
    (rework,) = differences.filter(name="Rework").to_dicts()
    assert rework["a"] / rework["b"] == pytest.approx(3, abs=0.6)
    assert "duration" in differences["kind"]


def test_the_many_events_of_one_case_count_once():
    loop = ",".join("cd" * 200)
    assert found(wb.compare_cases(f"[<a,c,e>^30, <b,c,e>^30, <a,{loop},e>^2]", where="has a")) == [
        ("activity", "b"),
        ("path", "b → c"),
        ("start", "b"),
    ]


def test_users_see_both_figures_in_sentences_tables_and_on_the_map():
    rows = [
        (f"{site}{case}", name, START + timedelta(day), site)
        for site, checked in (("X", 30), ("Y", 10))
        for case in range(40)
        for name, day in (("Order", 0), ("Check", 1), ("Ship", 4 if site == "X" else 2))
        if name != "Check" or case < checked
    ]
    log = wb.read_log(pl.DataFrame(rows, ["case", "activity", "timestamp", "Site"], orient="row"))
    result = wb.compare_cases(log.ended_by(["Ship"]), where="Site = X")
    assert result.to_dict()["findings"][:3] == [
        "A is the 40 cases that meet 'Site = X', and B is the other 40.",
        "A case takes longer in A: the median is 4 days, against 2 days in B.",
        "75% of the cases in A have 'Check', against 25% in B.",
    ]
    assert seen.table(result, "cohorts") == {
        "Cohort": ["A", "B"],
        "Cases": ["40", "40"],
        "Median duration, days": ["4", "2"],
    }
    assert seen.table(result, "differences")["Effect, %"][:2] == ["100", "50"]
    assert seen.csv(result)["a", "b", "a_cases", "b_cases"].row(1) == (0.75, 0.25, 30, 10)
    graph = seen.block(result, "map")
    boxes = {node.label: (node.detail, node.colour) for node in graph.nodes}
    arrows = {(graph.nodes[edge.source].label, graph.nodes[edge.target].label): edge for edge in graph.edges}
    assert boxes["Check"] == ("75% | 25%", wb.theme.BLUE)
    assert boxes["Ship"] == ("100% | 100%", wb.theme.GREY)
    assert arrows["Check", "Ship"].label == "75% | 25%\n3 days | 24 h"
    assert arrows["Order", "Ship"].colour == wb.theme.CATEGORIES[1]


def test_what_the_condition_says_is_left_out():
    log = orders(3, size=400)
    names = wb.compare_cases(log, where="has Rework").differences["name"]
    assert "duration" in names
    assert not names.str.contains("Rework").any()
    assert "duration" not in wb.compare_cases(log, where="duration > 12d").differences["name"]


def test_a_stored_comparison_opens_with_its_coloured_map():
    result = wb.compare_cases("[<a,b,c>^40, <a,c>^40]", where="has b")
    opened = decode(wb.encode(result))
    assert opened.findings == result.findings
    assert {node.label: node.colour for node in opened.map.nodes}["b"] == wb.theme.BLUE


def test_overlapping_cohorts_share_no_case_and_empty_ones_are_refused():
    log = "[<a,b>^3, <a,c>^5, <a,b,c>^7, <a>^2]"
    assert wb.compare_cases(log, where="has b", against="has c").cohorts["cases"].to_list() == [3, 5]
    assert wb.compare_cases(log, where="has b", against="all").cohorts["cases"].to_list() == [10, 7]
    assert wb.compare_cases(log, where="has a", against="has c").cohorts["cases"].to_list() == [5, 12]
    for options, message in (
        ({"where": "has no a"}, "No case meets `where`"),
        ({"where": "has b", "against": "none"}, "No case meets `against`"),
        ({"where": "has a"}, "Every case"),
        ({"where": "has a", "against": "all"}, "the same cases"),
    ):
        with pytest.raises(wb.InputError, match=message):
            wb.compare_cases(log, **options)


@pytest.mark.parametrize("seed", range(4))
def test_every_count_has_the_condition_of_its_cases(seed):
    whole = orders(seed, 300, at_x, rework=0.7, wait=4, work=4, urgent=0.8).to_polars()
    names = {"Rework": 'Cut "and" bend', "Check": "검사 | open", "Pack": "end"}
    resource = pl.when(Site="X").then(pl.col("resource") + " or not").otherwise("resource")
    table = whole.with_columns(pl.col("activity").replace(names), resource=resource)
    log = cut(wb.read_log(table.rename({"Urgent": ["open", "duration", "a = b", "not"][seed]})))
    options = [{}, {"hours": "Mon-Fri 9-17"}, {"against": "Site = Y or Amount > 500"}, {}][seed]
    result = wb.compare_cases(
        log, where=pl.col("Site").first() == "X" if seed == 3 else "Site = X", **options
    ).to_dict()
    assert {row["kind"] for row in result["differences"]} >= {
        "activity",
        "path",
        "wait",
        "resource",
        "attribute",
    }
    counted = [
        (row[f"{side}_condition"], row[f"{side}_cases"]) for row in result["differences"] for side in "ab"
    ]
    counted += [(row["condition"], row["cases"]) for row in result["cohorts"]]
    counted += [(row["open_condition"], row["open"]) for row in result["cohorts"]]
    for condition, cases in counted:
        assert wb.filter(log, where=condition).cases.height == cases, condition
