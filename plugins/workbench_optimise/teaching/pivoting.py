"""The two-phase simplex method as it is taught: whole tableaux, in exact fractions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from workbench import InputError, stored
from workbench_optimise.teaching.standard_form import StandardForm

MAX_PIVOTS = 300
BLANDS_RULE = "This basis repeats. From now on the first column that improves enters (Bland's rule)."

Outcome = Literal["optimal", "infeasible", "unbounded"]


@stored("workbench_optimise.Step")
@dataclass(frozen=True)
class TableauStep:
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
        self.basis = [equation.basic for equation in form.equations]
        self.rows = [[*self._dense(equation.terms), equation.side] for equation in form.equations]
        self.top: list[Fraction] = []
        self.phase = 1
        self.steps: list[TableauStep] = []

    def run(self) -> Outcome:
        if self.form.artificial:
            self._set_objective(dict.fromkeys(self.form.artificial, Fraction(1)), Fraction(0))
            self._improve(maximise=False)
            if self.top[-1] > 0:
                self._record("The artificial variables cannot all reach 0, so the program is infeasible.")
                return "infeasible"
            self._drop_artificial()
        self.phase = 2
        self._set_objective(self.form.costs, self.form.constant)
        if not self._improve(self.maximise):
            return "unbounded"
        self._record(" ".join(["No column improves z, so this is optimal.", *self._remarks_on_optimum()]))
        return "optimal"

    def _dense(self, terms: Mapping[str, Fraction]) -> list[Fraction]:
        return [terms.get(name, Fraction(0)) for name in self.columns]

    def _set_objective(self, costs: Mapping[str, Fraction], constant: Fraction) -> None:
        self.top = [*(-cost for cost in self._dense(costs)), constant]
        for name, row in zip(self.basis, self.rows, strict=True):
            self.top = _eliminated(self.top, row, self.columns.index(name))

    def _improve(self, maximise: bool) -> bool:
        """Pivot on the most promising column, or by Bland's rule once a basis repeats. False means unbounded."""
        seen: set[frozenset[str]] = set()
        by_bland = False
        while gains := self._gains(maximise):
            remark = ""
            if not by_bland and frozenset(self.basis) in seen:
                by_bland = True
                remark = f"{BLANDS_RULE} "
            seen.add(frozenset(self.basis))
            column = min(gains) if by_bland else max(gains, key=gains.__getitem__)
            ratios = self._ratios(column)
            if not ratios:
                remark += f"No row limits {self.columns[column]}, so the program is unbounded."
                self._record(remark, column)
                return False
            tied = [row for row, ratio in ratios.items() if ratio == min(ratios.values())]
            row = min(tied, key=lambda row: self.columns.index(self.basis[row])) if by_bland else tied[0]
            if ratios[row] == 0:
                remark += "The least ratio is 0: this degenerate pivot changes the basis, but not the point."
            elif len(tied) > 1:
                remark += "The ratio test is tied, so the next basis is degenerate."
            self._pivot(row, column, remark.strip())
        return True

    def _gains(self, maximise: bool) -> dict[int, Fraction]:
        """Return the columns that improve the objective, each with its rate."""
        sign = -1 if maximise else 1
        return {column: sign * entry for column, entry in enumerate(self.top[:-1]) if sign * entry > 0}

    def _ratios(self, column: int) -> dict[int, Fraction]:
        return {number: row[-1] / row[column] for number, row in enumerate(self.rows) if row[column] > 0}

    def _pivot(self, row: int, column: int, remark: str) -> None:
        if len(self.steps) >= MAX_PIVOTS:
            raise InputError(f"This takes more than the limit of {MAX_PIVOTS} tableaux. Use solve instead.")
        self._record(remark, column, row)
        pivot_row = [entry / self.rows[row][column] for entry in self.rows[row]]
        self.rows = [_eliminated(other, pivot_row, column) for other in self.rows]
        self.top = _eliminated(self.top, pivot_row, column)
        self.rows[row], self.basis[row] = pivot_row, self.columns[column]

    def _drop_artificial(self) -> None:
        real = len(self.form.columns)
        for row, name in enumerate(self.basis):
            column = next((column for column in range(real) if self.rows[row][column]), None)
            if name in self.form.artificial and column is not None:
                self._pivot(row, column, f"The artificial {name} is 0 but still basic, so it is exchanged.")
        kept = [row for row, name in enumerate(self.basis) if name not in self.form.artificial]
        remark = "w is 0, so this point is feasible. The artificial columns are dropped."
        if len(kept) < len(self.basis):
            remark += " So is each row that still has one: the others imply it."
        self._record(remark)
        self.columns, self.basis = self.form.columns, [self.basis[row] for row in kept]
        self.rows = [[*self.rows[row][:real], self.rows[row][-1]] for row in kept]

    def _remarks_on_optimum(self) -> Iterator[str]:
        if any(row[-1] == 0 for row in self.rows):
            yield "A basic variable is 0: the optimum is degenerate."
        # The unused half of a free variable always has a 0 in row 0, and leads nowhere.
        used = set(self.basis)
        for terms, _ in self.form.meanings.values():
            if not used.isdisjoint(terms):
                used.update(terms)
        outside = [column for column, name in enumerate(self.columns) if name not in used]
        ties = [column for column in outside if self.top[column] == 0]
        movable = [column for column in ties if min(self._ratios(column).values(), default=1) > 0]
        if movable:
            yield f"{self.columns[movable[0]]} could enter at no cost: there are alternative optima."
        elif ties:
            yield "A column outside the basis has a 0 in z's row, so other optima may exist."

    def _record(self, remark: str, column: int | None = None, row: int | None = None) -> None:
        ratios = {} if column is None else self._ratios(column)
        point = self.form.values({name: row[-1] for name, row in zip(self.basis, self.rows, strict=True)})
        step = TableauStep(
            self.phase,
            tuple(self.columns),
            tuple(self.basis),
            tuple(tuple(map(str, row)) for row in [*self.rows, self.top]),
            str(self.top[-1]),
            {name: str(value) for name, value in point.items()},
            None if column is None else self.columns[column],
            None if row is None else self.basis[row],
            tuple(str(ratios[number]) if number in ratios else None for number in range(len(self.rows))),
            remark,
        )
        self.steps.append(step)


def _eliminated(row: list[Fraction], pivot_row: list[Fraction], column: int) -> list[Fraction]:
    """Return a row less the multiple of the pivot row that leaves a 0 in its column."""
    if not (factor := row[column]):
        return row
    return [entry - factor * other if other else entry for entry, other in zip(row, pivot_row, strict=True)]
