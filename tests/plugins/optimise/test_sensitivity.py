import dataclasses

import numpy as np
import pytest
from pytest import approx

import workbench as wb
from sample_programs import MASKS, SOLVERS, by_scipy, random_program


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_mask_workshop_has_the_textbooks_ranges(solver):
    result = wb.sensitivity(MASKS, solver=solver)
    assert result.variables["cost_from", "cost_to"].to_numpy() == approx(np.array([[2, 4], [1.5, 3]]))
    expected = [[0, 1, 60, 100], [0, 1, 80, 120], [20, 0, 20, np.inf]]
    assert result.constraints["slack", "dual", "rhs_from", "rhs_to"].to_numpy() == approx(np.array(expected))
    assert result.constraints["binding"].to_list() == [True, True, False]


def moved_side(program, row, old, new):
    sides = {name: getattr(program, name).copy() for name in ("at_least", "at_most")}
    for side in sides.values():
        side[row] = new if side[row] == old else side[row]
    return dataclasses.replace(program, **sides)


def moved_cost(program, column, new):
    return dataclasses.replace(
        program, costs=np.where(np.arange(len(program.costs)) == column, new, program.costs)
    )


def predictions(program, result, beyond):
    """Yield the objective at each end of each range, or beyond it: as predicted, and as found by solving."""
    for row, constraint in enumerate(result.constraints.iter_rows(named=True)):
        for end, outwards in ((constraint["rhs_from"], -1), (constraint["rhs_to"], 1)):
            if np.isfinite(constraint["rhs"]) and (np.isfinite(end) or not beyond):
                new = np.clip(end, -1e3, 1e3) + outwards * beyond
                yield (
                    result.objective + constraint["dual"] * (new - constraint["rhs"]),
                    by_scipy(moved_side(program, row, constraint["rhs"], new))[1],
                )
    for column, variable in enumerate(result.variables.iter_rows(named=True)):
        for end, outwards in ((variable["cost_from"], -1), (variable["cost_to"], 1)):
            if np.isfinite(end) or not beyond:
                new = np.clip(end, -1e3, 1e3) + outwards * beyond
                yield (
                    result.objective + variable["value"] * (new - variable["cost"]),
                    by_scipy(moved_cost(program, column, new))[1],
                )


@pytest.mark.parametrize("solver", ["simplex", "glop", "highs"])
def test_solving_again_at_the_end_of_a_range_gives_what_it_predicts(solver):
    for seed in range(50):
        program = random_program(seed, 5)
        if (result := wb.sensitivity(program, solver=solver)).status == "optimal":
            for predicted, found in predictions(program, result, beyond=0):
                assert (seed, found) == (seed, approx(predicted, abs=1e-5))


def test_without_degeneracy_no_range_could_be_wider():
    for seed in range(15):
        random = np.random.default_rng(seed)
        program = wb.LinearProgram.from_arrays(
            random.normal(size=5),
            random.normal(size=(4, 5)),
            at_most=random.uniform(1, 2, 4),
            upper=3,
            maximise=seed % 2,
        )
        for predicted, found in predictions(program, wb.sensitivity(program), beyond=0.05):
            assert found != approx(predicted, rel=1e-10)


def test_degeneracy_and_ties_are_pointed_out():
    assert "degenerate" in str(wb.sensitivity("max x + y; x <= 1; y <= 1; x + 2y <= 3"))
    assert "other optima" in str(wb.sensitivity("max x + y; x + y <= 3"))
    assert not wb.sensitivity(MASKS).notes


def test_whole_numbers_have_no_ranges():
    with pytest.raises(wb.InputError, match="'x' must be whole"):
        wb.sensitivity("max x; 2x <= 3; int x")
