"""Whether a workflow net can always finish cleanly, and has a use for each transition (van der Aalst, 1997)."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np
from annotated_types import Interval

from workbench import Block, Facts, Note, PetriNet, Result, Transition, analyser, stored
from workbench.toolkit import listing, reduced

if TYPE_CHECKING:
    from workbench_conformance.kernels.reachability import StateSpace

MAX_MARKINGS = 4_000_000
GLANCE = 4096


@stored("workbench_conformance.Problem")
@dataclass(frozen=True)
class Problem:
    kind: str
    message: str
    witness: tuple[str, ...] = ()
    """The ids of the transitions that show it when fired from the initial marking, where a run can."""
    nodes: tuple[str, ...] = ()
    """The places and transitions at fault."""


@stored("workbench_conformance.Soundness")
@dataclass(frozen=True, eq=False)
class Soundness(Result):
    """`sound` is None where the net was too large to tell."""

    sound: bool | None
    witness: tuple[str, ...] | None
    """That of the first problem that has one."""
    problems: tuple[Problem, ...]
    net: PetriNet

    def content(self) -> dict[str, object]:
        return {"sound": self.sound, "witness": self.witness, "problems": self.problems}

    def view(self) -> list[Block]:
        alerts = {node: ("", 1.0) for each in self.problems for node in each.nodes}
        facts = Facts({"Sound": "unknown" if self.sound is None else self.sound})
        return [facts, *(Note(each.message) for each in self.problems), self.net.picture(alerts)]


@analyser
def soundness(
    net: PetriNet, *, max_markings: Annotated[int, Interval(ge=2, le=50_000_000)] = MAX_MARKINGS
) -> Soundness:
    """Check that every case can finish, that nothing is left over when it does, and that every transition can fire.

    Args:
        net: A model: PNML, BPMN, or the result of discover.
        max_markings: How many markings to look at, where the net's structure does not prove it sound.
    """
    net = PetriNet(net.places, net.transitions, net.arcs, net.initial, net.final)
    problems = list(_faults_of_shape(net))
    if not problems and _reduces_to_one_step(net):
        return Soundness(True, None, (), net)
    space = _explore(net, max_markings)
    problems += _faults_of_behaviour(net, space)
    is_cut_short = not space.complete and space.covered is None
    notes = (
        f"Only the first {len(space.tokens):,} markings were looked at; that is the limit.",
    ) * is_cut_short
    witness = next((each.witness for each in problems if each.witness), () if problems else None)
    return Soundness(
        False if problems else space.complete or None, witness, tuple(problems), net, notes=notes
    )


def unboundedness(net: PetriNet) -> str | None:
    """Say how a net is unbounded, if a glance at its first markings shows that."""
    space = _explore(net, GLANCE)
    return None if space.covered is None else _pump(net, space, space.covered).message


def _faults_of_shape(net: PetriNet) -> Iterator[Problem]:
    def fault(message: str, nodes: Sequence[str]) -> Problem:
        return Problem("not a workflow net", f"It is not a workflow net: {message}.", nodes=tuple(nodes))

    forwards: dict[str, list[str]] = {name: [] for name in (*net.places, *net.consumes)}
    backwards: dict[str, list[str]] = {name: [] for name in forwards}
    for arc in net.arcs:
        forwards[arc.source].append(arc.target)
        backwards[arc.target].append(arc.source)
    for what, marking, inwards in (("initial", net.initial, backwards), ("final", net.final, forwards)):
        rims, side = (
            [place for place in net.places if not inwards[place]],
            "into" if what == "initial" else "out of",
        )
        if len(rims) != 1:
            yield fault(f"one place must be without arcs {side} it, and {len(rims)} are", rims)
        elif marking != {rims[0]: 1}:
            yield fault(f"its {what} marking must be one token in '{rims[0]}'", rims)
    on_a_way = _reached(list(net.initial), forwards) & _reached(list(net.final), backwards)
    if net.initial and net.final and (astray := [name for name in forwards if name not in on_a_way]):
        yield fault(f"no path from the start to the end leads through {listing(_names(net, astray))}", astray)


def _reached(frontier: list[str], neighbours: dict[str, list[str]]) -> set[str]:
    reached = set(frontier)
    while frontier:
        new = set(neighbours[frontier.pop()]) - reached
        reached |= new
        frontier += new
    return reached


def _reduces_to_one_step(net: PetriNet) -> bool:
    """The reduction rules keep soundness. They take any net of nested blocks apart, however many markings it has."""
    rest = reduced(
        dataclasses.replace(net, transitions=tuple(Transition(each.id, None) for each in net.transitions))
    )
    return (len(rest.places), len(rest.transitions), [arc.weight for arc in rest.arcs]) == (2, 1, [1, 1])


def _explore(net: PetriNet, most: int) -> "StateSpace":
    from workbench_conformance.kernels.markings import wire
    from workbench_conformance.kernels.reachability import explore

    return explore(net, wire(net, [each.label for each in net.transitions if each.label is not None]), most)


def _faults_of_behaviour(net: PetriNet, space: "StateSpace") -> Iterator[Problem]:
    from workbench_conformance.kernels.markings import as_tokens
    from workbench_conformance.kernels.reachability import spread_back

    def shown(kind: str, sentence: str, markings: np.ndarray) -> Iterator[Problem]:
        for marking in np.flatnonzero(markings)[:1]:
            way, places = (
                _way(net, space, marking),
                tuple(net.places[at] for at in np.flatnonzero(space.tokens[marking])),
            )
            yield Problem(
                kind,
                f"{_after(net, way)}, {sentence}, with tokens in {listing(places) or 'no place'}.",
                way,
                places,
            )

    if space.covered is not None:
        yield _pump(net, space, space.covered)
    final = as_tokens(net, net.final)
    has_final = np.asarray((space.tokens[:, final > 0] >= final[final > 0]).all(axis=1)) & bool(net.final)
    is_final = has_final & (space.tokens.sum(axis=1, dtype=np.int32) == final.sum())
    is_stuck = np.diff(space.start) == 0
    yield from shown(
        "deadlock", "nothing can fire and the case is not finished", is_stuck & ~has_final[: len(is_stuck)]
    )
    yield from shown(
        "improper completion", "the case has reached its end while work is left", has_final & ~is_final
    )
    if space.complete:
        can_stop = (has_final | is_stuck).astype(np.uint64)
        spread_back(space.start, space.target, np.ones(len(space.target), bool), can_stop)
        yield from shown("livelock", "the case can go on for ever but never finish", can_stop == 0)
        uses = np.bincount(space.transition, minlength=len(net.transitions))
        if dead := tuple(net.transitions[at].id for at in np.flatnonzero(uses == 0)):
            yield Problem("dead transition", f"No run fires {listing(_names(net, dead))}.", nodes=dead)


def _pump(net: PetriNet, space: "StateSpace", covered: int) -> Problem:
    way, before = _way(net, space, len(space.tokens) - 1), _way(net, space, covered)
    places = tuple(net.places[at] for at in np.flatnonzero(space.tokens[-1] > space.tokens[covered]))
    repeated = " → ".join(_names(net, way[len(before) :]))
    message = f"The net is unbounded. {_after(net, before)}, repeating {repeated} piles up tokens in {listing(places)}."
    return Problem("unbounded", message, way, places)


def _way(net: PetriNet, space: "StateSpace", marking: int) -> tuple[str, ...]:
    return tuple(net.transitions[at].id for at in space.way_to(marking))


def _after(net: PetriNet, way: Sequence[str]) -> str:
    return f"After {' → '.join(_names(net, way))}" if way else "At the start"


def _names(net: PetriNet, ids: Sequence[str]) -> list[str]:
    labels = {each.id: f"τ ({each.id})" if each.label is None else each.label for each in net.transitions}
    return [labels.get(id, id) for id in ids]
