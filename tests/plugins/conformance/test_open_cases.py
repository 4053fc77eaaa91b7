"""An open case is judged on what it has done so far, and each count of cases has its condition."""

import random
from dataclasses import replace

import networkx as nx
import polars as pl
import pytest
from pytest import approx

import seen
import workbench as wb
from sample_logs import random_timed_log, traces_of
from sample_models import bounded_nets, language, least_deviations, net_of, random_traces, random_tree
from workbench.toolkit.conditions import cases_where

ABC = net_of("a: i > p; b: p > q; c: q > o")
NAMES = dict(zip("abcdef", ["open", "Cut and bend", 'x | "y"', "원료 입고", "finished", "R*"], strict=True))


def with_open(log, flags):
    return replace(log, status=replace(log.case_status, cases=pl.DataFrame({"open": flags})))


def log_of(finished, still_open):
    traces = ", ".join(f"<{','.join(trace)}>" for trace in [*finished, *still_open])
    return with_open(wb.read_log(f"[{traces}]"), [False] * len(finished) + [True] * len(still_open))


def unfinished_markings(net):
    """Return the reachability graph's markings from which the final one can be reached."""
    graph = net.reachability_graph()
    [final] = (node for node, marking in graph.nodes(data="marking") if marking == net.final)
    return [graph.nodes[node]["marking"] for node in {final, *nx.ancestors(graph, final)}]


def check(net, traces):
    """Each trace is there twice: finished, and open."""
    goals = unfinished_markings(net)
    result, worst = wb.align(log_of(traces, traces), net).to_dict(), 0
    for row in result["variants"]:
        trace, marking = tuple(row["activities"]), net.initial
        ends = goals if row["open"] else [net.final]
        assert row["deviations"] == min(least_deviations(replace(net, final=end), trace) for end in ends)
        for move in row["moves"]:
            marking = marking if move["kind"] == "log" else net.fire(marking, move["transition"])
        assert marking in ends
        assert sum(move["kind"] in ("log", "model") for move in row["moves"]) == row["deviations"]
        assert (
            tuple(move["activity"] for move in row["moves"] if move["kind"] in ("log", "synchronous"))
            == trace
        )
        worst += row["cases"] * (len(trace) + (0 if row["open"] else least_deviations(net, ())))
    assert result["fitness"] == approx(1 - result["deviations"] / worst)


def test_an_open_case_is_aligned_with_the_nearest_beginning_of_a_run():
    for seed in range(60):
        check(random_tree(seed, 6).to_net(), [*random_traces(seed)[:3], ("a",)])


def test_so_it_is_on_nets_that_are_not_sound():
    nets = [net for net in bounded_nets(150) if least_deviations(net, ()) is not None]
    for seed, net in enumerate(nets):
        check(net, [*random_traces(seed, "abcd", 4)[:3], ("a",)])
    assert len(nets) > 20


def test_an_open_case_in_a_dead_end_deviates_already():
    net = net_of("a: i > p; b: p > o; x: p > q")
    assert wb.align(log_of([], ["ax"]), net).findings == [
        "Did 'x' where the model does not allow it in 1 case."
    ]


def test_an_open_case_is_aligned_with_an_unbounded_net():
    net = net_of("a: i > p; b: p > p q; c: q >; d: p > o")
    assert wb.align(log_of(["ad"], ["abbc", "ac"]), net).cases["deviations"].to_list() == [0, 0, 1]


def test_align_shows_the_open_and_the_finished_cases_of_a_variant_apart():
    result = wb.align(log_of(["abc"] * 3 + ["ab"], ["ab"] * 3 + ["ac"]), ABC)
    # 19 events and four finished runs of three activities.
    figures = {"Fitness": "0.9355", "Cases": "8", "Fitting cases": "6", "Deviations": "2", "Open cases": "4"}
    assert seen.facts(result) == figures
    assert result.findings == ["Skipped 'b' in 1 case.", "Skipped 'c' in 1 case."]
    assert result.commonest["condition"].to_list() == ["has no b", "has no c and finished"]
    assert seen.table(result, "variants") == {
        "Variant": list("1123"),
        "Cases": list("1331"),
        "Deviations": list("1001"),
        "Fitness": ["0.8", "1", "1", "0.5"],
        "Alignment": ["a → b → [skipped: c]", "a → b", "a → b → c", "a → [skipped: b] → c"],
        "Open": ["no", "yes", "no", "yes"],
    }
    assert seen.csv(result)["deviations"].to_list() == [0, 0, 0, 1, 0, 0, 0, 1]
    assert seen.table(result, "outcomes") == {
        "Outcome": ["fitting", "deviating", "not aligned"],
        "Cases": list("620"),
    }
    assert result.notes[-1].startswith("4 case(s) are open")


def test_replay_counts_what_an_open_case_has_missed_but_not_its_end():
    result = wb.replay(log_of(["ab"], ["ab"] * 2 + ["ac"]), ABC)
    rows = seen.table(result, "variants")
    assert (rows["Cases"], rows["Open"], rows["Fits"]) == (
        list("121"),
        ["no", "yes", "yes"],
        ["no", "yes", "no"],
    )
    assert (rows["Missing"], rows["Remaining"], rows["Consumed"]) == (list("101"), list("100"), list("322"))
    assert result.fitness == approx(1 - 2 / (2 * 9) - 1 / (2 * 12))
    assert result.places.drop("condition").rows() == [("q", 1, 1, 2), ("o", 1, 0, 1)]
    assert wb.replay(log_of([], ["", "a"]), ABC).fitness == 1


def test_exactly_the_beginnings_of_the_models_traces_replay():
    trees = (random_tree(seed) for seed in range(80))
    for seed, tree in enumerate(
        tree for tree in trees if all(node.operator != "loop" for node in tree.nodes())
    ):
        beginnings = {run[:length] for run in language(tree, 6) for length in range(7)}
        log = log_of([], [*sorted(beginnings)[:9], *random_traces(seed, "abcde", 4), ("a",)])
        result = wb.replay(log, tree)
        assert result.variants["fits"].to_list() == [trace in beginnings for trace, _ in log.variants.items()]
        assert result.remaining == 0


def test_precision_and_footprints_do_not_hold_an_unfinished_end_against_anyone():
    log = log_of(["abc"], ["ab", "a"])
    assert (wb.precision(log, ABC).precision, wb.compare_footprints(log, ABC).conformance) == (1, 1)


@pytest.mark.parametrize("seed", range(16))
def test_each_condition_selects_exactly_the_cases_that_it_counts(seed):
    chance, net = random.Random(seed), random_tree(seed).to_net()
    renamed = (replace(step, label=NAMES.get(step.label)) for step in net.transitions)
    net, rows = replace(net, transitions=tuple(renamed)), random_timed_log(seed, 30).to_polars()
    rows = rows.filter(pl.int_range(pl.len()).over("case") < 3)
    log = wb.read_log(rows.with_columns(pl.col("activity").replace(NAMES), open=False, variant=1))
    log = with_open(log, [chance.random() < [0, 0.4, 0.6, 1][seed % 4] for _ in range(30)])
    traces = [trace for _, trace in traces_of(log)]

    def cases_of(rows, condition, count):
        """Return the cases of some rows of a table of variants, having checked what is said of them."""
        keys = {(row["variant"] - 1, row["open"]) for row in rows}
        cases = [
            case
            for case, key in enumerate(zip(log.variant_of_cases, log.is_open, strict=True))
            if key in keys
        ]
        assert (cases_where(log, condition).arg_true().to_list(), count) == (cases, len(cases))
        return cases

    aligned, replayed = wb.align(log, net).to_dict(), wb.replay(log, net).to_dict()
    for result in (aligned, replayed):
        for outcome, fits in (("fitting", True), ("deviating", False)):
            rows = [row for row in result["variants"] if row.get("fits", not row.get("deviations")) == fits]
            cases_of(rows, result[f"{outcome}_condition"], result[f"{outcome}_cases"])
    for row in aligned["variants"]:
        for case in cases_of([row], row["condition"], row["cases"]):
            assert (traces[case], aligned["cases"][case]["deviations"]) == (
                row["activities"],
                row["deviations"],
            )
    assert [row["condition"] for row in replayed["variants"]] == [
        row["condition"] for row in aligned["variants"]
    ]
    for deviation in aligned["commonest"]:
        move = {"extra": "log", "skipped": "model"}[deviation["deviation"]], deviation["activity"]
        rows = [
            row for row in aligned["variants"] if move in [(m["kind"], m["activity"]) for m in row["moves"]]
        ]
        cases_of(rows, deviation["condition"], deviation["cases"])
    for place in replayed["places"]:
        chosen = wb.filter(log, where=place["condition"])
        [alone] = wb.replay(chosen, net).places.filter(place=place["place"]).drop("condition").to_dicts()
        assert alone.items() <= place.items()
        assert chosen.cases.height == place["cases"]


def test_the_helpdesk_cases_that_skipped_a_step_can_be_listed(data):
    log, step = wb.read_log(data / "logs/helpdesk.xes.gz"), "Take in charge ticket"
    result = wb.align(log, wb.inductive(f"[<Assign seriousness, {step}, Resolve ticket, Closed>]"))
    assert f"Skipped '{step}' in 296 cases." in result.findings
    [condition] = result.commonest.filter(deviation="skipped", activity=step)["condition"]
    skipping = wb.filter(log, where=condition)
    assert (skipping.cases.height, wb.filter(skipping, without=step).cases.height) == (296, 295)
