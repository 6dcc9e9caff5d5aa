"""A gallery as it was at one moment, and identification against it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facerec.gallery.results import Candidate, IdentifiedFace, IdentifiedPhoto
from facerec.imaging.load import ImageInput
from facerec.parallel import batched
from facerec.recognizer import DEFAULT_FAR, Box, Decision, Matcher, Recognizer
from facerec.recognizer.matcher import check_rule
from facerec.recognizer.scan import ScannedPhoto, Scanner
from facerec.sources import Sample
from facerec.sources.sample import as_samples
from facerec.types import Floats

# Every call of the matcher reads all the templates, so it is given this many photos at once.
_MATCH_BATCH = 32


class _Found(NamedTuple):
    path: str
    boxes: list[Box]
    vectors: Floats
    error: str | None


@dataclass(frozen=True)
class Snapshot:
    """Read-only and independent of the file. The matcher's person `i` is `names[i]`.

    `matcher` is None when nobody is enrolled.
    """

    recognizer: Recognizer
    matcher: Matcher | None
    names: Sequence[str]

    def identify(
        self,
        image: ImageInput,
        *,
        top: int = 3,
        far: float | None = None,
        threshold: float | None = None,
    ) -> list[IdentifiedFace]:
        """See `Gallery.identify`."""
        check_rule(top, far, threshold)
        [photo] = Scanner(self.recognizer).scan_batch(list(as_samples([image])))
        if photo.error is not None:
            photo.raise_problem()
        [identified] = self._match([_without_crops(photo)], top, far, threshold)
        return identified.faces

    def identify_many(
        self,
        images: Iterable[ImageInput | Sample],
        *,
        top: int = 3,
        far: float | None = None,
        threshold: float | None = None,
        jobs: int | None = None,
    ) -> Iterator[IdentifiedPhoto]:
        """See `Gallery.identify_many`."""
        check_rule(top, far, threshold)
        # Only the recogniser travels to the workers: the names and templates stay here.
        found = Scanner(self.recognizer).scan(as_samples(images), _without_crops, jobs)
        return self._match(found, top, far, threshold)

    def _match(
        self, found: Iterable[_Found], top: int, far: float | None, threshold: float | None
    ) -> Iterator[IdentifiedPhoto]:
        for photos in batched(found, _MATCH_BATCH):
            boxes = [box for photo in photos for box in photo.boxes]
            vectors = [vector for photo in photos for vector in photo.vectors]
            faces = iter(self._decide(boxes, vectors, top, far, threshold))
            for photo in photos:
                yield IdentifiedPhoto(photo.path, [next(faces) for _ in photo.boxes], photo.error)

    def _decide(
        self,
        boxes: list[Box],
        vectors: list[Floats],
        top: int,
        far: float | None,
        threshold: float | None,
    ) -> list[IdentifiedFace]:
        if self.matcher is None or not boxes:
            return [self.identified(box, None) for box in boxes]
        decisions = self.matcher.decide(
            np.array(vectors), top=top, far=far or DEFAULT_FAR, threshold=threshold
        )
        return [self.identified(*both) for both in zip(boxes, decisions, strict=True)]

    def identified(self, box: Box, decision: Decision | None) -> IdentifiedFace:
        """A decision with names for its numbers. There is none when nobody is enrolled."""
        if decision is None:
            return IdentifiedFace(None, -math.inf, math.inf, box, [])
        return IdentifiedFace(
            None if decision.person is None else self.names[decision.person],
            float(decision.score),
            float(decision.threshold),
            box,
            [Candidate(self.names[person], float(s)) for person, s in decision.candidates],
        )


def _without_crops(photo: ScannedPhoto) -> _Found:
    return _Found(photo.path, [face.box for face in photo.faces], photo.vectors, photo.error)
