"""The nearest vectors of a bank."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]

MAX_TREE_FEATURES = 12
"""Past this, a k-d tree visits most of its leaves, and matrix products are quicker."""
BLOCK = 2_000_000
GROUP = 16


def nearest(bank: Floats, queries: Floats, k: int = 1) -> tuple[Floats, Integers]:
    """Return the Euclidean distances and the rows of each query's k nearest vectors, the nearest first.

    >>> distances, rows = nearest(np.array([[0.0], [3.0], [9.0]]), np.array([[4.0]]), k=2)
    >>> distances.tolist(), rows.tolist()
    ([[1.0, 4.0]], [[1, 0]])
    """
    k = min(k, len(bank))
    if bank.shape[1] <= MAX_TREE_FEATURES and len(bank) * len(queries) > 5 * BLOCK:
        from scipy.spatial import KDTree

        found: tuple[Floats, Integers] = KDTree(bank, 32).query(queries, range(1, k + 1), workers=-1)
        return found
    # The nearest b has the largest q·b - b·b/2, which is one product if b·b/2 is a further coordinate.
    lifted = np.zeros((bank.shape[1] + 1, -(-len(bank) // GROUP) * GROUP), np.result_type(bank, queries))
    lifted[:-1, : len(bank)], lifted[-1] = bank.T, -1e30
    lifted[-1, : len(bank)] = -np.einsum("ij,ij->i", bank, bank) / 2
    distances, rows = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)
    step = max(64, min(BLOCK // len(bank), BLOCK // (k * bank.shape[1])), min(512, bank.shape[1]))
    closeness = np.empty((min(step, len(queries)), lifted.shape[1]), lifted.dtype)
    for start in range(0, len(queries), step):
        block = slice(start, start + step)
        own = np.pad(queries[block], ((0, 0), (0, 1)), constant_values=1)
        rows[block] = _largest(np.matmul(own, lifted, out=closeness[: len(own)]), k)
        # Products order the neighbours well, but lose the digits of a small distance.
        distances[block] = np.linalg.norm(bank[rows[block]] - queries[block, None], axis=2)
    return distances, rows


def _largest(values: Floats, k: int) -> Integers:
    """Return where each row's k largest values are: in the k groups of columns with the largest maxima."""
    groups = values.shape[1] // GROUP
    if k == 1:
        largest: Integers = values.argmax(1)[:, None]
        return largest
    if groups <= 2 * k:
        return np.argsort(-values, 1, kind="stable")[:, :k]
    best = np.argpartition(values.reshape(len(values), GROUP, groups).max(1), -k)[:, -k:]
    columns = (best[:, :, None] + groups * np.arange(GROUP)).reshape(len(values), -1)
    return np.take_along_axis(columns, np.argsort(-np.take_along_axis(values, columns, 1))[:, :k], 1)
