"""From a photo to normalised crops of its faces, for whole photos and for ready-made crops."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np

from facerec.errors import InputError, NoSubjectError
from facerec.imaging.detectors.align import Aligner
from facerec.imaging.detectors.base import Detector
from facerec.imaging.detectors.haar import SURE_FACE_SCORE, HaarDetector
from facerec.imaging.detectors.subject import choose_subject
from facerec.imaging.geometry import CROP, Frame, Pose, grey, resized, surroundings
from facerec.imaging.load import ImageInput, Photo, open_photo
from facerec.types import Box, Pixels

_EXAMINED = 11
# Anything larger is a portrait, whose face is better found and cut out like any other.
_LARGEST_CROP = 320
_LARGEST_STORED = 192
# How far, as a logarithm, an image's proportions may be from those of the crops.
_SAME_SHAPE, _SIMILAR_SHAPE = 0.03, 0.3
# A face fills an image when its box has this share of the shorter side.
_FILLING = 0.72
# Small images of one size in which no face is found are taken for crops, given this many.
_ENOUGH_ALIKE, _SMALL = 4, 128


@dataclass(frozen=True, eq=False)
class Face:
    """A face's box (x, y, width, height) in the upright, full-size photo, and its crop."""

    box: Box
    crop: Pixels


@dataclass(frozen=True)
class Locator:
    """Finds and cuts out faces. With a `framing`, images are expected to be crops like that."""

    aligner: Aligner
    detector: Detector
    framing: Frame | None = None

    @property
    def is_tight(self) -> bool:
        """Whether crops show less than the whole face."""
        return self.framing is not None and self.framing.is_tight

    def locate(self, photo: Photo) -> list[Face]:
        poses = self._poses(photo)
        if poses is None:
            return [self._as_it_is(photo)]
        return [self.cut(photo, pose) for pose in sorted(poses, key=lambda pose: -pose.width)]

    def subject(self, photo: Photo, box: Box | None = None) -> Face:
        poses = self._poses(photo)
        if poses is None:
            return self._as_it_is(photo)
        if box is None:
            pose = choose_subject(poses, photo.size)
        else:
            meant = Pose.of_box(*box)
            poses = [pose for pose in poses if pose.is_same_face(meant)]
            if not poses:
                raise NoSubjectError(f"no face found in the box {', '.join(map(str, box))}")
            pose = min(poses, key=lambda pose: abs(pose.centre - meant.centre))
        # So little of a face is enough to recognise it by, but not to keep strangers from its name.
        if Frame(photo.size, pose).is_tight and not self.is_tight:
            raise NoSubjectError("the sides of the face are cut off; use a photo that shows it all")
        return self.cut(photo, pose)

    def cut(self, photo: Photo, pose: Pose) -> Face:
        """The face at this pose, framed as every other one is."""
        frame, longest = self.framing or CROP, max(photo.size)
        pixels = photo.pixels(math.ceil(longest * frame.face.width / pose.width))
        crop = _recut(pixels, pose.scaled(max(pixels.shape[:2]) / longest), frame)
        return Face(pose.box(photo.size), crop)

    def aligned(self, crop: Pixels) -> Pixels:
        """A crop of ours in the frame that descriptors take."""
        if self.framing is None:
            return crop
        pose, face_score = self.aligner.settle(crop, self.framing.face)
        return _recut(crop, pose if face_score > -0.5 else self.framing.face, CROP)

    def _poses(self, photo: Photo) -> list[Pose] | None:
        """The faces to cut out, or None if the image is a crop already."""
        if self.framing is None:
            return self.detector.find(photo)
        size, usual = self.framing.size, self.framing.face

        def is_framed(pose: Pose, image_width: int) -> bool:
            return 0.72 < pose.width * size[0] / image_width / usual.width < 1.4

        stretch = abs(math.log(photo.size[0] * size[1] / (photo.size[1] * size[0])))
        if stretch > _SAME_SHAPE or max(photo.size) > _LARGEST_CROP:
            poses = self.detector.find(photo)
            fits = stretch < _SIMILAR_SHAPE and len(poses) == 1
            return None if fits and is_framed(poses[0], photo.size[0]) else poses
        image = self._as_it_is(photo).crop
        if grey(image).min() == grey(image).max():
            return []
        pose, face_score = self.aligner.settle(image, usual)
        if face_score > SURE_FACE_SCORE and is_framed(pose, size[0]):
            return None
        # Crops in harsh light look like no face at all, so it takes a face elsewhere to refute one.
        poses = HaarDetector(self.aligner).scan(photo)
        return None if all(is_framed(pose, photo.size[0]) for pose in poses) else poses

    def _as_it_is(self, photo: Photo) -> Face:
        assert self.framing is not None
        size = self.framing.size
        return Face((0, 0, *photo.size), resized(photo.pixels(max(size)), size))


def _recut(pixels: Pixels, pose: Pose, frame: Frame) -> Pixels:
    reach = math.hypot(*frame.size) / frame.face.width * 0.7
    return frame.cut(*surroundings(pixels, pose, reach, frame.face.width * 1.25))


def decide_framing(aligner: Aligner, images: Sequence[ImageInput], faces: str) -> Frame | None:
    """How these images frame their faces if they are crops, else None. `faces` can force it."""
    if faces == "detect":
        return None
    photos = list(islice(_readable(images, forced=faces == "cropped"), _EXAMINED))
    crops = [photo for photo in photos if photo is not None]
    if not crops or 2 * len(crops) <= len(photos):
        return None if faces == "auto" else CROP
    width, height = sorted(photo.size for photo in crops)[len(crops) // 2]
    shrink = min(1, _LARGEST_STORED / max(width, height))
    size = max(round(width * shrink), 1), max(round(height * shrink), 1)

    detector = HaarDetector(aligner)
    greys = [resized(grey(photo.pixels(max(size))), size) for photo in crops]
    # The average of many crops shows a face even when harsh light hides it in each one.
    greys.append(np.mean(greys, axis=0).round().astype(np.uint8))
    poses = [pose for pose, face_score in map(detector.filling, greys) if face_score > 0]
    frame = Frame.centred(*size, 1.5 * min(size))
    if poses:
        x, y, span = np.median([(*pose.numbers()[:2], pose.width) for pose in poses], axis=0)
        frame = Frame(size, Pose(complex(x, y), complex(span)))
    if faces == "cropped":
        return frame

    def has_small_face(photo: Photo) -> bool:
        return any(Frame(photo.size, found).fill < _FILLING for found in detector.scan(photo))

    alike = len(crops) >= _ENOUGH_ALIKE and len({photo.size for photo in crops}) == 1
    if frame.fill < _FILLING or not (poses or (alike and max(size) <= _SMALL)):
        return None
    return frame if 2 * sum(map(has_small_face, crops)) < len(crops) else None


def _readable(images: Sequence[ImageInput], forced: bool) -> Iterator[Photo | None]:
    """Photos from all over the list, with None for each that is too large to be a crop."""
    stride = max(len(images) // _EXAMINED, 1)
    for index in sorted(range(len(images)), key=lambda index: index % stride):
        with suppress(InputError):
            photo = open_photo(images[index])
            if forced or max(photo.size) <= _LARGEST_CROP:
                photo.pixels()
                yield photo
            else:
                yield None
