"""The bundled descriptor network, which was taught to give the vectors of dlib's."""

from collections.abc import Sequence

import numpy as np

from facerec.imaging.geometry import CROP, Frame, Pose, with_mirrors
from facerec.imaging.networks.runtime import bundled
from facerec.imaging.pyramid import cut
from facerec.parallel import batched
from facerec.types import Floats, Pixels

# What dlib's network sees, at half the size.
VIEW = Frame((75, 75), Pose(37.5 + 30.5j, 73.5))
DIMENSIONS = 128
# More faces at a time overflow the processor's cache.
_BATCH = 4


def student_vectors(crops: Sequence[Pixels]) -> Floats:
    """`(len(crops), 128)` for aligned RGB crops: the mean over each and its mirror image.

    The network gives what it expects a unit vector to be, so the less it can make out of a face,
    the shorter is its answer.
    """
    views = (cut([crop], VIEW, CROP.face) for crop in crops)
    rows = [bundled("student")(with_mirrors(batch)) for batch in batched(views, _BATCH)]
    return np.asarray(np.concatenate(rows).reshape(len(crops), 2, -1).mean(axis=1))
