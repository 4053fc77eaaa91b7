"""What the checks of a log against a net do before their clock starts."""

from functools import cache

import numpy as np

from workbench import InputError, Notes, PetriNet, ProcessTree, Variants, progress

TIME_LIMIT = 120


@cache
def prepare() -> None:
    """Have numba compile the searches, or load them from its cache. That is no part of a time limit."""
    from workbench_conformance.kernels.reachability import explore
    from workbench_conformance.kernels.searcher import EMPTY_TRACE, Searcher

    progress("Preparing the search", 0, 1)
    net = ProcessTree().to_net()
    searcher = Searcher(net, [], np.inf)
    searcher.ways(EMPTY_TRACE)
    searcher.steps(searcher.wiring.final.tobytes())
    explore(net, searcher.wiring, 8)
    progress("Preparing the search", 1, 1)


def note_on_open(log: Variants) -> Notes:
    """Return how a check treats open cases, if the log has any."""
    note = "An open case is judged on what it has done so far: what is still to come is no deviation."
    return (note,) if log.open.any() else ()


def plain_net(net: PetriNet) -> PetriNet:
    """Return the net without what a miner added to it, for a result to keep."""
    return PetriNet(net.places, net.transitions, net.arcs, net.initial, net.final)


def refuse_without_end(net: PetriNet, log: Variants | None = None) -> None:
    if not net.final:
        raise InputError(
            "The net has no final marking, so no run of it is known to be complete. Give it one."
        )
    if log is not None:
        refuse_empty(log)


def refuse_empty(log: Variants) -> None:
    if not len(log):
        raise InputError("The log has no cases to check.")
