"""Look up a detector by the name that settings give it."""

from facerec.imaging.detectors.align import Aligner
from facerec.imaging.detectors.base import Detector
from facerec.imaging.detectors.haar import HaarDetector
from facerec.imaging.networks.weights import YUNET, Weights
from facerec.types import NetworkFolder

DEFAULT_DETECTOR = "haar"
# Each detector, and the weights that it needs.
DETECTOR_WEIGHTS: dict[str, Weights | None] = {"haar": None, "yunet": YUNET}


def make_detector(name: str, models: NetworkFolder, aligner: Aligner, profiles: bool) -> Detector:
    """The detector of that name. `profiles` is whether heads that are turned aside are of use."""
    if name == "yunet":
        from facerec.imaging.detectors.yunet import YuNetDetector

        return YuNetDetector(aligner, models)
    return HaarDetector(aligner, profiles)
