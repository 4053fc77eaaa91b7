"""What a change consists of: the figures before and after it, and how a sentence tells them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np

from workbench.toolkit import format_figure
from workbench_diagnose.changes.case_order import CaseOrder
from workbench_diagnose.changes.grouping import Change
from workbench_diagnose.changes.shifts import Shift, is_large
from workbench_diagnose.changes.signals import Signal

MAX_DETAILS = 5
MAX_COURSE_POINTS, MIN_POINT = 80, 15
"""How many points a figure's course has, and how many cases each stands for."""
ACTIVITY_PREFERENCE = 1.2
"""On near ties an activity goes before the paths that came or went with it, and the exception before the rule."""


@dataclass(frozen=True, eq=False)
class Detail:
    signal: Signal
    before: float
    after: float
    weight: float

    @property
    def is_time(self) -> bool:
        return self.signal.kind in ("wait", "work", "duration")

    def adds_to(self, main: "Detail") -> bool:
        """Tell whether it is of the other sort than the main detail, and heavy enough to be told with it."""
        return (
            self.is_time != main.is_time and self.weight >= main.weight / 4 and self.signal.kind != "duration"
        )

    def __str__(self) -> str:
        before, after = (format_figure(value, self.signal.role) for value in (self.before, self.after))
        return f"{self.signal.name} {'rose' if self.after > self.before else 'fell'} from {before} to {after}"


def details_of(change: Change, sides: tuple[int, int, int]) -> list[Detail]:
    """Return a change's main figures among the cases before and after it, which `sides` bounds.

    The heaviest comes first, and then the heaviest of the other sort: of the order of work, or of time.
    """

    def weight(shift: Shift) -> float:
        if shift.signal.kind != "activity":
            return shift.weight
        return float(shift.weight * ACTIVITY_PREFERENCE ** (2 - shift.signal.scores.mean()))

    details: dict[Signal, Detail] = {}
    for shift in sorted(change.shifts, key=weight, reverse=True):
        first, cut, stop = np.searchsorted(shift.signal.positions, sides).tolist()
        if is_large(shift.signal, first, cut, stop):
            detail = Detail(
                shift.signal, shift.signal.figure(first, cut), shift.signal.figure(cut, stop), shift.weight
            )
            if (detail.after > detail.before) == shift.rises:
                details.setdefault(shift.signal, detail)
    clearest = change.shifts[0]
    heaviest, *rest = list(details.values()) or [Detail(clearest.signal, clearest.before, clearest.after, 0)]
    other = [detail for detail in rest if detail.adds_to(heaviest)][:1]
    return list(dict.fromkeys([heaviest, *other, *rest]))[:MAX_DETAILS]


def sentence(moment: str, details: list[Detail]) -> str:
    """Return what changed, in one or two figures."""
    first, *others = details
    also = [f", and {other}" for other in others[:1] if other.adds_to(first)]
    return f"{moment}, {first}{''.join(also)}."


def moment_of(order: CaseOrder, shift: Shift) -> str:
    """Return when a shift happened, as a sentence begins. It is no more exact than the log can tell."""
    places = shift.earliest, shift.position, shift.latest
    if order.starts is None:
        if shift.is_gradual:
            return f"Gradually, between cases {places[0] + 1:,} and {places[2] + 1:,} of the file"
        return f"After the first {shift.position:,} cases"
    earliest, time, latest = (order.starts[place] for place in places)
    is_short = order.starts[-1] - order.starts[0] < timedelta(days=14)

    def spelled(moment: datetime) -> str:
        if latest - earliest > timedelta(days=62 if shift.is_gradual else 31):
            return f"{moment:%B %Y}"
        day = f"{moment.day} {moment:%B %Y}"
        return f"{day} at {moment:%H:%M}" if latest - earliest < timedelta(days=2) and is_short else day

    if shift.is_gradual and spelled(earliest) != spelled(latest):
        return f"Gradually, between {spelled(earliest)} and {spelled(latest)}"
    return f"From {spelled(time)}"


def course(signal: Signal) -> list[tuple[int, float]]:
    """Return a signal's figure in equal groups of its cases, each at the position of its middle one."""
    count = len(signal.values)
    edges = np.linspace(0, count, min(MAX_COURSE_POINTS, count // MIN_POINT) + 1).astype(int).tolist()
    return [
        (int(signal.positions[(low + high) // 2]), signal.figure(low, high)) for low, high in pairwise(edges)
    ]
