"""What is learned from the enrolled people: a subspace, if one is needed, and a calibration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from facerec.imaging.descriptors.table import find_features
from facerec.maths.discriminant import fisher_axes
from facerec.maths.distances import unit_rows
from facerec.maths.subspace import Subspace, principal_axes
from facerec.recognizer.calibration import RATES, Calibration, Population, fisher_z
from facerec.recognizer.settings import Settings
from facerec.types import Array, Floats

# More people than this say nothing new about how alike a gallery's people are.
CALIBRATION_PEOPLE = 100
_CALIBRATION_FACES = 10
# One face of one person does not show whether strangers will share its camera, so the threshold
# is raised by these factors in case they do. Sets of crops nearly always come from one camera.
_UNSEEN_PHOTOS, _UNSEEN_CROPS = 1.7, 2.1

_FOLDS = 3
# Under this many people a fitted subspace cannot calibrate itself, and floors take over.
SELF_CALIBRATING_PEOPLE = 16


@dataclass(frozen=True, eq=False)
class Space:
    """Where faces are compared. A score is a projected vector's length along a template.

    `calibrate` is put off until a threshold is needed, since ranking needs none. `population` is
    the general model's, if there is one.
    """

    subspace: Subspace | None
    keeps_each_face: bool
    calibrate: Callable[[], Calibration]
    population: Population | None = None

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
        centred = vectors - self.subspace.mean
        coordinates = centred @ self.subspace.components.T
        within = np.linalg.norm(coordinates @ self._to_orthonormal, axis=1)
        whole = np.sqrt(np.einsum("ij,ij->i", centred, centred))
        share = np.divide(within, whole, out=np.zeros_like(within), where=whole > 0)
        return np.asarray(unit_rows(coordinates) * share[:, None], np.float32)

    def templates(self, vectors: Array) -> Floats:
        """The rows that stand for one person: each face, or for Fisherfaces their mean.

        The mean is left at its length, which tells how alike the faces are.
        """
        return self.templates_of(vectors, [np.arange(len(vectors))])[0]

    def templates_of(self, vectors: Array, groups: list[Array]) -> list[Floats]:
        """The templates of each person, whose faces are those rows of `vectors`."""
        faces = unit_rows(vectors if self.subspace is None else self.subspace.project(vectors))
        if self.keeps_each_face:
            return [faces[rows] for rows in groups]
        return [faces[rows].mean(axis=0, keepdims=True) for rows in groups]

    def truncated(self, count: int) -> "Space":
        """The same space with its first `count` axes alone, for ranking."""
        if self.subspace is None:
            return self
        whole = self.subspace
        kept = Subspace(whole.mean, whole.components[:count], whole.eigenvalues[:count])
        return replace(self, subspace=kept)

    def export(self) -> dict[str, Array]:
        arrays = {
            "curves": self.calibration.curves,
            "keeps_each_face": np.array(self.keeps_each_face),
        }
        if self.population is not None:
            arrays["strangers"] = self.population.strangers.curves
            arrays["own_z"] = np.array(self.population.own_z)
        if self.subspace is not None:
            arrays |= {name: getattr(self.subspace, name) for name in Subspace.__dataclass_fields__}
        return arrays

    @classmethod
    def restore(cls, arrays: Mapping[str, Array]) -> Self:
        subspace = None
        if "components" in arrays:
            subspace = Subspace(arrays["mean"], arrays["components"], arrays["eigenvalues"])
        calibration, population = Calibration(arrays["curves"]), None
        if "strangers" in arrays:
            population = Population(Calibration(arrays["strangers"]), float(arrays["own_z"]))
        return cls(subspace, bool(arrays["keeps_each_face"]), lambda: calibration, population)

    @cached_property
    def _to_orthonormal(self) -> Array:
        assert self.subspace is not None
        axes = self.subspace.components
        values, vectors = np.linalg.eigh((axes @ axes.T).astype(np.float64))
        return np.asarray(vectors / np.sqrt(np.maximum(values, values[-1] * 1e-7)), np.float32)


def general_space(
    vectors: Array, people: Array, population: Population, cropped: bool, is_network: bool
) -> Space:
    """For vectors that a general model has projected already: only the calibration is learned."""
    # A network has met every kind of camera in its training, and is swayed less by one.
    unseen = (_UNSEEN_CROPS if cropped else _UNSEEN_PHOTOS) ** (0.5 if is_network else 1)

    def calibrate() -> Calibration:
        chosen = rows_by_person(people)[:CALIBRATION_PEOPLE]
        groups = [unit_rows(vectors[rows[:_CALIBRATION_FACES]]) for rows in chosen]
        means = unit_rows(np.stack([group.mean(axis=0) for group in groups]))
        others = [np.delete(group @ means.T, index, axis=1) for index, group in enumerate(groups)]
        return population.calibrate(
            own_scores(groups),
            np.concatenate(others).ravel(),
            np.array([len(group) for group in groups]),
            unseen,
        )

    return Space(None, False, calibrate, population)


def own_scores(groups: list[Array]) -> Array:
    """For each person with several unit vectors, the mean score between them."""
    several = (group for group in groups if len(group) > 1)
    return np.array([(g @ g.T)[np.triu_indices(len(g), 1)].mean() for g in several])


def fitted_space(vectors: Array, people: Array, settings: Settings) -> Space:
    """Fit the method to the enrolled people themselves. One person spans no subspace."""
    groups = rows_by_person(people)
    subspace: Subspace | None = None
    if len(groups) > 1:
        if settings.method == "eigenfaces":
            subspace = principal_axes(
                vectors, information=settings.information, whole_spectrum=False
            )
        else:
            subspace = fisher_axes(vectors, people)
        if len(subspace.components) == 0:
            subspace = None

    def calibrate() -> Calibration:
        alone, few = find_features(settings.features).floors
        if subspace is None or len(groups) < 2 * _FOLDS:
            floor = fisher_z(alone if subspace is None else few)
            return Calibration.uniform(np.full(len(RATES), floor))
        measured = Calibration.of_best_scores(
            _held_out_scores(vectors, people, settings), len(groups)
        )
        return measured if len(groups) >= SELF_CALIBRATING_PEOPLE else measured.at_least(few)

    return Space(subspace, settings.method == "eigenfaces", calibrate)


def _held_out_scores(vectors: Array, people: Array, settings: Settings) -> Array:
    """Refit without some of the people, and return their best scores as strangers."""
    groups, scores = rows_by_person(people), []
    for fold in range(_FOLDS):
        present = [rows for index, rows in enumerate(groups) if index % _FOLDS != fold]
        absent = [rows[:_CALIBRATION_FACES] for rows in groups[fold::_FOLDS][:CALIBRATION_PEOPLE]]
        kept = np.concatenate(present)
        space = fitted_space(vectors[kept], people[kept], settings)
        strangers = space.project(vectors[np.concatenate(absent)])
        templates = unit_rows(np.concatenate(space.templates_of(vectors, present)))
        scores.append((strangers @ templates.T).max(axis=1))
    return np.concatenate(scores)


def rows_by_person(people: Array) -> list[Array]:
    """Each person's row numbers, in the order of the people's numbers."""
    order = np.argsort(people, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(people[order])) + 1)
