"""An optimal basis, and the ranges that are read from its tableau."""

from typing import Any

import numpy as np

from workbench import LinearProgram
from workbench_optimise.solution import Solution
from workbench_optimise.solver import Floats
from workbench_optimise.solving import AT_BOUND, sense

BLOCK = 2**21
"""How many entries of the final tableau are held at once."""
SMALLEST_RATE = 1e-9


class Basis:
    """An optimal basis, in which each constraint's activity is a variable too: [A -I] z = 0."""

    def __init__(self, program: LinearProgram, solution: Solution, basic: np.ndarray) -> None:
        from scipy.sparse import csc_array, eye_array, hstack
        from scipy.sparse.linalg import splu

        self.costs, self.sense = program.costs, sense(program)
        self.height, self.width = len(program.constraints), len(program.variables)
        matrix = csc_array((program.coefficients, program.rows, program.starts), (self.height, self.width))
        self.matrix: Any = hstack([matrix, -eye_array(self.height)], format="csc")
        self.basic, self.members = basic, np.flatnonzero(basic)
        self.factors = splu(self.matrix[:, self.members])
        self.lower = np.concatenate([program.lower, program.at_least])
        self.upper = np.concatenate([program.upper, program.at_most])
        self.value = np.concatenate([solution.variables["value"], solution.constraints["activity"]])
        prices = np.concatenate([solution.variables["reduced_cost"], solution.constraints["dual"]])
        self.reduced = self.sense * prices  # As in a minimisation.
        self.below = np.maximum(self.value - self.lower, 0)
        self.above = np.maximum(self.upper - self.value, 0)
        self.at_upper = self.above < self.below
        self.movable = ~basic & (self.lower < self.upper)

    def cost_ranges(self) -> Floats:
        """Return each cost, and the least and the greatest that would leave every reduced cost its sign."""
        is_free = np.isinf(self.lower) & np.isinf(self.upper)
        may_fall = np.where(self.at_upper, np.inf, abs(self.reduced))
        may_rise = np.where(self.at_upper | is_free, abs(self.reduced), np.inf)
        changes = np.where(self.movable, [-may_fall, may_rise], [[-np.inf], [np.inf]])
        others = self.matrix[:, self.movable].T
        for positions, units in self._unit_vectors(np.flatnonzero(self.members < self.width)):
            rates = -(others @ self.factors.solve(units, "T"))
            steps = _ratio_test(rates, may_fall[self.movable], may_rise[self.movable])
            changes[:, self.members[positions]] = steps
        return np.vstack([self.costs, np.sort(self.costs + self.sense * changes[:, : self.width], axis=0)])

    def right_sides(self, wanted: np.ndarray) -> Floats:
        """Return each constraint's nearer bound, and how far the wanted ones' can go with the basis feasible."""
        rows = slice(self.width, None)
        lower, upper = self.lower[rows], self.upper[rows]
        value, at_upper = self.value[rows], self.at_upper[rows]
        side, is_equation = np.where(at_upper, upper, lower), lower == upper
        # A constraint that does not bind can be tightened until it does, and loosened without end.
        least, most = np.where(at_upper, value, -np.inf), np.where(at_upper, np.inf, value)
        least[is_equation] = most[is_equation] = side[is_equation]
        # The bound that moves must not pass the other.
        floor = np.where(at_upper & ~is_equation, lower, -np.inf)
        ceiling = np.where(~at_upper & ~is_equation, upper, np.inf)
        binds = ~self.basic[rows] & np.isfinite(side)
        room = self.below[self.members], self.above[self.members]
        for block, units in self._unit_vectors(wanted[binds[wanted]]):
            down, up = _ratio_test(self.factors.solve(units), *room)
            least[block] = np.maximum(side[block] + down, floor[block])
            most[block] = np.minimum(side[block] + up, ceiling[block])
        ends = np.array([least, most])
        return np.vstack([side, np.where(np.isinf(ends) | (abs(ends) > 1e-12 * abs(side)), ends, 0)])

    def is_degenerate(self) -> bool:
        room = np.minimum(self.below, self.above) / np.maximum(1, abs(self.value))
        return bool((room[self.basic] <= AT_BOUND).any())

    def has_ties(self) -> bool:
        return bool((self.reduced[self.movable] == 0).any())

    def _unit_vectors(self, positions: np.ndarray) -> Any:
        size = max(1, BLOCK // (self.height + self.width))
        for start in range(0, len(positions), size):
            block = positions[start : start + size]
            units = np.zeros((self.height, len(block)), order="F")
            units[block, np.arange(len(block))] = 1
            yield block, units


def _ratio_test(rates: Floats, may_fall: Floats, may_rise: Floats) -> Floats:
    """For each column of rates, return the least and the greatest step that keeps every row within its room."""
    row, column = np.nonzero(abs(rates) > SMALLEST_RATE * np.minimum(1, abs(rates).max(axis=0, initial=0)))
    ends = np.array([-may_fall[row], may_rise[row]]) / rates[row, column]
    steps = np.tile([[-np.inf], [np.inf]], rates.shape[1])
    np.maximum.at(steps[0], column, ends.min(axis=0))
    np.minimum.at(steps[1], column, ends.max(axis=0))
    return steps
