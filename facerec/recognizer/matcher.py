"""Rank the enrolled people for a face, and decide whether it is the first of them."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from facerec.checks import check_count
from facerec.errors import InputError
from facerec.maths.distances import unit_rows
from facerec.recognizer.calibration import DEFAULT_FAR, RIVALS, check_far, coherence_of
from facerec.recognizer.space import Space
from facerec.types import Array, Floats

_SCORES_AT_ONCE = 1 << 23


@dataclass(frozen=True)
class Decision:
    """`person` is None for a stranger. `candidates` are (person, score), best first."""

    person: int | None
    score: float
    threshold: float
    candidates: list[tuple[int, float]]


class Probes(NamedTuple):
    """Faces, a row each, as a matcher sees them. The mean of several rows stands for a track.

    `scores` are cosines with each person. `directions` and `lengths` are those of the residuals,
    what is left of the vectors after normalising.
    """

    scores: Array
    directions: Array
    lengths: Array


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

    def probe(self, vectors: Array, residuals: Array | None = None) -> Probes:
        """Compare faces `(n, k)` with everybody, for `judge`. Their `residuals` may be known."""
        population = self.space.population
        if residuals is None:
            residuals = population.residuals(unit_rows(vectors)) if population else vectors[:, :0]
        lengths = np.linalg.norm(residuals, axis=1)
        return Probes(
            self.scores(vectors), residuals / np.maximum(lengths, 1e-12)[:, None], lengths
        )

    def normalised(self, probes: Probes, people: Array) -> Array:
        """The normalised scores `(n, r)` of each face for its row of `people`, `(n, r)`."""
        if self.space.population is None:
            return np.take_along_axis(probes.scores, people, axis=1)
        return np.asarray(np.vecdot(probes.directions[:, None], self._residuals(people)[0]))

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
        residuals: Array | None = None,
    ) -> list[Decision]:
        """Name each face's best candidate if the score reaches the threshold.

        Parameters
        ----------
        vectors : `(faces, k)`, from `Recognizer.embed`.
        top : how many candidates to keep for each face.
        far : the share of strangers that may be named, which sets the thresholds.
        threshold : the score that everybody needs instead.
        residuals : the vectors' own, if they are known; working them out is most of the time.
        """
        step = max(_SCORES_AT_ONCE // len(self.owners), 1)
        parts = (slice(start, start + step) for start in range(0, len(vectors), step))
        blocks = (
            self.probe(vectors[p], None if residuals is None else residuals[p]) for p in parts
        )
        return list(
            chain.from_iterable(
                self.judge(b, top=top, far=far, threshold=threshold) for b in blocks
            )
        )

    def verify(
        self,
        vectors: Array,
        person: int,
        *,
        far: float = DEFAULT_FAR,
        threshold: float | None = None,
    ) -> list[Decision]:
        """Decide whether each face is that person, as if nobody else were enrolled.

        Without a `threshold`, whomever `decide` names stands: the claim holds if that is the
        person, and must beat their score if it is somebody else.
        """
        own = self.owners == person
        alone = Matcher(
            self.space, self.templates[own], self.owners[own] - person, self.face_counts[[person]]
        )
        claims = alone.decide(vectors, top=1, far=far, threshold=threshold)
        among_all = claims if threshold is not None else self.decide(vectors, top=1, far=far)
        decisions = []
        for claim, best in zip(claims, among_all, strict=True):
            needed = claim.threshold
            if threshold is None and best.person == person:
                needed = min(needed, best.threshold)
            elif threshold is None and best.person is not None:
                needed = max(needed, best.score)
            named = person if claim.score >= needed else None
            decisions.append(Decision(named, claim.score, needed, [(person, claim.score)]))
        return decisions

    def judge(
        self,
        probes: Probes,
        *,
        top: int = 3,
        far: float = DEFAULT_FAR,
        threshold: float | None = None,
    ) -> list[Decision]:
        """The same as `decide`. A person whose score is minus infinity is not in the running."""
        check_count("top", top)
        check_threshold(threshold)
        ranked = np.array([_leaders(row, max(top, RIVALS + 1)) for row in probes.scores])
        scores = np.take_along_axis(probes.scores, ranked, axis=1)
        if threshold is None:
            running = np.isfinite(scores[:, : RIVALS + 1]).all(axis=0).sum()
            needed = self._thresholds(probes, ranked[:, :running], far)
        else:
            needed = np.full(len(ranked), threshold)
        return [
            Decision(
                people[0] if row[0] >= bar else None,
                row[0],
                bar,
                list(zip(people[:top], row, strict=False)),
            )
            for people, row, bar in zip(
                ranked.tolist(), scores.tolist(), needed.tolist(), strict=True
            )
        ]

    def least_bar(self, person: int, far: float) -> tuple[Floats, float]:
        """A direction, and the cosine with it that a residual needs for that person's name.

        It is the bar for a face without rivals, which can only raise it.
        """
        assert self.space.population is not None
        people = np.array([person])
        bars = self._bars(far, people, np.empty((1, 0)))
        return self._residuals(people)[0][0], float(bars[0])

    def _bars(self, far: float, best: Array, rivals: Array) -> Array:
        assert self.space.population is not None
        faces = self.face_counts[best]
        coherence = coherence_of(faces, self._lengths[best])
        return self.space.population.bars(far, len(self.face_counts), faces, coherence, rivals)

    def _thresholds(self, probes: Probes, ranked: Array, far: float) -> Array:
        """The score that each face needs for the first of its `ranked` people."""
        check_far(far)
        population, people = self.space.population, len(self.face_counts)
        if population is None:
            return np.full(len(ranked), np.tanh(self.space.tail.level_among(far, people)))
        best, (directions, lengths) = ranked[:, 0], self._residuals(ranked)
        normalised = np.vecdot(probes.directions[:, None], directions)
        rivals = (normalised[:, 1:] + np.vecdot(directions[:, :1], directions[:, 1:])) / 2
        bars = self._bars(far, best, rivals)
        # A score is what the two faces' kinds explain, plus the product of their residuals.
        shortfall = (bars - normalised[:, 0]) * probes.lengths * lengths[:, 0]
        return np.asarray(probes.scores[np.arange(len(best)), best] + shortfall)

    def _residuals(self, people: Array) -> tuple[Floats, Floats]:
        """The directions and lengths of these people's residuals, worked out when first needed."""
        assert self.space.population is not None
        directions, lengths = self._known_residuals
        # np.unique would import numpy.ma, which takes as long as a photo does.
        new = sorted(set(people[lengths[people] == 0].tolist()))
        residuals = self.space.population.residuals(self.templates[new] / self._lengths[new, None])
        # In this order, since another thread takes a length for a sign that the row is there.
        directions[new] = unit_rows(residuals)
        lengths[new] = np.linalg.norm(residuals, axis=1)
        return directions[people], lengths[people]

    @cached_property
    def _known_residuals(self) -> tuple[Floats, Floats]:
        # Pages of zeros take no memory until they are written to.
        return np.zeros(self.templates.shape, np.float32), np.zeros(len(self.templates), np.float32)


def _leaders(scores: Array, count: int) -> Array:
    """The best people in order. All who tie for the last place are sorted, so the first wins."""
    count = min(count, len(scores))
    leaders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return leaders[np.argsort(-scores[leaders], kind="stable")][:count]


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
