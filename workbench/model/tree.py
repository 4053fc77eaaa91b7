"""Process trees: models that are sound by construction."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any, ClassVar, Literal

from workbench.errors import InputError
from workbench.model.net import Arc, PetriNet, Transition
from workbench.model.reduction import reduced
from workbench.plugin.result import Result
from workbench.storage.stored_types import stored
from workbench.view.blocks import Block, Edge, Facts, Graph, Node, Note

Operator = Literal["sequence", "choice", "parallel", "loop"]

SYMBOLS: dict[Operator, str] = {"sequence": "→", "choice": "×", "parallel": "∧", "loop": "↺"}
LEGEND = (
    "→ in this order; × one of these; ∧ all, in any order; ↺ the first, and again after any other; τ nothing."
)


@stored("workbench.ProcessTree")
@dataclass(frozen=True, repr=False)
class ProcessTree(Result):
    """An operator over children or, without one, a leaf: an activity, or silent if it has no label.

    >>> a, b = ProcessTree(label="a"), ProcessTree(label="b")
    >>> ProcessTree("sequence", (a, ProcessTree("choice", (b, ProcessTree()))))
    →('a', ×('b', τ))
    """

    noun: ClassVar[str] = "a process tree"

    operator: Operator | None = None
    children: tuple["ProcessTree", ...] = ()
    label: str | None = None

    def __post_init__(self) -> None:
        least = 2 if self.operator == "loop" else 1
        is_operator = self.operator in SYMBOLS and len(self.children) >= least and self.label is None
        if not is_operator and (self.operator or self.children):
            operators = ", ".join(SYMBOLS)
            raise InputError(f"A tree is a leaf, or one of {operators} over children; a loop needs two.")

    def __repr__(self) -> str:
        if self.operator:
            return f"{SYMBOLS[self.operator]}({', '.join(map(ProcessTree.__repr__, self.children))})"
        return "τ" if self.label is None else repr(self.label)

    def nodes(self) -> Iterator["ProcessTree"]:
        """Yield the tree and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.nodes()

    def to_net(self) -> PetriNet:
        """Return a sound workflow net with the same traces, and few silent transitions."""
        numbers, places = count(1), ["source", "sink"]
        transitions: list[Transition] = []
        arcs: list[Arc] = []

        def new_places(many: int) -> list[str]:
            places.extend(f"p{next(numbers)}" for _ in range(many))
            return places[len(places) - many :]

        def connect(inputs: list[str], outputs: list[str], label: str | None = None) -> None:
            id = f"t{len(transitions) + 1}"
            transitions.append(Transition(id, label))
            arcs.extend([*(Arc(place, id) for place in inputs), *(Arc(id, place) for place in outputs)])

        def build(tree: ProcessTree, source: str, sink: str) -> None:
            size = len(tree.children)
            match tree.operator:
                case None:
                    ends = []
                    connect([source], [sink], tree.label)
                case "sequence":
                    ends = list(pairwise([source, *new_places(size - 1), sink]))
                case "choice":
                    ends = [(source, sink)] * size
                case "parallel":
                    firsts, lasts = new_places(size), new_places(size)
                    ends = list(zip(firsts, lasts, strict=True))
                    connect([source], firsts)
                    connect(lasts, [sink])
                case "loop":
                    before, after = new_places(2)
                    ends = [(before, after), *[(after, before)] * (size - 1)]
                    connect([source], [before])
                    connect([after], [sink])
            for child, (first, last) in zip(tree.children, ends, strict=True):
                build(child, first, last)

        build(self, "source", "sink")
        markings = {"source": 1}, {"sink": 1}
        return reduced(PetriNet(tuple(places), tuple(transitions), tuple(arcs), *markings, notes=self.notes))

    def content(self) -> Mapping[str, Any]:
        def nested(tree: ProcessTree) -> dict[str, Any]:
            if tree.operator is None:
                return {"label": tree.label}
            return {"operator": tree.operator, "children": list(map(nested, tree.children))}

        return {"text": ProcessTree.__repr__(self), "tree": nested(self), **self.to_net().content()}

    def view(self) -> list[Block]:
        nodes: list[Node] = []
        edges: list[Edge] = []

        def add(tree: ProcessTree) -> int:
            position = len(nodes)
            leaf = Node("τ", "operator") if tree.label is None else Node(tree.label)
            nodes.append(Node(SYMBOLS[tree.operator], "operator") if tree.operator else leaf)
            edges.extend([Edge(position, add(child)) for child in tree.children])
            return position

        add(self)
        facts = {"Activities": len({node.label for node in self.nodes()} - {None}), "Nodes": len(nodes)}
        caption, remedy = f"From the top: {LEGEND}", "Save it as .bpmn or .pnml."
        picture = Graph("Process tree", nodes, edges, "right", caption, remedy, id="tree")
        return [Facts(facts), picture, Note(ProcessTree.__repr__(self))]
