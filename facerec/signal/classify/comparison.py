"""Measure `TFDClassifier` beside the paper's method, Wigner and a log spectrogram."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facerec.checks import check_count
from facerec.errors import InputError
from facerec.estimators.labels import encode_labels
from facerec.maths.uncertainty import Estimate, proportion
from facerec.signal.checks import as_signals
from facerec.signal.classify.baselines import paper_svm, spectrogram_svm
from facerec.signal.classify.classifier import TFDClassifier
from facerec.signal.classify.tuning import assign_folds, encode_classes, spread_sample
from facerec.signal.recordings import Recordings
from facerec.types import Array

METHODS = ("tfd-classifier", "tuned-kernel", "wigner", "log-spectrogram")
# An SVM's time and memory grow as the square of its training set.
MAX_BASELINE_SIGNALS = 2000


@dataclass(frozen=True, eq=False)
class Score:
    """One method's accuracy, with a 95% interval, and its answer for each signal tested."""

    method: str
    accuracy: Estimate
    predictions: Array


def compare(
    X: ArrayLike | Recordings,
    y: ArrayLike,
    X_test: ArrayLike | Recordings | None = None,
    y_test: ArrayLike | None = None,
    *,
    folds: int = 5,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Callable[[Sequence[tuple[str, int]]], Iterable[tuple[str, int]]] = iter,
) -> list[Score]:
    """Train each of `METHODS` on X and test it on `X_test`, or else by stratified folds of X.

    `progress` wraps the list of (method, fold) steps, as tqdm does.
    """
    recordings = _as_recordings(X)
    classes, codes = encode_classes(y, len(recordings))
    signals = recordings.at(recordings.sample_rate)
    if X_test is None:
        splits = [
            (np.flatnonzero(~held), np.flatnonzero(held)) for held in _folds(codes, folds, seed)
        ]
        truth, probes = classes[codes], signals
    else:
        probes = _as_recordings(X_test).at(recordings.sample_rate)
        test_classes, test_codes = encode_labels(y_test, len(probes))
        splits, truth = (
            [(np.arange(len(signals)), np.arange(len(probes)))],
            test_classes[test_codes],
        )

    answers = {method: np.empty(len(probes), np.intp) for method in METHODS}
    for method, fold in progress([(m, fold) for fold in range(len(splits)) for m in METHODS]):
        train, test = splits[fold]
        if method != METHODS[0]:
            train = train[spread_sample(codes[train], MAX_BASELINE_SIGNALS)]
        answers[method][test] = _predict(
            method, [signals[i] for i in train], codes[train], [probes[i] for i in test], n_jobs
        )
    return [
        Score(method, proportion(classes[found] == truth, np.arange(len(truth))), classes[found])
        for method, found in answers.items()
    ]


def _as_recordings(signals: ArrayLike | Recordings) -> Recordings:
    return signals if isinstance(signals, Recordings) else Recordings(as_signals(signals))


def _folds(codes: Array, count: int, seed: int) -> list[Array]:
    check_count("folds", count, 2)
    if np.count_nonzero(np.bincount(codes) > 1) < 2:
        raise InputError("folds need two classes of at least two signals each; give a test set")
    order = np.random.default_rng(seed).permutation(len(codes))
    return [held[np.argsort(order)] for held in assign_folds(codes[order], count)]


def _predict(
    method: str, train: Sequence[Array], codes: Array, test: Sequence[Array], jobs: int | None
) -> Array:
    if method == "tfd-classifier":
        return TFDClassifier(jobs).fit(Recordings(train), codes).predict(Recordings(test))
    if method == "log-spectrogram":
        return spectrogram_svm(train, codes, test).predictions
    return paper_svm(train, codes, test, tuned=method == "tuned-kernel").predictions
