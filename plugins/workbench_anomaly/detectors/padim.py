"""PaDiM: a Gaussian for each position."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workbench import stored
from workbench_anomaly.detector import detector
from workbench_anomaly.patches import Floats, Integers, Patches

IMAGE_FEATURES = 128
MIN_PATCHES = 5


@stored("workbench_anomaly.Gaussians")
@dataclass(frozen=True, eq=False)
class Gaussians:
    columns: Integers
    positions: Integers
    means: Floats
    """One for each of the positions, and a last one for all others."""
    whiteners: Floats

    def score(self, patches: Patches) -> Floats:
        known = {position: row for row, position in enumerate(self.positions.tolist())}
        distances = np.empty(len(patches))
        for position, rows in _by_position(patches):
            gaussian = known.get(position, -1)
            centred = patches.features[rows][:, self.columns] - self.means[gaussian]
            distances[rows] = np.linalg.norm(centred @ self.whiteners[gaussian], axis=1)
        return distances


@detector
def padim(normal: Patches, random: "np.random.Generator") -> Gaussians:
    """Score a patch by its Mahalanobis distance from the normal patches at its position (Defard et al., 2020).

    Of an image's features a random 128 are used, as in the paper; other data keeps all. In a log the position is the
    activity, and in signals the series. One that was seen under five times gets the Gaussian of all patches. The
    paper's ε, which is added to each covariance, is the square of the patches' resolution.
    """
    columns = np.arange(normal.features.shape[1])
    if normal.side:
        columns = random.permutation(columns)[:IMAGE_FEATURES]
    features = normal.features[:, columns]
    groups = {position: rows for position, rows in _by_position(normal) if len(rows) >= MIN_PATCHES}
    means, whiteners = [], []
    for rows in (*groups.values(), np.arange(len(normal))):
        covariance = np.cov(features[rows].T, bias=True) + normal.resolution**2 * np.eye(len(columns))
        means.append(features[rows].mean(0))
        whiteners.append(np.linalg.inv(np.linalg.cholesky(covariance)).T)
    positions = np.array(list(groups), int)
    return Gaussians(columns, positions, np.array(means), np.array(whiteners, features.dtype))


def _by_position(patches: Patches) -> Iterator[tuple[int, Integers]]:
    order = np.argsort(patches.position, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(patches.position[order])) + 1):
        yield int(patches.position[rows[0]]), rows
