"""Changes to a face that only the networks' training needs."""

from functools import cache

import cv2
import numpy as np

from facerec.imaging.landmarks import Points
from facerec.types import Array


def reshaped(
    image: Array, points: Points, random: np.random.Generator, symmetric: bool = False
) -> tuple[Array, Points]:
    """A face of other proportions, by a smooth warp of a square image, and its points there."""
    side = len(image)
    knots = random.normal(0, 0.016 * side, (7, 7, 2)).astype(np.float32)
    if symmetric:
        knots = (knots + knots[:, ::-1] * np.array([-1, 1], np.float32)) / np.float32(2**0.5)
    shifts = cv2.resize(knots, (side, side), interpolation=cv2.INTER_CUBIC)
    moved = points
    for _ in range(3):
        rows, columns = (
            np.clip(part, 0, side - 1).astype(int) for part in (moved.imag, moved.real)
        )
        moved = points - shifts[rows, columns] @ [1, 1j]
    return cv2.remap(
        image, shifts + _grid(side), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    ), moved


@cache
def _grid(side: int) -> Array:
    return np.indices((side, side), np.float32)[::-1].transpose(1, 2, 0).copy()


def occluded(image: Array, centre: complex, side: float, random: np.random.Generator) -> Array:
    """Part of a face hidden by a blurred piece of the same image, much as by a hand."""
    middle = centre + side * complex(*random.uniform(-0.45, 0.45, 2))
    ellipse = (
        (middle.real, middle.imag),
        tuple(side * random.uniform(0.25, 0.7, 2)),
        random.uniform(0, 180),
    )
    hidden = cv2.ellipse(np.zeros(image.shape[:2], np.uint8), ellipse, 1, -1)
    cover = np.roll(cv2.blur(image[::-1], (3, 3)), random.integers(len(image), size=2), (0, 1))
    return cv2.copyTo(cover, hidden, image.copy())
