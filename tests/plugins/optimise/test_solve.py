import dataclasses
import itertools
import json
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

import seen
import workbench as wb
from sample_programs import (
    BEALE,
    INTEGER_SOLVERS,
    MASKS,
    SOLVERS,
    by_scipy,
    dense,
    market_split,
    random_program,
)
from workbench_optimise import Answer
from workbench_optimise.solver import Solver, solvers


@pytest.fixture
def pretend(monkeypatch):
    """Install a solver that gives one answer, whatever it is asked."""

    def pretend(answer, name="liar"):
        monkeypatch.setitem(solvers.installed, name, Solver(name, lambda *_: answer, True))

    return pretend


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_plans_the_mask_workshop(solver):
    solution = wb.solve(MASKS, solver=solver).to_dict()
    assert (solution["status"], solution["objective"]) == ("optimal", approx(180))
    assert [(row["name"], row["value"]) for row in solution["variables"]] == [
        ("x1", approx(20)),
        ("x2", approx(60)),
    ]
    assert [row["activity"] for row in solution["constraints"]] == approx([80, 100, 20])
    assert [row["dual"] for row in solution["constraints"]] == (
        [None] * 3 if solver == "scip" else approx([1, 1, 0])
    )
    assert ("duality gap" in [row["name"] for row in solution["checks"]]) == (solver != "scip")


@pytest.mark.parametrize("solver", ["simplex", "glop", "highs", "cbc"])
@pytest.mark.parametrize("sense", ["max 2x - 3y + z - 9w", "min -2x + 3y - z + 9w"])
def test_duals_and_reduced_costs_are_the_change_of_the_objective(solver, sense):
    program = wb.read_program(f"{sense}; x + y + w <= 10; x - 2y <= 4; y + w >= 1; x + z = 12")
    solution = wb.solve(program, solver=solver)
    for row, dual in enumerate(solution.constraints["dual"]):
        step = 0.01 * (np.arange(4) == row)
        moved = dataclasses.replace(program, at_least=program.at_least + step, at_most=program.at_most + step)
        assert by_scipy(moved)[1] - solution.objective == approx(0.01 * dual, abs=1e-9)
    forced = dataclasses.replace(program, lower=np.array([0, 0, 0, 0.01]))
    assert by_scipy(forced)[1] - solution.objective == approx(0.01 * solution.variables["reduced_cost"][3])


@pytest.mark.parametrize(
    ("solver", "count", "size"),
    [
        ("simplex", 150, 7),
        ("simplex", 40, 40),
        *((solver, 40, 7) for solver in SOLVERS[2:]),
        pytest.param("simplex", 600, 7, marks=pytest.mark.slow),
        pytest.param("simplex", 150, 40, marks=pytest.mark.slow),
        *(pytest.param(solver, 120, 7, marks=pytest.mark.slow) for solver in SOLVERS[2:]),
    ],
)
def test_solvers_agree_with_scipy_on_degenerate_infeasible_and_unbounded_programs(solver, count, size):
    statuses = set()
    for seed in range(count):
        program = random_program(seed, size)
        solution, (status, objective) = wb.solve(program, solver=solver), by_scipy(program)
        assert (seed, solution.status, solution.objective) == (seed, status, approx(objective, abs=1e-6))
        statuses.add(status)
    assert statuses == {"optimal", "infeasible", "unbounded"}


@pytest.mark.parametrize("solver", ["auto", "simplex"])
def test_the_units_of_rows_columns_and_costs_do_not_change_the_answer(solver):
    for seed in range(200):
        program, random = random_program(seed), np.random.default_rng(seed)
        rows, columns = (
            10.0 ** random.integers(-4, 5, len(names)) for names in (program.constraints, program.variables)
        )
        money = 10.0 ** random.integers(-6, 7)
        scaled = wb.LinearProgram.from_arrays(
            money * program.costs * columns,
            dense(program) * rows[:, None] * columns,
            at_least=program.at_least * rows,
            at_most=program.at_most * rows,
            lower=program.lower / columns,
            upper=program.upper / columns,
            maximise=program.maximise,
            constant=money * program.constant,
        )
        solution, (status, objective) = wb.solve(scaled, solver=solver), by_scipy(program)
        found = solution.objective and solution.objective / money
        assert (seed, solution.status, found) == (seed, status, approx(objective, abs=1e-5))


@pytest.mark.parametrize("solver", INTEGER_SOLVERS[1:])
def test_integer_optima_equal_brute_force(solver):
    for seed in range(60):
        program = random_program(seed, 5, integer=True)
        points = np.array(list(itertools.product(*map(np.arange, program.lower, program.upper + 1))))
        sides = points @ dense(program).T
        values = (points @ program.costs)[
            ((program.at_least <= sides) & (sides <= program.at_most)).all(axis=1)
        ]
        best = (max if program.maximise else min)(values + program.constant, default=None)
        solution = wb.solve(program, solver=solver)
        assert (seed, solution.status, solution.objective) == (
            seed,
            "infeasible" if best is None else "optimal",
            best,
        )


@pytest.mark.parametrize("solver", ["simplex", "glop"])
def test_integrality_is_never_ignored(solver):
    with pytest.raises(wb.InputError, match="'cbc', 'highs', 'scip'"):
        wb.solve("max x; 2x <= 3; int x", solver=solver)
    assert wb.solve("max x; 2x <= 3; int x", solver=solver, relax=True).objective == 1.5


@pytest.mark.parametrize("solver", INTEGER_SOLVERS)
def test_a_huge_coefficient_does_not_live_on_a_nearly_whole_number(solver):
    solution = wb.solve("min 1000 open + x + 200 y; x + y >= 10; x <= 1e9 open; bin open", solver=solver)
    assert solution.objective == approx(1010) or (solver != "auto" and solution.status != "optimal")


@pytest.mark.parametrize("solver", SOLVERS)
def test_beales_example_ends(solver):
    assert wb.solve(BEALE, solver=solver).objective == approx(-0.05)


def test_our_simplex_calls_no_other_solver_even_to_explain():
    script = """if True:
        import sys, workbench as wb
        texts = "max x; x <= 1", "max x; x >= 1", "max x; x >= 2; x <= 1"
        print(*(wb.solve(text, solver="simplex").status for text in texts))
        print([name for name in ("highspy", "ortools", "pulp", "scipy.optimize") if name in sys.modules])"""
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed == "optimal unbounded infeasible\n[]\n"


@pytest.mark.parametrize(
    ("values", "duals", "status", "check"),
    [
        ([40, 60], [-1, -1, 0], "failed", "constraints at 'finishing'"),
        ([-1, 60], [-1, -1, 0], "failed", "bounds at 'x1'"),
        ([np.nan, 60], [-1, -1, 0], "failed", "values"),
        ([40, 20], [0, -2, 1], "feasible", "dual feasibility at 'demand'"),
        ([40, 20], [-1, -1, 0], "feasible", "duality gap"),
        ([20, 60], [80, 100, 20], "feasible", "dual feasibility"),
    ],
)
def test_a_wrong_answer_is_never_called_optimal(pretend, values, duals, status, check):
    pretend(Answer("optimal", np.array(values, float), np.array(duals, float)))
    solution = wb.solve(MASKS, solver="liar")
    assert solution.status == status
    assert f"failed the check of {check}" in " ".join(solution.notes)


def test_a_fraction_does_not_pass_as_a_whole_number(pretend):
    pretend(Answer("optimal", np.array([1.4])))
    assert wb.solve("max x; 2x <= 3; int x", solver="liar").status == "failed"


@pytest.mark.parametrize("verdict", ["infeasible", "unbounded"])
def test_a_wrong_verdict_is_not_passed_on(pretend, verdict):
    pretend(Answer(verdict))
    assert wb.solve(MASKS, solver="liar").status == "failed"


def test_auto_turns_to_another_solver_after_a_wrong_answer(pretend):
    pretend(Answer("optimal", np.array([99.0, 99.0])), "highs")
    solution = wb.solve(MASKS)
    assert (solution.status, solution.solver, solution.objective) == ("optimal", "glop", approx(180))


TIMBER = """max 2 oak + 5 ash + 7 elm + 7 kilns
2 ash + elm + 5 kilns <= 46
-oak - 3 ash + 7 elm <= 58
ash - 2.5 kilns = 0
oak <= 25
1 <= kilns <= 4 integer"""


@pytest.mark.parametrize("solver", INTEGER_SOLVERS)
def test_an_integer_answer_has_no_solver_noise(solver):
    solution = wb.solve(TIMBER, solver=solver)
    assert (solution.status, solution.objective) == ("optimal", 214)
    assert solution.values == {"oak": 25, "ash": 7.5, "elm": approx(105.5 / 7, rel=1e-14), "kilns": 3}


def test_any_solvers_noise_is_removed(pretend):
    pretend(Answer("optimal", np.array([863.999999, 3.0000001]), bound=863.999999))
    solution = wb.solve("min x; x - 288 k = 0; k >= 3; int k", solver="liar")
    assert (solution.status, solution.objective, solution.values) == ("optimal", 864, {"x": 864, "k": 3})


@pytest.mark.parametrize("solver", INTEGER_SOLVERS)
def test_after_the_time_limit_an_answer_is_feasible_with_its_gap(solver):
    solution = wb.solve(market_split(), solver=solver, time_limit=0.5)
    assert (solution.status, solution.bound) == ("feasible", approx(900, abs=1e-3))
    assert solution.gap == approx((900 - solution.objective) / solution.objective, rel=1e-3)
    assert "to the bound" in str(solution)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_continuous_program_that_is_stopped_is_not_optimal(solver):
    matrix = np.random.default_rng(0).normal(size=(500, 900)) * (
        np.random.default_rng(1).random((500, 900)) < 0.2
    )
    sides = matrix.sum(axis=1)
    program = wb.LinearProgram.from_arrays(np.ones(900), matrix, at_least=sides, at_most=sides)
    assert wb.solve(program, solver=solver, time_limit=0.002).status in ("limit", "feasible")


@pytest.mark.parametrize("solver", ["simplex", "highs"])
@pytest.mark.parametrize("integer", [False, True])
def test_a_conflict_is_infeasible_and_needs_each_of_its_constraints(solver, integer):
    conflicts = 0
    for seed in range(150):
        program = random_program(seed, 9, integer)
        solution = wb.solve(program, solver=solver, relax=solver == "simplex")
        if solution.status == "infeasible":
            program = program.relaxed() if solver == "simplex" else program
            rows = [program.constraints.index(name) for name in solution.to_dict()["conflict"]]
            assert solution.minimal
            assert by_scipy(program, rows, aimless=True)[0] == "infeasible"
            for row in rows:
                assert (
                    by_scipy(program, [other for other in rows if other != row], aimless=True)[0] == "optimal"
                )
            conflicts += 1
    assert conflicts > 10


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_conflict_and_the_runaways_are_named(solver):
    impossible = wb.solve(MASKS.read_text() + "order: x1 + x2 >= 90", solver=solver)
    assert impossible.conflict == {"carving": "x1 + x2 ≤ 80", "order": "x1 + x2 ≥ 90"}
    endless = wb.solve("max x + y + z; x - y <= 1; y - x <= 1; z <= 4", solver=solver)
    assert (endless.status, endless.objective, endless.ray) == ("unbounded", None, {"x": 1, "y": 1})


@pytest.mark.parametrize("solver", INTEGER_SOLVERS)
@pytest.mark.parametrize(
    ("text", "status", "conflict"),
    [
        ("max x + y; odd: 2x - 2y = 1; cap: x + y <= 9; int x, y", "infeasible", ["odd"]),
        ("max x + y; x - y <= 1.5; int x, y", "unbounded", None),
        ("max x + y\nst\nx + y <= 3\nbounds\n0.2 <= y <= 0.7\ngeneral\ny\nend", "infeasible", []),
    ],
)
def test_integer_programs_without_an_optimum_are_explained(solver, text, status, conflict):
    solution = wb.solve(text, solver=solver).to_dict()
    assert (solution["status"], solution["conflict"]) == (status, conflict)


def test_the_comparison_marks_who_disagrees_and_who_cannot_take_part(pretend):
    assert wb.compare_solvers(MASKS).agree
    pretend(Answer("optimal", np.array([40.0, 20.0])))
    comparison = wb.compare_solvers(MASKS.read_text() + "int x1")
    rows = {
        row["solver"]: (row["status"], row["objective"], row["disagrees"])
        for row in comparison.to_dict()["solvers"]
    }
    assert rows["liar"] == ("optimal", 160, True)
    assert rows["cbc"] == ("optimal", approx(180), False)
    assert rows["simplex"] == ("takes no integers", None, False)
    assert seen.table(comparison, "solvers")["Disagrees"].count("yes") == 1


@pytest.mark.slow
def test_a_plugins_solver_is_offered_and_compared(run, install_plugin):
    source = """
from workbench_optimise import Answer, solver

@solver()
def lazy(program, time_limit):
    return Answer("limit", values=program.lower)
"""
    environment = install_plugin("lazy_solver", source)
    assert (
        json.loads(run("solve", MASKS, "--solver", "lazy", "--json", env=environment).stdout)["status"]
        == "feasible"
    )
    assert "lazy" in run("compare-solvers", MASKS, env=environment).stdout


def test_an_unknown_solver_gets_the_nearest_name():
    with pytest.raises(wb.InputError, match="Did you mean 'highs'"):
        wb.solve(MASKS, solver="high")
