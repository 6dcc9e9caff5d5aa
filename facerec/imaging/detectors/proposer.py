"""The detector's first stage: a small network scans each octave of a photo for likely faces."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np

from facerec.imaging.geometry import Pose
from facerec.parallel import spread, threads_for
from facerec.types import Floats, Pixels

# The network answers once for each square of this many pixels, in units of a usual face's size.
STRIDE, USUAL_SIZE = 8, 28
# Edges are continued this far, so that a face which fills its photo has surroundings.
_MARGIN = 8
# The direction of an upright face's right, after 0 to 3 quarter turns.
_TURNS = 1, 1j, -1, -1j
# A second turn is tried too if its logit is within this of the best one's.
_DOUBTFUL_TURN = 1.5
# Large places are few and their faces matter most, so their logits may be this much lower. Chosen
# on WIDER FACE's held-out training photos.
_LARGE, _LARGE_ALLOWANCE = 36, 0.8
# A large octave is shared out in strips. A peak depends on this many cells above and below it.
_PIXELS_PER_THREAD, _REACH = 500_000, 5
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class _Strip(NamedTuple):
    """Some rows of an octave's cells. With its margins, the octave has `height` of them."""

    image: Pixels
    scale: int
    rows: range
    height: int


class _Peak(NamedTuple):
    """A cell that beats its neighbours, in the first level's coordinates."""

    centre: complex
    size: float
    logit: float
    turn_logits: list[float]

    def squares(self) -> list[Pose]:
        least = max(self.turn_logits) - _DOUBTFUL_TURN
        # Sunglasses or an open mouth can make an upright face look upside down.
        tries_all = self.logit > 0 and self.turn_logits[0] <= least
        turns = zip(_TURNS, self.turn_logits, strict=True)
        return [Pose(self.centre, self.size * t) for t, own in turns if tries_all or own > least]


def propose(
    network: Callable[[Pixels], Floats], levels: Sequence[Pixels], least: float
) -> list[Pose]:
    """The places whose confidence reaches `least`, each once for every quarter turn that is likely.

    Each is a `Detection.square` in the first level's coordinates.
    """
    search = partial(_peaks, network, math.log(least / (1 - least)))
    strips = [strip for octave, level in enumerate(levels) for strip in _strips(level, 2**octave)]
    peaks = list(chain.from_iterable(spread(search, strips, _threads_for(levels[0]))))
    return [square for peak in _distinct(peaks) for square in peak.squares()]


def _threads_for(image: Pixels) -> int:
    return threads_for(image.shape[0] * image.shape[1] // _PIXELS_PER_THREAD)


def _strips(image: Pixels, scale: int) -> list[_Strip]:
    height = math.ceil((len(image) + 2 * _MARGIN) / STRIDE)
    rows, step = range(height), math.ceil(height / _threads_for(image))
    return [_Strip(image, scale, rows[top : top + step], height) for top in rows[::step]]


def _peaks(network: Callable[[Pixels], Floats], least_logit: float, strip: _Strip) -> list[_Peak]:
    image, scale, own, height = strip
    first, last = max(own.start - _REACH, 0), min(own.stop + _REACH, height)
    top, bottom = STRIDE * first - _MARGIN, STRIDE * last - _MARGIN
    beside = _MARGIN + -image.shape[1] % STRIDE
    borders = max(-top, 0), max(bottom - len(image), 0), _MARGIN, beside
    padded = cv2.copyMakeBorder(image[max(top, 0) : bottom], *borders, cv2.BORDER_REPLICATE)
    maps = network(np.asarray(padded, np.uint8)[None])[0]
    needed = np.maximum(cv2.dilate(maps[0], _NEIGHBOURS), least_logit - _LARGE_ALLOWANCE)
    peaks = []
    for index in (maps[0] >= needed).ravel().nonzero()[0].tolist():
        row, column = divmod(index, maps.shape[2])
        logit, right, down, growth, *turn_logits = maps[:, row, column].tolist()
        size = USUAL_SIZE * math.exp(growth) * scale
        if first + row in own and (logit >= least_logit or size > _LARGE):
            middle = STRIDE * complex(column + 0.5, row + 0.5) + complex(-_MARGIN, top)
            centre = (middle + USUAL_SIZE * complex(right, down)) * scale
            peaks.append(_Peak(centre, size, logit, turn_logits))
    return peaks


def _distinct(peaks: list[_Peak]) -> list[_Peak]:
    """Neighbouring octaves find the same faces."""
    squares = [(c.real - size / 2, c.imag - size / 2, size, size) for c, size, _, _ in peaks]
    scores = [1 / (1 + math.exp(-peak.logit)) for peak in peaks]
    return [peaks[index] for index in cv2.dnn.NMSBoxes(squares, scores, 0, 0.45)]
