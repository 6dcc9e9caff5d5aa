"""The ambiguity function, the Wigner distribution and the rest of Cohen's class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, DTypeLike
from scipy import fft

from facerec.checks import check_count
from facerec.errors import InputError, LimitError
from facerec.signal import planes
from facerec.signal.checks import as_signals, blocks, check_bytes, check_plane, check_positive
from facerec.signal.kernels import Kernel, RadialGaussian
from facerec.signal.recordings import as_recording
from facerec.types import Array

MAX_TWO_SIDED = 4_000_000
_MAX_FRAME_LENGTH = 1024


@dataclass(eq=False)
class _Plane:
    """A result that NumPy treats as its `values`."""

    values: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __getitem__(self, index: Any) -> Any:
        return self.values[index]

    def __len__(self) -> int:
        return len(self.values)


@dataclass(eq=False)
class Ambiguity(_Plane):
    """Complex `values` (..., lag, Doppler). Negative lags follow from A(-τ, -ν) = conj A(τ, ν)."""

    sample_rate: float

    @property
    def lags(self) -> Array:
        """The lag of each row: seconds, or samples at the default rate."""
        return 2 * np.arange(self.shape[-2]) / self.sample_rate

    @property
    def dopplers(self) -> Array:
        """The frequency shift of each column, ascending through 0."""
        return planes.doppler_bins(self.shape[-1]) * (self.sample_rate / self.shape[-1])


@dataclass(eq=False)
class Distribution(_Plane):
    """Real `values` (..., frequency, time), with each row's frequency and column's time."""

    times: Array
    frequencies: Array


def ambiguity(signals: ArrayLike, sample_rate: float = 1.0) -> Ambiguity:
    """A[m, k] = Σ_t x[t+m] conj(x[t-m]) exp(-2πi kt/N), of one signal (N,) or a batch (n, N).

    Real signals are made analytic first, since they would alias on this grid.
    """
    array = _checked(signals, sample_rate)
    length = array.shape[-1]
    batch, shape = array.reshape(-1, length), (planes.lag_count(length), length)
    if len(batch) == 1:
        values = planes.signal_planes(planes.analytic(batch))
    else:
        values = np.empty((len(batch), *shape), np.result_type(batch, np.complex64))
        for block in blocks(len(batch), values[0].size, planes.CACHED_CELLS):
            values[block] = planes.signal_planes(planes.analytic(batch[block]))
    return Ambiguity(values.reshape(array.shape[:-1] + shape), sample_rate)


def wigner(
    signals: ArrayLike, sample_rate: float = 1.0, *, two_sided: bool = False
) -> Distribution:
    """W[f, t] = Σ_m x[t+m] conj(x[t-m]) exp(-2πi fm/N), of one signal (N,) or a batch (n, N).

    Row f lies at f/2N of the sample rate. Real signals are made analytic first. A complex signal's
    negative frequencies land half the sample rate higher, unless `two_sided` asks for the
    2N x 2N plane that has room for them.
    """
    return cohen(signals, None, sample_rate, two_sided=two_sided)


def cohen(
    signals: ArrayLike, kernel: Kernel | None, sample_rate: float = 1.0, *, two_sided: bool = False
) -> Distribution:
    """The distribution whose ambiguity function is `kernel` times the signal's; see `wigner`.

    `kernel` is a `RadialGaussian`, a function of (lag, doppler) in seconds and hertz such as
    `ChoiWilliams()`, an array shaped like `ambiguity`'s result, or None for Φ = 1. It is given for
    lags from 0 up, and mirrored as Φ(-τ, -ν) = conj Φ(τ, ν), so that the result is real.
    """
    array = _checked(signals, sample_rate, 2 if two_sided else 1)
    batch = array.reshape(-1, array.shape[-1])
    length, rate = batch.shape[1] * (1 + two_sided), sample_rate * (1 + two_sided)
    phi = None if kernel is None else _kernel_values(kernel, length, rate)
    values = np.empty((len(batch), length, length), batch.real.dtype)
    for block in blocks(len(batch), length * length, 2 * planes.CACHED_CELLS):
        chosen = planes.both_sides(batch[block]) if two_sided else planes.analytic(batch[block])
        if phi is None:
            planes.wigner_planes(chosen, values[block])
        else:
            _write_smoothed(chosen, phi, values[block])
    steps = np.arange(float(length))
    return Distribution(
        (values if array.ndim == 2 else values[0]).swapaxes(-1, -2),
        steps / rate,
        _frequencies(steps, rate, two_sided),
    )


def framed_cohen(
    signal: ArrayLike,
    kernel: Kernel | None = None,
    sample_rate: float = 1.0,
    *,
    frame_length: int = 256,
    columns: int = 1000,
    two_sided: bool = False,
) -> Distribution:
    """`cohen` for one recording of any length, with `frame_length` rows and at most `columns`.

    Frames overlap by half and each gives the middle half of its distribution, from lags that a
    Hann taper ends at half a frame. Neighbouring times are averaged to fit the columns.
    """
    recording = as_recording(signal)
    check_positive("sample_rate", sample_rate)
    check_count("columns", columns)
    check_count("frame_length", frame_length, 4)
    if frame_length % 4 or frame_length > _MAX_FRAME_LENGTH:
        raise InputError(
            f"frame_length must be a multiple of 4 up to {_MAX_FRAME_LENGTH}, not {frame_length}"
        )
    rate, hop = sample_rate * (1 + two_sided), frame_length // 2
    # Longer lags fit only near a frame's centre, and would ripple from frame to frame.
    # Without the taper, a strong tone's side lobes would stripe the whole plane.
    lags = hop // 2 + 1
    phi = np.cos(np.pi / 2 * np.arange(lags) / lags)[:, None] ** 2
    if kernel is not None:
        phi = phi * _kernel_values(kernel, frame_length, rate)[:lags]
    samples = len(recording) * (1 + two_sided)
    count = -(-samples // hop)
    frames = _complex_frames(recording, frame_length, two_sided)[:count]

    # A column is either an even share of one frame's middle, or the middles of several frames.
    frames_per_column = -(-count // columns)
    splits = max(n for n in range(1, hop + 1) if hop % n == 0 and (n == 1 or n * count <= columns))
    pieces = []
    for start in range(0, count, frames_per_column):
        group = frames[start : start + frames_per_column]
        # A distribution is linear in x xᴴ, so one transform serves the whole group.
        mean = sum(group[b].T @ group[b].conj() for b in blocks(*group.shape)) / len(group)
        products = planes.lag_products(planes.matrix_planes(np.asarray(mean), lags) * phi)
        pieces.append(products[hop // 2 : -hop // 2].reshape(splits, -1, lags).mean(axis=1))
    width = frames_per_column * hop // splits
    starts = np.arange(0, samples, width)
    return Distribution(
        fft.hfft(np.concatenate(pieces)[: len(starts)], frame_length).T,
        (starts + (width - 1) / 2) / rate,
        _frequencies(np.arange(float(frame_length)), rate, two_sided),
    )


def _write_smoothed(signals: Array, phi: Array, out: Array) -> None:
    smoothed = planes.signal_planes(signals)
    smoothed *= phi
    products, length = planes.lag_products(smoothed), signals.shape[1]
    for times in blocks(length, signals.size):
        out[:, times] = fft.hfft(products[:, times], length)


def _complex_frames(recording: Array, length: int, two_sided: bool) -> Array:
    """Half-overlapping frames whose middle halves tile the recording from its first sample."""
    samples = len(recording) * (1 + two_sided)
    if two_sided and len(recording) > MAX_TWO_SIDED:
        raise LimitError(f"a two-sided distribution takes at most {MAX_TWO_SIDED:,} samples")
    # An awkward length would cost the FFT several times the memory.
    spare = 2 * fft.next_fast_len(len(recording) // 2 + length, real=True) - len(recording)
    padded = np.pad(recording, (0, spare))
    padded = planes.both_sides(padded) if two_sided else planes.analytic(padded)
    padded[samples:] = 0
    return sliding_window_view(np.roll(padded, length // 4), length)[:: length // 2]


def _frequencies(rows: Array, rate: float, two_sided: bool) -> Array:
    frequencies = rows * (rate / (2 * len(rows)))
    return frequencies - rate / 4 if two_sided else frequencies


def _checked(signals: ArrayLike, sample_rate: float, stretch: int = 1) -> Array:
    check_positive("sample_rate", sample_rate)
    array = as_signals(signals, single=True)
    length = array.shape[-1] * stretch
    check_plane(length)
    check_bytes("the result", array.size * stretch * length * array.real.itemsize)
    return array


def _kernel_values(kernel: Kernel, length: int, sample_rate: float) -> Array:
    if isinstance(kernel, RadialGaussian):
        return kernel.on_plane(length)
    grid = Ambiguity(np.broadcast_to(0j, (planes.lag_count(length), length)), sample_rate)
    values = np.asarray(kernel(grid.lags[:, None], grid.dopplers) if callable(kernel) else kernel)
    if values.dtype.kind not in "biufc" or not np.isfinite(values).all():
        raise InputError("a kernel must give finite numbers, as RadialGaussian and ChoiWilliams do")
    try:
        return np.broadcast_to(values, grid.shape)
    except ValueError:
        raise InputError(
            f"the kernel has the shape {values.shape}, but the lag-Doppler plane has {grid.shape}"
        ) from None
