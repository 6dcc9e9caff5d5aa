"""Verification of pairs by folds. No subspace or threshold sees the fold that it judges."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from facerec.errors import InputError
from facerec.evaluation.corpus import Corpus, timed
from facerec.evaluation.nearest import NearestImage
from facerec.evaluation.protocols import Indices
from facerec.evaluation.results import Outcomes, Result, Summary
from facerec.evaluation.trials import Described, Mistake
from facerec.evaluation.variants import PLAIN, metric_of
from facerec.maths import metrics
from facerec.maths.distances import unit_rows
from facerec.maths.metrics import Curve
from facerec.recognizer import Recognizer
from facerec.recognizer.space import general_space
from facerec.sources.pairs import Pair
from facerec.types import Array, Doubles

_DEALT_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Pairs:
    """Image numbers (n, 2), whether each two show one person, and each pair's fold."""

    images: Indices
    same: NDArray[np.bool_]
    folds: Indices

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> "Pairs":
        same = np.array([pair.same for pair in pairs], bool)
        if min(same.sum(), (~same).sum()) < 2:
            raise InputError(
                "verification needs at least 2 pairs of one person and 2 of different people; "
                f"the list has {same.sum()} and {(~same).sum()}"
            )
        images = np.array([(pair.first, pair.second) for pair in pairs])
        return cls(images, same, np.array([pair.fold for pair in pairs]))

    def dealt(self, random: np.random.Generator) -> "Pairs":
        """The same pairs in up to ten folds, each with both kinds of pair."""
        count = min(_DEALT_FOLDS, int(self.same.sum()), int((~self.same).sum()))
        folds = np.empty_like(self.folds)
        for kind in (self.same, ~self.same):
            folds[kind] = random.permutation(kind.sum()) % count
        return replace(self, folds=folds)


@dataclass(frozen=True, eq=False)
class Fold:
    """Pair numbers to judge and to set the threshold by, and image numbers to fit on, if any."""

    judged: Indices
    tuning: Indices
    training: Indices | None = None
    shares_people: bool = False


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The scores of a fold's pairs (minus infinity without two faces), and its threshold."""

    fold: Fold
    scores: Doubles
    threshold: float
    fit_seconds: float
    query_seconds: float


def learns_from_pairs(recognizer: Recognizer) -> bool:
    """Whether anything but the threshold is fitted for each fold."""
    if metric_of(recognizer.settings) == "mahalanobis":
        return True
    return recognizer.learns_from_gallery and recognizer.settings.method != PLAIN


def normalised(faces: Described) -> Described:
    """The vectors whose cosines `verify` judges by: normalised, if the features' model can."""
    general = faces.recognizer.general
    if general is None or general.population is None or metric_of(faces.recognizer.settings):
        return faces
    return replace(faces, vectors=general.population.residuals(faces.vectors))


def plan_folds(pairs: Pairs, corpus: Corpus, learns: bool) -> list[Fold]:
    """Share out the other folds' pairs for each fold; `learns` is whether a subspace is fitted."""
    folds: list[Fold] = []
    for fold in np.unique(pairs.folds):
        judged = np.flatnonzero(pairs.folds == fold)
        others = np.concatenate(
            [np.flatnonzero(pairs.folds > fold), np.flatnonzero(pairs.folds < fold)]
        )
        others = others[corpus.found[pairs.images[others]].all(axis=1)]
        kinds = [others[pairs.same[others]], others[~pairs.same[others]]]
        if not all(map(len, kinds)):
            raise InputError(
                f"no threshold can be set for fold {len(folds) + 1}: the other folds need a pair "
                "of one person and a pair of different people in which both faces are found"
            )
        if not learns:
            folds.append(Fold(judged, others))
            continue
        # A subspace flatters the images it was fitted on, so the threshold gets pairs of its own.
        tuning = np.concatenate(
            [kind[: max(min(len(judged) // 2, len(kind) // 3), 1)] for kind in kinds]
        )
        held_out = pairs.images[np.concatenate([judged, tuning])]
        unseen = np.setdiff1d(corpus.originals[pairs.images[others]], corpus.originals[held_out])
        apart = unseen[~np.isin(corpus.labels[unseen], corpus.labels[held_out])]
        people, people_apart = (len(np.unique(corpus.labels[i])) for i in (unseen, apart))
        if people < 2:
            raise InputError(
                f"nothing can be fitted for fold {len(folds) + 1}: the other folds need images of "
                "2 people that are not in this fold too; use more pairs, or a general model"
            )
        if people_apart >= max(2, people / 2):
            folds.append(Fold(judged, tuning, apart))
        else:
            shared = np.isin(corpus.labels[unseen], corpus.labels[pairs.images[judged]])
            folds.append(Fold(judged, tuning, unseen, bool(shared.any())))
    return folds


def judge_fold(faces: Described, pairs: Pairs, fold: Fold) -> Verdicts:
    score, fit_seconds = timed(_fit_scorer, faces, fold.training)

    def compare(chosen: Indices) -> Doubles:
        usable = faces.found[pairs.images[chosen]].all(axis=1)
        first, second = (faces.vectors[side] for side in pairs.images[chosen[usable]].T)
        scores = np.full(len(chosen), -np.inf)
        scores[usable] = score(first, second)
        return scores

    tuning, same = compare(fold.tuning), pairs.same[fold.tuning]
    threshold = metrics.best_threshold(tuning[same], tuning[~same])
    scores, query_seconds = timed(compare, fold.judged)
    return Verdicts(fold, scores, threshold, fit_seconds, query_seconds)


def _fit_scorer(faces: Described, training: Indices | None) -> Callable[[Array, Array], Array]:
    """What scores two arrays of vectors, row by row."""
    images, owners, _ = faces.enrollable(np.empty(0, np.intp) if training is None else training)
    gallery = faces.vectors[images]
    space = general_space(None) if training is None else faces.recognizer.fit(gallery, owners)
    if metric := metric_of(faces.recognizer.settings):
        return NearestImage(space, metric, gallery, owners).compare
    return lambda *sides: np.vecdot(*(unit_rows(space.project(side)) for side in sides))


@dataclass(frozen=True, eq=False)
class Verification(Result):
    """One method's answers to "are these two the same person?"."""

    pairs: Pairs
    verdicts: Sequence[Verdicts]

    @cached_property
    def scores(self) -> Doubles:
        """Each pair's score, in the list's order."""
        return self._in_order([verdicts.scores for verdicts in self.verdicts])

    @cached_property
    def thresholds(self) -> Doubles:
        """The threshold `(pairs,)` of each pair's fold, in the list's order."""
        return self._in_order([np.full(len(v.scores), v.threshold) for v in self.verdicts])

    @cached_property
    def outcomes(self) -> Outcomes:
        # A pair without two faces is an error, even one of different people.
        hits = ((self.scores >= self.thresholds) == self.pairs.same) & np.isfinite(self.scores)
        return Outcomes(hits, self.pairs.images, self.corpus.labels[self.pairs.images])

    @cached_property
    def roc(self) -> Curve:
        return metrics.roc(self.scores[self.pairs.same], self.scores[~self.pairs.same])

    def summary(self) -> Summary:
        by_fold = [float(self.outcomes.hits[v.fold.judged].mean()) for v in self.verdicts]
        return super().summary() | {
            "by_split": by_fold,
            "standard_error": float(np.std(by_fold, ddof=1) / np.sqrt(len(by_fold))),
            "thresholds": [verdicts.threshold for verdicts in self.verdicts],
            "fit_seconds": float(np.mean([verdicts.fit_seconds for verdicts in self.verdicts])),
            "query_seconds": sum(v.query_seconds for v in self.verdicts) / len(self.scores),
        }

    def score_rows(self) -> Iterator[Summary]:
        samples = self.corpus.samples
        for number, verdicts in enumerate(self.verdicts, 1):
            for pair, score in zip(verdicts.fold.judged, verdicts.scores.tolist(), strict=True):
                first, second = (samples[image] for image in self.pairs.images[pair])
                yield {
                    "split": number,
                    "first": first.path,
                    "first_name": first.name,
                    "second": second.path,
                    "second_name": second.name,
                    "same": int(self.pairs.same[pair]),
                    "score": score if np.isfinite(score) else None,
                    "threshold": verdicts.threshold,
                }

    def _mistakes(self) -> Iterator[Mistake]:
        for pair in np.flatnonzero(~self.outcomes.hits & np.isfinite(self.scores)):
            first, second = self.pairs.images[pair].tolist()
            yield Mistake(first, second, float(self.scores[pair]), float(self.thresholds[pair]))

    def _in_order(self, by_fold: Sequence[Doubles]) -> Doubles:
        judged = np.concatenate([verdicts.fold.judged for verdicts in self.verdicts])
        return np.concatenate(by_fold)[np.argsort(judged)]
