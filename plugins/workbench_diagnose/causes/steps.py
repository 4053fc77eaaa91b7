"""Which activities come early enough to explain an outcome, and which only show it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench import conditions
from workbench_diagnose.shared.arrays import EventArrays, Mask, Numbers
from workbench_diagnose.shared.case_values import NONE, first_of_cases
from workbench_diagnose.shared.features import MIN_CASES, Feature
from workbench_diagnose.shared.logs import has_times
from workbench_diagnose.shared.significance import counts, evidence

MAX_ACTIVITIES = 100
"""So many of the commonest are tried."""
MOSTLY, NEARLY_ALL = 0.8, 0.9
LATE = "Recorded at or after the outcome"
SYMPTOM = "Shows only that a case has lasted long"
BRANCH = "Belongs to the outcome or to its alternative"
NEEDED = "Lies on the only way to the outcome"


@dataclass(frozen=True, eq=False)
class Step:
    """The first or the second time that each case has an activity."""

    activity: str
    rows: Numbers
    is_repeat: bool = False

    @cached_property
    def cases(self) -> Mask:
        return np.asarray(self.rows != NONE)


def steps_of(arrays: EventArrays) -> list[Step]:
    """Return the steps that enough cases have, the commonest first."""
    steps = []
    sizes = np.bincount(arrays.activity_of, minlength=len(arrays.activities))
    for code in np.argsort(-sizes, kind="stable")[:MAX_ACTIVITIES]:
        rows, name = np.flatnonzero(arrays.activity_of == code), arrays.activities[code]
        first = first_of_cases(arrays.log, rows)
        second = first_of_cases(arrays.log, rows[rows != first[arrays.case_of[rows]]])
        steps += [Step(name, first), Step(name, second, is_repeat=True)]
    return sorted(
        (step for step in steps if step.cases.sum() >= MIN_CASES), key=lambda step: -step.cases.sum()
    )


def is_branch(step: Step, hits: Mask) -> bool:
    """Tell whether next to all cases of a step have the outcome, or next to none: 'Prepare refusal', or 'Accept'."""
    return are_nearly_disjoint(step.cases, hits) or are_nearly_disjoint(step.cases, ~hits)


def is_needed(step: Step, hits: Mask) -> bool:
    """Tell whether next to no case has the outcome without a step."""
    return are_nearly_disjoint(~step.cases, hits)


def are_nearly_disjoint(first: Mask, second: Mask) -> bool:
    """Tell whether two sets have next to no case in common, where chance would give them several."""
    expected = first.sum() * second.mean()
    return bool(expected >= MIN_CASES and (first & second).sum() <= 0.05 * expected)


@dataclass(frozen=True, eq=False)
class History:
    """The cases' events, with the point at which each one's outcome was decided."""

    arrays: EventArrays
    hits: Mask
    steps: list[Step]
    deciding: Numbers
    """The row of the event that decided it."""
    overdue: Numbers
    """The row of the first event that came after time had decided it."""
    is_timed: bool = False
    """Whether the outcome is a matter of time."""

    def is_before(self, rows: Numbers, *, awaited: bool = False) -> Mask:
        """Tell for each case whether an event came before the decision or, if `awaited`, was at least next in turn."""
        is_early = (rows < self.deciding) & (rows < self.overdue + awaited)
        return np.asarray((rows != NONE) & (is_early | (rows == self.arrays.first)))

    def is_mostly_before(self, rows: Numbers, *, awaited: bool = False) -> bool:
        """Tell whether that is the rule, both in the cases with the outcome and in those without."""
        is_before, sides = self.is_before(rows, awaited=awaited), (self.hits, ~self.hits)
        return all((is_before & side).sum() >= MOSTLY * ((rows != NONE) & side).sum() for side in sides)

    def matters(self, cases: Mask) -> bool:
        """Tell whether the rate of some cases differs enough from the others' to ask why."""
        return bool(abs(evidence(*counts(cases, self.hits))) > 2)

    def objection(self, step: Step) -> str:
        """Return why having a step cannot be a cause, if it cannot."""
        is_loop = self._is_loop(step)
        if not self.is_mostly_before(step.rows, awaited=is_loop):
            return LATE
        opens_cases = (step.rows == self.arrays.first)[step.cases].mean() > MOSTLY
        if opens_cases or not has_times(self.arrays.log) or not self.matters(step.cases):
            return ""
        if not is_loop and self._is_on_a_timer(step):
            return SYMPTOM
        if self.is_timed and self._is_explained_by_age(step, is_loop):
            return SYMPTOM
        return ""

    def comes_early(self, step: Step) -> bool:
        """Tell whether a step usually comes at an age that most of the cases without it reach too."""
        arrays = self.arrays
        age = np.median((arrays.begun[step.rows] - arrays.case_start)[step.cases])
        return bool(((arrays.case_end - arrays.case_start)[~step.cases] > age).mean() > MOSTLY)

    def feature(self, step: Step) -> Feature:
        """Return whether each case has a step. Lacking it counts only if cases go on to a common step either way."""
        name = conditions.quote(step.activity)
        can_be_skipped = not step.is_repeat and any(
            (step.rows < later.rows)[step.cases].mean() > NEARLY_ALL for later in self._milestones
        )
        present = f"count({name}) >= 2" if step.is_repeat else f"has {name}"
        labels = (f"has no {name}" if can_be_skipped else "", present)
        return Feature(step.activity, present, "step", labels, step.cases.astype(np.int16) + 1)

    def before(self, step: Step, point: Step) -> Feature | None:
        """Return whether each case had an activity before another. Of a repeat, no condition can say so."""
        if step.is_repeat:
            return None
        text = f"{conditions.quote(step.activity)} before {conditions.quote(point.activity)}"
        came_before = step.cases & (step.rows < point.rows)
        return Feature(step.activity, text, "step", (f"not {text}", text), came_before.astype(np.int16) + 1)

    @cached_property
    def _milestones(self) -> list[Step]:
        """The steps that nearly all cases reach undecided, whatever their outcome."""
        reached = ((step, self.is_before(step.rows, awaited=True)) for step in self.steps)
        return [
            step
            for step, cases in reached
            if min(cases[self.hits].mean(), cases[~self.hits].mean()) > NEARLY_ALL
        ]

    def _is_loop(self, step: Step) -> bool:
        """Tell whether a step sends cases back to the one before it. That was settled there, however long it takes."""
        arrays, rows = self.arrays, step.rows[step.cases]
        rows = rows[(rows > arrays.first[step.cases]) & (rows + 1 < arrays.stop[step.cases])]
        goes_back = arrays.activity_of[rows - 1] == arrays.activity_of[rows + 1]
        return not step.is_repeat and bool(goes_back.sum() > MOSTLY * step.cases.sum())

    def _is_explained_by_age(self, step: Step, is_loop: bool) -> bool:
        """Tell whether cases that lasted as long without a step fare much the same: a comparison within risk sets."""
        arrays = self.arrays
        moment = arrays.ended[step.rows - 1] if is_loop else arrays.begun[step.rows]
        decided = arrays.ended[np.minimum(self.deciding, arrays.stop - 1)]
        age = np.nan_to_num(np.where(step.cases, moment, decided) - arrays.case_start)
        order = np.argsort(age, kind="stable")
        younger = np.searchsorted(age[order], age[step.cases] - 1e-3)
        peer_hits = self.hits.sum() - np.append(0, np.cumsum(self.hits[order]))[younger]
        own, expected = self.hits[step.cases], peer_hits / (len(age) - younger)
        plain = own.sum() - len(own) * self.hits.mean()
        excess = (own - expected).sum() * np.sign(plain)
        error = np.sqrt((expected * (1 - expected)).sum())
        return bool(excess < max(abs(plain) / 3, 2 * error))

    def _is_on_a_timer(self, step: Step) -> bool:
        """Tell whether a step comes at a set time unless the awaited one has come by then, as a reminder does."""
        arrays, rows = self.arrays, step.rows[step.cases]
        inner = rows[rows > arrays.first[step.cases]]
        if len(inner) < MIN_CASES:
            return False
        previous = np.bincount(arrays.activity_of[inner - 1]).argmax()
        there = first_of_cases(arrays.log, np.flatnonzero(arrays.activity_of == previous))
        others = (there + 1)[~step.cases & (there != NONE) & (there + 1 < arrays.stop)]
        if len(others) < MIN_CASES:
            return False
        for own, awaited in (
            [arrays.begun[events] - arrays.ended[events - 1] for events in (inner, others)],
            [arrays.begun[events] - arrays.case_start[arrays.case_of[events]] for events in (inner, others)],
        ):
            limit, usual = np.quantile(np.nan_to_num(own), [0.05, 0.5])
            middle, longest = np.quantile(np.nan_to_num(awaited), [0.5, 0.99])
            if usual < 1.2 * limit and middle < 0.8 * limit < longest < usual:
                return True
        return False
