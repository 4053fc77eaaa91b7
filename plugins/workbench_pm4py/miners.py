"""The miners that pm4py has and we have no reason to rewrite."""

from itertools import pairwise
from time import monotonic
from typing import Any

import numpy as np

import workbench as wb
from workbench_pm4py.mining import mine, mine_in_child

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
        log: An event log.
        dependency: How one-sided the order of two activities must be for an arrow.
        parallel: How often two branches must follow each other to be parallel.
        loops: How frequent a loop of two activities must be.
        time_limit: The seconds after which it gives up.
    """
    _require_within(log, "heuristics", MAX_HEURISTICS_ACTIVITIES)
    return _mined(log, "heuristics", [dependency, parallel, loops], time_limit)


@wb.analyser
@wb.needs("pm4py", "pm4py")
def ilp(log: wb.Variants, *, noise: wb.Share = 0.0, time_limit: wb.Seconds = 60.0) -> wb.PetriNet:
    """Discover a net with pm4py's ILP miner, which solves an integer program for each place.

    Args:
        log: An event log.
        noise: How much rare behaviour to leave out. At 0 every case fits.
        time_limit: The seconds after which it gives up.
    """
    _require_within(log, "ilp", MAX_ILP_ACTIVITIES)
    if _has_more_prefixes(log, MAX_ILP_PREFIXES):
        raise wb.InputError(
            f"The log has over {MAX_ILP_PREFIXES:,} distinct prefixes, the ILP miner's limit. Filter it by coverage."
        )
    return _mined(log, "ilp", [1 - noise], time_limit)


def _require_within(log: wb.Variants, miner: str, most_activities: int) -> None:
    if not log.activities:
        raise wb.InputError("The log has no events.")
    if len(log.activities) > most_activities:
        raise wb.InputError(
            f"The log has {len(log.activities):,} activities; {miner} takes {most_activities:,}. "
            "Check that the right column is the activity, or filter the log."
        )
    if len(log.steps) > MAX_EVENTS_IN_VARIANTS:
        raise wb.InputError(
            f"The log's variants have {len(log.steps):,} events; {miner} takes {MAX_EVENTS_IN_VARIANTS:,}. "
            "Filter it by coverage."
        )


def _traces(log: wb.Variants) -> list[list[int]]:
    return [log.steps[first:end].tolist() for first, end in pairwise(log.offsets.tolist())]


def _has_more_prefixes(log: wb.Variants, limit: int) -> bool:
    """Tell whether the traces have more proper prefixes than a limit. Each is a node of a tree, not a copy."""
    nodes: dict[tuple[int, int], int] = {}
    for trace in _traces(log):
        node = 0
        for step in trace[:-1]:
            node = nodes.setdefault((node, step), len(nodes) + 1)
            if len(nodes) >= limit:
                return True
    return False


def _mined(log: wb.Variants, miner: str, thresholds: list[float], time_limit: float) -> wb.PetriNet:
    """Return the net of one of pm4py's miners. It sees numbers for activities, since it reserves some names."""
    request = miner, thresholds, _traces(log), log.cases.tolist()
    events = int(np.diff(log.offsets) @ log.cases)
    is_small = miner == "heuristics" and len(log.activities) <= SMALL_ACTIVITIES and events <= SMALL_EVENTS
    net = mine(*request) if is_small and time_limit >= AMPLE_SECONDS else _within_limits(request, time_limit)
    labels = dict(enumerate(log.activities))
    transitions = [wb.Transition(name, labels.get(step)) for name, step in net["transitions"].items()]
    return wb.PetriNet(
        tuple(net["places"]),
        tuple(transitions),
        tuple(wb.Arc(*arc) for arc in net["arcs"]),
        net["initial"],
        net["final"],
        notes=(f"Mined by pm4py {net['version']}.",),
    )


def _within_limits(request: tuple[Any, ...], time_limit: float) -> dict[str, Any]:
    """Return what `mine` does, from a child process that is ended at the limit of time or memory."""
    miner, remedy = request[0], "Filter the log by coverage, or use inductive"
    try:
        [net] = wb.child_process.call(
            mine_in_child, *request, deadline=monotonic() + time_limit, label=miner, max_bytes=MAX_BYTES
        )
    except TimeoutError:
        raise wb.InputError(
            f"{miner} passed its limit of {time_limit:g} s. {remedy}, or raise `time_limit`."
        ) from None
    except MemoryError:
        raise wb.InputError(f"{miner} passed its limit of {MAX_BYTES / 2**30:g} GB. {remedy}.") from None
    return dict(net)
