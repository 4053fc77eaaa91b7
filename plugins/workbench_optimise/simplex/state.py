"""A program as the simplex method holds it, and the steps that its primal and dual iterations share.

Each constraint has a slack, so the program is: minimise `cost @ x` where `[A I] @ x = 0` and `lower <= x <= upper`.
"""

from typing import NamedTuple

from workbench_optimise.simplex.elimination import Sparse
from workbench_optimise.simplex.factors import (
    Factors,
    Integers,
    compiled,
    place_in_upper,
    replace,
    solve,
    solve_transposed,
)
from workbench_optimise.solver import Floats

GO_ON, OPTIMAL, NO_LIMIT = 0, 1, 2
"""How a run of iterations ends: the factors need renewing, nothing improves, or nothing limits a step."""


class State(NamedTuple):
    # By variable:
    cost: Floats
    lower: Floats
    upper: Floats
    value: Floats
    reduced: Floats
    weight: Floats
    """What pricing divides a squared infeasibility by."""
    noise: Floats
    """Fixed random numbers from 1 to 2, which break ties."""
    position: Integers
    """In the basis, or -1."""
    row: Floats
    """The pivot's row of the tableau."""
    # By position in the basis:
    basis: Integers
    column: Floats
    """The pivot's column of the tableau."""
    inverse_row: Floats
    """The pivot's row of B⁻¹."""
    spike: Floats
    partial: Floats


@compiled
def add_column(columns: Sparse, variable: int, factor: float, vector: Floats) -> None:
    start, crossing, value = columns
    for at in range(start[variable], start[variable + 1]):
        vector[crossing[at]] += factor * value[at]


@compiled
def clear(vector: Floats) -> None:
    for at in range(len(vector)):
        vector[at] = 0.0


@compiled
def multiply(lines: Sparse, factors: Floats, product: Floats) -> None:
    """Make `product` the sum of a matrix's lines, each times its factor."""
    start, crossing, value = lines
    clear(product)
    for line in range(len(factors)):
        factor = factors[line]
        if factor != 0:
            for at in range(start[line], start[line + 1]):
                product[crossing[at]] += factor * value[at]


@compiled
def find_column(state: State, columns: Sparse, factors: Factors, entering: int) -> None:
    clear(state.column)
    add_column(columns, entering, 1.0, state.column)
    solve(factors, state.column, state.spike)


@compiled
def find_row(state: State, rows: Sparse, factors: Factors, position: int) -> None:
    clear(state.inverse_row)
    state.inverse_row[position] = 1.0
    solve_transposed(factors, state.inverse_row, state.partial, place_in_upper(factors, position))
    multiply(rows, state.inverse_row, state.row)


@compiled
def is_accurate(state: State, position: int, entering: int) -> bool:
    """The pivot is known from its row and from its column. Where they differ, the factors have drifted."""
    return bool(abs(state.row[entering] - state.column[position]) <= 1e-7 * abs(state.column[position]))


@compiled
def move(state: State, entering: int, step: float) -> None:
    """Change a variable that is not basic, and the basic ones with it."""
    value, basis, column = state.value, state.basis, state.column
    value[entering] += step
    for at in range(len(basis)):
        value[basis[at]] -= step * column[at]


@compiled
def exchange(state: State, factors: Factors, position: int, entering: int, bound: float) -> None:
    """Pivot: one variable enters the basis, and the one at `position` leaves it for a bound."""
    leaving, reduced, row = state.basis[position], state.reduced, state.row
    move(state, entering, (state.value[leaving] - bound) / state.column[position])
    state.value[leaving] = bound
    step = reduced[entering] / row[entering]
    for variable in range(len(reduced)):
        reduced[variable] -= step * row[variable]
    reduced[entering], reduced[leaving] = 0.0, -step
    state.basis[position], state.position[entering], state.position[leaving] = entering, position, -1
    replace(factors, position, state.spike, state.partial, state.column[position])
