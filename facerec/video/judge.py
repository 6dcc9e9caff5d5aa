"""Look at each track now and then, and give its one verdict."""

import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from facerec.gallery import IdentifiedFace
from facerec.gallery.snapshot import Snapshot
from facerec.imaging.load import open_photo
from facerec.recognizer.locator import Face
from facerec.recognizer.matcher import Probes
from facerec.video.evidence import Evidence
from facerec.video.reading import VideoFrame
from facerec.video.tracking import Sighting, Track

# Faces are projected sooner together, but a verdict has to wait for those that are left over.
_BATCH, _BATCHES_AHEAD = 4, 8


@dataclass(frozen=True)
class Appearance(IdentifiedFace):
    """One face, in view from `start` to `end` seconds. `box` is where it was first found."""

    start: float
    end: float


class _Look(NamedTuple):
    evidence: Evidence
    face: Face
    weight: float


@dataclass
class Judge:
    """Gathers evidence on each track, for `patience` seconds at most, and gives its one verdict."""

    snapshot: Snapshot
    top: int
    far: float
    threshold: float | None
    patience: float
    on_arrival: Callable[[Appearance], None] | None
    # Faces are described beside the tracking, by one thread, so that their order is kept.
    helper: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    _looks: list[_Look] = field(default_factory=list)
    _batches: deque[Future[None]] = field(default_factory=deque)
    _evidence: dict[Track, Evidence] = field(default_factory=dict)

    def examine(self, frame: VideoFrame, sightings: list[Sighting]) -> None:
        size, photo = (frame.pixels.shape[1], frame.pixels.shape[0]), None
        for track, _, face in sightings:
            if track not in self._evidence:
                self._evidence[track] = Evidence(face.box(size), frame.start)
            evidence = self._evidence[track]
            if evidence.due > frame.start:
                continue
            photo = photo or open_photo(frame.pixels)
            cut = self.snapshot.recognizer.locator.cut(photo, face)
            self._looks.append(_Look(evidence, cut, evidence.schedule(frame.start)))
            if len(self._looks) >= _BATCH:
                self._hand_over(_BATCHES_AHEAD)
            if frame.start - track.start >= self.patience:
                # The verdict stands: asking again and again would in the end name a stranger.
                evidence.due = math.inf
                if self.on_arrival and not track.is_doubtful:
                    self.on_arrival(self._verdict(track, evidence))

    def _hand_over(self, ahead: int) -> None:
        """Give the helper the new looks, and wait until it has at most `ahead` batches."""
        if self._looks:
            self._batches.append(self.helper.submit(self._score, self._looks))
            self._looks = []
        while len(self._batches) > ahead:
            self._batches.popleft().result()

    def _score(self, looks: list[_Look]) -> None:
        if matcher := self.snapshot.matcher:
            faces, vectors = self.snapshot.recognizer.examine([look.face for look in looks])
            probes = matcher.probe(vectors)
            for row, (look, face) in enumerate(zip(looks, faces, strict=True)):
                probe = Probes(*(part[row : row + 1] for part in probes))
                look.evidence.add(probe, face.flaw if self.threshold is None else None, look.weight)

    def conclude(self, track: Track) -> Appearance | None:
        evidence = self._evidence.pop(track)
        return None if track.is_doubtful else self._verdict(track, evidence)

    def _verdict(self, track: Track, evidence: Evidence) -> Appearance:
        self._hand_over(0)
        decision = None
        if matcher := self.snapshot.matcher:
            [decision] = matcher.judge(
                evidence.probe, top=self.top, far=self.far, threshold=self.threshold
            )
        face = self.snapshot.identified(evidence.box, decision, evidence.flaw)
        return Appearance(**vars(face), start=round(track.start, 3), end=round(track.end, 3))
