"""Linear programs, with or without whole-number variables."""

import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from workbench.errors import InputError, listing
from workbench.plugin.result import Result
from workbench.storage.stored_types import stored
from workbench.view.blocks import Block, Facts, Role, Table

Floats = NDArray[np.floating[Any]]

INFINITE = 1e20
"""From here on a bound counts as none, as it does in every solver."""
SHOWN_CONSTRAINTS = 200
SHOWN_TERMS = 12
ROLES: dict[str, Role] = dict.fromkeys(["name", "constraint", "integer"], "text")
ROLES |= dict.fromkeys(["cost", "lower", "upper"], "number")


@stored("workbench.LinearProgram")
@dataclass(frozen=True, eq=False)
class LinearProgram(Result):
    """Optimise `costs @ x + constant` where `at_least <= A @ x <= at_most` and `lower <= x <= upper`.

    `A` has the entries `coefficients` at (`rows`, `columns`), sorted by column and then by row.

    >>> LinearProgram.from_arrays([3, 2], [[1, 1], [2, 1]], at_most=[80, 100], maximise=True)
    <LinearProgram: 2 variables, 2 constraints>
    """

    noun: ClassVar[str] = "a linear program"

    variables: tuple[str, ...]
    costs: Floats
    lower: Floats
    upper: Floats
    integer: NDArray[np.bool_]
    constraints: tuple[str, ...]
    at_least: Floats
    at_most: Floats
    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    coefficients: Floats
    maximise: bool = False
    constant: float = 0.0

    @classmethod
    def from_arrays(
        cls,
        costs: ArrayLike,
        matrix: Any,
        *,
        at_least: ArrayLike = -np.inf,
        at_most: ArrayLike = np.inf,
        lower: ArrayLike = 0,
        upper: ArrayLike = np.inf,
        integer: ArrayLike = False,
        maximise: bool = False,
        constant: float = 0,
        variables: Sequence[str] | None = None,
        constraints: Sequence[str] | None = None,
    ) -> "LinearProgram":
        """Return the program with a dense or scipy.sparse matrix, or with its `Entries`, or say what is wrong.

        One number stands for all variables or constraints. Names default to x1, x2, … and c1, c2, …
        """
        entries = matrix if isinstance(matrix, Entries) else _entries(matrix, np.size(costs))
        height, width = entries.shape
        program = cls(
            _names(variables, width, "x", "variables"),
            _vector(np.atleast_1d(costs), width, "costs"),
            _bounds(lower, width, "lower"),
            _bounds(upper, width, "upper"),
            _vector(integer, width, "integer") != 0,
            _names(constraints, height, "c", "constraints"),
            _bounds(at_least, height, "at_least"),
            _bounds(at_most, height, "at_most"),
            *entries.by_column(),
            bool(maximise),
            float(constant),
        )
        program._check_numbers()
        _check_bounds("variable", program.variables, program.lower, program.upper)
        _check_bounds("constraint", program.constraints, program.at_least, program.at_most)
        return program

    def _check_numbers(self) -> None:
        if not self.variables:
            raise InputError("The program has no variables.")
        numbers = np.concatenate([self.costs, self.coefficients, [self.constant]])
        is_usable = abs(numbers) < INFINITE
        if is_usable.all():
            return
        first = is_usable.argmin()
        entry = first - len(self.costs)
        if entry < 0:
            what = f"The objective's coefficient of '{self.variables[first]}'"
        elif entry < len(self.rows):
            variable, constraint = self.variables[self.columns[entry]], self.constraints[self.rows[entry]]
            what = f"The coefficient of '{variable}' in '{constraint}'"
        else:
            what = "The objective's constant"
        number = _number(numbers[first])
        raise InputError(f"{what} is {number}; it must be a number below {INFINITE:g} in size.")

    @property
    def starts(self) -> NDArray[np.intp]:
        """Where each column's entries begin, and where the last one's end."""
        return np.searchsorted(self.columns, np.arange(len(self.variables) + 1))

    def activities(self, values: Floats) -> Floats:
        """Return the left-hand side of each constraint at these values of the variables."""
        terms = self.coefficients * values[self.columns]
        return np.bincount(self.rows, terms, len(self.constraints)).astype(float, copy=False)

    def reduced_costs(self, duals: Floats) -> Floats:
        """Return each variable's cost less the worth, at these prices, of what it uses."""
        worth = self.coefficients * duals[self.rows]
        return self.costs - np.bincount(self.columns, worth, len(self.variables))

    def relaxed(self) -> "LinearProgram":
        """Return the program without its demands for whole numbers."""
        return dataclasses.replace(self, integer=np.zeros_like(self.integer))

    def __repr__(self) -> str:
        return f"<LinearProgram: {len(self.variables):,} variables, {len(self.constraints):,} constraints>"

    def content(self) -> Mapping[str, Any]:
        return {
            "maximise": self.maximise,
            "constant": self.constant,
            "variables": self._variables(),
            "constraints": pl.DataFrame(
                {"name": self.constraints, "at_least": self.at_least, "at_most": self.at_most}
            ),
            "matrix": {"rows": self.rows, "columns": self.columns, "coefficients": self.coefficients},
        }

    def view(self) -> list[Block]:
        objective = self._sum(np.flatnonzero(self.costs), self.costs[self.costs != 0], self.constant)
        facts = {
            "Maximise" if self.maximise else "Minimise": objective,
            "Variables": len(self.variables),
            "Whole numbers": int(self.integer.sum()),
            "Constraints": len(self.constraints),
            "Coefficients": len(self.coefficients),
        }
        shown = self.constraints[:SHOWN_CONSTRAINTS]
        rows = pl.DataFrame({"name": shown, "constraint": self.formulas(np.arange(len(shown)))})
        title = "Constraints" if shown == self.constraints else "First constraints"
        return [
            Facts(facts),
            Table(title, rows, excerpt=True, id="constraints", roles=ROLES),
            Table("Variables", self._variables(), id="variables", roles=ROLES),
        ]

    def formulas(self, rows: ArrayLike) -> list[str]:
        """Return some constraints as a textbook would write them, with a long one cut short.

        >>> LinearProgram.from_arrays([3, 2], [[2, -1]], at_most=100).formulas([0])
        ['2 x1 - x2 ≤ 100']
        """
        wanted = np.asarray(rows, np.intp)
        entries = np.flatnonzero(np.isin(self.rows, wanted))
        entries = entries[np.argsort(self.rows[entries], kind="stable")]
        starts, ends = np.searchsorted(self.rows[entries], [wanted, wanted + 1])
        return [
            self._formula(row, entries[start:end])
            for row, start, end in zip(wanted, starts, ends, strict=True)
        ]

    def _formula(self, row: int, entries: NDArray[np.intp]) -> str:
        left = self._sum(self.columns[entries], self.coefficients[entries])
        low, high = self.at_least[row], self.at_most[row]
        if low == high or high == np.inf:
            return f"{left} {'=' if low == high else '≥'} {_number(low)}"
        return f"{left} ≤ {_number(high)}" if low == -np.inf else f"{_number(low)} ≤ {left} ≤ {_number(high)}"

    def _sum(self, columns: NDArray[np.intp], coefficients: Floats, constant: float = 0) -> str:
        terms = []
        for column, value in zip(columns[:SHOWN_TERMS], coefficients, strict=False):
            factor = "" if abs(value) == 1 else f"{_number(abs(value))} "
            terms.append(f"{'-' if value < 0 else '+'} {factor}{self.variables[column]}")
        if len(columns) > SHOWN_TERMS:
            terms.append(f"+ … ({len(columns):,} terms)")
        if constant:
            terms.append(f"{'-' if constant < 0 else '+'} {_number(abs(constant))}")
        return " ".join(terms).removeprefix("+ ") or "0"

    def _variables(self) -> pl.DataFrame:
        bounds = {"lower": self.lower, "upper": self.upper, "integer": self.integer}
        return pl.DataFrame({"name": self.variables, "cost": self.costs, **bounds})


@dataclass(frozen=True, eq=False)
class Entries:
    """A sparse matrix as its entries, in any order. Those at the same place add up."""

    rows: ArrayLike
    columns: ArrayLike
    coefficients: ArrayLike
    shape: tuple[int, int]

    def by_column(self) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
        """Return the rows, columns and coefficients in order, each place once and without zeros."""
        shape = self.shape[1], max(self.shape[0], 1)
        indices = np.asarray(self.columns, np.intp), np.asarray(self.rows, np.intp)
        places = np.ravel_multi_index(indices, shape)
        order = np.argsort(places, kind="stable")
        firsts = np.flatnonzero(np.diff(places[order], prepend=-1))
        sums = np.add.reduceat(np.asarray(self.coefficients, float)[order], firsts)
        columns, rows = np.divmod(places[order[firsts[sums != 0]]], shape[1])
        return rows, columns, sums[sums != 0]


def _entries(matrix: Any, width: int) -> Entries:
    if hasattr(matrix, "tocoo"):
        sparse = matrix.tocoo()
        return Entries(sparse.row, sparse.col, sparse.data, sparse.shape)
    dense = np.atleast_2d(_floats(matrix, "matrix"))
    if dense.ndim > 2:
        raise InputError(f"'matrix' has {dense.ndim} dimensions; it needs a row for each constraint.")
    rows, columns = np.nonzero(dense)
    return Entries(rows, columns, dense[rows, columns], dense.shape if dense.size else (0, width))


def _floats(given: Any, name: str) -> Floats:
    try:
        return np.array(given, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"'{name}' must be an array of numbers: {error}") from None


def _vector(given: ArrayLike, size: int, name: str) -> Floats:
    vector = _floats(given, name)
    if vector.ndim and vector.size != size:
        raise InputError(f"'{name}' has {vector.size:,} entries, but the matrix asks for {size:,}.")
    return vector.ravel() if vector.ndim else np.full(size, vector)


def _bounds(given: ArrayLike, size: int, name: str) -> Floats:
    vector = _vector(given, size, name)
    return np.where(abs(vector) >= INFINITE, np.copysign(np.inf, vector), vector)


def _check_bounds(kind: str, names: Sequence[str], lower: Floats, upper: Floats) -> None:
    has_room = (lower <= upper) & (lower < np.inf) & (upper > -np.inf)
    if not has_room.all():
        first = int(has_room.argmin())
        fault = "a bound that is NaN" if np.isnan([lower[first], upper[first]]).any() else "crossed bounds"
        limits = f"at least {_number(lower[first])} and at most {_number(upper[first])}"
        raise InputError(f"The {kind} '{names[first]}' has {fault}: {limits}.")


def _names(given: Sequence[str] | None, size: int, letter: str, kind: str) -> tuple[str, ...]:
    names = tuple(f"{letter}{n + 1}" for n in range(size)) if given is None else tuple(map(str, given))
    if len(names) != size:
        raise InputError(f"'{kind}' has {len(names):,} names, but the matrix asks for {size:,}.")
    if len(set(names)) < size:
        repeated = (name for name, count in Counter(names).items() if count > 1)
        raise InputError(f"Several {kind} have the name {listing(repeated)}.")
    return names


def _number(value: float) -> str:
    return f"{value + 0:.12g}".replace("nan", "NaN")
