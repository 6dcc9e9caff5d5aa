"""Who appears when, in a video file or before a camera."""

from facerec.video.identification import identify_video
from facerec.video.judge import Appearance
from facerec.video.reading import Camera, DamagedVideoError, Frames

__all__ = ["Appearance", "Camera", "DamagedVideoError", "Frames", "identify_video"]
