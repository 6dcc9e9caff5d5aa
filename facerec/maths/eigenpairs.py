"""Eigenvalues and eigenvectors of scatter and Gram matrices: all of them, or the leading few."""

import math
from collections.abc import Callable

import numpy as np

from facerec.errors import InputError
from facerec.maths.scatter import widened
from facerec.types import Array

# An eigenvalue with a smaller share of their sum cannot be told from rounding.
_NEGLIGIBLE_SHARE = 1e-13
# Smaller matrices are decomposed whole in a few milliseconds.
_ITERATED_SIDE = 512
_FIRST_WIDTH = 96


def falling_eigenpairs(matrix: Array, noise: float = 0.0) -> tuple[Array, Array]:
    """Return all the eigenvalues, largest first, and the eigenvectors as rows.

    Values that are no more than `noise`, or than the solver's own rounding, become zero.
    """
    if not np.isfinite(matrix).all():
        raise InputError("the samples' values are too large to square; scale them down")
    values, vectors = np.linalg.eigh(widened(matrix))
    values[values <= max(_NEGLIGIBLE_SHARE * np.abs(values).sum(), noise)] = 0
    return values[::-1], vectors.T[::-1]


def leading_eigenpairs(
    matrix: Array, noise: float, count_of: Callable[[Array], int]
) -> tuple[Array, Array] | None:
    """Return the leading eigenpairs, or None where decomposing the whole matrix is the better way.

    `count_of(values)` says how many are wanted, given estimates of the whole spectrum. This is
    subspace iteration with a Chebyshev filter, run until the residuals are down to rounding. Its
    block is wider than the count, so that no copy of a repeated eigenvalue can be missed.
    """
    side, trace = len(matrix), float(np.trace(matrix).real)
    if side < _ITERATED_SIDE or not 1e-50 < trace < 1e50 or matrix.dtype.kind == "c":
        return None
    tolerance = 1e-6 if matrix.dtype == np.float32 else 1e-12
    matrix = widened(matrix)
    random = np.random.default_rng(0)
    block = random.standard_normal((_FIRST_WIDTH, side)) @ matrix
    budget = side  # in rows of the block; all of it costs about half a whole decomposition
    while budget > 0:
        try:
            values, vectors, images = _ritz_pairs(matrix, block)
        except np.linalg.LinAlgError:
            return None  # the rank is below the block's width
        width, edge = len(values), values[-1]
        if edge <= max(1e-7 * values[0], 4 * noise):
            return None
        budget -= width

        # The unseen eigenvalues are at most about `edge`; taking them so gives the least count.
        unseen = np.clip(trace - values.sum() - edge * np.arange(side - width), 0, edge)
        count = count_of(np.concatenate([values, unseen]))
        if 2 * count > width:
            wider = 5 * count // 2 + 16
            if 5 * wider > budget:
                return None
            block = np.vstack([images, random.standard_normal((wider - width, side)) @ matrix])
            continue

        residuals = np.linalg.norm(images[:count] - values[:count, None] * vectors[:count], axis=1)
        excess = float(np.max(residuals / (tolerance * values[:count] + 1e-14 * values[0])))
        if excess <= 1:
            # An ill-conditioned block could hold one eigenvector twice, with small residuals.
            is_orthonormal = np.allclose(vectors @ vectors.T, np.eye(width), atol=1e-9, rtol=0)
            return (values[:count], vectors[:count]) if is_orthonormal else None
        gain = 2 * (2 * values[count - 1] / edge - 1) ** 2 - 1
        if math.log(excess) * width > math.log(gain) * budget:
            return None  # too flat a spectrum to finish within the budget
        # The quadratic that stays within ±1 below `edge`, and grows the fastest above it.
        block = 8 * (images @ matrix / edge - images) / edge + vectors
    return None


def _ritz_pairs(matrix: Array, block: Array) -> tuple[Array, Array, Array]:
    """Return the best eigenpairs within the span of the rows, and the matrix times each vector."""
    block = block / np.linalg.norm(block, axis=1, keepdims=True)
    orthonormaliser = np.linalg.inv(np.linalg.cholesky(block @ block.T))
    images = block @ matrix
    values, turn = np.linalg.eigh(orthonormaliser @ (images @ block.T) @ orthonormaliser.T)
    turn = turn.T[::-1] @ orthonormaliser
    return values[::-1], turn @ block, turn @ images
