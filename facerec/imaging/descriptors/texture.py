"""Describe a face by the strength and direction of its edges, cell by cell."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from facerec.imaging.descriptors.pixels import HEIGHT, WIDTH, face_pixels
from facerec.imaging.geometry import grey, resized
from facerec.parallel import batched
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
# Each call of NumPy hands the interpreter to another thread, so they take a few faces at once.
_BATCH = 4


class Texture:
    """Gabor magnitudes and gradient histograms, averaged over a face's two halves."""

    name = "texture"

    def describe(self, crops: Sequence[Pixels]) -> NDArray[np.float32]:
        """Return `(len(crops), 12800)` for aligned crops."""
        return np.concatenate([self._describe(batch) for batch in batched(crops, _BATCH)])

    @staticmethod
    def _describe(crops: list[Pixels]) -> Floats:
        greys = map(grey, crops)
        views = [(face_pixels(crop), resized(crop[_INNER_FACE], _SIZE)) for crop in greys]
        levels = log_intensity(np.array(views))
        parts = [folded(cells(levels)) for cells in (gabor_cells, gradient_cells)]
        return np.concatenate(parts, axis=-1).reshape(len(crops), -1)


class TightTexture:
    """Gabor magnitudes of a crop as it is framed. Unlike gradients, they withstand side light."""

    name = Texture.name

    def describe(self, crops: Sequence[Pixels]) -> Floats:
        """Return `(len(crops), 10240)` for crops of any size."""
        faces = batched((resized(grey(crop), _SIZE) for crop in crops), _BATCH)
        cells = [gabor_cells(log_intensity(np.array(batch))) for batch in faces]
        return np.concatenate(cells).reshape(len(crops), -1)


def log_intensity(images: NDArray[np.uint8]) -> Floats:
    """Light multiplies brightness; in logarithms it only adds, and the filters remove it."""
    brightest = images.max(axis=(-2, -1), keepdims=True)
    levels: Floats = np.log(images + np.maximum(_DARK_SHARE * brightest, 1).astype(np.float32))
    levels -= levels.mean(axis=(-2, -1), keepdims=True)
    return levels


def gabor_cells(levels: Floats) -> Floats:
    """Gabor magnitudes of images (..., HEIGHT, WIDTH), as (..., 2, filters, rows, columns).

    The axis of two separates each angle from its mirror image.
    """
    down, across = _filter_bank()
    filters, rows, columns = across.shape[2], HEIGHT // _STRIDE, WIDTH // _STRIDE
    images = levels.reshape(-1, HEIGHT, WIDTH)
    squares = np.empty((len(images), 2, filters, rows, columns), np.float32)
    waves = np.empty((2, *squares.shape[1:]), np.float32)
    # One image's responses fill the processor's cache.
    for image, own in zip(images, squares, strict=True):
        # A Gabor filter is a product of two one-dimensional ones, so matrices apply it.
        even, odd = down @ image @ across
        np.add(even, odd, out=waves[0])
        np.subtract(even, odd, out=waves[1])
        np.einsum("spfrc,spfrc->sfrc", waves, waves, out=own)
    sizes = np.sqrt(squares, out=squares).reshape(*levels.shape[:-2], *squares.shape[1:])
    return _normalised(_pooled(sizes, _CELL // _STRIDE))


def gradient_cells(levels: Floats) -> Floats:
    """Signed gradient histograms, laid out as `gabor_cells` lays out its result."""
    images = levels.shape[:-2]
    gradients = np.stack([levels @ _difference(WIDTH).T, _difference(HEIGHT) @ levels], axis=-3)
    gradients = gradients.reshape(*images, 2, -1)
    along = _directions() @ gradients
    # np.hypot is slow, and OpenCV's last digit depends on memory alignment.
    sizes = np.sqrt(np.square(gradients).sum(axis=-2, keepdims=True))
    # A direction takes the gradients that are within one direction's spacing of it.
    along -= np.float32(np.cos(2 * np.pi / _DIRECTIONS)) * sizes
    np.maximum(along, 0, out=along)
    return _normalised(_pooled(along.reshape(*images, 2, -1, HEIGHT, WIDTH), _CELL))


def folded(cells: Floats) -> Floats:
    """Average the cells with those of the mirrored image, and keep the half that is not a repeat.

    What differs between a face's halves is mostly light and pose, not identity.
    """
    both: Floats = cells[..., 0, :, :, :] + cells[..., 1, :, :, ::-1]
    return both.reshape(*cells.shape[:-4], -1)


def _pooled(maps: Floats, cell: int) -> Floats:
    height, width = maps.shape[-2:]
    return np.asarray(_pooling(height, cell) @ maps @ _pooling(width, cell).T)


def _normalised(cells: Floats) -> Floats:
    """Divide out each cell's contrast, but without blowing up the noise in flat cells."""
    contrast = np.sqrt(np.square(cells).mean(axis=(-4, -3), keepdims=True))
    cells /= contrast + _CONTRAST_FLOOR * contrast.mean(axis=(-2, -1), keepdims=True) + 1e-6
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
    # The real and imaginary parts that each of a column's two waves gives along the rows.
    even, odd = np.stack(across, axis=1)
    return np.stack(down, axis=1)[:, None], np.array([[even, odd], [-odd, even]])


def _waves(length: int, wavelength: float, share: float, balanced: bool) -> Floats:
    """Windowed cosines and sines, a row for each place. Balanced ones ignore a constant."""
    # Every row has the same wave, further along.
    offsets = np.arange(-length, length) - (_STRIDE / 2 - 0.5)
    places = length + np.arange(length) - np.arange(0, length, _STRIDE)[:, None]
    bell = np.exp(-0.5 * (offsets / (_BANDWIDTH * wavelength)) ** 2)
    window = np.where(bell < 1e-6, 0, bell)[places]
    window /= window.sum(axis=1, keepdims=True)
    waves = window * np.exp(2j * np.pi * share * offsets / wavelength)[places]
    if balanced:
        waves -= window * waves.sum(axis=1, keepdims=True)
    return np.stack([waves.real, waves.imag]).astype(np.float32)
