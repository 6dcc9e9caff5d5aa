"""From photos to vectors, and from vectors to names."""

from facerec.imaging.descriptors.base import Descriptor
from facerec.imaging.descriptors.table import DEFAULT_FEATURES
from facerec.imaging.detectors.table import DEFAULT_DETECTOR, DETECTORS
from facerec.recognizer.calibration import DEFAULT_FAR
from facerec.recognizer.locator import Face
from facerec.recognizer.matcher import Decision, Matcher
from facerec.recognizer.model import FaceModel
from facerec.recognizer.recognizer import Recognizer
from facerec.recognizer.settings import (
    FEATURES,
    FRAMINGS,
    METHODS,
    Settings,
)
from facerec.recognizer.space import Space
from facerec.recognizer.verification import Verdict, verify
from facerec.types import Box

__all__ = [
    "DEFAULT_DETECTOR",
    "DEFAULT_FAR",
    "DEFAULT_FEATURES",
    "DETECTORS",
    "FEATURES",
    "FRAMINGS",
    "METHODS",
    "Box",
    "Decision",
    "Descriptor",
    "Face",
    "FaceModel",
    "Matcher",
    "Recognizer",
    "Settings",
    "Space",
    "Verdict",
    "verify",
]
