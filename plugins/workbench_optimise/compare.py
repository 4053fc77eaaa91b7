"""Every installed solver on one program."""

from dataclasses import dataclass
from itertools import combinations
from time import monotonic

import polars as pl

from workbench import (
    Block,
    Chart,
    Facts,
    InputError,
    LinearProgram,
    Result,
    Seconds,
    Table,
    analyser,
    progress,
    stored,
)
from workbench_optimise.check import TOLERANCE
from workbench_optimise.solution import Solution
from workbench_optimise.solve import TIME_LIMIT, checked, sense
from workbench_optimise.solver import end_of_turn, solvers
from workbench_optimise.solvers.running import warm_up

_COLUMNS = {
    "solver": pl.String,
    "status": pl.String,
    "objective": pl.Float64,
    "seconds": pl.Float64,
    "iterations": pl.Int64,
    "disagrees": pl.Boolean,
}


@stored("workbench_optimise.Comparison")
@dataclass(frozen=True, eq=False)
class Comparison(Result):
    solvers: pl.DataFrame
    """Where answers contradict each other, `disagrees` marks the solvers that clash with the most others."""
    agree: bool

    def view(self) -> list[Block]:
        timed = self.solvers.drop_nulls("seconds").with_columns(milliseconds=1000 * pl.col("seconds"))
        bars = {
            "data": {"values": timed.select("solver", "milliseconds", "status", "disagrees").to_dicts()},
            "width": 420,
            "encoding": {
                "y": {"field": "solver", "type": "nominal", "sort": None, "title": None},
                "x": {"field": "milliseconds", "type": "quantitative", "title": "Milliseconds"},
            },
            "transform": [
                {"calculate": "datum.status + (datum.disagrees ? ', disagrees' : '')", "as": "label"}
            ],
            "layer": [
                {
                    "mark": "bar",
                    "encoding": {"color": {"condition": {"test": "datum.disagrees", "value": "#b5403a"}}},
                },
                {
                    "mark": {"type": "text", "align": "left", "dx": 5},
                    "encoding": {"text": {"field": "label"}},
                },
            ],
        }
        rows = self.solvers.with_columns(
            pl.Series(
                "objective", [None if each is None else f"{each:,.10g}" for each in self.solvers["objective"]]
            ),
            pl.col("seconds").round_sig_figs(3),
            pl.when("disagrees").then(pl.lit("DISAGREES")).alias("disagrees"),
        )
        rows = rows.drop("disagrees") if self.agree else rows
        return [
            Facts({"The solvers agree": self.agree}),
            Table("Solvers", rows.rename(str.capitalize)),
            Chart("Time", bars),
        ]


@analyser
def compare_solvers(
    program: LinearProgram, *, time_limit: Seconds = TIME_LIMIT, relax: bool = False
) -> Comparison:
    """Solve a program with every installed solver, and compare status, objective, time and iterations.

    Args:
        program: An LP or MPS file, or typed text such as "max 3x + 2y; x + y <= 80".
        time_limit: The seconds for all solvers together. Each gets an equal share of what is left.
        relax: Let the whole-number variables take fractions.
    """
    program = program.relaxed() if relax else program
    able = [
        name for name, each in solvers.installed.items() if each.takes_integers or not program.integer.any()
    ]
    deadline, solutions = monotonic() + time_limit, []
    for done, name in enumerate(able):
        progress(f"Solving with {name}", done, len(able))
        turn_ends = end_of_turn(deadline, len(able) - done)
        try:
            loading = warm_up(solvers[name], program, turn_ends)  # Loading a solver is not solving.
            deadline += loading
            solutions.append(checked(program, name, turn_ends + loading - monotonic())[0])
        except InputError as error:
            solutions.append(Solution("failed", name, notes=(error.message,)))
        except Exception as error:  # A stranger's solver must not cost the others their rows.
            solutions.append(Solution("failed", name, notes=(f"{name} raised {error!r}.",)))

    answered = [each for each in solutions if each.status not in ("limit", "failed")]
    clashes = [
        each
        for one, other in combinations(answered, 2)
        if _refutes(one, other, sense(program)) or _refutes(other, one, sense(program))
        for each in (one, other)
    ]
    most = max(map(clashes.count, clashes), default=-1)
    rows: list[tuple[object, ...]] = [
        (each.solver, each.status, each.objective, each.seconds, each.iterations, clashes.count(each) == most)
        for each in solutions
    ]
    rows += [
        (name, "takes no integers", None, None, None, False) for name in solvers.installed if name not in able
    ]
    notes = tuple(note for each in solutions for note in each.notes)
    return Comparison(pl.DataFrame(rows, _COLUMNS, orient="row"), not clashes, notes=notes)


def _refutes(one: Solution, other: Solution, sign: int) -> bool:
    """Tell whether one solution shows what the other rules out."""
    if other.status == "infeasible":
        return one.status != "infeasible"
    if other.bound is None or one.status == "infeasible":
        return False
    return one.objective is None or sign * (other.bound - one.objective) > 2 * TOLERANCE * max(
        1, abs(other.bound)
    )
