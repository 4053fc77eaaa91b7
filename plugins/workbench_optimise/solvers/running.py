"""Running a solver so that the deadline and Ctrl-C hold, whatever the solver does.

A small program gets a brief try in this process, which settles most. Anything else goes to a worker.
"""

import dataclasses
from contextlib import closing, suppress
from time import monotonic

from workbench import LinearProgram, child_process
from workbench_optimise.solver import GRACE_SECONDS, Answer, Report, Solver, seconds_until, solvers

TRY_SECONDS = 0.5
LARGE_CONTINUOUS, LARGE_INTEGER = 100_000, 10_000
"""In coefficients and variables. On a smaller program, a solver ends a try on time."""
TINY = 10_000
"""A smaller continuous program is solved about as fast as it could be sent to a worker."""

_WARM_UP = LinearProgram.from_arrays([-1, -1], [[1, 2], [2, 1]], at_most=3)


def run(solver: Solver, program: LinearProgram, deadline: float) -> Answer:
    """Return a solver's answer to a minimisation, at most `GRACE_SECONDS` after the deadline."""
    left = seconds_until(deadline)
    if _needs_worker(solver, program):
        return _run_in_worker(solver, program, deadline)
    if solver.isolation == "never" or left <= 2 * TRY_SECONDS:
        return solver.run(program, left)
    if child_process.is_warm(solver.name) and (program.integer.any() or _size(program) >= TINY):
        return _run_in_worker(solver, program, deadline)
    tried = solver.run(program, TRY_SECONDS)
    if tried.verdict != "limit":
        return tried
    return _better(program, tried, _run_in_worker(solver, program, deadline))


def warm_up(solver: Solver, program: LinearProgram, deadline: float) -> float:
    """Load a solver where it will meet this program. Return the seconds of that which no deadline can bound."""
    if _needs_worker(solver, program):
        _run_in_worker(solver, _WARM_UP, deadline)
        return 0
    began = monotonic()
    solver.run(_WARM_UP, TRY_SECONDS)
    return monotonic() - began


def is_large(program: LinearProgram) -> bool:
    return _size(program) >= (LARGE_INTEGER if program.integer.any() else LARGE_CONTINUOUS)


def without_names(program: LinearProgram) -> LinearProgram:
    """Return the program with empty names, which makes it many times quicker to send to a worker."""
    variables, constraints = ("",) * len(program.variables), ("",) * len(program.constraints)
    return dataclasses.replace(program, variables=variables, constraints=constraints)


def _size(program: LinearProgram) -> int:
    return max(len(program.coefficients), len(program.variables))


def _needs_worker(solver: Solver, program: LinearProgram) -> bool:
    return solver.isolation == "always" or (solver.isolation == "when slow" and is_large(program))


def _run_in_worker(solver: Solver, program: LinearProgram, deadline: float) -> Answer:
    answer, left = Answer("limit"), deadline - monotonic()
    if left <= 0:
        return answer
    sent = program if solver.needs_names else without_names(program)
    arguments = solver.name if solver.needs_plugins else solver, sent, deadline, min(left, TRY_SECONDS)
    answers = child_process.call(_solve, *arguments, deadline=deadline + GRACE_SECONDS, label=solver.name)
    try:
        with suppress(TimeoutError), closing(answers):
            for later in answers:
                answer = _better(program, answer, later)
    except child_process.DiedError as error:
        return Answer("failed", reason=str(error))
    return answer


def _solve(send: Report, solver: Solver | str, program: LinearProgram, deadline: float, least: float) -> None:
    """In a worker, send each better answer and then the last. However late it starts, it gets the `least` seconds."""
    if isinstance(solver, str):
        solver = solvers[solver]
    seconds = max(deadline - monotonic(), least)
    send(solver.run(program, seconds, send) if solver.reports else solver.run(program, seconds))


def _better(program: LinearProgram, earlier: Answer, later: Answer) -> Answer:
    """Return the later answer. If time cut that short, keep the better values and the better bound of the two."""
    if later.verdict != "limit" or earlier.values is None:
        return later
    values = later.values
    if values is None or (program.integer.any() and program.costs @ earlier.values < program.costs @ values):
        values = earlier.values
    bounds = [answer.bound for answer in (earlier, later) if answer.bound is not None]
    return dataclasses.replace(later, values=values, bound=max(bounds, default=None))
