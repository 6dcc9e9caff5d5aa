"""Name each track of a video, once."""

import math
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from heapq import heappop, heappush
from pathlib import Path

from facerec.blas import single_threaded_blas
from facerec.errors import InputError
from facerec.gallery import Gallery
from facerec.gallery.snapshot import Snapshot
from facerec.progress import Progress, watched
from facerec.recognizer import DEFAULT_FAR
from facerec.recognizer.matcher import check_rule
from facerec.video.judge import Appearance, Judge
from facerec.video.reading import (
    Camera,
    DamagedVideoError,
    Video,
    VideoFile,
)
from facerec.video.scanning import on_another_core, scanned
from facerec.video.tracking import Track, Tracker
from facerec.video.writing import AnnotatedCopy

# Somebody before a camera is decided after this long, since nobody can wait until they leave.
LIVE_SECONDS = 2.0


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
    judge = Judge(snapshot, top, far or DEFAULT_FAR, threshold, patience, on_arrival)
    return _appearances(video, judge, Path(annotate) if annotate else None, on_saved, progress)


def _appearances(
    video: Video,
    judge: Judge,
    annotate: Path | None,
    on_saved: Callable[[Path], None] | None,
    progress: Progress | None,
) -> Generator[Appearance, None, None]:
    detector = judge.snapshot.recognizer.locator.detector
    tracker, damage = Tracker(detector), None
    waiting: list[tuple[float, int, Appearance]] = []
    with ExitStack() as stack:
        stack.enter_context(single_threaded_blas)
        stack.enter_context(judge.helper)
        scans = scanned(stack.enter_context(closing(video.frames())), detector)
        # A camera's frames would grow stale, and a program's own may belong to its thread.
        if isinstance(video, VideoFile):
            scans = stack.enter_context(closing(on_another_core(scans)))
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
            for number, scan in enumerate(
                watched(scans, progress, "Following faces", "frame", None)
            ):
                sightings, ended = tracker.step(number, scan)
                judge.examine(scan.frame, [seen for seen in sightings if seen.frame == number])
                if copy:
                    copy.note(scan.frame, sightings)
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
