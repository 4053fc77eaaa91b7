import os
from copy import deepcopy
from random import Random

import pytest
from pytest import approx

import workbench as wb
from sample_plans import random_plan


def followed(tables, advice):
    """Return the plan with each amount added to its figure, as a planner would type it."""
    tables = deepcopy(tables)
    for row in advice:
        record = tables["resources" if row["figure"] == "capacity" else "products"][row["name"]]
        if row["period"] is None:
            record[row["figure"]] += row["amount"]
        else:
            record[row["figure"]][tables["periods"].index(row["period"])] += row["amount"]
    return tables


def status(tables):
    try:
        return wb.solve(tables).status
    except wb.InputError:  # A closing stock above the max stock.
        return "infeasible"


def demanding_plan(random):
    tables = random_plan(random, priced=random.random() < 0.7)
    for product in tables["products"].values():
        product["min_demand"] = [random.choice([0, 5, 20, 20]) for _ in tables["periods"]]
        if random.random() < 0.3:
            product["setup_time"] = [random.randint(1, 4) for _ in tables["periods"]]
        if random.random() < 0.25:
            product |= {"opening_stock": random.choice([2.5, 30, 150]), "whole_units": random.random() < 0.5}
    for resource in tables["resources"].values():
        resource["capacity"] = [random.choice([5, 20, 70]) for _ in tables["periods"]]
    return tables


SLOW_SEEDS = range(2, 40) if os.environ.get("WORKBENCH_THOROUGH") else []


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (0, *SLOW_SEEDS))]
)
def test_following_the_advice_makes_a_plan_possible_and_no_less_does(seed):
    random, advised = Random(seed), set()
    for _ in range(15):
        tables = demanding_plan(random)
        if status(tables) != "infeasible":
            continue
        result = wb.plan(tables).to_dict()
        assert result["advice"]
        for advice in filter(None, [result["advice"], result["alternative"]]):
            assert status(followed(tables, advice)) == "optimal"
            scenarios = wb.what_if(tables, change="; ".join(row["change"] for row in advice)).scenarios
            assert scenarios["status"].to_list() == ["infeasible", "optimal"]
            less = deepcopy(advice)
            row = random.choice(less)
            row["amount"] -= 0.01 if row["amount"] > 0 else -0.01
            assert status(followed(tables, less)) == "infeasible"
            advised |= {row["figure"] for row in advice}
    assert "capacity" in advised


def weeks(demand, capacity, **product):
    return {
        "periods": ["Week 1", "Week 2", "Week 3"],
        "products": {"X": {"price": 9, **product}},
        "resources": {"m": {"capacity": capacity}},
        "usage": {"X": {"m": 1}},
        "demand": {"X": {"min": demand, "max": demand}},
    }


def test_missing_hours_are_named_in_the_periods_that_miss_them():
    result = wb.plan(weeks([120, 10, 155], [40, 40, 40]))
    assert result.advice["change"].to_list() == ["capacity of m in Week 1 +80", "capacity of m in Week 3 +85"]
    assert result.findings[1].endswith("it has 40 hours in 'Week 3', and needs 85 more.")
    assert "capacity of m in Week 1 +80; capacity of m in Week 3 +85" in str(result)


def test_the_missing_hours_are_the_largest_shortfall_so_far():
    random = Random(0)
    for _ in range(10):
        demand, capacity = ([random.randrange(low, 90) for _ in range(3)] for low in (45, 0))
        missing = max(sum(demand[:end]) - sum(capacity[:end]) for end in (1, 2, 3))
        advice = wb.plan(weeks(demand, capacity)).to_dict()["advice"]
        assert sum(row["amount"] for row in advice) == approx(max(missing, 0))


def test_a_stock_limit_is_named_where_the_hours_suffice():
    result = wb.plan(weeks([0, 0, 100], [40, 40, 40], max_stock=30))
    assert result.findings == (
        "The max stock of 'X' is too low: it may keep 30 units in 'Week 2', and needs room for 30 more.",
    )
    assert result.advice["change"].to_list() == ["max stock of X in Week 2 +30"]
    assert result.alternative["change"].to_list() == ["capacity of m in Week 3 +30"]


def test_a_closing_stock_that_whole_units_cannot_reach_is_moved():
    result = wb.plan(weeks([1, 1, 1], 40, whole_units=True, closing_stock=2.25))
    assert result.advice["change"].to_list() == ["closing stock of X -0.25"]
