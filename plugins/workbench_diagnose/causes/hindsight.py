"""Recognises the attributes that were filled in afterwards, though the log shows them from a case's start.

Nothing in a file proves that, so each test here looks for a trace that hindsight leaves and a cause does not.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench_diagnose.causes.chance import Mask, Numbers, correlation, counts, evidence
from workbench_diagnose.causes.features import MIN_CASES, Feature, first_of_cases
from workbench_diagnose.causes.steps import History

COPY = "Is nearly a copy of the outcome"
ENDING = "Tells how or when a case ended"
LENGTH = "Follows a case's duration or its number of events"
NAMED = "By its name or values, was filled in afterwards"
EFFECT = "Follows the outcome rather than leading to it"
ONE_SIDED = "Has a value only with the outcome, or only without"

_SURELY_LATER = re.compile(
    r"\b(final|outcome|actual|closed|closing|closure|ended|elapsed|resolution|end date|last phase)\b"
)
_PERHAPS_LATER = re.compile(
    r"\b(status|result|reason|decision|verdict|label|end|duration|(lead|cycle|throughput) ?time|costs?|spent|paid"
    r"|late|overdue|on time|delay(ed)?|breach(ed)?|violated|slow|resolved|completed|finished|escalat\w+|reminders?"
    r"|reject\w*|declined|refused|cancel\w*|approved|accepted)\b"
)
_FLAGS = {"true", "false", "yes", "no", "y", "n", "0", "1", "0.0", "1.0"}


def best_split(feature: Feature, hits: Mask) -> tuple[Mask, float]:
    """Return the classes that come closest to selecting the hits, and their correlation with them."""
    class_hits, cases = feature.tally(hits)
    rate = hits.mean()
    by_rate = np.argsort(-(class_hits + rate) / (cases + 1), kind="stable")
    ascending = np.arange(feature.size)
    orders = [by_rate] if feature.kind == "category" else [ascending, ascending[::-1], np.roll(ascending, -1)]
    orders += [order[::-1] for order in orders[2:]]
    best, chosen = 0.0, np.zeros(feature.size, bool)
    for order in orders:
        fits = correlation(np.cumsum(class_hits[order]), np.cumsum(cases[order]), hits.sum(), len(hits))
        if fits.max() > best:
            best, chosen = float(fits.max()), np.isin(ascending, order[: fits.argmax() + 1])
    return chosen, best


@dataclass(frozen=True, eq=False)
class Hindsight:
    """What is known of the cases only in the end."""

    history: History
    late_steps: list[Mask]
    """The cases of each activity that was set aside."""
    is_choice: bool
    """A rule of the business may well settle a choice without exception, so being like it is no objection."""

    def objection(self, feature: Feature, *, from_the_start: bool) -> str:
        """Return why an attribute cannot be a cause, if it cannot. One that appears midway has a time to show."""
        hits = self.history.hits
        if self.is_choice and not from_the_start:
            return ""
        chosen, likeness = best_split(feature, hits)
        if not self.is_choice and likeness >= _most_likeness(feature, chosen):
            return COPY
        present = feature.is_present
        if len(feature.labels) > 1 and min(hits[present].sum(), (~hits)[present].sum()) == 0:
            return ONE_SIDED if self.history.matters(present) else ""
        following = self._following_length(feature)
        if following >= 0.92:
            return LENGTH
        if not from_the_start:
            return ""
        name = _words(feature.name)
        values = " / ".join(_words(label) for label in feature.labels[:8] if isinstance(label, str))
        if _SURELY_LATER.search(name) or (
            _PERHAPS_LATER.search(f"{name} / {values}") and max(likeness, following) > 0.25
        ):
            return NAMED
        return ENDING if self._tells_the_ending(feature) or self._tells_the_end_date(feature) else ""

    def _following_length(self, feature: Feature) -> float:
        """Return how closely numbers follow the duration or the number of events of the finished cases."""
        line = self.history.line
        among = feature.is_present & ~line.is_open
        if feature.numbers is None or among.sum() < 4 * MIN_CASES or len(feature.labels) < 2:
            return 0
        numbers = feature.numbers[among]
        if (numbers == line.log.lengths[among]).mean() > 0.9:
            return 1
        if len(feature.labels) < 3:
            return 0
        fits = [
            max(_correlation(numbers, length[among]), _correlation(feature.codes[among], rank[among]))
            for length, rank in self._lengths
        ]
        # A few levels may each have their own duration, as the classes of a service do.
        return max(fits) if len(feature.labels) >= 10 or max(fits) > 0.99 else min(max(fits), 0.9)

    @cached_property
    def _lengths(self) -> list[tuple[Numbers, Numbers]]:
        line = self.history.line
        lengths = np.nan_to_num(line.case_end - line.case_start), line.log.lengths
        return [(length, np.searchsorted(np.sort(length), length)) for length in lengths]

    @cached_property
    def _endings(self) -> list[Numbers]:
        """Some ways to class the cases by how they ended: by their last activity, or their last that not all have."""
        line = self.history.line
        common = [step.activity for step in self.history.steps if step.cases.mean() > 0.9]
        endings = []
        for rows in (np.arange(len(line.case_of)), np.flatnonzero(~line.log.is_among(common).to_numpy())):
            last = first_of_cases(line.log, rows[::-1])
            is_late = (last >= 0) & ~self.history.is_before(last)
            ending = np.where(is_late, np.append(line.activity_of, 0)[last] + 2, 1)
            endings.append(np.where(line.is_open, 0, ending))
        return [*endings, line.is_open, *self.late_steps[:20]]

    def _tells_the_ending(self, feature: Feature) -> bool:
        if feature.kind == "range" or len(feature.labels) > 30:
            return False
        least = 0.93 if len(feature.labels) <= 2 else 0.85
        return any(_agreement(feature.codes, ending) >= least for ending in self._endings)

    def _tells_the_end_date(self, feature: Feature) -> bool:
        """Tell whether the cases of a class end at about one time, and more so than they start at one."""
        line = self.history.line
        among = feature.is_present & ~np.isnan(line.case_end) & ~line.is_open
        if among.sum() < 4 * MIN_CASES:
            return False
        codes = feature.codes[among]

        def scatter(times: Numbers) -> float:
            means = np.bincount(codes, times) / np.maximum(np.bincount(codes), 1)
            return float((times - means[codes]).var())

        ends = line.case_end[among]
        return scatter(ends) < min(0.2 * ends.var(), 0.9 * scatter(line.case_start[among]))


def _most_likeness(feature: Feature, chosen: Mask) -> float:
    """Return from which likeness to the outcome an attribute counts as a copy.

    A copy has one value for the cases without the outcome, or a zero or a gap on either side. One region among
    several, or an amount above a limit, can be as alike and is none.
    """
    is_used = np.bincount(feature.codes, minlength=feature.size) >= MIN_CASES
    inside, outside = np.flatnonzero(chosen & is_used), np.flatnonzero(~chosen & is_used)
    if len(inside) == len(outside) == 1 and feature.is_present.all():
        return 0.85 if {str(label).lower() for label in feature.labels} <= _FLAGS else 0.9
    is_blank = len(inside) == 1 and (
        inside[0] == 0 or (feature.numbers is not None and feature.labels[0] == 0 == inside[0] - 1)
    )
    return 0.85 if len(outside) == 1 or is_blank else np.inf


def is_effect(suspect: Mask, cause: Mask, hits: Mask) -> bool:
    """Tell whether a known cause bears on a suspect only by way of the outcome, which makes the suspect its effect."""

    def link(first: Mask, second: Mask, given: Mask) -> float:
        return sum(abs(float(evidence(*counts(first, second, side)))) for side in (given, ~given))

    beside_outcome, beside_suspect = link(cause, suspect, hits), link(cause, hits, suspect)
    is_linked = evidence(*counts(cause, suspect)) > 10
    return bool(is_linked and beside_outcome < 6 and beside_suspect > beside_outcome + 3)


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower()


def _correlation(first: Numbers, second: Numbers) -> float:
    first, second = first - first.mean(), second - second.mean()
    spread = float(np.sqrt((first @ first) * (second @ second)))
    return abs(float(first @ second)) / spread if spread else 0.0


def _agreement(first: Numbers, second: Numbers) -> float:
    """Return how well each of two classings tells the other: the lesser of Goodman and Kruskal's lambdas."""
    width = int(second.max()) + 1
    table = np.bincount(first.astype(int) * width + second, minlength=(int(first.max()) + 1) * width).reshape(
        -1, width
    )
    lambdas = []
    for side in (table, table.T):
        blind_errors = len(first) - side.sum(axis=0).max()
        lambdas.append(
            1 - (len(first) - side.max(axis=1).sum()) / blind_errors if blind_errors >= MIN_CASES else 0
        )
    return float(min(lambdas))
