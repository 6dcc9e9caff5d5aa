"""Principal axes: the one eigen-solver behind Eigenfaces, Fisherfaces' basis and the KLT."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from facerec.checks import check_count
from facerec.errors import InputError
from facerec.maths.eigenpairs import falling_eigenpairs, leading_eigenpairs
from facerec.maths.scatter import Scatter, widened
from facerec.types import Array

# A Gram matrix squares the condition number: an axis is wrong by about the rounding error times
# the largest eigenvalue over its own. Past this error the work is redone more carefully.
_TOLERATED_ERROR = {np.dtype(np.float32): 1e-3, np.dtype(np.float64): 1e-10}
_NEARLY = 0.999


@dataclass(frozen=True, eq=False)
class Subspace:
    """A fitted model: a mean (d,), axes as rows (k, d) and their falling eigenvalues (k,)."""

    mean: Array
    components: Array
    eigenvalues: Array

    def project(self, samples: ArrayLike) -> Array:
        """Return `(samples - mean) @ components.T`."""
        coefficients: Array = (np.asarray(samples) - self.mean) @ self.components.T
        return coefficients


@dataclass(frozen=True, eq=False)
class PrincipalAxes(Subspace):
    """Orthonormal axes, with the eigenvalues of the dropped ones too.

    `spectrum` has min(N - 1, d) values, or d for a completed basis; the rest are zero.
    """

    spectrum: Array
    total_variance: float


def check_selection(information: object, n_components: object) -> None:
    """Refuse a share of the variance or a number of axes that makes no sense."""
    if information is not None and (
        isinstance(information, bool)
        or not isinstance(information, Real)
        or not 0 < float(information) <= 1
    ):
        raise InputError(f"information must be above 0 and at most 1, got {information!r}")
    if n_components is not None:
        check_count("n_components", n_components)


def principal_axes(
    samples: ArrayLike | Scatter,
    *,
    information: float | None = None,
    n_components: int | None = None,
    skip: int = 0,
    complete: bool = False,
    whole_spectrum: bool = True,
) -> PrincipalAxes:
    """Return the leading eigenvectors of the covariance `(1/N) Σ (x - mean)(x - mean)ᴴ`.

    Eigenvalues are normalised by 1/N, not 1/(N - 1). For complex samples the components are the
    conjugated eigenvectors, so that `components @ x` has the covariance `diag(eigenvalues)`. The
    largest entry of each is real and positive. Single precision stays single.

    Parameters
    ----------
    samples : (N, d) real or complex values, or their `Scatter`, summed over any batches.
    information : keep the fewest axes whose share of the variance is strictly above this.
    n_components : keep this many axes, whatever `information` says. With neither, the whole rank.
    skip : leave out this many leading axes first; the two above apply to those that remain.
    complete : go on past the rank, up to d axes, with orthonormal ones of eigenvalue zero.
        Without it there are never more axes than the rank, so none for identical samples.
    whole_spectrum : if False, `spectrum` may end with the last kept axis, which is several times
        faster when few axes of many are kept.

    Examples
    --------
    >>> axes = principal_axes([[0, 0], [3, 4], [6, 8]])
    >>> axes.components.round(3).tolist(), axes.project([[6, 8]]).round(3).tolist()
    ([[0.6, 0.8]], [[5.0]])
    """
    check_selection(information, n_components)
    scatter = (samples if isinstance(samples, Scatter) else Scatter.of(samples)).pooled()
    noise, real = scatter.rounding_noise(), np.finfo(scatter.dtype)

    def stop_of(values: Array) -> int:
        if n_components is not None:
            return skip + n_components
        if information is None or (information == 1 and not complete):
            return scatter.n_features
        # A share that equals the threshold but for rounding is not above it.
        return skip + count_for(values[skip:], information + max(1e-12, 4 * float(real.eps)))

    def decompose(matrix: Array) -> tuple[Array, Array, float]:
        few = None if whole_spectrum or complete else leading_eigenpairs(matrix, noise, stop_of)
        if few is not None:
            return *few, float(np.trace(matrix, dtype=np.float64))
        values, vectors = falling_eigenpairs(matrix, noise)
        return values, vectors[: stop_of(values)], float(values.sum())

    if scatter.folded is not None:
        values, vectors, total = decompose(scatter.within())
        axes = vectors[: np.count_nonzero(values)]
    else:
        values, axes, total = _axes_from_gram(scatter.contrasts, decompose)

    values = values[: scatter.n_samples - 1]
    if complete:
        values = np.pad(values, (0, scatter.n_features - len(values)))
        axes = _completed(axes, min(stop_of(values), scatter.n_features))
    spectrum = values / scatter.n_samples
    return PrincipalAxes(
        mean=scatter.mean.astype(scatter.dtype),
        components=with_fixed_signs(np.ascontiguousarray(axes[skip:], scatter.dtype)),
        eigenvalues=spectrum[skip : len(axes)].astype(real.dtype),
        spectrum=spectrum.astype(real.dtype),
        total_variance=total / scatter.n_samples,
    )


def _axes_from_gram(
    rows: Array, decompose: Callable[[Array], tuple[Array, Array, float]]
) -> tuple[Array, Array, float]:
    """Decompose the smaller Gram matrix, and turn the eigenvectors that are kept into axes."""
    for attempt, gram in gram_matrices(rows):
        values, vectors, total = decompose(gram)
        if len(vectors) == 0 or is_accurate(attempt, values[0], values[len(vectors) - 1]):
            break
    stop = min(len(vectors), int(np.count_nonzero(values)))
    weights = vectors[:stop] / np.sqrt(values[:stop, None])
    axes = (weights.conj().astype(attempt.dtype) @ attempt).conj()
    if stop and not is_accurate(attempt, values[0], values[stop - 1]):
        axes = np.linalg.qr(axes.T)[0].T
    return values, axes, total


def gram_matrices(rows: Array) -> Iterator[tuple[Array, Array]]:
    """Yield the rows and their products: in single precision if those fit, and then in double."""
    if np.finfo(rows.dtype).bits == 32:
        with np.errstate(all="ignore"):
            gram = rows @ rows.conj().T
            fits = 1e-20 < abs(np.trace(gram)) < 1e30
        if fits:
            yield rows, gram
    rows = widened(rows)
    yield rows, rows @ rows.conj().T


def is_accurate(rows: Array, largest: float, smallest: float) -> bool:
    """Tell whether products of these rows resolve an eigenvalue as small as `smallest`."""
    kind = np.finfo(rows.dtype)
    return bool(float(kind.eps) * largest < _TOLERATED_ERROR[kind.dtype] * smallest)


def with_fixed_signs(axes: Array) -> Array:
    """Turn each axis in place so that its largest entry is positive, however the solver left it."""
    step = max(1, (1 << 16) // axes.shape[1])  # rows that stay in the processor's cache
    for start in range(0, len(axes), step):
        block = axes[start : start + step]
        if block.dtype.kind == "f":
            above, below = block.max(axis=1), -block.min(axis=1)
            if (np.minimum(above, below) < _NEARLY * np.maximum(above, below)).all():
                block *= np.sign(above - below)[:, None]  # Without ties, that is all.
                continue
        sizes = np.abs(block)
        # The first of the nearly largest: symmetric data has ties, which rounding would break.
        leading = (sizes >= _NEARLY * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
        block *= np.sign(block[np.arange(len(block)), leading]).conj()[:, None]
    return axes


def count_for(values: Array, information: float) -> int:
    """Count the fewest leading values whose share of the sum is strictly above `information`."""
    rank = int(np.count_nonzero(values))
    needed = information * values.sum()
    return min(rank, int(np.searchsorted(np.cumsum(values), needed, side="right")) + 1)


def _completed(axes: Array, count: int) -> Array:
    """Add orthonormal rows until there are `count`."""
    if len(axes) >= count:
        return axes
    # Householder QR gives orthonormal columns even where its input has zeros.
    padded = np.pad(widened(axes), ((0, count - len(axes)), (0, 0)))
    return np.concatenate([axes, np.linalg.qr(padded.T)[0].T[len(axes) :]])
