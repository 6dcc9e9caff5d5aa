"""Descriptors: what turns a face's crop into a vector."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from facerec.imaging import texture
from facerec.imaging.geometry import grey, resized
from facerec.imaging.pixels import Pixels

# Parts of an aligned crop, as rows and columns: the face without background, and its features.
_FACE = np.s_[9:119, 20:108]
_FEATURES = np.s_[27:102, 34:94]
_SIZE = (texture.WIDTH, texture.HEIGHT)


class Descriptor(Protocol):
    """A way to describe faces. A gallery records `name`, and refuses any other descriptor."""

    @property
    def name(self) -> str: ...

    def describe(self, crops: Sequence[Pixels]) -> NDArray[Any]:
        """Return a row of numbers for each crop: an aligned face, 128 x 128 x 3, RGB, uint8."""


def face_pixels(crop: Pixels) -> Pixels:
    """The grey face in an aligned crop, without its background."""
    return resized(grey(crop)[_FACE], _SIZE)


class Texture:
    """Gabor magnitudes and gradient histograms, averaged over a face's two halves."""

    name = "texture"

    def describe(self, crops: Sequence[Pixels]) -> NDArray[np.float32]:
        return np.stack([self._describe(crop) for crop in crops])

    @staticmethod
    def _describe(crop: Pixels) -> NDArray[np.float32]:
        views = face_pixels(crop), resized(grey(crop)[_FEATURES], _SIZE)
        return np.concatenate(
            [
                texture.folded(cells(levels))
                for levels in map(texture.log_intensity, views)
                for cells in (texture.gabor_cells, texture.gradient_cells)
            ]
        )


def tight_texture(crop: Pixels) -> NDArray[np.float32]:
    """Gabor magnitudes of a crop as it is framed. Unlike gradients, they withstand side light."""
    return texture.gabor_cells(texture.log_intensity(resized(grey(crop), _SIZE))).ravel()
