"""Token replay: fire each event's transition, by force if need be (Rozinat and van der Aalst, 2008)."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from workbench import Block, Facts, Figure, PetriNet, Result, Role, Seconds, Table, Variants, analyser, stored
from workbench.toolkit import content_without, listing
from workbench_conformance.preparing import TIME_LIMIT, plain_net, prepare, refuse_without_end
from workbench_conformance.soundness import limit_error

if TYPE_CHECKING:
    from workbench_conformance.kernels.searcher import Searcher

COUNTS = ("produced", "consumed", "missing", "remaining")
VARIANT_COLUMNS = {"cases": pl.Int64, "fits": pl.Boolean} | dict.fromkeys(COUNTS, pl.Int64)
PLACE_COLUMNS = {"place": pl.String, "missing": pl.Int64, "remaining": pl.Int64}
ROLES: dict[str, Role] = {"place": "text", "fits": "text"}
ROLES |= dict.fromkeys(["variant", "cases", *COUNTS], "count")

TokenCounts = tuple[int, ...]
"""A marking, by the positions of the places."""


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

    content = content_without("net")

    def view(self) -> list[Block]:
        cases = {"Cases": int(self.variants["cases"].sum()), "Fitting cases": self.fitting_cases}
        tokens = {"Produced": self.produced, "Consumed": self.consumed}
        faults = {"Missing": self.missing, "Remaining": self.remaining}
        rows = self.places.rows()
        most = max((missing + left for _, missing, left in rows), default=1)
        alerts = {
            place: (f"-{missing:,} +{left:,}", (missing + left) / most) for place, missing, left in rows
        }
        return [
            Facts({"Fitness": Figure(self.fitness, "score"), **cases, **tokens, **faults}),
            self.net.picture(alerts, "Missing (-) and remaining (+) tokens"),
            Table("Variants", self.variants, id="variants", roles=ROLES),
            Table("Places", self.places, id="places", roles=ROLES),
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
    from workbench_conformance.kernels.searcher import LimitError, Searcher

    prepare()
    refuse_without_end(net, log)
    player = _Player(Searcher(net, log.activities, time_limit))
    try:
        variants, places = _count_tokens(log, player)
    except LimitError:
        raise limit_error("The replay", net) from None
    totals = variants.select((pl.col(COUNTS) * pl.col("cases")).sum()).row(0, named=True)
    fitness = (
        1 - totals["missing"] / (2 * totals["consumed"]) - totals["remaining"] / (2 * totals["produced"] or 1)
    )
    fitting = int(variants.filter("fits")["cases"].sum())
    unknown = listing(name for label, name in enumerate(log.activities) if not player.labelled[label])
    note = f"The net has no {unknown}. Their cases do not fit, but their events move no tokens."
    notes = (note,) if unknown else ()
    return Replay(
        fitness, fitting, **totals, places=places, variants=variants, net=plain_net(net), notes=notes
    )


def _count_tokens(log: Variants, player: "_Player") -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the four counts of each variant, and the missing and remaining tokens of each place."""
    rows, all_missing, all_remaining = [], Counter[int](), Counter[int]()
    for cases, (fits, fired, missing, remaining) in zip(log.cases.tolist(), player.runs(log), strict=True):
        produced, consumed = sum(player.start) + player.given[fired].sum(), player.taken[fired].sum()
        rows.append((cases, fits, produced, consumed, missing.total(), remaining.total()))
        all_missing.update({place: cases * tokens for place, tokens in missing.items()})
        all_remaining.update({place: cases * tokens for place, tokens in remaining.items()})
    names, ranked = player.searcher.net.places, (all_missing + all_remaining).most_common()
    faults = [(names[place], all_missing[place], all_remaining[place]) for place, _ in ranked]
    variants = pl.DataFrame(rows, VARIANT_COLUMNS, orient="row").with_row_index("variant", 1)
    return variants, pl.DataFrame(faults, PLACE_COLUMNS, orient="row")


class _Player:
    """Places, transitions and activities go by number. One transition more, the last, takes the final marking."""

    def __init__(self, searcher: "Searcher") -> None:
        self.searcher, net = searcher, searcher.net
        position = {name: number for number, name in enumerate(net.places)}

        def numbered(*markings: Mapping[str, int]) -> list[dict[int, int]]:
            return [{position[name]: tokens for name, tokens in marking.items()} for marking in markings]

        self.start = tuple(net.initial.get(name, 0) for name in net.places)
        self.inputs = numbered(*net.consumes.values(), net.final)
        self.outputs = numbered(*net.produces.values(), {})
        self.taken = np.array([sum(tokens.values()) for tokens in self.inputs])
        self.given = np.array([sum(tokens.values()) for tokens in self.outputs])
        labels = searcher.wiring.label
        self.labelled = [np.flatnonzero(labels == label).tolist() for label in range(searcher.end + 1)]
        self.step = cache(self._step)

    def runs(self, log: Variants) -> Iterator[tuple[bool, list[int], Counter[int], Counter[int]]]:
        """Yield for each variant whether it fits, the transitions fired, and the missing and remaining tokens."""
        # Greedy choices of silent transitions can go wrong, so a search for a perfect run comes first.
        for trace, run in zip(log.split(log.steps.tolist()), self.searcher.perfect_runs(log), strict=True):
            if run is None:
                yield False, *self._force(trace)
            else:
                yield True, [*run, len(self.inputs) - 1], Counter(), Counter()

    def _force(self, trace: list[int]) -> tuple[list[int], Counter[int], Counter[int]]:
        tokens, fired, missing = self.start, [], Counter[int]()
        for activity in (*trace, self.searcher.end):
            if self.labelled[activity]:
                tokens, way, lacking = self.step(tokens, activity)
                fired += way
                if lacking:
                    missing.update(lacking)
        return fired, missing, Counter({place: count for place, count in enumerate(tokens) if count})

    def _step(self, tokens: TokenCounts, activity: int) -> tuple[TokenCounts, list[int], dict[int, int]]:
        """Return the marking after an event, the transitions that it fired, and the tokens that were missing."""

        def lacking(transition: int) -> dict[int, int]:
            needs = self.inputs[transition].items()
            return {place: needed - tokens[place] for place, needed in needs if tokens[place] < needed}

        nearest = min(self.labelled[activity], key=lambda transition: sum(lacking(transition).values()))
        way, missing = [nearest], lacking(nearest)
        if missing and (silent_way := self.searcher.silent_way(tokens, activity)):
            way, missing = silent_way, {}
        after = list(tokens)
        for transition in way:
            for place, count in (*missing.items(), *self.outputs[transition].items()):
                after[place] += count
            for place, count in self.inputs[transition].items():
                after[place] -= count
        return tuple(after), way, missing
