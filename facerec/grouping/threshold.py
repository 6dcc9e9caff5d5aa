"""The mean score at which two groups of faces are taken for one person."""

import numpy as np

from facerec.grouping.linkage import best_neighbours
from facerec.recognizer.calibration import Population, fisher_z
from facerec.types import Array

# Groups must be more alike than all but this share of pairs of strangers,
_STRANGER_RATE = 0.01
# and lie this far along the way from a typical pair of strangers to two faces of one person.
_OWN_SHARE = 0.6
# Under a shared camera the bar is a share of the score of each face's closest match, or rises by
# a multiple of what the typical pair has gained.
_NEIGHBOUR_SHARE = 0.3
_UNEVEN_SHIFT = 3.5
_LARGEST_RAISE = 2.3
_FACES_EXAMINED = 500


def joining_threshold(population: Population, vectors: Array) -> float:
    """The model's own threshold, raised if these faces show the signs of a shared camera.

    It takes both signs, since each has an innocent cause: close matches are also bursts of photos,
    and a high typical score is also an album of one person.
    """
    one_face = np.ones(1)
    typical, rare = (
        fisher_z(population.strangers.thresholds(rate, one_face)).item()
        for rate in (0.5, _STRANGER_RATE)
    )
    margin = max(rare - typical, _OWN_SHARE * (population.own_z - typical))
    if len(vectors) > 1:
        examined = np.arange(0, len(vectors), len(vectors) // _FACES_EXAMINED + 1)
        _, closest = best_neighbours(vectors, examined, np.empty((0, 2), np.intp))
        pairs = (vectors[examined] @ vectors[examined].T)[np.triu_indices(len(examined), 1)]
        raised = min(
            _NEIGHBOUR_SHARE * (np.median(fisher_z(closest)) - typical),
            margin + _UNEVEN_SHIFT * (np.median(fisher_z(pairs)) - typical),
            _LARGEST_RAISE * margin,
        )
        margin = max(margin, raised)
    return float(np.tanh(typical + margin))
