"""Every figure that is shown or saved, on programs whose answers are in Winston's and Hillier's textbooks."""

from dataclasses import replace
from math import inf

import numpy as np
import polars as pl
import pytest
from pytest import approx

import seen
import workbench as wb
from workbench.storage.stored_types import by_tag
from workbench_optimise import Answer, SolverComparison
from workbench_optimise.solver import Solver, solvers

DAKOTA = """max 60 desks + 30 tables + 20 chairs
lumber: 8 desks + 6 tables + chairs <= 48
finishing: 4 desks + 2 tables + 1.5 chairs <= 20
carpentry: 2 desks + 1.5 tables + 0.5 chairs <= 8"""
WYNDOR = "max 3 doors + 5 windows; one: doors <= 4; two: 2 windows <= 12; three: 3 doors + 2 windows <= 18"
SOFT_DRINK = "min 2x1 + 3x2; 1/2 x1 + 1/4 x2 <= 4; x1 + 3x2 >= 20; x1 + x2 = 10"
IMPOSSIBLE = "max x + y; most: x + 2y <= 1; idle: y <= 7; least: x + y >= 3"
ENDLESS = "max x + y; x - 2y = 0"


def notes(result):
    return [block.text for block in result.view() if isinstance(block, wb.Note)]


def points(layer):
    return [(approx(x), approx(y)) for x, y in zip(layer["x"], layer["y"], strict=True)]


def test_a_solution_shows_its_values_prices_and_ranges():
    result = wb.sensitivity(DAKOTA)
    assert seen.facts(result) == {
        "Status": "optimal",
        "Objective": "280",
        "Solver": "highs",
        "Checked": "constraints, bounds, dual feasibility, duality gap",
    }
    assert seen.table(result, "variables") == {
        "Name": ["desks", "tables", "chairs"],
        "Value": ["2", "0", "8"],
        "Reduced cost": ["0", "-5", "0"],
        "Cost": ["60", "30", "20"],
        "Cost from": ["56", "-∞", "15"],
        "Cost to": ["80", "35", "22.5"],
    }
    assert seen.table(result, "constraints") == {
        "Name": ["lumber", "finishing", "carpentry"],
        "Activity": ["24", "20", "8"],
        "Slack": ["24", "0", "0"],
        "Binding": ["no", "yes", "yes"],
        "Shadow price": ["0", "10", "10"],
        "Right side": ["48", "20", "8"],
        "Right side from": ["24", "16", "6.66667"],
        "Right side to": ["∞", "24", "10"],
    }
    assert seen.csv(result).row(1) == approx(("tables", 0, -5, 30, -inf, 35))
    assert seen.sheets(result)["Constraints"][3][1:] == approx([8, 0, True, 10, 8, 20 / 3, 10])


def test_a_file_has_all_digits_and_an_objective_shows_ten():
    result = wb.solve("max 1000 x; 3x <= 10")
    assert seen.facts(result)["Objective"] == "3,333.333333"
    assert repr(result) == "<Solution: optimal, 3,333.333333>"
    assert seen.table(result, "variables")["Value"] == ["3.33333"]
    assert seen.csv(result).rows() == [("x", approx(10 / 3, rel=1e-14), 0)]


def test_only_files_have_the_prices_that_an_integer_program_lacks():
    result = wb.solve("max x; 2x <= 7; int x")
    assert seen.table(result, "variables") == {"Name": ["x"], "Value": ["3"]}
    assert seen.table(result, "constraints") == {
        "Name": ["c1"],
        "Activity": ["6"],
        "Slack": ["1"],
        "Binding": ["no"],
    }
    assert seen.csv(result).to_dicts() == [{"name": "x", "value": 3, "reduced_cost": None}]


@pytest.mark.parametrize("analyse", [wb.solve, wb.sensitivity])
@pytest.mark.parametrize("text", [IMPOSSIBLE, ENDLESS])
def test_without_a_solution_the_csv_is_the_variables_without_rows(analyse, text):
    saved = seen.csv(analyse(text))
    assert (saved.height, saved.columns) == (0, seen.csv(analyse(DAKOTA)).columns)


def test_a_conflict_and_a_ray_are_shown():
    impossible, endless = wb.solve(IMPOSSIBLE), wb.solve(ENDLESS)
    assert seen.facts(impossible) == {"Status": "infeasible", "Solver": "highs", "Checked": "contradiction"}
    assert seen.table(impossible, "conflict") == {
        "Name": ["most", "least"],
        "Constraint": ["x + 2 y ≤ 1", "x + y ≥ 3"],
    }
    assert notes(impossible)[0].endswith("Without any one of them, the rest can.")
    assert seen.table(endless, "ray") == {"Name": ["x", "y"], "Rate": ["1", "0.5"]}
    assert "without end" in notes(endless)[0]


@pytest.mark.parametrize(
    ("bound", "expected"),
    [(-15, {"Bound": "19", "Gap to the bound": "18.8%"}), (None, {"Gap to the bound": "unknown"})],
)
def test_an_unproved_answer_shows_its_bound_and_gap(monkeypatch, bound, expected):
    answer = Answer("limit", np.array([4.0]), bound=bound, iterations=17)
    monkeypatch.setitem(solvers.installed, "hasty", Solver("hasty", lambda *_: answer, True))
    result = wb.solve("max 3x + 4; x <= 5; int x", solver="hasty")
    checked = {"Solver": "hasty", "Checked": "constraints, bounds, whole numbers"}
    assert seen.facts(result) == {"Status": "feasible", "Objective": "16"} | expected | checked
    assert result.iterations == 17


def test_a_failed_check_says_by_how_much(monkeypatch):
    answer = Answer("optimal", np.array([8.0]))
    monkeypatch.setitem(solvers.installed, "liar", Solver("liar", lambda *_: answer, True))
    result = wb.solve("max x; cap: x <= 6", solver="liar")
    assert "The answer of liar failed the check of constraints at 'cap', by 0.25." in result.notes
    assert seen.facts(result) == {"Status": "failed", "Solver": "liar", "Checked": "bounds"}


def test_a_comparison_shows_each_answer_and_its_time():
    rows = {
        "solver": ["one", "liar", "unable"],
        "status": ["optimal", "feasible", "takes no integers"],
        "objective": [10 / 3, 7.0, None],
        "seconds": [0.5, 1.25, None],
        "iterations": [1200, 9, None],
        "disagrees": [False, True, False],
    }
    result = SolverComparison(pl.DataFrame(rows), agree=False)
    assert seen.facts(result) == {"The solvers agree": "no"}
    assert seen.table(result, "solvers") == {
        "Solver": rows["solver"],
        "Status": rows["status"],
        "Objective": ["3.333333333", "7", ""],
        "Time, seconds": ["0.5", "1.25", ""],
        "Iterations": ["1,200", "9", ""],
        "Disagrees": ["no", "yes", "no"],
    }
    [bars] = seen.layers(result, "time")
    assert (bars["y"], bars["x"]) == (["one: optimal", "liar: feasible"], [0.5, 1.25])
    assert (bars["color"], bars["titles"]["x"]) == (["agrees", "disagrees"], "Time, seconds")
    assert seen.csv(result).to_dict(as_series=False) == rows


def test_where_solvers_agree_only_files_say_so_for_each():
    result = wb.compare_solvers(DAKOTA)
    assert seen.facts(result) == {"The solvers agree": "yes"}
    assert "Disagrees" not in seen.table(result, "solvers")
    saved = seen.csv(result).filter(solver="simplex").select("status", "objective", "iterations", "disagrees")
    assert saved.row(0) == ("optimal", 280, wb.solve(DAKOTA, solver="simplex").iterations, False)


def test_a_program_shows_what_was_read():
    result = wb.show_program("max 3x - y + 2z + 7; a: 1 <= x + y <= 8; b: x - 4z = 2; -5 <= y <= 6; int z")
    assert seen.facts(result) == {
        "Maximise": "3 x - y + 2 z + 7",
        "Variables": "3",
        "Whole numbers": "1",
        "Constraints": "2",
        "Coefficients": "4",
    }
    assert seen.table(result, "constraints") == {
        "Name": ["a", "b"],
        "Constraint": ["1 ≤ x + y ≤ 8", "x - 4 z = 2"],
    }
    assert seen.table(result, "variables") == {
        "Name": ["x", "y", "z"],
        "Cost": ["3", "-1", "2"],
        "Lower": ["0", "-5", "0"],
        "Upper": ["∞", "6", "∞"],
        "Integer": ["no", "no", "yes"],
    }
    assert seen.csv(result).row(1, named=True) == {
        "name": "y",
        "cost": -1,
        "lower": -5,
        "upper": 6,
        "integer": False,
    }


def test_a_long_sum_is_cut_short_and_counted():
    result = wb.LinearProgram.from_arrays(np.ones(15), np.ones((1, 15)), at_most=1)
    assert seen.facts(result)["Minimise"].endswith("x11 + x12 + … (15 terms)")


def test_a_tableau_marks_its_pivot():
    result = wb.tableau(WYNDOR)
    assert seen.facts(result) == {
        "Status": "optimal",
        "Objective": "36",
        "At": "doors = 2, windows = 6",
        "Pivots": "2",
    }
    assert seen.block(result, "tableau_1").title == "Tableau 2: doors enters, s3 leaves"
    assert seen.table(result, "tableau_1") == {
        "Basis": ["s1", "windows", "s3", "z"],
        "doors\u00a0↓": ["1", "0", "[3]", "-3"],
        "windows": ["0", "1", "0", "0"],
        "s1": ["1", "0", "0", "0"],
        "s2": ["0", "1/2", "-1", "5/2"],
        "s3": ["0", "0", "1", "0"],
        "Value": ["4", "6", "6", "30"],
        "Ratio": ["4", "", "2\u00a0←", ""],
    }
    saved = seen.csv(result)
    assert saved.columns == ["basis", "doors", "windows", "s1", "s2", "s3", "value"]
    assert saved.rows()[2:] == [approx(("doors", 1, 0, 0, -1 / 3, 1 / 3, 2)), ("z", 0, 0, 0, 1.5, 1, 36)]


def test_each_tableau_and_remark_has_its_number_for_an_id():
    result = wb.tableau(SOFT_DRINK)
    ids = ["tableau_0", "tableau_1", "tableau_2", "remark_2", "tableau_3", "remark_3"]
    assert [block.id for block in result.view()][-6:] == ids
    assert seen.block(result, "tableau_0").title == "Tableau 1, phase 1: x2 enters, a2 leaves"
    assert seen.table(result, "tableau_0")["Basis"] == ["s1", "a2", "a3", "w"]
    assert seen.block(result, "remark_3").text == "No column improves z, so this is optimal."
    assert list(zip(*seen.table(result, "standard_form").values(), strict=True)) == [
        ("minimise", "z = 2 x1 + 3 x2"),
        ("c1", "1/2 x1 + 1/4 x2 + s1 = 4"),
        ("c2", "x1 + 3 x2 - e2 + a2 = 20"),
        ("c3", "x1 + x2 + a3 = 10"),
        ("signs", "x1, x2, s1, e2, a2, a3 ≥ 0"),
        ("phase 1", "minimise w = a2 + a3"),
    ]


def test_a_variable_may_have_the_name_of_a_tableaus_column():
    result = wb.tableau("max 2 value; 3 value <= 5")
    facts = {"Objective": "3.333333333", "As a fraction": "10/3", "At": "value = 5/3"}
    assert facts.items() <= seen.facts(result).items()
    assert seen.table(result, "tableau_1") == {
        "Basis": ["value", "z"],
        "value": ["1", "0"],
        "s1": ["1/3", "2/3"],
        "Value": ["5/3", "10/3"],
    }


def test_a_region_lists_its_vertices():
    result = wb.graphical(WYNDOR)
    assert seen.facts(result) == {"Status": "optimal", "Objective": "36"}
    assert seen.table(result, "vertices") == {
        "doors": ["0", "0", "2", "4", "4"],
        "windows": ["0", "6", "6", "3", "0"],
        "Objective": ["0", "30", "36", "27", "12"],
        "Optimal": ["no", "no", "yes", "no", "no"],
    }
    assert seen.csv(result).row(2, named=True) == {"x": 2, "y": 6, "value": 36, "optimal": True}
    assert not notes(result)
    assert notes(wb.graphical("max x + y; x + y <= 3")) == [
        "Every point between the optimal vertices is optimal too."
    ]
    assert seen.csv(wb.graphical(IMPOSSIBLE)).columns == ["x", "y", "value", "optimal"]
    assert result.to_dict().keys() == {
        "status",
        "objective",
        "variables",
        "vertices",
        "path",
        "notes",
        "provenance",
    }


def test_a_region_is_drawn_with_its_lines_its_path_and_its_vertices():
    region, *layers = seen.layers(wb.graphical(WYNDOR), "region")
    assert region["titles"] == {"x": "doors", "y": "windows"}
    assert points(region) == [(0, 0), (0, 6), (2, 6), (4, 3), (4, 0)]
    assert {layer["color"][0]: points(layer) for layer in layers if "color" in layer} == {
        "one": [(4, 0), (4, 7.8)],
        "two": [(0, 6), (5.2, 6)],
        "three": [(0.8, 7.8), (5.2, 1.2)],
        "objective = 36": [(0, 7.2), (5.2, 4.08)],
        "simplex path": [(0, 0), (0, 6), (2, 6)],
    }
    labels = {layer["text"][0]: points(layer) for layer in layers if "text" in layer}
    assert labels == {"0": [(0, 0)], "30": [(0, 6)], "36": [(2, 6)], "27": [(4, 3)], "12": [(4, 0)]}
    upwards, rightwards, *dots = (layer for layer in layers if not {"color", "text"} & layer.keys())
    assert points(upwards)[0] == (0, 3 + 6 * 7.8 / 400)  # The tip lies 6 pixels past the middle.
    assert points(rightwards)[0] == (1 + 6 * 5.2 / 460, 6)
    assert [points(dot) for dot in dots] == list(labels.values())


def test_the_objectives_line_allows_for_its_constant():
    layers = seen.layers(wb.graphical("max 0x + y + 100; x <= 10; y <= 5"), "region")
    [level] = (layer for layer in layers if layer.get("color", [""])[0] == "objective = 105")
    assert points(level) == [(0, 5), (13, 5)]


def test_the_geometry_is_rebuilt_from_a_stored_picture():
    def layer(name, corners, **mark):
        return {"data": {"values": [{"x": x, "y": y, "name": name} for x, y in corners]}, "mark": mark}

    region = wb.graphical("max 1000 x + 2000 y; cap: x + y <= 10")
    picture = {
        "encoding": {axis: {"scale": {"domain": [0, 13]}} for axis in "xy"},
        "layer": [
            layer("", [(0, 0), (0, 10), (10, 0)], strokeWidth=0),
            layer("cap", [(0, 10), (10, 0)], strokeWidth=1.5),
            layer("objective = 20,000", [(0, 10), (13, 3.5)], strokeDash=[6, 4]),
            layer("simplex path", [(0, 0), (0, 10)], strokeWidth=2.5),
        ],
    }
    fields = dict(region.content())
    assert (
        by_tag["workbench_optimise.Region"].build(1, fields | {"picture": picture}).geometry
        == region.geometry
    )


def test_a_stored_solution_without_columns_gets_them():
    fields = {"status": "limit", "solver": "cbc", "variables": pl.DataFrame(), "constraints": pl.DataFrame()}
    solution = by_tag["workbench_optimise.Solution"].build(1, fields)
    assert (solution.values, seen.csv(solution).columns) == ({}, ["name", "value", "reduced_cost"])


def test_a_conflict_says_when_it_may_not_be_the_smallest_or_is_one_of_bounds():
    impossible = wb.solve(IMPOSSIBLE)
    assert notes(replace(impossible, minimal=False))[0].endswith("Some may be needless to the conflict.")
    assert "no whole number between its bounds" in notes(replace(impossible, conflict={}))[0]


def test_a_bound_shows_ten_digits():
    result = replace(wb.solve(WYNDOR), status="feasible", bound=110 / 3)
    assert seen.facts(result)["Bound"] == "36.66666667"


def test_a_large_program_counts_the_constraints_that_it_does_not_list():
    result = wb.LinearProgram.from_arrays([-2, 0], np.ones((201, 2)), at_least=np.arange(201), constant=-7)
    facts, listed = seen.facts(result), seen.table(result, "constraints")["Constraint"]
    assert (facts["Minimise"], facts["Constraints"], facts["Coefficients"]) == ("- 2 x1 - 7", "201", "402")
    assert (seen.block(result, "constraints").title, listed[-1]) == ("First constraints", "x1 + x2 ≥ 199")
    assert repr(result) == "<LinearProgram: 2 variables, 201 constraints>"


def test_tableaux_count_the_pivots_of_both_phases_and_show_no_point_without_an_optimum():
    facts = {"Status": "optimal", "Objective": "25", "At": "x1 = 5, x2 = 5", "Pivots": "2"}
    assert seen.facts(wb.tableau(SOFT_DRINK)) == facts
    assert seen.block(wb.tableau(SOFT_DRINK), "tableau_3").title == "Tableau 4, phase 2"
    assert seen.facts(wb.tableau("max 2x + y; x - y <= 3")) == {"Status": "unbounded", "Pivots": "1"}
    assert seen.facts(wb.tableau("max x; a: 2x <= 2; b: 3x >= 9")) == {"Status": "infeasible", "Pivots": "1"}


def test_a_standard_form_shows_how_a_negative_bound_shifts_a_variable():
    result = wb.tableau(
        wb.LinearProgram.from_arrays([3], [[4]], at_most=20, lower=-2, maximise=True, constant=1)
    )
    lines = dict(zip(*seen.table(result, "standard_form").values(), strict=True))
    assert (lines["maximise"], lines["where"]) == ("z = 3 x1' - 5", "x1 = x1' - 2")
    assert lines["c1"] == "4 x1' + s1 = 28"
    assert (seen.facts(result)["Objective"], seen.facts(result)["At"]) == ("16", "x1 = 5")


def test_a_region_names_the_lines_of_its_bounds_and_shows_ten_digits_of_its_objective():
    limits = {"at_least": 10, "lower": [1, 2], "upper": [4, 7]}
    result = wb.graphical(wb.LinearProgram.from_arrays([1000, 0], [[3, 0]], **limits))
    assert seen.facts(result)["Objective"] == "3,333.333333"
    lines = {layer["color"][0]: layer for layer in seen.layers(result, "region") if "color" in layer}
    assert (lines["x1 ≤ 4"]["x"], lines["x2 ≥ 2"]["y"], lines["x2 ≤ 7"]["y"]) == ([4, 4], [2, 2], [7, 7])
