"""Find the faces in a photo, and choose the one that it is a photo of."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from facerec.errors import NoSubjectError
from facerec.imaging import haar
from facerec.imaging.align import Aligner
from facerec.imaging.geometry import Pose, brightened
from facerec.imaging.load import Photo
from facerec.imaging.pixels import Pixels

# The smallest face sought: in pixels, and as a share of the photo's longer side.
_SMALLEST_FACE = 40
_SMALLEST_SHARE = 1 / 36
_THUMBNAIL_SHARE = 1 / 6
_TINIEST_FACE = 16
# The second look, at a photo with nobody in its middle, is for large faces only.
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
        poses = self.scan(photo)
        # A bystander must not pass for the subject just because the subject is harder to find.
        middle = Pose(complex(*photo.size) / 2, min(photo.size) / 2)
        if not any(pose.is_same_face(middle) for pose in poses):
            poses += self._look_again(photo, poses)
        return poses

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
        return max((self.aligner.settle(image, guess) for guess in guesses), key=lambda f: f[1])

    def _look_again(self, photo: Photo, known: list[Pose]) -> list[Pose]:
        """Find another face: a large one that is tilted, or cut off by the photo's edges."""
        smallest = max(min(photo.size) * _SECOND_LOOK_SHARE, max(photo.size) * _SMALLEST_SHARE)
        smallest = max(smallest, _TINIEST_FACE)
        image, factor = _reduced(photo, smallest)
        if not known:
            pose, likeness = self.filling(image)
            if likeness > SURE_LIKENESS:
                return [pose.scaled(1 / factor)]
        for tilt in _TILTS:
            places = haar.propose(image, smallest * factor, 1.2, tilt=tilt, margin=0.15)
            poses = [pose.scaled(1 / factor) for pose in self._verified(image, places)]
            if new := [pose for pose in poses if not any(map(pose.is_same_face, known))]:
                return new
        return []

    def _verified(self, image: Pixels, places: Iterable[tuple[Pose, int]]) -> list[Pose]:
        judged = []
        for guess, votes in places:
            pose, likeness = self.aligner.settle(image, guess)
            judged.append((likeness + 0.25 * math.log2(votes) - 0.1, pose))
        kept: list[Pose] = []
        for confidence, pose in sorted(judged, key=lambda item: -item[0]):
            if confidence > 0 and not any(pose.is_same_face(other) for other in kept):
                kept.append(pose)
        return kept


def _reduced(photo: Photo, smallest: float) -> tuple[Pixels, float]:
    """The photo in grey, decoded just large enough for its smallest face, and its scale."""
    longest = max(photo.size)
    image = brightened(photo.pixels(math.ceil(longest * 1.25 * haar.WINDOW / smallest)))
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
    # Next to a subject in profile, the only face found may be a neighbour's, half out of frame.
    aside = abs(best.centre.real - middle.real)
    if aside > 0.25 * size[0] and aside + best.width / 2 > 0.49 * size[0]:
        raise NoSubjectError("the only clear face is cut off at the side, like a bystander's")
    return best
