"""Models on disk: a plain .npz of arrays, with their kind, format version and settings as JSON."""

import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facerec.errors import ErrorKind, ModelError, kind_of_read_error
from facerec.files.writing import check_place, whole_file

_HEADER = "facerec.json"


def save_arrays(
    path: str | os.PathLike[str],
    kind: str,
    version: int,
    settings: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
    *,
    compress: bool = False,
) -> None:
    """Write a file of this kind ("face model", say) whole, or else leave what was there."""
    check_writable(path, kind)
    header = {
        "kind": kind,
        "version": version,
        "settings": dict(settings),
        "arrays": sorted(arrays),
    }
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    # Members keep the default date, so the same model always gives the same bytes.
    with whole_file(path) as stream, zipfile.ZipFile(stream, "w", method) as bundle:
        with bundle.open(_HEADER, "w") as member:
            member.write(json.dumps(header).encode())
        for name, array in arrays.items():
            with bundle.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def check_writable(path: str | os.PathLike[str], kind: str) -> None:
    """Raise what `save_arrays` would about this path, before long work starts."""
    check_place(path)
    target = Path(path)
    if not target.exists() or target.stat().st_size == 0:
        return
    try:
        with _opened(path, kind):
            pass
    except ModelError as error:
        raise ModelError(
            f"{path} exists and is not a {kind}, so it is left as it is", ErrorKind.CONFLICT
        ) from error


def load_arrays(
    path: str | os.PathLike[str], kind: str, newest_version: int
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The settings and arrays that `save_arrays` wrote. Reading runs no code from the file."""
    with _opened(path, kind) as (bundle, header):
        if header["version"] > newest_version:
            raise ModelError(
                f"{path} is in format {header['version']}, and this facerec reads up to "
                f"{newest_version}; upgrade facerec"
            )
        arrays = {}
        for entry in bundle.infolist():
            if entry.filename != _HEADER:
                with bundle.open(entry) as member:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                    # zipfile compares a member's checksum only on reaching its end.
                    if member.read(1):
                        raise ValueError(f"{entry.filename} is longer than its array")
                arrays[entry.filename.removesuffix(".npy")] = array
        if sorted(arrays) != header["arrays"]:
            raise ValueError("arrays are missing")
        return dict(header["settings"]), arrays


@contextmanager
def _opened(
    path: str | os.PathLike[str], kind: str
) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    try:
        stream = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise ModelError(
            f"{path} cannot be read: {error.strerror}", kind_of_read_error(error)
        ) from error
    try:
        with stream, zipfile.ZipFile(stream) as bundle:
            header = json.loads(bundle.read(_HEADER))
            if header["kind"] != kind:
                raise ModelError(f"{path} is a {header['kind']}, not a {kind}")
            yield bundle, header
    except ModelError:
        raise
    except Exception as error:
        # zipfile, zlib, json and numpy's header parser raise a dozen kinds between them.
        raise ModelError(f"{path} is damaged, or is not a {kind}", ErrorKind.DAMAGED) from error
