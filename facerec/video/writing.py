"""Write a copy of a video with boxes and names.

A track's name is known only when it ends, so the copy is made in a second pass. Until then the
boxes wait in a temporary folder, as do the frames of a source that cannot be read twice.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from facerec.errors import InputError, OutputError
from facerec.files.writing import draft_for, make_folder_for, publish_new
from facerec.imaging.draw import Label, annotate
from facerec.imaging.geometry import resized
from facerec.progress import Progress, watched
from facerec.types import Pixels
from facerec.video.reading import (
    DamagedVideoError,
    Video,
    VideoFile,
    VideoFrame,
    local_name,
)
from facerec.video.tracking import Sighting

# MPEG-4 Part 2: OpenCV's wheels have no H.264 encoder.
_CODEC = cv2.VideoWriter.fourcc(*"mp4v")
_LABELS = "SELECT x, y, width, height, name FROM boxes JOIN names USING (track) WHERE frame = ?"


class AnnotatedCopy:
    """Hears of each frame and name during the first pass over `video`, then writes the copy."""

    def __init__(self, video: Video, wanted: Path) -> None:
        is_mp4 = wanted.suffix.lower() == ".mp4"
        self._wanted = wanted if is_mp4 else wanted.with_name(f"{wanted.name}.mp4")
        # Better to fail before the first pass than after it.
        make_folder_for(self._wanted)
        self._folder = TemporaryDirectory(prefix="facerec-")
        self._recorder = None
        if not isinstance(video, VideoFile):
            video = VideoFile(Path(self._folder.name) / "recording.mp4")
            # The rate does not matter here: the copy gets the one that was measured.
            self._recorder = _Writer(video.path, 30)
        self._video = video
        self._frames, self._seconds = 0, 0.0
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(
            "CREATE TABLE boxes (frame, track, x, y, width, height);"
            "CREATE INDEX by_frame ON boxes (frame);"
            "CREATE TABLE names (track INTEGER PRIMARY KEY, name)"
        )

    def note(self, frame: VideoFrame, sightings: list[Sighting]) -> None:
        self._frames, self._seconds = self._frames + 1, frame.end
        size = frame.pixels.shape[1], frame.pixels.shape[0]
        rows = [(number, track.number, *face.box(size)) for track, number, face in sightings]
        self._db.executemany("INSERT INTO boxes VALUES (?, ?, ?, ?, ?, ?)", rows)
        if self._recorder:
            self._recorder.write(frame.pixels)

    def name(self, track: int, name: str | None) -> None:
        """Only tracks that are given a name, or None for a stranger, are drawn."""
        self._db.execute("INSERT INTO names VALUES (?, ?)", (track, name))

    def save(self, progress: Progress | None) -> Path:
        """Write the copy under the first free name, and return that. Raises OutputError."""
        if not self._frames:
            raise InputError("there are no frames to annotate")
        if self._recorder:
            self._recorder.close()
            _require_whole(self._video.path, self._frames, "the temporary recording")
        with draft_for(self._wanted) as draft:
            with (
                closing(_Writer(draft, self._frames / self._seconds)) as writer,
                closing(self._video.frames()) as frames,
                suppress(DamagedVideoError),
            ):
                shown = watched(frames, progress, "Annotating", "frame", self._frames)
                for number, frame in enumerate(shown):
                    labels = [
                        Label((x, y, width, height), name or "unknown", name is not None)
                        for x, y, width, height, name in self._db.execute(_LABELS, (number,))
                        if width and height
                    ]
                    writer.write(
                        np.asarray(annotate(frame.pixels, labels)) if labels else frame.pixels
                    )
            _require_whole(draft, self._frames, self._wanted)
            return publish_new(draft, self._wanted)

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()
        self._db.close()
        self._folder.cleanup()


def _require_whole(mp4: Path, frames: int, name: object) -> None:
    """OpenCV's writer says nothing when it fails."""
    if VideoFile(mp4).declared_frames() != frames or not _ends_whole(mp4):
        raise OutputError(f"{name} could not be written whole; is the disk full?")


def _ends_whole(mp4: Path) -> bool:
    """Whether the file's boxes, each led by its length, end where the file does.

    The index comes last, and FFmpeg opens a file that has lost some of it.
    """
    size, place = mp4.stat().st_size, 0
    with mp4.open("rb") as stream:
        while place < size:
            stream.seek(place)
            header = stream.read(16)
            length = int.from_bytes(header[:4])
            # A length of 1 means that 64 bits of it follow the box's type.
            length = int.from_bytes(header[8:]) if length == 1 else length
            if length < 8:
                return False
            place += length
    return place == size


class _Writer:
    """An MP4 file whose frames all get the size of the first."""

    def __init__(self, path: Path, fps: float) -> None:
        self._path, self._fps = path, fps
        self._writer, self._size = cv2.VideoWriter(), (0, 0)

    def write(self, pixels: Pixels) -> None:
        if not self._writer.isOpened():
            self._size = pixels.shape[1], pixels.shape[0]
            # The format holds a rate as a fraction of two 16-bit numbers.
            fps = max(round(self._fps, 2 if self._fps < 600 else 0), 0.01)
            name = local_name(self._path)
            if not self._writer.open(name, cv2.CAP_FFMPEG, _CODEC, fps, self._size):
                raise OutputError(f"OpenCV cannot write a video in {self._path.parent}")
        self._writer.write(cv2.cvtColor(resized(pixels, self._size), cv2.COLOR_RGB2BGR))

    def close(self) -> None:
        self._writer.release()
