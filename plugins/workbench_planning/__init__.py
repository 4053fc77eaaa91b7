"""Production plans: written as a few tables or mined from a log, solved, and explained."""

import json

from workbench import File
from workbench_planning.mining.plan_from_log import plan_from_log
from workbench_planning.model.production_plan import ProductionPlan
from workbench_planning.pages import planning_pages
from workbench_planning.reading.documents import plan_of_dict, read_plan_json, read_plan_toml, write_plan_toml
from workbench_planning.reading.plan_figures import PlanFigures, plan_figures, plan_of_figures
from workbench_planning.reading.template import plan_template
from workbench_planning.reading.workbook import plan_of_tables
from workbench_planning.solving.formulation import program_of_plan
from workbench_planning.solving.plan import SolvedPlan, plan, program_of_solved_plan
from workbench_planning.solving.what_if import Scenarios, what_if

__all__ = ["PlanFigures", "ProductionPlan", "Scenarios", "SolvedPlan"]

EXAMPLES = {
    **{name: {"plan": lambda: plan_template()} for name in ("plan", "plan_figures")},
    "read_plan_json": {"file": lambda: File("plan.json", json.dumps(plan_template().to_dict()).encode())},
    "what_if": {"plan": lambda: plan_template(), "change": "demand * 2"},
}
"""What `check-plugin` runs these on, besides its own samples."""
