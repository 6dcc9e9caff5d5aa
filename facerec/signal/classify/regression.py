"""Kernel ridge regression on a view's feature maps, smoothed by an aligned Gaussian kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft
from scipy.linalg import lapack

from facerec.signal.checks import blocks
from facerec.signal.classify.tuning import aligned_gaussian, centred_targets, stratified_sample
from facerec.signal.classify.views import View, feature_maps
from facerec.types import Array

_RIDGES = (1e-3, 0.03, 0.3)
_MOST_CENTRES = 1500
_BATCH = 500


@dataclass(frozen=True, eq=False)
class Regression:
    """Scores classes as Σ coefficients · exp(-‖point - centre‖²).

    A point is a feature map less `mean`, as DCT coefficients times `weights`, where not zero.
    """

    view: View
    mean: Array
    weights: Array
    centres: Array
    coefficients: Array
    ridge: float = 0.0

    def __str__(self) -> str:
        return str(self.view)

    def points(self, maps: Array) -> Array:
        kept = self.weights > 0
        points: Array = _modulations(maps - self.mean)[:, kept] * self.weights[kept]
        return points

    def scores(self, maps: Array) -> Array:
        scores: Array = _rbf(self.points(maps), self.centres) @ self.coefficients
        return scores


def fit_regressions(
    signals: Sequence[Array], codes: Array, classes: int, views: Sequence[View]
) -> list[tuple[Regression, Array]]:
    """A regression for each view, with each signal's scores (n, classes) when it is left out."""
    targets = centred_targets(codes, classes)
    fitted = []
    for view, maps in feature_maps(signals, views).items():
        mean = maps.mean(axis=0)
        cells = _modulations(maps - mean)
        # Maps that differ by rounding alone tell nothing.
        if np.abs(cells).max() <= 1e-5 * max(np.abs(mean).max(), view.kind != "waveform"):
            continue
        variance = np.mean(cells**2, axis=0)
        is_smoothed = view.kind not in ("level", "signs") and len(codes) > classes
        kernel = aligned_gaussian(cells, variance, targets) if is_smoothed else np.ones(mean.shape)
        # The mean squared distance between two points is made 1.
        weights = kernel / np.sqrt(2 * np.sum(variance * kernel**2))
        centres = (cells[:, weights > 0] * weights[weights > 0]).astype(np.float32)
        gram = _rbf(centres, centres)
        trials = [(*_solve(gram, targets, ridge), ridge) for ridge in _RIDGES]
        coefficients, misses, ridge = min(trials, key=lambda trial: np.sum(trial[1] ** 2))
        model = Regression(view, mean, weights, centres, coefficients, ridge)
        fitted.append((model, targets - misses))
    return fitted


def _modulations(maps: Array) -> Array:
    """The 2-D DCT, which is to a feature map what the ambiguity function is to a distribution."""
    coefficients: Array = fft.dctn(maps, axes=(1, 2), norm="ortho")
    return coefficients


def _solve(gram: Array, targets: Array, ridge: float) -> tuple[Array, Array]:
    """The coefficients, and what each target would be missed by if it were left out."""
    factor = lapack.dpotrf(gram + ridge * np.eye(len(gram)), lower=True)[0]
    root = lapack.dtrtri(factor, lower=True)[0]
    coefficients = root.T @ (root @ targets)
    return coefficients, coefficients / np.sum(root**2, axis=0)[:, None]


def refit_regressions(
    models: Sequence[Regression], signals: Sequence[Array], codes: Array, classes: int
) -> list[Regression]:
    """Fit the models again on more signals, of which a bounded number serve as centres."""
    views, targets = [model.view for model in models], centred_targets(codes, classes)
    maps = feature_maps([signals[i] for i in stratified_sample(codes, _MOST_CENTRES)], views)
    models = [replace(m, centres=m.points(maps[m.view]).astype(np.float32)) for m in models]
    normals = [model.ridge * _rbf(model.centres, model.centres) for model in models]
    sums = [np.zeros((len(normal), classes)) for normal in normals]
    for block in blocks(len(signals), 1, _BATCH):
        maps = feature_maps(signals[block], views)
        for model, normal, total in zip(models, normals, sums, strict=True):
            design = _rbf(model.points(maps[model.view]), model.centres)
            normal += design.T @ design
            total += design.T @ targets[block]
    for normal in normals:
        normal += 1e-14 * np.trace(normal) * np.eye(len(normal))
    solutions = map(np.linalg.solve, normals, sums)
    return [replace(m, coefficients=each) for m, each in zip(models, solutions, strict=True)]


def _rbf(points: Array, centres: Array) -> Array:
    """exp(-squared distance), in double precision, which small ridges need."""
    left = points.astype(float, copy=False)
    right = left if centres is points else centres.astype(float, copy=False)
    exponent = 2 * (left @ right.T)
    exponent -= np.sum(left**2, axis=1)[:, None] + np.sum(right**2, axis=1)
    kernel: Array = np.exp(np.clip(exponent, -80, 0))
    return kernel
