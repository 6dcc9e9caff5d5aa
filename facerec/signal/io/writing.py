"""Write signals in the forms that `read_signals` reads."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facerec.errors import InputError
from facerec.files.writing import whole_file
from facerec.types import Array


def write_signals(path: Path, signals: Sequence[Array], sample_rate: float | None) -> None:
    """Write one real signal as .wav, or signals of one length as .npy or .csv."""
    suffix = path.suffix.lower()
    if len({len(signal) for signal in signals}) > 1 or (suffix == ".wav" and len(signals) > 1):
        raise InputError(f"{path} cannot hold these {len(signals):,} signals; give one at a time")
    array = signals[0] if len(signals) == 1 else np.array(signals)
    with whole_file(path) as stream:
        if suffix == ".wav":
            stream.write(_sound(array, sample_rate))
        elif suffix == ".csv":
            np.savetxt(stream, array.astype(str), "%s", ",")
        else:
            np.save(stream, array)


def _sound(signal: Array, sample_rate: float | None) -> bytes:
    import soundfile

    if signal.dtype.kind == "c" or not sample_rate or sample_rate % 1 or sample_rate >= 2**31:
        raise InputError("a WAV file needs a real signal and a whole --sample-rate; use .npy")
    # libsndfile would print a stream's errors and carry on, so it writes to memory.
    content = io.BytesIO()
    soundfile.write(content, signal, int(sample_rate), "FLOAT", format="WAV")
    return content.getvalue()
