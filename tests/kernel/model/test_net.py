import networkx as nx
import pytest

import workbench as wb
from sample_logs import TEXTBOOK


def test_the_textbook_net_runs_exactly_the_logs_traces():
    net = wb.alpha(TEXTBOOK)
    graph = net.reachability_graph()
    (final,) = (node for node, marking in graph.nodes(data="marking") if marking == net.final)
    runs = {
        "".join(graph.edges[edge]["label"] for edge in way)
        for way in nx.all_simple_edge_paths(graph, 0, final)
    }
    assert runs == {"abcd", "acbd", "aed"}
    assert len(graph) == 6


def test_weights_count_when_enabling_and_firing():
    net = wb.PetriNet(
        ("i", "o"), (wb.Transition("t", "a"),), (wb.Arc("i", "t", 2), wb.Arc("t", "o", 3)), {"i": 3}, {}
    )
    after = net.fire(net.initial, "t")
    assert (net.enabled(net.initial), after, net.enabled(after)) == (["t"], {"i": 1, "o": 3}, [])
    with pytest.raises(wb.InputError, match="lacks tokens in 'i'"):
        net.fire(after, "t")
    assert dict(net.to_networkx().edges) == {("i", "t"): {"weight": 2}, ("t", "o"): {"weight": 3}}


def test_an_unbounded_net_stops_at_the_limit():
    net = wb.PetriNet(("pile",), (wb.Transition("t", "add"),), (wb.Arc("t", "pile"),), {}, {})
    with pytest.raises(wb.InputError, match="limit of 50 markings"):
        net.reachability_graph(limit=50)


def test_a_nets_json_has_the_documented_shape():
    net = wb.alpha("[<a>]").to_dict()
    assert net["places"] == [{"id": "source"}, {"id": "sink"}]
    assert net["transitions"] == [{"id": "t1", "label": "a"}]
    assert net["arcs"][0] == {"source": "source", "target": "t1", "weight": 1}
    assert (net["initial"], net["final"]) == ({"source": 1}, {"sink": 1})
