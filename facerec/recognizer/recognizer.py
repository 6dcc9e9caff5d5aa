"""The one path that every photo takes: detect, align, describe, project, match."""

import math
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from facerec.blas import single_threaded_blas
from facerec.checks import check_choice
from facerec.errors import ErrorKind, InputError, ModelError
from facerec.imaging.descriptors.base import Descriptor
from facerec.imaging.descriptors.pixels import face_pixels
from facerec.imaging.descriptors.table import (
    DEFAULT_FEATURES,
    Features,
    find_features,
    is_network_file,
)
from facerec.imaging.detectors.table import make_detector
from facerec.imaging.geometry import Frame, Pose, coloured, grey
from facerec.imaging.load import ImageInput, Photo
from facerec.parallel import batched, spread, threads_for
from facerec.recognizer.calibration import Population, Tail
from facerec.recognizer.framing import decide_framing
from facerec.recognizer.locator import Face, Locator
from facerec.recognizer.matcher import Matcher
from facerec.recognizer.model import FaceModel
from facerec.recognizer.settings import FEATURES, Settings
from facerec.recognizer.space import Space, fitted_space, general_space, rows_by_person
from facerec.types import Array, Box, Floats, NetworkFolder, Pixels

ModelInput = FaceModel | str | os.PathLike[str] | None

# How much longer the tail of strangers in one photo is, for a large network: as for dlib's.
_NETWORKS_CAMERA = 1.3
_FACES_PER_THREAD = 2


@dataclass(frozen=True, eq=False)
class Recognizer:
    """Turns photos into vectors, and vectors of known people into a `Matcher`. It is immutable.

    Make one with `create`. Networks are loaded when a photo first needs them.

    Attributes
    ----------
    settings : with `faces` decided, and a plug-in's name as `features`.
    locator : finds faces and cuts them out.
    general : the general model that projects its vectors. Without one, the method is fitted to the
        enrolled people.
    checksums : those of the networks that its vectors come from, by name.
    models : the folder of pretrained networks, if one was named.
    plug_in : the user's own descriptor, if any.

    Examples
    --------
    >>> from facerec.imaging.load import open_photo
    >>> from facerec.sources import sample_folder
    >>> photo = open_photo(sample_folder() / "s5" / "1.png")
    >>> recognizer = Recognizer.create(Settings(), [photo])
    >>> faces = recognizer.locate(photo)
    >>> len(recognizer.embed([face.crop for face in faces]))
    1
    """

    settings: Settings
    locator: Locator
    general: FaceModel | None
    checksums: Mapping[str, str]
    models: Path | None = None
    plug_in: Descriptor | None = None

    @classmethod
    def create(
        cls,
        settings: Settings,
        images: Sequence[ImageInput],
        *,
        model: ModelInput = None,
        models: NetworkFolder = None,
        descriptor: Descriptor | None = None,
    ) -> Self:
        """Make a recogniser for images like these.

        Parameters
        ----------
        settings : its choices.
        images : a few are opened, to decide whether they are crops, unless the settings say so.
        model : a general model, or its file, in place of the bundled one. Its features replace the
            default ones.
        models : a folder of pretrained networks.
        descriptor : a plug-in, in place of the settings' features.
        """
        model = _opened(model)
        settings = _suiting(settings, model)
        features = find_features(descriptor.name if descriptor else settings.features, descriptor)
        detector = make_detector(settings.detector, _absolute(models))
        framing = decide_framing(detector, images, settings.faces, features.crop == "grey face")
        return cls._assemble(settings, framing, model, models, descriptor)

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
                f"{settings.faces!r} needs the original photos, so enrol them in a new gallery",
                ErrorKind.CONFLICT,
            )
        model = _opened(model)
        settings = _suiting(settings, model)
        if descriptor is None and settings.features == self.settings.features:
            descriptor = self.plug_in
        features = find_features(descriptor.name if descriptor else settings.features, descriptor)
        if model is None and self.general and self.general.is_own:
            model = self.general if _is_for(self.general, features) else None
        models = models or self.models
        return self._assemble(settings, self.locator.framing, model, models, descriptor)

    @classmethod
    def _assemble(
        cls,
        settings: Settings,
        framing: Frame | None,
        model: FaceModel | None,
        models: NetworkFolder,
        plug_in: Descriptor | None,
    ) -> Self:
        if plug_in is None and not is_network_file(settings.features):
            check_choice("features", settings.features, FEATURES)
        elif plug_in and plug_in.name in FEATURES:
            raise InputError(f"a plug-in cannot be named {plug_in.name!r}, as one of ours is")
        features = find_features(plug_in.name if plug_in else settings.features, plug_in)
        faces = "cropped" if framing else "detect"
        settings = replace(settings, features=features.name, faces=faces)
        if model and not _is_for(model, features):
            raise ModelError(
                f"the model is for the features {model.features!r}, not {features.name!r}"
                if model.features != features.name
                else f"the model is for another {features.name!r} network; train it again",
                ErrorKind.CONFLICT,
            )
        general = None
        is_tight = framing is not None and framing.is_tight
        if settings.method == "fisherfaces" and not (is_tight and features.for_tight_crops):
            general = model or FaceModel.bundled(features.name) or _assumed(features)
        models = _absolute(models)
        locator = Locator(make_detector(settings.detector, models), framing)
        return cls(settings, locator, general, _current_checksums(settings), models, plug_in)

    def export(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """All that it takes to give the same answers later, as JSON and arrays."""
        model, arrays = self.general.export() if self.general else (None, {})
        framing = self.locator.framing
        description = {
            "settings": asdict(self.settings),
            "model": model,
            "networks": dict(self.checksums),
            "framing": framing and [*framing.size, *framing.face.numbers()],
        }
        return description, arrays

    @classmethod
    def restore(
        cls,
        description: Mapping[str, Any],
        arrays: Mapping[str, Array],
        *,
        models: NetworkFolder = None,
        descriptor: Descriptor | None = None,
    ) -> Self:
        """The recogniser that `export` gave these parts of. It needs no network's weights."""
        settings = Settings(**description["settings"])
        framing = None
        if description["framing"]:
            width, height, *pose = description["framing"]
            framing = Frame((width, height), Pose.of_numbers(*pose))
        general = FaceModel.restore(description["model"], arrays) if description["model"] else None
        models = _absolute(models)
        locator = Locator(make_detector(settings.detector, models), framing)
        return cls(settings, locator, general, dict(description["networks"]), models, descriptor)

    @property
    def features(self) -> Features:
        """Its descriptor's entry in the table."""
        return find_features(self.settings.features, self.plug_in)

    @property
    def learns_from_gallery(self) -> bool:
        """Whether every change of the enrolled faces changes the subspace, and so each template."""
        return self.general is None

    @property
    def embedding_key(self) -> Hashable:
        """Equal for two recognisers of the same crops if `embed` gives the same vectors."""
        return self.settings.features, id(self.general)

    def trained_on(self, names: Iterable[str]) -> list[str]:
        """Those of these people whom the general model learned from."""
        return self.general.trained_on(names) if self.general else []

    def require_same_networks(self) -> None:
        """Refuse to add to, or compare with, vectors that other weights than today's gave."""
        if self.checksums != _current_checksums(self.settings):
            raise ModelError(
                "these faces were described with other networks than this release's; "
                "`facerec refit GALLERY` describes them again",
                ErrorKind.CONFLICT,
            )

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
        """The descriptor's vectors `(faces, d)`, before any projection. Raises ModelError."""
        self.require_same_networks()
        features = self.features
        if features.for_tight_crops and self.locator.is_tight:
            descriptor = features.for_tight_crops
        elif features.crop == "grey face":
            descriptor, crops = features.make(self.models), list(self.pixels(crops))
        else:
            descriptor = features.make(self.models)
            crops = [coloured(self.locator.aligned(crop)) for crop in crops]
        # A user's own descriptor may want its batch whole, or no threads.
        threads = 1 if self.plug_in else threads_for(len(crops) // _FACES_PER_THREAD)
        shares = list(batched(crops, math.ceil(len(crops) / threads))) if threads > 1 else [crops]
        with single_threaded_blas:
            parts = spread(descriptor.describe, shares, threads)
        rows = np.asarray(np.concatenate(parts) if threads > 1 else parts[0], np.float32)
        if (
            rows.ndim != 2
            or len(rows) != len(crops)
            or not rows.size
            or not np.isfinite(rows).all()
        ):
            raise ModelError(
                f"the descriptor {features.name!r} must give a row of finite numbers for each of "
                f"{len(crops)} crops, and gave an array of shape {rows.shape}"
            )
        return rows

    def embed(self, crops: Sequence[Pixels]) -> Floats:
        """The vectors `(faces, k)` of these crops; each depends on its own crop alone."""
        if len(crops) == 0:
            return np.empty((0, 0), np.float32)
        return self.project(self.describe(crops))

    def examine(self, faces: Sequence[Face]) -> tuple[list[Face], Floats]:
        """The faces and their vectors. Features that tell the clarity spare `flaw` a network."""
        crops, clarities_of = [face.crop for face in faces], self.features.clarities_of
        if not faces or clarities_of is None or self.locator.framing:
            return list(faces), self.embed(crops)
        descriptions = self.describe(crops)
        known = zip(faces, clarities_of(descriptions).tolist(), strict=True)
        return [replace(face, clarity=each) for face, each in known], self.project(descriptions)

    def project(self, descriptions: Floats) -> Floats:
        """Apply the general model, if there is one, to what `describe` gave."""
        return self.general.project(descriptions) if self.general else descriptions

    def fit(self, vectors: Array, people: Array) -> Space:
        """Learn from enrolled faces `(n, k)`; `people` `(n,)` numbers each one's person."""
        if self.general:
            return general_space(self.general.population)
        return fitted_space(vectors, np.asarray(people), self.settings)

    def match(self, vectors: Array, people: Array) -> Matcher:
        """The matcher of a gallery with these faces. People are renumbered from 0, in order."""
        space, groups = self.fit(vectors, people), rows_by_person(np.asarray(people))
        templates = space.templates_of(vectors, groups)
        owners = np.repeat(np.arange(len(groups)), [len(rows) for rows in templates])
        return Matcher(space, np.concatenate(templates), owners, np.array([len(g) for g in groups]))


def _opened(model: ModelInput) -> FaceModel | None:
    return model if model is None or isinstance(model, FaceModel) else FaceModel.load(model)


def _suiting(settings: Settings, model: FaceModel | None) -> Settings:
    """A model that is given brings its own features, in place of the default ones."""
    if model and model.features in FEATURES and settings.features == DEFAULT_FEATURES:
        return replace(settings, features=model.features)
    return settings


def _absolute(models: NetworkFolder) -> Path | None:
    """A cluster's workers have working directories of their own."""
    return None if models is None else Path(models).expanduser().absolute()


def _is_for(model: FaceModel, features: Features) -> bool:
    # A network's file is the same network under any name.
    return model.checksum == features.checksum and bool(
        model.checksum or model.features == features.name
    )


def _assumed(features: Features) -> FaceModel | None:
    """A model without axes, for a network whose vectors are meant to be compared as they come."""
    population = None
    if features.threshold is not None:
        # The maker's figure is taken to give the default rate, and true pairs to lie well above.
        strangers = Tail.normal(features.threshold)
        population = Population(
            strangers, strangers.stretched(_NETWORKS_CAMERA), features.threshold
        )
    elif not is_network_file(features.name):
        return None
    return FaceModel(
        features.name, features.checksum, None, population, np.empty(0, np.int64), False
    )


def _current_checksums(settings: Settings) -> dict[str, str]:
    checksum = find_features(settings.features).checksum
    return {settings.features: checksum} if checksum else {}
