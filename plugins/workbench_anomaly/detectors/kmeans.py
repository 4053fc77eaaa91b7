"""Distance to the nearest cluster's centre."""

import numpy as np

from workbench import nearest
from workbench_anomaly.detector import detector
from workbench_anomaly.detectors.knn import MAX_BANK, Neighbours, without_copies
from workbench_anomaly.patches import Patches

MAX_CLUSTERS = 32
PATCHES_A_CLUSTER = 20


@detector
def kmeans(normal: Patches, random: "np.random.Generator") -> Neighbours:
    """Cluster the normal patches, and score a patch by its distance to the nearest centre.

    As in CBLOF (He, Xu and Deng, 2003), the small clusters that hold the last tenth of the patches have no centre:
    anomalies that are alike would otherwise vouch for each other.
    """
    from sklearn.cluster import KMeans

    features = normal.sample(MAX_BANK, random)
    count = min(MAX_CLUSTERS, 1 + len(features) // PATCHES_A_CLUSTER, len(without_copies(features, 1)))
    centres = KMeans(count, random_state=random.integers(2**31)).fit(features).cluster_centers_
    sizes = np.bincount(nearest(centres, features)[1][:, 0], minlength=count)
    largest_first = np.argsort(-sizes, kind="stable")
    large = 1 + np.searchsorted(np.cumsum(sizes[largest_first]), 0.9 * len(features))
    return Neighbours(centres[largest_first[:large]], 1)
