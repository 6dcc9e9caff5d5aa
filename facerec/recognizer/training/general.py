"""Fit a general model's axes, and measure how strangers score along them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import islice
from operator import add
from typing import Any

import numpy as np

from facerec.errors import InputError
from facerec.imaging.descriptors.base import Descriptor
from facerec.imaging.descriptors.table import DEFAULT_FEATURES, Features
from facerec.imaging.detectors.table import DEFAULT_DETECTOR, make_detector
from facerec.imaging.geometry import CROP
from facerec.imaging.load import open_photo
from facerec.maths.discriminant import fisher_axes
from facerec.maths.distances import unit_rows
from facerec.maths.scatter import Scatter
from facerec.maths.subspace import principal_axes
from facerec.parallel import batched, map_tasks
from facerec.progress import Progress, watched
from facerec.recognizer.calibration import (
    FACE_COUNTS,
    Calibration,
    Population,
    fisher_z,
    tail_curve,
)
from facerec.recognizer.model import FaceModel, GeneralAxes, name_hash
from facerec.recognizer.recognizer import Recognizer
from facerec.recognizer.scan import Scanner, subject
from facerec.recognizer.settings import Settings
from facerec.recognizer.space import own_scores, rows_by_person
from facerec.recognizer.training.alignment import detected_example, learn_aligner
from facerec.recognizer.training.augment import augment
from facerec.sources import Sample
from facerec.types import Array, Floats, NetworkFolder

FEWEST_PEOPLE = 12
_AXES = 512
# Every third person, up to this many, is kept out of a first fit, to see how strangers score.
_HELD_OUT = 1000
_HELD_OUT_FACES = 6
_ALIGNMENT_PHOTOS = (500, 5000)
_BATCH = 64
# Each sum copies its terms, so batches are gathered before they join the total.
_BATCHES_GATHERED = 24

Numbered = tuple[int, Sample, int]  # place in the data set, sample, person


@dataclass(frozen=True, eq=False)
class Training:
    """A model, how many faces and people it learned from, and the photos that were no use."""

    model: FaceModel
    faces: int
    people: int
    skipped: list[tuple[Sample, str]]


@dataclass(frozen=True, eq=False)
class _Batch:
    scatter: Scatter | None
    descriptions: list[tuple[int, Floats]]
    skipped: list[tuple[Sample, str]]


def train_model(
    samples: Sequence[Sample],
    *,
    features: str = DEFAULT_FEATURES,
    detector: str = DEFAULT_DETECTOR,
    faces: str = "auto",
    models: NetworkFolder = None,
    descriptor: Descriptor | None = None,
    learn_alignment: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Training:
    """Fit Fisherfaces to a population, in batches, and measure how strangers score in them.

    Parameters
    ----------
    samples : named photos of at least 12 people with two each, as from `sources.load_dataset`.
    features, detector, faces, models, descriptor, jobs : as for a `Gallery`.
    learn_alignment : whether to learn a new aligner, in place of the bundled one.
    progress : such as `tqdm`.

    Examples
    --------
    >>> from facerec.sources import load_dataset
    >>> training = train_model(load_dataset("sample"), features="pixels")
    >>> training.people, training.model.features
    (13, 'pixels')
    >>> training.model.save("ours.npz")
    """
    counts = Counter(sample.name for sample in samples)
    several = [name for name, count in counts.items() if count > 1]
    if None in counts:
        raise InputError("every training image needs a name")
    _require_people(len(several), "have two images or more")
    settings = Settings(features=features, detector=detector, faces=faces)
    samples = [sample.portable() for sample in samples]
    images = [sample.image for sample in samples]
    recognizer = Recognizer.create(settings, images, models=models, descriptor=descriptor)
    # Workers describe faces; they have no use for the bundled axes.
    recognizer = replace(recognizer, general=None)
    if recognizer.locator.is_tight:
        raise InputError("these crops cut off part of the face; a general model needs whole faces")
    if learn_alignment:
        recognizer = _with_new_aligner(recognizer, samples, jobs)

    numbers = {name: number for number, name in enumerate(counts)}
    held_out = {numbers[name] for name in several[::3][:_HELD_OUT]}
    numbered = [(index, sample, numbers[sample.name]) for index, sample in enumerate(samples)]
    skipped: list[tuple[Sample, str]] = []
    described: list[tuple[int, Floats]] = []

    def summed(held: bool) -> Scatter:
        def scatters() -> Iterator[Scatter]:
            chosen = list(
                batched((item for item in numbered if (item[2] in held_out) == held), _BATCH)
            )
            batches = map_tasks(partial(_summarise, recognizer, held), chosen, jobs)
            for batch in watched(batches, progress, "Describing", "batch", len(chosen)):
                skipped.extend(batch.skipped)
                described.extend(batch.descriptions)
                if batch.scatter is not None:
                    yield batch.scatter

        sums = (reduce(add, gathered) for gathered in batched(scatters(), _BATCHES_GATHERED))
        first = next(sums, None)
        if first is None:
            raise InputError(f"no face could be used: {skipped[0][0].path}: {skipped[0][1]}")
        return reduce(add, sums, first)

    entry = recognizer.features
    rest, held = summed(False), summed(True)
    _require_people(len(rest.classes) + len(held.classes), "have a usable face")
    population = _measure(_fit(rest, entry).project, described)
    # A network is trained on far more faces than these, and may be best left as it is.
    plain = None if entry.needs_axes else _measure(unit_rows, described)
    everybody = rest + held
    del rest, held
    hashes = np.array(sorted(name_hash(str(name)) for name in counts), np.int64)
    aligner, axes = recognizer.locator.aligner, None
    if plain and plain.separation > population.separation:
        population = plain
    else:
        axes = _fit(everybody, entry)
    model = FaceModel(entry.name, entry.checksum, aligner, axes, population, hashes)
    return Training(model, len(samples) - len(skipped), len(everybody.classes), skipped)


def _require_people(count: int, which: str) -> None:
    if count < FEWEST_PEOPLE:
        raise InputError(
            f"a general model needs at least {FEWEST_PEOPLE} people, and hundreds to be good; "
            f"{count} {which}"
        )


def _summarise(recognizer: Recognizer, keep: bool, batch: list[Numbered]) -> _Batch:
    crops, people, copies, skipped = [], [], [], []
    photos = Scanner(recognizer, subject, embeds=False).scan_batch([item[1] for item in batch])
    for (index, sample, person), photo in zip(batch, photos, strict=True):
        if photo.problem is not None:
            skipped.append((sample, str(photo.problem)))
            continue
        crop = photo.faces[0].crop
        crops.append(crop)
        people.append(person)
        if recognizer.features.augments:
            frame = recognizer.locator.framing or CROP
            copies.append(augment(crop, frame, np.random.default_rng(index)))
    if not crops:
        return _Batch(None, [], skipped)
    rows = recognizer.describe(crops + copies)
    kept = list(zip(people, rows[: len(crops)].copy(), strict=True)) if keep else []
    return _Batch(Scatter.of(rows, people + people[: len(copies)]), kept, skipped)


def _fit(scatter: Scatter, features: Features) -> GeneralAxes:
    axes = fisher_axes(scatter, n_components=_AXES, shrinkage=features.shrinkage)
    # The leading axes tell sex and age, which strangers share; damping them thins the tail.
    damping = (1 + axes.eigenvalues / (2 * axes.eigenvalues.mean())) ** -0.25
    components = axes.components * damping[:, None]
    # C people give C - 1 axes, among few of which any two strangers can look alike. Whitened
    # principal axes make up the number.
    missing = min(_AXES, scatter.n_features, scatter.n_samples // 2) - len(components)
    if missing > 0:
        principal = principal_axes(scatter, n_components=missing)
        whitening = (1 + principal.eigenvalues / np.median(principal.eigenvalues)) ** -0.5
        length = np.linalg.norm(axes.components, axis=1).mean()
        components = np.concatenate(
            [components, principal.components * length * whitening[:, None]]
        )
    return GeneralAxes.of(axes.mean, components)


def _measure(project: Callable[[Array], Floats], described: list[tuple[int, Floats]]) -> Population:
    """Score people whom the axes have not met against each other."""
    people = np.array([person for person, _ in described])
    groups = [
        project(np.stack([described[row][1] for row in rows[:_HELD_OUT_FACES]]))
        for rows in rows_by_person(people)
    ]
    own = own_scores(groups)
    if len(groups) < 2 or not own.size or np.median(own) <= 0:
        raise InputError("these images are too few, or too unlike within a person, to learn from")
    faces = np.concatenate(groups)
    is_other = np.repeat(np.arange(len(groups)), [len(g) for g in groups])[:, None] != range(
        len(groups)
    )

    def curve(count: int) -> Array:
        count = min(count, max(map(len, groups)))
        enough = np.array([len(group) >= count for group in groups])
        means = unit_rows(np.stack([group[-count:].mean(axis=0) for group in groups]))
        return tail_curve((faces @ means.T)[is_other & enough])

    curves = np.maximum.accumulate([curve(count) for count in FACE_COUNTS])
    return Population(Calibration(curves), float(np.median(fisher_z(own))))


def _with_new_aligner(
    recognizer: Recognizer, samples: Sequence[Sample], jobs: int | None
) -> Recognizer:
    def example(sample: Sample) -> Any:
        with suppress(InputError):
            return detected_example(open_photo(sample.image))

    fewest, most = _ALIGNMENT_PHOTOS
    examples = list(islice(filter(None, map_tasks(example, samples[: 2 * most], jobs)), most))
    if len(examples) < fewest or recognizer.locator.framing:
        raise InputError(f"learning to align needs at least {fewest} whole photos with a face")
    aligner = learn_aligner(examples)
    detector = make_detector(
        recognizer.settings.detector, recognizer.models, aligner, recognizer.features.is_network
    )
    return replace(
        recognizer, locator=replace(recognizer.locator, aligner=aligner, detector=detector)
    )
