"""The labelled signals that `train` and `evaluate` are given, and their splits."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from facerec.commands.output import counted, note
from facerec.commands.signal.files import Reader
from facerec.errors import InputError

if TYPE_CHECKING:
    from facerec.signal.io.reading import Dataset


def split_folders(folder: Path) -> tuple[Path, Path] | None:
    """The `train` and `test` sub-folders, if the folder has no others."""
    inside = folder.iterdir() if folder.is_dir() else ()
    found = {path.name.lower(): path for path in inside if path.is_dir() and path.name[0] != "."}
    return (found["train"], found["test"]) if found.keys() == {"train", "test"} else None


def labelled_signals(sources: Sequence[Path], reader: Reader) -> "Dataset":
    for source in sources:
        if split := split_folders(source):
            raise InputError(f"{source} holds a split, not classes; name {split[0]} instead")
    return reader.read(sources, labelled=True)


def training_split(dataset: "Dataset", *, pooled: bool) -> "Dataset":
    """The signals to train on: without those of a test split, unless they are to be `pooled`."""
    if dataset.is_split and not pooled:
        dataset = dataset.split("train")
        note(f"Took the training split, {counted(len(dataset.paths), 'signal')}")
    recordings = dataset.recordings
    if len(set(recordings.rates) - {None}) > 1:
        note(f"The rates differ; all are resampled to the lowest, {recordings.sample_rate:g} Hz")
    lengths = [len(signal) for signal in recordings.signals]
    if min(lengths) != max(lengths):
        note(f"The lengths differ, from {min(lengths):,} to {max(lengths):,} samples")
    return dataset
