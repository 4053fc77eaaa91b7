"""From a solver's values to those that users get: without the noise that its tolerances allow."""

import dataclasses
from time import monotonic

import numpy as np

from workbench import LinearProgram
from workbench_optimise.check import BEYOND_POLISH, AnswerCheck, check_answer, check_values, made_whole
from workbench_optimise.solver import Answer, Floats, solvers
from workbench_optimise.solvers.running import TRY_SECONDS, is_large, run

DECIMALS = 6
ROUNDING_ERROR = 1e-13
SECONDS_A_COEFFICIENT = 2e-5


def polished(program: LinearProgram, answer: Answer, deadline: float) -> tuple[Answer, list[AnswerCheck]]:
    """Return an answer to a minimisation with clean values, and its checks.

    An integer solver lets continuous variables overstep by its tolerance, as in 863.999999 for 864. So the whole
    numbers are fixed, and the others are solved for again.
    """
    if answer.values is not None and np.isfinite(answer.values).all():
        answer = dataclasses.replace(answer, values=snapped(answer.values))
    checks = check_answer(program, answer)
    failed = {check.name for check in checks if not check.passed}
    if answer.values is None or not _is_mixed(program) or failed & BEYOND_POLISH:
        return answer, checks
    fitted = _fitted(program, answer.values, deadline)
    if fitted is None:
        return answer, checks
    bound = answer.bound
    if bound is not None and answer.verdict == "optimal" and not failed:
        # The solver's bound has gained as much from its tolerance as its objective has.
        bound += max(0.0, float(program.costs @ (fitted - answer.values)))
    answer = dataclasses.replace(answer, values=fitted, bound=bound)
    return answer, check_answer(program, answer)


def polishing_seconds(program: LinearProgram, time_limit: float) -> float:
    """Return how much of a limit to keep for polishing: at most a tenth, and none where that would be too little.

    A small program is polished even after its limit.
    """
    if not _is_mixed(program) or not is_large(program.relaxed()) or time_limit < 10:
        return 0
    return min(time_limit / 10, SECONDS_A_COEFFICIENT * len(program.coefficients))


def _is_mixed(program: LinearProgram) -> bool:
    return bool(program.integer.any() and not program.integer.all())


def snapped(values: Floats) -> Floats:
    """Return the values with each that is a short decimal but for rounding errors as that decimal."""
    short = np.round(values, DECIMALS)
    with np.errstate(invalid="ignore"):  # A slack may be infinite.
        is_short = abs(values - short) <= ROUNDING_ERROR * abs(values)
    return np.where(is_short, short, values) + 0.0


def _fitted(program: LinearProgram, values: Floats, deadline: float) -> Floats | None:
    """Return the best feasible values that have the same whole numbers, if there is time to find them."""
    whole = made_whole(program, values)
    lower, upper = (np.where(program.integer, whole, bound) for bound in (program.lower, program.upper))
    fixed = dataclasses.replace(program.relaxed(), lower=lower, upper=upper)
    if not is_large(fixed):
        deadline = max(deadline, monotonic() + TRY_SECONDS)
    refitted = run(solvers["highs"], fixed, deadline)
    if refitted.verdict != "optimal" or refitted.values is None:
        return None
    fitted = snapped(refitted.values)
    for candidate in (np.where(abs(fitted) < 100 * ROUNDING_ERROR, 0.0, fitted), fitted):
        if all(check.passed for check in check_values(program, candidate)):
            return candidate
    return None
