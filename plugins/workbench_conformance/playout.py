"""A log drawn at random from a model."""

import random
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Interval

from workbench import EventLog, InputError, PetriNet, Seed, analyser, progress
from workbench_conformance.preparing import refuse_without_end

MAX_STEPS = 10_000
MAX_EVENTS = 20_000_000
MAX_WASTED_STEPS = 200_000

FrozenMarking = frozenset[tuple[str, int]]


@analyser
def playout(
    net: PetriNet, *, cases: Annotated[int, Interval(ge=1, le=1_000_000)] = 1_000, seed: Seed = 0
) -> EventLog:
    """Draw a log of complete runs from a model. Each enabled transition is as likely as any other.

    Args:
        net: A model: PNML, BPMN, or the result of discover.
        cases: The number of cases.
        seed: The same seed gives the same log.
    """
    refuse_without_end(net)
    runs = _random_runs(net, seed)
    events: list[str] = []
    lengths: list[int] = []
    failures = wasted = 0
    while len(lengths) < cases:
        progress("Drawing cases", len(lengths), cases)
        fired, is_complete = next(runs)
        if is_complete:
            trace = [label for id in fired if (label := net.labels[id]) is not None]
            events += trace
            lengths.append(len(trace))
        else:
            failures, wasted = failures + 1, wasted + len(fired) + 1
        if wasted > MAX_WASTED_STEPS + 20 * len(events):
            share = f"{failures:,} of {failures + len(lengths):,} runs"
            raise InputError(f"{share} did not finish. Check the net with soundness.")
        if len(events) > MAX_EVENTS:
            raise InputError(f"The log would pass the limit of {MAX_EVENTS:,} events. Ask for fewer cases.")

    ids = pl.select(case=pl.int_range(1, cases + 1).cast(pl.String))
    activities = pl.Series(events, dtype=pl.Enum(sorted(set(events))))
    owners = np.repeat(np.arange(cases, dtype=np.uint32), lengths)
    rows = pl.DataFrame({"case": owners, "activity": activities})
    note = f"{failures:,} more run(s) got stuck or passed {MAX_STEPS:,} steps, and were left out."
    return EventLog(ids, rows, notes=(note,) if failures else ())


def _random_runs(net: PetriNet, seed: int) -> Iterator[tuple[list[str], bool]]:
    """Yield the transitions of one run after another, and whether it stopped in the final marking."""
    chance, start, final = random.Random(seed), frozenset(net.initial.items()), frozenset(net.final.items())

    @lru_cache(100_000)
    def choices(tokens: FrozenMarking) -> Sequence[str | None]:
        """None is the choice to stop."""
        enabled = net.enabled(dict(tokens))
        return [*enabled, None] if tokens == final else enabled

    @lru_cache(100_000)
    def after(tokens: FrozenMarking, transition: str) -> FrozenMarking:
        return frozenset(net.fire(dict(tokens), transition).items())

    while True:
        tokens, fired, stopped = start, list[str](), False
        while len(fired) < MAX_STEPS and (possible := choices(tokens)):
            if (transition := chance.choice(possible)) is None:
                stopped = True
                break
            fired.append(transition)
            tokens = after(tokens, transition)
        yield fired, stopped
