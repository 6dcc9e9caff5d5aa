"""Batches and loss for the descriptor: from a poor view of a face, its vector in a good one."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from scipy.linalg import orthogonal_procrustes
from sklearn.linear_model import RidgeCV
from torch import Tensor, nn
from torch.nn import functional

from facerec.imaging import degrade
from facerec.imaging.descriptors.student import VIEW
from facerec.imaging.landmarks import PROFILE, yaw_of
from facerec.imaging.networks.runtime import bundled
from facerec.maths.distances import unit_rows
from facerec.parallel import batched
from facerec.types import Array, Floats, Pixels
from training import distortions
from training.descriptor.lessons import STORED
from training.descriptor.networks import Student
from training.head import points_turned_aside, turned_aside
from training.photos import LabelledPhoto

_BATCH, _RIVALS, _COMPARED = 128, 3072, 6000
_TEMPERATURE = 0.07
# The teacher's variances are raised to this power, so that its finer axes count too.
_WHITENING = 0.5
_FRONTAL = 0.04
# How often a face comes from each source.
_SHARES = {"blend": 0.42, "lfw": 0.11, "unlabelled": 0.19, "cfp": 0.12, "wider": 0.16}


def targets_of(lessons: Array, photos: Sequence[LabelledPhoto]) -> Floats:
    """The teacher's vectors, centred and partly whitened, and drawn towards their person's mean.

    The teacher knows profiles poorly, so theirs is nearly the mean of the person's frontal faces.
    """
    vectors, numbers = np.array(lessons["vector"]), np.array(lessons["photo"])
    yaws = np.abs(yaw_of(lessons["landmarks"]))
    usual = vectors[(numbers >= 0) & (yaws < PROFILE) & (lessons["width"] >= 44)]
    variances, axes = np.linalg.eigh(np.cov(usual.T))
    gains = (variances + 0.1 * variances.mean()) ** ((_WHITENING - 1) / 2)
    targets = unit_rows((vectors - usual.mean(axis=0)) @ (axes * gains))
    people: dict[str, list[int]] = {}
    for row in np.flatnonzero(numbers >= 0):
        if person := photos[numbers[row]].person:
            people.setdefault(person, []).append(row)
    for rows in people.values():
        is_profile = np.array(["profile" in photos[numbers[row]].name for row in rows])
        if not is_profile.all():
            mean = unit_rows(targets[rows][~is_profile].mean(axis=0, keepdims=True))
            targets[rows] = unit_rows(
                mean + np.where(is_profile, 0.1, 0.5)[:, None] * targets[rows]
            )
    return _in_bundled_basis(targets, lessons)


def _in_bundled_basis(targets: Array, lessons: Array) -> Floats:
    """Other lessons give other axes, so they are turned to those that the bundled network knows."""
    rows = np.arange(0, len(lessons), len(lessons) // _COMPARED + 1)
    views = (VIEW.cut(lessons[row]["pixels"], STORED.face) for row in rows)
    known = np.concatenate([bundled("student")(np.stack(batch)) for batch in batched(views, 8)])
    rotation, _ = orthogonal_procrustes(targets[rows], known)
    return np.asarray(targets @ rotation, np.float32)


class StudentLosses:
    def __init__(self, lessons: Array, photos: Sequence[LabelledPhoto]) -> None:
        self._lessons, self._targets = lessons, torch.from_numpy(targets_of(lessons, photos))
        numbers, self._yaws = np.array(lessons["photo"]), yaw_of(lessons["landmarks"])
        sources = np.array([photos[n].source if n >= 0 else "blend" for n in numbers])
        chances = np.array([n < 0 or not photos[n].is_held_out for n in numbers], float)
        # The teacher's vector of a small face or of an unnamed profile is doubtful.
        chances *= np.clip(lessons["width"] / 50, 0, 1) ** 2
        chances *= np.where(np.abs(self._yaws) < PROFILE, 1, np.where(sources == "cfp", 2, 0.4))
        for source in set(sources):
            chances[sources == source] *= _SHARES[source] / chances[sources == source].sum()
        self._cumulative = np.cumsum(chances / chances.sum())

    def __call__(self, network: nn.Module, random: np.random.Generator) -> dict[str, Tensor]:
        rows = np.searchsorted(self._cumulative[:-1], random.random(_BATCH + _RIVALS))
        views = np.stack([self.example(row, random) for row in rows[:_BATCH]])
        found, rivals = network(torch.from_numpy(views)), self._targets[rows]
        wanted = rivals[:_BATCH]
        # The student is to find the same faces alike as the teacher does.
        likeness = (wanted @ rivals.T).float() / _TEMPERATURE
        guesses = (functional.normalize(found) @ rivals.T).float() / _TEMPERATURE
        return {
            "distance": (found - wanted).square().sum(1).mean(),
            "ranking": 0.08 * functional.cross_entropy(guesses, likeness.softmax(1)),
        }

    def example(self, row: int, random: np.random.Generator) -> Pixels:
        lesson, face = self._lessons[row], STORED.face
        image, points = lesson["pixels"], face.centre + face.span * lesson["landmarks"]
        turn, disguise, framing, blur = random.random(4)
        if abs(self._yaws[row]) < _FRONTAL and turn < 0.22:
            yaw = int(random.integers(10, 75))
            image, points = (
                turned_aside(image, STORED, yaw),
                points_turned_aside(points, STORED, yaw),
            )
        if disguise < 0.14:
            image = degrade.with_glasses(image, points, random, dark=disguise < 0.08)
        elif disguise < 0.19:
            image = distortions.occluded(image, face.centre, 0.7 * face.width, random)
        if framing < 0.12:
            reach = face.width * (0.36 + 0.42j)
            image = degrade.cut_off(image, face.centre + 0.05j * face.width, reach, random)
        looseness = 2 if abs(self._yaws[row]) > PROFILE else 1
        image = VIEW.cut(
            image, face.moved(*random.normal(0, (0.035, 0.04, 0.015, 0.015)) * looseness)
        )
        # So that it learns to be unsure, too.
        if blur < 0.05:
            image = cv2.GaussianBlur(image, (0, 0), random.uniform(1.8, 6))
        elif blur < 0.1:
            image = _shaken(image, random)
        image = degrade.degraded(image, random, 0.7)
        return image[:, ::-1] if random.random() < 0.5 else image

    def fit_head(self, network: Student, random: np.random.Generator) -> None:
        """Make the last layer the best linear map from what the others give to the targets."""
        rows = np.searchsorted(self._cumulative[:-1], random.random(_COMPARED))
        head, network.head = network.head, nn.Identity()
        with torch.no_grad():
            views = (self.example(row, random) for row in rows)
            found = torch.cat([network(torch.tensor(np.stack(b))) for b in batched(views, 16)])
        fitted = RidgeCV(np.logspace(-3, 3, 7)).fit(found, self._targets[rows])
        head.weight.data.copy_(torch.tensor(fitted.coef_))
        head.bias.data.copy_(torch.tensor(fitted.intercept_))
        network.head = head


def _shaken(image: Pixels, random: np.random.Generator) -> Pixels:
    """Blurred along a line, as by a movement."""
    along = np.linspace(-1, 1, 32) * random.uniform(1.5, 6) * np.exp(1j * random.uniform(0, np.pi))
    kernel, _, _ = np.histogram2d(along.real, along.imag, np.arange(-6.5, 7))
    return cv2.filter2D(image, -1, kernel / kernel.sum())
