"""A sampler."""

import numpy as np

import workbench as wb
from workbench_learning import Draw, Points, sampler


@sampler
def near_miss(points: Points, random: np.random.Generator) -> Draw:
    """Of each class, keep as many rows as the rarest has: those nearest to it (Mani and Zhang, 2003)."""
    rare = points.coordinates[points.rows_of(points.minority)]
    order = np.argsort(wb.nearest(rare, points.coordinates, 3)[0].mean(1))
    surplus = [order[points.classes[order] == label][len(rare) :] for label in range(len(points.counts))]
    return Draw(dropped=np.concatenate(surplus))
