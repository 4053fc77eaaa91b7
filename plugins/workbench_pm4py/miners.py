"""The miners that pm4py has and we have no reason to rewrite."""

from collections.abc import Callable
from dataclasses import replace
from time import monotonic
from typing import Any, cast

import workbench as wb
from workbench.toolkit import finished_cases, require_few_activities
from workbench_pm4py.from_pm4py import converted_net
from workbench_pm4py.library import quiet_pm4py
from workbench_pm4py.to_pm4py import log_of_traces

SMALL_ACTIVITIES, SMALL_EVENTS, AMPLE_SECONDS = 30, 200_000, 30
"""On such a log heuristics takes a quarter of that time at worst, so it needs no child process."""
MAX_BYTES = 2 * 2**30
MAX_EVENTS_IN_VARIANTS = 2_000_000
MAX_HEURISTICS_ACTIVITIES = 1_000
MAX_ILP_ACTIVITIES = 200
MAX_ILP_PREFIXES = 20_000


@wb.analyser
@wb.needs("pm4py", "pm4py")
def heuristics(
    log: wb.Variants,
    *,
    dependency: wb.Share = 0.5,
    parallel: wb.Share = 0.65,
    loops: wb.Share = 0.5,
    time_limit: wb.Seconds = 60.0,
) -> wb.PetriNet:
    """Discover a net with pm4py's heuristics miner. It bears noise well, but its net is often not sound.

    Args:
        log: An event log. Only its finished cases count.
        dependency: How one-sided the order of two activities must be for an arrow.
        parallel: How often two branches must follow each other to be parallel.
        loops: How frequent a loop of two activities must be.
        time_limit: The seconds after which it gives up.
    """
    log, notes = finished_cases(log)
    _require_within(log, "heuristics", MAX_HEURISTICS_ACTIVITIES)
    net = _mined(log, "heuristics", [dependency, parallel, loops], time_limit)
    return replace(net, notes=net.notes + notes)


@wb.analyser
@wb.needs("pm4py", "pm4py")
def ilp(log: wb.Variants, *, noise: wb.Share = 0.0, time_limit: wb.Seconds = 60.0) -> wb.PetriNet:
    """Discover a net with pm4py's ILP miner, which solves an integer program for each place.

    Args:
        log: An event log. Only its finished cases count.
        noise: How much rare behaviour to leave out. At 0 every finished case fits.
        time_limit: The seconds after which it gives up.
    """
    log, notes = finished_cases(log)
    _require_within(log, "ilp", MAX_ILP_ACTIVITIES)
    if _has_more_prefixes(log, MAX_ILP_PREFIXES):
        raise wb.InputError(
            f"The log has over {MAX_ILP_PREFIXES:,} distinct prefixes, the ILP miner's limit. Filter it by coverage."
        )
    net = _mined(log, "ilp", [1 - noise], time_limit)
    return replace(net, notes=net.notes + notes)


def _require_within(log: wb.Variants, miner: str, most_activities: int) -> None:
    if not log.activities:
        raise wb.InputError("The log has no events.")
    require_few_activities(log.activities, most_activities, miner)
    if len(log.steps) > MAX_EVENTS_IN_VARIANTS:
        raise wb.InputError(
            f"The log's variants have {len(log.steps):,} events; {miner} takes {MAX_EVENTS_IN_VARIANTS:,}. "
            "Filter it by coverage."
        )


def _has_more_prefixes(log: wb.Variants, limit: int) -> bool:
    """Tell whether the traces have more proper prefixes than a limit. Each is a node of a tree, not a copy."""
    nodes: dict[tuple[int, int], int] = {}
    for trace in log.split(log.steps.tolist()):
        node = 0
        for step in trace[:-1]:
            node = nodes.setdefault((node, step), len(nodes) + 1)
            if len(nodes) >= limit:
                return True
    return False


def _mined(log: wb.Variants, miner: str, thresholds: list[float], time_limit: float) -> wb.PetriNet:
    """Return a miner's net: unless it is quick, from a child process that is ended at the limit of time or memory."""
    is_small = len(log.activities) <= SMALL_ACTIVITIES and log.lengths @ log.cases <= SMALL_EVENTS
    if miner == "heuristics" and is_small and time_limit >= AMPLE_SECONDS:
        return _mine(log, miner, thresholds)
    deadline, remedy = monotonic() + time_limit, "Filter the log by coverage, or use inductive"
    try:
        [net] = wb.child_process.call(
            _mine_in_child, log, miner, thresholds, deadline=deadline, label=miner, max_bytes=MAX_BYTES
        )
    except TimeoutError:
        raise wb.InputError(
            f"{miner} passed its limit of {time_limit:g} s. {remedy}, or raise `time_limit`."
        ) from None
    except MemoryError:
        raise wb.InputError(f"{miner} passed its limit of {MAX_BYTES / 2**30:g} GB. {remedy}.") from None
    return cast(wb.PetriNet, net)


def _mine_in_child(send: Callable[[wb.PetriNet], None], *request: Any) -> None:
    """Mine with HiGHS. The method that pm4py asks SciPy for ignores integrality, so that cases would not fit."""
    with quiet_pm4py():
        from pm4py.util.lp.variants import scipy_solver
        from scipy.optimize import linprog

    scipy_solver.linprog = lambda costs, **options: linprog(costs, **options | {"method": "highs"})
    send(_mine(*request))


def _mine(log: wb.Variants, miner: str, thresholds: list[float]) -> wb.PetriNet:
    """pm4py sees numbers for activities, since it reserves some names. Its own names hold whole sets of those."""
    traces = log.split([f"{step:04}" for step in log.steps.tolist()])
    with quiet_pm4py() as pm4py:
        cases = log_of_traces(pm4py, zip(traces, log.cases.tolist(), strict=True))
        net, initial, final = getattr(pm4py, f"discover_petri_net_{miner}")(cases, *thresholds)
    for transition in net.transitions:
        transition.label = transition.label and log.activities[int(transition.label)]
    return replace(
        converted_net(net, initial, final, numbered=True), notes=(f"Mined by pm4py {pm4py.__version__}.",)
    )
