"""Haar wavelets' quantiles and sign patterns, which keep the shape that a power spectrum loses."""

import numpy as np

from facerec.types import Array

ORDERS = 3
_QUANTILES = (np.arange(16) + 0.5) / 16
_PATTERN_BITS = 6
# Signals have unit deviation, so a smaller difference is rounding.
_FLAT = 1e-5


def wavelet_maps(batch: Array, widest: int) -> list[Array]:
    """Maps (n, rows, columns) of real signals: the quantiles, then each order's sign patterns.

    At the scales 1, 2, 4... `widest`, the moving mean is differenced once, twice and three times.
    """
    quantiles, patterns = [_quantiles(batch)], []
    for scale in (1 << octave for octave in range(widest.bit_length())):
        sums = np.cumsum(np.pad(batch, ((0, 0), (2 * scale, 2 * scale)), "edge"), 1, np.float64)
        lag = min(scale, 4)
        sums = sums[:, :: scale // lag]
        band = ((sums[:, lag:] - sums[:, :-lag]) / scale).astype(np.float32)
        for _ in range(ORDERS):
            band = band[:, lag:] - band[:, :-lag]
            quantiles.append(_quantiles(band))
            patterns.append(_pattern_shares(band > _FLAT, lag))
    groups = [quantiles, *(patterns[order::ORDERS] for order in range(ORDERS))]
    return [np.stack(rows, axis=1) for rows in groups]


def _quantiles(band: Array) -> Array:
    values = np.sort(band)[:, (_QUANTILES * band.shape[1]).astype(int)]
    roots: Array = np.sign(values) * np.sqrt(np.abs(values))
    return roots


def _pattern_shares(signs: Array, lag: int) -> Array:
    """The root of the share of the time that each run of signs, `lag` apart, is seen."""
    codes = signs.astype(np.uint8)
    for bit in range(1, _PATTERN_BITS):
        codes[:, bit * lag :] += signs[:, : -bit * lag] * np.uint8(1 << bit)
    bins = codes + (np.arange(len(signs))[:, None] << _PATTERN_BITS)
    counts = np.bincount(bins.ravel(), minlength=len(signs) << _PATTERN_BITS)
    roots: Array = np.sqrt(counts.reshape(len(signs), -1) / signs.shape[1])
    return roots
