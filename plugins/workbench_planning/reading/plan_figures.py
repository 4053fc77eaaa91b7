"""A plan as it was read, for an editor."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from workbench import Block, Result, analyser, conversion, stored
from workbench_planning.model.production_plan import FIGURES, VERSION, ProductionPlan


@stored("workbench_planning.PlanFigures")
@dataclass(frozen=True, eq=False)
class PlanFigures(Result):
    """A plan, with the specification of every figure that it could have."""

    plan: ProductionPlan

    def content(self) -> Mapping[str, Any]:
        known = {
            name: {
                "owner": spec.owner,
                "varies": spec.varies,
                "may_be_unlimited": spec.may_be_unlimited,
                "default": "unlimited" if spec.default == inf else spec.default,
            }
            for name, spec in FIGURES.items()
        }
        return {"plan": self.plan.content(), "figures": known}

    def view(self) -> list[Block]:
        return self.plan.view()


@conversion
def plan_of_figures(figures: PlanFigures) -> ProductionPlan:
    return figures.plan


@analyser
def plan_figures(plan: ProductionPlan) -> PlanFigures:
    """Show the figures of a plan as they were read. The JSON also names all that a plan can have.

    Args:
        plan: A workbook, a TOML or JSON file, or the result of plan_from_log.
    """
    return PlanFigures(replace(plan, evidence={}, format_version=VERSION, provenance=None))
