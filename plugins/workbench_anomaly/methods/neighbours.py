"""The nearest vectors of a bank."""

import numpy as np

from workbench_anomaly.patches import Floats, Integers

MAX_TREE_FEATURES = 12
"""Past this, a k-d tree visits most of its leaves, and matrix products are quicker."""
BLOCK = 2_000_000


def nearest(bank: Floats, queries: Floats, k: int = 1) -> tuple[Floats, Integers]:
    """Return the distances and the rows of each query's k nearest vectors, the nearest first.

    >>> distances, rows = nearest(np.array([[0.0], [3.0], [9.0]]), np.array([[4.0]]), k=2)
    >>> distances.tolist(), rows.tolist()
    ([[1.0, 4.0]], [[1, 0]])
    """
    k = min(k, len(bank))
    if bank.shape[1] <= MAX_TREE_FEATURES and len(bank) * len(queries) > 5 * BLOCK:
        from scipy.spatial import KDTree

        found: tuple[Floats, Integers] = KDTree(bank, 32).query(queries, range(1, k + 1), workers=-1)
        return found
    distances, rows = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)
    halves, step = np.einsum("ij,ij->i", bank, bank) / 2, max(256, BLOCK // len(bank))
    for start in range(0, len(queries), step):
        block = slice(start, start + step)
        closeness = queries[block] @ bank.T
        closeness -= halves
        rows[block] = _largest(closeness, k)
        # Products order the neighbours well, but lose the digits of a small distance.
        distances[block] = np.linalg.norm(bank[rows[block]] - queries[block, None], axis=2)
    return distances, rows


def _largest(values: Floats, k: int) -> Integers:
    """A few passes of `argmax` are several times as quick as a partition."""
    if k > 10:
        unordered = np.argpartition(values, -k)[:, -k:]
        return np.take_along_axis(unordered, np.argsort(-np.take_along_axis(values, unordered, 1)), 1)
    found = np.empty((len(values), k), np.int64)
    for rank in range(k):
        found[:, rank] = values.argmax(1)
        values[np.arange(len(values)), found[:, rank]] = -np.inf
    return found


def without_copies(features: Floats, most: int) -> Floats:
    """Keep at most so many of each vector. More cannot change the nearest `most`, and they slow a tree down."""
    keys = features @ np.sin(np.arange(1, features.shape[1] + 1))
    order = np.argsort(keys, kind="stable")
    surplus = order[most:][keys[order[most:]] == keys[order[:-most]]]
    return np.delete(features, surplus, 0)
