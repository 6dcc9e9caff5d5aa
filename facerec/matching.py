"""Exact nearest-neighbour search."""

import numpy as np
from numpy.typing import ArrayLike

from facerec.scatter import Array, as_rows


def unit_rows(vectors: ArrayLike) -> Array:
    """Scale each row to length 1. Rows of zeros stay zero."""
    rows = as_rows(vectors)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    scaled: Array = rows / np.where(lengths > 0, lengths, 1)[:, None]
    return scaled


def nearest(
    probes: ArrayLike, references: ArrayLike, k: int = 1, metric: str = "euclidean"
) -> tuple[Array, Array]:
    """Return the distances to, and the indices of, each probe's k nearest references."""
    from scipy.spatial.distance import cdist

    distances = cdist(probes, references, "cityblock" if metric == "manhattan" else metric)
    indices = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, indices, axis=1), indices
