"""The detector's second stage: a network judges a view of a likely face, and places its parts."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import islice

import numpy as np

from facerec.imaging.detectors.base import Detection
from facerec.imaging.geometry import Frame, Pose, coloured, surroundings, with_mirrors
from facerec.imaging.landmarks import MIRRORED
from facerec.imaging.networks.runtime import bundled
from facerec.imaging.pyramid import cut, octaves
from facerec.parallel import batched, spread, threads_for
from facerec.types import Doubles, Floats, Pixels

SIDE = 48
# The view shows the head and more, which tells small faces from other things.
VIEW = Frame.centred(SIDE, SIDE, 28)
# A closer look is of a face whose place is known, and so needs less room.
_CLOSER = 0.9
# Under this confidence a face is doubtful, and is looked at in these logarithms of its size.
_SURE, _GROWTHS = 0.998, (-0.2, 0, 0.25)
# More views at a time overflow the processor's cache.
_BATCH, _BATCHES_PER_THREAD = 16, 3
# The network's answer is a logit, the box's centre and log size, and the landmarks. In a mirror,
# these columns take each one's place, with these signs.
_MIRRORED_COLUMNS = np.array([*range(5), *(5 + 2 * p + axis for p in MIRRORED for axis in (0, 1))])
_MIRRORED_SIGNS = np.array([1, -1, 1, 1, 1] + [-1, 1] * 5)


def refine(
    levels: Sequence[Pixels], squares: Sequence[Pose], least: float = -math.inf
) -> list[Detection]:
    """A first look at each place, a `Detection.square` in the first level, that passes `least`."""
    return _detections(_answers(levels, squares, mirrored=False), squares, least)


def settle(levels: Sequence[Pixels], squares: Sequence[Pose]) -> list[Detection]:
    """A closer look: the mean answer for each face and its mirror image."""
    squares = [Pose(square.centre, square.span * _CLOSER) for square in squares]
    answers = _answers(levels, squares, mirrored=True)
    mirrored = answers[1::2].take(_MIRRORED_COLUMNS, axis=1) * _MIRRORED_SIGNS
    return _detections((answers[::2] + mirrored) / 2, squares, -math.inf)


def reconsider(levels: Sequence[Pixels], faces: Sequence[Detection]) -> list[Detection]:
    """Each face as the mean of itself and of a look at where it was placed.

    That steadies the landmarks. A doubtful face is also looked at from nearer and further.
    """
    growths = [(0,) if face.confidence >= _SURE else _GROWTHS for face in faces]
    squares = [
        f.square.moved(g, 0, 0, 0) for f, own in zip(faces, growths, strict=True) for g in own
    ]
    looks = iter(settle(levels, squares))
    return [
        _mean([face, *islice(looks, len(own))]) for face, own in zip(faces, growths, strict=True)
    ]


def _mean(looks: list[Detection]) -> Detection:
    """The confidence is that of the mean logit."""
    count = len(looks)
    for_it = math.prod(look.confidence for look in looks) ** (1 / count)
    against = math.prod(1 - look.confidence for look in looks) ** (1 / count)
    return Detection(
        for_it / (for_it + against),
        sum(look.centre for look in looks) / count,
        sum(look.size for look in looks) / count,
        reduce(np.add, (look.landmarks for look in looks)) / count,
    )


def look_around(image: Pixels, near: Pose) -> Detection:
    """Both looks at one place in a grey or RGB image. The confidence tells if a face is there."""
    patch, there = surroundings(image, near, 1.6)
    levels = octaves(coloured(patch), SIDE)
    [found] = settle(levels, [refine(levels, [there])[0].square])
    return found.shifted(near.centre - there.centre)


def _answers(levels: Sequence[Pixels], squares: Sequence[Pose], *, mirrored: bool) -> Doubles:
    def answer(batch: list[Pose]) -> Floats:
        views = [cut(levels, VIEW, square) for square in batch]
        return bundled("refiner")(with_mirrors(views) if mirrored else np.array(views))

    batches = list(batched(squares, _BATCH // (1 + mirrored)))
    rows = spread(answer, batches, threads_for(len(batches) // _BATCHES_PER_THREAD))
    return np.concatenate([np.empty((0, 15)), *rows])


def _detections(answers: Doubles, squares: Sequence[Pose], least: float) -> list[Detection]:
    # The network gives points in units of half the view.
    points = answers[:, 1:].view(complex) * (SIDE / 2 / VIEW.face.width)
    detections = []
    for square, answer, own in zip(squares, answers[:, :5].tolist(), points, strict=True):
        logit, _, _, log_width, log_height = answer
        confidence = 1 / (1 + math.exp(-logit))
        if confidence > least:
            placed = square.centre + square.span * own
            size = square.width * complex(math.exp(log_width), math.exp(log_height))
            detections.append(Detection(confidence, complex(placed[0]), size, placed[2:]))
    return detections
