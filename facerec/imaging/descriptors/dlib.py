"""dlib's face descriptor."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facerec.imaging.geometry import CROP, Frame, Pose
from facerec.imaging.networks import weights
from facerec.imaging.networks.loading import once
from facerec.imaging.networks.resnet import CHIP_SIZE, ResNet
from facerec.parallel import batched
from facerec.types import Floats, NetworkFolder, Pixels

# The face as the network was trained to see it. LFW's training people scored best at this size.
CHIP = Frame((CHIP_SIZE, CHIP_SIZE), Pose(75 + 61j, 147))
# More images at a time overflow the processor's cache.
_BATCH = 4


@dataclass(frozen=True)
class DlibDescriptor:
    """What `face_recognition` calls an encoding, averaged over a face and its mirror image."""

    models: NetworkFolder = None
    name = "dlib"

    def describe(self, crops: Sequence[Pixels]) -> Floats:
        """Return `(len(crops), 128)` for aligned crops."""
        network = _network(self.models)
        chips = (CHIP.cut(crop, CROP.face) for crop in crops)
        views = (view for chip in chips for view in (chip, chip[:, ::-1]))
        rows = [network.run(np.stack(batch)) for batch in batched(views, _BATCH)]
        return np.asarray(np.concatenate(rows).reshape(len(crops), 2, -1).mean(axis=1))


@once
def _network(models: NetworkFolder) -> ResNet:
    _, content = weights.DLIB_NETWORK.read(models)
    return ResNet.parse(content)
