"""Programs on both sides of each size at which the way of solving changes."""

import numpy as np
import pytest
from pytest import approx
from scipy.sparse import eye_array, kron, vstack

import workbench as wb
from sample_programs import by_scipy
from workbench_optimise.solvers.highs import INTERIOR_POINT_FROM
from workbench_optimise.solvers.running import LARGE_CONTINUOUS, LARGE_INTEGER, TINY


def dense_program(height, width, seed=0):
    random = np.random.default_rng(seed)
    return wb.LinearProgram.from_arrays(
        random.random(width), random.random((height, width)), at_most=1 + random.random(height), maximise=True
    )


def transportation(plants, shops):
    random = np.random.default_rng(0)
    demand = random.integers(10, 50, shops)
    supply = np.full(plants, 1.2 * demand.sum() / plants)
    matrix = vstack(
        [kron(eye_array(plants), np.ones((1, shops))), kron(np.ones((1, plants)), eye_array(shops))]
    )
    return wb.LinearProgram.from_arrays(
        random.integers(1, 100, plants * shops),
        matrix,
        at_least=np.concatenate([np.full(plants, -np.inf), demand]),
        at_most=np.concatenate([supply, np.full(shops, np.inf)]),
    )


SHAPES = [(99, 100), (100, 100), (333, 300), (334, 300), (400, 300)]


def test_the_shapes_lie_on_both_sides_of_each_change():
    for size in (TINY, LARGE_CONTINUOUS):
        assert {height * width >= size for height, width in SHAPES} == {False, True}
    assert {height * height * width >= INTERIOR_POINT_FROM for height, width in SHAPES} == {False, True}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_dense_program_has_its_optimum_and_ranges_at_any_size(shape):
    program = dense_program(*shape)
    solution = wb.sensitivity(program)
    assert (solution.status, solution.solver) == ("optimal", "highs")
    assert solution.objective == approx(by_scipy(program)[1])
    assert wb.solve(program).objective == approx(solution.objective)
    ours = wb.sensitivity(program, solver="simplex")
    assert solution.variables["cost_to"].to_list() == approx(ours.variables["cost_to"].to_list(), rel=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_dense_program_without_an_optimum_is_explained_at_any_size(shape):
    height, width = shape
    random = np.random.default_rng(1)
    matrix, at_most = random.random(shape), 1 + random.random(height)
    matrix[-1], at_most[-1] = -matrix[0], -at_most[0] - 1
    impossible = wb.solve(wb.LinearProgram.from_arrays(np.ones(width), matrix, at_most=at_most))
    assert (impossible.status, impossible.minimal) == ("infeasible", True)
    assert f"c{height}" in impossible.conflict

    matrix = random.random(shape)
    matrix[:, 0] *= -1
    endless = wb.solve(wb.LinearProgram.from_arrays(np.ones(width), matrix, at_most=1, maximise=True))
    assert endless.status == "unbounded"
    assert "x1" in endless.ray


@pytest.mark.parametrize("solver", ["auto", "scip"])
@pytest.mark.parametrize("size", [LARGE_INTEGER - 1, LARGE_INTEGER])
def test_an_integer_program_has_its_optimum_at_any_size(size, solver):
    limits = np.random.default_rng(0).uniform(1, 9, size).round(1)
    is_whole = np.arange(size) % 2 == 0
    program = wb.LinearProgram.from_arrays(
        np.ones(size), eye_array(size), at_most=limits, integer=is_whole, maximise=True
    )
    values = wb.solve(program, solver=solver).variables["value"]
    assert values.to_list() == np.where(is_whole, np.floor(limits), limits).tolist()


def test_a_large_transportation_problem_is_solved():
    program = transportation(200, 300)
    solution = wb.solve(program)
    assert (solution.status, solution.solver) == ("optimal", "highs")
    assert solution.objective == approx(wb.solve(program, solver="glop").objective)


def test_ceria3d_is_infeasible(data):
    assert wb.solve(data / "lp" / "infeasible" / "ceria3d.mps.gz").status == "infeasible"
