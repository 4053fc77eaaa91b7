"""Distance to the nearest normal patches."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from workbench import nearest, stored
from workbench_anomaly.detector import detector
from workbench_anomaly.patches import Floats, Patches

NEIGHBOURS = 5
MAX_BANK = 30_000


@stored("workbench_anomaly.Neighbours")
@dataclass(frozen=True, eq=False)
class Neighbours:
    bank: Floats
    k: int

    def score(self, patches: Patches) -> Floats:
        return cast(Floats, nearest(self.bank, patches.features, self.k)[0].mean(1))


@detector
def knn(normal: Patches, random: "np.random.Generator") -> Neighbours:
    """Score a patch by its mean distance to the five nearest normal ones (Angiulli and Pizzuti, 2002).

    At most 30,000 random normal patches are kept, so the time grows with the data and not with its square.
    """
    return Neighbours(without_copies(normal.sample(MAX_BANK, random), NEIGHBOURS), NEIGHBOURS)


def without_copies(features: Floats, most: int) -> Floats:
    """Keep at most so many of each vector. More cannot change the nearest `most`, and they slow a tree down."""
    keys = features @ np.sin(np.arange(1, features.shape[1] + 1))
    order = np.argsort(keys, kind="stable")
    surplus = order[most:][keys[order[most:]] == keys[order[:-most]]]
    return np.delete(features, surplus, 0)
