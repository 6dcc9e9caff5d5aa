"""Average-linkage clustering of unit vectors, without a matrix of all their pairs.

The mean score between two clusters is the product of their mean vectors, so a cluster is one row.
Joining two clusters never gives a third a better neighbour than it had. All pairs that are each
other's best can therefore be joined at once, and only those who pointed at them must look again.
"""

import numpy as np

from facerec.scatter import Array

_SCORES_AT_ONCE = 1 << 23


def average_linkage(vectors: Array, threshold: float, apart: Array) -> Array:
    """Join clusters while their mean score reaches `threshold`; label each row by its cluster.

    `apart` is (pairs, 2): rows that must not share a cluster.
    """
    means, sizes = vectors.astype(np.float32), np.ones((len(vectors), 1), np.float32)
    labels, best = np.arange(len(vectors)), np.zeros(len(vectors), np.intp)
    # The clusters that may still be joined, and those of them whose best neighbour is not known.
    active = stale = np.arange(len(vectors))
    while len(active) > 1:
        place = np.full(len(vectors), -1)
        place[active] = np.arange(len(active))
        barred = place[labels[apart]]
        found, scores = best_neighbours(
            means[active], place[stale], barred[barred.min(axis=1) >= 0]
        )
        best[stale] = active[found]
        finished = stale[scores < threshold]
        active = np.setdiff1d(active, finished, assume_unique=True)
        first = active[(best[best[active]] == active) & (active < best[active])]
        first = first[~np.isin(best[first], finished)]
        if len(first) == 0 and len(finished) == 0:
            # Rounding can make near ties point at each other in a ring.
            first = stale[[scores.argmax()]]
        second = best[first]
        means[first] = sizes[first] * means[first] + sizes[second] * means[second]
        sizes[first] += sizes[second]
        means[first] /= sizes[first]
        renamed = np.arange(len(vectors))
        renamed[second] = first
        labels = renamed[labels]
        active = np.setdiff1d(active, second, assume_unique=True)
        changed = np.concatenate([first, second, finished])
        stale = active[np.isin(best[active], changed) | np.isin(active, first)]
        if len(stale) == 0:
            stale = active
    return labels


def best_neighbours(rows: Array, asking: Array, barred: Array) -> tuple[Array, Array]:
    """For the row numbers `asking`, the other row that scores highest, and that score.

    The pairs of row numbers in `barred` do not count.
    """
    turn = np.full(len(rows), -1)
    turn[asking] = np.arange(len(asking))
    barred = np.concatenate([barred, barred[:, ::-1], np.column_stack([asking, asking])])
    turns, others = turn[barred[:, 0]], barred[:, 1]
    found, best = np.empty(len(asking), np.intp), np.empty(len(asking))
    step = max(_SCORES_AT_ONCE // len(rows), 1)
    for start in range(0, len(asking), step):
        part = slice(start, start + step)
        scores = rows[asking[part]] @ rows.T
        here = (start <= turns) & (turns < start + step)
        scores[turns[here] - start, others[here]] = -np.inf
        found[part] = scores.argmax(axis=1)
        best[part] = scores[np.arange(len(scores)), found[part]]
    return found, best
