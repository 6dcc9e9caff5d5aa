"""Boxes for the training photos: WIDER FACE's own, and for portraits model-labelled ones."""

import math
from pathlib import Path

import cv2
import numpy as np
from scipy.io import loadmat

from facerec.imaging.geometry import Frame, Pose
from facerec.imaging.pyramid import cut
from facerec.types import Array, Pixels

# A row for each labelled face. `size` is width + i height, and `landmarks` are NaN if unknown.
# A face that is not `certain` is neither sought nor counted as a mistake.
FACE = np.dtype([("centre", "c8"), ("size", "c8"), ("landmarks", "c8", 5), ("certain", "?")])
UNKNOWN = complex(math.nan, math.nan)

_VIEW = Frame.centred(128, 128, 102)
_DOUBTFUL_SCORE, _LIKELY_SCORE, _SURE_SCORE = 0.3, 0.7, 0.8


def extent(size: complex | Array) -> Array:
    """The side of the square with a box's area."""
    return np.sqrt(np.real(size) * np.imag(size))


def faces_in(boxes: Array, certain: Array) -> Array:
    """Rows of FACE from rows of x, y, width and height."""
    corners, sizes = boxes.astype(np.float64, order="C").view(np.complex128).T
    faces = np.zeros(len(boxes), FACE)
    faces["centre"], faces["size"] = corners + sizes / 2, sizes
    faces["landmarks"], faces["certain"] = UNKNOWN, certain
    return faces[(sizes.real > 0) & (sizes.imag > 0)]


def wider_faces(path: Path) -> dict[str, Array]:
    """The faces in each photo of `wider_face_train.mat`, by the stem of its file."""
    table = loadmat(path)
    columns = (table[name][:, 0] for name in ("file_list", "face_bbx_list", "invalid_label_list"))
    return {
        str(name[0]): faces_in(boxes, invalid[:, 0] == 0)
        for event in zip(*columns, strict=True)
        for name, boxes, invalid in zip(*(column[:, 0] for column in event), strict=True)
    }


class Labeller:
    """Model-labels boxes, with YuNet."""

    def __init__(self, yunet: Path) -> None:
        self._network = cv2.FaceDetectorYN.create(str(yunet), "", _VIEW.size, _DOUBTFUL_SCORE)

    def portrait(self, levels: list[Pixels]) -> Array:
        """The faces in a photo that one face nearly fills, with that one first."""
        height, width = levels[0].shape[:2]
        whole = Pose(complex(width, height) / 2, max(width, height))
        rows, step = self._rows(cut(levels, _VIEW, whole)), whole.span / _VIEW.face.span
        faces = faces_in(rows[:, :4], rows[:, 14] >= _SURE_SCORE)
        offsets = step * (faces["centre"] - _VIEW.face.centre)
        faces["centre"], faces["size"] = whole.centre + offsets, step * faces["size"]
        return faces[np.argsort(np.abs(offsets) / extent(faces["size"]))]

    def completed(self, image: Pixels, faces: Array) -> Array:
        """With the likely faces that the labels lack, lest they be taught as hard mistakes."""
        rows = self._rows(image)
        likely = faces_in(rows[rows[:, 14] >= _LIKELY_SCORE, :4], np.False_)
        gaps = np.abs(likely["centre"][:, None] - faces["centre"]).min(axis=1, initial=np.inf)
        return np.concatenate([faces, likely[gaps > 0.4 * extent(likely["size"])]])

    def _rows(self, image: Pixels) -> Array:
        self._network.setInputSize(image.shape[1::-1])
        _, rows = self._network.detect(image[..., ::-1].copy())
        return np.empty((0, 15)) if rows is None else rows
