"""Turn a frontal face aside, by draping it over a head of average shape."""

import math
from functools import cache

import cv2
import numpy as np

from facerec.imaging.geometry import Frame
from facerec.imaging.landmarks import Points
from facerec.types import Array, Pixels


def turned_aside(image: Pixels, frame: Frame, degrees: int) -> Pixels:
    """The face, which lies upright in its place in `frame`, turned towards the image's right."""
    return cv2.remap(image, *_maps(frame, degrees), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def points_turned_aside(points: Points, frame: Frame, degrees: int) -> Points:
    """Where `turned_aside` takes these points of the image."""
    own, yaw = (points - frame.face.centre) / frame.face.span, math.radians(degrees)
    across = own.real * math.cos(yaw) + _depth(own.real, own.imag) * math.sin(yaw)
    return frame.face.centre + frame.face.span * (across + 1j * own.imag)


def _depth(x: Array, y: Array) -> Array:
    """Towards the camera, in a face's own coordinates: an oval head, a nose, a flat background."""
    head = 0.55 * np.sqrt(np.maximum(1 - (x / 0.46) ** 2, 0.01)) - 0.5
    nose = np.interp(y, [-0.14, 0.1, 0.18, 0.3, 0.4], [0.02, 0.16, 0.04, 0.04, 0])
    return head + nose * np.exp(-0.5 * (x / 0.055) ** 2)


@cache
def _maps(frame: Frame, degrees: int) -> tuple[Array, Array]:
    width, height = frame.size
    sources, columns = np.arange(-width, 2 * width, 0.25), np.arange(width) + 0.5
    rows = []
    for row in range(height):
        targets = points_turned_aside(sources + 1j * (row + 0.5), frame, degrees).real
        # Where the surface folds over, what is nearer hides the rest.
        rows.append(np.interp(columns, np.maximum.accumulate(targets), sources) - 0.5)
    return np.array(rows, np.float32), np.indices((height, width), np.float32)[0]
