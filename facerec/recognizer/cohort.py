"""Tell what a face has in common with others of its kind from what is its own.

Faces that a model has seen few of, such as children or blurred ones, all look alike to it. Their
vectors share a part that says nothing of who they are, and the mean of the nearest strangers is an
estimate of it. Taking it away is adaptive mean normalisation, as speaker recognition has it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, starmap
from typing import Self

import numpy as np

from facerec.types import Array, Floats

# Fewer make a noisy mean; more than a rare kind has in the cohort would water it down.
NEIGHBOURS = 32
_VECTORS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Cohort:
    """Unit vectors of strangers of every kind, who are drawn at random and are nobody.

    Row `i` is `codes[i] * scales + centre`. `origins[i]` names the faces that it stands for.
    Each of `splits` is a column at which another descriptor's part begins. A part has neighbours of
    its own, since sunglasses, say, may fill one part and hardly show in another.
    """

    codes: Array
    scales: Floats
    centre: Floats
    origins: Array
    splits: tuple[int, ...] = ()

    @classmethod
    def of(
        cls, vectors: Array, origins: Sequence[str] | Array, splits: tuple[int, ...] = ()
    ) -> Self:
        """Store unit vectors `(m, k)` in 8 bits."""
        centre = vectors.mean(axis=0, dtype=np.float32)
        scales = np.maximum(np.abs(vectors - centre).max(axis=0), 1e-12) / 127
        codes = np.rint((vectors - centre) / scales).astype(np.int8)
        return cls(codes, scales.astype(np.float32), centre, np.array(origins, "S"), splits)

    def without(self, origin: str) -> "Cohort":
        """The rest, against which the people of that origin can be measured."""
        kept = self.origins != origin.encode()
        return replace(self, codes=self.codes[kept], origins=self.origins[kept])

    def residuals(self, vectors: Array) -> Floats:
        """Unit vectors `(n, k)`, each less the mean of its nearest strangers."""
        residuals = np.array(vectors, np.float32)
        count = min(NEIGHBOURS, len(self.codes))
        for columns, rows in self._parts:
            scales, centre = self.scales[columns], self.centre[columns]
            for start in range(0, len(vectors), _VECTORS_AT_ONCE):
                block = residuals[start : start + _VECTORS_AT_ONCE, columns]
                # The centre adds the same to all of a vector's scores, and so changes no ranking.
                # With the large matrix first, BLAS is twice as fast for a few vectors.
                scores = np.ascontiguousarray((rows @ (block * scales).T).T)
                nearest = np.argpartition(scores, -count)[:, -count:]
                block -= rows[nearest].mean(axis=1) * scales + centre
        return residuals

    def __getstate__(self) -> dict[str, object]:
        """What travels to a cluster leaves out the widened copy, which is four times as large."""
        return {name: value for name, value in vars(self).items() if name != "_parts"}

    @cached_property
    def _parts(self) -> list[tuple[slice, Floats]]:
        parts = starmap(slice, pairwise([0, *self.splits, None]))
        return [(columns, self.codes[:, columns].astype(np.float32)) for columns in parts]
