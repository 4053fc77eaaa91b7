"""Why a program has no optimum: constraints that conflict, or a direction in which nothing stops the objective."""

import dataclasses
from collections.abc import Callable
from time import monotonic

import numpy as np
from numpy.typing import NDArray

from workbench import Entries, LinearProgram, progress
from workbench_optimise.check import AnswerCheck, check_answer, check_contradiction, check_ray, row_sizes
from workbench_optimise.solution import Solution
from workbench_optimise.solver import Answer, Floats, solvers
from workbench_optimise.solvers.running import run

EXPLAINING_SECONDS = 10

Rows = NDArray[np.intp]
Ask = Callable[[LinearProgram], Answer]


def diagnose(program: LinearProgram, solver: str, answer: Answer, deadline: float) -> Solution:
    """Return the evidence for a solver's verdict on a minimisation, or against it, or a note that there is none."""
    # Our simplex explains its own verdicts. For the others HiGHS does, since not all of them give duals.
    explainer = solvers[solver if solver == "simplex" else "highs"]
    deadline = min(deadline, monotonic() + EXPLAINING_SECONDS)

    def ask(question: LinearProgram) -> Answer:
        return run(explainer, question, deadline) if monotonic() < deadline else Answer("limit")

    solution = _evidence(program, solver, ask) if monotonic() < deadline else Solution("limit", solver)
    if solution.status in ("infeasible", "unbounded"):
        return solution
    if answer.verdict == "failed":
        return solution.with_note(f"{solver} failed: {answer.reason}.")
    claim = f"{solver} calls the program {answer.verdict}"
    if solution.status == "failed":
        return solution.with_note(f"{claim}, but no evidence bears that out.")
    if answer.verdict == "infeasible" or answer.verdict == "unbounded":
        solution = Solution(answer.verdict, solver)
    return solution.with_note(f"{claim}, but the time for finding the cause ran out.")


def _evidence(program: LinearProgram, solver: str, ask: Ask) -> Solution:
    """Return a conflict or a ray, or else the status "limit" or "failed"."""
    without_costs = dataclasses.replace(program, costs=np.zeros_like(program.costs))

    def conflict_among(suspects: Rows, *checks: AnswerCheck) -> Solution:
        rows, minimal = _shrink(without_costs, suspects, ask)
        conflict = dict(zip((program.constraints[row] for row in rows), program.formulas(rows), strict=True))
        return Solution("infeasible", solver, checks=checks, conflict=conflict, minimal=minimal)

    weights = _contradiction(without_costs, ask)
    if (proof := check_contradiction(without_costs, weights)).passed:
        return conflict_among(np.flatnonzero(weights), proof)
    feasible = ask(without_costs)
    if feasible.verdict.startswith("infeasible"):
        return conflict_among(np.arange(len(program.constraints)))
    direction = ask(_directions(program)) if feasible.verdict == "optimal" else feasible
    if direction.verdict != "optimal" or direction.values is None:
        return Solution("limit" if direction.verdict == "limit" else "failed", solver)
    ray = direction.values * (abs(direction.values) > 1e-13)
    checks = *check_answer(without_costs, Answer("limit", feasible.values)), check_ray(program, ray)
    if not all(check.passed for check in checks):
        return Solution("failed", solver)
    rates = {name: rate for name, rate in zip(program.variables, ray.tolist(), strict=True) if rate}
    return Solution("unbounded", solver, checks=checks, ray=rates)


def _contradiction(program: LinearProgram, ask: Ask) -> Floats:
    """Return weights with which the constraints may add up to a contradiction.

    They are the duals of minimising the worst violation. A vertex of those involves a single conflict (Gleeson and
    Ryan, 1990), so little is left to shrink.
    """
    floors, ceilings = np.isfinite(program.at_least), np.isfinite(program.at_most)
    owners = np.concatenate([np.flatnonzero(floors), np.flatnonzero(ceilings)])
    signs = np.repeat([1, -1], [floors.sum(), ceilings.sum()])
    sizes, width = row_sizes(program, np.ones_like(program.costs)), len(program.variables)
    low, high = floors[program.rows], ceilings[program.rows]
    floor_rows = (floors.cumsum() - 1)[program.rows[low]]
    ceiling_rows = (floors.sum() + ceilings.cumsum() - 1)[program.rows[high]]
    entries = Entries(
        np.concatenate([floor_rows, ceiling_rows, np.arange(len(owners))]),
        np.concatenate([program.columns[low], program.columns[high], np.full(len(owners), width)]),
        np.concatenate([program.coefficients[low], -program.coefficients[high], sizes[owners]]),
        (len(owners), width + 1),
    )
    elastic = LinearProgram.from_arrays(
        np.append(program.costs, 1),
        entries,
        at_least=np.concatenate([program.at_least[floors], -program.at_most[ceilings]]),
        lower=np.append(program.lower, 0),
        upper=np.append(program.upper, np.inf),
    )
    answer = ask(elastic)
    if answer.verdict != "optimal" or answer.duals is None:
        return np.zeros(len(sizes))
    duals = answer.duals * (answer.duals * sizes[owners] > 1e-13)
    return np.bincount(owners, signs * duals, len(sizes)).astype(float)


def _shrink(program: LinearProgram, rows: Rows, ask: Ask) -> tuple[Rows, bool]:
    """Drop every constraint that the conflict can do without (Chinneck's deletion filter), several at once while
    that works. Return the rest, and whether each of them was shown to be needed.
    """
    needed, stride, proved = 0, 1, True
    while needed < len(rows):
        progress("Looking for the conflict", needed, len(rows))
        fewer = np.delete(rows, slice(needed, needed + stride))
        verdict = ask(_only(program, fewer)).verdict
        if verdict == "limit":
            return rows, False
        if verdict.startswith("infeasible"):
            rows, stride = fewer, stride * 2
        elif stride > 1:
            stride //= 2
        else:
            needed, proved = needed + 1, proved and verdict == "optimal"
    return rows, proved


def _only(program: LinearProgram, rows: Rows) -> LinearProgram:
    """Return the program with some of its constraints, and with the variables that matter to them."""
    kept = np.isin(program.rows, rows)
    used = np.ceil(program.lower) > program.upper
    used[program.columns[kept]] = used[0] = True
    shape = len(rows), int(used.sum())
    entries = np.searchsorted(rows, program.rows[kept]), (used.cumsum() - 1)[program.columns[kept]]
    return LinearProgram.from_arrays(
        0 * program.costs[used],
        Entries(*entries, program.coefficients[kept], shape),
        at_least=program.at_least[rows],
        at_most=program.at_most[rows],
        lower=program.lower[used],
        upper=program.upper[used],
        integer=program.integer[used],
    )


def _directions(program: LinearProgram) -> LinearProgram:
    """Return the program of the directions in which one can go on for ever, cut off at length 1."""
    return dataclasses.replace(
        program.relaxed(),
        lower=np.where(np.isinf(program.lower), -1.0, 0),
        upper=np.where(np.isinf(program.upper), 1.0, 0),
        at_least=np.where(np.isinf(program.at_least), -np.inf, 0),
        at_most=np.where(np.isinf(program.at_most), np.inf, 0),
    )
