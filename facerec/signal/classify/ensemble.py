"""A fitted signal classifier as plain arrays, and its file."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from facerec.errors import InputError, ModelError
from facerec.files.archives import load_arrays, save_arrays
from facerec.signal.checks import blocks
from facerec.signal.classify.regression import Regression
from facerec.signal.classify.templates import Templates
from facerec.signal.classify.views import View, feature_maps
from facerec.signal.planes import analytic
from facerec.signal.recordings import MAX_SAMPLES
from facerec.types import Array

KIND = "signal model"
# Format 2 adds the wavelet views, so a file in format 1 is read as it is.
FORMAT = 2
_BATCH = 500
_TEMPLATE_ARRAYS = ("gains", "filters", "offsets")
_REGRESSION_ARRAYS = ("mean", "weights", "centres", "coefficients")


@dataclass(frozen=True, eq=False)
class Member:
    """One part of the blend. `share` is its part in the spread of the held-out scores."""

    model: Templates | Regression
    weight: float
    share: float
    description: str


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Scores are `biases` plus the members' weighted scores. `length` is None if it varied."""

    classes: Array
    biases: Array
    members: Sequence[Member]
    length: int | None
    sample_rate: float | None
    is_complex: bool

    def scores(self, signals: Sequence[Array]) -> Array:
        """The log odds (n, classes), but for a constant in each row."""
        if not self.is_complex and any(signal.dtype.kind == "c" for signal in signals):
            raise InputError("the signals are complex, but the model was fitted on real ones")
        views = [each.model.view for each in self.members if isinstance(each.model, Regression)]
        scores = np.tile(self.biases, (len(signals), 1))
        for block in blocks(len(signals), 1, _BATCH):
            batch = [analytic(s) for s in signals[block]] if self.is_complex else signals[block]
            maps = feature_maps(batch, views) if views else {}
            for member in self.members:
                model = member.model
                if isinstance(model, Regression):
                    scores[block] += member.weight * model.scores(maps[model.view])
                else:
                    scores[block] += member.weight * model.scores(batch)
        return scores

    def save(self, path: str | os.PathLike[str]) -> None:
        arrays = {"classes": np.array(self.classes.tolist()), "biases": self.biases}
        if arrays["classes"].tolist() != self.classes.tolist() or arrays["classes"].dtype == object:
            raise InputError("only a model whose labels are all text or all numbers can be saved")
        members = []
        for index, member in enumerate(self.members):
            fields, parts = _exported(member.model)
            arrays |= {f"{index}.{name}": array for name, array in parts.items()}
            about = {"weight": member.weight, "share": member.share}
            members.append({**about, "description": member.description, **fields})
        settings = {
            "length": self.length,
            "sample_rate": self.sample_rate,
            "complex": self.is_complex,
            "members": members,
        }
        save_arrays(path, KIND, FORMAT, settings, arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Ensemble":
        settings, arrays = load_arrays(path, KIND, FORMAT)
        try:
            members = [
                Member(
                    _restored(fields, arrays, index),
                    float(fields["weight"]),
                    float(fields["share"]),
                    str(fields["description"]),
                )
                for index, fields in enumerate(settings["members"])
            ]
            length, rate = settings["length"], settings["sample_rate"]
            ensemble = cls(
                arrays["classes"],
                arrays["biases"],
                members,
                None if length is None else _size(length),
                None if rate is None else float(rate),
                bool(settings["complex"]),
            )
            # Arrays that do not fit together show in the first answer.
            trial = ensemble.scores([np.arange(8.0)])[0]
            if trial.shape != ensemble.classes.shape or not np.isfinite(trial).all():
                raise ValueError("the scores are not one number a class")
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise ModelError(f"{path} is damaged: its parts do not fit together") from error
        return ensemble


def _exported(model: Templates | Regression) -> tuple[dict[str, Any], dict[str, Array]]:
    if isinstance(model, Templates):
        return {"length": model.length}, {name: getattr(model, name) for name in _TEMPLATE_ARRAYS}
    return {"view": asdict(model.view)}, {name: getattr(model, name) for name in _REGRESSION_ARRAYS}


def _restored(
    fields: dict[str, Any], arrays: dict[str, Array], index: int
) -> Templates | Regression:
    if "view" not in fields:
        gains, filters, offsets = (arrays[f"{index}.{name}"] for name in _TEMPLATE_ARRAYS)
        return Templates(_size(fields["length"]), gains, filters, offsets)
    view = View(**fields["view"])
    _size(view.window * max(view.segments, 1))
    mean, weights, centres, coefficients = (
        arrays[f"{index}.{name}"] for name in _REGRESSION_ARRAYS
    )
    return Regression(view, mean, weights, centres, coefficients)


def _size(value: int) -> int:
    if not 0 <= value <= MAX_SAMPLES:
        raise ValueError(f"{value} is no size")
    return int(value)
