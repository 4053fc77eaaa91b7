"""Time limits and Ctrl-C. Here the time is the behaviour, so each assertion leaves slow machines room."""

import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from time import monotonic

import numpy as np
import polars as pl
import psutil
import pulp
import pytest

import workbench as wb
from sample_plans import random_frames
from sample_programs import MASKS, market_split
from workbench_optimise import Answer
from workbench_optimise.solver import Solver, solvers

ROOM = 3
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


def timed(analyse, *data, **options):
    began = monotonic()
    return analyse(*data, **options), monotonic() - began


@pytest.mark.parametrize("solver", ["auto", "scip", "cbc", "glop", "simplex"])
def test_every_solver_returns_at_its_limit(large, solver, new_children):
    limit, relax = 3 if solver == "auto" else 0.5, solver in ("glop", "simplex")
    solution, seconds = timed(wb.solve, large, solver=solver, time_limit=limit, relax=relax)
    assert solution.status in ("limit", "feasible")
    assert seconds < limit + ROOM
    assert not new_children()


def test_one_limit_covers_all_solvers_of_a_comparison(large):
    comparison, seconds = timed(wb.compare_solvers, large, time_limit=0.5)
    assert comparison.solvers.filter(status="failed").is_empty()
    assert seconds < 0.5 + ROOM


def test_the_best_values_outlive_a_solver_that_is_killed(monkeypatch):
    """A negative grace kills HiGHS long before its own limit."""
    monkeypatch.setattr("workbench_optimise.solvers.running.LARGE_INTEGER", 0)
    wb.solve("max x; x <= 1; int x")  # Starts the worker.
    monkeypatch.setattr("workbench_optimise.solvers.running.GRACE_SECONDS", -99)
    solution = wb.solve(market_split(), time_limit=100)
    assert solution.status == "feasible"
    assert 0 < solution.objective <= 900


def test_ranges_that_would_pass_the_limit_are_left_out():
    size = 40_000
    chain = wb.Entries(np.arange(size), np.arange(size), np.ones(size), (size, size))
    program = wb.LinearProgram.from_arrays(np.ones(size), chain, at_most=1, maximise=True)
    solution, seconds = timed(wb.sensitivity, program, time_limit=1)
    assert "time limit" in " ".join(solution.notes)
    assert seconds < 1 + ROOM


@pytest.fixture
def ctrl_c():
    """A shell's background jobs ignore SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    ("solver", "is_large", "after"),
    [
        ("auto", True, 1),
        ("auto", False, 0.2),
        ("scip", False, 0.2),
        ("scip", False, 1.5),
        ("cbc", False, 0.3),
    ],
)
def test_ctrl_c_ends_the_solve_and_leaves_nothing_behind(
    large, solver, is_large, after, new_children, ctrl_c
):
    wb.solve(MASKS, solver=solver)  # Loads it.
    threads, timer = set(threading.enumerate()), threading.Timer(after, ctrl_c)
    began = monotonic()
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        wb.solve(large if is_large else market_split(), solver=solver, time_limit=30)
    assert monotonic() - began < after + ROOM
    timer.join()
    assert not new_children()
    assert set(threading.enumerate()) <= threads


def test_no_other_solver_starts_once_the_time_is_up(monkeypatch):
    def slow_failure(program, time_limit):
        threading.Event().wait(time_limit)
        return Answer("failed")

    monkeypatch.setitem(solvers.installed, "highs", Solver("highs", slow_failure, True))
    assert wb.solve(MASKS, time_limit=0.05).solver == "highs"


def test_a_small_program_starts_no_process(new_children):
    for solver in ("auto", "glop", "scip"):
        assert wb.solve(MASKS, solver=solver).status == "optimal"
    assert not new_children()


def test_threads_do_not_mix_their_answers(monkeypatch):
    monkeypatch.setattr("workbench_optimise.solvers.running.LARGE_CONTINUOUS", 0)
    with ThreadPoolExecutor(2) as threads:
        solutions = threads.map(wb.sensitivity, [f"max x; x <= {limit}" for limit in range(1, 4)])
        assert [solution.constraints["rhs"][0] for solution in solutions] == [1, 2, 3]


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
