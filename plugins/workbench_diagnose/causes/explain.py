"""Why are these cases slow, rejected or deviant?"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date

import polars as pl

import workbench as wb
from workbench import conditions
from workbench_diagnose.causes.candidates import candidates
from workbench_diagnose.causes.explanation import CAUSES, CHOICES, END, SET_ASIDE, Explanation
from workbench_diagnose.causes.outcomes import (
    MAX_CHOICES,
    Base,
    base_of_outcome,
    choices_after,
    slowest_fifth,
)
from workbench_diagnose.causes.search import MAX_CAUSES, MIN_ODDS_RATIO, find_causes
from workbench_diagnose.shared.arrays import EventArrays, Mask, epoch_seconds, part_of, sample_of
from workbench_diagnose.shared.counting import selecting_condition
from workbench_diagnose.shared.features import MIN_CASES
from workbench_diagnose.shared.recency import last_comparable_start, sampled
from workbench_diagnose.shared.significance import FALSE_ALARMS, counts, evidence, odds_ratio

SEARCHED_CASES, SEARCHED_HITS = 20_000, 1_000
"""A large log is searched on a sample, which is larger if it would hold fewer cases with the outcome, or without."""
ASSOCIATIONS = (
    "These are associations, which held on cases that the search had not seen. They do not prove a cause. "
    "If an attribute was filled in only afterwards, leave it out with `ignore`."
)


@wb.analyser
def explain(
    log: wb.EventLog,
    *,
    outcome: wb.Formula | None = None,
    after: wb.Activity | None = None,
    ignore: tuple[wb.Column, ...] = (),
    hours: str | None = None,
    holidays: tuple[date, ...] = (),
) -> Explanation:
    """Find the conditions under which cases are more often slow, rejected or deviant, or take a certain way.

    Only what was known before the outcome counts, and only what holds on cases that the search did not see.

    Args:
        log: An event log.
        outcome: A condition: "duration > 14d", "has Reject", "broken(B within 1h of A)". By default the slowest fifth.
        after: Use only what is known when this activity is first done. Without an outcome, explain what comes next.
        ignore: Attributes or activities to leave out. 'started' leaves out the time of a case's start.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.

    >>> log = "[<a,b,d,x,z>^40, <a,b,d,y,z>^10, <a,c,d,x,z>^10, <a,c,d,y,z>^90]"
    >>> explain(log, outcome="has x").causes["condition"][0]
    'has b'
    """
    conditions.require_activities(log, [] if after is None else [after])
    names = [*log.events.columns, *(f"case:{name}" for name in log.cases.columns), *log.activities]
    conditions.require_named("attribute", ignore, [*names, "started", "weekday", "hour"])
    arrays = EventArrays(log)
    if outcome is None and after is not None:
        return _of_choice(arrays, after, ignore)

    notes: wb.Notes = ()
    if outcome is None:
        outcome = slowest_fifth(log, hours, holidays)
        notes = ("The outcome is being among the slowest fifth or so.",)
    condition = conditions.read_condition(log, outcome, hours, holidays)
    verdict = condition.verdict(log)
    hits = verdict.holds.to_numpy()
    collector = _CauseCollector(log, base_of_outcome(arrays, condition, verdict, after), after, ignore)
    collector.add_causes(hits, condition, FALSE_ALARMS)
    rate = float(hits[collector.base.cases].mean()) if collector.base.cases.any() else None
    return collector.result(selecting_condition(log, condition, hits), rate, [], notes)


def _of_choice(arrays: EventArrays, after: str, ignore: Collection[str]) -> Explanation:
    base, ways = choices_after(arrays, after)
    collector, choices = _CauseCollector(arrays.log, base, after, ignore), []
    for position, (way, (text, hits)) in enumerate(ways.items()):
        name = END if way is None else conditions.quote(way) if way == END else way
        if cases := int((hits & base.cases).sum()):
            choices.append((name, cases, cases / base.cases.sum(), conditions.all_of(text, base.condition)))
        if position < MAX_CHOICES:
            collector.add_causes(hits, None, FALSE_ALARMS / min(len(ways), MAX_CHOICES), name)
    return collector.result(None, None, choices, ())


@dataclass
class _CauseCollector:
    """Collects the causes of one outcome, or those of each way of a choice."""

    log: wb.EventLog
    base: Base
    after: str | None
    ignore: Collection[str]
    causes: list[tuple[object, ...]] = field(default_factory=list)
    set_aside: dict[tuple[str, str], str] = field(default_factory=dict)

    def add_causes(
        self, hits: Mask, outcome: conditions.Condition | None, risk: float, way: str | None = None
    ) -> None:
        base = self.base.cases
        rarer = int(min((hits & base).sum(), (~hits & base).sum()))
        if rarer < MIN_CASES:
            return
        sample = sample_of(base, max(SEARCHED_CASES, SEARCHED_HITS * int(base.sum()) // rarer))
        found = candidates(part_of(self.log, sample), hits[sample], outcome, self.after, self.ignore)
        self.set_aside |= found.set_aside
        limit = last_comparable_start(sampled(self.log, pl.Series(hits).set(pl.Series(~base), None)))
        # The time of start tells nothing of the cases of which the log has only the quick ones.
        had_time = ~(epoch_seconds(self.log.spans["start"])[sample] > limit)
        features = [
            replace(feature, codes=feature.codes * had_time) if feature.name == "started" else feature
            for feature in found.features
        ]
        strengths = {}
        for cause in find_causes(features, hits[sample], risk, MAX_CAUSES if outcome else 2):
            text = conditions.all_of(*(part.feature.condition(part.classes) for part in cause))
            # The figures come from the text itself, so they are those that a filter gives.
            cases = conditions.cases_where(self.log, text).to_numpy()
            own_hits, decided, all_hits, all_cases = table = counts(cases, hits, base)
            if decided < all_cases and odds_ratio(*table) >= MIN_ODDS_RATIO:
                rates = own_hits / decided, (all_hits - own_hits) / (all_cases - decided), own_hits / all_hits
                of_decided = conditions.all_of(text, self.base.condition)
                row = text, int(cases.sum()), *rates, decided, of_decided, way
                strengths[row] = float(evidence(*table))
        self.causes += sorted(strengths, key=strengths.__getitem__, reverse=True)

    def result(
        self,
        outcome: str | None,
        rate: float | None,
        choices: list[tuple[str, int, float, str]],
        notes: wb.Notes,
    ) -> Explanation:
        notes += (*self.log.open_notes, *self.base.notes, *([ASSOCIATIONS] if self.causes else []))
        return Explanation(
            outcome,
            self.after,
            int(self.base.cases.sum()),
            self.base.condition or conditions.word(self.log, "all"),
            rate,
            pl.DataFrame(self.causes, CAUSES, orient="row"),
            pl.DataFrame(choices, CHOICES, orient="row"),
            pl.DataFrame([(*key, reason) for key, reason in self.set_aside.items()], SET_ASIDE, orient="row"),
            notes=notes,
        )
