"""Look up descriptors and detectors by the names that settings give them."""

import os
from typing import TypeAlias

from facerec.errors import ModelError
from facerec.imaging.align import Aligner
from facerec.imaging.describe import Descriptor, Texture
from facerec.imaging.detect import Detector, HaarDetector
from facerec.recognizer.settings import DEFAULT_FEATURES, FEATURES

Folder: TypeAlias = str | os.PathLike[str] | None


def find_descriptor(name: str, models: Folder, plug_in: Descriptor | None) -> Descriptor:
    if plug_in is not None and plug_in.name == name:
        return plug_in
    if name == DEFAULT_FEATURES:
        return Texture()
    raise ModelError(
        f"the features {name!r} are none of {', '.join(FEATURES)}; "
        "a plug-in is used from Python, by passing it as descriptor="
    )


def find_detector(name: str, models: Folder, aligner: Aligner) -> Detector:
    return HaarDetector(aligner)


def checksum_of(name: str) -> str:
    """What identifies the network behind a descriptor or detector; empty if there is none."""
    return ""


def published_threshold(name: str, plug_in: Descriptor | None) -> float | None:
    """The cosine above which a descriptor's maker takes two faces for one person, if known."""
    threshold: float | None = getattr(plug_in, "threshold", None)
    if threshold is not None and not 0 < threshold < 1:
        raise ModelError(f"the threshold of {name!r} must be between 0 and 1, got {threshold!r}")
    return threshold
