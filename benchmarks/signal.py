"""Wigner and the ambiguity function against tftb."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import Call, Comparison, Peer, Skip
from facerec.signal import ambiguity, wigner

Array = NDArray[Any]

# Signals a run, so that the shortest run lasts long enough to time.
_COUNTS = {64: 300, 256: 50, 1024: 8}
_TARGET = 8


def _one_by_one(transform: Callable[[Array], object], signals: Array) -> Array:
    """A call for each signal, as tftb needs. The last answer is the one compared."""
    for signal in signals:
        answer = transform(signal)
    return np.asarray(answer)


def _same_ambiguity(ours: Array, theirs: Array) -> bool:
    """tftb's plane is Doppler by lag, with the negative lags first if it has them."""
    return bool(np.allclose(ours, theirs.T[-len(ours) :]))


def comparisons() -> Iterator[Comparison]:
    try:
        from tftb.processing import WignerVilleDistribution
        from tftb.processing.ambiguity import narrow_band
    except ImportError:
        raise Skip("it needs `pip install --no-deps tftb==0.2.0`") from None

    def their_wigner(signal: Array) -> object:
        return WignerVilleDistribution(signal).run()[0]

    def their_ambiguity(signal: Array) -> object:
        return narrow_band(signal)[0]

    def their_half_plane(signal: Array) -> object:
        return narrow_band(signal, np.arange(len(signal) // 2))[0]

    random = np.random.default_rng(0)
    for length, count in _COUNTS.items():
        signals = random.normal(size=(count, length, 2)) @ [1, 1j]

        def call(name: str, transform: Callable[[Array], object], signals: Array = signals) -> Call:
            return Call(name, partial(_one_by_one, transform, signals))

        yield Comparison(
            f"Wigner, {count} signals of {length:,} samples, one by one",
            call("facerec", wigner),
            [Peer(call("tftb", their_wigner), np.allclose, _TARGET)],
        )
        yield Comparison(
            f"Ambiguity, {count} signals of {length:,} samples, one by one",
            call("facerec", ambiguity),
            [
                Peer(call("tftb", their_ambiguity), _same_ambiguity, _TARGET),
                Peer(call("tftb, lags from 0 only", their_half_plane), _same_ambiguity),
            ],
        )
