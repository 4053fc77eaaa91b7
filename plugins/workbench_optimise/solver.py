"""The extension point for solvers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import monotonic
from typing import Annotated, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from workbench import Among, LinearProgram, Point
from workbench.toolkit import Floats as Floats

Verdict = Literal["optimal", "infeasible", "unbounded", "infeasible or unbounded", "limit", "failed"]
Isolation = Literal["always", "when slow", "never"]
"""When a solver runs in a process of its own, which is killed to hold it to its limit."""

GRACE_SECONDS = 0.6
"""How long after its limit a solver may still answer."""
WINDING_UP_SECONDS = 4e-5
"""For each coefficient: a solver notices its limit late, and then has its presolve to undo."""
GAP = 1e-7
"""The relative gap at which a solver may call an integer program solved."""


@dataclass(frozen=True, eq=False)
class Answer:
    """What a solver says of the minimisation that it was given, before anyone has checked it.

    Arrays are one-dimensional, in the order of `program.variables` and `program.constraints`.
    """

    verdict: Verdict
    """One that time cut short says "limit", with or without values; one that gave up says "failed"."""
    values: Floats | None = None
    """One for each variable. "optimal" needs them, "limit" may give its best so far, and the others need none."""
    duals: Floats | None = None
    """For each constraint of a continuous optimum, the change of the minimum for one more on the right: 0 or less
    where `at_most` binds, 0 or more where `at_least` does. Without them, "optimal" is the solver's word."""
    bound: float | None = None
    """What an integer program's `costs @ values` was proved unable to go below. Without it the gap is unknown."""
    basic: NDArray[np.bool_] | None = None
    """Which variables, followed by which constraints' slacks, are in the optimal basis: as many as there are
    constraints. Without it and the duals, `sensitivity` turns to another solver."""
    iterations: int | None = None
    """How many it took, if it counts them."""
    reason: str = ""
    """Why it failed, to follow "NAME failed: ". It is ignored with any other verdict."""


Report = Callable[[Answer], None]
Function = TypeVar("Function", bound=Callable[..., Answer])


@dataclass(frozen=True)
class Solver:
    """A solver's function, and what it has declared to `solver`."""

    name: str
    run: Callable[..., Answer]
    takes_integers: bool
    isolation: Isolation = "never"
    needs_names: bool = True
    needs_plugins: bool = True
    reports: bool = False


def seconds_until(deadline: float) -> float:
    """Return the time that is left on the monotonic clock as a solver's limit, which cannot be 0."""
    return max(deadline - monotonic(), 1e-3)


def end_of_turn(deadline: float, turns: int) -> float:
    """Return the deadline of the next of some turns that share the time that is left."""
    return monotonic() + (deadline - monotonic()) / turns


def search_seconds(program: LinearProgram, deadline: float) -> float:
    """Return the limit to give a solver that hands over its best whole numbers only when it has wound up."""
    left = seconds_until(deadline)
    winding_up = WINDING_UP_SECONDS * len(program.coefficients) if program.integer.any() else 0
    return left - min(left / 3, winding_up)


def _rules(tried: Solver) -> Iterator[str]:
    """Try a solver on small programs whose answers are in the textbooks."""
    program = LinearProgram.from_arrays
    toys = program([-3, -2], [[2, 1], [1, 1], [1, 0]], at_most=[100, 80, 40])
    nutrients = [[1, 1, 0], [1, 3, 0], [1, 0, -1]]
    diet = program([2, 3, 1], nutrients, at_least=[4, 6, 5], at_most=[np.inf, np.inf, 5], lower=[0, 0, -9])
    for lp, values, duals in ((toys, [20, 60], [-1, -1, 0]), (diet, [0, 4, -5], [3, 0, -1])):
        answer = tried.run(lp, 10)
        objective = np.nan if answer.values is None else lp.costs @ answer.values
        if answer.verdict != "optimal" or not np.isclose(objective, lp.costs @ values):
            yield f"It says {answer.verdict} at {answer.values} where the optimum is {values}."
        elif answer.duals is not None and not np.allclose(answer.duals, duals, atol=1e-6):
            yield f"Its duals are {answer.duals}, not {duals}: the change of the minimum for one more on the right."
    infeasible, unbounded = program([1], [[1]], at_most=-1), program([-1, 0], [[1, -1]], at_most=1)
    for truth, lp in (("infeasible", infeasible), ("unbounded", unbounded)):
        if (verdict := tried.run(lp, 10).verdict) not in (truth, "infeasible or unbounded"):
            yield f"It calls an {truth} program {verdict}."
    if tried.takes_integers:
        answer = tried.run(program([-8, -5], [[1, 1], [9, 5]], at_most=[6, 45], integer=True), 10)
        if answer.values is None or not np.allclose(answer.values, [5, 0]):
            yield f"It gives {answer.values} where the best whole numbers are [5, 0]."


solvers: Point[Solver] = Point("solver", reserved=frozenset({"auto"}), rules=_rules)
SolverName = Annotated[str, Among(solvers)]


def solver(
    *,
    takes_integers: bool = False,
    isolation: Isolation = "always",
    needs_names: bool = True,
    needs_plugins: bool = True,
    reports: bool = False,
) -> Callable[[Function], Function]:
    """Offer a function of a program and a time limit in seconds as a solver, under its own name.

    The program that it gets is always a minimisation without a constant, so no solver has signs to get wrong.

    Args:
        takes_integers: Whether it can keep variables whole.
        isolation: When it runs in a process of its own. "when slow" is for a solver that keeps to a short limit on a
            small program, and "never" for one that always keeps to its limit and hears Ctrl-C.
        needs_names: Whether it reads the names in a program. Without them, one reaches that process much sooner.
        needs_plugins: Whether that process must load the plugins. If not, it only imports the solver's module.
        reports: Whether it takes an optional third argument, `report`, and calls that with each better answer. The
            best of those counts if it is killed.
    """

    def register(run: Function) -> Function:
        declared = Solver(run.__name__, run, takes_integers, isolation, needs_names, needs_plugins, reports)
        return solvers.register(run, declared.name, declared)

    return register
