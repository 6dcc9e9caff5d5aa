"""Model-label the landmarks of every training face, with a network that learns CFP's.

python -m training.landmarks WORK --data FOLDER

YuNet's landmarks will not do: they follow a third of a head's tilt. CFP marks one half of each
face, and the other is taken to mirror it. Heat maps carry over from so few faces to any others
better than the refiner's regression would.
"""

import cmath
import csv
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from facerec.imaging import degrade
from facerec.imaging.geometry import Frame, Pose
from facerec.imaging.landmarks import MIRRORED, Points, pose_of
from facerec.imaging.pyramid import cut
from facerec.parallel import batched
from facerec.types import Pixels
from training import distortions, loop, photos
from training.head import points_turned_aside, turned_aside
from training.labels import UNKNOWN, extent
from training.layers import Block, Standardise
from training.photos import LabelledPhoto

_SIDE, _CELL, _BATCH = 64, 4, 64
_VIEW = Frame.centred(_SIDE, _SIDE, 48)
_UPRIGHT = Frame.centred(112, 112, 60)
_NARROWEST_FACE = 18
# A pose is about this much wider than the square with the area of the face's box.
_SPAN_PER_EXTENT = 1.05
# The views may disagree about a landmark by this share of the face's size.
_LARGEST_SPREAD = 0.025


class Marker(nn.Module):
    """A heat map for each landmark, as log probabilities over the cells."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            Standardise(), Block(3, 16, 2, 4), Block(16, 48, 2), Block(48, 48)
        )
        self.coarse = nn.Sequential(
            Block(48, 64, 2),
            *(Block(64, 64) for _ in range(3)),
            Block(64, 48),
            nn.Upsample(None, 2),
        )
        self.head = nn.Sequential(Block(48, 48), nn.Conv2d(48, 5, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        fine = self.fine(pixels)
        return self.head(fine + self.coarse(fine)).float().flatten(2).log_softmax(2)


_ALONG = torch.arange(_CELL / 2, _SIDE, _CELL)
_CELLS = torch.cartesian_prod(_ALONG, _ALONG).flip(1)


def _places(maps: Tensor) -> Tensor:
    return (maps.exp()[..., None] * _CELLS).sum(2)


def cfp_landmarks(path: Path) -> dict[str, Points]:
    """Five landmarks from CFP's thirty, by photo. Those on the unmarked half are estimates."""
    with path.open(newline="") as stream:
        _, *rows = csv.reader(stream)
    marked = {}
    for name, *numbers in rows:
        points = np.array(numbers, np.float64).view(np.complex128)
        near = np.array([points[12:18].mean(), points[25]])
        middle = np.array([points[18], points[[27, 29]].mean()])
        if "profile" in name:
            # The hidden eye and mouth corner are put halfway to the outline.
            far = near + 0.55 * (middle - near).real
        else:
            axis = np.diff(middle) / np.abs(np.diff(middle))
            far = middle + axis * ((near - middle) / axis).conj()
        five = np.array([near[0], far[0], points[21], near[1], far[1]])
        is_left = points[0].real < points[21].real
        marked[name.removeprefix("train/")] = five if is_left else five[MIRRORED]
    return marked


class MarkerLosses:
    def __init__(self, portraits: Sequence[LabelledPhoto], marked: dict[str, Points]) -> None:
        self._examples = [(photo, marked[photo.name]) for photo in portraits]

    def __call__(self, network: nn.Module, random: np.random.Generator) -> dict[str, Tensor]:
        views, points = zip(*(self.example(random) for _ in range(_BATCH)), strict=True)
        maps = network(torch.from_numpy(np.stack(views)))
        wanted = torch.view_as_real(torch.from_numpy(np.array(points, np.complex64)))
        blobs = (-(wanted[:, :, None] - _CELLS).square().sum(3) / (2 * 2.5**2)).softmax(2)
        return {
            "maps": -(blobs * maps).sum(2).mean(),
            "places": (_places(maps) - wanted).norm(dim=2).mean(),
        }

    def example(self, random: np.random.Generator) -> tuple[Pixels, Points]:
        photo, points = self._examples[random.integers(len(self._examples))]
        pose, is_frontal = pose_of(points), "frontal" in photo.name
        image = cut(photo.levels, _UPRIGHT, pose)
        points = _UPRIGHT.face.centre + _UPRIGHT.face.span * (points - pose.centre) / pose.span
        if random.random() < 0.5:
            image, points = _mirrored(image, points)
        # CFP has no faces between frontal and profile.
        if is_frontal and random.random() < 0.5:
            yaw = int(random.integers(8, 55))
            image = turned_aside(image, _UPRIGHT, yaw)
            points = points_turned_aside(points, _UPRIGHT, yaw)
        image, points = distortions.reshaped(image, points, random)
        if (kind := random.random()) < 0.15:
            image = degrade.with_glasses(image, points, random, dark=kind < 0.07)
        elif kind < 0.3:
            image = distortions.occluded(image, _UPRIGHT.face.centre, 50, random)
        seen = _UPRIGHT.face.moved(*random.normal((0, 0, 0, 0.03), (0.15, 0.3, 0.09, 0.07)))
        image = degrade.degraded(_VIEW.cut(image, seen), random, 1.5)
        points = _VIEW.face.centre + _VIEW.face.span * (points - seen.centre) / seen.span
        if random.random() < 0.5:
            image, points = _mirrored(image, points)
        return image, points


def _mirrored(image: Pixels, points: Points) -> tuple[Pixels, Points]:
    return image[:, ::-1].copy(), image.shape[1] - points[MIRRORED].conj()


@torch.no_grad()
def marked(network: nn.Module, places: Sequence[tuple[list[Pixels], Pose]]) -> Points:
    """The landmarks of the face near each pose, or NaN where the views do not agree on them."""

    def look(poses: list[Pose], mirrored: bool) -> Points:
        views = np.stack([cut(at[0], _VIEW, pose) for at, pose in zip(places, poses, strict=True)])
        with loop.quick_arithmetic():
            maps = network(torch.from_numpy(views[:, :, ::-1].copy() if mirrored else views))
        points = torch.view_as_complex(_places(maps)).numpy() - _VIEW.face.centre
        points = (-points[:, MIRRORED].conj() if mirrored else points) / _VIEW.face.span
        return np.array([p.centre + p.span * row for p, row in zip(poses, points, strict=True)])

    given = [pose for _, pose in places]
    # The size stays the box's, as a first look that fails may make it anything.
    poses = [
        Pose(found.centre, cmath.rect(box.width, cmath.phase(found.span)))
        for box, found in zip(given, map(pose_of, look(given, False)), strict=True)
    ]
    answers = np.array(
        [
            look([pose.moved(growth, turn, 0, 0.03) for pose in poses], turn * growth > 0)
            for growth in (-0.08, 0.08)
            for turn in (-0.1, 0.1)
        ]
    )
    sizes = np.array([pose.width for pose in given])
    is_steady = answers.std(axis=0).mean(axis=1) < _LARGEST_SPREAD * sizes
    return np.where(is_steady[:, None], answers.mean(axis=0), UNKNOWN)


@click.command(help=__doc__)
@click.argument("work", type=click.Path(exists=True, path_type=Path))
@click.option("--data", type=click.Path(path_type=Path), required=True, envvar="FACEREC_DATA")
@click.option("--steps", default=3000, show_default=True)
def main(work: Path, data: Path, steps: int) -> None:
    everything = photos.load(work)
    portraits = [photo for photo in everything if photo.source == "cfp" and not photo.is_held_out]
    torch.manual_seed(0)
    network, losses = Marker(), MarkerLosses(portraits, cfp_landmarks(data / "cfp/landmarks.csv"))
    loop.train(network, losses, work / "marker.pt", steps, 6e-3)
    network.eval()
    faces = [(photo, face) for photo in everything for face in photo.faces]
    for _, face in faces:
        face["landmarks"] = UNKNOWN
    faces = [
        (p, face) for p, face in faces if face["certain"] and face["size"].real >= _NARROWEST_FACE
    ]
    for batch in batched(tqdm(faces, mininterval=10), _BATCH):
        places = [
            (
                photo.levels,
                Pose(complex(face["centre"]), _SPAN_PER_EXTENT * float(extent(face["size"]))),
            )
            for photo, face in batch
        ]
        for (_, face), points in zip(batch, marked(network, places), strict=True):
            face["landmarks"] = points
    photos.save_faces(work, everything)


if __name__ == "__main__":
    main()
