"""Rank the enrolled people for a face, and decide whether it is the first of them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from facerec.checks import check_count
from facerec.errors import InputError
from facerec.recognizer.calibration import DEFAULT_FAR, check_far
from facerec.recognizer.space import Space
from facerec.types import Array

_SCORES_AT_ONCE = 1 << 23


@dataclass(frozen=True)
class Decision:
    """`person` is None for a stranger. `candidates` are (person, score), best first."""

    person: int | None
    score: float
    threshold: float
    candidates: list[tuple[int, float]]


@dataclass(frozen=True, eq=False)
class Matcher:
    """Nearest-neighbour matching against a gallery's people, who are numbered from 0.

    Attributes
    ----------
    space : where faces are compared.
    templates : `(templates, k)`, the rows that stand for the people.
    owners : `(templates,)`, each one's person, ascending.
    face_counts : `(people,)`, how many faces each was enrolled with.
    """

    space: Space
    templates: Array
    owners: Array
    face_counts: Array

    def scores(self, vectors: Array) -> Array:
        """Each face's score for each person, (faces, people): that of their nearest template."""
        scores: Array = self.space.project(vectors) @ self.templates.T
        scores /= self._lengths
        if len(self.owners) > len(self.face_counts):
            starts = np.flatnonzero(np.diff(self.owners, prepend=-1))
            scores = np.maximum.reduceat(scores, starts, axis=1)
        return scores

    def thresholds(self, far: float = DEFAULT_FAR) -> Array:
        """The score that each person needs, so that this share of strangers gets any name."""
        counts = self.face_counts
        thresholds = self.space.calibration.thresholds(far, counts)
        if self.space.population is None:
            return thresholds
        # The mean of n unit vectors has a squared length of (1 + (n - 1) own) / n.
        own = (counts * self._lengths**2 - 1) / np.maximum(counts - 1, 1)
        return np.asarray(np.maximum(thresholds, self.space.population.floors(far, counts, own)))

    @cached_property
    def _lengths(self) -> Array:
        return np.asarray(np.maximum(np.sqrt(np.vecdot(self.templates, self.templates)), 1e-12))

    def decide(
        self,
        vectors: Array,
        *,
        top: int = 3,
        far: float = DEFAULT_FAR,
        threshold: float | None = None,
    ) -> list[Decision]:
        """Name each face's best candidate if the score reaches the threshold.

        Parameters
        ----------
        vectors : `(faces, k)`, from `Recognizer.embed`.
        top : how many candidates to keep for each face.
        far : the share of strangers that may be named, which sets the thresholds.
        threshold : the score that everybody needs instead.
        """
        step = max(_SCORES_AT_ONCE // len(self.owners), 1)
        blocks = (self.scores(vectors[i : i + step]) for i in range(0, len(vectors), step))
        return self.judge(chain.from_iterable(blocks), top=top, far=far, threshold=threshold)

    def judge(
        self,
        scores: Iterable[Array],
        *,
        top: int = 3,
        far: float = DEFAULT_FAR,
        threshold: float | None = None,
    ) -> list[Decision]:
        """The same as `decide`, from each face's score for each person."""
        check_count("top", top)
        check_threshold(threshold)
        people = len(self.face_counts)
        needed = self.thresholds(far) if threshold is None else np.full(people, threshold)
        top, decisions = min(top, people), []
        for row in scores:
            # All who tie for the last place are sorted, so that the first enrolled wins.
            leaders = np.flatnonzero(row >= np.partition(row, -top)[-top])
            ranked = leaders[np.argsort(-row[leaders], kind="stable")][:top]
            candidates = [(int(person), float(row[person])) for person in ranked]
            best, score = candidates[0]
            bar = float(needed[best])
            decisions.append(Decision(best if score >= bar else None, score, bar, candidates))
        return decisions


def check_threshold(threshold: float | None) -> None:
    """Refuse a threshold that is NaN or infinite."""
    if threshold is not None and not math.isfinite(threshold):
        raise InputError(f"threshold must be a finite score, not {threshold!r}")


def check_rule(top: int, far: float | None, threshold: float | None) -> None:
    """Refuse a rule for naming faces at the call, not when a stream comes to its first face."""
    check_count("top", top)
    if far is not None and threshold is not None:
        raise InputError("give far or threshold, not both: the rate is a way to set the threshold")
    if far is not None:
        check_far(far)
    check_threshold(threshold)
