"""YuNet, the face detector that OpenCV's FaceDetectorYN runs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from facerec.imaging.detectors.align import Aligner
from facerec.imaging.geometry import CROP, Pose, rescaled
from facerec.imaging.load import Photo
from facerec.imaging.networks import weights
from facerec.imaging.networks.loading import Pool, once
from facerec.types import NetworkFolder, Pixels

Points = NDArray[np.complex128]

# The eyes, the nose's tip and the mouth's corners, each pair from the image's left, in a face's
# own coordinates (see Pose): their means over aligned LFW faces.
MEAN_LANDMARKS: Points = np.array(
    [-0.18 - 0.104j, 0.18 - 0.104j, 0.094j, -0.164 + 0.291j, 0.164 + 0.291j]
)

# YuNet finds faces of about 10 to 300 pixels. At the first of these sizes of a photo it sees the
# small ones; at the second, none is too large.
_LONGEST_SIDES = (640, 256)
_TINIEST_FACE = 16
# OpenCV's default score is enough alone. Down to the lower one, our own verifier has to agree.
_SURE_SCORE, _LOWEST_SCORE = 0.9, 0.6


class YuNetFace(NamedTuple):
    score: float
    landmarks: Points

    @property
    def pose(self) -> Pose:
        """The pose that brings the mean landmarks nearest to these."""
        usual = MEAN_LANDMARKS - MEAN_LANDMARKS.mean()
        span = np.vdot(usual, self.landmarks) / np.vdot(usual, usual)
        return Pose(complex((self.landmarks - span * MEAN_LANDMARKS).mean()), complex(span))


@dataclass(frozen=True)
class YuNetDetector:
    """The network's faces, refined by the aligner so that crops are framed as the cascade's are."""

    aligner: Aligner
    models: NetworkFolder = None

    def find(self, photo: Photo) -> list[Pose]:
        kept: list[Pose] = []
        for score, guess in sorted(self._guesses(photo), key=lambda found: -found[0]):
            if guess.width < _TINIEST_FACE or any(map(guess.is_same_face, kept)):
                continue
            pose, face_score = self._aligned(photo, guess)
            if face_score > 0 and pose.is_same_face(guess):
                kept.append(pose)
            elif score >= _SURE_SCORE:
                # The aligner knows no profiles or masks, so the network's word stands.
                kept.append(guess)
        return kept

    def _guesses(self, photo: Photo) -> Iterator[tuple[float, Pose]]:
        longest = max(photo.size)
        image = photo.pixels(_LONGEST_SIDES[0])
        for side in _LONGEST_SIDES:
            if side < max(image.shape[:2]):
                image = rescaled(image, side / max(image.shape[:2]))
            for found in run_yunet(image, self.models):
                yield found.score, found.pose.scaled(longest / max(image.shape[:2]))
            if min(image.shape[:2]) <= _LONGEST_SIDES[-1]:
                break

    def _aligned(self, photo: Photo, guess: Pose) -> tuple[Pose, float]:
        longest = max(photo.size)
        pixels = photo.pixels(math.ceil(longest * CROP.face.width / guess.width))
        factor = max(pixels.shape[:2]) / longest
        pose, face_score = self.aligner.settle(pixels, guess.scaled(factor))
        return pose.scaled(1 / factor), face_score


def run_yunet(image: Pixels, models: NetworkFolder) -> list[YuNetFace]:
    """What the network sees in an image at its present size."""
    with _detectors(models).borrow() as detector:
        detector.setInputSize((image.shape[1], image.shape[0]))
        _, faces = detector.detect(as_bgr(image))
    # A row holds a box, the five landmarks and the score. Without a face, there are no rows at all.
    rows = np.empty((0, 15)) if faces is None else faces.astype(np.float64)
    return [YuNetFace(float(row[14]), row[4:14:2] + 1j * row[5:14:2]) for row in rows]


def as_bgr(image: Pixels) -> Pixels:
    """The image with its colours in OpenCV's order."""
    conversion = cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR
    return np.asarray(cv2.cvtColor(image, conversion))


@once
def _detectors(models: NetworkFolder) -> Pool[cv2.FaceDetectorYN]:
    size = _LONGEST_SIDES[0], _LONGEST_SIDES[0]
    return Pool(weights.YUNET, models, cv2.FaceDetectorYN.create, size, _LOWEST_SCORE)
