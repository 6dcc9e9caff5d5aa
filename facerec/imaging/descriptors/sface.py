"""SFace, the face descriptor that OpenCV's FaceRecognizerSF runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from facerec.imaging.detectors.yunet import MEAN_LANDMARKS, Points, as_bgr, run_yunet
from facerec.imaging.geometry import CROP
from facerec.imaging.networks import weights
from facerec.imaging.networks.loading import Pool, once
from facerec.types import Floats, NetworkFolder, Pixels

# SFace's view can reach past the crop, where OpenCV would paint black.
_MARGIN = 16
_FACE = CROP.face.shifted(complex(_MARGIN, _MARGIN))


@dataclass(frozen=True)
class SFaceDescriptor:
    """Aligns each crop by the five landmarks that YuNet finds in it, so it needs both networks."""

    models: NetworkFolder = None
    name = "sface"

    def describe(self, crops: Sequence[Pixels]) -> Floats:
        """Return `(len(crops), 128)` for aligned crops."""
        rows = []
        with _recognizers(self.models).borrow() as recognizer:
            for crop in crops:
                image = np.pad(crop, [(_MARGIN, _MARGIN), (_MARGIN, _MARGIN), (0, 0)], "edge")
                # alignCrop takes one of the detector's rows, and reads only its landmarks.
                face = np.zeros((1, 15), np.float32)
                face[0, 4:14] = self._landmarks(image).view(np.float64)
                aligned = recognizer.alignCrop(as_bgr(image), face)
                # The result may share memory with the network, which the next face overwrites.
                rows.append(np.array(recognizer.feature(aligned), np.float32).ravel())
        return np.stack(rows)

    def _landmarks(self, image: Pixels) -> Points:
        """Those of the crop's own face, not a neighbour's; failing that, their usual places."""
        for found in sorted(run_yunet(image, self.models), key=lambda face: -face.score):
            pose = found.pose
            if pose.is_same_face(_FACE) and 2 / 3 < pose.width / _FACE.width < 3 / 2:
                return found.landmarks
        return _FACE.centre + _FACE.span * MEAN_LANDMARKS


@once
def _recognizers(models: NetworkFolder) -> Pool[cv2.FaceRecognizerSF]:
    return Pool(weights.SFACE, models, cv2.FaceRecognizerSF.create)
