"""The images of one run: labelled, decoded, located and described, each of them once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from time import perf_counter
from typing import TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from facerec.errors import InputError, NoSubjectError
from facerec.evaluation.protocols import Indices
from facerec.imaging.load import ImageInput, Photo, open_photo
from facerec.names import name_key
from facerec.parallel import batched, map_tasks
from facerec.progress import Progress, watched
from facerec.recognizer import Box, Face, Recognizer
from facerec.recognizer.scan import ScannedPhoto, Scanner, subject
from facerec.sources import Sample
from facerec.types import Floats

Item = TypeVar("Item")
Result = TypeVar("Result")

_IMAGES_PER_TASK = 32


@dataclass(frozen=True)
class Workers:
    """Runs pure tasks, and tells a progress display how far they are."""

    jobs: int | None = None
    progress: Progress | None = None

    def map(
        self, task: Callable[[Item], Result], items: Sequence[Item], doing: str
    ) -> list[Result]:
        results = map_tasks(task, items, self.jobs)
        return list(watched(results, self.progress, doing, "task", len(items)))


@dataclass(frozen=True, eq=False)
class Corpus:
    """Every image of a run, numbered. `labels[i]` is image i's place in `names`."""

    samples: Sequence[Sample]
    labels: Indices
    names: Sequence[str]
    photos: Sequence[ScannedPhoto]

    @cached_property
    def found(self) -> NDArray[np.bool_]:
        return np.array([bool(photo.faces) for photo in self.photos])

    @cached_property
    def clear(self) -> NDArray[np.bool_]:
        """Which images have a face that is good enough to be enrolled or named."""
        return np.array([any(not face.flaw for face in photo.faces) for photo in self.photos])

    @cached_property
    def readable(self) -> NDArray[np.bool_]:
        return np.array([photo.error is None for photo in self.photos])

    @cached_property
    def originals(self) -> Indices:
        """For each image, the first one that shows the same face in the same pixels."""
        first: dict[tuple[bytes | int, Box | None], int] = {}
        originals = []
        for image, photo in enumerate(self.photos):
            box = photo.faces[0].box if photo.faces else None
            originals.append(first.setdefault((photo.digest or image, box), image))
        return np.array(originals)

    def name_of(self, image: int) -> str:
        return self.names[int(self.labels[image])]

    def crops(self, images: Iterable[int]) -> list[NDArray[np.uint8]]:
        """The faces of those of `images` that have one."""
        return [face.crop for image in images for face in self.photos[image].faces]

    def describe(
        self, recognizers: Sequence[Recognizer], workers: Workers
    ) -> dict[Hashable, tuple[Floats, float]]:
        """Describe each face once, for recognisers that share their features.

        For each `embedding_key`: every image's vector (zeros without a face), and seconds per face.
        """
        images = np.flatnonzero(self.found)
        if not len(images):
            raise InputError(
                f"no face was found in any image ({self.samples[0].path}: {self.photos[0].problem})"
            )
        batches = list(batched(self.crops(images), _IMAGES_PER_TASK))
        distinct = {recognizer.embedding_key: recognizer for recognizer in recognizers}
        parts = workers.map(partial(_embed, list(distinct.values())), batches, "Describing faces")
        described = {}
        for key, own in zip(distinct, zip(*parts, strict=True), strict=True):
            vectors = np.zeros((len(self.samples), own[0][0].shape[1]), np.float32)
            for rows, (part, _) in zip(batched(images, _IMAGES_PER_TASK), own, strict=True):
                vectors[rows] = part
            described[key] = vectors, sum(seconds for _, seconds in own) / len(images)
        return described


class Previews(Sequence[ImageInput]):
    """Images that stay open once asked for, so that a first look at a few decodes none twice."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples
        self.opened: dict[int, Photo] = {}

    def __len__(self) -> int:
        return len(self._samples)

    @overload
    def __getitem__(self, index: int) -> ImageInput: ...
    @overload
    def __getitem__(self, index: slice) -> list[ImageInput]: ...
    def __getitem__(self, index: int | slice) -> object:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[image] for image in chosen]
        try:
            photo = self.opened.get(chosen) or open_photo(self._samples[chosen].image)
        except InputError:
            return self._samples[chosen].image  # to fail again where failures are handled
        return self.opened.setdefault(chosen, photo)


def survey(
    samples: Sequence[Sample],
    first_stranger: int,
    recognizer: Recognizer,
    previews: Previews,
    workers: Workers,
) -> Corpus:
    """Find each image's face. The samples from `first_stranger` on are nobody who is enrolled."""
    requests = (
        replace(
            sample,
            image=previews.opened.pop(image, sample.image),
            name=sample.name if image < first_stranger else None,
        )
        for image, sample in enumerate(samples)
    )
    # Each descriptor of the run embeds the crops later.
    scanner = Scanner(recognizer, _face_to_measure, embeds=False, digests=True)
    scanned = scanner.scan(requests, _judged, workers.jobs)
    photos = list(watched(scanned, workers.progress, "Finding faces", "photo", len(samples)))
    return Corpus(samples, *numbered_people(samples, first_stranger), photos)


def numbered_people(samples: Sequence[Sample], first_stranger: int) -> tuple[Indices, list[str]]:
    """Each sample's label, and each label's name. A stranger shares none with the enrolled."""
    numbers: dict[tuple[str, bool], int] = {}
    names: list[str] = []
    labels = []
    for image, sample in enumerate(samples):
        name = sample.name or sample.path
        labels.append(numbers.setdefault((name_key(name), image >= first_stranger), len(numbers)))
        if len(numbers) > len(names):
            names.append(name)
    return np.array(labels), names


def timed(work: Callable[..., Result], *arguments: object) -> tuple[Result, float]:
    start = perf_counter()
    return work(*arguments), perf_counter() - start


def _embed(
    recognizers: Sequence[Recognizer], crops: Sequence[NDArray[np.uint8]]
) -> list[tuple[Floats, float]]:
    descriptions, describing = timed(recognizers[0].describe, crops)
    projected = (timed(recognizer.project, descriptions) for recognizer in recognizers)
    return [(vectors, describing + projecting) for vectors, projecting in projected]


def _face_to_measure(recognizer: Recognizer, photo: Photo, sample: Sample) -> list[Face]:
    """The subject or, for a stranger (who comes without a name), the largest face of a crowd."""
    try:
        return subject(recognizer, photo, sample)
    except NoSubjectError:
        # A gallery would try to name the faces in a crowd of strangers, so they get no free pass.
        if sample.name is None and sample.box is None and (crowd := recognizer.locate(photo)):
            return crowd[:1]
        raise


def _judged(photo: ScannedPhoto) -> ScannedPhoto:
    for face in photo.faces:
        _ = face.flaw  # The first reading may run a network, which is work for the workers.
    return photo
