"""SPADE: the nearest normal samples, then the corresponding patches."""

from dataclasses import dataclass

import numpy as np

from workbench import nearest, stored
from workbench_anomaly.detector import Scores, detector
from workbench_anomaly.patches import Floats, Patches

MAX_NEIGHBOURS = 50
MAX_PATCHES = 60_000


@stored("workbench_anomaly.Gallery")
@dataclass(frozen=True, eq=False)
class Gallery:
    normal: Patches
    k: int

    def score(self, patches: Patches) -> Scores:
        distances, samples = nearest(_pooled(self.normal), _pooled(patches), self.k)
        if len(patches) == patches.owners:
            return Scores(distances[:, 0], distances.mean(1))
        gallery = np.split(self.normal.features, self.normal.starts[1:])
        correspondences = [
            nearest(np.concatenate([gallery[sample] for sample in similar]), queries)[0][:, 0]
            for queries, similar in zip(np.split(patches.features, patches.starts[1:]), samples, strict=True)
        ]
        return Scores(np.concatenate(correspondences), distances.mean(1))


@detector
def spade(normal: Patches, random: "np.random.Generator") -> Gallery:
    """Score a sample by its mean distance to the K nearest normal ones (Cohen and Hoshen, 2020).

    A sample is the mean of its patches. Each patch is then scored by the nearest patch of those K samples, which
    points at the event or the square. K is the paper's 50, or a twentieth of the samples if that is less. A row or
    a moment of a signal is a single patch, so there this is `knn` with a larger k.
    """
    kept = normal.at_most(MAX_PATCHES, random)
    return Gallery(kept, min(MAX_NEIGHBOURS, 1 + kept.owners // 20))


def _pooled(patches: Patches) -> Floats:
    """Return the mean of each owner's patches."""
    sums: Floats = np.add.reduceat(patches.features, patches.starts)
    return sums / patches.sizes[:, None].astype(sums.dtype)
