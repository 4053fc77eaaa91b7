import dataclasses
import runpy
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from pytest import approx

import seen
import workbench as wb

SHOP = runpy.run_path(Path(__file__).parents[3] / "event_logs" / "machine_shop.py")


def january(day, hour=0):
    return datetime(2024, 1, day, hour)


SMALL = pl.DataFrame(
    [
        ("1", "a", january(7, 20), january(8, 2), "Oven", "X", 4),
        ("2", "a", january(8), january(8, 4), "Oven", "Y", 2),
        ("2", "a", january(23), january(23, 1), "Oven", "Y", 2),
    ],
    ["case", "activity", "start", "end", "resource", "part", "n"],
    orient="row",
)


def test_hours_capacity_demand_and_overlap_follow_their_rules():
    plan = wb.plan_from_log(SMALL, product="part", quantity="n", growth=1.5)
    assert plan.usage.rows() == [("X", "Oven", 6 / 4, 1), ("Y", "Oven", 5 / 2, 1)]
    assert plan.periods == ("2024-W01", "2024-W02", "2024-W03", "2024-W04")
    assert plan["max_demand"].tolist() == [[6, 0, 0, 0], [0, 3, 0, 0]]
    assert plan.to_dict()["resources"] == [
        {"resource": "Oven", "capacity": 6, "cases": 2, "overlap": approx(11 / 9, abs=1e-3)}
    ]
    assert wb.plan_from_log(SMALL, capacity_quantile=0.5)["capacity"][0, 0] == 4
    assert wb.plan_from_log(SMALL, capacity="Oven = 9", period="month")["capacity"].tolist() == [[9]]


def test_a_mined_plan_shows_its_figures_with_the_cases_behind_them():
    extra = [
        ("3", "a", january(8, 1), january(8, 3), "Oven", "Y", 5),
        ("3", "b", january(9), january(9, 7), "Saw", "Y", 6),
        ("3", "c", january(10), january(10, 1), None, "Y", 6),
    ]
    log = SMALL.vstack(pl.DataFrame(extra, SMALL.schema, orient="row"))
    plan = wb.plan_from_log(log, product="part", quantity="n", growth=1.5)
    assert seen.facts(plan) == {"Products": "2", "Resources": "2", "Periods": "4"}
    assert seen.table(plan, "resources") == {
        "Resource": ["Oven", "Saw"],
        "Capacity": ["8", "7"],
        "Cases": ["3", "1"],
        "Overlap": ["1.444", "1"],
    }
    assert seen.csv(plan).to_dict(as_series=False) == {"Product": ["X", "Y"], "Cases": [1, 2]}
    sheets = seen.sheets(plan)
    assert list(sheets) == ["Products", "Resources", "Usage", "Max demand", "Evidence", "File format"]
    assert sheets["Usage"] == [
        ["Product", "Resource", "Hours", "Cases"],
        ["X", "Oven", 6 / 4, 1],
        ["Y", "Oven", 7 / 8, 2],
        ["Y", "Saw", 7 / 8, 1],
    ]
    assert sheets["Max demand"] == [["Product", *plan.periods], ["X", 6, 0, 0, 0], ["Y", 0, 12, 0, 0]]
    assert sheets["Evidence"] == [
        ["Product", "Period", "Units", "Cases"],
        ["X", "2024-W01", 4, 1],
        ["Y", "2024-W02", 8, 2],
    ]
    assert {
        "1 event(s) have no resource or no duration, and add no hours.",
        "In 1 case(s) 'n' differs between events; the largest was taken.",
        "These work on several orders at once, so their hours exceed the clock's: 'Oven (1.4x)'.",
    } <= set(plan.notes)


def test_work_that_is_left_open_counts_only_its_working_hours():
    """A unit takes the lathe 3 hours between 8 and 16 on weekdays. Monday the 15th is a holiday."""
    jobs = [
        (january(2, 8), january(2, 14), 2),
        (january(2, 14), january(3, 12), 2),  # Over a night,
        (january(5, 15), january(8, 10), 1),  # a weekend,
        (january(12, 12), january(16, 13), 3),  # and a weekend with the holiday.
    ]
    log = pl.DataFrame(jobs, ["start", "end", "n"], orient="row").with_row_index("case")
    log = log.with_columns(activity=pl.lit("Turn"), resource=pl.lit("Lathe"))
    calendar = {"hours": "Mon-Fri 8-16", "holidays": [date(2024, 1, 15)]}
    plan = wb.plan_from_log(log, quantity="n", **calendar)
    assert (plan.usage["hours"].item(), plan["capacity"][0, 0]) == (3, 6 + 6 + 1)
    assert plan["max_demand"].tolist() == [[5, 3, 0]]
    assert "Only working time counts: Mon-Fri 8-16 in UTC, less 1 holiday(s)." in plan.notes
    assert plan["capacity"][0].tolist() == pytest.approx([13, 13, 13 * 4 / 5])
    by_day = wb.plan_from_log(log, period="day", **calendar)["capacity"][0].tolist()
    assert by_day == [8, 8, 8, 8, 0, 0, 8, 8, 8, 8, 8, 0, 0, 0, 8]
    assert wb.plan_from_log(log, capacity="Lathe = 40", **calendar)["capacity"][0].tolist() == [40, 40, 32]
    # The idlest week had 6 of 40 hours; the one with the holiday had 5 of 32.
    assert wb.plan_from_log(log, capacity_quantile=0, **calendar)["capacity"][0, 0] == 6
    assert wb.plan_from_log(log, quantity="n", hours="Mon-Fri 8-16").usage["hours"].item() == (24 + 8) / 8
    assert wb.plan_from_log(log, quantity="n").usage["hours"].item() == (6 + 22 + 67 + 97) / 8


def test_a_suspension_adds_no_hours():
    rows = [
        ("1", "start", january(1, 8)),
        ("1", "suspend", january(1, 10)),
        ("1", "resume", january(1, 15)),
        ("1", "complete", january(2, 9)),
    ]
    log = pl.DataFrame(rows, ["case", "lifecycle", "timestamp"], orient="row")
    log = log.with_columns(activity=pl.lit("Turn"), resource=pl.lit("Lathe"))
    assert wb.plan_from_log(log).usage["hours"].item() == 2 + 18
    assert wb.plan_from_log(log, hours="8-16").usage["hours"].item() == 2 + 2


def test_a_case_that_still_runs_counts_in_the_demand_but_not_in_the_hours_per_unit():
    rows = [
        ("3", "a", january(9), january(9, 1), "Oven", "X", 1),
        ("3", "a", january(10), None, "Oven", "X", 1),
    ]
    log = SMALL.vstack(pl.DataFrame(rows, SMALL.schema, orient="row"))
    plan = wb.plan_from_log(log, product="part", quantity="n")
    assert (plan.usage.row(0), plan["max_demand"][0].tolist()) == (("X", "Oven", 6 / 4, 1), [4, 1, 0, 0])


def test_without_columns_and_prices_cases_are_units_to_maximise():
    plan = wb.plan_from_log(SMALL)
    result = wb.plan(plan)
    assert (plan.products, result.units) == (("All cases",), approx(2))
    assert "as many units" in " ".join(result.notes)


def test_prices_come_from_a_table():
    prices = pl.DataFrame({"Part": ["Y", "X"], "Price": [10, 7], "Cost": [1, 2]})
    assert wb.plan(wb.plan_from_log(SMALL, prices, product="part", quantity="n")).profit == approx(
        4 * 5 + 2 * 9
    )
    with pytest.raises(wb.InputError, match="no row for 'X'"):
        wb.plan_from_log(SMALL, prices[:1], product="part")


def test_the_shops_true_hours_per_unit_are_recovered():
    usage = wb.plan_from_log(wb.sample("machine_shop"), product="Product", quantity="Quantity").usage
    for product, route in SHOP["ROUTES"].items():
        for activity, hours in route.items():
            rows = usage.filter(pl.col("resource").is_in(SHOP["MACHINES"][activity]), product=product)
            assert rows["hours"].sum() == approx(hours, rel=0.04)


@pytest.mark.parametrize(
    ("log", "options", "said"),
    [
        (SMALL.drop("start"), {}, "no durations"),
        (SMALL.drop("resource"), {}, "which resource"),
        (SMALL, {"hours": "Sat 9-13"}, "within the working hours"),
        (SMALL, {"product": "prt"}, "Did you mean 'part'"),
        (SMALL, {"quantity": "part"}, "no number of units"),
        (SMALL.with_columns(part=pl.Series(["X", "Y", "Z"])), {"product": "part"}, "'2' has several values"),
        (SMALL.with_columns(n=pl.Series([None, 1, 1])), {"quantity": "n"}, "'1' has no 'n'"),
    ],
)
def test_a_log_that_cannot_tell_is_refused_with_the_reason(log, options, said):
    with pytest.raises(wb.InputError, match=said):
        wb.plan_from_log(log, **options)


@pytest.mark.slow
def test_a_real_shops_usage_gives_back_its_hours_and_its_bottlenecks_hold(data):
    log = wb.read_log(data / "logs/production.xlsx")
    log = log.ended_by(log.activities)  # With no order open, every hour is one of a finished order.
    plan = wb.plan_from_log(log, product="Part Desc.", quantity="Work Order  Qty", growth=3)
    units = dict(zip(plan.products, plan["max_demand"].sum(axis=1) / 3, strict=True))
    mined = plan.usage.group_by("resource").agg(
        (pl.col("hours") * pl.col("product").replace_strict(units)).sum()
    )
    worked = log.events.group_by("resource").agg(
        (pl.col("timestamp") - pl.col("start")).sum().dt.total_seconds() / 3600
    )
    assert dict(mined.iter_rows()) == approx({name: hours for name, hours in worked.iter_rows() if hours})
    assert mined["hours"].sum() == approx(13_922.68, abs=0.01)

    rows = wb.plan(plan).bottlenecks
    changes = [
        f"capacity of {resource} in {period} +{min(reach, 0.5):.12f}"
        for resource, period, _, reach in rows.iter_rows()
    ]
    gains = wb.what_if(plan, change=changes).scenarios["gain"][1:]
    assert rows.height > 10
    assert gains.to_list() == approx((rows["value"] * rows["up_to"].clip(0, 0.5)).to_list(), abs=1e-5)


@pytest.mark.parametrize(
    ("zone", "start", "hours"),
    [
        ("Asia/Tokyo", datetime(2024, 1, 7, 14), {"2024-01-07": 1, "2024-01-08": 3}),
        # Midnight is skipped.
        ("America/Sao_Paulo", datetime(2018, 11, 4, 2), {"2018-11-03": 1, "2018-11-04": 3}),
        ("America/Havana", datetime(2023, 11, 5, 3), {"2023-11-04": 1, "2023-11-05": 3}),  # It comes twice.
    ],
)
def test_periods_go_by_the_logs_zone(zone, start, hours):
    start = start.replace(tzinfo=UTC)
    rows = SMALL[:1].with_columns(start=start, end=start + timedelta(hours=4))
    plan = wb.plan_from_log(dataclasses.replace(wb.read_log(rows), timezone=zone), period="day")
    assert (plan.periods, plan["capacity"][0, 0]) == (tuple(hours), max(hours.values()))
    assert plan["max_demand"].tolist() == [[1, 0]]


ODD_COLUMNS = [
    pl.Series([1, None, 2]),
    pl.Series([7, 7, 7], dtype=pl.UInt8),
    pl.Series([None] * 3),
    pl.Series([None] * 3, dtype=pl.Float64),
    pl.Series([float("nan"), float("inf"), 1e308]),
    pl.Series(["1", "x", " "]),
    pl.Series([True, False, None]),
    pl.Series([date(2024, 1, 1)] * 3),
    pl.Series([timedelta(hours=1)] * 3),
    pl.Series([[1], [], [2]]),
    pl.Series([b"\xff"] * 3),
    pl.Series(["a", "b", "b"], dtype=pl.Categorical),
]


def answers_or_refuses(analyser, *data, **options):
    try:
        return bool(str(analyser(*data, **options)))
    except wb.InputError as refusal:
        return bool(str(refusal))


@pytest.mark.parametrize("odd", ODD_COLUMNS, ids=lambda column: str(column.dtype))
@pytest.mark.parametrize("height", [1, 3])
def test_an_odd_column_gives_a_plan_or_a_refusal(odd, height):
    log, column = SMALL.with_columns(odd=odd)[:height], odd[:height]
    assert answers_or_refuses(wb.plan_from_log, log, product="odd")
    assert answers_or_refuses(wb.plan_from_log, log, quantity="odd")
    names = ["X", "Y", "Z"][:height]
    for prices in ({"product": column, "price": 1}, {"product": names, "price": column}):
        assert answers_or_refuses(wb.plan_from_log, SMALL[:height], pl.DataFrame(prices), product="part")
        assert answers_or_refuses(wb.plan, {"products": pl.DataFrame(prices)})
    demand = pl.DataFrame({"product": names, "period": column, "max": 1})
    assert answers_or_refuses(wb.plan, {"products": dict.fromkeys(names, 1), "demand": demand})


def test_products_that_are_numbers_match_their_prices():
    log = SMALL.with_columns(part=pl.Series([10001.0, 10002.0, None]))
    prices = pl.DataFrame({"Product": [10001, 10002], "Price": [3, 4]})
    assert wb.plan(wb.plan_from_log(log, prices, product="part")).profit == approx(7)


def test_the_notes_name_the_quantile_the_period_and_the_products_without_cases():
    assert "A capacity is the most hours that the resource worked in one week" in str(
        wb.plan_from_log(SMALL).notes
    )
    prices = pl.DataFrame({"Part": ["Y", "Z", "X"], "Price": [10, 3, 7]})
    plan = wb.plan_from_log(SMALL, prices, product="part", period="month", capacity_quantile=0.75)
    assert "is the 0.75 quantile of the hours that the resource worked in one month" in " ".join(plan.notes)
    assert "The log has no case of these priced products: 'Z'." in plan.notes
    assert seen.table(plan, "products") == {"Product": ["X", "Y"], "Price": ["7", "10"], "Cases": ["1", "1"]}
    assert plan.to_dict()["evidence"] == [
        {"product": product, "period": "2024-01", "units": 1, "cases": 1} for product in "XY"
    ]


def test_the_overlap_counts_only_working_hours():
    """Between 1 and 4 the oven works 1 + 3 hours, in 3 on the clock."""
    plan = wb.plan_from_log(SMALL, hours="1-4")
    assert seen.table(plan, "resources")["Overlap"] == ["1.333"]
    assert "'Oven (1.3x)'" in " ".join(plan.notes)


def test_a_case_with_a_start_that_nothing_completed_does_not_lower_the_hours_per_unit():
    hours = [
        ("1", "start", 0),
        ("1", "complete", 20),
        ("2", "start", 20),
        ("2", "complete", 21),
        ("2", "START", 22),
    ]
    rows = [(case, transition, january(1, hour)) for case, transition, hour in hours]
    log = pl.DataFrame(rows, ["case", "lifecycle", "timestamp"], orient="row")
    log = log.with_columns(activity=pl.lit("Turn"), resource=pl.lit("Lathe"))
    assert wb.plan_from_log(log).usage["hours"].item() == 20


def test_an_open_order_counts_in_the_demand_and_shows_its_hours_only_where_no_finished_one_does():
    rows = [
        ("1", "Turn", january(1), january(1, 2), "Lathe", "X"),
        ("1", "Polish", january(2), january(2, 3), "Lathe", "X"),
        ("2", "Turn", january(3), january(3, 2), "Lathe", "X"),
        ("3", "Turn", january(4), january(4, 1), "Lathe", "Y"),
    ]
    table = pl.DataFrame(rows, ["case", "activity", "start", "end", "resource", "part"], orient="row")
    plan = wb.plan_from_log(wb.read_log(table, ends="Polish"), product="part")
    assert plan.usage.rows() == [("X", "Lathe", 5, 1), ("Y", "Lathe", 1, 1)]
    assert plan["max_demand"].tolist() == [[2], [1]]
    assert any(note.startswith("2 case(s) are open") for note in plan.notes)
