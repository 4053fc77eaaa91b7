"""A detector. It never learns whether its patches are events, moments, rows or parts of images."""

from dataclasses import dataclass

import numpy as np

from workbench_anomaly import Floats, Patches, detector

BINS = 20


@dataclass(frozen=True, eq=False)
class Histograms:
    low: Floats
    width: Floats
    rarity: Floats
    """For each feature and bin."""

    def score(self, patches: Patches) -> Floats:
        places = (patches.features - self.low) / self.width
        bins = places.clip(0, BINS - 1).astype(int)
        beyond = np.abs(places - places.clip(0, BINS))
        scores: Floats = (self.rarity[np.arange(len(self.low)), bins] + beyond).sum(1)
        return scores


@detector
def hbos(normal: Patches, random: np.random.Generator) -> Histograms:
    """Add up how rare each feature's value is in its histogram (Goldstein and Dengel, 2012), or how far beyond it."""
    low = normal.features.min(0)
    width = np.maximum(np.ptp(normal.features, 0), normal.resolution) / BINS
    bins = ((normal.features - low) / width).clip(0, BINS - 1).astype(int)
    counts = np.array([np.bincount(feature, minlength=BINS) for feature in bins.T]) + 1
    return Histograms(low, width, np.log(counts.max(1, keepdims=True) / counts))
