"""What the classifiers tune themselves with: classes, samples, folds and centred alignment."""

import numpy as np
from scipy.optimize import minimize

from facerec.errors import InputError
from facerec.estimators.labels import encode_labels
from facerec.signal.kernels import Cells
from facerec.types import Array

_FOLDS = 5
_ITERATIONS = 30
_LOG_SIGMA_RANGE = (-2.0, 4.0)
# σ along each axis of a feature map's DCT, as a share of the axis. The last hardly smooths.
_WIDTHS = np.array([1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 4])


def encode_classes(labels: object, count: int) -> tuple[Array, Array]:
    """Return the sorted classes, of which there must be several, and each signal's index."""
    classes, codes = encode_labels(labels, count)
    if classes.dtype.kind == "f" and len(classes) == count > 2 and np.any(classes % 1):
        raise InputError("the labels are continuous values, all different, and not classes")
    if len(classes) < 2:
        raise InputError(
            f"every signal is of the one class {str(classes[0])!r}; at least two classes are needed"
        )
    return classes, codes


def stratified_sample(codes: Array, most: int) -> Array:
    """The sorted indices of at most `most` items, in the classes' proportions.

    The choice is the same every time, and every class is in it if there is room.
    """
    order = np.random.default_rng(0).permutation(len(codes))
    places = _places_in_class(codes[order])
    share = np.where(places < 2, places - 2, places / np.bincount(codes)[codes[order]])
    return np.asarray(np.sort(order[np.argsort(share, kind="stable")[:most]]))


def _places_in_class(codes: Array) -> Array:
    """For each item, how many of its class come before it."""
    order = np.argsort(codes, kind="stable")
    places = np.empty(len(codes), np.intp)
    places[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return places


def assign_folds(codes: Array, count: int = _FOLDS) -> list[Array]:
    """A mask of the held-out items for each fold. Classes are dealt round the folds like cards."""
    fold_of = np.argsort(np.argsort(codes, kind="stable")) % count
    return [fold_of == fold for fold in np.unique(fold_of)]


def centred_targets(codes: Array, classes: int) -> Array:
    """One-hot labels (n, classes) less their mean."""
    targets = np.eye(classes)[codes]
    centred: Array = targets - targets.mean(axis=0)
    return centred


def aligned_gaussian(cells: Array, variance: Array, targets: Array) -> Array:
    """The upright Gaussian Φ of the best ratio (see `aligned_sigma`) for cells (n, rows, columns).

    The widest gets a head start of one standard error. Two widths then fit so little noise that Φ
    need not be chosen again for each held-out signal.
    """
    agreement = np.sum(np.tensordot(targets.T, cells, 1) ** 2, 0) - variance * np.sum(targets**2)
    exponents = ((np.arange(side) / side / _WIDTHS[:, None]) ** 2 for side in variance.shape)
    rows, columns = (np.exp(-exponent) * (exponent < 14) for exponent in exponents)
    noise = rows**2 @ (variance / variance.max()) ** 2 @ columns.T**2
    ratios = rows @ agreement @ columns.T / np.sqrt(noise + 1e-30)
    ratios[-1, -1] += np.sqrt(2) * np.linalg.norm(targets.T @ targets) * variance.max()
    row, column = divmod(ratios.argmax(), len(_WIDTHS))
    return np.outer(np.sqrt(rows[row]), np.sqrt(columns[column]))


def aligned_sigma(cells: Cells, agreement: Array, noise: Array, angles: int) -> Array:
    """The σ that maximises Σ w·agreement / √(Σ w²·noise), where w = Φ², over a row of cells.

    `agreement` is Ψ without each signal's product with itself, and `noise` is a cell's squared
    variance. For uncorrelated cells the ratio is the alignment of a Gram matrix with no diagonal,
    at a cost that does not depend on the number of signals.
    """
    start = np.full(angles, np.log(2.0))
    if not agreement.any() or not noise.any():
        return np.full(angles, 2.0)
    agreement, noise = agreement / np.abs(agreement).sum(), noise / noise.sum()

    def loss(log_sigma: Array, unit: float) -> tuple[float, Array]:
        sigma = np.exp(log_sigma)
        width = cells.spread(sigma)
        exponent = cells.radius2 / width**2
        # The cap keeps weights out of the range in which processors multiply slowly.
        weight = np.exp(-np.minimum(exponent, 60))
        energy = noise @ weight**2
        ratio = agreement @ weight / np.sqrt(energy)
        by_weight = agreement / np.sqrt(energy) - ratio / energy * noise * weight
        gradient = cells.gather(by_weight * weight * 2 * exponent / width, angles) * sigma
        return -ratio / unit, -gradient / unit

    result = minimize(
        loss,
        start,
        args=(abs(loss(start, 1.0)[0]) or 1.0,),
        jac=True,
        method="L-BFGS-B",
        bounds=[_LOG_SIGMA_RANGE] * angles,
        options={"maxiter": _ITERATIONS},
    )
    sigma: Array = np.exp(result.x)
    return sigma
