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
    place, number = ({name: at for at, name in enumerate(names)} for names in (net.places, labels))
    ids = [each.id for each in net.transitions]
    inputs = [
        [(place[name], weight) for name, weight in each.items()]
        for each in (*map(net.consumes.__getitem__, ids), net.final)
    ]
    outputs = [*([(place[name], weight) for name, weight in net.produces[id].items()] for id in ids), []]
    label = [*(SILENT if each.label is None else number[each.label] for each in net.transitions), len(labels)]
    if (
        max(*net.initial.values(), *(weight for each in inputs + outputs for _, weight in each), 0, 0)
        > MAX_TOKENS
    ):
        raise InputError(f"The net has a marking or an arc of more than the limit of {MAX_TOKENS} tokens.")

    def inverted(lists: Iterable[Iterable[tuple[int, int]]], size: int) -> Lists:
        owners: list[list[tuple[int, int]]] = [[] for _ in range(size)]
        for owner, pairs in enumerate(lists):
            for item, weight in pairs:
                owners[item].append((owner, weight))
        return _lists(owners)

    return Wiring(
        _lists(inputs),
        _lists(outputs),
        inverted(inputs[:-1], len(place)),
        inverted(outputs, len(place)),
        inverted(([] if each == SILENT else [(each, 1)] for each in label), len(labels) + 1),
        np.array(label, np.int32),
        as_tokens(net, net.final),
    )


def as_tokens(net: PetriNet, marking: Marking) -> Tokens:
    return np.array([marking.get(place, 0) for place in net.places], np.uint8)


def empty_markings(places: int, room: int) -> Markings:
    room = min(room, MAX_MARKING_BYTES // max(places, 1))
    slots = np.zeros(1 << (2 * room - 1).bit_length(), np.int32)
    return Markings(np.zeros(1, np.int32), np.empty((room + 1, places), np.uint8), slots)


def _lists(lists: Sequence[Sequence[tuple[int, int]]]) -> Lists:
    pairs = np.array([pair for each in lists for pair in each], np.int32).reshape(-1, 2)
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
    for at in range(inputs.start[transition], inputs.start[transition + 1]):
        if tokens[marking, inputs.item[at]] < inputs.weight[at]:
            return int(inputs.item[at])
    return -1


@compiled
def fire(inputs: Lists, outputs: Lists, markings: Markings, marking: int, transition: int) -> int:
    """Return the number of the marking after an enabled transition."""
    tokens, new = markings.tokens, markings.size[0]
    for place in range(tokens.shape[1]):
        tokens[new, place] = tokens[marking, place]
    for at in range(inputs.start[transition], inputs.start[transition + 1]):
        tokens[new, inputs.item[at]] -= inputs.weight[at]
    for at in range(outputs.start[transition], outputs.start[transition + 1]):
        if tokens[new, outputs.item[at]] + outputs.weight[at] > MAX_TOKENS:
            return OVERFLOW
        tokens[new, outputs.item[at]] += outputs.weight[at]
    return keep(markings)
