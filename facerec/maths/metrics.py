"""Recognition metrics, as functions of score arrays.

These rules hold throughout. A higher score is a better match. A score is accepted when it is at
least the threshold. A score of minus infinity stands for a comparison that could not be made, and
is accepted only where everything is. Among equal scores, the earlier column ranks first.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facerec.errors import InputError
from facerec.types import Doubles


def true_ranks(scores: ArrayLike, truth: ArrayLike) -> Doubles:
    """The rank, from 1, of column `truth[i]` in row i of `scores` (probes, people).

    The rank is infinite where that score is minus infinity: such a probe is wrong at every rank.

    Examples
    --------
    >>> true_ranks([[0.9, 0.2], [0.6, 0.5]], truth=[0, 1]).tolist()
    [1.0, 2.0]
    """
    table, truth = _scores(scores, "scores"), np.asarray(truth, dtype=np.intp)
    if table.ndim != 2 or truth.shape != table.shape[:1]:
        raise InputError(f"scores of shape {table.shape} do not fit truth of shape {truth.shape}")
    if np.any((truth < 0) | (truth >= table.shape[1])):
        raise InputError(f"truth must hold column numbers from 0 to {table.shape[1] - 1}")
    own = table[np.arange(len(table)), truth][:, None]
    earlier = np.arange(table.shape[1]) < truth[:, None]
    ahead = np.count_nonzero((table > own) | ((table == own) & earlier), axis=1)
    return np.asarray(np.where(np.isneginf(own[:, 0]), np.inf, ahead + 1.0))


def cmc(ranks: ArrayLike, longest: int) -> Doubles:
    """The cumulative match curve `(longest,)`: entry k - 1 is the share of `ranks` up to k."""
    ordered = _sorted_scores(ranks, "ranks")
    return np.searchsorted(ordered, np.arange(1, longest + 1), side="right") / len(ordered)


def precision_recall(
    truth: ArrayLike, predicted: ArrayLike, people: int
) -> tuple[Doubles, Doubles]:
    """Precision and recall of each of `people` labels; NaN where there is nothing to divide by.

    A negative prediction means that no answer was given: it lowers recall, and nobody's precision.
    """
    truth, predicted = np.asarray(truth, dtype=np.intp), np.asarray(predicted, dtype=np.intp)
    right = np.bincount(truth[truth == predicted], minlength=people)
    answers = np.bincount(predicted[predicted >= 0], minlength=people)
    with np.errstate(invalid="ignore"):
        return right / answers, right / np.bincount(truth, minlength=people)


def most_confused(truth: ArrayLike, predicted: ArrayLike) -> list[tuple[int, int, int]]:
    """(true label, predicted label, count) of every kind of mistake, the commonest first."""
    answers = np.column_stack([np.asarray(truth), np.asarray(predicted)]).astype(np.intp)
    wrong = answers[(answers[:, 0] != answers[:, 1]) & (answers[:, 1] >= 0)]
    kinds, counts = np.unique(wrong, axis=0, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return [(int(kinds[i, 0]), int(kinds[i, 1]), int(counts[i])) for i in order]


@dataclass(frozen=True)
class Curve:
    """The corners of an operating curve, from the strictest threshold to the laxest.

    With `impostors` scores behind it, it says nothing of false accept rates below 1 / `impostors`.
    """

    thresholds: Doubles
    false_accepts: Doubles
    true_accepts: Doubles
    impostors: int

    @property
    def false_rejects(self) -> Doubles:
        """With `false_accepts`, the DET curve."""
        return 1 - self.true_accepts

    @property
    def auc(self) -> float:
        """The chance that a genuine score beats an impostor's, ties counting half."""
        return float(np.trapezoid(self.true_accepts, self.false_accepts))

    @property
    def eer(self) -> float:
        """The error rate where the line through the corners has as many of both kinds of error."""
        return float(np.interp(0, self.false_accepts - self.false_rejects, self.false_accepts))

    def tar_at(self, far: float) -> float:
        """The best true accept rate of any threshold whose false accept rate is at most `far`."""
        if not 0 <= far <= 1:
            raise InputError(f"a false accept rate must be from 0 to 1, not {far}")
        return float(self.true_accepts[self.false_accepts <= far].max(initial=0))


def roc(genuine: ArrayLike, impostor: ArrayLike) -> Curve:
    """The ROC curve of same-person scores against different-person scores, each of any shape.

    Examples
    --------
    >>> curve = roc(genuine=[0.9, 0.8, 0.4], impostor=[0.5, 0.1])
    >>> round(curve.auc, 3), round(curve.tar_at(0), 3)
    (0.833, 0.667)
    """
    genuine = _sorted_scores(genuine, "genuine scores")
    return _curve(genuine, len(genuine), _sorted_scores(impostor, "impostor scores"))


def open_set_curve(best: ArrayLike, right: ArrayLike, strangers: ArrayLike) -> Curve:
    """The share of enrolled people's probes rightly named, against the share of strangers named.

    `best` is each such probe's highest score, `right` whether that was the right person's, and
    `strangers` each stranger's highest score.
    """
    best = _scores(best, "best scores")
    hits = np.sort(best[np.asarray(right, dtype=bool)])
    return _curve(hits, len(best), _sorted_scores(strangers, "strangers' scores"))


def best_threshold(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The threshold that makes the fewest errors, midway between the two scores around it."""
    genuine = _sorted_scores(genuine, "genuine scores")
    impostor = _sorted_scores(impostor, "impostor scores")
    # It lies just under a genuine score or over all, so most impostors' scores give no candidate.
    corners = np.append(genuine, impostor[-1])
    below = impostor[np.searchsorted(impostor, corners) - 1]
    seen = np.unique(np.concatenate([corners, below])).astype(np.float64)
    middles = np.maximum((seen[:-1] + seen[1:]) / 2, np.nextafter(seen[:-1], np.inf))
    candidates = np.concatenate([seen[:1], middles, np.nextafter(seen[-1:], np.inf)])
    gain = _accepted(genuine, candidates) - _accepted(impostor, candidates)
    winners = candidates[gain == gain.max()]
    return float(winners[len(winners) // 2])


def _curve(hits: NDArray[np.floating], probes: int, impostor: NDArray[np.floating]) -> Curve:
    # The curve turns only at and just above a genuine score, so millions of impostor scores add
    # no points to it.
    corners = hits.astype(np.result_type(hits, impostor))
    ends = np.array([-np.inf, np.inf], dtype=corners.dtype)
    thresholds = np.unique(np.concatenate([corners, np.nextafter(corners, ends[1]), ends]))[::-1]
    return Curve(
        thresholds.astype(np.float64),
        _accepted(impostor, thresholds) / len(impostor),
        _accepted(hits, thresholds) / probes,
        len(impostor),
    )


def _accepted(ordered: NDArray[np.floating], thresholds: NDArray[np.floating]) -> NDArray[np.intp]:
    return len(ordered) - np.searchsorted(ordered, thresholds, side="left")


def _scores(values: ArrayLike, what: str) -> NDArray[np.floating]:
    scores = np.asarray(values)
    if scores.size == 0:
        raise InputError(f"there are no {what}")
    if np.isnan(scores).any():
        raise InputError(f"the {what} hold NaN; mark a failed comparison with minus infinity")
    return scores if scores.dtype.kind == "f" else scores.astype(np.float64)


def _sorted_scores(values: ArrayLike, what: str) -> NDArray[np.floating]:
    return np.sort(_scores(values, what), axis=None)
