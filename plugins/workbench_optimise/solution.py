"""A checked answer, and how it reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

import polars as pl

from workbench import Block, Facts, Figure, Note, Result, Role, Table, stored
from workbench.toolkit import without_blank_tables
from workbench_optimise.check import TOLERANCE, AnswerCheck

Status = Literal["optimal", "feasible", "infeasible", "unbounded", "limit", "failed"]

VARIABLES = pl.Schema({"name": str, "value": float, "reduced_cost": float})
CONSTRAINTS = pl.Schema({"name": str, "activity": float, "slack": float, "binding": bool, "dual": float})
CONFLICT, RAY = pl.Schema({"name": str, "constraint": str}), pl.Schema({"name": str, "rate": float})
HEADINGS = {
    "dual": "Shadow price",
    "rhs": "Right side",
    "rhs_from": "Right side from",
    "rhs_to": "Right side to",
}


@stored("workbench_optimise.Solution", upgrades=[without_blank_tables])
@dataclass(frozen=True, eq=False)
class Solution(Result):
    """A solver's checked answer. Without one that is optimal or feasible, its tables have no rows."""

    noun: ClassVar[str] = "a solution"

    status: Status
    solver: str
    objective: float | None = None
    variables: pl.DataFrame = field(default_factory=VARIABLES.to_frame)
    constraints: pl.DataFrame = field(default_factory=CONSTRAINTS.to_frame)
    bound: float | None = None
    """What the objective was proved unable to beat."""
    gap: float | None = None
    """The distance to the bound, as a share of the objective."""
    checks: tuple[AnswerCheck, ...] = ()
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
        return dict(self.variables["name", "value"].iter_rows())

    @property
    def duals(self) -> dict[str, float | None]:
        """Each constraint's change of the objective per unit of right-hand side, by name."""
        return dict(self.constraints["name", "dual"].iter_rows())

    def with_note(self, note: str) -> "Solution":
        return replace(self, notes=(*self.notes, note))

    def __repr__(self) -> str:
        return f"<Solution: {self.status}{'' if self.objective is None else f', {self.objective:,.10g}'}>"

    def content(self) -> Mapping[str, Any]:
        conflict = None if self.conflict is None else list(self.conflict)
        return {**super().content(), "conflict": conflict, "tolerance": TOLERANCE}

    def view(self) -> list[Block]:
        facts: dict[str, object] = {"Status": self.status, "Objective": Figure(self.objective, "exact")}
        if self.status == "feasible":
            facts["Bound"] = Figure(self.bound, "exact")
            facts["Gap to the bound"] = "unknown" if self.gap is None else Figure(self.gap, "share")
        facts["Solver"] = self.solver
        facts["Checked"] = [check.name for check in self.checks if check.passed] or "nothing"
        conflict = pl.DataFrame(list((self.conflict or {}).items()), CONFLICT, orient="row")
        ray = pl.DataFrame(list((self.ray or {}).items()), RAY, orient="row")
        return [
            Facts(facts),
            _table("variables", "Variables", self.variables),
            _table("constraints", "Constraints", self.constraints),
            _table("conflict", "Conflict", conflict),
            _table("ray", "Variables that run away", ray),
            *self._explanation(),
        ]

    def _explanation(self) -> list[Note]:
        if self.conflict:
            clash = "These constraints cannot all hold within the variables' bounds."
            if self.minimal:
                return [Note(f"{clash} Without any one of them, the rest can.")]
            return [Note(f"{clash} Some may be needless to the conflict.")]
        if self.conflict is not None:
            return [Note("A variable that must be whole has no whole number between its bounds.")]
        if self.ray:
            meaning = "Moving these variables together at these rates improves the objective without end."
            return [Note(f"{meaning} A constraint or a bound is missing.")]
        return []


def _table(id: str, title: str, rows: pl.DataFrame) -> Table:
    """Return a table whose columns without any value, such as an integer program's duals, only files have."""
    roles: dict[str, Role] = {column.name: "number" if column.dtype.is_float() else "text" for column in rows}
    unknown = tuple(column.name for column in rows if not column.count())
    return Table(title, rows, id=id, roles=roles, headings=HEADINGS, hidden=unknown)
