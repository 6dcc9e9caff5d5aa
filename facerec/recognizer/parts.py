"""Look up descriptors and detectors by the names that settings give them.

The networks' modules are imported only for those who choose them.
"""

from numbers import Real

from facerec.errors import ModelError
from facerec.imaging.descriptors.base import Descriptor
from facerec.imaging.descriptors.texture import Texture
from facerec.imaging.detectors.align import Aligner
from facerec.imaging.detectors.base import Detector
from facerec.imaging.detectors.haar import HaarDetector
from facerec.imaging.networks import weights
from facerec.recognizer.settings import DEFAULT_FEATURES, FEATURES, Settings
from facerec.types import NetworkFolder

# OpenCV's figure for one comparison, from its tutorial on these networks.
_SFACE_THRESHOLD = 0.363


def find_descriptor(name: str, models: NetworkFolder, plug_in: Descriptor | None) -> Descriptor:
    if plug_in is not None and plug_in.name == name:
        return plug_in
    if name == DEFAULT_FEATURES:
        return Texture()
    if name == "dlib":
        from facerec.imaging.descriptors.dlib import DlibDescriptor

        return DlibDescriptor(models)
    if name == "sface":
        from facerec.imaging.descriptors.sface import SFaceDescriptor

        return SFaceDescriptor(models)
    raise ModelError(
        f"the features {name!r} are none of {', '.join(FEATURES)}; "
        "a plug-in is used from Python, by passing it as descriptor="
    )


def find_detector(settings: Settings, models: NetworkFolder, aligner: Aligner) -> Detector:
    if settings.detector == "yunet":
        from facerec.imaging.detectors.yunet import YuNetDetector

        return YuNetDetector(aligner, models)
    # To all but a network, any two profiles look more alike than one person's profile and face.
    return HaarDetector(aligner, profiles=bool(checksum_of(settings.features)))


def checksum_of(name: str) -> str:
    """What identifies the networks behind a descriptor or detector; empty if there are none."""
    networks = {"dlib": weights.DLIB_NETWORK, "sface": weights.SFACE, "yunet": weights.YUNET}
    return networks[name].checksum if name in networks else ""


def published_threshold(name: str, plug_in: Descriptor | None) -> float | None:
    """The cosine above which a descriptor's maker takes two faces for one person, if known."""
    if name == "sface":
        return _SFACE_THRESHOLD
    threshold: object = getattr(plug_in, "threshold", None)
    if threshold is None:
        return None
    if not isinstance(threshold, Real) or not 0 < float(threshold) < 1:
        raise ModelError(f"the threshold of {name!r} must be between 0 and 1, got {threshold!r}")
    return float(threshold)
