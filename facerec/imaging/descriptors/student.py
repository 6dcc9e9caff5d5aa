"""The bundled descriptor network, which was taught to give the vectors of dlib's."""

from collections.abc import Sequence

import numpy as np

from facerec.imaging.geometry import CROP, Frame, Pose
from facerec.imaging.networks.runtime import bundled
from facerec.imaging.pyramid import cut
from facerec.parallel import batched
from facerec.types import Floats, Pixels

VIEW = Frame((64, 64), Pose(32 + 29.5j, 60))
DIMENSIONS = 128
# More faces at a time overflow the processor's cache.
_BATCH = 4


def student_vectors(crops: Sequence[Pixels]) -> Floats:
    """`(len(crops), 128)` for aligned RGB crops: the mean over each and its mirror image.

    The network gives what it expects a unit vector to be, so the less it can make out of a face,
    the shorter is its answer.
    """
    rows = []
    for batch in batched(crops, _BATCH):
        views = np.stack([cut([crop], VIEW, CROP.face) for crop in batch])
        both = bundled("student")(np.concatenate([views, views[:, :, ::-1]]))
        rows.append(both.reshape(2, len(batch), -1).mean(axis=0))
    return np.concatenate(rows)
