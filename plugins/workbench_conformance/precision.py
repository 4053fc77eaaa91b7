"""How much of what a model allows is ever done: precision by escaping edges (Muñoz-Gama and Carmona, 2010)."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl

from workbench import Block, Facts, InputError, PetriNet, Result, Seconds, Table, Variants, analyser, stored
from workbench_conformance.preparing import TIME_LIMIT, prepare
from workbench_conformance.soundness import unboundedness

Markings = frozenset[bytes]


@stored("workbench_conformance.Precision")
@dataclass(frozen=True, eq=False)
class Precision(Result):
    precision: float
    allowed: int
    """Summed over the events: the activities that the model allowed just before."""
    escaping: int
    """Of those, the ones that no case with the same beginning did next."""
    escapes: pl.DataFrame
    """The same count by the `activity` that was allowed and the one that it would have come `after`."""

    def view(self) -> list[Block]:
        facts = {"Precision": round(self.precision, 4), "Allowed": self.allowed, "Never done": self.escaping}
        return [
            Facts(facts),
            Table("Allowed, but never done after the same beginning", self.escapes.rename(str.capitalize)),
        ]


@dataclass(slots=True)
class _Prefix:
    markings: Markings
    last: int | None
    cases: int = 0
    """Those that go on from here."""
    next: dict[int, "_Prefix | None"] = field(default_factory=dict)


@analyser
def precision(log: Variants, net: PetriNet, *, time_limit: Seconds = TIME_LIMIT) -> Precision:
    """Measure how little a model allows beyond what the log shows, from 0 to 1.

    Before each event, the activities that the model allows are compared with those that cases with the same beginning
    did next. A case counts up to its first event that the model does not allow.

    Args:
        log: An event log.
        net: A model: PNML, BPMN, or the result of discover.
        time_limit: The seconds after which it gives up.
    """
    from workbench_conformance.kernels.markings import as_tokens
    from workbench_conformance.kernels.searcher import LimitError, Searcher

    prepare()
    searcher = Searcher(net, log.activities, time_limit)
    steps_of = cache(searcher.steps)

    @cache
    def steps(markings: Markings) -> dict[int, Markings]:
        """Silent transitions and repeated labels leave open which marking a beginning leads to, so all count."""
        every = list(map(steps_of, markings))
        return {
            label: frozenset(to for each in every for to in each.get(label, ()))
            for label in set().union(*every)
        }

    try:
        prefixes = _prefixes(log, frozenset([as_tokens(net, net.initial).tobytes()]), steps)
        situations: Counter[tuple[Markings, int | None, tuple[int, ...]]] = Counter()
        for each in prefixes:
            situations[each.markings, each.last, tuple(each.next)] += each.cases
        allowed = sum(len(steps(markings)) * cases for (markings, _, _), cases in situations.items() if cases)
    except LimitError:
        raise InputError(
            f"The search for precision passed its limit of time or markings. {unboundedness(net) or ''}".strip()
        ) from None

    escapes: Counter[tuple[int | None, int]] = Counter()
    for (markings, last, done), cases in situations.items():
        escapes.update({(last, label): cases for label in steps(markings).keys() - done} if cases else {})
    names = searcher.labels
    rows = [
        ("(start)" if last is None else names[last], names[label], count)
        for (last, label), count in escapes.items()
    ]
    table = pl.DataFrame(rows, {"after": pl.String, "activity": pl.String, "count": pl.Int64}, orient="row")
    events, counted = int(np.diff(log.offsets) @ log.cases), sum(each.cases for each in prefixes)
    notes = (
        f"{events - counted:,} of {events:,} events come after a deviation of their case and do not count.",
    )
    return Precision(
        1 - escapes.total() / (allowed or 1),
        allowed,
        escapes.total(),
        table.sort("count", "after", "activity", descending=[True, False, False]),
        notes=notes * (counted < events),
    )


def _prefixes(
    log: Variants, start: Markings, steps: Callable[[Markings], dict[int, Markings]]
) -> list[_Prefix]:
    """Return the log's beginnings that the model can replay."""
    prefixes, events = [_Prefix(start, None)], log.steps.tolist()
    for (first, last), cases in zip(pairwise(log.offsets.tolist()), log.cases.tolist(), strict=True):
        prefix = prefixes[0]
        for activity in events[first:last]:
            prefix.cases += cases
            if activity not in prefix.next:
                markings = steps(prefix.markings).get(activity)
                prefixes += [_Prefix(markings, activity)] if markings else []
                prefix.next[activity] = prefixes[-1] if markings else None
            if not (longer := prefix.next[activity]):
                break
            prefix = longer
    return prefixes
