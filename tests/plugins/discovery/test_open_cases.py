"""The map and the miners on logs with open cases, and each arrow's figures against brute force."""

import random
import statistics
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import networkx as nx
import polars as pl
import pytest
from pytest import approx

import seen
import workbench as wb
from sample_logs import MONDAY, timed_log, traces_of, variants_of
from sample_models import arrows_of, net_language
from workbench.toolkit.conditions import cases_where

NAMES = ["a", "A", "open", "finished", "Cut and bend", 'x | "y"', "원료 입고", "R*", "{}", "12", "start"]
YOUNG = wb.read_log("[<a,b,c>^5, <a,b>^3, <a,x>^2, <a>]").ended_by(["c"])


def random_log(seed):
    """Any case may be open, so a variant can have both sorts. Attributes are named like words of conditions."""
    chance, rows = random.Random(seed), []
    names = chance.sample(NAMES, chance.randint(2, len(NAMES)))
    traces = [chance.choices(names, k=chance.randint(1, 7)) for _ in range(12)]
    for case in range(25):
        end = MONDAY
        for activity in chance.choice(traces):
            start = end + timedelta(hours=chance.choice([0, 1, 2, 5, 300]))
            end = start + timedelta(hours=chance.randrange(4))
            rows.append((f"c{case}", activity, start, end, "yes", chance.random() < 0.5))
    columns = ["case", "activity", "start", "end", "variant", "open"]
    log, share = wb.read_log(pl.DataFrame(rows, columns, orient="row")), chance.choice([0, 0.3, 0.7, 1])
    flags = pl.DataFrame({"open": [chance.random() < share for _ in range(25)]})
    return replace(log, status=replace(log.case_status, cases=flags))


def steps_among(log, shown):
    """Return the case and the seconds of each step, by its source, its target and whether it passes hidden events."""
    steps, rim = defaultdict(list), {"activity": None}
    for (case,), events in log.events.group_by("case"):
        rows = [rim, *events.to_dicts(), *([] if log.is_open[case] else [rim])]
        visible = [(at, row) for at, row in enumerate(rows) if row is rim or row["activity"] in shown]
        for (at, one), (later, other) in pairwise(visible):
            seconds = None if rim in (one, other) else (other["start"] - one["timestamp"]).total_seconds()
            steps[one["activity"], other["activity"], later > at + 1].append((case, seconds))
    return steps


def selected(log, condition):
    return set(cases_where(log, condition).arg_true())


@pytest.mark.parametrize("seed", range(24))
def test_each_arrow_has_the_figures_and_the_cases_of_exactly_its_steps(seed):
    log, by = random_log(seed), ["median", "mean", "total"][seed % 3]
    graph = wb.dfg(log, by=by, activities=[0.3, 0.6, 0.8, 1][seed % 4], paths=[None, 1][seed % 5 == 0])
    steps, drawn = steps_among(log, graph.shown_activities), graph.to_dict()["map"]["paths"]
    measure = {"median": statistics.median, "mean": statistics.mean, "total": sum}[by]
    for path in drawn:
        cases, seconds = zip(*steps[path["source"], path["target"], path["indirect"]], strict=True)
        assert (path["count"], path["cases"]) == (len(cases), len(set(cases)))
        assert selected(log, path["condition"]) == set(cases)
        expected = (None, None) if None in seconds else approx((measure(seconds), sum(seconds)))
        assert (path["seconds"], path["total"]) == expected
    assert seen.block(graph, "arrows").rows.to_dicts() == drawn
    most = max(path["total"] or 0 for path in drawn) or 1
    weights = [edge.weight for edge in seen.block(graph, "map").edges]
    assert weights == approx([(path["total"] or 0) / most for path in drawn])
    assert seed % 5 or len(drawn) == len(steps)


@pytest.mark.parametrize("seed", range(8))
def test_each_count_of_the_whole_graph_has_the_condition_of_its_cases(seed):
    log = random_log(seed)
    graph, traces = wb.dfg(log, activities=0.5).to_dict(), [trace for _, trace in traces_of(log)]
    for edge in graph["edges"]:
        cases = {
            case for case, trace in enumerate(traces) if (edge["source"], edge["target"]) in pairwise(trace)
        }
        assert (selected(log, edge["condition"]), edge["cases"]) == (cases, len(cases))
    for row in graph["by_activity"]:
        name, still_open = row["activity"], set(log.is_open.arg_true())
        having = {case for case, trace in enumerate(traces) if name in trace}
        assert (selected(log, row["condition"]), row["cases"]) == (having, len(having))
        first, last = ({case for case in having if traces[case][at] == name} for at in (0, -1))
        for key, cases in {"starts": first, "ends": last - still_open, "open": last & still_open}.items():
            assert selected(log, row[f"{key}_condition"]) == cases
            assert row[key] == graph[key].get(name, 0) == len(cases)


@pytest.mark.parametrize("seed", range(24))
def test_the_leading_paths_are_drawn_and_each_activity_leads_to_the_end_or_to_open_cases(seed):
    log = random_log(seed)
    graph = wb.dfg(log, by="median", activities=[0.6, 1][seed % 2], paths=[None, 0][seed % 3 == 0])
    steps, shown = steps_among(log, graph.shown_activities), set(graph.shown_activities)
    arrows = nx.DiGraph((path.source or "(start)", path.target or "(end)") for path in graph.shown_paths)
    assert shown <= nx.descendants(arrows, "(start)")
    traces = [[name for name in trace if name in shown] for _, trace in traces_of(log)]
    waiting = {trace[-1] for trace, is_open in zip(traces, log.is_open, strict=True) if is_open and trace}
    possible = nx.DiGraph((source or "(start)", target or "(end)") for source, target, _ in steps)
    for name in shown:
        goals = {"(end)"} & nx.descendants(possible, name) or waiting
        assert goals & {name, *nx.descendants(arrows, name)}
    if seed % 3:
        drawn = {(path.source, path.target, path.indirect) for path in graph.shown_paths}
        solid = {key: rows for key, rows in steps.items() if None not in key and not key[2]}
        for size in (len, lambda rows: sum(seconds for _, seconds in rows)):
            largest = sorted(map(size, solid.values()), reverse=True)[:15]
            assert sorted((size(solid[key]) for key in drawn & solid.keys()), reverse=True)[:15] == largest


def test_repeats_are_drawn_where_connecting_the_activities_takes_all_the_room():
    traces = [(f"m{machine}",) for machine in range(25)] + [("m0",) * 9]
    assert arrows_of(seen.block(wb.dfg(variants_of(traces)), "map"))["m0", "m0"] == ("8", 1)


def test_one_slow_case_does_not_make_the_thickest_arrow():
    usual = "\n".join(f"c{case}: a 0 0 Ann, b 10 10 Ann" for case in range(20))
    log = timed_log(f"{usual}\nslow: a 0 0 Ann, c 30 30 Ann").ended_by(["b", "c"])
    arrows = arrows_of(seen.block(wb.dfg(log, by="median"), "map"))
    assert (arrows["a", "b"], arrows["a", "c"]) == (("10 h (20×)", 1), ("30 h (1×)", 0.15))


def test_a_dashed_arrow_does_not_take_the_place_of_the_solid_one():
    graph = seen.block(wb.dfg("[<a,x,b>^2, <a,y,b>^2, <a,b>^3]", activities=0.5), "map")
    between = [(edge.label, edge.dashed) for edge in graph.edges if min(edge.source, edge.target) > 1]
    assert between == [("4", True), ("3", False)]


def test_open_cases_wait_in_their_box_and_do_not_lead_to_the_end():
    result = wb.dfg(YOUNG)
    assert (result.to_dict()["ends"], result.to_dict()["open"]) == ({"c": 5}, {"b": 3, "x": 2, "a": 1})
    graph = seen.block(result, "map")
    assert set(arrows_of(graph)) == {("Start", "a"), ("a", "b"), ("b", "c"), ("a", "x"), ("c", "End")}
    details = ["11\n1 open here", "8\n3 open here", "5", "2\n2 open here"]
    assert [node.detail for node in graph.nodes[2:]] == details
    assert graph.caption.endswith("Open cases do not lead to End: 6 wait at their latest activity.")
    assert seen.table(result, "by_activity")["Open"] == list("1302")
    assert result.notes[0].startswith("6 case(s) are open")
    hiding = seen.block(wb.dfg(YOUNG, activities=0.75), "map")
    assert hiding.caption.endswith("6 wait at their latest activity, 2 of them at a hidden one.")
    assert [pair for pair in arrows_of(hiding) if "End" in pair] == [("c", "End")]


def test_the_map_of_only_open_cases_has_no_end():
    graph = seen.block(wb.dfg(wb.filter(YOUNG, where="open"), paths=0), "map")
    assert [node.label for node in graph.nodes] == ["Start", "a", "b", "x"]
    assert set(arrows_of(graph)) == {("Start", "a"), ("a", "b"), ("a", "x")}


def test_a_case_without_events_leads_to_the_end_only_if_it_has_finished():
    log = wb.read_log("[<a>, <>^2]")
    [empty] = [path for path in wb.dfg(log).shown_paths if path.source is None and path.target is None]
    assert (empty.cases, selected(log, empty.condition)) == (2, {1, 2})
    assert [(path.source, path.target) for path in wb.dfg(log.ended_by(["a"])).shown_paths] == [
        (None, "a"),
        ("a", None),
    ]


@pytest.mark.parametrize("miner", ["alpha", "alpha_plus", "inductive", "discover"])
def test_a_miner_does_not_learn_to_end_where_open_cases_are(miner):
    model = getattr(wb, miner)(YOUNG)
    assert net_language(model.to_net() if isinstance(model, wb.ProcessTree) else model, 5) == {tuple("abc")}
    assert model.notes[:2] == (
        "The model is mined from the 5 finished case(s). The 6 open one(s) do not show how a case ends.",
        "It lacks what only open cases have reached: 'x'.",
    )
    with pytest.raises(wb.InputError, match=r"All 6 case\(s\) are still open"):
        getattr(wb, miner)(wb.filter(YOUNG, where="open"))


def test_a_footprint_has_the_steps_of_open_cases():
    assert wb.footprint(YOUNG)["a", "x"] == "->"
    assert wb.footprint(wb.filter(YOUNG, where="open"))["a", "b"] == "->"


def test_the_map_of_a_machine_shop_has_its_busiest_paths(data):
    log = wb.read_log(data / "logs/production.xlsx")
    steps = Counter(step for _, trace in traces_of(log) for step in pairwise(trace))
    arrows = arrows_of(seen.block(wb.dfg(log), "map"))
    assert [arrows[step][0] for step, _ in steps.most_common(6)] == ["201", "174", "171", "171", "171", "167"]
    assert len(arrows) < 60
