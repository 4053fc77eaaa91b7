"""Petri nets and their firing rule."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from workbench.errors import InputError, listing, suggestion
from workbench.plugin.result import Result
from workbench.storage.stored_types import stored
from workbench.view.blocks import Block, Edge, Facts, Graph, Node, Table

if TYPE_CHECKING:
    import networkx

Marking = Mapping[str, int]
"""The number of tokens in each place that has any."""


@stored("workbench.Transition")
@dataclass(frozen=True)
class Transition:
    """A transition. One without a label is silent."""

    id: str
    label: str | None


@stored("workbench.Arc")
@dataclass(frozen=True)
class Arc:
    """An arc from a place to a transition or from a transition to a place, by their ids."""

    source: str
    target: str
    weight: int = 1


@stored("workbench.PetriNet")
@dataclass(frozen=True)
class PetriNet(Result):
    """A labelled, weighted Petri net with an initial and a final marking.

    >>> net = PetriNet(("i", "o"), (Transition("t", "pay"),), (Arc("i", "t"), Arc("t", "o")), {"i": 1}, {"o": 1})
    >>> net.enabled(net.initial)
    ['t']
    >>> net.fire(net.initial, "t") == net.final
    True
    """

    noun: ClassVar[str] = "a Petri net"

    places: tuple[str, ...]
    transitions: tuple[Transition, ...]
    arcs: tuple[Arc, ...]
    initial: Marking
    final: Marking

    def __post_init__(self) -> None:
        places = set(self.places)
        ids = Counter([*self.places, *(transition.id for transition in self.transitions)])
        if repeated := [name for name, count in ids.items() if count > 1]:
            raise InputError(f"Several places or transitions have the id {listing(repeated)}.")
        for arc in self.arcs:
            which = f"The arc from '{arc.source}' to '{arc.target}'"
            if missing := [end for end in (arc.source, arc.target) if end not in ids]:
                raise InputError(f"{which} needs {listing(missing)}, which is no place or transition.")
            if (arc.source in places) == (arc.target in places):
                raise InputError(f"{which} must join a place and a transition.")
            if arc.weight < 1:
                raise InputError(f"{which} has the weight {arc.weight}; the least is 1.")
        for place, tokens in (*self.initial.items(), *self.final.items()):
            if place not in places or tokens < 1:
                raise InputError(
                    f"A marking puts {tokens} token(s) in '{place}'; it needs a place and 1 or more."
                )

    @cached_property
    def labels(self) -> Mapping[str, str | None]:
        """Each transition's label, by its id."""
        return {transition.id: transition.label for transition in self.transitions}

    @cached_property
    def consumes(self) -> Mapping[str, Marking]:
        """The tokens that each transition takes."""
        return self._tokens([(arc.target, arc.source, arc.weight) for arc in self.arcs])

    @cached_property
    def produces(self) -> Mapping[str, Marking]:
        """The tokens that each transition gives."""
        return self._tokens([(arc.source, arc.target, arc.weight) for arc in self.arcs])

    def _tokens(self, arcs: list[tuple[str, str, int]]) -> Mapping[str, Marking]:
        tokens: dict[str, Counter[str]] = {transition: Counter() for transition in self.labels}
        for transition, place, weight in arcs:
            if transition in tokens:
                tokens[transition][place] += weight
        return tokens

    def enabled(self, marking: Marking) -> list[str]:
        """Return the ids of the transitions that can fire in a marking."""
        return [transition for transition in self.consumes if not self._lacking(marking, transition)]

    def fire(self, marking: Marking, transition: str) -> Marking:
        """Return the marking after a transition, given by its id, has fired."""
        if transition not in self.consumes:
            hint = suggestion(transition, self.labels)
            raise InputError(f"No transition has the id '{transition}'. {hint}")
        if lacking := self._lacking(marking, transition):
            raise InputError(f"'{transition}' is not enabled: it lacks tokens in {listing(lacking)}.")
        after = Counter(marking)
        after.subtract(self.consumes[transition])
        after.update(self.produces[transition])
        return {place: tokens for place, tokens in after.items() if tokens}

    def _lacking(self, marking: Marking, transition: str) -> list[str]:
        needed = self.consumes[transition]
        return [place for place, tokens in needed.items() if marking.get(place, 0) < tokens]

    def disconnected(self) -> list[str]:
        """Return the places and transitions on no path of arcs from the initial marking to the final one."""
        entered = _reached(self.initial, ((arc.source, arc.target) for arc in self.arcs))
        left = _reached(self.final, ((arc.target, arc.source) for arc in self.arcs))
        return [id for id in (*self.places, *self.labels) if id not in entered or id not in left]

    def reachability_graph(self, limit: int = 100_000) -> "networkx.MultiDiGraph":
        """Return the reachable markings as a graph, or refuse if there are more than `limit`.

        Nodes are numbered from 0, the initial marking, and hold their `marking`. Edges are keyed by the id of
        their transition and hold its `label`.
        """
        import networkx

        graph = networkx.MultiDiGraph()
        graph.add_node(0, marking=dict(self.initial))
        numbers = {frozenset(self.initial.items()): 0}
        waiting = deque([(0, self.initial)])
        while waiting:
            source, marking = waiting.popleft()
            for transition in self.enabled(marking):
                after = self.fire(marking, transition)
                target = numbers.setdefault(frozenset(after.items()), len(numbers))
                if target >= limit:
                    raise InputError(
                        f"The net reaches more than the limit of {limit:,} markings. It may be unbounded; "
                        "if it is only large, raise the limit."
                    )
                if target not in graph:
                    graph.add_node(target, marking=after)
                    waiting.append((target, after))
                graph.add_edge(source, target, transition, label=self.labels[transition])
        return graph

    def to_networkx(self) -> "networkx.DiGraph":
        """Return the net as a graph: nodes by id with their `kind`, and edges with their `weight`."""
        import networkx

        graph = networkx.DiGraph()
        for place in self.places:
            initial, final = self.initial.get(place, 0), self.final.get(place, 0)
            graph.add_node(place, kind="place", initial=initial, final=final)
        for id, label in self.labels.items():
            graph.add_node(id, kind="transition", label=label)
            graph.add_weighted_edges_from((place, id, tokens) for place, tokens in self.consumes[id].items())
            graph.add_weighted_edges_from((id, place, tokens) for place, tokens in self.produces[id].items())
        return graph

    def content(self) -> Mapping[str, Any]:
        return {
            "places": [{"id": place} for place in self.places],
            "transitions": self.transitions,
            "arcs": self.arcs,
            "initial": self.initial,
            "final": self.final,
        }

    def view(self) -> list[Block]:
        facts = {"Places": len(self.places), "Transitions": len(self.transitions), "Arcs": len(self.arcs)}
        return [Facts(facts), self.picture(), self._table()]

    def picture(
        self, alerts: Mapping[str, tuple[str, float]] | None = None, title: str = "Petri net"
    ) -> Graph:
        """Return the net as a graph. `alerts` gives nodes, by id, a line of text and a shade of red."""
        nodes = {}
        for id in sorted(self.places, key=lambda place: place not in self.initial):
            tokens = self.initial.get(id, 0)
            nodes[id] = Node(id, "final" if id in self.final else "place", tokens=tokens, id=id)
        for id, label in self.labels.items():
            nodes[id] = Node(id, "silent", id=id) if label is None else Node(label, "transition", id=id)
        for id, (text, shade) in (alerts or {}).items():
            nodes[id] = replace(nodes[id], detail=text, alert=shade)
        position = {name: number for number, name in enumerate(nodes)}
        edges = [
            Edge(position[arc.source], position[arc.target], str(arc.weight) if arc.weight > 1 else "")
            for arc in self.arcs
        ]
        remedy = "Save the net as .pnml, or look at the log's simplified map."
        return Graph(title, list(nodes.values()), edges, direction="right", remedy=remedy, id="net")

    def _table(self) -> Table:
        def neighbours(tokens: Mapping[str, Marking]) -> pl.Series:
            names: dict[str, list[str]] = {place: [] for place in self.places}
            for id, label in self.labels.items():
                for place in tokens[id]:
                    names[place].append("τ" if label is None else label)
            return pl.Series(list(names.values()), dtype=pl.List(pl.String))

        columns = {"place": self.places, "from": neighbours(self.produces), "to": neighbours(self.consumes)}
        rows = pl.DataFrame(columns, schema_overrides={"place": pl.String})
        return Table("Places", rows, id="places", roles=dict.fromkeys(columns, "text"))


def _reached(first: Iterable[str], arcs: Iterable[tuple[str, str]]) -> set[str]:
    onward = defaultdict(set)
    for source, target in arcs:
        onward[source].add(target)
    reached, frontier = set[str](), set(first)
    while frontier:
        reached |= frontier
        frontier = {target for source in frontier for target in onward[source]} - reached
    return reached
