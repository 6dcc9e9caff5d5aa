"""LFW's photos as poor conditions would leave them. None of this code takes part in training."""

import io
from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from facerec.imaging.detectors.bundled import BundledDetector
from facerec.imaging.geometry import Pose
from facerec.types import Pixels

Condition = Callable[[Pixels, np.random.Generator], Pixels]


def blurred(photo: Pixels, _: np.random.Generator) -> Pixels:
    return cv2.GaussianBlur(photo, (0, 0), 3)


def dark(photo: Pixels, random: np.random.Generator) -> Pixels:
    return np.clip(0.2 * photo + random.normal(0, 6, photo.shape), 0, 255).astype(np.uint8)


def tiny(photo: Pixels, _: np.random.Generator) -> Pixels:
    """The face is about 22 pixels wide."""
    return cv2.resize(photo, None, fx=0.23, fy=0.23, interpolation=cv2.INTER_AREA)


def infrared(photo: Pixels, random: np.random.Generator) -> Pixels:
    """Grey, pale, lit from the camera, soft and noisy."""
    rows, columns = np.indices(photo.shape[:2]) / 125 - 1
    lit = 255 * (photo[..., 0] / 255) ** 0.6 * np.exp(-0.9 * (rows**2 + columns**2))
    grain = random.normal(0, 5, lit.shape)
    return np.clip(cv2.GaussianBlur(lit, (0, 0), 1.2) + grain, 0, 255).astype(np.uint8)


def sunglasses(photo: Pixels, _: np.random.Generator) -> Pixels:
    found, drawn = BundledDetector().follow(photo, Pose(125 + 128j, 108)), photo.copy()
    eyes = found.landmarks[:2] if found else np.array([104 + 113j, 146 + 113j])
    places = [(round(eye.real), round(eye.imag)) for eye in eyes]
    for place in places:
        cv2.ellipse(drawn, place, (19, 14), 0, 0, 360, (14, 14, 18), -1, cv2.LINE_AA)
    return cv2.line(drawn, *places, (14, 14, 18), 4, cv2.LINE_AA)


def shaken(photo: Pixels, _: np.random.Generator) -> Pixels:
    return cv2.filter2D(photo, -1, np.eye(13) / 13)


def halftone(photo: Pixels, _: np.random.Generator) -> Pixels:
    """A newspaper's dots, scanned."""
    return cv2.GaussianBlur(
        np.asarray(Image.fromarray(photo).convert("1").convert("L")), (0, 0), 0.8
    )


def posterised(photo: Pixels, _: np.random.Generator) -> Pixels:
    stream = io.BytesIO()
    Image.fromarray(photo).quantize(6).save(stream, "GIF")
    return np.asarray(Image.open(stream).convert("RGB"))


def lit_from_below(photo: Pixels, _: np.random.Generator) -> Pixels:
    """Blue, as by a phone's screen."""
    light = np.clip((np.arange(len(photo)) - 70) / 100, 0.08, 1)[:, None, None] ** 2
    return (photo * light * (0.5, 0.7, 1)).astype(np.uint8)


# The calibration has met faults of the first five kinds, made by other code, and none of the rest.
CONDITIONS: dict[str, Condition] = {
    "blurred": blurred,
    "dark and noisy": dark,
    "tiny": tiny,
    "infrared": infrared,
    "sunglasses": sunglasses,
    "shaken": shaken,
    "halftone": halftone,
    "posterised": posterised,
    "lit from below": lit_from_below,
}
