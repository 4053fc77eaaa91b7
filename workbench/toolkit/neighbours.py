"""The nearest vectors of a bank."""

from math import ceil
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from workbench.model.program import Floats

Integers = NDArray[np.integer[Any]]

MAX_TREE_FEATURES = 12
"""Past this, a k-d tree visits most of its leaves, and matrix products are quicker."""
BLOCK = 2_000_000
GROUP = 16
FARTHEST = 1e15
"""A query is searched for as if it were no further out, where products would overflow single precision."""


def nearest(bank: Floats, queries: Floats, k: int = 1) -> tuple[Floats, Integers]:
    """Return the Euclidean distances and the rows of each query's k nearest vectors, the nearest first.

    >>> distances, rows = nearest(np.array([[0.0], [3.0], [9.0]]), np.array([[4.0]]), k=2)
    >>> distances.tolist(), rows.tolist()
    ([[1.0, 4.0]], [[1, 0]])
    """
    k = min(k, len(bank))
    if bank.shape[1] <= MAX_TREE_FEATURES and len(bank) * len(queries) > 5 * BLOCK:
        from scipy.spatial import KDTree

        return cast(tuple[Floats, Integers], KDTree(bank, 32).query(queries, range(1, k + 1), workers=-1))
    # A large search is made in single precision, keeps one neighbour to spare, and lets the exact distances decide.
    rough = bank.dtype != np.float32 and len(bank) * len(queries) > BLOCK and k < len(bank)
    lifted = _lifted(bank, np.float32 if rough else bank.dtype)
    distances, rows = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)
    step = max(64, min(BLOCK // len(bank), BLOCK // (k * bank.shape[1])), min(512, bank.shape[1]))
    closeness = np.empty((min(step, len(queries)), lifted.shape[1]), lifted.dtype)
    for start in range(0, len(queries), step):
        block = slice(start, start + step)
        padded = np.ones((len(queries[block]), len(lifted)), lifted.dtype)
        np.clip(queries[block], -FARTHEST, FARTHEST, out=padded[:, :-1])
        near = _largest(np.matmul(padded, lifted, out=closeness[: len(padded)]), k + 1 if rough else k)
        exact = np.linalg.norm(bank[near] - queries[block, None], axis=2)
        order = np.argsort(exact, kind="stable")[:, :k]
        distances[block] = np.take_along_axis(exact, order, 1)
        rows[block] = np.take_along_axis(near, order, 1)
    return distances, rows


def _lifted(bank: Floats, dtype: Any) -> Floats:
    """Return a column for each vector b, with -b·b/2 below it, filled up to whole groups by columns that never win.

    The nearest b has the largest q·b - b·b/2, which is then one product with q and a 1.
    """
    lifted = np.zeros((bank.shape[1] + 1, ceil(len(bank) / GROUP) * GROUP), dtype)
    lifted[:-1, : len(bank)], lifted[-1] = bank.T, np.finfo(dtype).min
    lifted[-1, : len(bank)] = -np.einsum("ij,ij->i", bank, bank) / 2
    return lifted


def _largest(values: Floats, k: int) -> Integers:
    """Return where each row's k largest values are: in the k groups of columns with the largest maxima."""
    groups, rest = divmod(values.shape[1], GROUP)
    if groups > 8 * k and k > 2 and not rest:
        maxima = values.reshape(len(values), GROUP, groups).max(1)
        columns = (_largest(maxima, k)[:, :, None] + groups * np.arange(GROUP)).reshape(len(values), -1)
        return np.take_along_axis(columns, _largest(np.take_along_axis(values, columns, 1), k), 1)
    if k > 12:
        return np.argpartition(values, -k)[:, -k:]
    largest = np.empty((len(values), k), np.int64)
    for rank in range(k):  # A few passes of argmax are several times as quick as a partition.
        largest[:, rank] = values.argmax(1)
        values[np.arange(len(values)), largest[:, rank]] = -np.inf
    return largest
