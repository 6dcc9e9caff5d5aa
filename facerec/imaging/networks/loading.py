"""Keep loaded networks in the process, so that the objects that use them stay plain values."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import TypeVar

Key = TypeVar("Key")
Loaded = TypeVar("Loaded")


def once(load: Callable[[Key], Loaded]) -> Callable[[Key], Loaded]:
    """Cache `load`, and have threads that come together wait for one download or reading."""
    cached, locks = cache(load), defaultdict[Key, Lock](Lock)

    def loaded(key: Key) -> Loaded:
        with locks[key]:
            return cached(key)

    return loaded
