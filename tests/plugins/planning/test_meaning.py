"""Tables whose order, units or repeats decide which plan they are."""

from pathlib import Path

import openpyxl
import pytest

import workbench as wb

BASE = {
    "Products": [["Product", "Price", "Cost"], ["A", 10, 4], ["B", 8, 3]],
    "Resources": [["Resource", "Capacity"], ["M", 100]],
    "Usage": [["Product", "M"], ["A", 1], ["B", 2]],
    "Demand": [["Product", "Jan", "Feb"], ["A", 30, 60], ["B", 40, 10]],
}
PROFIT = 765


@pytest.fixture
def workbook(tmp_path):
    def workbook(number_format=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in (BASE | sheets).items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if number_format:
            book["Products"]["D1"].number_format = book["Products"]["D2"].number_format = number_format
        book.save(tmp_path / "plan.xlsx")
        return tmp_path / "plan.xlsx"

    return workbook


def headed(sheet, *headings):
    first, *rows = BASE[sheet]
    return {sheet: [[first[0], *headings], *rows]}


def with_column(heading, value=0):
    cells = [heading, value, value]
    return {"Products": [[*row, cell] for row, cell in zip(BASE["Products"], cells, strict=True)]}


@pytest.mark.parametrize(
    ("of_a", "of_b", "order"),
    [
        ("Jan 26", "Nov 25,Dec 25,Jan 26", "Nov 25,Dec 25,Jan 26"),
        ("Jan-26", "Dec-25,Nov-25", "Nov-25,Dec-25,Jan-26"),
        ("Q1 2026", "Q4 2025", "Q4 2025,Q1 2026"),
        ("Feb 28", "Jan 31,Feb 28,Mar 31", "Jan 31,Feb 28,Mar 31"),
        ("Jan", "Nov,Dec,Jan", "Nov,Dec,Jan"),
        ("Dec,Jan", "Nov,Jan", "Nov,Dec,Jan"),
        ("Mar", "Jan,Feb", "Jan,Feb,Mar"),
        ("W1", "W51,W52,W1", "W51,W52,W1"),
        ("Autumn", "Spring,Summer,Autumn", "Spring,Summer,Autumn"),
    ],
)
def test_periods_follow_the_calendar_and_every_products_rows(workbook, of_a, of_b, order):
    rows = [[name, period, 1] for name, text in (("A", of_a), ("B", of_b)) for period in text.split(",")]
    path = workbook(Demand=[["Product", "Period", "Demand"], *rows])
    assert ",".join(wb.plan_figures(path).plan.periods) == order


@pytest.mark.parametrize(
    ("sheets", "said"),
    [
        (headed("Resources", "Hours per week"), "per week, but each period is a month"),
        (headed("Resources", "Capacity (h/day)"), "per day"),
        (headed("Resources", "Capacity per year"), "per year"),
        (headed("Products", "Price", "Cost (per 100)"), "multiples"),
        (headed("Products", "Price", "Cost (cents)"), "in cents, but the price is not"),
        (headed("Products", "Price (€)", "Cost (k€)"), "in thousands"),
        (headed("Products", "Price", "Material cost (€/kg)"), "by the kg"),
        (headed("Products", "Price (€/t)", "Cost (€/kg)"), "by the kg"),
        ({"Demand": [["Product", "Demand (thousands)"], ["A", 1], ["B", 1]]}, "multiples"),
        (with_column("Opening stock (000s)"), "multiples"),
        (with_column("Opening stock (pallets)"), "by the pallet"),
        (with_column("Max demand", 90), "max demand of 'A' is given again"),
        ({"Capacity": [["Resource", "Jan", "Feb"], ["M", 5, 5]]}, "capacity of 'M' is given again"),
        ({"Contracts": [["Product", "Amount"], ["A", 5]]}, "'Contracts' has numbers"),
        (with_column("Safety stock"), "no 'Safety stock'. There are"),
        (with_column("Min stock"), "no 'Min stock'. There are"),
        (with_column("Lead time"), "no 'Lead time'. There are"),
        (with_column("Holding cost", 0.02) | {"number_format": "0%"}, "Products!D2 holds a percentage"),
        (with_column("Holding cost", 0.02) | {"number_format": "0.0 %"}, "Products!D2 holds a percentage"),
    ],
)
def test_a_number_that_would_be_misread_is_refused(workbook, sheets, said):
    with pytest.raises(wb.InputError, match=said):
        wb.plan(workbook(**sheets))


@pytest.mark.parametrize(
    "sheets",
    [
        headed("Products", "Price (€)", "Cost (€/pc)") | headed("Resources", "Capacity (h)"),
        headed("Products", "Price (€/kg)", "Material cost (€/kg)"),
        headed("Products", "Price (k€)", "Cost (k€)"),
        headed("Resources", "Hours per month"),
        headed("Resources", "Hours per week") | headed("Demand", "W1", "W2"),
        headed("Resources", "Hours per week") | headed("Demand", "1", "2"),
        with_column("Opening stock (kg)"),
        with_column("Opening stock (units)"),
        with_column("Note", 0.02) | {"number_format": "0%"},
        {"Price": [["Product", "Jan", "Feb"], ["A", 10, 10], ["B", 8, 8]]},
        headed("Resources", "Capacity") | {"Capacity": [["Resource", "Period", "Hours"], ["M", "Feb", 200]]},
    ],
)
def test_harmless_units_and_defaults_leave_the_answer(workbook, sheets):
    assert wb.plan(workbook(**sheets)).profit == PROFIT


@pytest.mark.parametrize("part", ["shipping_cost", "freight_cost", "transport_cost", "overhead_cost"])
def test_costs_that_are_plainly_per_unit_are_added(part):
    assert (
        wb.plan({"products": {"A": {"price": 10, "material_cost": 3, part: 1, "max_demand": 5}}}).profit == 30
    )


def test_the_least_cost_needs_a_demand_to_meet():
    tables = {"products": {"A": {"cost": 4}, "B": {"cost": 3}}, "demand": {"A": 5}}
    assert wb.plan(tables).findings[0].startswith("Nothing of 'B' is delivered")
    assert wb.plan(tables | {"demand": {"A": {"min": 5}, "B": {"min": 0}}}).findings == ()
    with pytest.raises(wb.InputError, match="leaves no demand to meet"):
        wb.what_if(tables, change=["demand of A = unlimited"])


@pytest.mark.parametrize("name", ["plan.toml", "plan.xlsx"])
def test_a_stored_plan_of_version_2_has_its_answer(name):
    """The glue takes 1 from each of the 90 units of A."""
    assert wb.plan(Path(__file__).parent / "plans-2" / name).profit == PROFIT - 90
