"""Decide whether images are to be taken as they are, as ready-made crops."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from facerec.errors import InputError
from facerec.imaging.detectors.base import Detector
from facerec.imaging.geometry import CROP, Frame, Pose, grey, resized
from facerec.imaging.load import ImageInput, Photo, open_photo
from facerec.types import Pixels

# Anything larger is a portrait, whose face is better found and cut out like any other.
LARGEST_CROP = 320
_LARGEST_STORED = 192
_EXAMINED = 11
# A face fills an image when it has this share of the shorter side.
_FILLING = 0.72
# Images of one size in which no face is found are taken for crops, given this many and this small.
_ENOUGH_ALIKE, _SMALL = 4, 128
# Fewer pixels than this show too little to place landmarks on.
_TOO_SMALL_TO_ALIGN = 40


def decide_framing(
    detector: Detector, images: Sequence[ImageInput], faces: str, keeps_crops: bool
) -> Frame | None:
    """How these images frame their faces if they are to be taken as they are, else None.

    Unless `faces` forces the choice, that takes several small images of one size, as data sets
    have them, whose faces cannot be aligned: cut off, tiny, or not found at all. With `keeps_crops`
    it is enough that a face fills each, since the textbook methods take their data sets unchanged.
    """
    if faces == "detect":
        return None
    is_forced = faces == "cropped"
    photos = list(islice(_readable(images, is_forced), _EXAMINED))
    crops = [photo for photo in photos if photo is not None]
    if not crops:
        return CROP if is_forced else None
    width, height = sorted(photo.size for photo in crops)[len(crops) // 2]
    alike = sum(photo.size == (width, height) for photo in crops)
    if not is_forced and (alike < 2 or 2 * alike <= len(photos)):
        return None

    shrink = min(1, _LARGEST_STORED / max(width, height))
    size = max(round(width * shrink), 1), max(round(height * shrink), 1)
    found = _usual_frame(
        detector, [resized(grey(photo.pixels(max(size))), size) for photo in crops]
    )
    frame = found or Frame.centred(*size, 1.5 * min(size))
    if is_forced:
        return frame
    if found is None:
        return frame if alike >= _ENOUGH_ALIKE and max(size) <= _SMALL else None
    is_wanted = keeps_crops or frame.is_tight or max(size) < _TOO_SMALL_TO_ALIGN
    return frame if is_wanted and frame.fill >= _FILLING else None


def _usual_frame(detector: Detector, images: list[Pixels]) -> Frame | None:
    """Where the largest face usually lies in these images of one size."""
    # The average of many crops shows a face even when harsh light hides it in each one.
    mean = np.mean(images, axis=0).round().astype(np.uint8)
    found = (detector.find(open_photo(image)) for image in [*images, mean])
    poses = [max((face.pose for face in faces), key=lambda p: p.width) for faces in found if faces]
    if not poses:
        return None
    x, y, span = np.median([(*pose.numbers()[:2], pose.width) for pose in poses], axis=0)
    return Frame((mean.shape[1], mean.shape[0]), Pose(complex(x, y), complex(span)))


def _readable(images: Sequence[ImageInput], is_forced: bool) -> Iterator[Photo | None]:
    """Photos from all over the list, with None for each that is too large to be a crop."""
    stride = max(len(images) // _EXAMINED, 1)
    for index in sorted(range(len(images)), key=lambda index: index % stride):
        with suppress(InputError):
            photo = open_photo(images[index])
            if is_forced or max(photo.size) <= LARGEST_CROP:
                photo.pixels()
                yield photo
            else:
                yield None
