"""Smaller nets with the same behaviour, by the reduction rules of Murata (1989) on silent transitions."""

import dataclasses
from collections import Counter
from itertools import product

from workbench.model.net import Arc, PetriNet

Side = dict[str, Counter[str]]


def reduced(net: PetriNet) -> PetriNet:
    """Return the net without the silent transitions and the places that change nothing.

    It keeps its traces, its deadlocks and its bounds.
    """
    before: Side = {name: Counter() for name in (*net.places, *net.consumes)}
    after: Side = {name: Counter() for name in before}
    for arc in net.arcs:
        after[arc.source][arc.target] += arc.weight
        before[arc.target][arc.source] += arc.weight
    silent = {id for id, label in net.labels.items() if label is None}
    marked = {*net.initial, *net.final}

    def remove(name: str) -> None:
        for side, opposite in ((before, after), (after, before)):
            for neighbour in side.pop(name):
                del opposite[neighbour][name]

    def fuse(transition: str, near: Side, far: Side) -> None:
        """Where a transition and a place have only each other, the place's other neighbours take over its work.

        The place is on the transition's `near` side, before or after it, and `far` is the opposite one.
        """
        if near[transition].total() != 1:
            return
        [place] = near[transition]
        feeders, targets = near[place], far[transition]
        is_shared = far[place].total() != 1 or place in targets
        if place in marked or is_shared or min(len(feeders), len(targets)) != 1:
            return
        if near is after and any(before[feeder].total() > 1 for feeder in feeders):
            return  # It would hide a wrong choice.
        for (feeder, times), (target, weight) in product(feeders.items(), targets.items()):
            far[feeder][target] += times * weight
            near[target][feeder] += times * weight
        remove(transition)
        remove(place)

    def remove_needless() -> None:
        """Remove the silent transitions that put back what they take, and the twins of silent ones and of places."""
        twins = set()
        for name in list(before):
            if name not in before or name in marked or (name in net.consumes and name not in silent):
                continue
            wiring = frozenset(before[name].items()), frozenset(after[name].items())
            idles = name in silent and before[name] == after[name] and before[name].total() == 1
            if idles or (wiring in twins and before[name]):
                remove(name)
            twins.add(wiring)

    size = None
    while len(before) != size:
        size = len(before)
        remove_needless()
        for name in [name for name in before if name in silent]:
            for near, far in ((before, after), (after, before)):
                if name in before:
                    fuse(name, near, far)

    places = tuple(place for place in net.places if place in before)
    transitions = tuple(transition for transition in net.transitions if transition.id in before)
    arcs = tuple(Arc(source, target, weight) for source in after for target, weight in after[source].items())
    return dataclasses.replace(net, places=places, transitions=transitions, arcs=arcs)
