"""Frames from a local file, a camera or a program: upright, in RGB, each with its time."""

import math
import os
import re
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from facerec.errors import ErrorKind, InputError, LimitError, kind_of_read_error
from facerec.imaging.geometry import coloured
from facerec.imaging.load import ImageInput, open_photo
from facerec.types import Pixels

MAX_FRAME_PIXELS = 8192 * 4320
_USUAL_FPS = 30.0
# FFmpeg also opens playlists, which point at other files and at hosts. It only gets these:
# MP4 and QuickTime, AVI, Matroska and WebM, MPEG program and transport streams, FLV, ASF, Ogg.
_CONTAINERS = re.compile(
    rb"....(ftyp|moov|mdat|wide|free|skip)|RIFF....AVI |\x1a\x45\xdf\xa3|\0\0\x01[\xba\xb3]"
    rb"|G.{187}G.{187}G|....G.{191}G.{191}G|FLV\x01|\x30\x26\xb2\x75|OggS",
    re.DOTALL,
)
_MATROSKA_SEGMENT = re.compile(rb"\x1a\x45\xdf\xa3.*?\x18\x53\x80\x67\x01(.{7})", re.DOTALL)
# A read fails at a damaged frame as it does at the end. This many failures in a row are the end.
_FAILURES_AT_THE_END = 200
# Some containers only declare a duration, which the sound may outlast the picture by.
_SLACK_SECONDS = 0.3

# FFmpeg would print a line for every flaw; the reader reports them once.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


class DamagedVideoError(InputError):
    """A video broke off, or has gaps. It is raised after all that could be read."""

    kind = ErrorKind.DAMAGED


class VideoFrame(NamedTuple):
    """`start` and `end` are in seconds from the beginning."""

    start: float
    end: float
    pixels: Pixels


class Video(Protocol):
    """Any source of frames."""

    def frames(self) -> Generator[VideoFrame, None, None]:
        """Each frame in turn. Raises InputError if there is none."""


@dataclass(frozen=True)
class Frames:
    """Images from a decoder of your own, taken `fps` to the second. Arrays are RGB or grey."""

    images: Iterable[ImageInput]
    fps: float

    def frames(self) -> Generator[VideoFrame, None, None]:
        """Each image as a frame, `(height, width, 3)` in RGB."""
        if not 0 < self.fps < math.inf:
            raise InputError(f"fps must be a positive number, not {self.fps!r}")
        for index, image in enumerate(self.images):
            pixels = coloured(open_photo(image).pixels())
            yield VideoFrame(index / self.fps, (index + 1) / self.fps, pixels)


class Camera:
    """The computer's camera number `index`, watched for `seconds` or until `stop` is called."""

    def __init__(self, index: int = 0, *, seconds: float = math.inf) -> None:
        if not isinstance(index, int) or not 0 <= index < 100:
            raise InputError(f"a camera's number is from 0 to 99, not {index!r}")
        self.index, self._seconds = index, seconds

    def stop(self) -> None:
        """End the video after the present frame. Any thread or signal handler may call it."""
        self._seconds = 0

    def frames(self) -> Generator[VideoFrame, None, None]:
        """Each frame as it comes. Raises InputError if the camera gives none."""
        capture = _open(self.index, cv2.CAP_ANY)
        try:
            works, pixels = capture.read()
            if not works:
                raise InputError(
                    "no such camera, or it is in use or not permitted", ErrorKind.NOT_FOUND
                )
            # Frames are dropped while we are busy, so the clock tells their times.
            began, now, period = monotonic(), 0.0, 1 / _fps(capture)
            while works:
                yield VideoFrame(now, now + period, _rgb(pixels))
                if now >= self._seconds:
                    return
                works, pixels = capture.read()
                now = monotonic() - began
            raise DamagedVideoError(f"the camera stopped at {clock(now)}")
        finally:
            capture.release()


@dataclass(frozen=True)
class VideoFile:
    """A local file, which can be read again and again."""

    path: Path

    def frames(self) -> Generator[VideoFrame, None, None]:
        """Each frame that can be decoded; then DamagedVideoError if some could not."""
        capture = self._capture()
        try:
            period, declared = 1 / _fps(capture), capture.get(cv2.CAP_PROP_FRAME_COUNT)
            count, failures, start = 0, 0, -period
            first_gap = None
            while failures < _FAILURES_AT_THE_END:
                works, pixels = capture.read()
                if not works:
                    failures += 1
                    continue
                if failures and first_gap is None:
                    first_gap = start + period
                # Phones vary their frame rate. Some containers have no times, or wrong ones.
                stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                start = stamp if stamp > max(start, 0) else start + period
                count, failures = count + 1, 0
                yield VideoFrame(start, start + period, _rgb(pixels))
        finally:
            capture.release()
        if not count:
            raise InputError(
                "truncated or damaged video: not one frame can be decoded", ErrorKind.DAMAGED
            )
        end, length = start + period, declared * period
        short = count < declared and end < length - _SLACK_SECONDS
        if short and not self._is_whole(declared):
            raise DamagedVideoError(
                f"truncated or damaged video: nothing after {clock(end)} of {clock(length)} "
                "can be read"
            )
        if first_gap is not None:
            raise DamagedVideoError(f"damaged video: frames are lost, first at {clock(first_gap)}")

    def declared_frames(self) -> int:
        """How many frames the file says that it has; 0 if it cannot be opened."""
        capture = _open(local_name(self.path), cv2.CAP_FFMPEG)
        return max(round(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)

    def _capture(self) -> cv2.VideoCapture:
        start = self._head()
        if not _CONTAINERS.match(start):
            raise InputError(
                "not a video in MP4, MOV, AVI, MKV, WebM, MPEG, FLV, WMV or Ogg format"
                if start
                else "the file is empty"
            )
        capture = _open(local_name(self.path), cv2.CAP_FFMPEG)
        if not capture.isOpened():
            raise InputError(
                "truncated or damaged video, or one without a picture that can be read",
                ErrorKind.DAMAGED,
            )
        width, height = map(capture.get, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
        if width * height > MAX_FRAME_PIXELS:
            raise LimitError(f"{width:.0f} x {height:.0f} pixels is too large; the limit is 8K")
        # Phones record sideways, and note which way is up.
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        return capture

    def _is_whole(self, declared: float) -> bool:
        """Whether a file that gave fewer frames than it declared is all there nevertheless."""
        # Matroska's duration is that of the sound, if that is longer. Its size is exact.
        if segment := _MATROSKA_SEGMENT.match(self._head()):
            return segment.end() + int.from_bytes(segment[1]) <= self.path.stat().st_size
        # A clip that was trimmed without re-encoding holds frames that it hides.
        capture, packets = self._capture(), 0
        capture.set(cv2.CAP_PROP_FORMAT, -1)
        while capture.grab():
            packets += 1
        return packets >= declared

    def _head(self) -> bytes:
        try:
            with self.path.open("rb") as stream:
                return stream.read(400)
        except OSError as error:
            raise InputError(
                (error.strerror or str(error)).lower(), kind_of_read_error(error)
            ) from error


def local_name(path: Path) -> str:
    """A name that FFmpeg cannot take for a URL, and that OpenCV can pass on to it."""
    name = str(path.absolute())
    if re.search("[\ud800-\udfff]", name):
        raise InputError("OpenCV cannot open a file whose name is not valid Unicode; rename it")
    return name


def clock(seconds: float) -> str:
    """A time as players show it: 1:02.5, or 1:00:02.5."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


def _open(source: str | int, backend: int) -> cv2.VideoCapture:
    """Open without OpenCV's own warnings, in place of which the callers give one reason."""
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        return cv2.VideoCapture(source, backend)
    finally:
        cv2.utils.logging.setLogLevel(level)


def _fps(capture: cv2.VideoCapture) -> float:
    fps = capture.get(cv2.CAP_PROP_FPS)
    # Where the rate varies, a container may give its clock's rate instead.
    return fps if 0 < fps < 1000 else _USUAL_FPS


def _rgb(pixels: cv2.typing.MatLike) -> Pixels:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))
