"""`facerec identify` for video files and cameras."""

import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from facerec.commands.output import note, progress
from facerec.errors import InputError, OutputError
from facerec.gallery import IdentifiedPhoto
from facerec.gallery.snapshot import Snapshot
from facerec.video import Appearance, Camera, identify_video
from facerec.video.reading import clock


def appearances(
    snapshot: Snapshot, source: str, folder: Path | None, **rule: Any
) -> Iterator[IdentifiedPhoto]:
    """A result for each appearance, one for a video without any, and one for an error."""
    index = int(source.removeprefix("camera:")) if re.fullmatch(r"camera:\d+", source) else None
    found = False
    name = Path(source).stem if index is None else f"camera-{index}"
    try:
        with _watched(source, index) as video:
            for appearance in identify_video(
                snapshot,
                video,
                annotate=folder and folder / f"{name}.mp4",
                on_saved=lambda path: note(f"Saved the annotated video as {path}."),
                on_arrival=_announce,
                progress=lambda frames, desc, **bar: progress(frames, f"{source}: {desc}", **bar),
                **rule,
            ):
                found = True
                yield IdentifiedPhoto(source, [appearance])
    except (InputError, OutputError, OSError) as error:
        yield IdentifiedPhoto(source, [], str(error))
    else:
        if not found:
            yield IdentifiedPhoto(source, [])


@contextmanager
def _watched(source: str, index: int | None) -> Iterator[str | Camera]:
    """The video to read. Ctrl-C is how a camera's ends, so the first one loses no result."""
    if index is None:
        yield source
        return
    camera = Camera(index)

    def stop(*_: object) -> None:
        camera.stop()
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, stop)
    try:
        note(f"Watching camera {index}; press Ctrl-C to finish.")
        yield camera
    finally:
        signal.signal(signal.SIGINT, usual)


def _announce(appearance: Appearance) -> None:
    note(f"{clock(appearance.start)}  {appearance.name or 'Someone unknown'} is in view.")
