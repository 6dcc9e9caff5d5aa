"""Find a face again by its picture alone, in frames where it has only moved."""

import cv2
import numpy as np

from facerec.imaging.detectors.base import Detection
from facerec.imaging.geometry import Frame
from facerec.types import Pixels
from facerec.video.continuity import GLIMPSE, UNCHANGED_GLIMPSE, detail

# The face is sought this many of a glimpse's pixels around its expected place.
_ROOM = 4
_SIDE = GLIMPSE.size[0] + 2 * _ROOM
_AROUND = Frame.centred(_SIDE, _SIDE, GLIMPSE.face.width)
_NO_MASK = np.empty(0, np.uint8)
_STEPS = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 5, 0.01


class Anchor:
    """A face as the detector placed it. Later frames are held against this one, so none drifts."""

    def __init__(self, image: Pixels, face: Detection) -> None:
        self._face = face
        self._detail = detail(image, face.pose, _AROUND)[_ROOM:-_ROOM, _ROOM:-_ROOM]

    def find(self, image: Pixels, centre: complex) -> Detection | None:
        """The same face with its box's centre near this one, or None if it has changed or gone."""
        moved, pose = centre - self._face.centre, self._face.pose
        around = detail(image, pose.shifted(moved), _AROUND)
        start = np.array([[1, 0, _ROOM], [0, 1, _ROOM]], np.float32)
        try:
            likeness, warp = cv2.findTransformECC(
                self._detail, around, start, cv2.MOTION_TRANSLATION, _STEPS, _NO_MASK, 1
            )
        except cv2.error:  # It raises if the two have nothing in common.
            return None
        further = complex(*(warp[:, 2] - _ROOM)) * pose.span / _AROUND.face.span
        return self._face.shifted(moved + further) if likeness >= UNCHANGED_GLIMPSE else None
