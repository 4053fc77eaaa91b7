"""Every tableau of the textbook simplex method, laid out for a student."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import polars as pl

import workbench as wb
from workbench import InputError, LinearProgram
from workbench_optimise.formats.draft import unused
from workbench_optimise.solving import continuous
from workbench_optimise.teaching.pivoting import Outcome, Pivoting, TableauStep
from workbench_optimise.teaching.standard_form import StandardForm, formula, standard_form

MAX_ROWS = 50
MAX_COLUMNS = 95
ROLES: dict[str, wb.Role] = {"basis": "text", "value": "number", "ratio": "number"}


@wb.stored("workbench_optimise.Tableaux")
@dataclass(frozen=True, eq=False)
class Tableaux(wb.Result):
    """The textbook simplex method, from the standard form to the last tableau."""

    status: Outcome
    objective: float | None
    values: Mapping[str, float]
    standard_form: tuple[tuple[str, str], ...]
    """Its lines, each with its name."""
    tableaux: tuple[TableauStep, ...]

    def view(self) -> list[wb.Block]:
        last = self.tableaux[-1]
        facts: dict[str, object] = {"Status": self.status, "Objective": wb.Figure(self.objective, "exact")}
        if self.status == "optimal":
            facts["As a fraction"] = last.objective if "/" in last.objective else None
            facts["At"] = [f"{name} = {value}" for name, value in last.values.items()]
        facts["Pivots"] = sum(step.leaving is not None for step in self.tableaux)
        lines = pl.DataFrame(self.standard_form, ["name", "line"], orient="row")
        roles: dict[str, wb.Role] = {"name": "text", "line": "text"}
        numbers = _frame(last, [[float(Fraction(entry)) for entry in row] for row in last.rows])
        blocks: list[wb.Block] = [
            wb.Facts(facts),
            wb.Table("Last tableau", numbers, folded=True, id="last_tableau", roles=ROLES),
            wb.Table("Standard form", lines, excerpt=True, id="standard_form", roles=roles),
        ]
        for number, step in enumerate(self.tableaux):
            blocks.append(_table(step, number, has_phases=self.tableaux[0].phase == 1))
            if step.remark:
                blocks.append(wb.Note(step.remark, id=f"remark_{number}"))
        return blocks


@wb.analyser
def tableau(program: LinearProgram, *, relax: bool = False) -> Tableaux:
    """Show every tableau of the textbook simplex method, in exact fractions.

    An arrow marks the pivot's column and its row, and brackets the pivot. Phase 1, where ≥ or = call for it,
    minimises w, the sum of the artificial variables.

    Args:
        program: An LP or MPS file, or typed text such as "max 3x + 2y; x + y <= 80".
        relax: Let the whole-number variables take fractions.

    >>> [step.objective for step in tableau("max 3x + 2y; x + y <= 80; 2x + y <= 100").tableaux]
    ['0', '150', '180']
    """
    program = continuous(program, relax, "The simplex method is")
    _refuse_large(len(program.constraints), len(program.variables))
    form = standard_form(program)
    _refuse_large(len(form.equations), len(form.columns) + len(form.artificial))
    pivoting = Pivoting(form, program.maximise)
    status, last = pivoting.run(), pivoting.steps[-1]
    values = {name: float(Fraction(value)) for name, value in last.values.items() if status == "optimal"}
    objective = float(Fraction(last.objective)) if status == "optimal" else None
    return Tableaux(status, objective, values, tuple(_lines(form, program.maximise)), tuple(pivoting.steps))


def _refuse_large(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise InputError(
            f"The tableau would have {rows:,} rows and {columns:,} columns or more; the limit is {MAX_ROWS} by "
            f"{MAX_COLUMNS}. Use solve, whose solver 'simplex' takes any size, and sensitivity for the ranges."
        )


def _lines(form: StandardForm, maximise: bool) -> Iterator[tuple[str, str]]:
    yield "maximise" if maximise else "minimise", f"z = {formula(form.costs, form.constant)}"
    for equation in form.equations:
        yield equation.name, f"{formula(equation.terms)} = {equation.side}"
    yield "signs", f"{', '.join(form.columns + form.artificial)} ≥ 0"
    for name, (terms, offset) in form.meanings.items():
        if name not in terms:
            yield "where", f"{name} = {formula(terms, offset)}"
    if form.artificial:
        yield "phase 1", f"minimise w = {' + '.join(form.artificial)}"


def _frame(step: TableauStep, rows: Sequence[Sequence[object]]) -> pl.DataFrame:
    """Return a tableau's rows under the names of its columns, each led by its basic variable."""
    taken = set(ROLES)
    frame = pl.DataFrame(rows, [*(unused(name, taken) for name in step.columns), "value"], orient="row")
    return frame.insert_column(0, pl.Series("basis", [*step.basis, "w" if step.phase == 1 else "z"]))


def _table(step: TableauStep, number: int, has_phases: bool) -> wb.Table:
    """Return a tableau with an arrow at the pivot's column and at its row, and with the pivot in brackets."""
    title = f"Tableau {number + 1}, phase {step.phase}" if has_phases else f"Tableau {number + 1}"
    rows = _frame(step, step.rows)
    shown = [f"{name}\u00a0↓" if name == step.entering else name for name in step.columns]
    headings = dict(zip(rows.columns[1:-1], shown, strict=True))
    if step.entering and step.leaving:
        title += f": {step.entering} enters, {step.leaving} leaves"
        row, column = step.basis.index(step.leaving), 1 + step.columns.index(step.entering)
        rows = rows.with_columns(ratio=pl.Series([*step.ratios, None], dtype=pl.String))
        rows[row, column] = f"[{rows[row, column]}]"
        rows[row, "ratio"] = f"{step.ratios[row] or ''}\u00a0←".strip()
    return wb.Table(title, rows, excerpt=True, id=f"tableau_{number}", roles=ROLES, headings=headings)
