"""The page of a production plan, and the tab that mines one from a log."""

from workbench import EventLog, Page, Panel, Tab, pages
from workbench_planning.model.production_plan import ProductionPlan


@pages
def planning_pages() -> list[Page]:
    shown = ["product", "quantity", "period", "growth", "prices"]
    mining = Panel("plan_from_log", "Plan from this log", shown, on_request=True, script="mined.js")
    tabs = [
        Tab("solution", "Solution", [Panel("plan", "The best plan")]),
        Tab("tables", "Tables", [Panel("plan_figures", "Edit the plan", script="editor.js")]),
        Tab("what-if", "What if", [Panel("what_if", "Compare scenarios", ["change"], on_request=True)]),
    ]
    return [
        Page(EventLog, [Tab("plan", "Plan", [mining], position=90)]),
        Page(ProductionPlan, tabs, starter=Tab("plan", "A small plan", position=10, script="starter.js")),
    ]
