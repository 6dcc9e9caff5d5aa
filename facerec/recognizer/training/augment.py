"""Data augmentation: a face as another camera and another framing might give it.

Trained on beside the face itself, such a copy makes those differences count as noise, not identity.
"""

import cmath

import cv2
import numpy as np

from facerec.imaging.geometry import Frame, Pose
from facerec.types import Pixels

# From a face's centre to the left, top, right and bottom, in face widths: to the edges of a whole
# head's crop, and of the tightest one.
_WHOLE, _TIGHTEST = np.full(4, 0.67), np.array([0.29, 0.24, 0.29, 0.36])


def augment(crop: Pixels, frame: Frame, random: np.random.Generator) -> Pixels:
    """A copy of a crop in this frame: unevenly lit, blurred, noisy, cut off and slightly moved."""
    width, height = frame.size
    shade = cv2.resize(random.normal(size=(4, 4)), (width, height), interpolation=cv2.INTER_CUBIC)
    image = np.atleast_3d(crop / 255) * np.exp(random.uniform(0, 0.35) * shade)[..., None]
    image **= np.exp(random.normal(0, 0.3))
    image = np.atleast_3d(cv2.GaussianBlur(image, (0, 0), random.uniform(0.01, 1.6)))
    image += random.normal(0, random.uniform(0, 0.015), (height, width, 1))
    pixels = np.asarray(np.clip(255 * image, 0, 255).round(), np.uint8).reshape(crop.shape)
    # Last, since what fills in for the missing parts has no noise of its own.
    return _cut_off(pixels, frame, random)


def _cut_off(crop: Pixels, frame: Frame, random: np.random.Generator) -> Pixels:
    """Lose some of the surroundings, as a face does that fills its photo.

    What stands in for the missing parts is the same for everybody. A model that has not met it
    takes any two such faces for one person.
    """
    reaches = _WHOLE + random.uniform() * (_TIGHTEST - _WHOLE) + random.normal(0, 0.06, 4)
    left, top, right, bottom = np.maximum(reaches, 0.23) * frame.face.width
    face = Pose(complex(left, top), cmath.rect(frame.face.width, random.normal(0, 0.08)))
    photo = Frame((round(left + right), round(top + bottom)), face).cut(crop, frame.face)
    return frame.cut(photo, face.moved(*random.normal(0, [0.03, 0.03, 0.012, 0.012])))
