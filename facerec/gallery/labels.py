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
from facerec.recognizer import DEFAULT_FAR, Recognizer

_FOLDS = 5
_SCORES_AT_ONCE = 10_000_000
_MATCH_SHARE = 0.7
# A face is unlike its person if it has under this share of what the gallery's faces typically
# score with their own, and lies this many deviations below them.
_UNLIKE_SHARE, _UNLIKE_DEVIATIONS = 0.2, 3.5


class _Trial(NamedTuple):
    """One face's normalised scores. `own` is NaN if its person has no other face.

    `rival` is the best other person, and `is_named` whether a stranger would get that name.
    """

    face: int
    own: float
    rival: int
    rival_score: float
    is_named: bool


def suspects(recognizer: Recognizer, contents: Contents, progress: Progress | None) -> Findings:
    names, owners = contents.names, contents.owners
    if len(owners) < 2:
        return Findings([], [])
    trials = sorted(
        watched(_trials(recognizer, contents), progress, "Comparing", "face", len(owners))
    )
    _, own, rivals, rival_scores, named = map(np.array, zip(*trials, strict=True))
    counts = np.bincount(owners)
    if recognizer.learns_from_gallery and counts.max() > 1:
        # The thresholds of a small fitted gallery are too strict to be the only measure of a match.
        named |= rival_scores >= _MATCH_SHARE * np.nanmedian(own)

    # Two names are one person's if most of their faces get the other, and suit it about as well.
    pairs = [(min(pair), max(pair)) for pair in zip(owners, rivals, strict=True)]
    votes = Counter(pairs[face] for face in np.flatnonzero(named & ~(rival_scores < own * 2 / 3)))
    twice = {pair for pair, count in votes.items() if 2 * count > counts[list(pair)].sum()}

    elsewhere = named & (own < rival_scores / 2)
    # Of a person's two faces, either may be the odd one.
    alien = (counts[owners] > 2) & (own < _unlike_level(own[~np.isnan(own)]))
    return Findings(
        [
            Mislabelled(contents.faces[face], names[rivals[face]] if elsewhere[face] else None)
            for face in np.flatnonzero(elsewhere | alien)
            if pairs[face] not in twice
        ],
        [(names[first], names[second]) for first, second in sorted(twice)],
    )


def _unlike_level(own: NDArray[np.float64]) -> float:
    if not own.size:
        return -np.inf
    low, typical = np.quantile(own, [0.25, 0.5])
    # A quartile lies two thirds of a deviation from the median.
    return float(min(_UNLIKE_SHARE * typical, typical - _UNLIKE_DEVIATIONS * 1.5 * (typical - low)))


def _trials(recognizer: Recognizer, contents: Contents) -> Iterator[_Trial]:
    owners, vectors = contents.owners, contents.vectors
    folds = _folds(owners)
    alone = np.bincount(owners)[owners] == 1
    for fold in np.unique(folds):
        # A general model learns no labels, so a person's only face can stay as others' rival.
        kept = (folds != fold) | (alone & (not recognizer.learns_from_gallery))
        present = np.unique(owners[kept])
        matcher = recognizer.match(vectors[kept], owners[kept])
        held, step = np.flatnonzero(folds == fold), _SCORES_AT_ONCE // len(present) + 1
        for faces in np.split(held, range(step, len(held), step)):
            probes = matcher.probe(vectors[faces])
            places = np.minimum(np.searchsorted(present, owners[faces]), len(present) - 1)
            is_present = present[places] == owners[faces]
            own = matcher.normalised(probes, places[:, None])[:, 0]
            own = np.where(is_present & ~alone[faces], own, np.nan)
            if len(present) == 1 and is_present.any():
                yield from (
                    _Trial(*row, present[0], -np.inf, False) for row in zip(faces, own, strict=True)
                )
                continue
            probes.scores[is_present, places[is_present]] = -np.inf
            # A person's only face has no others to vouch for it, so there every comparison counts.
            far = DEFAULT_FAR / max(int(alone.sum()), 1)
            decisions = matcher.judge(probes, top=1, far=far)
            rivals = np.array([decision.candidates[0][0] for decision in decisions])
            scores = matcher.normalised(probes, rivals[:, None])[:, 0]
            named = (decision.person is not None for decision in decisions)
            yield from map(_Trial, faces, own, present[rivals], scores, named)


def _folds(owners: NDArray[np.intp]) -> NDArray[np.intp]:
    """Deal the faces out person by person, so that each person's are spread over the folds."""
    folds = np.empty_like(owners)
    folds[np.argsort(owners, kind="stable")] = np.arange(len(owners)) % _FOLDS
    return folds
