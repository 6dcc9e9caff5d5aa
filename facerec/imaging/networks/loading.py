"""Keep loaded networks in the process, so that the objects that use them stay plain values."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import Any, Generic, TypeVar

import cv2
import numpy as np

from facerec.errors import ModelError
from facerec.imaging.networks.weights import Weights
from facerec.types import NetworkFolder

Network = TypeVar("Network")

_TAKING = Lock()


def once(load: Callable[[NetworkFolder], Network]) -> Callable[[NetworkFolder], Network]:
    """Cache `load`, and have threads that come together wait for one download or reading."""
    cached, lock = cache(load), Lock()

    def loaded(models: NetworkFolder) -> Network:
        with lock:
            return cached(None if models is None else Path(models))

    return loaded


class Pool(Generic[Network]):
    """Copies of one of OpenCV's networks, each of which serves one thread at a time.

    `create` is OpenCV's factory, and `options` its arguments after the network's content.
    """

    def __init__(
        self, weights: Weights, models: NetworkFolder, create: Callable[..., Network], *options: Any
    ) -> None:
        self._path, content = weights.read(models)
        model, no_config = np.frombuffer(content, np.uint8), np.empty(0, np.uint8)
        self._create = partial(create, "onnx", model, no_config, *options)
        self._idle: list[Network] = []

    @contextmanager
    def borrow(self) -> Iterator[Network]:
        """A copy for this thread alone. OpenCV's errors become ModelError."""
        try:
            network = self._take()
            yield network
        except cv2.error as error:
            reason = " ".join(str(error).split())
            raise ModelError(f"OpenCV cannot run {self._path}: {reason}") from None
        self._idle.append(network)

    def _take(self) -> Network:
        with _TAKING:
            if self._idle:
                return self._idle.pop()
            # OpenCV 5 warns of a setting that its own factories make.
            level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
            try:
                return self._create()
            finally:
                cv2.utils.logging.setLogLevel(level)
