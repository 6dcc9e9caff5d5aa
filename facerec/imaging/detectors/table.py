"""Look up a detector by the name that settings give it."""

from facerec.imaging.detectors.base import Detector
from facerec.imaging.detectors.bundled import BundledDetector
from facerec.types import NetworkFolder

DEFAULT_DETECTOR = "bundled"
DETECTORS = (DEFAULT_DETECTOR, "yunet")


def make_detector(name: str, models: NetworkFolder) -> Detector:
    """The detector of that name. It loads its weights when it first sees a photo."""
    if name == "yunet":
        from facerec.imaging.detectors.yunet import YuNetDetector

        return YuNetDetector(models)
    return BundledDetector()
