"""Describe a face by the strength and direction of its edges, cell by cell."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from facerec.imaging.descriptors.pixels import HEIGHT, WIDTH, face_pixels
from facerec.imaging.geometry import grey, resized
from facerec.types import Floats, Pixels

_SIZE = WIDTH, HEIGHT
# The rows and columns of an aligned crop that hold the eyes, nose and mouth.
_INNER_FACE = np.s_[27:102, 34:94]
_WAVELENGTHS = (3.0, 4.5, 7.0, 11.0)
# Each angle stands for itself and its mirror image, which share all their matrix products.
_ANGLES = (np.arange(4) + 0.5) * np.pi / 8
_BANDWIDTH = 0.55
_STRIDE = 2
_CELL = 4
_DIRECTIONS = 8
# Below this share of the brightest pixel, an image is mostly noise.
_DARK_SHARE = 0.02
_CONTRAST_FLOOR = 0.3


class Texture:
    """Gabor magnitudes and gradient histograms, averaged over a face's two halves."""

    name = "texture"

    def describe(self, crops: Sequence[Pixels]) -> NDArray[np.float32]:
        """Return `(len(crops), 12800)` for aligned crops."""
        return np.stack([self._describe(crop) for crop in crops])

    @staticmethod
    def _describe(crop: Pixels) -> NDArray[np.float32]:
        views = face_pixels(crop), resized(grey(crop)[_INNER_FACE], _SIZE)
        return np.concatenate(
            [
                folded(cells(levels))
                for levels in map(log_intensity, views)
                for cells in (gabor_cells, gradient_cells)
            ]
        )


class TightTexture:
    """Gabor magnitudes of a crop as it is framed. Unlike gradients, they withstand side light."""

    name = Texture.name

    def describe(self, crops: Sequence[Pixels]) -> Floats:
        """Return `(len(crops), 10240)` for crops of any size."""
        faces = (log_intensity(resized(grey(crop), _SIZE)) for crop in crops)
        return np.stack([gabor_cells(face).ravel() for face in faces])


def log_intensity(image: NDArray[np.uint8]) -> Floats:
    """Light multiplies brightness; in logarithms it only adds, and the filters remove it."""
    dark = np.float32(max(_DARK_SHARE * image.max(), 1))
    levels: Floats = np.log(image + dark)
    levels -= levels.mean()
    return levels


def gabor_cells(levels: Floats) -> Floats:
    """Gabor magnitudes of one (HEIGHT, WIDTH) image, as (2, filters, rows, columns).

    The first axis separates each angle from its mirror image.
    """
    down, across = _filter_bank()
    # A Gabor filter is a product of two one-dimensional ones, so matrices apply it.
    filtered = (down @ levels).reshape(2, 1, -1, HEIGHT // _STRIDE, WIDTH)
    (even_even, even_odd), (odd_even, odd_odd) = filtered @ across
    sizes = np.empty((2, *even_even.shape), np.float32)
    sizes[0] = _magnitude(even_even - odd_odd, even_odd + odd_even)
    sizes[1] = _magnitude(even_even + odd_odd, even_odd - odd_even)
    return _normalised(_pooled(sizes, _CELL // _STRIDE))


def gradient_cells(levels: Floats) -> Floats:
    """Signed gradient histograms of one image, laid out as `gabor_cells` lays out its result."""
    gradients = np.stack([levels @ _difference(WIDTH).T, _difference(HEIGHT) @ levels])
    along = _directions() @ gradients.reshape(2, -1)
    # A direction takes the gradients that are within one direction's spacing of it.
    along -= np.float32(np.cos(2 * np.pi / _DIRECTIONS)) * _magnitude(*gradients).ravel()
    return _normalised(
        _pooled(np.maximum(along, 0, out=along).reshape(2, -1, HEIGHT, WIDTH), _CELL)
    )


def folded(cells: Floats) -> Floats:
    """Average the cells with those of the mirrored image, and keep the half that is not a repeat.

    What differs between a face's halves is mostly light and pose, not identity.
    """
    both: Floats = cells[0] + cells[1, ..., ::-1]
    return both.ravel()


def _magnitude(x: Floats, y: Floats) -> Floats:
    """Overwrites both. np.hypot is slow, and OpenCV's last digit depends on memory alignment."""
    x *= x
    x += np.square(y, out=y)
    return np.sqrt(x, out=x)


def _pooled(maps: Floats, cell: int) -> Floats:
    height, width = maps.shape[-2:]
    narrow = (maps.reshape(-1, width) @ _pooling(width, cell).T).reshape(*maps.shape[:-1], -1)
    return np.asarray(_pooling(height, cell) @ narrow)


def _normalised(cells: Floats) -> Floats:
    """Divide out each cell's contrast, but without blowing up the noise in flat cells."""
    contrast = np.sqrt(np.square(cells).mean(axis=(0, 1)))
    cells /= contrast + _CONTRAST_FLOOR * contrast.mean() + 1e-6
    return np.sqrt(cells, out=cells)


@cache
def _pooling(length: int, cell: int) -> Floats:
    centres = np.arange(cell / 2 - 0.5, length, cell)
    weights = np.exp(-2 * ((np.arange(length) - centres[:, None]) / cell) ** 2)
    weights[weights < 1e-6] = 0  # subnormal numbers are slow
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


@cache
def _difference(length: int) -> Floats:
    return np.asarray(np.gradient(np.eye(length), axis=0), np.float32)


@cache
def _directions() -> Floats:
    angles = (np.arange(_DIRECTIONS // 2) + 0.5) * 2 * np.pi / _DIRECTIONS - np.pi / 2
    rightward = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.concatenate([rightward, rightward * [-1, 1]]).astype(np.float32)


@cache
def _filter_bank() -> tuple[Floats, Floats]:
    down, across = [], []
    for wavelength in _WAVELENGTHS:
        for angle in _ANGLES:
            cosine, sine = float(np.cos(angle)), float(np.sin(angle))
            down.append(_waves(HEIGHT, wavelength, sine, balanced=sine > cosine))
            across.append(_waves(WIDTH, wavelength, cosine, balanced=sine < cosine).mT)
    return np.stack(down, axis=1).reshape(-1, HEIGHT), np.ascontiguousarray(
        np.stack(across, axis=1)
    )


def _waves(length: int, wavelength: float, share: float, balanced: bool) -> Floats:
    """Windowed cosines and sines, a row for each place. Balanced ones ignore a constant."""
    offsets = np.arange(length) - np.arange(_STRIDE / 2 - 0.5, length, _STRIDE)[:, None]
    window = np.exp(-0.5 * (offsets / (_BANDWIDTH * wavelength)) ** 2)
    window[window < 1e-6] = 0
    window /= window.sum(axis=1, keepdims=True)
    waves = window * np.exp(2j * np.pi * share * offsets / wavelength)
    if balanced:
        waves -= window * waves.sum(axis=1, keepdims=True)
    return np.stack([waves.real, waves.imag]).astype(np.float32)
