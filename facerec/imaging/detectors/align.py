"""Refine a detector's box into a face's place, size and tilt; tell faces from other things."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from facerec.imaging.geometry import Frame, Pose, brightened, surroundings
from facerec.types import Floats, Pixels

_WINDOW = 48
HISTOGRAM_LENGTH = 7 * 7 * 4 * 9 + 1  # blocks, their cells, directions; and a constant
# Early stages see the head's outline, which finds it from afar; late ones the features alone.
STAGE_VIEWS = tuple(
    Frame.centred(_WINDOW, _WINDOW, _WINDOW / view) for view in (1, 0.9, 0.85, 0.85)
)
_WORKING_WIDTH = 60
_REACH = 1.0
_MOST_PASSES = 5
_HOPELESS = -1
_SETTLED_MOVE = 0.08


@dataclass(frozen=True, eq=False)
class Aligner:
    """A cascade of linear regressions from gradient histograms to a better pose.

    This is Xiong & De la Torre's supervised descent (2013), on poses in place of landmarks.
    `steps` is (stages, features + 1, 4). `verifier` is (features + 1,), a linear classifier.
    """

    steps: Floats
    verifier: Floats

    def align(self, pixels: Pixels, guess: Pose) -> tuple[Pose, float]:
        """Return the refined pose, and the face score there: above 0 for a face."""
        patch, start = working_patch(pixels, guess)
        pose = descend(patch, start, self.steps)
        face_score = float(histograms(patch, pose, STAGE_VIEWS[-1]) @ self.verifier)
        return guess.moved(*start.move_to(pose)), face_score

    def settle(self, pixels: Pixels, guess: Pose) -> tuple[Pose, float]:
        """Align again and again, for a guess that may be too far off for one pass to mend."""
        for _ in range(_MOST_PASSES):
            pose, face_score = self.align(pixels, guess)
            if face_score < _HOPELESS or max(map(abs, guess.move_to(pose))) < _SETTLED_MOVE:
                break
            guess = pose
        return pose, face_score


def working_patch(pixels: Pixels, face: Pose) -> tuple[Pixels, Pose]:
    """The grey surroundings of a face, at the scale that the cascade works at."""
    patch, pose = surroundings(pixels, face, _REACH, _WORKING_WIDTH)
    return brightened(patch), pose


def descend(patch: Pixels, pose: Pose, steps: Floats) -> Pose:
    for view, step in zip(STAGE_VIEWS, steps, strict=False):
        pose = pose.moved(*(histograms(patch, pose, view) @ step).tolist())
    return pose


def histograms(patch: Pixels, pose: Pose, view: Frame) -> Floats:
    """Histograms of oriented gradients, and a constant 1 for the regressions' intercept."""
    return np.append(_describer().compute(view.cut(patch, pose)), np.float32(1))


@cache
def _describer() -> cv2.HOGDescriptor:
    return cv2.HOGDescriptor((_WINDOW, _WINDOW), (12, 12), (6, 6), (6, 6), 9)
