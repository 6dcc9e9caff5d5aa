"""A face's five landmarks, and the pose that follows from them."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from facerec.imaging.geometry import Pose
from facerec.types import Array

Points: TypeAlias = NDArray[np.complex128]

# The eyes, the nose's tip and the mouth's corners, each pair from the upright face's left, in a
# face's own coordinates (see Pose). They are the means in the crops that galleries already store,
# measured on LFW's training photos, and so must not change.
MEAN_LANDMARKS: Points = np.array(
    [-0.18 - 0.102j, 0.18 - 0.102j, 0.098j, -0.156 + 0.294j, 0.156 + 0.294j]
)
# Which landmark each one becomes in a mirror.
MIRRORED = [1, 0, 2, 4, 3]

# A face whose `yaw_of` is beyond this is seen in profile.
PROFILE = 0.14

# How far each stands out towards the camera, in the same unit.
_DEPTHS = np.array([0, 0, 0.2, 0.01, 0.01])
_YAWS = np.radians(np.arange(-90, 91, 3))[:, None]
_TURNED = MEAN_LANDMARKS.real * np.cos(_YAWS) + _DEPTHS * np.sin(_YAWS) + 1j * MEAN_LANDMARKS.imag
# The nose moves when the head nods, and the mouth when it talks. Chosen on LFW's and CFP's
# training people.
_WEIGHTS = np.array([1, 1, 0.3, 0.4, 0.4]) / 3.1
_MIDDLES = _TURNED @ _WEIGHTS
_CENTRED = _TURNED - _MIDDLES[:, None]
_SPREADS = np.abs(_CENTRED) ** 2 @ _WEIGHTS
_AROUND_NOSE = np.array([1, 1, 0, 1, 1]) / 4


def pose_of(landmarks: Points) -> Pose:
    """The pose that brings a mean face, turned aside as far as fits best, onto these landmarks.

    Fitting a frontal face to a profile, whose eyes nearly coincide, would make it far too small.
    """
    overlaps = _CENTRED.conj() @ (_WEIGHTS * landmarks)
    best = np.argmax(np.abs(overlaps) ** 2 / _SPREADS)
    span = overlaps[best] / _SPREADS[best]
    return Pose(complex(landmarks @ _WEIGHTS - span * _MIDDLES[best]), complex(span))


def yaw_of(landmarks: Points) -> Array:
    """How far the nose stands aside, for `(..., 5)` landmarks in a face's own coordinates."""
    return np.asarray(landmarks[..., 2].real - landmarks.real @ _AROUND_NOSE)
