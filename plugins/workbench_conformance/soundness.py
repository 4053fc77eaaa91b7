"""Whether a workflow net can always finish cleanly, and has a use for each transition (van der Aalst, 1997)."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Annotated

import numpy as np
from annotated_types import Interval

from workbench import Block, Facts, InputError, Note, PetriNet, Result, Transition, analyser, stored
from workbench.toolkit import content_without, listing, reduced
from workbench_conformance.preparing import plain_net

if TYPE_CHECKING:
    from workbench_conformance.kernels.reachability import StateSpace

MAX_MARKINGS = 4_000_000
MARKINGS_OF_A_QUICK_CHECK = 4096
SYMPTOMS = {
    "deadlock": "nothing can fire and the case is not finished",
    "improper completion": "the case has reached its end while work is left",
    "livelock": "the case can go on for ever but never finish",
}


@stored("workbench_conformance.Problem")
@dataclass(frozen=True)
class SoundnessProblem:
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
    problems: tuple[SoundnessProblem, ...]
    net: PetriNet

    content = content_without("net")

    def view(self) -> list[Block]:
        alerts = {node: ("", 1.0) for problem in self.problems for node in problem.nodes}
        facts = Facts({"Sound": "unknown" if self.sound is None else self.sound})
        return [facts, *(Note(problem.message) for problem in self.problems), self.net.picture(alerts)]


@analyser
def soundness(
    net: PetriNet, *, max_markings: Annotated[int, Interval(ge=2, le=50_000_000)] = MAX_MARKINGS
) -> Soundness:
    """Check that every case can finish, that nothing is left over when it does, and that every transition can fire.

    Args:
        net: A model: PNML, BPMN, or the result of discover.
        max_markings: How many markings to look at, where the net's structure does not prove it sound.
    """
    net = plain_net(net)
    problems = list(_faults_of_shape(net))
    if not problems and _reduces_to_one_step(net):
        return Soundness(True, None, (), net)
    space = _explore(net, max_markings)
    problems += _faults_of_behaviour(net, space)
    notes: tuple[str, ...] = ()
    if not space.complete and space.covered is None:
        notes = (f"Only the first {len(space.tokens):,} markings were looked at; that is the limit.",)
    if not problems:
        return Soundness(True if space.complete else None, None, (), net, notes=notes)
    witness = next((problem.witness for problem in problems if problem.witness), ())
    return Soundness(False, witness, tuple(problems), net, notes=notes)


def unboundedness(net: PetriNet) -> str | None:
    """Return a sentence on how a net is unbounded, if its first markings show that."""
    space = _explore(net, MARKINGS_OF_A_QUICK_CHECK)
    return None if space.covered is None else _pump(net, space, space.covered).message


def limit_error(search: str, net: PetriNet) -> InputError:
    """Return the refusal of a search that passed a limit, with the likely cause."""
    return InputError(f"{search} passed its limit of time or markings. {unboundedness(net) or ''}".strip())


def _faults_of_shape(net: PetriNet) -> Iterator[SoundnessProblem]:
    def fault(reason: str, nodes: Sequence[str]) -> SoundnessProblem:
        message = f"It is not a workflow net: {reason}."
        return SoundnessProblem("not a workflow net", message, nodes=tuple(nodes))

    targets, sources = {arc.target for arc in net.arcs}, {arc.source for arc in net.arcs}
    ends = ("initial", net.initial, "into", targets), ("final", net.final, "out of", sources)
    for what, marking, side, connected in ends:
        places = [place for place in net.places if place not in connected]
        if len(places) != 1:
            yield fault(f"one place must be without arcs {side} it, and {len(places)} are", places)
        elif marking != {places[0]: 1}:
            yield fault(f"its {what} marking must be one token in '{places[0]}'", places)
    if net.initial and net.final and (astray := net.disconnected()):
        yield fault(f"no path from the start to the end leads through {listing(_names(net, astray))}", astray)


def _reduces_to_one_step(net: PetriNet) -> bool:
    """The reduction rules keep soundness. They take any net of nested blocks apart, however many markings it has."""
    rest = reduced(dataclasses.replace(net, transitions=tuple(Transition(id, None) for id in net.labels)))
    return (len(rest.places), len(rest.transitions), [arc.weight for arc in rest.arcs]) == (2, 1, [1, 1])


def _explore(net: PetriNet, most: int) -> "StateSpace":
    from workbench_conformance.kernels.markings import wire
    from workbench_conformance.kernels.reachability import explore

    return explore(net, wire(net, [label for label in net.labels.values() if label is not None]), most)


def _faults_of_behaviour(net: PetriNet, space: "StateSpace") -> Iterator[SoundnessProblem]:
    from workbench_conformance.kernels.markings import as_tokens
    from workbench_conformance.kernels.reachability import spread_back

    if space.covered is not None:
        yield _pump(net, space, space.covered)
    final = as_tokens(net, net.final)
    has_final = np.asarray((space.tokens[:, final > 0] >= final[final > 0]).all(axis=1)) & bool(net.final)
    is_final = has_final & (space.tokens.sum(axis=1, dtype=np.int32) == final.sum())
    is_stuck = np.diff(space.start) == 0
    if (deadlocks := is_stuck & ~has_final[: len(is_stuck)]).any():
        yield _first_of(net, space, deadlocks, "deadlock")
    if (improper := has_final & ~is_final).any():
        yield _first_of(net, space, improper, "improper completion")
    if space.complete:
        can_stop = (has_final | is_stuck).astype(np.uint64)
        spread_back(space.start, space.target, np.ones(len(space.target), bool), can_stop)
        if not can_stop.all():
            yield _first_of(net, space, can_stop == 0, "livelock")
        uses = np.bincount(space.transition, minlength=len(net.transitions))
        if dead := tuple(id for id, count in zip(net.labels, uses, strict=True) if not count):
            yield SoundnessProblem("dead transition", f"No run fires {listing(_names(net, dead))}.", (), dead)


def _first_of(net: PetriNet, space: "StateSpace", is_faulty: np.ndarray, kind: str) -> SoundnessProblem:
    """Return the problem in the faulty marking that is nearest to the start."""
    marking = int(is_faulty.argmax())
    way, places = _way(net, space, marking), tuple(compress(net.places, space.tokens[marking]))
    message = f"{_after(net, way)}, {SYMPTOMS[kind]}, with tokens in {listing(places) or 'no place'}."
    return SoundnessProblem(kind, message, way, places)


def _pump(net: PetriNet, space: "StateSpace", covered: int) -> SoundnessProblem:
    way, before = _way(net, space, len(space.tokens) - 1), _way(net, space, covered)
    places = tuple(compress(net.places, space.tokens[-1] > space.tokens[covered]))
    repeated = " → ".join(_names(net, way[len(before) :]))
    message = f"The net is unbounded. {_after(net, before)}, repeating {repeated} piles up tokens in {listing(places)}."
    return SoundnessProblem("unbounded", message, way, places)


def _way(net: PetriNet, space: "StateSpace", marking: int) -> tuple[str, ...]:
    return tuple(net.transitions[step].id for step in space.way_to(marking))


def _after(net: PetriNet, way: Sequence[str]) -> str:
    return f"After {' → '.join(_names(net, way))}" if way else "At the start"


def _names(net: PetriNet, ids: Sequence[str]) -> list[str]:
    labels = {id: f"τ ({id})" if label is None else label for id, label in net.labels.items()}
    return [labels.get(id, id) for id in ids]
