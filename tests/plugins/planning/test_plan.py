import itertools

import pytest
from pytest import approx

import workbench as wb
from sample_plans import SAILCO, STEEL, WAGNER_WHITIN, factory_planning, pp08a, profit_by_pulp, random_frames
from sample_programs import MASKS, SOLVERS

WORKSHOP = MASKS.with_suffix(".toml")


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_mask_workshop(solver):
    result = wb.plan(WORKSHOP, solver=solver)
    assert (result.products["make"].to_list(), result.profit) == (approx([20, 60]), approx(180_000))
    assert (result.revenue, result.costs) == (
        approx(1_800_000),
        approx({"material_cost": 740_000, "variable_cost": 880_000}),
    )
    assert (result.lost, result.bottlenecks["value", "up_to"].rows()) == (20, [approx((1000, 20))] * 2)


@pytest.mark.parametrize(
    ("tables", "figure", "expected"),
    [
        (factory_planning(), "profit", 93_715.18),
        (STEEL, "profit", 515_033),
        (SAILCO, "cost", 78_450),
        (WAGNER_WHITIN, "cost", 864),
        pytest.param(pp08a(), "cost", 7_350, marks=pytest.mark.slow),
    ],
)
def test_classic_problems_have_their_published_optima(tables, figure, expected):
    result = wb.plan(tables).to_dict()
    assert (result["status"], result[figure]) == ("optimal", approx(expected, abs=0.005))


def test_the_steel_mills_hours_have_their_published_values():
    rows = wb.plan(STEEL).bottlenecks.sort("period")
    assert (rows["value"].to_list(), rows["up_to"][2]) == (approx([2660, 3080, 3400, 3400]), approx(45 - 32))
    changes = [f"capacity of mill in 3 = {hours}" for hours in (37, 42, 47)]
    assert wb.what_if(STEEL, change=changes).scenarios["profit"].to_list() == approx(
        [515_033, 532_033, 549_033, 565_193]
    )


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("load", [0.5, 1.05, 2])
def test_a_random_plan_earns_what_the_same_model_in_pulp_does(load):
    frames = random_frames(12, 6, 4, load)
    assert wb.plan(frames).profit == approx(profit_by_pulp(frames))


def gains(tables, changes):
    return wb.what_if(tables, change=changes).scenarios["gain"][1:].to_list()


DEGENERATE = {
    "products": {"a": 5, "b": 3},
    "resources": {"saw": 10, "drill": 10, "oven": 4},
    "usage": {"a": {"saw": 1, "drill": 1}, "b": {"oven": 1}},
}


@pytest.mark.parametrize("tables", [factory_planning(), DEGENERATE, SAILCO, random_frames(6, 4, 3, 1.2)])
def test_an_hours_value_is_the_gain_from_solving_again_up_to_its_limit_and_no_further(tables):
    result = wb.plan(tables)
    worths = {row[:2]: row[2:] for row in result.bottlenecks.rows()}
    for resource, period in result.resources["resource", "period"].iter_rows():
        value, reach = worths.get((resource, period), (0, 1e9))
        hours = [0.01, reach, reach + 1] if reach < 500 else [0.01, 500]
        little, whole, *beyond = gains(
            tables, [f"capacity of {resource} in {period} +{more:.9f}" for more in hours]
        )
        assert (little, whole) == approx((0.01 * value, hours[1] * value), abs=1e-3)
        assert all(gain < (reach + 1) * value - 1e-6 for gain in beyond)


def test_set_ups_and_whole_units_equal_brute_force_and_so_does_an_hours_value():
    def best(hours):
        mixes = itertools.product(range(8), range(6))
        return max(
            9 * a + 14 * b - 6 * (a > 0) - 5 * (b > 0)
            for a, b in mixes
            if 2 * a + 3 * b + (a > 0) + 2 * (b > 0) <= hours
        )

    products = {
        "a": {"price": 9, "setup_cost": 6, "setup_time": 1},
        "b": {"price": 14, "setup_cost": 5, "setup_time": 2},
    }
    for hours in range(3, 30, 2):
        tables = {
            "products": {name: figures | {"whole_units": True} for name, figures in products.items()},
            "resources": {"r": hours},
        }
        result = wb.plan(tables | {"usage": {"a": {"r": 2}, "b": {"r": 3}}, "demand": {"a": 7, "b": 5}})
        assert result.profit == best(hours)
        assert result.bottlenecks["value"].sum() == approx(best(hours + 1) - best(hours))


def test_an_impossible_plan_names_commitments_and_capacities():
    result = wb.plan(STEEL | {"demand": {"bands": {"min": [0, 17_010, 0, 0]}, "coils": 9}})
    assert (result.status, result.profit) == ("infeasible", None)
    assert result.findings[0].startswith("The commitments for 'bands' exceed the capacity of 'mill': it has")
    assert result.findings[0].endswith("needs 5 more.")
    glut = wb.plan(
        {"products": {"a": {"price": 1, "opening_stock": 9, "closing_stock": 2}}, "demand": {"a": 3}}
    )
    assert glut.findings == ("4 units of the stock of 'a' can be neither sold nor kept.",)


def test_a_product_that_nothing_limits_is_named():
    result = wb.plan(DEGENERATE | {"usage": {"a": {"saw": 1}}})
    assert (result.status, result.findings[0][:18]) == ("unbounded", "Nothing limits 'b'")


def test_a_plan_is_a_program_too(tmp_path):
    assert [step.objective for step in wb.tableau(WORKSHOP).tableaux] == ["0", "120000", "160000", "180000"]
    assert wb.compare_solvers(STEEL).agree
    for suffix in ("lp", "mps"):
        assert wb.solve(wb.plan(STEEL).save(tmp_path / f"steel.{suffix}")).objective == approx(515_033)


def test_changes_of_price_cost_and_demand():
    changes = [
        "price of Hahoe +1000",
        "cost +1%",
        "demand of hahoe = 10",
        "capacity *2; max demand * 2",
        "material cost -500",
    ]
    assert gains(WORKSHOP, changes) == approx([20_000, -16_200, -10_000, 180_000, 40_000])
    for change, said in [
        ("capacity of carvng +1", "Did you mean 'carving'"),
        ("price", "no change"),
        ("capacity -90", "negative"),
        ("luck +1", "must begin with a figure"),
    ]:
        with pytest.raises(wb.InputError, match=said):
            wb.what_if(WORKSHOP, change=change)
