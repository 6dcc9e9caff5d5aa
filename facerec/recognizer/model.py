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
from facerec.maths.distances import unit_rows
from facerec.names import name_key
from facerec.recognizer.calibration import RATES, Population, Tail
from facerec.recognizer.cohort import Cohort
from facerec.types import Array, Floats

KIND = "face model"
FORMAT = 2
BUNDLED = Path(__file__).with_name("models")
_FEW_FACES, _FEW_AXES, _MANY_AXES = 4, 16, 128
_COHORT = "codes", "scales", "centre", "origins"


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
        # Widening few axes at a time keeps them in the cache; many faces gain by long products.
        step = _FEW_AXES if len(descriptions) <= _FEW_FACES else _MANY_AXES
        blocks = (self.codes[start : start + step] for start in range(0, len(self.codes), step))
        # Unlike `@`, `dot` lets other threads run however small its result is.
        parts = [np.dot(block.astype(np.float32), centred) for block in blocks]
        return unit_rows(np.ascontiguousarray(np.concatenate(parts).T) * self.scales)


@dataclass(frozen=True, eq=False)
class FaceModel:
    """For one descriptor, its general axes and how strangers score along them.

    Attributes
    ----------
    features, checksum : the descriptor's name, and the checksum of its network if it has one.
    axes : None for a network whose vectors are compared as they come.
    population : None for a network that nobody has calibrated.
    people : short hashes of the names that it learned from.
    is_own : tells a user's model from one that comes with facerec.
    """

    features: str
    checksum: str
    axes: GeneralAxes | None
    population: Population | None
    people: Array
    is_own: bool = True

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file that `save` wrote. Raises ModelError."""
        from facerec.files.archives import load_arrays  # `identify` reads no model file.

        settings, arrays = load_arrays(path, KIND, FORMAT)
        try:
            if "own_z" in settings:
                from facerec.recognizer.format_1 import upgraded_model

                settings, arrays = upgraded_model(settings, arrays)
            return cls.restore(settings, arrays)
        except (LookupError, TypeError, ValueError) as error:
            raise ModelError(f"{path} is a damaged {KIND} ({error!r})", ErrorKind.DAMAGED) from None

    @staticmethod
    @cache
    def bundled(features: str) -> "FaceModel | None":
        """The model that comes with facerec for these features, if there is one."""
        entry = find_features(features)
        if entry.bundled_model is None:
            return None
        model = replace(FaceModel.load(BUNDLED / entry.bundled_model), is_own=False)
        # Axes are large, so features that share them ship them once.
        lender = FaceModel.bundled(entry.axes_of) if entry.axes_of else None
        return replace(model, axes=lender.axes) if lender else model

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an .npz, which replaces only an earlier face model."""
        from facerec.files.archives import save_arrays

        save_arrays(path, KIND, FORMAT, *self.export())

    def export(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Its settings as JSON values, and its arrays, for `restore`."""
        settings: dict[str, Any] = {
            "features": self.features,
            "checksum": self.checksum,
            "is_own": self.is_own,
        }
        arrays = {"people": self.people}
        if self.axes:
            arrays |= {"mean": self.axes.mean, "codes": self.axes.codes, "scales": self.axes.scales}
        if population := self.population:
            settings["own"] = population.own
            arrays |= {"strangers": population.strangers.curve, "camera": population.camera.curve}
            if population.cohort:
                arrays |= {f"cohort_{name}": getattr(population.cohort, name) for name in _COHORT}
        return settings, arrays

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        """The model that `export` gave these parts of."""
        axes = cohort = population = None
        if "codes" in arrays:
            axes = GeneralAxes(arrays["mean"], arrays["codes"], arrays["scales"])
            _require(axes.codes, *axes.scales.shape, *axes.mean.shape)
        if "cohort_codes" in arrays:
            codes, scales, centre, origins = (arrays[f"cohort_{name}"] for name in _COHORT)
            cohort = Cohort(codes, scales, centre, origins, splits_of(settings["features"], codes))
            _require(cohort.codes, *cohort.origins.shape, *cohort.scales.shape)
            _require(cohort.centre, *cohort.scales.shape)
        if "strangers" in arrays:
            tails = [Tail(_require(arrays[name], len(RATES))) for name in ("strangers", "camera")]
            gain = find_features(settings["features"]).rival_gain
            population = Population(tails[0], tails[1], float(settings["own"]), cohort, gain)
        features, checksum = settings["features"], settings["checksum"]
        return cls(features, checksum, axes, population, arrays["people"], settings["is_own"])

    def project(self, descriptions: Array) -> Floats:
        """Turn `(faces, d)` descriptions into unit rows `(faces, k)`, whose products are scores."""
        if self.axes is None:
            return unit_rows(descriptions)
        joined = find_features(self.features).joined
        expected = len(self.axes.mean) + (joined.length if joined else 0)
        if descriptions.shape[1] != expected:
            raise ModelError(
                f"the descriptor {self.features!r} gave {descriptions.shape[1]} numbers a face, "
                f"but its model takes {expected}"
            )
        projected = self.axes.project(descriptions[:, : len(self.axes.mean)])
        return joined.join(projected, descriptions) if joined else projected

    def trained_on(self, names: Iterable[str]) -> list[str]:
        """Those of these people whom it learned from."""
        return [name for name in names if name_hash(name) in self._people]

    @cached_property
    def _people(self) -> set[int]:
        return set(self.people.tolist())


def splits_of(features: str, vectors: Array) -> tuple[int, ...]:
    """The columns of these projected vectors at which another descriptor's part begins."""
    joined = find_features(features).joined
    return (vectors.shape[-1] - joined.length,) if joined else ()


def _require(array: Array, *shape: int) -> Array:
    if array.shape != shape or array.dtype.kind not in "if":
        raise ValueError(f"expected numbers of shape {shape}, got {array.dtype} {array.shape}")
    return array


def name_hash(name: str) -> int:
    """48 bits that stand for a name, in any case and with underscores for spaces."""
    key = name_key(name.replace("_", " ")).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.sha256(key).digest()[:6])
