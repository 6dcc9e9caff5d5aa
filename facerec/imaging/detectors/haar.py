"""Find faces with the Viola-Jones cascade and the aligner."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from facerec.imaging.detectors import cascade
from facerec.imaging.detectors.align import Aligner
from facerec.imaging.geometry import Pose, brightened
from facerec.imaging.load import Photo
from facerec.types import Pixels

# Poses in the full-size photo, each after the confidence, above 0, that it is a face.
Judged = list[tuple[float, Pose]]

# The smallest face sought: in pixels, and as a share of the photo's longer side.
_SMALLEST_FACE = 40
_SMALLEST_SHARE = 1 / 36
_CLOSER = 2.5
_THUMBNAIL_SHARE = 1 / 6
_TINIEST_FACE = 16
# The second look, at a photo with no sure face in its middle, is for large faces only.
_SECOND_LOOK_SHARE = 1 / 5
_TILTS = (0, 25, -25)
_PROFILE_VOTES = 6
_SETTLES_IT = 0.5
# The widths, in image widths, that a face's box may have when the face fills the image.
_FILLS = (0.95, 1.25, 1.6)
# Without the cascade's support, the verifier has to be surer.
SURE_FACE_SCORE = 0.3


@dataclass(frozen=True)
class HaarDetector:
    """A quick, lax scan with the cascade, whose proposals the aligner refines and verifies.

    With `profiles`, a head that is turned aside is the last resort.
    """

    aligner: Aligner
    profiles: bool = False

    def find(self, photo: Photo) -> list[Pose]:
        # Neither a bystander nor a doubtful patch may pass for a subject who is harder to find.
        middle = Pose(complex(*photo.size) / 2, min(photo.size) / 2)
        judged = self._first_look(photo)
        attempts = self._second_look(photo, is_empty=not judged)
        while not any(sure > _SETTLES_IT and pose.is_same_face(middle) for sure, pose in judged):
            if (more := next(attempts, None)) is None:
                break
            judged += more
        # A large photo is searched for smaller faces if it seems empty, or may show a crowd.
        smallest = _first_size(photo)
        if (
            smallest > _SMALLEST_FACE
            and min((p.width for _, p in judged), default=0) < 1.5 * smallest
        ):
            judged += self._closer_look(photo, smallest)
        return _distinct(judged)

    def scan(self, photo: Photo) -> list[Pose]:
        """Find upright faces that lie within the photo."""
        return _distinct(self._first_look(photo))

    def filling(self, image: Pixels) -> tuple[Pose, float]:
        """The best pose, and its face score, supposing that a face fills the image."""
        size = complex(image.shape[1], image.shape[0])
        guesses = (Pose(size / 2, min(size.real, size.imag) * fill) for fill in _FILLS)
        return max((self.aligner.settle(image, guess) for guess in guesses), key=lambda f: f[1])

    def _first_look(self, photo: Photo) -> Judged:
        smallest = _first_size(photo)
        image, factor = _reduced(photo, smallest)
        propose = partial(cascade.propose, smallest=smallest * factor, step=1.3)
        large = self._verified(image, factor, propose(image, band=(2, 1000)))
        # Small faces cost the most to seek, and none lies within a large one. The cascade passes
        # over flat patches at once.
        rest = image.copy()
        for _, pose in large:
            x, y, width, height = pose.moved(-0.15, 0, 0, 0).scaled(factor).box(image.shape[1::-1])
            rest[y : y + height, x : x + width] = 128
        return large + self._verified(image, factor, propose(rest, band=(1, 2)))

    def _second_look(self, photo: Photo, is_empty: bool) -> Iterator[Judged]:
        """Try in turn for large faces that are cut off by the photo's edges, tilted or turned."""
        smallest = max(min(photo.size) * _SECOND_LOOK_SHARE, max(photo.size) * _SMALLEST_SHARE)
        smallest = max(smallest, _TINIEST_FACE)
        image, factor = _reduced(photo, smallest)
        if is_empty:
            pose, face_score = self.filling(image)
            if face_score > SURE_FACE_SCORE:
                yield [(face_score, pose.scaled(1 / factor))]
        for tilt in _TILTS:
            places = cascade.propose(image, smallest * factor, 1.2, tilt=tilt, margin=0.15)
            yield self._verified(image, factor, places)
        if self.profiles:
            # The aligner and its verifier know no profiles, so the cascade alone must be sure,
            # and any face that they do vouch for comes first.
            places = cascade.propose_profiles(image, smallest * factor, 1.1)
            yield [(v * 1e-6, pose.scaled(1 / factor)) for pose, v in places if v >= _PROFILE_VOTES]

    def _closer_look(self, photo: Photo, searched: float) -> Judged:
        smallest = max(searched / _CLOSER, _SMALLEST_FACE)
        image, factor = _reduced(photo, smallest)
        places = cascade.propose(image, smallest * factor, 1.3, band=(1, 1.3 * searched / smallest))
        # So many windows are tried that it takes more to be believed.
        return [face for face in self._verified(image, factor, places) if face[0] > _SETTLES_IT]

    def _verified(self, image: Pixels, factor: float, places: list[tuple[Pose, int]]) -> Judged:
        judged = []
        for guess, votes in places:
            pose, face_score = self.aligner.settle(image, guess)
            if (confidence := face_score + 0.25 * math.log2(votes) - 0.1) > 0:
                judged.append((confidence, pose.scaled(1 / factor)))
        return judged


def _first_size(photo: Photo) -> float:
    longest = max(photo.size)
    in_pixels = min(_SMALLEST_FACE, max(longest * _THUMBNAIL_SHARE, _TINIEST_FACE))
    return max(in_pixels, longest * _SMALLEST_SHARE)


def _distinct(judged: Judged) -> list[Pose]:
    """The surest pose of each face."""
    kept: list[Pose] = []
    for _, pose in sorted(judged, key=lambda item: -item[0]):
        if not any(pose.is_same_face(other) for other in kept):
            kept.append(pose)
    return kept


def _reduced(photo: Photo, smallest: float) -> tuple[Pixels, float]:
    """The photo in grey, decoded just large enough for its smallest face, and its scale."""
    longest = max(photo.size)
    image = brightened(photo.pixels(math.ceil(longest * 1.25 * cascade.WINDOW / smallest)))
    return image, max(image.shape) / longest
