"""A solver: SciPy's interior point method."""

from typing import Final

import numpy as np

import workbench as wb
from workbench_optimise import Answer, solver


@solver()
def interior(program: wb.LinearProgram, time_limit: float) -> Answer:
    """SciPy takes upper limits only, so a lower limit is an upper one on the negated row."""
    from scipy.optimize import linprog
    from scipy.sparse import csr_array, vstack

    shape = len(program.constraints), len(program.variables)
    matrix = csr_array((program.coefficients, (program.rows, program.columns)), shape)
    limits = np.concatenate([program.at_most, -program.at_least])
    finite = np.isfinite(limits)
    outcome = linprog(
        program.costs,
        vstack([matrix, -matrix])[finite],
        limits[finite],
        bounds=np.column_stack([program.lower, program.upper]),
        method="highs-ipm",
        options={"time_limit": time_limit},
    )
    if outcome.status:
        statuses: Final = "optimal", "limit", "infeasible", "unbounded", "failed"
        return Answer(statuses[outcome.status], reason=outcome.message)
    marginals = np.zeros(len(limits))
    marginals[finite] = outcome.ineqlin.marginals
    upper, lower = marginals.reshape(2, -1)
    return Answer("optimal", outcome.x, duals=upper - lower)
