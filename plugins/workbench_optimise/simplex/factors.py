"""The basis matrix as a product of sparse factors: solving with it, and changing one of its columns.

B = L R U. L comes from Gaussian elimination and U is what that leaves. When a column is replaced, the update of
Forrest and Tomlin (1972) moves it to the end of U and adds one row operation to R. A basic column's position is
the row of its pivot, so no vector is ever permuted.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from workbench_optimise.solver import Floats

Integers = NDArray[np.int32]
Indices = NDArray[np.uint32]
"""Unsigned, which spares numba the test for a negative index in the innermost loops."""

compiled = njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})

signed = cast(Callable[[Any], int], np.int64)
"""numba compiles a function once for each type and each literal that it is called with. This keeps that to one."""

NEGLIGIBLE = 1e-14
MAX_UPDATES = 100


class Etas(NamedTuple):
    """A sequence of sparse vectors, each with a pivot. Vector k's entries are `start[k]` to `start[k + 1]`."""

    length: Integers
    pivot: Indices
    diagonal: Floats
    start: Indices
    row: Indices
    value: Floats


class Factors(NamedTuple):
    lower: Etas
    updates: Etas
    upper: Etas


def empty_factors(height: int, capacity: int) -> Factors:
    """Return room for factors of `capacity` entries and their updates."""

    def etas(vectors: int, entries: int) -> Etas:
        heads = np.empty(vectors, np.uint32), np.empty(vectors), np.zeros(vectors + 1, np.uint32)
        return Etas(np.zeros(1, np.int32), *heads, np.empty(entries, np.uint32), np.empty(entries))

    growth = MAX_UPDATES * height
    upper = etas(height + MAX_UPDATES, capacity + growth)
    return Factors(etas(height, capacity), etas(MAX_UPDATES, growth), upper)


@compiled
def close(etas: Etas, pivot: int, diagonal: float, end: int) -> None:
    """Finish the next vector, whose entries have been written up to `end`."""
    at = etas.length[0]
    etas.pivot[at], etas.diagonal[at], etas.start[at + 1] = pivot, diagonal, end
    etas.length[0] = at + 1


@compiled
def _scatter(etas: Etas, vector: Floats, first: int, step: int) -> None:
    """Apply the vectors as columns. One whose pivot meets a zero is skipped, which is where sparsity pays."""
    length, pivot, diagonal, start, row, value = etas
    for k in range(first, length[0] if step > 0 else -1, step):
        factor = vector[pivot[k]]
        if abs(factor) > NEGLIGIBLE:
            factor /= diagonal[k]
            vector[pivot[k]] = factor
            for at in range(start[k], start[k + 1]):
                vector[row[at]] -= factor * value[at]


@compiled
def _gather(etas: Etas, vector: Floats, first: int, step: int) -> None:
    """Apply the vectors as rows."""
    length, pivot, diagonal, start, row, value = etas
    for k in range(first, length[0] if step > 0 else -1, step):
        total = vector[pivot[k]]
        for at in range(start[k], start[k + 1]):
            total -= vector[row[at]] * value[at]
        vector[pivot[k]] = total / diagonal[k] if abs(total) > NEGLIGIBLE else 0.0


@compiled
def solve(factors: Factors, vector: Floats, spike: Floats) -> None:
    """Replace a vector by B⁻¹ times it. `spike` gets it as it stands before U, which `replace` needs."""
    zero, one = signed(0), signed(1)
    _scatter(factors.lower, vector, zero, one)
    _gather(factors.updates, vector, zero, one)
    for row in range(len(vector)):
        spike[row] = vector[row]
    _scatter(factors.upper, vector, factors.upper.length[0] - one, -one)


@compiled
def solve_transposed(factors: Factors, vector: Floats, partial: Floats, first: int) -> None:
    """Replace a vector by itself times B⁻¹. `partial` gets it as it stands after U, which `replace` needs.

    The vector is zero at the pivots of U's columns before `first`.
    """
    one = signed(1)
    _gather(factors.upper, vector, first, one)
    for row in range(len(vector)):
        partial[row] = vector[row]
    _scatter(factors.updates, vector, factors.updates.length[0] - one, -one)
    _gather(factors.lower, vector, factors.lower.length[0] - one, -one)


@compiled
def place_in_upper(factors: Factors, position: int) -> int:
    """Return which of U's columns is the basic column at a position. A slack's may be left out of U."""
    pivot = factors.upper.pivot
    for k in range(factors.upper.length[0] - 1, -1, -1):
        if pivot[k] == position:
            return k
    return 0


@compiled
def replace(factors: Factors, position: int, spike: Floats, partial: Floats, pivot: float) -> None:
    """Replace the basic column at a position, given what `solve` and `solve_transposed` kept for the pivot."""
    updates, upper = factors.updates, factors.upper
    old = place_in_upper(factors, position)
    start, row, value = upper.start, upper.row, upper.value
    end = start[upper.length[0]]
    if upper.length[0] and upper.pivot[old] == position:
        upper.diagonal[old] = 1.0
        for at in range(start[old], start[old + 1]):
            value[at] = 0.0
    for at in range(start[old], end):
        value[at] = 0.0 if row[at] == position else value[at]
    old_diagonal = 1 / partial[position]
    _append(updates, position, 1.0, partial, -old_diagonal)
    _append(upper, position, old_diagonal * pivot, spike, 1.0)


@compiled
def _append(etas: Etas, pivot: int, diagonal: float, vector: Floats, factor: float) -> None:
    row, value, end = etas.row, etas.value, signed(etas.start[etas.length[0]])
    for at in range(len(vector)):
        if abs(vector[at]) > NEGLIGIBLE and at != pivot:
            row[end], value[end] = at, factor * vector[at]
            end += 1
    close(etas, pivot, diagonal, end)
