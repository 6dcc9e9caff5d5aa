"""Look for labels that a gallery's own faces contradict.

Each face is scored by a matcher that was fitted without it. A fit that had seen a wrong label
would have learned it, and would vouch for it.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facerec.gallery.audit import Contents
from facerec.gallery.results import Findings, Mislabelled
from facerec.progress import Progress, watched
from facerec.recognizer import Recognizer

_FOLDS = 5
_SCORES_AT_ONCE = 10_000_000
# Scales differ between descriptors, so these are shares of the gallery's typical own score: a
# score that counts as a match, a rival's lead that is no accident, and no likeness to speak of.
_MATCH = 0.7
_CLEAR_LEAD = 0.4
_UNLIKE = 0.2


class _Trial(NamedTuple):
    """How one face fared. `own` is NaN if its person has no other; `rival` is the best other."""

    face: int
    own: float
    rival: int
    rival_score: float
    threshold: float


def suspects(recognizer: Recognizer, contents: Contents, progress: Progress | None) -> Findings:
    names, owners = contents.names, contents.owners
    if len(owners) < 2:
        return Findings([], [])
    trials = sorted(
        watched(_trials(recognizer, contents), progress, "Comparing", "face", len(owners))
    )
    _, own, rivals, rival_scores, thresholds = map(np.array, zip(*trials, strict=True))
    counts = np.bincount(owners)
    typical = np.nanmedian(own) if counts.max() > 1 else np.nan

    named = rival_scores >= thresholds
    # Wrong labels can raise the thresholds, so those are not the only measure of a match.
    claimed = named | (rival_scores >= _MATCH * typical)
    pairs = [(min(pair), max(pair)) for pair in zip(owners, rivals, strict=True)]
    votes = Counter(pairs[face] for face in np.flatnonzero(claimed & (rival_scores > own / 2)))
    twice = {pair for pair, count in votes.items() if 2 * count > counts[list(pair)].sum()}
    twice |= {pairs[face] for face in np.flatnonzero(np.isnan(own) & named)}

    # Of a person's two faces, either may be the odd one: only a full match elsewhere tells.
    outvoted = counts[owners] > 2
    elsewhere = np.where(outvoted, claimed, named) & (rival_scores - own > _CLEAR_LEAD * typical)
    alien = outvoted & (own < _UNLIKE * typical)
    return Findings(
        [
            Mislabelled(contents.faces[face], names[rivals[face]] if elsewhere[face] else None)
            for face in np.flatnonzero(elsewhere | alien)
            if pairs[face] not in twice
        ],
        [(names[first], names[second]) for first, second in sorted(twice)],
    )


def _trials(recognizer: Recognizer, contents: Contents) -> Iterator[_Trial]:
    owners, vectors = contents.owners, contents.vectors
    folds = _folds(owners)
    alone = np.bincount(owners)[owners] == 1
    for fold in np.unique(folds):
        # A general model learns no labels, so a person's only face can stay as others' rival.
        kept = (folds != fold) | (alone & (not recognizer.learns_from_gallery))
        present = np.unique(owners[kept])
        matcher = recognizer.match(vectors[kept], owners[kept])
        thresholds = matcher.thresholds()
        held, step = np.flatnonzero(folds == fold), _SCORES_AT_ONCE // len(present) + 1
        for faces in np.split(held, range(step, len(held), step)):
            for face, scores in zip(faces, matcher.scores(vectors[faces]), strict=True):
                own, place = np.nan, np.searchsorted(present, owners[face])
                if place < len(present) and present[place] == owners[face]:
                    own, scores[place] = np.nan if alone[face] else scores[place], -np.inf
                rival = scores.argmax()
                yield _Trial(int(face), own, present[rival], scores[rival], thresholds[rival])


def _folds(owners: NDArray[np.intp]) -> NDArray[np.intp]:
    """Deal the faces out person by person, so that each person's are spread over the folds."""
    folds = np.empty_like(owners)
    folds[np.argsort(owners, kind="stable")] = np.arange(len(owners)) % _FOLDS
    return folds
