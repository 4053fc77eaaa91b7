"""Precision, token replay and footprints."""

from collections import defaultdict

import pandas as pd
import pm4py
import pytest

import workbench as wb
from sample_logs import TEXTBOOK, traces_of, variants_of
from sample_models import language, net_of, random_traces, random_tree


def plain_nets():
    nets = (random_tree(seed, 6, distinct=True).to_net() for seed in range(120))
    return [net for net in nets if all(net.labels.values()) and len(net.transitions) > 2]


def test_without_silent_transitions_replay_and_precision_are_pm4pys(tmp_path):
    nets = [*plain_nets(), wb.alpha(TEXTBOOK), wb.alpha("[<a,b,c>, <a,c,b,d>, <b,d>]")]
    for seed, net in enumerate(nets):
        letters = list(net.labels.values())
        traces = [trace for trace in random_traces(seed, letters) if trace]
        traces += (
            [tuple(trace) for _, trace in traces_of(wb.playout(net, cases=9))]
            if wb.soundness(net).sound
            else []
        )
        rows = [(f"{case:02}", name) for case, trace in enumerate(traces) for name in trace]
        frame = pd.DataFrame(rows, columns=["case:concept:name", "concept:name"])
        frame["time:timestamp"] = pd.to_datetime(frame.index, unit="s", utc=True)
        theirs = pm4py.read_pnml(str(net.save(tmp_path / "net.pnml")))
        log = wb.read_log(frame).ended_by(letters)  # To pm4py every case is finished.
        ours, replayed = (
            wb.replay(log, net),
            pm4py.conformance_diagnostics_token_based_replay(frame, *theirs),
        )
        for count in ("produced", "consumed", "missing", "remaining"):
            assert getattr(ours, count) == sum(case[f"{count}_tokens"] for case in replayed)
        assert ours.fitting_cases == sum(case["trace_is_fit"] for case in replayed)
        assert ours.fitness == pytest.approx(pm4py.fitness_token_based_replay(frame, *theirs)["log_fitness"])
        assert wb.precision(frame, net).precision == pytest.approx(
            pm4py.precision_token_based_replay(frame, *theirs)
        )
    assert len(nets) > 10


def test_with_silent_transitions_exactly_the_models_traces_replay():
    for seed in range(100):
        tree = random_tree(seed)
        allowed = language(tree, 4)
        log = variants_of([*sorted(allowed)[:9], *random_traces(seed, "abcde", 4)])
        result = wb.replay(log, tree)
        assert result.variants["fits"].to_list() == [trace in allowed for trace, _ in log.items()]
        assert result.produced + result.missing == result.consumed + result.remaining


def test_silent_transitions_help_after_a_deviation_too():
    result = wb.replay("[<b,d>]", net_of("a: i > p; b: p > q; _: q > r; d: r > s; _: s > o"))
    assert result.places.rows() == [("p", 1, 0, 1, "all"), ("i", 0, 1, 1, "all")]


def test_precision_is_that_of_the_models_language():
    trees = (random_tree(seed) for seed in range(300))
    for seed, tree in enumerate(
        tree for tree in trees if all(node.operator != "loop" for node in tree.nodes())
    ):
        runs = sorted(language(tree, 6))
        traces, done, allowed = (
            [*runs[::2], *random_traces(seed, "abc", 3)],
            defaultdict(set),
            defaultdict(set),
        )
        for words, following in ((traces, done), (runs, allowed)):
            for word in words:
                for length, letter in enumerate(word):
                    following[word[:length]].add(letter)
        prefixes = [trace[:length] for trace in traces for length in range(len(trace))]
        result = wb.precision(variants_of(traces), tree)
        assert result.allowed == sum(len(allowed[prefix]) for prefix in prefixes)
        assert result.escaping == sum(len(allowed[prefix] - done[prefix]) for prefix in prefixes)


def test_a_models_footprint_is_that_of_its_traces():
    for seed in range(60):
        tree = random_tree(seed, 4)
        assert wb.compare_footprints(variants_of(language(tree, 8)), tree).conformance == 1
    names = [f"a{number}" for number in range(70)]
    chain = wb.inductive(variants_of([tuple(names)]))
    result = wb.compare_footprints(variants_of([tuple(names[:-1])]), chain)
    assert set(result.differences.rows()) == {("a68", "a69", "#", "->"), ("a69", "a68", "#", "<-")}
    assert result.conformance == 1 - 2 / 70**2


def test_the_precision_of_no_cases_is_refused():
    with pytest.raises(wb.InputError, match="no cases"):
        wb.precision(wb.filter("[<a,b>]", without="a"), wb.alpha("[<a,b>]"))
