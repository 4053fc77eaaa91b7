"""Units for rows and columns that bring the coefficients near 1. They are powers of two, so no digit is lost."""

import numpy as np

from workbench import LinearProgram
from workbench_optimise.solver import Floats

PASSES = 4


def scales(program: LinearProgram) -> tuple[Floats, Floats]:
    """Return what to multiply each row and each column by: geometric means first, then a largest entry of 1."""
    sizes = np.log2(abs(program.coefficients))
    rows: Floats = np.zeros(len(program.constraints))
    columns: Floats = np.zeros(len(program.variables))

    def mean(lines: np.ndarray, logarithms: Floats, count: int) -> Floats:
        return np.bincount(lines, logarithms, count) / np.maximum(np.bincount(lines, minlength=count), 1)

    for _ in range(PASSES):
        rows = -mean(program.rows, sizes + columns[program.columns], len(rows))
        columns = -mean(program.columns, sizes + rows[program.rows], len(columns))
    largest = np.full(len(rows), -np.inf)
    np.maximum.at(largest, program.rows, sizes + columns[program.columns])
    return 2 ** np.round(-np.nan_to_num(largest, neginf=0)), 2 ** np.round(columns)


def unit(numbers: Floats) -> float:
    """Return the power of two nearest to the typical size of the numbers that are neither zero nor infinite."""
    sizes = abs(numbers[np.isfinite(numbers) & (numbers != 0)])
    return float(2 ** np.round(np.median(np.log2(sizes)))) if len(sizes) else 1.0
