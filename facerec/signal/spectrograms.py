"""Spectrograms: the power of Hann frames that overlap by three quarters."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import fft

from facerec.signal.checks import MAX_PLANE_LENGTH, blocks, check_framing
from facerec.signal.distributions import Distribution
from facerec.signal.recordings import as_recording
from facerec.types import Array


def spectrogram(
    signal: ArrayLike, sample_rate: float = 1.0, *, frame_length: int = 256, columns: int = 1000
) -> Distribution:
    """The squared modulus of one recording's short-time Fourier transform, over `frame_length`.

    Parameters
    ----------
    signal : (length,). A complex one gets rows for its negative frequencies too.
    sample_rate : gives the axes their unit
    frame_length : the Hann window's length: a multiple of 4, up to 4,096
    columns : the most columns; neighbouring frames are averaged to fit

    Returns
    -------
    A `Distribution` with `values` (frequency, time), in rows `sample_rate / frame_length` apart.

    Examples
    --------
    >>> S = spectrogram(np.cos(2 * np.pi * 125 * np.arange(4000) / 1000), sample_rate=1000)
    >>> float(S.frequencies[S.values.mean(axis=1).argmax()])
    125.0
    """
    recording = as_recording(signal)
    check_framing(sample_rate, frame_length, columns, MAX_PLANE_LENGTH)
    hop = frame_length // 4
    count = -(-len(recording) // hop)
    merged = -(-count // columns)
    power = frame_powers(recording[None], frame_length, merged)[0]
    firsts = np.arange(0, count, merged)
    sizes = np.minimum(merged, count - firsts)
    lowest = -frame_length // 2 if recording.dtype.kind == "c" else 0
    return Distribution(
        power.T * (merged / sizes),
        ((firsts + sizes / 2) * hop - 0.5) / sample_rate,
        (lowest + np.arange(power.shape[1])) * sample_rate / frame_length,
    )


def frame_powers(batch: Array, window: int, merged: int) -> Array:
    """The power (n, frames, bands) of signals (n, length), each run of `merged` frames averaged."""
    hop, is_complex = window // 4, batch.dtype.kind == "c"
    padded = np.pad(batch, ((0, 0), ((window - hop) // 2, window // 2 + hop)))
    frames = sliding_window_view(padded, window, axis=1)[:, : batch.shape[1] : hop]
    taper = (np.hanning(window + 2)[1:-1] / np.sqrt(window)).astype(batch.real.dtype)
    parts = []
    for block in blocks(-(-frames.shape[1] // merged), len(batch) * merged * window):
        tapered = frames[:, block.start * merged : block.stop * merged] * taper
        spectra = fft.fftshift(fft.fft(tapered), axes=2) if is_complex else fft.rfft(tapered)
        power = spectra.real**2 + spectra.imag**2
        if merged > 1:
            power = np.add.reduceat(power, np.arange(0, power.shape[1], merged), axis=1) / merged
        parts.append(power)
    return np.concatenate(parts, axis=1)
