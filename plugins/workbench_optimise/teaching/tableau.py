"""Every tableau of the textbook simplex method, laid out for a student."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

import polars as pl

from workbench import Block, Facts, InputError, LinearProgram, Note, Result, Table, analyser, stored
from workbench_optimise.formats.draft import unused
from workbench_optimise.solve import continuous
from workbench_optimise.teaching.pivoting import Outcome, Pivoting, Step
from workbench_optimise.teaching.standard_form import StandardForm, formula, standard_form

MAX_ROWS = 50
MAX_COLUMNS = 95


@stored("workbench_optimise.Tableaux")
@dataclass(frozen=True, eq=False)
class Tableaux(Result):
    status: Outcome
    objective: float | None
    values: Mapping[str, float]
    standard_form: tuple[tuple[str, str], ...]
    """Its lines, each with its name."""
    tableaux: tuple[Step, ...]

    def view(self) -> list[Block]:
        facts: dict[str, object] = {"Status": self.status}
        if self.status == "optimal":
            last = self.tableaux[-1]
            facts |= {"Objective": last.objective, "At": ", ".join(map(" = ".join, last.values.items()))}
        facts["Pivots"] = sum(step.leaving is not None for step in self.tableaux)
        lines = pl.DataFrame(self.standard_form, ["Name", "Line"], orient="row")
        blocks: list[Block] = [Facts(facts), Table("Standard form", lines, excerpt=True)]
        for number, step in enumerate(self.tableaux, 1):
            phase = f", phase {step.phase}" if self.tableaux[0].phase == 1 else ""
            move = f": {step.entering} enters, {step.leaving} leaves" if step.leaving else ""
            is_last = number == len(self.tableaux)
            blocks.append(Table(f"Tableau {number}{phase}{move}", _grid(step), excerpt=not is_last))
            blocks += [Note(step.remark)] if step.remark else []
        return blocks


@analyser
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
    for each in form.equations:
        yield each.name, f"{formula(each.terms)} = {each.side}"
    yield "signs", f"{', '.join(form.columns + form.artificial)} ≥ 0"
    for name, (terms, offset) in form.meanings.items():
        if name not in terms:
            yield "where", f"{name} = {formula(terms, offset)}"
    if form.artificial:
        yield "phase 1", f"minimise w = {' + '.join(form.artificial)}"


def _grid(step: Step) -> pl.DataFrame:
    headings = [
        "Basis",
        *(f"{name}\u00a0↓" if name == step.entering else name for name in step.columns),
        "Value",
    ]
    rows = [[name, *row] for name, row in zip([*step.basis, "wz"[step.phase - 1]], step.rows, strict=True)]
    if step.entering and step.leaving:
        headings.append("Ratio")
        for row, ratio in zip(rows, [*step.ratios, None], strict=True):
            row.append(ratio or "")
        pivot_row, column = rows[step.basis.index(step.leaving)], 1 + step.columns.index(step.entering)
        pivot_row[column], pivot_row[-1] = f"[{pivot_row[column]}]", f"{pivot_row[-1]}\u00a0←".strip()
    taken: set[str] = set()
    return pl.DataFrame(rows, [unused(heading, taken) for heading in headings], orient="row")
