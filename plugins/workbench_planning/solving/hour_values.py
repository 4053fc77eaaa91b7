"""What one more hour of each bottleneck is worth, and for how many hours that holds."""

import dataclasses
from time import monotonic

import numpy as np
import polars as pl

from workbench import LinearProgram, progress
from workbench_optimise import Solution, seconds_until, solve, solve_with_headroom
from workbench_planning.solving.formulation import NONE, Formulation

WORK = 1e7
"""How many coefficients may be solved again in all. Counting work and not time keeps the answer the same everywhere."""
LARGEST_RESOLVED, LARGEST_TRACED = 100_000, 3_000
"""In coefficients: up to here a doubtful value is settled, and up to here each is followed to its true end."""
INTEGER_SECONDS = 10
STEP = 1e-5
"""A little more capacity, as a share of it."""
SCHEMA = {"resource": pl.String, "period": pl.String, "value": pl.Float64, "up_to": pl.Float64}

Worth = tuple[float | None, float | None]


def solve_and_value(formulation: Formulation, solver: str, deadline: float) -> tuple[Solution, pl.DataFrame]:
    """Return the solution and its bottlenecks, the most valuable first. A value that could not be settled is null."""
    program, time_limit = formulation.program, seconds_until(deadline)
    rows = formulation.capacities[formulation.capacities != NONE]
    if program.integer.any():
        solution = solve(program, solver=solver, time_limit=time_limit)
        worths = (
            _by_whole_hours(formulation, solution, rows, deadline) if solution.status == "optimal" else {}
        )
    else:
        solution, headroom = solve_with_headroom(program, rows, solver, time_limit)
        if (
            not len(headroom)
            and solution.status == "optimal"
            and not solution.constraints["dual"].has_nulls()
        ):
            headroom = np.zeros(len(rows))  # Time ran out, so no dual is known to hold for any more hours.
        worths = _by_duals(
            program, solution, dict(zip(rows.tolist(), headroom.tolist(), strict=False)), deadline
        )
    plan = formulation.plan
    found = [
        (plan.resources[resource], plan.periods[period], *worths[row])
        for resource, own in enumerate(formulation.capacities.tolist())
        for period, row in enumerate(own)
        if row in worths and worths[row][0] != 0
    ]
    return solution, pl.DataFrame(found, SCHEMA, orient="row").sort(
        "value", descending=True, nulls_last=True, maintain_order=True
    )


def _by_duals(
    program: LinearProgram, solution: Solution, headroom: dict[int, float], deadline: float
) -> dict[int, Worth]:
    """A dual is an hour's worth as far as its basis holds. Where that ends, solve again a little further."""
    duals = solution.constraints["dual"].to_numpy() if headroom else np.zeros(0)
    size, worths = len(program.coefficients), dict[int, Worth]()
    solves = WORK // size if 0 < size <= LARGEST_RESOLVED else 0
    binding = sorted((row for row in headroom if duals[row] > 0), key=lambda row: -duals[row])
    for done, row in enumerate(binding):
        progress("Valuing the bottlenecks", done, len(binding))
        step = STEP * max(program.at_most[row], 1)
        value, reach = (float(duals[row]), headroom[row]) if headroom[row] > step / 100 else (None, 0.0)
        while (
            (value is None or size <= LARGEST_TRACED)
            and value != 0
            and reach < np.inf
            and solves
            and monotonic() < deadline
        ):
            solves -= 1
            further, room = solve_with_headroom(
                _with_more(program, row, reach + step), np.array([row]), "auto", seconds_until(deadline)
            )
            if not len(room) or (
                value is not None and not np.isclose(further.constraints["dual"][row], value, 1e-7, 0)
            ):
                break
            value, reach = value or further.constraints["dual"][row], reach + step + room[0]
        worths[row] = value, None if value is None else float(reach)
    return worths


def _by_whole_hours(
    formulation: Formulation, solution: Solution, rows: np.ndarray, deadline: float
) -> dict[int, Worth]:
    """Set-ups and whole units have no duals, so each resource is given one more hour in each period.

    Even one with hours to spare may gain, by saving a set-up. If all of those together gain nothing, none does.
    """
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


def _with_more(program: LinearProgram, row: int, hours: float) -> LinearProgram:
    return dataclasses.replace(
        program, at_most=program.at_most + hours * (np.arange(len(program.at_most)) == row)
    )
