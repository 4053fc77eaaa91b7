"""The CBC that comes with PuLP. It is run directly, since PuLP rounds its values and mistakes its verdicts."""

import dataclasses
import re
import subprocess
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

import numpy as np

from workbench import InputError, LinearProgram, child_process
from workbench_optimise.formats.writing import mps_lines
from workbench_optimise.solver import GAP, GRACE_SECONDS, Answer, Verdict, search_seconds, solver

LINES_AT_ONCE = 20_000
NO_START = "The CBC that comes with PuLP cannot start on this machine: {}. Choose the solver highs or scip."

_VERDICTS: dict[str, Verdict] = {
    "Optimal": "optimal",
    "Infeasible": "infeasible or unbounded",
    "Integer": "infeasible",
    "Unbounded": "infeasible or unbounded",
    "Stopped": "limit",
}


@solver(takes_integers=True, isolation="never")
def cbc(program: LinearProgram, time_limit: float) -> Answer:
    if not program.constraints:  # CBC corrupts its memory without a row.
        at_least, at_most = np.array([-np.inf]), np.ones(1)
        idle = dataclasses.replace(program, constraints=("c",), at_least=at_least, at_most=at_most)
        return dataclasses.replace(cbc(idle, time_limit), duals=np.zeros(0))
    deadline, integer = monotonic() + min(time_limit, 1e6), program.integer.any()
    with TemporaryDirectory() as name:
        folder = Path(name)
        try:
            _write(program, folder / "program.mps", deadline)
            seconds = search_seconds(program, deadline)
            steps = (
                f"program.mps -seconds {seconds} -timeMode elapsed -ratioGap {GAP} -increment 0 "
                f"-integerTolerance 1e-12 {'-solve' if integer else '-initialSolve'} "
                "-solution text -saveSolution binary"
            )
            log = _run(steps.split(), folder, deadline + GRACE_SECONDS)
        except TimeoutError:
            return Answer("limit")
        answer = _answer(program, folder, log)
    # A preprocessing that is stopped by the limit calls the program infeasible.
    if answer.verdict.startswith("infeasible") and _seconds_used(log) >= seconds:
        return Answer("limit")
    return answer


def _write(program: LinearProgram, path: Path, deadline: float) -> None:
    names = [f"n{number}" for number in range(len(program.variables) + len(program.constraints) + 1)]
    lines = mps_lines(program, names)
    with path.open("w", encoding="ascii") as file:
        while batch := list(islice(lines, LINES_AT_ONCE)):
            if monotonic() > deadline + GRACE_SECONDS:
                raise TimeoutError
            file.write("\n".join(batch) + "\n")


def _run(arguments: list[str], folder: Path, deadline: float) -> str:
    """Return what CBC prints. It does not look at its clock in every phase, so it is killed at the deadline."""
    from pulp import PULP_CBC_CMD

    try:
        process = subprocess.Popen(
            [PULP_CBC_CMD.pulp_cbc_path, *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="ascii",
            errors="replace",
        )
    except OSError as error:
        raise InputError(NO_START.format(error.strerror or error)) from None
    with process:
        try:
            while monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    log: str = process.communicate(timeout=child_process.POLL_SECONDS)[0]
                    break
            else:
                raise TimeoutError
        finally:
            process.kill()
            process.wait()
    if "Welcome to the CBC" not in log and not (folder / "binary").exists():
        raise InputError(NO_START.format(f"it ended with the status {process.returncode}"))
    return log


def _seconds_used(log: str) -> float:
    wall_clock = re.search(r"\(Wallclock seconds\):\s+([\d.]+)\s*$", log)
    return float(wall_clock[1]) if wall_clock else 0


def _answer(program: LinearProgram, folder: Path, log: str) -> Answer:
    if not (folder / "binary").exists():
        return Answer("failed", reason="it ended without a solution")
    width, height, integer = len(program.variables), len(program.constraints), program.integer.any()
    with (folder / "text").open(encoding="ascii", errors="replace") as text:
        status = text.readline().strip()
    # Two counts and the objective, and then the activities, duals, values and reduced costs.
    numbers = np.fromfile(folder / "binary", offset=16)
    _, duals, values, _ = np.split(numbers, np.cumsum([height, height, width]))
    bound = re.search(r"Lower bound:\s+(\S+)", log)
    iterations = re.search(r"Total iterations:\s+(\d+)|(\d+) iterations", log.rpartition("Result -")[2])
    return Answer(
        _VERDICTS.get(status.partition(" ")[0], "failed"),
        values=values,
        duals=None if integer else duals,
        bound=float(bound[1]) if bound and status.startswith("Stopped") else None,
        iterations=int(iterations[1] or iterations[2]) if iterations else None,
        reason=status,
    )
