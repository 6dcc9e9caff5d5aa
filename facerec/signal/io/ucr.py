"""The `.ts` format of the UCR archive: lines of @ settings, then a signal and its label a line."""

from pathlib import Path

import numpy as np

from facerec.errors import InputError
from facerec.names import name_key
from facerec.signal.io.cells import check_file_size
from facerec.signal.io.content import Content, label_text, unpadded
from facerec.types import Array


def read_ts(path: Path) -> Content:
    """The signals of a file with one channel. Errors do not repeat the path."""
    check_file_size(path)
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeError:
        raise InputError("it is not text in UTF-8, as a .ts file of signals is") from None
    settings: dict[str, list[str]] = {}
    signals, labels = [], []
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith("@"):
            key, *words = name_key(line).split()
            settings[key] = words
        elif line and not line.startswith(("#", "%")):
            samples, label = _case(line, number, settings)
            signals.append(samples)
            labels += label
    if not signals:
        raise InputError("it holds no signals")
    return Content(signals, labels or None)


def _case(line: str, number: int, settings: dict[str, list[str]]) -> tuple[Array, list[str]]:
    """One line's signal, and its class if the file has classes."""

    def is_on(key: str) -> bool:
        return settings.get(key, [])[:1] == ["true"]

    if "@data" not in settings:
        raise InputError(f"line {number} comes before @data, and is no setting or comment")
    if is_on("@timestamps"):
        raise InputError("its samples have time stamps; resample them evenly")
    channels, labels = line.split(":"), []
    if is_on("@classlabel"):
        labels = [label_text(channels.pop().strip())]
        if name_key(labels[0]) not in map(label_text, settings["@classlabel"][1:]):
            raise InputError(f"line {number} does not end in a class that @classLabel lists")
    elif is_on("@targetlabel"):
        channels.pop()
    if len(channels) != 1:
        raise InputError(f"line {number} has {len(channels)} channels, and a signal has one")
    try:
        samples = np.array(channels[0].replace("?", "nan").split(","), float)
    except ValueError as error:
        raise InputError(f"line {number}: {str(error)[:80]}") from None
    return unpadded(samples, [number] * len(samples)), labels
