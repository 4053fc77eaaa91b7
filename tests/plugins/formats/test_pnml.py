from collections import Counter

import pm4py
import pytest
from pm4py.objects.petri_net.semantics import ClassicSemantics

import workbench as wb
from sample_logs import AWKWARD_NAMES, TEXTBOOK, one_case

WEIGHTED = wb.PetriNet(
    ("in", "pile", "out"),
    (wb.Transition("cut", "Cut"), wb.Transition("skip", None), wb.Transition("again", "Cut")),
    (
        wb.Arc("in", "cut"),
        wb.Arc("cut", "pile", 3),
        wb.Arc("pile", "skip", 2),
        wb.Arc("skip", "out"),
        wb.Arc("pile", "again"),
        wb.Arc("again", "out"),
    ),
    {"in": 2},
    {"out": 4},
)
NETS = [wb.alpha(TEXTBOOK), wb.alpha(one_case(AWKWARD_NAMES)), WEIGHTED]


def behaviour_in_pm4py(path):
    """Return every firing between reachable markings, and the final marking, as pm4py sees them."""
    net, initial, final = pm4py.read_pnml(str(path))
    semantics, firings, seen, waiting = ClassicSemantics(), Counter(), {initial}, [initial]

    def named(marking):
        return frozenset((place.name, tokens) for place, tokens in marking.items())

    while waiting:
        marking = waiting.pop()
        for transition in semantics.enabled_transitions(net, marking):
            after = semantics.execute(transition, net, marking)
            firings[named(marking), transition.label, named(after)] += 1
            if after not in seen:
                seen.add(after)
                waiting.append(after)
    return firings, dict(named(final))


def behaviour(net):
    graph = net.reachability_graph()
    marking = {node: frozenset(tokens.items()) for node, tokens in graph.nodes(data="marking")}
    return Counter((marking[a], label, marking[b]) for a, b, label in graph.edges(data="label")), net.final


@pytest.mark.parametrize("net", NETS)
def test_pm4py_loads_our_nets_with_the_same_behaviour(net, tmp_path):
    assert behaviour_in_pm4py(net.save(tmp_path / "net.pnml")) == behaviour(net)


@pytest.mark.parametrize("net", NETS)
def test_a_saved_net_reads_back_the_same(net, tmp_path):
    again = wb.read_net(net.save(tmp_path / "net.pnml"))
    assert again == wb.PetriNet(net.places, net.transitions, net.arcs, net.initial, net.final)


@pytest.mark.parametrize("name", ["running-example", "sepsis", "a12", "roadtraffic_prom", "helpdesk"])
def test_other_tools_nets_behave_as_in_pm4py(data, name):
    path = data / "models" / f"{name}.pnml"
    assert behaviour(wb.read_net(path)) == behaviour_in_pm4py(path)


@pytest.mark.parametrize(
    ("arc", "said"),
    [
        ('<arc id="a" source="p" target="gone"/>', "'gone', which is no place or transition"),
        ('<arc id="a" source="p" target="p"/>', "must join a place and a transition"),
        ('<arc id="a" source="p"/>', "has no 'target'"),
        ('<arc id="a" source="p" target="t"><arctype><text>inhibitor</text></arctype></arc>', "'inhibitor'"),
        ('<arc id="a" source="p" target="t"><inscription><text>x</text></inscription></arc>', "whole number"),
        ('<place id="t"/>', "have the id 't'"),
    ],
)
def test_a_bad_net_is_refused_with_its_cause(write, arc, said):
    with pytest.raises(wb.InputError, match=said):
        wb.read_net(write("bad.pnml", f'<pnml><net><place id="p"/><transition id="t"/>{arc}</net></pnml>'))


def test_a_name_that_xml_cannot_hold_is_refused(tmp_path):
    with pytest.raises(wb.InputError, match="control character"):
        wb.alpha(one_case(["bell\a"])).save(tmp_path / "net.pnml")
    assert not list(tmp_path.iterdir())
