"""Recognises the attributes that were filled in afterwards, though the log shows them from a case's start.

Nothing in a file proves that, so each test here looks for a trace that hindsight leaves and a cause does not.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench_diagnose.causes.steps import NEARLY_ALL, History, are_nearly_disjoint
from workbench_diagnose.shared.arrays import Mask, Numbers
from workbench_diagnose.shared.case_values import first_of_cases
from workbench_diagnose.shared.features import MIN_CASES, Feature
from workbench_diagnose.shared.significance import counts, evidence, phi

COPY = "Is nearly a copy of the outcome"
ENDING = "Tells how or when a case ended"
LENGTH = "Follows a case's duration or its number of events"
NAMED = "By its name or values, was filled in afterwards"
EFFECT = "Follows the outcome rather than leading to it"
ONE_SIDED = "Has a value only with the outcome, or only without"

MIN_SAMPLE, MAX_CLASSES = 4 * MIN_CASES, 30
"""The fewest cases on which a trace counts, and the most classes that could stand for endings or durations."""
LENGTH_CORRELATION, HINTED_CORRELATION = 0.92, 0.25
"""How closely an attribute must follow the length of a case, and how closely that or the outcome if its name hints."""
COPY_PHI, COPY_PHI_OF_SEVERAL = 0.75, 0.85
"""How like the outcome one value must be to be its copy, and several values together."""
COPY_ERRORS, FLAG_COPY_ERRORS = 0.04, 0.075
"""In what share of the cases on either side a copy may be wrong, and one that is yes or no."""
ENDING_AGREEMENT, PAIR_ENDING_AGREEMENT = 0.85, 0.95
"""How well an attribute must agree with how cases ended, and one of two values."""

_SURELY_LATER = re.compile(
    r"\b(final|outcome|actual|closed|closing|closure|ended|elapsed|resolution|end date|last phase)\b"
)
_PERHAPS_LATER = re.compile(
    r"\b(status|result|reason|decision|verdict|label|end|duration|costs?|spent|paid|late|overdue|met|[oi]n time"
    r"|(total|lead|cycle|throughput|processing|handling|waiting) ?(time|hours|days)|days (open|to)|events|steps"
    r"|delay(ed)?|breach(ed)?|violated|slow|resolved|completed|finished|escalat\w+|reminders?"
    r"|reject\w*|declined|refused|cancell?ed|approved|accepted)\b"
)
_BEFOREHAND = re.compile(r"\b(planned|estimated?|expected|requested|initial|previous|customer|marital)\b")
_FLAGS = {"true", "false", "yes", "no", "y", "n", "0", "1", "0.0", "1.0"}
_BLANKS = {"", "-", "none", "n/a", "na", "nil", "null", "0.0"}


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
        fits = phi(np.cumsum(class_hits[order]), np.cumsum(cases[order]), hits.sum(), len(hits))
        if fits.max() > best:
            best, chosen = float(fits.max()), np.isin(ascending, order[: fits.argmax() + 1])
    return chosen, best


@dataclass(frozen=True, eq=False)
class Hindsight:
    """What is known of the cases only in the end."""

    history: History
    late_steps: list[Mask]
    """The cases of each activity that was set aside, and does not come early."""
    is_choice: bool
    """A rule of the business may well settle a choice without exception, so being like it is no objection."""

    def objection(self, feature: Feature, *, from_the_start: bool) -> str:
        """Return why an attribute cannot be a cause, if it cannot. One that appears midway has a time to show."""
        hits = self.history.hits
        if self.is_choice and not from_the_start:
            return ""
        chosen, likeness = best_split(feature, hits)
        if not self.is_choice and _is_copy(feature, chosen, likeness, hits):
            return COPY
        if not self.is_choice and _is_one_sided(feature, hits):
            return ONE_SIDED
        finished = feature.is_present & ~self.history.arrays.is_open
        if self._correlation_with_length(
            feature, finished
        ) >= LENGTH_CORRELATION or self._splits_durations_into_bands(feature, finished):
            return LENGTH
        if not from_the_start:
            return ""
        if self._is_named_so(feature, likeness, finished):
            return NAMED
        return ENDING if self._tells_the_ending(feature) or self._tells_the_end_date(feature) else ""

    def _is_named_so(self, feature: Feature, likeness: float, finished: Mask) -> bool:
        """Tell whether the name says so, or the name or the values hint at it and the data bear that out."""
        name, hits = _words(feature.name), self.history.hits
        if _BEFOREHAND.search(name):
            return False
        if _SURELY_LATER.search(name):
            return True
        values = [_words(label) for label in feature.labels[:8] if isinstance(label, str)]
        if not _PERHAPS_LATER.search(" / ".join([name, *values])):
            return False
        if feature.kind != "range":
            return likeness > HINTED_CORRELATION
        # A cost that has accrued grows with the length of a case even among those with the same outcome.
        return likeness > 0.8 or any(
            self._correlation_with_length(feature, finished & side) > HINTED_CORRELATION
            for side in (hits, ~hits)
        )

    def _splits_durations_into_bands(self, feature: Feature, finished: Mask) -> bool:
        """Tell whether each of several classes has its own range of durations, and one ends where the next begins."""
        used = np.flatnonzero(np.bincount(feature.codes[finished]) >= MIN_CASES)
        if not 3 <= len(used) <= MAX_CLASSES or not self.history.is_timed:
            return False
        durations = self._lengths[0][0]
        low, high = np.array(
            sorted(
                np.quantile(durations[finished & (feature.codes == code)], [0.02, 0.98]).tolist()
                for code in used
            )
        ).T
        gaps = low[1:] - high[:-1]
        return bool((gaps > 0).all() and (gaps < 0.1 * (high[1:] - low[:-1])).any())

    def _correlation_with_length(self, feature: Feature, among: Mask) -> float:
        """Return how closely numbers follow the duration or the number of events of some cases."""
        arrays = self.history.arrays
        if feature.numbers is None or among.sum() < MIN_SAMPLE or len(feature.labels) < 2:
            return 0
        numbers = feature.numbers[among]
        if (numbers == arrays.log.lengths[among]).mean() > NEARLY_ALL:
            return 1
        if len(feature.labels) < 3:
            return 0
        fits = [
            max(
                _absolute_pearson(numbers, length[among]),
                _absolute_pearson(feature.codes[among], rank[among]),
            )
            for length, rank in self._lengths
        ]
        # A few levels may each have their own duration, as the classes of a service do.
        return max(fits) if len(feature.labels) >= 10 or max(fits) > 0.99 else min(max(fits), 0.9)

    @cached_property
    def _lengths(self) -> list[tuple[Numbers, Numbers]]:
        arrays = self.history.arrays
        lengths = np.nan_to_num(arrays.case_end - arrays.case_start), arrays.log.lengths
        return [(length, np.searchsorted(np.sort(length), length)) for length in lengths]

    @cached_property
    def _endings(self) -> list[Numbers]:
        """Some ways to class the cases by how they ended: by their last activity, or their last that not all have."""
        arrays = self.history.arrays
        common = [step.activity for step in self.history.steps if step.cases.mean() > NEARLY_ALL]
        endings = []
        for rows in (np.arange(len(arrays.case_of)), np.flatnonzero(~arrays.log.is_among(common).to_numpy())):
            last = first_of_cases(arrays.log, rows[::-1])
            is_late = (last >= 0) & ~self.history.is_before(last)
            ending = np.where(is_late, np.append(arrays.activity_of, 0)[last] + 2, 1)
            endings.append(np.where(arrays.is_open, 0, ending))
        return endings

    def _tells_the_ending(self, feature: Feature) -> bool:
        """Tell whether its classes match how the cases ended.

        A kind of case may well settle which way it goes at a choice, so there two values are no objection.
        """
        if feature.kind == "range" or len(feature.labels) > MAX_CLASSES:
            return False
        is_pair = len(feature.labels) <= 2
        endings = [self.history.arrays.is_open]
        if not (self.is_choice and is_pair):
            endings.append(self._endings[0])
        if not self.is_choice:
            endings += [self._endings[1], *self.late_steps[:20]]
        least = PAIR_ENDING_AGREEMENT if is_pair else ENDING_AGREEMENT
        return any(_agreement(feature.codes, ending) >= least for ending in endings)

    def _tells_the_end_date(self, feature: Feature) -> bool:
        """Tell whether the cases of a class end at about one time, and more so than they start at one."""
        arrays = self.history.arrays
        among = feature.is_present & ~np.isnan(arrays.case_end) & ~arrays.is_open
        if among.sum() < MIN_SAMPLE:
            return False
        codes = feature.codes[among]

        def scatter(times: Numbers) -> float:
            means = np.bincount(codes, times) / np.maximum(np.bincount(codes), 1)
            return float((times - means[codes]).var())

        ends = arrays.case_end[among]
        return scatter(ends) < min(0.2 * ends.var(), 0.9 * scatter(arrays.case_start[among]))


def _is_flag(feature: Feature) -> bool:
    return {str(label).lower() for label in feature.labels} <= _FLAGS


def _is_copy(feature: Feature, chosen: Mask, likeness: float, hits: Mask) -> bool:
    """Tell whether an attribute is the outcome but for a few errors.

    A copy has one value for the cases without the outcome. One region among several, or an amount above a limit, can
    be as like the outcome and is none.
    """
    is_used = np.bincount(feature.codes, minlength=feature.size) >= MIN_CASES
    if likeness < COPY_PHI or (is_used & ~chosen).sum() > 1:
        return False
    if (is_used & chosen).sum() > 1:
        return likeness >= COPY_PHI_OF_SEVERAL
    is_wrong = chosen[feature.codes] != hits
    errors = max(is_wrong[hits].mean(), is_wrong[~hits].mean())
    return bool(
        errors <= (FLAG_COPY_ERRORS if _is_flag(feature) or len(feature.labels) == 1 else COPY_ERRORS)
    )


def _is_one_sided(feature: Feature, hits: Mask) -> bool:
    """Tell whether an attribute is missing, blank or 0 for nearly all cases with the outcome, or all without."""
    is_blank = np.arange(feature.size) == 0
    if feature.kind != "range" and len(feature.labels) > 2:
        is_blank[1 : len(feature.labels) + 1] = [str(label).lower() in _BLANKS for label in feature.labels]
    is_filled = ~is_blank[feature.codes]
    if feature.kind == "range":
        is_filled &= feature.numbers != 0
    return are_nearly_disjoint(is_filled, hits) or are_nearly_disjoint(is_filled, ~hits)


def is_effect(suspect: Mask, cause: Mask, hits: Mask) -> bool:
    """Tell whether a known cause bears on a suspect only by way of the outcome, which makes the suspect its effect."""

    def link(first: Mask, second: Mask, given: Mask) -> float:
        return sum(abs(float(evidence(*counts(first, second, side)))) for side in (given, ~given))

    beside_outcome, beside_suspect = link(cause, suspect, hits), link(cause, hits, suspect)
    is_linked = evidence(*counts(cause, suspect)) > 10
    return bool(is_linked and beside_outcome < 6 and beside_suspect > beside_outcome + 3)


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower()


def _absolute_pearson(first: Numbers, second: Numbers) -> float:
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
