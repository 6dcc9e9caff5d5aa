"""The choices that define a recogniser."""

from dataclasses import dataclass

from facerec.checks import check_choice
from facerec.maths.subspace import check_selection

METHODS = ("fisherfaces", "eigenfaces")
DEFAULT_FEATURES = "texture"
FEATURES = (DEFAULT_FEATURES, "pixels", "dlib", "sface")
DETECTORS = ("haar", "yunet")
FRAMINGS = ("auto", "detect", "cropped")


@dataclass(frozen=True)
class Settings:
    """`features` is one of FEATURES, or a plug-in's name. `information` is for Eigenfaces."""

    method: str = "fisherfaces"
    features: str = DEFAULT_FEATURES
    detector: str = "haar"
    faces: str = "auto"
    information: float = 0.8

    def __post_init__(self) -> None:
        for name, choices in (("method", METHODS), ("detector", DETECTORS), ("faces", FRAMINGS)):
            check_choice(name, getattr(self, name), choices)
        if not isinstance(self.features, str) or not self.features:
            check_choice("features", self.features, FEATURES)
        check_selection(self.information, None)
