"""The extension point for solvers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from workbench import LinearProgram, Point

Floats = NDArray[np.float64]
Verdict = Literal["optimal", "infeasible", "unbounded", "infeasible or unbounded", "limit", "failed"]

GAP = 1e-7
"""The relative gap at which a solver may call an integer program solved."""


@dataclass(frozen=True, eq=False)
class Answer:
    """What a solver says, before anyone has checked it."""

    verdict: Verdict
    values: Floats | None = None
    duals: Floats | None = None
    bound: float | None = None
    """What an integer program's objective was proved unable to go below."""
    basic: NDArray[np.bool_] | None = None
    """Which variables, followed by which constraints' slacks, are in the final basis."""
    iterations: int | None = None
    reason: str = ""
    """Why it failed."""


Run = Callable[[LinearProgram, float], Answer]


@dataclass(frozen=True)
class Solver:
    name: str
    run: Run
    takes_integers: bool


solvers: Point[Solver] = Point("solver", reserved=frozenset({"auto"}))


def solver(*, takes_integers: bool = False) -> Callable[[Run], Run]:
    """Offer a function of a program and a time limit in seconds as a solver, under its own name.

    The program that it gets is always a minimisation without a constant, so no solver has signs to get wrong.
    """
    return lambda run: solvers.register(run, run.__name__, Solver(run.__name__, run, takes_integers))
