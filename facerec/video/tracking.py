"""Follow faces through frames: the detector finds them now and then, the aligner in between."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from facerec.imaging.detectors.haar import SURE_FACE_SCORE
from facerec.imaging.geometry import Pose, grey
from facerec.imaging.load import open_photo
from facerec.recognizer.locator import Locator
from facerec.types import Pixels
from facerec.video.continuity import SAME_GLIMPSE, CutDetector, Resemblance, glimpse
from facerec.video.reading import VideoFrame

# The detector looks this often, and sooner once a face has got away.
_SCAN_SECONDS, _RESCAN_SECONDS = 0.4, 0.15
# A face that blinks out, as when a hand passes, keeps its track if it is back within this time.
_GAP_SECONDS = 1.0
_KEPT_PIXELS = 60_000_000
# What is lost again this soon was hardly a face.
_FEWEST_SIGHTINGS, _SHORTEST_SECONDS = 3, 0.09


class _Still(NamedTuple):
    number: int
    start: float
    image: Pixels


@dataclass(eq=False)
class Track:
    """One face, last seen at `pose` in frame number `frame`. Times are in seconds."""

    number: int
    resemblance: Resemblance
    pose: Pose
    frame: int
    start: float
    end: float
    sightings: int = 1
    velocity: complex = 0
    is_lost: bool = False

    @property
    def is_fleeting(self) -> bool:
        brief = self.sightings < _FEWEST_SIGHTINGS and self.end - self.start < _SHORTEST_SECONDS
        return brief and self.is_lost


class Sighting(NamedTuple):
    track: Track
    frame: int
    pose: Pose


class Step(NamedTuple):
    """What one frame brought. A face that is new may have sightings in earlier frames too."""

    sightings: list[Sighting]
    ended: list[Track]


class Tracker:
    """Takes the frames of one video in order. `tracks` are those that may still go on."""

    def __init__(self, locator: Locator) -> None:
        self.tracks: list[Track] = []
        self._locator = locator
        self._cuts = CutDetector()
        self._begun = 0
        self._scanned_at = self._scan_due = -math.inf
        self._unscanned: deque[_Still] = deque()

    def step(self, number: int, frame: VideoFrame) -> Step:
        now = _Still(number, frame.start, grey(frame.pixels))
        ended = [track for track in self.tracks if track.end < frame.start - _GAP_SECONDS]
        if self._cuts.begins_shot(now.image):
            ended, self._scan_due = self.tracks, -math.inf
            self._unscanned.clear()
        self.tracks = [track for track in self.tracks if track not in ended]

        seen: list[Sighting] = []
        # Those in view go first, so that a lost track cannot take over a neighbour's face.
        for track in sorted(self.tracks, key=lambda track: track.is_lost):
            pose = self._follow(track, now)
            if pose is None or _is_taken(pose, seen):
                if not track.is_lost:
                    self._scan_due = min(self._scan_due, self._scanned_at + _RESCAN_SECONDS)
                track.is_lost, track.velocity = True, 0
            else:
                seen.append(self._assign(pose, now, frame, first=track))

        if frame.start >= self._scan_due:
            earlier: list[Sighting] = []
            for pose in self._locator.detector.find(open_photo(frame.pixels)):
                if not _is_taken(pose, seen):
                    seen.append(self._assign(pose, now, frame))
                    if seen[-1].track.sightings == 1:
                        earlier += self._trace_back(seen[-1].track)
            seen += earlier
            self._scanned_at, self._scan_due = frame.start, frame.start + _SCAN_SECONDS
            self._unscanned.clear()
        else:
            self._unscanned.append(now)
            if len(self._unscanned) * now.image.size > _KEPT_PIXELS:
                self._unscanned.popleft()
        return Step(seen, ended)

    def _follow(self, track: Track, now: _Still) -> Pose | None:
        pose, face_score = self._locator.aligner.settle(
            now.image, track.pose.shifted(track.velocity)
        )
        if not _is_in_view(pose, now.image):
            return None
        if face_score > SURE_FACE_SCORE:
            return pose
        # A doubtful face, such as one half turned away, is kept while it changes smoothly.
        smooth = glimpse(now.image, pose) @ track.resemblance.latest > SAME_GLIMPSE
        return pose if smooth and face_score > -0.5 else None

    def _assign(
        self, pose: Pose, now: _Still, frame: VideoFrame, first: Track | None = None
    ) -> Sighting:
        """Give a face to `first` or another nearby track that it resembles, or to a new one."""

        def distance(track: Track) -> float:
            return -1 if track is first else abs(track.pose.centre - pose.centre) / pose.width

        waiting = [track for track in self.tracks if track.frame < now.number]
        for track in sorted(waiting, key=distance):
            # A face moves by a few of its widths in a second at most.
            near = distance(track) < 1 + 4 * (now.start - track.end)
            if near and track.resemblance.admits(now.image, pose, now.start):
                was_in_view = track.frame == now.number - 1
                track.velocity = pose.centre - track.pose.centre if was_in_view else 0
                track.pose, track.frame, track.end = pose, now.number, frame.end
                track.sightings += 1
                track.is_lost = False
                return Sighting(track, now.number, pose)
            if track is first:
                track.is_lost, track.velocity = True, 0
        resemblance = Resemblance(now.image, pose, now.start)
        track = Track(self._begun, resemblance, pose, now.number, frame.start, frame.end)
        self._begun += 1
        self.tracks.append(track)
        return Sighting(track, now.number, pose)

    def _trace_back(self, track: Track) -> Iterator[Sighting]:
        """Follow a new face back to the frame in which it came into view."""
        pose, later = track.pose, track.resemblance.latest
        for still in reversed(self._unscanned):
            pose, face_score = self._locator.aligner.settle(still.image, pose)
            seen = glimpse(still.image, pose)
            if face_score < 0 or seen @ later < SAME_GLIMPSE or not _is_in_view(pose, still.image):
                return
            track.start, later = still.start, seen
            track.sightings += 1
            yield Sighting(track, still.number, pose)


def _is_taken(pose: Pose, seen: list[Sighting]) -> bool:
    return any(pose.is_same_face(sighting.pose) for sighting in seen)


def _is_in_view(pose: Pose, image: Pixels) -> bool:
    height, width = image.shape
    return 0 < pose.centre.real < width and 0 < pose.centre.imag < height and pose.width > 12
