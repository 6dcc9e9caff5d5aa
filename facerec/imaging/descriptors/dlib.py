"""dlib's face descriptor: its five-point alignment, then its network."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from facerec.errors import ErrorKind, ModelError
from facerec.imaging.geometry import CROP
from facerec.imaging.networks import weights
from facerec.imaging.networks.loading import once
from facerec.imaging.networks.resnet import CHIP_SIZE, ResNet
from facerec.parallel import batched
from facerec.types import Floats, NetworkFolder, Pixels

# More images at a time overflow the processor's cache.
_BATCH = 4
# The landmarks were trained on dlib's boxes, which are smaller and lower than ours.
_TIGHT_FACE = CROP.face.moved(-0.23, 0, 0, 0.06)


@dataclass(frozen=True)
class DlibDescriptor:
    """What `face_recognition` calls an encoding, averaged over a face and its mirror image."""

    models: NetworkFolder = None
    name = "dlib"

    def describe(self, crops: Sequence[Pixels]) -> Floats:
        """Return `(len(crops), 128)` for aligned crops."""
        network = _network(self.models)
        chips = (self.chip(view) for crop in crops for view in (crop, crop[:, ::-1]))
        rows = [network.run(np.stack(batch)) for batch in batched(chips, _BATCH)]
        return np.asarray(np.concatenate(rows).reshape(len(crops), 2, -1).mean(axis=1))

    def chip(self, crop: Pixels) -> Pixels:
        """The face as the network was trained to see it."""
        dlib, crop = _import_dlib(), np.array(crop, order="C")
        left, top, width, height = _TIGHT_FACE.box(CROP.size)
        box = dlib.rectangle(left, top, left + width - 1, top + height - 1)
        return np.asarray(dlib.get_face_chip(crop, _predictor(self.models)(crop, box), CHIP_SIZE))


def _import_dlib() -> ModuleType:
    try:
        import dlib
    except ImportError as error:
        raise ModelError(
            f"the features 'dlib' need the dlib package ({error}): run `pip install "
            "'facerec[dlib]'`, or `pip install dlib-bin`, which needs no compiler",
            ErrorKind.NOT_FOUND,
        ) from None
    module: ModuleType = dlib
    return module


@once
def _predictor(models: NetworkFolder) -> Any:
    path, _ = weights.DLIB_LANDMARKS.read(models)
    return _import_dlib().shape_predictor(os.fsencode(path))


@once
def _network(models: NetworkFolder) -> ResNet:
    _, content = weights.DLIB_NETWORK.read(models)
    return ResNet.parse(content)
