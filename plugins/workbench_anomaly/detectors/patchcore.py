"""PatchCore: a coreset of locally aware patches."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from workbench import nearest, stored
from workbench_anomaly.detector import Scores, detector
from workbench_anomaly.detectors.knn import without_copies
from workbench_anomaly.patches import Floats, Integers, Patches

MAX_CANDIDATES = 40_000
CORESET_SHARE = 0.1
MIN_CORESET = 500
PROJECTED_FEATURES = 128
NEIGHBOURS = 9


@stored("workbench_anomaly.MemoryBank")
@dataclass(frozen=True, eq=False)
class MemoryBank:
    bank: Floats

    def score(self, patches: Patches) -> Scores:
        features = locally_aware(patches).features
        distances, matches = nearest(self.bank, features)
        worst = patches.worst(distances[:, 0])
        weights = self._weights(features[worst], matches[worst, 0])
        return Scores(distances[:, 0], weights * distances[worst, 0])

    def _weights(self, features: Floats, matches: Integers) -> Floats:
        """Return the paper's equation 7: a match far from its own neighbours is rare itself, and excuses less."""
        around = nearest(self.bank, self.bank, NEIGHBOURS)[1][matches]
        distances = np.stack([np.linalg.norm(self.bank[rows] - features, axis=1) for rows in around.T], 1)
        softmax = np.exp(distances - distances.max(1, keepdims=True))
        return cast(Floats, 1 - softmax[:, 0] / softmax.sum(1) if len(self.bank) > 1 else softmax[:, 0])


@detector
def patchcore(normal: Patches, random: "np.random.Generator") -> MemoryBank:
    """Score a patch by its distance to a coreset of the normal ones, and reweight the worst (Roth et al., 2022).

    The coreset is a tenth of at most 40,000 random patches, and no fewer than 500.
    """
    candidates = without_copies(locally_aware(normal).sample(MAX_CANDIDATES, random), 1)
    size = min(len(candidates), max(MIN_CORESET, round(CORESET_SHARE * len(candidates))))
    projected, width = candidates, candidates.shape[1]
    if width > PROJECTED_FEATURES:
        projected = candidates @ random.standard_normal((width, PROJECTED_FEATURES), np.float32)
    return MemoryBank(candidates[greedy_coreset(projected, size)])


def locally_aware(patches: Patches) -> Patches:
    """Average each square of an image with the eight around it.

    Other patches stay as they are: an event's surprise and a signal's window already hold their neighbourhood.
    """
    if not patches.side:
        return patches
    from scipy.ndimage import uniform_filter

    grids = patches.features.reshape(patches.owners, patches.side, patches.side, -1)
    return replace(patches, features=uniform_filter(grids, (1, 3, 3, 1)).reshape(patches.features.shape))


def greedy_coreset(features: Floats, size: int) -> list[int]:
    """Choose, again and again, the vector that is farthest from all chosen so far.

    >>> greedy_coreset(np.array([[0.0], [1.0], [4.0], [10.0]]), 3)
    [0, 3, 2]
    """
    squares = np.einsum("ij,ij->i", features, features)
    chosen, remoteness = [0], np.full(len(features), np.inf, features.dtype)
    while len(chosen) < size:
        last = chosen[-1]
        np.minimum(remoteness, squares - 2 * (features @ features[last]) + squares[last], out=remoteness)
        chosen.append(int(remoteness.argmax()))
    return chosen
