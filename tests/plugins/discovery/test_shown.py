"""Every figure that a screen or a file shows, on logs small enough to work out by hand."""

from datetime import timedelta

import pytest
from pytest import approx

import seen
import workbench as wb
from sample_logs import ORDERS, TEXTBOOK, timed_log
from sample_models import arrows_of
from workbench.plugin.writer import writer_of

HOUR = 3600
LOG = timed_log(ORDERS)
WAITS = {
    "median": {("a", "b"): 2, ("b", "c"): 3, ("a", "c"): 5, ("b", "b"): 4},
    "mean": {("a", "b"): 4, ("b", "c"): 5, ("a", "c"): 5, ("b", "b"): 4},
    "total": {("a", "b"): 12, ("b", "c"): 15, ("a", "c"): 5, ("b", "b"): 4},
}
WORK = {
    "median": {"a": 1.5, "b": 3.5, "c": 2},
    "mean": {"a": 2.5, "b": 4, "c": 2.25},
    "total": {"a": 10, "b": 16, "c": 9},
}


def boxes_of(graph):
    return {node.label: (node.detail, node.weight) for node in graph.nodes if node.shape == "activity"}


def test_the_map_by_count_has_each_count_as_its_label_and_its_weight():
    result = wb.dfg("[<a,b,c>^5, <a,c>^2, <b,b>]")
    graph = seen.block(result, "map")
    assert boxes_of(graph) == {"a": ("7", 1), "b": ("7", 1), "c": ("7", 1)}
    counts = {("a", "b"): 5, ("b", "c"): 5, ("a", "c"): 2, ("b", "b"): 1}
    ends = {("Start", "a"): 7, ("Start", "b"): 1, ("c", "End"): 7, ("b", "End"): 1}
    assert arrows_of(graph) == {pair: (str(count), count / 7) for pair, count in (counts | ends).items()}
    assert (graph.title, graph.caption) == ("Process map", "All 3 activities and all 4 paths between them.")
    assert seen.table(result, "paths") == {
        "Source": list("abab"),
        "Target": list("bccb"),
        "Count": list("5521"),
        "Cases": list("5521"),
    }
    assert seen.csv(result).rows() == [
        (a, b, count, count, f"{a} directly followed by {b}") for (a, b), count in counts.items()
    ]
    assert boxes_of(seen.block(wb.dfg("[<a,b,b,b,b>^300]"), "map")) == {"a": ("300", 0.25), "b": ("1,200", 1)}


def test_a_simplified_map_says_how_much_it_shows():
    result = wb.dfg("[<a,b,c>^5, <a,x,c>^3, <a,y,c>]", activities=0.6)
    graph = seen.block(result, "map")
    assert graph.caption == (
        "Simplified: 3 of 5 activities and 2 of 6 paths between them, which carry 77% of all steps. "
        "A dashed arrow passes through hidden activities."
    )
    assert [(edge.label, edge.weight) for edge in graph.edges if edge.dashed] == [("4", 4 / 9)]
    assert result.to_dict()["map"]["shares"] == {"activities": 0.6, "paths": 1}
    assert wb.dfg("[<a,b,c>^5, <a,c>]", paths=0).to_dict()["map"]["shares"] == {"activities": 1, "paths": 0.8}


@pytest.mark.parametrize("by", ["median", "mean", "total"])
def test_the_map_by_time_labels_with_the_measure_that_it_names_and_weighs_by_total_time(by):
    graph, waits, work = seen.block(wb.dfg(LOG, by=by), "map"), WAITS[by], WORK[by]
    counts = {("a", "b"): 3, ("b", "c"): 3, ("a", "c"): 1, ("b", "b"): 1}
    assert arrows_of(graph) == {
        **{pair: (f"{waits[pair]} h ({counts[pair]}×)", approx(WAITS["total"][pair] / 15)) for pair in waits},
        **dict.fromkeys([("Start", "a"), ("c", "End")], ("4×", 0)),
    }
    assert boxes_of(graph) == {name: (f"{work[name]:.2g} h (4×)", WORK["total"][name] / 16) for name in work}
    assert graph.title == f"Process map by {by} time"
    assert graph.caption.endswith(f"Arrows show the {by} wait, and boxes the work.")


def test_the_tables_of_a_map_by_time_have_every_measure():
    result = wb.dfg(LOG, by="median")
    assert seen.table(result, "paths") == {
        "Source": list("abab"),
        "Target": list("bccb"),
        "Count": list("3311"),
        "Median, hours": ["2", "3", "5", "4"],
        "Mean, hours": ["4", "5", "5", "4"],
        "Total, hours": ["12", "15", "5", "4"],
        "Cases": list("3311"),
    }
    assert seen.table(result, "working") == {
        "Activity": list("bac"),
        "Count": list("444"),
        "Median, hours": ["3.5", "1.5", "2"],
        "Mean, hours": ["4", "2.5", "2.25"],
        "Total, hours": ["16", "10", "9"],
    }
    assert seen.csv(result).columns == [
        "source",
        "target",
        "count",
        "median",
        "mean",
        "total",
        "cases",
        "condition",
    ]
    assert seen.csv(result).row(0) == (
        "a",
        "b",
        3,
        2 * HOUR,
        4 * HOUR,
        12 * HOUR,
        3,
        "a directly followed by b",
    )


def test_a_map_without_starts_has_no_work_and_one_in_working_hours_no_days():
    graph = seen.block(wb.dfg(LOG.to_polars().drop("start"), by="total"), "map")
    assert (boxes_of(graph)["a"], arrows_of(graph)["a", "b"][0]) == (("4×", 0), "24 h (3×)")
    assert graph.caption.endswith("Arrows show the total wait.")
    result = wb.dfg(timed_log(ORDERS, timedelta(days=1)), by="total", hours="0-12")
    assert arrows_of(seen.block(result, "map"))["a", "b"][0] == "144 h (3×)"
    assert seen.table(result, "paths")["Total, hours"] == ["144", "180", "60", "48"]


def test_a_footprint_reads_from_its_row_to_its_column():
    result = wb.footprint("[<a,b,c>, <a,c,b>]")
    relations = {"a": list("#←←"), "b": list("→#‖"), "c": list("→‖#")}
    assert seen.table(result, "matrix") == {"Activity": list("abc"), **relations}
    assert seen.csv(result).columns == ["source", "target", "relation"]
    assert seen.csv(result).rows() == [(a, b, relations[b]["abc".index(a)]) for a in "abc" for b in "abc"]
    assert "‖" in writer_of(result, "svg").write(result).decode()
    numbered = {"No.": ["1", "2"], "Activity": ["activity", "number"], "1": list("#←"), "2": list("→#")}
    assert seen.table(wb.footprint("[<activity,number>]"), "matrix") == numbered


def test_alpha_shows_its_places_and_its_eight_steps():
    result = wb.alpha("[<a,b>, <a,c>]", steps=True)
    assert seen.facts(result) == {"Places": "3", "Transitions": "3", "Arcs": "6"}
    assert seen.csv(result).rows() == [
        ("source", "[]", '["a"]'),
        ("p1", '["a"]', '["b", "c"]'),
        ("sink", '["b", "c"]', "[]"),
    ]
    assert seen.table(result, "places")["To"] == ["a", "b, c", ""]
    steps = seen.table(result, "steps")
    assert dict(zip(steps["Step"], steps["Result"], strict=True)) == {
        "T_L": "{a, b, c}",
        "T_I": "{a}",
        "T_O": "{b, c}",
        "X_L": "{({a},{b}), ({a},{c}), ({a},{b,c})}",
        "Y_L": "{({a},{b,c})}",
        "P_L": "{p1 = p({a},{b,c}), i_L, o_L}",
        "F_L": "{(i_L,a), (a,p1), (p1,b), (p1,c), (b,o_L), (c,o_L)}",
        "α(L)": "(P_L, T_L, F_L): 3 places, 3 transitions and 6 arcs",
    }
    assert wb.alpha(TEXTBOOK, steps=True).steps["α(L)"].endswith("6 places, 5 transitions and 14 arcs")
    assert "3 case(s) have no events" in wb.alpha("[<a>, <>^3]").notes[-1]


def test_the_miners_name_what_they_left_out():
    assert wb.inductive("[<a,b>^50, <a,b,a>]", noise=0).notes == ()
    assert wb.alpha_plus("[<a>, <>]").notes == ("Some cases have no events, which this net cannot replay.",)
    assert seen.facts(wb.alpha_plus("[<a,c>, <a,b,b,c>]")) == {"Places": "3", "Transitions": "3", "Arcs": "6"}


def test_discover_shows_the_scores_of_the_chosen_model_and_of_all_that_it_tried():
    log = "[<a,b,c,d>^20, <a,c,b,d>^9, <a,b,c,d,d>, <a,e,b,c,d>^9, <b,c,a,d>]"
    result = wb.discover(log)
    for tried in result.candidates:
        if tried.miner == "inductive":
            tree = wb.inductive(log, noise=tried.noise)
            fitness, precision = wb.align(log, tree).fitness, wb.precision(log, tree).precision
            score = 2 / (1 / fitness + 1 / precision)
            assert (tried.fitness, tried.precision, tried.score) == approx((fitness, precision, score))
    chosen = result.chosen
    scores = {"Fitness": chosen.fitness, "Precision": chosen.precision, "Score": chosen.score}
    shown = {label: f"{score:.4g}" for label, score in scores.items()}
    assert len(set(shown.values())) == 3
    shown |= {"Miner": "inductive", "Noise": f"{chosen.noise:g}", "Sound": "yes"}
    assert seen.facts(result) == shown
    assert {heading: cells[0] for heading, cells in seen.table(result, "candidates").items()} == shown | {
        "Remark": ""
    }
    exact = [vars(tried) for tried in result.candidates]
    assert seen.csv(result).drop("remark").to_dicts() == [
        {name: value for name, value in tried.items() if name != "remark"} for tried in exact
    ]
    assert seen.csv(result)["score"].round(9).drop_nulls().is_sorted(descending=True)
    assert arrows_of(seen.block(result, "net")) == arrows_of(result.to_net().picture())
    assert result.view()[-1].text == repr(wb.inductive(log, noise=chosen.noise))


def test_the_boxes_and_the_table_of_work_count_only_working_hours():
    result = wb.dfg(timed_log(ORDERS, timedelta(days=1)), by="total", hours="0-12")
    assert boxes_of(seen.block(result, "map")) == {
        "a": ("120 h (4×)", 10 / 16),
        "b": ("192 h (4×)", 1),
        "c": ("108 h (4×)", 9 / 16),
    }
    assert seen.table(result, "working")["Median, hours"] == ["42", "18", "24"]
