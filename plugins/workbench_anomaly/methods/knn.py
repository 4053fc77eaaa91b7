"""Distance to the nearest normal patches."""

from dataclasses import dataclass

import numpy as np

from workbench_anomaly.detector import detector
from workbench_anomaly.methods.neighbours import nearest, without_copies
from workbench_anomaly.patches import Floats, Patches

NEIGHBOURS = 5
MAX_BANK = 30_000


@dataclass(frozen=True, eq=False)
class Neighbours:
    bank: Floats
    k: int

    def score(self, patches: Patches) -> Floats:
        distances: Floats = nearest(self.bank, patches.features, self.k)[0].mean(1)
        return distances


@detector
def knn(normal: Patches, random: np.random.Generator) -> Neighbours:
    """Score a patch by its mean distance to the five nearest normal ones (Angiulli and Pizzuti, 2002).

    At most 30,000 random normal patches are kept, so the time grows with the data and not with its square.
    """
    return Neighbours(without_copies(normal.sample(MAX_BANK, random), NEIGHBOURS), NEIGHBOURS)
