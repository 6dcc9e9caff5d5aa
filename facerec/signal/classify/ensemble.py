"""A fitted signal classifier as plain arrays, and its file."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from facerec.errors import InputError, ModelError
from facerec.files.archives import load_arrays, save_arrays
from facerec.signal.checks import blocks
from facerec.signal.classify.profiles import Embedding, Profile
from facerec.signal.classify.templates import Templates
from facerec.signal.classify.views import View, pictures
from facerec.signal.planes import analytic
from facerec.signal.recordings import MAX_SAMPLES
from facerec.types import Array

KIND = "signal model"
FORMAT = 1
_BATCH = 500


@dataclass(frozen=True, eq=False)
class Member:
    """One part of the blend. `share` is its part in the spread of the held-out scores."""

    model: Templates | Profile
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
        views = [each.model.view for each in self.members if isinstance(each.model, Profile)]
        scores = np.tile(self.biases, (len(signals), 1))
        for block in blocks(len(signals), 1, _BATCH):
            batch = [analytic(s) for s in signals[block]] if self.is_complex else signals[block]
            images = pictures(batch, views) if views else {}
            for member in self.members:
                model = member.model
                if isinstance(model, Profile):
                    scores[block] += member.weight * model.scores(images[model.view])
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


def _exported(model: Templates | Profile) -> tuple[dict[str, Any], dict[str, Array]]:
    if isinstance(model, Templates):
        arrays = {"gains": model.gains, "filters": model.filters, "offsets": model.offsets}
        return {"length": model.length}, arrays
    return {"view": asdict(model.view)}, {
        "mean": model.embedding.mean,
        "weights": model.embedding.weights,
        "centres": model.centres,
        "coefficients": model.coefficients,
    }


def _restored(fields: dict[str, Any], arrays: dict[str, Array], index: int) -> Templates | Profile:
    def part(name: str) -> Array:
        return arrays[f"{index}.{name}"]

    if "view" not in fields:
        return Templates(_size(fields["length"]), part("gains"), part("filters"), part("offsets"))
    view = View(**fields["view"])
    _size(view.window * max(view.segments, 1))
    embedding = Embedding(part("mean"), part("weights"))
    return Profile(view, embedding, part("centres"), part("coefficients"))


def _size(value: int) -> int:
    if not 0 <= value <= MAX_SAMPLES:
        raise ValueError(f"{value} is no size")
    return int(value)
