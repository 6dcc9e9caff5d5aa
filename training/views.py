"""Cut random views out of labelled photos, and carry the labels along."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from facerec.imaging import degrade
from facerec.imaging.geometry import Frame, Pose
from facerec.imaging.landmarks import MIRRORED, pose_of
from facerec.imaging.pyramid import cut
from facerec.types import Pixels
from training import distortions
from training.labels import extent
from training.photos import LabelledPhoto

# How often a face comes from each source.
_SHARES = {"wider": 0.76, "lfw": 0.07, "unlabelled": 0.06, "cfp": 0.11}
_NARROWEST_FACE, _LARGE_FACE = 15, 34


class Faces:
    """Draws labelled faces. Crowds count for less, or a few photos would supply most faces."""

    def __init__(self, photos: Sequence[LabelledPhoto]) -> None:
        self._faces, weights = [], []
        for photo in photos:
            usable = photo.faces["certain"] & (photo.faces["size"].real >= _NARROWEST_FACE)
            for index in np.flatnonzero(usable):
                self._faces.append((photo, index))
                face = photo.faces[index]
                # Large faces matter most. A small one that is too obscure for landmarks is more
                # often learned by heart than understood.
                weight = 0.5 if np.isnan(face["landmarks"][0]) else 1
                if face["size"].real >= _LARGE_FACE and photo.source == "wider":
                    weight = 2 / weight**0.5
                weights.append(
                    weight * usable.sum() ** -0.3 * (3 if "profile" in photo.name else 1)
                )
        sources, chances = np.array([photo.source for photo, _ in self._faces]), np.array(weights)
        for source in set(sources):
            chances[sources == source] *= _SHARES[source] / chances[sources == source].sum()
        self._cumulative = np.cumsum(chances / chances.sum())

    def draw(self, random: np.random.Generator) -> tuple[LabelledPhoto, int]:
        return self._faces[np.searchsorted(self._cumulative[:-1], random.random())]


def tilt_of(face: np.void) -> float:
    """In radians. A face without landmarks is taken to be upright."""
    landmarks = face["landmarks"]
    return 0 if np.isnan(landmarks[0]) else cmath.phase(pose_of(landmarks).span)


def view(
    photo: LabelledPhoto, side: int, centre: complex, step: complex, mirrored: bool
) -> tuple[Pixels, np.ndarray]:
    """A square around `centre`, a pixel of which is `step` in the photo, and the faces in it.

    A face's size stays that of its own upright box, however the view is turned.
    """
    frame = Frame.centred(side, side, 1)
    pixels, faces = cut(photo.levels, frame, Pose(centre, step)), photo.faces.copy()
    faces["size"] /= abs(step)
    for name in ("centre", "landmarks"):
        faces[name] = (faces[name] - centre) / step + frame.face.centre
        if mirrored:
            faces[name] = side - faces[name].conj()
    if mirrored:
        pixels, faces["landmarks"] = pixels[:, ::-1].copy(), faces["landmarks"][:, MIRRORED]
    return pixels, faces


def disguised(pixels: Pixels, face: np.void, random: np.random.Generator) -> Pixels:
    """Now and then a face wears sunglasses or a mask, or is partly hidden."""
    kind, landmarks = random.random(), face["landmarks"]
    if kind > 0.14 or np.isnan(landmarks[0]):
        return pixels
    if kind < 0.03:
        return degrade.with_glasses(pixels, landmarks, random, dark=True)
    if kind < 0.06:
        return degrade.with_mask(pixels, landmarks, random)
    return distortions.occluded(
        pixels, complex(face["centre"]), float(extent(face["size"])), random
    )


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))
