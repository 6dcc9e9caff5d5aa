"""Walk a folder as people have it: in natural order, past system litter and symlink loops."""

import errno
import os
import re
from collections.abc import Iterator
from pathlib import Path

from facerec.errors import InputError, kind_of_read_error

# Left by macOS, Windows, Linux and network drives. Some hold thumbnails or deleted photos.
_LITTER = frozenset(
    {
        "__macosx",
        "__pycache__",
        "icon\r",
        "thumbs.db",
        "ehthumbs.db",
        "desktop.ini",
        "$recycle.bin",
        "system volume information",
        "lost+found",
        "@eadir",
        "@recycle",
        "#recycle",
        "#snapshot",
    }
)
_NUMBER = re.compile(r"([0-9]+)")


def natural_key(text: str) -> tuple[list[str | int], str]:
    """A sort key that puts `2.png` before `10.png` and ignores case."""
    parts = _NUMBER.split(text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def walk_files(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Every file under a folder, lazily, but for hidden ones and system litter.

    Links are followed, unless they lead back to or above a folder that is being walked. A broken
    link is given like a file, and so is a sub-folder that cannot be listed: opening it then tells
    the caller why, and nothing is left out silently.
    """
    root = Path(folder)
    try:
        entries = _listing(root)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be read: {error.strerror}", kind_of_read_error(error)
        ) from error
    return _walk(entries, (root.resolve(),))


def _listing(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        wanted = [entry for entry in entries if not _is_litter(entry.name)]
    return sorted(wanted, key=lambda entry: natural_key(entry.name))


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def _walk(entries: list[os.DirEntry[str]], above: tuple[Path, ...]) -> Iterator[Path]:
    for entry in entries:
        path = Path(entry.path)
        try:
            if entry.is_dir():
                real = path.resolve() if entry.is_symlink() else above[-1] / entry.name
                if not any(folder.is_relative_to(real) for folder in above):
                    yield from _walk(_listing(path), (*above, real))
            # Pipes and devices are neither, and opening one could block for ever.
            elif entry.is_file() or not path.exists():
                yield path
        except OSError as error:
            if error.errno != errno.ELOOP:
                yield path
