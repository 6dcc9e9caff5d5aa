"""Tell a face that is too poor to judge, and say why."""

import cv2
import numpy as np

from facerec.imaging.descriptors.student import student_vectors
from facerec.imaging.detectors.base import Detection
from facerec.imaging.geometry import coloured, grey
from facerec.imaging.landmarks import PROFILE, yaw_of
from facerec.types import Pixels

# The length of the bundled network's vector under which a face is nobody in particular.
# `python -m training.calibrate` shows where half of the faces stop being recognised.
LEAST_CLARITY = 0.5
# That vector is of the face from the front. A profile that tells little of it still matches others.
_TURNED, _LEAST_OF_PROFILES = "far turned aside", 0.4

# What may be wrong with a face. These only decide whether the network is asked, and what to say.
_NARROW, _DARK, _SOFT, _DOUBTFUL = 32, 45, 0.1, 0.99
_MIDDLE = np.s_[36:104, 36:92]


def flaw_of(suspicion: str, clarity: float) -> str | None:
    """Why nobody could tell whose a suspect face is, or None if one could."""
    least = _LEAST_OF_PROFILES if suspicion == _TURNED else LEAST_CLARITY
    return f"the face is too {suspicion} to tell whose it is" if clarity < least else None


def clarity_of_crop(crop: Pixels) -> float:
    """How well the bundled network makes out the face in an aligned crop."""
    return float(np.linalg.norm(student_vectors([coloured(crop)])))


def suspicion_of(found: Detection, crop: Pixels) -> str | None:
    """What may be wrong with the face in an aligned crop."""
    if found.square.width < _NARROW:
        return "small"
    middle = grey(crop[_MIDDLE]).astype(np.float32)
    brightness, contrast = cv2.meanStdDev(middle)
    if brightness < _DARK:
        return "dark"
    if abs(yaw_of((found.landmarks - found.pose.centre) / found.pose.span)) > PROFILE:
        return _TURNED
    _, detail = cv2.meanStdDev(middle - cv2.GaussianBlur(middle, (0, 0), 1.5))
    if detail < _SOFT * contrast:
        return "blurred"
    return "hidden or indistinct" if found.confidence < _DOUBTFUL else None
