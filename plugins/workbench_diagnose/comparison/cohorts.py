"""The two groups of cases, and how to watch both for equally long."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np

import workbench as wb
from workbench import conditions
from workbench_diagnose.shared.arrays import EventArrays, Mask, Numbers, part_of
from workbench_diagnose.shared.counting import selecting_condition
from workbench_diagnose.shared.logs import has_times

TESTED_CASES = 6_000
"""So many cases of each cohort are enough to tell a difference that matters from chance."""


@dataclass(frozen=True, eq=False)
class Cohorts:
    """Two sets of cases with none in common."""

    cases: tuple[Mask, Mask]
    texts: tuple[str, str]
    """The conditions that select them."""
    given: tuple[conditions.Condition, ...]
    notes: wb.Notes


def read_cohorts(
    log: wb.EventLog,
    where: wb.Formula,
    against: wb.Formula | None,
    hours: str | None,
    holidays: Collection[date],
) -> Cohorts:
    """Return the cases of two conditions, or of one and the rest. Refuse an empty cohort."""
    given, cases, texts = [], [], []
    for option, formula in (("where", where), ("against", against)):
        if formula is not None:
            given.append(condition := conditions.read_condition(log, formula, hours, holidays))
            cases.append(holds := condition.verdict(log).holds.to_numpy())
            texts.append(selecting_condition(log, condition, holds))
            if not holds.any():
                raise wb.InputError(
                    f"No case meets `{option}` ({texts[-1][:80]}), so there is nothing to compare."
                )
    if against is None:
        if cases[0].all():
            raise wb.InputError(
                f"Every case meets `where` ({texts[0][:80]}), so none is left to compare them with."
            )
        return Cohorts((cases[0], ~cases[0]), (texts[0], f"not ({texts[0]})"), tuple(given), ())

    (first, second), shared = cases, cases[0] & cases[1]
    if (first == second).all():
        raise wb.InputError("`where` and `against` select the same cases, so there is nothing to compare.")
    if not shared.any():
        return Cohorts((first, second), (texts[0], texts[1]), tuple(given), ())
    # A cohort that lies within the other keeps its cases, and is compared with the rest of that.
    counted_in, sides = "neither cohort", []
    for own, other, name in ((0, 1, "A"), (1, 0, "B")):
        if (cases[own] == shared).all():
            counted_in = f"{name} alone"
            sides.append((shared, texts[own]))
        else:
            sides.append((cases[own] & ~shared, conditions.all_of(texts[own], f"not ({texts[other]})")))
    note = f"{shared.sum():,} case(s) meet both conditions, and count in {counted_in}."
    return Cohorts((sides[0][0], sides[1][0]), (sides[0][1], sides[1][1]), tuple(given), (note,))


@dataclass(frozen=True, eq=False)
class WatchedCases:
    """Some cases of both cohorts, as far as they are watched."""

    arrays: EventArrays
    is_first: Mask
    """Whether each case is of the first cohort."""
    watched: Numbers | None = None
    """Until when each is watched, if not until now."""

    @classmethod
    def of(cls, log: wb.EventLog, first: Mask, second: Mask) -> "WatchedCases":
        return cls(EventArrays(part_of(log, first | second)), first[first | second])

    @cached_property
    def sizes(self) -> tuple[int, int]:
        return int(self.is_first.sum()), int((~self.is_first).sum())

    @cached_property
    def is_seen(self) -> Mask:
        """Whether each event counts."""
        if self.watched is None:
            return np.ones(self.arrays.log.events.height, bool)
        is_later = self.arrays.ended > self.watched[self.arrays.case_of]
        return np.asarray(~is_later & ~self.arrays.log.is_running.to_numpy())

    @cached_property
    def is_open(self) -> Mask:
        """Whether each case is open when the watch ends."""
        if self.watched is None:
            return self.arrays.is_open
        return self.arrays.is_open | (self.arrays.case_end > self.watched)


def watched_alike(sample: WatchedCases, has_open: bool) -> WatchedCases:
    """Return the sample such that neither cohort is further along just for having started earlier.

    The cases of each cohort are ranked by the time from their start until now, and of two with the same rank both
    are watched for the shorter time. Where the process is the same, all that is seen of the two is then alike.
    """
    arrays, log, is_first = sample.arrays, sample.arrays.log, sample.is_first
    if log.now is None or not has_times(arrays.log):
        return WatchedCases.of(arrays.log, is_first & ~arrays.is_open, ~is_first & ~arrays.is_open)
    ages = log.now.timestamp() - arrays.case_start
    is_timed, watched = ~np.isnan(ages), np.full(len(ages), np.inf)
    for side in (is_first, ~is_first):
        own, other = np.flatnonzero(side & is_timed), np.sort(ages[~side & is_timed])
        if len(other):
            own = own[np.argsort(ages[own], kind="stable")]
            matched = other[((np.arange(len(own)) + 0.5) / len(own) * len(other)).astype(int)]
            watched[own] = arrays.case_start[own] + np.minimum(ages[own], matched) + 1e-3
    if has_open:
        return replace(sample, watched=watched)
    # A log without open cases may have been exported without them, so that of recent cases it has the quick ones only.
    in_time = ~(arrays.case_end > watched)
    return WatchedCases.of(arrays.log, is_first & in_time, ~is_first & in_time)
