"""Feature maps of one size from recordings of any length."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facerec.signal.checks import TINY
from facerec.signal.classify.wavelets import ORDERS, wavelet_maps
from facerec.signal.recordings import batches_by_length, stacked
from facerec.signal.spectrograms import frame_powers
from facerec.types import Array

_WINDOWS = (16, 64, 256, 1024)
_WIDEST_WAVELET = 256
_MOST_SEGMENTS = 16
_MOST_CELLS = 2100
_MOST_WAVEFORM = 2048
_BATCH_SAMPLES = 1 << 17
# A long recording's frames are averaged down to about this many cells before they are pooled.
_MOST_FRAME_CELLS = 1 << 22
_LOG_FLOOR = 1e-4
_NAMES = {"quantiles": "wavelet quantiles", "signs": "wavelet signs of order {}"}
_TIMINGS = {
    "even": "equal segments of time",
    "loud": "segments of equal summed loudness",
    "sorted": "quantiles over time",
}


@dataclass(frozen=True)
class View:
    """A way to turn a signal into a feature map.

    `kind` is "root" (a spectrogram's fourth root, without its level), "log" (its logarithm, with
    the level), "waveform" (the first `window` samples), "level" (log deviation, and mean), or
    "quantiles" or "signs" (of wavelets up to the scale `window`, the latter of one `order`).
    A spectrogram has Hann frames of `window` samples, pooled into `segments` as `timing` says.
    """

    kind: str
    window: int = 0
    segments: int = 0
    timing: str = ""
    order: int = 0

    def __str__(self) -> str:
        if not self.segments:
            return _NAMES.get(self.kind, self.kind).format(self.order)
        return (
            f"{self.kind} spectrogram, window {self.window}, "
            f"{self.segments} {_TIMINGS[self.timing]}"
        )


def views_for(lengths: Array, is_complex: bool) -> list[list[View]]:
    """The views worth trying on signals of these lengths, in groups that share their frames."""
    typical = float(np.median(lengths))
    groups = [[View("level")]]
    if lengths.min() == lengths.max() <= _MOST_WAVEFORM:
        groups[0].append(View("waveform", int(lengths.max())))
    if not is_complex:
        widest = int(np.clip(typical / 8, 1, _WIDEST_WAVELET))
        groups.append(
            [View("signs" if n else "quantiles", widest, order=n) for n in range(ORDERS + 1)]
        )
    for window in _WINDOWS:
        if window <= max(1.5 * typical, min(_WINDOWS)):
            bands = window if is_complex else window // 2 + 1
            segments = max(2, min(int(2 * typical / window), _MOST_SEGMENTS, _MOST_CELLS // bands))
            choices = [("root", timing) for timing in _TIMINGS] + [("log", "sorted")]
            groups.append([View(kind, window, segments, timing) for kind, timing in choices])
    return groups


def feature_maps(signals: Sequence[Array], views: Sequence[View]) -> dict[View, Array]:
    """Each view's maps (n, rows, columns) of the signals."""
    result: dict[View, Array] = {}
    for indices, batch in batches_by_length(signals, _BATCH_SAMPLES):
        # Sums are in double precision, but a long recording is never copied into it.
        mean = batch.mean(axis=1, dtype=np.result_type(batch, float))
        batch -= mean[:, None]
        flat = batch.view(batch.real.dtype)
        energy = np.einsum("ij,ij->i", flat, flat, dtype=float)
        deviation = np.maximum(np.sqrt(energy / batch.shape[1]), TINY)
        batch /= deviation[:, None]
        spectrograms = {w: _spectrograms(batch, w) for w in {v.window for v in views if v.segments}}
        wavelets = {
            w: wavelet_maps(batch, w) for w in {v.window for v in views if v.kind in _NAMES}
        }
        for view in dict.fromkeys(views):
            if view.kind == "level":
                offset = np.arcsinh(mean.real / deviation) + 1j * np.arcsinh(mean.imag / deviation)
                maps = np.stack([np.log(deviation), offset.real, offset.imag], axis=1)[:, None]
            elif view.kind in _NAMES:
                maps = wavelets[view.window][view.order]
            elif view.kind == "waveform":
                samples = stacked([signals[index] for index in indices], view.window)
                parts = [samples.real, samples.imag] if samples.dtype.kind == "c" else [samples]
                maps = np.concatenate(parts, axis=1)[:, None]
            else:
                maps = _compressed(_pooled(spectrograms[view.window], view), view, deviation)
            if view not in result:
                result[view] = np.empty((len(signals), *maps.shape[1:]))
            result[view][indices] = maps
    return result


def _spectrograms(batch: Array, window: int) -> Array:
    """Power (n, frames, bands) in single precision."""
    single = batch.astype(np.complex64 if batch.dtype.kind == "c" else np.float32, copy=False)
    cells = -(-batch.shape[1] // (window // 4)) * window
    return frame_powers(single, window, -(-cells // _MOST_FRAME_CELLS))


def _pooled(power: Array, view: View) -> Array:
    """Means (n, segments, bands) over equal shares of the frames' weight."""
    if view.timing == "loud":
        weights = np.sqrt(power.sum(axis=2, dtype=float)) + 1e-12
    else:
        weights = np.ones((1, power.shape[1]))
    ends = np.cumsum(weights, axis=1)
    unit = view.segments / ends[:, -1:]
    edges = np.arange(view.segments)[:, None]
    shares = np.minimum((ends * unit)[:, None], edges + 1)
    shares -= np.maximum(((ends - weights) * unit)[:, None], edges)
    frames = np.sort(power, axis=1) if view.timing == "sorted" else power
    pooled: Array = np.maximum(shares, 0).astype(np.float32) @ frames
    return pooled


def _compressed(power: Array, view: View, deviation: Array) -> Array:
    level = power.mean(axis=(1, 2), keepdims=True) + 1e-30
    if view.kind == "root":
        roots: Array = np.sqrt(np.sqrt(power / level))
        return roots
    logs: Array = np.log(power + _LOG_FLOOR * level) + 2 * np.log(deviation)[:, None, None]
    return logs
