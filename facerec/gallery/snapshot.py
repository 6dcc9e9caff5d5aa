"""A gallery as it was at one moment, and identification against it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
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
    flaws: list[str | None]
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
            vectors = np.array([vector for photo in photos for vector in photo.vectors])
            decisions: Iterator[Decision | None] = repeat(None)
            if self.matcher is not None:
                rate = far or DEFAULT_FAR
                decisions = iter(
                    self.matcher.decide(vectors, top=top, far=rate, threshold=threshold)
                )
            for photo in photos:
                # Whoever gives a threshold has taken the decision over.
                flaws = photo.flaws if threshold is None else repeat(None)
                faces = list(map(self.identified, photo.boxes, decisions, flaws))
                yield IdentifiedPhoto(photo.path, faces, photo.error)

    def identified(self, box: Box, decision: Decision | None, flaw: str | None) -> IdentifiedFace:
        """A decision with names for its numbers. There is none when nobody is enrolled."""
        if decision is None:
            return IdentifiedFace(None, -math.inf, math.inf, box, [])
        return IdentifiedFace(
            None if decision.person is None or flaw else self.names[decision.person],
            float(decision.score),
            float(decision.threshold),
            box,
            [Candidate(self.names[person], float(s)) for person, s in decision.candidates],
            reason=flaw,
        )


def _without_crops(photo: ScannedPhoto) -> _Found:
    boxes, flaws = [face.box for face in photo.faces], [face.flaw for face in photo.faces]
    return _Found(photo.path, boxes, flaws, photo.vectors, photo.error)
