"""What is learned from the enrolled people: a subspace, if one is needed, and a calibration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from facerec.discriminant import fisher_axes
from facerec.imaging.align import Floats
from facerec.matching import unit_rows
from facerec.recognizer.calibration import Calibration
from facerec.recognizer.settings import Settings
from facerec.scatter import Array
from facerec.subspace import Subspace, principal_axes

# More people than this say nothing new about how alike a gallery's people are.
CALIBRATION_PEOPLE = 100
_CALIBRATION_FACES = 10
_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Space:
    """Where faces are compared. A score is `project(vectors) @ templates.T`, at most 1.

    `calibrate` is put off until a threshold is needed, since ranking needs none.
    """

    subspace: Subspace | None
    keeps_each_face: bool
    calibrate: Callable[[], Calibration]

    @cached_property
    def calibration(self) -> Calibration:
        return self.calibrate()

    def project(self, vectors: Array) -> Floats:
        """Coordinates whose length is the share of each vector that lies within the subspace.

        A few people span few dimensions, in which every face on earth points at one of them. It
        is the distance from that face space which gives a stranger away.
        """
        if self.subspace is None:
            return unit_rows(vectors)
        coordinates = unit_rows(vectors - self.subspace.mean) @ self.subspace.components.T
        within = np.linalg.norm(coordinates @ self._to_orthonormal, axis=1, keepdims=True)
        return np.asarray(unit_rows(coordinates) * within, np.float32)

    def templates(self, vectors: Array) -> Floats:
        """The rows that stand for one person: each face, or for Fisherfaces their mean."""
        rows = unit_rows(vectors if self.subspace is None else self.subspace.project(vectors))
        return rows if self.keeps_each_face else unit_rows(rows.mean(axis=0, keepdims=True))

    def truncated(self, count: int) -> "Space":
        """The same space with its first `count` axes alone, for ranking."""
        if self.subspace is None:
            return self
        whole = self.subspace
        kept = Subspace(whole.mean, whole.components[:count], whole.eigenvalues[:count])
        return replace(self, subspace=kept)

    def export(self) -> dict[str, Array]:
        arrays = self.calibration.export() | {"keeps_each_face": np.array(self.keeps_each_face)}
        if self.subspace is not None:
            arrays |= {name: getattr(self.subspace, name) for name in Subspace.__dataclass_fields__}
        return arrays

    @classmethod
    def restore(cls, arrays: Mapping[str, Array]) -> Self:
        subspace = None
        if "components" in arrays:
            subspace = Subspace(arrays["mean"], arrays["components"], arrays["eigenvalues"])
        calibration = Calibration.restore(arrays)
        return cls(subspace, bool(arrays["keeps_each_face"]), lambda: calibration)

    @cached_property
    def _to_orthonormal(self) -> Array:
        assert self.subspace is not None
        axes = self.subspace.components
        values, vectors = np.linalg.eigh((axes @ axes.T).astype(np.float64))
        return np.asarray(vectors / np.sqrt(np.maximum(values, values[-1] * 1e-7)), np.float32)


def general_space(vectors: Array, people: Array, stranger_scores: Array) -> Space:
    """For vectors that a general model has projected already: only the calibration is learned."""

    def calibrate() -> Calibration:
        groups = [unit_rows(vectors[rows]) for rows in _calibration_rows(people)]
        means = unit_rows(np.stack([group.mean(axis=0) for group in groups]))
        others = [np.delete(group @ means.T, index, axis=1) for index, group in enumerate(groups)]
        own = [(g * unit_rows(g.sum(axis=0) - g)).sum(axis=1) for g in groups if len(g) > 1]
        return Calibration.of(stranger_scores, _flat(others), _flat(own))

    return Space(None, False, calibrate)


def fitted_space(vectors: Array, people: Array, settings: Settings) -> Space:
    """Fit the method to the enrolled people themselves."""

    def calibrate() -> Calibration:
        """Refit without some people and some of the others' faces, and score those left out."""
        groups = _calibration_rows(people)
        others, own = [], []
        for fold in range(_FOLDS):
            absent = groups[fold::_FOLDS] if len(groups) > 2 else []
            present = [rows for rows in groups if not any(rows is other for other in absent)]
            held = [rows[fold : fold + 1] if len(rows) > 1 else rows[:0] for rows in present]
            kept = [np.setdiff1d(rows, out) for rows, out in zip(present, held, strict=True)]
            fitted = np.concatenate(kept)
            space = fitted_space(vectors[fitted], people[fitted], settings)
            templates = [space.templates(vectors[rows]) for rows in kept]
            strangers = [space.project(vectors[rows]) for rows in absent]
            others += [(np.concatenate(strangers) @ t.T).max(axis=1) for t in templates if absent]
            own += [
                (space.project(vectors[r]) @ t.T).max(axis=1)
                for r, t in zip(held, templates, strict=True)
            ]
        return Calibration.of(None, _flat(others), _flat(own))

    subspace: Subspace | None = None
    if len(np.unique(people)) > 1:
        if settings.method == "eigenfaces":
            subspace = principal_axes(vectors, information=settings.information)
        else:
            subspace = fisher_axes(vectors, people)
        if len(subspace.components) == 0:
            subspace = None
    return Space(subspace, settings.method == "eigenfaces", calibrate)


def rows_by_person(people: Array) -> list[Array]:
    """Each person's row numbers, in the order of the people's numbers."""
    order = np.argsort(people, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(people[order])) + 1)


def _calibration_rows(people: Array) -> list[Array]:
    return [rows[:_CALIBRATION_FACES] for rows in rows_by_person(people)[:CALIBRATION_PEOPLE]]


def _flat(parts: list[Array]) -> Array:
    return np.concatenate([part.ravel() for part in parts] or [np.empty(0)])
