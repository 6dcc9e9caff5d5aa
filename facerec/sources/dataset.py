"""Tell which kind of source a path is, and read it."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from facerec.errors import ErrorKind, InputError, kind_of_read_error
from facerec.names import clean_name, name_key
from facerec.sources.arrays import ARRAY_SUFFIXES, read_arrays
from facerec.sources.folder import (
    name_by_pattern,
    read_folder,
    read_named_folder,
    starts_like_image,
)
from facerec.sources.layout import ManifestLayout
from facerec.sources.published import DOWNLOADS, fetch_dataset, sample_folder
from facerec.sources.sample import Sample

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")


def iter_samples(
    source: str | os.PathLike[str], layout: ManifestLayout | None = None
) -> Iterator[Sample]:
    """The images of an image file, a folder, a manifest or an array file, lazily.

    Sub-folders, a manifest or labels give the names; other samples have none. A file that is
    missing or damaged is a sample too, and opening it tells why it cannot be used. `layout` settles
    what a manifest leaves unclear.
    """
    path = _path(source)
    suffix = path.suffix.lower()
    if path.is_dir():
        yield from read_folder(source)
        return
    if suffix in (*ARRAY_SUFFIXES, *_TABLE_SUFFIXES) and _holds_no_image(path):
        from facerec.sources.manifest import NotAManifestError

        try:
            yield from _read_file(source, layout or ManifestLayout())
            return
        except NotAManifestError:
            # Notes that a shell's `*` brought along are one unusable input, not the end of a run.
            if suffix != ".txt":
                raise
    yield Sample(path, os.fspath(source))


def load_dataset(
    source: str | os.PathLike[str], pattern: str | None = None, layout: ManifestLayout | None = None
) -> list[Sample]:
    """A folder, manifest or array file, or "sample", "orl" or "lfw", with every image named.

    `pattern` is a regular expression that finds the person in a file's name. Names that differ
    only in case, spacing or Unicode form become the first of their spellings. `layout` settles
    what a manifest leaves unclear.

    Examples
    --------
    >>> samples = load_dataset("sample")
    >>> len(samples), samples[0].name
    (130, 's5')
    """
    path = _path(source)
    if not path.exists():
        if source != "sample" and source not in DOWNLOADS:
            raise InputError(
                f"{source}: no such file or folder, "
                f"nor a data set (sample, {', '.join(DOWNLOADS)})",
                ErrorKind.NOT_FOUND,
            )
        path = sample_folder() if source == "sample" else fetch_dataset(str(source))
    if path.is_dir():
        samples = read_named_folder(path, pattern)
    elif not _holds_no_image(path):
        raise InputError(f"{source} is not a data set: give a folder, a manifest, .npz or .mat")
    else:
        samples = _read_file(path, replace(layout or ManifestLayout(), named=pattern is None))
        if pattern is not None:
            samples = name_by_pattern(samples, pattern, path.parent)
    if not samples:
        raise InputError(f"{source} holds no images")
    unnamed = [sample.path for sample in samples if not sample.name]
    if unnamed:
        raise InputError(
            f"{source} does not say who is in {len(unnamed)} of its {len(samples)} images, "
            f"such as {unnamed[0]}: {_how_to_name(path)}"
        )
    return _with_one_spelling(samples)


def _read_file(path: str | os.PathLike[str], layout: ManifestLayout) -> list[Sample]:
    from facerec.sources.manifest import read_manifest  # Photos alone need no reader of tables.

    is_arrays = Path(path).suffix.lower() in ARRAY_SUFFIXES
    return read_arrays(path) if is_arrays else read_manifest(path, layout)


def _path(source: str | os.PathLike[str]) -> Path:
    # An unset shell variable must not stand for the whole current folder.
    if source == "":
        raise InputError("a path cannot be empty")
    return Path(source)


def _holds_no_image(path: Path) -> bool:
    try:
        return path.is_file() and not starts_like_image(path)
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}", kind_of_read_error(error)
        ) from error


def _how_to_name(path: Path) -> str:
    if path.is_dir():
        return "put each image in its person's sub-folder, or use --pattern"
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return "add an array `labels`"
    return "fill in a column headed `name`, or use --columns or --pattern"


def _with_one_spelling(samples: list[Sample]) -> list[Sample]:
    first: dict[str, str] = {}
    spelling = {}
    for name in dict.fromkeys(sample.name or "" for sample in samples):
        spelling[name] = first.setdefault(name_key(name), clean_name(name))
    return [replace(sample, name=spelling[sample.name or ""]) for sample in samples]
