"""Every figure that is shown or saved, on plans that can be solved by hand."""

import dataclasses

import polars as pl
import pytest
from pytest import approx

import seen
import workbench as wb
from workbench import theme
from workbench.storage.stored_types import stored_type
from workbench_planning import SolvedPlan, plan_of_dict
from workbench_planning.solving import hour_values

# With overtime the lathe makes 23 and 18 gears, of which January sells 10. A gear earns 38, and takes two hours.
GEARS = {
    "periods": ["Jan", "Feb"],
    "products": {"Gear": {"price": 50, "material_cost": 8, "labour_cost": 4, "holding_cost": 1.5}},
    "resources": {"Lathe": {"capacity": [40, 30], "overtime": 6, "overtime_cost": 5}, "Oven": [25, 10]},
    "usage": {"Gear": {"Lathe": 2, "Oven": 0.5}},
    "demand": {"Gear": [10, 40]},
}
# Two set-ups and 6 late pins cost 20; one set-up and 16 late pins would cost 23.
PINS = {
    "products": {"Pin": {"price": 10, "setup_cost": 7, "setup_time": 2, "backlog_cost": 1}},
    "resources": {"Line": [12, 50, 40]},
    "usage": {"Pin": {"Line": 1}},
    "demand": {"Pin": [16, 5, 0]},
}
# Without prices, the saw's 10 hours make as many units as they can.
BOARDS = {
    "products": {"Board": {}},
    "resources": {"Saw": 10, "Plane": 16},
    "usage": {"Board": {"Saw": 3, "Plane": 1.2}},
}
TOO_MANY = {
    "periods": ["Jan", "Feb", "Mar"],
    "products": {"Gear": {"price": 9, "max_stock": 25}},
    "resources": {"Lathe": {"capacity": 38, "overtime": 2, "overtime_cost": 1}},
    "usage": {"Gear": {"Lathe": 1}},
    "demand": {"Gear": {"min": [0, 0, 132.0625]}},
}
PRODUCT_COLUMNS = ["product", "period", "make", "sell", "stock", "backlog", "setup", "lost"]


def sentences(result):
    return [block.text for block in result.view() if isinstance(block, wb.Note)]


def test_a_solved_plan_shows_its_money_units_and_hours():
    result = wb.plan(GEARS)
    assert seen.facts(result) == {
        "Status": "optimal",
        "Revenue": "2,050",
        "Cost": "571.5",
        "Profit": "1,478.5",
        "Units sold": "41",
        "Lost sales": "9",
    }
    assert seen.table(result, "products") == {
        "Product": ["Gear", "Gear"],
        "Period": ["Jan", "Feb"],
        "Make": ["23", "18"],
        "Sell": ["10", "31"],
        "Stock": ["13", "0"],
        "Lost": ["0", "9"],
    }
    assert seen.table(result, "resources") == {
        "Resource": ["Lathe", "Lathe", "Oven", "Oven"],
        "Period": ["Jan", "Feb", "Jan", "Feb"],
        "Hours": ["46", "36", "11.5", "9"],
        "Capacity": ["40", "30", "25", "10"],
        "Overtime": ["6", "6", "0", "0"],
        "Utilisation, %": ["115", "120", "46", "90"],
    }
    assert seen.table(result, "profit") == {
        "Part": ["Revenue", "Material cost", "Labour cost", "Holding cost", "Overtime cost", "Profit"],
        "Amount": ["2,050", "-328", "-164", "-19.5", "-60", "1,478.5"],
    }


def test_bottlenecks_are_listed_by_an_hours_worth_and_told_by_their_whole_gain():
    result = wb.plan(GEARS)
    assert seen.table(result, "bottlenecks") == {
        "Resource": ["Lathe", "Lathe"],
        "Period": ["Feb", "Jan"],
        "Worth of an hour": ["19", "18.25"],
        "For up to, hours": ["4", "18"],
    }
    assert sentences(result) == [
        "One more hour of 'Lathe' in 'Jan' is worth 18.25, for up to 18 hours.",
        "One more hour of 'Lathe' in 'Feb' is worth 19, for up to 4 hours.",
    ]


def test_the_utilisation_of_several_periods_is_a_heat_map_in_which_full_is_red():
    result = wb.plan(GEARS)
    assert seen.layers(result, "utilisation") == [
        {
            "x": ["Jan", "Feb", "Jan", "Feb"],
            "y": ["Lathe", "Lathe", "Oven", "Oven"],
            "color": approx([1.15, 1.2, 0.46, 0.9]),
            "titles": {"x": "", "y": "", "color": "Utilisation"},
        }
    ]
    colour = seen.block(result, "utilisation").spec["encoding"]["color"]
    assert (colour["scale"]["domain"][-2:], colour["scale"]["range"][-2:]) == (
        [0.995, 1],
        [theme.BLUE, theme.RED],
    )
    assert colour["legend"]["format"] == "%"


def test_a_full_resource_reads_as_full_despite_the_solvers_noise():
    assert seen.table(wb.plan(wb.plan_template()), "resources")["Utilisation, %"][3:5] == ["100", "100"]


def test_set_ups_and_late_deliveries_are_shown_where_a_plan_has_them():
    result = wb.plan(PINS)
    assert seen.table(result, "products") == {
        "Product": ["Pin"] * 3,
        "Period": ["1", "2", "3"],
        "Make": ["10", "11", "0"],
        "Sell": ["16", "5", "0"],
        "Backlog": ["6", "0", "0"],
        "Setup": ["yes", "yes", "no"],
    }
    assert seen.table(result, "resources")["Hours"] == ["12", "13", "0"]
    assert seen.table(result, "profit") == {
        "Part": ["Revenue", "Backlog cost", "Setup cost", "Profit"],
        "Amount": ["210", "-6", "-14", "190"],
    }
    assert seen.table(result, "bottlenecks")["For up to, hours"] == ["1"]
    assert sentences(result) == ["One more hour of 'Line' in '1' is worth 1."]


def test_a_plan_of_one_period_without_money_shows_neither():
    result = wb.plan(BOARDS)
    assert seen.facts(result) == {"Status": "optimal", "Units sold": "3.33"}
    assert seen.table(result, "products") == {"Product": ["Board"], "Make": ["3.33"], "Sell": ["3.33"]}
    assert seen.table(result, "bottlenecks") == {
        "Resource": ["Saw"],
        "Worth of an hour": ["0.333333"],
        "For up to, hours": ["30"],
    }
    assert seen.table(result, "profit") == {"Part": [], "Amount": []}
    assert sentences(result) == ["One more hour of 'Saw' is worth 0.33 units, for up to 30 hours."]
    assert seen.layers(result, "utilisation") == [
        {"x": approx([1, 0.25]), "y": ["Saw", "Plane"], "titles": {"x": "Utilisation", "y": ""}}
    ]
    assert seen.block(result, "utilisation").spec["encoding"]["x"]["axis"]["format"] == "%"


def test_a_plan_without_prices_shows_its_cost_alone():
    result = wb.plan({"products": {"Nail": {"cost": 3}}, "demand": {"Nail": 7}})
    assert seen.facts(result) == {"Status": "optimal", "Cost": "21", "Units sold": "7", "Lost sales": "0"}


def test_an_unproved_answer_shows_its_gap(monkeypatch):
    def stopping_early(program, **options):
        return dataclasses.replace(wb.solve(program), status="feasible", gap=0.034)

    monkeypatch.setattr(hour_values, "solve", stopping_early)
    facts = seen.facts(wb.plan(PINS))
    assert (facts["Status"], facts["Gap"]) == ("feasible", "3.4%")


def test_values_that_could_not_be_settled_are_empty_and_counted(monkeypatch):
    monkeypatch.setattr(hour_values, "INTEGER_SECONDS", 0)
    result = wb.plan(PINS)
    assert seen.table(result, "bottlenecks")["Worth of an hour"] == ["", "", ""]
    assert result.notes[-1].startswith("For 3 bottleneck(s)")


def test_the_chart_has_the_forty_resources_that_are_busiest_on_average():
    resources = {f"R{number}": 100 + number for number in range(40)} | {"Peak": [10, 1000], "Steady": 20}
    resources |= {"R39": [80, 10_000], "R38": 200}
    usage = {"A": dict.fromkeys(resources, 1)}
    result = wb.plan({"products": {"A": 1}, "resources": resources, "usage": usage, "demand": {"A": 10}})
    assert set(resources) - set(seen.layers(result, "utilisation")[0]["y"]) == {"R38", "R39"}


def test_three_bottlenecks_are_told():
    result = wb.plan(BOARDS | {"periods": 5, "demand": {"Board": 9}})
    assert (result.bottlenecks.height, len(sentences(result))) == (5, 3)


def test_an_impossible_plan_shows_what_is_missing_and_two_ways_out():
    result = wb.plan(TOO_MANY)
    assert seen.facts(result) == {"Status": "infeasible"}
    advice = [
        "max stock of Gear in Jan +15",
        "max stock of Gear in Feb +55",
        "capacity of Lathe in Mar +12.0625",
    ]
    assert seen.table(result, "advice") == {
        "Name": ["Gear", "Gear", "Lathe"],
        "Period": ["Jan", "Feb", "Mar"],
        "Amount": ["15", "55", "12.0625"],
        "Change": advice,
    }
    assert seen.table(result, "alternative") == {
        "Name": ["Lathe"],
        "Period": ["Mar"],
        "Amount": ["67.0625"],
        "Change": ["capacity of Lathe in Mar +67.0625"],
    }
    assert sentences(result) == [
        "The max stock of 'Gear' is too low: it may keep 25 units in 'Jan', and needs room for 15 more.",
        "The max stock of 'Gear' is too low: it may keep 25 units in 'Feb', and needs room for 55 more.",
        "The commitments for 'Gear' exceed the capacity of 'Lathe': it has 40 hours in 'Mar', and needs 12.0625 more.",
        f"These changes together make the plan possible: {'; '.join(advice)}",
        "Or make these changes instead, which need more hours and less stock: capacity of Lathe in Mar +67.0625",
    ]
    assert seen.sheets(result)["Advice"][3] == ["capacity", "Lathe", "Mar", 12.0625, advice[2]]


def test_many_shortages_are_added_up():
    result = wb.plan(BOARDS | {"periods": 21, "demand": {"Board": {"min": 4}}})
    assert sentences(result)[10:] == [
        "In all, 42 hours are missing in 21 places; the advice lists them.",
        "These changes together make the plan possible: the 21 in the table 'Advice'.",
    ]


@pytest.mark.parametrize(
    ("tables", "rows"),
    [
        (GEARS, [("Gear", "Jan", 23, 10, 13, 0, False, 0), ("Gear", "Feb", 18, 31, 0, 0, False, 9)]),
        (BOARDS, [("Board", 1, approx(10 / 3), approx(10 / 3), 0, 0, False, None)]),
        (TOO_MANY, []),
        ({"products": {"Unlimited": 5}}, []),
    ],
)
def test_the_csv_of_any_solved_plan_is_what_to_make(tables, rows):
    saved = seen.csv(wb.plan(tables))
    assert (saved.columns, saved.rows()) == (PRODUCT_COLUMNS, rows)


def test_an_impossible_plans_tables_have_the_columns_and_types_of_a_solved_one():
    def schemas(result):
        return {block.id: block.rows.schema for block in result.view() if isinstance(block, wb.Table)}

    assert schemas(wb.plan(TOO_MANY)) == schemas(wb.plan(GEARS))


def test_an_impossible_plan_that_was_stored_without_columns_gets_them():
    fields = {"plan": plan_of_dict(TOO_MANY), "status": "infeasible"}
    fields |= dict.fromkeys(["products", "resources", "bottlenecks", "advice"], pl.DataFrame())
    assert seen.csv(stored_type(SolvedPlan).build(1, fields)).columns == PRODUCT_COLUMNS


def test_the_workbook_of_a_solved_plan_has_exact_values():
    sheets = seen.sheets(wb.plan(GEARS))
    assert sheets["Resources"][:2] == [
        ["resource", "period", "hours", "capacity", "overtime", "utilisation"],
        ["Lathe", "Jan", 46, 40, 6, 1.15],
    ]
    assert sheets["Bottlenecks"][:2] == [
        ["resource", "period", "value", "up_to"],
        ["Lathe", "Feb", 19, approx(4)],
    ]


def test_scenarios_stand_side_by_side():
    changes = ["capacity of Lathe in Jan +4", "price -10%", "min demand in Feb = 35"]
    result = wb.what_if(GEARS, change=changes)
    assert seen.table(result, "scenarios") == {
        "Scenario": ["As it is", *changes],
        "Status": ["optimal"] * 4,
        "Revenue": ["2,050", "2,150", "1,845", "2,050"],
        "Cost": ["571.5", "598.5", "571.5", "577.5"],
        "Profit": ["1,478.5", "1,551.5", "1,273.5", "1,472.5"],
        "Units": ["41", "43", "41", "41"],
        "Lost": ["9", "7", "9", "9"],
        "Gain": ["0", "73", "-205", "-6"],
    }
    assert seen.table(result, "made") == {
        "Product": ["Gear"],
        "As it is": ["41"],
        changes[0]: ["43"],
        changes[1]: ["41"],
        changes[2]: ["41"],
    }
    assert seen.layers(result, "gain") == [
        {
            "x": [73, -205, -6],
            "y": changes,
            "color": ["Better", "Worse", "Worse"],
            "titles": {"x": "Gain", "y": "", "color": None},
        }
    ]
    scale = seen.block(result, "gain").spec["encoding"]["color"]["scale"]
    assert scale == {"domain": ["Better", "Worse"], "range": [theme.BLUE, theme.RED]}
    saved = seen.csv(result)
    assert saved.columns == ["scenario", "status", "revenue", "cost", "profit", "units", "lost", "gain"]
    assert saved.row(1) == (changes[0], "optimal", 2150, 598.5, 1551.5, 43, 7, 73)


def test_a_scenario_counts_what_is_made_and_not_what_is_sold():
    result = wb.what_if(GEARS, change="closing stock = 5")
    assert seen.table(result, "scenarios")["Units"] == ["41", "36"]
    assert seen.table(result, "made")["closing stock = 5"] == ["41"]


def test_without_prices_a_scenario_gains_units_and_an_impossible_one_says_why():
    result = wb.what_if(BOARDS, change=["capacity of Saw +6", "min demand = 4"])
    assert seen.table(result, "scenarios")["Gain"] == ["0", "2", ""]
    assert list(seen.table(result, "made")) == ["Product", "As it is", "capacity of Saw +6"]
    assert sentences(result) == [
        "min demand = 4: The commitments for 'Board' exceed the capacity of 'Saw': it has 10 hours, and needs 2 more."
    ]


def test_the_template_is_shown_and_saved_as_the_sheets_of_a_plan():
    template = wb.plan_template()
    assert seen.facts(template) == {"Products": "2", "Resources": "2", "Periods": "3"}
    assert seen.table(template, "capacity") == {
        "Resource": ["Carpentry", "Painting"],
        "Jan": ["640", "320"],
        "Feb": ["600", "320"],
        "Mar": ["480", "320"],
    }
    assert seen.sheets(template) == {
        "Products": [
            [
                "Product",
                "Price",
                "Material cost",
                "Labour cost",
                "Holding cost",
                "Opening stock",
                "Min demand",
            ],
            ["Table", 240, 70, 50, 4, 10, 20],
            ["Chair", 85, 20, 25, 1, 0, 0],
        ],
        "Resources": [["Resource", "Overtime", "Overtime cost"], ["Carpentry", 60, 18], ["Painting", 0, 0]],
        "Usage": [
            ["Product", "Resource", "Hours"],
            ["Table", "Carpentry", 4],
            ["Table", "Painting", 1.5],
            ["Chair", "Carpentry", 1.5],
            ["Chair", "Painting", 1],
        ],
        "Capacity": [
            ["Resource", "Jan", "Feb", "Mar"],
            ["Carpentry", 640, 600, 480],
            ["Painting", 320, 320, 320],
        ],
        "Max demand": [["Product", "Jan", "Feb", "Mar"], ["Table", 60, 90, 120], ["Chair", 150, 200, 260]],
        "File format": [["Version"], [2]],
    }


def test_a_plans_figures_are_shown_and_given_to_the_editor_as_they_were_read():
    result = wb.plan_figures(GEARS)
    assert seen.facts(result) == {"Products": "1", "Resources": "2", "Periods": "2"}
    assert seen.csv(result).to_dicts() == [
        {"Product": "Gear", "Price": 50, "Material cost": 8, "Labour cost": 4, "Holding cost": 1.5}
    ]
    content = result.to_dict()
    assert content["plan"]["resources"] == [
        {"resource": "Lathe", "capacity": [40, 30], "overtime": 6, "overtime_cost": 5},
        {"resource": "Oven", "capacity": [25, 10], "overtime": 0, "overtime_cost": 0},
    ]
    assert [content["figures"][name] for name in ("capacity", "price", "closing_stock")] == [
        {"owner": "resource", "varies": True, "may_be_unlimited": True, "default": "unlimited"},
        {"owner": "product", "varies": True, "may_be_unlimited": False, "default": 0},
        {"owner": "product", "varies": False, "may_be_unlimited": False, "default": None},
    ]


def test_the_parts_of_the_profit_are_saved_under_the_names_of_the_costs():
    result = wb.plan(GEARS)
    assert seen.block(result, "profit").rows["part"].to_list() == ["revenue", *result.costs, "profit"]


def test_a_finding_writes_large_figures_out():
    tables = {"products": {"Pin": {"price": 20.2941}}, "resources": {"Line": 10_000}}
    result = wb.plan(tables | {"usage": {"Pin": {"Line": 1}}, "demand": {"Pin": 60_000}})
    assert sentences(result) == ["One more hour of 'Line' is worth 20.29, for up to 50,000 hours."]


def test_the_bottleneck_with_the_largest_whole_gain_is_told_first():
    tables = {"products": {"A": 10, "B": 2}, "resources": {"Saw": 10, "Drill": 10}}
    result = wb.plan(tables | {"usage": {"A": {"Saw": 1}, "B": {"Drill": 1}}, "demand": {"A": 13, "B": 60}})
    assert sentences(result) == [
        "One more hour of 'Drill' is worth 2, for up to 50 hours.",
        "One more hour of 'Saw' is worth 10, for up to 3 hours.",
    ]
    amounts = {"Revenue": "120", "Cost": "0", "Profit": "120", "Units sold": "20", "Lost sales": "53"}
    assert seen.facts(result) == {"Status": "optimal", **amounts}


def test_an_hour_whose_worth_has_no_end_is_told_without_a_reach():
    result = wb.plan({"products": {"A": 9}, "resources": {"Saw": 10}, "usage": {"A": {"Saw": 2}}})
    assert sentences(result) == ["One more hour of 'Saw' is worth 4.5."]


def test_an_unlimited_figure_is_shown_as_a_word_beside_the_numbers():
    plan = plan_of_dict(BOARDS | {"periods": 3, "resources": {"Saw": 10.5, "Plane": "unlimited"}})
    assert seen.table(plan, "capacity") == {
        "Resource": ["Saw", "Plane"],
        **{period: ["10.5", "unlimited"] for period in "123"},
    }
    assert repr(plan) == "<ProductionPlan: 1 products, 2 resources, 3 periods>"


def test_stock_that_can_be_neither_sold_nor_kept_is_counted():
    product = {"price": 9, "opening_stock": 30, "closing_stock": 4}
    result = wb.plan({"periods": 2, "products": {"Gear": product}, "demand": {"Gear": [3, 8]}})
    assert sentences(result) == [
        "15 units of the stock of 'Gear' can be neither sold nor kept.",
        "These changes together make the plan possible: closing stock of Gear +15",
    ]
    assert seen.sheets(result)["Advice"][1][:4] == ["closing_stock", "Gear", "", 15]


def test_a_shortage_names_the_product_with_the_most_hours_first():
    tables = {"products": {"A": 1, "B": 1, "Idle": 1}, "resources": {"Saw": 10}}
    usage = {"A": {"Saw": 1}, "B": {"Saw": 4}, "Idle": {"Saw": 9}}
    result = wb.plan(tables | {"usage": usage, "demand": {"A": {"min": 5}, "B": {"min": 3}, "Idle": 0}})
    assert sentences(result)[0] == (
        "The commitments for 'B', 'A' exceed the capacity of 'Saw': it has 10 hours, and needs 7 more."
    )
