"""The miners that pm4py has and we have no reason to rewrite."""

from dataclasses import replace
from typing import Any

from workbench import InputError, PetriNet, Share, Transition, Variants, analyser, needs, read_net
from workbench_pm4py.library import quiet_pm4py
from workbench_pm4py.theirs import to_pm4py

MAX_ALPHA_ACTIVITIES = 60
MAX_ILP_PREFIXES = 20_000


@analyser
@needs("pm4py", "pm4py")
def heuristics(
    log: Variants, *, dependency: Share = 0.5, parallel: Share = 0.65, loops: Share = 0.5
) -> PetriNet:
    """Discover a net with pm4py's heuristics miner. It bears noise well, but its net is often not sound.

    Args:
        log: An event log.
        dependency: How one-sided the order of two activities must be for an arrow.
        parallel: How often two branches must follow each other to be parallel.
        loops: How frequent a loop of two activities must be.
    """
    with quiet_pm4py() as pm4py:
        return _ours(pm4py, pm4py.discover_petri_net_heuristics(_theirs(log), dependency, parallel, loops))


@analyser
@needs("pm4py", "pm4py")
def ilp(log: Variants, *, noise: Share = 0.0) -> PetriNet:
    """Discover a net with pm4py's ILP miner, which solves an integer program for each place.

    Args:
        log: An event log.
        noise: How much rare behaviour to leave out. At 0 every case fits.
    """
    prefixes = (
        {trace[:length] for trace, _ in log.items() for length in range(len(trace))}
        if len(log.steps) < 500_000
        else log.steps
    )
    if len(prefixes) > MAX_ILP_PREFIXES:
        raise InputError(
            f"The log has over {MAX_ILP_PREFIXES:,} distinct prefixes, the ILP miner's limit. Filter it by coverage."
        )
    with quiet_pm4py() as pm4py:
        return _ours(pm4py, pm4py.discover_petri_net_ilp(_theirs(log), 1 - noise))


@analyser
@needs("pm4py", "pm4py")
def alpha_plus(log: Variants) -> PetriNet:
    """Discover a net with pm4py's alpha+ miner, which also finds loops of one and two activities.

    Args:
        log: An event log without noise.
    """
    if len(log.activities) > MAX_ALPHA_ACTIVITIES:
        raise InputError(
            f"The log has {len(log.activities)} activities; alpha+ takes {MAX_ALPHA_ACTIVITIES}. Try heuristics."
        )
    with quiet_pm4py() as pm4py:
        return _ours(
            pm4py,
            pm4py.algo.discovery.alpha.variants.plus.apply(
                to_pm4py(Variants.from_counts({each: 1 for each, _ in log.items() if each}))
            ),
        )


def _theirs(log: Variants) -> Any:
    if not log.activities:
        raise InputError("The log has no events.")
    return to_pm4py(log)


def _ours(pm4py: Any, triple: Any) -> PetriNet:
    """Their nodes' names hold whole sets of activities or random ids."""
    net = read_net(triple)
    names = {place: f"p{at}" for at, place in enumerate(net.places, 1)}
    names |= {each.id: f"t{at}" for at, each in enumerate(net.transitions, 1)}
    return PetriNet(
        tuple(names[each] for each in net.places),
        tuple(Transition(names[each.id], each.label) for each in net.transitions),
        tuple(replace(each, source=names[each.source], target=names[each.target]) for each in net.arcs),
        *(
            {names[place]: tokens for place, tokens in marking.items()}
            for marking in (net.initial, net.final)
        ),
        notes=(f"Mined by pm4py {pm4py.__version__}.",),
    )
