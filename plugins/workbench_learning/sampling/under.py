"""Samplers that drop rows. None drops a row of the smallest class."""

from typing import cast

import numpy as np

from workbench import nearest
from workbench_learning.data.features import Floats, Integers, Mask
from workbench_learning.sampling.sampler import Draw, Points, sampler

BATCH = 512


@sampler
def random_under(points: Points, random: "np.random.Generator") -> Draw:
    """Drop random rows until every class is as small as the smallest."""
    fewest = points.counts.min()
    surplus = [random.permutation(points.rows_of(label))[fewest:] for label in range(len(points.counts))]
    return Draw(dropped=np.concatenate(surplus))


@sampler
def tomek(points: Points, random: "np.random.Generator") -> Draw:
    """Drop the rows of Tomek's links (1976): pairs of different classes that are each other's nearest neighbour."""
    return Draw(dropped=_linked(points, np.arange(len(points.classes))))


def _linked(points: Points, among: Integers) -> Integers:
    """Return the ends of links, but for the smallest class and any other that would lose all its rows.

    Every link has an end outside the largest class, so only those rows and their neighbours are looked up.
    """
    classes = points.classes
    rows = among[classes[among] != np.bincount(classes[among]).argmax()]
    partners = points.neighbours(rows, 1, among)[:, 0]
    foreign = classes[partners] != classes[rows]
    rows, partners = rows[foreign], partners[foreign]
    mutual = points.neighbours(partners, 1, among)[:, 0] == rows
    ends = np.union1d(rows[mutual], partners[mutual])
    sizes = np.bincount(classes[among])
    spared = np.bincount(classes[ends], minlength=len(sizes)) == sizes
    spared[points.minority] = True
    return cast(Integers, ends[~spared[classes[ends]]])


@sampler
def condensed(points: Points, random: "np.random.Generator") -> Draw:
    """Keep only the rows that the nearest-neighbour rule needs to classify all rightly (Hart, 1968).

    From the smallest class and one row of each other, every row that the kept ones misclassify is kept too.
    """
    coordinates, classes, kept = points.coordinates, points.classes, _seeds(points, random)
    while len(wrong := random.permutation(_misclassified(points, kept))):
        distances = nearest(coordinates[kept], coordinates[wrong])[0][:, 0]
        while len(wrong):
            batch = wrong[:BATCH]
            added = batch[_still_wrong(coordinates[batch], classes[batch], distances[:BATCH])]
            kept[added] = True
            wrong, distances = wrong[BATCH:], distances[BATCH:]
            to_added, closest = map(np.ravel, nearest(coordinates[added], coordinates[wrong]))
            remaining = (to_added >= distances) | (classes[added[closest.astype(int)]] != classes[wrong])
            wrong, distances = wrong[remaining], np.minimum(distances, to_added)[remaining]
        if len(points.counts) == 2:  # Only rows of one class were added, and they cannot mislead their own.
            break
    return Draw(dropped=np.flatnonzero(~kept))


def _still_wrong(coordinates: Floats, classes: Integers, distances: Floats) -> Mask:
    """Go through misclassified rows in turn, and keep each that those kept before it have not put right."""
    from scipy.spatial.distance import cdist

    between, distances, wrong = cdist(coordinates, coordinates), distances.copy(), np.ones(len(classes), bool)
    for row in range(len(classes)):
        if wrong[row]:
            nearer = row + 1 + np.flatnonzero(between[row, row + 1 :] < distances[row + 1 :])
            distances[nearer], wrong[nearer] = between[row, nearer], classes[nearer] != classes[row]
    return wrong


@sampler
def one_sided(points: Points, random: "np.random.Generator") -> Draw:
    """One-sided selection (Kubat and Matwin, 1997): one round of condensing, then Tomek's links among what is left."""
    kept = _seeds(points, random)
    kept[_misclassified(points, kept)] = True
    kept[_linked(points, np.flatnonzero(kept))] = False
    return Draw(dropped=np.flatnonzero(~kept))


def _seeds(points: Points, random: "np.random.Generator") -> Mask:
    """Mark the smallest class, and one random row of each class."""
    kept: Mask = points.classes == points.minority
    kept[[random.choice(points.rows_of(label)) for label in range(len(points.counts))]] = True
    return kept


def _misclassified(points: Points, kept: Mask) -> Integers:
    rows = np.flatnonzero(~kept)
    _, closest = nearest(points.coordinates[kept], points.coordinates[rows])
    return cast(Integers, rows[points.classes[kept][closest[:, 0]] != points.classes[rows]])
