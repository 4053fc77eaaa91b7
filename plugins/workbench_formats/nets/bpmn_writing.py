"""A process tree as a BPMN 2.0 diagram. Its blocks nest, so each is laid out alone and moved into its parent."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from math import ceil
from xml.etree.ElementTree import Element, SubElement

from workbench import ProcessTree, writer
from workbench_formats.xml_documents import to_xml

GAP, ROW_GAP, MARGIN = 40, 24, 160
NAMESPACES = {
    "xmlns": "http://www.omg.org/spec/BPMN/20100524/MODEL",
    "xmlns:bpmndi": "http://www.omg.org/spec/BPMN/20100524/DI",
    "xmlns:dc": "http://www.omg.org/spec/DD/20100524/DC",
    "xmlns:di": "http://www.omg.org/spec/DD/20100524/DI",
}


@dataclass(eq=False)
class _Shape:
    kind: str
    width: int
    height: int
    attributes: dict[str, str] = field(default_factory=dict)
    x: int = 0
    y: int = 0
    """Of its centre."""


@dataclass
class _Flow:
    source: _Shape
    target: _Shape
    level: _Shape | None = None
    """A point at whose height it runs, where it passes a silent step."""


@dataclass
class _Block:
    """It reaches from x = 0 to `width`, and is entered and left at y = 0. A silent one has a point for a shape."""

    shapes: list[_Shape]
    flows: list[_Flow]
    first: _Shape
    last: _Shape
    width: int

    @property
    def is_silent(self) -> bool:
        return not self.first.kind

    def take(self, other: "_Block", x: int, y: int, *, backwards: bool = False) -> None:
        for shape in other.shapes:
            shape.x, shape.y = x + (other.width - shape.x if backwards else shape.x), y + shape.y
        self.shapes += other.shapes
        self.flows += other.flows

    def join(self, source: _Shape, branch: "_Block", target: _Shape) -> None:
        if branch.is_silent:
            self.flows.append(_Flow(source, target, branch.first))
        else:
            self.flows += [_Flow(source, branch.first), _Flow(branch.last, target)]


@writer(".bpmn", "application/xml")
def write_bpmn(tree: ProcessTree) -> bytes:
    whole = _in_a_row([_single("startEvent", 36, 36), _block(tree), _single("endEvent", 36, 36)])
    top = min(shape.y - shape.height // 2 for shape in whole.shapes)
    for shape in whole.shapes:
        shape.x, shape.y = shape.x + MARGIN, shape.y - top + MARGIN
    numbers = count(1)
    ids = {shape: f"{shape.kind}_{next(numbers)}" for shape in whole.shapes if shape.kind}

    root = Element("definitions", NAMESPACES, id="definitions", targetNamespace="urn:process-workbench")
    process = SubElement(root, "process", id="process", isExecutable="false")
    diagram = SubElement(root, "bpmndi:BPMNDiagram", id="diagram")
    plane = SubElement(diagram, "bpmndi:BPMNPlane", id="plane", bpmnElement="process")
    elements = {shape: SubElement(process, shape.kind, shape.attributes, id=id) for shape, id in ids.items()}
    for shape, id in ids.items():
        marked = {"isMarkerVisible": "true"} if shape.kind == "exclusiveGateway" else {}
        drawn = SubElement(plane, "bpmndi:BPMNShape", marked, id=f"{id}_shape", bpmnElement=id)
        x, y = shape.x - shape.width // 2, shape.y - shape.height // 2
        SubElement(drawn, "dc:Bounds", x=str(x), y=str(y), width=str(shape.width), height=str(shape.height))
    flows = {f"flow_{next(numbers)}": flow for flow in whole.flows}
    for id, flow in flows.items():
        SubElement(process, "sequenceFlow", id=id, sourceRef=ids[flow.source], targetRef=ids[flow.target])
        SubElement(elements[flow.target], "incoming").text = id
        edge = SubElement(plane, "bpmndi:BPMNEdge", id=f"{id}_edge", bpmnElement=id)
        for x, y in _route(flow):
            SubElement(edge, "di:waypoint", x=str(x), y=str(y))
    for id, flow in flows.items():  # The schema wants these after the incoming ones.
        SubElement(elements[flow.source], "outgoing").text = id
    return to_xml(root)


def _block(tree: ProcessTree) -> _Block:
    if tree.operator is None:
        if tree.label is None:
            return _single("", 0, 0)
        lines = ceil(len(tree.label) / 15)
        return _single("task", 120, max(60, 16 * lines + 12), name=tree.label)
    children = list(map(_block, tree.children))
    if tree.operator == "sequence":
        return _in_a_row(children)

    kind = "parallelGateway" if tree.operator == "parallel" else "exclusiveGateway"
    is_loop, inner = tree.operator == "loop", max(child.width for child in children)
    directions = ("Converging", "Diverging") if is_loop else ("Diverging", "Converging")
    left, right = (_Shape(kind, 40, 40, {"gatewayDirection": direction}) for direction in directions)
    block = _Block([left, right], [], left, right, inner + 2 * (GAP + 40))
    left.x, right.x, bottom = 20, block.width - 20, None
    for number, child in enumerate(children):
        above, below = (max(sign * shape.y + shape.height // 2 for shape in child.shapes) for sign in (-1, 1))
        y = 0 if bottom is None else bottom + ROW_GAP + above
        bottom, goes_back = y + (max(below, 20) if y == 0 else below), is_loop and number > 0
        block.take(child, (block.width - child.width) // 2, y, backwards=goes_back)
        block.join(right if goes_back else left, child, left if goes_back else right)
    return block


def _single(kind: str, width: int, height: int, **attributes: str) -> _Block:
    shape = _Shape(kind, width, height, attributes, width // 2)
    return _Block([shape], [], shape, shape, width)


def _in_a_row(blocks: list[_Block]) -> _Block:
    row, *rest = [block for block in blocks if not block.is_silent] or blocks[:1]
    for block in rest:
        row.take(block, row.width + GAP, 0)
        row.flows.append(_Flow(row.last, block.first))
        row.last, row.width = block.last, row.width + GAP + block.width
    return row


def _route(flow: _Flow) -> Iterator[tuple[int, int]]:
    """Yield a flow's corners. It runs level at the height of its lower end, and reaches a higher end from below."""
    y = flow.level.y if flow.level else max(flow.source.y, flow.target.y)
    for shape, other in ((flow.source, flow.target), (flow.target, flow.source)):
        side = shape.width // 2 * (1 if other.x > shape.x else -1)
        from_below = [(shape.x, shape.y + shape.height // 2), (shape.x, y)]
        points = [(shape.x + side, y)] if shape.y == y else from_below
        yield from points if shape is flow.source else reversed(points)
