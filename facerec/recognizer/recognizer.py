"""The one path that every photo takes: detect, align, describe, project, match."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from facerec.checks import check_choice
from facerec.errors import InputError, ModelError
from facerec.imaging.descriptors.base import Descriptor
from facerec.imaging.descriptors.pixels import face_pixels
from facerec.imaging.descriptors.texture import tight_texture
from facerec.imaging.detectors.align import Aligner
from facerec.imaging.detectors.cascade import require_cascades
from facerec.imaging.geometry import Frame, Pose, coloured, grey
from facerec.imaging.load import ImageInput, Photo
from facerec.maths.distances import unit_rows
from facerec.recognizer.calibration import Population
from facerec.recognizer.locator import Face, Locator, decide_framing
from facerec.recognizer.matcher import Matcher
from facerec.recognizer.model import FaceModel, export_aligner, restore_aligner
from facerec.recognizer.parts import (
    checksum_of,
    find_descriptor,
    find_detector,
    published_threshold,
)
from facerec.recognizer.settings import DEFAULT_FEATURES, FEATURES, Settings
from facerec.recognizer.space import Space, fitted_space, general_space, rows_by_person
from facerec.types import Array, Box, Floats, NetworkFolder, Pixels

ModelInput = FaceModel | str | os.PathLike[str] | None


@dataclass(frozen=True, eq=False)
class Recognizer:
    """Turns photos into vectors, and vectors of known people into a `Matcher`. It is immutable.

    `general` is the general model that projects its vectors. Without one, the method is fitted to
    the enrolled people. Networks are loaded when a photo first needs them.
    """

    settings: Settings
    locator: Locator
    general: FaceModel | None
    models: NetworkFolder = None
    plug_in: Descriptor | None = None

    @classmethod
    def create(
        cls,
        settings: Settings,
        images: Sequence[ImageInput | Photo],
        *,
        model: ModelInput = None,
        models: NetworkFolder = None,
        descriptor: Descriptor | None = None,
    ) -> Self:
        """Decide from a few of `images` whether they are crops, unless the settings say so.

        `model` replaces the bundled general model, `models` is a folder of networks, and
        `descriptor` is a plug-in that replaces the settings' features.
        """
        require_cascades()
        given = _opened(model)
        source = given or FaceModel.bundled(DEFAULT_FEATURES)
        assert source is not None
        framing = decide_framing(source.aligner, images, settings.faces)
        return cls._assemble(settings, source.aligner, framing, given, models, descriptor)

    def replace(
        self,
        settings: Settings,
        *,
        model: ModelInput = None,
        models: NetworkFolder = None,
        descriptor: Descriptor | None = None,
    ) -> Self:
        """A recogniser for the same crops with other settings.

        A bundled general model gives way to this release's; a user's own stays while it applies.
        """
        if settings.faces not in ("auto", self.settings.faces):
            raise InputError(
                f"these faces were cut out with faces={self.settings.faces!r}; "
                f"{settings.faces!r} needs the original photos, so enrol them in a new gallery"
            )
        if descriptor is None and settings.features == self.settings.features:
            descriptor = self.plug_in
        features = descriptor.name if descriptor else settings.features
        if model is None and self.general and self.general.is_own:
            model = self.general if self.general.features == features else None
        aligner, framing = self.locator.aligner, self.locator.framing
        models = models or self.models
        return self._assemble(settings, aligner, framing, _opened(model), models, descriptor)

    @classmethod
    def _assemble(
        cls,
        settings: Settings,
        aligner: Aligner,
        framing: Frame | None,
        model: FaceModel | None,
        models: NetworkFolder,
        plug_in: Descriptor | None,
    ) -> Self:
        if plug_in is None:
            check_choice("features", settings.features, FEATURES)
        elif plug_in.name in FEATURES:
            raise InputError(f"a plug-in cannot be named {plug_in.name!r}, as one of ours is")
        features = plug_in.name if plug_in else settings.features
        settings = replace(settings, features=features, faces="cropped" if framing else "detect")
        if model and (model.features, model.checksum) != (features, checksum_of(features)):
            raise ModelError(f"the model is for the features {model.features!r}, not {features!r}")
        general = None
        if _can_use_general(settings, framing):
            general = model or FaceModel.bundled(features) or _assumed(features, aligner, plug_in)
        locator = Locator(aligner, find_detector(settings, models, aligner), framing)
        return cls(settings, locator, general, models, plug_in)

    def export(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """All that it takes to give the same answers later, as JSON and arrays."""
        model, arrays = self.general.export() if self.general else (None, {})
        framing = self.locator.framing
        description = {
            "settings": asdict(self.settings),
            "model": model,
            "networks": _checksums(self.settings),
            "framing": framing and [*framing.size, *framing.face.numbers()],
        }
        return description, arrays | export_aligner(self.locator.aligner)

    @classmethod
    def restore(
        cls,
        description: Mapping[str, Any],
        arrays: Mapping[str, Array],
        *,
        models: NetworkFolder = None,
        descriptor: Descriptor | None = None,
    ) -> Self:
        require_cascades()
        settings, aligner = Settings(**description["settings"]), restore_aligner(arrays)
        if description["networks"] != _checksums(settings):
            raise ModelError("these faces were described with other networks than this release's")
        framing = None
        if description["framing"]:
            width, height, *pose = description["framing"]
            framing = Frame((width, height), Pose.of_numbers(*pose))
        general = FaceModel.restore(description["model"], arrays) if description["model"] else None
        locator = Locator(aligner, find_detector(settings, models, aligner), framing)
        return cls(settings, locator, general, models, descriptor)

    @property
    def learns_from_gallery(self) -> bool:
        """Whether every change of the enrolled faces changes the subspace, and so each template."""
        return self.general is None

    @property
    def embedding_key(self) -> Hashable:
        """Equal for two recognisers of the same crops if `embed` gives the same vectors."""
        return self.settings.features, self.general and self.general.population.own_z

    def trained_on(self, names: Iterable[str]) -> list[str]:
        """Those of these people whom the general model learned from."""
        return self.general.trained_on(names) if self.general else []

    def locate(self, photo: Photo) -> list[Face]:
        """Every face, largest first."""
        return self.locator.locate(photo)

    def subject(self, photo: Photo, box: Box | None = None) -> Face:
        """The face that the photo is of, or the one in `box`. Raises NoSubjectError."""
        return self.locator.subject(photo, box)

    def pixels(self, crops: Sequence[Pixels]) -> Pixels:
        """The grey faces that the textbook methods see, (faces, height, width)."""
        return np.stack([(grey if self.locator.framing else face_pixels)(crop) for crop in crops])

    def describe(self, crops: Sequence[Pixels]) -> Floats:
        """The descriptor's vectors, before any projection."""
        features = self.settings.features
        if features == "pixels":
            # The root keeps highlights from outweighing the rest of the face.
            return np.sqrt(self.pixels(crops).reshape(len(crops), -1), dtype=np.float32)
        if features == DEFAULT_FEATURES and self.locator.is_tight:
            return np.stack([tight_texture(crop) for crop in crops])
        descriptor = find_descriptor(features, self.models, self.plug_in)
        aligned = [coloured(self.locator.aligned(crop)) for crop in crops]
        rows = np.asarray(descriptor.describe(aligned), np.float32)
        if (
            rows.ndim != 2
            or len(rows) != len(crops)
            or not rows.size
            or not np.isfinite(rows).all()
        ):
            raise ModelError(
                f"the descriptor {features!r} must give a row of finite numbers for each of "
                f"{len(crops)} crops, and gave an array of shape {rows.shape}"
            )
        return rows

    def embed(self, crops: Sequence[Pixels]) -> Floats:
        """The vector of each crop, which depends on nothing else."""
        if len(crops) == 0:
            return np.empty((0, 0), np.float32)
        return self.project(self.describe(crops))

    def project(self, descriptions: Floats) -> Floats:
        """Apply the general model, if there is one, to what `describe` gave."""
        return self.general.project(descriptions) if self.general else descriptions

    def compare(self, first: Array, second: Array) -> Array:
        """The score of each pair of vectors, with nothing fitted to anybody."""
        return np.asarray(np.einsum("ij,ij->i", unit_rows(first), unit_rows(second)))

    def fit(self, vectors: Array, people: Array) -> Space:
        """Learn from enrolled faces; `people` numbers each one's person."""
        if self.general:
            cropped, is_network = self.locator.framing is not None, self.general.axes is None
            population = self.general.population
            return general_space(vectors, np.asarray(people), population, cropped, is_network)
        return fitted_space(vectors, np.asarray(people), self.settings)

    def match(self, vectors: Array, people: Array) -> Matcher:
        """The matcher of a gallery with these faces. People are renumbered from 0, in order."""
        space, groups = self.fit(vectors, people), rows_by_person(np.asarray(people))
        templates = space.templates_of(vectors, groups)
        owners = np.repeat(np.arange(len(groups)), [len(rows) for rows in templates])
        return Matcher(space, np.concatenate(templates), owners, np.array([len(g) for g in groups]))


def _opened(model: ModelInput) -> FaceModel | None:
    return model if model is None or isinstance(model, FaceModel) else FaceModel.load(model)


def _assumed(features: str, aligner: Aligner, plug_in: Descriptor | None) -> FaceModel | None:
    """A model without axes, for a descriptor whose maker gives a threshold on its cosines."""
    threshold = published_threshold(features, plug_in)
    if threshold is None:
        return None
    population, nobody = Population.assumed(threshold), np.empty(0, np.int64)
    return FaceModel(features, checksum_of(features), aligner, None, population, nobody, False)


def _can_use_general(settings: Settings, framing: Frame | None) -> bool:
    tight = framing is not None and framing.is_tight and settings.features == DEFAULT_FEATURES
    return settings.method == "fisherfaces" and not tight


def _checksums(settings: Settings) -> dict[str, str]:
    names = settings.features, settings.detector
    return {name: checksum_of(name) for name in names if checksum_of(name)}
