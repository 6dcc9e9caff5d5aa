"""Find a video's cuts, and search it for faces at intervals. Neither depends on its tracks."""

import math
from collections.abc import Generator, Iterable, Iterator
from typing import NamedTuple

from facerec.imaging.detectors.base import Detection, Detector
from facerec.imaging.load import open_photo
from facerec.parallel import read_ahead
from facerec.video.continuity import CutDetector
from facerec.video.reading import VideoFrame

_SCAN_SECONDS = 0.4
# The frames between two scans keep the tracker busy during the next, unless they are very large.
_FRAMES_AHEAD, _BYTES_AHEAD = 24, 60_000_000


class ScannedFrame(NamedTuple):
    """`faces` is None if the frame was not searched."""

    frame: VideoFrame
    begins_shot: bool
    faces: list[Detection] | None


def scanned(frames: Iterable[VideoFrame], detector: Detector) -> Iterator[ScannedFrame]:
    cuts, due = CutDetector(), -math.inf
    for frame in frames:
        begins_shot, faces = cuts.begins_shot(frame.pixels), None
        if begins_shot or frame.start >= due:
            faces, due = detector.find(open_photo(frame.pixels)), frame.start + _SCAN_SECONDS
        yield ScannedFrame(frame, begins_shot, faces)


def on_another_core(frames: Iterator[ScannedFrame]) -> Generator[ScannedFrame, None, None]:
    """The same frames, decoded and scanned while earlier ones are being tracked."""

    def count_for(scanned: ScannedFrame) -> int:
        return min(math.ceil(_BYTES_AHEAD / scanned.frame.pixels.size), _FRAMES_AHEAD)

    return read_ahead(frames, count_for)
