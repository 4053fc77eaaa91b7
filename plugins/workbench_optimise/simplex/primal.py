"""Primal simplex iterations: the values stay feasible while the objective falls.

Pricing is by Devex, and the ratio test takes the largest pivot among near ties (both Harris, 1973).
"""

import numpy as np

from workbench_optimise.simplex.elimination import Sparse
from workbench_optimise.simplex.factors import MAX_UPDATES, Factors, compiled
from workbench_optimise.simplex.state import (
    GO_ON,
    NO_LIMIT,
    OPTIMAL,
    State,
    exchange,
    find_column,
    find_row,
    is_accurate,
    move,
)

LARGEST_WEIGHT = 1e8


@compiled
def iterate_primal(state: State, columns: Sparse, rows: Sparse, factors: Factors, tolerance: float) -> int:
    """Iterate until the factors need renewing or there is a verdict."""
    value, lower, upper = state.value, state.lower, state.upper
    for iteration in range(MAX_UPDATES):
        entering = _choose_entering(state, tolerance)
        if entering < 0:
            return OPTIMAL
        sign = -np.sign(state.reduced[entering])
        find_column(state, columns, factors, entering)
        position, reach = _choose_leaving(state, sign, 1e-7 if iteration else 1e-9, tolerance)
        if upper[entering] - lower[entering] <= reach:
            if position < 0 and upper[entering] - lower[entering] == np.inf:
                return NO_LIMIT
            other = upper[entering] if sign > 0 else lower[entering]
            move(state, entering, other - value[entering])
            value[entering] = other
            continue

        find_row(state, rows, factors, position)
        if iteration and not is_accurate(state, position, entering):
            return GO_ON
        state.row[entering] = state.column[position]
        leaving, falling = state.basis[position], np.sign(sign * state.column[position])
        bounds = lower if falling > 0 else upper
        # A step of zero could cycle. Moving the bound a little makes every step gain; it is put back at the end.
        if falling * (value[leaving] - bounds[leaving]) <= 0 and lower[leaving] < upper[leaving]:
            bounds[leaving] = value[leaving] - falling * 0.01 * tolerance * state.noise[leaving]
        _update_weights(state, leaving, entering)
        exchange(state, factors, position, entering, bounds[leaving])
    return GO_ON


@compiled
def _choose_entering(state: State, tolerance: float) -> int:
    reduced, value, weight = state.reduced, state.value, state.weight
    best, steepest = -1, 0.0
    for variable in range(len(reduced)):
        gain = reduced[variable]
        can_improve = abs(gain) > tolerance and state.position[variable] < 0
        if can_improve and gain * gain > steepest * weight[variable]:
            ahead = state.lower[variable] if gain > 0 else state.upper[variable]
            if value[variable] != ahead:
                best, steepest = variable, gain * gain / weight[variable]
    return best


@compiled
def _choose_leaving(state: State, sign: float, smallest: float, tolerance: float) -> tuple[int, float]:
    """Return the position that limits the step, or -1, and the longest step that the tolerance allows."""
    value, lower, upper, basis, column = state.value, state.lower, state.upper, state.basis, state.column
    best, reach, largest = -1, np.inf, 0.0
    for choosing in (False, True):
        for position in range(len(basis)):
            size, variable = abs(column[position]), basis[position]
            if size > smallest:
                falls = sign * column[position] > 0
                distance = value[variable] - lower[variable] if falls else upper[variable] - value[variable]
                room = max(0.0, distance)
                if not choosing:
                    reach = min(reach, (room + tolerance) / size)
                elif room / size <= reach < np.inf and size > largest:
                    best, largest = position, size
    return best, reach


@compiled
def _update_weights(state: State, leaving: int, entering: int) -> None:
    weight, row = state.weight, state.row
    scale = weight[entering] / row[entering] ** 2
    restarts = not scale < LARGEST_WEIGHT
    for variable in range(len(row)):
        weight[variable] = 1.0 if restarts else max(weight[variable], row[variable] ** 2 * scale)
    weight[leaving] = 1.0 if restarts else max(scale, 1.0)
