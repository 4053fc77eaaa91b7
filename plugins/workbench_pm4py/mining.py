"""The call into pm4py's miners, in plain values, so that it can be made in a child process."""

from collections.abc import Callable
from typing import Any

from workbench_pm4py.library import quiet_pm4py
from workbench_pm4py.to_pm4py import log_of_traces


def mine_in_child(send: Callable[[dict[str, Any]], None], *request: Any) -> None:
    with quiet_pm4py():
        _solve_in_integers()
    send(mine(*request))


def mine(miner: str, thresholds: list[float], traces: list[list[int]], cases: list[int]) -> dict[str, Any]:
    """Return the net as plain values. pm4py's names hold whole sets of activities, so its nodes are numbered."""
    named = ([f"{step:04}" for step in trace] for trace in traces)
    with quiet_pm4py() as pm4py:
        log = log_of_traces(pm4py, zip(named, cases, strict=True))
        net, initial, final = getattr(pm4py, f"discover_petri_net_{miner}")(log, *thresholds)
    places = sorted(net.places, key=lambda place: place.name)
    transitions = sorted(net.transitions, key=lambda transition: transition.name)
    ids = {place: f"p{number}" for number, place in enumerate(places, 1)}
    ids |= {transition: f"t{number}" for number, transition in enumerate(transitions, 1)}
    return {
        "places": [ids[place] for place in places],
        "transitions": {ids[node]: None if node.label is None else int(node.label) for node in transitions},
        "arcs": sorted((ids[arc.source], ids[arc.target], arc.weight) for arc in net.arcs),
        "initial": {ids[place]: tokens for place, tokens in initial.items()},
        "final": {ids[place]: tokens for place, tokens in final.items()},
        "version": pm4py.__version__,
    }


def _solve_in_integers() -> None:
    """Make pm4py use HiGHS. The method that it asks SciPy for ignores integrality, so that cases would not fit."""
    from pm4py.util.lp.variants import scipy_solver
    from scipy.optimize import linprog

    scipy_solver.linprog = lambda costs, **options: linprog(costs, **options | {"method": "highs"})
