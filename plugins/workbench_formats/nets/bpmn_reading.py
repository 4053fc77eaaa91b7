"""BPMN 2.0 as a Petri net: tasks, start and end events, and exclusive and parallel gateways."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from workbench import Arc, File, InputError, PetriNet, Transition, reader
from workbench.toolkit import reduced
from workbench_formats.xml_documents import has_root, read_tree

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
MARKS = ("EventDefinition", "LoopCharacteristics")
TRIGGERS = {"startEvent": ("message", "timer", "signal", "conditional"), "endEvent": ("message", "signal")}
"""Why a case starts, or who hears of its end, has none either."""


@reader(".bpmn", ".bpmn2", recognises=has_root("definitions"))
def read_bpmn(file: File) -> PetriNet:
    root = read_tree(file, "definitions", "a BPMN model")
    processes = [pool for pool in root.findall("process") if any(child.tag not in REMARKS for child in pool)]
    if len(processes) != 1:
        count = len(processes)
        raise InputError(f"{file.name} holds {count} processes (pools with contents); it must hold one.")
    if unsupported := list(dict.fromkeys(_unsupported(processes[0]))):
        raise InputError(
            f"{file.name} has what cannot be read as a net: {', '.join(unsupported[:12])}. Only tasks, start and end "
            "events, and exclusive and parallel gateways can."
        )
    try:
        return _with_many_ends(reduced(_net(processes[0])))
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None


def _unsupported(process: Element) -> Iterator[str]:
    """Yield the names of what a Petri net cannot express."""
    kinds = {element.get("id"): element.tag for element in process}
    sources = [flow.get("sourceRef") for flow in process.findall("sequenceFlow")]
    for element in process:
        named = f"{element.tag} '{_name(element) or element.get('id')}'"
        if element.tag == "sequenceFlow":
            source, is_conditional = element.get("sourceRef"), element.find("conditionExpression") is not None
            if is_conditional and kinds.get(source) in TASKS and sources.count(source) > 1:
                yield f"conditional {named} out of a task"
        elif element.tag in NODES:
            allowed = [f"{trigger}EventDefinition" for trigger in TRIGGERS.get(element.tag, ())]
            for child in element:
                if child.tag.endswith(MARKS) and child.tag not in allowed:
                    yield f"{child.tag} in {named}"
        elif element.tag not in REMARKS:
            yield named


def _net(process: Element) -> PetriNet:
    """Return a net with a place for each flow. A parallel gateway waits for all its flows, any other node for one."""
    nodes = {node.get("id", ""): node for node in process if node.tag in NODES}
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
        node = nodes[unfed[0]]
        raise InputError(f"No flow leads to the {node.tag} '{_name(node) or unfed[0]}'.")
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
    """Return a net whose case is over when all its parallel branches have reached their own ends."""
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
    transitions = (*net.transitions, Transition("ends", None))
    return PetriNet(net.places, transitions, net.arcs + arcs, net.initial, net.final, notes=(note,))


def _name(element: Element) -> str:
    """Return an element's name without the line breaks that make it fit its box."""
    return re.sub(r"\s*[\r\n]\s*", " ", element.get("name", "")).strip()
