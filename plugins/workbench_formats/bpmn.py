"""BPMN 2.0 as a Petri net: tasks, start and end events, and exclusive and parallel gateways."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from workbench import Arc, File, InputError, PetriNet, Transition, reader
from workbench.toolkit import reduced
from workbench_formats.markup import has_root, read_tree

TASKS = {
    "task",
    *(f"{kind}Task" for kind in ("user", "service", "manual", "script", "send", "receive", "businessRule")),
}
NODES = {*TASKS, "startEvent", "endEvent", "exclusiveGateway", "parallelGateway"}
REMARKS = {
    *("documentation", "extensionElements", "laneSet", "textAnnotation", "association", "group", "property"),
    *("dataObject", "dataObjectReference", "dataStoreReference", "ioSpecification", "auditing", "monitoring"),
}
"""What has no bearing on the order of the tasks."""
TRIGGERS = {"startEvent": ("message", "timer", "signal", "conditional"), "endEvent": ("message", "signal")}
"""Why a case starts, or who hears of its end, has none either."""


@reader(".bpmn", ".bpmn2", recognises=has_root("definitions"))
def read_bpmn(file: File) -> PetriNet:
    root = read_tree(file, "definitions", "a BPMN model")
    processes = [each for each in root.findall("process") if any(child.tag not in REMARKS for child in each)]
    if len(processes) != 1:
        raise InputError(
            f"{file.name} holds {len(processes)} processes (pools with contents); it must hold one."
        )
    if foreign := list(dict.fromkeys(_foreign(processes[0]))):
        raise InputError(
            f"{file.name} has what cannot be read as a net: {', '.join(foreign[:12])}. Only tasks, start and end "
            "events, and exclusive and parallel gateways can."
        )
    try:
        return _with_many_ends(reduced(_net(processes[0])))
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None


def _foreign(process: Element) -> Iterator[str]:
    kinds = {each.get("id"): each.tag for each in process}
    sources = [each.get("sourceRef") for each in process.findall("sequenceFlow")]
    for each in process:
        named = f"{each.tag} '{_name(each) or each.get('id')}'"
        if each.tag == "sequenceFlow":
            source = each.get("sourceRef")
            if (
                each.find("conditionExpression") is not None
                and kinds.get(source) in TASKS
                and sources.count(source) > 1
            ):
                yield f"conditional {named} out of a task"
        elif each.tag in NODES:
            allowed = [f"{trigger}EventDefinition" for trigger in TRIGGERS.get(each.tag, ())]
            marks = (
                child.tag for child in each if child.tag.endswith(("EventDefinition", "LoopCharacteristics"))
            )
            yield from (f"{mark} in {named}" for mark in marks if mark not in allowed)
        elif each.tag not in REMARKS:
            yield named


def _net(process: Element) -> PetriNet:
    """Each flow is a place. A parallel gateway waits for all its flows, and any other node for one of them."""
    nodes = {each.get("id", ""): each for each in process if each.tag in NODES}
    incoming: dict[str, list[str]] = {id: [] for id in nodes}
    outgoing: dict[str, list[str]] = {id: [] for id in nodes}
    places = ["source", "sink"]
    for flow in process.findall("sequenceFlow"):
        if not {flow.get("sourceRef"), flow.get("targetRef")} <= nodes.keys():
            raise InputError(f"The flow '{flow.get('id')}' is not connected at both ends.")
        places.append(f"p{len(places) - 1}")
        outgoing[flow.attrib["sourceRef"]].append(places[-1])
        incoming[flow.attrib["targetRef"]].append(places[-1])
    transitions: list[Transition] = []
    arcs: list[Arc] = []

    def connect(inputs: list[str], outputs: list[str], label: str | None = None) -> None:
        transitions.append(Transition(id := f"t{len(transitions) + 1}", label))
        arcs.extend([*(Arc(place, id) for place in inputs), *(Arc(id, place) for place in outputs)])

    has_start = any(node.tag == "startEvent" for node in nodes.values())
    unfed = [id for id, node in nodes.items() if not incoming[id] and node.tag != "startEvent"]
    if unfed and (has_start or len(unfed) > 1):
        raise InputError(
            f"No flow leads to the {nodes[unfed[0]].tag} '{_name(nodes[unfed[0]]) or unfed[0]}'."
        )
    for id, node in nodes.items():
        inputs, outputs = incoming[id] or ["source"], outgoing[id] or ["sink"]
        if node.tag == "parallelGateway":
            connect(inputs, outputs)
            continue
        places.append(arrived := f"p{len(places) - 1}")
        for place in inputs:
            connect([place], [arrived])
        for targets in [[place] for place in outputs] if node.tag == "exclusiveGateway" else [outputs]:
            connect([arrived], targets, (_name(node) or id) if node.tag in TASKS else None)
    return PetriNet(tuple(places), tuple(transitions), tuple(arcs), {"source": 1}, {"sink": 1})


def _with_many_ends(net: PetriNet) -> PetriNet:
    """Parallel branches may each have their own end, and a case is over when all have ended."""
    enders = [id for id, outputs in net.produces.items() if "sink" in outputs]
    if len(enders) < 2 or all(sum(outputs.values()) < 2 for outputs in net.produces.values()):
        return net
    try:
        markings = [marking for _, marking in net.reachability_graph(20_000).nodes("marking")]
    except InputError:
        return net
    if all(marking.get("sink", 0) < 2 for marking in markings):
        return net
    arcs = Arc("sink", "ends", 2), Arc("ends", "sink")
    note = "Several branches of a case reach an end, so a silent transition joins their tokens."
    return PetriNet(
        net.places,
        (*net.transitions, Transition("ends", None)),
        net.arcs + arcs,
        net.initial,
        net.final,
        notes=(note,),
    )


def _name(element: Element) -> str:
    """Editors break a name's lines to fit its box."""
    return re.sub(r"\s*[\r\n]\s*", " ", element.get("name", "")).strip()
