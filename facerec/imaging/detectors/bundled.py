"""The detector that comes with facerec: a proposer scans the photo, and a refiner judges."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from facerec.imaging.detectors.base import Detection, distinct
from facerec.imaging.detectors.proposer import propose
from facerec.imaging.detectors.refiner import look_around, reconsider, refine, settle
from facerec.imaging.detectors.search import search_levels
from facerec.imaging.geometry import Pose
from facerec.imaging.load import Photo
from facerec.imaging.networks.runtime import bundled
from facerec.types import Pixels

# What a place needs to go on to the refiner's first look and to its closer one, and to count as a
# face. Chosen on WIDER FACE's held-out training photos: see `training.detector.operating_point`.
LEAST_PROPOSAL, LEAST_FIRST_LOOK, LEAST_CONFIDENCE = 0.4, 0.3, 0.95
# Under this confidence, more looks do not change the verdict.
_HOPELESS = 0.7
# A face that was there a moment ago is believed more readily, but a track must not stick to
# whatever is left when it has gone.
_LEAST_FOLLOWED = 0.8


@dataclass(frozen=True)
class BundledDetector:
    """Finds faces from about 16 pixels wide, in any pose and after any quarter turn."""

    least_proposal: float = LEAST_PROPOSAL
    least_confidence: float = LEAST_CONFIDENCE

    def find(self, photo: Photo) -> list[Detection]:
        return self.find_many([photo])[0]

    def find_many(self, photos: Sequence[Photo]) -> list[list[Detection]]:
        """Each stage takes all the photos in turn, while it is in the processor's cache."""
        searched = [search_levels(photo) for photo in photos]
        pyramids = [_brightened(levels) for levels, _ in searched]
        places = [propose(bundled("proposer"), levels, self.least_proposal) for levels in pyramids]
        likely = list(map(_first_look, pyramids, places))
        settled = list(map(settle, pyramids, likely))
        judged = list(map(self._last_look, pyramids, settled))
        return [
            [face.scaled(scale) for face in faces]
            for faces, (_, scale) in zip(judged, searched, strict=True)
        ]

    def follow(self, image: Pixels, near: Pose) -> Detection | None:
        found = look_around(image, near)
        return found if found.confidence > _LEAST_FOLLOWED else None

    def _last_look(self, levels: list[Pixels], settled: list[Detection]) -> list[Detection]:
        judged = reconsider(levels, [found for found in settled if found.confidence > _HOPELESS])
        return distinct(found for found in judged if found.confidence > self.least_confidence)


def _first_look(levels: list[Pixels], places: list[Pose]) -> list[Pose]:
    return [found.square for found in distinct(refine(levels, places, LEAST_FIRST_LOOK))]


def _brightened(levels: list[Pixels]) -> list[Pixels]:
    """A photo that is dark all over, with its exposure made up."""
    brightest = int(levels[min(2, len(levels) - 1)].max())
    if brightest > 127:
        return levels
    return [
        np.asarray(cv2.convertScaleAbs(level, alpha=200 / max(brightest, 8))) for level in levels
    ]
