"""How strangers score, and the threshold that follows from a false-name rate.

Scores are cosines. They are handled as their inverse hyperbolic tangents (Fisher's z), in which
their spread hardly depends on their level and no threshold can pass 1.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from facerec.errors import InputError
from facerec.types import Array

DEFAULT_FAR = 0.01
# Shares of single comparisons, and numbers of enrolled faces, at which curves are recorded.
RATES = np.array([0.5, *np.logspace(-0.5, -12, 24)])
FACE_COUNTS = (1, 4)

_TENTH, _THOUSANDTH = 2, 6  # RATES[_TENTH] is 0.1
# A quantile is measured where this many scores lie beyond it, and extrapolated further out.
_FEWEST_BEYOND = 20
# Pairs of enrolled people at which their scores count as much as the guess from their photos.
_PAIRS_FOR_HALF_TRUST = 6
_LARGEST_GUESS = 2.0
_CAMERA_GROUP = 5
# A camera lifts some pairs of people by more than it lifts the typical pair.
_UNEVEN_SHIFT = 1.8


def check_far(far: object) -> None:
    if isinstance(far, bool) or not isinstance(far, Real) or not 0 < float(far) < 1:
        raise InputError(f"far must be a share between 0 and 1, such as 0.01, got {far!r}")


def fisher_z(scores: Array | float) -> Array:
    return np.asarray(np.arctanh(np.clip(scores, -0.999999, 0.999999), dtype=np.float64))


def _deviations(chances: Iterable[float]) -> Array:
    """What a standard normal variable exceeds with each chance."""
    from statistics import NormalDist  # It takes as long to import as a photo to identify.

    return np.array([-NormalDist().inv_cdf(chance) for chance in chances])


def tail_curve(scores: Array) -> Array:
    """The z that each of RATES of these scores exceeds. The far tail is taken to be exponential."""
    known = max(int(np.count_nonzero(RATES * scores.size >= _FEWEST_BEYOND)), _TENTH + 1)
    measured = np.quantile(fisher_z(scores), 1 - RATES[:known])
    depths = -np.log(RATES)
    start = max(known - 4, 0)
    slope = (measured[-1] - measured[start]) / (depths[known - 1] - depths[start])
    return np.concatenate([measured, measured[-1] + slope * (depths[known:] - depths[known - 1])])


@dataclass(frozen=True, eq=False)
class Calibration:
    """`curves[i, j]` is the z that a stranger exceeds, with chance RATES[j], against one person
    who is enrolled with FACE_COUNTS[i] faces."""

    curves: Array

    @classmethod
    def uniform(cls, curve: Array) -> Self:
        return cls(np.tile(curve, (len(FACE_COUNTS), 1)))

    @classmethod
    def of_best_scores(cls, best: Array, people: int) -> Self:
        """From the best score that each of some strangers got among this many people."""
        levels = fisher_z(best)
        # The fewer the people, the less their scores show of the tail.
        spread = levels.std() * (1.45 + 4 / people)
        chances = np.minimum(-np.expm1(people * np.log1p(-RATES)), 0.999)
        return cls.uniform(levels.mean() + spread * _deviations(chances))

    def at_least(self, score: float) -> Self:
        return type(self)(np.maximum(self.curves, fisher_z(score)))

    def thresholds(self, far: float, face_counts: Array) -> Array:
        """A score for each person, such that a share `far` of strangers reaches anybody's."""
        return np.asarray(np.tanh(self.levels(far, len(face_counts), face_counts)))

    def levels(self, far: float, people: int, face_counts: Array) -> Array:
        """The same as z, for some of a gallery of this many people."""
        check_far(far)
        rate = -math.expm1(math.log1p(-far) / max(people, 1))
        depth = -math.log(max(rate, RATES[-1]))
        levels = [np.interp(depth, -np.log(RATES), curve) for curve in self.curves]
        return np.asarray(np.interp(face_counts, FACE_COUNTS, levels))


@dataclass(frozen=True, eq=False)
class Population:
    """How people score whose photos come from anywhere: strangers, and two faces of one person."""

    strangers: Calibration
    own_z: float

    @classmethod
    def assumed(cls, threshold: float) -> Self:
        """From a network's published threshold alone.

        It is taken to give the default rate, so that by default no threshold is ever below it.
        """
        level = float(fisher_z(threshold))
        deviations = _deviations(RATES) / _deviations([DEFAULT_FAR])
        return cls(Calibration.uniform(level * deviations), 2 * level)

    @property
    def separation(self) -> float:
        """How far above strangers a person's own faces score, in lengths of the strangers' tail."""
        level, rare = self.strangers.curves[0, [0, _THOUSANDTH]]
        return float((self.own_z - level) / (rare - level)) if rare > level else 0

    def calibrate(
        self, own: Array, others: Array, face_counts: Array, unseen: float
    ) -> Calibration:
        """Allow for a gallery whose photos share a camera, and so make everybody look alike.

        `own` holds each person's mean score between their own faces, and `others` the scores of
        faces against other people. `unseen` is how far to raise thresholds with neither to go by.
        """
        curves = self.strangers.curves
        raised = self._stretched(curves, self._stretch(np.median(own)) if own.size else unseen)
        if others.size:
            # Quantiles, since one person enrolled under two names must not raise the bar for all.
            middle, tenth = np.quantile(fisher_z(others), 1 - RATES[[0, _TENTH]])
            typical = np.median(face_counts)
            usual_middle, usual_tenth = (
                np.interp(typical, FACE_COUNTS, curves[:, j]) for j in (0, _TENTH)
            )
            spread = max((tenth - middle) / (usual_tenth - usual_middle), 1)
            shift = max(middle - usual_middle, 0) * _UNEVEN_SHIFT
            observed = usual_middle + shift + spread * (curves - usual_middle)
            pairs = math.comb(len(face_counts), 2)
            # Even one pair is believed if it scores far above what chance gives.
            chance = curves[-1, _THOUSANDTH] - curves[-1, 0]
            weight = max(pairs / _PAIRS_FOR_HALF_TRUST, (shift / _UNEVEN_SHIFT / chance) ** 4)
            raised += (observed - raised) * weight / (weight + 1)
        return Calibration(np.maximum(curves, raised))

    def floors(self, far: float, face_counts: Array, own: Array) -> Array:
        """The least threshold for each person, given the mean score between their own faces.

        A few people may share a camera with the strangers while the rest of the gallery does not.
        """
        levels = self.strangers.levels(far, min(len(face_counts), _CAMERA_GROUP), face_counts)
        stretch = np.where(face_counts > 1, self._stretch(own), 1)
        return np.asarray(np.tanh(self._stretched(levels, stretch)))

    def _stretch(self, own: Array | float) -> Array:
        """A shared camera raises the scores between people much as it raises those within one."""
        own_ratio = (fisher_z(own) - self._level) / (self.own_z - self._level)
        return np.asarray(np.minimum(np.maximum(own_ratio, 1) ** 0.8, _LARGEST_GUESS))

    def _stretched(self, levels: Array, stretch: Array | float) -> Array:
        return np.asarray(self._level + (levels - self._level) * stretch)

    @property
    def _level(self) -> float:
        """Along axes strangers score about 0, but a network's own cosines may all lie far above."""
        return float(self.strangers.curves[0, 0])
