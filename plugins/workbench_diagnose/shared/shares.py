"""How sure a share is, and whether it differs from that of the rest by more than chance would make it."""

from dataclasses import dataclass
from functools import cache
from math import log, sqrt
from statistics import NormalDist
from typing import Literal

from workbench_diagnose.shared.significance import FALSE_ALARMS_IN_GROUPS

Direction = Literal["higher", "lower"]

Z = NormalDist().inv_cdf(0.975)
MAX_UNDECIDED = 0.1
"""With more of its cases undecided, a period has no rate yet: those that are decided first are not like the others."""


@dataclass(frozen=True)
class Share:
    value: float
    size: float
    """How many independent observations it is worth."""
    rows: float
    """How many it stands for."""
    undecided: float = 0.0
    """The share of the cases concerned that it leaves out."""


def rate_of(hits: float, decided: float, pending: float = 0, independence: float = 1) -> Share:
    """Return the share of some hits among the decided."""
    return Share(hits / decided, decided * independence, decided, pending / (decided + pending))


def unconcerned(others: int, cases: int) -> str:
    """Return the sentence to add to a rate that does not concern a good part of the cases."""
    return f" It does not concern {others:,} of the {cases:,} cases." if others > cases / 5 else ""


def wilson_interval(share: Share) -> tuple[float, float]:
    """Return Wilson's 95% interval, wide enough for the undecided cases to go either way.

    >>> [round(bound, 4) for bound in wilson_interval(rate_of(81, 263))]
    [0.2553, 0.3662]
    """
    size, least = share.size / (1 - share.undecided), share.value * (1 - share.undecided)

    def bound(rate: float, sign: int) -> float:
        spread = Z * sqrt(max(rate * (1 - rate), 0) / size + (Z / size) ** 2 / 4)
        return (rate + Z**2 / size / 2 + sign * spread) / (1 + Z**2 / size)

    low = bound(least, -1) if share.value > 0 else 0.0
    high = bound(least + share.undecided, 1) if share.value < 1 else 1.0
    return low, high


def differs(group: Share, whole: Share, groups: int) -> Direction | None:
    """Return how one of so many groups differs from the rest of the whole, if it does beyond chance.

    That is the G-test with Yates' and Bonferroni's corrections. A gap counts only as far as it exceeds the gap in
    undecided cases, which could explain it.
    """
    rows = whole.rows - group.rows
    if rows <= 0 or not group.size:
        return None
    rest = min(max((whole.value * whole.rows - group.value * group.rows) / rows, 0), 1)
    rest_size = rows * whole.size / whole.rows
    concerned = whole.rows / (1 - whole.undecided) - group.rows / (1 - group.undecided)
    slack = abs(group.undecided - (1 - rows / concerned))
    gap = abs(group.value - rest) - slack - (1 / group.size + 1 / rest_size) / 2
    if gap <= 0:
        return None
    gap *= 1 if group.value > rest else -1
    weight = group.size / (group.size + rest_size)
    pooled = weight * group.value + (1 - weight) * rest
    evidence = group.size * _divergence(pooled + gap * (1 - weight), pooled)
    evidence += rest_size * _divergence(pooled - gap * weight, pooled)
    if 2 * evidence <= _threshold(groups):
        return None
    return "higher" if gap > 0 else "lower"


def _divergence(seen: float, expected: float) -> float:
    return sum(
        one * log(one / other) for one, other in ((seen, expected), (1 - seen, 1 - expected)) if one > 0
    )


@cache
def _threshold(groups: int) -> float:
    return NormalDist().inv_cdf(FALSE_ALARMS_IN_GROUPS / 2 / groups) ** 2
