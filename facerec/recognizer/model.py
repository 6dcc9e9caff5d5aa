"""The general model: what is learned once from many people, and serves for any others."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from facerec.archive import load_arrays, save_arrays
from facerec.errors import ModelError
from facerec.imaging.align import Aligner, Floats
from facerec.matching import unit_rows
from facerec.names import name_key
from facerec.scatter import Array
from facerec.subspace import Subspace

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
    def of(cls, subspace: Subspace) -> Self:
        scales = np.abs(subspace.components).max(axis=1) / 127
        codes = np.rint(subspace.components / scales[:, None]).astype(np.int8)
        return cls(subspace.mean.astype(np.float32), codes, scales.astype(np.float32))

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

    `checksum` is that of the descriptor's network, if it has one. `people` holds short hashes of
    the names that it learned from.
    """

    features: str
    checksum: str
    aligner: Aligner
    axes: GeneralAxes
    stranger_scores: Floats
    people: Array

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            return cls.restore(*load_arrays(path, KIND, FORMAT))
        except (KeyError, TypeError) as error:
            raise ModelError(f"{path} is a damaged {KIND}: it lacks {error}") from None

    @classmethod
    def bundled(cls, features: str) -> Self | None:
        path = _BUNDLED / f"{features}.npz"
        return cls.load(path) if path in _BUNDLED.iterdir() else None

    def save(self, path: str | os.PathLike[str]) -> None:
        save_arrays(path, KIND, FORMAT, *self.export())

    def export(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {"stranger_scores": self.stranger_scores, "people": self.people}
        arrays |= {"mean": self.axes.mean, "codes": self.axes.codes, "scales": self.axes.scales}
        settings = {"features": self.features, "checksum": self.checksum}
        return settings, arrays | export_aligner(self.aligner)

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        return cls(
            settings["features"],
            settings["checksum"],
            restore_aligner(arrays),
            GeneralAxes(arrays["mean"], arrays["codes"], arrays["scales"]),
            arrays["stranger_scores"],
            arrays["people"],
        )

    def trained_on(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name_hash(name) in self._people]

    @cached_property
    def _people(self) -> set[int]:
        return set(self.people.tolist())


def export_aligner(aligner: Aligner) -> dict[str, Array]:
    return {"aligner_steps": aligner.steps, "aligner_verifier": aligner.verifier}


def restore_aligner(arrays: Mapping[str, Array]) -> Aligner:
    return Aligner(arrays["aligner_steps"], arrays["aligner_verifier"])


def name_hash(name: str) -> int:
    key = name_key(name.replace("_", " ")).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.sha256(key).digest()[:6])
