import json

import openpyxl
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import workbench as wb
from sample_plans import SAILCO, STEEL, WAGNER_WHITIN, factory_planning, random_frames
from sample_programs import numbers
from workbench_planning import plan_of_dict

SHEETS = {
    "Products": [
        ["Product", "Price (€)", "Materials", "Labour cost", "Holding cost", "Note"],
        ["A", 10, 2, 1, 0.5, "new"],
        ["B", 8, 1, 1, 0.5, None],
    ],
    "Resources": [["Resource", "Jan", "Feb"], ["Saw", 30, 10]],
    "Usage": [["Product", "Resource", "Hours"], ["A", "Saw", 1], ["B", "Saw", 0.5]],
    "Demand": [["Product", "Jan", "Feb", "Total"], ["A", 5, 20, 25], ["B", 10, 30, 40]],
}
SAME = {
    "periods": ["Jan", "Feb"],
    "products": {
        "A": {"price": 10, "cost": 3, "holding_cost": 0.5},
        "B": {"price": 8, "cost": 2, "holding_cost": 0.5},
    },
    "resources": {"Saw": [30, 10]},
    "usage": {"A": {"Saw": 1}, "B": {"Saw": 0.5}},
    "demand": {"A": [5, 20], "B": {"Jan": 10, "Feb": 30}},
}


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.active.append(["Our plan"])
        for name, rows in (SHEETS | sheets).items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "plan.xlsx")
        return tmp_path / "plan.xlsx"

    return workbook


@pytest.mark.parametrize(
    "sheets",
    [
        {},
        {"Demand": [["Month", "A", "B"], ["Jan", 5, 10], ["Feb", 20, 30], ["Total", 25, 40]]},
        {"Demand": [["Sales forecast"], [], [None, "A", "B"], ["Jan", 5, 10], ["Feb", 20, 30]]},
        {
            "Demand": [
                ["Period", "Product", "Max sales"],
                ["Jan", "A", 5],
                ["Jan", "B", 10],
                ["Feb", "A", "20"],
                ["Feb", "B ", 30],
            ]
        },
        {"Usage": [[None, "A", "B"], ["Saw", 1, "0,5"]]},
        {"Usage": [["Product", "Saw"], ["A", 1], ["B", 0.5]]},
        {"Resources": [["Machine", "Period", "Hours"], ["Saw", None, 30], ["Saw", "Feb", 10]]},
        {"Resources": [["Name"], ["Saw"]], "Capacity": [["Week", "Saw"], ["Jan", 30], ["Feb", 10]]},
    ],
)
def test_any_layout_is_the_same_plan(workbook, sheets):
    assert numbers(wb.read_program(workbook(**sheets))) == numbers(wb.read_program(SAME))


def test_pandas_frames_are_tables_too():
    frames = {name: pd.DataFrame(rows[1:], columns=rows[0]) for name, rows in SHEETS.items()}
    assert wb.plan(frames).profit == wb.plan(SAME).profit


@pytest.mark.parametrize("suffix", ["xlsx", "toml", "json"])
def test_a_saved_plan_is_the_same_plan(suffix, tmp_path):
    mined = wb.plan_from_log(wb.sample("machine_shop"), product="Product", quantity="Quantity")
    steady = {"periods": 3, "products": {"a": {"price": 2, "opening_stock": 1}}, "demand": {"a": 4}}
    others = map(
        plan_of_dict, [factory_planning(), STEEL, SAILCO, WAGNER_WHITIN, steady, random_frames(5, 12, 3, 1)]
    )
    for plan in (wb.plan_template(), mined, *others):
        again = plan.save(tmp_path / f"plan.{suffix}")
        assert numbers(wb.read_program(again)) == numbers(wb.read_program(plan))


@pytest.mark.parametrize(
    ("sheet", "row", "column", "value", "said"),
    [
        ("Usage", 2, 1, "Sav", "sheet 'Usage', row 3.*no resource 'Sav'. Did you mean 'Saw'"),
        ("Demand", 1, 0, "AA", "sheet 'Demand', row 2.*no product 'AA'. Did you mean 'A'"),
        ("Demand", 0, 2, "Fbe", "no period 'Fbe'"),
        ("Products", 2, 1, -8, "sheet 'Products', row 3.*price of 'B' is negative"),
        ("Products", 2, 1, "eight", "sheet 'Products', row 3.*'eight' is not a number"),
        ("Products", 2, 0, "A", "sheet 'Products', row 3: 'A' is repeated"),
        ("Usage", 2, 0, "A", "sheet 'Usage', row 3.*usage of 'A' on 'Saw' is repeated"),
        ("Products", 2, 1, None, "row 3.*price of 'B' is empty"),
        ("Products", 2, 2, None, "row 3.*materials cost of 'B' is empty"),
        ("Demand", 2, 2, None, "row 3, column 'Feb'.*is empty.*'unlimited'"),
        ("Resources", 1, 2, None, "capacity of 'Saw' in 'Feb' is empty"),
        ("Usage", 2, 2, None, "usage of 'B' on 'Saw' is empty"),
        ("Products", 0, 4, "Holdng cost", "Did you mean 'holding cost'"),
        ("Products", 0, 4, "Fixed cost", "a product has no 'Fixed cost'"),
        ("Products", 0, 4, "Total cost", "not the sum of its parts"),
        ("Products", 0, 4, "Colour", "a product has no 'Colour'"),
    ],
)
def test_a_fault_is_named_with_its_sheet_and_row(workbook, sheet, row, column, value, said):
    rows = [list(cells) for cells in SHEETS[sheet]]
    rows[row][column] = value
    with pytest.raises(wb.InputError, match=said):
        wb.plan(workbook(**{sheet: rows}))


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.toml", "[products]\nA = {price = 1\n", "not valid TOML.*line 2"),
        (
            "a.toml",
            "periods = 3\n[products]\nA = {price = [1, 2]}",
            "products.A.price: there are 2 numbers for 3 periods",
        ),
        ("a.toml", "[products]\nA = {price = 'x'}", "products.A.price: 'x' is not a number"),
        ("a.toml", "[products]\nA = {prize = 1}", "'prize'"),
        ("a.toml", "[products]\nA = {price = 1}\nB = {cost = 1}", "'B' has no price"),
        ("a.toml", "[products]\nA = 1\n[demand]\nA = {min = 5, max = 2}", "min demand above its max"),
        ("a.toml", "[products]\nA = 1\n[resources]\nR = {capacity = 1, overtime = 2}", "no overtime cost"),
        ("a.json", '{"products": {"A": 1, "A": 2}}', "'A' is repeated"),
        ("a.json", '{"version": 3}', "Upgrade to open it"),
        ("a.json", "[1]", "has no products"),
    ],
)
def test_a_fault_in_toml_or_json_is_named(write, name, text, said):
    with pytest.raises(wb.InputError, match=said):
        wb.plan(write(name, text))


def test_the_answer_exports_to_excel(tmp_path):
    book = openpyxl.load_workbook(wb.plan(STEEL).save(tmp_path / "answer.xlsx"))
    assert book.sheetnames == ["Products", "Resources", "Bottlenecks", "Profit", "Advice", "Alternative"]
    assert list(book["Profit"].values)[-1] == ("profit", "Profit", approx(515_033))


def with_column(sheet, heading, *cells):
    return {sheet: [[*row, cell] for row, cell in zip(SHEETS[sheet], [heading, *cells], strict=True)]}


def with_figures(**figures):
    return SAME | {"products": {"A": {"price": 10, **figures}, "B": SAME["products"]["B"]}}


@pytest.mark.parametrize("cost", ["Subcontract cost", "late_cost", "Subcontract cost per unit", "Rent cost"])
def test_a_cost_that_is_not_plainly_per_unit_is_refused_with_a_name_that_works(workbook, cost):
    with pytest.raises(wb.InputError, match=f"a product has no '{cost}'") as refusal:
        wb.plan(workbook(**with_column("Products", cost, 1, 0)))
    remedy = str(refusal.value).split("name it '")[1].split("'")[0]
    plain = wb.plan(workbook(**with_column("Products", "Packaging cost", 1, 0)))
    assert wb.plan(workbook(**with_column("Products", remedy, 1, 0))).profit == plain.profit
    assert plain.profit == wb.plan(with_figures(cost=4, holding_cost=0.5)).profit
    with pytest.raises(wb.InputError, match=f"a product has no '{cost}'"):
        wb.plan(with_figures(**{cost: 1}))


@pytest.mark.parametrize(
    ("sheets", "said"),
    [
        ({"Demand": SHEETS["Demand"][:2]}, "'Demand': nothing is given for the product 'B'.*'unlimited'"),
        ({"Demand": [["Month", "A"], ["Jan", 5], ["Feb", 20]]}, "nothing is given for the product 'B'"),
        ({"Demand": [["Product", "Total"], ["A", 5], ["B", 5]]}, "nothing is given for the product 'A', 'B'"),
        ({"Usage": SHEETS["Usage"][:2]}, "'Usage': nothing is given for the product 'B'"),
        ({"Packaging cost": [["Product", "Amount"], ["A", 1]]}, "nothing is given for the product 'B'"),
        ({"Late cost": [["Product", "Amount"], ["A", 1]]}, "name does not say which"),
        ({"Orders 2025": [["Product", "Amount"], ["A", 1]]}, "name does not say which"),
        (with_column("Demand", "Average", 12, 20), "'Average' would be a period"),
        (with_column("Demand", "Late cost", 1, 2), "no 'Late cost'"),
        ({"Demand": [["Product", "Min", "Mxa"], ["A", 1, 5], ["B", 1, 5]]}, "no 'Mxa'"),
        (
            {"Demand": [["Product", "Period", "Max"], ["A", "Jan", 5], ["A", None, 9], ["B", "Jan", 5]]},
            "row 3: the period is empty",
        ),
        (with_column("Products", "Inventory", 100, 50), "no 'Inventory'"),
        (with_column("Products", "Setup time (min)", 30, 30), "must be in hours"),
        (with_column("Products", "Energy cost (€/h)", 3, 3), "must be an amount per unit"),
        (with_column("Products", "Backlog cost", "no", 1), "'no' is not a number"),
        ({"Products": [["Product", "Margin", "Cost"], ["A", 7, 3], ["B", 6, 2]]}, "taken from it twice"),
        (
            {"Usage": [["Product", "Resource", "Minutes"], ["A", "Saw", 60], ["B", "Saw", 30]]},
            "hours per unit",
        ),
        (
            {"Resources": [["Resource", "Capacity", "Overtime", "Overtime cost"], ["Saw", 9, None, 2]]},
            "overtime of 'Saw' is empty",
        ),
    ],
)
def test_a_workbook_that_could_mean_two_things_is_refused(workbook, sheets, said):
    with pytest.raises(wb.InputError, match=said):
        wb.plan(workbook(**sheets))


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        (with_figures(cost=None), "cost of 'A' is empty"),
        (with_figures(holding_cost=""), "holding cost of 'A' is empty"),
        (with_figures(cost=True), "True is not a number"),
        (with_figures(cost={"fixed": 500}), "no 'fixed_cost'"),
        (with_figures(cost={"Jan": 1, "Fbe": 2}), "no period 'Fbe'"),
        (SAME | {"demand": {"A": None, "B": 1}}, "max demand of 'A' is empty"),
        (SAME | {"demand": {"A": {"max": 9, "mni": 2}, "B": 1}}, "no 'mni'"),
        (SAME | {"demand": [{"product": "A", "max": 9}]}, "nothing is given for the product 'B'"),
        (
            SAME | {"demand": pl.DataFrame({"product": ["A"], "max": 9})},
            "nothing is given for the product 'B'",
        ),
        (SAME | {"usage": [{"product": "A", "resource": "Saw"}]}, "usage of 'A' on 'Saw' is empty"),
        (SAME | {"products": [{"product": "", "price": 1}]}, "must name its product"),
        (SAME | {"resources": {"Saw": {"capacity": 1, "overtime": None, "overtime_cost": 0}}}, "is empty"),
        (
            SAME | {"resources": {"Saw": {"capacity": 1, "overtime": {"Jan": 2}, "overtime_cost": 3}}},
            "no overtime in 'Feb'",
        ),
        (
            {"products": {"A": {"cost": 1}, "B": {"cost": 1}}, "demand": {"A": {"min": 2}, "B": 5}},
            "no min demand",
        ),
    ],
)
def test_a_dict_that_could_mean_two_things_is_refused(tables, said):
    with pytest.raises(wb.InputError, match=said):
        wb.plan(tables)


def test_whatever_is_taken_for_granted_is_noted():
    tables = {
        "periods": ["Jan", "Feb"],
        "products": {
            "A": {"price": 9, "cost": {"glue": 1}, "max_stock": 5},
            "B": {"price": 8, "max_stock": None},
        },
        "resources": {
            "M": {"capacity": 5, "overtime_cost": 2},
            "N": {"capacity": 5, "overtime": 0, "overtime_cost": 2},
        },
        "usage": pl.DataFrame({"product": ["A", "B"], "M": [1, 0], "N": [None, 0]}),
        "demand": {"A": {"Jan": 4}},
    }
    assert plan_of_dict(tables).notes == (
        "No max stock where its cell is empty: 'B'.",
        "An empty cell of the usage means no hours: 'A on N'.",
        "These have no cost, so they are made for nothing: 'B'.",
        "These have an overtime cost and no limit to their overtime: 'M'.",
        "These have an overtime cost, but their overtime is limited to 0 hours: 'N'.",
        "No demand in the periods that have no row: 'A'.",
        "These have no max demand, so they sell without limit: 'B'.",
        "The cost of a unit is the sum of 'glue cost'.",
        "These products use no resource: 'B'.",
    )


def test_a_cost_by_period_is_not_a_sum_of_parts():
    assert plan_of_dict(with_figures(cost={"Jan": 1, "Feb": 2}))["cost"][0].tolist() == [1, 2]


def test_a_sheets_only_column_holds_for_the_period_that_heads_it(workbook):
    path = workbook(**{"Min demand": [["Product", "Feb"], ["A", 4]]})
    assert wb.plan_figures(path).plan["min_demand"].tolist() == [[0, 4], [0, 0]]


def test_a_sheet_that_is_named_a_note_or_is_about_other_things_is_left_out(workbook):
    sheets = {
        "Note Orders 2025": [["Product", "Amount"], ["A", 1]],
        "Fixed costs": [["What", "€"], ["Rent", 9]],
    }
    assert wb.plan(workbook(**sheets)).profit == wb.plan(SAME).profit


VERSION_1 = {
    "Products": [
        ["Product", "Price", "Subcontract cost", "Backlog cost", "Closing stock", "Box cost"],
        ["A", 20, 5, 1, None, 0],
        ["B", 9, 0, None, 2, 1],
    ],
    "Resources": [["Resource", "Capacity", "Overtime cost", "Overtime"], ["m", 5, 2, 3], ["n", 4, 0, 0]],
    "Usage": [["Product", "Resource", "Hours"], ["A", "m", 1]],
    "Max demand": [["Product", "W1", "W2", "Later"], ["A", 3, 9, 12], ["B", 4, 4, 4]],
}


@pytest.mark.parametrize("suffix", ["xlsx", "toml", "json"])
def test_a_plan_of_version_1_has_its_answer_and_keeps_it_when_saved_again(suffix, tmp_path, write):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in VERSION_1.items():
        book.create_sheet(name)
        for row in rows:
            book[name].append(row)
    book.properties.creator = None
    book.save(tmp_path / "old.xlsx")
    first = {"product": "A", "price": 20, "subcontract_cost": 5, "backlog_cost": 1, "max_demand": [3, 9, 12]}
    second = {"product": "B", "price": 9, "subcontract_cost": None, "material_cost": 1, "closing_stock": 2}
    content = {
        "version": 1,
        "periods": ["W1", "W2", "Later"],
        "products": [first, second | {"max_demand": 4}],
        "resources": [{"resource": "m", "capacity": 5, "overtime_cost": 2, "overtime": 3}],
        "usage": [{"product": "A", "resource": "m", "hours": 1}],
    }
    for old in (tmp_path / "old.xlsx", write("old.json", json.dumps(content))):
        again = wb.plan_figures(old).plan.save(tmp_path / f"again.{suffix}")
        assert wb.plan(old).profit == wb.plan(again).profit == 436
        assert "'subcontract cost'" in " ".join(wb.plan(old).notes)
    book.properties.creator = "A planner"
    book.save(tmp_path / "typed.xlsx")
    with pytest.raises(wb.InputError, match="no 'Subcontract cost'"):
        wb.plan(tmp_path / "typed.xlsx")


def test_a_cost_added_to_the_saved_template_is_checked(tmp_path):
    book = openpyxl.load_workbook(wb.plan_template().save(tmp_path / "plan.xlsx"))
    column = book["Products"].max_column + 1
    for row, cell in enumerate(["Rent cost", 1, 1], 1):
        book["Products"].cell(row, column, cell)
    book.save(tmp_path / "plan.xlsx")
    with pytest.raises(wb.InputError, match="no 'Rent cost'"):
        wb.plan(tmp_path / "plan.xlsx")


def test_an_error_cell_is_refused_unless_it_is_in_a_remark(workbook):
    with pytest.raises(wb.InputError, match="Usage!B2"):
        wb.plan(workbook(Usage=[["Product", "Saw"], ["A", "#REF!"], ["B", 0.5]]))
    assert wb.plan(workbook(**with_column("Usage", "Note", "#REF!", "new"))).profit == wb.plan(SAME).profit
