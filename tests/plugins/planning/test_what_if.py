import dataclasses
import os
import sys
from copy import deepcopy
from math import inf
from random import Random

import pytest
from pytest import approx

import workbench as wb
from sample_plans import SAILCO, random_plan
from workbench_optimise import end_of_turn

ROUNDS = 15 if os.environ.get("WORKBENCH_THOROUGH") else 1
SHOP = {
    "periods": ["Jan", "Feb"],
    "products": {"X": {"price": 100, "cost": 10}},
    "resources": {"m": 45},
    "usage": {"X": {"m": 1}},
    "demand": {"X": 50},
}
UNITS = SHOP | {"products": {"X": {}}}

OF_RESOURCES = ["capacity", "overtime", "overtime_cost"]
STEADY = ["opening_stock", "closing_stock", "usage"]
ZERO_IF_ABSENT = ["cost", "material_cost", "holding_cost", "setup_cost", "setup_time", "min_demand"]
FIGURES = [*OF_RESOURCES, *STEADY, *ZERO_IF_ABSENT, "price", "backlog_cost", "max_stock", "max_demand"]
FORMS = {
    "= 7": lambda old: 7,
    "= 30": lambda old: 30,
    "+3": lambda old: old + 3,
    "-1": lambda old: old - 1,
    "+10%": lambda old: old * 1.1,
    "-50%": lambda old: old / 2,
    "* 2": lambda old: old * 2,
}


def gain(tables, change):
    return wb.what_if(tables, change=change).scenarios["gain"][1]


def edited(tables, figure, name, period, form):
    """Return the plan as a planner would edit it, or None where there is nothing to edit."""
    tables, periods, edit = deepcopy(tables), tables["periods"], FORMS[form]
    before = deepcopy(tables)
    if figure == "usage":
        for product in [name] if name else tables["usage"]:
            tables["usage"][product] = {key: edit(hours) for key, hours in tables["usage"][product].items()}
        return tables
    records, touched = tables["resources" if figure in OF_RESOURCES else "products"], False
    for record in [records[name]] if name else records.values():
        if figure == "cost" and "material_cost" in record:
            parts = zip(record["material_cost"], record["labour_cost"], strict=True)
            record["cost"] = [material + labour for material, labour in parts]
        absent = None
        if figure in (*ZERO_IF_ABSENT, "opening_stock", "closing_stock"):
            absent = 0
        elif figure == "overtime":
            absent = inf if "overtime_cost" in record else 0
        elif figure in ("max_stock", "max_demand"):
            absent = inf
        if figure not in record and form[0] != "=" and (absent != 0 or "%" in form or "*" in form):
            continue
        touched = True
        if figure in STEADY:
            record[figure] = edit(record.get(figure, absent))
        else:
            old = dict(zip(periods, record.get(figure, [absent] * len(periods)), strict=True))
            new = {when: edit(value) if period in (None, when) else value for when, value in old.items()}
            record[figure] = {when: value for when, value in new.items() if value is not None}
    if figure == "cost" and "material_cost" in before["products"]["X"]:
        for record in tables["products"].values():
            parts = zip(record.pop("material_cost"), record.pop("labour_cost"), strict=True)
            record.setdefault("cost", [material + labour for material, labour in parts])
    return tables if touched else None


@pytest.mark.parametrize("figure", FIGURES)
def test_a_what_if_is_the_edited_plan_and_is_refused_only_where_the_edit_is(figure):
    random, compared = Random(figure), 0
    for form in [*FORMS] * ROUNDS:
        tables = random_plan(random, priced=figure == "price" or random.random() < 0.8)
        name = random.choice([None, *tables["resources" if figure in OF_RESOURCES else "products"]])
        period = None if figure in STEADY else random.choice([None, random.choice(tables["periods"])])
        words = [figure.replace("_", " "), name and f"of {name}", period and f"in {period}", form]
        change, edit = " ".join(filter(None, words)), edited(tables, figure, name, period, form)
        try:
            expected = edit and wb.solve(edit)
        except wb.InputError:
            expected = None
        if expected is None:
            with pytest.raises(wb.InputError):
                wb.what_if(tables, change=change)
            continue
        base, scenario = wb.what_if(tables, change=change).scenarios.to_dicts()
        assert (scenario["status"], scenario["profit"]) == (expected.status, approx(expected.objective)), (
            change
        )
        if base["profit"] is not None and expected.objective is not None:
            assert scenario["gain"] == approx(expected.objective - base["profit"], abs=1e-4), change
            compared += 1
    assert compared


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("overtime cost of m = 5", 10 * (90 - 5)),
        ("overtime cost of m in Feb = 5", 5 * (90 - 5)),
        ("overtime cost of m = 5; overtime of m in Feb = 2", 2 * (90 - 5)),
        ("closing stock of X +10", -10 * 100),
        ("usage of X -10%", 10 * 90),
        ("usage of X on m = 2", -45 * 90),
        ("usage on m * 2; whole units of X = yes", -46 * 90),
        ("capacity of m = unlimited", 10 * 90),
        ("Capacity m in jan +5;", 5 * 90),
        ("demand of 'X' in Feb = 0", -45 * 90),
    ],
)
def test_a_change_gains_what_can_be_worked_out_by_hand(change, expected):
    assert gain(SHOP, change) == approx(expected)


def test_a_change_starts_from_what_the_plan_states_and_not_from_what_was_filled_in():
    other = {"capacity": 1, "overtime": 1, "overtime_cost": 1}
    assert gain(SHOP | {"resources": {"m": 45, "n": other}}, "overtime cost of m = 5") == 850
    none = {"capacity": 45, "overtime": 0, "overtime_cost": 0}
    assert gain(SHOP | {"resources": {"m": none}}, "overtime cost of m = 5") == 0
    gap = SHOP | {"demand": {"X": {"max": {"Jan": 40}, "min": {"Feb": 10}}}}
    assert gain(gap, "min demand of X in Feb +5") == 5 * 90


def test_a_cost_part_is_found_in_any_spelling():
    tables = SHOP | {"products": {"X": {"price": 100, "cost": {"materials": 6, "labour": 3, "glue": 1}}}}
    changes = ["material cost = 5", "labor cost = 2", "glue cost = 0", "cost -1", "cost = 9"]
    assert [gain(tables, change) for change in changes] == approx([90] * 5)


def test_a_margin_is_the_price_only_where_there_is_no_cost():
    assert gain(SHOP | {"products": {"X": {"margin": 60}}}, "margin of X = 70") == 900


@pytest.mark.parametrize(
    ("tables", "change", "said"),
    [
        (SHOP, "margin of X = 70", "price or the cost"),
        (UNITS, "cost of X = 2", "the least cost instead of the most units"),
        (UNITS, "overtime cost = 2", "the least cost instead of the most units"),
        (SAILCO, "price = 500", "the most profit instead of the least cost"),
        (SAILCO, "min demand in 1 = 10", "Change the demand instead"),
        (SHOP, "overtime of m +10", "no overtime cost"),
        (SHOP, "backlog cost +1", "does not have"),
        (SHOP, "opening stock in Feb = 3", "same for the whole plan"),
        (SHOP, "closing stock = 9; max stock = 8", "above its max stock"),
        (SHOP, "subcontract cost = 3", "must begin with a figure"),
        (SHOP, "price = unlimited", "cannot be unlimited"),
        (SHOP, "capacity+=5", "no change|must begin"),
        (SHOP, "capacity=-5", "no change|must begin"),
        (SHOP, "capacity--5", "no change|must begin"),
    ],
)
def test_a_change_that_is_no_clear_edit_is_refused(tables, change, said):
    with pytest.raises(wb.InputError, match=said):
        wb.what_if(tables, change=change)


@pytest.fixture
def slow_solver(monkeypatch):
    """Stop the clock. Each solve moves it on by the next of some seconds, and its time limit is recorded."""

    def install(*durations):
        limits, module = [], sys.modules["workbench_planning.solving.what_if"]

        def solve(program, *, solver, time_limit):
            limits.append(time_limit)
            status = "optimal" if durations[len(limits) - 1] < time_limit else "feasible"
            return dataclasses.replace(solution, status=status)

        solution = wb.solve(SHOP)  # It stays the best at any higher price.
        monkeypatch.setattr(module, "solve", solve)
        for user in (module, sys.modules[end_of_turn.__module__]):
            monkeypatch.setattr(user, "monotonic", lambda: sum(durations[: len(limits)]))
        return limits

    return install


def test_the_scenarios_share_the_time_that_is_left_and_an_unproved_one_has_no_gain(slow_solver):
    limits = slow_solver(10, 25, 1)
    result = wb.what_if(SHOP, change=["price +1", "price +2"], time_limit=60)
    assert limits == [60 / 3, 50 / 2, 25]
    assert result.scenarios["status", "gain"].rows() == [("optimal", 0), ("feasible", None), ("optimal", 180)]
    assert result.findings[-1].startswith("No gain is given against or for 'price +1':")


def test_no_scenario_is_solved_after_the_time_limit(slow_solver):
    limits = slow_solver(60)
    result = wb.what_if(SHOP, change=["price +1", "price +2"], time_limit=60)
    assert limits == [20]
    assert result.scenarios["status", "gain"].rows() == [("feasible", None), ("limit", None), ("limit", None)]
