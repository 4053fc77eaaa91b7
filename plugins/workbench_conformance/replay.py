"""Token replay: fire each event's transition, by force if need be (Rozinat and van der Aalst, 2008)."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from workbench import Block, Facts, Figure, PetriNet, Result, Role, Seconds, Table, Variants, analyser, stored
from workbench.toolkit import content_without, listing
from workbench_conformance.groups import NO_CONDITION, Groups, outcome_table
from workbench_conformance.preparing import TIME_LIMIT, note_on_open, plain_net, prepare, refuse_without_end
from workbench_conformance.soundness import limit_error

if TYPE_CHECKING:
    from workbench_conformance.kernels.searcher import Searcher

COUNTS = ("produced", "consumed", "missing", "remaining")
VARIANT_COLUMNS = {"cases": pl.Int64, "fits": pl.Boolean} | dict.fromkeys(COUNTS, pl.Int64)
PLACE_COLUMNS = {"place": pl.String, "missing": pl.Int64, "remaining": pl.Int64}
PLACE_COLUMNS |= {"cases": pl.Int64, "condition": pl.String}
ROLES: dict[str, Role] = {"place": "text", "fits": "text", "open": "text", "condition": "condition"}
ROLES |= dict.fromkeys(["variant", "cases", *COUNTS], "count")

TokenCounts = tuple[int, ...]
"""A marking, by the positions of the places."""


def _with_none_open(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {
        "places": fields["places"].with_columns(pl.lit(None, pl.Int64).alias("cases"), NO_CONDITION),
        "variants": fields["variants"].with_columns(pl.lit(False).alias("open"), NO_CONDITION),
        "deviating_cases": fields["variants"]["cases"].sum() - fields["fitting_cases"],
    }


@stored("workbench_conformance.Replay", upgrades=[_with_none_open])
@dataclass(frozen=True, eq=False)
class Replay(Result):
    fitness: float
    fitting_cases: int
    produced: int
    consumed: int
    missing: int
    remaining: int
    places: pl.DataFrame
    """Those with `missing` or `remaining` tokens, with the `cases` that had any and their `condition`."""
    variants: pl.DataFrame
    """In the order of `variants`: the four counts for one case of each. Its `open` cases have a row of their own."""
    net: PetriNet
    deviating_cases: int
    open_cases: int = 0
    fitting_condition: str | None = None
    deviating_condition: str | None = None

    content = content_without("net")

    def view(self) -> list[Block]:
        cases = {"Cases": int(self.variants["cases"].sum()), "Fitting cases": self.fitting_cases}
        tokens = {"Produced": self.produced, "Consumed": self.consumed}
        faults = {"Missing": self.missing, "Remaining": self.remaining, "Open cases": self.open_cases or None}
        rows = self.places["place", "missing", "remaining"].rows()
        most = max((missing + left for _, missing, left in rows), default=1)
        alerts = {
            place: (f"-{missing:,} +{left:,}", (missing + left) / most) for place, missing, left in rows
        }
        outcomes = {
            "fitting": (self.fitting_cases, self.fitting_condition),
            "deviating": (self.deviating_cases, self.deviating_condition),
        }
        hidden = ("condition",) if self.open_cases else ("open", "condition")
        return [
            Facts({"Fitness": Figure(self.fitness, "score"), **cases, **tokens, **faults}),
            self.net.picture(alerts, "Missing (-) and remaining (+) tokens"),
            Table("Variants", self.variants, id="variants", roles=ROLES, hidden=hidden),
            Table("Places", self.places, id="places", roles=ROLES, hidden=("condition",)),
            outcome_table(outcomes),
        ]


@analyser
def replay(log: Variants, net: PetriNet, *, time_limit: Seconds = TIME_LIMIT) -> Replay:
    """Replay a log on a net, and count the tokens that were missing and those that remained.

    Silent transitions fire where they help, and a trace that is a run of the net always fits. Fitness is the mean of
    1 - missing / consumed and 1 - remaining / produced. An open case stops with its last event, and its tokens do not
    count as remaining.

    Args:
        log: An event log.
        net: A model: PNML, BPMN, or the result of discover.
        time_limit: The seconds after which it gives up.
    """
    from workbench_conformance.kernels.searcher import LimitError, Searcher

    prepare()
    refuse_without_end(net, log)
    player, groups = _Player(Searcher(net, log.activities, time_limit)), Groups.of(log)
    try:
        variants, places = _count_tokens(groups, player)
    except LimitError:
        raise limit_error("The replay", net) from None
    totals = variants.select((pl.col(COUNTS) * pl.col("cases")).sum()).row(0, named=True)
    produced, consumed, missing, remaining = totals.values()
    fits = variants["fits"].to_numpy()
    unknown = listing(name for label, name in enumerate(log.activities) if not player.labelled[label])
    note = f"The net has no {unknown}. Their cases do not fit, but their events move no tokens."
    notes = (note,) if unknown else ()
    return Replay(
        fitness=1 - missing / (2 * consumed or 1) - remaining / (2 * produced or 1),
        fitting_cases=int(groups.cases[fits].sum()),
        **totals,
        places=places,
        variants=variants,
        net=plain_net(net),
        deviating_cases=int(groups.cases[~fits].sum()),
        open_cases=int(log.open.sum()),
        fitting_condition=groups.condition(fits),
        deviating_condition=groups.condition(~fits),
        notes=(*notes, *note_on_open(log)),
    )


def _count_tokens(groups: Groups, player: "_Player") -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the four counts of each group, and the missing and remaining tokens of each place."""
    rows, all_missing, all_remaining = [], Counter[int](), Counter[int]()
    at_fault = defaultdict[int, list[int]](list)
    runs = zip(groups.cases.tolist(), player.runs(groups.traces), strict=True)
    for group, (cases, (fits, fired, missing, remaining)) in enumerate(runs):
        produced, consumed = sum(player.start) + player.given[fired].sum(), player.taken[fired].sum()
        rows.append((cases, fits, produced, consumed, missing.total(), remaining.total()))
        for tokens, in_all in ((missing, all_missing), (remaining, all_remaining)):
            for place, count in tokens.items():
                in_all[place] += cases * count
                at_fault[place].append(group)
    faults = []
    for place, _ in (all_missing + all_remaining).most_common():
        chosen, name = groups.mask(at_fault[place]), player.searcher.net.places[place]
        counts = all_missing[place], all_remaining[place], int(groups.cases[chosen].sum())
        faults.append((name, *counts, groups.condition(chosen)))
    variants = pl.DataFrame(rows, VARIANT_COLUMNS, orient="row").select(
        pl.Series("variant", groups.variant + 1, pl.UInt32),
        pl.all(),
        open=groups.is_open,
        condition=groups.conditions(),
    )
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
        traces, runs = log.split(log.steps.tolist()), self.searcher.perfect_runs(log)
        for trace, is_open, run in zip(traces, log.open.tolist(), runs, strict=True):
            if run is not None:
                yield True, [*run] if is_open else [*run, len(self.inputs) - 1], Counter(), Counter()
            elif is_open:
                fired, missing, _ = self._force(trace)
                yield False, fired, missing, Counter()
            else:
                yield False, *self._force([*trace, self.searcher.end])

    def _force(self, trace: list[int]) -> tuple[list[int], Counter[int], Counter[int]]:
        tokens, fired, missing = self.start, [], Counter[int]()
        for activity in trace:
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
