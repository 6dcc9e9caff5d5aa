"""Class templates for weak signals in noise: the leading eigenvectors of a smoothed Q."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft, linalg

from facerec.signal.checks import TINY, blocks
from facerec.signal.classify.tuning import aligned_sigma, assign_folds
from facerec.signal.kernels import Cells, mirror_weights
from facerec.signal.planes import is_one_sided
from facerec.signal.recordings import stacked
from facerec.types import Array

_ANGLES = 32
_WIDENINGS = (1.0, 2.0)
_RANKS = (1, 2, 4, 16)
# Each class costs an eigen-decomposition of size x size in every fold.
_MOST_CELLS = 1 << 19
_VARIANCE_CELLS = 1 << 23
_WHITENING_FLOOR = 0.01
# Chirps in white or red noise, or under a hum, have 0.5 or more; UCR's outlines, 0.35 or less.
_LEAST_FLATNESS = 0.4


@dataclass(frozen=True, eq=False)
class Templates:
    """Scores each class by the energy that its `filters` (classes, rank, size) let through."""

    length: int
    gains: Array
    filters: Array
    offsets: Array
    widening: float = 1.0

    def __str__(self) -> str:
        return f"templates of rank {self.filters.shape[1]}, tuned kernel x{self.widening:g}"

    def scores(self, signals: Sequence[Array]) -> Array:
        whitened = _whitened(signals, self.length, self.gains)
        scores: Array = _energies(whitened, self.filters) - self.offsets
        return scores


class TemplateSearch:
    """All that the templates share. It is learned from `signals` without their labels."""

    def __init__(self, signals: Sequence[Array], length: int, power: Array) -> None:
        size = len(power)
        self.length, self.size = length, size
        smooth = sum(np.roll(power, shift) for shift in range(-2, 3))
        self.gains = (smooth + _WHITENING_FLOOR * np.mean(smooth) + 1e-30) ** -0.5
        self.signals = _whitened(signals, length, self.gains)

        # Every lag is kept, so nothing aliases, and rows are padded, so smoothing does not wrap.
        self._rows, self._columns = np.tril_indices(size)
        lags, dopplers = np.meshgrid(range(size), fft.fftfreq(2 * size, 1 / size), indexing="ij")
        self._cells = Cells.at(lags.ravel(), dopplers.ravel(), 2 * size, _ANGLES)
        some = self.signals[:: -(-len(signals) * lags.size // _VARIANCE_CELLS)]
        mean = self._planes(some.T @ some.conj() / len(some))
        self._variance = np.zeros(lags.shape)
        for block in blocks(len(some), lags.size):
            planes = self._planes(some[block, :, None] * some[block, None].conj())
            self._variance += np.sum(np.abs(planes - mean) ** 2, axis=0) / len(some)

    @classmethod
    def if_promising(
        cls, signals: Sequence[Array], length: int, classes: int
    ) -> "TemplateSearch | None":
        """None for signals without a floor of noise, or too long for so many classes."""
        if classes * (length // 2) ** 2 > _MOST_CELLS:
            return None
        # A one-sided spectrum loses nothing at half the rate.
        size = length // 2 + 1 if is_one_sided(stacked(signals, length), 1e-8) else length
        power = np.mean(np.abs(_unit_rows(_spectra(signals, length, size))) ** 2, axis=0)
        floor = np.sort(power)[size // 10 : size - size // 10] + TINY
        is_noisy = np.exp(np.log(floor).mean()) > _LEAST_FLATNESS * floor.mean()
        fits = classes * (size - 1) ** 2 <= _MOST_CELLS
        return cls(signals, length, power) if is_noisy and fits else None

    def fit(
        self, signals: Sequence[Array], codes: Array, classes: int, own_codes: Array
    ) -> list[tuple[Templates, Array]]:
        """Templates from all `signals`, each with held-out scores for the search's own signals."""
        scores = np.zeros((len(_WIDENINGS) * len(_RANKS), len(own_codes), classes))
        for held in assign_folds(own_codes):
            sums = _class_sums(self.signals[~held], own_codes[~held], classes)
            models = self._models(sums, np.bincount(own_codes[~held], minlength=classes))
            scores[:, held] = [_energies(self.signals[held], m.filters) - m.offsets for m in models]
        sums = np.zeros((classes, self.size, self.size), complex)
        for block in blocks(len(signals), self.length):
            whitened = _whitened(signals[block], self.length, self.gains)
            sums += _class_sums(whitened, codes[block], classes)
        return list(zip(self._models(sums, np.bincount(codes)), scores, strict=True))

    def _models(self, sums: Array, counts: Array) -> Iterator[Templates]:
        mean = sums.sum(axis=0) / counts.sum()
        contrasts = sums - counts[:, None, None] * mean
        planes = self._planes(contrasts)
        self_products = self._variance * np.sum(counts * (1 - counts / counts.sum()))
        agreement = np.sum(np.abs(planes) ** 2, axis=0) - self_products
        mirrored = mirror_weights(self.size)
        sigma = aligned_sigma(
            self._cells,
            (mirrored * agreement).ravel(),
            (mirrored * self._variance**2).ravel(),
            _ANGLES,
        )
        sizes = np.maximum(counts, 1)[:, None, None]
        # Halfway between a class's mean and the overall mean, as a nearest-mean rule has it.
        halfway = mean + contrasts / (2 * sizes)
        leading = max(self.size - max(_RANKS), 0), self.size - 1
        for widening in _WIDENINGS:
            weight = self._cells.kernel(sigma * widening).reshape(self.size, -1) ** 2
            smoothed = self._lower_triangles(planes * weight) / sizes
            pairs = (linalg.eigh(each, subset_by_index=leading) for each in smoothed)
            filters = np.array([(v * np.sqrt(np.maximum(w, 0))).conj().T[::-1] for w, v in pairs])
            offsets = np.sum(filters @ halfway * filters.conj(), axis=2).real
            for rank in _RANKS:
                offset = offsets[:, :rank].sum(axis=1)
                yield Templates(self.length, self.gains, filters[:, :rank], offset, widening)

    def _planes(self, matrices: Array) -> Array:
        """The FFT of each diagonal of Hermitian matrices."""
        diagonals = np.zeros((*matrices.shape[:-1], 2 * self.size), complex)
        rows, columns = self._rows, self._columns
        diagonals[..., rows - columns, columns] = matrices[..., rows, columns]
        planes: Array = fft.fft(diagonals, overwrite_x=True)
        return planes

    def _lower_triangles(self, planes: Array) -> Array:
        """The inverse of `_planes`, as far as `eigh` reads it."""
        matrices = np.zeros((*planes.shape[:-1], self.size), complex)
        rows, columns = self._rows, self._columns
        matrices[..., rows, columns] = fft.ifft(planes)[..., rows - columns, columns]
        return matrices


def _whitened(signals: Sequence[Array], length: int, gains: Array) -> Array:
    """The signals with a flat mean spectrum and unit energy, in as many samples as gains."""
    return _unit_rows(fft.ifft(_spectra(signals, length, len(gains)) * gains))


def _spectra(signals: Sequence[Array], length: int, size: int) -> Array:
    spectra = fft.fft(stacked(signals, length))[:, :size]
    # Dividing by the peak keeps squares in range, whatever the signals' unit.
    scaled: Array = spectra / np.maximum(np.abs(spectra).max(axis=1, keepdims=True), TINY)
    return scaled


def _unit_rows(rows: Array) -> Array:
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    unit: Array = rows / np.where(norms > 0, norms, 1)
    return unit


def _class_sums(signals: Array, codes: Array, classes: int) -> Array:
    return np.array([signals[codes == c].T @ signals[codes == c].conj() for c in range(classes)])


def _energies(signals: Array, filters: Array) -> Array:
    outputs = signals @ filters.reshape(-1, filters.shape[2]).T
    energies: Array = np.sum(np.abs(outputs.reshape(len(signals), len(filters), -1)) ** 2, axis=2)
    return energies
