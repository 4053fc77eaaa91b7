"""How much of what a model allows is ever done: precision by escaping edges (Muñoz-Gama and Carmona, 2010)."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import polars as pl

from workbench import Block, Facts, Figure, PetriNet, Result, Role, Seconds, Table, Variants, analyser, stored
from workbench_conformance.preparing import TIME_LIMIT, prepare, refuse_empty
from workbench_conformance.soundness import limit_error

Markings = frozenset[bytes]

ROLES: dict[str, Role] = {"after": "activity", "activity": "activity", "count": "count"}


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
        title = "Allowed, but never done after the same beginning"
        facts = {"Precision": Figure(self.precision, "score"), "Allowed": self.allowed}
        table = Table(title, self.escapes, id="escapes", roles=ROLES)
        return [Facts(facts | {"Never done": self.escaping}), table]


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

    refuse_empty(log)
    prepare()
    searcher = Searcher(net, log.activities, time_limit)
    steps_of = cache(searcher.steps)

    @cache
    def steps(markings: Markings) -> dict[int, Markings]:
        """Silent transitions and repeated labels leave open which marking a beginning leads to, so all count."""
        moves = list(map(steps_of, markings))
        labels = set[int]().union(*moves)
        return {label: frozenset(to for after in moves for to in after.get(label, ())) for label in labels}

    situations: Counter[tuple[Markings, int | None, tuple[int, ...]]] = Counter()
    escapes: Counter[tuple[str, str]] = Counter()
    allowed, names = 0, searcher.labels
    try:
        for prefix in _prefixes(log, frozenset([as_tokens(net, net.initial).tobytes()]), steps):
            if prefix.cases:
                situations[prefix.markings, prefix.last, tuple(prefix.next)] += prefix.cases
    except LimitError:
        raise limit_error("The search for precision", net) from None
    for (markings, last, done), cases in situations.items():
        allowed += len(steps(markings)) * cases
        for label in steps(markings).keys() - done:
            escapes["(start)" if last is None else names[last], names[label]] += cases

    rows = [(after, activity, count) for (after, activity), count in escapes.items()]
    table = pl.DataFrame(rows, {"after": pl.String, "activity": pl.String, "count": pl.Int64}, orient="row")
    table = table.sort("count", "after", "activity", descending=[True, False, False])
    events, counted, escaping = int(log.lengths @ log.cases), situations.total(), escapes.total()
    note = f"{events - counted:,} of {events:,} events come after a deviation of their case and do not count."
    notes = (note,) if counted < events else ()
    return Precision(1 - escaping / (allowed or 1), allowed, escaping, table, notes=notes)


def _prefixes(
    log: Variants, start: Markings, steps: Callable[[Markings], dict[int, Markings]]
) -> list[_Prefix]:
    """Return the log's beginnings that the model can replay."""
    prefixes = [_Prefix(start, None)]
    for trace, cases in zip(log.split(log.steps.tolist()), log.cases.tolist(), strict=True):
        prefix = prefixes[0]
        for activity in trace:
            prefix.cases += cases
            if activity not in prefix.next:
                prefix.next[activity] = None
                if markings := steps(prefix.markings).get(activity):
                    prefixes.append(_Prefix(markings, activity))
                    prefix.next[activity] = prefixes[-1]
            if not (longer := prefix.next[activity]):
                break
            prefix = longer
    return prefixes
