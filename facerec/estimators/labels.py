"""Labels of any hashable kind, as places in a table of the distinct ones."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from facerec.errors import InputError
from facerec.types import Array


def encode_labels(y: Any, count: int) -> tuple[Array, Array]:
    """Return the distinct ones of `count` labels, sorted if they can be, and each one's place."""
    if y is None:
        raise InputError("this estimator requires y to be passed, but the target y is None")
    labels = _as_vector(y)
    if len(labels) != count:
        raise InputError(f"got {count} samples but {len(labels)} labels")
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise InputError("the labels y contain NaN or infinity")
    if labels.dtype != object:
        classes, places = np.unique(labels, return_inverse=True)
        return classes, places

    distinct = list(dict.fromkeys(labels))
    if any(isinstance(label, float) and math.isnan(label) for label in distinct):
        raise InputError("the labels y contain NaN")
    with suppress(TypeError):
        distinct = sorted(distinct)
    place_of = {label: place for place, label in enumerate(distinct)}
    return np.fromiter(distinct, object), np.array([place_of[label] for label in labels])


def join_labels(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """Return the table of two tables' labels, and the places in it of each one's."""
    kinds = {first.dtype.kind, second.dtype.kind}
    alike = len(kinds) == 1 or kinds <= set("biuf")
    both = np.concatenate([first, second], dtype=None if alike else object)
    classes, places = encode_labels(both, len(both))
    return classes, places[: len(first)], places[len(first) :]


def _as_vector(y: Any) -> Array:
    """NumPy alone would turn `[1, "1"]` into one text, and tuples into rows."""
    if isinstance(y, list | tuple):
        kinds = set(map(type, y))
        is_text = {issubclass(kind, str) for kind in kinds}
        if len(is_text) > 1 or any(issubclass(kind, tuple) for kind in kinds):
            return np.fromiter(y, object)
    labels: Array = column_or_1d(y, warn=True)
    return labels
