"""The general model: what is learned once from many people, and serves for any others."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from facerec.errors import ErrorKind, ModelError
from facerec.imaging.descriptors.table import find_features
from facerec.imaging.detectors.align import HISTOGRAM_LENGTH, STAGE_VIEWS, Aligner
from facerec.maths.distances import unit_rows
from facerec.names import name_key
from facerec.recognizer.calibration import FACE_COUNTS, RATES, Calibration, Population
from facerec.types import Array, Floats

KIND = "face model"
FORMAT = 1
_BUNDLED = Path(__file__).with_name("models")
_AXES_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class GeneralAxes:
    """Fisherfaces of a population, stored in 8 bits: each axis is `codes[i] * scales[i]`."""

    mean: Floats
    codes: Array
    scales: Floats

    @classmethod
    def of(cls, mean: Array, components: Array) -> Self:
        """Quantise axes `(k, d)` about a mean `(d,)`."""
        scales = np.abs(components).max(axis=1) / 127
        codes = np.rint(components / scales[:, None]).astype(np.int8)
        return cls(mean.astype(np.float32), codes, scales.astype(np.float32))

    def project(self, descriptions: Array) -> Floats:
        """Coordinates of unit length."""
        centred = (descriptions - self.mean).astype(np.float32, copy=False).T
        # Widening a few axes at a time keeps them in the cache, and start-up short.
        blocks = range(0, len(self.codes), _AXES_AT_ONCE)
        parts = [self.codes[i : i + _AXES_AT_ONCE].astype(np.float32) @ centred for i in blocks]
        return unit_rows(np.ascontiguousarray(np.concatenate(parts).T) * self.scales)


@dataclass(frozen=True, eq=False)
class FaceModel:
    """An aligner, and for one descriptor its general axes and how strangers score along them.

    A network whose vectors are compared as they come has no axes. `checksum` is that of the
    descriptor's network, if any. `people` holds short hashes of the names that it learned from.
    `is_own` tells a user's model from one that comes with facerec.
    """

    features: str
    checksum: str
    aligner: Aligner
    axes: GeneralAxes | None
    population: Population
    people: Array
    is_own: bool = True

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file that `save` wrote. Raises ModelError."""
        from facerec.files.archives import load_arrays  # `identify` reads no model file.

        contents = load_arrays(path, KIND, FORMAT)
        try:
            return cls.restore(*contents)
        except (LookupError, TypeError, ValueError) as error:
            raise ModelError(f"{path} is a damaged {KIND} ({error!r})", ErrorKind.DAMAGED) from None

    @staticmethod
    @cache
    def bundled(features: str) -> "FaceModel | None":
        """The model that comes with facerec for these features, if there is one."""
        file = find_features(features).bundled_model
        return replace(FaceModel.load(_BUNDLED / file), is_own=False) if file else None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an .npz, which replaces only an earlier face model."""
        from facerec.files.archives import save_arrays

        save_arrays(path, KIND, FORMAT, *self.export())

    def export(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Its settings as JSON values, and its arrays, for `restore`."""
        arrays = {"strangers": self.population.strangers.curves, "people": self.people}
        if self.axes:
            arrays |= {"mean": self.axes.mean, "codes": self.axes.codes, "scales": self.axes.scales}
        settings = {
            "features": self.features,
            "checksum": self.checksum,
            "own_z": self.population.own_z,
            "is_own": self.is_own,
        }
        return settings, arrays | export_aligner(self.aligner)

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        """The model that `export` gave these parts of."""
        axes = None
        if "codes" in arrays:
            axes = GeneralAxes(arrays["mean"], arrays["codes"], arrays["scales"])
            _require(axes.codes, *axes.scales.shape, *axes.mean.shape)
        curves = _require(arrays["strangers"], len(FACE_COUNTS), len(RATES))
        return cls(
            settings["features"],
            settings["checksum"],
            restore_aligner(arrays),
            axes,
            Population(Calibration(curves), float(settings["own_z"])),
            arrays["people"],
            settings["is_own"],
        )

    def project(self, descriptions: Array) -> Floats:
        """Turn `(faces, d)` descriptions into unit rows `(faces, k)`, whose products are scores."""
        if self.axes is None:
            return unit_rows(descriptions)
        if descriptions.shape[1] != len(self.axes.mean):
            raise ModelError(
                f"the descriptor {self.features!r} gave {descriptions.shape[1]} numbers a face, "
                f"but its model takes {len(self.axes.mean)}"
            )
        return self.axes.project(descriptions)

    def trained_on(self, names: Iterable[str]) -> list[str]:
        """Those of these people whom it learned from."""
        return [name for name in names if name_hash(name) in self._people]

    @cached_property
    def _people(self) -> set[int]:
        return set(self.people.tolist())


def export_aligner(aligner: Aligner) -> dict[str, Array]:
    return {"aligner_steps": aligner.steps, "aligner_verifier": aligner.verifier}


def restore_aligner(arrays: Mapping[str, Array]) -> Aligner:
    steps = _require(arrays["aligner_steps"], len(STAGE_VIEWS), HISTOGRAM_LENGTH, 4)
    return Aligner(steps, _require(arrays["aligner_verifier"], HISTOGRAM_LENGTH))


def _require(array: Array, *shape: int) -> Array:
    if array.shape != shape or array.dtype.kind not in "if":
        raise ValueError(f"expected numbers of shape {shape}, got {array.dtype} {array.shape}")
    return array


def name_hash(name: str) -> int:
    """48 bits that stand for a name, in any case and with underscores for spaces."""
    key = name_key(name.replace("_", " ")).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.sha256(key).digest()[:6])
