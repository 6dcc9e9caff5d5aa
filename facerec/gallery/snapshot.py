"""A gallery as it was at one moment, and identification against it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from facerec.blas import single_threaded_blas
from facerec.errors import ErrorKind, GalleryError
from facerec.gallery.results import Candidate, IdentifiedFace, IdentifiedPhoto
from facerec.imaging.load import ImageInput
from facerec.imaging.notebook import FaceList
from facerec.names import clean_name, name_key, nearest_name
from facerec.parallel import weighed_batches
from facerec.recognizer import DEFAULT_FAR, Box, Decision, Matcher, Recognizer, Verdict
from facerec.recognizer.matcher import check_rule
from facerec.recognizer.scan import ScannedPhoto, Scanner, subject
from facerec.sources import Sample
from facerec.sources.sample import as_samples
from facerec.types import Floats

# Every call of the matcher reads all the templates, so it is given many photos at once; but few
# large ones, whose results would be long in coming.
_MATCH_BATCH, _MATCH_PIXELS = 64, 16_000_000


class _Found(NamedTuple):
    path: str
    boxes: list[Box]
    flaws: list[str | None]
    vectors: Floats
    error: str | None
    area: int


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
        return FaceList(identified.faces, {face.box: face.crop for face in photo.faces})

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

    def verify(
        self,
        image: ImageInput,
        name: str,
        *,
        far: float | None = None,
        threshold: float | None = None,
    ) -> Verdict:
        """See `Gallery.verify`."""
        check_rule(1, far, threshold)
        person = self.person(name)
        assert self.matcher is not None
        [photo] = Scanner(self.recognizer, subject).scan_batch(list(as_samples([image])))
        photo.raise_problem()
        [decision] = self.matcher.verify(
            photo.vectors, person, far=far or DEFAULT_FAR, threshold=threshold
        )
        return Verdict.of(decision, [photo] if threshold is None else [])

    def person(self, name: str) -> int:
        """The matcher's number for the person of that name, in any case. Raises GalleryError."""
        key = name_key(clean_name(name))
        if key not in self._people_by_key:
            raise not_enrolled(name, self.names)
        return self._people_by_key[key]

    @cached_property
    def _people_by_key(self) -> dict[str, int]:
        return {name_key(name): person for person, name in enumerate(self.names)}

    def _match(
        self, found: Iterable[_Found], top: int, far: float | None, threshold: float | None
    ) -> Iterator[IdentifiedPhoto]:
        for photos in weighed_batches(found, lambda f: f.area, _MATCH_PIXELS, repeat(_MATCH_BATCH)):
            vectors = np.array([vector for photo in photos for vector in photo.vectors])
            places = [pair for p in photos for pair in zip(p.boxes, p.flaws, strict=True)]
            faces = iter(self.judge(places, vectors, top, far, threshold))
            for photo in photos:
                yield IdentifiedPhoto(
                    photo.path, list(islice(faces, len(photo.boxes))), photo.error
                )

    def judge(
        self,
        faces: Sequence[tuple[Box, str | None]],
        vectors: Floats,
        top: int = 3,
        far: float | None = None,
        threshold: float | None = None,
        residuals: Floats | None = None,
    ) -> list[IdentifiedFace]:
        """Name faces that are described already: each has a box, a flaw and a row of `vectors`."""
        decisions: Iterable[Decision | None] = repeat(None)
        if self.matcher is not None:
            with single_threaded_blas:
                decisions = self.matcher.decide(
                    vectors,
                    top=top,
                    far=far or DEFAULT_FAR,
                    threshold=threshold,
                    residuals=residuals,
                )
        # Whoever gives a threshold has taken the decision over.
        return [
            self.identified(box, decision, flaw if threshold is None else None)
            for (box, flaw), decision in zip(faces, decisions, strict=False)
        ]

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


def not_enrolled(name: str, names: Iterable[str]) -> GalleryError:
    """The error for a name that is none of `names`, with the nearest as a hint."""
    nearest = nearest_name(name, names)
    hint = f"; did you mean {nearest!r}?" if nearest else ""
    return GalleryError(f"nobody called {name!r} is enrolled{hint}", ErrorKind.NOT_FOUND)


def _without_crops(photo: ScannedPhoto) -> _Found:
    boxes, flaws = [face.box for face in photo.faces], [face.flaw for face in photo.faces]
    return _Found(photo.path, boxes, flaws, photo.vectors, photo.error, photo.area)
