"""Average-linkage clustering of unit vectors, without a matrix of all their pairs.

The mean score between two clusters is the product of their mean vectors, so a cluster is one row.
Joining two clusters never gives a third a better neighbour than it had. All pairs that are each
other's best can therefore be joined at once, and what the others have found stays valid.
"""

import numpy as np

from facerec.types import Array

_SCORES_AT_ONCE = 1 << 23
_UNKNOWN = -1


def average_linkage(vectors: Array, threshold: float, apart: Array) -> Array:
    """Join clusters while their mean score reaches `threshold`; label each row by its cluster.

    `apart` is (pairs, 2): rows that must not share a cluster.
    """
    means, sizes = vectors.astype(np.float32), np.ones((len(vectors), 1), np.float32)
    # Each cluster goes by the number of one of its rows.
    labels, names = np.arange(len(vectors)), np.arange(len(vectors))
    while len(names) > 1:
        place = np.full(len(vectors), -1)
        place[names] = np.arange(len(names))
        barred = place[labels[apart]]
        joined, closed = _join_some(means, sizes, threshold, barred[barred.min(axis=1) >= 0])
        labels = np.where(place[labels] < 0, labels, names[joined[place[labels]]])
        means, sizes, names = means[~closed], sizes[~closed], names[~closed]
    return labels


def _join_some(means: Array, sizes: Array, threshold: float, apart: Array) -> tuple[Array, Array]:
    """Join clusters in place, until so many are closed that it pays to drop their rows.

    Returns the row that each has joined, and which are closed: absorbed, or without a partner.
    """
    count = len(means)
    joined, best = np.arange(count), np.full(count, _UNKNOWN)
    closed, asking = np.zeros(count, bool), np.arange(count)
    while 2 * np.count_nonzero(closed) < count:
        best[asking], scores = best_neighbours(means, asking, joined[apart], closed)
        closed[asking[scores < threshold]] = True
        known = np.flatnonzero((best != _UNKNOWN) & ~closed)
        first = known[(best[best[known]] == known) & (known < best[known]) & ~closed[best[known]]]
        if len(first) == 0 and len(known) and np.isin(best[known], known).all():
            # Rounding can make near ties point at each other in a ring.
            while len(ring := np.unique(best[known])) < len(known):
                known = ring
            first = known[:1]
        second = best[first]
        means[first] = sizes[first] * means[first] + sizes[second] * means[second]
        sizes[first] += sizes[second]
        means[first] /= sizes[first]
        joined[second] = first
        joined = joined[joined]
        closed[second] = True
        best[closed | closed[best] | np.isin(best, first)] = _UNKNOWN
        # A large cluster is the best of many, who would all look again whenever it grew. So only
        # the new clusters look, and those that somebody points at.
        wanted = best[best != _UNKNOWN]
        asking = np.union1d(first, wanted[best[wanted] == _UNKNOWN])
        if len(asking) == 0:
            asking = np.flatnonzero(~closed)
    return joined, closed


def best_neighbours(
    rows: Array, asking: Array, barred: Array, closed: Array | bool = False
) -> tuple[Array, Array]:
    """For the row numbers `asking`, the other row that scores highest, and that score.

    The pairs of row numbers in `barred` do not count, nor do the rows that are `closed`.
    """
    handicap = np.where(closed, -np.inf, 0).astype(rows.dtype)
    turn = np.full(len(rows), -1)
    turn[asking] = np.arange(len(asking))
    barred = np.concatenate([barred, barred[:, ::-1], np.column_stack([asking, asking])])
    turns, others = turn[barred[:, 0]], barred[:, 1]
    found, best = np.empty(len(asking), np.intp), np.empty(len(asking))
    step = max(_SCORES_AT_ONCE // len(rows), 1)
    for start in range(0, len(asking), step):
        part = slice(start, start + step)
        scores = rows[asking[part]] @ rows.T
        scores += handicap
        here = (start <= turns) & (turns < start + step)
        scores[turns[here] - start, others[here]] = -np.inf
        found[part] = scores.argmax(axis=1)
        best[part] = scores[np.arange(len(scores)), found[part]]
    return found, best
