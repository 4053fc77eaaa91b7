import itertools
import threading

import pytest

import workbench as wb
from sample_logs import TEXTBOOK, traces_of, variants_of
from sample_models import bounded_nets, language, least_deviations, net_of, random_traces, random_tree
from workbench_conformance import prepare
from workbench_conformance.kernels import searcher


def check(net, traces):
    result = wb.align(variants_of(traces), net).to_dict()
    for variant in result["variants"]:
        marking, moves = net.initial, variant["moves"]
        for move in moves:
            if move["kind"] != "log":
                assert net.labels[move["transition"]] == move["activity"]
                marking = net.fire(marking, move["transition"])
        assert marking == net.final
        assert [move["activity"] for move in moves if move["kind"] in ("log", "synchronous")] == variant[
            "activities"
        ]
        cost = sum(move["kind"] in ("log", "model") for move in moves)
        assert cost == variant["deviations"] == least_deviations(net, tuple(variant["activities"]))
    worst = sum(map(len, traces)) + len(traces) * least_deviations(net, ())
    assert result["fitness"] == pytest.approx(
        1 - sum(least_deviations(net, trace) for trace in traces) / max(worst, 1)
    )


def test_on_random_trees_each_alignment_replays_and_is_the_cheapest():
    for seed in range(200):
        check(random_tree(seed, 8).to_net(), random_traces(seed))


def test_so_it_is_on_nets_that_are_not_sound():
    for seed, net in enumerate(bounded_nets(400)):
        if least_deviations(net, ()) is not None:
            check(net, random_traces(seed, "abcd", 4))
        else:
            with pytest.raises(wb.InputError, match="cannot reach its final marking"):
                wb.align("[<a>]", net)


def test_deviations_are_told_listed_by_case_and_painted(tmp_path):
    result = wb.align("[<a,b,c,d>, <a,b,d>^3, <a,x,e,d,x>, <>]", wb.inductive(TEXTBOOK))
    assert (result.deviations, result.fitting_cases) == (8, 1)
    assert result.findings[0] == "Skipped 'c' in 3 cases."
    assert ("extra", "x", 1, 2, "has x") in result.commonest.rows()
    assert result.cases["deviations"].to_list() == [0, 1, 1, 1, 2, 3]
    assert "3 skipped" in result.save(tmp_path / "net.svg").read_text()
    assert "a → [extra: x] → e → d → [extra: x]" in str(result)


def test_forty_concurrent_activities_need_no_state_space():
    names = [f"a{number}" for number in range(40)]
    tree = wb.ProcessTree("parallel", tuple(wb.ProcessTree(label=name) for name in names))
    assert wb.align(variants_of([tuple(names[::-1]), (*names[2:], "x")]), tree).deviations == 3
    assert wb.soundness(tree).sound


def test_an_unbounded_net_is_reported():
    result = wb.align("[<a,b,b,c,c,d>]", net_of("a: i > p; b: p > p q; c: q >; d: p > o"))
    assert result.fitness == 1
    assert "unbounded. After a, repeating b piles up tokens in 'q'" in result.notes[0]
    with pytest.raises(wb.InputError, match=r"No variant can be aligned.*tokens pile up.*unbounded"):
        wb.align("[<a>]", net_of("a: i > p; _: p > p q; _: q > r r; b: r x > o"))


def test_no_search_begins_after_the_time_limit(monkeypatch):
    prepare()
    monkeypatch.setattr(searcher, "monotonic", itertools.count().__next__)
    result = wb.align("[<a>]", net_of("a: i > o"), time_limit=2)  # Enough for the model's shortest run.
    assert result.variants["problem"].to_list() == ["the time ran out"]
    for check in (wb.replay, wb.precision):
        with pytest.raises(wb.InputError, match="passed its limit of time"):
            check("[<a>]", net_of("a: i > o"), time_limit=1)


def test_a_long_round_of_the_search_is_stopped_from_outside(monkeypatch):
    class DueTimer(threading.Timer):
        def start(self):
            waits.append(self.interval)
            self.function(*self.args)

    prepare()
    waits = []
    monkeypatch.setattr(searcher, "monotonic", lambda: 0)
    monkeypatch.setattr(searcher, "Timer", DueTimer)
    monkeypatch.setattr(searcher, "WATCHED_FROM", 0)
    with pytest.raises(wb.InputError, match="the time ran out"):
        wb.align("[<a>]", net_of("a: i > o"), time_limit=7)
    assert waits == [7]


def test_variants_past_a_limit_are_listed_and_there_is_no_fitness():
    net = net_of("a: i > p; b: p > p q; c: q >; d: p > o")
    result = wb.align(variants_of([("a", "d")] * 2 + [("a", *"b" * 300, *"c" * 300, "d")]), net).to_dict()
    assert (result["fitness"], result["deviations"], result["fitting_cases"]) == (None, None, 2)
    assert [(row["variant"], row["problem"]) for row in result["unaligned"]] == [(2, "tokens pile up")]
    assert "were not aligned" in " ".join(result["notes"])


def test_a_playout_is_seeded_and_draws_the_models_traces():
    for seed in range(40):
        tree = random_tree(seed, 4)
        traces = {tuple(trace) for _, trace in traces_of(wb.playout(tree, cases=400, seed=seed))}
        assert {trace for trace in traces if len(trace) <= 2} == language(tree, 2)
        assert wb.align(variants_of(traces), tree).fitness == 1
    one, same, other = (traces_of(wb.playout(wb.inductive(TEXTBOOK), seed=seed)) for seed in (1, 1, 2))
    assert one == same != other


def test_a_net_that_never_finishes_cannot_be_played_out():
    with pytest.raises(wb.InputError, match="did not finish"):
        wb.playout(net_of("a: i > p; b: p > p; c: q > o"))
