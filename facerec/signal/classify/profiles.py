"""Kernel ridge regression on a view's pictures, smoothed by a tuned radially Gaussian kernel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from facerec.signal.checks import blocks
from facerec.signal.classify.tuning import (
    aligned_sigma,
    assign_folds,
    centred_targets,
    spread_sample,
)
from facerec.signal.classify.views import View, pictures
from facerec.signal.kernels import Cells
from facerec.types import Array

_ANGLES = 16
# The pictures' modulation plane is this many units wide and high, whatever their shape.
_PLANE_SIDE = 16
_SHARPNESS = (0.25, 1.0, 4.0)
_RIDGES = (1e-3, 0.03, 0.3)
_LEAST_WEIGHT = 1e-3
_MOST_CENTRES = 1500
_BATCH = 500


@dataclass(frozen=True, eq=False)
class Embedding:
    """A picture's departure from `mean`, as DCT coefficients times `weights`, where not zero."""

    mean: Array
    weights: Array

    def __call__(self, images: Array) -> Array:
        kept = self.weights > 0
        points: Array = _modulations(images - self.mean)[:, kept] * self.weights[kept]
        return points


@dataclass(frozen=True, eq=False)
class Profile:
    """Scores classes as Σ coefficients · exp(-‖point - centre‖²)."""

    view: View
    embedding: Embedding
    centres: Array
    coefficients: Array

    def scores(self, images: Array) -> Array:
        scores: Array = _likeness(self.embedding(images), self.centres) @ self.coefficients
        return scores


@dataclass(frozen=True, eq=False)
class ProfileRecipe:
    view: View
    smoothed: bool
    embedding: Embedding
    ridge: float

    def __str__(self) -> str:
        return f"{self.view}, tuned kernel" if self.smoothed else str(self.view)


def profile_candidates(
    signals: Sequence[Array], codes: Array, classes: int, views: Sequence[View]
) -> list[tuple[ProfileRecipe, Array]]:
    """Each view's best plain and smoothed recipe, with their held-out scores (n, classes)."""
    targets = centred_targets(codes, classes)
    folds = assign_folds(codes)
    candidates = []
    for view, images in pictures(signals, views).items():
        mean = images.mean(axis=0)
        coefficients = _modulations(images - mean).reshape(len(images), -1)
        # Pictures that differ by rounding alone tell nothing.
        if np.abs(coefficients).max() <= 1e-5 * max(np.abs(mean).max(), view.kind != "waveform"):
            continue
        for smoothed in (False,) if view.kind == "level" else (False, True):
            kernel = _tuned_kernel(coefficients, targets, mean.shape) if smoothed else 1.0
            weights = _unit_weights(coefficients, kernel)
            sharpness, ridge, scores = _best_regression(coefficients * weights, targets)
            # Leaving one out is not enough for a kernel that saw that signal's label.
            for held in folds if smoothed else ():
                kernel = _tuned_kernel(coefficients[~held], targets[~held], mean.shape)
                points = coefficients * _unit_weights(coefficients, kernel) * np.sqrt(sharpness)
                inverse = np.linalg.inv(_likeness(points, points) + ridge * np.eye(len(points)))
                scores[held] = (targets - inverse @ targets / inverse.diagonal()[:, None])[held]
            embedding = Embedding(mean, weights.reshape(mean.shape) * np.sqrt(sharpness))
            candidates.append((ProfileRecipe(view, smoothed, embedding, ridge), scores))
    return candidates


def _modulations(images: Array) -> Array:
    coefficients: Array = fft.dctn(images, axes=(1, 2), norm="ortho")
    return coefficients


def _tuned_kernel(coefficients: Array, targets: Array, shape: tuple[int, ...]) -> Array:
    """Φ for each of a picture's DCT coefficients, which stand where the ambiguity function did."""
    rows, columns = np.meshgrid(*(np.arange(side) / side for side in shape), indexing="ij")
    cells = Cells.at(_PLANE_SIDE * rows.ravel(), _PLANE_SIDE * columns.ravel(), 4 * np.pi, _ANGLES)
    targets = targets - targets.mean(axis=0)
    variance = coefficients.var(axis=0)
    agreement = np.sum((targets.T @ coefficients) ** 2, axis=0) - variance * np.sum(targets**2)
    kernel = cells.kernel(aligned_sigma(cells, agreement, variance**2, _ANGLES))
    return np.where(kernel < _LEAST_WEIGHT, 0, kernel)


def _unit_weights(coefficients: Array, kernel: Array | float) -> Array:
    """The kernel, scaled so that the mean squared distance between two pictures is 1."""
    weights = np.broadcast_to(kernel, coefficients.shape[1])
    unit: Array = weights / (np.sqrt(2 * np.mean(coefficients**2, axis=0) @ weights**2) or 1.0)
    return unit


def _best_regression(points: Array, targets: Array) -> tuple[float, float, Array]:
    """The sharpness and ridge of least leave-one-out error, and the scores that they give."""
    likeness = _likeness(points, points)
    trials = []
    for sharpness in _SHARPNESS:
        values, vectors = np.linalg.eigh(likeness**sharpness)
        projected, squares = vectors.T @ targets, vectors**2
        for ridge in _RIDGES:
            inverse = 1 / (values + ridge * sharpness)
            # What each target would be missed by if it were left out, in closed form.
            misses = vectors @ (projected * inverse[:, None]) / (squares @ inverse)[:, None]
            trials.append((np.sum(misses**2), sharpness, ridge * sharpness, targets - misses))
    return min(trials, key=lambda trial: trial[0])[1:]


def fit_profiles(
    recipes: Sequence[ProfileRecipe], signals: Sequence[Array], codes: Array, classes: int
) -> list[Profile]:
    """Fit each recipe on all the signals, of which a bounded number serve as centres."""
    views = [recipe.view for recipe in recipes]
    targets = centred_targets(codes, classes)
    chosen = spread_sample(codes, _MOST_CENTRES)
    images = pictures([signals[index] for index in chosen], views)
    centres = [recipe.embedding(images[recipe.view]).astype(np.float32) for recipe in recipes]
    systems = []
    for recipe, points in zip(recipes, centres, strict=True):
        likeness = _likeness(points, points)
        if len(chosen) == len(codes):
            systems.append([likeness + recipe.ridge * np.eye(len(chosen)), targets])
        else:
            normal = likeness @ likeness + recipe.ridge * likeness
            normal += 1e-12 * np.trace(normal) * np.eye(len(chosen))
            systems.append([normal, likeness @ targets[chosen]])
    others = np.setdiff1d(np.arange(len(codes)), chosen)
    for block in blocks(len(others), 1, _BATCH):
        images = pictures([signals[index] for index in others[block]], views)
        for recipe, points, system in zip(recipes, centres, systems, strict=True):
            likeness = _likeness(recipe.embedding(images[recipe.view]), points)
            system[0] += likeness.T @ likeness
            system[1] += likeness.T @ targets[others[block]]
    return [
        Profile(recipe.view, recipe.embedding, points, np.linalg.solve(*system))
        for recipe, points, system in zip(recipes, centres, systems, strict=True)
    ]


def _likeness(points: Array, centres: Array) -> Array:
    """exp(-squared distance), in double precision, which small ridges need."""
    points, centres = points.astype(float, copy=False), centres.astype(float, copy=False)
    exponent = 2 * (points @ centres.T)
    exponent -= np.sum(points**2, axis=1)[:, None] + np.sum(centres**2, axis=1)
    likeness: Array = np.exp(np.clip(exponent, -80, 0))
    return likeness
