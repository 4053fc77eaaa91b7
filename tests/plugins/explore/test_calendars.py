"""Utilisation against mined calendars, and work against time left open."""

import random

import pytest
from pytest import approx

import seen
import workbench as wb
from plugins.explore.planted_logs import HOUR, cases_where, log_of, office, workdays
from sample_logs import random_timed_log


def shifts(who, days, begin, end, minutes=60):
    return [
        (f"{who}{day}", "a", day + hour, day + hour + minutes / 60, who)
        for day in days
        for hour in range(begin, end)
    ]


def load(rows, *columns, **options):
    return {
        name: row
        for name, *row in wb.resources(log_of(rows), **options).resources["resource", *columns].rows()
    }


@pytest.mark.parametrize("weeks", [1, 2, 8])
def test_utilisation_is_a_share_of_each_ones_own_hours(weeks):
    days = workdays(weeks)
    rows = [*shifts("Ann", days, 9, 17), *shifts("Bob", days, 9, 13), *shifts("Cy", days, 9, 17, 45)]
    rows += [*shifts("Di", days, 10, 11), *shifts("Oven", range(0, 168 * weeks, 24), 0, 24, 30)]
    mined = load(rows, "utilisation", "calendar")
    assert mined["Ann"] == [1, "Mon-Fri 9-17"]
    assert mined["Bob"] == [1, "Mon-Fri 9-13"]
    assert mined["Cy"] == [0.75, "Mon-Fri 9-17"]
    assert mined["Oven"] == [approx(0.5, abs=0.01), "Mon-Sun 0-24"]
    assert mined["Di"][0] <= 1 / 8
    given = load(rows, "utilisation", hours="Mon-Fri 9-17")
    assert [given[name][0] for name in ("Ann", "Bob", "Di", "Oven")] == [1, 0.5, 1 / 8, 0.5]


def test_a_newcomer_a_night_shift_overtime_and_a_holiday_are_allowed_for():
    days = workdays(8)
    rows = [
        *shifts("Ann", days[1:], 9, 17),
        *shifts("Ann", [5 * 24], 9, 12),
        *shifts("New", days[-10:], 9, 17),
    ]
    rows += shifts("Night", days, 22, 30)
    mined = load(rows, "utilisation", "calendar")
    assert (mined["Ann"], mined["New"]) == ([1, "Mon-Fri 9-17"], [1, "Mon-Fri 9-17"])
    assert mined["Night"] == [1, "Mon 22-24; Tue-Fri 0-6 22-24; Sat 0-6"]
    assert load(rows, "utilisation", hours=mined["Night"][1])["Night"] == [1]
    rows = shifts("Ann", days[:2] + days[3:], 9, 17)
    assert load(rows, "utilisation")["Ann"] == [39 / 40]
    assert load(rows, "utilisation", holidays="2024-01-03")["Ann"] == [1]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("options", [{}, {"hours": "Mon-Fri 9-17"}, {"holidays": "2024-03-29"}])
def test_nobody_is_busier_than_available(seed, options):
    table = wb.resources(random_timed_log(seed, cases=5 + 20 * seed), **options).resources
    assert table["utilisation"].is_between(0, 1).all()
    assert (table["busy"] <= table["work"]).all()


def test_items_that_are_forgotten_overnight_are_no_work():
    rows = office()
    truth = sum(end - start for *_, start, end, _ in rows) * HOUR
    forgotten = range(3, len(rows) - 40, 20)
    for task in forgotten:
        case, activity, start, _, who = rows[task]
        later = min(day for day in workdays(6) if day > start)
        rows[task] = (case, activity, start, later + 11, who)
    log, recorded = log_of(rows, ends="d"), sum(end - start for *_, start, end, _ in rows) * HOUR
    slow, busy = wb.bottlenecks(log), wb.resources(log)
    assert slow.working == approx(truth, rel=0.01)
    assert slow.working + slow.left_open == approx(recorded)
    assert seen.csv(busy)["work", "left_open", "calendar"].row(0) == (
        approx(slow.working),
        approx(slow.left_open),
        "Mon-Fri 9-17",
    )
    assert cases_where(log, slow.steps.filter(kind="left open")["condition"][0]) == {
        str(task // 4) for task in forgotten
    }
    for result in (slow, busy):
        assert any(
            f"{slow.left_open / recorded:.0%} of the time from starts to ends" in text
            for text in result.findings
        )
    assert wb.Timing.of(log).working()["total"].sum() == approx(recorded)
    assert wb.bottlenecks(log, hours="Mon-Fri 9-17").working == approx(truth, rel=0.01)


def test_work_that_pauses_for_the_night_counts_in_full_by_day():
    hours = [day + hour for day in workdays(6) for hour in range(9, 17)]
    rows = [(task, "a", hours[task], hours[task + 2] + 1, "Ann") for task in range(0, len(hours), 3)]
    assert load(rows, "work", "utilisation", "calendar")["Ann"] == [len(hours) * HOUR, 1, "Mon-Fri 9-17"]


def test_a_furnace_and_a_machine_of_three_shifts_work_through_the_night():
    chance, now, machine = random.Random(1), 0, []
    while now < 6 * 168:
        hours = 30 if chance.random() < 0.2 else chance.randint(1, 4)
        machine.append((f"m{now}", "Mill", now, now + hours, "Mill"))
        now += hours
    furnace = [
        (f"f{day}", "Harden", day + 9, day + 39, "Furnace") for day in workdays(6) if day // 24 % 7 in (0, 2)
    ]
    rows = [*office(), *machine, *furnace]
    assert wb.bottlenecks(log_of(rows)).left_open == 0
    mined = load(rows, "work", "utilisation")
    assert (mined["Mill"], mined["Furnace"][0]) == ([now * HOUR, 1], 12 * 30 * HOUR)


def test_a_furnaces_long_programme_is_work_beside_its_short_ones():
    runs = {day: 3 if day % 168 else 30 for day in workdays(6) if day % 168 != 24}
    furnace = [(f"f{day}", "Heat", day + 9, day + 9 + hours, "Furnace") for day, hours in runs.items()]
    assert load([*office(), *furnace], "work", "left_open")["Furnace"] == [sum(runs.values()) * HOUR, 0]


def test_half_of_a_banks_recorded_work_was_left_open(data):
    log = wb.read_log(data / "logs" / "bpic2012.xes.gz")
    result = wb.bottlenecks(log)
    assert 0.45 < result.left_open / (result.left_open + result.working) <= 0.49
    assert not result.rework["activity"].str.starts_with("W_").any()
    assert wb.summary(log).health.filter(check="left_open")["count"].item() == 295
