"""Linear programs: read and write them, solve them with any solver, and check and explain the answer."""

from workbench_optimise.compare import SolverComparison, compare_solvers
from workbench_optimise.explain.sensitivity import sensitivity, solve_with_headroom
from workbench_optimise.formats.algebra import read_algebra
from workbench_optimise.formats.from_pulp import program_of_pulp
from workbench_optimise.formats.mps import read_mps
from workbench_optimise.formats.writing import show_program, write_lp, write_mps
from workbench_optimise.pages import optimise_pages
from workbench_optimise.simplex import simplex
from workbench_optimise.solution import Solution, Status
from workbench_optimise.solver import Answer, SolverName, end_of_turn, seconds_until, solver
from workbench_optimise.solvers.cbc import cbc
from workbench_optimise.solvers.highs import highs
from workbench_optimise.solvers.ortools import glop, scip
from workbench_optimise.solving import solve
from workbench_optimise.teaching.graphical import FeasibleRegion, graphical
from workbench_optimise.teaching.tableau import Tableaux, tableau

__all__ = [
    "Answer",
    "FeasibleRegion",
    "Solution",
    "SolverComparison",
    "SolverName",
    "Status",
    "Tableaux",
    "end_of_turn",
    "seconds_until",
    "solve",
    "solve_with_headroom",
    "solver",
]
