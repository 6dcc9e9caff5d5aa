"""Batches and loss for the proposer."""

import cmath
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from facerec.imaging import degrade
from facerec.imaging.detectors.proposer import STRIDE, USUAL_SIZE
from facerec.types import Pixels
from training.labels import extent
from training.photos import LabelledPhoto
from training.views import Faces, disguised, log_uniform, tilt_of, view

_SIDE, _BATCH = 96, 64
# The sizes that one octave has to find, and those that it may: its neighbours see to the rest.
_SOUGHT, _TOLERATED = (17, 50), 75
_ALONG = np.arange(STRIDE / 2, _SIDE, STRIDE)
_CELLS = (_ALONG + 1j * _ALONG[:, None]).ravel()


class ProposerLosses:
    def __init__(self, photos: Sequence[LabelledPhoto]) -> None:
        self._faces = Faces(photos)
        self._scenes = [photo for photo in photos if photo.source == "wider"]
        self._nobody = [photo for photo in photos if photo.source == "nobody"]

    def __call__(self, network: nn.Module, random: np.random.Generator) -> dict[str, Tensor]:
        patches, targets = zip(*(self.example(random) for _ in range(_BATCH)), strict=True)
        output = network(torch.from_numpy(np.stack(patches))).flatten(2).mT
        wanted = torch.from_numpy(np.stack(targets))
        is_face, counts = wanted[..., 0] == 1, wanted[..., 0] >= 0
        logits, labels = output[..., 0][counts], wanted[..., 0][counts]
        errors = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
        # Focal weights, since nearly all cells are plain background.
        errors = errors * (logits.sigmoid() - labels).abs()
        found, true = output[is_face], wanted[is_face]
        return {
            "score": 2 * errors.sum() / is_face.sum(),
            "box": 2 * functional.smooth_l1_loss(found[:, 1:4], true[:, 1:4], beta=0.05),
            "turn": 0.3 * functional.cross_entropy(found[:, 4:], true[:, 4].long()),
        }

    def example(self, random: np.random.Generator) -> tuple[Pixels, np.ndarray]:
        kind, mirrored = random.random(), random.random() < 0.5
        turn = random.normal(0, 0.35 if random.random() < 0.25 else 0.08)
        turn += math.pi / 2 * random.integers(1, 4) * (random.random() < 0.25)
        if kind < 0.68:
            photo, index = self._faces.draw(random)
            face = photo.faces[index]
            scale = max(float(extent(face["size"])) / log_uniform(random, *_SOUGHT), 0.75)
            step = cmath.rect(scale, turn)
            centre = complex(face["centre"]) + step * complex(*random.uniform(-40, 40, 2))
            pixels, faces = view(photo, _SIDE, centre, step, mirrored)
            pixels = disguised(pixels, faces[index], random)
            if len(faces) == 1 and random.random() < 0.25:
                reach = extent(faces[0]["size"]) * (0.52 + 0.52j)
                pixels = degrade.cut_off(pixels, faces[0]["centre"], reach, random)
        else:
            pool = self._scenes if kind < 0.95 else self._nobody
            photo = pool[random.integers(len(pool))]
            height, width = photo.levels[0].shape[:2]
            centre = complex(*random.uniform(0.05, 0.95, 2) * (width, height))
            step = cmath.rect(log_uniform(random, 0.8, max(width, height) / _SIDE), turn)
            pixels, faces = view(photo, _SIDE, centre, step, mirrored)
        return degrade.degraded(pixels, random, 0.6), _targets(faces, turn if mirrored else -turn)


def _targets(faces: np.ndarray, turn: float) -> np.ndarray:
    """For each cell: 1, 0, or -1 if it does not count; the offset, log size and quarter turn."""
    targets = np.zeros((len(_CELLS), 5), np.float32)
    sizes = extent(faces["size"])
    is_near = np.abs(faces["centre"] - _SIDE * (0.5 + 0.5j)) < 0.75 * _SIDE
    faces, sizes = (rows[is_near & (sizes < _TOLERATED) & (sizes > 8)] for rows in (faces, sizes))
    if not len(faces):
        return targets
    offsets = faces["centre"] - _CELLS[:, None]
    distances = np.abs(offsets)
    targets[(distances < np.maximum(0.4 * sizes, STRIDE)).any(axis=1), 0] = -1
    is_sought = faces["certain"] & (sizes >= _SOUGHT[0]) & (sizes <= _SOUGHT[1])
    # The second bound is half a cell's diagonal, so that every face has a cell.
    claims = (distances < np.maximum(0.2 * sizes, 5.7)) & is_sought
    for index in np.flatnonzero(claims.any(axis=0)):
        cells, face = claims[:, index], faces[index]
        tilt = turn if np.isnan(face["landmarks"][0]) else tilt_of(face)
        targets[cells] = 1, 0, 0, math.log(sizes[index] / USUAL_SIZE), round(2 * tilt / math.pi) % 4
        shifts = offsets[cells, index] / USUAL_SIZE
        targets[cells, 1], targets[cells, 2] = shifts.real, shifts.imag
    return targets
