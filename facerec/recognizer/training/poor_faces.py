"""Copies of a face in the poor conditions under which everybody looks alike."""

import cv2
import numpy as np

from facerec.imaging import degrade
from facerec.imaging.geometry import CROP, coloured, resized
from facerec.imaging.landmarks import MEAN_LANDMARKS
from facerec.types import Pixels

_LANDMARKS = CROP.face.centre + CROP.face.span * MEAN_LANDMARKS


def poor_copy(crop: Pixels, random: np.random.Generator) -> Pixels:
    """An aligned crop with one fault, which may be slight or grave, and with another exposure."""
    fault = random.choice(len(_FAULTS), p=_CHANCES)
    return degrade.degraded(_FAULTS[fault](coloured(crop), random), random, harshness=0.5)


def _blurred(crop: Pixels, random: np.random.Generator) -> Pixels:
    across, down = random.uniform(1, 5) * np.exp(random.normal(0, 0.3, 2))
    return np.asarray(cv2.GaussianBlur(crop, (0, 0), across, sigmaY=down))


def _small(crop: Pixels, random: np.random.Generator) -> Pixels:
    side = int(random.integers(18, 48))
    return resized(
        degrade.compressed(resized(crop, (side, side)), random.integers(50, 96)), CROP.size
    )


def _noisy(crop: Pixels, random: np.random.Generator) -> Pixels:
    gain, side = random.uniform(0.08, 0.5), int(random.integers(64, 160))
    shape = side, side, random.choice([1, 3])
    grain = random.normal(0, random.uniform(2, 10), shape)
    return resized(
        np.clip(gain * resized(crop, (side, side)) + grain, 0, 255).astype(np.uint8), CROP.size
    )


def _blocky(crop: Pixels, random: np.random.Generator) -> Pixels:
    side = int(random.integers(48, 128))
    return resized(
        degrade.compressed(resized(crop, (side, side)), random.integers(4, 25)), CROP.size
    )


def _covered(crop: Pixels, random: np.random.Generator) -> Pixels:
    if (kind := random.random()) < 0.6:
        return degrade.with_glasses(crop, _LANDMARKS, random, dark=kind < 0.45)
    return degrade.with_mask(crop, _LANDMARKS, random)


def _cut_off(crop: Pixels, random: np.random.Generator) -> Pixels:
    return degrade.cut_off(crop, CROP.face.centre + 4j, CROP.face.width * (0.36 + 0.44j), random)


_FAULTS = _blurred, _small, _noisy, _blocky, _covered, _cut_off
_CHANCES = 0.2, 0.15, 0.22, 0.08, 0.22, 0.13
