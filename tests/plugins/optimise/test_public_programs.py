import csv

import pytest

import workbench as wb

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def programs(data):
    with (data / "lp" / "optima.csv").open() as file:
        return [(row, wb.read_program(data / "lp" / row["file"])) for row in csv.DictReader(file)]


def test_every_file_has_its_size(programs):
    for row, program in programs:
        assert (len(program.constraints), len(program.variables)) == (int(row["rows"]), int(row["columns"]))


@pytest.mark.parametrize("solver", ["simplex", "auto"])
def test_every_program_gets_its_known_answer(programs, solver):
    for row, program in programs:
        if solver == "auto" or not program.integer.any():
            solution, name = wb.solve(program, solver=solver), row["file"]
            if row["optimum"] == "infeasible":
                assert (name, solution.status) == (name, "infeasible")
            else:
                assert (name, solution.status) == (name, "optimal")
                assert solution.objective == pytest.approx(float(row["optimum"]), rel=1e-6)
