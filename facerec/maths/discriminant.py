"""Fisher's discriminant axes: the solutions of `Sb v = λ Sw v` of largest eigenvalue."""

import math
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from facerec.errors import InputError, LimitError
from facerec.maths.distances import unit_rows
from facerec.maths.eigenpairs import falling_eigenpairs
from facerec.maths.scatter import Scatter, column_products, widened
from facerec.maths.subspace import (
    Subspace,
    check_selection,
    gram_matrices,
    is_accurate,
    principal_axes,
    with_fixed_signs,
)
from facerec.types import Array

SOLVERS = ("orthonormal", "direct")
MAX_DIRECT_FEATURES = 4096


@dataclass(frozen=True, eq=False)
class FisherAxes(Subspace):
    """Discriminant axes, with the shrinkage that was used to find them."""

    shrinkage: float


def check_settings(n_components: object, solver: object, shrinkage: object, features: int) -> None:
    """Refuse settings that `fisher_axes` cannot use on samples of this many features."""
    check_selection(None, n_components)
    if solver not in SOLVERS:
        raise InputError(f"solver must be 'orthonormal' or 'direct', got {solver!r}")
    is_share = isinstance(shrinkage, Real) and 0 <= float(shrinkage) <= 1
    if isinstance(shrinkage, bool) or not (is_share or shrinkage == "auto"):
        raise InputError(f"shrinkage must be 'auto' or from 0 to 1, got {shrinkage!r}")
    if solver == "direct" and features > MAX_DIRECT_FEATURES:
        raise LimitError(
            f"solver='direct' takes at most {MAX_DIRECT_FEATURES:,} features, got {features:,}; "
            "solver='orthonormal' gives the same axes"
        )


def fisher_axes(
    samples: ArrayLike | Scatter,
    classes: ArrayLike | None = None,
    *,
    n_components: int | None = None,
    solver: str = "orthonormal",
    shrinkage: float | str = "auto",
) -> FisherAxes:
    """Return the axes along which classes lie furthest apart, relative to their own spread.

    Sw is replaced by `(1 - shrinkage) Sw + shrinkage (trace(Sw) / d) I`. The axes are scaled so
    that this matrix, over N, is the identity along them. The eigenvalues are ratios of the two
    scatters. Where no class varies, as with one sample each, Sw is a multiple of the identity.
    Without shrinkage the axes have length 1 instead.

    Parameters
    ----------
    samples : (N, d) real values, or their `Scatter` by class, summed over any batches.
    classes : N integers; not needed with a `Scatter`.
    n_components : keep at most this many axes. There are never more than C - 1.
    solver : "orthonormal" works in the span of the samples, "direct" on (d, d) matrices.
    shrinkage : from 0 to 1, or "auto". With 0 the orthonormal solver makes the textbook cut to
        the N - C leading principal axes.

    Examples
    --------
    >>> axes = fisher_axes([[0, 0], [0, 9], [1, 0], [1, 9]], [0, 0, 1, 1])
    >>> np.sign(axes.project([[0, 5], [1, 5]])).tolist()
    [[-1.0], [1.0]]
    """
    scatter = samples if isinstance(samples, Scatter) else Scatter.of(samples, classes)
    check_settings(n_components, solver, shrinkage, scatter.n_features)
    if scatter.dtype.kind == "c":
        raise InputError("Fisherfaces takes real values, got complex ones")
    if len(scatter.classes) < 2:
        raise InputError("Fisherfaces needs samples of at least 2 classes, got 1 class")

    between = scatter.between()
    if len(between) > scatter.n_features:
        between = np.asarray(np.linalg.qr(between, mode="r"))  # the same Sb from fewer rows
    if shrinkage == 0:
        amount, solved = 0.0, _solve_unshrunk(scatter, between, cut=solver == "orthonormal")
    elif solver == "direct" or scatter.folded is not None:
        # With more samples than features, the samples' span is the input space.
        amount, solved = _solve_in_input_space(scatter, between, shrinkage)
    else:
        amount, solved = _solve_in_span(scatter, between, shrinkage)

    # With Sb = BᵀB and solved = B Sw⁻¹, the wanted eigenvalues are those of solved Bᵀ.
    small = solved @ between.T
    values, vectors = falling_eigenpairs((small + small.T) / 2)
    # Means that lie in one plane leave eigenvalues of the order of their rounding error squared.
    rank = np.count_nonzero(values > values[0] * (100 * float(np.finfo(scatter.dtype).eps)) ** 2)
    count = min(int(rank), len(scatter.classes) - 1, n_components or len(values))
    axes = (vectors[:count] * np.sqrt(scatter.n_samples / values[:count, None])) @ solved
    if shrinkage == 0:
        # Scaled by a nearly singular Sw, the axes that fit the samples' noise would outweigh all.
        axes = unit_rows(axes)
    return FisherAxes(
        mean=scatter.mean.astype(scatter.dtype),
        components=with_fixed_signs(axes.astype(scatter.dtype, copy=False)),
        eigenvalues=values[:count].astype(scatter.dtype),
        shrinkage=amount,
    )


def _shrink(
    scatter: Scatter, products: Array, between: Array, shrinkage: float | str
) -> tuple[float, float]:
    """Return the shrinkage, and the ridge that it adds to the diagonal of `(1 - shrinkage) Sw`.

    `products` is Sw or the contrasts' Gram matrix: the two have the same non-zero eigenvalues.
    """
    features = scatter.n_features
    trace = float(np.trace(products))
    if not np.isfinite(trace):
        raise InputError("the samples' values are too large to square; scale them down")
    if trace <= scatter.rounding_noise():
        return 1.0, float(np.vdot(between, between)) / features or 1.0
    if isinstance(shrinkage, str):
        scaled = products / trace
        freedom = scatter.n_samples - len(scatter.classes)
        shrinkage = _automatic_shrinkage(float(np.vdot(scaled, scaled)), freedom, features)
    return float(shrinkage), shrinkage * trace / features


def _automatic_shrinkage(concentration: float, freedom: int, features: int) -> float:
    """Return the shrinkage that moves Sw by just as much as its expected sampling error.

    This is Morozov's discrepancy principle. `concentration` is `trace(Sw²) / trace(Sw)²`, from
    which Chen, Wiesel, Eldar & Hero (2010) estimate the squared error as a share of the squared
    distance from Sw to its target. That share itself would give the best estimate of Sw, but is
    too little for its inverse, in which the smallest eigenvalues count the most.
    """
    error = concentration + 1
    distance = (freedom + 1) * (concentration - 1 / features)
    return 1.0 if distance <= error else math.sqrt(error / distance)


def _solve_in_input_space(
    scatter: Scatter, between: Array, shrinkage: float | str
) -> tuple[float, Array]:
    within = scatter.within()
    amount, ridge = _shrink(scatter, within, between, shrinkage)
    return amount, _solve_ridged(within, 1 - amount, ridge, between.T).T


def _solve_in_span(scatter: Scatter, between: Array, shrinkage: float | str) -> tuple[float, Array]:
    """Apply the inverse of the shrunk Sw through the Gram matrix of its N - C contrasts.

    Shrinking maps the samples' span to itself, so this is what solving in an orthonormal basis of
    the span gives. By Woodbury's identity the basis need not be formed, nor anything decomposed.
    """
    for rows, products in gram_matrices(scatter.contrasts):
        gram = widened(products)
        amount, ridge = _shrink(scatter, gram, between, shrinkage)
        if is_accurate(rows, (1 - amount) * float(np.linalg.norm(gram)), ridge):
            break
    overlaps = rows @ between.astype(rows.dtype).T
    weights = _solve_ridged(gram, 1 - amount, ridge, (1 - amount) * overlaps)
    return amount, (between - weights.T.astype(rows.dtype) @ rows) / ridge


def _solve_ridged(matrix: Array, weight: float, ridge: float, targets: Array) -> Array:
    """Solve `(weight matrix + ridge I) x = targets`, overwriting the matrix."""
    matrix *= weight
    matrix.flat[:: len(matrix) + 1] += ridge
    return np.linalg.solve(matrix, targets)


def _solve_unshrunk(scatter: Scatter, between: Array, cut: bool) -> Array:
    """Apply the inverse of Sw itself; with `cut`, within as many principal axes as its rank."""
    noise = scatter.rounding_noise()
    solved = None
    if scatter.n_samples - len(scatter.classes) >= scatter.n_features:
        solved = _solve_if_regular(scatter.within(), between, noise)
    if solved is None and cut:
        solved = _solve_in_leading_axes(scatter, between, noise)
    if solved is None:
        raise InputError(
            f"the within-class scatter of {scatter.n_samples} samples in {len(scatter.classes)} "
            f"classes and {scatter.n_features} features is singular; use shrinkage='auto'"
        )
    return solved


def _solve_in_leading_axes(scatter: Scatter, between: Array, noise: float) -> Array | None:
    """Make the textbook cut: to N - C axes, or to fewer if repeated samples lower Sw's rank."""
    rows = widened(scatter.contrasts)
    products = rows @ rows.T if scatter.folded is None else scatter.within()
    rank = int(np.count_nonzero(falling_eigenpairs(products, noise)[0]))
    if rank == 0:
        return None
    # Sw is all but singular in this basis, which would magnify single precision's errors.
    basis = principal_axes(replace(scatter, blocks=(rows,)), n_components=rank).components
    within = (
        column_products(rows @ basis.T) if scatter.folded is None else basis @ products @ basis.T
    )
    solved = _solve_if_regular(within, between @ basis.T, noise)
    return None if solved is None else solved @ basis


def _solve_if_regular(within: Array, between: Array, noise: float) -> Array | None:
    """Return `between within⁻¹`, or None if `within` is singular whatever its features' units."""
    variances = np.diag(within)
    if variances.min() <= noise:
        return None
    scales = 1 / np.sqrt(variances)
    values, vectors = falling_eigenpairs(within * scales * scales[:, None], noise / variances.min())
    if values[-1] == 0:
        return None
    vectors = vectors * scales
    solved: Array = (between @ vectors.T / values) @ vectors
    return solved
