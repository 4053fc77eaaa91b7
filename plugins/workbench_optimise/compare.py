"""Every installed solver on one program."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from time import monotonic

import polars as pl

import workbench as wb
from workbench import InputError, LinearProgram, Seconds, charts, theme
from workbench_optimise.check import TOLERANCE
from workbench_optimise.solution import Solution
from workbench_optimise.solver import end_of_turn, solvers
from workbench_optimise.solvers.running import warm_up
from workbench_optimise.solving import TIME_LIMIT, checked, sense

COLUMNS = pl.Schema(
    {"solver": str, "status": str, "objective": float, "seconds": float, "iterations": int, "disagrees": bool}
)
ROLES: dict[str, wb.Role] = dict.fromkeys(COLUMNS, "text")
ROLES |= {"objective": "exact", "seconds": "duration", "iterations": "count"}


@wb.stored("workbench_optimise.Comparison")
@dataclass(frozen=True, eq=False)
class SolverComparison(wb.Result):
    """Every solver's answer to one program."""

    solvers: pl.DataFrame
    """Where answers contradict each other, `disagrees` marks the solvers that clash with the most others."""
    agree: bool

    def view(self) -> list[wb.Block]:
        hidden, headings = ("disagrees",) if self.agree else (), {"seconds": "Time"}
        return [
            wb.Facts({"The solvers agree": self.agree}),
            wb.Table("Solvers", self.solvers, id="solvers", roles=ROLES, headings=headings, hidden=hidden),
            wb.Chart("Time", self._times(), id="time"),
        ]

    def _times(self) -> charts.Spec:
        answer = pl.when("disagrees").then(pl.lit("disagrees")).otherwise(pl.lit("agrees"))
        label = pl.format("{}: {}", "solver", "status")
        timed = self.solvers.drop_nulls("seconds").with_columns(answer=answer, label=label)
        axes = charts.Axis("seconds", "Time", "duration"), charts.Axis("label")
        colours = charts.Colours("answer", {"agrees": theme.BLUE, "disagrees": theme.RED})
        return charts.panel(charts.marks("bar", timed, *axes, colour="" if self.agree else colours))


@wb.analyser
def compare_solvers(
    program: LinearProgram, *, time_limit: Seconds = TIME_LIMIT, relax: bool = False
) -> SolverComparison:
    """Solve a program with every installed solver, and compare status, objective, time and iterations.

    Args:
        program: An LP or MPS file, or typed text such as "max 3x + 2y; x + y <= 80".
        time_limit: The seconds for all solvers together. Each gets an equal share of what is left.
        relax: Let the whole-number variables take fractions.
    """
    program = program.relaxed() if relax else program
    is_continuous = not program.integer.any()
    able = [name for name in sorted(solvers.installed) if solvers[name].takes_integers or is_continuous]
    deadline, solutions = monotonic() + time_limit, []
    for done, name in enumerate(able):
        wb.progress(f"Solving with {name}", done, len(able))
        turn_ends = end_of_turn(deadline, len(able) - done)
        try:
            loading = warm_up(solvers[name], program, turn_ends)  # Loading a solver is not solving.
            deadline += loading
            solutions.append(checked(program, name, turn_ends + loading - monotonic())[0])
        except InputError as error:
            solutions.append(Solution("failed", name, notes=(error.message,)))
        except Exception as error:  # A stranger's solver must not cost the others their rows.
            solutions.append(Solution("failed", name, notes=(f"{name} raised {error!r}.",)))

    clashes = Counter[str]()
    answered = [solution for solution in solutions if solution.status not in ("limit", "failed")]
    for one, other in combinations(answered, 2):
        if _refutes(one, other, sense(program)) or _refutes(other, one, sense(program)):
            clashes.update([one.solver, other.solver])
    most = max(clashes.values(), default=-1)
    rows = [vars(solution) | {"disagrees": clashes[solution.solver] == most} for solution in solutions]
    unable = sorted(solvers.installed.keys() - able)
    rows += [{"solver": name, "status": "takes no integers", "disagrees": False} for name in unable]
    notes = tuple(note for solution in solutions for note in solution.notes)
    return SolverComparison(pl.DataFrame(rows, COLUMNS), not clashes, notes=notes)


def _refutes(one: Solution, other: Solution, sign: int) -> bool:
    """Tell whether one solution shows what the other rules out."""
    if other.status == "infeasible":
        return one.status != "infeasible"
    if other.bound is None or one.status == "infeasible":
        return False
    margin = 2 * TOLERANCE * max(1, abs(other.bound))
    return one.objective is None or sign * (other.bound - one.objective) > margin
