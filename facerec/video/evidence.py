"""What the frames of one track say about who it is."""

import math

import numpy as np

from facerec.types import Array, Box

# Neighbouring frames say the same. Looks are this far apart at first, and further as they add up.
_FIRST_INTERVAL = 0.2
_INTERVAL_SHARE = 0.1
_LONGEST_INTERVAL = 2.0


class Evidence:
    """Each person's mean score over some frames of a track.

    The scores are averaged, and not the faces. A mean face has shed its noise, so it scores higher
    against everybody whom it resembles, and would take strangers past a threshold that was set for
    single photos. A mean score keeps their level and only narrows their spread.
    """

    def __init__(self, box: Box, start: float) -> None:
        self.box, self._start = box, start
        self.due = -math.inf
        self._total: Array = np.zeros(())
        self._weight = 0.0

    def add(self, scores: Array, time: float) -> None:
        interval = min(
            max(_FIRST_INTERVAL, _INTERVAL_SHARE * (time - self._start)), _LONGEST_INTERVAL
        )
        self._total = self._total + interval * scores
        self._weight += interval
        self.due = time + interval

    @property
    def scores(self) -> Array:
        return self._total / self._weight
