"""A net as arrays, and a table that gives each of its markings a number."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from workbench import InputError, Marking, PetriNet

Integers = NDArray[np.int32]
Tokens = NDArray[np.uint8]

compiled = njit(cache=True, error_model="numpy", nogil=True)
signed = cast(Callable[[Any], int], np.int64)
"""One type for every whole number, or numba would compile a function once for each."""

MAX_TOKENS = 255
MAX_MARKING_BYTES = 2**29
SILENT = -1
FULL, OVERFLOW = -1, -2
"""In place of a marking's number: the table has no room, or a place would hold too many tokens."""


class Lists(NamedTuple):
    """List k has the items from `start[k]` to `start[k + 1]`, each with a weight."""

    start: Integers
    item: Integers
    weight: Integers


class Wiring(NamedTuple):
    """Places, transitions and labels by number. One transition more, with the last label, takes the final marking."""

    inputs: Lists
    outputs: Lists
    consumers: Lists
    producers: Lists
    labelled: Lists
    label: Integers
    final: Tokens


class Markings(NamedTuple):
    """The row of `tokens` after the last marking is where a new one is put together."""

    size: Integers
    tokens: Tokens
    slots: Integers


def wire(net: PetriNet, labels: Sequence[str]) -> Wiring:
    """`labels` has those of the net, and may have more."""
    place = {name: position for position, name in enumerate(net.places)}
    number = {name: position for position, name in enumerate(labels)}

    def numbered(*markings: Marking) -> list[list[tuple[int, int]]]:
        return [[(place[name], weight) for name, weight in marking.items()] for marking in markings]

    inputs, outputs = numbered(*net.consumes.values(), net.final), numbered(*net.produces.values(), {})
    label = [*(SILENT if name is None else number[name] for name in net.labels.values()), len(labels)]
    weights = [*net.initial.values(), *(weight for arcs in inputs + outputs for _, weight in arcs)]
    if max(weights, default=0) > MAX_TOKENS:
        raise InputError(f"The net has a marking or an arc of more than the limit of {MAX_TOKENS} tokens.")

    def inverted(lists: Iterable[Iterable[tuple[int, int]]], size: int) -> Lists:
        owners: list[list[tuple[int, int]]] = [[] for _ in range(size)]
        for owner, pairs in enumerate(lists):
            for item, weight in pairs:
                owners[item].append((owner, weight))
        return _lists(owners)

    consumers, producers = inverted(inputs[:-1], len(place)), inverted(outputs, len(place))
    labelled = inverted(([] if code == SILENT else [(code, 1)] for code in label), len(labels) + 1)
    arcs = _lists(inputs), _lists(outputs), consumers, producers
    return Wiring(*arcs, labelled, np.array(label, np.int32), as_tokens(net, net.final))


def as_tokens(net: PetriNet, marking: Marking) -> Tokens:
    return np.array([marking.get(place, 0) for place in net.places], np.uint8)


def empty_markings(places: int, room: int) -> Markings:
    room = min(room, MAX_MARKING_BYTES // max(places, 1))
    slots = np.zeros(1 << (2 * room - 1).bit_length(), np.int32)
    return Markings(np.zeros(1, np.int32), np.empty((room + 1, places), np.uint8), slots)


def _lists(lists: Sequence[Sequence[tuple[int, int]]]) -> Lists:
    pairs = np.array([pair for items in lists for pair in items], np.int32).reshape(-1, 2)
    return Lists(np.cumsum([0, *map(len, lists)], dtype=np.int32), pairs[:, 0].copy(), pairs[:, 1].copy())


@compiled
def keep(markings: Markings) -> int:
    """Return the number of the marking that was put together, which is added if it is new."""
    size, tokens, slots = markings
    new, code = signed(size[0]), 0
    for place in range(tokens.shape[1]):
        code = code * 1_000_003 + tokens[new, place]
    slot = (code * 0x61C8864680B583EB) >> 32
    while slots[slot & (len(slots) - 1)]:
        known, differences = signed(slots[slot & (len(slots) - 1)]) - 1, 0
        for place in range(tokens.shape[1]):
            differences |= tokens[known, place] ^ tokens[new, place]
        if not differences:
            return int(known)
        slot += 1
    if new + 1 == len(tokens):
        return FULL
    slots[slot & (len(slots) - 1)] = size[0] = new + 1
    return int(new)


@compiled
def lacking(inputs: Lists, tokens: Tokens, marking: int, transition: int) -> int:
    """Return a place that keeps a transition from firing, or -1."""
    for arc in range(inputs.start[transition], inputs.start[transition + 1]):
        if tokens[marking, inputs.item[arc]] < inputs.weight[arc]:
            return int(inputs.item[arc])
    return -1


@compiled
def fire(inputs: Lists, outputs: Lists, markings: Markings, marking: int, transition: int) -> int:
    """Return the number of the marking after an enabled transition."""
    tokens, new = markings.tokens, markings.size[0]
    for place in range(tokens.shape[1]):
        tokens[new, place] = tokens[marking, place]
    for arc in range(inputs.start[transition], inputs.start[transition + 1]):
        tokens[new, inputs.item[arc]] -= inputs.weight[arc]
    for arc in range(outputs.start[transition], outputs.start[transition + 1]):
        if tokens[new, outputs.item[arc]] + outputs.weight[arc] > MAX_TOKENS:
            return OVERFLOW
        tokens[new, outputs.item[arc]] += outputs.weight[arc]
    return keep(markings)
