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
    plan: ProductionPlan

    def content(self) -> Mapping[str, Any]:
        known = {
            name: {
                "owner": figure.owner,
                "varies": figure.varies,
                "may_be_unlimited": figure.may_be_unlimited,
                "default": "unlimited" if figure.default == inf else figure.default,
            }
            for name, figure in FIGURES.items()
        }
        return {"plan": self.plan.content(), "figures": known}

    def view(self) -> list[Block]:
        return self.plan.view()


@conversion
def plan_of_figures(shown: PlanFigures) -> ProductionPlan:
    return shown.plan


@analyser
def plan_figures(plan: ProductionPlan) -> PlanFigures:
    """Show the figures of a plan as they were read. The JSON also names all that a plan can have.

    Args:
        plan: A workbook, a TOML or JSON file, or the result of plan_from_log.
    """
    return PlanFigures(replace(plan, evidence={}, format_version=VERSION, provenance=None))
