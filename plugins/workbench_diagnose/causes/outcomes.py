"""What is to be explained, and which cases can tell."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta
from typing import cast

import numpy as np

import workbench as wb
from workbench import conditions
from workbench.toolkit import duration_unit
from workbench_diagnose.shared.arrays import EventArrays, Mask
from workbench_diagnose.shared.case_values import NONE, first_of_cases
from workbench_diagnose.shared.counting import selecting_condition
from workbench_diagnose.shared.features import MIN_CASES, roundest
from workbench_diagnose.shared.recency import fair_count

SLOWEST = 0.2
MAX_CHOICES = 6
_UNITS = {"days": "d", "hours": "h", "minutes": "min", "seconds": "s"}


@dataclass(frozen=True, eq=False)
class Base:
    """The cases on which rates rest."""

    cases: Mask
    condition: str
    """Empty for all."""
    notes: wb.Notes = ()


def slowest_fifth(log: wb.EventLog, hours: str | None, holidays: Collection[date]) -> str:
    """Return the condition that a case lasts longer than a round length which about a fifth of them exceed."""
    if not log.events.height or (timing := wb.Timing.if_timed(log, hours, holidays)) is None:
        raise wb.InputError(
            "The log has no times to tell the slow cases by. Give an `outcome`, such as 'has Reject'."
        )
    cases = timing.cases()
    lengths = wb.Survival.of(cases["age"].fill_null(cases["duration"]), cases["open"])
    low = lengths.within(1 - SLOWEST - 0.02) or lengths.median
    if low is None:
        raise wb.InputError(
            "Too many cases are open to tell the slow ones. Give an `outcome`, such as 'duration > 14d'."
        )
    if low == lengths.times[-1] and len(lengths.times) > 1:
        low = float(lengths.times[-2])  # Many share the longest duration.
    longer = lengths.times[lengths.times > low]
    high = max(lengths.within(1 - SLOWEST + 0.02) or 0, longer[0] if len(longer) else low + 1)
    unit, size = duration_unit(high, timing.in_working_hours)
    return (
        f"{conditions.word(log, 'duration')} > {roundest(low / size, float(high) / size):.10g}{_UNITS[unit]}"
    )


def base_of_outcome(
    arrays: EventArrays, outcome: conditions.Condition, verdict: conditions.Verdict, after: str | None
) -> Base:
    """Return the cases that an outcome concerns and that are decided."""
    applies, known = verdict.applies.to_numpy(), verdict.known.to_numpy()
    if (applies & known).all():
        decided = ""
    elif not outcome.text:
        decided = selecting_condition(arrays.log, outcome, applies & known)
    else:
        decided = (
            f"not pending({outcome.text})"
            if applies.all()
            else f"met({outcome.text}) or broken({outcome.text})"
        )
    if after is None:
        return _fair_base(arrays, applies, known, decided)
    reached = arrays.log.cases_with(arrays.log.is_among([after])).to_numpy()
    return _fair_base(arrays, applies & reached, known, f"has {conditions.quote(after)}", decided)


def choices_after(arrays: EventArrays, activity: str) -> tuple[Base, dict[str | None, tuple[str, Mask]]]:
    """Return the cases that went on from their first time at an activity, and the condition and cases of each way.

    The way None is that of the cases that ended there.
    """
    log, name = arrays.log, conditions.quote(activity)
    rows = first_of_cases(log, np.flatnonzero(log.is_among([activity]).to_numpy()))
    goes_on = (rows != NONE) & (rows + 1 < arrays.stop)
    following = np.where(goes_on, np.append(arrays.activity_of, 0)[rows + 1], NONE)
    measure = f"first({conditions.word(log, 'next activity')} of {name})"
    finished = conditions.word(log, "finished")
    ways: dict[str | None, tuple[str, Mask]] = {
        log.activities[code]: (conditions.equals(measure, [log.activities[code]]), following == code)
        for code in np.unique(following[goes_on])
    }
    if (ends := (rows != NONE) & ~goes_on & ~arrays.is_open).any():
        ways[None] = (f"has {name} and {measure} is missing and {finished}", ends)
    known = goes_on | ~arrays.is_open
    decided = "" if known[rows != NONE].all() else f"{finished} or {measure} is not missing"
    base = _fair_base(arrays, rows != NONE, known, f"has {name}", decided)
    return base, dict(sorted(ways.items(), key=lambda way: -(way[1][1] & base.cases).sum()))


def _fair_base(arrays: EventArrays, applies: Mask, known: Mask, *texts: str) -> Base:
    """Return the decided cases, but not those that started so lately that only the quick ones are decided."""
    cases = applies & known
    notes: wb.Notes = ()
    if (~applies).any():
        notes = (f"The question does not concern {(~applies).sum():,} of the log's {len(applies):,} cases.",)
    if pending := int((applies & ~known).sum()):
        notes += (f"{pending:,} open case(s) could still go either way, and count in no rate.",)
    if pending and (limit := _last_fair_start(arrays, applies, known)):
        old = f"{conditions.word(arrays.log, 'started')} <= {conditions.literal(limit)}"
        is_old = conditions.cases_where(arrays.log, old).to_numpy()
        if recent := int((cases & ~is_old).sum()):
            cases, texts = cases & is_old, (*texts, old)
            notes += (
                f"Nor do {recent:,} decided case(s) that started after {limit:%Y-%m-%d}: "
                "among such recent cases only the quick ones are decided, which would distort the rates.",
            )
    return Base(cases, conditions.all_of(*texts) if any(texts) else "", notes)


def _last_fair_start(arrays: EventArrays, applies: Mask, known: Mask) -> date | None:
    """Return the day or the time after which the share of undecided cases rises clearly above that of the oldest."""
    rows = np.flatnonzero(applies & ~np.isnan(arrays.case_start))
    if len(rows) < MIN_CASES:
        return None
    rows = rows[np.argsort(arrays.case_start[rows], kind="stable")]
    last = rows[fair_count(~known[rows], 0.05) - 1]
    if last == rows[-1]:
        return None
    earliest, limit = arrays.local(arrays.case_start[[rows[0], last]]).to_list()
    is_long = limit - earliest > timedelta(days=30)
    return cast(date, limit.date() - timedelta(days=1) if is_long else limit)
