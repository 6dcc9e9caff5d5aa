"""The Karhunen-Loève transform."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft
from sklearn.utils import Tags

from facerec.checks import check_count
from facerec.errors import InputError, LimitError
from facerec.estimators.base import SubspaceEstimator
from facerec.maths.scatter import Scatter
from facerec.maths.subspace import PrincipalAxes, check_selection, principal_axes
from facerec.signal.checks import MAX_PLANE_LENGTH, as_signals, blocks, check_length
from facerec.signal.recordings import as_recording, frame
from facerec.types import Array

Basis = Literal["klt", "dct"]


class KLT(SubspaceEstimator[PrincipalAxes]):
    """Transform signals `(n, length)`, real or complex, to uncorrelated coefficients `T s`.

    The rows of T are the covariance's unit eigenvectors, by falling eigenvalue. No mean is
    subtracted. For one long recording, fit on `frame(recording, length)`.

    Parameters
    ----------
    information : float, above 0 and at most 1, optional
        Keep the fewest coefficients whose share of the variance is strictly above this.
    n_components : int, optional
        Keep this many instead. With neither, all are kept, even past the covariance's rank.

    Attributes
    ----------
    components_ : (n_components_, length), the kept rows of T
    eigenvalues_ : (n_components_,), the coefficients' variances, normalised by 1/n
    mean_ : (length,)
    n_components_, n_samples_seen_, n_features_in_ : int

    Examples
    --------
    Tones of one frequency are sums of a sine and a cosine, so two coefficients restore them.

    >>> tones = np.cos(0.3 * np.arange(32) + np.arange(20)[:, None])
    >>> klt = KLT(information=0.99).fit(tones)
    >>> klt.transform(tones).shape
    (20, 2)
    >>> np.allclose(klt.inverse_transform(klt.transform(tones)), tones)
    True
    """

    def __init__(self, information: float | None = None, n_components: int | None = None) -> None:
        self.information = information
        self.n_components = n_components

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn T from signals `(n, length)`; `y` is ignored."""
        self._adopt(self._summarise(as_signals(X), seen=0), solve=True)
        self.n_features_in_ = self._scatter.n_features
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Add a batch of any size. The result is that of one `fit` on all the signals so far."""
        signals = as_signals(X)
        if self.__sklearn_is_fitted__():
            check_length(signals.shape[1], self)
            scatter = self._scatter + self._summarise(signals, self.n_samples_seen_)
        else:
            scatter = self._summarise(signals, seen=0)
        self._adopt(scatter, solve=False)
        self.n_features_in_ = scatter.n_features
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The coefficients `(n, n_components_)`."""
        rows, signals = self.components_, as_signals(X)
        check_length(signals.shape[1], self)
        coefficients: Array = signals @ rows.T
        return coefficients

    def inverse_transform(self, X: ArrayLike) -> Array:
        """The signals that have these coefficients, with the mean's in place of those dropped."""
        rows, coefficients = self.components_, np.asarray(X)
        if coefficients.ndim != 2 or coefficients.shape[1] != len(rows):
            raise InputError(f"expected coefficients (n, {len(rows)}), not {coefficients.shape}")
        signals: Array = (coefficients - rows @ self.mean_) @ rows.conj() + self.mean_
        return signals

    def restore(self, signal: ArrayLike, hop: int | None = None) -> Array:
        """One recording `(samples,)` as the kept coefficients of its frames restore it.

        Frames are `hop` apart, by default their length, and a last one reaches the recording's
        end. Where they overlap they are averaged, which removes more noise.
        """
        recording, length = as_recording(signal), len(self.mean_)
        frames, step = frame(recording, length, 1), length if hop is None else hop
        check_count("hop", step)
        if step > length:
            raise InputError(f"a hop of {step:,} leaves gaps between frames of {length:,}")
        starts = np.r_[0 : len(frames) - 1 : step, len(frames) - 1]
        sums = np.zeros(len(recording), np.result_type(recording, self.components_))
        counts = np.zeros(len(recording), np.int32)
        for block in blocks(len(starts), length):
            restored = self.inverse_transform(self.transform(frames[starts[block]]))
            # `at` is quick only on flat arrays of one type.
            places = (starts[block, None] + np.arange(length)).ravel()
            np.add.at(sums, places, restored.ravel())
            np.add.at(counts, places, np.int32(1))
        sums /= counts
        return sums

    def variances(self, basis: Basis = "klt") -> Array:
        """The variances `(length,)` of all the training signals' coefficients, falling."""
        spectrum = self._axes.spectrum
        if basis == "klt":
            return spectrum
        if basis != "dct":
            raise InputError(f"basis must be 'klt' or 'dct', not {basis!r}")
        scatter = self._scatter
        sums = np.sum(np.abs(fft.dct(scatter.contrasts, norm="ortho")) ** 2, axis=0, dtype=float)
        if scatter.folded is not None:
            sums += fft.dctn(scatter.folded.real, norm="ortho").diagonal()
        variances: Array = np.sort(np.maximum(sums, 0))[::-1] / scatter.n_samples
        return variances

    def energy_compaction(self, basis: Basis = "klt") -> Array:
        """The share of the variance in the 1, 2, ... `length` strongest coefficients."""
        sums = np.cumsum(self.variances(basis), dtype=float)
        return sums / sums[-1] if sums[-1] else np.ones_like(sums)

    def coding_gain(self, basis: Basis = "klt") -> float:
        """The variances' arithmetic over their geometric mean, in dB; infinite if one is zero."""
        variances = self.variances(basis).astype(float)
        if not variances.all():
            return np.inf if variances.any() else 0.0
        return float(10 * (np.log10(variances.mean()) - np.log10(variances).mean()))

    def _check_settings(self, features: int) -> None:
        check_selection(self.information, self.n_components)
        if (self.n_components or 0) > features:
            raise InputError(f"n_components is {self.n_components}, past the length of {features}")

    def _summarise(self, signals: Array, seen: int) -> Scatter:
        count, length = signals.shape
        self._check_settings(length)
        kept = self.n_components or (1 if self.information else length)
        if length > MAX_PLANE_LENGTH and max(kept, seen + count) * length > MAX_PLANE_LENGTH**2:
            raise LimitError(
                f"signals of {length:,} samples are too long for this KLT (the limit is "
                f"{MAX_PLANE_LENGTH:,}); cut them into frames"
            )
        return Scatter.of(signals)

    def _solve(self, scatter: Scatter) -> PrincipalAxes:
        return principal_axes(
            scatter, information=self.information, n_components=self.n_components, complete=True
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = False
        return tags
