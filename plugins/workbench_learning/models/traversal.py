"""The one loop of prediction that arrays cannot express."""

import numpy as np
from numba import njit

from workbench_learning.data.features import Floats, Integers


@njit(cache=True, nogil=True, boundscheck=True)
def descend(
    roots: Integers, links: Integers, thresholds: Floats, values: Floats, matrix: Floats, sums: Floats
) -> None:
    """Add to each row's sums the leaf that it reaches in each tree. The arrays may come from a user's file."""
    for root in roots:
        for row in range(len(matrix)):
            node = root
            while links[node, 0] >= 0:
                value = matrix[row, links[node, 0]]
                child = links[node, 3 if np.isnan(value) else 1 if value <= thresholds[node] else 2]
                if child <= node:
                    raise ValueError("A tree has a cycle.")
                node = child
            for output in range(sums.shape[1]):
                sums[row, output] += values[node, output]
