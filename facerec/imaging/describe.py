"""Descriptors: what turns a face's crop into a vector."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from facerec.imaging import texture
from facerec.imaging.geometry import CROP, grey, resized
from facerec.imaging.pixels import Pixels

# The part of an aligned crop that is face rather than background: rows, then columns.
_FACE = np.s_[9:119, 20:108]
_SIZE = (texture.WIDTH, texture.HEIGHT)


class Descriptor(Protocol):
    """A way to describe faces. A gallery records `name`, and refuses any other descriptor."""

    @property
    def name(self) -> str: ...

    def describe(self, crops: Sequence[Pixels]) -> NDArray[Any]:
        """Return a row of numbers for each crop: an aligned face, 128 x 128 x 3, RGB, uint8."""


def face_pixels(crop: Pixels) -> Pixels:
    """The grey face in an aligned crop, without its background."""
    assert crop.shape[1::-1] == CROP.size
    return resized(grey(crop)[_FACE], _SIZE)


class Texture:
    """Gabor magnitudes and gradient histograms, averaged over a face's two halves."""

    name = "texture"

    def describe(self, crops: Sequence[Pixels]) -> NDArray[np.float32]:
        return np.stack([self._describe(crop) for crop in crops])

    @staticmethod
    def _describe(crop: Pixels) -> NDArray[np.float32]:
        levels = texture.log_intensity(face_pixels(crop))
        cells = texture.gabor_cells(levels), texture.gradient_cells(levels)
        return np.concatenate([texture.folded(part) for part in cells])


def tight_texture(crop: Pixels) -> NDArray[np.float32]:
    """Gabor magnitudes of a crop as it is framed. Unlike gradients, they ignore the light's side."""
    return texture.gabor_cells(texture.log_intensity(resized(grey(crop), _SIZE))).ravel()
