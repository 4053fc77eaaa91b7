import openpyxl
import pandas as pd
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
    rows = [list(each) for each in SHEETS[sheet]]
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
        ("a.json", '{"version": 2}', "Upgrade to open it"),
        ("a.json", "[1]", "has no products"),
    ],
)
def test_a_fault_in_toml_or_json_is_named(write, name, text, said):
    with pytest.raises(wb.InputError, match=said):
        wb.plan(write(name, text))


def test_the_answer_exports_to_excel(tmp_path):
    book = openpyxl.load_workbook(wb.plan(STEEL).save(tmp_path / "answer.xlsx"))
    assert book.sheetnames == ["Products", "Resources", "Bottlenecks", "Profit"]
    assert list(book["Profit"].values)[-1] == ("Profit", approx(515_033))
