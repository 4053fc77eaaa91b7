"""The tabs of each kind of data, as the analysers that they call. One whose plugin is off is left out."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Panel:
    analyser: str
    title: str
    shown: tuple[str, ...] = ()
    """The options in plain view; the others are folded away."""
    waits: bool = False
    """Whether it runs only when asked."""
    fed: Mapping[str, str] = field(default_factory=dict)
    """The parameters that take the result of another panel, with that panel's name."""
    behaviour: str = ""
    """The script that adds to it."""
    name: str = ""


@dataclass(frozen=True)
class Tab:
    title: str
    panels: tuple[Panel, ...] = ()
    template: str = ""
    """What stands above the panels."""


MINER = "inductive"
_MODEL = {"net": "model"}

TABS: dict[str, dict[str, Tab]] = {
    "log": {
        "map": Tab("Map", (Panel("dfg", "Process map", ("activities", "paths", "by"), behaviour="map"),)),
        "variants": Tab("Variants", (Panel("variants", "Variants"), Panel("footprint", "Footprint"))),
        "cases": Tab("Cases", (Panel("timeline", "One case", ("case",)), Panel("durations", "All cases"))),
        "time": Tab(
            "Time",
            (
                Panel("bottlenecks", "Bottlenecks", ("hours",)),
                Panel("in_progress", "Work in progress"),
                Panel("dotted_chart", "Dotted chart", ("order", "relative")),
            ),
        ),
        "resources": Tab(
            "Resources", (Panel("resources", "Load", ("hours",)), Panel("handovers", "Handovers"))
        ),
        "model": Tab(
            "Model",
            (
                Panel(MINER, "Model", ("noise",), name="model"),
                Panel("align", "Deviations", fed=_MODEL),
                Panel("play", "Token game", fed=_MODEL, behaviour="game"),
            ),
            "miners.html",
        ),
        "anomalies": Tab("Anomalies", (Panel("anomalous_cases", "Strange cases", ("detector", "budget")),)),
        "prediction": Tab(
            "Prediction",
            (
                Panel("predict_outcome", "An outcome", ("reaches", "where", "longer_than"), waits=True),
                Panel("predict_remaining_time", "The remaining time", ("ends",), waits=True),
            ),
        ),
        "plan": Tab(
            "Plan",
            (
                Panel(
                    "plan_from_log",
                    "Plan from this log",
                    ("product", "quantity", "period", "growth", "prices"),
                    waits=True,
                    behaviour="opens",
                ),
            ),
        ),
    },
    "plan": {
        "solution": Tab("Solution", (Panel("plan", "The best plan"),)),
        "tables": Tab("Tables", (Panel("plan_figures", "Edit the plan", behaviour="plan"),)),
        "what-if": Tab("What if", (Panel("what_if", "Compare scenarios", ("change",), waits=True),)),
    },
    "program": {
        "solution": Tab("Solution", (Panel("solve", "Solution", ("solver", "relax")),), "program.html"),
        "sensitivity": Tab("Sensitivity", (Panel("sensitivity", "Sensitivity", ("relax",)),)),
        "tableaux": Tab("Tableaux", (Panel("tableau", "The simplex method", ("relax",), behaviour="steps"),)),
        "region": Tab("Region", (Panel("graphical", "The feasible region", ("relax",)),)),
        "solvers": Tab("Solvers", (Panel("compare_solvers", "All solvers", ("time_limit", "relax")),)),
    },
    "net": {
        "net": Tab("Net", (Panel("draw_net", "Petri net"), Panel("soundness", "Soundness"))),
        "game": Tab("Token game", (Panel("play", "Token game", behaviour="game"),)),
    },
    "other": {},
}
