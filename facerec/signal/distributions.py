"""The ambiguity function, the Wigner distribution and the rest of Cohen's class."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, DTypeLike
from scipy import fft

from facerec.errors import InputError, LimitError
from facerec.signal import planes
from facerec.signal.checks import (
    as_signals,
    blocks,
    check_bytes,
    check_framing,
    check_plane,
    check_positive,
)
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

    def between(self, low: float = -np.inf, high: float = np.inf) -> "Distribution":
        """The rows whose frequency is from `low` to `high`, in the sample rate's unit."""
        kept = (low <= self.frequencies) & (self.frequencies <= high)
        if not kept.any():
            first, last = self.frequencies[[0, -1]]
            raise InputError(
                f"no frequency is from {low:g} to {high:g}; the {len(kept):,} rows run from "
                f"{first:g} to {last:g}"
            )
        return Distribution(self.values[..., kept, :], self.times, self.frequencies[kept])


def ambiguity(signals: ArrayLike, sample_rate: float = 1.0) -> Ambiguity:
    """A[m, k] = Σ_t x[t+m] conj(x[t-m]) exp(-2πi kt/N).

    Parameters
    ----------
    signals : (N,) or (n, N). Real ones are made analytic, since they would alias on this grid.
    sample_rate : gives the axes their unit

    Returns
    -------
    An `Ambiguity` with `values` (⌈N/2⌉, N), or (n, ⌈N/2⌉, N) for a batch.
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
    """W[f, t] = Σ_m x[t+m] conj(x[t-m]) exp(-2πi fm/N), where row f lies at f/2N of the rate.

    Parameters
    ----------
    signals : (N,) or (n, N). Real ones are made analytic.
    sample_rate : gives the axes their unit
    two_sided : give a 2N x 2N plane, with room for a complex signal's negative frequencies. They
        otherwise land half the sample rate higher.

    Returns
    -------
    A `Distribution` with `values` (N, N), or (n, N, N) for a batch.

    Examples
    --------
    >>> W = wigner(np.cos(2 * np.pi * 125 * np.arange(64) / 1000), sample_rate=1000)
    >>> float(W.frequencies[W.values[:, 32].argmax()])
    125.0
    """
    return cohen(signals, None, sample_rate, two_sided=two_sided)


def cohen(
    signals: ArrayLike,
    kernel: Kernel | None,
    sample_rate: float = 1.0,
    *,
    two_sided: bool = False,
    wrap: bool = True,
) -> Distribution:
    """The distribution whose ambiguity function is `kernel` times the signal's.

    Parameters
    ----------
    signals, sample_rate, two_sided : as in `wigner`
    kernel : a `RadialGaussian`, a function of (lag, doppler) in seconds and hertz such as
        `ChoiWilliams()`, an array shaped like `ambiguity`'s result, or None for Φ = 1. It is given
        for lags from 0 up, and mirrored as Φ(-τ, -ν) = conj Φ(τ, ν), so that the result is real.
    wrap : keep the definition's frequency axis, which is circular: its marginals are exact, but
        what is smoothed past 0 comes back under half the sample rate. False leaves that out.

    Returns
    -------
    A `Distribution` shaped like `wigner`'s.

    Examples
    --------
    >>> from facerec.signal import optimal_kernel
    >>> x = np.cos(2 * np.pi * 125 * np.arange(64) / 1000)
    >>> C = cohen(x, optimal_kernel(x), sample_rate=1000, wrap=False)
    >>> float(C.frequencies[C.values[:, 32].argmax()])
    125.0
    """
    array = _checked(signals, sample_rate, 2 if two_sided else 1)
    batch = array.reshape(-1, array.shape[-1])
    length, rate = batch.shape[1] * (1 + two_sided), sample_rate * (1 + two_sided)
    phis = _kernel_planes(kernel, length, rate, odd_lags=not (wrap or two_sided))
    values = np.empty((len(batch), length, length), batch.real.dtype)
    for block in blocks(len(batch), length * length, 2 * planes.CACHED_CELLS):
        chosen = planes.both_sides(batch[block]) if two_sided else planes.analytic(batch[block])
        if kernel is None and len(phis) == 1:
            planes.wigner_planes(chosen, values[block])
        else:
            _write_smoothed(chosen, phis, values[block])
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
    wrap: bool | None = None,
) -> Distribution:
    """`cohen` for one recording of any length.

    Frames overlap by half and each gives the middle half of its distribution, from lags that a
    Hann taper ends at half a frame.

    Parameters
    ----------
    signal : (length,)
    kernel, sample_rate, two_sided : as in `cohen`
    frame_length : a multiple of 4, up to 1,024
    columns : the most columns; neighbouring times are averaged to fit
    wrap : as in `cohen`. By default only a complex signal wraps, so that its negative frequencies
        are not lost.

    Returns
    -------
    A `Distribution` with `values` (frame_length, at most columns).
    """
    recording = as_recording(signal)
    check_framing(sample_rate, frame_length, columns, _MAX_FRAME_LENGTH)
    rate, hop = sample_rate * (1 + two_sided), frame_length // 2
    # Longer lags fit only near a frame's centre, and would ripple from frame to frame.
    # Without the taper, a strong tone's side lobes would stripe the whole plane.
    lags = hop // 2 + 1
    wrap = two_sided or (recording.dtype.kind == "c" if wrap is None else wrap)
    phis = [
        phi[:lags] * np.cos(np.pi / 2 * (np.arange(lags)[:, None] + odd / 2) / lags) ** 2
        for odd, phi in enumerate(_kernel_planes(kernel, frame_length, rate, odd_lags=not wrap))
    ]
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
        products = _interleaved_products(
            planes.matrix_planes(np.pad(np.asarray(mean)[odd:], ((0, odd), (0, 0))), lags) * phi
            for odd, phi in enumerate(phis)
        )
        pieces.append(
            products[hop // 2 : -hop // 2].reshape(splits, hop // splits, -1).mean(axis=1)
        )
    width = frames_per_column * hop // splits
    starts = np.arange(0, samples, width)
    return Distribution(
        _over_lags(np.concatenate(pieces)[: len(starts)], frame_length, len(phis)).T,
        (starts + (width - 1) / 2) / rate,
        _frequencies(np.arange(float(frame_length)), rate, two_sided),
    )


def _write_smoothed(signals: Array, phis: list[Array], out: Array) -> None:
    products = _interleaved_products(
        planes.signal_planes(signals, odd=bool(odd)) * phi for odd, phi in enumerate(phis)
    )
    length = signals.shape[1]
    for times in blocks(length, signals.size):
        out[:, times] = _over_lags(products[:, times], length, len(phis))


def _interleaved_products(smoothed: Iterable[Array]) -> Array:
    """The lag products (..., time, lag) of the even lags' plane, and of the odd lags' if given."""
    products = np.stack([planes.lag_products(plane) for plane in smoothed], axis=-1)
    return products.reshape(*products.shape[:-2], -1)


def _over_lags(products: Array, rows: int, parities: int) -> Array:
    """The spectra of lag products. With odd lags they span the whole rate, and half is kept."""
    spectra: Array = fft.hfft(products, parities * rows)[..., :rows] / parities
    return spectra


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


def _kernel_planes(kernel: Kernel | None, length: int, rate: float, odd_lags: bool) -> list[Array]:
    """Φ on the even lags, and if asked on the odd ones, which tell f from f + rate / 2."""
    phis = [_kernel_values(kernel, length, rate, odd=False)]
    if odd_lags:
        # An odd lag's product lies half a sample late, which this turn of phase undoes.
        delay = np.exp(-1j * np.pi * planes.doppler_bins(length) / length)
        phis.append(_kernel_values(kernel, length, rate, odd=True) * delay)
    return phis


def _kernel_values(kernel: Kernel | None, length: int, sample_rate: float, odd: bool) -> Array:
    if isinstance(kernel, RadialGaussian):
        return kernel.on_plane(length, odd=odd)
    grid = Ambiguity(np.broadcast_to(0j, (planes.lag_count(length), length)), sample_rate)
    if callable(kernel):
        values = np.asarray(kernel(grid.lags[:, None] + odd / sample_rate, grid.dopplers))
    else:
        values = np.asarray(1.0 if kernel is None else kernel)
    if values.dtype.kind not in "biufc" or not np.isfinite(values).all():
        raise InputError("a kernel must give finite numbers, as RadialGaussian and ChoiWilliams do")
    try:
        values = np.broadcast_to(values, grid.shape)
    except ValueError:
        raise InputError(
            f"the kernel has the shape {values.shape}, but the lag-Doppler plane has {grid.shape}"
        ) from None
    if odd and not callable(kernel):
        # An array holds the even lags alone, so the odd ones are interpolated.
        values = values / 2 + np.concatenate([values[1:], values[-1:]]) / 2
    return values
