"""GLOP and SCIP, through OR-Tools' MathOpt. Its other interfaces give wrong duals and verdicts."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from time import monotonic
from typing import Any

import numpy as np

from workbench import LinearProgram
from workbench_optimise.solver import GAP, Answer, Verdict, search_seconds, solver

_VERDICTS: dict[str, Verdict] = {
    "OPTIMAL": "optimal",
    "INFEASIBLE": "infeasible",
    "UNBOUNDED": "unbounded",
    "INFEASIBLE_OR_UNBOUNDED": "infeasible or unbounded",
    "FEASIBLE": "limit",
    "NO_SOLUTION_FOUND": "limit",
}


@solver(isolation="when slow", needs_names=False, needs_plugins=False)
def glop(program: LinearProgram, time_limit: float) -> Answer:
    return _solve(program, "SOLVER_TYPE_GLOP", time_limit)


@solver(takes_integers=True, isolation="when slow", needs_names=False, needs_plugins=False)
def scip(program: LinearProgram, time_limit: float) -> Answer:
    return _solve(program, "SOLVER_TYPE_GSCIP", time_limit, relative_gap_tolerance=GAP)


def _solve(program: LinearProgram, kind: str, time_limit: float, **settings: float) -> Answer:
    """Speak in MathOpt's messages, since its Python layer makes an object of every variable and coefficient."""
    deadline = monotonic() + min(time_limit, 1e9)
    from ortools.math_opt import callback_pb2, model_parameters_pb2, parameters_pb2, result_pb2, solution_pb2
    from ortools.math_opt.core.python.solver import solve
    from pybind11_abseil.status import StatusNotOk

    model = _message(program)
    # The first import may outlast a short limit, and a small program should still be solved then.
    seconds = search_seconds(program, max(deadline, monotonic() + min(time_limit, 0.1)))
    parameters = parameters_pb2.SolveParametersProto(time_limit=timedelta(seconds=seconds), **settings)
    start, hints = parameters_pb2.SolverInitializerProto(), model_parameters_pb2.ModelSolveParametersProto()
    no_callbacks = None, callback_pb2.CallbackRegistrationProto(), None, None
    try:
        # The binding swallows a KeyboardInterrupt, and Python raises those in the main thread only.
        with ThreadPoolExecutor(1) as thread:
            arguments = model, getattr(parameters_pb2, kind), start, parameters, hints, *no_callbacks
            result = thread.submit(solve, *arguments).result()
    except StatusNotOk as error:
        # MathOpt chokes on the infinite objective that SCIP gives an unbounded program.
        is_infinite = "found value: -inf" in str(error)
        return Answer("infeasible or unbounded" if is_infinite else "failed", reason=str(error))
    ending = result.termination
    reason = result_pb2.TerminationReasonProto.Name(ending.reason).removeprefix("TERMINATION_REASON_")
    best = result.solutions[0] if result.solutions else solution_pb2.SolutionProto()
    primal, dual = best.primal_solution, best.dual_solution
    statuses = [*best.basis.variable_status.values, *best.basis.constraint_status.values]
    return Answer(
        _VERDICTS.get(reason, "failed"),
        values=np.array(primal.variable_values.values) if best.HasField("primal_solution") else None,
        duals=np.array(dual.dual_values.values) if best.HasField("dual_solution") else None,
        bound=ending.objective_bounds.dual_bound if program.integer.any() else None,
        basic=np.array(statuses) == solution_pb2.BASIS_STATUS_BASIC if statuses else None,
        iterations=result.solve_stats.simplex_iterations,
        reason=f"{reason.lower().replace('_', ' ')} {ending.detail}".strip(),
    )


def _message(program: LinearProgram) -> Any:
    from ortools.math_opt.model_pb2 import ModelProto

    by_row, priced = np.argsort(program.rows, kind="stable"), np.flatnonzero(program.costs)
    return ModelProto(
        variables={
            "ids": range(len(program.variables)),
            "lower_bounds": program.lower.tolist(),
            "upper_bounds": program.upper.tolist(),
            "integers": program.integer.tolist(),
        },
        objective={"linear_coefficients": {"ids": priced.tolist(), "values": program.costs[priced].tolist()}},
        linear_constraints={
            "ids": range(len(program.constraints)),
            "lower_bounds": program.at_least.tolist(),
            "upper_bounds": program.at_most.tolist(),
        },
        linear_constraint_matrix={
            "row_ids": program.rows[by_row].tolist(),
            "column_ids": program.columns[by_row].tolist(),
            "coefficients": program.coefficients[by_row].tolist(),
        },
    )
