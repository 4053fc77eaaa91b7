"""A model that was built with PuLP."""

from math import inf
from typing import Any, Protocol, runtime_checkable

from workbench import InputError, LinearProgram, conversion
from workbench_optimise.formats.draft import Draft


@runtime_checkable
class PulpProblem(Protocol):
    """Knows a `pulp.LpProblem` by its methods, so that PuLP is only imported by those who use it."""

    def variables(self) -> Any: ...
    def checkDuplicateVars(self) -> Any: ...  # noqa: N802


@conversion
def program_of_pulp(problem: PulpProblem) -> LinearProgram:
    model: Any = problem
    draft = Draft(f"The PuLP problem '{model.name}'")
    if model.sos1 or model.sos2:
        raise InputError(f"{draft.source} has special ordered sets, which a linear program cannot hold.")
    for variable in model.variables():
        if variable.name in draft.variables:
            raise InputError(f"{draft.source} has several variables with the name '{variable.name}'.")
        if variable.name == "__dummy":  # PuLP adds it to an objective without variables.
            continue
        column = draft.variable(variable.name)
        draft.lower[column] = -inf if variable.lowBound is None else variable.lowBound
        draft.upper[column] = inf if variable.upBound is None else variable.upBound
        if variable.cat == "Integer":
            draft.integer.add(column)

    def terms(expression: Any) -> dict[int, float]:
        real = [(variable, value) for variable, value in expression.items() if variable.name != "__dummy"]
        return {draft.variables[variable.name]: value for variable, value in real}

    draft.maximise = model.sense < 0
    if model.objective is not None:
        draft.costs, draft.constant = terms(model.objective), model.objective.constant
    for constraint in model.constraints():
        at_least = -constraint.constant if constraint.sense >= 0 else -inf
        at_most = -constraint.constant if constraint.sense <= 0 else inf
        draft.constrain(constraint.name or "", terms(constraint), at_least, at_most)
    return draft.finish()
