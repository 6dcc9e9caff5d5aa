"""Turn a false-name rate into a threshold on scores."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from facerec.errors import InputError
from facerec.scatter import Array

DEFAULT_FAR = 0.01
# A general model records the scores that these shares of comparisons with strangers exceed,
# for people enrolled with these numbers of faces.
RATES = np.logspace(-0.3, -4.5, 15)
FACE_COUNTS = (1, 4)


def check_far(far: object) -> None:
    if isinstance(far, bool) or not isinstance(far, Real) or not 0 < float(far) < 1:
        raise InputError(f"far must be a share between 0 and 1, such as 0.01, got {far!r}")


@dataclass(frozen=True, eq=False)
class Calibration:
    stranger_scores: Array
    evidence: Array

    @classmethod
    def of(cls, stranger_scores: Array | None, others: Array, own: Array) -> Self:
        evidence = [
            others.mean() if others.size else np.nan,
            others.std() if others.size else np.nan,
            np.median(own) if own.size else np.nan,
        ]
        return cls(
            np.empty((0, 0)) if stranger_scores is None else stranger_scores, np.array(evidence)
        )

    def thresholds(self, far: float, face_counts: Array) -> Array:
        check_far(far)
        rate = -math.expm1(math.log1p(-far) / max(len(face_counts), 1))
        mean, spread, own = self.evidence
        bounds = [mean + spread * math.sqrt(-2 * math.log(rate)) * 0.9, 0.55 * own]
        if self.stranger_scores.size:
            bounds.append(np.interp(-math.log(rate), -np.log(RATES), self.stranger_scores[-1]))
        elif np.isnan(mean):
            bounds.append(0.98)
        if not self.stranger_scores.size:
            bounds[0] = min(bounds[0], 0.9 * own)
        return np.full(len(face_counts), np.nanmax(bounds))

    def export(self) -> dict[str, Array]:
        return {"stranger_scores": self.stranger_scores, "evidence": self.evidence}

    @classmethod
    def restore(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(arrays["stranger_scores"], arrays["evidence"])
