"""Cohen-class kernels, and the ascent that shapes a radial one (Baraniuk & Jones 1993)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facerec.errors import InputError
from facerec.signal.checks import as_signals, blocks, check_plane, check_positive
from facerec.signal.planes import analytic, doppler_bins, lag_count, signal_planes
from facerec.types import Array

ANGLES = 64
STEPS = 50
_STEP_SHARE = 0.1
# exp(-30) is lost in rounding beside the cells near the origin.
_NEGLIGIBLE_EXPONENT = 30.0
# On simulated EEG this lowers the streaks to -40 dB, and a chirp's ridge by under a tenth.
_TAPER_LAGS = 2


@dataclass(frozen=True)
class Cells:
    """Cells of the plane in polar form, placed between the angles on which σ is kept."""

    radius2: Array
    below: Array
    above: Array
    share_above: Array

    @classmethod
    def at(cls, lags: Array, dopplers: Array, length: float, angles: int = ANGLES) -> "Cells":
        """The cells (m, k), broadcast together, of the plane of a signal of `length` samples."""
        position = np.arctan2(lags, dopplers) % np.pi * (angles / np.pi)
        below = position.astype(np.intp)
        radius2 = 4 * np.pi / length * (lags**2 + dopplers**2)
        return cls(radius2, below % angles, (below + 1) % angles, position - below)

    def __getitem__(self, index: Array | slice | tuple[Array, ...]) -> "Cells":
        return Cells(
            self.radius2[index], self.below[index], self.above[index], self.share_above[index]
        )

    def spread(self, sigma: Array) -> Array:
        """σ at each cell."""
        below = sigma[self.below]
        result: Array = below + self.share_above * (sigma[self.above] - below)
        return result

    def gather(self, values: Array, angles: int) -> Array:
        """The transpose of `spread`: turns a gradient by cell into one by angle."""
        above = values * self.share_above
        return np.bincount(self.below, values - above, angles) + np.bincount(
            self.above, above, angles
        )

    def kernel(self, sigma: Array) -> Array:
        """Φ at each cell."""
        result: Array = np.exp(-self.radius2 / (2 * self.spread(sigma) ** 2))
        return result


@dataclass(frozen=True, eq=False)
class RadialGaussian:
    """The kernel Φ(r, θ) = exp(-r² / 2σ(θ)²).

    Parameters
    ----------
    sigma : one number, or (angles,): σ on evenly spaced angles from 0 (the Doppler axis) up to π
    """

    sigma: ArrayLike = 2.0

    def __post_init__(self) -> None:
        sigma = np.asarray(self.sigma, float)
        if sigma.ndim > 1 or sigma.size == 0 or not np.all((sigma > 0) & np.isfinite(sigma)):
            raise InputError("sigma must be a positive number, or a row of positive numbers")

    def on_plane(self, length: int, *, odd: bool = False) -> Array:
        """Φ on the cells of `ambiguity`'s result for `length` samples; with `odd`, a lag later."""
        return self._on_rows(np.arange(lag_count(length)) + odd / 2, length)

    def _on_rows(self, rows: Array, length: int) -> Array:
        sigma = np.atleast_1d(np.asarray(self.sigma, float))
        return np.concatenate(
            [
                Cells.at(rows[block, None], doppler_bins(length), length, len(sigma)).kernel(sigma)
                for block in blocks(len(rows), length)
            ]
        )


class TaperedRadialGaussian(RadialGaussian):
    """A `RadialGaussian` for pictures, smoothed along the lags by a Gaussian of two samples.

    A tuned σ jumps between neighbouring cells, which streaks every frequency at about -13 dB.
    Smoothing Φ along the lags tapers its reach in frequency.
    """

    def on_plane(self, length: int, *, odd: bool = False) -> Array:
        from scipy.ndimage import gaussian_filter1d

        margin = 4 * _TAPER_LAGS
        phi = self._on_rows(np.arange(-margin, 2 * lag_count(length) + margin) / 2, length)
        smooth: Array = gaussian_filter1d(phi, _TAPER_LAGS, axis=0)
        return smooth[margin + odd : -margin : 2]


@dataclass(frozen=True)
class ChoiWilliams:
    """The kernel exp(-(2π · lag · doppler)² / sigma).

    Parameters
    ----------
    sigma : a positive number; a smaller one smooths more
    """

    sigma: float = 1.0

    def __post_init__(self) -> None:
        check_positive("sigma", self.sigma)

    def __call__(self, lag: Array, doppler: Array) -> Array:
        result: Array = np.exp(-((2 * np.pi * lag * doppler) ** 2) / self.sigma)
        return result


Kernel = RadialGaussian | Callable[[Array, Array], ArrayLike] | ArrayLike


def mirror_weights(lags: int) -> Array:
    """How many cells of the whole plane each row stands for: every lag but 0 has a mirror image."""
    return np.where(np.arange(lags) == 0, 1.0, 2.0)[:, None]


def ascend(psi: Array, volume: float, steps: int = STEPS) -> tuple[Array, Array]:
    """Maximise Σ Ψ Φ² at the volume mean(σ²)/2, by projected gradient ascent from a constant σ.

    Returns σ (steps + 1, ANGLES) and the sum (steps + 1,), at the start and after each step.
    """
    lags, length = psi.shape
    rows, columns = _within_reach(lags, length, np.sqrt(2 * volume * ANGLES))
    cells = Cells.at(rows, doppler_bins(length)[columns], length)
    values = psi[rows, columns] * mirror_weights(lags)[rows, 0]
    sigmas, sums = [np.full(ANGLES, np.sqrt(2 * volume))], []
    for _ in range(steps + 1):
        sigma = sigmas[-1]
        count = np.searchsorted(cells.radius2, _NEGLIGIBLE_EXPONENT * sigma.max() ** 2, "right")
        near = cells[:count]
        width = near.spread(sigma)
        exponent = near.radius2 / width**2
        terms = values[:count] * np.exp(-exponent)
        sums.append(terms.sum())
        gradient = near.gather(terms * exponent / width, ANGLES)
        if gradient.any():
            gradient /= gradient.max()  # its square could overflow or vanish
            sigma = (
                sigma + _STEP_SHARE * np.linalg.norm(sigma) / np.linalg.norm(gradient) * gradient
            )
        sigmas.append(sigma * np.sqrt(2 * volume / np.mean(sigma**2)))
    return np.array(sigmas[:-1]), np.array(sums)


def _within_reach(lags: int, length: int, widest: float) -> tuple[Array, Array]:
    """The rows and columns of the cells that a σ up to `widest` can reach, nearest first."""
    distance2 = np.arange(lags)[:, None] ** 2 + doppler_bins(length) ** 2
    rows, columns = np.nonzero(4 * np.pi / length * distance2 <= _NEGLIGIBLE_EXPONENT * widest**2)
    order = np.argsort(distance2[rows, columns], kind="stable")
    return rows[order], columns[order]


def optimal_kernel(signal: ArrayLike, volume: float = 2.0) -> RadialGaussian:
    """Baraniuk and Jones's kernel for one unlabelled signal: the ascent on Ψ = |A|².

    Parameters
    ----------
    signal : (length,), or a batch (n, length), such as a recording's frames, that shares one kernel
    volume : mean(σ²) / 2; a smaller one smooths more

    Returns
    -------
    A `RadialGaussian` with σ on 64 angles, for `cohen` and `framed_cohen`.
    """
    check_positive("volume", volume)
    signals = np.atleast_2d(as_signals(signal, single=True))
    length = signals.shape[1]
    check_plane(length)
    peak = np.abs(signals).max() or 1.0
    psi = np.zeros((lag_count(length), length))
    for block in blocks(len(signals), psi.size):
        psi += np.sum(np.abs(signal_planes(analytic(signals[block] / peak))) ** 2, axis=0)
    return RadialGaussian(ascend(psi, volume)[0][-1])
