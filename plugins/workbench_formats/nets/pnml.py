"""Petri nets in PNML (ISO/IEC 15909-2), with ProM's ways of writing silent transitions and a final marking."""

import re
from xml.etree.ElementTree import Element, SubElement

from workbench import Arc, File, InputError, Notes, PetriNet, Transition, reader, writer
from workbench_formats.xml_documents import has_root, read_tree, to_xml

SILENT = "$invisible$"


@reader(".pnml", recognises=has_root("pnml"))
def read_pnml(file: File) -> PetriNet:
    nets = read_tree(file, "pnml", "a PNML net").findall("net")
    if len(nets) != 1:
        raise InputError(f"{file.name} holds {len(nets)} nets; it must hold one.")
    try:
        return _net(nets[0])
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None


def _net(net: Element) -> PetriNet:
    nodes = [node for page in (net, *net.iter("page")) for node in page]
    aliases = {_id(node): _id(node, "ref") for node in nodes if node.tag.startswith("reference")}

    def resolved(element: Element, attribute: str) -> str:
        name = _id(element, attribute)
        for _ in aliases:
            if name not in aliases:
                break
            name = aliases[name]
        return name

    places = [node for node in nodes if node.tag == "place"]
    transitions = tuple(_transition(node) for node in nodes if node.tag == "transition")
    arc_nodes = (node for node in nodes if node.tag == "arc")
    arcs = tuple(Arc(resolved(arc, "source"), resolved(arc, "target"), _weight(arc)) for arc in arc_nodes)
    initial = {_id(place): _number(place, place.find("initialMarking"), 0) for place in places}
    notes: Notes = ()
    if markings := net.findall("finalmarkings/marking"):
        final = {resolved(place, "idref"): _number(place, place, 0) for place in markings[0].findall("place")}
        if len(markings) > 1:
            raise InputError(f"It has {len(markings)} final markings; a net here has one.")
    elif len(sinks := list(initial.keys() - {arc.source for arc in arcs})) == 1:
        final = {sinks[0]: 1}
        notes = (f"The net has no final marking; a token in its only sink, '{sinks[0]}', was taken as that.",)
    else:
        final, notes = {}, ("The net has no final marking; it is left empty.",)
    initial = {place: tokens for place, tokens in initial.items() if tokens}
    final = {place: tokens for place, tokens in final.items() if tokens}
    return PetriNet(tuple(map(_id, places)), transitions, arcs, initial, final, notes=notes)


def _transition(element: Element) -> Transition:
    silent = any(tool.get("activity") == SILENT for tool in element.findall("toolspecific"))
    name = element.find("name")
    label = _id(element) if name is None else _text(name)
    return Transition(_id(element), None if silent or not label else label)


def _weight(arc: Element) -> int:
    for kind in (*arc.findall("arctype"), *arc.findall("type")):
        if (name := (kind.get("value") or _text(kind)).strip()) not in ("normal", "regular", ""):
            id = arc.get("id")
            raise InputError(f"The arc '{id}' is of the type '{name}'; only ordinary arcs can be read.")
    return _number(arc, arc.find("inscription"), 1)


def _number(owner: Element, element: Element | None, default: int) -> int:
    text = "" if element is None else _text(element).strip().removeprefix("Default,")
    if text and not re.fullmatch("[0-9]{1,18}", text):
        id = owner.get("id") or owner.get("idref")
        raise InputError(f"The {owner.tag} '{id}' has '{text}' for a whole number.")
    return int(text or default)


def _text(element: Element) -> str:
    return element.findtext("text") or element.findtext("value") or ""


def _id(element: Element, attribute: str = "id") -> str:
    if not (value := element.get(attribute)):
        raise InputError(f"A <{element.tag}> has no '{attribute}'.")
    return value


@writer(".pnml", "application/xml")
def write_pnml(net: PetriNet) -> bytes:
    def label(parent: Element, tag: str, value: object, **attributes: str) -> None:
        SubElement(SubElement(parent, tag, attributes), "text").text = str(value)

    # Ids are unique in the whole document, so ours take a prefix that none of the net's begins with.
    prefix = "_"
    while any(name.startswith(prefix) for name in (*net.places, *net.consumes)):
        prefix += "_"
    root = Element("pnml", xmlns="http://www.pnml.org/version-2009/grammar/pnml")
    body = SubElement(root, "net", id=f"{prefix}net", type="http://www.pnml.org/version-2009/grammar/ptnet")
    page = SubElement(body, "page", id=f"{prefix}page")
    for place in net.places:
        element = SubElement(page, "place", id=place)
        label(element, "name", place)
        if place in net.initial:
            label(element, "initialMarking", net.initial[place])
    for transition in net.transitions:
        element = SubElement(page, "transition", id=transition.id)
        label(element, "name", transition.id if transition.label is None else transition.label)
        if transition.label is None:
            SubElement(element, "toolspecific", tool="ProM", version="6.4", activity=SILENT)
    for number, arc in enumerate(net.arcs, 1):
        element = SubElement(page, "arc", id=f"{prefix}arc{number}", source=arc.source, target=arc.target)
        if arc.weight > 1:
            label(element, "inscription", arc.weight)
    marking = SubElement(SubElement(body, "finalmarkings"), "marking")
    for place, tokens in net.final.items():
        label(marking, "place", tokens, idref=place)

    return to_xml(root)
