"""The radially Gaussian kernel, tuned by kernel-target alignment (Honeine & Richard 2007)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from facerec.checks import check_count
from facerec.errors import LimitError
from facerec.estimators.labels import encode_labels
from facerec.signal.checks import as_signals, blocks, check_bytes, check_length, check_positive
from facerec.signal.classify.tuning import centred_targets, encode_classes
from facerec.signal.kernels import STEPS, RadialGaussian, ascend, mirror_weights
from facerec.signal.planes import analytic, matrix_planes, signal_planes
from facerec.types import Array

MAX_KERNEL_LENGTH = 2048
_MOST_SUM_BYTES = 1 << 29
_LEAST_WEIGHT = 1e-6
_GRAM_CELLS = 1 << 24


class RadialGaussianKernel(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Shape Φ(r, θ) = exp(-r² / 2σ(θ)²) so that its distributions tell the classes apart.

    Signals are `(n, length)`; real ones are made analytic.

    Parameters
    ----------
    volume : float
        mean(σ²) / 2. A smaller volume smooths more.
    steps : int
        Steps of the ascent, which starts from a constant σ.

    Attributes
    ----------
    sigma_ : (64,), σ at the angles `angles_`, from 0 (the Doppler axis) up to π
    kernel_ : the `RadialGaussian` with that σ, for `cohen`
    psi_ : Ψ, shaped like `ambiguity`'s result. Two classes of one size give |Σ ±A|².
    sigma_history_ : (steps + 1, 64), σ at the start and after each step
    objective_history_ : (steps + 1,), the alignment's numerator Σ Ψ Φ², which the ascent maximises
    classes_, n_samples_seen_, n_features_in_

    References
    ----------
    Honeine & Richard, GRETSI 2007.

    Examples
    --------
    >>> from facerec.signal import chirp_task
    >>> X, y = chirp_task(1, 50, seed=0)
    >>> kernel = RadialGaussianKernel().fit(X, y)
    >>> kernel.gram(X[:5], X).shape
    (5, 50)
    """

    def __init__(self, volume: float = 2.0, steps: int = STEPS) -> None:
        self.volume = volume
        self.steps = steps

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Tune σ on signals `X` (n, length) with labels `y` (n,) of two or more classes."""
        signals = self._checked(X)
        return self._accumulate(signals, *encode_classes(y, len(signals)), {})

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: object = None) -> Self:
        """Add a batch. The result is that of one `fit` on all the signals so far.

        A class may first appear in any batch, so `classes` is not needed. σ exists once two have.
        """
        signals = self._checked(X)
        if sums := getattr(self, "_sums", {}):
            check_length(signals.shape[-1], self)
        return self._accumulate(signals, *encode_labels(y, len(signals)), dict(sums))

    def transform(self, X: ArrayLike) -> Array:
        """Real features whose inner products are `gram`'s: Φ·A on the cells where Φ² > 1e-6."""
        signals = self._fitted_input(X)
        return self._features(signals, self._amplitudes(self.sigma_))

    def gram(self, X: ArrayLike, Y: ArrayLike | None = None) -> Array:
        """K[i, j] = Σ Φ² A(X[i]) conj A(Y[j]), for `SVC(kernel="precomputed")`.

        Fit on `gram(train)` and predict from `gram(test, train)`. K grows as the signals' fourth
        power; the paper divides both by the mean of the first one's diagonal, with C = 1000.
        """
        first = self._fitted_input(X)
        second = first if Y is None else self._fitted_input(Y)
        check_bytes("the Gram matrix", 8 * len(first) * len(second))
        amplitudes = self._amplitudes(self.sigma_)
        width = 2 * int(np.count_nonzero(amplitudes))
        gram = np.empty((len(first), len(second)))
        for columns in blocks(len(second), width, _GRAM_CELLS):
            right = self._features(second[columns], amplitudes)
            for rows in blocks(len(first), width, _GRAM_CELLS):
                same = Y is None and rows == columns
                left = right if same else self._features(first[rows], amplitudes)
                gram[rows, columns] = left @ right.T
        return gram

    def alignment_history(self, X: ArrayLike, y: ArrayLike) -> Array:
        """The alignment yᵀKy / (n‖K‖) of these signals at the start and after each step.

        For several or unequal classes, yyᵀ / n becomes the centred one-hot target of unit norm.
        """
        signals = self._fitted_input(X)
        classes, codes = encode_classes(y, len(signals))
        check_bytes("the Gram matrix", 8 * len(signals) ** 2)
        targets = centred_targets(codes, len(classes))
        widest = self._amplitudes(self.sigma_history_.max(axis=0))
        cells = widest > 0
        features = self._features(signals, widest).reshape(len(signals), -1, cells.sum(), 2)
        features /= np.abs(features).max() or 1.0
        alignments = []
        for sigma in self.sigma_history_:
            narrowing = self._amplitudes(sigma)[cells] / widest[cells]
            rows = (features * narrowing[:, None]).reshape(len(signals), -1)
            norms = np.linalg.norm(rows @ rows.T) * np.linalg.norm(targets.T @ targets)
            alignments.append(np.sum((targets.T @ rows) ** 2) / (norms or 1.0))
        return np.array(alignments)

    def _accumulate(
        self, signals: Array, classes: Array, codes: Array, sums: dict[Any, tuple[int, Array]]
    ) -> Self:
        check_positive("volume", self.volume)
        check_count("steps", self.steps, 0)
        length, present = signals.shape[-1], classes.tolist()
        what = f"{len({*sums, *present}):,} classes of {length:,} samples"
        check_bytes(what, 8 * len({*sums, *present}) * length**2, _MOST_SUM_BYTES)
        for code, label in enumerate(present):
            members = np.flatnonzero(codes == code)
            # The ambiguity function is linear in x xᴴ, so a class needs one transform in all.
            products = sum(
                self._product_sum(signals[members[block]])
                for block in blocks(len(members), signals[0].size)
            )
            count, planes = sums.get(label, (0, np.zeros(1)))
            sums[label] = count + len(members), planes + matrix_planes(np.asarray(products))
        self._sums = sums
        self.classes_ = encode_labels(list(sums), len(sums))[0]
        self.n_features_in_ = length
        self.n_samples_seen_ = sum(count for count, _ in sums.values())
        if len(sums) > 1:
            mean = sum(planes for _, planes in sums.values()) / self.n_samples_seen_
            psi = np.asarray(sum(np.abs(planes - n * mean) ** 2 for n, planes in sums.values()))
            self.psi_ = 2 * psi.reshape(-1, *psi.shape[-2:]).sum(axis=0)
            self.sigma_history_, self.objective_history_ = ascend(
                self.psi_, self.volume, self.steps
            )
            self.sigma_ = self.sigma_history_[-1]
            self.angles_ = np.linspace(0, np.pi, len(self.sigma_), endpoint=False)
            self.kernel_ = RadialGaussian(self.sigma_)
        return self

    def _amplitudes(self, sigma: Array) -> Array:
        """The square root of each cell's weight, or zero where that is negligible."""
        phi = RadialGaussian(sigma).on_plane(self.n_features_in_)
        return np.where(phi**2 > _LEAST_WEIGHT, phi * np.sqrt(mirror_weights(len(phi))), 0)

    def _features(self, signals: Array, amplitudes: Array) -> Array:
        lags, dopplers = np.nonzero(amplitudes)
        check_bytes("the features", 16 * len(signals) * len(lags))
        parts = []
        for block in blocks(len(signals), max(signals[0].size, amplitudes[: lags.max() + 1].size)):
            cells = self._planes(signals[block], int(lags.max()) + 1)[..., lags, dopplers]
            weighted = np.multiply(cells, amplitudes[lags, dopplers], order="C")
            parts.append(weighted.reshape(len(cells), -1).view(float))
        return np.concatenate(parts)

    def _fitted_input(self, X: ArrayLike) -> Array:
        if len(getattr(self, "_sums", ())) == 1:
            encode_classes(self.classes_, 1)
        check_is_fitted(self, "sigma_")
        signals = self._checked(X)
        check_length(signals.shape[-1], self)
        return signals

    # A subclass that describes a signal by several planes replaces the next three.

    def _checked(self, X: ArrayLike) -> Array:
        signals = as_signals(X)
        if signals.shape[1] > MAX_KERNEL_LENGTH:
            raise LimitError(
                f"signals of {signals.shape[1]:,} samples are too long for an N x N plane (the "
                f"limit is {MAX_KERNEL_LENGTH:,}); cut them into frames, or use TFDClassifier"
            )
        return signals

    def _product_sum(self, signals: Array) -> Array:
        rows = analytic(signals).astype(complex, copy=False)
        products: Array = rows.T @ rows.conj()
        return products

    def _planes(self, signals: Array, lags: int) -> Array:
        return signal_planes(analytic(signals).astype(complex, copy=False), lags)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def wigner_gram(X: ArrayLike, Y: ArrayLike | None = None) -> Array:
    """`RadialGaussianKernel.gram` for Φ = 1, from inner products alone (Moyal's identity).

    Parameters
    ----------
    X : (n, length)
    Y : (m, length); by default, X

    Returns
    -------
    (n, m), the inner products of their Wigner distributions.
    """
    first = analytic(as_signals(X))
    second = first if Y is None else analytic(as_signals(Y))
    # The plane pairs samples an even distance apart, so even and odd samples never meet.
    even, odd = (np.abs(first[:, i::2] @ second[:, i::2].conj().T) ** 2 for i in (0, 1))
    gram: Array = first.shape[1] * (even + odd)
    return gram
