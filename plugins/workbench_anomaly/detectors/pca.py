"""Reconstruction from the principal components."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from workbench import stored
from workbench_anomaly.detector import detector
from workbench_anomaly.patches import Floats, Patches

EXPLAINED = 0.9
MAX_PATCHES = 100_000


@stored("workbench_anomaly.Components")
@dataclass(frozen=True, eq=False)
class Components:
    mean: Floats
    axes: Floats
    variances: Floats
    leftover: float
    """The variance in each direction that the axes leave out."""

    def score(self, patches: Patches) -> Floats:
        centred = patches.features - self.mean
        along = centred @ self.axes
        error = np.square(centred - along @ self.axes.T).sum(1)
        return cast(Floats, np.sqrt(error / self.leftover + (np.square(along) / self.variances).sum(1)))


@detector
def pca(normal: Patches, random: "np.random.Generator") -> Components:
    """Score a patch by the error of its reconstruction from the components that hold 90% of the variance.

    That error is blind to a patch far out along a component, and is zero where there is one feature. So Hotelling's
    T² is added, weighted as in probabilistic PCA (Tipping and Bishop, 1999).
    """
    features = normal.sample(MAX_PATCHES, random)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(features.T, bias=True)))
    variances, axes = variances[::-1].clip(0), axes[:, ::-1].astype(features.dtype)
    kept = 1 + np.searchsorted(np.cumsum(variances), EXPLAINED * variances.sum())
    leftover = variances[kept:].sum() / max(1, len(variances) - kept)
    floor = normal.resolution**2
    return Components(features.mean(0), axes[:, :kept], variances[:kept] + floor, float(leftover + floor))
