"""Token replay: fire each event's transition, by force if need be (Rozinat and van der Aalst, 2008)."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl

from workbench import Block, Facts, InputError, PetriNet, Result, Seconds, Table, Variants, analyser, stored
from workbench.toolkit import listing
from workbench_conformance.preparing import TIME_LIMIT, prepare, refuse_without_end
from workbench_conformance.soundness import unboundedness

COUNTS = ("produced", "consumed", "missing", "remaining")

Tokens = tuple[int, ...]
Step = tuple[Tokens, list[int], dict[int, int]]
"""The marking after an event, the transitions that it fired, and the tokens that were missing by place."""


@stored("workbench_conformance.Replay")
@dataclass(frozen=True, eq=False)
class Replay(Result):
    fitness: float
    fitting_cases: int
    produced: int
    consumed: int
    missing: int
    remaining: int
    places: pl.DataFrame
    """Those with `missing` or `remaining` tokens."""
    variants: pl.DataFrame
    """In the order of `variants`: the four counts for one case of each."""
    net: PetriNet

    def content(self) -> dict[str, object]:
        return {name: value for name, value in super().content().items() if name != "net"}

    def view(self) -> list[Block]:
        facts = {
            "Fitness": round(self.fitness, 4),
            "Fitting cases": f"{self.fitting_cases:,} of {self.variants['cases'].sum():,}",
        }
        most = max((missing + left for _, missing, left in self.places.iter_rows()), default=1)
        alerts = {
            place: (f"-{missing:,} +{left:,}", (missing + left) / most)
            for place, missing, left in self.places.iter_rows()
        }
        tables = {"Variants": self.variants, "Places": self.places}
        return [
            Facts(facts | {name.capitalize(): getattr(self, name) for name in COUNTS}),
            self.net.picture(alerts, "Missing (-) and remaining (+) tokens"),
            *(Table(title, rows.rename(str.capitalize)) for title, rows in tables.items() if rows.height),
        ]


@analyser
def replay(log: Variants, net: PetriNet, *, time_limit: Seconds = TIME_LIMIT) -> Replay:
    """Replay a log on a net, and count the tokens that were missing and those that remained.

    Silent transitions fire where they help, and a trace that is a run of the net always fits. Fitness is the mean of
    1 - missing / consumed and 1 - remaining / produced.

    Args:
        log: An event log.
        net: A model: PNML, BPMN, or the result of discover.
        time_limit: The seconds after which it gives up.
    """
    from workbench_conformance.kernels.markings import MAX_TOKENS
    from workbench_conformance.kernels.search import OUT_OF_TIME
    from workbench_conformance.kernels.searcher import LimitError, Searcher

    prepare()
    refuse_without_end(net, log)
    searcher = Searcher(net, log.activities, time_limit)
    place = {name: at for at, name in enumerate(net.places)}
    inputs = [{place[name]: n for name, n in each.items()} for each in (*net.consumes.values(), net.final)]
    outputs = [{place[name]: n for name, n in each.items()} for each in (*net.produces.values(), {})]
    owners = [np.flatnonzero(searcher.wiring.label == label).tolist() for label in range(searcher.end + 1)]

    @cache
    def step(tokens: Tokens, activity: int) -> Step:
        def lacks(transition: int) -> dict[int, int]:
            return {at: needed - after[at] for at, needed in inputs[transition].items() if after[at] < needed}

        after = list(tokens)
        nearest = min(owners[activity], key=lambda transition: sum(lacks(transition).values()))
        silently = lacks(nearest) and searcher.silent_way(
            np.minimum(tokens, MAX_TOKENS // 2).astype(np.uint8), activity
        )
        missing = {} if silently else lacks(nearest)
        for transition in silently or [nearest]:
            for at, count in (
                *missing.items(),
                *outputs[transition].items(),
                *((at, -n) for at, n in inputs[transition].items()),
            ):
                after[at] += count
        return tuple(after), silently or [nearest], missing

    start = tuple(net.initial.get(name, 0) for name in net.places)
    rows, missing_in, remaining_in = [], Counter[int](), Counter[int]()
    taken, given = (np.array([sum(each.values()) for each in side]) for side in (inputs, outputs))
    try:
        # Greedy choices of silent transitions can go wrong, so a search for a perfect run comes first.
        found, ways = searcher.ways(log.steps.astype(np.int32), log.offsets, most=0)
        if (found == OUT_OF_TIME).any():
            raise LimitError
        runs = np.split(ways % len(inputs), np.cumsum(np.maximum(found, 0)))
        for (first, last), cases, length, run in zip(
            pairwise(log.offsets), log.cases.tolist(), found, runs, strict=False
        ):
            known = [each for each in log.steps[first:last].tolist() if owners[each]] if length < 0 else []
            fired, missing, remaining = (
                _force([*known, searcher.end], start, step)
                if length < 0
                else ([*run, -1], Counter(), Counter())
            )
            rows.append(
                (
                    cases,
                    length >= 0,
                    sum(start) + given[fired].sum(),
                    taken[fired].sum(),
                    missing.total(),
                    remaining.total(),
                )
            )
            for whole, own in ((missing_in, missing), (remaining_in, remaining)):
                whole.update({at: cases * count for at, count in own.items()})
    except LimitError:
        raise InputError(
            f"The replay passed its limit of time or markings. {unboundedness(net) or ''}".strip()
        ) from None

    variants = pl.DataFrame(
        rows, {"cases": pl.Int64, "fits": pl.Boolean} | dict.fromkeys(COUNTS, pl.Int64), orient="row"
    )
    produced, consumed, missing_total, remaining_total = variants.select(
        (pl.col(COUNTS) * pl.col("cases")).sum()
    ).row(0)
    faults = [
        (net.places[at], missing_in[at], remaining_in[at])
        for at, _ in (missing_in + remaining_in).most_common()
    ]
    unknown = listing(name for at, name in enumerate(log.activities) if not owners[at])
    return Replay(
        1 - missing_total / (2 * consumed) - remaining_total / (2 * produced or 1),
        int(variants.filter("fits")["cases"].sum()),
        produced,
        consumed,
        missing_total,
        remaining_total,
        pl.DataFrame(faults, {"place": pl.String, "missing": pl.Int64, "remaining": pl.Int64}, orient="row"),
        variants.with_row_index("variant", 1),
        PetriNet(net.places, net.transitions, net.arcs, net.initial, net.final),
        notes=(f"The net has no {unknown}. Their cases do not fit, but their events move no tokens.",)
        * bool(unknown),
    )


def _force(
    trace: list[int], tokens: Tokens, step: Callable[[Tokens, int], Step]
) -> tuple[list[int], Counter[int], Counter[int]]:
    """Return the transitions fired, and the missing and the remaining tokens by place."""
    fired, missing = [], Counter[int]()
    for activity in trace:
        tokens, way, lacking = step(tokens, activity)
        fired += way
        if lacking:
            missing.update(lacking)
    return fired, missing, +Counter(dict(enumerate(tokens)))
