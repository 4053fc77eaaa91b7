"""What one more hour of each bottleneck is worth, and for how many hours that holds."""

import dataclasses
from itertools import product
from time import monotonic

import numpy as np
import polars as pl

from workbench import LinearProgram, progress
from workbench_optimise import Solution, seconds_until, solve, solve_with_headroom
from workbench_planning.solving.formulation import NONE, Formulation

MAX_WORK = 1e7
"""How many coefficients may be solved again in all. Counting work and not time keeps the answer the same everywhere."""
MAX_RESOLVED, MAX_TRACED = 100_000, 3_000
"""In coefficients: up to here a doubtful value is settled, and up to here each is followed to its true end."""
INTEGER_SECONDS = 10
STEP = 1e-5
"""A little more capacity, as a share of it."""
BOTTLENECKS: pl.Schema = pl.Schema({"resource": str, "period": str, "value": float, "up_to": float})

Worth = tuple[float | None, float | None]
"""The value of one more hour, and for how many hours it holds."""


def solve_and_value(formulation: Formulation, solver: str, deadline: float) -> tuple[Solution, pl.DataFrame]:
    """Return the solution and its bottlenecks, the most valuable first. A value that could not be settled is null."""
    program, time_limit = formulation.program, seconds_until(deadline)
    rows = formulation.capacities[formulation.capacities != NONE]
    if program.integer.any():
        solution = solve(program, solver=solver, time_limit=time_limit)
        worths = _by_whole_hours(formulation, solution, rows, deadline)
    else:
        solution, headroom = solve_with_headroom(program, rows, solver, time_limit)
        worths = _by_duals(program, solution, rows, headroom, deadline)
    plan = formulation.plan
    cells = zip(product(plan.resources, plan.periods), formulation.capacities.ravel().tolist(), strict=True)
    valued = [(*cell, *worths[row]) for cell, row in cells if row in worths and worths[row][0] != 0]
    bottlenecks = pl.DataFrame(valued, BOTTLENECKS, orient="row")
    return solution, bottlenecks.sort("value", descending=True, nulls_last=True, maintain_order=True)


def _by_duals(
    program: LinearProgram, solution: Solution, rows: np.ndarray, headroom: np.ndarray, deadline: float
) -> dict[int, Worth]:
    """Return each binding row's dual as far as its basis holds. Where that ends, solve again a little further."""
    if solution.status != "optimal" or solution.constraints["dual"].has_nulls():
        return {}
    if not len(headroom):  # Time ran out, so no dual is known to hold for any more hours.
        headroom = np.zeros(len(rows))
    duals, room_of = solution.constraints["dual"].to_numpy(), dict(zip(rows.tolist(), headroom, strict=True))
    size, worths = len(program.coefficients), dict[int, Worth]()
    solves_left = MAX_WORK // size if 0 < size <= MAX_RESOLVED else 0
    binding = sorted((row for row in room_of if duals[row] > 0), key=lambda row: -duals[row])
    for done, row in enumerate(binding):
        progress("Valuing the bottlenecks", done, len(binding))
        step = STEP * max(program.at_most[row], 1)
        value, reach = (float(duals[row]), room_of[row]) if room_of[row] > step / 100 else (None, 0.0)
        while solves_left and monotonic() < deadline and value != 0 and reach < np.inf:
            if value is not None and size > MAX_TRACED:
                break
            solves_left -= 1
            relaxed = _relaxed(program, row, reach + step)
            further, room = solve_with_headroom(relaxed, np.array([row]), "auto", seconds_until(deadline))
            if not len(room):
                break
            dual = further.constraints["dual"][row]
            if value is not None and not np.isclose(dual, value, 1e-7, 0):
                break
            value, reach = value or dual, reach + step + room[0]
        worths[row] = value, None if value is None else float(reach)
    return worths


def _by_whole_hours(
    formulation: Formulation, solution: Solution, rows: np.ndarray, deadline: float
) -> dict[int, Worth]:
    """Return what one more hour gains in each row, as set-ups and whole units have no duals.

    Even one with hours to spare may gain, by saving a set-up. If all of those together gain nothing, none does.
    """
    if solution.status != "optimal":
        return {}
    program, deadline = formulation.program, min(deadline, monotonic() + INTEGER_SECONDS)
    largest = np.zeros(len(program.constraints))
    np.maximum.at(largest, program.rows, program.coefficients)
    is_full = solution.constraints["slack"].to_numpy()[rows] < largest[rows]

    def worth(chosen: list[int]) -> Worth:
        if monotonic() >= deadline:
            return None, None
        # The capacity also limits the lots, so the plan is formulated anew.
        plan = formulation.plan
        capacity = plan["capacity"] + np.isin(formulation.capacities, chosen)
        roomier = dataclasses.replace(plan, figures={**plan.figures, "capacity": capacity})
        more = solve(Formulation(roomier).program, time_limit=seconds_until(deadline))
        if more.status != "optimal" or more.objective is None or solution.objective is None:
            return None, None
        gain = more.objective - solution.objective
        return (gain if gain > 1e-7 * max(abs(solution.objective), 1) else 0.0), 1.0

    doubtful, spare = rows[is_full].tolist(), rows[~is_full].tolist()
    if spare and worth(spare)[0] != 0:
        doubtful += spare
    return {row: worth([row]) for row in doubtful}


def _relaxed(program: LinearProgram, row: int, amount: float) -> LinearProgram:
    at_most = program.at_most.copy()
    at_most[row] += amount
    return dataclasses.replace(program, at_most=at_most)
