"""A checked answer, and how it reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import polars as pl

from workbench import Block, Facts, Note, Result, Table, stored
from workbench_optimise.check import TOLERANCE, Check

Status = Literal["optimal", "feasible", "infeasible", "unbounded", "limit", "failed"]

_HEADINGS = {
    "dual": "Shadow price",
    "rhs": "Right side",
    "rhs_from": "Right side from",
    "rhs_to": "Right side to",
}


@stored("workbench_optimise.Solution")
@dataclass(frozen=True, eq=False)
class Solution(Result):
    """A solver's checked answer. Without one that is optimal or feasible, its tables have no rows."""

    noun: ClassVar[str] = "a solution"

    status: Status
    solver: str
    objective: float | None = None
    variables: pl.DataFrame = field(default_factory=pl.DataFrame)
    constraints: pl.DataFrame = field(default_factory=pl.DataFrame)
    bound: float | None = None
    """What the objective was proved unable to beat."""
    gap: float | None = None
    """The distance to the bound, as a share of the objective."""
    checks: tuple[Check, ...] = ()
    conflict: Mapping[str, str] | None = None
    """The constraints that cannot all hold within the variables' bounds: their formulas by name."""
    minimal: bool | None = None
    """Whether the conflict was shown to need each of its constraints."""
    ray: Mapping[str, float] | None = None
    """The variables that run away, each with its rate."""
    iterations: int | None = None
    seconds: float = 0.0
    """The solver's time, without checks and explanations."""

    @property
    def values(self) -> dict[str, float]:
        """The value of each variable by name."""
        return {row[0]: row[1] for row in self.variables.iter_rows()}

    @property
    def duals(self) -> dict[str, float | None]:
        """Each constraint's change of the objective per unit of right-hand side, by name."""
        return {row["name"]: row["dual"] for row in self.constraints.iter_rows(named=True)}

    def __repr__(self) -> str:
        return f"<Solution: {self.status}{'' if self.objective is None else f', {self.objective:,.10g}'}>"

    def content(self) -> Mapping[str, Any]:
        conflict = None if self.conflict is None else list(self.conflict)
        return {**super().content(), "conflict": conflict, "tolerance": TOLERANCE}

    def view(self) -> list[Block]:
        facts: dict[str, object] = {"Status": self.status}
        if self.objective is not None:
            facts["Objective"] = f"{self.objective:,.10g}"
        if self.status == "feasible":
            facts["Gap"] = (
                "unknown" if self.gap is None else f"{100 * self.gap:.3g}% to the bound {self.bound:,.10g}"
            )
        facts["Solver"] = self.solver
        facts["Checked"] = ", ".join(each.name for each in self.checks if each.passed) or "nothing"
        tables = {"Variables": self.variables, "Constraints": self.constraints}
        return [
            Facts(facts),
            *(Table(title, _headed(rows)) for title, rows in tables.items() if rows.height),
            *self._explanation(),
        ]

    def _explanation(self) -> list[Block]:
        if self.conflict:
            rows = pl.DataFrame({"Name": list(self.conflict), "Constraint": list(self.conflict.values())})
            each = (
                " Without any one of them, the rest can."
                if self.minimal
                else " Some may be needless to the conflict."
            )
            return [
                Table("Conflict", rows),
                Note(f"These constraints cannot all hold within the variables' bounds.{each}"),
            ]
        if self.conflict is not None:
            return [Note("A variable that must be whole has no whole number between its bounds.")]
        if self.ray:
            rows = pl.DataFrame({"Name": list(self.ray), "Rate": list(self.ray.values())})
            meaning = "Moving these variables together at these rates improves the objective without end."
            return [
                Table("Variables that run away", rows),
                Note(f"{meaning} A constraint or a bound is missing."),
            ]
        return []


def _headed(rows: pl.DataFrame) -> pl.DataFrame:
    known = rows.select(column for column in rows if column.null_count() < rows.height)
    return known.rename(lambda name: _HEADINGS.get(name, name.replace("_", " ").capitalize()))
