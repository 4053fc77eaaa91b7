"""The changes of a process: the shifts of its signals, gathered by when they happened."""

from dataclasses import dataclass

import numpy as np

import workbench as wb
from workbench_diagnose.changes.bins import MAX_BINS
from workbench_diagnose.changes.case_order import CaseOrder
from workbench_diagnose.changes.shifts import Shift, least_gain, shifts_of
from workbench_diagnose.changes.signals import SignalFactory

ALWAYS_LISTED, MAX_CHANGES = 4, 28
"""Between these ranks, the weight that it takes to be listed rises from nothing to that of the heaviest."""
MIN_EVIDENCE_FOR_SHAPE = 100
"""With less evidence than this, a sudden change cannot be told from a gradual one."""
UNDER_WAY = 200
"""How many cases are taken to be under way at once where no times tell."""


@dataclass(frozen=True, eq=False)
class Change:
    """Shifts that happened together. The first is the clearest, and dates the change."""

    shifts: list[Shift]

    @property
    def position(self) -> int:
        return self.shifts[0].position

    @property
    def evidence(self) -> float:
        return sum(shift.evidence for shift in self.shifts)

    @property
    def weight(self) -> float:
        return max(shift.weight for shift in self.shifts)


def find_changes(order: CaseOrder, factories: list[SignalFactory]) -> list[Change]:
    """Return all changes, the heaviest first.

    One change can reach a late step in cases that started before it, and an early step only in later ones. So shifts
    that coincide are gathered first, and then those that lie no further apart than cases are under way.
    """
    threshold, changes = least_gain(len(factories)), []
    for done, make_signal in enumerate(factories):
        wb.progress("Looking for changes", done, len(factories))
        changes += [Change([shift]) for shift in shifts_of(make_signal(), order, threshold)]
    if not changes:
        return []
    near, under_way = max(len(order) / MAX_BINS, 10), float(UNDER_WAY)
    if order.starts is not None:
        later = np.searchsorted(order.times, order.times + order.usual_duration)
        under_way = float(np.median(later - np.arange(len(order))))
    changes = _gathered(_gathered(changes, near), max(2 * near, min(under_way, len(order) / 15)))
    return sorted(changes, key=lambda change: -change.weight)


def _gathered(changes: list[Change], slack: float) -> list[Change]:
    """Return the changes with each added to the nearest clearer one that it may be a part of."""

    def rank(change: Change) -> tuple[bool, float]:
        return change.shifts[0].signal.kind == "duration", -change.evidence * change.weight

    kept: list[Change] = []
    for change in sorted(changes, key=rank):
        nearest = sorted(kept, key=lambda other: abs(other.position - change.position))
        whole = next((other for other in nearest if _is_part(change, other, slack)), None)
        if whole:
            whole.shifts.extend(change.shifts)
        else:
            kept.append(change)
    return kept


def _is_part(part: Change, whole: Change, slack: float) -> bool:
    """Tell whether one change may have happened with another. A sudden one is no part of a much longer trend."""
    own, other = part.shifts[0], whole.shifts[0]
    if any(shift.signal is own.signal and shift.rises != own.rises for shift in whole.shifts):
        return False
    if abs(own.position - other.position) <= slack:
        return True
    if not other.is_gradual and any(shift.signal is own.signal for shift in whole.shifts):
        return False
    covers = own.earliest - slack <= other.position <= own.latest + slack
    is_within = other.earliest <= own.position <= other.latest
    if own.signal.kind == "duration" or own.evidence < MIN_EVIDENCE_FOR_SHAPE:
        return covers or is_within
    lengths = [max(shift.latest - shift.earliest, slack) for shift in (own, other)]
    if covers and (not own.is_gradual or lengths[0] < 8 * lengths[1]):
        return True
    return is_within and lengths[1] < 8 * lengths[0]


def worth_listing(changes: list[Change]) -> list[Change]:
    """Return the heaviest of the changes, which come heaviest first, so that the list stays short enough to read."""
    return [
        change
        for rank, change in enumerate(changes, 1)
        if change.weight >= changes[0].weight * (rank - ALWAYS_LISTED) / (MAX_CHANGES - ALWAYS_LISTED)
    ]
