"""Measure `TFDClassifier` beside the paper's method, Wigner and a log spectrogram."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import confusion_matrix

from facerec.checks import check_count
from facerec.errors import InputError
from facerec.estimators.labels import encode_labels, join_labels
from facerec.maths.uncertainty import Estimate, proportion
from facerec.progress import Progress, watched
from facerec.signal.checks import as_signals
from facerec.signal.classify.baselines import paper_svm, spectrogram_svm
from facerec.signal.classify.classifier import TFDClassifier
from facerec.signal.classify.tuning import assign_folds, encode_classes, stratified_sample
from facerec.signal.recordings import Recordings
from facerec.types import Array

METHODS = ("tfd-classifier", "tuned-kernel", "wigner", "log-spectrogram")
# An SVM's time and memory grow as the square of its training set.
MAX_BASELINE_SIGNALS = 2000


@dataclass(frozen=True, eq=False)
class Score:
    """How one method did.

    Attributes
    ----------
    method : one of `METHODS`
    accuracy : an `Estimate`, with `value`, and `low` and `high` for a 95% interval
    predictions : (tested,), its answer for each signal
    classes : (classes,), those of the training and the test signals
    confusion : (classes, classes), counts with the true class in rows and the answer in columns
    """

    method: str
    accuracy: Estimate
    predictions: Array
    classes: Array
    confusion: Array

    def by_class(self) -> list[dict[str, object]]:
        """Each class's count of test signals, recall, precision and F1; None where undefined."""
        counts = self.confusion.diagonal(), self.confusion.sum(axis=1), self.confusion.sum(axis=0)
        return [
            {
                "class": label,
                "signals": true,
                "recall": right / true if true else None,
                "precision": right / named if named else None,
                "f1": 2 * right / (true + named) if true + named else None,
            }
            for label, right, true, named in zip(
                *(each.tolist() for each in (self.classes, *counts)), strict=True
            )
        ]


def compare(
    X: ArrayLike | Recordings,
    y: ArrayLike,
    X_test: ArrayLike | Recordings | None = None,
    y_test: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    folds: int = 5,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> list[Score]:
    """Train each of `METHODS` on X, and test it on `X_test` or else by stratified folds of X.

    Parameters
    ----------
    X, X_test : (n, length), or `Recordings`
    y, y_test : (n,), their labels
    groups : (n,), each signal's speaker or patient, say. No group is on both sides of a fold, and
        the interval allows for a group's signals being alike.
    folds, seed : the number of folds, and what deals them
    n_jobs : threads for `TFDClassifier`
    progress : `tqdm`, or a function that is called like it

    Returns
    -------
    A `Score` for each method, with `TFDClassifier`'s first.

    Examples
    --------
    >>> from facerec.signal import chirp_task
    >>> best = compare(*chirp_task(1, 20, seed=0, amplitude=5), folds=2)[0]
    >>> best.method, best.confusion.tolist()
    ('tfd-classifier', [[10, 0], [0, 10]])
    """
    recordings = _as_recordings(X)
    classes, codes = encode_classes(y, len(recordings))
    signals = recordings.at(recordings.sample_rate)
    if X_test is None:
        probes, truth = signals, codes
        units = np.arange(len(codes)) if groups is None else encode_labels(groups, len(codes))[1]
        splits = [
            (np.flatnonzero(~held), np.flatnonzero(held))
            for held in _folds(codes, units, folds, seed)
        ]
    elif groups is not None:
        raise InputError("groups are for folds, and cannot be given with a test set")
    else:
        probes = _as_recordings(X_test).at(recordings.sample_rate)
        test_classes, test_codes = encode_labels(y_test, len(probes))
        classes, places, test_places = join_labels(classes, test_classes)
        codes, truth, units = places[codes], test_places[test_codes], np.arange(len(probes))
        splits = [(np.arange(len(signals)), units)]

    answers = {method: np.empty(len(probes), np.intp) for method in METHODS}
    steps = [(method, fold) for fold in range(len(splits)) for method in METHODS]
    for method, fold in watched(steps, progress, "Evaluating", "fit", len(steps)):
        train, test = splits[fold]
        if method != METHODS[0]:
            train = train[stratified_sample(codes[train], MAX_BASELINE_SIGNALS)]
        answers[method][test] = _predict(
            method, [signals[i] for i in train], codes[train], [probes[i] for i in test], n_jobs
        )
    return [
        Score(
            method,
            proportion(found == truth, units),
            classes[found],
            classes,
            confusion_matrix(truth, found, labels=range(len(classes))),
        )
        for method, found in answers.items()
    ]


def _as_recordings(signals: ArrayLike | Recordings) -> Recordings:
    return signals if isinstance(signals, Recordings) else Recordings(as_signals(signals))


def _folds(codes: Array, groups: Array, count: int, seed: int) -> list[Array]:
    """A mask for each fold. Whole groups are dealt, stratified by their first signal's class."""
    check_count("folds", count, 2)
    group_codes = codes[np.unique(groups, return_index=True)[1]]
    order = np.random.default_rng(seed).permutation(len(group_codes))
    masks = [held[np.argsort(order)][groups] for held in assign_folds(group_codes[order], count)]
    if any(len(set(codes[~held])) < 2 for held in masks) or len(set(codes)) == len(codes):
        raise InputError(
            "folds need two classes of at least two signals each, and of two groups if there are "
            "groups; give a test set"
        )
    return masks


def _predict(
    method: str, train: Sequence[Array], codes: Array, test: Sequence[Array], jobs: int | None
) -> Array:
    if method == "tfd-classifier":
        return TFDClassifier(jobs).fit(Recordings(train), codes).predict(Recordings(test))
    if method == "log-spectrogram":
        return spectrogram_svm(train, codes, test).predictions
    return paper_svm(train, codes, test, tuned=method == "tuned-kernel").predictions
