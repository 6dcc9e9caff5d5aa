"""Keep loaded networks in the process, so that the objects that use them stay plain values."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Generic, TypeVar

import cv2

from facerec.errors import ModelError
from facerec.imaging.networks.weights import Folder

Network = TypeVar("Network")


def once(load: Callable[[Folder], Network]) -> Callable[[Folder], Network]:
    """Cache `load`, and have threads that come together wait for one download or reading."""
    cached, lock = cache(load), Lock()

    def loaded(models: Folder) -> Network:
        with lock:
            return cached(None if models is None else Path(models))

    return loaded


class Pool(Generic[Network]):
    """Copies of one of OpenCV's networks, which serve one thread at a time."""

    def __init__(self, path: Path, make: Callable[[], Network]) -> None:
        self._path, self._make = path, make
        self._idle: list[Network] = []

    @contextmanager
    def borrow(self) -> Iterator[Network]:
        try:
            network = self._take()
            yield network
        except cv2.error as error:
            reason = " ".join(str(error).split())
            raise ModelError(f"OpenCV cannot run {self._path}: {reason}") from None
        self._idle.append(network)

    def _take(self) -> Network:
        try:
            return self._idle.pop()
        except IndexError:
            return self._make()
