"""Exact nearest-neighbour search, in flat memory.

Fast scores rule out nearly every reference. Those that might be among the nearest, given the
scores' worst rounding error, are then measured directly in double precision.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from facerec.distances import Cosine, Euclidean, Manhattan, Metric, Scorer, unit_rows
from facerec.errors import InputError
from facerec.scatter import Array, as_rows, widened
from facerec.subspace import Subspace, check_count, principal_axes

__all__ = ["METRICS", "Index", "nearest", "unit_rows"]

METRICS: dict[str, Callable[[Array], Metric]] = {
    "euclidean": Euclidean,
    "cosine": Cosine,
    "manhattan": Manhattan,
    "mahalanobis": Euclidean,  # of whitened vectors
}
_PROBES_AT_ONCE = 1024
# A block of scores should still be in the processor's cache when it is scanned.
_SCORES_AT_ONCE = 1 << 20
_EXACT_VALUES_AT_ONCE = 1 << 16


class Index:
    """References (n, d), prepared for many searches. They are not copied: leave them unchanged.

    "mahalanobis" uses the pseudo-inverse of the references' covariance, normalised by 1/(n - 1).
    """

    def __init__(self, references: ArrayLike, metric: str = "euclidean") -> None:
        if not isinstance(metric, str) or metric not in METRICS:
            raise InputError(f"metric must be one of {', '.join(METRICS)}, got {metric!r}")
        rows = _real_rows(references)
        if len(rows) == 0:
            raise InputError("there are no references to search")
        self._features, self._dtype = rows.shape[1], rows.dtype
        self._whitening = _whitening(rows) if metric == "mahalanobis" else None
        self._references = self._whitened(rows)
        self._metric = METRICS[metric](self._references)

    def search(self, probes: ArrayLike, k: int = 1) -> tuple[Array, Array]:
        """Return the distances and indices, both (probes, k), of each probe's nearest references.

        They come nearest first, and equally near ones in the references' order.
        """
        check_count("the number of neighbours", k)
        rows = _real_rows(probes)
        if rows.shape[1] != self._features:
            raise InputError(
                f"the probes have {rows.shape[1]} features, but the references {self._features}"
            )
        if k > len(self._references):
            raise InputError(f"cannot find {k} neighbours among {len(self._references)} references")
        distances = np.empty((len(rows), k), np.result_type(rows, self._dtype))
        indices = np.empty((len(rows), k), np.intp)
        step = max(1, min(_PROBES_AT_ONCE, _SCORES_AT_ONCE // (4 * k)))
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            distances[part], indices[part] = self._search(self._whitened(widened(rows[part])), k)
        return distances, indices

    def _search(self, probes: Array, k: int) -> tuple[Array, Array]:
        scorer = self._metric.scorer(probes)
        shortlist = _Shortlist(scorer, probes, self._references, k)
        step = _SCORES_AT_ONCE // len(probes)
        for start in range(0, len(self._references), step):
            shortlist.consider(*scorer.scores(slice(start, start + step)), start)
        shortlist.settle()
        return shortlist.distances, shortlist.indices

    def _whitened(self, rows: Array) -> Array:
        return rows if self._whitening is None else self._whitening.project(rows)


def nearest(
    probes: ArrayLike, references: ArrayLike, k: int = 1, metric: str = "euclidean"
) -> tuple[Array, Array]:
    """Search once; see `Index.search`."""
    return Index(references, metric).search(probes, k)


class _Shortlist:
    """Each probe's k nearest references so far, and the candidates not yet measured."""

    def __init__(self, scorer: Scorer, probes: Array, references: Array, k: int) -> None:
        self.scorer, self.probes, self.references, self.k = scorer, probes, references, k
        self.distances = np.full((len(probes), k), np.inf)
        self.indices = np.zeros((len(probes), k), np.intp)
        # At least k references are known to have a true score this high.
        self.floor = np.full(len(probes), -np.inf)
        self.candidates: list[tuple[Array, Array]] = []
        self.waiting = 0

    def consider(self, scores: Array, error: Array | float, start: int) -> None:
        """Note the references of a block, the first being number `start`, that may be nearer."""
        error = np.broadcast_to(error, self.floor.shape)
        best = scores.max(axis=1)
        if self.k == 1:
            np.maximum(self.floor, best - error, out=self.floor)
        active = np.flatnonzero(best >= self.floor - error)
        if len(active) == 0:
            return
        if len(active) < len(scores):
            scores, error = scores[active], error[active]
        hits = _reaching(scores, self.floor[active] - error)
        if self.k > 1 and np.count_nonzero(hits) > 2 * self.k * len(active):
            kth = np.partition(scores, -self.k, axis=1)[:, -self.k]
            self.floor[active] = np.maximum(self.floor[active], kth - error)
            hits = _reaching(scores, self.floor[active] - error)
        rows, columns = np.divmod(np.flatnonzero(hits), scores.shape[1])
        self.candidates.append((active[rows], columns + start))
        self.waiting += len(rows)
        if self.waiting >= self.distances.size:
            self.settle()

    def settle(self) -> None:
        """Measure the candidates and keep the nearest."""
        if not self.candidates:
            return
        owners, found = (np.concatenate(side) for side in zip(*self.candidates, strict=True))
        self.candidates, self.waiting = [], 0
        measured = np.empty(len(found))
        step = max(1, _EXACT_VALUES_AT_ONCE // self.probes.shape[1])
        for start in range(0, len(found), step):
            part = slice(start, start + step)
            pairs = self.probes[owners[part]], widened(self.references[found[part]])
            measured[part] = self.scorer.distances(*pairs)

        # A row for each probe: its nearest so far, then its candidates in the references' order,
        # which a stable sort keeps among equals.
        by_owner = np.argsort(owners, kind="stable")
        owners = owners[by_owner]
        places = self.k + np.arange(len(owners)) - np.searchsorted(owners, owners)
        padding = ((0, 0), (0, places.max() + 1 - self.k))
        distances = np.pad(self.distances, padding, constant_values=np.inf)
        indices = np.pad(self.indices, padding)
        distances[owners, places], indices[owners, places] = measured[by_owner], found[by_owner]
        kept = np.argsort(distances, axis=1, kind="stable")[:, : self.k]
        self.distances = np.take_along_axis(distances, kept, axis=1)
        self.indices = np.take_along_axis(indices, kept, axis=1)
        np.maximum(self.floor, self.scorer.score_at(self.distances[:, -1]), out=self.floor)


def _reaching(scores: Array, floors: Array) -> Array:
    """Compare in the scores' own precision, which is faster, with the floors rounded down."""
    lowered = np.nextafter(floors.astype(scores.dtype), -np.inf)
    reached: Array = scores >= lowered[:, None]
    return reached


def _real_rows(vectors: ArrayLike) -> Array:
    rows = as_rows(vectors)
    if rows.dtype.kind == "c":
        raise InputError("the search takes real vectors, got complex ones")
    return rows


def _whitening(references: Array) -> Subspace:
    axes = principal_axes(references)
    if len(axes.components) == 0:
        raise InputError("metric='mahalanobis' needs two different references, got 1 sample")
    variances = widened(axes.eigenvalues) * len(references) / (len(references) - 1)
    return Subspace(
        widened(axes.mean), axes.components / np.sqrt(variances)[:, None], np.ones_like(variances)
    )
