"""Time limits and Ctrl-C. benchmarks/limits.py measures how promptly they hold; here only the outcome counts."""

import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from time import monotonic

import numpy as np
import polars as pl
import psutil
import pulp
import pytest

import workbench as wb
from sample_plans import random_frames
from sample_programs import MASKS, fails_with_a_name, market_split, never_returns, reports_three
from workbench_optimise import Answer
from workbench_optimise.solver import GRACE_SECONDS, Solver, solvers
from workbench_optimise.solvers.running import run

STUBBORN = """
import os, sys, time
from workbench_optimise import Answer, solver

@solver()
def stubborn(program, time_limit):
    print("A solver may print.")
    if len(program.variables) == 1:
        time.sleep(600)
    os._exit(7)
"""


@pytest.fixture(scope="module")
def large():
    """500 products in 52 periods with set-ups, on which HiGHS passes any short limit by half a minute."""
    frames = random_frames(500, 52, 20, 1 / 0.95)
    frames["products"] = frames["products"].with_columns(setup_cost=pl.lit(200.0))
    return wb.show_program(frames)


@pytest.fixture
def new_children():
    wb.child_process.dismiss()
    before = set(psutil.Process().children())
    return lambda: set(psutil.Process().children()) - before


@pytest.fixture
def install(monkeypatch):
    """Install a solver from sample_programs, which a worker can import."""

    def install(run, **declared):
        solver = Solver(run.__name__, run, True, "always", needs_plugins=False, **declared)
        monkeypatch.setitem(solvers.installed, run.__name__, solver)

    return install


@pytest.fixture
def clock(monkeypatch):
    """A clock that stands still, except where a test adds seconds to it."""
    now = [1000.0]
    for name, module in list(sys.modules.items()):
        if name.startswith("workbench_optimise") and hasattr(module, "monotonic"):
            monkeypatch.setattr(module, "monotonic", lambda: now[0])
    return now


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["auto", "scip", "cbc", "glop", "simplex"])
def test_every_solver_is_stopped_at_its_limit(large, solver, new_children):
    limit, relax = 3 if solver == "auto" else 0.5, solver in ("glop", "simplex")
    solution = wb.solve(large, solver=solver, time_limit=limit, relax=relax)
    assert solution.status in ("limit", "feasible")
    assert not new_children()


@pytest.mark.slow
def test_no_solver_of_a_comparison_fails_for_lack_of_time(large):
    assert wb.compare_solvers(large, time_limit=0.5).solvers.filter(status="failed").is_empty()


def test_a_solver_that_never_returns_is_ended(install, new_children):
    install(never_returns)
    solution = wb.solve("max x; 0 <= x <= 1", solver="never_returns", time_limit=0.05)
    assert solution.status == "limit"
    assert solution.notes == ("never_returns reached the time limit without an answer.",)
    assert not new_children()


def test_a_cbc_that_never_returns_is_ended(tmp_path, monkeypatch, new_children):
    path = tmp_path / "cbc"
    path.write_text("#!/bin/sh\nexec sleep 600")
    path.chmod(0o755)
    monkeypatch.setattr(pulp.PULP_CBC_CMD, "pulp_cbc_path", str(path))
    assert wb.solve(MASKS, solver="cbc", time_limit=0.05).status == "limit"
    assert not new_children()


def test_the_solvers_of_a_comparison_share_what_is_left_of_one_limit(monkeypatch, clock):
    limits = []

    def takes_10_seconds(program, time_limit):
        if len(program.constraints) == 3:  # Not the program that only loads a solver.
            limits.append(time_limit)
            clock[0] += 10
        return Answer("limit")

    for name in list(solvers.installed):
        monkeypatch.delitem(solvers.installed, name)
    for name in "abc":
        monkeypatch.setitem(solvers.installed, name, Solver(name, takes_10_seconds, True))
    assert wb.compare_solvers(MASKS, time_limit=90).solvers["seconds"].to_list() == [10, 10, 10]
    assert limits == [30, 40, 70]


@pytest.mark.parametrize(("needs_names", "reason"), [(True, "x"), (False, "")])
def test_a_worker_gets_the_names_only_if_its_solver_needs_them(install, needs_names, reason):
    install(fails_with_a_name, needs_names=needs_names)
    answer = run(solvers["fails_with_a_name"], wb.read_program("min x; x <= 1"), monotonic() + 300)
    assert answer.reason == reason


def test_any_solvers_best_report_counts_where_its_last_answer_has_no_values(install):
    install(reports_three, reports=True)
    solution = wb.solve("max x; x <= 9; int x", solver="reports_three")
    assert (solution.status, solution.objective, solution.bound) == ("feasible", 5, 8)


def test_the_best_values_outlive_a_solver_that_is_killed(monkeypatch, new_children):
    """The deadline passes as soon as HiGHS, which would go on for hours, has handed over values."""
    call = wb.child_process.call

    def until_the_first_values(*arguments, **options):
        with closing(call(*arguments, **options)) as answers:
            yield next(answer for answer in answers if answer.values is not None)
        raise TimeoutError

    monkeypatch.setattr("workbench_optimise.solvers.running.LARGE_INTEGER", 0)
    monkeypatch.setattr(wb.child_process, "call", until_the_first_values)
    solution = wb.solve(market_split())
    assert solution.status == "feasible"
    assert solution.objective <= 900
    assert not new_children()


def test_ranges_that_would_pass_the_limit_are_left_out(monkeypatch):
    def too_late(*arguments, deadline, label):
        assert deadline <= monotonic() + 100 + GRACE_SECONDS
        raise TimeoutError

    monkeypatch.setattr("workbench_optimise.explain.sensitivity.LARGE_TABLEAU", 0)
    monkeypatch.setattr(wb.child_process, "call", too_late)
    solution = wb.sensitivity(MASKS, time_limit=100)
    assert (solution.status, solution.objective) == ("optimal", 180)
    assert "The time limit passed before the ranges were found." in solution.notes
    assert "cost_to" not in solution.variables.columns


def test_a_verdict_stands_where_no_time_is_left_to_explain_it(monkeypatch, clock):
    def slow(program, time_limit):
        clock[0] += time_limit
        return Answer("infeasible")

    monkeypatch.setitem(solvers.installed, "slow", Solver("slow", slow, True))
    solution = wb.solve(MASKS, solver="slow")
    assert (solution.status, solution.conflict) == ("infeasible", None)
    assert "slow calls the program infeasible, but the time for finding the cause ran out." in solution.notes


@pytest.fixture
def ctrl_c():
    """A shell's background jobs ignore SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    ("solver", "is_large", "after"),
    [
        pytest.param("auto", True, 1, marks=pytest.mark.slow),
        ("auto", False, 0.2),
        ("scip", False, 0.2),
        pytest.param("scip", False, 1.5, marks=pytest.mark.slow),
        ("cbc", False, 0.3),
    ],
)
def test_ctrl_c_ends_the_solve_and_leaves_nothing_behind(
    solver, is_large, after, new_children, ctrl_c, request
):
    """Without Ctrl-C, these would take hours."""
    program = request.getfixturevalue("large") if is_large else market_split()
    wb.solve(MASKS, solver=solver)  # Loads it.
    threads, timer = set(threading.enumerate()), threading.Timer(after, ctrl_c)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        wb.solve(program, solver=solver, time_limit=10_000)
    timer.join()
    assert not new_children()
    assert set(threading.enumerate()) <= threads


def test_no_other_solver_starts_once_the_time_is_up(monkeypatch, clock):
    def slow_failure(program, time_limit):
        clock[0] += time_limit
        return Answer("failed")

    monkeypatch.setitem(solvers.installed, "highs", Solver("highs", slow_failure, True))
    assert wb.solve(MASKS).solver == "highs"


def test_a_small_program_starts_no_process(new_children):
    for solver in ("auto", "glop", "scip"):
        assert wb.solve(MASKS, solver=solver).status == "optimal"
    assert not new_children()


def test_threads_do_not_mix_their_answers(monkeypatch):
    monkeypatch.setattr("workbench_optimise.solvers.running.LARGE_CONTINUOUS", 0)
    with ThreadPoolExecutor(2) as threads:
        solutions = threads.map(wb.sensitivity, [f"max x; x <= {limit}" for limit in range(1, 4)])
        assert [solution.constraints["rhs"][0] for solution in solutions] == [1, 2, 3]


@pytest.mark.slow
def test_a_plugins_solver_can_neither_hang_nor_crash_a_script_without_a_main_guard(install_plugin, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import json, workbench as wb\n"
        "hung = wb.solve('max x; x <= 1', solver='stubborn', time_limit=0.5)\n"
        "crashed = wb.solve('max x + y; x + y <= 1', solver='stubborn')\n"
        "print(json.dumps([hung.status, crashed.status, crashed.notes[0]]))"
    )
    environment = install_plugin("stubborn_solver", STUBBORN)
    done = subprocess.run(
        [sys.executable, script], env=environment, capture_output=True, timeout=60, check=True
    )
    assert json.loads(done.stdout) == [
        "limit",
        "failed",
        "stubborn failed: its process crashed, or ran out of memory.",
    ]


@pytest.mark.parametrize("content", [None, b"", b"\x7fELF for another processor", b"#!/bin/sh\nexit 127"])
def test_a_cbc_that_cannot_start_costs_only_its_own_answer(content, tmp_path, monkeypatch):
    path = tmp_path / "cbc"
    if content is not None:
        path.write_bytes(content)
        path.chmod(0o755 if content else 0o644)
    monkeypatch.setattr(pulp.PULP_CBC_CMD, "pulp_cbc_path", str(path))
    text = "max x; 2x <= 3; int x"
    with pytest.raises(wb.InputError, match=r"CBC .* cannot start .* highs or scip"):
        wb.solve(text, solver="cbc")
    comparison = wb.compare_solvers(text)
    assert comparison.agree
    assert comparison.solvers.filter(solver="cbc")["status"].item() == "failed"
    assert "cannot start" in " ".join(comparison.notes)

    for name in ("highs", "scip"):
        monkeypatch.setitem(
            solvers.installed, name, Solver(name, lambda *_: Answer("optimal", np.zeros(1), bound=-1), True)
        )
    assert wb.solve(text).status == "feasible"
