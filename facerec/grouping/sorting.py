"""From photos to groups of faces."""

import io
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from PIL import Image

from facerec.errors import InputError, LimitError
from facerec.grouping.linkage import average_linkage
from facerec.grouping.threshold import joining_threshold
from facerec.imaging.descriptors.base import Descriptor
from facerec.imaging.load import ImageInput
from facerec.progress import Progress, watched
from facerec.recognizer import DEFAULT_DETECTOR, DEFAULT_FEATURES, Box, Recognizer, Settings
from facerec.recognizer.matcher import check_threshold
from facerec.recognizer.recognizer import ModelInput
from facerec.recognizer.scan import ScannedPhoto, Scanner
from facerec.rows import Row
from facerec.sources import Sample
from facerec.sources.sample import as_samples
from facerec.types import Array, NetworkFolder, Pixels

# Every face is compared with every other, so the time grows with the square of their number.
MAX_FACES = 50_000
THUMBNAIL = 96


@dataclass(frozen=True)
class GroupedFace:
    """`box` is x, y, width and height in the upright, full-size photo. `thumbnail` is a JPEG."""

    path: str
    box: Box
    thumbnail: bytes = field(repr=False)


@dataclass(frozen=True)
class Grouping:
    """`groups` come largest first, each with its most typical face first.

    `threshold` is the mean score that joined faces, `faceless` lists the photos in which none was
    found, and `skipped` those that could not be read, each with its reason.
    """

    groups: list[list[GroupedFace]]
    threshold: float
    faceless: list[str]
    skipped: list[tuple[str, str]]

    def rows(self) -> list[Row]:
        """What `group --json` prints: a row for each face, with its group's number from 1."""
        return [
            {"path": face.path, "group": number, "box": list(face.box)}
            for number, faces in enumerate(self.groups, 1)
            for face in faces
        ]


def group_faces(
    images: Iterable[ImageInput | Sample],
    *,
    threshold: float | None = None,
    features: str = DEFAULT_FEATURES,
    detector: str = DEFAULT_DETECTOR,
    faces: str = "auto",
    model: ModelInput = None,
    models: NetworkFolder = None,
    descriptor: Descriptor | None = None,
    jobs: int | None = None,
    on_skip: Callable[[str, str], None] | None = None,
    progress: Progress | None = None,
) -> Grouping:
    """Sort every face of the images by person. Two faces of one photo never share a group.

    Parameters
    ----------
    images : images or samples, with at most MAX_FACES faces between them.
    threshold : the mean score that joins faces; above the model's, it makes more and purer groups.
    features, detector, faces, model, models, descriptor, jobs : as for a `Gallery`.
    on_skip : called as `on_skip(path, reason)` for each unreadable image, at once.
    progress : such as `tqdm`.

    Examples
    --------
    >>> from facerec.sources import sample_folder
    >>> photos = [sample_folder() / name / f"{n}.png" for name in ("s5", "s6") for n in (1, 2, 3)]
    >>> [len(faces) for faces in group_faces(photos).groups]
    [3, 3]
    """
    check_threshold(threshold)
    # Sources may overlap.
    samples = list({(os.path.realpath(s.path), s.box): s for s in as_samples(images)}.values())
    _check_count(len(samples), "photos")
    settings = Settings(features=features, detector=detector, faces=faces)
    recognizer = Recognizer.create(
        settings, [s.image for s in samples], model=model, models=models, descriptor=descriptor
    )
    if recognizer.general is None:
        raise InputError(
            "these crops cut off part of the face; grouping them needs a network's features"
            if recognizer.locator.is_tight and recognizer.features.for_tight_crops
            else f"grouping needs a general model, and the features "
            f"{recognizer.settings.features!r} have none; `facerec train` makes one"
        )

    described: list[tuple[GroupedFace, Array]] = []
    faceless, skipped = [], []
    scanned = Scanner(recognizer).scan(samples, _with_thumbnails, jobs)
    outcomes = watched(scanned, progress, "Describing", "photo", len(samples))
    for sample, outcome in zip(samples, outcomes, strict=True):
        if isinstance(outcome, str):
            skipped.append((sample.path, outcome))
            if on_skip:
                on_skip(sample.path, outcome)
        elif outcome:
            described += outcome
            _check_count(len(described), "faces")
        else:
            faceless.append(sample.path)

    found, vectors = [face for face, _ in described], np.array([row for _, row in described])
    del described
    if threshold is None:
        threshold = joining_threshold(recognizer.general.population, vectors)
    return Grouping(_sorted_groups(found, vectors, threshold), threshold, faceless, skipped)


def _check_count(count: int, things: str) -> None:
    if count > MAX_FACES:
        raise LimitError(f"there are over {MAX_FACES:,} {things}; group a part of them at a time")


def _sorted_groups(
    faces: list[GroupedFace], vectors: Array, threshold: float
) -> list[list[GroupedFace]]:
    photos = _places(face.path for face in faces)
    apart = np.array([pair for rows in photos for pair in combinations(rows, 2)], np.intp)
    groups = _places(average_linkage(vectors, threshold, apart.reshape(-1, 2)).tolist())
    ordered = []
    for rows in sorted(groups, key=len, reverse=True):
        members = vectors[rows]
        typicality = (members @ members.mean(axis=0)).round(4)
        ordered.append([faces[rows[i]] for i in np.argsort(-typicality, kind="stable")])
    return ordered


def _places(keys: Iterable[object]) -> list[list[int]]:
    """For each different key, the places at which it occurs."""
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return list(places.values())


def _with_thumbnails(photo: ScannedPhoto) -> list[tuple[GroupedFace, Array]] | str:
    """A photo's faces with their vectors, or the reason why it cannot be read."""
    found = [GroupedFace(photo.path, face.box, _thumbnail(face.crop)) for face in photo.faces]
    return photo.error or list(zip(found, photo.vectors, strict=True))


def _thumbnail(crop: Pixels) -> bytes:
    picture, stream = Image.fromarray(crop), io.BytesIO()
    picture.thumbnail((THUMBNAIL, THUMBNAIL), Image.Resampling.BILINEAR)
    picture.save(stream, "JPEG", quality=88)
    return stream.getvalue()
