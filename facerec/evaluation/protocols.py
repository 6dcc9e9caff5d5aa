"""Protocols: which images are enrolled and which are probed. They see labels, never faces."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from facerec.checks import check_count
from facerec.errors import InputError

if TYPE_CHECKING:
    from facerec.sources import Sample
    from facerec.sources.pairs import Pair

Indices = NDArray[np.intp]
Source: TypeAlias = "str | os.PathLike[str] | Sequence[Sample]"

DEFAULT_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Split:
    """Image numbers: those enrolled, probes of their people, and probes of other people."""

    enrolled: Indices
    probes: Indices
    strangers: Indices


@dataclass(frozen=True)
class RandomSplits:
    """Enrol `per_person` random images of each person and probe the rest, `repeats` times.

    Each repeat can keep `unenrolled` random people out of the gallery, as its strangers.
    """

    per_person: int
    repeats: int = 10
    unenrolled: int = 0

    def __post_init__(self) -> None:
        check_count("the number of images enrolled per person", self.per_person)
        check_count("the number of repeats", self.repeats)
        check_count("the number of unenrolled people", self.unenrolled, least=0)

    def __str__(self) -> str:
        strangers = f" and {self.unenrolled} people unenrolled" if self.unenrolled else ""
        return f"random draws of {self.per_person} per person{strangers}"

    @property
    def images_needed(self) -> int:
        return self.per_person + 1

    def splits(
        self, by_person: Sequence[Indices], strangers: Indices, random: np.random.Generator
    ) -> Iterator[Split]:
        if self.unenrolled >= len(by_person):
            raise InputError(
                f"keeping {self.unenrolled} people unenrolled leaves none of the "
                f"{len(by_person)} to enrol"
            )
        for _ in range(self.repeats):
            shuffled = [random.permutation(images) for images in by_person]
            everyone = [shuffled[person] for person in random.permutation(len(by_person))]
            outside, inside = everyone[: self.unenrolled], everyone[self.unenrolled :]
            yield Split(
                _joined([images[: self.per_person] for images in inside]),
                _joined([images[self.per_person :] for images in inside]),
                _joined([*outside, strangers]),
            )


@dataclass(frozen=True)
class KFold:
    """Deal each person's images evenly into folds, and probe each fold against the others.

    By default there are five folds, or fewer if nobody has five images.
    """

    folds: int | None = None
    images_needed = 2

    def __post_init__(self) -> None:
        if self.folds is not None:
            check_count("the number of folds", self.folds, least=2)

    def __str__(self) -> str:
        return "stratified k-fold"

    def splits(
        self, by_person: Sequence[Indices], strangers: Indices, random: np.random.Generator
    ) -> Iterator[Split]:
        most = max(map(len, by_person))
        folds = self.folds or min(DEFAULT_FOLDS, most)
        if folds > most:
            raise InputError(
                f"{folds} stratified folds need a person with {folds} images, "
                f"and nobody has more than {most}"
            )
        return _dealt([random.permutation(images) for images in by_person], strangers, folds)


@dataclass(frozen=True)
class LeaveOneOut:
    """Probe each image against a gallery of all the others."""

    images_needed = 2

    def __str__(self) -> str:
        return "leave-one-out"

    def splits(
        self, by_person: Sequence[Indices], strangers: Indices, random: np.random.Generator
    ) -> Iterator[Split]:
        return _dealt(by_person, strangers, sum(map(len, by_person)))


@dataclass(frozen=True)
class FixedProbes:
    """Enrol the whole data set, and probe with another. People whom it lacks are strangers."""

    probes: Source

    def __str__(self) -> str:
        return "fixed enrolment and probe sets"


@dataclass(frozen=True)
class PairList:
    """Verify pairs of the data set's images, each fold with a threshold from the other folds."""

    pairs: "str | os.PathLike[str] | Sequence[Pair]"
    #: The file's code page, if it is not in Unicode.
    encoding: str | None = None

    def __str__(self) -> str:
        return "verification of pairs"


Resampling = RandomSplits | KFold | LeaveOneOut
Protocol = Resampling | FixedProbes | PairList


def _dealt(by_person: Sequence[Indices], strangers: Indices, folds: int) -> Iterator[Split]:
    """Deal the images like cards, so that every image and every stranger is probed once."""
    deck = np.concatenate(by_person)
    for fold in range(folds):
        probes = deck[fold::folds]
        yield Split(np.setdiff1d(deck, probes), np.sort(probes), strangers[fold::folds])


def _joined(parts: Sequence[Indices]) -> Indices:
    return np.sort(np.concatenate(parts))
