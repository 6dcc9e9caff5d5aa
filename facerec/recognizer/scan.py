"""The one scan: open each photo, find its faces, embed them, and note what went wrong."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter
from typing import TypeAlias, TypeVar

import numpy as np

from facerec.blas import single_threaded_blas
from facerec.errors import InputError, NoSubjectError
from facerec.imaging.load import Photo, file_bytes, open_photo
from facerec.parallel import map_batches, weighed_batches
from facerec.recognizer.locator import Face
from facerec.recognizer.recognizer import Recognizer
from facerec.sources import Sample
from facerec.types import Floats

Kept = TypeVar("Kept")
# Picks the faces of a sample's photo that are wanted, or raises InputError.
Choice: TypeAlias = Callable[[Recognizer, Photo, Sample], list[Face]]
_Opened: TypeAlias = tuple[Sample, Photo | InputError]

# Small photos are searched together, until they have this many pixels.
_PIXELS_AT_ONCE = 1_000_000


def every_face(recognizer: Recognizer, photo: Photo, sample: Sample) -> list[Face]:
    """All the faces, largest first, or the one in the sample's box."""
    return recognizer.locate(photo) if sample.box is None else subject(recognizer, photo, sample)


def subject(recognizer: Recognizer, photo: Photo, sample: Sample) -> list[Face]:
    """The face that the photo is of, or the one in the sample's box."""
    return [recognizer.subject(photo, sample.box)]


@dataclass(frozen=True, eq=False)
class ScannedPhoto:
    """What a scan made of one photo.

    Attributes
    ----------
    path : its sample's.
    faces : those that were chosen.
    vectors : `(faces, k)`; empty if the scan does not embed.
    digest : that of its pixels, if the scan takes digests and could read them.
    problem : why there is no face: NoSubjectError, or another InputError for an unusable image.
    area : its number of pixels; 0 if it could not be opened.
    seconds : its share of the time that opening photos and finding their faces took.
    """

    path: str
    faces: list[Face] = field(default_factory=list)
    vectors: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))
    digest: bytes | None = None
    problem: InputError | None = None
    area: int = 0
    seconds: float = 0.0

    @property
    def error(self) -> str | None:
        """Why the image is unusable. One that merely shows no subject is not."""
        is_usable = self.problem is None or isinstance(self.problem, NoSubjectError)
        return None if is_usable else str(self.problem)

    def raise_problem(self) -> None:
        """Raise its problem, if it has one, with the photo's path in the message."""
        if self.problem is not None:
            raise type(self.problem)(f"{self.path}: {self.problem}", self.problem.kind)


@dataclass(frozen=True)
class Scanner:
    """Takes samples through a recogniser. A bad photo ends no scan: it comes back with a problem.

    Parameters
    ----------
    recognizer : finds and embeds the faces.
    choose : `every_face`, `subject` or another `Choice`.
    embeds : False for a caller that describes the crops in its own way.
    digests : whether to take each photo's digest, which decodes it in full.

    Examples
    --------
    >>> from facerec.recognizer import Settings
    >>> from facerec.sources import iter_samples, sample_folder
    >>> samples = [next(iter_samples(sample_folder())), Sample(b"", "empty.jpg")]
    >>> scanner = Scanner(Recognizer.create(Settings(), [samples[0].image]))
    >>> [(len(photo.vectors), photo.error) for photo in scanner.scan_batch(samples)]
    [(1, None), (0, 'the file is empty')]
    """

    recognizer: Recognizer
    choose: Choice = every_face
    embeds: bool = True
    digests: bool = False

    def scan(
        self, samples: Iterable[Sample], keep: Callable[[ScannedPhoto], Kept], jobs: int | None
    ) -> Iterator[Kept]:
        """Yield `keep(photo)` for each sample, in order and in flat memory, on `jobs` workers.

        `keep` runs on the workers, so it is the place to compress or drop the crops.
        """
        portable = map(Sample.portable, samples)
        return map_batches(partial(self._kept, keep), portable, jobs, lambda s: file_bytes(s.image))

    def scan_batch(self, samples: Sequence[Sample]) -> list[ScannedPhoto]:
        """Scan a few samples in this thread. Their faces are embedded together, which is faster."""
        with single_threaded_blas:
            photos = list(self._located(samples))
            if not self.embeds:
                return photos
            faces, vectors = self.recognizer.examine([f for each in photos for f in each.faces])
        ends = np.cumsum([len(photo.faces) for photo in photos], dtype=int)
        parts = map(slice, [0, *ends], ends)
        return [
            replace(photo, faces=faces[part], vectors=vectors[part])
            for photo, part in zip(photos, parts, strict=True)
        ]

    def _kept(self, keep: Callable[[ScannedPhoto], Kept], samples: list[Sample]) -> list[Kept]:
        return [keep(photo) for photo in self.scan_batch(samples)]

    def _located(self, samples: Sequence[Sample]) -> Iterator[ScannedPhoto]:
        start = perf_counter()
        groups = weighed_batches(map(_opened, samples), _area_of, _PIXELS_AT_ONCE)
        for photos in map(self._located_together, groups):
            seconds = (perf_counter() - start) / len(photos)
            yield from (replace(photo, seconds=seconds) for photo in photos)
            start = perf_counter()

    def _located_together(self, group: list[_Opened]) -> list[ScannedPhoto]:
        photos = [photo for _, photo in group if isinstance(photo, Photo)]
        locator = self.recognizer.locator.having_searched(photos)
        recognizer = replace(self.recognizer, locator=locator)
        return [replace(self._chosen(recognizer, *each), area=_area_of(each)) for each in group]

    def _chosen(
        self, recognizer: Recognizer, sample: Sample, photo: Photo | InputError
    ) -> ScannedPhoto:
        if isinstance(photo, InputError):
            return ScannedPhoto(sample.path, problem=photo)
        digest = None
        try:
            digest = photo.digest if self.digests else None
            return ScannedPhoto(sample.path, self.choose(recognizer, photo, sample), digest=digest)
        except InputError as error:
            return ScannedPhoto(sample.path, digest=digest, problem=_without_traceback(error))


def _opened(sample: Sample) -> _Opened:
    try:
        return sample, open_photo(sample.image)
    except InputError as error:
        return sample, _without_traceback(error)


def _area_of(opened: _Opened) -> int:
    _, photo = opened
    return math.prod(photo.size) if isinstance(photo, Photo) else 0


def _without_traceback(error: InputError) -> InputError:
    """A copy, since the traceback would keep the decoded photo in memory."""
    return type(error)(str(error), error.kind)
