"""What every detector offers."""

from typing import Protocol

from facerec.imaging.geometry import Pose
from facerec.imaging.load import Photo


class Detector(Protocol):
    def find(self, photo: Photo) -> list[Pose]:
        """The aligned faces, in the full-size photo's coordinates."""
