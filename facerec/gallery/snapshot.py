"""A gallery as it was at one moment, and identification against it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facerec.checks import check_count
from facerec.errors import ImageError, InputError, LimitError, NoSubjectError
from facerec.gallery.batches import as_samples, map_batches
from facerec.gallery.results import Candidate, IdentifiedFace, IdentifiedPhoto
from facerec.imaging.load import ImageInput, open_photo
from facerec.parallel import batched
from facerec.recognizer import DEFAULT_FAR, Box, Decision, Face, Matcher, Recognizer
from facerec.recognizer.calibration import check_far
from facerec.recognizer.matcher import check_threshold
from facerec.sources import Sample

# Every call of the matcher reads all the templates, so it is given this many photos at once.
_MATCH_BATCH = 32


class _Described(NamedTuple):
    path: str
    boxes: list[Box]
    vectors: list[NDArray[np.float32]]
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
        [sample] = as_samples([image])
        try:
            found = self.recognizer.locate(open_photo(sample.image))
        except (ImageError, LimitError) as error:
            raise type(error)(f"{sample.path}: {error}") from error
        vectors = list(self.recognizer.embed([face.crop for face in found]))
        return self._decide([face.box for face in found], vectors, top, far, threshold)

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
        described = map_batches(partial(_describe, self.recognizer), as_samples(images), jobs)
        return self._match(described, top, far, threshold)

    def _match(
        self, described: Iterable[_Described], top: int, far: float | None, threshold: float | None
    ) -> Iterator[IdentifiedPhoto]:
        for photos in batched(described, _MATCH_BATCH):
            boxes = [box for photo in photos for box in photo.boxes]
            vectors = [vector for photo in photos for vector in photo.vectors]
            faces = iter(self._decide(boxes, vectors, top, far, threshold))
            for photo in photos:
                yield IdentifiedPhoto(photo.path, [next(faces) for _ in photo.boxes], photo.error)

    def _decide(
        self,
        boxes: list[Box],
        vectors: list[NDArray[np.float32]],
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


def check_rule(top: int, far: float | None, threshold: float | None) -> None:
    """Refuse at the call, rather than when a stream comes to its first face."""
    check_count("top", top)
    if far is not None and threshold is not None:
        raise InputError("give far or threshold, not both: the rate is a way to set the threshold")
    if far is not None:
        check_far(far)
    check_threshold(threshold)


def _describe(recognizer: Recognizer, samples: list[Sample]) -> list[_Described]:
    located: list[tuple[list[Face], str | None]] = []
    for sample in samples:
        try:
            photo = open_photo(sample.image)
            if sample.box is None:
                located.append((recognizer.locate(photo), None))
            else:
                located.append(([recognizer.subject(photo, sample.box)], None))
        except NoSubjectError:
            located.append(([], None))
        except (ImageError, LimitError) as error:
            located.append(([], str(error)))
    vectors = iter(recognizer.embed([face.crop for faces, _ in located for face in faces]))
    return [
        _Described(sample.path, [face.box for face in faces], [next(vectors) for _ in faces], error)
        for sample, (faces, error) in zip(samples, located, strict=True)
    ]
