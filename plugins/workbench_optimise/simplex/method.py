"""The revised simplex method for bounded variables, from the basis of slacks to a verdict.

1. Perturb the costs, so that ties are rare and the dual iterations do not cycle.
2. Dual phase 1 finds a basis whose reduced costs have the right signs.
3. Dual phase 2 makes it feasible, or proves that nothing is.
4. With the true costs back, primal iterations reach the optimum or find a ray.
"""

from collections.abc import Callable
from functools import cache
from time import monotonic

import numpy as np

from workbench import LinearProgram, progress
from workbench_optimise.check import check_answer
from workbench_optimise.simplex.dual import iterate_dual
from workbench_optimise.simplex.elimination import Sparse, empty_active, factorise
from workbench_optimise.simplex.factors import empty_factors, solve, solve_transposed
from workbench_optimise.simplex.primal import iterate_primal
from workbench_optimise.simplex.scaling import scales, unit
from workbench_optimise.simplex.state import GO_ON, NO_LIMIT, State, multiply
from workbench_optimise.solver import Answer, Floats, Verdict

TOLERANCES = (1e-7, 1e-9, 1e-11)
"""Undoing the scales can magnify an error. If that fails the checks, the next goes on from that basis."""
PERTURBATION = 5
"""In tolerances."""
ROUNDS = 8
FREE_BOX = 1000
MAX_ITERATIONS_PER_VARIABLE = 100


class _StoppedError(Exception):
    """The time or the iterations have run out."""


def minimise(program: LinearProgram, time_limit: float) -> Answer:
    simplex = _Simplex(program, monotonic() + time_limit)
    try:
        simplex.find_dual_feasible_basis(TOLERANCES[0])
        for tolerance in TOLERANCES:
            answer = simplex.answer(simplex.optimise(tolerance))
            if answer.verdict != "optimal" or all(check.passed for check in check_answer(program, answer)):
                break
    except _StoppedError:
        return simplex.answer("limit" if monotonic() > simplex.deadline else "failed")
    return answer


@cache
def compile_kernels() -> None:
    """numba compiles each function at its first call and keeps it on disk. That is no part of a time limit."""
    progress("Preparing the simplex method", 0, 1)
    minimise(LinearProgram.from_arrays([-1], [[1]], at_most=1), np.inf)
    progress("Preparing the simplex method", 1, 1)


class _Simplex:
    def __init__(self, program: LinearProgram, deadline: float) -> None:
        self.deadline, self.iterations = deadline, 0
        height, width = len(program.constraints), len(program.variables)
        rows, columns = scales(program)
        # A slack is minus its constraint's left side. `units` turns scaled values back into the program's.
        self.units = np.concatenate([columns, -1 / rows])
        bounds = np.block([[program.lower, program.at_least], [program.upper, program.at_most]])
        self.units *= min(1, unit(bounds / self.units))
        self.lower, self.upper = np.sort(bounds / self.units, axis=0)
        cost = np.concatenate([program.costs, np.zeros(height)]) * self.units
        self.cost_unit = unit(cost)
        self.cost = cost / self.cost_unit

        slacks = np.arange(height)
        in_row = np.concatenate([program.rows, slacks])
        in_column = np.concatenate([program.columns, width + slacks])
        scaled = program.coefficients * rows[program.rows] * columns[program.columns]
        entries = np.concatenate([scaled, np.ones(height)])
        self.columns = _sparse(in_column, in_row, entries, width + height)
        self.rows = _sparse(in_row, in_column, entries, height)
        self._make_room(2 * len(entries) + 8 * height)

        total = width + height
        self.state = State(
            cost=self.cost.copy(),
            lower=self.lower.copy(),
            upper=self.upper.copy(),
            value=np.zeros(total),
            reduced=self.cost.copy(),
            weight=np.ones(total),
            noise=np.random.default_rng(0).uniform(1, 2, total),
            position=np.concatenate([np.full(width, -1), slacks]).astype(np.int32),
            row=np.zeros(total),
            basis=(width + slacks).astype(np.int32),
            column=np.zeros(height),
            inverse_row=np.zeros(height),
            spike=np.zeros(height),
            partial=np.zeros(height),
        )

    def optimise(self, tolerance: float) -> Verdict:
        state = self.state
        for attempt in range(ROUNDS):
            self._perturb_costs(PERTURBATION * tolerance / 10**attempt)
            if self._iterate(iterate_dual, tolerance) == NO_LIMIT:
                return "infeasible"
            state.cost[:], state.weight[:] = self.cost, 1
            if self._iterate(iterate_primal, tolerance) == NO_LIMIT:
                return "unbounded"
            self._set_bounds(self.lower, self.upper)
            self._renew_values()
            if np.maximum(self.lower - state.value, state.value - self.upper).max() <= tolerance:
                return "optimal"
            state.weight[:] = 1
        return "failed"

    def answer(self, verdict: Verdict) -> Answer:
        state, width = self.state, len(self.state.cost) - len(self.state.basis)
        return Answer(
            verdict,
            values=(state.value * self.units)[:width],
            duals=(state.reduced * self.cost_unit / self.units)[width:],
            basic=state.position >= 0,
            iterations=self.iterations,
            reason="rounding errors kept it from settling",
        )

    def _perturb_costs(self, size: float) -> None:
        """Each cost moves to the side that makes its variable's bound more attractive."""
        state = self.state
        has_lower, has_upper = np.isfinite(self.lower), np.isfinite(self.upper)
        side = np.where(has_lower & has_upper, np.where(state.reduced < 0, -1, 1), has_lower * 1 - has_upper)
        is_movable = self.lower < self.upper
        state.cost[:] = self.cost + size * side * state.noise * (1 + abs(self.cost)) * is_movable

    def find_dual_feasible_basis(self, tolerance: float) -> None:
        """With every variable boxed as below, the optimum is the basis with the least sum of wrong signs."""
        self._perturb_costs(PERTURBATION * tolerance)
        no_lower, no_upper = np.isinf(self.lower), np.isinf(self.upper)
        box = np.where(no_lower & no_upper, FREE_BOX, 1.0)
        self._set_bounds(-box * no_lower, box * no_upper)
        self._iterate(iterate_dual, tolerance)
        self._set_bounds(self.lower, self.upper)

    def _set_bounds(self, lower: Floats, upper: Floats) -> None:
        """Variables outside the basis go to the nearer of their new bounds, and free ones to zero."""
        state = self.state
        state.lower[:], state.upper[:] = lower, upper
        nearer = np.where(abs(state.value - lower) <= abs(state.value - upper), lower, upper)
        state.value[:] = np.where(np.isfinite(nearer), nearer, 0)

    def _iterate(self, iterate: Callable[..., int], tolerance: float) -> int:
        """Return the verdict of one kind of iteration. Only one that fresh factors confirm counts."""
        while True:
            self._factorise()
            self._renew_reduced_costs()
            if iterate is iterate_dual:
                self._right_the_signs(tolerance)
            self._renew_values()
            verdict = iterate(self.state, self.columns, self.rows, self.factors, tolerance)
            pivots = int(self.factors.updates.length[0])
            self.iterations += pivots
            if verdict != GO_ON and not pivots:
                return verdict
            if monotonic() > self.deadline or self.iterations > MAX_ITERATIONS_PER_VARIABLE * len(self.cost):
                raise _StoppedError

    def _factorise(self) -> None:
        """Factorise the basis and order it by pivot row. Slacks take the places of dependent columns."""
        state = self.state
        while not factorise(self.columns, self.rows, state.basis, state.position, self.active, self.factors):
            self._make_room(2 * len(self.factors.lower.row))
        height, pivot_row = len(state.basis), self.active.pivot_row
        kept, dependent = state.basis[pivot_row >= 0], state.basis[pivot_row < 0]
        state.basis[:] = np.arange(len(self.cost) - height, len(self.cost))
        state.basis[pivot_row[pivot_row >= 0]] = kept
        state.position[dependent] = -1
        state.position[state.basis] = np.arange(height)
        if len(dependent):
            self._set_bounds(state.lower, state.upper)
            self._factorise()

    def _make_room(self, capacity: int) -> None:
        height = len(self.rows.start) - 1
        self.active, self.factors = empty_active(height, capacity), empty_factors(height, capacity)

    def _renew_reduced_costs(self) -> None:
        state = self.state
        duals = state.cost[state.basis]
        solve_transposed(self.factors, duals, state.partial, 0)
        multiply(self.rows, duals, state.row)
        state.reduced[:] = state.cost - state.row
        state.reduced[state.basis] = 0

    def _right_the_signs(self, tolerance: float) -> None:
        """Send each variable to the bound that its reduced cost asks for or, if it has none, shift its cost."""
        state = self.state
        pressed = np.flatnonzero(abs(state.reduced) > tolerance)
        bound = np.where(state.reduced[pressed] > 0, state.lower[pressed], state.upper[pressed])
        state.value[pressed] = np.where(np.isfinite(bound), bound, state.value[pressed])
        wrong = pressed[np.isinf(bound)]
        is_free = np.isinf(state.lower[wrong]) & np.isinf(state.upper[wrong])
        right = -np.sign(state.reduced[wrong]) * tolerance * state.noise[wrong] * ~is_free
        state.cost[wrong] += right - state.reduced[wrong]
        state.reduced[wrong] = right

    def _renew_values(self) -> None:
        state = self.state
        state.value[state.basis] = 0
        multiply(self.columns, state.value, state.column)
        solve(self.factors, state.column, state.spike)
        state.value[state.basis] = -state.column


def _sparse(lines: np.ndarray, others: np.ndarray, entries: Floats, count: int) -> Sparse:
    order = np.argsort(lines, kind="stable")
    starts = np.searchsorted(lines[order], np.arange(count + 1))
    return Sparse(starts.astype(np.uint32), others[order].astype(np.uint32), entries[order])
