"""A filled plan to start from."""

from workbench import analyser
from workbench_planning.model.production_plan import ProductionPlan
from workbench_planning.reading.documents import plan_of_dict


@analyser
def plan_template() -> ProductionPlan:
    """Give a small plan to edit. Save it as .xlsx, .toml or .json."""
    table = {"price": 240, "cost": {"material": 70, "labour": 50}, "holding_cost": 4, "opening_stock": 10}
    chair = {"price": 85, "cost": {"material": 20, "labour": 25}, "holding_cost": 1, "opening_stock": 0}
    tables = {
        "periods": ["Jan", "Feb", "Mar"],
        "products": {"Table": table, "Chair": chair},
        "resources": {
            "Carpentry": {"capacity": [640, 600, 480], "overtime": 60, "overtime_cost": 18},
            "Painting": {"capacity": 320, "overtime": 0, "overtime_cost": 0},
        },
        "usage": {"Table": {"Carpentry": 4, "Painting": 1.5}, "Chair": {"Carpentry": 1.5, "Painting": 1}},
        "demand": {"Table": {"max": [60, 90, 120], "min": 20}, "Chair": {"max": [150, 200, 260], "min": 0}},
    }
    return plan_of_dict(tables)
