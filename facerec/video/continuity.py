"""Whether a frame continues the shot before it, and whether a face is still the same person."""

from collections import deque

import cv2
import numpy as np

from facerec.imaging.descriptors.texture import Texture
from facerec.imaging.geometry import CROP, Frame, Pose, resized, surroundings
from facerec.maths.distances import unit_rows
from facerec.recognizer import FaceModel
from facerec.types import Floats, Pixels

_THUMBNAIL = 32, 18
# A cut changes the typical cell of a thumbnail by this many grey levels. So may a pan or a lamp,
# but after those the last thumbnail's middle is still found somewhere, with this correlation.
_CUT_LEVELS, _SAME_SCENE = 10, 0.7
_MIDDLE = np.s_[3:-3, 4:-4]

_GLIMPSE = Frame.centred(32, 32, 40)
# Glimpses of two people stay under this correlation, and two frames of one face above it.
SAME_GLIMPSE = 0.85
# A face that has changed only a little is still checked now and then.
_UNCHANGED_GLIMPSE, _CHECK_SECONDS = 0.95, 0.4
# What a changed face must score against its track. People in one video share a camera, and in such
# sets about 1 pair of people in 10,000 and in 200 reaches these. A sudden change is more suspect.
_AFTER_A_JUMP, _AFTER_A_DRIFT = 0.42, 0.31
# A new look of a face counts only after this long, lest a dissolve lead a track to someone else.
_SETTLING_SECONDS = 2.0


class CutDetector:
    def __init__(self) -> None:
        self._shape: tuple[int, ...] = ()
        self._last: Pixels = np.zeros(_THUMBNAIL[::-1], np.uint8)

    def begins_shot(self, image: Pixels) -> bool:
        """Whether this grey frame, the next of the video, is the first of a shot."""
        step = max(min(image.shape) // 180, 1)
        thumbnail = resized(np.ascontiguousarray(image[::step, ::step]), _THUMBNAIL)
        shape, last = self._shape, self._last
        self._shape, self._last = image.shape, thumbnail
        if image.shape != shape:
            return True
        if np.median(cv2.absdiff(thumbnail, last)) <= _CUT_LEVELS:
            return False
        matches = cv2.matchTemplate(thumbnail, last[_MIDDLE], cv2.TM_CCOEFF_NORMED)
        return bool(matches.max() < _SAME_SCENE)


def glimpse(image: Pixels, pose: Pose) -> Floats:
    """A face's fine detail as a unit vector: cheap enough to compare in every frame."""
    patch = _GLIMPSE.cut(*surroundings(image, pose, 0.7, 50)).astype(np.float32)
    detail = patch - cv2.GaussianBlur(patch, (0, 0), 3)
    return np.asarray(unit_rows(detail.reshape(1, -1))[0])


class Resemblance:
    """What a track's face looks like.

    It always uses the bundled model, so that tracks are the same whatever the gallery's features,
    and cost little when those are slow.
    """

    def __init__(self, image: Pixels, pose: Pose, time: float) -> None:
        self._checked_at = time
        self.latest = self._checked = glimpse(image, pose)
        self._settled = _vector(image, pose)
        self._settling: deque[tuple[float, Floats]] = deque()

    def admits(self, image: Pixels, pose: Pose, time: float) -> bool:
        """Whether this is the same person, in which case the face is taken note of."""
        seen = glimpse(image, pose)
        overdue = time > self._checked_at + _CHECK_SECONDS
        if seen @ self._checked < (_UNCHANGED_GLIMPSE if overdue else SAME_GLIMPSE):
            while self._settling and self._settling[0][0] < time - _SETTLING_SECONDS:
                self._settled = self._settled + self._settling.popleft()[1]
            vector, jumped = _vector(image, pose), seen @ self.latest < SAME_GLIMPSE
            score = vector @ self._settled / np.linalg.norm(self._settled)
            if score < (_AFTER_A_JUMP if jumped else _AFTER_A_DRIFT):
                return False
            if jumped:
                self._settled = self._settled + vector
            else:
                self._settling.append((time, vector))
            self._checked, self._checked_at = seen, time
        self.latest = seen
        return True


def _vector(image: Pixels, pose: Pose) -> Floats:
    crop = CROP.cut(*surroundings(image, pose, 1.3, 1.25 * CROP.face.width))
    model = FaceModel.bundled(Texture.name)
    assert model is not None
    return np.asarray(model.project(Texture().describe([crop]))[0])
