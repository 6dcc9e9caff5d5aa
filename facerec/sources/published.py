"""Data sets by name: the bundled sample, and those that are downloaded once and then cached."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from facerec.errors import ErrorKind, InputError


class Download(NamedTuple):
    file_name: str
    url: str
    checksum: str


DOWNLOADS = {
    "orl": Download(
        "att_faces.zip",
        "https://www.cl.cam.ac.uk/research/dtg/attarchive/pub/data/att_faces.zip",
        "sha256:509d763bd2276aa054d260d7f1000e8be212738134f2f83d8ff13bc2adf1c8ec",
    ),
    # These two are the University of Massachusetts' files, at the address scikit-learn uses.
    "lfw": Download(
        "lfw.tgz",
        "https://ndownloader.figshare.com/files/5976018",
        "sha256:055f7d9c632d7370e6fb4afc7468d40f970c34a80d4c6f50ffec63f5a8d536c0",
    ),
}
LFW_PAIRS = Download(
    "pairs.txt",
    "https://ndownloader.figshare.com/files/5976006",
    "sha256:ea42330c62c92989f9d7c03237ed5d591365e89b3e649747777b70e692dc1592",
)


def sample_folder() -> Path:
    """The bundled sample: 13 people with ten cropped faces each, a folder per person."""
    package = Path(__file__).resolve().parents[1]
    # A wheel has it inside the package. A checkout, installed as editable or not, has it beside.
    installed = package / "bundled" / "sample"
    return installed if installed.is_dir() else package.parent / "datasets" / "sample"


def fetch_dataset(name: str) -> Path:
    """The folder of the data set "orl" or "lfw", downloaded and checked on first use."""
    import tempfile

    import pooch

    download = DOWNLOADS[name]
    folder = _cache_folder() / name
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        # The folder appears whole or not at all: half a data set would give plausible results.
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".unpacking-") as scratch:
            unpacked = Path(scratch, name)
            unpacker = pooch.Unzip if download.file_name.endswith(".zip") else pooch.Untar
            _retrieve(download, unpacker(extract_dir=str(unpacked)))
            try:
                unpacked.rename(folder)
            except OSError:
                # Another process may have been quicker.
                if not folder.is_dir():
                    raise
    return folder


def fetch_lfw_pairs() -> Path:
    """LFW's official list of 6,000 pairs."""
    _retrieve(LFW_PAIRS, None)
    return _cache_folder() / LFW_PAIRS.file_name


def _cache_folder() -> Path:
    import pooch

    return Path(os.environ.get("FACEREC_CACHE") or pooch.os_cache("facerec")).absolute()


def _retrieve(download: Download, unpacker: object) -> None:
    import pooch

    try:
        pooch.retrieve(
            download.url,
            download.checksum,
            download.file_name,
            _cache_folder(),
            processor=unpacker,
            progressbar=sys.stderr.isatty(),
        )
    except ValueError as error:
        raise InputError(
            f"{download.url} does not match its checksum, and is not used", ErrorKind.DAMAGED
        ) from error
    except OSError as error:
        raise InputError(
            f"{download.url} could not be fetched ({error.strerror or type(error).__name__}); "
            f"try again, or save it as {_cache_folder() / download.file_name}"
        ) from error
