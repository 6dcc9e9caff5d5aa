"""Read signals from sound files, tables, NumPy files and folders of them."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facerec.errors import InputError, LimitError
from facerec.files.folders import walk_files
from facerec.names import clean_name, name_key
from facerec.signal.checks import as_signals, check_bytes
from facerec.signal.io.sheets import Content, Layout, NoNumbersError, label_text, read_sheet
from facerec.signal.recordings import Recordings, as_recording, check_samples
from facerec.types import Array

MAX_TOTAL_SAMPLES = 60_000_000

_SOUNDS = {".wav", ".wave", ".flac", ".ogg", ".mp3", ".aif", ".aiff"}
_TABLES = {".csv", ".tsv", ".txt"}
_ARRAYS = {".npy", ".npz"}
_SIGNAL_KEYS = ("x", "signals", "signal", "data", "arr_0")
_LABEL_KEYS = ("y", "labels", "label", "target", "classes", "arr_1")
_RATE_KEYS = ("sample_rate", "rate", "fs", "sr")
_SHORT_DATA = re.compile(r"^data : (\d+) \(should be (\d+)\)", re.MULTILINE)
# Programs that stream a WAV file declare a length from here up, since they do not know it.
_UNKNOWN_LENGTH = 0x7FFF0000

Source = str | os.PathLike[str]
Report = Callable[[Path, str], None]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Signals, their classes ("" where one has none), and where each was found."""

    recordings: Recordings
    labels: list[str]
    paths: list[str]


def read_signals(
    *sources: Source,
    layout: Layout | None = None,
    sample_rate: float | None = None,
    skip: Report | None = None,
    note: Report | None = None,
) -> Dataset:
    """Read files and folders. In a folder, the name of a file's top sub-folder is its class.

    `sample_rate` is for files that state none. With `skip`, an unusable file among others is
    reported to it and left out; otherwise it raises `InputError`.
    """
    signals: list[Array] = []
    labels: list[str] = []
    rates: list[float | None] = []
    paths: list[str] = []
    spellings: dict[str, str] = {}
    total = 0
    for path, content in iter_contents(*sources, layout=layout, skip=skip, note=note):
        total += sum(map(len, content.signals))
        if total > MAX_TOTAL_SAMPLES:
            raise LimitError(
                f"the signals are past the limit of {MAX_TOTAL_SAMPLES:,} samples in all"
            )
        count = len(content.signals)
        signals += content.signals
        rates += [content.sample_rate or sample_rate] * count
        paths += signal_paths(path, count)
        labels += [spellings.setdefault(name_key(n), n) for n in content.labels or [""] * count]
    return Dataset(Recordings(signals, rates), labels, paths)


def signal_paths(path: Path, count: int) -> list[str]:
    """How results name a file's signals: by the path, with [index] if there are several."""
    return [str(path)] if count == 1 else [f"{path}[{index}]" for index in range(count)]


def iter_contents(
    *sources: Source,
    layout: Layout | None = None,
    skip: Report | None = None,
    note: Report | None = None,
) -> Iterator[tuple[Path, Content]]:
    """`read_signals`, one file at a time."""
    layout, found = layout or Layout(), False
    for source in map(Path, sources):
        in_folder = source.is_dir()
        for path in _signal_files(source) if in_folder else [source]:
            try:
                folders = path.relative_to(source).parts[:-1]
                content = _read(path, replace(layout, expected=False) if folders else layout)
                if folders and content.labels is None:
                    content.labels = [folders[0]] * len(content.signals)
                if content.labels is not None:
                    content.labels = [clean_name(label) for label in content.labels]
                elif layout.expected:
                    raise InputError(
                        "it has no class labels; use a folder for each class, a label column "
                        "(see --label-column), or an .npz with X and y"
                    )
            except InputError as error:
                if (
                    in_folder
                    and isinstance(error, NoNumbersError)
                    and path.suffix.lower() == ".txt"
                ):
                    continue  # a note
                reason = str(error).removeprefix(str(path)).lstrip(",: ")
                if skip is None or not (in_folder or len(sources) > 1):
                    raise type(error)(f"{path}: {reason}") from None
                skip(path, reason)
                continue
            if note:
                for text in content.notes:
                    note(path, text)
            found = True
            yield path, content
    if not found:
        where = ", ".join(map(str, sources))
        raise InputError(
            f"no usable signals in {where} (WAV, CSV, TSV, NPY and NPZ files are read)"
        )


def _signal_files(folder: Path) -> Iterator[Path]:
    known = _SOUNDS | _TABLES | _ARRAYS
    return (path for path in walk_files(folder) if path.suffix.lower() in known or path.is_dir())


def _read(path: Path, layout: Layout) -> Content:
    if path.is_fifo() or path.is_char_device():
        raise InputError("it is a pipe or a device, which can be read only once; save it to a file")
    try:
        with path.open("rb") as stream:
            start = stream.read(6)
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from None
    if not start:
        raise InputError("it is empty")
    if start == b"\x93NUMPY" or path.suffix.lower() in _ARRAYS:
        return _read_arrays(path)
    if start.startswith(b"RIFF") or path.suffix.lower() in _SOUNDS:
        return _read_sound(path)
    return read_sheet(path, layout)


def _read_sound(path: Path) -> Content:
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


def _read_arrays(path: Path) -> Content:
    try:
        loaded = np.load(path, mmap_mode="r")
        if isinstance(loaded, np.ndarray):
            arrays = {"x": loaded}
        else:
            with loaded:
                size = sum(entry.file_size for entry in loaded.zip.infolist())
                check_bytes("its arrays", size, 16 * MAX_TOTAL_SAMPLES)
                arrays = {key.casefold(): np.asarray(loaded[key]) for key in loaded.files}
    except LimitError:
        raise
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(
            "it is damaged, is no NumPy file, or holds Python objects (ragged signals, say), "
            "which are never loaded"
        ) from None

    def first(keys: tuple[str, ...]) -> Array | None:
        return next((arrays[key] for key in keys if key in arrays), None)

    values = next(iter(arrays.values())) if len(arrays) == 1 else first(_SIGNAL_KEYS)
    if values is None:
        raise InputError(f"it has no array named X (it has: {', '.join(arrays) or 'none'})")
    if values.size > MAX_TOTAL_SAMPLES:
        raise LimitError(f"{values.size:,} samples are past the limit of {MAX_TOTAL_SAMPLES:,}")
    # (length, 1) is a column, and (n, 1, length) is how time-series toolkits keep one channel.
    signals = np.atleast_2d(as_signals(np.array(values).squeeze(), single=True))
    check_samples(signals.shape[1])
    labels, rate = first(_LABEL_KEYS) if len(arrays) > 1 else None, first(_RATE_KEYS)
    return Content(list(signals), _array_labels(labels, len(signals)), _array_rate(rate))


def _array_labels(labels: Array | None, count: int) -> list[str] | None:
    if labels is None:
        return None
    if labels.size != count:
        raise InputError(f"it has {count} signals but {labels.size} labels")
    if np.any(labels != labels):
        raise InputError("a class label is NaN")
    texts = np.char.decode(labels, errors="replace") if labels.dtype.kind == "S" else labels
    return [label_text(label) for label in texts.flat]


def _array_rate(rate: Array | None) -> float | None:
    if rate is None:
        return None
    if rate.size != 1 or rate.dtype.kind not in "iuf" or not 0 < rate.item() < np.inf:
        raise InputError("its sample rate is not one positive number")
    return float(rate.item())
