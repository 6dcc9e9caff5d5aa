"""Whether a frame continues the shot before it, and whether a face is still the same person."""

from collections import deque
from typing import NamedTuple, Self

import cv2
import numpy as np

from facerec.imaging.descriptors.hybrid import Hybrid, clarity_of
from facerec.imaging.geometry import CROP, Frame, Pose, coloured, grey, recut, resized, surroundings
from facerec.imaging.pyramid import cut, octaves
from facerec.maths.distances import unit_rows
from facerec.recognizer import FaceModel
from facerec.recognizer.calibration import Population
from facerec.types import Floats, Pixels

_THUMBNAIL, _SAMPLED = (32, 18), (256, 144)
# A cut changes the typical cell of a thumbnail by this many grey levels. So may a pan or a lamp,
# but after those the last thumbnail's middle is still found somewhere, with this correlation.
_CUT_LEVELS, _SAME_SCENE = 10, 0.7
_MIDDLE = np.s_[3:-3, 4:-4]

GLIMPSE = Frame.centred(32, 32, 40)
# Glimpses of two people stay under this correlation, and two frames of one face above it.
SAME_GLIMPSE = 0.85
# A face that has changed only a little is still checked now and then.
UNCHANGED_GLIMPSE, _CHECK_SECONDS = 0.95, 0.4
# A changed face must be more like its track than all but these shares of strangers in one photo
# are. A sudden change is more suspect.
_AFTER_A_JUMP, _AFTER_A_DRIFT = 0.003, 0.02
# Below this clarity, as when it is turned or behind a hand, a face is asked for less likeness.
# `python -m training.calibrate` shows that nearly every clearer face is recognised.
_CLEAR = 0.8
# A new look of a face counts only after this long, lest a dissolve lead a track to someone else.
_SETTLING_SECONDS = 2.0


class CutDetector:
    def __init__(self) -> None:
        self._shape: tuple[int, ...] = ()
        self._last: Pixels = np.zeros(_THUMBNAIL[::-1], np.uint8)

    def begins_shot(self, image: Pixels) -> bool:
        """Whether this frame, the next of the video, is the first of a shot."""
        samples = cv2.resize(image, _SAMPLED, interpolation=cv2.INTER_NEAREST)
        thumbnail = resized(grey(np.asarray(samples)), _THUMBNAIL)
        shape, last = self._shape, self._last
        self._shape, self._last = image.shape, thumbnail
        if image.shape != shape:
            return True
        if np.median(cv2.absdiff(thumbnail, last)) <= _CUT_LEVELS:
            return False
        matches = cv2.matchTemplate(thumbnail, last[_MIDDLE], cv2.TM_CCOEFF_NORMED)
        return bool(matches.max() < _SAME_SCENE)


def detail(image: Pixels, pose: Pose, frame: Frame) -> Floats:
    """A face in a small square frame, in grey and without its shading."""
    around, there = surroundings(image, pose, 0.75 / frame.fill)
    patch = cut(octaves(grey(around), frame.size[0] // 2), frame, there).astype(np.float32)
    return np.asarray(patch - cv2.GaussianBlur(patch, (0, 0), 3))


def glimpse(image: Pixels, pose: Pose) -> Floats:
    """A face's fine detail as a unit vector: cheap enough to compare in every frame."""
    return np.asarray(unit_rows(detail(image, pose, GLIMPSE).reshape(1, -1))[0])


class _Look(NamedTuple):
    """A face's summed residuals, whose cosines are normalised scores, and its best clarity."""

    residual: Floats
    clarity: float

    @classmethod
    def of(cls, image: Pixels, pose: Pose) -> Self:
        model, population = _bundled()
        description = Hybrid().describe([coloured(recut(image, pose, CROP))])
        [residual] = population.residuals(model.project(description))
        return cls(residual, float(clarity_of(description[0])))

    def joined(self, other: Self) -> "_Look":
        return _Look(self.residual + other.residual, max(self.clarity, other.clarity))

    def resembles(self, other: Self, rate: float) -> bool:
        trust = min(self.clarity / _CLEAR, 1) * min(other.clarity / _CLEAR, 1)
        bar = np.tanh(_bundled()[1].camera.level(rate)) * trust**4
        return bool(np.vdot(*unit_rows([self.residual, other.residual])) >= bar)


def _bundled() -> tuple[FaceModel, Population]:
    model = FaceModel.bundled(Hybrid.name)
    assert model is not None and model.population is not None
    return model, model.population


class Resemblance:
    """What a track's face looks like.

    It always uses the bundled features, so that tracks are the same whatever the gallery's, and
    cost little when those are slow.
    """

    def __init__(self, image: Pixels, pose: Pose, time: float) -> None:
        self._checked_at = time
        self.latest = self._checked = glimpse(image, pose)
        self._settled = _Look.of(image, pose)
        self._settling: deque[tuple[float, _Look]] = deque()

    def admits(self, image: Pixels, pose: Pose, time: float) -> bool:
        """Whether this is the same person, in which case the face is taken note of."""
        seen = glimpse(image, pose)
        overdue = time > self._checked_at + _CHECK_SECONDS
        if seen @ self._checked < (UNCHANGED_GLIMPSE if overdue else SAME_GLIMPSE):
            while self._settling and self._settling[0][0] < time - _SETTLING_SECONDS:
                self._settled = self._settled.joined(self._settling.popleft()[1])
            look, jumped = _Look.of(image, pose), seen @ self.latest < SAME_GLIMPSE
            if not look.resembles(self._settled, _AFTER_A_JUMP if jumped else _AFTER_A_DRIFT):
                return False
            if jumped or self._settled.clarity < min(look.clarity, _CLEAR):
                self._settled = self._settled.joined(look)
            else:
                self._settling.append((time, look))
            self._checked, self._checked_at = seen, time
        self.latest = seen
        return True
