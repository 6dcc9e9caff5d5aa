"""Turn what users pass into clean arrays of signals, or say why that cannot be done."""

import cmath
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facerec.checks import check_count
from facerec.errors import InputError, LimitError
from facerec.types import Array

MAX_PLANE_LENGTH = 4096
MAX_ARRAY_BYTES = 4 << 30
# Temporary arrays of about this many numbers keep a batch's working memory small and flat.
BLOCK_CELLS = 1 << 20
# Stands in for zero in a divisor, in single precision too.
TINY = 1e-37


def as_signals(signals: ArrayLike, *, single: bool = False) -> Array:
    """Return a finite float or complex array (n, length); with `single`, also (length,)."""
    if hasattr(signals, "toarray"):
        raise InputError("sparse signals are not supported; use their .toarray()")
    try:
        array = np.asarray(signals)
        if array.dtype.kind == "O":
            array = np.array(array.tolist())
    except ValueError:
        raise InputError(
            "the signals are ragged (of unequal length); give them one length, "
            "or pass Recordings(signals) to TFDClassifier"
        ) from None
    if array.size == 0:
        # Some wording here and below is scikit-learn's, which its checks look for.
        raise InputError(
            f"the signals are empty: 0 feature(s) (shape={array.shape}) while a minimum of 1 is "
            "required."
            if array.ndim == 2 and len(array)
            else "the signals are empty"
        )
    if array.dtype.kind not in "biufc":
        raise InputError(f"signals must be numbers, not {array.dtype.name}")
    if array.ndim != 2 and not (single and array.ndim == 1):
        expected = "(length,) or (n, length)" if single else "(n, length)"
        raise InputError(
            f"the signals have the shape {array.shape}. Reshape your data to {expected}"
        )
    if array.dtype.char not in "fdFD":
        array = array.astype(complex if array.dtype.kind == "c" else float)
    # Any NaN or infinity spoils the sum, which costs no memory.
    with np.errstate(invalid="ignore", over="ignore"):
        if not cmath.isfinite(array.sum()):
            _refuse_non_finite(array)
    return array


def _refuse_non_finite(array: Array) -> None:
    for index, row in enumerate(np.atleast_2d(array)):
        for sample in np.flatnonzero(~np.isfinite(row))[:1]:
            what = "NaN" if np.isnan(row[sample]) else "infinity"
            which = "the signal" if array.ndim == 1 else f"signal {index}"
            raise InputError(f"{which} holds {what} at sample {sample} (counting from 0)")


def check_positive(name: str, value: object) -> None:
    if not isinstance(value, float | Real) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}")


def check_framing(sample_rate: float, frame_length: int, columns: int, longest: int) -> None:
    check_positive("sample_rate", sample_rate)
    check_count("columns", columns)
    check_count("frame_length", frame_length, 4)
    if frame_length % 4 or frame_length > longest:
        raise InputError(
            f"frame_length must be a multiple of 4 up to {longest}, not {frame_length}"
        )


def check_length(length: int, estimator: Any) -> None:
    if length != estimator.n_features_in_:
        raise InputError(
            f"the signals have another length than in training: X has {length} features, but "
            f"{type(estimator).__name__} is expecting {estimator.n_features_in_} features as input"
        )


def check_plane(length: int) -> None:
    """Refuse a length whose N x N plane would be too large."""
    if length > MAX_PLANE_LENGTH:
        raise LimitError(
            f"a signal of {length:,} samples is too long for an N x N plane "
            f"(the limit is {MAX_PLANE_LENGTH:,}); cut it into frames"
        )


def check_bytes(what: str, size: int, limit: int = MAX_ARRAY_BYTES) -> None:
    if size > limit:
        raise LimitError(
            f"{what} would take {size / 2**20:,.0f} MiB, past the limit of {limit >> 20:,} MiB"
        )


def blocks(count: int, cells_each: int, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    """Split `count` items into runs of about `cells` numbers."""
    step = max(1, cells // max(1, cells_each))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))
