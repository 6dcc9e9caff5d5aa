"""Bring what format 1 of galleries and models holds into today's form."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from facerec.imaging.detectors.table import DEFAULT_DETECTOR
from facerec.recognizer.calibration import Population, Tail
from facerec.recognizer.model import FaceModel
from facerec.types import Array

Parts = tuple[dict[str, Any], dict[str, Array]]


def upgraded_model(settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> Parts:
    """It gets the bundled model's calibration if it gives the same vectors.

    Axes of a user's own have no cohort, and keep their strangers' scores: the stricter of two rows.
    """
    kept = {name: arrays[name] for name in ("people", "mean", "codes", "scales") if name in arrays}
    model = FaceModel.restore({**settings, "checksum": _network(settings["checksum"])}, kept)
    bundled = FaceModel.bundled(model.features)
    if bundled and bundled.checksum == model.checksum and _has_axes_of(model, bundled):
        population = bundled.population
    else:
        own = float(np.tanh(settings["own_z"]))
        population = Population.estimated(Tail(arrays["strangers"][-1]), own)
    return replace(model, population=population).export()


def upgraded_recognizer(description: Mapping[str, Any], arrays: Mapping[str, Array]) -> Parts:
    """The cascade and its aligner give way to the bundled detector, which frames faces alike."""
    settings, model = dict(description["settings"]), description["model"]
    if settings["detector"] == "haar":
        settings["detector"] = DEFAULT_DETECTOR
    networks = {
        name: _network(checksum)
        for name, checksum in description["networks"].items()
        if name == settings["features"]
    }
    model, upgraded = upgraded_model(model, arrays) if model else (None, {})
    return {**description, "settings": settings, "networks": networks, "model": model}, upgraded


def upgraded_space(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """A fitted space had the same tail twice."""
    return {**arrays, "tail": arrays["curves"][0]}


def _network(checksum: str) -> str:
    """The checksum of a file of landmarks followed that of the network."""
    return checksum.partition("+")[0]


def _has_axes_of(model: FaceModel, other: FaceModel) -> bool:
    if model.axes is None or other.axes is None:
        return model.axes is other.axes
    return np.array_equal(model.axes.scales, other.axes.scales)
