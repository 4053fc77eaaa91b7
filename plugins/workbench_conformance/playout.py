"""A log drawn at random from a model."""

import random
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

Tokens = frozenset[tuple[str, int]]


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
    chance, labels = random.Random(seed), {each.id: each.label for each in net.transitions}
    start, final = frozenset(net.initial.items()), frozenset(net.final.items())

    @lru_cache(100_000)
    def choices(tokens: Tokens) -> list[str | None]:
        """None is the choice to stop."""
        return [*net.enabled(dict(tokens)), *[None] * (tokens == final)]

    @lru_cache(100_000)
    def after(tokens: Tokens, transition: str) -> Tokens:
        return frozenset(net.fire(dict(tokens), transition).items())

    def run() -> tuple[list[str], bool]:
        tokens, fired = start, list[str]()
        while len(fired) < MAX_STEPS and (possible := choices(tokens)):
            if (transition := chance.choice(possible)) is None:
                return fired, True
            fired.append(transition)
            tokens = after(tokens, transition)
        return fired, False

    events: list[str] = []
    lengths: list[int] = []
    failures = wasted = 0
    while len(lengths) < cases:
        progress("Drawing cases", len(lengths), cases)
        fired, is_complete = run()
        if is_complete:
            trace = [label for each in fired if (label := labels[each]) is not None]
            events += trace
            lengths.append(len(trace))
        failures, wasted = failures + (not is_complete), wasted + (not is_complete) * (len(fired) + 1)
        if wasted > MAX_WASTED_STEPS + 20 * len(events):
            raise InputError(
                f"{failures:,} of {failures + len(lengths):,} runs did not finish. Check the net with soundness."
            )
        if len(events) > MAX_EVENTS:
            raise InputError(f"The log would pass the limit of {MAX_EVENTS:,} events. Ask for fewer cases.")

    table = {
        "case": np.repeat(np.arange(cases, dtype=np.uint32), lengths),
        "activity": pl.Series(events, dtype=pl.Enum(sorted(set(events)))),
    }
    notes = (f"{failures:,} more run(s) got stuck or passed {MAX_STEPS:,} steps, and were left out.",) * bool(
        failures
    )
    return EventLog(
        pl.select(case=pl.int_range(1, cases + 1).cast(pl.String)), pl.DataFrame(table), notes=notes
    )
