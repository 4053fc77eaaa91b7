"""From a program to a checked answer, with any solver."""

import dataclasses
from time import monotonic

import numpy as np
import polars as pl

from workbench import InputError, LinearProgram, Seconds, analyser, child_process
from workbench.toolkit import listing, suggestion
from workbench_optimise.check import AnswerCheck, made_whole, objective_size, pressures, row_sizes
from workbench_optimise.explain.diagnose import diagnose
from workbench_optimise.polish import polished, polishing_seconds, snapped
from workbench_optimise.solution import CONSTRAINTS, VARIABLES, Solution, Status
from workbench_optimise.solver import Answer, Floats, Solver, SolverName, solvers
from workbench_optimise.solvers.running import run

TIME_LIMIT = 300
NOISE = 1e-11
"""Relative to the terms around it, a smaller number is a rounding error, and is reported as 0."""
AT_BOUND = 1e-7

AUTO_CONTINUOUS = ("highs", "glop", "simplex")
AUTO_INTEGER = ("highs", "scip", "cbc")
_PREFERENCE = ("optimal", "unbounded", "feasible", "infeasible", "limit", "failed")


@analyser
def solve(
    program: LinearProgram,
    *,
    solver: SolverName = "auto",
    time_limit: Seconds = TIME_LIMIT,
    relax: bool = False,
) -> Solution:
    """Solve a linear or mixed-integer program, check the answer, and explain one that has no optimum.

    Args:
        program: An LP or MPS file, or typed text such as "max 3x + 2y; x + y <= 80".
        solver: auto, simplex, glop, highs, scip, cbc, or one that a plugin adds.
        time_limit: The seconds after which the best answer so far is returned.
        relax: Let the whole-number variables take fractions.

    >>> solve("max 3x + 2y; x + y <= 80; 2x + y <= 100").values
    {'x': 20.0, 'y': 60.0}
    """
    return checked(program.relaxed() if relax else program, solver, time_limit)[0]


def checked(program: LinearProgram, name: str, time_limit: float) -> tuple[Solution, Answer]:
    """Return a solution and the answer behind it. `auto` turns to the next solver when an answer fails its checks."""
    deadline = monotonic() + time_limit
    attempts: list[tuple[Solution, Answer]] = []
    try:
        for solver in _chosen(program, name):
            try:
                solution, answer = _attempt(program, solver, deadline)
            except InputError as error:
                if name != "auto":
                    raise
                solution, answer = Solution("failed", solver.name, notes=(error.message,)), Answer("failed")
            attempts.append((solution, answer))
            if answer.verdict == "limit" or monotonic() >= deadline:
                child_process.dismiss()
                break
            if solution.status in ("optimal", "infeasible", "unbounded"):
                break
    except KeyboardInterrupt:
        child_process.dismiss()
        raise

    def rank(attempt: tuple[Solution, Answer]) -> tuple[int, float]:
        return _PREFERENCE.index(attempt[0].status), sense(program) * (attempt[0].objective or 0)

    solution, answer = min(reversed(attempts), key=rank)
    notes = tuple(note for tried, _ in attempts for note in tried.notes)
    return dataclasses.replace(solution, notes=notes), answer


def _attempt(program: LinearProgram, solver: Solver, deadline: float) -> tuple[Solution, Answer]:
    began, posed = monotonic(), minimisation(program)
    answer = run(solver, posed, deadline - polishing_seconds(program, deadline - began))
    seconds = monotonic() - began
    if answer.verdict in ("optimal", "limit"):
        solution = _solution(program, solver.name, *polished(posed, answer, deadline))
    else:
        solution = diagnose(posed, solver.name, answer, deadline)
    return dataclasses.replace(solution, iterations=answer.iterations, seconds=seconds), answer


def minimisation(program: LinearProgram) -> LinearProgram:
    """Return the program as solvers get it. Bounds of whole numbers are whole, which some of them need."""
    lower = np.where(program.integer, np.ceil(program.lower - 1e-9), program.lower)
    upper = np.where(program.integer, np.floor(program.upper + 1e-9), program.upper)
    fits = lower <= upper
    lower, upper = np.where(fits, lower, program.lower), np.where(fits, upper, program.upper)
    costs = sense(program) * program.costs
    return dataclasses.replace(program, costs=costs, lower=lower, upper=upper, maximise=False, constant=0.0)


def sense(program: LinearProgram) -> int:
    """Return the factor that makes the objective one to minimise."""
    return -1 if program.maximise else 1


def _chosen(program: LinearProgram, name: str) -> list[Solver]:
    integers = int(program.integer.sum())
    if name == "auto":
        return [solvers[choice] for choice in (AUTO_INTEGER if integers else AUTO_CONTINUOUS)]
    if name not in solvers.installed:
        raise InputError(f"There is no solver '{name}'. {suggestion(name, ['auto', *solvers.installed])}")
    if integers and not solvers[name].takes_integers:
        able = listing(sorted(solver.name for solver in solvers.installed.values() if solver.takes_integers))
        raise InputError(
            f"The program has {integers:,} whole-number variable(s), which '{name}' cannot take. "
            f"Choose one of the solvers {able}, or allow fractions with the option relax."
        )
    return [solvers[name]]


def _solution(program: LinearProgram, solver: str, answer: Answer, checks: list[AnswerCheck]) -> Solution:
    """Return what its checks leave of an answer that claims an optimum, or that time cut short."""
    failed = [check for check in checks if not check.passed]
    notes = tuple(_failure(solver, check) for check in failed)
    if answer.values is None or not all(check.is_of_optimality for check in failed):
        if answer.verdict == "limit":
            return Solution("limit", solver, notes=(f"{solver} reached the time limit without an answer.",))
        return Solution("failed", solver, checks=tuple(checks), notes=notes)
    if answer.verdict == "limit":
        notes = (f"{solver} reached the time limit without a proof that its answer is optimal.",)

    is_optimal = answer.verdict == "optimal" and not failed
    values = made_whole(program, answer.values) + 0.0
    duals = answer.duals if is_optimal and not program.integer.any() else None
    objective = float(snapped(program.costs @ values + program.constant))
    bound, gap = (objective, 0.0) if is_optimal else (None, None)
    if not is_optimal and answer.bound is not None and abs(answer.bound) < 1e20:
        bound = sense(program) * answer.bound + program.constant
        gap = abs(objective - bound) / (abs(objective) or objective_size(program, values))
    tables = _rows(program, values, None if duals is None else sense(program) * duals)
    status: Status = "optimal" if is_optimal else "feasible"
    return Solution(status, solver, objective, *tables, bound, gap, tuple(checks), notes=notes)


def _failure(solver: str, check: AnswerCheck) -> str:
    where = f" at '{check.worst}'" if check.worst else ""
    return f"The answer of {solver} failed the check of {check.name}{where}, by {check.error:.2g}."


def _rows(program: LinearProgram, values: Floats, duals: Floats | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the tables of the variables and of the constraints."""
    activities, sizes = snapped(program.activities(values)), row_sizes(program, values)
    slack = np.minimum(activities - program.at_least, program.at_most - activities)
    binding = slack <= AT_BOUND * sizes
    if duals is None:
        prices = pl.Series(dtype=pl.Float64).extend_constant(None, len(values) + len(slack))
    else:
        pressure, relative = pressures(program, duals)
        prices = pl.Series(np.where(relative > NOISE, pressure, 0.0))
    activities = np.where(abs(activities) > NOISE * sizes, activities, 0.0)
    slack = np.where(binding, 0.0, snapped(slack))
    variables = pl.DataFrame([program.variables, values, prices[: len(values)]], VARIABLES, orient="col")
    constraints = [program.constraints, activities, slack, binding, prices[len(values) :]]
    return variables, pl.DataFrame(constraints, CONSTRAINTS, orient="col")


def continuous(program: LinearProgram, relax: bool, what: str) -> LinearProgram:
    """Return a program without whole numbers, for an analysis that has no meaning with them."""
    if program.integer.any() and not relax:
        whole = listing(np.array(program.variables)[program.integer], most=3)
        raise InputError(
            f"{what} for continuous variables only, but {whole} must be whole. The option relax allows fractions."
        )
    return program.relaxed()
