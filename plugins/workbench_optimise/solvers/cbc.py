"""The CBC that comes with PuLP. It is run directly, since PuLP rounds its values and mistakes its verdicts."""

import dataclasses
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from workbench import LinearProgram
from workbench_optimise.formats.writing import write_mps
from workbench_optimise.solver import GAP, Answer, Verdict, solver

GRACE_SECONDS = 5
"""CBC does not look at its clock in every phase."""

_VERDICTS: dict[str, Verdict] = {
    "Optimal": "optimal",
    "Infeasible": "infeasible or unbounded",
    "Integer": "infeasible",
    "Unbounded": "infeasible or unbounded",
    "Stopped": "limit",
}


@solver(takes_integers=True)
def cbc(program: LinearProgram, time_limit: float) -> Answer:
    from pulp import PULP_CBC_CMD

    if not program.constraints:  # CBC corrupts its memory without a row.
        idle = dataclasses.replace(
            program, constraints=("c",), at_least=np.array([-np.inf]), at_most=np.ones(1)
        )
        return dataclasses.replace(cbc(idle, time_limit), duals=np.zeros(0))
    width, height, integer = len(program.variables), len(program.constraints), program.integer.any()
    names = tuple(f"n{at}" for at in range(width + height))
    plain = dataclasses.replace(program, variables=names[:width], constraints=names[width:])
    seconds = min(time_limit, 1e6)
    settings = f"-seconds {seconds} -timeMode elapsed -ratioGap {GAP} -increment 0 -integerTolerance 1e-12"
    steps = f"program.mps {settings} {'-solve' if integer else '-initialSolve'} -solution text -saveSolution binary"
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "program.mps").write_bytes(write_mps(plain))
        command = [PULP_CBC_CMD.pulp_cbc_path, *steps.split()]
        try:
            log = subprocess.run(
                command, cwd=folder, capture_output=True, text=True, timeout=seconds + GRACE_SECONDS
            )
        except subprocess.TimeoutExpired:
            return Answer("limit")
        if not (folder / "binary").exists():
            return Answer("failed", reason=f"it ended with the status {log.returncode} and no solution")
        status = (folder / "text").read_text().partition("\n")[0]
        # Two counts and the objective, and then the activities, duals, values and reduced costs.
        numbers = np.fromfile(folder / "binary", offset=16)
    _, duals, values, _ = np.split(numbers, np.cumsum([height, height, width]))
    bound = re.search(r"Lower bound:\s+(\S+)", log.stdout)
    iterations = re.search(
        r"Total iterations:\s+(\d+)|(\d+) iterations", log.stdout.rpartition("Result -")[2]
    )
    return Answer(
        _VERDICTS.get(status.partition(" ")[0], "failed"),
        values=values,
        duals=None if integer else duals,
        bound=float(bound[1]) if bound and status.startswith("Stopped") else None,
        iterations=int(iterations[1] or iterations[2]) if iterations else None,
        reason=status,
    )
