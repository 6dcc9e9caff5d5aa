"""Batches and loss for the refiner, whose negatives are the proposer's own mistakes."""

import cmath
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from facerec.imaging import degrade
from facerec.imaging.detectors.proposer import propose
from facerec.imaging.detectors.refiner import SIDE, VIEW
from facerec.imaging.geometry import Pose
from facerec.imaging.pyramid import octaves
from facerec.types import Floats, Pixels
from training.labels import extent
from training.photos import LabelledPhoto
from training.views import Faces, disguised, log_uniform, tilt_of, view

# A place without a face: the photo's number, and the pose that was proposed there.
MISTAKE = np.dtype([("photo", "i4"), ("centre", "c8"), ("span", "c8")])

_FACES, _MISTAKES, _WRONG_VIEWS = 64, 56, 8
_LEAST_PROPOSAL = 0.18
# There are few photos of animals, so each is searched at many sizes and tilts.
_SEARCHES = {"wider": 2, "nobody": 40}
_STEPS_BETWEEN_WEIGHINGS = 50


def mistakes(
    photos: Sequence[LabelledPhoto], proposer: Callable[[Pixels], Floats]
) -> Iterator[tuple[int, complex, complex]]:
    """Rows of MISTAKE, from views of each photo at random sizes and tilts."""
    for number, photo in enumerate(photos):
        random = np.random.default_rng(number)
        size = complex(*photo.levels[0].shape[1::-1])
        for _ in range(_SEARCHES.get(photo.source, 0)):
            step = cmath.rect(log_uniform(random, 0.9, 1.8), random.normal(0, 0.15))
            side = min(round(max(size.real, size.imag) / abs(step)), 1200)
            pixels, _ = view(photo, side, size / 2, step, mirrored=False)
            for place in propose(proposer, octaves(pixels, 16), _LEAST_PROPOSAL):
                centre = size / 2 + step * (place.centre - side * (0.5 + 0.5j))
                pose = Pose(centre, step * place.span)
                is_inside = 0 < centre.real < size.real and 0 < centre.imag < size.imag
                if is_inside and not _is_near_a_face(pose, photo.faces):
                    yield number, pose.centre, pose.span


def _is_near_a_face(pose: Pose, faces: np.ndarray) -> bool:
    sizes = extent(faces["size"])
    is_alike = np.abs(np.log(sizes / pose.width)) < 0.9
    distances = np.abs(faces["centre"] - pose.centre)
    return bool((is_alike & (distances < 0.6 * np.maximum(sizes, pose.width))).any())


class RefinerLosses:
    def __init__(self, photos: Sequence[LabelledPhoto], mistakes: np.ndarray) -> None:
        self._photos, self._faces, self._mistakes = photos, Faces(photos), mistakes
        # A mistake is drawn the more often, the more it has lately fooled the refiner.
        self._hardness = np.full(len(mistakes), 0.3)
        self._steps = 0

    def __call__(self, network: nn.Module, random: np.random.Generator) -> dict[str, Tensor]:
        if self._steps % _STEPS_BETWEEN_WEIGHINGS == 0:
            self._cumulative = np.cumsum(self._hardness + 0.02)
        self._steps += 1
        drawn = np.searchsorted(self._cumulative, random.random(_MISTAKES) * self._cumulative[-1])
        views, targets = zip(*(self.face(random) for _ in range(_FACES)), strict=True)
        views += tuple(self.mistake(self._mistakes[index], random) for index in drawn)
        views += tuple(self.face(random, is_wrong=True)[0] for _ in range(_WRONG_VIEWS))
        output = network(torch.from_numpy(np.stack(views)))

        fooled = output[_FACES : _FACES + _MISTAKES, 0].detach().sigmoid().numpy()
        self._hardness[drawn] = 0.3 * self._hardness[drawn] + 0.7 * np.minimum(fooled, 0.5)
        labels = (torch.arange(len(views)) < _FACES).float()
        wanted, found = torch.from_numpy(np.stack(targets)), output[:_FACES, 1:]
        is_marked = ~wanted[:, 4].isnan()
        return {
            "score": functional.binary_cross_entropy_with_logits(output[:, 0], labels),
            "box": 2 * functional.smooth_l1_loss(found[:, :4], wanted[:, :4], beta=0.02),
            "landmarks": 8
            * functional.smooth_l1_loss(found[is_marked, 4:], wanted[is_marked, 4:], beta=0.005),
        }

    def face(self, random: np.random.Generator, is_wrong: bool = False) -> tuple[Pixels, Floats]:
        """A view of a face, and its box and landmarks there, in units of half the view.

        A wrong view shows it on its side or its head, which must score below the right one.
        """
        photo, index = self._faces.draw(random)
        face, looseness = photo.faces[index], random.uniform(0.3, 1.3)
        turn = np.clip(random.normal(0, 0.25 * looseness), -0.9, 0.9)
        if is_wrong:
            turn = random.uniform(1.4, math.pi) * random.choice([-1, 1])
        # The proposer knows quarter turns alone; a second look follows the face's tilt.
        tilt = tilt_of(face)
        turn += tilt if is_wrong or abs(tilt) > 0.7 or random.random() < 0.6 else 0
        side = float(extent(face["size"]))
        shown = 1.08 * VIEW.face.width * math.exp(random.normal(0, 0.17 * looseness))
        centre = complex(face["centre"]) + side * complex(*random.normal(0, 0.09 * looseness, 2))
        step = cmath.rect(side / shown, turn)
        pixels, faces = view(photo, SIDE, centre, step, random.random() < 0.5)
        face = faces[index]
        pixels = _worsened(
            disguised(pixels, face, random), face["centre"], shown, random, side > 28
        )
        points = np.array([face["centre"], *face["landmarks"]]) * 2 / SIDE - (1 + 1j)
        size = np.log(np.array([face["size"].real, face["size"].imag]) / VIEW.face.width)
        numbers = points.astype(np.complex64).view(np.float32)
        return pixels, np.concatenate([numbers[:2], size, numbers[2:]], dtype=np.float32)

    def mistake(self, place: np.void, random: np.random.Generator) -> Pixels:
        pose = Pose(complex(place["centre"]), complex(place["span"]))
        pose = pose.moved(*random.normal((-0.07, 0, 0, 0), (0.12, 0.15, 0.06, 0.06)))
        step, shown = pose.span / VIEW.face.width, VIEW.face.width
        pixels, _ = view(
            self._photos[place["photo"]], SIDE, pose.centre, step, random.random() < 0.5
        )
        return _worsened(pixels, VIEW.face.centre, shown, random, pose.width > 28)


def _worsened(
    pixels: Pixels, centre: complex, side: float, random: np.random.Generator, is_large: bool
) -> Pixels:
    """Faces and mistakes are treated alike, so that the treatment gives nothing away."""
    if is_large and random.random() < 0.15:
        pixels = degrade.cut_off(pixels, centre, side * (0.47 + 0.47j), random)
    return degrade.degraded(pixels, random, 0.9 if is_large else 0.3)
