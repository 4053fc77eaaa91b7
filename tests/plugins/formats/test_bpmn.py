from itertools import combinations
from xml.etree import ElementTree

import pytest

import workbench as wb
from sample_logs import AWKWARD_NAMES, one_case
from sample_models import net_language, random_tree


def bpmn(nodes, flows):
    arrows = "".join(
        f'<b:sequenceFlow id="f{at}" sourceRef="{flow[0]}" targetRef="{flow[1]}"/>'
        for at, flow in enumerate(flows.split())
    )
    body = '<b:startEvent id="s"/><b:endEvent id="e"/>'
    body += '<b:userTask id="a" name="Check&#10;order "/><b:task id="b" name="b"/>'
    process = f'<b:process id="p"><b:laneSet/>{body}{nodes}{arrows}</b:process>'
    return f'<b:definitions xmlns:b="urn:x">{process}</b:definitions>'


A = "Check order"


@pytest.mark.parametrize(
    ("nodes", "flows", "traces", "sound"),
    [
        ("", "sa ab be", {(A, "b")}, True),
        ('<b:exclusiveGateway id="x"/>', "sx xa xb ab be", {(A, "b"), ("b",)}, True),
        ('<b:parallelGateway id="j"/>', "sa sb aj bj je", {(A, "b"), ("b", A)}, True),
        ('<b:parallelGateway id="x"/><b:endEvent id="f"/>', "sx xa xb ae bf", {(A, "b"), ("b", A)}, False),
        ('<b:exclusiveGateway id="x"/><b:parallelGateway id="j"/>', "sx xa xb aj bj je", set(), False),
    ],
)
def test_gateways_and_implicit_splits_and_joins_mean_what_the_standard_says(
    nodes, flows, traces, sound, write
):
    net = wb.read_net(write("model.bpmn", bpmn(nodes, flows)))
    assert (net_language(net, 3), wb.soundness(net).sound) == (traces, sound)


@pytest.mark.parametrize(
    ("nodes", "said"),
    [
        ('<b:inclusiveGateway id="x" name="Which?"/>', "inclusiveGateway 'Which\\?'"),
        ('<b:subProcess id="x"/><b:boundaryEvent id="y"/>', "subProcess 'x', boundaryEvent 'y'"),
        (
            '<b:endEvent id="x"><b:terminateEventDefinition/></b:endEvent>',
            "terminateEventDefinition in endEvent",
        ),
        (
            '<b:task id="x"><b:standardLoopCharacteristics/></b:task>',
            "standardLoopCharacteristics in task 'x'",
        ),
        ('<b:task id="x" name="Forgotten"/>', "No flow leads to the task 'Forgotten'"),
        ('<b:sequenceFlow id="x" sourceRef="a"/>', "'x' is not connected"),
    ],
)
def test_any_other_construct_is_named_and_refused(nodes, said, write):
    with pytest.raises(wb.InputError, match=said):
        wb.read_net(write("model.bpmn", bpmn(nodes, "sa ab be")))


def test_names_survive(tmp_path):
    net = wb.read_net(wb.inductive(one_case(AWKWARD_NAMES)).save(tmp_path / "model.bpmn"))
    assert [transition.label for transition in net.transitions] == AWKWARD_NAMES


def test_no_shape_overlaps_another_and_no_flow_crosses_one(tmp_path):
    def overlap(one, other):
        return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]

    for seed in range(80):
        root = ElementTree.parse(random_tree(seed, 12).save(tmp_path / "model.bpmn"))
        boxes = [
            [int(bounds.get(name)) for name in ("x", "y", "width", "height")]
            for bounds in root.iterfind(".//{*}Bounds")
        ]
        boxes = [(x, y, x + width, y + height) for x, y, width, height in boxes]
        assert not any(overlap(*pair) for pair in combinations(boxes, 2))
        for edge in root.iterfind(".//{*}BPMNEdge"):
            xs, ys = ([int(point.get(axis)) for point in edge] for axis in "xy")
            for at in range(len(xs) - 1):
                (left, right), (top, bottom) = sorted(xs[at : at + 2]), sorted(ys[at : at + 2])
                assert left == right or top == bottom
                assert not any(overlap((left, top, right, bottom), box) for box in boxes)
