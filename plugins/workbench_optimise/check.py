"""The checks that every answer goes through, whichever solver gave it. Each program here is a minimisation."""

from dataclasses import dataclass

import numpy as np

from workbench import LinearProgram, stored
from workbench_optimise.solver import Answer, Floats

TOLERANCE = 1e-6
VALUES, WHOLE_NUMBERS = "values", "whole numbers"
DUAL_FEASIBILITY, DUALITY_GAP, BOUND_GAP = "dual feasibility", "duality gap", "gap to the bound"
BEYOND_POLISH = {VALUES, WHOLE_NUMBERS}


@stored("workbench_optimise.Check")
@dataclass(frozen=True)
class AnswerCheck:
    """One check, with its worst relative `error` and where that was."""

    name: str
    passed: bool
    error: float
    worst: str = ""

    @property
    def is_of_optimality(self) -> bool:
        return self.name in (DUAL_FEASIBILITY, DUALITY_GAP, BOUND_GAP)


def check_answer(program: LinearProgram, answer: Answer) -> list[AnswerCheck]:
    """Run every check that an answer has the parts for: those of its values, and those of a claim to be optimal."""
    if answer.values is None or not np.isfinite(answer.values).all():
        return [AnswerCheck(VALUES, False, 1.0)]
    values = made_whole(program, answer.values)
    checks = check_values(program, values)
    if program.integer.any():
        checks.append(_worst(WHOLE_NUMBERS, abs(answer.values - values), program.variables))
        if answer.verdict == "optimal" and answer.bound is not None:
            checks.append(check_bound(program, values, answer.bound))
    elif answer.verdict == "optimal" and answer.duals is not None:
        checks += check_duals(program, values, answer.duals)
    return checks


def made_whole(program: LinearProgram, values: Floats) -> Floats:
    """Return the values as users get them. A big coefficient must not live on the 1e-9 in a whole number."""
    return np.where(program.integer, np.round(values), values)


def check_values(program: LinearProgram, values: Floats) -> list[AnswerCheck]:
    """Check that values satisfy the constraints, each relative to its size, and the bounds."""
    activities = program.activities(values)
    excess = np.maximum(program.at_least - activities, activities - program.at_most)
    outside = np.maximum(program.lower - values, values - program.upper)
    return [
        _worst("constraints", excess / row_sizes(program, values), program.constraints),
        _worst("bounds", outside / np.maximum(1, abs(values)), program.variables),
    ]


def check_duals(program: LinearProgram, values: Floats, duals: Floats) -> list[AnswerCheck]:
    """Check the proof of optimality: that the duals give a bound on the objective, and the values reach it.

    A positive dual or reduced cost presses on a lower bound and a negative one on an upper bound. Where that bound
    is missing the duals are not feasible. Elsewhere, pressure times distance adds up to the duality gap.
    """
    pressure, relative = pressures(program, duals)
    levels = np.concatenate([values, program.activities(values)])
    distance = abs(levels - _pressed_bounds(program, pressure))
    real = (relative > TOLERANCE) & np.isfinite(distance)
    gap = abs(pressure[real]) @ distance[real] / objective_size(program, values)
    names = program.variables + program.constraints
    feasibility = _worst(DUAL_FEASIBILITY, np.where(np.isinf(distance), relative, 0), names)
    return [feasibility, AnswerCheck(DUALITY_GAP, bool(gap <= TOLERANCE), float(gap))]


def check_bound(program: LinearProgram, values: Floats, bound: float) -> AnswerCheck:
    """Check that an integer program's objective has reached the bound that the solver proved."""
    gap = abs(program.costs @ values - bound) / objective_size(program, values)
    return AnswerCheck(BOUND_GAP, bool(gap <= TOLERANCE), float(gap))


def check_ray(program: LinearProgram, ray: Floats) -> AnswerCheck:
    """Check that the objective falls along a direction that no constraint or bound stands in."""
    moves = np.concatenate([ray, program.activities(ray) / row_sizes(program, ray)])
    blocked = np.isfinite(_pressed_bounds(program, -moves))
    worst = _worst("improving ray", abs(moves) * blocked, program.variables + program.constraints)
    falls = program.costs @ ray < -TOLERANCE * abs(program.costs) @ abs(ray)
    return worst if falls else AnswerCheck(worst.name, False, 1.0)


def check_contradiction(program: LinearProgram, weights: Floats) -> AnswerCheck:
    """Check Farkas's proof of infeasibility: constraints that, weighted, add up to what the bounds rule out."""
    pressure, relative = pressures(program, weights)
    bounds = _pressed_bounds(program, pressure)
    errors = np.where(np.isinf(bounds), relative, 0)
    worst = _worst("contradiction", errors, program.variables + program.constraints)
    terms = pressure * np.where(np.isinf(bounds), 0, bounds)
    return worst if terms.sum() > 1e-12 * abs(terms).sum() else AnswerCheck(worst.name, False, 1.0)


def pressures(program: LinearProgram, duals: Floats) -> tuple[Floats, Floats]:
    """Return the reduced costs followed by the duals, and the size of each relative to the terms around it."""
    worth = abs(program.coefficients * duals[program.rows])
    costs = abs(program.costs)
    # No cost is negligible.
    floor = np.minimum(min(1, costs.max()) or 1, np.where(costs > 0, 1000 * costs, 1))
    sizes = np.maximum(floor, costs + np.bincount(program.columns, worth, len(program.variables)))
    of_rows = np.zeros(len(duals))
    np.maximum.at(of_rows, program.rows, worth / sizes[program.columns])
    reduced = program.reduced_costs(duals)
    return np.concatenate([reduced, duals]), np.concatenate([abs(reduced) / sizes, of_rows])


def row_sizes(program: LinearProgram, values: Floats) -> Floats:
    """Return each constraint's largest term. No term counts as less than 1, or than its coefficient if smaller."""
    magnitudes = abs(program.coefficients)
    sizes = np.zeros(len(program.constraints))
    terms = np.maximum(np.minimum(magnitudes, 1), magnitudes * abs(values[program.columns]))
    np.maximum.at(sizes, program.rows, terms)
    return np.where(sizes > 0, sizes, 1)


def objective_size(program: LinearProgram, values: Floats) -> float:
    return float(max(abs(program.costs @ values), min(1, abs(program.costs).max()) or 1))


def _pressed_bounds(program: LinearProgram, pressure: Floats) -> Floats:
    lower = np.concatenate([program.lower, program.at_least])
    upper = np.concatenate([program.upper, program.at_most])
    return np.where(pressure > 0, lower, upper)


def _worst(name: str, errors: Floats, names: tuple[str, ...]) -> AnswerCheck:
    error = float(errors.max(initial=0))  # NaN wins here, and then does not pass.
    return AnswerCheck(name, error <= TOLERANCE, error, names[errors.argmax()] if error else "")
