"""The public face of a gallery."""

import os
import sqlite3
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facerec.errors import ErrorKind, GalleryError, InputError
from facerec.gallery import (
    audit,
    enrolment,
    faces,
    file,
    fitting,
    forgetting,
    labels,
    moving,
    people,
    state,
)
from facerec.gallery.faces import StoredFace
from facerec.gallery.people import Person
from facerec.gallery.results import (
    EnrolledFace,
    Enrolment,
    Findings,
    IdentifiedFace,
    IdentifiedPhoto,
    Info,
)
from facerec.gallery.snapshot import Snapshot, not_enrolled
from facerec.gallery.store import Options, Store
from facerec.imaging.load import ImageInput
from facerec.names import clean_name
from facerec.parallel import check_jobs, using_jobs
from facerec.progress import Progress
from facerec.recognizer import Descriptor, Verdict
from facerec.sources import Sample
from facerec.sources.sample import as_samples

Images = ImageInput | Iterable[ImageInput]
PathLike = str | os.PathLike[str]


class SkippedPhotoWarning(UserWarning):
    """An enrolment went ahead without one of its photos."""


class Gallery:
    """The people to recognise, kept in one file, which the first enrolment creates.

    Every change is one transaction. Threads may share a Gallery, and each call sees what other
    processes have changed. An image is a path, a file's bytes, a Pillow image, or an array:
    `(height, width)` if grey, else `(height, width, 3)` in RGB.

    Parameters
    ----------
    path : the gallery's file.
    method : "fisherfaces" (the default) or "eigenfaces".
    features : the descriptor, one of `facerec.recognizer.FEATURES`.
    detector : one of `facerec.recognizer.DETECTORS`.
    faces : "detect" for whole photos, "cropped" for faces already cut out; by default it is decided
        from the first enrolment.
    model : a general model made by `facerec train`, in place of the bundled one.
    descriptor : a plug-in, in place of `features`. This option and those above shape a new gallery.
        An existing one keeps its own, and raises GalleryError if they contradict it.
    models : a folder of pretrained networks.
    jobs : workers; by default every core. As in joblib, -2 is all but one.

    Examples
    --------
    >>> from facerec.sources import sample_folder
    >>> ada, stranger = sample_folder() / "s5", sample_folder() / "s6"
    >>> gallery = Gallery("team.facerec")
    >>> gallery.enroll("Ada", [ada / "1.png", ada / "2.png"]).added
    {'Ada': 2}
    >>> [face.name for face in gallery.identify(ada / "3.png")]
    ['Ada']
    >>> [face.name for face in gallery.identify(stranger / "1.png")]
    [None]
    >>> gallery.remove("Ada")
    2
    """

    def __init__(
        self,
        path: PathLike,
        *,
        method: str | None = None,
        features: str | None = None,
        detector: str | None = None,
        faces: str | None = None,
        model: PathLike | None = None,
        models: PathLike | None = None,
        descriptor: Descriptor | None = None,
        jobs: int | None = None,
    ) -> None:
        check_jobs(jobs)
        self.path = Path(path).absolute()
        self.jobs = jobs
        framing = None if faces == "auto" else faces
        options = Options.of(
            model,
            models,
            descriptor,
            method=method,
            features=features,
            detector=detector,
            faces=framing,
        )
        self._store = Store(self.path, options)
        if self.path.exists():
            with file.reading(self.path) as db:
                if options.settings or model or descriptor:
                    self._store.recognizer(db)

    def __repr__(self) -> str:
        return f"Gallery({str(self.path)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def options(self) -> Options:
        """The options that it was given, which shape it if it has no file yet."""
        return self._store.options

    def close(self) -> None:
        """Free the memory that it holds. Nothing waits to be saved, and no file stays open."""
        self._store.release()

    def enroll(self, name: str, images: Images) -> Enrolment:
        """Add the subject of one image, or of each of many, to the person called `name`.

        A photo that cannot be used gets a SkippedPhotoWarning; if none can, GalleryError.
        """
        return self._enroll(_samples_of({clean_name(name): images}), None, None)

    def enroll_many(
        self,
        people: Mapping[str, Images] | Iterable[Sample],
        *,
        move: bool = False,
        on_skip: Callable[[str, str], None] | None = None,
        progress: Progress | None = None,
    ) -> Enrolment:
        """Enrol many people in one transaction.

        Parameters
        ----------
        people : {name: images}, or named samples, as from `facerec.sources.iter_samples`.
        move : whether a face that is enrolled under another name gets this one, or is skipped.
        on_skip : called as `on_skip(path, reason)`, in place of the warnings and error of `enroll`.
        progress : such as `tqdm`.
        """
        samples = _samples_of(people) if isinstance(people, Mapping) else _given_samples(people)
        return self._enroll(samples, on_skip, progress, move)

    def _enroll(
        self,
        samples: list[Sample],
        on_skip: Callable[[str, str], None] | None,
        progress: Progress | None,
        move: bool = False,
    ) -> Enrolment:
        if not samples:
            raise InputError("there are no images to enrol")
        outcome = enrolment.enroll(self._store, samples, self.jobs, progress, move)
        if on_skip is None and not outcome.rows():
            (path, reason), *others = outcome.skipped
            rest = f" (nor could the other {len(others)} be used)" if others else ""
            raise GalleryError(f"cannot enrol {path}: {reason}{rest}")
        for path, reason in outcome.skipped:
            if on_skip is None:
                warnings.warn(f"skipped {path}: {reason}", SkippedPhotoWarning, stacklevel=3)
            else:
                on_skip(path, reason)
        return outcome

    def identify(
        self,
        image: ImageInput,
        *,
        top: int = 3,
        far: float | None = None,
        threshold: float | None = None,
    ) -> list[IdentifiedFace]:
        """Every face in the image, largest first. Raises InputError if it cannot be read.

        Parameters
        ----------
        image : one image.
        top : how many candidates to give for each face.
        far : the share of strangers that may get a name, which sets the threshold; by default 0.01.
        threshold : the score that earns a name, in place of `far`.
        """
        with using_jobs(self.jobs):
            return self.snapshot().identify(image, top=top, far=far, threshold=threshold)

    def identify_many(
        self,
        images: Iterable[ImageInput | Sample],
        *,
        top: int = 3,
        far: float | None = None,
        threshold: float | None = None,
    ) -> Iterator[IdentifiedPhoto]:
        """Identify in order and in flat memory, against the gallery as it is now.

        `images` may be samples too, and the options are those of `identify`. An unreadable image
        does not end the stream: its result has an `error`.
        """
        return self.snapshot().identify_many(
            images, top=top, far=far, threshold=threshold, jobs=self.jobs
        )

    def verify(
        self,
        image: ImageInput,
        name: str,
        *,
        far: float | None = None,
        threshold: float | None = None,
    ) -> Verdict:
        """Whether the image's subject is the person called `name`. Raises NoSubjectError.

        Parameters
        ----------
        far : the share of other people who may pass for this one; by default 0.01. A face that
            `identify` gives another name never does.
        threshold : the score that it needs, in place of `far`.
        """
        with using_jobs(self.jobs):
            return self.snapshot().verify(image, name, far=far, threshold=threshold)

    def snapshot(self) -> Snapshot:
        """The recogniser, matcher and names as they are now. Later changes do not reach it."""
        return self._store.snapshot()

    def revision(self) -> str | None:
        """A text that every change replaces, by any process; None while there is no file."""
        if not self.path.exists():
            return None
        with file.reading(self.path) as db:
            return state.revision(db).hex()

    def people(self) -> dict[str, int]:
        """Each name with its number of faces, in the order of enrolment."""
        if not self.path.exists():
            return {}
        with file.reading(self.path) as db:
            return people.face_counts(db)

    def faces(self, name: str | None = None) -> list[EnrolledFace]:
        """One person's faces, or everyone's."""
        with file.reading(self.path) as db:
            if name is None:
                return faces.described(faces.everyone(db), people.names(db))
            person = self._find(db, name)
            return faces.described(faces.of_person(db, person.id), {person.id: person.name})

    def crop(self, face: int) -> NDArray[np.uint8]:
        """The stored picture of the face with that id: `(height, width)`, or with 3 for RGB."""
        with file.reading(self.path) as db:
            [(_, png)] = faces.crops(db, self._find_face(db, face).id)
            return faces.unpack_crop(png)

    def info(self) -> Info:
        """The gallery's size and settings."""
        with file.reading(self.path) as db:
            settings = self._store.recognizer(db).settings
            size = self.path.stat().st_size
            return Info(people.count(db), faces.count(db), settings, file.format_of(db), size)

    def rename(self, old: str, new: str, *, merge: bool = False) -> None:
        """Give the person called `old` the name `new`.

        If somebody else has that name, it is refused, unless `merge` makes the two one person.
        """
        new = clean_name(new)
        with file.writing(self.path) as db:
            person, namesake = self._find(db, old), people.find(db, new)
            if namesake is None or namesake.id == person.id:
                people.save(db, person._replace(name=new))
            elif merge:
                moving.move(db, self._store.recognizer(db), faces.of_person(db, person.id), new)
            else:
                raise GalleryError(
                    f"{namesake.name!r} is already enrolled in {self.path}; "
                    "if they are one person, merge them (--merge)",
                    ErrorKind.CONFLICT,
                )

    def merge(self, name: str, into: str) -> int:
        """Give all the faces of `name` to `into`, who must be enrolled. Returns their number."""
        with file.writing(self.path) as db:
            own, kept = faces.of_person(db, self._find(db, name).id), self._find(db, into)
            return moving.move(db, self._store.recognizer(db), own, kept.name)

    def move(self, face: int | Iterable[int], name: str) -> int:
        """Give a face (an id, or several) to the person called `name`, who may be new.

        Faces keep their ids, and a person who is left without any is no longer enrolled. Returns
        how many faces changed hands.
        """
        name = clean_name(name)
        with file.writing(self.path) as db:
            moved = [self._find_face(db, number) for number in face_ids(face)]
            return moving.move(db, self._store.recognizer(db), moved, name)

    def remove(self, name: str, face: int | Iterable[int] | None = None) -> int:
        """Forget a person, or only their `face` (an id, or several). Returns how many faces went.

        No byte of what is forgotten stays in the file or beside it.
        """
        with file.writing(self.path) as db:
            person = self._find(db, name)
            doomed = {own.id for own in faces.of_person(db, person.id)}
            if face is not None:
                chosen = set(face_ids(face))
                if others := chosen - doomed:
                    raise GalleryError(
                        f"{person.name!r} has no face {min(others)}", ErrorKind.NOT_FOUND
                    )
                doomed = chosen
            forgetting.forget(db, self._store.recognizer(db), person.id, doomed)
            file.sweep_drafts(self.path)
        self._store.release_people()
        return len(doomed)

    def refit(
        self,
        *,
        method: str | None = None,
        features: str | None = None,
        detector: str | None = None,
        model: PathLike | None = None,
        descriptor: Descriptor | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Describe the stored crops again, with these options of `Gallery` changed.

        A gallery that uses the bundled general model takes up this release's, and one that was
        described with other weights takes up this release's too.
        """
        before = self._store.options
        options = Options.of(
            model, before.models, descriptor, method=method, features=features, detector=detector
        )
        with file.writing(self.path) as db:
            recognizer = options.imposed_on(self._store.recognizer(db))
            fitting.refit(db, recognizer, self.jobs, progress)
        self._store = Store(self.path, Options(models=before.models, descriptor=recognizer.plug_in))

    def check(self, *, progress: Progress | None = None) -> Findings:
        """Verify every record (GalleryError if one is damaged), and look for wrong labels."""
        with file.reading(self.path) as db:
            recognizer = self._store.recognizer(db)
            contents = audit.verified_contents(db, recognizer)
        return labels.suspects(recognizer, contents, progress)

    def _find(self, db: sqlite3.Connection, name: str) -> Person:
        person = people.find(db, clean_name(name))
        if person is None:
            raise not_enrolled(name, people.names(db).values())
        return person

    def _find_face(self, db: sqlite3.Connection, face: int) -> StoredFace:
        stored = faces.by_id(db, face)
        if stored is None:
            raise GalleryError(f"{self.path} has no face {face}", ErrorKind.NOT_FOUND)
        return stored


def _samples_of(people: Mapping[str, Images]) -> list[Sample]:
    return [
        replace(sample, name=name)
        for name, images in ((clean_name(given), people[given]) for given in people)
        for sample in as_samples(images)
    ]


def face_ids(face: int | Iterable[int]) -> list[int]:
    """One id or many, each once and in the order given."""
    ids = list(face) if isinstance(face, Iterable) else [face]
    if not all(isinstance(number, Integral) for number in ids):
        raise InputError(f"a face's id is a whole number, not {face!r:.40}")
    return list(dict.fromkeys(map(int, ids)))


def _given_samples(given: Iterable[Sample]) -> list[Sample]:
    def checked(sample: object) -> Sample:
        if isinstance(sample, Sample):
            return sample
        raise InputError("give {name: images}, or for a folder facerec.sources.iter_samples(it)")

    samples = map(checked, given)
    return list(samples if isinstance(given, Collection) else as_samples(samples))
