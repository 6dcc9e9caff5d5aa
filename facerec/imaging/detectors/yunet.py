"""YuNet, the face detector that OpenCV's FaceDetectorYN runs."""

from dataclasses import dataclass, replace
from threading import Lock

import cv2
import numpy as np

from facerec.errors import ModelError
from facerec.imaging.detectors.base import Detection, Detector, distinct
from facerec.imaging.detectors.refiner import look_around
from facerec.imaging.detectors.search import search_levels
from facerec.imaging.geometry import Frame, Pose, coloured, recut
from facerec.imaging.load import Photo
from facerec.imaging.networks import weights
from facerec.imaging.networks.loading import once
from facerec.types import NetworkFolder, Pixels

_LEAST_SCORE, _LEAST_FOLLOWED = 0.8, 0.5
# YuNet finds faces of up to about 300 pixels, so it looks at every second octave down to that.
_LARGEST_FACE = 300
_FOLLOWING = Frame.centred(128, 128, 56)


@dataclass(frozen=True)
class YuNetDetector(Detector):
    """YuNet alone says what is a face. Its landmarks follow a tilt poorly, so ours align it."""

    models: NetworkFolder = None

    def find(self, photo: Photo) -> list[Detection]:
        levels, scale = search_levels(photo)
        found: list[Detection] = []
        for octave in range(0, len(levels), 2):
            faces = _networks(self.models).run(levels[octave])
            found += (face.scaled(2**octave) for face in faces if face.confidence >= _LEAST_SCORE)
            if min(levels[octave].shape[:2]) <= _LARGEST_FACE:
                break
        return [_with_our_landmarks(levels[0], face).scaled(scale) for face in distinct(found)]

    def follow(self, image: Pixels, near: Pose) -> Detection | None:
        scale = near.width / _FOLLOWING.face.width
        view = coloured(recut(image, Pose(near.centre, near.width), _FOLLOWING))
        for face in _networks(self.models).run(view):
            if face.square.is_same_face(_FOLLOWING.face):
                found = face.scaled(scale).shifted(near.centre - scale * _FOLLOWING.face.centre)
                return _with_our_landmarks(image, found)
        return None


def _with_our_landmarks(image: Pixels, face: Detection) -> Detection:
    ours = look_around(image, face.square)
    agrees = ours.confidence > 0.5 and ours.square.is_same_face(face.square)
    return replace(face, landmarks=ours.landmarks) if agrees else face


class _Copies:
    """OpenCV's detector keeps the image that it is working on, so each thread borrows a copy."""

    def __init__(self, models: NetworkFolder) -> None:
        self._path, self._content = weights.YUNET.read(models)
        self._idle: list[cv2.FaceDetectorYN] = []
        self._lock = Lock()

    def run(self, image: Pixels) -> list[Detection]:
        """What the network sees in an RGB image at its present size, the surest face first."""
        try:
            network = self._take()
            network.setInputSize((image.shape[1], image.shape[0]))
            _, rows = network.detect(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
        except cv2.error as error:
            reason = " ".join(str(error).split())
            raise ModelError(f"OpenCV cannot run {self._path}: {reason}") from None
        self._idle.append(network)
        # A row holds a box, the five landmarks and the score. Without a face, there are no rows.
        faces = []
        for row in () if rows is None else rows.astype(np.float64):
            corner, size, *landmarks = row[:14].view(np.complex128).tolist()
            faces.append(Detection(float(row[14]), corner + size / 2, size, np.array(landmarks)))
        return faces

    def _take(self) -> cv2.FaceDetectorYN:
        with self._lock:
            if self._idle:
                return self._idle.pop()
            model, no_config = np.frombuffer(self._content, np.uint8), np.empty(0, np.uint8)
            # OpenCV 5 warns of a setting that its own factory makes.
            level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
            try:
                return cv2.FaceDetectorYN.create(
                    "onnx", model, no_config, _FOLLOWING.size, _LEAST_FOLLOWED
                )
            finally:
                cv2.utils.logging.setLogLevel(level)


_networks = once(_Copies)
