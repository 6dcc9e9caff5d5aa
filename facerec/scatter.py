"""Sufficient statistics of samples, which add up over batches: counts, means and scatter."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facerec.errors import InputError, LimitError

Array = NDArray[Any]

# A fit decomposes a square matrix whose side is the smaller of the samples and the features.
MAX_FIT_SIDE = 16_384
# Rows are widened to double precision this many values at a time.
_BLOCK_VALUES = 1 << 23


def check_fit_size(samples: int, features: int) -> None:
    """Refuse a fit that would need tens of gigabytes, before anything is allocated for it."""
    if min(samples, features) > MAX_FIT_SIDE:
        raise LimitError(
            f"cannot fit {samples:,} samples of {features:,} features: one of the two must be at "
            f"most {MAX_FIT_SIDE:,}; use smaller images or fewer features"
        )


def as_rows(samples: ArrayLike) -> Array:
    """Return a matrix of floats, real or complex. Only single precision stays single."""
    rows = np.asarray(samples)
    if rows.ndim != 2 or rows.shape[1] == 0 or rows.dtype.kind not in "biufc":
        raise InputError(
            f"expected numbers of shape (samples, features), got {rows.dtype} of shape {rows.shape}"
        )
    if rows.dtype in (np.float32, np.complex64):
        return rows
    return widened(rows)


def widened(values: Array) -> Array:
    """Return the values in double precision, without a copy if they already are."""
    return values.astype(np.complex128 if values.dtype.kind == "c" else np.float64, copy=False)


def column_products(rows: Array) -> Array:
    """Return `rowsᴴ rows` in double precision, without a double-precision copy of all the rows."""
    step = max(1024, _BLOCK_VALUES // rows.shape[1])
    block = widened(rows[:step])
    # For real rows conj() is the array itself, so that NumPy computes one triangle only.
    total: Array = block.conj().T @ block
    for start in range(step, len(rows), step):
        block = widened(rows[start : start + step])
        total += block.conj().T @ block
    return total


@dataclass(frozen=True, eq=False)
class Scatter:
    """All that principal and Fisher axes need to know of some samples.

    `Scatter.of(a) + Scatter.of(b)` describes the samples of both. The within-class scatter is
    `folded + contrastsᴴ contrasts`. N samples in C classes give N - C contrasts, which are kept
    as they are while they are fewer than the features, and folded into a square matrix after.
    """

    classes: Array  # (C,) distinct integers
    counts: Array  # (C,)
    means: Array  # (C, d), double precision
    contrasts: Array  # (rows, d), in the samples' precision
    folded: Array | None = None  # (d, d), double precision

    @classmethod
    def of(cls, samples: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Summarise (N, d) samples. `classes` are any N integers; by default all are one class."""
        samples = np.asarray(samples)
        if samples.ndim == 2:
            check_fit_size(*samples.shape)
        rows = as_rows(samples)
        if len(rows) == 0:
            raise InputError("cannot fit 0 samples")
        labels = np.zeros(len(rows), np.intp) if classes is None else np.asarray(classes)
        if labels.shape != (len(rows),):
            raise InputError(f"got {len(rows)} samples but labels of shape {labels.shape}")

        present, counts = np.unique(labels, return_counts=True)
        order = np.argsort(labels, kind="stable")
        means = np.empty((len(present), rows.shape[1]), np.result_type(rows, np.float64))
        contrasts = np.empty((len(rows) - len(present), rows.shape[1]), rows.dtype)
        with np.errstate(invalid="ignore", over="ignore"):
            for index, end in enumerate(np.cumsum(counts)):
                start = end - counts[index]
                members = rows if len(present) == 1 else rows[order[start:end]]
                means[index] = _contrast(members, out=contrasts[start - index : end - index - 1])
        # Every value has a part in some mean, so this saves a pass over the samples.
        if not np.isfinite(means).all():
            raise InputError("the samples contain NaN, infinity or values too large to add up")
        return cls(present, counts, means, contrasts)._compact()

    def __add__(self, other: Self) -> Self:
        if other.n_features != self.n_features:
            raise InputError(
                f"cannot add samples of {other.n_features} features to ones of {self.n_features}"
            )
        check_fit_size(self.n_samples + other.n_samples, self.n_features)
        classes = np.union1d(self.classes, other.classes)
        ours, theirs = (np.searchsorted(classes, part.classes) for part in (self, other))
        counts = np.zeros(len(classes), np.intp)
        means = np.zeros((len(classes), self.n_features), np.result_type(self.means, other.means))
        counts[ours], means[ours] = self.counts, self.means

        # Chan, Golub & LeVeque: a class on both sides also scatters by the gap between its means.
        before = counts[theirs]
        counts[theirs] += other.counts
        share = other.counts / counts[theirs]
        gaps = other.means - means[theirs]
        means[theirs] += gaps * share[:, None]
        bridges = (gaps * np.sqrt(before * share)[:, None])[before > 0]
        contrasts = np.concatenate(
            [self.contrasts, other.contrasts, bridges],
            dtype=np.result_type(self.dtype, other.dtype),
        )
        folded = self.folded
        if other.folded is not None:
            folded = other.folded if folded is None else folded + other.folded
        return type(self)(classes, counts, means, contrasts, folded)._compact()

    @property
    def n_samples(self) -> int:
        return int(self.counts.sum())

    @property
    def n_features(self) -> int:
        return int(self.means.shape[1])

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the samples, and of the axes that are fitted to them."""
        return self.contrasts.dtype

    @property
    def mean(self) -> Array:
        overall: Array = (self.counts / self.n_samples) @ self.means
        return overall

    def within(self) -> Array:
        """Return the (d, d) within-class scatter as a new array."""
        matrix = column_products(self.contrasts)
        return matrix if self.folded is None else matrix + self.folded

    def between(self) -> Array:
        """Return (C, d) rows whose products `rowsᴴ rows` are the between-class scatter."""
        rows: Array = (self.means - self.mean) * np.sqrt(self.counts)[:, None]
        return rows

    def pooled(self) -> Self:
        """Return the statistics of the same samples taken as one class."""
        if len(self.classes) == 1:
            return self
        return type(self)(
            np.zeros(1, np.intp),
            self.counts.sum(keepdims=True),
            self.mean[None],
            np.concatenate([self.contrasts, self.between()], dtype=self.dtype),
            self.folded,
        )._compact()

    def rounding_noise(self) -> float:
        """Return the scatter along one axis that rounding the samples could have caused alone."""
        mean_square = float(self.counts @ np.mean(np.abs(self.means) ** 2, axis=1)) / self.n_samples
        return (
            float(np.finfo(self.dtype).eps) ** 2 * mean_square * (self.n_samples + self.n_features)
        )

    def _compact(self) -> Self:
        if len(self.contrasts) <= self.n_features:
            return self
        return replace(self, contrasts=self.contrasts[:0].copy(), folded=self.within())


def _contrast(members: Array, out: Array) -> Array:
    """Write n - 1 rows with the same scatter as the n centred members, and return their mean.

    This is a Householder reflection of the centred rows that makes the first one zero. Unlike
    centred rows the others are independent, so no eigenvalue is zero by construction. Working
    from differences keeps a large common offset out of the sums.
    """
    count = len(members)
    np.subtract(members[1:], members[0], out=out)
    step = 1024  # longer sums lose digits in single precision
    total = widened(out[:step].sum(axis=0))
    for start in range(step, len(out), step):
        total += out[start : start + step].sum(axis=0)
    out -= (total / (count + count**0.5)).astype(out.dtype)
    mean: Array = members[0] + total / count
    return mean
