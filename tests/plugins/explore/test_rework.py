"""Rework is going back, and no other repeat."""

import random

import pytest

import seen
import workbench as wb
from plugins.explore.planted_logs import HOUR, cases_where, log_of, log_of_traces


def loops(log):
    rows = wb.bottlenecks(log).rework["activity", "after", "cases", "repeats", "total"].rows()
    return [(*row[:-1], row[-1] / HOUR) for row in rows]


def kinds(log):
    return dict(wb.bottlenecks(log).repeats["activity", "kind"].rows())


@pytest.mark.parametrize("every", [2, 10])
@pytest.mark.parametrize(
    ("plain", "looping", "activity", "after", "hours"),
    [("TIP", "TIRIP", "I", "R", 4), ("SCAP", "SCASCAP", "S", "A", 6), ("TTIIP", "TTIIRIIP", "I", "R", 6)],
)
def test_a_planted_loop_is_found_once_with_its_cases_and_its_time(
    every, plain, looping, activity, after, hours
):
    log, cases = log_of_traces(plain if case % every else looping for case in range(100)), 100 // every
    assert loops(log) == [(activity, after, cases, cases, cases * hours)]
    assert cases_where(log, wb.bottlenecks(log).rework["condition"][0]) == set(map(str, range(0, 100, every)))


def test_a_loop_leaves_out_the_time_of_those_within_it():
    log = log_of_traces(["SIAP"] * 8 + ["SIRIASIAP"] * 2)
    assert loops(log) == [("S", "A", 2, 2, 2 * 6), ("I", "R", 2, 2, 2 * 4)]


def test_one_correction_may_follow_two_checks():
    log = log_of_traces(["abc"] * 30 + ["aRabc", "abcRc"] * 10 + ["aRabcRc"] * 5)
    assert sorted(loops(log)) == [("a", "R", 15, 15, 60), ("c", "R", 15, 15, 60)]


def test_split_reports_and_routine_tests_are_no_rework_and_hide_none():
    chance, traces = random.Random(0), []
    for case in range(200):
        steps = [
            "Admit",
            *["Turn"] * chance.randint(1, 3),
            "Inspect",
            *["Rework", "Inspect"] * (case < 40),
            "Ship",
        ]
        for position in sorted(chance.sample(range(1, len(steps) + 1), 3), reverse=True):
            steps[position:position] = chance.sample(["Blood", "Urine"], 2)
        traces.append(steps)
    log = log_of_traces(traces)
    assert [row[:1] + row[2:4] for row in loops(log)] == [("Inspect", 40, 40)]
    assert kinds(log) == {"Turn": "continued", "Blood": "routine", "Urine": "routine"}


def test_a_second_weighing_that_all_cases_have_is_routine():
    log = log_of_traces(["WFWP"] * 20)
    assert (loops(log), kinds(log)) == ([], {"W": "routine"})
    assert not any("Rework" in finding for finding in wb.bottlenecks(log).findings)


def test_a_loop_stays_rework_among_the_cases_that_have_it():
    log = wb.filter(log_of_traces(["TIP"] * 50 + ["TIRIP"] * 20), having="R")
    assert loops(log) == [("I", "R", 20, 20, 80)]


def test_checks_beside_a_running_machine_are_no_rework():
    batches = [("Turn", 0, 4), ("Check", 3, 5), ("Turn", 5, 9), ("Check", 8, 10)]
    log = log_of((case, *step, "Ann") for case in range(20) for step in batches[: 2 + 2 * (case % 2)])
    assert (loops(log), kinds(log)) == ([], {"Turn": "alternating", "Check": "alternating"})


@pytest.mark.parametrize("seed", range(10))
def test_loops_never_take_more_than_their_cases(seed):
    chance, traces = random.Random(seed), []
    for _ in range(40):
        traces.append([0])
        while traces[-1][-1] < 5:
            last = traces[-1][-1]
            traces[-1].append(chance.randint(0, last) if chance.random() < 0.15 else last + 1)
    log = log_of_traces([f"step {step}" for step in trace] for trace in traces)
    beyond_one_pass = sum(2 * (len(trace) - 6) for trace in traces)
    assert 0 < sum(row[-1] for row in loops(log)) <= beyond_one_pass


@pytest.mark.parametrize(
    ("name", "most", "repeated"),
    [("production.xlsx", 24, "Final Inspection Q.C."), ("sepsis.xes.gz", 10, "CRP")],
)
def test_public_logs_repeat_much_and_rework_little(data, name, most, repeated):
    result = wb.bottlenecks(data / "logs" / name)
    assert result.rework["cases"].sum() <= most
    assert repeated in seen.table(result, "repeats")["Activity"]
