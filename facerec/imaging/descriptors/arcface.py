"""Networks of the ArcFace convention: 112 x 112 RGB pixels, aligned by five landmarks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facerec.errors import ErrorKind, ModelError
from facerec.imaging.detectors.refiner import look_around
from facerec.imaging.geometry import CROP, Frame, Pose
from facerec.imaging.landmarks import MEAN_LANDMARKS
from facerec.imaging.networks.loading import once
from facerec.imaging.networks.runtime import Network
from facerec.imaging.networks.weights import OwnWeights, Weights
from facerec.types import Floats, NetworkFolder, Pixels

_SIDE = 112
# Where the convention puts the landmarks. It has the first pixel's centre at 0, and we at 1/2.
_TEMPLATE = (0.5 + 0.5j) + np.array(
    [
        38.2946 + 51.6963j,
        73.5318 + 51.5014j,
        56.0252 + 71.7366j,
        41.5493 + 92.3655j,
        70.7299 + 92.2041j,
    ]
)
# A network that scales its own input does so within this many steps.
_FIRST_STEPS = 8


@dataclass(frozen=True)
class ArcFaceDescriptor:
    """`takes_bytes` is whether the network wants levels of 0 to 255, and not of -1 to 1.

    If it is None, the file is examined.
    """

    name: str
    weights: Weights | OwnWeights
    models: NetworkFolder = None
    takes_bytes: bool | None = None

    def describe(self, crops: Sequence[Pixels]) -> Floats:
        """Return `(len(crops), d)` for aligned crops."""
        network, takes_bytes = _network(self)
        rows = []
        # One at a time, since many of these files have that built in.
        for crop in crops:
            levels = aligned(crop)[None].astype(np.float32)
            levels = levels if takes_bytes else levels / 127.5 - 1
            rows.append(network(levels if network.shape[3] == 3 else levels.transpose(0, 3, 1, 2)))
        return np.stack([row.ravel() for row in rows])


def aligned(crop: Pixels) -> Pixels:
    """The similarity transform that brings the crop's landmarks nearest to the template's."""
    found = look_around(crop, CROP.face)
    is_its_own = found.confidence > 0.5 and found.pose.is_same_face(CROP.face)
    points = found.landmarks if is_its_own else CROP.face.centre + CROP.face.span * MEAN_LANDMARKS
    centred = points - points.mean()
    step = np.vdot(centred, _TEMPLATE) / np.vdot(centred, centred)
    frame = Frame((_SIDE, _SIDE), Pose(complex(_TEMPLATE.mean()), complex(step)))
    return frame.cut(crop, Pose(complex(points.mean()), 1))


@once
def _network(descriptor: ArcFaceDescriptor) -> tuple[Network, bool]:
    path, content = descriptor.weights.read(descriptor.models)
    network = Network(content, str(path))
    if network.shape[1:] not in ([3, _SIDE, _SIDE], [_SIDE, _SIDE, 3]):
        raise ModelError(
            f"{path} takes an input of shape {network.shape}; a network of the ArcFace convention "
            f"takes RGB faces of {_SIDE} x {_SIDE} pixels"
        )
    given = descriptor.takes_bytes
    return network, _scales_its_input(content) if given is None else given


def _scales_its_input(content: bytes) -> bool:
    """Networks that come from MXNet begin by subtracting and multiplying; the others do not."""
    try:
        import onnx
    except ImportError:
        raise ModelError(
            "a network of your own needs the onnx package: run `pip install onnx`",
            ErrorKind.NOT_FOUND,
        ) from None
    for node in onnx.load_from_string(content).graph.node[:_FIRST_STEPS]:
        if node.op_type in ("Conv", "Sub", "Mul", "Div"):
            return bool(node.op_type != "Conv")
    return False
