"""Signals in sound files."""

import re
from pathlib import Path

import numpy as np

from facerec.errors import InputError
from facerec.signal.io.content import Content
from facerec.signal.recordings import as_recording, check_samples

_SHORT_DATA = re.compile(r"^data : (\d+) \(should be (\d+)\)", re.MULTILINE)
# Programs that stream a WAV file declare a length from here up, since they do not know it.
_UNKNOWN_LENGTH = 0x7FFF0000


def read_sound(path: Path) -> Content:
    """One signal, the mean of the channels. Errors do not repeat the path."""
    import soundfile

    try:
        with path.open("rb") as stream, soundfile.SoundFile(stream) as sound:
            if (short := _SHORT_DATA.search(sound.extra_info)) and (
                int(short[2]) < int(short[1]) < _UNKNOWN_LENGTH
            ):
                raise InputError(f"it is truncated: {short[2]} of {short[1]} bytes are there")
            check_samples(sound.frames)
            parts = [
                block.mean(axis=1)
                for block in sound.blocks(
                    min(1 << 16, sound.frames + 1),
                    frames=sound.frames,
                    dtype="float32",
                    always_2d=True,
                )
            ]
            rate = float(sound.samplerate)
    except soundfile.LibsndfileError as error:
        raise InputError(f"it is not a sound file that can be read: {error.error_string}") from None
    return Content([as_recording(np.concatenate(parts) if parts else [])], sample_rate=rate)
