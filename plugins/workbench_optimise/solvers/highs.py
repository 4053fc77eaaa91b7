"""HiGHS: its dual simplex, its interior-point method for large programs, and its branch and cut."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench import LinearProgram
from workbench_optimise.solver import GAP, Answer, Report, Verdict, solver

INTERIOR_POINT_FROM = 4e7
"""Rows times coefficients, which is roughly the work of a simplex run."""

_VERDICTS: dict[str, Verdict] = {
    "kOptimal": "optimal",
    "kInfeasible": "infeasible",
    "kUnbounded": "unbounded",
    "kUnboundedOrInfeasible": "infeasible or unbounded",
    "kTimeLimit": "limit",
}


@solver(takes_integers=True, isolation="when slow", needs_names=False, needs_plugins=False, reports=True)
def highs(program: LinearProgram, time_limit: float, report: Report | None = None) -> Answer:
    model, integer = _load(program, time_limit), program.integer.any()
    if not integer and len(program.constraints) * len(program.coefficients) >= INTERIOR_POINT_FROM:
        model.setOptionValue("solver", "ipm")
    if integer and report:
        _report_improvements(model, report)
    model.run()
    return _answer(model, program)


def _load(program: LinearProgram, time_limit: float) -> Any:
    """Return a quiet HiGHS that holds the program."""
    import highspy

    model: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    model.setOptionValue("output_flag", False)
    model.setOptionValue("time_limit", float(time_limit))
    model.setOptionValue("mip_rel_gap", GAP)
    model.setOptionValue("mip_abs_gap", 0.0)
    model.setOptionValue("small_matrix_value", 1e-12)
    model.setOptionValue("large_matrix_value", 1e20)
    sizes = len(program.variables), len(program.constraints), len(program.coefficients)
    by_column, minimise, constant = 1, 1, 0.0
    bounds = program.lower, program.upper, program.at_least, program.at_most
    matrix = program.starts.astype(np.int32), program.rows.astype(np.int32), program.coefficients
    integer = program.integer.astype(np.int32)
    model.passModel(*sizes, by_column, minimise, constant, program.costs, *bounds, *matrix, integer)
    return model


def _answer(model: Any, program: LinearProgram) -> Answer:
    status, info, solution = model.getModelStatus(), model.getInfo(), model.getSolution()
    verdict, basic = _VERDICTS.get(status.name, "failed"), None
    if verdict == "optimal" and info.basis_validity and len(program.coefficients):
        basic = _basic(model)
    return Answer(
        verdict,
        values=np.array(solution.col_value) if solution.value_valid else None,
        duals=np.array(solution.row_dual) if solution.dual_valid else None,
        bound=info.mip_dual_bound if program.integer.any() else None,
        basic=basic,
        iterations=max(info.simplex_iteration_count, 0) + max(info.ipm_iteration_count, 0),
        reason=model.modelStatusToString(status),
    )


def _basic(model: Any) -> NDArray[np.bool_]:
    """Return which variables and slacks are basic.

    `getBasicVariables` would be quicker, but it ends the process after the interior-point method.
    """
    import highspy

    basis = model.getBasis()
    statuses = np.fromiter(map(int, basis.col_status + basis.row_status), np.int8)
    return np.equal(statuses, int(highspy.HighsBasisStatus.kBasic))


def _report_improvements(model: Any, report: Report) -> None:
    """HiGHS can pass its limit by minutes, so hand over each better solution at once, and the bound each second."""
    reported = 0.0

    def improved(event: Any) -> None:
        report(Answer("limit", np.array(event.data_out.mip_solution), bound=event.data_out.mip_dual_bound))

    def paused(event: Any) -> None:
        nonlocal reported
        if event.data_out.running_time > reported + 1:
            reported = event.data_out.running_time
            report(Answer("limit", bound=event.data_out.mip_dual_bound))

    model.cbMipImprovingSolution.subscribe(improved)
    model.cbMipInterrupt.subscribe(paused)
