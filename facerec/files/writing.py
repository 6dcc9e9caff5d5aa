"""The one writer: every output is a whole file or none, even on a full disk or after a kill.

A file is drafted under a hidden name in its own folder, and renamed once it is on the disk.
"""

import io
import os
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from stat import S_ISREG
from typing import BinaryIO

from facerec.errors import ErrorKind, OutputError


@contextmanager
def whole_file(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[BinaryIO]:
    """Open a binary stream whose content takes the place of `path` if the block ends well.

    A link is followed, and a file that is replaced keeps its permissions, unless `private` asks
    for a file that only its owner can read. Raises OutputError.
    """
    check_place(path)
    target = Path(path).resolve()
    with draft_for(path, private=private or target.exists()) as draft:
        with _Stream(io.FileIO(draft, "w")) as stream:
            yield stream
        _sync(draft)
        if target.exists() and not private:
            draft.chmod(target.stat().st_mode & 0o777)
        draft.replace(target)


def write_new(wanted: Path, content: bytes) -> Path:
    """Write a file that replaces nothing (see `publish_new`), and any folders above it."""
    make_folder_for(wanted)
    with draft_for(wanted) as draft:
        draft.write_bytes(content)
        return publish_new(draft, wanted)


@contextmanager
def draft_for(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[Path]:
    """An empty, hidden file beside `path`, for a library that wants a name and not a stream.

    It has the suffix of `path`, and is deleted at the end unless it was published.
    """
    folder = Path(path).resolve().parent
    draft = folder / f".facerec-{os.urandom(8).hex()}.tmp{Path(path).suffix[:8]}"
    with _reported(path):
        draft.touch(0o600 if private else 0o666, exist_ok=False)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)


def publish_new(draft: Path, wanted: Path) -> Path:
    """Give a finished draft the next free name of `wanted`, `wanted-2`..., and return that."""

    def numbered(number: int) -> Path:
        return wanted if number == 1 else wanted.with_stem(f"{wanted.stem}-{number}")

    def is_free(number: int) -> bool:
        return not os.path.lexists(numbered(number))

    _sync(draft)
    # Thousands of photos may be called 1.jpg, so the end of their numbers is found by bisection.
    free = next(filter(is_free, (2**power for power in count())))
    for path in map(numbered, count(bisect_left(range(free), True, free // 2 + 1, key=is_free))):
        with suppress(FileExistsError):
            publish(draft, path)
            break
    return path


def publish(draft: Path, path: Path) -> None:
    """Give a finished draft this name, or raise FileExistsError if the name is taken."""
    try:
        os.link(draft, path)
    except FileExistsError:
        raise
    except OSError:
        # FAT and some network drives have no hard links, so the name is claimed, then filled.
        path.touch(exist_ok=False)
        try:
            draft.replace(path)
        except BaseException:
            path.unlink()
            raise


def make_folder_for(path: Path) -> None:
    """Create the folders above a file that is to be written."""
    with _reported(path):
        path.parent.mkdir(parents=True, exist_ok=True)


def check_place(path: str | os.PathLike[str]) -> None:
    """Raise the OutputError that `whole_file` would about this path, before long work starts."""
    target = Path(path)
    with _reported(path):
        folder = Path(os.path.realpath(path)).parent
        if not folder.is_dir():
            raise OutputError(f"{path} cannot be written: there is no folder {target.parent}")
        with suppress(FileNotFoundError):
            # Renaming would put a plain file in the place of a device or a pipe.
            if not S_ISREG(target.stat().st_mode):
                raise OutputError(
                    f"{path} is not a file, so it is left as it is", ErrorKind.CONFLICT
                )
        if not os.access(folder, os.W_OK):
            raise OutputError(f"{path} cannot be written: its folder is read-only")


class _Stream(io.BufferedWriter):
    """Given a file descriptor, Pillow writes to it directly and overlooks a short write."""

    def fileno(self) -> int:
        raise io.UnsupportedOperation("fileno")


def _sync(draft: Path) -> None:
    with draft.open("r+b") as stream:
        os.fsync(stream.fileno())


@contextmanager
def _reported(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path} cannot be written: {error.strerror or error}") from error
