"""Dual simplex iterations: the reduced costs keep their right signs while the values become feasible.

Pricing is by dual steepest edge (Forrest and Goldfarb, 1992). The ratio test takes long steps past variables that
can flip to their other bound, and among near ties it takes the largest pivot (Harris, 1973).
"""

import numpy as np

from workbench_optimise.simplex.elimination import Sparse
from workbench_optimise.simplex.factors import MAX_UPDATES, Factors, Integers, compiled, signed, solve
from workbench_optimise.simplex.state import (
    GO_ON,
    NO_LIMIT,
    OPTIMAL,
    State,
    add_column,
    clear,
    exchange,
    find_column,
    find_row,
    is_accurate,
)
from workbench_optimise.solver import Floats

SMALLEST_WEIGHT = 1e-4


@compiled
def iterate_dual(state: State, columns: Sparse, rows: Sparse, factors: Factors, tolerance: float) -> int:
    """Iterate until the factors need renewing or there is a verdict."""
    candidates, ratios = np.empty_like(state.position), np.empty_like(state.row)
    work, unused = np.empty_like(state.column), np.empty_like(state.column)
    for iteration in range(MAX_UPDATES):
        position = _choose_leaving(state, tolerance)
        if position < 0:
            return OPTIMAL
        leaving = state.basis[position]
        bound = min(max(state.value[leaving], state.lower[leaving]), state.upper[leaving])
        excess = state.value[leaving] - bound

        find_row(state, rows, factors, position)
        while True:
            count = _find_candidates(state, np.sign(excess), 1e-7 if iteration else 1e-9, candidates, ratios)
            entering = _choose_entering(state, abs(excess) - tolerance, candidates[:count], ratios, tolerance)
            if entering < 0:
                return NO_LIMIT
            find_column(state, columns, factors, entering)
            if iteration or state.row[entering] * state.column[position] > 0:
                break
            # Even fresh factors cannot agree on its sign, so it is a rounding error.
            state.row[entering] = 0.0
        if iteration and not is_accurate(state, position, entering):
            return GO_ON

        if ratios[entering] < 0:  # Its sign is a little wrong. Shifting its cost avoids a step backwards.
            state.cost[entering] -= state.reduced[entering]
            state.reduced[entering] = 0.0
        _flip_passed(state, columns, factors, candidates[:count], ratios, entering, tolerance, work, unused)
        _update_weights(state, factors, position, entering, work, unused)
        exchange(state, factors, position, entering, bound)
    return GO_ON


@compiled
def _choose_leaving(state: State, tolerance: float) -> int:
    value, lower, upper, weight, basis = state.value, state.lower, state.upper, state.weight, state.basis
    best, steepest = -1, 0.0
    for position in range(len(basis)):
        variable = np.uint32(basis[position])
        excess = max(lower[variable] - value[variable], value[variable] - upper[variable])
        if excess > tolerance and excess * excess > steepest * weight[variable]:
            best, steepest = position, excess * excess / weight[variable]
    return best


@compiled
def _find_candidates(state: State, sign: float, smallest: float, candidates: Integers, ratios: Floats) -> int:
    """List the variables whose move would help, each with the dual step at which its reduced cost is zero."""
    row, value, lower, upper, position = state.row, state.value, state.lower, state.upper, state.position
    count = 0
    for variable in range(len(row)):
        candidates[count] = variable
        count += (abs(row[variable]) > smallest) & (position[variable] < 0)
    listed, count = count, 0
    for at in range(listed):
        variable = candidates[at]
        entry = sign * row[variable]
        candidates[count], ratios[variable] = variable, state.reduced[variable] / entry
        count += value[variable] != (upper[variable] if entry > 0 else lower[variable])
    return count


@compiled
def _choose_entering(
    state: State, slope: float, candidates: Integers, ratios: Floats, tolerance: float
) -> int:
    """Return the variable to enter, or -1 if flipping them all would not make the leaving one feasible."""
    row = state.row
    passed = _count_passable(state, slope, candidates, ratios)
    if passed == len(candidates):
        return -1
    turning, reach = ratios[candidates[passed]], np.inf
    for variable in candidates[passed:]:
        reach = min(reach, ratios[variable] + tolerance / abs(row[variable]))
    largest = 0.0
    for variable in candidates:
        if ratios[variable] <= reach:
            largest = max(largest, abs(row[variable]))
    # A shorter step is better than a small pivot.
    best, best_rank = -1, (-np.inf, 0.0)
    for variable in candidates:
        rank = min(ratios[variable], turning), abs(row[variable])
        if ratios[variable] <= reach and rank[1] >= min(0.1 * largest, 1.0) and rank > best_rank:
            best, best_rank = variable, rank
    return best


@compiled
def _count_passable(state: State, slope: float, candidates: Integers, ratios: Floats) -> int:
    """Move to the front the candidates that the step can pass, and behind them the one where it must stop.

    Each one passed flattens the dual objective's slope. Finding where that turns is a weighted quickselect.
    """
    row, lower, upper = state.row, state.lower, state.upper
    low, high = 0, len(candidates)
    while low < high:
        middle = (low + high) // 2
        split = candidates[middle]
        candidates[middle], below, flattening = candidates[high - 1], low, 0.0
        for at in range(low, high - 1):
            variable = candidates[at]
            if ratios[variable] < ratios[split] or (ratios[variable] == ratios[split] and at % 2):
                candidates[at], candidates[below] = candidates[below], variable
                flattening += abs(row[variable]) * (upper[variable] - lower[variable])
                below += 1
        candidates[high - 1] = candidates[below]
        candidates[below] = split
        at_split = abs(row[split]) * (upper[split] - lower[split])
        if flattening >= slope:
            high = below
        elif flattening + at_split >= slope:
            return below
        else:
            low, slope = below + 1, slope - flattening - at_split
    return low


@compiled
def _flip_passed(
    state: State,
    columns: Sparse,
    factors: Factors,
    candidates: Integers,
    ratios: Floats,
    entering: int,
    tolerance: float,
    change: Floats,
    unused: Floats,
) -> None:
    """Send to its other bound each variable whose reduced cost the step will give the wrong sign."""
    value, lower, upper, row, basis = state.value, state.lower, state.upper, state.row, state.basis
    clear(change)
    flipped = False
    for variable in candidates:
        if (ratios[entering] - ratios[variable]) * abs(row[variable]) > tolerance:
            other = upper[variable] if value[variable] == lower[variable] else lower[variable]
            if upper[variable] - lower[variable] < np.inf:
                add_column(columns, signed(variable), other - value[variable], change)
                value[variable], flipped = other, True
    if flipped:
        solve(factors, change, unused)
        for position in range(len(basis)):
            value[basis[position]] -= change[position]


@compiled
def _update_weights(
    state: State, factors: Factors, position: int, entering: int, products: Floats, unused: Floats
) -> None:
    """A basic variable's weight is the squared length of its row of B⁻¹."""
    weight, basis, column, inverse_row = state.weight, state.basis, state.column, state.inverse_row
    leaving_weight = 0.0
    for at in range(len(basis)):
        products[at] = inverse_row[at]
        leaving_weight += inverse_row[at] ** 2
    solve(factors, products, unused)
    for at in range(len(basis)):
        if column[at] != 0:
            ratio = column[at] / column[position]
            updated = weight[basis[at]] + ratio * (ratio * leaving_weight - 2 * products[at])
            weight[basis[at]] = max(SMALLEST_WEIGHT, updated)
    weight[entering] = max(SMALLEST_WEIGHT, leaving_weight / column[position] ** 2)
