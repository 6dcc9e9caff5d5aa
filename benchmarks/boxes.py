"""Score found boxes against labelled ones, as WIDER FACE's photos are scored here."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from facerec.types import Array

_LEAST_OVERLAP = 0.3


class Tally(NamedTuple):
    """The shares found of the faces from 40 pixels wide and of 20 to 40, and the false faces."""

    large: float
    small: float
    false: int


def overlaps(found: Array, labelled: Array) -> Array:
    """Intersection over union of boxes (x, y, width, height), as (found, labelled)."""
    first, second = found[:, None], labelled[None]
    ends = np.minimum(first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:])
    shared = np.maximum(ends - np.maximum(first[..., :2], second[..., :2]), 0).prod(axis=2)
    areas = first[..., 2:].prod(axis=2) + second[..., 2:].prod(axis=2)
    return shared / np.maximum(areas - shared, 1e-9)


def tally(photos: Iterable[tuple[Sequence[Sequence[float]], Array, Array]]) -> Tally:
    """From each photo's found boxes, labelled boxes, and which of the labels count.

    A box finds one face at most, and is false if it overlaps no label of any kind.
    """
    widths, hits, false = [], [], 0
    for boxes, labelled, counts in photos:
        table = overlaps(np.array(boxes, float).reshape(-1, 4), labelled)
        false += int((table.max(axis=1, initial=0) < _LEAST_OVERLAP).sum())
        is_found = np.zeros(len(labelled), bool)
        while table.max(initial=0) >= _LEAST_OVERLAP:
            box, face = np.unravel_index(table.argmax(), table.shape)
            is_found[face], table[box], table[:, face] = True, 0, 0
        widths += labelled[counts, 2].tolist()
        hits += is_found[counts].tolist()
    width, hit = np.array(widths), np.array(hits)
    return Tally(hit[width >= 40].mean(), hit[(width >= 20) & (width < 40)].mean(), false)
