"""The classifiers that `TFDClassifier` is measured against: the paper's two, and a spectrogram."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import fft
from sklearn.svm import SVC

from facerec.signal.checks import TINY, blocks
from facerec.signal.classify.alignment import RadialGaussianKernel, wigner_gram
from facerec.signal.classify.views import View, feature_maps
from facerec.signal.planes import analytic, matrix_planes
from facerec.signal.recordings import stacked
from facerec.types import Array

PAPER_C = 1000
_SPECTROGRAM_C = 10
_MOST_WHOLE = 256
_FRAME = 64
_SEGMENTS = 4
_BATCH = 500

Gram = Callable[[Array, Array | None], Array]


@dataclass(frozen=True)
class Outcome:
    predictions: Array
    support_vectors: int


class FramedKernel(RadialGaussianKernel):
    """The paper's kernel on `segment_products`: a long recording is a few mean planes."""

    def _checked(self, X: ArrayLike) -> Array:
        return np.asarray(X)

    def _product_sum(self, signals: Array) -> Array:
        total: Array = signals.sum(axis=0, dtype=complex)
        return total

    def _planes(self, signals: Array, lags: int) -> Array:
        return matrix_planes(signals, lags)


def segment_products(signal: Array) -> Array:
    """Σ x xᴴ over the frames in each of a few equal segments of a recording, with unit trace."""
    products = np.zeros((_SEGMENTS, _FRAME, _FRAME), np.complex64)
    peak = max(np.abs(signal).max(), TINY)
    for product, segment in zip(products, np.array_split(signal, _SEGMENTS), strict=True):
        length = fft.next_fast_len(max(len(segment), _FRAME), real=True)
        whole = analytic(stacked([segment], length)[0] / peak)
        frames = sliding_window_view(whole, _FRAME)[:: _FRAME // 2]
        for block in blocks(*frames.shape):
            product += frames[block].T @ frames[block].conj()
        product /= max(float(product.trace().real), 1e-20)
    return products


class PaperInput:
    """Brings signals to the paper's method: whole if the training ones are short, else framed."""

    def __init__(self, training: Sequence[Array]) -> None:
        self.length = max(map(len, training))
        self.framed = self.length > _MOST_WHOLE
        self._peak = max(TINY, *(float(np.abs(signal).max()) for signal in training))

    def __call__(self, signals: Sequence[Array]) -> Array:
        if self.framed:
            return np.array([segment_products(signal) for signal in signals])
        return stacked(signals, self.length) / np.float64(self._peak)

    def kernel(self) -> RadialGaussianKernel:
        return FramedKernel() if self.framed else RadialGaussianKernel()

    def wigner_gram(self, first: Array, second: Array | None) -> Array:
        if not self.framed:
            return wigner_gram(first, second)
        gram = np.zeros((len(first), len(first if second is None else second)))
        for i in (0, 1):
            left, right = (
                np.ascontiguousarray(each[..., i::2, i::2]).reshape(len(each), -1).view(np.float32)
                for each in (first, first if second is None else second)
            )
            gram += _FRAME * (left @ right.T)
        return gram


def paper_svm(
    train: Sequence[Array], codes: Array, test: Sequence[Array], *, tuned: bool
) -> Outcome:
    """The paper's SVM, on Wigner distributions or on those of the tuned kernel."""
    prepare = PaperInput(train)
    known = prepare(train)
    gram: Gram = prepare.kernel().fit(known, codes).gram if tuned else prepare.wigner_gram
    matrix = gram(known, None)
    unit = matrix.diagonal().mean() or 1.0
    machine = SVC(kernel="precomputed", C=PAPER_C).fit(matrix / unit, codes)
    predictions = [
        machine.predict(gram(prepare(test[block]), known) / unit)
        for block in blocks(len(test), 1, _BATCH)
    ]
    return Outcome(np.concatenate(predictions), len(machine.support_))


def spectrogram_svm(train: Sequence[Array], codes: Array, test: Sequence[Array]) -> Outcome:
    """An RBF SVM on log spectrograms of eight segments, each less its mean."""
    typical = np.median([len(signal) for signal in train])
    window = int(2 ** np.clip(np.round(np.log2(4 * np.sqrt(typical))), 3, 9))
    view = View("log", window, 8, "even")
    is_complex = any(signal.dtype.kind == "c" for signal in train)

    def features(signals: Sequence[Array]) -> Array:
        batch = [analytic(signal) for signal in signals] if is_complex else signals
        rows = feature_maps(batch, [view])[view].reshape(len(signals), -1)
        centred: Array = rows - rows.mean(axis=1, keepdims=True)
        return centred

    machine = SVC(C=_SPECTROGRAM_C).fit(features(train), codes)
    predictions = [machine.predict(features(test[each])) for each in blocks(len(test), 1, _BATCH)]
    return Outcome(np.concatenate(predictions), len(machine.support_))
