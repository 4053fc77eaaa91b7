"""The alpha+ miner (de Medeiros, van Dongen, van der Aalst and Weijters 2004)."""

from collections.abc import Set
from itertools import groupby, pairwise

from workbench import Arc, PetriNet, Transition, Variants, analyser
from workbench.toolkit import finished_cases, listing
from workbench_discovery.alpha import require_minable
from workbench_discovery.pairs import maximal_pairs

START, END = -1, -2
"""Two silent steps around every trace, so that a loop may also come first or last. Activities count from 0."""

Trace = tuple[int, ...]
Place = tuple[frozenset[int], frozenset[int]]
"""The steps that put a token into it and those that take one."""


@analyser
def alpha_plus(log: Variants) -> PetriNet:
    """Discover a net with the alpha+ miner, which also finds loops of one and two activities.

    Args:
        log: An event log without noise. Only its finished cases count.
    """
    log, on_open_cases = finished_cases(log)
    require_minable(log)
    traces = [(START, *trace, END) for trace in log.split(log.steps.tolist()) if trace]

    # The activities that repeat at once are taken out, the rest is mined, and each is put back as a loop on a place.
    looping = {a for trace in traces for a, b in pairwise(trace) if a == b}
    places = _maximal_pairs({tuple(step for step in trace if step not in looping) for trace in traces})
    for position, loops in _loops_on_places(traces, looping, places).items():
        before, after = places[position]
        places[position] = before | loops, after | loops

    notes = [*on_open_cases]
    connected = {step for before, after in places for step in before | after}
    if loose := [name for step, name in enumerate(log.activities) if step not in connected]:
        notes.append(f"No place was found for {listing(loose)}, which the net allows at any time.")
    if len(traces) < len(log):
        notes.append("Some cases have no events, which this net cannot replay.")
    return _net(log.activities, places, tuple(notes))


def _maximal_pairs(traces: Set[Trace]) -> list[Place]:
    """Return alpha's places, but that a,b,a with b,a,b is a loop of two, which alpha takes for concurrency."""
    follows = {pair for trace in traces for pair in pairwise(trace)}
    triples = (triple for trace in traces for triple in zip(trace, trace[1:], trace[2:], strict=False))
    returns = {(a, b) for a, b, c in triples if a == c}
    loops = {(a, b) for a, b in returns if (b, a) in returns}
    steps = sorted({step for trace in traces for step in trace})
    return [(frozenset(before), frozenset(after)) for before, after in maximal_pairs(steps, follows, loops)]


def _loops_on_places(traces: list[Trace], looping: Set[int], places: list[Place]) -> dict[int, set[int]]:
    """Return the looping steps of each place: it lies between what only precedes a step and what only follows it."""
    preceding: dict[int, set[int]] = {step: set() for step in looping}
    following: dict[int, set[int]] = {step: set() for step in looping}
    for trace in traces:
        runs = [list(run) for _, run in groupby(trace, looping.__contains__)]
        for earlier, loops, later in zip(runs[::2], runs[1::2], runs[2::2], strict=False):
            for step in loops:
                preceding[step].add(earlier[-1])
                following[step].add(later[0])
    loops_of: dict[int, set[int]] = {}
    for step in looping:
        only_before, only_after = preceding[step] - following[step], following[step] - preceding[step]
        for position, (before, after) in enumerate(places):
            if only_before and only_after and only_before <= before and only_after <= after:
                loops_of.setdefault(position, set()).add(step)
                break
    return loops_of


def _net(activities: tuple[str, ...], places: list[Place], notes: tuple[str, ...]) -> PetriNet:
    """Return the net from a source to a sink. A silent step that only passes a token on is left out."""
    labels: dict[int, str | None] = dict(enumerate(activities))
    nothing, start, end = frozenset[int](), frozenset({START}), frozenset({END})
    firsts = [place for place in places if START in place[0]]
    if len(firsts) == 1 and firsts[0][0] == start:
        source = nothing, firsts[0][1]
        places = [place for place in places if place not in firsts]
    else:
        source, labels[START] = (nothing, start), None
    lasts = [place for place in places if END in place[1]]
    if len(lasts) == 1 and lasts[0][1] == end and END not in source[1]:
        sink = lasts[0][0], nothing
        places = [place for place in places if place not in lasts]
    else:
        sink, labels[END] = (end, nothing), None

    ids = {step: f"t{number}" for number, step in enumerate(labels, 1)}
    named = {f"p{number}": place for number, place in enumerate([source, *places, sink], 1)}
    arcs = []
    for name, (before, after) in named.items():
        arcs += [Arc(ids[step], name) for step in sorted(before)]
        arcs += [Arc(name, ids[step]) for step in sorted(after)]
    transitions = tuple(Transition(ids[step], label) for step, label in labels.items())
    return PetriNet(tuple(named), transitions, tuple(arcs), {"p1": 1}, {f"p{len(named)}": 1}, notes=notes)
