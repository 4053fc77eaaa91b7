"""The two-phase simplex method as it is taught: whole tableaux, in exact fractions."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from workbench import InputError, stored
from workbench_optimise.teaching.standard_form import StandardForm

MAX_PIVOTS = 300

Outcome = Literal["optimal", "infeasible", "unbounded"]


@stored("workbench_optimise.Step")
@dataclass(frozen=True)
class Step:
    """A tableau and what is done with it. Numbers are written as fractions: '3/2'."""

    phase: int
    columns: tuple[str, ...]
    basis: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    """For each basic variable its coefficients and then its value; last, the same for the objective."""
    objective: str
    values: Mapping[str, str]
    """The point that it stands for, in the program's own variables."""
    entering: str | None
    leaving: str | None
    ratios: tuple[str | None, ...]
    remark: str


class Pivoting:
    """Row 0 is z - c·x = 0 and stands last. A maximum has no negative entry there, and a minimum no positive one."""

    def __init__(self, form: StandardForm, maximise: bool) -> None:
        self.form, self.maximise = form, maximise
        self.columns = form.columns + form.artificial
        self.basis = [each.basic for each in form.equations]
        self.rows = [
            [*(each.terms.get(name, Fraction(0)) for name in self.columns), each.side]
            for each in form.equations
        ]
        self.top: list[Fraction] = []
        self.phase = 1
        self.steps: list[Step] = []

    def run(self) -> Outcome:
        if self.form.artificial:
            self._set_objective(dict.fromkeys(self.form.artificial, Fraction(1)), Fraction(0))
            self._improve(maximise=False)
            if self.top[-1] > 0:
                self._record(
                    remark="The artificial variables cannot all reach 0, so the program is infeasible."
                )
                return "infeasible"
            self._drop_artificial()
        self.phase = 2
        self._set_objective(self.form.costs, self.form.constant)
        if not self._improve(self.maximise):
            return "unbounded"
        self._record(remark=f"No column improves z, so this is optimal.{self._other_optima()}")
        return "optimal"

    def _set_objective(self, costs: Mapping[str, Fraction], constant: Fraction) -> None:
        self.top = [*(-costs.get(name, Fraction(0)) for name in self.columns), constant]
        for name, row in zip(self.basis, self.rows, strict=True):
            self.top = _without(self.top, row, self.columns.index(name))

    def _improve(self, maximise: bool) -> bool:
        """Pivot on the most promising column, or by Bland's rule once a basis repeats. False means unbounded."""
        seen: set[frozenset[str]] = set()
        careful = False
        while gains := {
            at: abs(entry) for at, entry in enumerate(self.top[:-1]) if entry and (entry < 0) == maximise
        }:
            remark = ""
            if not careful and frozenset(self.basis) in seen:
                careful = True
                remark = (
                    "This basis repeats. From now on the first column that improves enters (Bland's rule). "
                )
            seen.add(frozenset(self.basis))
            column = min(gains) if careful else max(gains, key=gains.__getitem__)
            ratios = self._ratios(column)
            if not ratios:
                remark += f"No row limits {self.columns[column]}, so the program is unbounded."
                self._record(column, remark=remark)
                return False
            tied = [at for at, ratio in ratios.items() if ratio == min(ratios.values())]
            row = min(tied, key=lambda at: self.columns.index(self.basis[at])) if careful else tied[0]
            if ratios[row] == 0:
                remark += "The least ratio is 0: this degenerate pivot changes the basis, but not the point."
            elif len(tied) > 1:
                remark += "The ratio test is tied, so the next basis is degenerate."
            self._pivot(row, column, remark.strip())
        return True

    def _ratios(self, column: int) -> dict[int, Fraction]:
        return {at: row[-1] / row[column] for at, row in enumerate(self.rows) if row[column] > 0}

    def _pivot(self, at: int, column: int, remark: str) -> None:
        if len(self.steps) >= MAX_PIVOTS:
            raise InputError(f"This takes more than the limit of {MAX_PIVOTS} tableaux. Use solve instead.")
        self._record(column, at, remark)
        pivot_row = [entry / self.rows[at][column] for entry in self.rows[at]]
        self.rows = [_without(row, pivot_row, column) for row in self.rows]
        self.top = _without(self.top, pivot_row, column)
        self.rows[at], self.basis[at] = pivot_row, self.columns[column]

    def _drop_artificial(self) -> None:
        real = len(self.form.columns)
        for at, name in enumerate(self.basis):
            column = next((column for column in range(real) if self.rows[at][column]), None)
            if name in self.form.artificial and column is not None:
                self._pivot(at, column, f"The artificial {name} is 0 but still basic, so it is exchanged.")
        kept = [at for at, name in enumerate(self.basis) if name not in self.form.artificial]
        redundant = (
            "" if len(kept) == len(self.basis) else " So is each row that still has one: the others imply it."
        )
        self._record(
            remark=f"w is 0, so this point is feasible. The artificial columns are dropped.{redundant}"
        )
        self.columns, self.basis = self.form.columns, [self.basis[at] for at in kept]
        self.rows = [[*self.rows[at][:real], self.rows[at][-1]] for at in kept]

    def _other_optima(self) -> str:
        """The unused half of a free variable always has a 0 in row 0, and leads nowhere."""
        halves = {
            name
            for terms, _ in self.form.meanings.values()
            if len(terms) > 1 and terms.keys() & self.basis
            for name in terms
        }
        ties = [
            at
            for at, name in enumerate(self.columns)
            if not self.top[at] and name not in {*self.basis, *halves}
        ]
        remark = (
            " A basic variable is 0: the optimum is degenerate."
            if any(row[-1] == 0 for row in self.rows)
            else ""
        )
        for column in ties:
            if min(self._ratios(column).values(), default=1) > 0:
                return (
                    f"{remark} {self.columns[column]} could enter at no cost: there are alternative optima."
                )
        return remark + " A column outside the basis has a 0 in z's row, so other optima may exist." * bool(
            ties
        )

    def _record(self, column: int | None = None, row: int | None = None, remark: str = "") -> None:
        ratios = {} if column is None else self._ratios(column)
        point = self.form.values({name: row[-1] for name, row in zip(self.basis, self.rows, strict=True)})
        step = Step(
            self.phase,
            tuple(self.columns),
            tuple(self.basis),
            tuple(tuple(map(str, row)) for row in [*self.rows, self.top]),
            str(self.top[-1]),
            {name: str(value) for name, value in point.items()},
            None if column is None else self.columns[column],
            None if row is None else self.basis[row],
            tuple(str(ratios[at]) if at in ratios else None for at in range(len(self.rows))),
            remark,
        )
        self.steps.append(step)


def _without(row: list[Fraction], pivot_row: list[Fraction], column: int) -> list[Fraction]:
    """Subtract the multiple of the pivot row that leaves a 0 in its column."""
    factor = row[column]
    return (
        [entry - factor * other if other else entry for entry, other in zip(row, pivot_row, strict=True)]
        if factor
        else row
    )
