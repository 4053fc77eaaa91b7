"""Why a program has no optimum: constraints that conflict, or a direction in which nothing stops the objective."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from workbench import Entries, LinearProgram, progress
from workbench_optimise.check import Check, check_answer, check_contradiction, check_ray, row_sizes
from workbench_optimise.solver import Answer, Floats, Solver, Verdict
from workbench_optimise.solvers.running import run

Rows = NDArray[np.intp]
Ask = Callable[[LinearProgram], Answer]


@dataclass(frozen=True, eq=False)
class Diagnosis:
    status: Literal["infeasible", "unbounded", "limit", "failed"]
    checks: list[Check] = field(default_factory=list)
    conflict: Rows | None = None
    minimal: bool = False
    ray: Floats | None = None


def diagnose(program: LinearProgram, verdict: Verdict, solver: Solver, deadline: float) -> Diagnosis:
    """Find the evidence for a solver's verdict on a minimisation, or against it, with more runs of a solver."""
    out_of_time = Diagnosis(verdict if verdict == "infeasible" or verdict == "unbounded" else "limit")
    if monotonic() >= deadline:
        return out_of_time

    def ask(question: LinearProgram) -> Answer:
        return run(solver, question, deadline) if monotonic() < deadline else Answer("limit")

    aimless = dataclasses.replace(program, costs=np.zeros_like(program.costs))
    weights = _contradiction(aimless, ask)
    if (proof := check_contradiction(aimless, weights)).passed:
        weighted = abs(weights) * row_sizes(program, np.ones_like(program.costs))
        return Diagnosis("infeasible", [proof], *_shrink(aimless, np.flatnonzero(weighted), ask))

    somewhere = ask(aimless)
    if somewhere.verdict.startswith("infeasible"):
        return Diagnosis("infeasible", [], *_shrink(aimless, np.arange(len(program.constraints)), ask))
    direction = ask(_directions(program)) if somewhere.verdict == "optimal" else somewhere
    if direction.verdict == "limit":
        return out_of_time
    if direction.verdict != "optimal" or direction.values is None:
        return Diagnosis("failed")
    ray = direction.values * (abs(direction.values) > 1e-13)
    checks = [*check_answer(aimless, Answer("limit", somewhere.values)), check_ray(program, ray)]
    return (
        Diagnosis("unbounded", checks, ray=ray)
        if all(each.passed for each in checks)
        else Diagnosis("failed")
    )


def _contradiction(program: LinearProgram, ask: Ask) -> Floats:
    """Return weights with which the constraints may add up to a contradiction.

    They are the duals of minimising the worst violation. A vertex of those involves a single conflict (Gleeson and
    Ryan, 1990), so little is left to shrink.
    """
    floors, ceilings = np.isfinite(program.at_least), np.isfinite(program.at_most)
    owners = np.concatenate([np.flatnonzero(floors), np.flatnonzero(ceilings)])
    signs = np.repeat([1, -1], [floors.sum(), ceilings.sum()])
    sizes, width = row_sizes(program, np.ones_like(program.costs)), len(program.variables)
    low, high = floors[program.rows], ceilings[program.rows]
    rows = [
        (floors.cumsum() - 1)[program.rows[low]],
        (floors.sum() + ceilings.cumsum() - 1)[program.rows[high]],
    ]
    entries = Entries(
        np.concatenate([*rows, np.arange(len(owners))]),
        np.concatenate([program.columns[low], program.columns[high], np.full(len(owners), width)]),
        np.concatenate([program.coefficients[low], -program.coefficients[high], sizes[owners]]),
        (len(owners), width + 1),
    )
    elastic = LinearProgram.from_arrays(
        np.append(program.costs, 1),
        entries,
        at_least=np.concatenate([program.at_least[floors], -program.at_most[ceilings]]),
        lower=np.append(program.lower, 0),
        upper=np.append(program.upper, np.inf),
    )
    answer = ask(elastic)
    duals = (
        answer.duals if answer.verdict == "optimal" and answer.duals is not None else np.zeros(len(owners))
    )
    return np.bincount(owners, signs * duals * (duals * sizes[owners] > 1e-13), len(sizes)).astype(float)


def _shrink(program: LinearProgram, rows: Rows, ask: Ask) -> tuple[Rows, bool]:
    """Drop every constraint that the conflict can do without (Chinneck's deletion filter), several at once while
    that works. Return the rest, and whether each of them was shown to be needed.
    """
    needed, stride, proved = 0, 1, True
    while needed < len(rows):
        progress("Looking for the conflict", needed, len(rows))
        fewer = np.delete(rows, slice(needed, needed + stride))
        verdict = ask(_only(program, fewer)).verdict
        if verdict == "limit":
            return rows, False
        if verdict.startswith("infeasible"):
            rows, stride = fewer, stride * 2
        elif stride > 1:
            stride //= 2
        else:
            needed, proved = needed + 1, proved and verdict == "optimal"
    return rows, proved


def _only(program: LinearProgram, rows: Rows) -> LinearProgram:
    """Return the program with some of its constraints, and with the variables that matter to them."""
    kept = np.isin(program.rows, rows)
    used = np.ceil(program.lower) > program.upper
    used[program.columns[kept]] = used[0] = True
    shape = len(rows), int(used.sum())
    entries = np.searchsorted(rows, program.rows[kept]), (used.cumsum() - 1)[program.columns[kept]]
    return LinearProgram.from_arrays(
        0 * program.costs[used],
        Entries(*entries, program.coefficients[kept], shape),
        at_least=program.at_least[rows],
        at_most=program.at_most[rows],
        lower=program.lower[used],
        upper=program.upper[used],
        integer=program.integer[used],
    )


def _directions(program: LinearProgram) -> LinearProgram:
    """Return the program of the directions in which one can go on for ever, cut off at length 1."""
    return dataclasses.replace(
        program.relaxed(),
        lower=np.where(np.isinf(program.lower), -1.0, 0),
        upper=np.where(np.isinf(program.upper), 1.0, 0),
        at_least=np.where(np.isinf(program.at_least), -np.inf, 0),
        at_most=np.where(np.isinf(program.at_most), np.inf, 0),
    )
