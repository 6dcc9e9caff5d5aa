"""Decide which faces are one person's, by the normalised score that names faces in a gallery."""

import numpy as np

from facerec.grouping.linkage import average_linkage
from facerec.maths.distances import unit_rows
from facerec.recognizer.calibration import DEFAULT_FAR, Population, coherence_of
from facerec.types import Array

# The share of ordinary strangers' pairs that reach the bar for faces from different sittings.
# Chosen with the album of `benchmarks.labels` in view.
_STRANGER_RATE = 0.001


def join(population: Population, vectors: Array, apart: Array) -> tuple[Array, float]:
    """Label each unit vector by its group; the pairs of rows `apart` share none.

    Faces are first joined at the bar for strangers who share a camera. A group whose faces are as
    alike as one sitting's stays so, and the others are joined again at the ordinary bar.

    Also returns the plain score that a typical pair of these faces needed for that.
    """
    residuals = population.residuals(vectors)
    directions = unit_rows(residuals)
    strict = float(np.tanh(population.camera.level(DEFAULT_FAR)))
    bar = min(float(np.tanh(population.strangers.level(_STRANGER_RATE))), strict)
    labels = average_linkage(directions, strict, apart)
    free = np.flatnonzero(~_is_of_one_sitting(population, vectors, labels))
    if len(free):
        place = np.full(len(vectors), -1)
        place[free] = np.arange(len(free))
        barred = place[apart][(place[apart] >= 0).all(axis=1)]
        labels[free] = free[average_linkage(directions[free], bar, barred)]
    return labels, float(1 - (1 - bar) * np.median(np.vecdot(residuals, residuals)))


def _is_of_one_sitting(population: Population, vectors: Array, labels: Array) -> Array:
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), vectors.shape[1]), np.float32)
    np.add.at(sums, groups, vectors)
    coherence = coherence_of(sizes, np.linalg.norm(sums, axis=1) / sizes)
    return np.asarray((sizes > 2) & (population.one_sitting(sizes, coherence) >= 1))[groups]
