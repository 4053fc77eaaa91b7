from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx

import seen
import workbench as wb
from sample_programs import BEALE, MASKS, by_scipy, dense, random_program


def test_the_mask_workshops_tableaux_are_the_textbooks():
    steps = wb.tableau(MASKS).tableaux
    assert [step.objective for step in steps] == ["0", "120", "160", "180"]
    assert (steps[0].entering, steps[0].leaving, steps[0].ratios) == ("x1", "s3", ("80", "50", "40"))
    assert steps[-1].rows[-1] == ("0", "0", "1", "1", "0", "180")


def test_two_phases_solve_winstons_soft_drink_problem():
    result = wb.tableau("min 2x1 + 3x2; 1/2 x1 + 1/4 x2 <= 4; x1 + 3x2 >= 20; x1 + x2 = 10")
    assert [(step.phase, step.objective) for step in result.tableaux] == [
        (1, "30"),
        (1, "10/3"),
        (1, "0"),
        (2, "25"),
    ]
    assert result.values == {"x1": 5, "x2": 5}


def test_beales_cycle_is_shown_and_left():
    result = wb.tableau(BEALE)
    assert result.tableaux[6].basis == result.tableaux[0].basis
    assert "Bland" in result.tableaux[6].remark
    assert result.tableaux[-1].objective == "-1/20"


def test_alternative_optima_are_pointed_out_only_where_they_exist():
    assert "alternative optima" in str(wb.tableau("max x + y; x + y <= 3"))
    assert "optima." not in str(wb.tableau("max x; x <= 3; x free"))


def test_tableaux_agree_with_scipy_on_any_bounds_and_signs():
    for seed in range(200):
        program = random_program(seed, 5)
        result, (status, objective) = wb.tableau(program), by_scipy(program)
        assert (seed, result.status, result.objective) == (seed, status, approx(objective, abs=1e-9))
        assert "Standard form" in result._repr_html_()


def test_a_large_program_is_refused_with_the_remedy():
    with pytest.raises(wb.InputError, match=r"the limit is 50 by 95\. Use solve"):
        wb.tableau(wb.LinearProgram.from_arrays(np.ones(60), np.eye(60), at_most=1))


def test_the_mask_workshops_region_has_its_vertices_and_path():
    region = wb.graphical(MASKS)
    assert [vertex.value for vertex in region.vertices] == [0, 160, 180, 160, 120]
    assert region.path == ((0, 0), (40, 0), (40, 20), (20, 60))


def test_the_best_vertex_of_any_region_is_the_optimum():
    programs = [random_program(seed, 4) for seed in range(400)]
    programs = [program for program in programs if len(program.variables) == 2]
    for program in programs:
        region, (status, objective) = wb.graphical(program), by_scipy(program)
        assert (region.status, region.objective) == (status, approx(objective))
        for vertex in region.vertices:
            assert (dense(program) @ (vertex.x, vertex.y) <= program.at_most + 1e-9).all()
        assert len(seen.table(region, "vertices")["Optimal"]) == len(region.vertices)
        if region.vertices and status == "optimal":
            assert (max if program.maximise else min)(vertex.value for vertex in region.vertices) == approx(
                objective
            )
    assert len(programs) > 50


def test_names_stay_text_in_the_picture(tmp_path):
    names = {"variables": ["a.b[0]", "datum.x"], "constraints": ["<script>&\"'"]}
    program = wb.LinearProgram.from_arrays([1, 2], [[1, 1]], at_most=4, maximise=True, **names)
    texts = set(ElementTree.parse(wb.graphical(program).save(tmp_path / "region.svg")).getroot().itertext())
    assert {*names["variables"], *names["constraints"], "objective = 8"} <= texts


def test_the_plane_holds_two_variables():
    with pytest.raises(wb.InputError, match="'x', 'y', 'z'"):
        wb.graphical("max x + y + z; x + y + z <= 1")


def test_a_region_writes_the_figures_of_its_lines_out():
    region = wb.graphical("max x + y; x + y <= 3000000")
    assert "objective = 3,000,000" in str(region.view()[1].spec)
