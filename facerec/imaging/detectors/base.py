"""What every detector offers."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Protocol

import numpy as np

from facerec.imaging.geometry import SAME_FACE, Pose, box_around
from facerec.imaging.landmarks import Points, pose_of
from facerec.imaging.load import Photo
from facerec.types import Box, Pixels


@dataclass(frozen=True, eq=False)
class Detection:
    """A face in an image, with points as x + iy.

    Attributes
    ----------
    confidence : between 0 and 1.
    centre : that of its box.
    size : the box's width + i height, as it would be if the face stood upright.
    landmarks : `(5,)`: the eyes, the nose's tip and the mouth's corners.
    """

    confidence: float
    centre: complex
    size: complex
    landmarks: Points

    @cached_property
    def pose(self) -> Pose:
        """What aligns its crop."""
        return pose_of(self.landmarks)

    @cached_property
    def square(self) -> Pose:
        """The square of its box's area, tilted as the face is."""
        side, span = math.sqrt(self.size.real * self.size.imag), self.pose.span
        return Pose(self.centre, side * span / abs(span) if span else side)

    def box(self, image_size: tuple[int, int]) -> Box:
        """Its box, cut off at the edges of an image of this size."""
        lies_on_its_side = abs(self.pose.span.imag) > abs(self.pose.span.real)
        size = 1j * self.size.conjugate() if lies_on_its_side else self.size
        return box_around(self.centre, size, image_size)

    def scaled(self, factor: float) -> "Detection":
        """The same face in the image enlarged by `factor`."""
        return Detection(
            self.confidence, self.centre * factor, self.size * factor, self.landmarks * factor
        )

    def shifted(self, offset: complex) -> "Detection":
        """The same face, moved by `offset` pixels."""
        return Detection(self.confidence, self.centre + offset, self.size, self.landmarks + offset)


class Detector(Protocol):
    def find(self, photo: Photo) -> list[Detection]:
        """Every face, in the full-size photo's coordinates."""

    def find_many(self, photos: Sequence[Photo]) -> list[list[Detection]]:
        """What `find` gives for each, perhaps sooner. They are all in memory at once."""
        return [self.find(photo) for photo in photos]

    def follow(self, image: Pixels, near: Pose) -> Detection | None:
        """The face whose `square` is about `near`, however doubtful, or None if it has gone."""


def distinct(detections: Iterable[Detection]) -> list[Detection]:
    """The surest detection of each face."""
    ranked = sorted(detections, key=lambda found: -found.confidence)
    if len(ranked) < 2:
        return ranked
    centres = np.array([found.centre for found in ranked])
    widths = np.sqrt([found.size.real * found.size.imag for found in ranked])
    is_kept = np.ones(len(ranked), bool)
    for index in range(len(ranked)):
        if is_kept[index]:
            rest = np.s_[index + 1 :]
            reach = SAME_FACE * np.maximum(widths[rest], widths[index])
            is_kept[rest] &= np.abs(centres[rest] - centres[index]) >= reach
    return list(compress(ranked, is_kept))
