import threading
from pathlib import Path

import numpy as np

import workbench as wb
from workbench_optimise import Answer

MASKS = Path(__file__).parents[1] / "examples" / "mask_workshop.lp"
SOLVERS = ["auto", "simplex", "glop", "highs", "scip", "cbc"]
INTEGER_SOLVERS = ["auto", "highs", "scip", "cbc"]

BEALE = """min -3/4 x1 + 150 x2 - 1/50 x3 + 6 x4
1/4 x1 - 60 x2 - 1/25 x3 + 9 x4 <= 0
1/2 x1 - 90 x2 - 1/50 x3 + 3 x4 <= 0
x3 <= 1"""


def random_program(seed, size=7, integer=False):
    """Small whole numbers and many zeros make it degenerate; about half are infeasible or unbounded."""
    random = np.random.default_rng(seed)
    height, width = random.integers(0, size + 1), random.integers(1, size + 1)
    matrix = random.integers(-3, 4, (height, width)) * (
        random.random((height, width)) < random.uniform(0.2, 1)
    )
    point = random.integers(0, 3, width)
    side = matrix @ point + random.integers(-3, 4, height) * (random.random() < 0.4)

    def around(centre, *choices):
        return centre + random.choice(choices, len(centre))

    return wb.LinearProgram.from_arrays(
        random.integers(-3, 4, width),
        matrix,
        at_least=around(side, -np.inf, -np.inf, 0, 0, -2),
        at_most=around(side, np.inf, np.inf, 0, 0, 1),
        lower=around(point, *([-2, -1, 0] if integer else [-np.inf, -2, -1, 0])),
        upper=around(point, *([0, 1] if integer else [np.inf, np.inf, 0, 3])),
        integer=integer,
        maximise=random.random() < 0.5,
        constant=random.integers(3),
    )


def market_split():
    """Cornuéjols and Dawande's programs: a feasible point is trivial, and a proof takes hours."""
    weights = np.random.default_rng(0).integers(100, size=(6, 50))
    halves, is_item = weights.sum(axis=1) // 2, np.arange(62) < 50
    matrix, upper = np.hstack([weights, np.eye(6), -np.eye(6)]), np.where(is_item, 1, np.inf)
    return wb.LinearProgram.from_arrays(
        -1.0 * ~is_item,
        matrix,
        at_least=halves,
        at_most=halves,
        upper=upper,
        integer=is_item,
        maximise=True,
        constant=900,
    )


def dense(program):
    matrix = np.zeros((len(program.constraints), len(program.variables)))
    matrix[program.rows, program.columns] = program.coefficients
    return matrix


def numbers(program):
    """Everything that a program means, without its names."""
    vectors = "costs", "lower", "upper", "integer", "at_least", "at_most"
    return [
        program.maximise,
        program.constant,
        dense(program).tolist(),
        *(getattr(program, name).tolist() for name in vectors),
    ]


def by_scipy(program, rows=slice(None), aimless=False):
    """The status and the objective from SciPy's own copy of HiGHS, which shares no code with ours."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    sign = -1 if program.maximise else 1

    def run(costs):
        constraints = LinearConstraint(dense(program)[rows], program.at_least[rows], program.at_most[rows])
        bounds = Bounds(program.lower, program.upper)
        return milp(costs, constraints=constraints, bounds=bounds, integrality=program.integer)

    if run(0 * program.costs).status:
        return "infeasible", None
    best = run(sign * program.costs * (not aimless))
    return ("unbounded", None) if best.status else ("optimal", sign * best.fun + program.constant)


# Solvers for a worker, which cannot import a test's module.


def never_returns(program, time_limit):
    threading.Event().wait()


def fails_with_a_name(program, time_limit):
    return Answer("failed", reason=program.variables[0])


def reports_three(program, time_limit, report):
    for value, bound in ((2.0, -9), (5.0, -8), (3.0, -8.5)):
        report(Answer("limit", np.array([value]), bound=bound))
    return Answer("limit")
