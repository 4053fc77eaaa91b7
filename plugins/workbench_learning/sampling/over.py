"""Samplers that add rows until every class is as large as the largest."""

from collections.abc import Callable
from typing import cast

import numpy as np

from workbench_learning.data.features import Floats, Integers
from workbench_learning.sampling.sampler import Draw, Points, sampler

NEIGHBOURS = 5
BORDER_NEIGHBOURS = 10


@sampler
def random_over(points: Points, random: "np.random.Generator") -> Draw:
    """Repeat random rows."""
    lacking = enumerate(points.counts.max() - points.counts)
    copies = np.concatenate([random.choice(points.rows_of(label), count) for label, count in lacking])
    return Draw(origins=copies, towards=copies, shares=np.zeros(len(copies)))


@sampler
def smote(points: Points, random: "np.random.Generator") -> Draw:
    """Add rows between a row and one of its five nearest neighbours in its class (Chawla et al., 2002)."""
    return _interpolated(points, lambda rows: np.ones(len(rows)), random)


@sampler
def borderline_smote(points: Points, random: "np.random.Generator") -> Draw:
    """SMOTE from the rows of whose neighbours at least half, but not all, are foreign (Han et al., 2005)."""

    def in_danger(rows: Integers) -> Floats:
        foreign = _foreign_share(points, rows, BORDER_NEIGHBOURS)
        return ((foreign >= 0.5) & (foreign < 1)).astype(float)

    return _interpolated(points, in_danger, random)


@sampler
def adasyn(points: Points, random: "np.random.Generator") -> Draw:
    """SMOTE from each row in proportion to the share of its neighbours that are foreign (He et al., 2008)."""
    return _interpolated(points, lambda rows: _foreign_share(points, rows, NEIGHBOURS), random)


def _foreign_share(points: Points, rows: Integers, k: int) -> Floats:
    return cast(Floats, (points.classes[points.neighbours(rows, k)] != points.classes[rows, None]).mean(1))


def _interpolated(points: Points, weigh: Callable[[Integers], Floats], random: "np.random.Generator") -> Draw:
    """Return SMOTE's draw from weighted rows. Without a border all weigh alike, and a class of one row is copied."""
    origins, towards = [np.zeros(0, int)], [np.zeros(0, int)]
    for label, lacking in enumerate(points.counts.max() - points.counts):
        if lacking:
            rows = points.rows_of(label)
            weights = weigh(rows)
            chosen = random.choice(len(rows), lacking, p=weights / weights.sum() if np.ptp(weights) else None)
            near = points.neighbours(rows, NEIGHBOURS, among=rows) if len(rows) > 1 else rows[:, None]
            origins.append(rows[chosen])
            towards.append(near[chosen, random.integers(near.shape[1], size=lacking)])
    added = np.concatenate(origins)
    return Draw(origins=added, towards=np.concatenate(towards), shares=random.random(len(added)))
