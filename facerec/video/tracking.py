"""Follow faces through frames: the detector searches now and then, and follows them in between."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from facerec.imaging.detectors.base import Detection, Detector
from facerec.imaging.load import open_photo
from facerec.types import Pixels
from facerec.video.anchor import Anchor
from facerec.video.continuity import SAME_GLIMPSE, Resemblance, glimpse
from facerec.video.reading import VideoFrame
from facerec.video.scanning import ScannedFrame

# Once a face has got away, the next scan comes this soon after the last.
_RESCAN_SECONDS = 0.15
# A face that blinks out, as when a hand passes, keeps its track if it is back within this time.
_GAP_SECONDS = 1.0
_KEPT_BYTES = 100_000_000
# What is lost again this soon was hardly a face.
_FEWEST_SIGHTINGS, _SHORTEST_SECONDS = 3, 0.09
_NARROWEST_FACE = 12
# A track with this much credit is a face, whatever follows. One detection this sure earns it all.
_CONFIRMED, _SURE = 2, 0.999


class _Still(NamedTuple):
    number: int
    start: float
    image: Pixels


@dataclass(eq=False)
class Track:
    """One face, last seen as `face` in frame number `frame`. Times are in seconds."""

    number: int
    resemblance: Resemblance
    anchor: Anchor
    face: Detection
    frame: int
    start: float
    end: float
    sightings: int = 1
    velocity: complex = 0
    is_lost: bool = False
    # The scans that found it, less those that did not though it was being followed.
    credit: int = 0

    @property
    def is_doubtful(self) -> bool:
        """A video gives a pattern on a shirt many tries, so most of the scans must find a face."""
        brief = self.sightings < _FEWEST_SIGHTINGS and self.end - self.start < _SHORTEST_SECONDS
        return (brief and self.is_lost) or self.credit <= 0

    def count_scan(self, found: list[Detection]) -> None:
        """Take note of what a scan found in its place."""
        if any(face.confidence > _SURE for face in found):
            self.credit = _CONFIRMED
        elif self.credit < _CONFIRMED:
            self.credit += 1 if found else -1


class Sighting(NamedTuple):
    track: Track
    frame: int
    face: Detection


class Step(NamedTuple):
    """What one frame brought. A face that is new may have sightings in earlier frames too."""

    sightings: list[Sighting]
    ended: list[Track]


class Tracker:
    """Takes the frames of one video in order. `tracks` are those that may still go on."""

    def __init__(self, detector: Detector) -> None:
        self.tracks: list[Track] = []
        self._detector = detector
        self._begun = 0
        self._scanned_at, self._rescan_due = -math.inf, math.inf
        self._unscanned: deque[_Still] = deque()

    def step(self, number: int, scanned: ScannedFrame) -> Step:
        frame, begins_shot, found = scanned
        now = _Still(number, frame.start, frame.pixels)
        ended = [track for track in self.tracks if track.end < frame.start - _GAP_SECONDS]
        if begins_shot:
            ended = self.tracks
            self._unscanned.clear()
        self.tracks = [track for track in self.tracks if track not in ended]

        seen: list[Sighting] = []
        # Those in view go first, so that a lost track cannot take over a neighbour's face.
        for track in sorted(self.tracks, key=lambda track: track.is_lost):
            face = self._locate(track, now, afresh=found is not None)
            if face and not _is_taken(face, seen) and _resumes(track, face, now, frame):
                seen.append(Sighting(track, number, face))
            elif not track.is_lost:
                # Whoever may be there now is for a scan to find.
                wait = 0 if face else _RESCAN_SECONDS
                self._rescan_due = min(self._rescan_due, self._scanned_at + wait)
                track.is_lost, track.velocity = True, 0

        if found is None and frame.start >= self._rescan_due:
            found = self._detector.find(open_photo(frame.pixels))
        if found is not None:
            earlier: list[Sighting] = []
            for face in found:
                if not _is_taken(face, seen):
                    seen.append(self._assign(face, now, frame))
                    if seen[-1].track.sightings == 1:
                        earlier += self._trace_back(seen[-1].track)
            for sighting in seen:
                sighting.track.count_scan([face for face in found if _is_taken(face, [sighting])])
            seen += earlier
            self._scanned_at, self._rescan_due = frame.start, math.inf
            self._unscanned.clear()
        else:
            self._unscanned.append(now)
            if len(self._unscanned) * now.image.size > _KEPT_BYTES:
                self._unscanned.popleft()
        return Step(seen, ended)

    def _locate(self, track: Track, now: _Still, *, afresh: bool) -> Detection | None:
        """Between scans, the detector is asked only about a face that has changed."""
        expected = track.face.shifted(track.velocity)
        if not (afresh or track.is_lost):
            face = track.anchor.find(now.image, expected.centre)
            if face and _is_in_view(face, now):
                return face
        if face := self._follow(expected, now):
            track.anchor = Anchor(now.image, face)
        return face

    def _follow(self, expected: Detection, still: _Still) -> Detection | None:
        face = self._detector.follow(still.image, expected.square)
        return face if face and _is_in_view(face, still) else None

    def _assign(self, face: Detection, now: _Still, frame: VideoFrame) -> Sighting:
        """Give a face to the nearest waiting track that it resembles, or to a new one."""

        def distance(track: Track) -> float:
            return abs(track.face.centre - face.centre) / face.square.width

        waiting = [track for track in self.tracks if track.frame < now.number]
        for track in sorted(waiting, key=distance):
            # A face moves by a few of its widths in a second at most.
            is_near = distance(track) < 1 + 4 * (now.start - track.end)
            if is_near and _resumes(track, face, now, frame):
                track.anchor = Anchor(now.image, face)
                return Sighting(track, now.number, face)
        resemblance, anchor = Resemblance(now.image, face.pose, now.start), Anchor(now.image, face)
        track = Track(self._begun, resemblance, anchor, face, now.number, frame.start, frame.end)
        self._begun += 1
        self.tracks.append(track)
        return Sighting(track, now.number, face)

    def _trace_back(self, track: Track) -> Iterator[Sighting]:
        """Follow a new face back to the frame in which it came into view."""
        later_face, later = track.face, track.resemblance.latest
        for still in reversed(self._unscanned):
            face = self._follow(later_face, still)
            if face is None or (seen := glimpse(still.image, face.pose)) @ later < SAME_GLIMPSE:
                return
            track.start, later_face, later = still.start, face, seen
            track.sightings += 1
            yield Sighting(track, still.number, face)


def _resumes(track: Track, face: Detection, now: _Still, frame: VideoFrame) -> bool:
    """Whether this is the track's person, in which case the track goes on with it."""
    if not track.resemblance.admits(now.image, face.pose, now.start):
        return False
    was_in_view = track.frame == now.number - 1
    track.velocity = face.centre - track.face.centre if was_in_view else 0
    track.face, track.frame, track.end = face, now.number, frame.end
    track.sightings += 1
    track.is_lost = False
    return True


def _is_in_view(face: Detection, still: _Still) -> bool:
    height, width = still.image.shape[:2]
    is_inside = 0 < face.centre.real < width and 0 < face.centre.imag < height
    return is_inside and face.square.width >= _NARROWEST_FACE


def _is_taken(face: Detection, seen: list[Sighting]) -> bool:
    return any(face.square.is_same_face(sighting.face.square) for sighting in seen)
