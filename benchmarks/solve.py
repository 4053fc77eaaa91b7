"""Linear programs: our simplex beside GLOP, and from a file to a checked answer beside PuLP with CBC."""

import csv
import gzip
import math
import statistics
import tempfile
import warnings
from functools import partial
from pathlib import Path

import pulp
from measure import heading, median_seconds, public_data, row

import workbench as wb

SHIFT = 0.1


def shifted_mean(times):
    return statistics.geometric_mean(each + SHIFT for each in times) - SHIFT


def by_pulp(path):
    problem = pulp.LpProblem.fromMPS(path)[1]
    problem.solve(pulp.PULP_CBC_CMD(msg=False, timeLimit=30))
    return problem.objective.value()


def solver_seconds(program, solver):
    return statistics.median(wb.solve(program, solver=solver).seconds for _ in range(3))


def compare_simplex(sets):
    heading("The solver alone, s", "Programs", "simplex", "glop", "Ratio", "simplex, sum", "glop, sum")
    for name in ("netlib", "infeasible"):
        programs = list(map(wb.read_program, sets[name]))
        ours, theirs = ([solver_seconds(each, solver) for each in programs] for solver in ("simplex", "glop"))
        means = shifted_mean(ours), shifted_mean(theirs)
        row(f"{len(programs)} {name}", *means, means[0] / means[1], sum(ours), sum(theirs))


def compare_pulp(sets, folder):
    heading(
        "File to answer, s",
        "Files that PuLP gets right",
        "auto",
        "PuLP with CBC",
        "Ours is faster by",
        "At worst",
    )
    for name in ("netlib", "mip"):
        pairs = []
        for packed in sets[name]:
            path = folder / packed.stem
            path.write_bytes(gzip.decompress(packed.read_bytes()))
            try:
                assert math.isclose(by_pulp(path), wb.solve(path).objective, rel_tol=1e-5)
            except Exception:  # PuLP cannot read it, or reads it wrongly.
                continue
            theirs = median_seconds(partial(by_pulp, path), 3)
            pairs.append((median_seconds(partial(wb.solve, path), 3), theirs))
        ours, theirs = map(statistics.geometric_mean, zip(*pairs, strict=True))
        row(
            f"{len(pairs)} {name}",
            ours,
            theirs,
            f"{theirs / ours:.1f}x",
            f"{min(b / a for a, b in pairs):.1f}x",
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", DeprecationWarning)
    sets = {}
    with (public_data() / "lp" / "optima.csv").open() as listing:
        for each in csv.DictReader(listing):
            sets.setdefault(each["file"].partition("/")[0], []).append(public_data() / "lp" / each["file"])
    compare_simplex(sets)
    with tempfile.TemporaryDirectory() as folder:
        compare_pulp(sets, Path(folder))
