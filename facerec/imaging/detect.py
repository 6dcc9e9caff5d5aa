"""Find the faces in a photo, and choose the one that it is a photo of."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from facerec.errors import NoSubjectError
from facerec.imaging import haar
from facerec.imaging.align import Aligner
from facerec.imaging.geometry import Pose, grey
from facerec.imaging.load import Photo
from facerec.imaging.pixels import Pixels

# The smallest face sought: in pixels, and as a share of the photo's longer side.
_SMALLEST_FACE = 40
_SMALLEST_SHARE = 1 / 36
_THUMBNAIL_SHARE = 1 / 6
_TINIEST_FACE = 16
# The second look, at a photo in which the first found nobody, is for large faces only.
_SECOND_LOOK_SHARE = 1 / 5
_TILTS = (0, 25, -25)
# The widths, in image widths, that a face's box may have when the face fills the image.
_FILLS = (0.95, 1.25, 1.6)
# Without the cascade's support, the verifier has to be surer.
SURE_LIKENESS = 0.3
_CLEAR_LEAD = 1.5


class Detector(Protocol):
    def find(self, photo: Photo) -> list[Pose]:
        """The aligned faces, in the full-size photo's coordinates."""


@dataclass(frozen=True)
class HaarDetector:
    """A quick, lax scan with the cascade, whose proposals the aligner refines and verifies."""

    aligner: Aligner

    def find(self, photo: Photo) -> list[Pose]:
        return self.scan(photo) or self._look_again(photo)

    def scan(self, photo: Photo) -> list[Pose]:
        """Find upright faces that lie within the photo."""
        longest = max(photo.size)
        smallest = min(_SMALLEST_FACE, max(longest * _THUMBNAIL_SHARE, _TINIEST_FACE))
        smallest = max(smallest, longest * _SMALLEST_SHARE)
        image, factor = _reduced(photo, smallest)
        places = haar.propose(image, smallest * factor, 1.3)
        return [pose.scaled(1 / factor) for pose in self._verified(image, places)]

    def filling(self, image: Pixels) -> tuple[Pose, float]:
        """The best pose, and its likeness to a face, supposing that a face fills the image."""
        size = complex(image.shape[1], image.shape[0])
        guesses = (Pose(size / 2, min(size.real, size.imag) * fill) for fill in _FILLS)
        return max((self.aligner.align(image, guess) for guess in guesses), key=lambda f: f[1])

    def _look_again(self, photo: Photo) -> list[Pose]:
        """Find a face that is tilted, or cut off by the photo's edges."""
        smallest = max(min(photo.size) * _SECOND_LOOK_SHARE, max(photo.size) * _SMALLEST_SHARE)
        smallest = max(smallest, _TINIEST_FACE)
        image, factor = _reduced(photo, smallest)
        pose, likeness = self.filling(image)
        if likeness > SURE_LIKENESS:
            return [pose.scaled(1 / factor)]
        for tilt in _TILTS:
            places = haar.propose(image, smallest * factor, 1.2, tilt=tilt, margin=0.15)
            if poses := self._verified(image, places):
                return [pose.scaled(1 / factor) for pose in poses]
        return []

    def _verified(self, image: Pixels, places: Iterable[tuple[Pose, int]]) -> list[Pose]:
        judged = []
        for guess, votes in places:
            pose, likeness = self.aligner.align(image, guess)
            if -1 < likeness < 0.5:
                # A poor guess can leave the cascade short of the face.
                pose, likeness = self.aligner.align(image, pose)
            judged.append((likeness + 0.25 * math.log2(votes) - 0.1, pose))
        kept: list[Pose] = []
        for confidence, pose in sorted(judged, key=lambda item: -item[0]):
            if confidence > 0 and not any(pose.is_same_face(other) for other in kept):
                kept.append(pose)
        return kept


def _reduced(photo: Photo, smallest: float) -> tuple[Pixels, float]:
    """The photo in grey, decoded just large enough for its smallest face, and its scale."""
    longest = max(photo.size)
    image = grey(photo.pixels(math.ceil(longest * 1.25 * haar.WINDOW / smallest)))
    return image, max(image.shape) / longest


def choose_subject(poses: list[Pose], size: tuple[int, int]) -> Pose:
    """The face that is clearly the largest and most central."""
    if not poses:
        raise NoSubjectError("no face found")
    middle = complex(*size) / 2

    def prominence(pose: Pose) -> float:
        offset = pose.centre - middle
        return pose.width * math.exp(
            -2.5 * math.hypot(offset.real / size[0], offset.imag / size[1])
        )

    best, *others = sorted(poses, key=prominence, reverse=True)
    if others and prominence(best) < _CLEAR_LEAD * prominence(others[0]):
        raise NoSubjectError(f"{len(poses)} faces, and none is clearly the subject; crop the photo")
    return best
