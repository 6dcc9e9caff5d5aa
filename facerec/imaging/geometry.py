"""Where a face lies in an image, and cutting it out upright."""

import cmath
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from facerec.types import Box, Pixels

# Two faces are one if their centres are nearer than this share of the larger one's width.
SAME_FACE = 0.45
_SPARE_PIXELS = 4


@dataclass(frozen=True)
class Pose:
    """A similarity transform, with points as x + iy: a face's point z lies at `centre + span * z`.

    A face's own coordinates run from -1/2 to 1/2 across its detector box, so `span` is the box's
    width turned by the head's tilt. An image's corner is at 0 and its first pixel's centre at 1/2.
    """

    centre: complex
    span: complex

    @classmethod
    def of_box(cls, x: float, y: float, width: float, height: float) -> Self:
        """The upright face that is as wide as this box, at its centre."""
        return cls(complex(x + width / 2, y + height / 2), complex(width))

    @classmethod
    def of_numbers(cls, x: float, y: float, span_x: float, span_y: float) -> Self:
        """The pose that `numbers` gave these of."""
        return cls(complex(x, y), complex(span_x, span_y))

    def numbers(self) -> tuple[float, float, float, float]:
        """The centre and the span, as real numbers to store."""
        return self.centre.real, self.centre.imag, self.span.real, self.span.imag

    @property
    def width(self) -> float:
        return abs(self.span)

    def box(self, size: tuple[int, int]) -> Box:
        """The upright square around the face, cut off at the edges of an image of this size."""
        return box_around(self.centre, complex(self.width, self.width), size)

    def scaled(self, factor: float) -> "Pose":
        """The same face in the image enlarged by `factor`."""
        return Pose(self.centre * factor, self.span * factor)

    def shifted(self, offset: complex) -> "Pose":
        """The same face, moved by `offset` pixels."""
        return Pose(self.centre + offset, self.span)

    def moved(self, growth: float, turn: float, right: float, down: float) -> "Pose":
        """Change the log of the width, the tilt in radians, and the place in face widths."""
        return Pose(
            self.centre + self.span * complex(right, down),
            self.span * cmath.exp(complex(growth, turn)),
        )

    def is_same_face(self, other: "Pose") -> bool:
        """Whether either's centre lies well inside the other."""
        return abs(self.centre - other.centre) < SAME_FACE * max(self.width, other.width)


def box_around(centre: complex, size: complex, image_size: tuple[int, int]) -> Box:
    """A box of width + i height `size`, cut off at the edges of an image."""
    corners = centre - size / 2, centre + size / 2
    left, right = (min(max(round(corner.real), 0), image_size[0]) for corner in corners)
    top, bottom = (min(max(round(corner.imag), 0), image_size[1]) for corner in corners)
    return left, top, right - left, bottom - top


@dataclass(frozen=True)
class Frame:
    """A size of image, and the place that a face has in it."""

    size: tuple[int, int]
    face: Pose

    @classmethod
    def centred(cls, width: int, height: int, face_width: float) -> Self:
        """An image of this size with an upright face in its middle."""
        return cls((width, height), Pose(complex(width, height) / 2, complex(face_width)))

    @property
    def fill(self) -> float:
        """The face's width as a share of the image's shorter side."""
        return self.face.width / min(self.size)

    @property
    def is_tight(self) -> bool:
        """Whether the outline of the head is cut off."""
        return self.fill > 1.3

    def cut(self, pixels: Pixels, face: Pose) -> Pixels:
        """Resample `pixels` so that `face` lands in its place. Edges are continued outward.

        Interpolation is bilinear, so shrink the image first if the face is much larger than here.
        """
        step = face.span / self.face.span
        origin = face.centre + step * (0.5 + 0.5j - self.face.centre) - (0.5 + 0.5j)
        matrix = np.array(
            [[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(
            cv2.warpAffine(pixels, matrix, self.size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        )


# The normalised crop of a face in a photo. Its margin leaves every descriptor what it needs.
CROP = Frame.centred(128, 128, 96)


def grey(pixels: Pixels) -> Pixels:
    """Grey or RGB pixels as `(height, width)`."""
    return pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def coloured(pixels: Pixels) -> Pixels:
    """Grey or RGB pixels as `(height, width, 3)`."""
    return pixels if pixels.ndim == 3 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB))


def resized(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    """Resample to (width, height), without aliasing."""
    if pixels.shape[1::-1] == size:
        return pixels
    method = cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, size, interpolation=method))


def halved(pixels: Pixels) -> Pixels:
    """Without an odd last row or column, coordinates halve exactly and OpenCV is quickest."""
    height, width = (side // 2 for side in pixels.shape[:2])
    return resized(pixels[: 2 * height, : 2 * width], (width, height))


def with_mirrors(images: Iterable[Pixels]) -> Pixels:
    """Images of one size in one array, each followed by its mirror image."""
    return np.array([side for image in images for side in (image, cv2.flip(image, 1))])


def surroundings(pixels: Pixels, face: Pose, reach: float) -> tuple[Pixels, Pose]:
    """The pixels within `reach` face widths of a face's centre, and its pose among them."""
    size = pixels.shape[1], pixels.shape[0]
    left, top, across, down = Pose(face.centre, face.span * 2 * reach).box(size)
    if not (across and down):
        return pixels, face
    return pixels[top : top + down, left : left + across], face.shifted(-left - top * 1j)


def recut(pixels: Pixels, face: Pose, frame: Frame) -> Pixels:
    """Put a face of any size into its place in a frame, without aliasing."""
    across, down = frame.size
    corners = [corner - frame.face.centre for corner in (0, across, down * 1j, across + down * 1j)]
    tilted = [cmath.rect(1, cmath.phase(face.span / frame.face.span)) * c for c in corners]
    extent = max(max(abs(corner.real), abs(corner.imag)) for corner in tilted)
    # Interpolating takes a few pixels more, of the image or of the frame.
    spare = _SPARE_PIXELS / min(face.width, frame.face.width)
    pixels, face = surroundings(pixels, face, extent / frame.face.width + spare)
    width = 1.25 * frame.face.width
    while face.width > 2 * width and min(pixels.shape[:2]) > 1:
        pixels, face = halved(pixels), face.scaled(0.5)
    factor = max(width / face.width, 1 / min(pixels.shape[:2]))
    if factor >= 1:
        return frame.cut(pixels, face)
    shrunk = cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return frame.cut(np.asarray(shrunk), face.scaled(factor))
