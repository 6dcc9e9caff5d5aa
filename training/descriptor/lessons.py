"""Aligned faces with the teacher's vector for each: the real ones, and many blends of them.

python -m training.descriptor.lessons WORK

Some 25,000 real faces are soon learned by heart. A blend of two, reshaped, is nobody's face, and
the teacher's answer for it shows how the vector follows from the features.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import cv2
import numpy as np
import torch
from tqdm import tqdm

from facerec.imaging.descriptors.dlib import CHIP
from facerec.imaging.descriptors.student import DIMENSIONS, VIEW
from facerec.imaging.geometry import CROP, Frame
from facerec.imaging.landmarks import MIRRORED, Points, pose_of, yaw_of
from facerec.imaging.pyramid import cut
from facerec.parallel import batched
from facerec.types import Array, Pixels
from training import distortions, photos
from training.descriptor.networks import Teacher
from training.photos import LabelledPhoto

_MARGIN = 8
# The student's view, with room for it to be moved about.
STORED = Frame((VIEW.size[0] + 2 * _MARGIN,) * 2, VIEW.face.shifted(_MARGIN * (1 + 1j)))
# `photo` is -1 for a blend. `landmarks` are in the face's own coordinates, and `width` is that of
# its box in the photo.
LESSON = np.dtype(
    [
        ("photo", "i4"),
        ("width", "f4"),
        ("landmarks", "c8", 5),
        ("vector", "f4", DIMENSIONS),
        ("pixels", "u1", (*STORED.size, 3)),
    ]
)
_NARROWEST_FACE, _NARROWEST_BLENDED = 28, 44
_BATCH = 16

Face = tuple[int, float, Points, Pixels]  # the first three of LESSON, and the crop


def real_faces(everything: Sequence[LabelledPhoto]) -> Iterator[Face]:
    for number, photo in enumerate(everything):
        for face in photo.faces if photo.source == "wider" else photo.faces[:1]:
            if face["size"].real >= _NARROWEST_FACE and not np.isnan(face["landmarks"][0]):
                pose = pose_of(face["landmarks"])
                own = (face["landmarks"] - pose.centre) / pose.span
                yield number, face["size"].real, own, cut(photo.levels, CROP, pose)


def blends(faces: Sequence[Face], chances: Array, count: int) -> Iterator[Face]:
    """Each is of two faces that are turned equally far."""
    yaws = np.array([yaw_of(face[2]) for face in faces])
    order = np.argsort(np.abs(yaws))
    cumulative = np.cumsum(chances[order] / chances.sum())

    def turned_right(share: float) -> tuple[Points, Pixels]:
        index = order[np.searchsorted(cumulative[:-1], share)]
        _, _, own, crop = faces[index]
        return (own, crop) if yaws[index] >= 0 else (-own[MIRRORED].conj(), crop[:, ::-1].copy())

    for number in range(count):
        random = np.random.default_rng(number)
        share = random.random()
        first, second = turned_right(share), turned_right(abs(share + random.normal(0, 0.04)))
        own, crop = _blend(first, second, random)
        crop, points = distortions.reshaped(crop, _in_crop(own), random, symmetric=True)
        pose = pose_of(points)
        yield -1, _NARROWEST_BLENDED, (points - pose.centre) / pose.span, CROP.cut(crop, pose)


def _blend(
    first: tuple[Points, Pixels], second: tuple[Points, Pixels], random: np.random.Generator
) -> tuple[Points, Pixels]:
    """The first face, with the second's features mixed in more at some heights than at others."""
    (own, crop), (other_own, other) = first, second
    matrix = np.linalg.lstsq(np.c_[_pairs(other_own), np.ones(5)], _pairs(own), rcond=None)[0].T
    # The landmarks of a profile lie too near one line to fix a stretch.
    if abs(yaw_of(own)) < 0.12:
        other = cv2.warpAffine(other, matrix, CROP.size, borderMode=cv2.BORDER_REPLICATE)
    middle = np.s_[44:100, 44:84]
    gains = (np.array(cv2.mean(crop[middle])) + 8) / (np.array(cv2.mean(other[middle])) + 8)
    other = cv2.multiply(other, tuple(gains))
    heights = 1 / (1 + np.exp(-random.normal(0, random.uniform(1, 5), (5, 1))))
    share = cv2.resize(heights, CROP.size).astype(np.float32) * _OVAL
    return own, cv2.blendLinear(crop, other, 1 - share, share)


def _in_crop(own: Points) -> Points:
    return CROP.face.centre + CROP.face.span * own


def _pairs(own: Points) -> Array:
    return np.stack([_in_crop(own).real, _in_crop(own).imag], axis=1) - 0.5


_OVAL = cv2.GaussianBlur(
    cv2.ellipse(np.zeros(CROP.size, np.float32), ((64, 68), (70, 92), 0), 1, -1), (0, 0), 4
)


def teach(teacher: Teacher, faces: Iterator[Face], lessons: Array, mirrored_too: bool) -> None:
    for start, batch in zip(range(0, len(lessons), _BATCH), batched(faces, _BATCH), strict=True):
        chips = np.stack([CHIP.cut(face[3], CROP.face) for face in batch])
        vectors = teacher(chips)
        if mirrored_too:
            vectors = (vectors + teacher(chips[:, :, ::-1])) / 2
        for place, (*labels, crop), vector in zip(
            range(start, len(lessons)), batch, vectors, strict=False
        ):
            lessons[place] = *labels, vector, cut([crop], STORED, CROP.face)


@click.command(help=__doc__)
@click.argument("work", type=click.Path(exists=True, path_type=Path))
@click.option("--blends", "count", default=120_000, show_default=True)
def main(work: Path, count: int) -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    everything, teacher = photos.load(work), Teacher()
    faces = list(real_faces(everything))
    lessons = np.lib.format.open_memmap(work / "lessons.npy", "w+", LESSON, (len(faces) + count,))
    teach(teacher, tqdm(faces, "real", mininterval=20), lessons[: len(faces)], True)
    faces = [f for f in faces if f[1] >= _NARROWEST_BLENDED and not everything[f[0]].is_held_out]
    # WIDER's are the most varied people, and the only children.
    chances = np.array([2 if everything[face[0]].source == "wider" else 1 for face in faces])
    blended = tqdm(blends(faces, chances, count), "blends", count, mininterval=20)
    teach(teacher, blended, lessons[len(lessons) - count :], False)


if __name__ == "__main__":
    main()
