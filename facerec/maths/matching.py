"""Exact nearest-neighbour search, in flat memory.

Fast scores rule out nearly every reference. Those that might be among the nearest, given the
scores' worst rounding error, are then measured directly in double precision. In a large search,
cheaper bounds take the scores' place wherever they rule out enough.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facerec.blas import single_threaded_blas
from facerec.checks import check_count
from facerec.errors import InputError
from facerec.maths.bounds import Bounds, Screen
from facerec.maths.distances import Cosine, Euclidean, Manhattan, Metric, Scorer, reaching
from facerec.maths.scatter import as_rows, widened
from facerec.maths.subspace import Subspace, principal_axes
from facerec.types import Array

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
# With fewer multiplications than this, starting threads costs more than it saves.
_THREADED_WORK = 5e8
# A smaller search is over before bounds have paid for their axes, or found near references.
_BOUNDED_PROBES, _BOUNDED_REFERENCES_PER_FEATURE = 64, 1024


class Index:
    """References, prepared for many exact searches.

    Parameters
    ----------
    references : `(n, d)` real values. They are not copied: leave them unchanged.
    metric : "euclidean", "cosine", "manhattan" or "mahalanobis". The last uses the pseudo-inverse
        of the references' covariance, normalised by 1/(n - 1).

    Examples
    --------
    >>> distances, indices = Index([[0, 0], [3, 4]]).search([[3, 5]], k=1)
    >>> distances.tolist(), indices.tolist()
    ([[1.0]], [[1]])
    """

    def __init__(self, references: ArrayLike, metric: str = "euclidean") -> None:
        if not isinstance(metric, str) or metric not in METRICS:
            raise InputError(f"metric must be one of {', '.join(METRICS)}, got {metric!r}")
        rows = _real_rows(references)
        if len(rows) == 0:
            raise InputError("there are no references to search")
        self._features, self._dtype = rows.shape[1], rows.dtype
        self._whitening = whitening(rows) if metric == "mahalanobis" else None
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
        with _workers(len(rows) * self._references.size) as (count, run):
            edges = np.linspace(0, len(self._references), count + 1).astype(int).tolist()
            for start in range(0, len(rows), step):
                part = slice(start, start + step)
                batch = self._whitened(widened(rows[part]))
                scan = partial(
                    self._scan, self._metric.scorer(batch), self._screen(batch), batch, k
                )
                found = map(np.hstack, zip(*run(scan, edges[:-1], edges[1:]), strict=True))
                distances[part], indices[part] = _keep_nearest(k, *found)
        return distances, indices

    def _scan(
        self, scorer: Scorer, screen: Screen | None, probes: Array, k: int, first: int, stop: int
    ) -> tuple[Array, Array]:
        """Search one worker's share of the references."""
        shortlist = _Shortlist(scorer, probes, self._references, k)
        step = _SCORES_AT_ONCE // len(probes)
        bounded_from = first + step
        for start in range(first, stop, step):
            part = slice(start, min(start + step, stop))
            if screen and start >= bounded_from:
                block = self._references[part]
                if passed := screen.candidates(block, shortlist.distances, start - first):
                    shortlist.admit(*passed, start)
                    continue
                # The nearest so far are still too far. Doubling wastes few blocks on finding out.
                bounded_from = 2 * start - first
            shortlist.consider(*scorer.scores(part), start)
        shortlist.settle()
        return shortlist.distances, shortlist.indices

    def _screen(self, probes: Array) -> Screen | None:
        count, features = self._references.shape
        if len(probes) < _BOUNDED_PROBES or count < _BOUNDED_REFERENCES_PER_FEATURE * features:
            return None
        return self._bounds.screen(probes) if self._bounds else None

    @cached_property
    def _bounds(self) -> Bounds | None:
        if isinstance(self._metric, Manhattan):
            return None
        return Bounds.of(self._references, by_cosine=isinstance(self._metric, Cosine))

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
        hits = reaching(scores, self.floor[active] - error)
        if self.k > 1 and np.count_nonzero(hits) > 2 * self.k * len(active):
            kth = np.partition(scores, -self.k, axis=1)[:, -self.k]
            self.floor[active] = np.maximum(self.floor[active], kth - error)
            hits = reaching(scores, self.floor[active] - error)
        self.admit(active, hits, start)

    def admit(self, active: Array, hits: Array, start: int) -> None:
        """Note candidates: `hits` marks a block's references for each of the `active` probes."""
        if len(active) == 0:
            return
        rows, columns = np.divmod(np.flatnonzero(hits), hits.shape[1])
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

        # A row for each probe: its nearest so far, then its candidates in the references' order.
        by_owner = np.argsort(owners, kind="stable")
        owners = owners[by_owner]
        places = self.k + np.arange(len(owners)) - np.searchsorted(owners, owners)
        padding = ((0, 0), (0, places.max() + 1 - self.k))
        distances = np.pad(self.distances, padding, constant_values=np.inf)
        indices = np.pad(self.indices, padding)
        distances[owners, places], indices[owners, places] = measured[by_owner], found[by_owner]
        self.distances, self.indices = _keep_nearest(self.k, distances, indices)
        np.maximum(self.floor, self.scorer.score_at(self.distances[:, -1]), out=self.floor)


def _keep_nearest(k: int, distances: Array, indices: Array) -> tuple[Array, Array]:
    """Keep the k nearest in each row; of equally near ones, the leftmost."""
    kept = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, kept, axis=1), np.take_along_axis(indices, kept, axis=1)


@contextmanager
def _workers(work: int) -> Iterator[tuple[int, Callable[..., Iterator[Any]]]]:
    """Trade BLAS's threads for as many of our own, which also share the scan of the scores.

    Yields their number and their `map`. A caller who has limited BLAS has limited us too.
    """
    if work < _THREADED_WORK:
        yield 1, map
        return

    from concurrent.futures import ThreadPoolExecutor

    from threadpoolctl import ThreadpoolController

    blas = ThreadpoolController().select(user_api="blas")
    workers = min((pool["num_threads"] for pool in blas.info()), default=1)
    if workers == 1:
        yield 1, map
        return
    with single_threaded_blas, ThreadPoolExecutor(workers) as executor:
        yield workers, executor.map


def _real_rows(vectors: ArrayLike) -> Array:
    rows = as_rows(vectors)
    if rows.dtype.kind == "c":
        raise InputError("the search takes real vectors, got complex ones")
    return rows


def whitening(references: Array) -> Subspace:
    """The projection after which Euclidean distances are the references' Mahalanobis ones."""
    # Double precision for the axes, but only as many as the references' own precision resolves.
    rank = len(principal_axes(references).components)
    if rank == 0:
        raise InputError("metric='mahalanobis' needs two different references, got 1 sample")
    axes = principal_axes(widened(references), n_components=rank)
    variances = axes.eigenvalues * len(references) / (len(references) - 1)
    return Subspace(axes.mean, axes.components / np.sqrt(variances)[:, None], np.ones(rank))
