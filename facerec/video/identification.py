"""Name each track of a video, once."""

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from heapq import heappop, heappush
from pathlib import Path

from facerec.blas import single_threaded_blas
from facerec.errors import InputError
from facerec.gallery import Gallery, IdentifiedFace
from facerec.gallery.snapshot import Snapshot
from facerec.imaging.detectors.base import Detection
from facerec.imaging.load import Photo, open_photo
from facerec.progress import Progress, watched
from facerec.recognizer import DEFAULT_FAR
from facerec.recognizer.matcher import check_rule
from facerec.video.evidence import Evidence
from facerec.video.reading import (
    Camera,
    DamagedVideoError,
    Video,
    VideoFile,
    VideoFrame,
)
from facerec.video.tracking import Sighting, Track, Tracker
from facerec.video.writing import AnnotatedCopy

# Somebody before a camera is decided after this long, since nobody can wait until they leave.
LIVE_SECONDS = 2.0
# Each look that waits its turn holds a frame in memory.
_LOOKS_AHEAD = 8


@dataclass(frozen=True)
class Appearance(IdentifiedFace):
    """One face, in view from `start` to `end` seconds. `box` is where it was first found."""

    start: float
    end: float


def identify_video(
    gallery: Gallery | Snapshot,
    source: str | os.PathLike[str] | Video,
    *,
    top: int = 3,
    far: float | None = None,
    threshold: float | None = None,
    annotate: str | os.PathLike[str] | None = None,
    on_saved: Callable[[Path], None] | None = None,
    on_arrival: Callable[[Appearance], None] | None = None,
    progress: Progress | None = None,
) -> Generator[Appearance, None, None]:
    """Yield the appearances in a file or `Frames` by their start, and a `Camera`'s as they end.

    Raises InputError for what is no video, and DamagedVideoError after the last appearance of one
    that could be read in part.

    Parameters
    ----------
    gallery : the people to recognise.
    source : a file's path, a `Camera` or `Frames`.
    top, far, threshold : as for `Gallery.identify`.
    annotate : an MP4 file to write with boxes and names, once all appearances are known. No file is
        replaced; OutputError if it cannot be written whole.
    on_saved : hears which file that was.
    on_arrival : for a camera, hears each verdict as it is reached.
    progress : such as `tqdm`.

    Examples
    --------
    >>> from facerec.sources import sample_folder
    >>> from facerec.video import Frames
    >>> photo, gallery = sample_folder() / "s5" / "1.png", Gallery("team.facerec")
    >>> _ = gallery.enroll("Ada", photo)
    >>> [(a.name, a.start, a.end) for a in identify_video(gallery, Frames([photo] * 5, fps=10))]
    [('Ada', 0.0, 0.5)]
    """
    check_rule(top, far, threshold)
    snapshot = gallery.snapshot() if isinstance(gallery, Gallery) else gallery
    video = VideoFile(Path(source)) if isinstance(source, str | os.PathLike) else source
    if not hasattr(video, "frames"):
        raise InputError(f"a video is a path, a Camera or Frames, not {type(source).__name__}")
    patience = LIVE_SECONDS if isinstance(video, Camera) else math.inf
    judge = _Judge(snapshot, top, far or DEFAULT_FAR, threshold, patience, on_arrival)
    return _appearances(video, judge, Path(annotate) if annotate else None, on_saved, progress)


def _appearances(
    video: Video,
    judge: "_Judge",
    annotate: Path | None,
    on_saved: Callable[[Path], None] | None,
    progress: Progress | None,
) -> Generator[Appearance, None, None]:
    tracker, damage = Tracker(judge.snapshot.recognizer.locator.detector), None
    waiting: list[tuple[float, int, Appearance]] = []
    with ExitStack() as stack:
        stack.enter_context(single_threaded_blas)
        stack.enter_context(judge.helper)
        frames = stack.enter_context(closing(video.frames()))
        copy = stack.enter_context(closing(AnnotatedCopy(video, annotate))) if annotate else None

        def concluded(ended: list[Track], going_on: list[Track]) -> Iterator[Appearance]:
            for track in ended:
                if appearance := judge.conclude(track):
                    heappush(waiting, (track.start, track.number, appearance))
                    if copy:
                        copy.name(track.number, appearance.name)
            earliest = min((track.start for track in going_on), default=math.inf)
            while waiting and (isinstance(video, Camera) or waiting[0][0] < earliest):
                yield heappop(waiting)[-1]

        try:
            for number, frame in enumerate(
                watched(frames, progress, "Following faces", "frame", None)
            ):
                sightings, ended = tracker.step(number, frame)
                judge.examine(frame, [seen for seen in sightings if seen.frame == number])
                if copy:
                    copy.note(frame, sightings)
                yield from concluded(ended, tracker.tracks)
        except DamagedVideoError as error:
            damage = error
        yield from concluded(tracker.tracks, [])
        if copy:
            saved = copy.save(progress)
            if on_saved:
                on_saved(saved)
    if damage:
        raise damage


@dataclass
class _Judge:
    """Gathers evidence on each track, for `patience` seconds at most, and gives its one verdict."""

    snapshot: Snapshot
    top: int
    far: float
    threshold: float | None
    patience: float
    on_arrival: Callable[[Appearance], None] | None
    # Faces are described beside the tracking, by one thread, so that their order is kept.
    helper: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    _looks: deque[Future[None]] = field(default_factory=deque)
    _evidence: dict[Track, Evidence] = field(default_factory=dict)

    def examine(self, frame: VideoFrame, sightings: list[Sighting]) -> None:
        size = frame.pixels.shape[1], frame.pixels.shape[0]
        for track, _, face in sightings:
            if track not in self._evidence:
                self._evidence[track] = Evidence(face.box(size), frame.start)
        due = [seen.track for seen in sightings if self._evidence[seen.track].due <= frame.start]
        if not due:
            return
        photo = open_photo(frame.pixels)
        for track in due:
            evidence = self._evidence[track]
            if len(self._looks) >= _LOOKS_AHEAD:
                self._looks.popleft().result()
            look = evidence, photo, track.face, evidence.schedule(frame.start)
            self._looks.append(self.helper.submit(self._look, *look))
            if frame.start - track.start >= self.patience:
                # The verdict stands: asking again and again would in the end name a stranger.
                evidence.due = math.inf
                if self.on_arrival and not track.is_doubtful:
                    self.on_arrival(self._verdict(track, evidence))

    def _look(self, evidence: Evidence, photo: Photo, face: Detection, weight: float) -> None:
        recognizer, matcher = self.snapshot.recognizer, self.snapshot.matcher
        if matcher:
            [cut], vectors = recognizer.examine([recognizer.locator.cut(photo, face)])
            evidence.add(
                matcher.probe(vectors), cut.flaw if self.threshold is None else None, weight
            )

    def conclude(self, track: Track) -> Appearance | None:
        evidence = self._evidence.pop(track)
        return None if track.is_doubtful else self._verdict(track, evidence)

    def _verdict(self, track: Track, evidence: Evidence) -> Appearance:
        while self._looks:
            self._looks.popleft().result()
        decision = None
        if matcher := self.snapshot.matcher:
            [decision] = matcher.judge(
                evidence.probe, top=self.top, far=self.far, threshold=self.threshold
            )
        face = self.snapshot.identified(evidence.box, decision, evidence.flaw)
        return Appearance(**vars(face), start=round(track.start, 3), end=round(track.end, 3))
