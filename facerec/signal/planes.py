"""The lag-Doppler plane: lag products of signals and of matrices, and their transforms.

Row m of a plane holds the lag 2m samples, m = 0..ceil(N/2)-1. Negative lags are the conjugates.
"""

from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np
from scipy import fft

from facerec.signal.checks import blocks
from facerec.types import Array

# This many lag products stay in the processor's cache until their FFT.
CACHED_CELLS = 1 << 15


def analytic(signals: Array) -> Array:
    """Real signals without their negative frequencies; complex signals as they are."""
    if signals.dtype.kind == "c":
        return signals
    length = signals.shape[-1]
    spectrum = fft.rfft(signals)
    spectrum[..., 1 : (length + 1) // 2] *= 2
    result: Array = fft.ifft(spectrum, length)
    return result


def both_sides(signals: Array) -> Array:
    """The signals at twice the rate, moved up by half the old rate: no frequency is negative."""
    length = signals.shape[-1]
    spectrum = np.zeros((*signals.shape[:-1], 2 * length), np.result_type(signals, np.complex64))
    spectrum[..., :length] = fft.fftshift(fft.fft(signals), axes=-1)
    result: Array = fft.ifft(spectrum, overwrite_x=True)
    result *= 2
    if length % 2:
        # An odd length leaves half a bin of the move to do.
        result *= np.exp(0.5j * np.pi * np.arange(2 * length) / length)
    return result


def is_one_sided(signals: Array, tolerance: float) -> bool:
    """Whether the signals are real, or have at most this share of energy below zero frequency."""
    if signals.dtype.kind != "c":
        return True
    size = np.abs(fft.fft(signals))
    power = (size / (size.max() or 1.0)) ** 2
    return bool(power[..., signals.shape[-1] // 2 + 1 :].sum() <= tolerance * power.sum())


def lag_count(length: int) -> int:
    return (length + 1) // 2


def doppler_bins(length: int) -> Array:
    """The signed Doppler index k of each column, ascending."""
    return np.arange(length) - length // 2


def _shifted(signals: Array, lags: int, direction: int) -> Array:
    """A view (n, lags, length) of x[t + direction * m], which is zero outside the signal."""
    count, length = signals.shape
    padded = np.zeros((count, length + 2 * lags), signals.dtype)
    padded[:, lags:-lags] = signals
    row, item = padded.strides
    return np.ndarray(
        (count, lags, length), padded.dtype, padded, lags * item, (row, direction * item, item)
    )


@lru_cache(maxsize=64)
def _opencv_is_faster(length: int) -> bool:
    """Intel's FFT, in OpenCV's x86 wheels, takes under half of NumPy's time at smooth lengths."""
    return length >= 16 and cv2.getOptimalDFTSize(length) == length and cv2.ipp.useIPP()


def transform_rows(products: Array) -> None:
    """Replace each row of a contiguous array by its FFT."""
    length = products.shape[-1]
    if _opencv_is_faster(length):
        pairs = products.view(products.real.dtype).reshape(-1, length, 2)
        cv2.dft(pairs, pairs, cv2.DFT_ROWS)
    else:
        np.fft.fft(products, out=products)


def _write_real_rows(halves: Array, out: Array) -> None:
    """Write the unscaled inverse FFT of Hermitian rows, given up to their middle, into `out`."""
    length = out.shape[-1]
    if _opencv_is_faster(length):
        # OpenCV packs a row without the first value's imaginary part.
        parts = halves.view(out.dtype).reshape(-1, 2 * halves.shape[-1])
        parts[:, 1] = parts[:, 0]
        flags = cv2.DFT_ROWS | cv2.DFT_INVERSE | cv2.DFT_REAL_OUTPUT
        cv2.dft(parts[:, 1 : length + 1], out.reshape(-1, length), flags)
    else:
        np.fft.irfft(halves, length, norm="forward", out=out)


def signal_planes(signals: Array, lags: int | None = None, *, odd: bool = False) -> Array:
    """The ambiguity functions (n, lags, length) of complex signals; with `odd`, at lags 2m + 1."""
    length = signals.shape[1]
    # Turning both factors by half the centring turns their product by all of it, for free.
    turn = _half_centring(length, signals.dtype.char)
    lags = lags or lag_count(length)
    later = np.pad(signals[:, 1:], ((0, 0), (0, 1))) if odd else signals
    ahead, behind = _shifted(later * turn, lags, 1), _shifted(signals.conj() * turn, lags, -1)
    result = np.empty(ahead.shape, ahead.dtype)
    for rows in _cached_parts(*ahead.shape):
        transform_rows(np.multiply(ahead[:, rows], behind[:, rows], out=result[:, rows]))
    return result


def _cached_parts(planes: int, rows: int, columns: int) -> Iterable[slice]:
    """Runs of rows that fit in the cache. They must be contiguous, so only one plane is split."""
    return blocks(rows, columns, CACHED_CELLS) if planes == 1 else [slice(None)]


@lru_cache(maxsize=16)
def _half_centring(length: int, dtype: str) -> Array:
    """Multiplying by its square before an FFT orders the bins as `doppler_bins`."""
    half_turns = np.arange(length) * (length // 2) % (2 * length)
    turn: Array = np.exp(1j * np.pi * half_turns / length).astype(dtype)
    return turn


def matrix_planes(matrices: Array, lags: int | None = None) -> Array:
    """The ambiguity functions of matrices (..., N, N): that of x xᴴ is that of x."""
    length = matrices.shape[-1]
    lags = lags or lag_count(length)
    products = np.zeros((*matrices.shape[:-2], lags, length), matrices.dtype)
    for lag in range(lags):
        products[..., lag, lag : length - lag] = matrices.diagonal(-2 * lag, -2, -1)
    products *= _half_centring(length, products.dtype.char) ** 2
    transform_rows(products)
    return products


def lag_products(planes: Array) -> Array:
    """The products (..., time, lag) that ambiguity functions, which it overwrites, came from."""
    products: Array = fft.ifft(planes, overwrite_x=True)
    products *= _half_centring(planes.shape[-1], products.dtype.char).conj() ** 2
    return products.swapaxes(-1, -2)


def wigner_planes(signals: Array, out: Array) -> None:
    """Write the Wigner distributions (n, time, frequency) of complex signals into `out`."""
    count, length = signals.shape
    lags = length // 2 + 1
    padded = np.zeros((2, count, length + 2 * lags), signals.dtype)
    np.conjugate(signals, out=padded[0, :, lags:-lags])
    padded[1, :, lags:-lags] = signals[:, ::-1]
    # Views [signal, t, m] of conj(x[t+m]) and x[t-m], both running forward in memory along m.
    _, row, item = padded.strides
    shape = (count, length, lags)
    ahead = np.ndarray(shape, padded.dtype, padded[0], lags * item, (row, item, item))
    behind = np.ndarray(
        shape, padded.dtype, padded[1], (lags + length - 1) * item, (row, -item, item)
    )
    for times in _cached_parts(*shape):
        _write_real_rows(np.multiply(ahead[:, times], behind[:, times], order="C"), out[:, times])
