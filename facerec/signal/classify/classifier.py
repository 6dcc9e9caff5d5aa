"""A signal classifier that tunes its own time-frequency kernels."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from facerec.blas import single_threaded_blas
from facerec.errors import LimitError
from facerec.parallel import map_tasks
from facerec.signal.checks import check_length
from facerec.signal.classify.blending import blend
from facerec.signal.classify.ensemble import Ensemble, Member
from facerec.signal.classify.regression import Regression, fit_regressions, refit_regressions
from facerec.signal.classify.templates import Templates, TemplateSearch
from facerec.signal.classify.tuning import encode_classes, stratified_sample
from facerec.signal.classify.views import views_for
from facerec.signal.planes import analytic
from facerec.signal.recordings import Recordings, signal_list
from facerec.types import Array

MAX_CLASSES = 200
# Settings are chosen on this many signals; the chosen parts then learn from all of them.
_SEARCH_SIGNALS = 600

Model = Templates | Regression


class TFDClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classify signals by their time-frequency content, with nothing to tune.

    It tries low-rank class templates, which find weak signals in noise, and spectrograms and
    wavelets, which suit clean recordings and shapes. Gaussian kernels chosen by alignment smooth
    them. Scores on held-out training signals decide which are kept and how they are weighed.

    Signals are an array `(n, length)`, real or complex, or `Recordings` of any lengths and rates.

    Parameters
    ----------
    n_jobs : int, optional
        Threads for `fit`: None or -1 for every core, -2 for all but one. The result does not
        depend on it.

    Attributes
    ----------
    classes_ : (classes,), sorted
    members_ : list of (description, share), the parts that were kept, largest share first
    n_features_in_ : the training signals' length, or None if it varied
    sample_rate_ : the rate that `Recordings` are brought to, or None if training gave none

    Examples
    --------
    >>> from facerec.signal import chirp_task
    >>> model = TFDClassifier().fit(*chirp_task(1, 40, seed=0, amplitude=4))
    >>> model.predict(chirp_task(1, 4, seed=1, amplitude=4)[0])
    array([0, 1, 0, 1])
    """

    def __init__(self, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike | Recordings, y: ArrayLike) -> Self:
        """Choose the settings, and learn the labels `y` (n,) of the signals `X` (n, length)."""
        rate = X.sample_rate if isinstance(X, Recordings) else None
        signals = signal_list(X, rate)
        classes, codes = encode_classes(y, len(signals))
        if len(classes) > MAX_CLASSES:
            raise LimitError(f"{len(classes):,} classes are past the limit of {MAX_CLASSES}")
        is_complex = any(signal.dtype.kind == "c" for signal in signals)
        if is_complex:
            signals = [analytic(signal) for signal in signals]
        # The matrices are small: threads within one product only get in each other's way.
        with single_threaded_blas:
            members, biases = _fit_members(signals, codes, len(classes), self.n_jobs)
        lengths = {len(signal) for signal in signals}
        length = lengths.pop() if len(lengths) == 1 else None
        return self._adopt(Ensemble(classes, biases, members, length, rate, is_complex))

    def predict(self, X: ArrayLike | Recordings) -> Array:
        """The most probable class (n,) of each signal."""
        best = self._scores(X).argmax(axis=1)
        labels: Array = self.classes_[best]
        return labels

    def predict_proba(self, X: ArrayLike | Recordings) -> Array:
        """Probabilities (n, classes), fitted on held-out signals; they err toward doubt."""
        probabilities: Array = softmax(self._scores(X), axis=1)
        return probabilities

    def decision_function(self, X: ArrayLike | Recordings) -> Array:
        """Scores (n, classes); for two classes, the log odds (n,) of the second."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as plain arrays. A file that is not a signal model is never replaced."""
        check_is_fitted(self)
        self._ensemble.save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote. No code from the file is run."""
        return cls()._adopt(Ensemble.load(path))

    def _adopt(self, ensemble: Ensemble) -> Self:
        self._ensemble = ensemble
        self.classes_ = ensemble.classes
        self.members_ = [(member.description, member.share) for member in ensemble.members]
        self.n_features_in_ = ensemble.length
        self.sample_rate_ = ensemble.sample_rate
        return self

    def _scores(self, X: ArrayLike | Recordings) -> Array:
        check_is_fitted(self)
        signals = signal_list(X, self.sample_rate_)
        if self.n_features_in_ is not None and not isinstance(X, Recordings):
            check_length(len(signals[0]), self)
        return self._ensemble.scores(signals)


def _fit_members(
    signals: Sequence[Array], codes: Array, classes: int, jobs: int | None
) -> tuple[list[Member], Array]:
    chosen = stratified_sample(codes, _SEARCH_SIGNALS)
    some = [signals[index] for index in chosen]
    lengths = np.array([len(signal) for signal in signals])
    tasks: list[Callable[[], Sequence[tuple[Model, Array]]]] = [
        partial(fit_regressions, some, codes[chosen], classes, views)
        for views in views_for(lengths, signals[0].dtype.kind == "c")
    ]
    if search := TemplateSearch.if_promising(some, int(lengths.max()), classes):
        tasks.insert(0, partial(search.fit, signals, codes, classes, codes[chosen]))
    found = [each for group in map_tasks(lambda task: task(), tasks, jobs) for each in group]
    scores = np.array([held_out for _, held_out in found]).reshape(-1, len(some), classes)
    weights, biases = blend(scores, codes[chosen])
    if not weights.any():
        # With one signal a class, no held-out signal can be classified, so none can choose.
        weights = np.array([float(_is_general_purpose(model)) for model, _ in found])

    spreads = weights * (scores.std(axis=2).mean(axis=1) + 1e-12)
    kept = {i: found[i][0] for i in np.argsort(-spreads, kind="stable") if weights[i]}
    regressions = {i: model for i, model in kept.items() if isinstance(model, Regression)}
    if regressions and len(some) < len(signals):
        refitted = refit_regressions(list(regressions.values()), signals, codes, classes)
        kept.update(zip(regressions, refitted, strict=True))
    shares = spreads / (spreads.sum() or 1)
    return [Member(m, float(weights[i]), float(shares[i]), str(m)) for i, m in kept.items()], biases


def _is_general_purpose(model: Model) -> bool:
    return isinstance(model, Regression) and (
        model.view.timing == "loud" or model.view.kind in ("quantiles", "signs")
    )
