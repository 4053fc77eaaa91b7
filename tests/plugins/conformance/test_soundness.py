from functools import reduce

import networkx as nx
import pytest

import workbench as wb
from sample_models import bounded_nets, net_language, net_of, random_net
from workbench.toolkit import reduced


@pytest.mark.parametrize(
    ("net", "kinds", "witness"),
    [
        ("a: i > p q; b: p > r; c: q > s; d: r s > o", [], None),
        ("a: i > p; b: i > q; c: p q > o", ["deadlock", "dead transition"], ["t0"]),
        ("a: i > p q; b: p > o; c: q > o", ["improper completion"], ["t0", "t1"]),
        ("a: i > p; b: p > p q; c: p > o; d: q > o", ["unbounded"], ["t0", "t1"]),
        ("a: i > o; b: i > p; c: p > p; d: p p > o", ["livelock", "dead transition"], ["t1"]),
        ("a: i > o; b: x > o", ["not a workflow net", "not a workflow net", "dead transition"], []),
    ],
)
def test_each_fault_is_named_with_a_run_that_shows_it(net, kinds, witness):
    result = wb.soundness(net_of(net)).to_dict()
    assert (result["sound"], [problem["kind"] for problem in result["problems"]], result["witness"]) == (
        not kinds,
        kinds,
        witness,
    )


def is_sound(net):
    shape = net.to_networkx()
    if len(nx.descendants(shape, "i") & nx.ancestors(shape, "o")) < len(shape) - 2:
        return False
    try:
        graph = net.reachability_graph(150)
    except wb.InputError:
        return False
    ends = [node for node, marking in graph.nodes("marking") if "o" in marking]
    finishes = (
        len(ends) == 1
        and graph.nodes[ends[0]]["marking"] == net.final
        and len(nx.ancestors(graph, ends[0])) == len(graph) - 1
    )
    return finishes and {id for *_, id in graph.edges(keys=True)} == set(net.consumes)


def test_verdicts_follow_the_definition_and_witnesses_fire():
    verdicts = []
    for net in map(random_net, range(1500)):
        result = wb.soundness(net)
        assert result.sound == is_sound(net)
        verdicts.append(result.sound)
        for problem in result.problems:
            marking = reduce(net.fire, problem.witness, net.initial)
            assert problem.kind != "deadlock" or (not net.enabled(marking) and marking != net.final)
            assert problem.kind != "improper completion" or ("o" in marking and marking != net.final)
    assert 50 < sum(verdicts) < 1400


def test_reducing_a_net_keeps_its_traces_and_its_verdict():
    for net in bounded_nets(1000):
        assert net_language(reduced(net), 4) == net_language(net, 4)
        assert is_sound(reduced(net)) == is_sound(net)


def test_a_net_past_the_limit_gets_no_verdict():
    tangled = net_of("s: i > p q m; a: p m > r; b: r > t m; c: q m > u; d: u > v m; e: t v m > o")
    assert wb.soundness(tangled).sound
    assert wb.soundness(tangled, max_markings=3).sound is None
