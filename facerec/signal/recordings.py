"""Recordings of unequal length or rate, and the frames of a long one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from facerec.checks import check_count
from facerec.errors import InputError, LimitError
from facerec.signal.checks import as_signals, blocks, check_positive
from facerec.types import Array

MAX_SAMPLES = 10_000_000


def check_samples(count: int) -> None:
    if count > MAX_SAMPLES:
        raise LimitError(
            f"a recording of {count:,} samples is past the limit of {MAX_SAMPLES:,}; split it"
        )


def as_recording(signal: ArrayLike) -> Array:
    """Return one finite signal (length,)."""
    array = as_signals(signal, single=True)
    if array.ndim != 1:
        raise InputError(f"a recording must have the shape (length,), not {array.shape}")
    check_samples(len(array))
    return array


class Recordings:
    """Signals that may differ in length and rate, for `TFDClassifier` and `compare`.

    Parameters
    ----------
    signals : arrays (length,), real or complex
    sample_rate : one rate, one for each signal, or None where it is not known

    Attributes
    ----------
    signals, rates : lists, with an entry for each signal
    sample_rate : the lowest rate. A model is trained at it, so that bandwidth gives no class away.

    Examples
    --------
    >>> recordings = Recordings([np.ones(80), np.ones(240)], [8000, 16000])
    >>> [len(signal) for signal in recordings.at(recordings.sample_rate)]
    [80, 120]
    """

    def __init__(
        self,
        signals: Iterable[ArrayLike],
        sample_rate: float | Sequence[float | None] | None = None,
    ) -> None:
        self.signals: list[Array] = []
        for index, signal in enumerate(signals):
            try:
                self.signals.append(as_recording(signal))
            except InputError as error:
                raise type(error)(f"recording {index}: {error}") from None
        if not self.signals:
            raise InputError("the list of recordings is empty")
        rates = np.array(sample_rate, object)
        if rates.shape not in ((), (len(self),)):
            raise InputError(f"{len(self)} recordings need one sample rate, or one each")
        known = {rate for rate in rates.flat if rate is not None}
        for rate in known:
            check_positive("sample_rate", rate)
        self.rates: list[float | None] = np.broadcast_to(rates, len(self)).tolist()
        self.sample_rate = float(min(known)) if known else None

    def __len__(self) -> int:
        return len(self.signals)

    def take(self, indices: Iterable[int]) -> "Recordings":
        """The recordings at these positions."""
        chosen = list(indices)
        return Recordings([self.signals[i] for i in chosen], [self.rates[i] for i in chosen])

    def at(self, sample_rate: float | None) -> list[Array]:
        """The signals at this rate. Those of unknown rate are taken to have it already."""
        pairs = zip(self.signals, self.rates, strict=True)
        return [resample(signal, rate, sample_rate) for signal, rate in pairs]


def signal_list(signals: ArrayLike | Recordings, sample_rate: float | None) -> list[Array]:
    """The signals one by one, from an array (n, length) or from `Recordings`."""
    if isinstance(signals, Recordings):
        return signals.at(sample_rate)
    array = as_signals(signals)
    check_samples(array.shape[1])
    return list(array)


def resample(signal: Array, rate: float | None, new_rate: float | None) -> Array:
    """The signal at `new_rate`, through an anti-aliasing filter. An unknown rate is kept."""
    if rate is None or new_rate is None or rate == new_rate:
        return signal
    from scipy.signal import resample_poly

    check_samples(int(len(signal) * new_rate / rate))
    ratio = Fraction(new_rate / rate).limit_denominator(10_000)
    if not ratio:
        raise InputError(f"a rate of {rate:g} is too far from {new_rate:g} to be resampled")
    result: Array = resample_poly(signal, ratio.numerator, ratio.denominator, padtype="mean")
    return result


def frame(signal: ArrayLike, length: int, hop: int | None = None) -> Array:
    """Cut one recording into frames. Samples after the last whole frame are left out.

    Parameters
    ----------
    signal : (samples,)
    length : samples in a frame
    hop : samples from one frame's start to the next; by default, `length`

    Returns
    -------
    (n, length), a read-only view.

    Examples
    --------
    >>> frame([1.0, 2.0, 3.0, 4.0, 5.0], 3, hop=2).tolist()
    [[1.0, 2.0, 3.0], [3.0, 4.0, 5.0]]
    """
    recording = as_recording(signal)
    check_count("the frame length", length)
    check_count("hop", length if hop is None else hop)
    if length > len(recording):
        raise InputError(f"a recording of {len(recording)} samples has no frame of {length}")
    return sliding_window_view(recording, length)[:: hop or length]


def stacked(signals: Sequence[Array], length: int) -> Array:
    """An array (n, length) of the signals, each cut or padded with zeros at its end."""
    result = np.zeros((len(signals), length), np.result_type(*{each.dtype for each in signals}))
    for row, signal in zip(result, signals, strict=True):
        row[: len(signal)] = signal[:length]
    return result


def batches_by_length(signals: Sequence[Array], cells: int) -> Iterator[tuple[list[int], Array]]:
    """Yield the indices and the stack of equally long signals, about `cells` samples at a time."""
    groups = defaultdict(list)
    for index, signal in enumerate(signals):
        groups[len(signal)].append(index)
    for length, indices in groups.items():
        for block in blocks(len(indices), length, cells):
            yield indices[block], np.array([signals[index] for index in indices[block]])
