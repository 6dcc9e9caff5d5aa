"""From a photo to normalised crops of its faces, for whole photos and for ready-made crops."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from facerec.errors import InputError, NoSubjectError
from facerec.imaging.detectors.base import Detection, Detector
from facerec.imaging.detectors.search import SMALLEST_FACE, searched_sides
from facerec.imaging.detectors.subject import choose_subject
from facerec.imaging.geometry import CROP, Frame, Pose, grey, recut, resized
from facerec.imaging.load import Photo
from facerec.recognizer.framing import LARGEST_CROP
from facerec.recognizer.quality import clarity_of_crop, flaw_of, suspicion_of
from facerec.types import Box, Pixels

# How far, as a logarithm, an image's proportions may be from those of the crops.
_SAME_SHAPE, _SIMILAR_SHAPE = 0.03, 0.3
_SURE = 0.995


@dataclass(frozen=True, eq=False)
class Face:
    """A face of a photo.

    Attributes
    ----------
    box : x, y, width and height in the upright, full-size photo.
    crop : the face, upright and framed as every other one is.
    detection : what the detector saw; None for an image that was a crop already.
    suspicion : what may make it too poor to judge, such as "dark".
    clarity : that of a suspect face, if it is known already.
    """

    box: Box
    crop: Pixels
    detection: Detection | None = None
    suspicion: str | None = None
    clarity: float | None = None

    @property
    def flaw(self) -> str | None:
        """Why it is too poor to be named or enrolled, if it is."""
        if self.suspicion is None:
            return None
        clarity = self.clarity
        if clarity is None:
            # In Python 3.11, a cached property would let only one thread run the network at a time.
            object.__setattr__(self, "clarity", clarity := clarity_of_crop(self.crop))
        return flaw_of(self.suspicion, clarity)


@dataclass(frozen=True)
class Locator:
    """Finds and cuts out faces. With a `framing`, images are expected to be crops like that."""

    detector: Detector
    framing: Frame | None = None
    _searched: Mapping[Photo, list[Detection]] = field(default_factory=dict, compare=False)

    @property
    def is_tight(self) -> bool:
        """Whether crops show less than the whole face."""
        return self.framing is not None and self.framing.is_tight

    def having_searched(self, photos: Sequence[Photo]) -> "Locator":
        """The same, but it knows these photos' faces, which are found sooner together."""
        # Crops seldom need a search, and a damaged photo raises again when its turn comes.
        if self.framing is None and len(photos) > 1:
            with suppress(InputError):
                found = self.detector.find_many(photos)
                return replace(self, _searched=dict(zip(photos, found, strict=True)))
        return self

    def locate(self, photo: Photo) -> list[Face]:
        """Every face, largest first."""
        detections = self._detections(photo)
        if detections is None:
            return [self._as_it_is(photo)]
        faces = (self.cut(photo, found) for found in detections)
        return sorted(faces, key=lambda face: -face.box[2] * face.box[3])

    def subject(self, photo: Photo, box: Box | None = None) -> Face:
        """The face that the photo is of, or the one in `box`. Raises NoSubjectError."""
        detections = self._detections(photo)
        if detections is None:
            return self._as_it_is(photo)
        if box is None:
            found = choose_subject(detections, photo.size)
        else:
            meant = Pose.of_box(*box)
            detections = [found for found in detections if found.square.is_same_face(meant)]
            # Whoever drew the box saw a face, which a search of the whole photo may overlook.
            is_overlooked = not detections and meant.width >= SMALLEST_FACE
            near = self.detector.follow(photo.pixels(), meant) if is_overlooked else None
            if near and near.confidence > _SURE and near.square.is_same_face(meant):
                detections = [near]
            if not detections:
                raise NoSubjectError(f"no face found in the box {', '.join(map(str, box))}")
            found = min(detections, key=lambda found: abs(found.centre - meant.centre))
        # So little of a face is enough to recognise it by, but not to keep strangers from its name.
        is_cut_off = Frame(photo.size, found.pose).is_tight and found.size.real > min(photo.size)
        if is_cut_off and not self.is_tight:
            raise NoSubjectError("the sides of the face are cut off; use a photo that shows it all")
        return self.cut(photo, found)

    def cut(self, photo: Photo, found: Detection) -> Face:
        """A detected face, framed as every other one is."""
        frame, longest = self.framing or CROP, max(photo.size)
        needed = math.ceil(longest * frame.face.width / found.pose.width)
        # Decoding again at a smaller size costs more than shrinking what the search decoded.
        pixels = photo.pixels(max(needed, searched_sides(photo)[1]))
        crop = recut(pixels, found.pose.scaled(max(pixels.shape[:2]) / longest), frame)
        aligned = recut(crop, frame.face, CROP) if self.framing else crop
        suspicion = suspicion_of(found, aligned)
        clarity = clarity_of_crop(aligned) if suspicion and self.framing else None
        return Face(found.box(photo.size), crop, found, suspicion, clarity)

    def aligned(self, crop: Pixels) -> Pixels:
        """A crop of ours in the frame that descriptors take."""
        if self.framing is None:
            return crop
        found = self.detector.follow(crop, self.framing.face)
        return recut(crop, found.pose if found else self.framing.face, CROP)

    def _detections(self, photo: Photo) -> list[Detection] | None:
        """The faces to cut out, or None if the image is a crop already."""
        if self.framing is None:
            return self._searched[photo] if photo in self._searched else self.detector.find(photo)
        size, usual = self.framing.size, self.framing.face

        def is_framed(found: Detection) -> bool:
            return 0.72 < found.pose.width * size[0] / photo.size[0] / usual.width < 1.4

        stretch = abs(math.log(photo.size[0] * size[1] / (photo.size[1] * size[0])))
        if stretch > _SAME_SHAPE or max(photo.size) > LARGEST_CROP:
            detections = self.detector.find(photo)
            fits = stretch < _SIMILAR_SHAPE and len(detections) == 1
            return None if fits and is_framed(detections[0]) else detections
        image = grey(self._as_it_is(photo).crop)
        if image.min() == image.max():
            return []
        # A face in its usual place settles it, at a fraction of the cost of a search.
        there = self.detector.follow(image, usual)
        if there and there.confidence > _SURE and is_framed(there.scaled(photo.size[0] / size[0])):
            return None
        detections = self.detector.find(photo)
        # Crops in harsh light look like no face at all, so it takes a sure one elsewhere to refute.
        is_sure = any(found.confidence > _SURE for found in detections)
        return detections if is_sure and not any(map(is_framed, detections)) else None

    def _as_it_is(self, photo: Photo) -> Face:
        assert self.framing is not None
        size = self.framing.size
        return Face((0, 0, *photo.size), resized(photo.pixels(max(size)), size))
