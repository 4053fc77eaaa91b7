"""Our own revised simplex method. Its parts import numba, so they load on first use."""

from workbench import LinearProgram
from workbench_optimise.solver import Answer, solver


@solver(isolation="when slow", needs_names=False, needs_plugins=False)
def simplex(program: LinearProgram, time_limit: float) -> Answer:
    from workbench_optimise.simplex.method import compile_kernels, minimise

    compile_kernels()
    return minimise(program, time_limit)
