"""How far a cost or a right-hand side can move before the optimal basis changes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any, TypeVar, cast

import numpy as np

from workbench import InputError, LinearProgram, Notes, Seconds, analyser, child_process
from workbench_optimise.explain.basis import Basis
from workbench_optimise.solution import Solution
from workbench_optimise.solver import GRACE_SECONDS, Floats, SolverName
from workbench_optimise.solvers.running import is_large, without_names
from workbench_optimise.solving import TIME_LIMIT, checked, continuous

T = TypeVar("T")

MAX_TABLEAU = 4e9
LARGE_TABLEAU = 5e7
"""In entries. Fewer are ranged within a second, so they need no worker."""
DEGENERATE = "The optimum is degenerate, so a shadow price may hold in one direction only: see its range."
TIED = "A variable or slack outside the basis costs nothing to raise, so other optima may exist."


@analyser
def sensitivity(
    program: LinearProgram,
    *,
    solver: SolverName = "auto",
    time_limit: Seconds = TIME_LIMIT,
    relax: bool = False,
) -> Solution:
    """Solve a linear program, and add the ranges within which its answer holds.

    While one cost stays in its range, the values stay optimal. While one right-hand side stays in its range, the
    shadow prices stay true.

    Args:
        program: An LP or MPS file, or typed text such as "max 3x + 2y; x + y <= 80".
        solver: auto, simplex, glop, highs, scip, cbc, or one that a plugin adds.
        time_limit: The seconds for solving and ranging together.
        relax: Let the whole-number variables take fractions.

    >>> sensitivity("max 3x + 2y; x + y <= 80; 2x + y <= 100").variables["cost_from", "cost_to"].row(0)
    (2.0, 4.0)
    """
    program = continuous(program, relax, "Shadow prices and ranges exist")
    height, width = len(program.constraints), len(program.variables)
    if height * (height + width) > MAX_TABLEAU:
        raise InputError(
            f"Ranges need the whole final tableau, here {height:,} rows by {height + width:,} columns; the limit is "
            f"{MAX_TABLEAU:,.0f} entries. solve gives the shadow prices at any size."
        )
    solution, ranges = _ranged(program, solver, time_limit, _all_ranges, height)
    if ranges is None and solution.variables.height:
        return solution
    no_rows = np.zeros((3, 0))
    (cost, cost_from, cost_to), (rhs, rhs_from, rhs_to), notes = ranges or (no_rows, no_rows, ())
    variables = solution.variables.with_columns(cost=cost, cost_from=cost_from, cost_to=cost_to)
    constraints = solution.constraints.with_columns(rhs=rhs, rhs_from=rhs_from, rhs_to=rhs_to)
    return replace(solution, variables=variables, constraints=constraints, notes=solution.notes + notes)


def solve_with_headroom(
    program: LinearProgram, rows: np.ndarray, solver: str, time_limit: float
) -> tuple[Solution, Floats]:
    """Solve a program of any size, and return by how much some rows' right-hand sides can rise with their duals true.

    Without an optimum, or the time to find them, there are no such figures.
    """
    solution, headroom = _ranged(program, solver, time_limit, partial(_headroom, rows), len(rows))
    return solution, np.zeros(0) if headroom is None else headroom


def _all_ranges(basis: Basis) -> tuple[Floats, Floats, Notes]:
    notes: Notes = ()
    if basis.is_degenerate():
        notes += (DEGENERATE,)
    if basis.has_ties():
        notes += (TIED,)
    return basis.cost_ranges(), basis.right_sides(np.arange(basis.height)), notes


def _headroom(rows: np.ndarray, basis: Basis) -> Floats:
    side, _, highest = basis.right_sides(rows)[:, rows]
    return cast(Floats, highest - side)


def _ranged(
    program: LinearProgram, solver: str, time_limit: float, read: Callable[[Basis], T], rows: int
) -> tuple[Solution, T | None]:
    """Return the solution, and what `read` finds in so many `rows` of its final tableau, if there is an optimum."""
    deadline = monotonic() + time_limit
    solution, basic = _with_basis(program, solver, deadline)
    if basic is None:
        return solution, None
    parts = without_names(program), solution, basic
    if not is_large(program) and rows * len(basic) < LARGE_TABLEAU:
        return solution, read(Basis(*parts))
    try:
        if monotonic() >= deadline:
            raise TimeoutError
        [ranges] = child_process.call(_read, read, *parts, deadline=deadline + GRACE_SECONDS, label="ranges")
    except TimeoutError:
        return solution.with_note("The time limit passed before the ranges were found."), None
    except child_process.DiedError as error:
        return solution.with_note(f"The search for the ranges failed: {error}."), None
    return solution, ranges


def _read(send: Callable[[T], None], read: Callable[[Basis], T], *parts: Any) -> None:
    send(read(Basis(*parts)))


def _with_basis(program: LinearProgram, solver: str, deadline: float) -> tuple[Solution, np.ndarray | None]:
    """Return the solution and, if it is optimal, which variables and slacks are basic."""
    solution, answer = checked(program, solver, deadline - monotonic())
    if solution.status != "optimal":
        return solution, None
    height = len(program.constraints)
    if answer.basic is not None and answer.duals is not None and answer.basic.sum() == height:
        return solution, answer.basic
    lender = "highs" if len(program.coefficients) and solution.solver != "highs" else "simplex"
    lack = f"{solution.solver} gives no basis, which ranges need"
    borrowed, answer = checked(program, lender, deadline - monotonic())
    if borrowed.status != "optimal":
        return solution.with_note(f"{lack}, and {lender} found none ({borrowed.status})."), None
    return borrowed.with_note(f"{lack}, so this is the answer of {lender}."), answer.basic
