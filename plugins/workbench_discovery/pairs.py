"""The alpha miner's pairs (A, B), found without trying every subset of the activities.

Take each activity twice, once for each side. Join two on one side if they are unrelated, and a left one to a
right one if it causes it. A pair is then a clique with members on both sides, and a maximal pair a maximal
clique, which the search of Bron and Kerbosch finds. Sets of vertices are the bits of an integer.
"""

from collections.abc import Iterator, Sequence, Set
from itertools import chain, combinations, product
from typing import TypeVar

from workbench import InputError, progress
from workbench_discovery.cuts import members

MAX_PLACES = 10_000
MAX_SEARCH_STEPS = 10_000_000

Step = TypeVar("Step", str, int)
Relation = Set[tuple[Step, Step]]
Pair = tuple[tuple[str, ...], tuple[str, ...]]


def maximal_pairs(
    activities: Sequence[Step], follows: Relation[Step], loops: Relation[Step] = frozenset()
) -> list[tuple[tuple[Step, ...], tuple[Step, ...]]]:
    """Return Y_L, sorted, from the activities and the relation a > b. In `loops`, a causes b although b > a too."""
    names = [name for name in activities if (name, name) not in follows]  # A member must be # with itself.
    size = len(names)
    pairs = []
    for clique in _cliques(_neighbours(names, follows, loops), size):
        left, right = members(clique & ((1 << size) - 1)), members(clique >> size)
        pairs.append((tuple(names[i] for i in left), tuple(names[i] for i in right)))
        if len(pairs) > MAX_PLACES:
            raise _too_tangled(f"would have more than the limit of {MAX_PLACES:,} places")
    return sorted(pairs)


def all_pairs(maximal: Sequence[Pair], limit: int) -> list[Pair] | None:
    """Return X_L, which is every pair inside a maximal one, or None if there are more than `limit`."""

    def subsets(side: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        return chain.from_iterable(combinations(side, size) for size in range(1, len(side) + 1))

    pairs: set[Pair] = set()
    for a, b in maximal:
        if len(pairs) > limit or (2 ** len(a) - 1) * (2 ** len(b) - 1) > limit:
            return None
        pairs.update(product(subsets(a), subsets(b)))
    return sorted(pairs, key=lambda pair: (len(pair[0] + pair[1]), pair)) if len(pairs) <= limit else None


def _neighbours(names: list[Step], follows: Relation[Step], loops: Relation[Step]) -> list[int]:
    """Vertex `i` is activity `i` on the left, and vertex `size + i` the same on the right."""
    size, index = len(names), {name: position for position, name in enumerate(names)}
    after, before, causes, caused_by = ([0] * size for _ in range(4))
    for a, b in follows:
        if a in index and b in index:
            after[index[a]] |= 1 << index[b]
            before[index[b]] |= 1 << index[a]
            if (b, a) not in follows or (a, b) in loops:
                causes[index[a]] |= 1 << index[b]
                caused_by[index[b]] |= 1 << index[a]
    unrelated = [((1 << size) - 1) & ~(after[i] | before[i] | 1 << i) for i in range(size)]
    left = [unrelated[i] | causes[i] << size for i in range(size)]
    right = [unrelated[i] << size | caused_by[i] for i in range(size)]
    return left + right


def _cliques(neighbours: list[int], size: int) -> Iterator[int]:
    """Yield each two-sided maximal clique once: from the causal pair of its first members on either side."""
    steps = 0
    for a in range(size):
        progress("Finding places", a, size)
        for b in members(neighbours[a] >> size << size):
            common = neighbours[a] & neighbours[b]
            earlier = (1 << a) - 1 | (1 << b) - (1 << size)
            stack = [(1 << a | 1 << b, common & ~earlier, common & earlier)]
            while stack:
                clique, candidates, excluded = stack.pop()
                if not candidates | excluded:
                    yield clique
                # Any maximal clique holds the pivot or a vertex that is not its neighbour.
                branches = candidates
                for pivot in chain(members(excluded), members(candidates)):
                    steps += 1 + size // 500  # Wider sets take longer.
                    branches = min(branches, candidates & ~neighbours[pivot], key=int.bit_count)
                    if not branches or (branches == 1 << pivot):
                        break
                if steps > MAX_SEARCH_STEPS:
                    raise _too_tangled(f"needs more than the limit of {MAX_SEARCH_STEPS:,} search steps")
                for vertex in members(branches):
                    near = neighbours[vertex]
                    stack.append((clique | 1 << vertex, candidates & near, excluded & near))
                    candidates ^= 1 << vertex
                    excluded |= 1 << vertex


def _too_tangled(problem: str) -> InputError:
    return InputError(
        f"This log is too tangled for the alpha miner: its net {problem}. "
        "Look at its simplified map with dfg instead, or mine a log with fewer activities."
    )
